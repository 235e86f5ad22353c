import { counted } from "../report/wording.ts";
import type { CheckRun, PlannedPackage, ReportedCheck, ReportedServer, ShownStart, UpgradeReport } from "./report.ts";
import { entryTitle } from "./shown.ts";

/** A sentence, in which backticks mark code. */
export interface Item {
  readonly message: string;
  readonly details?: readonly string[];
  readonly output?: string;
}

/** What the text and the Markdown report both say. */
export interface Section {
  readonly title: string;
  readonly items: readonly Item[];
}

const MAX_DETAILS = 12;
const MAX_DETAILS_OF_WARNING = 3;

function firstOf(details: readonly string[], limit: number): string[] {
  const omitted = details.length - limit;
  return [...details.slice(0, limit), ...(omitted > 0 ? [`and ${omitted} more, which --format json lists`] : [])];
}

const sentences = (title: string, all: readonly string[]): Section => ({
  title,
  items: all.map((message) => ({ message })),
});
const commands = (all: readonly string[]): string => all.map((command) => `\`${command}\``).join(", then ");
const startText = ({ command, url }: ShownStart): string => `\`${command}\`${url ? ` at ${url}` : ""}`;

function plannedEntry(entry: PlannedPackage["entryPoints"][number]): Item {
  const [first, ...others] = entry.starts;
  if (!first) return { message: `${entryTitle(entry)}: no command was found. Put one after --, with --url for HTTP.` };
  const { placeholders } = first;
  return {
    message: `${entryTitle(entry)}: ${startText(first)}, from ${first.source}`,
    details: [
      ...(placeholders.length > 0 ? [`Placeholders for ${placeholders.join(", ")}`] : []),
      ...others.map((start) => `If that fails: ${startText(start)}`),
    ],
  };
}

export function planSections(plan: readonly PlannedPackage[]): Section[] {
  return plan.map(({ package: root, manager, install, build, checks, formatter, entryPoints }) => ({
    title: `Plan for ${root === "." ? "this package" : root}, with ${manager}`,
    items: [
      { message: `Install: ${commands(install) || "no list of dependencies was found (--install)"}` },
      { message: `Build: ${commands(build) || "none was found (--build)"}` },
      ...Object.entries(checks).map(([name, command]) => ({ message: `Check ${name}: \`${command}\`` })),
      ...(Object.keys(checks).length === 0 ? [{ message: "Checks: none was found (--check)" }] : []),
      ...(formatter ? [{ message: `Format the changed files: \`${formatter}\`` }] : []),
      ...entryPoints.map(plannedEntry),
    ],
  }));
}

function runText({ result, tests, errors }: CheckRun): string {
  if (result === "timed-out") return "out of time";
  if (tests && (result === "passed" || tests.failed > 0))
    return `${tests.passed} passed${tests.failed > 0 ? `, ${tests.failed} failed` : ""}`;
  return errors ? counted(errors, "error") : result;
}

function beforeAndAfter({ before, after }: ReportedCheck): string {
  if (!after) return `${runText(before)} before, and not run again`;
  return runText(before) === runText(after)
    ? `${runText(after)} before and after`
    : `${runText(before)} before; ${runText(after)} after`;
}

function serverItem(server: ReportedServer): Item[] {
  const { result, verification, start } = server;
  if (!verification || !start || result === "failed") return [];
  const { serves, revision, exercise, checks } = verification;
  const eras = [serves.modern && revision, serves.legacy && "2025"].filter(Boolean).join(" and ");
  const passed = counted(checks.filter((check) => check.result === "pass").length, "check");
  const tools = exercise?.called
    ? ` ${exercise.called} of ${counted(exercise.tools, "tool")} called, ${exercise.reached} past validation, with ${counted(exercise.requests, "outgoing request")}.`
    : "";
  return [
    {
      message: `${entryTitle(server)} serves ${eras} clients as it served the old ones: ${passed} passed.${tools}`,
      details: [
        `Started with ${startText(start)}`,
        ...checks
          .filter((check) => check.result === "warn" && check.name !== "sticky-routing")
          .map(({ name, message, details = [] }) => {
            const examples = firstOf(details, MAX_DETAILS_OF_WARNING).join("; ");
            return `Warning from ${name}: ${message}${examples && ` (${examples})`}`;
          }),
      ],
    },
  ];
}

/** As in "31 of 34 tools called; 2 entry points; tests 212 before and after". */
function tally({ entryPoints, checks }: UpgradeReport): string {
  const verified = entryPoints.filter(({ result }) => result === "verified");
  // Entry points often serve the same tools, so they are not added up.
  const [most] = verified
    .flatMap(({ verification }) => verification?.exercise ?? [])
    .toSorted((a, b) => b.tools - a.tools);
  const passed = (stage: "before" | "after"): number =>
    checks.reduce((sum, check) => sum + (check[stage]?.tests?.passed ?? 0), 0);
  const [before, after] = [passed("before"), passed("after")];
  return [
    most?.called ? `${most.called} of ${counted(most.tools, "tool")} called` : "no tool exercised",
    `${verified.length < entryPoints.length ? `${verified.length} of ` : ""}${counted(entryPoints.length, "entry point")}`,
    ...(before + after === 0 ? [] : [`tests ${before} before and ${before === after ? "" : `${after} `}after`]),
  ].join("; ");
}

export function headline(report: UpgradeReport): string {
  return {
    planned: "Nothing was run or changed. Run again without --dry-run to carry this plan out.",
    unchanged: "Nothing is rewritten, so nothing was run.",
    stopped: "Stopped before the rewrite. Your files are as they were.",
    verified: `Verified: ${tally(report)}.`,
    restored: "Not verified, so the rewrite is undone. --keep leaves it to be mended by hand.",
    kept: "Not verified. The rewrite is kept, to be mended by hand.",
  }[report.status];
}

function shortened({ details = [], ...item }: Item): Item {
  return { ...item, details: firstOf(details, MAX_DETAILS) };
}

export function resultSections(report: UpgradeReport): Section[] {
  const { problems, checks, entryPoints, notProved, left, otherChanges, keptPatch, plan } = report;
  const check = (each: ReportedCheck): string =>
    `${each.name}${plan.length > 1 ? ` in ${each.package}` : ""} (\`${each.command}\`): ${beforeAndAfter(each)}`;
  const isOldWire = ({ kind }: (typeof problems)[number]): boolean => kind === "outdated-tests";
  return [
    { title: "Proved", items: entryPoints.flatMap(serverItem) },
    sentences("The project's checks", checks.map(check)),
    { title: "What failed", items: problems.filter((each) => !isOldWire(each)).map(shortened) },
    { title: "Tests of the old wire", items: problems.filter(isOldWire).map(shortened) },
    sentences("Not proved", notProved),
    sentences(
      "Also changed, by the install, the build or the checks",
      otherChanges.map((file) => `\`${file}\``),
    ),
    sentences("Left to do", [
      ...left,
      ...(keptPatch ? [`The rewrite's patch is kept, for \`git apply\`: ${keptPatch}`] : []),
    ]),
  ].filter(({ items }) => items.length > 0);
}
