import type { Span } from "./edits.ts";
import type { Refusal } from "./refusal.ts";

export const RULE_IDS = [
  "legacy-sdk",
  "unbounded-sdk",
  "legacy-entry",
  "shared-server",
  "initialize-handler",
  "session-id",
  "session-store",
  "handshake-state",
  "missing-discover",
  "result-fields",
  "request-validation",
  "origin-check",
  "server-request",
  "removed-method",
  "lost-notification",
  "per-connection-list",
  "legacy-tasks",
  "sse-transport",
  "stream-resumption",
  "error-code",
  "draft-wire",
  "cors-headers",
  "session-affinity",
  "deprecated-feature",
  "not-analysed",
  "stale-suppression",
  "outdated-helper",
  "sdk-difference",
] as const;

export type RuleId = (typeof RULE_IDS)[number];

export type Severity = "error" | "warning" | "note";

export interface Finding extends Span {
  readonly rule: RuleId;
  readonly severity: Severity;
  /** What breaks here, in a sentence or two. */
  readonly message: string;
  /** Why `apply` leaves it. */
  readonly refusal?: Refusal;
}
