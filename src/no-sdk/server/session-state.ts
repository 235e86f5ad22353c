import type { Flow } from "../code/flow.ts";
import { rootValueOf } from "../code/library.ts";
import { calledName, child, enclosing, type Node, ownerOf, positionalArguments, receiverOf } from "../code/tree.ts";
import type { Value } from "../code/values.ts";
import { isInLog, isMutation, quote } from "../model/effects.ts";
import type { SessionTests } from "./session-tests.ts";

const MAKES_ID = /^(randomUUID|uuid4|v4|nanoid|token_hex|token_urlsafe)$/;

/** What each session has for itself, and a modern request would get afresh each time. */
export class SessionState {
  readonly #tests: SessionTests;
  readonly #flow: Flow;
  readonly #values: ReadonlySet<Value>;

  constructor(tests: SessionTests, flow: Flow, isHelper: (node: Node) => boolean) {
    this.#tests = tests;
    this.#flow = flow;
    this.#values = new Set([...stateValues(tests.records)].filter(({ origin }) => !isHelper(origin)));
  }

  /** How a node relies on that state to last, if it does. */
  usedAt(node: Node): string | undefined {
    const isChange = this.#holds(changedBy(node, this.#flow)) && !this.#tests.isTouch(node);
    if (isChange && ownerOf(node).name !== "constructor")
      return `${quote(node)} changes the session's record, which a 2026-07-28 request would get afresh each time.`;
    const access = this.#flow.accessOf(node);
    if (access?.kind === "write" && access.key && this.#standsForSession(access.key))
      return `${quote(access.object)} is keyed by something that each session has for itself.`;
    const isOwn =
      this.#tests.readsOwnState(node) || (access?.kind === "read" && this.#readsMadeUp(node, access.object));
    return isOwn ? `${quote(node)} is state that each session has for itself.` : undefined;
  }

  #holds(node: Node | undefined): boolean {
    return this.#flow.valuesOf(node).some((value) => this.#values.has(value));
  }

  /** A nonce of the session, other than its id, that does more than go into a log. */
  #readsMadeUp(read: Node, holder: Node): boolean {
    const isMadeUp = this.#flow.valuesOf(read).some((value) => MAKES_ID.test(calledName(rootValueOf(value).origin)));
    return isMadeUp && this.#tests.isRecord(holder) && !this.#tests.ids.mayBeId(read) && !isInLog(read, this.#flow);
  }

  /** The id, the record, or a member of it that the handshake makes up. */
  #standsForSession(key: Node): boolean {
    const isMadeUp = ({ origin, parent }: Value): boolean => !parent && MAKES_ID.test(calledName(origin));
    const isOfRecord = this.#tests.isRecord(this.#flow.accessOf(key)?.object);
    return this.#tests.ids.mayBeId(key) || this.#holds(key) || (isOfRecord && this.#flow.valuesOf(key).some(isMadeUp));
  }
}

/** The object that an assignment or a library's call changes. */
function changedBy(node: Node, flow: Flow): Node | undefined {
  if (node.kind === "assign") return child(child(node, "target"), "object");
  if (node.kind === "delete") return child(child(node, "value"), "object");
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
