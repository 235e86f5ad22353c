import { isPartOfRequest } from "../model/caller.ts";
import { fillsCache } from "../model/effects/caches.ts";
import { isOnlyLogged } from "../model/effects/uses.ts";
import { usesOf } from "../model/effects/mentions.ts";
import { homesOf, type Write, writesIn } from "../model/effects/writes.ts";
import type { Entry } from "../model/entries.ts";
import { SessionValues } from "../model/session-values.ts";
import type { SetUp } from "../model/set-up.ts";
import { isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { dependsOn, isWithin } from "../program/reach.ts";
import {
  contains,
  enclosingFunction,
  type FunctionNode,
  isAssignment,
  methodCall,
  outermost,
  ownDescendants,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { isOnlyCounted } from "./skippable.ts";

/**
 * The changes that a session's set-up makes to something lasting, and that do not bear being repeated for each request:
 * they use something up, or pile something up that the session's end does not take away. `closing` runs at that end.
 */
export function unrepeatableWrites(
  program: Program,
  entry: Entry,
  setUp: SetUp,
  closing: ReadonlySet<FunctionNode>,
): Write[] {
  const sessions = new SessionValues(program, entry);
  const isLasting = (write: Write): boolean => {
    const { object, target } = write;
    const homes = homesOf(program, write);
    // Express hands every request the same `app`.
    if (/\.app\.locals\b/.test(target.getText())) return true;
    const isOfRoute = object && (sessions.isAny(object) || isPartOfRequest(program, { node: object }));
    const isOwn = (home: ts.Node): boolean => isWithin(home, entry.perRequest) || isWithin(home, setUp.functions);
    return !isOfRoute && !sessions.isAny(target) && homes.length > 0 && !homes.some(isOwn);
  };
  const isUndone = (write: Write): boolean => {
    const uses = usesOf(program, write, closing);
    return [...closing].some((owner) =>
      writesIn(program, owner).some(({ node }) => uses.some((use) => contains(node, use))),
    );
  };
  return setUp.writes
    .filter((write) => isLasting(write) && !ts.findAncestor(write.node, ts.isCatchClause))
    .filter(
      (write) =>
        decidesAdmission(program, write, setUp) ||
        (pilesUp(program, write) && !isUndone(write) && !isOnlyCounted({ program }, write.node)),
    );
}

/** Only a write that leaves the same behind each time, as `names.add(name)` and `user = given` do, piles nothing up. */
function pilesUp(program: Program, { node, target, stored }: Write): boolean {
  // A default, or an object that is spread into a new one, comes out the same the second time.
  const buildsOnIt = (part: ts.Node): boolean =>
    (ts.isSpreadElement(part) ||
      ts.isPrefixUnaryExpression(part) ||
      ts.isTemplateSpan(part) ||
      (ts.isBinaryExpression(part) && !/^(\?\?|\|\||&&)$/.test(part.operatorToken.getText()))) &&
    dependsOn(part, (inner) => inner.getText() === target.getText());
  const isDerived = !!stored && dependsOn(stored, buildsOnIt);
  if (isAssignment(node)) return isDerived || !/^(\?\?|\|\|)?=$/.test(node.operatorToken.getText());
  if (!ts.isCallExpression(node)) return !ts.isDeleteExpression(node);
  const hasNewKey = program.sdkValuesOf(node.arguments[0] ?? node, "server", "protocol").length > 0;
  const name = methodCall(node)?.name ?? "";
  return /^(add|set\w*|assign|defineProperty)$/.test(name)
    ? isDerived || hasNewKey
    : !/^(delete\w*|clear|fill|abort)$/.test(name);
}

/** A ticket that is marked as used, a seat that is taken: the next request of the same caller would find it so. */
function decidesAdmission(program: Program, write: Write, setUp: SetUp): boolean {
  const { node, stored } = write;
  const owner = enclosingFunction(node);
  const isTaking = ts.isCallExpression(node) && /^(delete|pop|shift)$/.test(methodCall(node)?.name ?? "");
  if (isTaking && !ts.isExpressionStatement(outermost(node).parent) && !isOnlyLogged(program, node)) return true;
  if (!owner || fillsCache(write)) return false;
  // A setting of the caller's is written anew each time, so only a test before the write can see the last one.
  const isSetting = isAssignment(node) && !write.isKeyed && !!stored && program.constantOf(stored) === undefined;
  const readers = isSetting && !pilesUp(program, write) ? [owner] : [...setUp.functions];
  const uses = usesOf(program, write, readers).filter((use) => !contains(node, use));
  const reads = (test: ts.Node): boolean =>
    dependsOn(test, (part) => uses.includes(part as ts.Expression) || isCallThatReads(part));
  const isCallThatReads = (part: ts.Node): boolean =>
    ts.isCallExpression(part) && program.calleesOf(part).some((callee) => uses.some((use) => contains(callee, use)));
  const fillsGap = (outer: ts.Node): boolean =>
    ts.isIfStatement(outer) && reads(outer.expression) && !turnsAway(outer, reads);
  if (stored && dependsOn(stored, isCall) && ts.findAncestor(node, fillsGap)) return false;
  return readers.some((reader) =>
    ownDescendants(reader, ts.isIfStatement).some(
      (choice) => (!isSetting || choice.pos <= node.pos) && turnsAway(choice, reads) && reads(choice.expression),
    ),
  );
}

/** Whether a branch leaves with anything but what the test has found, as a cache's hit does. */
function turnsAway({ thenStatement, elseStatement }: ts.IfStatement, reads: (node: ts.Node) => boolean): boolean {
  const isRefusing = (node: ts.Node): node is ts.Node =>
    ts.isThrowStatement(node) || (ts.isReturnStatement(node) && !(node.expression && reads(node.expression)));
  return [thenStatement, elseStatement ?? []].flat().some((branch) => ownDescendants(branch, isRefusing).length > 0);
}
