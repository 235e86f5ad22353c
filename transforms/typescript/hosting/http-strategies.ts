import { usagesBehind } from "../../../src/typescript/detect/usages.ts";
import type { Analysis } from "../../../src/typescript/model/analysis.ts";
import type { Entry } from "../../../src/typescript/model/entries.ts";
import { checkSessionsGone } from "../../../src/typescript/proofs/session-guards.ts";
import type { StepContext } from "../step.ts";
import { admitInMiddleware } from "./admit-modern.ts";
import { branchOnEra } from "./branch-on-era.ts";
import { divertAtTransport } from "./divert.ts";
import { jsonOptionOf } from "./handler.ts";
import { removeSessions } from "./remove-sessions.ts";
import { replaceTransport } from "./stateless.ts";

export type EntryStep = (context: StepContext, entry: Entry) => void;

/** Steps that all must pass, each on the result of the one before. */
export type Strategy = readonly EntryStep[];

const SESSIONS_GONE =
  "2025 clients are now served without sessions: they get no session id, GET and DELETE answer 405, and streams cannot be resumed. The 2025 specification allows all of that.";

const divertAll: EntryStep = (context, entry) => divertAtTransport(context, entry, false);
const divertModern: EntryStep = (context, entry) => divertAtTransport(context, entry, true);

const STATELESS: Strategy[] = [[replaceTransport], [divertAll]];
const KEEPING: Strategy[] = [
  [admitInMiddleware, branchOnEra],
  [admitInMiddleware, divertModern],
];

/** How a route of Streamable HTTP may come to serve 2026-07-28. What leaves the least code comes first. */
export function httpStrategies(analysis: Analysis, entry: Entry): Strategy[] {
  const { legacy } = analysis.options;
  const without = (...first: Strategy): Strategy[] =>
    STATELESS.map((steps) => [...first, removeSessions, checkSessionsGone, ...steps]);
  if (!entry.hasSessions) {
    // The old transport gives plain JSON to 2025 clients, for which a handler needs a helper.
    const mayStay = legacy !== "drop" && !entry.sharesTransport && jsonOptionOf(analysis, entry);
    return mayStay ? [[branchOnEra], ...STATELESS, [divertModern]] : STATELESS;
  }
  if (legacy === "drop") return without();
  if (legacy === "keep" || usagesBehind(analysis, entry).some(({ needsSession }) => needsSession)) return KEEPING;
  return [...without(({ note }) => note(SESSIONS_GONE)), ...KEEPING];
}
