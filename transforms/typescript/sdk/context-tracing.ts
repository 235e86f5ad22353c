import type { Program } from "../../../src/typescript/program/program.ts";
import type { Registration } from "../../../src/typescript/program/registrations.ts";
import { type Binding, isWritten, scopesOf } from "../../../src/typescript/program/scopes.ts";
import { hasRole } from "../../../src/typescript/program/sdk-roles.ts";
import {
  descendants,
  type FunctionNode,
  isAccess,
  isFunctionNode,
  memberName,
  nodesOfKind,
  outermost,
  parametersOf,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { Analysis } from "../../../src/typescript/model/analysis.ts";

/** Each field of version 1's `extra` that has moved: its group in version 2's context, and its name there. */
export const MOVED_FIELDS: ReadonlyMap<string, readonly ["mcpReq" | "http", string]> = new Map([
  ["signal", ["mcpReq", "signal"]],
  ["requestId", ["mcpReq", "id"]],
  ["_meta", ["mcpReq", "_meta"]],
  ["sendNotification", ["mcpReq", "notify"]],
  ["sendRequest", ["mcpReq", "send"]],
  ["authInfo", ["http", "authInfo"]],
  ["requestInfo", ["http", "req"]],
  ["closeSSEStream", ["http", "closeSSE"]],
  ["closeStandaloneSSEStream", ["http", "closeStandaloneSSE"]],
] as const);

const TELLING_FIELDS = /\b(authInfo|requestInfo|sendNotification|sendRequest)\b/;

export function contextBindings(program: Program): Binding[] {
  return program.trees
    .flatMap((tree) => scopesOf(tree).bindings)
    .filter(({ declaration: { name } }) => name && program.sdkValuesOf(name, "context").length > 0);
}

export function contextPatterns(program: Program): ts.ObjectBindingPattern[] {
  return program.trees
    .flatMap((tree) => descendants(tree, ts.isObjectBindingPattern))
    .filter((pattern) => program.sdkValuesOf(pattern, "context").length > 0);
}

/**
 * Whether the context reaches only code that is in sight and that gets nothing else in its place. A moved field
 * that is read out of sight would quietly be undefined, so any doubt keeps the old fields on the context.
 */
export function contextIsTraceable(analysis: Analysis, registrations: readonly Registration[]): boolean {
  const { program } = analysis;
  const holdsOnlyContext = (name: ts.Node): boolean =>
    program.valuesOf(name).every((value) => hasRole(value, "context")) && acceptsNewContext(program, name.parent);
  return (
    !picksFromContextType(program) &&
    registrations.every((registration) => isInSight(analysis, registration)) &&
    contextPatterns(program).every((pattern) => holdsOnlyContext(pattern) && isTranslatable(pattern)) &&
    contextBindings(program).every(
      ({ declaration, references }) =>
        holdsOnlyContext(declaration.name as ts.Node) && references.every((use) => staysInSight(program, use)),
    )
  );
}

/** `Extra["signal"]` and `Pick<Extra, "signal">` name the old fields. */
function picksFromContextType(program: Program): boolean {
  const picks = (node: ts.Node): boolean => {
    const isPick = ts.isTypeReferenceNode(node) && /^(Pick|Omit)$/.test(node.typeName.getText());
    const whole = ts.isIndexedAccessTypeNode(node) ? node.objectType : isPick && node.typeArguments?.[0];
    const [key] = /(?<=["'])\w+(?=["'])/.exec(whole ? node.getText() : "") ?? [];
    return !!whole && MOVED_FIELDS.has(key ?? "") && namesSdkContext(program, whole);
  };
  return program.trees.some((tree) =>
    nodesOfKind(tree, ts.SyntaxKind.TypeReference, ts.SyntaxKind.IndexedAccessType).some(picks),
  );
}

function isInSight({ program, snapshot }: Analysis, { handler, functions, contextIndex }: Registration): boolean {
  if (contextIndex === undefined) return true;
  if (functions.length === 0 || functions.some((fn) => takesAnyArguments(fn, contextIndex))) return false;
  if (isFunctionNode(program.resolve(handler))) return true;
  // A table of handlers may hold more than the analysis found in it.
  const readsUnknown = (node: ts.Node): boolean =>
    isAccess(node) && MOVED_FIELDS.has(memberName(node) ?? "") && isUnknownParameter(program, node.expression);
  const unread = snapshot.paths.filter(
    (path) => /\.[cm]?[jt]s$/.test(path) && !program.tree(path) && sharesTopFolder(path, handler),
  );
  return !program.accesses.some(readsUnknown) && !unread.some((path) => TELLING_FIELDS.test(snapshot.read(path) ?? ""));
}

function sharesTopFolder(path: string, node: ts.Node): boolean {
  return path.startsWith(node.getSourceFile().fileName.replace(/(\/.*|^[^/]*)$/, ""));
}

function isUnknownParameter(program: Program, node: ts.Node): boolean {
  const declaration = ts.isIdentifier(node)
    ? scopesOf(node.getSourceFile()).lookUp(node.text, node)?.declaration
    : undefined;
  return (
    declaration !== undefined &&
    ts.isParameter(declaration) &&
    isFunctionNode(declaration.parent) &&
    program.callersOf(declaration.parent).length === 0 &&
    program.valuesOf(node).length === 0
  );
}

/** Whether a function gets its context through a rest parameter or `arguments`. */
export function takesAnyArguments(fn: FunctionNode, index: number): boolean {
  const hasRest = parametersOf(fn)
    .slice(0, index + 1)
    .some(({ dotDotDotToken }) => dotDotDotToken);
  return (
    hasRest ||
    scopesOf(fn.getSourceFile()).unresolved.some(
      (use) => use.text === "arguments" && use.pos >= fn.pos && use.end <= fn.end,
    )
  );
}

/** An annotation of the project's own, such as `{ signal: AbortSignal }`, describes the old context. */
function acceptsNewContext(program: Program, declaration: ts.Node): boolean {
  const { type } = declaration as { type?: ts.TypeNode };
  if (!type || type.kind === ts.SyntaxKind.AnyKeyword || type.kind === ts.SyntaxKind.UnknownKeyword) return true;
  return ts.isTypeReferenceNode(type) || ts.isImportTypeNode(type) || ts.isUnionTypeNode(type)
    ? namesSdkContext(program, type)
    : false;
}

function namesSdkContext(program: Program, type: ts.TypeNode): boolean {
  if (ts.isImportTypeNode(type)) return true;
  if (ts.isUnionTypeNode(type))
    return type.types.every(
      (member) => member.kind === ts.SyntaxKind.UndefinedKeyword || namesSdkContext(program, member),
    );
  if (!ts.isTypeReferenceNode(type)) return false;
  const alias = program.definitionOf(type.typeName)?.declaration;
  if (alias && ts.isTypeAliasDeclaration(alias)) return alias.type !== type && namesSdkContext(program, alias.type);
  return program.sdkExportOf(type.typeName) !== undefined;
}

export function isTranslatable({ elements }: ts.ObjectBindingPattern): boolean {
  return elements.every(
    (element) => !element.dotDotDotToken && (memberName(element) ?? "requestInfo") !== "requestInfo",
  );
}

/** The access that reads a named field straight off a use of the context. */
export function fieldRead(use: ts.Expression): ts.PropertyAccessExpression | undefined {
  const whole = outermost(use);
  const { parent } = whole;
  const isRead = ts.isPropertyAccessExpression(parent) && parent.expression === whole;
  return isRead && !(isWritten(parent) && MOVED_FIELDS.has(parent.name.text)) && !isCastToOwnType(use)
    ? parent
    : undefined;
}

function isCastToOwnType(use: ts.Node): boolean {
  const { parent } = use;
  if (ts.isParenthesizedExpression(parent)) return isCastToOwnType(parent);
  return ts.isAssertionExpression(parent) && (parent.type.kind !== ts.SyntaxKind.AnyKeyword || isCastToOwnType(parent));
}

export function isOnlyTested(use: ts.Expression): boolean {
  const node = outermost(use);
  const { parent } = node;
  if (ts.isBinaryExpression(parent))
    return parent.left === node && /^(&&|[=!]==?)$/.test(parent.operatorToken.getText());
  if (ts.isConditionalExpression(parent)) return parent.condition === node;
  return (
    ts.isIfStatement(parent) ||
    ts.isPrefixUnaryExpression(parent) ||
    ts.isTypeOfExpression(parent) ||
    ts.isVoidExpression(parent)
  );
}

function staysInSight(program: Program, use: ts.Identifier): boolean {
  if (fieldRead(use) || isOnlyTested(use)) return true;
  const node = outermost(use);
  const { parent } = node;
  if (isCastToOwnType(use)) return false;
  if (ts.isVariableDeclaration(parent)) return true;
  if (!ts.isCallExpression(parent) || parent.expression === node) return false;
  const index = parent.arguments.indexOf(node);
  const callees = program.functionsOf(parent.expression);
  const isPlain = program.valuesOf(parent.expression).every((value) => value.kind === "function" && value.bound === 0);
  return isPlain && callees.length > 0 && !callees.some((callee) => takesAnyArguments(callee, index));
}
