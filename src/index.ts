import { decode } from "./disk/saved-text.ts";
import { type Migration, planMigration } from "./engine/migration.ts";
import type { Options, WriteOptions } from "./engine/options.ts";
import { outcomeOf } from "./engine/outcome.ts";
import { shownPath } from "./engine/project.ts";
import type { Report } from "./engine/report.ts";
import { patchOfMigration, writeMigration, writesOf } from "./engine/write-migration.ts";

export { Failure } from "./core/failure.ts";
export type { RuleId, Severity } from "./core/finding.ts";
export type { Options } from "./engine/options.ts";
export type {
  Place,
  Report,
  ReportedChange,
  ReportedEntryPoint,
  ReportedFinding,
  ReportedPackage,
  ReportedRefusal,
  ReportedTest,
  AcceptedRefusal,
  SuppressedFinding,
  UnusedBaselineEntry,
} from "./engine/report.ts";

export interface ApplyOptions extends Options, WriteOptions {}

/** One file's text before and after, with the file's own line ends and without a BOM. */
export interface PlannedChange {
  /** Relative to the working directory, with "/". */
  readonly file: string;
  /** Undefined for a new file. */
  readonly before: string | undefined;
  readonly after: string;
}

export interface Plan {
  /** Lists the findings that the rewrite would leave. */
  readonly report: Report;
  readonly changes: readonly PlannedChange[];
  /** For `git apply`. It is bytes, because the files need not be UTF-8. */
  readonly patch: Uint8Array;
}

/** Finds what breaks under the new revision. It writes nothing and runs none of the project's code. */
export async function scan(options: Options = {}): Promise<Report> {
  return outcomeOf(await planMigration(options, true), "scan").report;
}

/** Works out the rewrite without making it. */
export async function plan(options: Options = {}): Promise<Plan> {
  const migration = await planMigration(options);
  const { report } = outcomeOf(migration, "dry-run");
  return { report, changes: plannedChanges(migration), patch: patchOfMigration(migration) };
}

/** Rewrites every file or none, and reports what is left. */
export async function apply(options: ApplyOptions = {}): Promise<Report> {
  const migration = await planMigration(options);
  const { report } = outcomeOf(migration, "apply");
  await writeMigration(migration, options);
  return report;
}

function plannedChanges(migration: Migration): PlannedChange[] {
  return writesOf(migration).map(({ file, before, after }) => ({
    file: shownPath(migration.project, file),
    before: before && decode(before).text,
    after: after ? decode(after).text : "",
  }));
}
