import { planMigration } from "../../src/engine/migration.ts";
import type { Options } from "../../src/engine/options.ts";
import { outcomeOf } from "../../src/engine/outcome.ts";
import type { Place, Report, ReportedFinding } from "../../src/engine/report.ts";
import { writeMigration } from "../../src/engine/write-migration.ts";
import { type Files, readFiles, temporaryFolder } from "./files.ts";

export interface Migrated {
  /** The whole project afterwards. */
  readonly files: Files;
  /** The files that were changed or created. */
  readonly changed: Files;
  /** What `scan` reports beforehand. */
  readonly scan: Report;
  /** What `apply` reports: the findings that are left. */
  readonly apply: Report;
  /** Both in brief, as in a fixture's report.txt. */
  readonly report: string;
}

const at = ({ file, line }: Place): string => `${file}:${line}`;

function describeFinding(finding: ReportedFinding): string {
  const { rule, severity, fixable, refusal } = finding;
  const outcome = fixable ? ", fixable" : refusal ? `, refused: ${refusal.reason} at ${at(refusal)}` : "";
  return `${at(finding)} ${rule} (${severity}${outcome})`;
}

/** Messages are left out, so that rewording one does not touch every fixture. */
export function describeReports(scan: Report, apply: Report): string {
  const entryPoints = scan.packages
    .flatMap((each) => each.entryPoints)
    .map(({ transport, verdict, refusals, ...place }) =>
      [`${at(place)} ${transport} ${verdict}`, ...refusals.map((each) => `${each.reason} at ${at(each)}`)].join(", "),
    );
  const section = (title: string, lines: string[]): string =>
    `${title}\n${(lines.length > 0 ? lines : ["none"]).map((line) => `  ${line}\n`).join("")}`;
  return (
    section("entry points", entryPoints) +
    section("scan", scan.findings.map(describeFinding)) +
    section("left after apply", apply.findings.map(describeFinding))
  );
}

/** Runs the real `apply` on a copy of the project. */
export async function migrate(before: Files, options: Options = {}): Promise<Migrated> {
  const cwd = temporaryFolder(before);
  const migration = await planMigration({ ...options, cwd });
  const [scan, apply] = [outcomeOf(migration, "scan").report, outcomeOf(migration, "apply").report];
  await writeMigration(migration, { force: true });
  const files = readFiles(cwd);
  const changed = Object.fromEntries(Object.entries(files).filter(([path, text]) => before[path] !== text));
  return { files, changed, scan, apply, report: describeReports(scan, apply) };
}
