import { isCall } from "../../program/call-graph.ts";
import type { Program } from "../../program/program.ts";
import { dependsOn, rootDeclaration } from "../../program/reach.ts";
import { bindingOf } from "../../program/scopes.ts";
import { enclosingFunction, fileOf, parametersOf, returnedExpressions } from "../../program/syntax.ts";
import { ts } from "../../program/ts.ts";
import { isAwaited } from "./library-calls.ts";

const NEW_ID = /(^|\.)(random(UUID|Bytes|Int)|v[147]|nanoid|ulid|createId|Math\.random|Symbol)$/;
const CLOCK = /^(Date(\.now)?|performance\.now|process\.(hrtime(\.bigint)?|uptime))$/;

/** A call that gives another id or number each time. */
export function isChance(program: Program, node: ts.Node): boolean {
  return isCall(node) && program.externalsOf(node.expression).some(({ path }) => NEW_ID.test(path));
}

export function isClock(program: Program, node: ts.Node): boolean {
  return (
    isCall(node) && !node.arguments?.length && program.externalsOf(node.expression).some(({ path }) => CLOCK.test(path))
  );
}

export function isIncrement(node: ts.Node): boolean {
  return (
    (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) &&
    node.operator === ts.SyntaxKind.PlusPlusToken
  );
}

/** The first thing that an expression is computed from, here or in other functions, and that passes a test. */
export function sourceThat(
  program: Program,
  root: ts.Node,
  test: (part: ts.Node) => boolean,
  seen = new Set<ts.Node>(),
): ts.Node | undefined {
  if (seen.has(root) || program.isTest(fileOf(root))) return undefined;
  seen.add(root);
  let found: ts.Node | undefined;
  dependsOn(root, (part) => {
    if (test(part)) found = part;
    for (const source of sourcesElsewhere(program, part)) found ??= sourceThat(program, source, test, seen);
    return found !== undefined;
  });
  return found;
}

/** What callers pass for a parameter, and what a function that computes without waiting returns. */
function sourcesElsewhere(program: Program, node: ts.Node): ts.Node[] {
  if (ts.isCallExpression(node)) return isAwaited(node) ? [] : program.calleesOf(node).flatMap(returnedExpressions);
  const declaration = bindingOf(node)?.declaration;
  const parameter = declaration && rootDeclaration(declaration);
  const owner = parameter && ts.isParameter(parameter) ? enclosingFunction(parameter) : undefined;
  if (!owner) return [];
  const index = parametersOf(owner).findIndex((candidate) => candidate === parameter);
  return program.callersOf(owner).flatMap((caller) => caller.arguments?.[index] ?? []);
}
