import type { PackagePlan, PlanRequest } from "../../core/plan.ts";
import { reportOnly } from "../../core/report-only.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { finding } from "../model/analysis.ts";

/** For each SDK, a file that its import package has and a server's own package of that name would not. */
const LANDMARKS = /^((.*\/)?(mcp|fastmcp))\/server\/(?:lowlevel\/server|low_level)\.py$/;

/**
 * The import packages of the SDKs, in their own repositories and in forks of them. The servers beside them use them
 * as a library, and their dispatcher would pass for a hand-written server.
 */
export function sdkSourceFolders(snapshot: Snapshot): string[] {
  return snapshot.paths.flatMap((path) => {
    const [, folder, above = "", name] = LANDMARKS.exec(path) ?? [];
    if (folder === undefined) return [];
    const manifest = snapshot.read(`${above.replace(/(?<=^|\/)src\/$/, "")}pyproject.toml`) ?? "";
    return new RegExp(`^name *= *["']${name}["']`, "m").test(manifest) ? [folder] : [];
  });
}

export function sdkSourcePlan({ snapshot, isWanted }: PlanRequest, folder: string): PackagePlan[] {
  const file = `${folder}/__init__.py`;
  if (!snapshot.has(file) || !isWanted(file)) return [];
  const message = `${folder} was not analysed: it is the source of the SDK itself.`;
  return [
    reportOnly(snapshot, folder, "python", [finding("not-analysed", "note", { file, start: 0, end: 0 }, message)]),
  ];
}
