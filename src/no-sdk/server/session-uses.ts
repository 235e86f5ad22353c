import { type ReasonId } from "../../core/refusal.ts";
import type { Flow } from "../code/flow.ts";
import {
  ancestorsOf,
  atomsOf,
  calledName,
  child,
  contains,
  enclosing,
  isTarget,
  type Node,
  nodesIn,
  outermost,
  ownerOf,
  positionalArguments,
  receiverOf,
  statementOf,
  statementsOf,
  unwrap,
} from "../code/tree.ts";
import type { Value } from "../code/values.ts";
import type { Reader } from "../language.ts";
import { isInLog, isLog, isMutation, quote } from "./effects.ts";
import type { Slot } from "./handshake.ts";
import type { SessionTests } from "./session-tests.ts";
import { alwaysLeaves } from "./world.ts";

const MAKES_ID = /^(randomUUID|uuid4|v4|nanoid|token_hex|token_urlsafe)$/;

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
  { subscriptsThrow, isHelper }: Reader,
): SessionUse[] {
  const { ids } = tests;
  if (ids.reads.length + ids.sends.length + tests.slots.length === 0) return [];
  const uses: SessionUse[] = [];
  const state = stateValues(tests.records);
  const blocked = (node: Node, detail: string): SessionUse[] => [
    { kind: "blocked", node, reason: "session-state", detail },
  ];

  const isPlumbing = (statement: Node, whole: Node): boolean => {
    if (statement.kind === "if") {
      const arms = [child(statement, "consequence"), child(statement, "else")];
      return (
        tests.isAllSession(child(statement, "test")) &&
        arms.every((arm) => !arm || !live.has(arm) || statementsOf(arm).every((one) => isPlumbing(one, whole)))
      );
    }
    const value = statement.kind === "statement" ? child(statement, "value") : undefined;
    if (!value) return false;
    const node = unwrap(value);
    const target = child(node, "target");
    const staysInside = target?.variable?.reads.every((read) => contains(whole, read)) && tests.isRecord(target);
    return (
      Boolean(staysInside) ||
      ids.sends.includes(target ?? node) ||
      tests.isTouch(node) ||
      tests.callsKeeper(node) ||
      isLog(node, flow)
    );
  };

  const testAt = (test: Node): SessionUse[] => {
    const atoms = atomsOf(test).filter((atom) => live.has(atom) && tests.dependsOnSession(atom));
    const { parent } = test;
    if (atoms.length === 0 || !parent) return [];
    const arm = child(parent, "consequence");
    const whenAbsent = tests.absent.truth(test);
    const onlySends =
      parent.kind === "conditional" && arm !== undefined && ids.sends.some((send) => contains(arm, send));
    const isAside =
      parent.kind === "if" &&
      !child(parent, "else") &&
      !alwaysLeaves(arm) &&
      statementsOf(arm).every((one) => isPlumbing(one, parent));
    if (tests.valid.truth(test) !== false && (onlySends || isAside)) {
      uses.push({ kind: "test", node: test, holds: false, isOptional: whenAbsent === false });
      covered.push(test, arm ?? test);
      return [];
    }
    const holds = tests.valid.truth(test);
    if (holds !== undefined) return [{ kind: "test", node: test, holds, isOptional: holds === whenAbsent }];
    return atoms.map((atom) => ({
      kind: "test",
      node: atom,
      holds: tests.valid.truth(atom) === true,
      isOptional: false,
    }));
  };

  const keyedAt = (node: Node): SessionUse[] => {
    const store = ids.storeAt(node);
    const access = flow.accessOf(node);
    const statement = statementOf(node);
    const isUnused = unwrap(child(statement, "value") ?? statement) === node && statement.kind === "statement";
    if (store && store.writes.some((write) => live.has(write) && !tests.isTouch(write.parent ?? write))) {
      return blocked(node, `${quote(access?.object ?? node)} gains or changes a session's entry after the handshake.`);
    }
    if (store?.writes.length === 0)
      return blocked(
        node,
        `${quote(access?.object ?? node)} is keyed by the session id, and the handshake does not fill it.`,
      );
    if (isUnused || access?.kind === "write") return [{ kind: "skip", node: statement }];
    if (access?.kind === "test" || !(store || tests.isRecord(node) || ids.isId(node))) {
      const holds = tests.valid.truth(node);
      const givesNothing = flow.calls
        .from(node)
        .every(({ callee }) => tests.valid.resultsOf(callee).every((result) => !result || result.value === null));
      if (!store && givesNothing) return [{ kind: "absent", node: outermost(node) }];
      return holds === undefined
        ? blocked(node, `${quote(node)} depends on the session.`)
        : [{ kind: "test", node: outermost(node), holds, isOptional: false }];
    }
    return [{ kind: ids.isId(node) ? "absent" : "lookup", node: outermost(node) }];
  };

  const idAt = (node: Node): SessionUse[] => {
    if (subscriptsThrow && node.kind === "member" && ids.reads.includes(node)) return [{ kind: "absent", node }];
    const { parent, role } = outermost(node);
    if (
      !parent ||
      isTarget(node) ||
      isInLog(node, flow) ||
      ids.isId(parent) ||
      ids.isId(parent.parent) ||
      role === "test"
    )
      return [];
    const call = ancestorsOf(node).find(
      ({ kind }) => !["entry", "object", "wrap", "array", "spread", "logical", "conditional"].includes(kind),
    );
    const staysInProject =
      call?.kind === "call"
        ? flow.calls.from(call).length > 0 || /^(isArray|isinstance|SimpleNamespace)$/.test(calledName(call))
        : call?.kind !== "template" &&
          (call?.kind !== "other" || call.operator === "typeof") &&
          call?.kind !== "member";
    return staysInProject
      ? []
      : blocked(node, `${quote(call ?? node)} uses the session id, which a 2026-07-28 request does not have.`);
  };

  /** The record, or a member of it that the handshake makes up. */
  const standsForSession = (key: Node): boolean => {
    const values = flow.valuesOf(key);
    const isMadeUp = ({ origin, parent }: Value): boolean => !parent && MAKES_ID.test(calledName(origin));
    return (
      values.some((value) => state.has(value)) || (tests.isRecord(flow.accessOf(key)?.object) && values.some(isMadeUp))
    );
  };

  const usesAt = (node: Node): SessionUse[] => {
    if (node.kind === "conditional" || node.operator === "and") {
      // `id ? sessions.get(id) : undefined` is one lookup.
      const [test, arm] =
        node.kind === "conditional" ? [child(node, "test"), child(node, "consequence")] : node.children;
      const found = arm && unwrap(arm);
      const isLookup = found && (ids.storeAt(found) || tests.callsKeeper(found)) && tests.isRecord(found);
      const isTested = ancestorsOf(node).some((above) => above.role === "test") || node.role === "test";
      if (isLookup && !isTested && live.has(found) && tests.isAllSession(test)) return [{ kind: "lookup", node }];
      // `typeof id === "string" ? id : undefined` gives nothing by itself.
      if (ids.isId(node) && test) covered.push(test);
    }
    const isCondition =
      node.role === "test" ||
      (["not", "compare"].includes(node.kind) && !["not", "logical"].includes(node.parent?.kind ?? "")) ||
      (node.kind === "logical" &&
        tests.dependsOnSession(atomsOf(node)[0] ?? node) &&
        !ids.isId(node) &&
        !tests.isRecord(node) &&
        !tests.slotAt(atomsOf(node)[0] ?? node) &&
        !ids.storeAt(atomsOf(node)[0] ?? node));
    const asTest = isCondition ? testAt(node) : [];
    if (asTest.length > 0 || covered.includes(node)) return asTest;
    if (ids.sends.includes(node)) return sendAt(node);
    if (ids.storeAt(node) || tests.callsKeeper(node)) return keyedAt(node);
    const changed = changedBy(node, flow);
    if (
      flow.valuesOf(changed).some((value) => state.has(value) && !isHelper(value.origin)) &&
      !tests.isTouch(node) &&
      ownerOf(node).name !== "constructor"
    ) {
      return blocked(
        node,
        `${quote(node)} changes the session's record, which a 2026-07-28 request would get afresh each time.`,
      );
    }
    const access = flow.accessOf(node);
    if (access?.kind === "write" && access.key && standsForSession(access.key))
      return blocked(node, `${quote(access.object)} is keyed by something that each session has for itself.`);
    if (tests.readsOwnState(node)) return blocked(node, `${quote(node)} is state that each session has for itself.`);
    if (ids.isId(node)) return idAt(node);
    const slot = tests.slotAt(node);
    if (!slot) return [];
    if (slot.write.operator !== "=" || !tests.isRepeatable(slot.value)) {
      const isOnlyLogged = node.role !== "object" && isInLog(node, flow);
      const detail = `${quote(node)} is only made at the handshake.`;
      return isOnlyLogged ? [] : [{ kind: "blocked", node, reason: "handshake-hook", detail }];
    }
    const isChanged = [...live].some(
      (one) =>
        isTarget(one) &&
        (one.variable ? one.variable === node.variable : one.name === node.name && ownerOf(one).name !== "constructor"),
    );
    return isChanged
      ? blocked(node, `${quote(node)} is set at the handshake and changed by later requests.`)
      : [{ kind: "slot", node, slot }];
  };

  const sendAt = (node: Node): SessionUse[] => {
    if (node.kind === "entry") return [{ kind: "skip", node }];
    const statement = statementOf(node);
    const isAlone =
      statement.kind === "statement" && [node, node.parent].includes(unwrap(child(statement, "value") ?? statement));
    return isAlone
      ? [{ kind: "skip", node: statement }]
      : blocked(node, "The session header is sent in the middle of an expression.");
  };

  const covered: Node[] = [];
  for (const node of [...live].toSorted(
    (a, b) => a.start - b.start || b.end - a.end || ancestorsOf(a).length - ancestorsOf(b).length,
  )) {
    if (isHelper(node) || covered.some((done) => contains(done, node))) continue;
    const found = usesAt(node);
    uses.push(...found);
    covered.push(...found.map((use) => use.node));
  }
  // A lookup that cannot fail does no harm if only 2025 requests look at what it found.
  const isUnread = ({ kind, node }: SessionUse): boolean =>
    kind === "lookup" &&
    node.role === "value" &&
    child(node.parent, "target")?.variable?.reads.every((read) => !live.has(read)) === true &&
    nodesIn(node).every((one) => !tests.callsKeeper(one) && !(subscriptsThrow && child(one, "key")));
  return uses.filter((use) => nodesIn(use.node).some((node) => live.has(node)) && !isUnread(use));
}

/** The object that an assignment or a library's call changes. */
function changedBy(node: Node, flow: Flow): Node | undefined {
  if (node.kind === "assign") return child(child(node, "target"), "object");
  if (node.kind !== "call" || flow.calls.from(node).length > 0) return undefined;
  const [name, receiver] = [calledName(node), receiverOf(node)];
  if (name === "setattr" || (name === "assign" && receiver?.name === "Object")) return positionalArguments(node)[0];
  return isMutation(node) ? receiver : undefined;
}

/** The records, and the lists and maps that they own. */
function stateValues(records: ReadonlySet<Value>): Set<Value> {
  const found = new Set([...records].filter(({ parent }) => !parent));
  for (const value of found) {
    const owned = value.keys.flatMap((key) => value.valuesIn(key));
    for (const one of owned)
      if (
        !one.parent &&
        one.origin.kind !== "function" &&
        one.origin.kind !== "parameter" &&
        (one.origin.kind === "class" || enclosing(one.origin, "function", "class"))
      )
        found.add(one);
  }
  return found;
}
