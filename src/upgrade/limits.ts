import { counted } from "../report/wording.ts";
import { HOW_TO_START, type Observation } from "./observe.ts";
import type { Evidence } from "./prove.ts";
import type { ReportedCheck, ReportedServer } from "./report.ts";
import type { Session } from "./session.ts";
import { entryTitle, shownEntry } from "./shown.ts";

function checkLimits({ name, command, before, after }: ReportedCheck): string[] {
  const title = `The ${name} check (\`${command}\`)`;
  if (after?.isRetry) return [`${title} did worse once after the rewrite, and not at a second try.`];
  if (before.result === "timed-out")
    return [`${title} ran out of time before the rewrite. --check-timeout gives it longer.`];
  if (before.result === "passed" || after?.result !== "failed") return [];
  if (before.tests?.passed) return [`${counted(before.tests.failed, "test")} failed before the rewrite already.`];
  const more = (after.errors ?? 0) - (before.errors ?? Infinity);
  return [
    `${title} failed before the rewrite already${more > 0 ? `, and now reports ${counted(more, "more error")}` : ""}.`,
  ];
}

function toolLimits(server: ReportedServer): string[] {
  const { tools = 0, reached = 0 } = server.verification?.exercise ?? {};
  if (reached >= tools) return [];
  return [
    `${entryTitle(server)}: for ${tools - reached} of ${counted(tools, "tool")}, no made-up call got past validation. Name calls with --call.`,
  ];
}

/** A failure's first line and the server's last. */
function gist(failure: string): string {
  const lines = failure.split("\n").map((line) => line.trim());
  const lastWords = lines.slice(1).findLast((line) => /error|exception/i.test(line));
  return [lines[0], lastWords && `It said: ${lastWords.slice(0, 200)}`].filter(Boolean).join(" ");
}

function startLimits({ unit, servers }: Observation): string[] {
  return servers.flatMap(({ server, recorded }) => {
    const title = entryTitle(shownEntry(unit, server));
    if (typeof recorded === "string")
      return `${title} was not tested, as it did not start before the rewrite. ${HOW_TO_START} ${gist(recorded)}`;
    if (!recorded.sandboxFailure) return [];
    return `${title} did not start in the sandbox, so it was verified outside it, with no tool called but those that you named. ${gist(recorded.sandboxFailure)}`;
  });
}

/** What the run does not show, a sentence each. */
export function notProved(
  session: Session,
  observations: readonly Observation[],
  { checks, entryPoints }: Evidence,
): string[] {
  const { settings, sandboxProblem } = session;
  const unexercised = settings.exercise === false ? "That was turned off." : sandboxProblem;
  const hasTests = checks.some(({ name, before }) => name === "tests" || before.tests);
  const wasExercised = entryPoints.some(({ verification }) => verification?.exercise?.called);
  return [
    ...observations.flatMap(startLimits),
    ...(unexercised
      ? [`No tool was called but those that you named. ${unexercised}`]
      : entryPoints.flatMap(toolLimits)),
    ...(wasExercised
      ? ["Tools ran against a stand-in for the network, so what they do with a real service's answers was not seen."]
      : []),
    ...checks.flatMap(checkLimits),
    ...(hasTests ? [] : ["No tests were found. --check tests=COMMAND names them."]),
  ];
}

/** What the maintainer has to do before and when the upgraded server is deployed. */
export function leftToDo({ units, migration }: Session, { entryPoints }: Evidence): string[] {
  const verifications = entryPoints.flatMap(({ verification }) => verification ?? []);
  const isHttp = verifications.some(({ transport }) => transport === "http");
  const remaining = migration.packages.flatMap((plan) => plan.remaining);
  const pinned = [
    ...new Set(remaining.filter(({ rule }) => rule === "session-affinity").map(({ file }) => `\`${file}\``)),
  ];
  return [
    ...new Set([
      ...units.flatMap(({ toolchains }) => toolchains.after.left ?? []),
      ...verifications.flatMap(({ checks }) =>
        checks
          .filter(({ name, result }) => name === "sticky-routing" && result === "warn")
          .map(({ message }) => message),
      ),
      ...(pinned.length > 0 ? [`Review the sticky routing in ${pinned.join(", ")}.`] : []),
      ...(isHttp ? ["Once it is deployed, test it through your proxy: `mcp-migrate verify --url URL`."] : []),
    ]),
  ];
}
