import { posix } from "node:path";
import type { Report } from "../engine/report.ts";
import type { Check } from "./ecosystems/ecosystem.ts";
import type { CheckRun, Problem, ReportedCheck } from "./report.ts";
import { type Place, run, stepText, tailOf } from "./session.ts";
import { errorCount, failedTests, testCounts } from "./test-output.ts";

/** A check, with what it did on the old code. */
export interface Observed {
  readonly name: string;
  readonly command: string;
  readonly run: CheckRun;
  readonly output: string;
}

const STATIC_CHECKS = ["build", "types", "lint", "format"];

/** The build is a check too: a compiler that reports errors may still write a server that runs. */
export function checksOf({ unit, stage }: Place): Check[] {
  const { build, checks } = unit.toolchains[stage];
  return [...build.map((step) => ({ ...step, name: "build" })), ...checks];
}

export async function runCheck(place: Place, check: Check): Promise<Observed> {
  const { settings, temporary, tell } = place.session;
  const { name } = check;
  const { code, timedOut, output } = await run(
    place,
    check,
    name === "build" ? settings.setupTimeout : settings.checkTimeout,
  );
  const result = timedOut ? "timed-out" : code === 0 ? "passed" : "failed";
  const tests = STATIC_CHECKS.includes(name) ? undefined : testCounts(output);
  const failed = result === "failed" && {
    errors: tests ? undefined : errorCount(output),
    failedTests: name === "tests" || tests ? failedTests(output) : [],
  };
  if (result !== "passed")
    tell(`    It ${result.replace("-", " ")}${place.stage === "before" ? ", before any change" : ""}.`);
  const ran: CheckRun = { result, tests, ...failed, output: result === "passed" ? undefined : tailOf(output) };
  return { name, command: stepText(check, place.unit, temporary), run: ran, output };
}

/** A test may fail by chance, so a suite that does worse is run again, and the better run counts. */
export async function rerunCheck(place: Place, check: Check, before: CheckRun): Promise<Observed> {
  const first = await runCheck(place, check);
  if (STATIC_CHECKS.includes(check.name) || first.run.result !== "failed" || !isWorse(before, first.run)) return first;
  const second = await runCheck(place, check);
  if (!isWorse(before, second.run)) return { ...second, run: { ...second.run, isRetry: true } };
  return (second.run.tests?.passed ?? 0) > (first.run.tests?.passed ?? 0) ? second : first;
}

export function newlyFailed({ before, after }: Pick<ReportedCheck, "before" | "after">): string[] {
  return (after?.failedTests ?? []).filter((name) => !before.failedTests?.includes(name));
}

/** A test that passed is a check that passed, also in a suite that did not. */
export function isWorse(before: CheckRun, after: CheckRun): boolean {
  if (after.result === "passed") return false;
  if (before.result === "passed") return true;
  return newlyFailed({ before, after }).length > 0 || (after.tests?.passed ?? 0) < (before.tests?.passed ?? 0);
}

/** Runners join a test's file, its groups and its title in their own ways. */
function isNamed(failed: string, { file, name }: Report["outdatedTests"][number]): boolean {
  const otherFile = /^\S+\.(?:py|[cm]?[jt]sx?)\b/.exec(failed)?.[0];
  return failed.includes(name) && (!otherFile || posix.basename(otherFile) === posix.basename(file));
}

/** The lines of a failed check that say most, which for a compiler are the new ones. */
function evidence(before: Observed, after: Observed): string {
  const withoutPlaces = (line: string): string => line.replaceAll(/\d+/g, "");
  const known = new Set(before.output.split("\n").map(withoutPlaces));
  return tailOf(
    after.output
      .split("\n")
      .filter((line) => !known.has(withoutPlaces(line)))
      .join("\n"),
  );
}

export function problemsOf(before: Observed, after: Observed, outdated: Report["outdatedTests"]): Problem[] {
  if (!isWorse(before.run, after.run)) return [];
  const failed = newlyFailed({ before: before.run, after: after.run });
  const oldWire = outdated.filter((test) => failed.some((name) => isNamed(name, test)));
  const others = failed.filter((name) => !oldWire.some((test) => isNamed(name, test)));
  const {
    name,
    command,
    run: { result },
  } = after;
  const was =
    before.run.result === "passed" ? "passed before the rewrite, and now" : "did better before the rewrite, and";
  const broken: Problem = {
    kind: "check",
    message: `The ${name} check (\`${command}\`) ${was} ${result === "timed-out" ? "runs out of time" : "fails"}.`,
    details: others,
    output: evidence(before, after),
  };
  const setApart: Problem = {
    kind: "outdated-tests",
    message:
      "Tests that rely on the 2025 wire or the old SDK now fail. Run again with --keep, and update them by hand.",
    details: oldWire.map((test) => `${test.file}:${test.line} ${test.name}: ${test.cause}`),
  };
  return [...(others.length > 0 || oldWire.length === 0 ? [broken] : []), ...(oldWire.length > 0 ? [setApart] : [])];
}
