import { doubt, type Refusal, refuse } from "../../../src/core/refusal.ts";
import { featuresOf } from "../../../src/typescript/detect/features.ts";
import { findServerState } from "../../../src/typescript/detect/server-state.ts";
import { usagesBlocking } from "../../../src/typescript/detect/usages.ts";
import { workerHostings } from "../../../src/typescript/frameworks/frameworks.ts";
import type { Analysis } from "../../../src/typescript/model/analysis.ts";
import { type Entry, isWorkerRoute } from "../../../src/typescript/model/entries.ts";
import { surveyOf } from "../../../src/typescript/model/survey.ts";
import { isWritten } from "../../../src/typescript/program/scopes.ts";
import { isAccess, spanOf, unwrap } from "../../../src/typescript/program/syntax.ts";
import type { ts } from "../../../src/typescript/program/ts.ts";
import { madePerSession } from "../../../src/typescript/proofs/lifetimes.ts";

/** What clients would lose by the routes that took a framework's place. Refusals have the offsets on disk. */
export function lossesOnWorkers(start: Analysis, analysis: Analysis): Refusal[] {
  const { program, model, snapshot, options } = analysis;
  const hostings = workerHostings(start);
  const hadSessions = hostings.some(({ agents }) => agents.length > 0);
  const routes = hostings.length > 0 ? model.entries.filter(({ node }) => isWorkerRoute(program, node)) : [];
  const losses = routes.flatMap((route) => [
    ...lossesOfModernClients(analysis, route),
    ...(hadSessions ? lossesOfSessions(analysis, route) : []),
  ]);
  return losses.filter((loss) => !options.waivers?.waives(snapshot, loss)).map((loss) => snapshot.origin(loss));
}

function lossesOfModernClients(analysis: Analysis, route: Entry): Refusal[] {
  if (route.serverLifetime === "process" || route.servers.length === 0)
    return [refuse("worker-agent", spanOf(route.node), "This is not known to get a new server for each request.")];
  return usagesBlocking(analysis, route).map(
    ({ finding }) =>
      finding?.refusal ??
      refuse("worker-agent", finding ?? spanOf(route.node), finding?.message ?? "It is not rewritten."),
  );
}

/** The detectors are shown the route as it was: with a server for each session. */
function lossesOfSessions(analysis: Analysis, route: Entry): Refusal[] {
  const entry: Entry = { ...route, isModern: false, hasSessions: true, serverLifetime: "session", handles: [] };
  const former = { ...analysis, model: { ...analysis.model, entries: [entry] } };
  const needs =
    analysis.options.legacy === "drop" ? [] : featuresOf(analysis).filter(({ needsSession }) => needsSession);
  const features = [...findServerState(surveyOf(former)), ...needs];
  return [
    ...[...changesToProps(analysis, route), ...features.map(({ node }) => node)].map((node) =>
      refuse("worker-agent", spanOf(node), "This needs its session, which ends with the Durable Object."),
    ),
    ...madePerSession(former, entry).map(({ node }) =>
      doubt("session-resource", spanOf(node), "This runs once for each session, and would run for each request."),
    ),
  ];
}

/** An agent kept its `props`, and so a token that a handler renewed in them. The flow knows them by their route. */
function changesToProps({ program }: Analysis, route: Entry): ts.Node[] {
  const isOfProps = (node: ts.Expression): boolean => {
    const inner = unwrap(node);
    const isProps = program.valuesOf(inner).some((value) => value.kind === "object" && value.node === route.node);
    return isProps || (isAccess(inner) && isOfProps(inner.expression));
  };
  const isAssigned = ({ expression, arguments: [target] }: ts.CallExpression): boolean =>
    !!target && program.externalsOf(expression).some(({ path }) => path === "Object.assign") && isOfProps(target);
  return [
    ...program.accesses.filter((access) => isWritten(access) && isOfProps(access.expression)),
    ...program.calls.filter(isAssigned),
  ];
}
