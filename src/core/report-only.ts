import type { Finding } from "./finding.ts";
import type { PackagePlan } from "./plan.ts";
import type { Snapshot } from "./snapshot.ts";

/** A plan that changes nothing. */
export function reportOnly(
  snapshot: Snapshot,
  root: string,
  language: string,
  findings: readonly Finding[],
): PackagePlan {
  return { root, language, findings, entryPoints: [], result: snapshot, remaining: findings, notes: [] };
}
