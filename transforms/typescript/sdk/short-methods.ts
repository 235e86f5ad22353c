import { Refused } from "../../../src/core/refusal.ts";
import type { Program } from "../../../src/typescript/program/program.ts";
import { isWritten } from "../../../src/typescript/program/scopes.ts";
import {
  type AccessNode,
  type CallNode,
  descendants,
  fileOf,
  memberName,
  methodCall,
  nodesOfKind,
  outermost,
  spanOf,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { routeHandlersOf } from "../../../src/typescript/frameworks/route-handlers.ts";
import type { Analysis } from "../../../src/typescript/model/analysis.ts";
import { shortMethodsCalled, shortMethodStandIns } from "../../../src/typescript/model/stand-ins.ts";
import type { Adapter } from "./adapter.ts";
import { isOnlyTested } from "./context-tracing.ts";
import type { Upgrade } from "./upgrade.ts";

const SHORT_METHOD = /^(tool|prompt|resource)$/;
const LONG_METHOD = /^register(Tool|Prompt|Resource)$/;

/** Code that gets between a registration and the SDK, and would miss a rewritten call or meet a new context. */
export function indirectRegistration(analysis: Analysis): ts.Node | undefined {
  const { program, isTest } = analysis;
  const isServer = (node: ts.Node | undefined): boolean =>
    node !== undefined && !isTest(fileOf(node)) && program.sdkValuesOf(node, "server").length > 0;
  const isIndirect = (access: AccessNode): boolean => {
    const name = memberName(access);
    if (name === undefined) return true;
    if (!SHORT_METHOD.test(name)) return LONG_METHOD.test(name) && isWritten(access);
    const { parent } = outermost(access);
    const isPlainCall =
      ts.isCallExpression(parent) &&
      parent.expression === outermost(access) &&
      !parent.arguments.some(ts.isSpreadElement);
    return !(isPlainCall || isProbe(access)) || mayBeOwnMethod(program, access, isTest);
  };
  return (
    program.accesses.find((access) => isServer(access.expression) && isIndirect(access)) ??
    program.constructions.find((made) => made.expression.getText() === "Proxy" && isServer(made.arguments?.[0])) ??
    (canKeepShortMethods(analysis) ? shortMethodStandIns(analysis)[0] : undefined) ??
    mentionsInTypes(program).find((name) => !holdsForSuccessor(name))
  );
}

/** The `tool` of `McpServer["tool"]`, `Pick<McpServer, "tool">` and `typeof server.tool`. */
function mentionsInTypes(program: Program): (ts.Identifier | ts.StringLiteral)[] {
  const isServer = (type: ts.Node | undefined): boolean =>
    !!type && ts.isTypeReferenceNode(type) && program.sdkExportOf(type.typeName)?.path === "McpServer";
  const isMention = (node: ts.Node): node is ts.Identifier | ts.StringLiteral => {
    if ((!ts.isIdentifier(node) && !ts.isStringLiteral(node)) || !SHORT_METHOD.test(node.text)) return false;
    const { parent } = node;
    if (ts.isQualifiedName(parent))
      return parent.right === node && program.sdkValuesOf(parent.left, "server").length > 0;
    const user = ts.isLiteralTypeNode(parent)
      ? ts.findAncestor(parent.parent, (one) => !ts.isUnionTypeNode(one))
      : undefined;
    if (user && ts.isIndexedAccessTypeNode(user)) return isServer(user.objectType);
    return !!user && ts.isTypeReferenceNode(user) && isServer(user.typeArguments?.[0]);
  };
  const hasTypes = (tree: ts.SourceFile): boolean =>
    nodesOfKind(tree, ts.SyntaxKind.QualifiedName, ts.SyntaxKind.LiteralType).length > 0;
  return program.trees.filter(hasTypes).flatMap((tree) => descendants(tree, isMention));
}

/** The new method is a member too and returns the same, but takes other parameters. */
function holdsForSuccessor(name: ts.Node): boolean {
  return /^(Pick|Omit|ReturnType)$/.test(ts.findAncestor(name, ts.isTypeReferenceNode)?.typeName.getText() ?? "");
}

function isProbe(access: AccessNode): boolean {
  return ts.isPropertyAccessExpression(access) && isOnlyTested(access);
}

/** A test for a method, or a type that names it, is about the method that the calls now use. */
export function moveMentions({ program, writer, indirectUse, isTest }: Upgrade): void {
  if (indirectUse) return;
  const probes = program.accesses
    .filter(ts.isPropertyAccessExpression)
    .filter((access) => SHORT_METHOD.test(access.name.text) && isProbe(access) && !isTest(fileOf(access)))
    .filter(({ expression }) => program.sdkValuesOf(expression, "server").length > 0);
  for (const name of [...probes.map((access) => access.name), ...mentionsInTypes(program)]) {
    const successor = `register${name.text.replace(/^./, (first) => first.toUpperCase())}`;
    if (ts.isStringLiteral(name)) writer.replaceString(name, successor);
    else writer.replace(name, successor);
  }
}

function highLevelSites({ model }: Analysis): CallNode[] {
  return model.servers.filter(({ isLowLevel }) => !isLowLevel).map(({ site }) => site);
}

function canKeepShortMethods(analysis: Analysis): boolean {
  const sites = highLevelSites(analysis);
  const areInSight = sites.length > 0 && sites.every(({ expression }) => analysis.program.sdkExportOf(expression));
  return areInSight && routeHandlersOf(analysis).length === 0;
}

function mayBeOwnMethod(program: Program, access: AccessNode, isTest: Analysis["isTest"]): boolean {
  const declaresIt = (member: ts.Node): boolean =>
    (ts.isClassElement(member) || ts.isTypeElement(member) || ts.isObjectLiteralElement(member)) &&
    memberName(member) === memberName(access);
  return program
    .valuesOf(access.expression)
    .some(
      (value) =>
        (value.kind === "object" || value.kind === "instance") &&
        !isTest(fileOf(value.node)) &&
        ts.forEachChild(value.node, declaresIt),
    );
}

/** Puts the methods back on each server, as soon as it is constructed. */
export function keepShortMethods(upgrade: Upgrade, adapter: Adapter): void {
  const { writer, indirectUse } = upgrade;
  if (!indirectUse) return;
  if (!canKeepShortMethods(upgrade)) {
    throw new Refused(
      "untraced-sdk-use",
      spanOf(indirectUse),
      "This relies on how version 1 registers things, which can be kept only for a plain `new McpServer()`.",
    );
  }
  for (const site of highLevelSites(upgrade))
    writer.wrap(
      site,
      `${writer.helper(site, "withShortMethods")}(`,
      `, ${writer.helper(site, adapter ?? "fromZod4")})`,
    );
  stubShortMethods(upgrade);
}

/** sinon stubs what a class's prototype has, and these methods are no longer there. */
function stubShortMethods(upgrade: Upgrade): void {
  const { program, writer } = upgrade;
  const methods = [...shortMethodsCalled(upgrade)];
  for (const call of methods.length > 0 ? program.calls : []) {
    const { receiver, name } = methodCall(call) ?? {};
    const [type] = name === "createStubInstance" ? call.arguments : [];
    if (!receiver || !type || program.sdkExportOf(type)?.path !== "McpServer") continue;
    const stubs = methods.map((method) => `${method}: ${receiver.getText()}.stub()`);
    writer.wrap(call, "Object.assign(", `, { ${stubs.join(", ")} })`);
  }
}
