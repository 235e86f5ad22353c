import type { Modules } from "./modules.ts";
import { calledName, child, isTarget, type Node, positionalArguments, receiverOf } from "./tree.ts";

/** One keyed operation on an object, dictionary, map or set of headers, however it is spelt. */
export interface Access {
  readonly kind: "read" | "write" | "test" | "remove";
  readonly object: Node;
  /** Undefined after a dot. */
  readonly key: Node | undefined;
  /** Undefined for a key that is only known at run time. */
  readonly name: string | undefined;
  /** What a write stores, or what a read falls back on. */
  readonly value: Node | undefined;
}

const KEYED_METHODS: ReadonlyMap<string, Access["kind"]> = new Map([
  ["get", "read"],
  ["set", "write"],
  ["setdefault", "write"],
  ["has", "test"],
  ["includes", "test"],
  ["hasOwnProperty", "test"],
  ["delete", "remove"],
  ["discard", "remove"],
  ["pop", "remove"],
]);
const KEYED_FUNCTIONS: ReadonlyMap<string, Access["kind"]> = new Map([
  ["getattr", "read"],
  ["setattr", "write"],
  ["hasattr", "test"],
  ["hasOwn", "test"],
]);

export function accessOf(node: Node, modules: Modules): Access | undefined {
  const keyed = (kind: Access["kind"] | undefined, object?: Node, key?: Node, value?: Node): Access | undefined =>
    kind && object && key && { kind, object, key, name: modules.constantOf(key)?.toString(), value };
  if (node.kind === "member") {
    const object = child(node, "object");
    const kind = isTarget(node) ? "write" : node.parent?.kind === "delete" ? "remove" : "read";
    const value = kind === "write" ? child(node.parent, "value") : undefined;
    return object && { kind, object, key: child(node, "key"), name: modules.keyOf(node), value };
  }
  if (node.kind === "compare")
    return node.operator?.endsWith("in") ? keyed("test", child(node, "right"), child(node, "left")) : undefined;
  if (node.kind !== "call") return undefined;
  const name = calledName(node);
  const [first, second, third] = positionalArguments(node);
  if (name === "call" && receiverOf(node)?.name === "hasOwnProperty") return keyed("test", first, second);
  return (
    keyed(KEYED_FUNCTIONS.get(name), first, second, third) ??
    keyed(KEYED_METHODS.get(name), receiverOf(node), first, second)
  );
}
