import type { Span } from "../core/edits.ts";
import type { Severity } from "../core/finding.ts";
import type { PackagePlan } from "../core/plan.ts";
import type { Snapshot } from "../core/snapshot.ts";
import { REVISION } from "../spec/revision.ts";
import { type Allowance, compareWithBaseline, readBaseline } from "./baseline.ts";
import { assess, type Assessed, isInScope } from "./findings.ts";
import type { Migration } from "./migration.ts";
import type { FailOn } from "./options.ts";
import { locator, type Replacement } from "./places.ts";
import { type Project, shownPath } from "./project.ts";
import { type Place, type Report, REPORT_VERSION, type ReportedFinding } from "./report.ts";
import { holdsUpTheMove } from "./sdk-only.ts";
import { standaloneFix } from "./standalone-fix.ts";
import { acceptedRefusals, hasVerdict, reportedPackages, reportedTests } from "./verdicts.ts";

const FAILING: Readonly<Record<FailOn, readonly Severity[]>> = {
  error: ["error"],
  warning: ["error", "warning"],
  note: ["error", "warning", "note"],
  never: [],
};

/** A report, and what its formats need beside it. */
export interface Outcome {
  readonly report: Report;
  readonly migration: Migration;
  /** The text of the file at one of the report's places. */
  readonly textAt: (place: Place) => string | undefined;
  /** The edits that fix one of the report's findings by themselves, if there are such. */
  readonly fixOf: (finding: ReportedFinding) => Replacement[];
}

export function outcomeOf(migration: Migration, command: Report["command"]): Outcome {
  const { project } = migration;
  const [before, after] = [assess(migration, "before"), assess(migration, "after")];
  const current = { scan: before, apply: after, "dry-run": after.map((left) => onDisk(project, left)) }[command];
  const isReported = ({ rule }: { rule: string }): boolean => project.onlyRules?.some((id) => id === rule) ?? true;
  const inScope = current.filter((finding) => isInScope(project, finding) && isReported(finding));

  const locate = locator(project);
  const located = inScope.map((finding) => ({ finding, reported: locate.finding(finding) }));
  const active = located.filter(({ finding }) => finding.justification === undefined);
  const baseline = compareWithBaseline(
    project.baseline ? readBaseline(project, project.baseline) : [],
    active.map(({ finding }) => finding),
  );
  const fresh = active.filter(({ finding }) => !baseline.allows(finding));
  const gated = fresh.filter(({ finding }) => !project.options.sdkOnly || holdsUpTheMove(finding));
  const findings = fresh.map(({ reported }) => reported);
  const count = (level: Severity): number => findings.filter(({ severity }) => severity === level).length;
  const filesOf = ({ result }: PackagePlan): Snapshot => (command === "apply" ? result : project.snapshot);

  const report: Report = {
    version: REPORT_VERSION,
    revision: REVISION,
    command,
    rules: project.onlyRules,
    passed: !gated.some(({ finding }) => !finding.inTest && FAILING[project.failOn].includes(finding.severity)),
    summary: {
      errors: count("error"),
      warnings: count("warning"),
      notes: count("note"),
      fixable: findings.filter(({ fixable }) => fixable).length,
      fixed: command === "scan" ? 0 : before.filter(({ fixable }) => fixable).length,
    },
    findings,
    packages: migration.packages
      .filter(hasVerdict)
      .flatMap((plan) => reportedPackages(project, plan, after, locate, filesOf(plan))),
    changes: migration.changes.map((change) => ({
      file: shownPath(project, change.file),
      created: change.before === undefined,
    })),
    outdatedTests: migration.packages.flatMap((plan) => reportedTests(project, plan, locate, filesOf(plan))),
    accepted: acceptedRefusals(migration, locate, filesOf),
    suppressed: located.flatMap(({ finding: { justification }, reported }) =>
      justification === undefined ? [] : [{ ...reported, justification }],
    ),
    baselined: active.filter(({ finding }) => baseline.allows(finding)).map(({ reported }) => reported),
    unusedBaseline: baseline.unused
      .filter((entry) => isAskedAbout(project, entry.file) && isReported(entry))
      .map(({ file, rule, count }) => ({ file: shownPath(project, file), rule, count })),
  };
  const fixOf = (wanted: ReportedFinding): Replacement[] => {
    const finding = fresh.find(({ reported }) => reported === wanted)?.finding;
    return finding ? standaloneFix(finding, before).map(locate.replacement) : [];
  };
  return { report, migration, textAt: locate.textAt, fixOf };
}

/** A baseline may also cover folders beside the root. */
export function isAskedAbout({ isWanted }: Project, file: Allowance["file"]): boolean {
  return !file.startsWith("../") && isWanted(file);
}

/** A dry run leaves the files as they are, so its places must fit them. */
function onDisk({ snapshot }: Project, left: Assessed): Assessed {
  const spans: Span[] = left.refusal ? [left, left.refusal] : [left];
  if (!spans.every(({ file }) => snapshot.has(file))) return left;
  return { ...left.snapshot.origin(left), refusal: left.refusal && left.snapshot.origin(left.refusal), snapshot };
}
