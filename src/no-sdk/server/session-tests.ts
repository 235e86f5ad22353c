import { META_KEYS } from "../../spec/revision.ts";
import type { Flow } from "../code/flow.ts";
import {
  alternativesOf,
  ancestorsOf,
  atomsOf,
  calledName,
  child,
  childrenAs,
  type Node,
  nodesIn,
  ownerOf,
  ownNodes,
  positionalArguments,
  soleValueOf,
  unwrap,
} from "../code/tree.ts";
import type { Value } from "../code/values.ts";
import type { Dispatch } from "../model/dispatch.ts";
import { readsClock } from "../model/effects.ts";
import { recordValues, type Slot } from "../model/handshake.ts";
import type { SessionIds } from "../model/session-ids.ts";
import { World } from "../model/world.ts";
import { Caller } from "../proofs/caller.ts";
import { Plumbing } from "../proofs/plumbing.ts";

const MAX_LOCALS = 4;

/** Recognises the code that asks whether a handshake took place. A modern request is served as if one had. */
export class SessionTests {
  readonly ids: SessionIds;
  readonly slots: readonly Slot[];
  readonly records: ReadonlySet<Value>;
  /** A request with a valid session, and one with no session header. */
  readonly valid: World;
  readonly absent: World;
  readonly caller: Caller;
  readonly #plumbing: Plumbing;
  readonly #dispatch: Dispatch;
  readonly #flow: Flow;
  readonly #keepers = new Map<Node, boolean>();

  constructor(dispatch: Dispatch, ids: SessionIds, slots: readonly Slot[], method: string) {
    this.#dispatch = dispatch;
    this.#flow = dispatch.flow;
    this.ids = ids;
    this.slots = slots;
    this.records = recordValues(ids, dispatch.flow);
    const decideValid = (test: Node): boolean | undefined => this.decide(test);
    const decideAbsent = (test: Node): boolean | undefined =>
      ids.isId(test) && !this.slotAt(test) ? false : undefined;
    this.valid = new World(dispatch, { method, isModern: true, isPost: true, decides: decideValid });
    this.absent = new World(dispatch, { method, isModern: true, isPost: true, decides: decideAbsent });
    const isInFunction = (node: Node): boolean =>
      ownerOf(node).kind === "function" && ownerOf(node).name !== "constructor";
    this.caller = new Caller(dispatch, ids, isInFunction, (node) => this.isRecord(node));
    this.#plumbing = new Plumbing(dispatch, ids, this.caller, {
      keeps: (write) => this.isTouch(write) || ids.sends.includes(write),
      isSettled: (callee) => this.#isKeeper(callee),
      carriesAnswer: () => false,
    });
  }

  /** Whether a modern request may do without code that a request in a valid session runs. */
  maySkip(code: Node): boolean {
    return !this.#plumbing.breachIn(this.valid.within(code));
  }

  slotAt(node: Node): Slot | undefined {
    return this.slots.find(({ isRead }) => isRead(node));
  }

  isRecord(node: Node | undefined): boolean {
    return !this.#dispatch.isParams(node) && this.#flow.valuesOf(node).some((value) => this.records.has(value));
  }

  /** What a simple test comes to when the session is valid, if it is about the session at all. */
  decide(test: Node): boolean | undefined {
    const { ids } = this;
    const [left, right] = test.children;
    if (test.kind === "logical" || test.kind === "conditional") return undefined;
    const isAsked = ids.reads.includes(test) || (ids.storeAt(test) && this.#flow.accessOf(test)?.kind !== "write");
    if (isAsked) return test.operator !== "not in";
    if (ids.isId(test) || this.isRecord(test) || this.#prefersMeta(test)) return true;
    if (test.kind === "compare" && left && right && test.operator?.endsWith("=")) {
      const set = this.slotAt(unwrap(left))?.constant;
      const wanted = this.#flow.modules.constantOf(right);
      const isEqual =
        ids.isId(left) && (ids.isId(right) || wanted === "")
          ? wanted !== ""
          : set === undefined || wanted === undefined
            ? undefined
            : set === wanted;
      return isEqual === undefined ? undefined : isEqual === (test.operator === "==");
    }
    const slot = this.slotAt(test);
    if (slot) return slot.constant === undefined ? this.#holdsWholeOfClient(slot) || undefined : Boolean(slot.constant);
    return this.#isExpiry(test)
      ? /^\s*<=?/.test(test.source.text.slice(left?.end)) === (left !== undefined && this.#isAge(left))
      : undefined;
  }

  /** Whether a simple test reads the session id, a store or a flag, and so gives the wrong answer for a modern request. */
  dependsOnSession(atom: Node): boolean {
    const operands =
      atom.kind === "compare" || atom.kind === "other"
        ? nodesIn(atom, ({ kind }) => kind === "other" || kind === "wrap")
        : calledName(atom) === "isinstance"
          ? positionalArguments(atom)
          : [atom];
    const isSession = (node: Node): boolean =>
      this.ids.isId(node) ||
      this.ids.reads.includes(node) ||
      this.ids.storeAt(node) !== undefined ||
      this.slotAt(node) !== undefined ||
      this.callsKeeper(node);
    return this.valid.truth(atom) !== undefined && operands.some(isSession);
  }

  /** Whether a condition looks at nothing but the session. */
  isAllSession(test: Node | undefined): boolean {
    const isSession = (atom: Node): boolean => {
      const held = soleValueOf(atom.variable);
      const isShapeOfId = calledName(atom) === "isArray" && this.ids.isId(positionalArguments(atom)[0]);
      return (
        this.dependsOnSession(atom) ||
        isShapeOfId ||
        (this.valid.truth(atom) !== undefined && nodesIn(atom).some((node) => this.isRecord(node))) ||
        (held !== undefined && this.isAllSession(held))
      );
    };
    return test !== undefined && atomsOf(test).every(isSession);
  }

  /** A call to a function that does nothing but keep sessions, such as `manager.get(id)` or `requireSession(req)`. */
  callsKeeper(call: Node): boolean {
    const links = this.#flow.calls.from(call);
    return (
      links.length > 0 &&
      links.every(({ callee, isDirect }) => isDirect && this.#isKeeper(callee)) &&
      childrenAs(call, "argument").every((argument) => this.maySkip(argument))
    );
  }

  /** Whether an expression is a constant, or is worked out from what the client sent. */
  isRepeatable(expression: Node): boolean {
    const { isMessage, pathInParams } = this.#dispatch;
    const definition = this.#flow.modules.definitionOf(expression);
    const isOfClient = (node: Node, depth: number): boolean =>
      nodesIn(node).some((one) => {
        const held = depth < MAX_LOCALS ? soleValueOf(one.variable) : undefined;
        const isSent = isMessage(one) || this.#flow.valuesOf(one).some((value) => pathInParams(value));
        return isSent || (held !== undefined && isOfClient(held, depth + 1));
      });
    const isFixed =
      definition.kind === "literal" || (definition !== unwrap(expression) && ownerOf(definition).kind === "module");
    return isFixed || this.ids.isId(expression) || isOfClient(expression, 0);
  }

  /** A read of a list, map or closure that a session starts with. It has no use but to be changed. */
  readsOwnState(node: Node): boolean {
    const access = this.#flow.accessOf(node);
    const isPart = node.parent?.kind === "pattern";
    if (!this.isRecord(isPart ? node.parent : access?.kind === "read" ? access.object : undefined)) return false;
    const values = this.#flow.valuesOf(isPart ? child(node, "target") : node);
    const isFresh = ({ origin, isOutside }: Value): boolean =>
      !isOutside &&
      ownerOf(origin).kind === "function" &&
      (origin.kind === "function"
        ? origin.role !== "member"
        : origin.kind !== "class" && !childrenAs(origin, "item").length && !childrenAs(origin, "argument").length);
    return values.length > 0 && values.every(isFresh);
  }

  /** An assignment such as `session.lastSeen = Date.now()`. */
  isTouch(node: Node): boolean {
    const [target, value] = [child(node, "target"), child(node, "value")];
    const held = value && (soleValueOf(value.variable) ?? value);
    if (node.kind !== "assign" || !target || !held || !readsClock(held)) return false;
    return this.ids.storeAt(target) !== undefined || this.isRecord(child(target, "object"));
  }

  /** The left of `meta[CLIENT_INFO] ?? fromHandshake`, in a server that was written for both eras. */
  #prefersMeta(test: Node): boolean {
    const key = this.#flow.accessOf(test)?.name;
    return test.role === "left" && (key === META_KEYS.clientInfo || key === META_KEYS.clientCapabilities);
  }

  #isKeeper(fn: Node): boolean {
    if (!this.#keepers.has(fn)) {
      this.#keepers.set(fn, false);
      this.#keepers.set(fn, this.#keepsOnlySessions(fn));
    }
    return this.#keepers.get(fn) ?? false;
  }

  #keepsOnlySessions(fn: Node): boolean {
    const { ids } = this;
    const { isMessage, isParams } = this.#dispatch;
    const all = ownNodes(fn);
    const isSession = (node: Node): boolean => ids.storeAt(node) !== undefined || this.callsKeeper(node);
    const demandsHeader = all.some((node) => ids.reads.includes(node)) && all.some(({ kind }) => kind === "throw");
    if (
      !(all.some(isSession) || demandsHeader) ||
      childrenAs(fn, "parameter").some((one) => isMessage(one) || isParams(one))
    )
      return false;
    const isPlain = (result: Node): boolean =>
      (result.kind === "literal" && (result.value === true || !result.value)) || this.isAllSession(result);
    const isHarmless = (node: Node): boolean => {
      if (node.role === "test") return this.isAllSession(node) && !this.caller.decides(node);
      if (node.kind === "switch" || node.kind === "throw") return node.kind === "throw" && isCaught(node);
      if (node.kind === "logical") return !this.caller.decides(child(node, "left"));
      const writes = ids.storeAt(node) && this.#flow.accessOf(node)?.kind === "write";
      return !writes || readsClock(node.kind === "call" ? node : (node.parent ?? node));
    };
    const isCaught = (node: Node): boolean => ancestorsOf(node).some(({ operator }) => operator === "catch");
    const isBare = childrenAs(fn, "decorator").every(({ name }) =>
      /^(staticmethod|classmethod|property)$/.test(name ?? ""),
    );
    const results = this.valid.resultsOf(fn).flatMap((result) => (result ? alternativesOf(result) : []));
    return results.every(isPlain) && isBare && this.valid.within(fn).every(isHarmless) && this.maySkip(fn);
  }

  /** `client = params.clientInfo`, which a test reads to see whether the handshake took place. */
  #holdsWholeOfClient({ value }: Slot): boolean {
    const paths = this.#flow.valuesOf(value).map(this.#dispatch.pathInParams);
    return paths.some((path) => path !== undefined && path.length <= 1 && path[0] !== "capabilities");
  }

  /** `now - session.lastSeen > TTL`, or `session.expires < now`. */
  #isExpiry(test: Node): boolean {
    const [left] = test.children;
    const isOrdering =
      test.kind === "other" &&
      test.children.length === 2 &&
      /^\s*[<>]=?\s*$/.test(test.source.text.slice(left?.end, test.children[1]?.start));
    return (
      isOrdering && this.#tellsTime(test) && nodesIn(test).some((node) => this.isRecord(node) || this.ids.storeAt(node))
    );
  }

  #isAge(side: Node): boolean {
    return this.#tellsTime(side);
  }

  #tellsTime(node: Node): boolean {
    return nodesIn(node).some((one) => readsClock(soleValueOf(one.variable) ?? one) && !this.isRecord(one));
  }
}
