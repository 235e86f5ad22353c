import { isRefusal } from "../../../src/analysis/proof.ts";
import { type Refusal, refuse } from "../../../src/core/refusal.ts";
import { type Analyser, type Progress } from "../analyser.ts";
import { isInside } from "../../../src/typescript/model/session-code.ts";
import { checkSessionless } from "../../../src/typescript/proofs/session-guards.ts";
import { rejectsLegacy, servesLegacyBeside } from "../../../src/typescript/model/status.ts";
import { isTemplate } from "../../../src/typescript/proofs/templates.ts";
import { faultOfVerdict } from "../../../src/typescript/proofs/verdict.ts";
import { checkDuplex, checkUnpatched } from "../../../src/typescript/proofs/transport-checks.ts";
import type { Entry } from "../../../src/typescript/model/entries.ts";
import { spanOf } from "../../../src/typescript/program/syntax.ts";
import type { Analysis } from "../../../src/typescript/model/analysis.ts";
import { widenAllowLists } from "./allow-lists.ts";
import { rejectLegacy, removeLegacyServer } from "./drop.ts";
import { buildOnEachConnect, copyInFactory, copyOnEachConnect } from "./fresh-servers.ts";
import { httpStrategies, type Strategy } from "./http-strategies.ts";
import { removeSessions } from "./remove-sessions.ts";
import { readOptionallyInLogs } from "./optional-logs.ts";
import { removeSseRoutes } from "./remove-sse.ts";
import { addModernRoute } from "./sse.ts";
import { keepShutdownEffect } from "./shutdown.ts";
import { serveFromFactory, serveOneServer, serveSharedServer } from "./stdio.ts";

/** Gives an entry point as it stands in an analysis. */
type FindEntry = (analysis: Analysis) => Entry | undefined;

const FRESH_SERVER: Strategy[] = [[buildOnEachConnect], [copyOnEachConnect]];

/** Makes one entry point serve 2026-07-28. The plainest strategies come first, and the most general last. */
export function switchEntry(analyser: Analyser, start: Progress, find: FindEntry): Progress | Refusal[] {
  let progress = start;
  const entry = find(start.analysis);
  for (const strategies of entry ? stagesFor(start.analysis, entry) : []) {
    const outcome = firstThatPasses(analyser, progress, find, strategies);
    // The most general strategy says best what is wrong.
    if (Array.isArray(outcome)) return outcome.slice(-1);
    progress = outcome;
  }
  const fault = entry && faultOfVerdict(start.analysis, progress.analysis, entry, find(progress.analysis));
  return fault ? [start.analysis.snapshot.origin(fault)] : progress;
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
  const outcome = reconnects ? firstThatPasses(analyser, progress, find, FRESH_SERVER) : progress;
  if (!Array.isArray(outcome)) return outcome;
  return (entry?.transport === "http" && outcome.at(-1)) || progress;
}

function firstThatPasses(
  analyser: Analyser,
  start: Progress,
  find: FindEntry,
  strategies: Strategy[],
): Progress | Refusal[] {
  const refusals: Refusal[] = [];
  for (const strategy of strategies) {
    let outcome: Progress | Refusal = start;
    for (const step of strategy) {
      if (isRefusal(outcome)) break;
      const entry = find(outcome.analysis);
      if (entry) outcome = analyser.run(outcome, (context) => step(context, entry));
    }
    if (!isRefusal(outcome)) return outcome;
    refusals.push(outcome);
  }
  return refusals;
}

/** Each stage lists its strategies. */
function stagesFor(analysis: Analysis, entry: Entry): Strategy[][] {
  const isDropping = analysis.options.legacy === "drop";
  if (entry.isModern) {
    const sharing: Strategy[][] = entry.serverLifetime === "process" ? [[[serveSharedServer], [copyInFactory]]] : [];
    return [...sharing, ...(isDropping && !rejectsLegacy(analysis, entry) ? [[[rejectLegacy]]] : [])];
  }
  if (entry.transport === "stdio") return [ONE_CONNECTION];
  if (entry.transport === "custom") return [[[({ program }, custom) => checkDuplex(program, custom)]], ONE_CONNECTION];
  if (servesLegacyBeside(analysis, entry))
    return [[entry.transport === "sse" ? [removeSseRoutes] : [removeSessions, removeLegacyServer]]];

  const hasTemplate = entry.servers.some((site) => isTemplate(analysis.program, site));
  const freshServers: Strategy[][] = entry.serverLifetime === "process" || hasTemplate ? [FRESH_SERVER] : [];
  if (entry.transport === "sse")
    return [
      [[keepShutdownEffect]],
      ...freshServers,
      [isDropping ? [addModernRoute, removeSseRoutes] : [addModernRoute]],
    ];
  return [
    [[checkUnpatched, widenAllowLists, readOptionallyInLogs, checkSessionless, keepShutdownEffect]],
    ...freshServers,
    httpStrategies(analysis, entry),
  ];
}

const ONE_CONNECTION: Strategy[] = [[serveFromFactory], [serveOneServer]];
