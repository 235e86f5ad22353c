import { child, type Constant, enclosing, entriesOf, isTarget, type Node, nodesIn, ownerOf } from "../code/tree.ts";
import type { Flow } from "../code/flow.ts";
import type { Value } from "../code/values.ts";
import type { SessionIds } from "./session-ids.ts";

/** A variable or field that the handshake sets and that outlives it. */
export interface Slot {
  /** The assignment. */
  readonly write: Node;
  readonly target: Node;
  /** For `count++`, the assignment itself. */
  readonly value: Node;
  /** What it is set to, if that is a constant, as in `initialized = true`. */
  readonly constant: Constant | undefined;
  readonly isRead: (node: Node) => boolean;
}

/** The object that `initialize` answers with. */
export function isHandshakeAnswer(node: Node, flow: Flow): boolean {
  if (node.kind !== "object" && node.kind !== "call") return false;
  const keys = keysOf(node, flow);
  return (
    keys.includes("capabilities") &&
    !keys.includes("clientInfo") &&
    (keys.includes("protocolVersion") || keys.includes("serverInfo")) &&
    !keys.includes("supportedVersions")
  );
}

export function keysOf(node: Node, flow: Flow): (string | undefined)[] {
  return entriesOf(node).map((entry) => flow.modules.keyOf(entry));
}

/** What the handshake puts into the stores. */
export function recordValues(ids: SessionIds, flow: Flow): Set<Value> {
  return new Set(
    ids.stores.flatMap(({ writes }) => writes).flatMap((write) => flow.valuesOf(flow.accessOf(write)?.value)),
  );
}

/**
 * `only` is what runs for the handshake alone, in the order of its methods. `perMessage` is all that runs for it,
 * and so tells what is made afresh each time.
 */
export function findSlots(only: readonly Node[], perMessage: ReadonlySet<Node>, ids: SessionIds, flow: Flow): Slot[] {
  const records = recordValues(ids, flow);
  const made = new Set(
    [...perMessage].filter(({ kind }) => kind === "call").flatMap((call) => flow.valuesOf(child(call, "callee"))),
  );
  const outlives = (value: Value): boolean =>
    records.has(value) ||
    !(perMessage.has(value.origin) || value.origin.kind === "parameter" || (made.has(value) && !value.isOutside));

  const slots = only.flatMap(partsOf).flatMap(({ write, target, value }): Slot[] => {
    if (ids.storeAt(target) || ids.sends.includes(target) || ownerOf(write).name === "constructor") return [];
    const constant = write.operator === "=" ? flow.modules.constantOf(value) : undefined;
    const { variable } = target;
    if (variable) {
      const isShared = variable.definitions.some(
        (definition) => !perMessage.has(definition) && !isInside(definition, perMessage),
      );
      return isShared
        ? [{ write, target, value, constant, isRead: (node) => node.variable === variable && !isTarget(node) }]
        : [];
    }
    const { object, name } = flow.accessOf(target) ?? {};
    const holders = flow.valuesOf(object).filter(outlives);
    const isRead = (node: Node): boolean => {
      const access = flow.accessOf(node);
      return (
        access?.kind === "read" &&
        (name === undefined || access.name === name) &&
        flow.valuesOf(access.object).some((holder) => holders.includes(holder))
      );
    };
    return holders.length > 0 ? [{ write, target, value, constant, isRead }] : [];
  });
  // A later write, such as that of `notifications/initialized`, is the one that requests see.
  return slots.toReversed();
}

/** What an assignment sets. `a, b = x, y` has two parts. */
export function partsOf(write: Node): Pick<Slot, "write" | "target" | "value">[] {
  const [target, value = write] = [child(write, "target"), child(write, "value")];
  if (write.kind !== "assign" || !target) return [];
  const isPairwise =
    target.kind === "array" &&
    value.kind === "array" &&
    value.operator !== "comprehension" &&
    target.children.length === value.children.length;
  return isPairwise
    ? target.children.map((one, index) => ({ write, target: one, value: value.children[index] ?? value }))
    : [{ write, target, value }];
}

/** Whether a definition in a branch that the handshake does not take still belongs to code that runs per message. */
function isInside(definition: Node, perMessage: ReadonlySet<Node>): boolean {
  const owner = ownerOf(definition);
  const body = child(enclosing(definition, "loop"), "body");
  return (
    (body !== undefined && perMessage.has(body)) ||
    (owner.kind === "function" &&
      nodesIn(owner, () => false).some((part) => part.role === "body" && perMessage.has(part)))
  );
}
