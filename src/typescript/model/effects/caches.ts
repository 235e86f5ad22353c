import { callsIn, isCall } from "../../program/call-graph.ts";
import type { Program } from "../../program/program.ts";
import { bindingOf } from "../../program/scopes.ts";
import {
  type CallNode,
  contains,
  descendants,
  enclosingFunction,
  isAccess,
  isAssignment,
  methodCall,
  ownDescendants,
  unwrap,
} from "../../program/syntax.ts";
import { ts } from "../../program/ts.ts";
import { dependsOn, reachOf, rootDeclaration } from "../../program/reach.ts";
import { type Write, writesIn } from "./writes.ts";

const { SyntaxKind } = ts;

/** Whether a write only saves what would otherwise be computed again, so that losing or repeating it changes no answer. */
export function fillsCache(write: Write): boolean {
  return fillsOnMiss(write) || isPartOfSetUp(write);
}

/** `token = null`, `entries.delete(key)`. It does no more than empty a cache, if a cache is all that it empties. */
export function isEmptying({ node, stored }: Write): boolean {
  if (ts.isCallExpression(node)) return /^(delete|clear)$/.test(methodCall(node)?.name ?? "");
  if (!isAssignment(node)) return ts.isDeleteExpression(node);
  return (
    node.operatorToken.kind === SyntaxKind.EqualsToken && /^(null|undefined|false|0)$/.test(stored?.getText() ?? "")
  );
}

/** Either write of `if (!isReady) { config = await load(); isReady = true; }`, which goes on with what it has loaded. */
function isPartOfSetUp({ node, target, stored, isKeyed }: Write): boolean {
  const { parent: block } = node.parent;
  if (!stored || isKeyed || !ts.isBlock(block) || usesArguments(block) || isDerivedFrom(stored, target)) return false;
  if (!isAssignment(node) || node.operatorToken.kind !== SyntaxKind.EqualsToken) return false;
  const tests = missTestsAround(node);
  const setsFlag = ownDescendants(block, isAssignment).some(
    ({ left, right }) => right.kind === SyntaxKind.TrueKeyword && tests.some((test) => mentions(test, left)),
  );
  const waits = ownDescendants(block, ts.isAwaitExpression).length > 0;
  return setsFlag && waits && ownDescendants(block, ts.isReturnStatement).length === 0;
}

/** Whether a node depends on a parameter of the function that it stands in. */
export function usesArguments(root: ts.Node): boolean {
  const owner = enclosingFunction(root);
  return dependsOn(root, (part) => {
    const declaration = bindingOf(part)?.declaration;
    return (
      declaration !== undefined &&
      ts.isParameter(rootDeclaration(declaration)) &&
      enclosingFunction(declaration) === owner
    );
  });
}

function fillsOnMiss({ node, target, stored, isKeyed }: Write): boolean {
  if (!stored) return false;
  // What the caller supplied cannot be computed again, unless it is also the key.
  if (usesArguments(stored) && !(isKeyed && dependsOn(stored, isCall))) return false;
  const operator = isAssignment(node) ? node.operatorToken.kind : SyntaxKind.EqualsToken;
  if (operator === SyntaxKind.QuestionQuestionEqualsToken || operator === SyntaxKind.BarBarEqualsToken) return true;
  if (operator !== SyntaxKind.EqualsToken || (isCall(node) && !isKeyed)) return false;
  const isConstant = !dependsOn(
    stored,
    (part) => isCall(part) || ts.isObjectLiteralExpression(part) || ts.isArrayLiteralExpression(part),
  );
  if (isConstant) return followsEarlyReturn(node, target, "bare");
  return (
    !isDerivedFrom(stored, target) &&
    (followsEarlyReturn(node, target, "any") || missTestsAround(node).some((test) => mentions(test, target)))
  );
}

/** A call that only consults or fills a cache: what it does inside is then of no account. */
export function isCacheCall(program: Program, call: CallNode): boolean {
  const owner = enclosingFunction(call);
  const callees = program.calleesOf(call);
  if (!owner || callees.length === 0) return false;
  const method = methodCall(call);
  if (method && /^(get|has|set)$/.test(method.name)) {
    const isFill = (other: CallNode): boolean => {
      const fill = methodCall(other);
      return (
        fill?.name === "set" &&
        isSame(fill.receiver, method.receiver) &&
        followsEarlyReturn(other, fill.receiver, "cached")
      );
    };
    if (callsIn(owner).some(isFill)) return true;
  }
  if (keepsWhatWasMissed(call)) return true;
  if (call.arguments?.length) return false;
  // `if (!this.token) await this.logIn()`, or the same when a token is past its time.
  const [misses, expiries] = [missTestsAround(call), clockTestsFor(call)];
  if (misses.length === 0 && expiries.length === 0) return false;
  const writes = [...reachOf(program, callees)].flatMap((callee) => writesIn(program, callee));
  const fetches = writes.some(({ stored }) => stored && dependsOn(stored, ts.isAwaitExpression));
  const tests = fetches ? [...misses, ...expiries] : misses;
  const isShared = ({ target }: Write): boolean =>
    isAccess(target) || !contains(enclosingFunction(target) ?? target, bindingOf(target)?.declaration ?? target);
  return writes.some((write) => isShared(write) && tests.some((test) => mentions(test, write.target)));
}

/** The last call of `const hit = recall(key); if (hit) return hit; const value = await load(); keep(key, value)`. */
function keepsWhatWasMissed(call: CallNode): boolean {
  const [key, value] = call.arguments ?? [];
  const owner = enclosingFunction(call);
  if (!key || !value || !owner || !ts.isExpressionStatement(call.parent)) return false;
  const isLookUp = ({ arguments: given, end }: CallNode): boolean =>
    end <= call.pos && given?.length === 1 && isSame(given[0] ?? call, key);
  return (
    callsIn(owner).some((other) => isLookUp(other) && followsEarlyReturn(call, other, "cached")) &&
    dependsOn(value, ts.isAwaitExpression)
  );
}

/** The conditions on the time that a node runs under, or that would have returned before it. */
function clockTestsFor(node: ts.Node): ts.Expression[] {
  const owner = enclosingFunction(node);
  const isClock = (part: ts.Node): boolean => isCall(part) && /^Date(\.now)?$/.test(part.expression.getText());
  return (owner ? ownDescendants(owner, ts.isIfStatement) : [])
    .filter(
      ({ thenStatement, end }) =>
        contains(thenStatement, node) ||
        (end <= node.pos && ownDescendants(thenStatement, ts.isReturnStatement).length > 0),
    )
    .map(({ expression }) => expression)
    .filter((test) => dependsOn(test, isClock));
}

function isSame(one: ts.Node, other: ts.Expression): boolean {
  const wanted = unwrap(other);
  return one.kind === wanted.kind && one.getText() === wanted.getText();
}

function mentions(expression: ts.Node, target: ts.Expression): boolean {
  return dependsOn(expression, (part) => isSame(part, target));
}

/** `total = total + 1`. Passing the old value to a call, as a token is refreshed, is no such thing. */
function isDerivedFrom(stored: ts.Expression, target: ts.Expression): boolean {
  const isInAwaitedCall = (part: ts.Node): boolean => ts.findAncestor(part, ts.isAwaitExpression) !== undefined;
  return dependsOn(stored, (part) => isSame(part, target) && !isInAwaitedCall(part));
}

/** The conditions of the form `!x` or `x === undefined` that a node runs under. */
function missTestsAround(node: ts.Node): ts.Expression[] {
  const isMiss = (part: ts.Node): part is ts.Expression =>
    (ts.isPrefixUnaryExpression(part) && part.operator === SyntaxKind.ExclamationToken) ||
    (ts.isBinaryExpression(part) &&
      /^===?$/.test(part.operatorToken.getText()) &&
      /^(null|undefined)$/.test(part.right.getText()));
  const owner = enclosingFunction(node);
  const branches = owner ? ownDescendants(owner, ts.isIfStatement) : [];
  return branches
    .filter(
      ({ thenStatement, expression }) => contains(thenStatement, node) && descendants(expression, isMiss).length > 0,
    )
    .map(({ expression }) => expression);
}

/** `if (cached) return cached;` or `if (isReady) return;` earlier in the function. */
function followsEarlyReturn(node: ts.Node, target: ts.Expression, returning: "cached" | "bare" | "any"): boolean {
  const owner = enclosingFunction(node);
  return (owner ? ownDescendants(owner, ts.isIfStatement) : []).some(({ expression: test, thenStatement, end }) => {
    const exit = ts.isBlock(thenStatement) ? thenStatement.statements.at(-1) : thenStatement;
    if (end > node.pos || !exit || !ts.isReturnStatement(exit) || !mentions(test, target)) return false;
    if (ts.isPrefixUnaryExpression(unwrap(test))) return false;
    const { expression: result } = exit;
    if (!result) return returning !== "cached";
    const isTested = (part: ts.Node): boolean =>
      (isAccess(part) || bindingOf(part) !== undefined) && mentions(test, part as ts.Expression);
    const value = unwrap(result);
    return (
      returning !== "bare" &&
      (isCall(value)
        ? mentions(value, target) && !dependsOn(value, ts.isTemplateExpression)
        : dependsOn(value, isTested))
    );
  });
}
