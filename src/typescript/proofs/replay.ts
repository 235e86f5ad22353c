import type { Program } from "../program/program.ts";
import {
  type CallNode,
  contains,
  enclosingFunction,
  type FunctionNode,
  isAssignment,
  methodCall,
  outermost,
  returnedExpressions,
  walk,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { callTaking } from "../program/reach.ts";
import { kindOfCall } from "../model/effects/call-kinds.ts";
import { isAwaited } from "../model/effects/library-calls.ts";
import { type Effect, effectsOf, type Run } from "../model/effects/effects.ts";
import { isConsumed } from "../model/effects/uses.ts";
import { usesOf } from "../model/effects/mentions.ts";

/** Why a handler cannot stop at a question and start again. */
export interface Obstacle {
  readonly node: ts.Node;
  readonly detail: string;
  /** It is a call, which the maintainer may know to be harmless. */
  readonly isDoubt?: boolean;
}

/** Checks every way from a run's roots down to a question. The rewrite will wait for what is in `awaited`. */
export function obstacleToReplay(
  run: Run,
  roots: readonly FunctionNode[],
  question: CallNode,
  awaited: ReadonlySet<ts.Node> = new Set(),
  isAccepted: (obstacle: Obstacle) => boolean = () => false,
): Obstacle | undefined {
  const calls = new Set([question]);
  // The loop also meets the callers that are added while it runs.
  for (const call of calls) {
    const owner = enclosingFunction(call);
    if (owner && !isWaitedFor(call, owner, awaited)) {
      return {
        node: call,
        detail: "The answer is not awaited here, so the handler would go on while the question is open.",
      };
    }
    const obstacle = owner && obstaclesWithin(run, owner, call).find((one) => !isAccepted(one));
    if (obstacle || !owner) return obstacle;
    if (roots.includes(owner)) continue;
    const callers = run.program
      .callersOf(owner)
      .filter((caller) => run.functions.has(enclosingFunction(caller) ?? owner));
    const scope = callers.length === 0 ? callTaking(owner) : undefined;
    if (callers.length === 0 && !(scope && runsCallbackOnce(run.program, scope))) {
      return {
        node: scope?.expression ?? call,
        detail: "The question is asked from a callback, which may run at any time.",
      };
    }
    for (const caller of scope ? [scope] : callers) calls.add(caller);
  }
  return undefined;
}

/** A tracing span or an async-local scope. */
function runsCallbackOnce(program: Program, call: CallNode): boolean {
  const isScope = program.externalsOf(call.expression).some(({ module }) => module === "async_hooks");
  return isScope || kindOfCall(program, call) === "log";
}

function obstaclesWithin(run: Run, owner: FunctionNode, call: CallNode): Obstacle[] {
  const before: ts.Node[] = [call.expression, ...(call.arguments ?? [])];
  const cleanUp: ts.Node[] = [];
  for (let node: ts.Node = call; node !== owner; node = node.parent) {
    const { parent } = node;
    if (isRepeatedPart(node) && !isReturned(call, owner)) {
      return [{ node: call, detail: "The question is asked in a loop, and clients give up after a few rounds." }];
    }
    if (ts.isTryStatement(parent) && parent.finallyBlock && parent.finallyBlock !== node)
      cleanUp.push(parent.finallyBlock);
    before.push(...(parent === owner ? [] : siblingsRunBefore(node)));
  }
  const repeated = effectsOf(run, before, branchesThatLeave(before)).filter((effect) => !isIdempotent(run, effect));
  const again = "This runs before the question, so it would run again with each answer.";
  const skipped = "This clean-up would not run when the handler stops to ask.";
  return [
    ...repeated.map(({ node, write }) => ({ node, detail: again, isDoubt: !write })),
    ...effectsOf(run, cleanUp).map(({ node }) => ({ node, detail: skipped })),
  ];
}

/** Not the list of a `for...of`, which is computed once. */
function isRepeatedPart(node: ts.Node): boolean {
  const { parent } = node;
  return ts.isIterationStatement(parent, false) && !(ts.isForOfStatement(parent) && parent.expression === node);
}

/** Setting a notification handler, or noting who the client is. Neither may decide whether the question is reached. */
function isIdempotent({ program, functions }: Run, { node, write }: Effect): boolean {
  const isMember = (part: ts.Node, name: RegExp): boolean =>
    program.sdkMembersOf(part, "protocol").some(({ path }) => name.test(path));
  if (!write) return ts.isCallExpression(node) && isMember(node.expression, /^setNotificationHandler$/);
  if (!isAssignment(node) || node.operatorToken.kind !== ts.SyntaxKind.EqualsToken || write.isKeyed) return false;
  const isLater = (use: ts.Node): boolean => enclosingFunction(use) === enclosingFunction(node) && use.pos >= node.end;
  return (
    isMember(node.right, /^getClient(Version|Capabilities)\(\)/) &&
    usesOf(program, write, functions).every((use) => isLater(use) || !isConsumed(program, use))
  );
}

function isReturned(call: CallNode, owner: FunctionNode): boolean {
  return returnedExpressions(owner).some((returned) => contains(returned, call));
}

/** Awaited or returned, alone: not raced against a timer, stored, or left to run. */
export function isWaitedFor(
  start: ts.Expression,
  owner: FunctionNode,
  awaited: ReadonlySet<ts.Node> = new Set(),
): boolean {
  const node = outermost(start);
  const { parent } = node;
  if (isAwaited(node) || ts.isReturnStatement(parent) || parent === owner) return true;
  if (awaited.has(node) || (ts.isVoidExpression(parent) && awaited.has(parent))) return true;
  if (
    ts.isConditionalExpression(parent) ||
    (ts.isBinaryExpression(parent) && /^(\?\?|\|\||&&)$/.test(parent.operatorToken.getText()))
  ) {
    return isWaitedFor(parent, owner, awaited);
  }
  const chained = ts.isCallExpression(parent.parent) && parent.parent.expression === parent ? parent.parent : undefined;
  return (
    chained !== undefined &&
    /^(then|catch)$/.test(methodCall(chained)?.name ?? "") &&
    isWaitedFor(chained, owner, awaited)
  );
}

function siblingsRunBefore(node: ts.Node): ts.Node[] {
  const { parent } = node;
  if (ts.isIfStatement(parent)) return node === parent.expression ? [] : [parent.expression];
  if (ts.isConditionalExpression(parent)) return node === parent.condition ? [] : [parent.condition];
  if (ts.isCaseBlock(parent)) {
    const earlier = parent.clauses.filter(({ end }) => end <= node.pos);
    return earlier.slice(earlier.findLastIndex((clause) => endsWith(clause, isJump)) + 1);
  }
  const siblings: ts.Node[] = [];
  ts.forEachChild(parent, (child) => {
    if (child.end <= node.pos) siblings.push(child);
  });
  return siblings;
}

function isJump(statement: ts.Node): boolean {
  return ts.isReturnStatement(statement) || ts.isThrowStatement(statement) || ts.isBreakOrContinueStatement(statement);
}

function endsWith(node: ts.Node, test: (statement: ts.Node) => boolean): boolean {
  const last =
    ts.isBlock(node) || ts.isCaseClause(node) || ts.isDefaultClause(node) ? node.statements.at(-1) : undefined;
  if (ts.isTryStatement(node))
    return endsWith(node.tryBlock, test) && endsWith(node.catchClause?.block ?? node.tryBlock, test);
  return last ? endsWith(last, test) : test(node);
}

/** Branches that return never get to the question. Inside `try`, one may throw halfway and get there after all. */
function branchesThatLeave(pieces: readonly ts.Node[]): Set<ts.Node> {
  const branches = new Set<ts.Node>();
  const leaves = (statement: ts.Node): boolean => ts.isReturnStatement(statement) || ts.isThrowStatement(statement);
  for (const piece of pieces) {
    if (ts.isTryStatement(piece.parent)) continue;
    walk(piece, (node) => {
      const isBranch = ts.isIfStatement(node.parent) || ts.isCaseBlock(node.parent) || ts.isCatchClause(node.parent);
      if (isBranch && endsWith(node, leaves)) branches.add(node);
      return !(ts.isTryStatement(node.parent) && node.parent.tryBlock === node);
    });
  }
  return branches;
}
