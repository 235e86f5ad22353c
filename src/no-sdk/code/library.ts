import type { Flow } from "./flow.ts";
import { calledName, child, type Node, positionalArguments, receiverOf } from "./tree.ts";
import type { Value } from "./values.ts";

/** Far longer than any chain of calls that a table knows. */
const MAX_CALLS = 6;

/** What an expression resolves to in the table of libraries, for each of its values that comes from one. */
export function libraryNamesOf(node: Node | undefined, flow: Flow): string[] {
  return flow.valuesOf(node).flatMap((value) => libraryNameOf(value, flow) ?? []);
}

export function libraryNameOf(value: Value, flow: Flow, calls = 0): string | undefined {
  const { origin, parent, key, isOutside } = value;
  const { root } = flow.modules.libraries;
  if (!isOutside) return undefined;
  if (parent) return member(libraryNameOf(parent, flow, calls), key);
  if (origin.kind === "name") return member(root(undefined), origin.name);
  if (origin.kind === "specifier")
    return member(root(String(origin.value)), origin.name === "*" ? "default" : origin.name);
  if (origin.kind !== "call" || calls >= MAX_CALLS || flow.calls.from(origin).length > 0) return undefined;
  const required = calledName(origin) === "require" && !receiverOf(origin) && positionalArguments(origin)[0]?.value;
  if (typeof required === "string") return root(required);
  const callees = flow.valuesOf(child(origin, "callee")).map((callee) => libraryNameOf(callee, flow, calls + 1));
  const callee = callees.find(Boolean);
  return callee && `${callee}()`;
}

function member(holder: string | undefined, key: string | undefined): string | undefined {
  if (holder === undefined || key === "default") return holder;
  return holder.endsWith(":") ? holder + key : `${holder}.${key}`;
}

/** The value that a chain of fields starts from. */
export function rootValueOf(value: Value): Value {
  return value.parent ? rootValueOf(value.parent) : value;
}
