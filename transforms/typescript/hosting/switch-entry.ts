import { isRefusal } from "../../../src/analysis/proof.ts";
import { type Refusal, refuse } from "../../../src/core/refusal.ts";
import { type Analyser, type Progress } from "../analyser.ts";
import { isInside } from "../../../src/typescript/model/session-code.ts";
import { checkSessionless, checkSessionsGone } from "../../../src/typescript/proofs/session-guards.ts";
import { needsSwitch, rejectsLegacy, servesLegacyBeside } from "../../../src/typescript/model/status.ts";
import { isTemplate } from "../../../src/typescript/proofs/templates.ts";
import { checkDuplex, checkUnpatched } from "../../../src/typescript/proofs/transport-checks.ts";
import type { Entry } from "../../../src/typescript/model/entries.ts";
import { spanOf } from "../../../src/typescript/program/syntax.ts";
import type { Analysis } from "../../../src/typescript/model/analysis.ts";
import type { StepContext } from "../step.ts";
import { usagesBehind } from "../../../src/typescript/detect/usages.ts";
import { admitInMiddleware } from "./admit-modern.ts";
import { widenAllowLists } from "./allow-lists.ts";
import { rejectLegacy, removeLegacyServer } from "./drop.ts";
import { buildOnEachConnect, copyInFactory, copyOnEachConnect } from "./fresh-servers.ts";
import { answersInJson, needsWholeAnswers } from "./handler.ts";
import { branchOnEra, divertAtTransport } from "./keep-sessions.ts";
import { removeSessions } from "./remove-sessions.ts";
import { removeSseRoutes } from "./remove-sse.ts";
import { addModernRoute } from "./sse.ts";
import { replaceTransport } from "./stateless.ts";
import { serveFromFactory, serveOneServer, serveSharedServer } from "./stdio.ts";

type EntryStep = (context: StepContext, entry: Entry) => void;

/** Steps that all must pass, each on the result of the one before. */
type Way = readonly EntryStep[];

const SESSIONS_GONE =
  "2025 clients are now served without sessions: they get no session id, GET and DELETE answer 405, and streams cannot be resumed. The 2025 specification allows all of that.";
const FRAMING =
  "Answers to 2025 clients are now framed as an event stream, even where `enableJsonResponse` was set. The 2025 specification has clients accept both.";

const noting =
  (text: string): EntryStep =>
  ({ note }) =>
    note(text);

/** Gives an entry point as it stands in an analysis. */
type FindEntry = (analysis: Analysis) => Entry | undefined;

const FRESH_SERVER_WAYS: Way[] = [[buildOnEachConnect], [copyOnEachConnect]];

/** Makes one entry point serve 2026-07-28. The plainest ways come first, and the most general last. */
export function switchEntry(analyser: Analyser, start: Progress, find: FindEntry): Progress | Refusal[] {
  let progress = start;
  const entry = find(start.analysis);
  for (const ways of entry ? stagesFor(start.analysis, entry) : []) {
    const outcome = firstThatPasses(analyser, progress, find, ways);
    // The most general way says best what is wrong.
    if (Array.isArray(outcome)) return outcome.slice(-1);
    progress = outcome;
  }
  const left = find(progress.analysis);
  if (!left || !needsSwitch(progress.analysis, left)) return progress;
  const refusal = refuse("failed-check", spanOf(left.node), "After the rewrite, this would still serve as it did.");
  return [progress.analysis.snapshot.origin(refusal)];
}

/**
 * For an entry point that stays with 2025 clients. Old releases of the SDK let a route use one server, or one stateless
 * transport, again and again, and the new one throws. An SSE route works on, for one client at a time.
 */
export function keepServing(analyser: Analyser, progress: Progress, find: FindEntry): Progress | Refusal {
  const entry = find(progress.analysis);
  if (entry?.sharesTransport && !entry.hasSessions && !entry.diversion) {
    const detail = "The new SDK lets a transport without sessions serve only one request, so this route would fail.";
    return progress.analysis.snapshot.origin(refuse("tangled-route", spanOf(entry.node), detail));
  }
  const reconnects =
    entry?.serverLifetime === "process" &&
    !entry.sharesTransport &&
    entry.connects.some((connect) => isInside(connect, entry.perRequest));
  const outcome = reconnects ? firstThatPasses(analyser, progress, find, FRESH_SERVER_WAYS) : progress;
  if (!Array.isArray(outcome)) return outcome;
  return (entry?.transport === "http" && outcome.at(-1)) || progress;
}

function firstThatPasses(analyser: Analyser, start: Progress, find: FindEntry, ways: Way[]): Progress | Refusal[] {
  const refusals: Refusal[] = [];
  for (const way of ways) {
    let outcome: Progress | Refusal = start;
    for (const step of way) {
      if (isRefusal(outcome)) break;
      const entry = find(outcome.analysis);
      if (entry) outcome = analyser.run(outcome, (context) => step(context, entry));
    }
    if (!isRefusal(outcome)) return outcome;
    refusals.push(outcome);
  }
  return refusals;
}

/** Each stage lists its ways. */
function stagesFor(analysis: Analysis, entry: Entry): Way[][] {
  const isDropping = analysis.options.legacy === "drop";
  if (entry.isModern) {
    const sharing: Way[][] = entry.serverLifetime === "process" ? [[[serveSharedServer], [copyInFactory]]] : [];
    return [...sharing, ...(isDropping && !rejectsLegacy(analysis, entry) ? [[[rejectLegacy]]] : [])];
  }
  if (entry.transport === "stdio") return [CONNECTION_WAYS];
  if (entry.transport === "custom") return [[[({ program }, custom) => checkDuplex(program, custom)]], CONNECTION_WAYS];
  if (servesLegacyBeside(analysis, entry))
    return [[entry.transport === "sse" ? [removeSseRoutes] : [removeSessions, removeLegacyServer]]];

  const hasTemplate = entry.servers.some((site) => isTemplate(analysis.program, site));
  const freshServers: Way[][] = entry.serverLifetime === "process" || hasTemplate ? [FRESH_SERVER_WAYS] : [];
  if (entry.transport === "sse")
    return [...freshServers, [isDropping ? [addModernRoute, removeSseRoutes] : [addModernRoute]]];
  return [[[checkUnpatched, checkSessionless, widenAllowLists]], ...freshServers, httpWays(analysis, entry)];
}

const CONNECTION_WAYS: Way[] = [[serveFromFactory], [serveOneServer]];

function httpWays(analysis: Analysis, entry: Entry): Way[] {
  const { legacy } = analysis.options;
  const divertAll: EntryStep = (context, current) => divertAtTransport(context, current, false);
  const divertModern: EntryStep = (context, current) => divertAtTransport(context, current, true);
  const framing = answersInJson(analysis, entry) && legacy !== "drop" ? [noting(FRAMING)] : [];
  // The handler would stream its answers to 2025 clients.
  const keepsTransport = needsWholeAnswers(analysis, entry) && legacy !== "drop";
  if (!entry.hasSessions && keepsTransport) return [[divertModern]];
  if (!entry.hasSessions)
    return [
      [...framing, replaceTransport],
      [...framing, divertAll],
    ];

  const keeping: Way[] = [
    [admitInMiddleware, branchOnEra],
    [admitInMiddleware, divertModern],
  ];
  if (legacy === "drop")
    return [
      [removeSessions, checkSessionsGone, replaceTransport],
      [removeSessions, checkSessionsGone, divertAll],
    ];
  if (legacy === "keep" || keepsTransport || usagesBehind(analysis, entry).some(({ needsSession }) => needsSession))
    return keeping;
  const removing = [noting(SESSIONS_GONE), ...framing, removeSessions, checkSessionsGone];
  return [[...removing, replaceTransport], [...removing, divertAll], ...keeping];
}
