import { SERVER_PACKAGE } from "../../../src/spec/npm-sdks.ts";
import { optionOf } from "../../../src/typescript/model/options.ts";
import { isTypeScriptPath } from "../../../src/typescript/program/parse.ts";
import type { Registration } from "../../../src/typescript/program/registrations.ts";
import {
  descendants,
  fileOf,
  type FunctionNode,
  hasModifier,
  isAccess,
  isFunctionNode,
  memberName,
  unwrap,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { isEvidentlyText } from "./registrations.ts";
import { isEvidentSchema } from "./schemas.ts";
import type { Upgrade } from "./upgrade.ts";

/**
 * Version 1 paired a union of shapes with a union of handlers, as a table of tools has them, and a generic shape
 * with its own callback type. Version 2's types do neither, so there the handler is asserted.
 */
export function assertVaryingHandlers(upgrade: Upgrade): void {
  for (const { handler } of upgrade.registrations.filter((one) => varies(upgrade, one)))
    upgrade.writer.wrap(handler, "", " as never");
}

/** Version 2 also derives a handler's result from its output schema, which no wrapper's type can then fit. */
export function hasVaryingResult(upgrade: Upgrade, handler: ts.Node): boolean {
  const registration = upgrade.registrations.find((one) => one.handler === handler);
  const output = optionOf(upgrade.program, registration?.call.arguments[1], "outputSchema");
  return !!registration && output !== undefined && varies(upgrade, registration);
}

function varies(upgrade: Upgrade, registration: Registration): boolean {
  const { call, kind, handler, contextIndex } = registration;
  const takesArguments = (kind === "tool" || kind === "prompt") && contextIndex === 1;
  return (
    takesArguments && isTypeScriptPath(fileOf(call)) && hasOwnType(handler) && !hasOneSchema(upgrade, registration)
  );
}

/** `registerTool` now has overloads, so a function that is put in its place no longer takes types from it. */
export function annotateReplacements({ program, writer }: Upgrade): void {
  for (const { left, right } of program.assignments) {
    const isRegistering = program.sdkMembersOf(left, "server").some(({ path }) => /^register(Tool|Prompt)$/.test(path));
    if (!isRegistering || !isFunctionNode(right) || !isTypeScriptPath(fileOf(right))) continue;
    for (const { name, type, dotDotDotToken } of right.parameters)
      if (!type) writer.wrap(name, "", dotDotDotToken ? ": [any, any, any]" : ": any");
  }
}

/** With its type inferred, each tool of a list gets its siblings' properties as `undefined`, which is no JSON. */
export function declareToolList({ writer }: Upgrade, handler: ts.Expression): void {
  const fn = unwrap(handler);
  const schemas = descendants(fn, ts.isPropertyAssignment).filter((member) => memberName(member) === "inputSchema");
  if (!isFunctionNode(fn) || fn.type || schemas.length < 2) return;
  declareResult(writer, fn, writer.importType(fn, SERVER_PACKAGE, "ListToolsResult"));
}

/** A return type leaves the handler's lines where they are, which a wrapper would not under a formatter. */
export function loosenResult({ writer }: Upgrade, handler: ts.Expression): void {
  if (isFunctionNode(handler) && !handler.type) declareResult(writer, handler, writer.helper(handler, "AnyResult"));
  else writer.wrap(handler, `${writer.helper(handler, "looselyTyped")}(`, ")");
}

function declareResult(writer: Upgrade["writer"], fn: FunctionNode, result: string): void {
  const type = hasModifier(fn, ts.SyntaxKind.AsyncKeyword) ? `Promise<${result}>` : result;
  const { text } = fn.getSourceFile();
  const [bare] = text[fn.parameters.pos - 1] === "(" ? [] : fn.parameters;
  if (bare) writer.wrap(bare, "(", `): ${type}`);
  else writer.insertAt(fn, text.indexOf(")", fn.parameters.end) + 1, `: ${type}`);
}

/** Anything else may take its parameters' types from the call, and would lose them. */
function hasOwnType(handler: ts.Expression): boolean {
  if (ts.isAsExpression(handler)) return !/^(any|never)$/.test(handler.type.getText());
  if (ts.isCallExpression(handler)) return descendants(handler, isFunctionNode).length === 0;
  return ts.isIdentifier(handler) || isAccess(handler);
}

function hasOneSchema(upgrade: Upgrade, { call, kind, method, handler }: Registration): boolean {
  const { program } = upgrade;
  const middle = call.arguments.slice(1, -1);
  const known = program.resolve(handler);
  if (!isFunctionNode(known) && !ts.isCallExpression(known)) return false;
  if (method === kind)
    return middle.every((node) => isEvidentlyText(program.resolve(node)) || isEvidentSchema(upgrade, node));
  const settings = middle[0] && program.resolve(middle[0]);
  if (!settings || !ts.isObjectLiteralExpression(settings)) return false;
  return settings.properties.every((member) => {
    if (!/^(inputSchema|argsSchema|)$/.test(memberName(member) ?? "")) return true;
    const value = ts.isPropertyAssignment(member) ? member.initializer : member.name;
    return value !== undefined && ts.isExpression(value) && isEvidentSchema(upgrade, value);
  });
}
