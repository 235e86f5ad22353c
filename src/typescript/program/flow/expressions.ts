import { SESSION_HEADER } from "../../../spec/revision.ts";
import { bindingOf } from "../scopes.ts";
import { hasRole, sdkValue } from "../sdk-roles.ts";
import { fileOf, isAccess, isAssignment, isFunctionNode, memberName, unwrap } from "../syntax.ts";
import { ts } from "../ts.ts";
import { followCall, followConstruction } from "./calls.ts";
import type { Cell } from "./cells.ts";
import { followClass, inheritedMembers, thisOf } from "./classes.ts";
import { assign, followFunction, followStatement } from "./declarations.ts";
import type { Flow } from "./flow.ts";
import { valuesOfType } from "./types.ts";

const { SyntaxKind } = ts;

/** States how values move through an expression, once, and gives its cell. */
export function follow(flow: Flow, node: ts.Expression): Cell {
  const known = flow.expressions.get(node);
  if (known) return known;
  const cell = evaluate(flow, node);
  if (cell !== flow.nothing || !ts.isLiteralExpression(node)) flow.expressions.set(node, cell);
  return cell;
}

function evaluate(flow: Flow, node: ts.Expression): Cell {
  if (ts.isIdentifier(node)) return variable(flow, node);
  if (isAccess(node)) return access(flow, node);
  if (ts.isCallExpression(node)) return followCall(flow, node);
  if (ts.isStringLiteralLike(node)) {
    const isHeader = node.text.length === SESSION_HEADER.length && node.text.toLowerCase() === SESSION_HEADER;
    return isHeader ? flow.cell(sdkValue("session-header", undefined)) : flow.nothing;
  }
  if (ts.isNewExpression(node)) return followConstruction(flow, node);
  if (ts.isObjectLiteralExpression(node)) return objectLiteral(flow, node);
  if (ts.isArrayLiteralExpression(node)) return arrayLiteral(flow, node);
  if (isFunctionNode(node)) return followFunction(flow, node);
  if (ts.isClassExpression(node)) return followClass(flow, node);
  if (ts.isBinaryExpression(node)) return binary(flow, node);
  if (ts.isAssertionExpression(node)) return flow.union([follow(flow, node.expression), valuesOfType(flow, node.type)]);
  if (ts.isParenthesizedExpression(node) || ts.isNonNullExpression(node) || ts.isSatisfiesExpression(node)) {
    return follow(flow, node.expression);
  }
  // A promise stands for its value, and compiled code awaits with `yield`.
  if ((ts.isAwaitExpression(node) || ts.isYieldExpression(node)) && node.expression)
    return follow(flow, node.expression);
  if (ts.isConditionalExpression(node)) {
    follow(flow, node.condition);
    return flow.union([follow(flow, node.whenTrue), follow(flow, node.whenFalse)]);
  }
  if (ts.isTemplateExpression(node)) {
    return sessionIdsIn(
      flow,
      node.templateSpans.map(({ expression }) => follow(flow, expression)),
    );
  }
  if (node.kind === SyntaxKind.ThisKeyword) return thisOf(flow, node);
  if (node.kind === SyntaxKind.SuperKeyword) return inheritedMembers(flow, node);
  ts.forEachChild(node, (child) => followStatement(flow, child));
  return flow.nothing;
}

export function variable(flow: Flow, node: ts.Identifier): Cell {
  const binding = bindingOf(node);
  if (binding) return flow.place(binding);
  if (node.text === "undefined") return flow.nothing;
  if (node.text === "exports") return flow.cell({ kind: "module", file: fileOf(node) });
  return flow.cell({ kind: "external", module: "global", path: node.text });
}

export function isModuleExports(node: ts.Expression): boolean {
  if (!isAccess(node) || memberName(node) !== "exports") return false;
  return ts.isIdentifier(node.expression) && node.expression.text === "module" && !bindingOf(node.expression);
}

function access(flow: Flow, node: ts.PropertyAccessExpression | ts.ElementAccessExpression): Cell {
  if (isModuleExports(node)) return flow.cell({ kind: "module", file: fileOf(node) });
  const owners = follow(flow, node.expression);
  const name = memberName(node);
  const found = name === undefined ? flow.elementsOf(owners) : flow.read(owners, name, node);
  if (ts.isPropertyAccessExpression(node)) return found;
  const result = flow.union([found]);
  follow(flow, node.argumentExpression);
  flow.readSessionHeader(node.argumentExpression, node, result);
  return result;
}

function objectLiteral(flow: Flow, node: ts.ObjectLiteralExpression): Cell {
  const result = flow.cell({ kind: "object", node });
  const fields = flow.fieldsOf({ kind: "object", node });
  for (const member of node.properties) {
    if (ts.isSpreadAssignment(member)) {
      follow(flow, member.expression).each((value) => {
        // A copy of a handler's context is as good as the context.
        if (value.kind === "sdk") result.add(value);
        else if (flow.membersOf(value)) fields.copy(flow.fieldsOf(value));
      });
      continue;
    }
    if (ts.isComputedPropertyName(member.name)) follow(flow, member.name.expression);
    const name = memberName(member) ?? "[]";
    if (ts.isPropertyAssignment(member)) fields.define(name, member.initializer, follow(flow, member.initializer));
    else if (ts.isShorthandPropertyAssignment(member)) fields.define(name, member.name, follow(flow, member.name));
    else if (isFunctionNode(member)) {
      const method = followFunction(flow, member);
      fields.define(name, member, ts.isMethodDeclaration(member) ? method : flow.signatureOf(member).returned);
    }
  }
  return result;
}

function arrayLiteral(flow: Flow, node: ts.ArrayLiteralExpression): Cell {
  const fields = flow.fieldsOf({ kind: "object", node });
  const hasPositions = node.elements.length <= 16 && !node.elements.some(ts.isSpreadElement);
  node.elements.forEach((element, index) => {
    if (hasPositions) fields.define(String(index), element, follow(flow, element));
    else if (ts.isSpreadElement(element)) flow.elementsOf(follow(flow, element.expression)).escapeTo(fields.elements);
    else follow(flow, element).escapeTo(fields.elements);
  });
  return flow.cell({ kind: "object", node });
}

function binary(flow: Flow, node: ts.BinaryExpression): Cell {
  const { kind } = node.operatorToken;
  const right = follow(flow, node.right);
  if (isAssignment(node)) {
    assign(flow, unwrap(node.left), right, node.right);
    return kind === SyntaxKind.EqualsToken ? right : flow.union([follow(flow, node.left), right]);
  }
  const left = follow(flow, node.left);
  if (kind === SyntaxKind.BarBarToken || kind === SyntaxKind.QuestionQuestionToken) return flow.union([left, right]);
  if (kind === SyntaxKind.AmpersandAmpersandToken || kind === SyntaxKind.CommaToken) return right;
  return kind === SyntaxKind.PlusToken ? sessionIdsIn(flow, [left, right]) : flow.nothing;
}

/** A key such as `cart:${sessionId}` is as bound to the session as the id is. */
export function sessionIdsIn(flow: Flow, parts: readonly Cell[]): Cell {
  return flow.derive(flow.union(parts), (value, result) => {
    if (value.kind === "argument" || hasRole(value, "session-id")) result.add(value);
  });
}
