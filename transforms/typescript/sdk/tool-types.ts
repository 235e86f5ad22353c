import { hasV1Before } from "../../../src/typescript/manifest/dependencies.ts";
import { isTypeScriptPath } from "../../../src/typescript/program/parse.ts";
import { descendants, fileOf, isAccess, memberName, outermost } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { Analysis } from "../../../src/typescript/model/analysis.ts";

const SCHEMA_KEY = /^(inputSchema|outputSchema)$/;
const TOOL_KEY = /^(name|title|description|icons|inputSchema|outputSchema|annotations|execution|_meta|)$/;
/** Until this release, the SDK's types allowed any further member. */
export const FIRST_WITH_CLOSED_TYPES = "1.24.0";

/** The helper file's stand-in for the type `Tool`, unless the package's tools are sure to fit version 2's. */
export function toolTypeFor({ program, snapshot, roots }: Analysis): "LooseTool" | "OpenTool" | undefined {
  const settings = new Set<ts.Node>(program.registrations.flatMap(({ call }) => call.arguments));
  const tools = program.trees
    .filter(({ fileName, text }) => isTypeScriptPath(fileName) && text.includes("inputSchema"))
    .flatMap((tree) => descendants(tree, ts.isObjectLiteralExpression))
    .filter((object) => !settings.has(object) && object.properties.some(isSchemaMember));
  const members = tools.flatMap(({ properties }) => properties);

  const isOpen = hasV1Before(snapshot, roots[0] ?? "", FIRST_WITH_CLOSED_TYPES);
  if (isOpen && members.some((member) => !TOOL_KEY.test(memberName(member) ?? ""))) return "OpenTool";
  const readsSchemas = program.accesses.some(
    (access) => isSchemaMember(access) && isTypeScriptPath(fileOf(access)) && isAccess(outermost(access).parent),
  );
  const namesSchemaType = program.trees.some((tree) =>
    descendants(tree, ts.isIndexedAccessTypeNode).some(({ indexType }) =>
      SCHEMA_KEY.test(indexType.getText().slice(1, -1)),
    ),
  );
  return readsSchemas || namesSchemaType || !members.filter(isSchemaMember).every(isJsonInPlace)
    ? "LooseTool"
    : undefined;
}

function isSchemaMember(node: ts.Node): boolean {
  return SCHEMA_KEY.test(memberName(node) ?? "");
}

/** Even `"object" as const` is not: it shows that the literal is typed by itself, and may gain `undefined` members. */
function isJsonInPlace(node: ts.Node): boolean {
  if (ts.isPropertyAssignment(node)) return isJsonInPlace(node.initializer);
  if (ts.isObjectLiteralExpression(node)) return node.properties.every(isJsonInPlace);
  if (ts.isArrayLiteralExpression(node)) return node.elements.every(isJsonInPlace);
  if (ts.isBinaryExpression(node)) return node.operatorToken.kind === ts.SyntaxKind.PlusToken;
  return (
    ts.isLiteralExpression(node) ||
    ts.isTemplateExpression(node) ||
    ts.isPrefixUnaryExpression(node) ||
    /^(true|false|null)$/.test(node.getText())
  );
}
