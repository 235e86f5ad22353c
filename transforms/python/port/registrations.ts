import type { Handler, ServerKind } from "../../../src/python/model/model.ts";
import type { Node } from "../../../src/python/program/node.ts";
import { argumentsOf, callOf, nameOf, stringOf } from "../../../src/python/program/syntax.ts";
import { isHelperCode } from "../../../src/python/writer/helper-section.ts";
import type { StepContext } from "../step.ts";

export interface Registered {
  readonly handlers: readonly Handler[];
  /** Whether these are all. If not, the others may be anything. */
  readonly isComplete: boolean;
}

/** The handlers of one role, such as "tool", on the servers of a kind. */
export function registered({ program, model }: StepContext, kind: ServerKind, role: string): Registered {
  const handlers = model.handlers.filter((handler) => handler.server === kind && handler.role === role);
  const isFollowed = (member: Node): boolean =>
    handlers.some(({ registration }) => registration.contains(member) && isWhole(registration));
  // A function that arrives in a variable may be one of several, of which only some are known.
  const isWhole = (registration: Node): boolean => {
    const [given] = registration.parent?.type === "decorator" ? [] : argumentsOf(registration).all;
    const definitions = given ? program.definitionsOf(given.field("value") ?? given) : [];
    return (
      !given || (definitions.length > 0 && definitions.every(({ parent }) => parent?.type === "function_definition"))
    );
  };
  const onUnknownObjects = [role, `add_${role}`]
    .flatMap((name) => program.attributesNamed(name))
    .filter((member) => callOf(member) && program.valuesOf(member.field("object")).length === 0)
    .filter((member) => !isHelperCode(member) && !model.isTest(member.file));
  const isComplete = onUnknownObjects.length === 0 && model.members(kind, role, `add_${role}`).every(isFollowed);
  return { handlers, isComplete };
}

/** The call that takes a handler's options: `mcp.tool(...)` or `mcp.add_tool(fn, ...)`. */
export function optionsCallOf({ registration }: Handler): Node | undefined {
  const callee = registration.field("function");
  return callee?.type === "call" ? callee : callee && registration;
}

/** Whether anything but its registration may use a function: by its binding, or by its name on an unknown object. */
export function isUsedElsewhere(
  { program, model }: StepContext,
  fn: Node,
  registration: Node,
  where: "anywhere" | "outside tests",
): boolean {
  const label = fn.field("name");
  if (!label) return true;
  const { text } = label;
  const isOnUnknown = (member: Node): boolean => program.valuesOf(member.field("object")).length === 0;
  const byName = [
    ...program.attributesNamed(text).filter(isOnUnknown),
    ...program.attributesNamed("fn").filter((member) => callOf(member)),
    ...program.nodes("string").filter((string) => isLookup(string, text)),
  ];
  const imported = program.modules.flatMap(({ imports }) =>
    imports.flatMap(({ name, local }) => (name === text && local && local.file !== registration.file ? [local] : [])),
  );
  return [...program.referencesOf(label), ...imported, ...byName].some(
    (use) => !registration.contains(use) && (where === "anywhere" || !model.isTest(use.file)),
  );
}

/** `getattr(module, "name")`, `globals()["name"]` or a name in `__all__`. */
function isLookup(string: Node, name: string): boolean {
  if (!string.text.includes(name) || stringOf(string) !== name) return false;
  const call = string.parent?.parent;
  const isExported = string.ancestor("assignment")?.field("left")?.text === "__all__";
  return isExported || string.role === "subscript" || nameOf(call?.field("function") ?? string) === "getattr";
}
