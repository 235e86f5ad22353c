import type { Finding } from "../../core/finding.ts";
import type { EntryPoint } from "../../core/plan.ts";
import type { Refusal } from "../../core/refusal.ts";
import { frameworkNamed, FRAMEWORKS } from "../../spec/npm-frameworks.ts";
import type { Analysis } from "../model/analysis.ts";
import { knownUses } from "./known.ts";
import { unknownUses } from "./unknown.ts";
import type { FrameworkUse } from "./use.ts";
import type { WorkerHosting } from "./worker-routes.ts";

// The manifest changes after the last analysis of the code, so the program alone is no key.
const found = new WeakMap<Analysis["snapshot"], WeakMap<Analysis["program"], FrameworkUse[]>>();

function frameworkUses(analysis: Analysis): FrameworkUse[] {
  const byProgram = found.get(analysis.snapshot) ?? new WeakMap<Analysis["program"], FrameworkUse[]>();
  const uses = byProgram.get(analysis.program) ?? [
    ...FRAMEWORKS.flatMap((known) => knownUses(analysis, known)),
    ...unknownUses(analysis),
  ];
  found.set(analysis.snapshot, byProgram.set(analysis.program, uses));
  return uses;
}

export function frameworkFindings(analysis: Analysis): Finding[] {
  return frameworkUses(analysis).flatMap(({ finding }) => finding ?? []);
}

export function frameworkRefusals(analysis: Analysis): Refusal[] {
  return frameworkFindings(analysis).flatMap(({ refusal }) => refusal ?? []);
}

export function frameworkEntries(analysis: Analysis): EntryPoint[] {
  return frameworkUses(analysis)
    .filter(({ isEntry }) => isEntry)
    .map(({ name, place, finding, hosting }) => {
      const takesFetch = frameworkNamed(name)?.takesFetch;
      return {
        ...place,
        transport: takesFetch ? "http" : "unknown",
        takesFetch,
        verdict: finding?.refusal ? "blocked" : finding ? "migrates" : "ready",
        refusals: finding?.refusal ? [finding.refusal] : [],
        keepsSessions: hosting || frameworkNamed(name)?.route ? false : undefined,
      };
    });
}

/** Empty unless every framework of the packages can move. */
export function workerHostings(analysis: Analysis): WorkerHosting[] {
  return upgradesFramework(analysis) ? frameworkUses(analysis).flatMap(({ hosting }) => hosting ?? []) : [];
}

export function upgradesFramework(analysis: Analysis): boolean {
  const errors = frameworkFindings(analysis).filter(({ severity }) => severity === "error");
  return errors.length > 0 && errors.every(({ refusal }) => !refusal);
}
