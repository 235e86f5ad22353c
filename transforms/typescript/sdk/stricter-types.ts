import { SERVER_PACKAGE } from "../../../src/spec/npm-sdks.ts";
import { mayHaveV1Before } from "../../../src/typescript/manifest/dependencies.ts";
import { isTypeScriptPath } from "../../../src/typescript/program/parse.ts";
import {
  descendants,
  fileOf,
  isFunctionNode,
  memberName,
  parametersOf,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { type Adapter, isAllZod4 } from "./adapter.ts";
import { FIRST_WITH_CLOSED_TYPES } from "./tool-types.ts";
import { type Upgrade, v1ExportOf } from "./upgrade.ts";

/** For each `type` of content block, the SDK's type and its members. */
const BLOCKS: ReadonlyMap<unknown, { readonly type: string; readonly members: RegExp }> = new Map([
  ["text", { type: "TextContent", members: /^(type|text|annotations|_meta)$/ }],
  ["image", { type: "ImageContent", members: /^(type|data|mimeType|annotations|_meta)$/ }],
  ["audio", { type: "AudioContent", members: /^(type|data|mimeType|annotations|_meta)$/ }],
  ["resource", { type: "EmbeddedResource", members: /^(type|resource|annotations|_meta)$/ }],
]);
const CONTENTS_MEMBERS = /^(uri|mimeType|text|blob|_meta)$/;

/** Early releases let content have members of the project's own. An assertion lets version 2's types take them. */
export function assertOpenContent(upgrade: Upgrade): void {
  const { program, snapshot, roots, writer } = upgrade;
  if (!mayHaveV1Before(snapshot, roots[0] ?? "", FIRST_WITH_CLOSED_TYPES)) return;
  const trees = program.trees.filter(({ fileName }) => isTypeScriptPath(fileName));
  for (const object of trees.flatMap((tree) => descendants(tree, ts.isObjectLiteralExpression))) {
    const shape = shapeOf(upgrade, object);
    const isOwn = (member: ts.Node): boolean =>
      !ts.isSpreadAssignment(member) && !shape?.members.test(memberName(member) ?? "");
    if (shape && object.properties.some(isOwn) && isCheckedAgainstSdk(upgrade, object))
      writer.wrap(object, "", ` as ${writer.importType(object, SERVER_PACKAGE, shape.type)}`);
  }
}

function shapeOf(
  { program }: Upgrade,
  object: ts.ObjectLiteralExpression,
): { type: string; members: RegExp } | undefined {
  const member = (name: string): ts.Node | undefined => object.properties.find((one) => memberName(one) === name);
  const list = ts.isArrayLiteralExpression(object.parent) ? object.parent : object;
  const holder = ts.isPropertyAssignment(list.parent) ? memberName(list.parent) : undefined;
  if (member("uri") && (holder === "contents" || holder === "resource"))
    return { type: member("blob") ? "BlobResourceContents" : "TextResourceContents", members: CONTENTS_MEMBERS };
  const type = member("type");
  const isBlock = holder === undefined || holder === "content";
  return isBlock && type && ts.isPropertyAssignment(type)
    ? BLOCKS.get(program.constantOf(type.initializer))
    : undefined;
}

/** The compiler looks for extra members only in a literal that is written where a type is declared for it. */
function isCheckedAgainstSdk(upgrade: Upgrade, object: ts.Node): boolean {
  const isCarrier = (node: ts.Node): boolean =>
    ts.isObjectLiteralExpression(node) ||
    ts.isPropertyAssignment(node) ||
    ts.isArrayLiteralExpression(node) ||
    ts.isParenthesizedExpression(node) ||
    ts.isConditionalExpression(node);
  const outer = ts.findAncestor(object.parent, (node) => !isCarrier(node));
  const owner = outer && ts.isReturnStatement(outer) ? ts.findAncestor(outer, isFunctionNode) : outer;
  const isTyped =
    owner && (isFunctionNode(owner) || ts.isVariableDeclaration(owner) || ts.isSatisfiesExpression(owner));
  const references = isTyped && owner.type ? descendants(owner.type, ts.isTypeReferenceNode) : [];
  return references.some(({ typeName }) => v1ExportOf(upgrade, typeName) !== undefined);
}

/** Version 1 gave an optional argument the type `a: T | undefined`, and version 2 gives it `a?: T`. */
export function markOptionalArguments({ program, registrations, writer }: Upgrade, adapter: Adapter): void {
  const types = registrations
    .filter(({ kind, contextIndex }) => (kind === "tool" || kind === "prompt") && contextIndex === 1)
    .flatMap(({ functions }) => functions.flatMap((handler) => parametersOf(handler)[0]?.type ?? []));
  const membersOf = (type: ts.Node | undefined): readonly ts.TypeElement[] => {
    if (!type || !isTypeScriptPath(fileOf(type))) return [];
    if (ts.isTypeLiteralNode(type) || ts.isInterfaceDeclaration(type)) return type.members;
    if (ts.isTypeAliasDeclaration(type)) return ts.isTypeLiteralNode(type.type) ? type.type.members : [];
    return ts.isTypeReferenceNode(type) ? membersOf(program.definitionOf(type.typeName)?.declaration) : [];
  };
  for (const member of new Set(isAllZod4(adapter) ? types.flatMap(membersOf) : [])) {
    const options =
      ts.isPropertySignature(member) && member.type && ts.isUnionTypeNode(member.type) ? member.type.types : [];
    if (member.name && !member.questionToken && options.some(({ kind }) => kind === ts.SyntaxKind.UndefinedKeyword))
      writer.wrap(member.name, "", "?");
  }
}
