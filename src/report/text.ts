import type { ChalkInstance } from "chalk";
import type { Outcome } from "../engine/outcome.ts";
import type { Place, Report, ReportedFinding, ReportedPackage } from "../engine/report.ts";
import { acceptanceHint, type Blocker, blockersOf, planHeading, waitingSentence } from "./blockers.ts";
import { codeFrame } from "./code-frame.ts";
import type { Presentation } from "./formats.ts";
import { nextSteps } from "./next-steps.ts";
import { oneLine, printable } from "./printable.ts";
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

const SEVERITY_COLOURS = { error: "red", warning: "yellow", note: "cyan" } as const;
const VERDICT_COLOURS = {
  ready: "green",
  migrates: "green",
  partial: "yellow",
  blocked: "red",
  unknown: "cyan",
} as const;

/** Of a blocker's places, so many are shown with their code. */
const FRAMED_PLACES = 3;

interface Page extends Presentation {
  readonly textAt: Outcome["textAt"];
}

export function textReport({ report, textAt }: Outcome, presentation: Presentation): string {
  const page: Page = { ...presentation, textAt };
  const { colour, sameArguments } = presentation;
  const blockers = blockersOf(report);
  const steps = nextSteps(report, sameArguments);
  const width = Math.max(...steps.map(({ command }) => command.length));

  const blocks = [
    report.packages.flatMap((one) => verdictLines(colour, one, report)),
    blockers.length > 0 ? [colour.bold(planHeading(blockers))] : [],
    ...blockers.map((blocker, index) => blockerBlock(page, blocker, index + 1)),
    ...report.findings.filter(({ refusal }) => !refusal).map((finding) => findingBlock(page, finding)),
    listed(UNUSED_BASELINE, unusedBaselineLines(report)),
    listed(
      `${ACCEPTED}:`,
      report.accepted.map((one) => `${fileAndLine(one)} ${one.reason}: ${one.justification}`),
    ),
    changedFiles(report),
    ...report.packages.map((one) => notesBlock(one, report)),
    listed(
      `${outdatedTestsHeading(report)}:`,
      report.outdatedTests.map((test) => `${fileAndLine(test)} "${test.name}": ${test.cause}`),
    ),
    [colour.bold(summaryLine(report))],
    listed(
      "Next:",
      steps.map(({ command, purpose }) => `${command.padEnd(width)}  # ${purpose}`),
    ),
  ];
  return `${blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}

function listed(heading: string, items: readonly string[]): string[] {
  return items.length === 0 ? [] : [heading, ...items.map((item) => `  ${oneLine(item)}`)];
}

function headline({ colour }: Page, { severity, rule, message }: ReportedFinding): string {
  return `${colour[SEVERITY_COLOURS[severity]].bold(`${severity}[${rule}]`)}: ${colour.bold(oneLine(message))}`;
}

function findingBlock(page: Page, finding: ReportedFinding): string[] {
  const { colour } = page;
  const { severity, fixable } = finding;
  const lines = [headline(page, finding), ...placeLines(page, finding, colour[SEVERITY_COLOURS[severity]])];
  if (fixable) return [...lines, `  = ${colour.green("apply fixes this")}`];
  return severity === "note" ? lines : [...lines, "  = apply leaves this to you"];
}

function placeLines({ colour, textAt }: Page, place: Place, tint: ChalkInstance): string[] {
  const arrow = `  ${colour.dim("-->")} ${oneLine(fileAndLine(place))}:${place.column}`;
  return [arrow, ...codeFrame(textAt(place), place, tint.bold).map((line) => `  ${line}`)];
}

function blockerBlock(page: Page, blocker: Blocker, number: number): string[] {
  const { colour, verbose = false } = page;
  const { title, advice, example, places, waiting } = blocker;
  const framed = verbose ? places : places.slice(0, FRAMED_PLACES);
  const sample = example ? printable(example).trimEnd().split("\n") : [];
  return [
    colour.yellow.bold(`${number}. Blocked by ${title}`),
    ...framed.flatMap(({ refusal, findings }) => [
      ...new Set(findings.map((finding) => `  ${headline(page, finding)}`)),
      ...placeLines(page, refusal, colour.yellow),
      `  = ${oneLine(refusal.detail)}`,
    ]),
    ...places
      .slice(framed.length)
      .map(({ refusal }) => `  ${colour.dim("-->")} ${oneLine(`${fileAndLine(refusal)}: ${refusal.detail}`)}`),
    `  = help: ${advice}`,
    ...sample.map((line) => colour.dim(`      ${line}`.trimEnd())),
    ...acceptanceHint(blocker).map((hint) => `  = ${oneLine(hint)}`),
    ...(waiting.length > 0 ? [`  = ${waitingSentence(blocker, verbose)}`] : []),
    ...(verbose ? waiting : []).map((one) => `      ${oneLine(fileAndLine(one))}: ${headline(page, one)}`),
  ];
}

function changedFiles({ command, changes }: Report): string[] {
  if (command === "scan") return [];
  const files = changes.map(({ file, created }) => `${created ? "created " : "modified"}  ${file}`);
  return listed(command === "apply" ? "Changed:" : "Would change:", files);
}

function titleOf({ name, root }: ReportedPackage): string {
  return oneLine([name, root === "." ? "" : `in ${root}`].filter(Boolean).join(" ") || "in this folder");
}

function verdictLines(colour: ChalkInstance, one: ReportedPackage, report: Report): string[] {
  const { verdict, entryPoints, movesWith } = one;
  const tint = (kind: ReportedPackage["verdict"]): ChalkInstance =>
    kind === "migrates" && report.command !== "apply" ? colour.yellow : colour[VERDICT_COLOURS[kind]];
  return [
    `${colour.bold(`Package ${titleOf(one)}`)}: ${tint(verdict)(verdictWords(verdict, report))}`,
    ...entryPoints.map((entry) => {
      const words = tint(entry.verdict)(entryVerdictWords(entry, report));
      return `  ${transportName(entry)} at ${oneLine(fileAndLine(entry))}: ${words}`;
    }),
    ...(movesWith && verdict !== "ready" ? [`  moves together with the package in ${oneLine(movesWith)}`] : []),
  ];
}

function notesBlock(one: ReportedPackage, { command, packages }: Report): string[] {
  // A scan has findings to show; what the rewrite will do is told with the rewrite.
  if (command === "scan" && (one.verdict === "migrates" || one.verdict === "partial")) return [];
  return listed(
    packages.length > 1 ? `Notes on the package ${titleOf(one)}:` : "Notes:",
    one.notes.map((note) => `- ${note}`),
  );
}
