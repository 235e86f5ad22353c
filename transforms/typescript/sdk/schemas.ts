import { Refused } from "../../../src/core/refusal.ts";
import { holdsOnlyData } from "../../../src/typescript/program/registrations.ts";
import { isTypeScriptPath } from "../../../src/typescript/program/parse.ts";
import { scopesOf } from "../../../src/typescript/program/scopes.ts";
import { fileOf, isAccess, memberName, methodCall, spanOf, unwrap } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { Code } from "../../../src/typescript/writer/code.ts";
import { type Adapter, isObjectSchema, isZodModule, zodPathsOf } from "./adapter.ts";
import { type Upgrade, v1ExportOf } from "./upgrade.ts";

const SCHEMA_KEYS = /^(inputSchema|outputSchema|argsSchema|paramsSchema)$/;

/** Whether a schema's type is that of one literal or one call of zod, and so cannot be a union, a generic or `any`. */
export function isEvidentSchema({ program }: Upgrade, node: ts.Expression): boolean {
  if (ts.isAssertionExpression(node) && node.type.getText() !== "const") return false;
  const known = program.resolve(node);
  if (isAccess(known) && memberName(known) === "shape") return true;
  return ts.isObjectLiteralExpression(known) || (ts.isCallExpression(known) && program.calleesOf(known).length === 0);
}

/** Makes what version 1 took for a schema, or for an object of them, into one that version 2 takes. */
export function convertSchema(upgrade: Upgrade, adapter: Adapter, node: ts.Expression, isShape: boolean): Code {
  const { program, writer } = upgrade;
  const known = program.resolve(node);
  const isLiteral = ts.isObjectLiteralExpression(known);
  if (isUndefined(known) || (isLiteral && known === unwrap(node) && known.properties.length === 0)) return node;
  if (!adapter && needsNoTypes(upgrade, node)) return node;
  const isTyped = isTypeScriptPath(fileOf(node));
  // The SDK's types reject a `ZodRawShape`, and what is out of sight may be a shape or a schema.
  const converter = adapter ?? (isTyped && !isEvidentSchema(upgrade, node) ? "fromZod4" : undefined);
  const isWhole = converter === "zod3Object" && isObjectSchema(program, node);
  if (converter) return [writer.helper(node, isWhole ? "zod3Schema" : converter), "(", node, ")"];
  const isSchema = zodPathsOf(program, node).some((path) => path.endsWith("()"));
  const hasFields = (isShape && !isSchema) || isLiteral || (isAccess(known) && memberName(known) === "shape");
  if (!hasFields) return node;
  // The SDK still takes a bare shape of zod 4, which spares a JavaScript file without zod an import.
  const zod = zodIn(upgrade, node) ?? (isTyped ? writer.importName(node, "zod", "z") : undefined);
  return zod ? [zod, ".object(", node, ")"] : node;
}

/** `fields as any`, for a handler that types its own parameters. The SDK takes a bare shape of zod 4 at run time. */
function needsNoTypes(upgrade: Upgrade, node: ts.Expression): boolean {
  if (!ts.isAsExpression(node) || node.type.kind !== ts.SyntaxKind.AnyKeyword) return false;
  const handler = ts.findAncestor(node, ts.isCallExpression)?.arguments.at(-1);
  const typesItself = !!handler && ts.isArrowFunction(handler) && handler.parameters.every(({ type }) => type);
  return typesItself && isEvidentSchema(upgrade, node.expression);
}

function isUndefined(node: ts.Node): boolean {
  return ts.isVoidExpression(node) || (ts.isIdentifier(node) && node.text === "undefined");
}

/** How a file spells zod's `z`, if it has it as a value. */
export function zodIn({ program }: Upgrade, at: ts.Node): string | undefined {
  const scopes = scopesOf(at.getSourceFile());
  const found = scopes.bindings.flatMap((binding) => {
    const { name, declaration } = binding;
    if (!declaration.name || scopes.lookUp(name, at) !== binding || ts.isTypeOnlyImportDeclaration(declaration))
      return [];
    const value = program
      .externalsOf(declaration.name)
      .find(({ module, path }) => isZodModule(module) && /^z?$/.test(path));
    const isModuleObject =
      value?.path === "" && binding.references.some(({ parent }) => isAccess(parent) && memberName(parent) === "z");
    return value && !ts.isParameter(declaration) ? [isModuleObject ? `${name}.z` : name] : [];
  });
  return found[0];
}

/** Converts the schemas in the settings of `registerTool`, `registerPrompt` or `update`. */
export function convertSettings(
  upgrade: Upgrade,
  adapter: Adapter,
  settings: ts.Expression,
  isListedByHand = false,
): void {
  const { program, writer } = upgrade;
  const object = unwrap(settings);
  const members = ts.isObjectLiteralExpression(object) ? object.properties : undefined;
  const mayHideSchema = (member: ts.ObjectLiteralElementLike): boolean => {
    if (!ts.isSpreadAssignment(member))
      return memberName(member) === undefined || (ts.isAccessor(member) && SCHEMA_KEYS.test(memberName(member) ?? ""));
    const spread = program.resolve(member.expression);
    return (
      !ts.isObjectLiteralExpression(spread) ||
      spread.properties.some((inner) => SCHEMA_KEYS.test(memberName(inner) ?? "inputSchema"))
    );
  };
  const converter = adapter ?? (isTypeScriptPath(fileOf(settings)) ? "fromZod4" : undefined);
  if (converter && (!members || members.some(mayHideSchema))) {
    writer.wrap(settings, `${writer.helper(settings, "withSchemas")}(`, `, ${writer.helper(settings, converter)})`);
    return;
  }
  for (const member of members ?? []) {
    const key = memberName(member) ?? "";
    const value = ts.isPropertyAssignment(member)
      ? member.initializer
      : ts.isShorthandPropertyAssignment(member) && member.name;
    if (!value || !SCHEMA_KEYS.test(key)) continue;
    if (holdsOnlyData(program, value))
      throw new Refused(
        "removed-api",
        spanOf(value),
        "Version 2 of the SDK does not start with a schema of no library.",
      );
    const schema = convertSchema(upgrade, adapter, value, false);
    const converted = isListedByHand ? [writer.helper(value, "listingArguments"), "(", schema, ")"] : schema;
    if (converted !== value)
      writer.replace(value, [ts.isShorthandPropertyAssignment(member) ? `${key}: ` : "", converted]);
  }
}

/** `registration.update()` takes no bare shape any more. */
export function convertUpdates(upgrade: Upgrade, adapter: Adapter): void {
  const { program } = upgrade;
  for (const call of program.calls) {
    const [settings] = call.arguments;
    const isUpdate = program.sdkMembersOf(call.expression, "registration").some(({ path }) => path === "update");
    if (settings && isUpdate) convertSettings(upgrade, adapter, settings);
  }
}

/** Version 2 looks for a completer inside `optional()`, and version 1 looked outside it. */
export function moveOptionalOutsideCompletable(upgrade: Upgrade): void {
  const { program, writer } = upgrade;
  for (const call of program.calls.filter(
    ({ expression }) => v1ExportOf(upgrade, expression)?.path === "completable",
  )) {
    let link = call.arguments[0];
    while (link && ts.isCallExpression(link) && methodCall(link)?.name === "describe")
      link = methodCall(link)?.receiver;
    const { receiver, name } = (link && ts.isCallExpression(link) && methodCall(link)) || {};
    if (!link || !receiver || name !== "optional") continue;
    writer.remove({ source: call.getSourceFile(), start: receiver.end, end: link.end });
    writer.wrap(call, "", ".optional()");
  }
}
