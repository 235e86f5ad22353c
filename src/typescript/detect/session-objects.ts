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
};

/** What a session's set-up makes with libraries. */
export function detectSessionObjects(analysis: Analysis): Usage[] {
  return analysis.model.entries.flatMap((entry) =>
    madePerSession(analysis, entry).map(({ call, kind }): Usage => {
      const found = { rule: "session-store", message: MESSAGES[kind], ...spanOf(call) } as const;
      const { servers } = entry;
      const detail = kind === "pool" ? "This pool depends on its session, or cannot be made earlier." : MESSAGES.state;
      const refused = doubt("session-resource", found, detail);
      if (kind === "unknown" || analysis.options.waivers?.waives(analysis.snapshot, refused))
        return { finding: { ...found, severity: "warning" }, servers, blocks: [], needsSession: true };
      const refusal = kind === "pool" && proveSharedPool(analysis.program, call) ? {} : { refusal: refused };
      return { finding: { ...found, severity: "error", ...refusal }, servers, blocks: ["http"], needsSession: true };
    }),
  );
}

/** The warnings that hold after the rewrite too, when no session is left to find them by. */
export function lastingWarnings(analysis: Analysis): Finding[] {
  return detectSessionObjects(analysis).flatMap(({ finding }) => (finding?.severity === "warning" ? finding : []));
}
