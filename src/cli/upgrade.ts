import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Failure } from "../core/failure.ts";
import type { Migration } from "../engine/migration.ts";
import { type Outcome, outcomeOf } from "../engine/outcome.ts";
import { requireUndoable } from "../engine/write-migration.ts";
import { prose } from "../report/markdown-text.ts";
import { markdownReport } from "../report/markdown.ts";
import { printable, printableJson } from "../report/printable.ts";
import { textReport } from "../report/text.ts";
import { REVISION } from "../spec/revision.ts";
import { HOW_TO_START } from "../upgrade/observe.ts";
import { planUpgrade } from "../upgrade/plan.ts";
import type { UpgradeReport } from "../upgrade/report.ts";
import type { Settings } from "../upgrade/settings.ts";
import { shownPlan } from "../upgrade/shown.ts";
import { upgrade } from "../upgrade/upgrade.ts";
import { headline, planSections, resultSections } from "../upgrade/wording.ts";
import { requireSandbox, sandboxProblem } from "../verify/index.ts";
import { withInterrupt } from "./interrupt.ts";
import { planFromFlags, sameArguments, saveOutput, splitWords } from "./project-command.ts";
import { colourFor } from "./terminal.ts";
import type { UpgradeFlags } from "./upgrade-flags.ts";
import { settingsFrom } from "./upgrade-settings.ts";
import { sectionsAsMarkdown, sectionsAsText } from "./upgrade-text.ts";

const NOT_RUN = { problems: [], checks: [], entryPoints: [], notProved: [], left: [], otherChanges: [] };

const tell = (line: string): void => void process.stderr.write(`${printable(line)}\n`);

function confinement({ confine, exercise }: Settings, problem: string | undefined): string {
  if (confine) return "All but the downloads runs in the sandbox.";
  const servers = problem
    ? `No tool is called. ${problem}`
    : exercise === false
      ? "No tool is called."
      : "Tools are called in the sandbox only.";
  return `These commands run the project's code with your rights; --confine prevents that. ${servers}`;
}

async function carryOut(
  migration: Migration,
  settings: Settings,
  flags: UpgradeFlags,
  outcome: Outcome,
  temporary: string,
): Promise<UpgradeReport> {
  if (migration.changes.length === 0) return { status: "unchanged", plan: [], ...NOT_RUN };
  const units = planUpgrade(migration, settings, temporary);
  const plan = shownPlan(units, temporary);
  const problem = sandboxProblem();
  if (flags.dryRun) return { status: "planned", plan, ...NOT_RUN, confinement: confinement(settings, problem) };

  process.stderr.write(`${sectionsAsText(planSections(plan), colourFor(process.stderr)).join("\n\n")}\n\n`);
  if (!units.some(({ servers }) => servers.some(({ starts }) => starts.length > 0)))
    throw new Failure(`No way to start the server was found, so a rewrite could not be proved. ${HOW_TO_START}`);
  if (settings.confine) requireSandbox();
  if (!flags.force) requireUndoable(migration);
  tell(`${confinement(settings, problem)}\n`);
  const result = await withInterrupt((signal) =>
    upgrade(
      { migration, settings, units, temporary, sandboxProblem: problem, signal, tell },
      outcome.report.outdatedTests,
    ),
  );
  tell("");
  return { plan, ...result };
}

function render(result: UpgradeReport, outcome: Outcome, paths: readonly string[], flags: UpgradeFlags): string {
  const { status, plan, keptPatch } = result;
  if (flags.format === "json")
    return printableJson({ ...outcome.report, command: "upgrade", keptPatch, upgrade: result });

  const colour = colourFor(flags.output ? undefined : process.stdout);
  const presentation = { colour, sameArguments: sameArguments(paths, flags), verbose: flags.verbose };
  const showsRewrite = status === "verified" || status === "kept" || status === "unchanged";
  const sections = status === "planned" ? planSections(plan) : resultSections(result);
  const files =
    status === "planned"
      ? [
          {
            title: "Rewrite",
            items: outcome.report.changes.map(({ file, created }) => ({
              message: `\`${file}\`${created ? " (new)" : ""}`,
            })),
          },
        ]
      : [];
  const closing = result.confinement ? [result.confinement] : [];
  if (flags.format === "text") {
    const rewrite = showsRewrite ? [textReport(outcome, presentation).trimEnd()] : [];
    return `${[...rewrite, ...sectionsAsText([...sections, ...files], colour), ...closing, colour.bold(headline(result))].join("\n\n")}\n`;
  }
  const [, ...rewrite] = showsRewrite ? markdownReport(outcome, presentation).trimEnd().split("\n\n") : [];
  const parts = [
    `## Migration to MCP ${REVISION}`,
    `**${prose(headline(result))}**`,
    ...rewrite,
    ...sectionsAsMarkdown([...sections, ...files]),
    ...closing.map(prose),
  ];
  return `${parts.join("\n\n")}\n`;
}

export async function runUpgrade(words: readonly string[], flags: UpgradeFlags): Promise<number> {
  const { paths, command } = splitWords(words);
  const migration = await planFromFlags(paths, flags);
  const settings = settingsFrom(command, flags, migration.project.config);
  // Both read the files as they are now, and whatever can still fail does so before anything runs.
  const [applied, undone] = [outcomeOf(migration, "apply"), outcomeOf(migration, "dry-run")];
  if (flags.output) saveOutput(flags.output, "", "a");

  const temporary = realpathSync(mkdtempSync(join(tmpdir(), "mcp-migrate-upgrade-")));
  const result = await carryOut(migration, settings, flags, flags.keep ? applied : undone, temporary).finally(() =>
    rmSync(temporary, { recursive: true, force: true }),
  );

  const { status, problems } = result;
  const isDone = status === "verified" || status === "planned" || status === "unchanged";
  const outcome = status === "verified" || status === "kept" ? applied : undone;
  const passed = isDone && outcome.report.passed;
  const verification = status === "planned" || status === "unchanged" ? undefined : { passed: status === "verified" };
  const text = render(result, { ...outcome, report: { ...outcome.report, passed, verification } }, paths, flags);
  if (flags.output) saveOutput(flags.output, text);
  else process.stdout.write(text);

  const obstacles = problems.filter(({ kind }) => status === "stopped" || kind === "interrupted" || kind === "error");
  for (const { message } of obstacles) tell(`error: ${message}`);
  return obstacles.length > 0 ? 2 : passed ? 0 : 1;
}
