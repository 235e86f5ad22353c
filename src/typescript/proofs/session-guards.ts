import { Refused } from "../../core/refusal.ts";
import { kindOfCall } from "../model/effects/call-kinds.ts";
import { isInLog, isOnlyLogged } from "../model/effects/uses.ts";
import { type Entry, mayBe } from "../model/entries.ts";
import { functionsLeadingTo, functionsRunBy, isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import {
  contains,
  descendants,
  type FunctionNode,
  isAccess,
  isFunctionNode,
  memberName,
  methodCall,
  ownDescendants,
  spanOf,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Analysis } from "../model/analysis.ts";
import { closeHooksOf } from "./factory-plan.ts";
import { handlerFunctions, headerReads, holdsSessionId, initializeTests, isInside } from "../model/session-code.ts";
import { checkHandshakeOnly } from "./handshake-checks.ts";
import { middlewareObstacle, middlewareOf, passesAsHandshake } from "./middleware.ts";
import { RequestPath } from "../model/request-path.ts";
import { refusalOfSessionless, skippedCheck } from "./skipped-checks.ts";

const OPENS_RESOURCE = /^(connect|launch\w*|spawn|fork|listen|open|create(Pool|Connection)|newContext|newPage)$/;
const KEEPS_RUNNING = /^(setInterval|process\.(on|once)|watch|watchFile)$/;

/** A modern request takes the way of a 2025 handshake where there are sessions, and of any other request where not. */
export function modernWay(program: Program, entry: Entry, isModern = false): RequestPath {
  return new RequestPath(program, { isInitialize: entry.hasSessions && !entry.sharesTransport, isModern });
}

/** Throws unless a request without a session meets every check, and gets every scope, that one with a session does. */
export function checkSessionless(analysis: Analysis, entry: Entry): void {
  const { program } = analysis;
  const way = modernWay(program, entry);
  const live = entry.handles.filter((handle) => !way.isDead(handle));
  if (live.length === 0 || (!entry.sharesTransport && way.isDead(entry.node))) {
    const place = headerReads(analysis).find((read) => isInside(read, entry.perRequest)) ?? entry.node;
    throw new Refused(
      "own-sessions",
      spanOf(place),
      "The route itself turns away every request that has no session id.",
    );
  }
  const routes = functionsLeadingTo(program, live);
  const skipped = skippedCheck(program, way, routes, live);
  if (skipped) throw skipped;

  const obstacle = middlewareObstacle(analysis, passesAsHandshake(analysis, entry));
  if (obstacle) throw obstacle;
  checkHandlersNeedNoId(program, entry);
  checkHandshakeOnly(analysis, entry);
  if (entry.hasSessions && !entry.sharesTransport) checkHandshakeWork(program, entry, way, routes);
}

/** Throws if a route whose sessions were removed still tells a handshake from other requests, or asks for an id. */
export function checkSessionsGone(analysis: Analysis, entry: Entry): void {
  const { program } = analysis;
  const functions = [...entry.perRequest, ...middlewareOf(analysis)];
  const way = new RequestPath(program, { isInitialize: false, isModern: false });
  const rest =
    initializeTests(program, entry.perRequest).find((test) => !isOnlyLogged(program, test) && !way.isDead(test)) ??
    functions.map((owner) => refusalOfSessionless(way, owner)).find(Boolean);
  if (rest) throw new Refused("session-bookkeeping", spanOf(rest), "This test could not be taken out of the route.");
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

/** What ran once for each session will run for each request. */
function checkHandshakeWork(program: Program, entry: Entry, way: RequestPath, routes: ReadonlySet<FunctionNode>): void {
  const handshakeRead = [...functionsRunBy(program, routes)]
    .flatMap((owner) => ownDescendants(owner, isAccess))
    .find((access) => {
      const isParams = isAccess(unwrap(access.expression)) && memberName(unwrap(access.expression)) === "params";
      return (
        isParams &&
        /^(clientInfo|capabilities|protocolVersion)$/.test(memberName(access) ?? "") &&
        !way.isDead(access) &&
        !isOnlyLogged(program, access)
      );
    });
  if (handshakeRead)
    throw new Refused(
      "handshake-hook",
      spanOf(handshakeRead),
      "This is read from the body of `initialize`, which 2026-07-28 clients never send.",
    );

  const branch = ts.findAncestor(
    entry.node,
    (node) =>
      isFunctionNode(node) || (ts.isIfStatement(node.parent) && way.truthOf(node.parent.expression) !== undefined),
  );
  const builders = [...functionsLeadingTo(program, entry.servers)].filter(
    (owner) => entry.perRequest.has(owner) && !routes.has(owner),
  );
  const opening = [branch ?? entry.node, ...functionsRunBy(program, [branch ?? entry.node, ...builders])];
  const isCleanedUp =
    closeHooksOf(program, entry).length > 0 ||
    program.assignments.some(
      ({ left, right }) =>
        isAccess(left) &&
        memberName(left) === "onclose" &&
        mayBe(program, left.expression, entry.node) &&
        descendants(right, isCall).some(
          (call) => kindOfCall(program, call) === "own" || call.expression.getText().startsWith("clear"),
        ),
    );
  for (const call of opening.flatMap((piece) => ownDescendants(piece, isCall))) {
    if (
      way.isDead(call) ||
      entry.connects.some((connect) => contains(connect, call)) ||
      program.calleesOf(call).length > 0
    )
      continue;
    const path = program.externalsOf(call.expression)[0]?.path ?? "";
    const name = methodCall(call)?.name ?? path;
    const opensResource =
      OPENS_RESOURCE.test(name) && program.sdkValuesOf(call.arguments?.[0] ?? call, "transport").length === 0;
    if (opensResource || (!isCleanedUp && KEEPS_RUNNING.test(path))) {
      throw new Refused(
        "session-resource",
        spanOf(call),
        "This is started once for each session. Without sessions it would be started for each request.",
      );
    }
  }
}
