import { kindOfCall } from "../model/effects/call-kinds.ts";
import { isOnlyLogged } from "../model/effects/uses.ts";
import { meaningOf } from "../model/meaning.ts";
import type { RequestPath } from "../model/request-path.ts";
import { writesOfRoutes } from "../model/session-code.ts";
import { isCall } from "../program/call-graph.ts";
import { bindingOf } from "../program/scopes.ts";
import { descendants, enclosingFunction, isAssignment, methodCall, outermost, unwrap } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Comparison } from "./comparison.ts";

/**
 * Whether a node is something of the session, such as `users.get(id)`, that is handed on where handlers may find it:
 * on the request, in a scope or in a variable of the module. A modern request would hand on nothing.
 */
export function isLostField(comparison: Comparison, legacy: RequestPath, modern: RequestPath, node: ts.Node): boolean {
  if (!ts.isExpression(node) || modern.valueOf(node) !== "absent" || legacy.valueOf(node) === "absent") return false;
  const { program, sessions } = comparison;
  const isSdks = program.sdkValuesOf(node, "server", "protocol", "transport", "session-id").length > 0;
  if (isSdks || sessions.isKey(node)) return false;
  let whole = outermost(node);
  while (ts.isBinaryExpression(whole.parent) && whole.parent.left === whole && isFallback(whole.parent)) {
    if (isWhatHandshakeFiles(comparison, whole.parent.right)) return false;
    whole = outermost(whole.parent);
  }
  return isHandedOn(comparison, whole) && !isOnlyLogged(program, whole);
}

function isFallback({ operatorToken }: ts.BinaryExpression): boolean {
  return /^(\?\?|\|\|)$/.test(operatorToken.getText());
}

/** `users.get(id) ?? userOf(req)`, where the entry was made by `userOf(req)`. */
function isWhatHandshakeFiles({ program, entry, sessions }: Comparison, fallback: ts.Expression): boolean {
  const filed = writesOfRoutes(program, entry).flatMap(
    ({ target, stored }) => (sessions.isStore(target) && stored) || [],
  );
  const meaning = meaningOf(program, fallback);
  const isIt = (part: ts.Expression): boolean => meaningOf(program, part) === meaning;
  return (
    program.constantOf(fallback) === undefined &&
    filed.some((stored) => isIt(stored) || descendants(program.resolve(stored), ts.isExpression).some(isIt))
  );
}

function isHandedOn({ program, sessions }: Comparison, value: ts.Expression): boolean {
  const { parent } = value;
  if (isAssignment(parent)) {
    const declaration = bindingOf(unwrap(parent.left))?.declaration;
    const isLocal = !!declaration && enclosingFunction(declaration) !== undefined;
    return parent.right === value && !isLocal && !sessions.isField(parent.left);
  }
  if (!isCall(parent)) return ts.isObjectLiteralElement(parent) || ts.isArrayLiteralExpression(parent);
  const receiver = methodCall(parent)?.receiver;
  if (parent.expression === value || (receiver && sessions.isStore(receiver))) return false;
  const entersScope = program.externalsOf(parent.expression).some(({ module }) => module === "async_hooks");
  const kind = kindOfCall(program, parent);
  // A call whose result nobody takes, such as `Object.assign(req, user)`, keeps what it is given.
  return entersScope || (kind === "pure" ? ts.isExpressionStatement(parent.parent) : kind !== "own" && kind !== "log");
}
