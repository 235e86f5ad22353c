import type { Finding } from "../core/finding.ts";
import type { PackagePlan } from "../core/plan.ts";
import { refuse } from "../core/refusal.ts";
import type { Snapshot } from "../core/snapshot.ts";

/** What says that a package has not moved to the new SDK. */
const OF_THE_MOVE: ReadonlySet<string> = new Set(["legacy-sdk", "unbounded-sdk", "not-analysed"]);

/** With `--sdk-only`, no other finding fails the gate. */
export function holdsUpTheMove({ rule, refusal }: Finding): boolean {
  return OF_THE_MOVE.has(rule) || refusal?.reason === "no-sdk-step";
}

/** Withdraws a plan that would switch an entry point on, or that does more than move an npm package to its new SDK. */
export function withoutSwitching(plan: PackagePlan, snapshot: Snapshot): PackagePlan {
  const switched = plan.entryPoints.find(({ verdict }) => verdict === "migrates");
  if (!switched && (plan.language === "typescript" || plan.result.changes().length === 0)) return plan;
  const refusal =
    switched && refuse("no-sdk-step", switched, "No rewrite of this server leaves 2026-07-28 switched off.");
  const findings = plan.findings.map((finding) =>
    finding.severity === "error" ? { ...finding, refusal: refusal ?? finding.refusal } : finding,
  );
  const entryPoints = plan.entryPoints.map((entry) =>
    refusal && entry.verdict === "migrates" ? { ...entry, verdict: "blocked" as const, refusals: [refusal] } : entry,
  );
  const { root, name, members, language } = plan;
  return { root, name, members, language, findings, entryPoints, result: snapshot, remaining: findings, notes: [] };
}
