import { isCall } from "../../program/call-graph.ts";
import type { Program } from "../../program/program.ts";
import { type Binding, bindingOf, isWritten } from "../../program/scopes.ts";
import {
  type CallNode,
  contains,
  isAccess,
  isAssignment,
  memberName,
  outermost,
  parametersOf,
} from "../../program/syntax.ts";
import { ts } from "../../program/ts.ts";
import { kindOfCall } from "./call-kinds.ts";

/** Whether the value of a use goes anywhere but into a log. */
export function isConsumed(program: Program, use: ts.Expression): boolean {
  const { parent } = outermost(use);
  if (isWritten(use) && (ts.isExpressionStatement(parent.parent) || ts.isForStatement(parent.parent))) return false;
  return !isInLog(program, use);
}

/** Whether a value goes into an object, a list or a library, where tests and local variables no longer follow it. */
export function isPutAway(program: Program, node: ts.Expression): boolean {
  const { parent } = node;
  const isRead = (member: ts.Node): boolean =>
    program.accesses.some(
      (access) => memberName(access) === memberName(member) && !isWritten(access) && !isOnlyLogged(program, access),
    );
  if (isAssignment(parent)) return parent.right === node && isAccess(parent.left) && isRead(parent.left);
  if (!isCall(parent)) return ts.isObjectLiteralElement(parent) || ts.isArrayLiteralExpression(parent);
  const kind = ts.isCallExpression(parent) && kindOfCall(program, parent);
  // A call whose result nobody takes, such as `context.set(name, value)`, keeps what it is given.
  const isFollowed = kind === "own" || kind === "log" || (kind === "pure" && !ts.isExpressionStatement(parent.parent));
  return parent.expression !== node && !isFollowed;
}

export function isInLog(program: Program, node: ts.Node): boolean {
  const isLogging = (outer: ts.Node): boolean | "quit" =>
    ts.isFunctionLike(outer)
      ? "quit"
      : isCall(outer) && outer.expression.end <= node.pos && kindOfCall(program, outer) === "log";
  return ts.findAncestor(node.parent, isLogging) !== undefined;
}

function onlyComputes(node: ts.Node): boolean {
  return ts.isTemplateSpan(node) || (ts.isExpression(node) && !isCall(node) && !ts.isTaggedTemplateExpression(node));
}

/** The parameters that take an argument. Undefined if a callee is not the project's, or may get at it another way. */
function parametersTaking(program: Program, call: CallNode, node: ts.Node): Binding[] | undefined {
  const given = call.arguments ?? [];
  const index = given.findIndex((argument) => contains(argument, node));
  const values = program.valuesOf(call.expression);
  if (index < 0 || values.length === 0 || given.some(ts.isSpreadElement)) return undefined;
  const parameters = values.map((value) => {
    const isPlain = value.kind === "function" && value.bound === 0 && !/\barguments\b/.test(value.node.getText());
    const parameter = isPlain ? parametersOf(value.node)[index] : undefined;
    return parameter && bindingOf(parameter.name);
  });
  return parameters.every((parameter) => parameter !== undefined) ? parameters : undefined;
}

/** In a log, or in a variable or a parameter that only logs use. */
export function isOnlyLogged(program: Program, node: ts.Node, depth = 0): boolean {
  if (isInLog(program, node)) return true;
  const holder = ts.isBindingElement(node) ? node : ts.findAncestor(node.parent, (outer) => !onlyComputes(outer));
  const isLogged = ({ references }: Binding): boolean =>
    references.every((use) => isOnlyLogged(program, use, depth + 1));
  if (holder && isCall(holder)) return depth < 4 && parametersTaking(program, holder, node)?.every(isLogged) === true;
  const isVariable = holder && (ts.isVariableDeclaration(holder) || ts.isBindingElement(holder));
  if (isVariable && ts.isObjectBindingPattern(holder.name))
    return holder.name.elements.every((element) => isOnlyLogged(program, element, depth + 1));
  const binding = isVariable && depth < 4 ? program.definitionOf(holder.name) : undefined;
  if (binding) return isLogged(binding);
  const isLog = (statement: ts.Node): boolean =>
    ts.isBlock(statement)
      ? statement.statements.every(isLog)
      : ts.isExpressionStatement(statement) &&
        isCall(statement.expression) &&
        kindOfCall(program, statement.expression) === "log";
  return (
    !!holder &&
    ts.isIfStatement(holder) &&
    isLog(holder.thenStatement) &&
    (!holder.elseStatement || isLog(holder.elseStatement))
  );
}
