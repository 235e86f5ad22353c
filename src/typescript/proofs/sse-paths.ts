import { posix } from "node:path";
import { isInLog, isOnlyLogged } from "../model/effects/uses.ts";
import { contains, descendants, isAccess, memberName, methodCall, nodesOfKind, treeOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Analysis } from "../model/analysis.ts";
import { refuseRoute, type SseRoute } from "./sse-routes.ts";

/** The new route stands beside the stream's, so that it is behind whatever guards their common prefix. */
export function modernPathBeside({ program }: Analysis, { path = "/", registration }: SseRoute): string {
  const [given] = registration?.arguments ?? [];
  const spelt = given && program.resolve(given);
  const isJoined =
    spelt &&
    (ts.isTemplateExpression(spelt) || (ts.isBinaryExpression(spelt) && spelt.operatorToken.getText() === "+"));
  if (given && (/[:*]/.test(posix.basename(path)) || (isJoined && program.constantOf(given) === undefined)))
    refuseRoute(given, "Part of this path varies, and may be a key or a tenant that a new path would lack.");
  const folder = posix.dirname(path);
  return posix.basename(folder) === "mcp" ? folder : posix.join(folder, "mcp");
}

/** The middleware of `app.use("/sse", ...)`. Throws if anything else depends on an old path, and not on the new one. */
export function scopedMiddleware(analysis: Analysis, routes: readonly SseRoute[], added: string): ts.Expression[] {
  const { program, isTest } = analysis;
  const paths = routes.flatMap(({ path }) => path ?? []);
  const refuse = (node: ts.Node, detail = `Something depends on this path, and would not apply to ${added}.`): never =>
    refuseRoute(node, detail);
  const isOutside = (node: ts.Node): boolean => !routes.some(({ statement }) => contains(statement, node));

  const unknown = routes.find(({ path }) => path === undefined);
  const test =
    unknown &&
    descendants(treeOf(unknown.statement), ts.isExpression).find(
      (node) => isOutside(node) && testsPath(analysis, node),
    );
  if (test) refuse(test, "The routes' paths are set at run time, and this may depend on them.");

  const { Identifier, NoSubstitutionTemplateLiteral, RegularExpressionLiteral, StringLiteral } = ts.SyntaxKind;
  const mayBePath = (node: ts.Node): boolean =>
    ts.isRegularExpressionLiteral(node) || program.constantOf(node)?.toString()[0] === "/";
  const texts = program.trees
    .filter(({ fileName }) => !isTest(fileName))
    .flatMap((tree) =>
      nodesOfKind(tree, Identifier, StringLiteral, NoSubstitutionTemplateLiteral, RegularExpressionLiteral).filter(
        mayBePath,
      ),
    );
  return texts.filter(isOutside).flatMap((node) => {
    if (ts.isRegularExpressionLiteral(node))
      return paths.some((path) => path !== "/" && node.text.includes(posix.basename(path))) && node.text.includes("\\/")
        ? refuse(node)
        : [];
    const isName =
      ts.isIdentifier(node) && !ts.isVariableDeclaration(node.parent) && !ts.isImportSpecifier(node.parent);
    const isLiteral = ts.isStringLiteralLike(node) && !ts.isVariableDeclaration(node.parent);
    const text = (isName || isLiteral) && program.constantOf(node);
    if (typeof text !== "string" || isInLog(program, node)) return [];

    const call = ts.isArrayLiteralExpression(node.parent) ? node.parent.parent : node.parent;
    const isMount = ts.isCallExpression(call) && methodCall(call)?.name === "use";
    const prefix = text.replace(/\/?(\{?\*\w*\}?)?$/, "");
    const isUnder = (path: string): boolean => `${path}/`.startsWith(`${prefix}/`);
    if (text === added && !(isMount && paths.some(isUnder)) && !paths.includes(added))
      refuse(node, `The path ${added} is taken.`);
    if (!paths.some(isUnder) || isUnder(added)) return [];
    if (isMount && paths.includes(prefix)) return call.arguments.slice(1);
    const isCompared =
      ts.isBinaryExpression(node.parent) ||
      ts.isCallExpression(call) ||
      ts.isArrayLiteralExpression(node.parent) ||
      ts.isCaseClause(node.parent);
    return isCompared ? refuse(node) : [];
  });
}

/** Middleware that is mounted on a path, or a read of the request's path. */
function testsPath({ program }: Analysis, node: ts.Expression): boolean {
  if (ts.isCallExpression(node)) {
    const [first, second] = node.arguments;
    return methodCall(node)?.name === "use" && !!first && !!second && program.functionsOf(first).length === 0;
  }
  const isOfParameter = isAccess(node) && ts.isParameter(program.definitionOf(node.expression)?.declaration ?? node);
  return isOfParameter && /^(path|url|originalUrl)$/.test(memberName(node) ?? "") && !isOnlyLogged(program, node);
}
