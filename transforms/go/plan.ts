import { OverBudget } from "../../src/analysis/budget.ts";
import type { Span } from "../../src/core/edits.ts";
import type { Finding } from "../../src/core/finding.ts";
import type { EntryPoint, PackagePlan, PlanRequest } from "../../src/core/plan.ts";
import { type Refusal, refuse } from "../../src/core/refusal.ts";
import { reportOnly } from "../../src/core/report-only.ts";
import { isOld, servedRequirements } from "../../src/go/detect/hosting.ts";
import { findingsOf } from "../../src/go/detect/index.ts";
import { type ModuleGroup, moduleGroups } from "../../src/go/manifest/modules.ts";
import { Analysis, blocker, requirementsOf } from "../../src/go/model/analysis.ts";
import { Entries } from "../../src/go/model/entries.ts";
import { cachedSources, type Sources } from "../../src/go/program/program.ts";
import { loadParser } from "../../src/go/program/source.ts";
import { installCommand } from "./manifest.ts";
import { rewrite } from "./rewrite.ts";

const isError = ({ severity }: Finding): boolean => severity === "error";

export async function planGo(request: PlanRequest): Promise<PackagePlan[]> {
  const { snapshot, isWanted, onProgress } = request;
  const plans: PackagePlan[] = [];
  for (const group of moduleGroups(snapshot)) {
    const { root, modules } = group;
    const isOwn = (path: string): boolean =>
      /\.(go|mod|work)$/.test(path) && modules.some((module) => path.startsWith(module.root && `${module.root}/`));
    if (!snapshot.paths.some((path) => isOwn(path) && isWanted(path))) continue;
    const unread = modules.flatMap(({ file }) => {
      const { cause, glimpse = "" } = snapshot.unreadable(file) ?? {};
      return cause && /mcp-go|go-sdk/.test(glimpse)
        ? blocker(
            "not-analysed",
            { file, start: 0, end: 0 },
            `This file was not analysed: ${cause}.`,
            "unreadable-file",
          )
        : [];
    });
    if (unread.length > 0) plans.push(reportOnly(snapshot, root, "go", unread));
    else if (modules.flatMap(requirementsOf).some(({ line }) => !line.isIndirect)) {
      onProgress?.(`Analysing ${root || "the Go sources"}`);
      try {
        plans.push(...planGroup(group, request, cachedSources(await loadParser())));
      } catch (error) {
        if (!(error instanceof OverBudget)) throw error;
        plans.push(reportOnly(snapshot, root, "go", [error.finding]));
      }
    }
  }
  return plans;
}

/** A new SDK serves both eras in every command of a module, so a module moves whole or not at all. */
function planGroup(group: ModuleGroup, { snapshot, options }: PlanRequest, sources: Sources): PackagePlan[] {
  const analysis = new Analysis(snapshot, group, options, sources);
  const served = servedRequirements(analysis);
  if (served.length === 0) return [];
  const entries = new Entries(analysis);
  const found = findingsOf(analysis, entries);
  const errors = found.filter(isError);
  const attempt = errors.length > 0 ? rewrite(analysis, entries, sources) : undefined;

  const known = errors.flatMap(({ refusal }) => refusal ?? []);
  const further = (attempt?.refusals ?? []).filter((refusal) => !known.some((other) => isSamePlace(other, refusal)));
  const blockers = [...known, ...further.filter(({ reason }) => reason !== "failed-check" || known.length === 0)];
  let remaining: readonly Finding[] = [];
  if (attempt && blockers.length === 0) {
    const after = new Analysis(attempt.result, group, options, sources);
    remaining = findingsOf(after, new Entries(after));
    const missed = remaining.find(isError);
    if (missed)
      blockers.push(
        refuse("failed-check", attempt.result.origin(missed), `This would still be reported as ${missed.rule}.`),
      );
  }
  const done = blockers.length === 0 ? attempt : undefined;
  const unported = further
    .filter(({ reason }) => reason === "unported-api")
    .map((refusal) => blocker("legacy-sdk", refusal, refusal.detail, refusal.reason));
  const findings = [...found, ...unported].map((each) =>
    isError(each) && !each.refusal && blockers[0] ? { ...each, refusal: blockers[0] } : each,
  );

  const entryPoints = entries.all
    .filter((entry) => !entries.hasModernSibling(entry))
    .map((entry): EntryPoint => {
      // On a new SDK, what is wrong in one command does not hold back another.
      const concerns = ({ file }: Span): boolean =>
        served.some(isOld) || !file.endsWith(".go") || entries.behind(file).includes(entry);
      const own = blockers.filter(concerns);
      const refusals = distinct(own.length === 0 && errors.some(concerns) ? blockers : own);
      const verdict = refusals.length > 0 ? "blocked" : errors.some(concerns) ? "migrates" : "ready";
      return {
        ...entry.call.span,
        transport: entry.transport,
        verdict,
        refusals,
        ...(done?.keepingSessions.has(entry) && { keepsSessions: true }),
      };
    });
  const members = group.modules.map(({ root, path }) => ({ root, name: path }));
  return [
    {
      root: group.root,
      ...(members.length > 1 ? { members } : { name: members[0]?.name }),
      language: "go",
      findings,
      entryPoints,
      result: done?.result ?? snapshot,
      remaining: done ? remaining : findings,
      notes: done?.notes ?? [],
      outdatedTests: done?.outdatedTests,
      install: done && installCommand(analysis),
    },
  ];
}

const isSamePlace = (a: Refusal, b: Refusal): boolean =>
  a.file === b.file && a.start === b.start && a.reason === b.reason;

function distinct(refusals: readonly Refusal[]): Refusal[] {
  return refusals.filter((refusal, index) => refusals.findIndex((other) => isSamePlace(other, refusal)) === index);
}
