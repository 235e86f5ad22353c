import { SERVER_PACKAGE } from "../../../src/spec/npm-sdks.ts";
import { isTypeScriptPath } from "../../../src/typescript/program/parse.ts";
import {
  fileOf,
  isAccess,
  memberName,
  outermost,
  parametersOf,
  unwrap,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { type Code, code, joined } from "../../../src/typescript/writer/code.ts";
import { MOVED_FIELDS } from "./context-tracing.ts";
import { type Upgrade, v1ExportOf } from "./upgrade.ts";

/** For each of the SDK's callback types, the only result that it had in version 1. */
const RESULTS: ReadonlyMap<unknown, string> = new Map([
  ["ToolCallback", "CallToolResult"],
  ["PromptCallback", "GetPromptResult"],
  ["ReadResourceCallback", "ReadResourceResult"],
  ["ReadResourceTemplateCallback", "ReadResourceResult"],
]);

/** Keeps working the calls that the project makes of its own handlers, with a context of its own making. */
export function portDirectCalls(upgrade: Upgrade): void {
  const { program, isTest, indirectUse } = upgrade;
  const readsContext = upgrade.registrations.some(({ functions, contextIndex = Infinity }) =>
    functions.some((handler) => parametersOf(handler).length > contextIndex),
  );
  const ported = new Set<ts.Node>();
  for (const call of program.calls) {
    const last = call.arguments.at(-1);
    const made = last && program.resolve(last);
    const result = declaredResult(upgrade, call);
    if (result) assertResult(upgrade, call, result);
    if (!last || !made || !ts.isObjectLiteralExpression(made) || ported.has(made)) continue;
    if (readsContext && !indirectUse && isTest(fileOf(made)) && isForNewSpelling(upgrade, call, made)) {
      ported.add(made);
      regroup(upgrade, made);
    } else if (result && !ts.isAssertionExpression(last)) upgrade.writer.wrap(last, "", asContext(upgrade, last));
  }
}

/** Version 2's callbacks may also ask for input, so their types no longer tell which result they give. */
function declaredResult(upgrade: Upgrade, call: ts.CallExpression): string | undefined {
  const declaration = upgrade.program.definitionOf(unwrap(call.expression))?.declaration;
  const type = declaration && ts.isVariableDeclaration(declaration) ? declaration.type : undefined;
  const isTyped = type && ts.isTypeReferenceNode(type) && isTypeScriptPath(fileOf(call));
  return isTyped ? RESULTS.get(v1ExportOf(upgrade, type.typeName)?.path) : undefined;
}

function assertResult({ writer }: Upgrade, call: ts.CallExpression, result: string): void {
  const awaited = call.parent;
  if (!ts.isAwaitExpression(awaited)) return;
  const { parent } = outermost(awaited);
  if (ts.isAssertionExpression(awaited.parent.parent) || !(ts.isVariableDeclaration(parent) || isAccess(parent)))
    return;
  writer.wrap(awaited, "(", `) as ${writer.importType(call, SERVER_PACKAGE, result)}`);
}

/** Whether an object is a context for a handler that reads the new fields: one in place, or one that a mock caught. */
function isForNewSpelling(upgrade: Upgrade, call: ts.CallExpression, made: ts.ObjectLiteralExpression): boolean {
  const { program, registrations } = upgrade;
  const names = made.properties.map((member) => memberName(member) ?? "");
  const isContext =
    names.every((name) => MOVED_FIELDS.has(name) || name === "sessionId") &&
    made.properties.every((member) => ts.isPropertyAssignment(member) || ts.isShorthandPropertyAssignment(member));
  if (!isContext) return false;
  const callees = program.functionsOf(call.expression);
  if (callees.length > 0) {
    const place = call.arguments.length - 1;
    return callees.every((callee) =>
      registrations.some(({ handler, contextIndex }) => unwrap(handler) === callee && contextIndex === place),
    );
  }
  const isMatcher = /\.(to[A-Z]\w+|mock\w+|\w+Containing)$/.test(call.expression.getText());
  const isCaught = /handler|callback|\bcb\b|\.calls\b/i.test(
    program.resolve(call.expression).getText() + call.expression.getText(),
  );
  return !isMatcher && isCaught && (names.length > 0 || call.arguments.length > 1);
}

/** `{ signal, authInfo }` becomes `{ mcpReq: { signal }, http: { authInfo } }`. */
function regroup(upgrade: Upgrade, made: ts.ObjectLiteralExpression): void {
  const inGroup = (wanted: string | undefined): Code[] =>
    made.properties.flatMap((member): Code[] => {
      const [group, name = memberName(member) ?? ""] = MOVED_FIELDS.get(memberName(member) ?? "") ?? [];
      const value = ts.isPropertyAssignment(member) ? member.initializer : (member.name ?? member);
      if (group !== wanted) return [];
      if (name === "req") return [code`req: new Request("http://localhost/mcp", ${value})`];
      return [name === memberName(member) ? member : code`${name}: ${value}`];
    });
  const braced = (members: readonly Code[]): Code => (members.length > 0 ? code`{ ${joined(members, ", ")} }` : "{}");
  const http = inGroup("http");
  const members = [
    ...inGroup(undefined),
    code`mcpReq: ${braced(inGroup("mcpReq"))}`,
    ...(http.length > 0 ? [code`http: ${braced(http)}`] : []),
  ];
  const declared = ts.isVariableDeclaration(made.parent) ? made.parent.type : undefined;
  const isLoose = ts.isAssertionExpression(made.parent) || declared?.kind === ts.SyntaxKind.AnyKeyword;
  const assertion = declared ? code` as unknown as ${declared}` : asContext(upgrade, made);
  upgrade.writer.replace(made, [braced(members), isLoose ? "" : assertion]);
}

function asContext({ writer }: Upgrade, at: ts.Node): Code {
  return writer.typed(at, () => ` as unknown as ${writer.importType(at, SERVER_PACKAGE, "ServerContext")}`);
}
