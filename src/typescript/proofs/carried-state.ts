import type { Analysis } from "../model/analysis.ts";
import { readsScope, tellsOfCaller } from "../model/caller.ts";
import { fillsCache } from "../model/effects/caches.ts";
import { usesOf } from "../model/effects/mentions.ts";
import { isConsumed, isOnlyLogged } from "../model/effects/uses.ts";
import { isClock } from "../model/effects/volatile.ts";
import { homesOf, isMade, type Write, writesIn } from "../model/effects/writes.ts";
import type { Entry } from "../model/entries.ts";
import { routesOf } from "../model/route.ts";
import { callsIn } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { dependsOn, reachOf } from "../program/reach.ts";
import { contains, type FunctionNode, isAssignment, isFunctionNode, outermost } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { compareRoutes } from "./session-guards.ts";

/** What a route, or a handler through a scope, changes in an object of one session, and a later request of that session would find there. */
export function carriedByRoute(analysis: Analysis, entry: Entry): Write[] {
  const { program, functions, behind, legacy, modern, sessions } = compareRoutes(analysis, entry);
  const inSession = legacy.get("session");
  const isOfSession = (write: Write): boolean =>
    write.object && sessions.isTransport(write.object)
      ? !!write.stored && !isFunctionNode(write.stored)
      : !sessions.isAny(write.target) && homesOf(program, write).some((home) => inSession?.isDead(home));
  // When it was last seen is for ending idle sessions, and what each request brings is there without one.
  const isRenewed = ({ node, stored }: Write): boolean =>
    isAssignment(node) &&
    node.operatorToken.kind === ts.SyntaxKind.EqualsToken &&
    !!stored &&
    !dependsOn(stored, (part) => sessions.isField(part)) &&
    (dependsOn(stored, (part) => isClock(program, part)) ||
      (tellsOfCaller(program, stored, isFunctionNode) && !modern.isDead(node)));
  const isHeeded = (write: Write): boolean => {
    const { node } = write;
    const isValueUsed =
      ts.isExpression(node) && !ts.isExpressionStatement(outermost(node).parent) && !isOnlyLogged(program, node);
    const uses = usesOf(program, write, [...functions, ...behind]);
    return isValueUsed || uses.some((use) => !contains(node, use) && isConsumed(program, use));
  };
  // What only the set-up calls is no part of it, though a handler may call it too.
  const running = reachOf(program, routesOf(program, entry), { isFollowed: (call) => !inSession?.isDead(call) });
  const writes = [...running]
    .filter((owner) => functions.has(owner))
    .flatMap((owner) => writesIn(program, owner))
    .filter(({ node }) => [...legacy].some(([kind, path]) => kind !== "handshake" && !path.isDead(node)));
  const direct = [...writes, ...writesThroughScopes(program, behind)].filter(isOfSession);
  const stored = new Set(
    direct.flatMap((write) => (write.stored ? program.valuesOf(write.stored).filter(isMade) : [])),
  );
  const changesStored = ({ object }: Write): boolean =>
    !!object && program.valuesOf(object).some((one) => stored.has(one));
  return [...new Set([...direct, ...writes.filter(changesStored)])].filter(
    (write) => !isRenewed(write) && !fillsCache(write) && isHeeded(write),
  );
}

/** What handlers change in the objects that an async-local scope gives them. */
function writesThroughScopes(program: Program, handlers: ReadonlySet<FunctionNode>): Write[] {
  const reads = [...handlers].flatMap(callsIn).filter((call) => readsScope(program, call));
  const held = new Set(reads.flatMap((call) => program.valuesOf(call).filter(isMade)));
  // The loop also meets the values that are added while it runs.
  for (const value of held) for (const inner of program.valuesIn(value).filter(isMade)) held.add(inner);
  return (held.size > 0 ? [...handlers] : [])
    .flatMap((owner) => writesIn(program, owner))
    .filter(({ object }) => object && program.valuesOf(object).some((value) => held.has(value)));
}
