import type { Finding } from "../core/finding.ts";
import type { PackagePlan } from "../core/plan.ts";
import type { Snapshot } from "../core/snapshot.ts";
import { isTestFile } from "../core/test-files.ts";
import { marksIn } from "../core/marks.ts";
import { ACCEPT } from "../core/waivers.ts";
import type { Migration } from "./migration.ts";
import type { Project } from "./project.ts";
import { silences, staleAcceptance, staleFinding, suppressionsIn } from "./suppressions.ts";
import { survivors } from "./survivors.ts";

/** A finding as the user is told it, with the configuration and the comments applied. */
export interface Assessed extends Finding {
  readonly fixable: boolean;
  readonly inTest: boolean;
  /** The reason of the comment that suppresses it. */
  readonly justification?: string;
  /** Undefined for what the engine itself finds. */
  readonly owner?: PackagePlan;
  /** Holds the text that its offsets refer to. */
  readonly snapshot: Snapshot;
}

/** These are about a manifest, and hold for every file of its package. */
const PACKAGE_RULES: ReadonlySet<string> = new Set(["legacy-sdk", "unbounded-sdk"]);

export function isInScope({ isWanted }: Project, { file, rule }: { file: string; rule: string }): boolean {
  return isWanted(file) || PACKAGE_RULES.has(rule);
}

/** The findings of the files as they are ("before") or as the rewrite leaves them ("after"), in every file. */
export function assess(migration: Migration, when: "before" | "after"): Assessed[] {
  const { project, packages } = migration;
  const found = distinct([
    ...packages.flatMap((plan) => (when === "before" ? findingsBefore(project, plan) : findingsAfter(plan))),
    ...skippedFolders(project),
  ]).filter(({ file }) => !project.ignored.has(file));

  const comments = [...snapshotsByFile(migration, when)].flatMap(([file, snapshot]) =>
    suppressionsIn(file, snapshot.read(file) ?? "").map((comment) => ({ comment, snapshot })),
  );
  const stale = comments
    .filter(({ comment }) => !found.some((finding) => silences(comment, finding)))
    .filter(({ comment }) => !found.some(({ rule, file }) => rule === "not-analysed" && file === comment.file))
    .map(({ comment, snapshot }) => ({
      ...staleFinding(comment),
      snapshot,
      fixable: false,
      inTest: isTestFile(comment.file, ""),
    }));

  return [...found, ...stale, ...unusedAcceptances(migration, when, found)]
    .flatMap((finding) => {
      const severity = project.rules[finding.rule] ?? finding.severity;
      if (severity === "off") return [];
      const justification = comments.find(({ comment }) => silences(comment, finding))?.comment.why;
      return [{ ...finding, severity: finding.inTest ? "note" : severity, justification }];
    })
    .sort(byPlace);
}

function unusedAcceptances(migration: Migration, when: "before" | "after", found: readonly Assessed[]): Assessed[] {
  const used = migration.project.options.waivers?.used ?? [];
  const refusals = found.flatMap(({ refusal }) => refusal ?? []);
  return [...snapshotsByFile(migration, when)].flatMap(([file, snapshot]) =>
    marksIn(file, snapshot.read(file) ?? "", ACCEPT)
      .filter(
        ({ name, why }) =>
          !used.some(({ comment }) => comment.file === file && comment.name === name && comment.why === why),
      )
      .flatMap((comment) => staleAcceptance(comment, refusals))
      .map((finding) => ({ ...finding, snapshot, fixable: false, inTest: isTestFile(file, "") })),
  );
}

function findingsBefore({ snapshot }: Project, owner: PackagePlan): Assessed[] {
  const left = survivors(owner);
  const isRewritten = owner.result.changes().length > 0;
  return owner.findings.map((finding) => ({
    ...finding,
    refusal: finding.refusal ?? left.get(finding)?.refusal,
    fixable: isRewritten && !left.has(finding) && !finding.refusal,
    inTest: isTestFile(finding.file, owner.root),
    owner,
    snapshot,
  }));
}

function findingsAfter(owner: PackagePlan): Assessed[] {
  return owner.remaining.map((finding) => ({
    ...finding,
    fixable: false,
    inTest: isTestFile(finding.file, owner.root),
    owner,
    snapshot: owner.result,
  }));
}

function skippedFolders({ skipped, snapshot }: Project): Assessed[] {
  return skipped.map(({ folder, cause, isOwn }) => ({
    rule: "not-analysed",
    severity: isOwn ? "error" : "note",
    file: folder,
    start: 0,
    end: 0,
    message: `This folder was not analysed: ${cause}.${isOwn ? "" : " If it holds a server, scan it by itself."}`,
    fixable: false,
    inTest: isTestFile(`${folder}/`, ""),
    snapshot,
  }));
}

/** The files that the planners looked at, each with the snapshot that has its text. */
function snapshotsByFile({ project, packages }: Migration, when: "before" | "after"): Map<string, Snapshot> {
  const snapshots = new Map(project.source.visited().map((file) => [file, project.snapshot]));
  for (const { result } of when === "after" ? packages : []) {
    for (const { file } of result.changes()) snapshots.set(file, result);
  }
  return snapshots;
}

/** Packages that share a file may each report it. */
function distinct(findings: readonly Assessed[]): Assessed[] {
  const key = ({ rule, file, start, end, message }: Finding): string =>
    JSON.stringify([rule, file, start, end, message]);
  return [...new Map(findings.map((finding) => [key(finding), finding])).values()];
}

function byPlace(a: Finding, b: Finding): number {
  if (a.file !== b.file) return a.file < b.file ? -1 : 1;
  return a.start - b.start || Number(a.rule > b.rule) - Number(a.rule < b.rule);
}
