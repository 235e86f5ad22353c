import { soleValueOf } from "../../program/definitions.ts";
import type { Program } from "../../program/program.ts";
import { bindingOf, writesOf } from "../../program/scopes.ts";
import { type CallNode, isAccess, memberName, unwrap } from "../../program/syntax.ts";
import { ts } from "../../program/ts.ts";
import { argumentFor, type Frame } from "../../program/frames.ts";

const SAFE_METHOD = /^(get|head|options)$/i;
const MAX_DEPTH = 64;

/** Whether `fetch(url, options)` or `axios(options)`, reached this way, is sure to use a method that only reads. */
export function onlyReads(program: Program, call: CallNode, frame: Frame | undefined): boolean {
  const [first, second] = call.arguments ?? [];
  const isUrl = first && !second && !program.externalsOf(call.expression).some(({ module }) => module === "axios");
  if (isUrl) return !program.externalsOf(first).some(({ path }) => path === "Request()");

  /** Without `member`, the node is the method. With it, the node is an object that may have the method under that name. */
  const isSafe = (
    start: ts.Expression | undefined,
    member: string | undefined,
    at: Frame | undefined,
    depth: number,
  ): boolean => {
    if (!start) return true;
    if (depth > MAX_DEPTH) return false;
    const node = unwrap(start);
    const inner = (part: ts.Expression | undefined, name = member): boolean => isSafe(part, name, at, depth + 1);
    if (ts.isStringLiteralLike(node)) return member !== undefined || SAFE_METHOD.test(node.text);
    if (ts.isTemplateExpression(node)) return member !== undefined;
    if (ts.isConditionalExpression(node)) return inner(node.whenTrue) && inner(node.whenFalse);
    if (ts.isBinaryExpression(node)) {
      return (
        inner(node.right) && (node.operatorToken.kind === ts.SyntaxKind.AmpersandAmpersandToken || inner(node.left))
      );
    }
    if (isAccess(node) && member === undefined) return inner(node.expression, memberName(node) ?? "");
    if (ts.isObjectLiteralExpression(node)) {
      return node.properties.every((property) => {
        if (ts.isSpreadAssignment(property)) return inner(property.expression);
        if (memberName(property) !== member) return true;
        const value = ts.isPropertyAssignment(property) ? property.initializer : property.name;
        return ts.isExpression(value) && isSafe(value, undefined, at, depth + 1);
      });
    }
    const binding = bindingOf(node);
    if (!binding) return ts.isIdentifier(node) && node.text === "undefined";
    const isPatched = binding.references.some(
      ({ parent }) =>
        isAccess(parent) &&
        memberName(parent) === member &&
        ts.isBinaryExpression(parent.parent) &&
        parent.parent.operatorToken.kind === ts.SyntaxKind.EqualsToken,
    );
    const sole = soleValueOf(binding);
    if (isPatched || sole) return !isPatched && inner(sole);
    if (writesOf(binding).length > 0) return false;

    let holder: ts.Node = binding.declaration;
    let name = member;
    if (ts.isBindingElement(holder)) {
      // `const { method = "GET", ...rest } = options`
      if (!inner(holder.initializer) || (member !== undefined && !holder.dotDotDotToken)) return false;
      name = member ?? memberName(holder);
      holder = holder.parent.parent;
    }
    if (ts.isVariableDeclaration(holder)) return holder.initializer !== undefined && inner(holder.initializer, name);
    const argument = ts.isParameter(holder) ? argumentFor(holder, at) : undefined;
    return argument !== undefined && isSafe(argument.given, name, argument.at, depth + 1);
  };
  return isSafe(second ?? first, "method", frame, 0);
}
