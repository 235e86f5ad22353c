import type { Finding } from "../../core/finding.ts";
import { doubt } from "../../core/refusal.ts";
import type { Analysis, Usage } from "../model/analysis.ts";
import { spanOf } from "../program/syntax.ts";
import { madePerSession, type PerSession } from "../proofs/lifetimes.ts";
import { proveSharedPool } from "../proofs/shared-pools.ts";

const MESSAGES: Readonly<Record<PerSession["kind"], string>> = {
  pool: "Each session makes this pool. Without sessions, each request would open its own connections.",
  state: "This is started once for each session. Without sessions it would be started for each request.",
  unknown:
    "This runs once for each session, and will run for each 2026-07-28 request. Its library is not known: if it connects, logs in or counts, move it out of the session's set-up.",
  change:
    "Each session changes this once, for all callers. Without sessions each request would, and would use it up or pile it up.",
  end: "This runs when a session ends, and concerns all callers. Without sessions it would run after each request.",
  tally: "Later requests of a session rely on this change. Without sessions each request would start anew.",
  id: "Handlers use this value, which is new for each session. Without sessions it would be new for each request.",
  snapshot:
    "Handlers use this value as it was when their session began. A 2026-07-28 client gets it as it is at each request.",
  time: "Handlers use this time, at which their session began. For a 2026-07-28 client it is the time of the request.",
};

const WARNINGS: ReadonlySet<PerSession["kind"]> = new Set(["unknown", "time", "snapshot"]);

/** What a session's set-up makes or changes. */
export function detectSessionObjects(analysis: Analysis): Usage[] {
  return analysis.model.entries.flatMap((entry) =>
    madePerSession(analysis, entry).map(({ node, kind }): Usage => {
      const found = { rule: "session-store", message: MESSAGES[kind], ...spanOf(node) } as const;
      const { servers } = entry;
      const detail = kind === "pool" ? "This pool depends on its session, or cannot be made earlier." : MESSAGES[kind];
      const refused = doubt(kind === "id" || kind === "tally" ? "session-state" : "session-resource", found, detail);
      if (WARNINGS.has(kind) || analysis.options.waivers?.waives(analysis.snapshot, refused))
        return { finding: { ...found, severity: "warning" }, servers, blocks: [], needsSession: true };
      const refusal = kind === "pool" && proveSharedPool(analysis.program, node) ? {} : { refusal: refused };
      return { finding: { ...found, severity: "error", ...refusal }, servers, blocks: ["http"], needsSession: true };
    }),
  );
}

/** The warnings that hold after the rewrite too, when no session is left to find them by. */
export function lastingWarnings(analysis: Analysis): Finding[] {
  return detectSessionObjects(analysis).flatMap(({ finding }) => (finding?.severity === "warning" ? finding : []));
}
