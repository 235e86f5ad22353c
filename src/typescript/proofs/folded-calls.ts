import { isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { type CallNode, isAccess, isAssignment, ownDescendants } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Plumbing } from "./plumbing.ts";
import type { RequestPath } from "../model/request-path.ts";

/** A call or a condition whose result is known is skipped. This finds what else it would have done on the way. */
export function skippedEffect(
  program: Program,
  path: RequestPath,
  plumbing: Plumbing,
  code: ts.Node,
): ts.Node | undefined {
  const isInDecidedTest = (call: CallNode): boolean => {
    const test = ts.findAncestor(call, (node) => (ts.isStatement(node) ? "quit" : ts.isIfStatement(node.parent)));
    return !!test && ts.isExpression(test) && path.truthOf(test) !== undefined;
  };
  const isEffect = (node: ts.Node): node is ts.Node =>
    (ts.isThrowStatement(node) || isCall(node) || (isAssignment(node) && isAccess(node.left))) &&
    !path.isDead(node) &&
    !(ts.isExpression(node) && path.isFoldedAway(node)) &&
    !plumbing.covers(node);
  return ownDescendants(code, isCall)
    .filter((call) => !path.isDead(call) && (path.isFoldedAway(call) || isInDecidedTest(call)))
    .flatMap((call) => {
      const callees = program.calleesOf(call);
      if (callees.length > 0) return callees.flatMap((callee) => ownDescendants(callee, isEffect));
      return isEffect(call) ? [call] : [];
    })[0];
}
