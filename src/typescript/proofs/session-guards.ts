import { demand } from "../../analysis/proof.ts";
import { type Refusal, Refused } from "../../core/refusal.ts";
import type { Analysis } from "../model/analysis.ts";
import { kindOfCall } from "../model/effects/call-kinds.ts";
import { isInLog, isOnlyLogged } from "../model/effects/uses.ts";
import { writesIn } from "../model/effects/writes.ts";
import type { Entry } from "../model/entries.ts";
import { RequestPath } from "../model/request-path.ts";
import { routesOf } from "../model/route.ts";
import { handlerFunctions, headerReads, holdsSessionId, initializeTests, isInside } from "../model/session-code.ts";
import { isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import {
  contains,
  descendants,
  enclosingFunction,
  methodCall,
  ownDescendants,
  spanOf,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { Comparison } from "./comparison.ts";
import { leapIn, middlewareObstacle, middlewareOf, passesAsHandshake, refusalOfSessionless } from "./middleware.ts";
import { checkHandshakeUnread, lossOfEnvelope, unmetNeedsOf } from "./missing-values.ts";
import { choiceAt, firstOf, Plumbing } from "./plumbing.ts";
import { proveSkippedCode, type SkipProof } from "./skipped-code.ts";

/** A modern request takes the path of a 2025 handshake where there are sessions, and of any other request where not. */
export function modernPath(program: Program, entry: Entry, isModern = false): RequestPath {
  return new RequestPath(program, { isInitialize: entry.hasSessions && !entry.sharesTransport, isModern });
}

export function compareRoutes(analysis: Analysis, entry: Entry): Comparison {
  return new Comparison(
    analysis,
    entry,
    routesOf(analysis.program, entry),
    entry.hasSessions && !entry.sharesTransport,
  );
}

/** What a transform must hold before it leads a modern request past any code of a route. */
export function proveRoutes(analysis: Analysis, entry: Entry): SkipProof {
  const isWaived = (refusal: Refusal): boolean => !!analysis.options.waivers?.waives(analysis.snapshot, refusal);
  return demand(proveSkippedCode(compareRoutes(analysis, entry), isWaived));
}

/** Throws unless a request without a session meets every check, and gets every scope, that one with a session does. */
export function checkSessionless(analysis: Analysis, entry: Entry): void {
  const { program } = analysis;
  const comparison = compareRoutes(analysis, entry);
  const { modern, functions } = comparison;
  if (entry.handles.every((handle) => modern.isDead(handle)) || (!entry.sharesTransport && modern.isDead(entry.node))) {
    const place = headerReads(analysis).find((read) => isInside(read, entry.perRequest)) ?? entry.node;
    throw new Refused(
      "own-sessions",
      spanOf(place),
      "The route itself turns away every request that has no session id.",
    );
  }
  proveRoutes(analysis, entry);
  const obstacle = middlewareObstacle(analysis, entry, passesAsHandshake(analysis, entry));
  if (obstacle) demand(obstacle);

  const everywhere = new Comparison(analysis, entry, [...functions, ...middlewareOf(analysis)], false);
  const leap = firstOf(functions, (owner) => leapIn(comparison, owner)) ?? chosenFiling(comparison);
  if (leap)
    throw new Refused(
      "session-guard",
      spanOf(leap),
      "This decides what only a session meets, so no 2026-07-28 request would.",
    );
  const shared = entry.hasSessions ? sharedKey(comparison, everywhere) : undefined;
  if (shared)
    throw new Refused(
      "session-guard",
      spanOf(shared),
      "Each session has its own key here. All 2026-07-28 requests would share one.",
    );
  checkHandlersNeedNoId(program, entry);
  checkHandshakeUnread(comparison, everywhere.functions);
  const loss = lossOfEnvelope(analysis, entry);
  if (loss)
    throw new Refused(
      "session-guard",
      spanOf(loss),
      "This drops what a 2026-07-28 request says of itself in `_meta`. Spread the old value into the new one.",
    );
  const [need] = unmetNeedsOf(analysis, entry);
  if (need)
    throw new Refused(
      "session-guard",
      spanOf(need),
      "A 2026-07-28 request has no such value, so this would throw. Read it with `?.`, or test for it first.",
    );
}

/** Throws if a route whose sessions were removed still tells a handshake from other requests, or asks for an id. */
export function checkSessionsGone(analysis: Analysis, entry: Entry): void {
  const { program } = analysis;
  const functions = [...entry.perRequest, ...middlewareOf(analysis)];
  const path = new RequestPath(program, { isInitialize: false, isModern: false });
  const rest =
    initializeTests(program, entry.perRequest).find((test) => !isOnlyLogged(program, test) && !path.isDead(test)) ??
    firstOf(functions, (owner) => refusalOfSessionless(program, path, owner));
  if (rest) throw new Refused("session-bookkeeping", spanOf(rest), "This test could not be taken out of the route.");
}

/** `if (isKnown(req)) sessions.set(id, transport)` runs for a modern request too, but that is served without. */
function chosenFiling({ program, entry, functions, modern, handovers }: Comparison): ts.Node | undefined {
  const plumbing = new Plumbing(program, entry);
  const files = (node: ts.Node): node is ts.Node => plumbing.changesSessions(node);
  const decidesFiling = (choice: ts.Node): choice is ts.Node => {
    const { test, branches = [] } = choiceAt(choice) ?? {};
    const isOpen = test && !modern.isDead(choice) && modern.truthOf(test) === undefined;
    if (!isOpen || contains(choice, entry.node) || handovers.areIn(choice) || !plumbing.harmless.tellsOfCaller(test))
      return false;
    const owner = enclosingFunction(choice) ?? choice;
    const isAnswered = entry.handles.some(
      (one) => !modern.isDead(one) && contains(owner, one) && one.end <= choice.pos,
    );
    // Before the answer, a branch that leaves turns a modern request away too.
    return branches.some((branch) =>
      modern.exits(branch)
        ? isAnswered && ownDescendants(owner, files).some(({ pos }) => pos >= choice.pos)
        : descendants(branch, files).length > 0,
    );
  };
  return firstOf(functions, (owner) => ownDescendants(owner, decidesFiling)[0]);
}

/** Where the missing id, or what stands in for it, becomes the key of something that lasts, as of a rate limit. */
function sharedKey({ program, modern, sessions }: Comparison, { functions }: Comparison): ts.Node | undefined {
  const isFromHeader = (node: ts.Node | undefined): boolean =>
    !!node &&
    program
      .sdkValuesOf(node, "session-id")
      .some(({ site }) => site && !ts.isNewExpression(site) && !sessions.isIdOfTransport(site) && sessions.isId(site));
  const isKeyedCall = (node: ts.Node): node is ts.Node =>
    isCall(node) &&
    isFromHeader(node.arguments?.[0]) &&
    kindOfCall(program, node) === "action" &&
    !sessions.isStore(methodCall(node)?.receiver ?? node);
  return firstOf(functions, (owner) => {
    const writes = writesIn(program, owner).filter(({ node, isKeyed, target }) => {
      const place = ts.isBinaryExpression(node)
        ? unwrap(node.left)
        : ts.isPostfixUnaryExpression(node)
          ? node.operand
          : node;
      const key = ts.isCallExpression(place)
        ? place.arguments[0]
        : ts.isElementAccessExpression(place)
          ? place.argumentExpression
          : undefined;
      return (
        isKeyed &&
        isFromHeader(key) &&
        !sessions.isDirectory(target) &&
        !ts.isDeleteExpression(node) &&
        !isMintedToo(program, key)
      );
    });
    return [...writes.map(({ node }) => node), ...ownDescendants(owner, isKeyedCall)].find(
      (node) => !modern.isDead(node),
    );
  });
}

/** `const id = given ?? randomUUID()` is new for each request. */
function isMintedToo(program: Program, key: ts.Node | undefined): boolean {
  return !!key && program.sdkValuesOf(key, "session-id").some(({ site }) => site && ts.isNewExpression(site));
}

/** An id that reaches handlers from the route, by a closure, a parameter or a scope, would be undefined or new each time. */
function checkHandlersNeedNoId(program: Program, entry: Entry): void {
  const isId = (node: ts.Node | undefined): boolean => node !== undefined && holdsSessionId(program, entry, node);
  for (const owner of entry.hasSessions ? handlerFunctions(program) : []) {
    const use = ownDescendants(owner, ts.isExpression).find((node) => {
      const isKey = ts.isElementAccessExpression(node)
        ? isId(node.argumentExpression)
        : isCall(node) && kindOfCall(program, node) !== "own" && node.arguments?.some(isId);
      return isKey && !isInLog(program, node) && !(isCall(node) && kindOfCall(program, node) === "log");
    });
    if (use)
      throw new Refused(
        "session-state",
        spanOf(use),
        "The route gives this handler the session's id, and 2026-07-28 has none.",
      );
  }
}
