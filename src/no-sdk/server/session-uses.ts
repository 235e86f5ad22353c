import { type ReasonId } from "../../core/refusal.ts";
import type { Flow } from "../code/flow.ts";
import {
  ancestorsOf,
  atomsOf,
  calledName,
  child,
  childrenAs,
  contains,
  isTarget,
  type Node,
  nodesIn,
  outermost,
  ownerOf,
  statementOf,
  statementsOf,
  unwrap,
} from "../code/tree.ts";
import type { Reader } from "../language.ts";
import { isInLog, isLog, quote } from "../model/effects.ts";
import type { Slot } from "../model/handshake.ts";
import type { SessionIds } from "../model/session-ids.ts";
import { SessionState } from "./session-state.ts";
import type { SessionTests } from "./session-tests.ts";
import { alwaysLeaves } from "../code/control.ts";

/** A place where a modern request would meet the session, and what it needs there instead. */
export type SessionUse = { readonly node: Node } & (
  | /** A condition that must come out as for a valid session. It is optional if it does so with no header at all. */
    { readonly kind: "test"; readonly holds: boolean; readonly isOptional: boolean }
  /** The session's record, to be built from `_meta`. */
  | { readonly kind: "lookup" }
  | { readonly kind: "slot"; readonly slot: Slot }
  /** An expression that must give nothing. */
  | { readonly kind: "absent" }
  /** A statement, or an entry of headers, that must be left out. */
  | { readonly kind: "skip" }
  | { readonly kind: "blocked"; readonly reason: ReasonId; readonly detail: string }
);

/** `live` is what runs for modern requests. */
export function findSessionUses(
  live: ReadonlySet<Node>,
  tests: SessionTests,
  flow: Flow,
  reader: Reader,
): SessionUse[] {
  const { ids } = tests;
  if (ids.reads.length + ids.sends.length + tests.slots.length === 0) return [];
  return new Search(live, tests, flow, reader).run();
}

/**
 * A modern request is taken to be in every store that is keyed by the session id. That is true only of one which the
 * handshake fills and no request empties alone, and not of a set of those who have confirmed, say.
 */
export function findSideStores(
  live: ReadonlySet<Node>,
  opening: ReadonlySet<Node>,
  { stores, storeAt }: SessionIds,
  flow: Flow,
): SessionUse[] {
  const accesses = stores.length > 0 ? [...live].filter(storeAt) : [];
  const emptied = new Set(accesses.filter((node) => flow.accessOf(node)?.kind === "remove").map(storeAt));
  return stores.flatMap((store) => {
    const test = accesses.find((node) => storeAt(node) === store && flow.accessOf(node)?.kind !== "remove");
    const isFilledLater = store.writes.length > 0 && store.writes.every((write) => !opening.has(write));
    const isEmptiedAlone = emptied.has(store) && emptied.size < stores.length;
    const isAsked = test && flow.accessOf(test)?.kind !== "write" && (isFilledLater || isEmptiedAlone);
    return isAsked ? blocked(test, `${quote(test)} asks what earlier requests of the same session did.`) : [];
  });
}

function blocked(node: Node, detail: string, reason: ReasonId = "session-state"): SessionUse[] {
  return [{ kind: "blocked", node, reason, detail }];
}

/** Goes through the code from the outside in, so that each use is the largest that makes sense. */
class Search {
  readonly #live: ReadonlySet<Node>;
  readonly #tests: SessionTests;
  readonly #flow: Flow;
  readonly #reader: Reader;
  readonly #state: SessionState;
  /** Code in which no further use is sought. */
  readonly #covered: Node[] = [];
  /** Tests that decide on upkeep alone, and so admit nobody. */
  readonly #asides = new Set<Node>();

  constructor(live: ReadonlySet<Node>, tests: SessionTests, flow: Flow, reader: Reader) {
    this.#live = live;
    this.#tests = tests;
    this.#flow = flow;
    this.#reader = reader;
    this.#state = new SessionState(tests, flow, reader.isHelper);
  }

  run(): SessionUse[] {
    const uses: SessionUse[] = [];
    const outerFirst = [...this.#live].toSorted(
      (a, b) => a.start - b.start || b.end - a.end || ancestorsOf(a).length - ancestorsOf(b).length,
    );
    for (const node of outerFirst) {
      if (this.#reader.isHelper(node) || this.#covered.some((done) => contains(done, node))) continue;
      const found = this.#usesAt(node);
      uses.push(...found.flatMap((use) => this.#proved(use)));
      this.#covered.push(...found.map((use) => use.node));
    }
    return uses.filter((use) => nodesIn(use.node).some((node) => this.#live.has(node)) && !this.#isUnread(use));
  }

  /** What a modern request passes by must come out the same for every caller that has a session. */
  #proved(use: SessionUse): SessionUse[] {
    const { kind, node } = use;
    const tests = this.#tests;
    if (kind === "blocked" || kind === "slot" || (kind === "test" && use.isOptional)) return [use];
    const inside = nodesIn(node);
    const endsSession = inside.some((one) => tests.ids.storeAt(one) && this.#flow.accessOf(one)?.kind === "remove");
    const conditions = endsSession ? ancestorsOf(node).flatMap((above) => childrenAs(above, "test")) : [];
    const isAside = kind === "skip" || this.#asides.has(node);
    const ids = isAside ? [] : inside.filter((one) => this.#live.has(one) && tests.ids.isId(one));
    const check =
      [...conditions, ...ids].find((one) => tests.caller.decides(one)) ?? (tests.maySkip(node) ? undefined : node);
    if (!check) return [use];
    return blocked(
      check,
      `Only a request with a session meets ${quote(check)}, which may turn it away.`,
      "handshake-check",
    );
  }

  /** A lookup that cannot fail does no harm if only 2025 requests look at what it found. */
  #isUnread({ kind, node }: SessionUse): boolean {
    const { subscriptsThrow } = this.#flow.modules.libraries;
    return (
      kind === "lookup" &&
      node.role === "value" &&
      child(node.parent, "target")?.variable?.reads.every((read) => !this.#live.has(read)) === true &&
      nodesIn(node).every((one) => !this.#tests.callsKeeper(one) && !(subscriptsThrow && child(one, "key")))
    );
  }

  #usesAt(node: Node): SessionUse[] {
    const tests = this.#tests;
    const { ids } = tests;
    if (this.#isGuardedLookup(node)) return [{ kind: "lookup", node }];
    // `typeof id === "string" ? id : undefined` gives nothing by itself.
    const chooser = node.operator === "and" ? child(node, "left") : child(node, "test");
    if (chooser && node.kind !== "if" && ids.isId(node)) this.#covered.push(chooser);
    const asTest = this.#isCondition(node) ? this.#testAt(node) : [];
    if (asTest.length > 0 || this.#covered.includes(node)) return asTest;
    if (ids.sends.includes(node)) return sendAt(node);
    if (ids.storeAt(node) || tests.callsKeeper(node)) return this.#keyedAt(node);
    const state = this.#state.usedAt(node);
    if (state) return blocked(node, state);
    if (ids.isId(node)) return this.#idAt(node);
    const slot = tests.slotAt(node);
    return slot ? this.#slotAt(node, slot) : [];
  }

  /** `id ? sessions.get(id) : undefined` is one lookup. */
  #isGuardedLookup(node: Node): boolean {
    const tests = this.#tests;
    if (node.kind !== "conditional" && node.operator !== "and") return false;
    const [test, arm] = node.kind === "conditional" ? [child(node, "test"), child(node, "consequence")] : node.children;
    const found = arm && unwrap(arm);
    if (!found || !(tests.ids.storeAt(found) || tests.callsKeeper(found)) || !tests.isRecord(found)) return false;
    const isTested = [node, ...ancestorsOf(node)].some(({ role }) => role === "test");
    return !isTested && this.#live.has(found) && tests.isAllSession(test);
  }

  #isCondition(node: Node): boolean {
    const tests = this.#tests;
    if (node.role === "test") return true;
    if (node.kind === "not" || node.kind === "compare") return !["not", "logical"].includes(node.parent?.kind ?? "");
    const [first = node] = atomsOf(node);
    const isValue = (): boolean =>
      tests.ids.isId(node) || tests.isRecord(node) || Boolean(tests.slotAt(first) ?? tests.ids.storeAt(first));
    return node.kind === "logical" && tests.dependsOnSession(first) && !isValue();
  }

  #testAt(test: Node): SessionUse[] {
    const tests = this.#tests;
    const atoms = atomsOf(test).filter((atom) => this.#live.has(atom) && tests.dependsOnSession(atom));
    const { parent } = test;
    if (atoms.length === 0 || !parent) return [];
    const arm = child(parent, "consequence");
    const [holds, whenAbsent] = [tests.valid.truth(test), tests.absent.truth(test)];
    const onlySends = parent.kind === "conditional" && arm && tests.ids.sends.some((send) => contains(arm, send));
    const isAside =
      parent.kind === "if" &&
      !child(parent, "else") &&
      !alwaysLeaves(arm) &&
      statementsOf(arm).every((one) => this.#isUpkeep(one, parent));
    if (holds !== false && (onlySends || isAside) && tests.maySkip(parent)) {
      this.#covered.push(arm ?? test);
      this.#asides.add(test);
      return [{ kind: "test", node: test, holds: false, isOptional: whenAbsent === false }];
    }
    if (holds !== undefined && tests.maySkip(test))
      return [{ kind: "test", node: test, holds, isOptional: holds === whenAbsent }];
    return atoms.map((node) => ({ kind: "test", node, holds: tests.valid.truth(node) === true, isOptional: false }));
  }

  /** A statement under `if (id)` that no request without a session has a use for. */
  #isUpkeep(statement: Node, whole: Node): boolean {
    const tests = this.#tests;
    if (statement.kind === "if") {
      const arms = statement.children.filter((arm) => arm.role !== "test" && this.#live.has(arm));
      return (
        tests.isAllSession(child(statement, "test")) &&
        arms.flatMap(statementsOf).every((one) => this.#isUpkeep(one, whole))
      );
    }
    const value = statement.kind === "statement" ? child(statement, "value") : undefined;
    if (!value) return false;
    const node = unwrap(value);
    const target = child(node, "target");
    const staysInside = target?.variable?.reads.every((read) => contains(whole, read)) && tests.isRecord(target);
    return (
      Boolean(staysInside) ||
      tests.ids.sends.includes(target ?? node) ||
      tests.isTouch(node) ||
      tests.callsKeeper(node) ||
      isLog(node, this.#flow)
    );
  }

  #keyedAt(node: Node): SessionUse[] {
    const [tests, flow] = [this.#tests, this.#flow];
    const { ids } = tests;
    const store = ids.storeAt(node);
    const access = flow.accessOf(node);
    const name = quote(access?.object ?? node);
    if (store?.writes.some((write) => this.#live.has(write) && !tests.isTouch(write.parent ?? write)))
      return blocked(node, `${name} gains or changes a session's entry after the handshake.`);
    if (store?.writes.length === 0)
      return blocked(node, `${name} is keyed by the session id, and the handshake does not fill it.`);
    const statement = statementOf(node);
    const isUnused = unwrap(child(statement, "value") ?? statement) === node && statement.kind === "statement";
    if (isUnused || access?.kind === "write") return [{ kind: "skip", node: statement }];
    if (access?.kind !== "test" && (store || tests.isRecord(node) || ids.isId(node)))
      return [{ kind: ids.isId(node) ? "absent" : "lookup", node: outermost(node) }];
    const results = flow.calls.from(node).flatMap(({ callee }) => tests.valid.resultsOf(callee));
    if (!store && results.every((result) => !result || result.value === null))
      return [{ kind: "absent", node: outermost(node) }];
    const holds = tests.valid.truth(node);
    return holds === undefined
      ? blocked(node, `${quote(node)} depends on the session.`)
      : [{ kind: "test", node: outermost(node), holds, isOptional: false }];
  }

  #idAt(node: Node): SessionUse[] {
    const flow = this.#flow;
    const { ids } = this.#tests;
    if (flow.modules.libraries.subscriptsThrow && node.kind === "member" && ids.reads.includes(node))
      return [{ kind: "absent", node }];
    const { parent, role } = outermost(node);
    const untraced = parent?.kind === "assign" && role === "value" && this.#untracedRead(child(parent, "target"));
    if (untraced)
      return blocked(untraced, `${quote(untraced)} may be the session id, which could not be followed here.`);
    if (needsValue(outermost(node), flow) && isInLog(node, flow)) {
      const statement = statementOf(node);
      return statement.kind === "statement" && isLog(unwrap(child(statement, "value") ?? statement), flow)
        ? [{ kind: "skip", node: statement }]
        : blocked(node, `${quote(parent ?? node)} fails without a session id.`);
    }
    const isHeld = !parent || isTarget(node) || ids.isId(parent) || ids.isId(parent.parent) || role === "test";
    if (isHeld || isInLog(node, flow)) return [];
    const user = ancestorsOf(node).find(
      ({ kind }) => !["entry", "object", "wrap", "array", "spread", "logical", "conditional"].includes(kind),
    );
    const staysInProject =
      user?.kind === "call"
        ? flow.calls.from(user).length > 0 || /^(isArray|isinstance|SimpleNamespace)$/.test(calledName(user))
        : user?.operator === "typeof" || !["template", "other", "member"].includes(user?.kind ?? "");
    if (staysInProject) return [];
    return blocked(node, `${quote(user ?? node)} uses the session id, which a 2026-07-28 request does not have.`);
  }

  /** A field of a framework's object, such as `request.state.sid`, may be read where that object is not traced to. */
  #untracedRead(target: Node | undefined): Node | undefined {
    const isOfOutside = (node: Node | undefined): boolean =>
      node?.kind === "member" && this.#flow.valuesOf(child(node, "object")).some(({ isOutside }) => isOutside);
    if (target?.name === undefined || !isOfOutside(target)) return undefined;
    const holder = child(target, "object")?.name;
    const isAlike = (node: Node): boolean => node.name === target.name && child(node, "object")?.name === holder;
    return [...this.#live].find(
      (node) => isAlike(node) && isOfOutside(node) && !this.#tests.ids.isId(node) && !isInLog(node, this.#flow),
    );
  }

  #slotAt(node: Node, slot: Slot): SessionUse[] {
    if (slot.write.operator !== "=" || !this.#tests.isRepeatable(slot.value)) {
      const isOnlyLogged = node.role !== "object" && isInLog(node, this.#flow);
      return isOnlyLogged ? [] : blocked(node, `${quote(node)} is only made at the handshake.`, "handshake-hook");
    }
    const isSame = (one: Node): boolean =>
      one.variable ? one.variable === node.variable : one.name === node.name && ownerOf(one).name !== "constructor";
    return [...this.#live].some((one) => isTarget(one) && isSame(one))
      ? blocked(node, `${quote(node)} is set at the handshake and changed by later requests.`)
      : [{ kind: "slot", node, slot }];
  }
}

/** `id.slice(0, 8)`, and in Python `"in " + sid`. */
function needsValue({ role, parent, end }: Node, { modules }: Flow): boolean {
  if (role === "object") return !/^[\s)]*\?\./.test(parent?.source.text.slice(end, parent.end) ?? "");
  return modules.libraries.subscriptsThrow && parent?.kind === "other" && parent.operator === undefined;
}

function sendAt(node: Node): SessionUse[] {
  if (node.kind === "entry") return [{ kind: "skip", node }];
  const statement = statementOf(node);
  const isAlone =
    statement.kind === "statement" && [node, node.parent].includes(unwrap(child(statement, "value") ?? statement));
  return isAlone
    ? [{ kind: "skip", node: statement }]
    : blocked(node, "The session header is sent in the middle of an expression.");
}
