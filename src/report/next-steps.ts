import { shellWord } from "../core/shell-word.ts";
import type { Report } from "../engine/report.ts";
import { blockersOf } from "./blockers.ts";

export interface Step {
  readonly command: string;
  readonly purpose: string;
}

export function nextSteps(report: Report, sameArguments: readonly string[]): Step[] {
  const again = (...words: string[]): string => ["mcp-migrate", ...words, ...sameArguments].map(shellWord).join(" ");
  const { command, changes, findings } = report;
  const steps: Step[] = [];

  if (report.keptPatch) return steps;
  if (changes.length > 0 && command === "scan")
    steps.push({ command: again("apply", "--dry-run"), purpose: "see the rewrite" });
  if (changes.length > 0 && command !== "apply")
    return [...steps, { command: again("apply"), purpose: "make the rewrite" }];

  if (!report.verification) steps.push(...installSteps(report), ...verifySteps(report));
  const blockers = blockersOf(report);
  const flag = blockers[0]?.flag;
  // The last of two values for one flag wins.
  if (flag) steps.push({ command: `${again("apply")} ${flag}`, purpose: "lift the first blocker" });
  const atBlockers = blockers.flatMap(({ places }) => places.flatMap((place) => place.findings));
  const error = [...atBlockers, ...findings.filter(({ refusal }) => !refusal)].find(
    ({ severity }) => severity === "error",
  );
  if (error) steps.push({ command: `mcp-migrate explain ${error.rule}`, purpose: "see how to fix it by hand" });
  return steps;
}

function installSteps({ packages }: Report): Step[] {
  const commands = packages.flatMap(({ root, install }) => {
    if (!install) return [];
    return root === "." ? install : `(cd ${shellWord(root.replace(/^-/, "./-"))} && ${install})`;
  });
  return [...new Set(commands)].map((command) => ({ command, purpose: "install the new dependencies" }));
}

function verifySteps({ packages }: Report): Step[] {
  const served = packages.flatMap(({ entryPoints }) => entryPoints).filter(({ verdict }) => verdict !== "blocked");
  const ways = served.map(({ transport }) =>
    transport === "http" || transport === "sse" ? "--url URL" : "-- COMMAND",
  );
  return [...new Set(ways)].map((way) => ({
    command: `mcp-migrate verify ${way}`,
    purpose: "test the running server",
  }));
}
