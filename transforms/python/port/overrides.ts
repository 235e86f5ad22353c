import type { Framework } from "../../../src/python/frameworks/framework.ts";
import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import { argumentsOf, nameOf, ownNodes, parametersOf } from "../../../src/python/program/syntax.ts";
import type { StepContext } from "../step.ts";

function superCallsIn(program: Program, method: Node): Node[] {
  return ownNodes(method, "call").filter((call) => {
    const callee = call.field("function");
    const isOnSuper = program.valuesOf(callee?.field("object")).some(({ kind }) => kind === "super");
    return isOnSuper && callee && nameOf(callee) === nameOf(method) && program.calleesOf(call).length === 0;
  });
}

/**
 * An override that wraps the SDK's app, as for middleware, is now called with more options, the Host check among them.
 * Makes it hand on those that it does not know, and returns whether it could.
 */
export function forwardOptions(
  { program, writer }: StepContext,
  { appBuilder, sdk }: Framework,
  method: Node,
): boolean {
  const [call, another] = superCallsIn(program, method);
  const list = method.field("parameters");
  if (!appBuilder || nameOf(method) !== appBuilder.name || !call || another || !list) return false;
  const { keywords, positional, splats } = argumentsOf(call);
  const parameters = parametersOf(method);
  const isDeclared = (name: string): boolean => parameters.some((parameter) => parameter.name.text === name);
  const isGivenTwice = [...keywords.keys()].some((name) => appBuilder.options.has(name) && !isDeclared(name));
  // mcp 1 gave no options, so a parameter of such a name is the project's own.
  const isTaken = sdk === "mcp" && [...appBuilder.options].some(isDeclared);
  if (isGivenTwice || isTaken || positional.length > 0 || parameters.some(({ kind }) => kind === "*")) return false;

  const rest = parameters.find(({ kind }) => kind === "**")?.name;
  if (rest)
    return (
      splats.length === 1 &&
      program.referencesOf(rest).every((use) => splats[0]?.contains(use)) &&
      splats[0]?.text === `**${rest.text}`
    );
  if (splats.length > 0 || method.descendants("identifier").some(({ text }) => text === "options")) return false;
  const isTyped = method.field("return_type") !== undefined;
  writer.addItems(list, isTyped ? `**options: ${writer.import(method, "typing", "Any")}` : "**options");
  writer.addItems(call, "**options");
  return true;
}
