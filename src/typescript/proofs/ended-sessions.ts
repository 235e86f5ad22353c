import { lookupShapeOf } from "../model/session-values.ts";
import type { RequestPath } from "../model/request-path.ts";
import { isHeaderRead } from "../model/session-code.ts";
import { dependsOn } from "../program/reach.ts";
import { enclosingFunction, methodCall, unwrap } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Comparison } from "./comparison.ts";

/**
 * `if (isBanned(req)) sessions.delete(id)`, before the request goes on. Both eras run it, but it turns away only a
 * caller who needs a session.
 */
export function endsOwnSession(comparison: Comparison, legacy: RequestPath, node: ts.Node): boolean {
  const subject = removedBy(comparison, node);
  const isOwn = (part: ts.Node): boolean =>
    ts.isExpression(part) && comparison.sessions.isId(part) && legacy.valueOf(part) === "present";
  return !!subject && dependsOn(subject, isOwn) && goesOn(comparison, legacy, node, new Set());
}

/** The key, the transport or the header that some code does away with. */
function removedBy({ program, sessions }: Comparison, node: ts.Node): ts.Node | undefined {
  if (ts.isDeleteExpression(node)) {
    const target = unwrap(node.expression);
    const { store, key } = lookupShapeOf(program, target) ?? {};
    return isHeaderRead(program, target) ? target : store && sessions.isStore(store) ? key : undefined;
  }
  if (!ts.isCallExpression(node)) return undefined;
  const { receiver, name } = methodCall(node) ?? {};
  if (receiver && name === "close" && sessions.isTransport(receiver)) return receiver;
  return receiver && name === "delete" && sessions.isStore(receiver) ? node.arguments[0] : undefined;
}

/** Whether a request that has passed a node may still be handed on. */
function goesOn(comparison: Comparison, legacy: RequestPath, start: ts.Node, seen: Set<ts.Node>): boolean {
  const { program, handovers, functions } = comparison;
  const owner = enclosingFunction(start);
  if (!owner || seen.has(start) || legacy.isDead(start)) return false;
  seen.add(start);
  for (let node = start; node !== owner; node = node.parent) {
    const block = ts.isBlock(node.parent) || ts.isCaseOrDefaultClause(node.parent) ? node.parent : undefined;
    if (block?.statements.some((later) => later.pos >= node.end && handovers.areIn(later, legacy))) return true;
    if (block && legacy.exits(block)) break;
  }
  const isOfRoute = (call: ts.Node): boolean => functions.has(enclosingFunction(call) ?? owner);
  return program.callersOf(owner).some((call) => isOfRoute(call) && goesOn(comparison, legacy, call, seen));
}
