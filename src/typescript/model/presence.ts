import type { Program } from "../program/program.ts";
import { bindingOf } from "../program/scopes.ts";
import { descendants, enclosingFunction, isAccess, isFunctionNode, parametersOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

/** `req.user && req.user.name`, and the same with `if`, `?` or an earlier `if (!req.user) return`. */
export function isTestedAbove(node: ts.Expression): boolean {
  const isLackOfIt = (test: ts.Expression): boolean =>
    ts.isPrefixUnaryExpression(test) && test.operand.getText() === node.getText();
  const leavesWithout = (statement: ts.Statement): boolean =>
    ts.isIfStatement(statement) && isLackOfIt(statement.expression) && endsInReturn(statement.thenStatement);
  const isUnderTest = (inner: ts.Node): boolean | "quit" => {
    if (isFunctionNode(inner) || !inner.parent) return "quit";
    if (ts.isBlock(inner) && inner.statements.some((one) => one.end <= node.pos && leavesWithout(one))) return true;
    const test = testOver(inner);
    return !!test && descendants(test, ts.isExpression).some((part) => part.getText() === node.getText());
  };
  return ts.findAncestor(node, isUnderTest) !== undefined;
}

function endsInReturn(statement: ts.Statement | undefined): boolean {
  return (
    !!statement && (ts.isBlock(statement) ? endsInReturn(statement.statements.at(-1)) : ts.isReturnStatement(statement))
  );
}

function testOver(inner: ts.Node): ts.Node | undefined {
  const { parent } = inner;
  if (ts.isIfStatement(parent) && inner === parent.thenStatement) return parent.expression;
  if (ts.isConditionalExpression(parent) && inner === parent.whenTrue) return parent.condition;
  const isAfterAnd = ts.isBinaryExpression(parent) && inner === parent.right && parent.operatorToken.getText() === "&&";
  return isAfterAnd ? parent.left : undefined;
}

/** Whether an expression that holds a value is missing when that is: no test or default stands between the two. */
export function isMissingWith(
  program: Program,
  node: ts.Expression,
  holds: (node: ts.Node) => boolean,
  depth = 0,
): boolean {
  if (!holds(node) || isTestedAbove(node) || depth > 8) return false;
  const origin = program.resolve(node);
  const declaration = bindingOf(origin)?.declaration;
  if (!declaration) return isAccess(origin);
  if ("initializer" in declaration && declaration.initializer && !ts.isVariableDeclaration(declaration)) return false;
  const owner = ts.isParameter(declaration) ? enclosingFunction(declaration) : undefined;
  if (!owner) return true;
  const position = parametersOf(owner).findIndex((one) => one === declaration);
  const given = program.callersOf(owner).flatMap((call) => call.arguments?.[position] ?? []);
  return given.some((argument) => isMissingWith(program, argument, holds, depth + 1));
}
