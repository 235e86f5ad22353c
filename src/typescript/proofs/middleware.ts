import { Refused } from "../../core/refusal.ts";
import { callTaking } from "../program/reach.ts";
import { type Entry } from "../model/entries.ts";
import { functionsLeadingTo } from "../program/call-graph.ts";
import { type FunctionNode, methodCall, spanOf } from "../program/syntax.ts";
import type { Analysis } from "../model/analysis.ts";
import { handlerFunctions, headerReads, initializeTests, isInside } from "../model/session-code.ts";
import { RequestPath } from "../model/request-path.ts";

import { refusalOfSessionless, skippedCheck } from "./skipped-checks.ts";

/** The functions outside every route that look at the session header or for the handshake, and can see a POST. */
export function middlewareOf(analysis: Analysis): Set<FunctionNode> {
  const { program, model, isTest } = analysis;
  const known = new Set([
    ...model.entries.filter(({ isModern }) => !isModern).flatMap(({ perRequest }) => [...perRequest]),
    ...handlerFunctions(program),
  ]);
  const tests = initializeTests(
    program,
    program.trees.filter(({ fileName }) => !isTest(fileName)),
  );
  const places = [...headerReads(analysis), ...tests].filter((node) => !isInside(node, known));
  const outermost = [...functionsLeadingTo(program, places)].filter((owner) => !known.has(owner));
  return new Set(outermost.filter((owner) => !/^(get|delete|options|head)$/.test(methodOfRoute(owner) ?? "")));
}

function methodOfRoute(callback: FunctionNode): string | undefined {
  const registration = callTaking(callback);
  return registration && methodCall(registration)?.name;
}

/** Why the middleware would turn a modern request away or skip a check for it, as a handshake or as any other. */
export function middlewareObstacle(analysis: Analysis, isInitialize: boolean): Refused | undefined {
  const middleware = middlewareOf(analysis);
  const way = new RequestPath(analysis.program, { isInitialize, isModern: true });
  const refusal = [...middleware].map((owner) => refusalOfSessionless(way, owner)).find(Boolean);
  return (
    skippedCheck(analysis.program, way, middleware, []) ??
    (refusal && new Refused("own-sessions", spanOf(refusal), "This turns away every request that has no session id."))
  );
}

/** Whether the middleware must take a modern request for a handshake. */
export function passesAsHandshake(analysis: Analysis, entry: Entry): boolean {
  return entry.hasSessions && !entry.sharesTransport && middlewareObstacle(analysis, false) !== undefined;
}
