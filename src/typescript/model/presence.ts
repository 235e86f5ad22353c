import { NEEDS_ARGUMENTS } from "../../spec/effects/npm.ts";
import { isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { calledParameter } from "../program/reach.ts";
import { bindingOf } from "../program/scopes.ts";
import {
  descendants,
  enclosingFunction,
  isAccess,
  isFunctionNode,
  methodCall,
  parametersOf,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { ExternalValue } from "../program/values.ts";

/** What must be there for a node not to throw. */
export function subjectOf(node: ts.Node): ts.Expression | undefined {
  if (ts.isVariableDeclaration(node)) return ts.isIdentifier(node.name) ? undefined : node.initializer;
  if (ts.isBinaryExpression(node))
    return /^(in|instanceof)$/.test(node.operatorToken.getText()) ? node.right : undefined;
  if (isCall(node)) {
    const isPicked = !ts.isOptionalChain(node) && !methodCall(node) && !calledParameter(node);
    return isPicked ? node.expression : undefined;
  }
  const isRead = (isAccess(node) && !node.questionDotToken) || ts.isSpreadElement(node) || ts.isForOfStatement(node);
  return isRead ? node.expression : undefined;
}

/** Whether a node throws because its subject is missed, or an argument of a function that takes no `undefined`. */
export function failsWithout(program: Program, node: ts.Node, isMissed: (value: ts.Node) => boolean): boolean {
  const isCutShort = (part: ts.Expression): boolean =>
    ts.isOptionalChain(part) &&
    ((!ts.isNonNullChain(part) && !!part.questionDotToken && isMissed(part.expression)) || isCutShort(part.expression));
  // The pattern of a parameter, or one inside another.
  if (ts.isObjectBindingPattern(node) && !ts.isVariableDeclaration(node.parent)) return isMissed(node);
  const subject = subjectOf(node);
  if (subject && isMissed(subject) && !(ts.isOptionalChain(node) && isCutShort(subject))) return true;
  if (!isCall(node) || !node.arguments?.some(isMissed)) return false;
  const isStrict = ({ module, path }: ExternalValue): boolean => NEEDS_ARGUMENTS.test(`${module}:${path}`);
  return methodCall(node)?.name === "setHeader" || program.externalsOf(node.expression).some(isStrict);
}

/** `req.user && req.user.name`, and the same with `if`, `?` or an earlier `if (!req.user) return`. */
export function isTestedAbove(node: ts.Node): boolean {
  const isIt = (other: ts.Node): boolean =>
    other.getText().replaceAll("?.", ".") === node.getText().replaceAll("?.", ".");
  const isLackOfIt = (test: ts.Expression): boolean => ts.isPrefixUnaryExpression(test) && isIt(test.operand);
  const leavesWithout = (statement: ts.Statement): boolean =>
    ts.isIfStatement(statement) && isLackOfIt(statement.expression) && endsInReturn(statement.thenStatement);
  const isUnderTest = (inner: ts.Node): boolean | "quit" => {
    if (isFunctionNode(inner) || !inner.parent) return "quit";
    if (ts.isBlock(inner) && inner.statements.some((one) => one.end <= node.pos && leavesWithout(one))) return true;
    const test = testOver(inner);
    return !!test && descendants(test, ts.isExpression).some(isIt);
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
export function isMissingWith(program: Program, node: ts.Node, holds: (node: ts.Node) => boolean, depth = 0): boolean {
  if (!holds(node) || isTestedAbove(node) || depth > 8) return false;
  const origin = program.resolve(node);
  if (ts.isBinaryExpression(origin))
    return /^(undefined|null)$/.test(origin.right.getText()) && isMissingWith(program, origin.left, holds, depth + 1);
  const declaration = bindingOf(origin)?.declaration;
  if (!declaration) return isAccess(origin) || (isCall(origin) && program.sessionIdSites.has(origin));
  if ("initializer" in declaration && declaration.initializer && !ts.isVariableDeclaration(declaration)) return false;
  const owner = ts.isParameter(declaration) ? enclosingFunction(declaration) : undefined;
  if (!owner) return true;
  const position = parametersOf(owner).findIndex((one) => one === declaration);
  const given = program.callersOf(owner).flatMap((call) => call.arguments?.[position] ?? []);
  return given.some((argument) => isMissingWith(program, argument, holds, depth + 1));
}
