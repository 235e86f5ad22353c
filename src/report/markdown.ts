import { withLf } from "../disk/saved-text.ts";
import type { Outcome } from "../engine/outcome.ts";
import type { Report, ReportedFinding, ReportedPackage } from "../engine/report.ts";
import { patchOfMigration } from "../engine/write-migration.ts";
import { acceptanceHint, type Blocker, blockersOf, planHeading, waitingSentence } from "./blockers.ts";
import type { Presentation } from "./formats.ts";
import { code, codeBlock, prose } from "./markdown-text.ts";
import { nextSteps } from "./next-steps.ts";
import { oneLine } from "./printable.ts";
import {
  ACCEPTED,
  entryVerdictWords,
  fileAndLine,
  outdatedTestsHeading,
  summaryLine,
  transportName,
  UNUSED_BASELINE,
  unusedBaselineLines,
  verdictWords,
} from "./wording.ts";

const SUMMARY_BYTES = 1_000_000;

/** A job summary after `scan`, and the body of a pull request after `apply`. */
export function markdownReport({ report, migration }: Outcome, { sameArguments, verbose }: Presentation): string {
  const { command, revision, changes } = report;
  const isScan = command === "scan";
  const notes = isScan ? [] : [...new Set(report.packages.flatMap((one) => one.notes))];
  const steps = nextSteps(report, sameArguments).map((step) => `${oneLine(step.command)}  # ${step.purpose}`);
  const patch = command === "dry-run" ? withLf(patchOfMigration(migration).toString()) : "";
  const unused = unusedBaselineLines(report).map((line) => `- ${code(line)}`);
  const blockers = blockersOf(report);
  const unblocked = report.findings.filter(({ refusal }) => !refusal);

  const parts = [
    `## ${isScan ? "Readiness for" : "Migration to"} MCP ${revision}`,
    summaryLine(report),
    report.packages.flatMap((one) => packageItem(one, report)).join("\n"),
    blockers.length > 0 ? `### ${planHeading(blockers)}` : "",
    ...blockers.map((blocker, index) => blockerSection(blocker, index + 1, verbose ?? false)),
    section("Changes", isScan ? [] : changes.map(({ file, created }) => `- ${code(file)}${created ? " (new)" : ""}`)),
    section(
      "For the reviewer",
      notes.map((note) => `- Note: ${prose(note)}`),
    ),
    section(isScan ? "Findings" : "What is left", unblocked.map(findingItem)),
    section(
      outdatedTestsHeading(report),
      report.outdatedTests.map((test) => `- ${code(fileAndLine(test))} ${code(test.name)}: ${prose(test.cause)}`),
    ),
    section(
      ACCEPTED,
      report.accepted.map((one) => `- ${code(fileAndLine(one))} ${code(one.reason)}: ${prose(one.justification)}`),
    ),
    section("Baseline", unused.length > 0 ? [UNUSED_BASELINE, "", ...unused] : []),
    section("Next", steps.length > 0 ? [codeBlock(steps.join("\n"), "sh")] : []),
    patch && `<details><summary>Patch</summary>\n\n${codeBlock(patch, "diff")}\n\n</details>`,
  ];
  const text = `${parts.filter(Boolean).join("\n\n")}\n`;
  return isScan ? withinSummaryLimit(text) : text;
}

/** GitHub drops a job summary of more than 1 MiB. The verdicts and the plan come first, so the end is what goes. */
function withinSummaryLimit(text: string): string {
  if (Buffer.byteLength(text) <= SUMMARY_BYTES) return text;
  const head = Buffer.from(text).subarray(0, SUMMARY_BYTES).toString();
  // An item's start is never inside a code block.
  return `${head.slice(0, head.lastIndexOf("\n- "))}\n\nThe rest is left out. \`--format json\` has every finding.\n`;
}

function section(title: string, lines: readonly string[]): string {
  return lines.length === 0 ? "" : `### ${title}\n\n${lines.join("\n")}`;
}

function packageItem({ name, root, verdict, entryPoints }: ReportedPackage, report: Report): string[] {
  const title = name && root !== "." ? `${code(name)} in ${code(root)}` : code(name || root);
  return [
    `- Package ${title}: **${verdictWords(verdict, report)}**`,
    ...entryPoints.map(
      (entry) =>
        `  - ${transportName(entry)} at ${code(fileAndLine(entry))}: ${prose(entryVerdictWords(entry, report))}`,
    ),
  ];
}

function findingItem(finding: ReportedFinding): string {
  const { severity, rule, message, fixable } = finding;
  const fate = fixable ? " _`apply` fixes this._" : "";
  return `- **${severity}** ${code(rule)} at ${code(fileAndLine(finding))}: ${prose(message)}${fate}`;
}

function blockerSection(blocker: Blocker, number: number, verbose: boolean): string {
  const { title, advice, example, places, waiting } = blocker;
  const items = places.flatMap(({ refusal, findings }) => [
    `- ${code(fileAndLine(refusal))}: ${prose(refusal.detail)}`,
    ...findings.map((finding) => `  ${findingItem(finding)}`),
  ]);
  return [
    `#### ${number}. Blocked by ${prose(title)}`,
    items.join("\n"),
    prose(advice),
    example && codeBlock(example),
    ...acceptanceHint(blocker).map(prose),
    waiting.length > 0 && waitingSentence(blocker, verbose),
    verbose && waiting.map(findingItem).join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}
