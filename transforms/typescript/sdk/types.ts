import { SERVER_PACKAGE } from "../../../src/spec/npm-sdks.ts";
import { isTypeScriptPath } from "../../../src/typescript/program/parse.ts";
import { bindingOf, isWritten } from "../../../src/typescript/program/scopes.ts";
import { HELPER_MODULE } from "../../../src/typescript/program/sdk-roles.ts";
import { fileOf, isAccess, memberName, walk } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { CORE_PACKAGE, v1Subpath } from "../../../src/typescript/model/sdk-exports.ts";
import { loadsIn } from "../../../src/typescript/model/sdk-loads.ts";
import { literal, rangeOf } from "../../../src/typescript/writer/code.ts";
import { styleOf } from "../../../src/typescript/writer/style.ts";
import { hasSdkType } from "./request-handlers.ts";
import { type Adapter, isZodModule } from "./adapter.ts";
import { type Upgrade, v1ExportOf } from "./upgrade.ts";

const EXPECT_ERROR = "@ts-expect-error";
const STRUCTURED = "Record<string, unknown> | undefined";
const NO_LONGER_GENERIC = /^(RequestHandlerExtra|Server)$/;
const INFO_KEYS = /^(name|version|title|description|websiteUrl|icons)$/;
const CAPABILITY_KEYS = /^(experimental|extensions|logging|completions|prompts|resources|tools|tasks)$/;

/** Keeps TypeScript that was right for version 1 right for version 2. Nothing here changes what runs. */
export function moveTypes(upgrade: Upgrade, adapter: Adapter): void {
  for (const tree of upgrade.program.trees.filter(({ fileName }) => isTypeScriptPath(fileName))) {
    walk(tree, (node) => {
      if (isContextParameter(upgrade, node)) {
        upgrade.writer.replace(node, upgrade.writer.helper(node, "RequestHandlerExtra"));
        return false;
      }
      if (ts.isTypeReferenceNode(node)) moveReference(upgrade, adapter, node);
      if (ts.isPropertyAccessExpression(node)) assertStructuredContent(upgrade, node);
      else keepStructuredType(upgrade, node);
      if (
        ts.isTypeReferenceNode(node) ||
        ts.isNewExpression(node) ||
        ts.isExpressionWithTypeArguments(node) ||
        ts.isImportTypeNode(node)
      ) {
        dropTypeArguments(upgrade, node);
      }
      return true;
    });
    if (tree.text.includes(EXPECT_ERROR)) relaxExpectedErrors(upgrade, tree);
  }
  assertOldTransports(upgrade);
  for (const { site } of upgrade.model.servers) {
    if (isTypeScriptPath(fileOf(site)) && v1ExportOf(upgrade, site.expression))
      allowExtraKeys(upgrade, site.arguments ?? []);
  }
}

/** `Parameters<ToolCallback<Shape>>[1]`, which would now lack the fields that its users read. */
function isContextParameter(upgrade: Upgrade, node: ts.Node): boolean {
  if (!ts.isIndexedAccessTypeNode(node) || !ts.isTypeReferenceNode(node.objectType)) return false;
  const { typeName, typeArguments: [callback] = [] } = node.objectType;
  if (typeName.getText() !== "Parameters" || !callback || !ts.isTypeReferenceNode(callback)) return false;
  const isCallback = /^(Tool|Prompt)Callback$/.test(v1ExportOf(upgrade, callback.typeName)?.path ?? "");
  return isCallback && node.indexType.getText() === (callback.typeArguments ? "1" : "0");
}

/** An error that version 1's types caused may be gone, and a directive that expects it is then an error itself. */
function relaxExpectedErrors(upgrade: Upgrade, source: ts.SourceFile): void {
  const { program, registrations, writer } = upgrade;
  const typedBySdk = new Set<ts.Node>(
    registrations.flatMap(({ call, functions }) => [
      ...call.arguments,
      ...functions.flatMap(({ parameters }) => parameters),
    ]),
  );
  const isOfSdk = (node: ts.Node): boolean =>
    typedBySdk.has(node) ||
    (ts.isPropertyAssignment(node) && typedBySdk.has(node.parent)) ||
    v1ExportOf(upgrade, node) !== undefined ||
    program.valuesOf(node).some((value) => value.kind === "sdk" && value.role !== "client");
  const starts: number[] = [];
  walk(source, (node) => {
    if (isOfSdk(node)) starts.push(node.getStart());
  });
  // The directive applies to the next line that has code.
  const directives = new RegExp(`(?<=/[/*]+ *)${EXPECT_ERROR}.*\\n(\\s*//.*\\n)*\\s*.*`, "g");
  for (const { 0: covered, index: start } of source.text.matchAll(directives)) {
    if (starts.some((offset) => start < offset && offset < start + covered.length))
      writer.replace({ source, start, end: start + EXPECT_ERROR.length }, "@ts-ignore");
  }
}

/** It was an object in version 1, and is `unknown` in version 2. */
function assertStructuredContent(upgrade: Upgrade, access: ts.PropertyAccessExpression): void {
  const { parent, name, expression } = access;
  if (name.text !== "structuredContent" || isWritten(access) || !hasSdkType(upgrade, expression)) return;
  const assertion = " as Record<string, unknown>";
  // At the start of a statement, a parenthesis could continue the line above.
  if (
    ts.findAncestor(access, ts.isExpressionStatement)?.getStart() === access.getStart() &&
    !styleOf(access.getSourceFile()).semicolons
  )
    return;
  if (isAccess(parent) || ts.isNonNullExpression(parent) || ts.isBinaryExpression(parent))
    upgrade.writer.wrap(access, "(", `${assertion})`);
  else if (
    ts.isSpreadAssignment(parent) ||
    ts.isVariableDeclaration(parent) ||
    ts.isCallExpression(parent) ||
    ts.isReturnStatement(parent)
  )
    upgrade.writer.wrap(access, "", assertion);
}

/** The same where a type or a pattern names it. */
function keepStructuredType(upgrade: Upgrade, node: ts.Node): void {
  const { writer } = upgrade;
  if (ts.isIndexedAccessTypeNode(node) && /^.structuredContent.$/.test(node.indexType.getText())) {
    const whole = ts.isTypeReferenceNode(node.objectType) ? v1ExportOf(upgrade, node.objectType.typeName) : undefined;
    const isAlone = !ts.isTypeNode(node.parent) || ts.isTypeReferenceNode(node.parent);
    if (whole) writer.replace(node, isAlone ? STRUCTURED : `(${STRUCTURED})`);
  }
  if (!ts.isBindingElement(node) || memberName(node) !== "structuredContent") return;
  const { parent: declaration } = node.parent;
  const result = ts.isVariableDeclaration(declaration) && !declaration.type ? declaration.initializer : undefined;
  if (!result || !hasSdkType(upgrade, result)) return;
  const type = writer.importType(node, SERVER_PACKAGE, "CallToolResult");
  writer.wrap(result, "", ` as ${type} & { structuredContent?: Record<string, unknown> }`);
}

/** A test's `InMemoryTransport` stays with its client. In early releases its messages had a narrower type. */
function assertOldTransports(upgrade: Upgrade): void {
  const { program, writer, hasOldResponses } = upgrade;
  for (const {
    expression,
    arguments: [transport],
  } of hasOldResponses ? program.calls : []) {
    const connects = program.sdkMembersOf(expression, "server", "protocol").some(({ path }) => path === "connect");
    if (!connects || !transport || !ts.isLeftHandSideExpression(transport)) continue;
    const keepsOldTransport = loadsIn(transport.getSourceFile()).some(
      ({ text: module }) => v1Subpath(module) === "inMemory" && upgrade.stays(transport, module),
    );
    const isMoved = program.sdkValuesOf(transport, "transport").length > 0;
    if (keepsOldTransport && !isMoved && isTypeScriptPath(fileOf(transport))) writer.wrap(transport, "", " as never");
  }
}

function dropTypeArguments(
  upgrade: Upgrade,
  node: ts.TypeReferenceNode | ts.NewExpression | ts.ExpressionWithTypeArguments | ts.ImportTypeNode,
): void {
  const { typeArguments } = node;
  if (!typeArguments) return;
  const name = ts.isImportTypeNode(node)
    ? node.argument.getText().includes("@modelcontextprotocol/sdk") && node.qualifier?.getText()
    : v1ExportOf(upgrade, ts.isTypeReferenceNode(node) ? node.typeName : node.expression)?.path;
  if (!name || !NO_LONGER_GENERIC.test(name)) return;
  // What `Server<infer Asked>` inferred is now what the parameter was by default.
  const defaults = name === "Server" ? ["Request", "Notification", "Result"] : ["ServerRequest", "ServerNotification"];
  typeArguments.forEach((argument, index) => {
    const uses = ts.isInferTypeNode(argument) ? bindingOf(argument.typeParameter.name)?.references : [];
    for (const use of uses ?? [])
      upgrade.writer.replace(use, upgrade.writer.importType(use, SERVER_PACKAGE, defaults[index] ?? "Result"));
  });
  const range = rangeOf(node);
  upgrade.writer.remove({
    ...range,
    start: typeArguments.pos - 1,
    end: range.source.text.indexOf(">", typeArguments.end) + 1,
  });
}

function moveReference(upgrade: Upgrade, adapter: Adapter, node: ts.TypeReferenceNode): void {
  const { program, writer } = upgrade;
  const [argument] = node.typeArguments ?? [];
  if (!argument) return;
  const { typeName } = node;
  const callback = v1ExportOf(upgrade, typeName)?.path ?? "";
  // These took a shape, and now take a schema.
  if (/^(Tool|Prompt)Callback$/.test(callback) && argument.kind !== ts.SyntaxKind.UndefinedKeyword) {
    if (adapter) writer.replace(typeName, writer.helper(node, `Zod${callback}`));
    else if (isShapeType(upgrade, argument))
      writer.wrap(argument, `${writer.importType(node, "zod", "ZodObject")}<`, ">");
  }
  const root = ts.isQualifiedName(typeName) ? typeName.left : typeName;
  const isInference =
    /(^|\.)(infer|output|TypeOf)$/.test(typeName.getText()) &&
    program.externalsOf(root).some(({ module }) => isZodModule(module));
  if (isInference && ts.isTypeQueryNode(argument)) nameSdkType(upgrade, node, argument.exprName);
}

function isShapeType(upgrade: Upgrade, type: ts.TypeNode, seen = new Set<ts.Node>()): boolean {
  const { program } = upgrade;
  if (type.kind === ts.SyntaxKind.AnyKeyword) return false;
  const named = ts.isTypeReferenceNode(type) ? program.definitionOf(type.typeName)?.declaration : undefined;
  const bound =
    named && (ts.isTypeParameterDeclaration(named) ? named.constraint : ts.isTypeAliasDeclaration(named) && named.type);
  if (bound && !seen.has(bound)) return isShapeType(upgrade, bound, seen.add(bound));
  if (ts.isTypeQueryNode(type))
    return ts.isIdentifier(type.exprName)
      ? ts.isObjectLiteralExpression(program.resolve(type.exprName))
      : type.exprName.right.text === "shape";
  return !/^(\w+\.)?(Zod(Object|Type|Schema)|AnySchema)/.test(type.getText());
}

/** The SDK's schemas are now of its own copy of zod, so `z.infer<typeof ToolSchema>` becomes `Tool`. */
function nameSdkType(upgrade: Upgrade, node: ts.TypeReferenceNode, schema: ts.EntityName): void {
  const [root, ...rest] = schema.getText().split(".");
  let first = schema;
  while (ts.isQualifiedName(first)) first = first.left;
  const exported = root ? v1ExportOf(upgrade, first) : undefined;
  const [name = "", ...members] = [...(exported?.path.split(".") ?? []), ...rest];
  const home = exported && upgrade.homeFor(node, exported.module, name);
  if (home?.module !== CORE_PACKAGE || members.some((member, index) => (member === "shape") !== (index % 2 === 0)))
    return;
  const typeName = home.name === "ResourceTemplateSchema" ? "ResourceTemplateType" : home.name.replace(/Schema$/, "");
  const keys = members.filter((member) => member !== "shape").map((key) => `[${literal(key)}]`);
  const { writer } = upgrade;
  const type = exported && upgrade.homeFor(node, exported.module, typeName);
  const local =
    type?.module === HELPER_MODULE ? writer.helper(node, type.name) : writer.importType(node, SERVER_PACKAGE, typeName);
  writer.replace(node, local + keys.join(""));
}

/** Early releases of version 1 typed a server's identity and capabilities as open objects. */
function allowExtraKeys({ writer }: Upgrade, [info, options]: readonly ts.Expression[]): void {
  const membersOf = (node: ts.Node | undefined): readonly ts.ObjectLiteralElementLike[] =>
    node && ts.isObjectLiteralExpression(node) ? node.properties : [];
  const valueOf = (member: ts.Node | undefined): ts.Expression | undefined =>
    member && ts.isPropertyAssignment(member) ? member.initializer : undefined;
  const hasOther = (node: ts.Node | undefined, known: RegExp): boolean =>
    membersOf(node).some((member) => !ts.isSpreadAssignment(member) && !known.test(memberName(member) ?? ""));
  if (info && hasOther(info, INFO_KEYS))
    writer.wrap(info, "", ` as ${writer.importType(info, SERVER_PACKAGE, "Implementation")}`);

  const capabilities = valueOf(membersOf(options).find((member) => memberName(member) === "capabilities"));
  const lists = membersOf(capabilities).filter((member) =>
    /^(tools|prompts|resources)$/.test(memberName(member) ?? ""),
  );
  if (
    capabilities &&
    (hasOther(capabilities, CAPABILITY_KEYS) ||
      lists.some((list) => hasOther(valueOf(list), /^(listChanged|subscribe)$/)))
  ) {
    writer.wrap(capabilities, "", ` as ${writer.importType(capabilities, SERVER_PACKAGE, "ServerCapabilities")}`);
  }
}
