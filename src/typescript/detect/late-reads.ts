import { functionsLeadingTo } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { descendants, enclosingFunction, type FunctionNode, ownDescendants } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { isWaitedFor } from "../proofs/replay.ts";
import { callTaking } from "../program/reach.ts";

/**
 * Whether code counts on time having passed: it runs from a timer, after a sleep, or in work that a hook leaves to
 * run. A handshake is over by then, but a modern client may have said nothing yet, or have called a tool already.
 */
export function runsLate(program: Program, node: ts.Node, hooks: ReadonlySet<FunctionNode>): boolean {
  const isTimer = (part: ts.Node): part is ts.Identifier =>
    ts.isIdentifier(part) && program.externalsOf(part).some(({ path }) => /^set(Timeout|Interval)$/.test(path));
  const isSleep = (wait: ts.Node): boolean => {
    const callees = descendants(wait, ts.isCallExpression).flatMap((call) => program.calleesOf(call));
    const sleepers = callees.filter(({ body }) => !ts.isBlock(body) || body.statements.length === 1);
    return [wait, ...sleepers].some((part) => descendants(part, isTimer).length > 0);
  };
  const isTimed = (owner: FunctionNode): boolean => {
    const taker = callTaking(owner);
    return taker !== undefined && isTimer(taker.expression);
  };
  const owner = enclosingFunction(node);
  const waits = ownDescendants(owner ?? node.getSourceFile(), ts.isAwaitExpression).filter(
    ({ end }) => end <= node.pos,
  );
  const leading = [...functionsLeadingTo(program, [node])];
  if (leading.some(isTimed)) return true;
  if (!owner || !hooks.has(owner)) return waits.some(isSleep);
  const isLeftToRun = (callee: FunctionNode): boolean =>
    program.callersOf(callee).some((call) => {
      const caller = enclosingFunction(call);
      return caller !== undefined && hooks.has(caller) && !isWaitedFor(call, caller);
    });
  return waits.length > 0 && leading.some(isLeftToRun);
}
