import { Refused } from "../../../src/core/refusal.ts";
import { SERVER_PACKAGE } from "../../../src/spec/npm-sdks.ts";
import { isTypeScriptPath } from "../../../src/typescript/program/parse.ts";
import { optionOf } from "../../../src/typescript/model/options.ts";
import { holdsOnlyData, type Registration } from "../../../src/typescript/program/registrations.ts";
import {
  descendants,
  fileOf,
  type FunctionNode,
  isFunctionNode,
  memberName,
  methodCall,
  returnedExpressions,
  spanOf,
  unwrap,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { METHOD_OF_SCHEMA } from "../../../src/spec/npm-surface.ts";
import { v1Subpath } from "../../../src/typescript/model/sdk-exports.ts";
import { code, literal, rangeOf } from "../../../src/typescript/writer/code.ts";
import { declareToolList, loosenResult } from "./handler-types.ts";
import { usesTasks } from "./imports.ts";
import { isEvidentlyText } from "./registrations.ts";
import { type Upgrade, v1ExportOf } from "./upgrade.ts";

/** The member that version 2's types require of each result. */
const RESULT_KEYS: Readonly<Record<string, string>> = {
  "tools/list": "tools",
  "tools/call": "content",
  "prompts/list": "prompts",
  "prompts/get": "messages",
  "resources/list": "resources",
  "resources/templates/list": "resourceTemplates",
  "resources/read": "contents",
  "completion/complete": "completion",
};

/** Names each low-level handler by its method, where version 1 took a schema. */
export function moveRequestHandlers(upgrade: Upgrade): void {
  const { program, writer } = upgrade;
  for (const registration of upgrade.registrations) {
    const { call, kind, handler } = registration;
    const [schema] = call.arguments;
    if (!schema || (kind !== "request" && kind !== "notification") || typeof program.constantOf(schema) === "string")
      continue;
    if (call.typeArguments)
      writer.remove({ ...rangeOf(call), start: call.expression.end, end: call.arguments.pos - 1 });
    const method = specMethodOf(upgrade, schema);
    if (method?.includes("tasks/")) throw usesTasks(schema);
    if (method === undefined) {
      moveOtherSchema(upgrade, registration, schema);
      continue;
    }
    writer.replace(schema, literal(method));
    if (kind !== "request" || !isTypeScriptPath(fileOf(call))) continue;
    if (!fitsResultType(upgrade, handler, method)) loosenResult(upgrade, handler);
    else if (method === "tools/list") declareToolList(upgrade, handler);
  }
}

export function specMethodOf({ program }: Upgrade, schema: ts.Node): string | undefined {
  const [only, ...others] = program.valuesOf(schema);
  return only?.kind === "external" && others.length === 0 && v1Subpath(only.module)
    ? METHOD_OF_SCHEMA.get(only.path)
    : undefined;
}

function moveOtherSchema(upgrade: Upgrade, { call, kind, handler }: Registration, schema: ts.Expression): void {
  const { program, writer } = upgrade;
  // Either version throws for what is no schema.
  if (holdsOnlyData(program, schema) && !optionOf(program, schema, "shape")) return;
  const method = declaredMethod(upgrade, schema);
  const isRepeatable = descendants(schema, ts.isCallExpression).length === 0;
  if (method === undefined && (!isRepeatable || isTypeScriptPath(fileOf(call)))) {
    throw new Refused(
      "untraced-sdk-use",
      spanOf(schema),
      "Version 2 needs the name of the method, and this schema is chosen at run time.",
    );
  }
  const name = method === undefined ? code`${schema}.shape.method.value` : literal(method);
  const values = program.valuesOf(schema);
  if (values.length > 0 && values.every((value) => value.kind === "external" && METHOD_OF_SCHEMA.has(value.path)))
    return writer.replace(schema, name);
  const parsing = writer.helper(call, kind === "request" ? "parsingRequest" : "parsingNotification");
  writer.replace(schema, code`${name}, ${writer.helper(call, "ANY_PARAMS")}`);
  writer.wrap(handler, code`${parsing}(${schema}, `, ")");
}

/** The method of `z.object({ method: z.literal("x") })`, or of a schema that extends another. */
function declaredMethod(upgrade: Upgrade, schema: ts.Node): string | undefined {
  const { program } = upgrade;
  const node = program.resolve(schema);
  if (!ts.isCallExpression(node)) return specMethodOf(upgrade, schema);
  const shape = node.arguments[0] && program.resolve(node.arguments[0]);
  const field =
    shape && ts.isObjectLiteralExpression(shape) && shape.properties.find((member) => memberName(member) === "method");
  if (field && ts.isPropertyAssignment(field)) {
    const made = program.resolve(field.initializer);
    const value = ts.isCallExpression(made) && made.arguments[0] && program.constantOf(made.arguments[0]);
    return typeof value === "string" ? value : undefined;
  }
  const receiver = methodCall(node)?.receiver;
  return receiver && declaredMethod(upgrade, receiver);
}

/** Version 1 took any object from a handler. This is true only where version 2's stricter type is sure to be met. */
function fitsResultType(upgrade: Upgrade, handler: ts.Expression, method: string): boolean {
  const fn = upgrade.program.resolve(handler);
  if (!isFunctionNode(fn)) return false;
  if (fn.type) return returnsSdkType(upgrade, fn);
  const key = RESULT_KEYS[method];
  const fits = (expression: ts.Expression): boolean => {
    const result = unwrap(expression);
    if (!ts.isObjectLiteralExpression(result)) return hasSdkType(upgrade, expression);
    return (
      (key ? result.properties.some((member) => memberName(member) === key) : result.properties.length === 0) &&
      isExact(upgrade, expression)
    );
  };
  // Only a function that is written in place takes its return type from the call.
  return fn === unwrap(handler) && returnedExpressions(fn).every(fits);
}

function isExact(upgrade: Upgrade, node: ts.Expression): boolean {
  if (ts.isParenthesizedExpression(node)) return isExact(upgrade, node.expression);
  if (ts.isArrayLiteralExpression(node)) return node.elements.every((element) => isExact(upgrade, element));
  if (!ts.isObjectLiteralExpression(node)) {
    return ts.isLiteralExpression(node) || /^(true|false)$/.test(node.getText()) || hasSdkType(upgrade, node);
  }
  return node.properties.every((member) => {
    if (ts.isShorthandPropertyAssignment(member)) return hasSdkType(upgrade, member.name);
    if (!ts.isPropertyAssignment(member)) return false;
    const key = memberName(member) ?? "";
    if (key === "type")
      return /^["'](text|image|audio|resource|object|string|number|integer|boolean|array)["']$/.test(
        member.initializer.getText(),
      );
    return (
      isExact(upgrade, member.initializer) ||
      (/^(text|description|name|uri)$/.test(key) && isEvidentlyText(member.initializer))
    );
  });
}

export function hasSdkType(upgrade: Upgrade, expression: ts.Expression): boolean {
  const { program } = upgrade;
  const node = ts.isAwaitExpression(expression) ? expression.expression : expression;
  if (ts.isCallExpression(node)) {
    const callee = program.resolve(node.expression);
    return isFunctionNode(callee) && returnsSdkType(upgrade, callee);
  }
  const declaration = ts.isIdentifier(node) ? program.definitionOf(node)?.declaration : undefined;
  if (!declaration || !(ts.isVariableDeclaration(declaration) || ts.isParameter(declaration))) return false;
  const { type, initializer } = declaration;
  const isResult = initializer && (ts.isAwaitExpression(initializer) || ts.isCallExpression(initializer));
  return type || !isResult ? isSdkType(upgrade, type) : hasSdkType(upgrade, initializer);
}

function returnsSdkType(upgrade: Upgrade, { type }: FunctionNode): boolean {
  return isSdkType(
    upgrade,
    type && ts.isTypeReferenceNode(type) && type.typeName.getText() === "Promise" ? type.typeArguments?.[0] : type,
  );
}

/** One of the SDK's exact types, such as `CallToolResult` or `Tool[]`, that moves to version 2. */
function isSdkType(upgrade: Upgrade, type: ts.TypeNode | undefined): boolean {
  const element = type && ts.isArrayTypeNode(type) ? type.elementType : type;
  const named = element && ts.isTypeReferenceNode(element) ? v1ExportOf(upgrade, element.typeName) : undefined;
  return (
    named !== undefined &&
    element !== undefined &&
    upgrade.homeFor(element, named.module, named.path)?.module === SERVER_PACKAGE &&
    !/^(Server|Compatibility\w+)?Result$/.test(named.path)
  );
}
