import { randomUUID } from "node:crypto";
import { Failure } from "../core/failure.ts";
import type { Migration } from "../engine/migration.ts";
import { type Outcome, outcomeOf } from "../engine/outcome.ts";
import { prepareRollBack } from "../engine/roll-back.ts";
import { patchFolder, requireUndoable, writeMigration } from "../engine/write-migration.ts";
import { printable } from "../report/printable.ts";
import { record } from "../verify/recording.ts";
import type { VerifyReport } from "../verify/report.ts";
import { runSetup } from "../verify/setup.ts";
import type { Target } from "../verify/wire/target.ts";
import { Unreachable } from "../verify/wire/unreachable.ts";
import { verify } from "../verify/verify.ts";
import type { ApplyFlags } from "./apply.ts";
import { withInterrupt } from "./interrupt.ts";
import { planFromFlags, printReport, splitWords } from "./project-command.ts";
import { colourFor } from "./terminal.ts";
import { type ApplyVerifyFlags, DEFAULT_SETUP_TIMEOUT_S } from "./verify-flags.ts";
import { targetFrom } from "./verify-target.ts";
import { verifyText } from "./verify-text.ts";

type Flags = ApplyFlags & ApplyVerifyFlags;

interface Trial {
  readonly verification: VerifyReport;
  /** Set if the rewrite was undone. */
  readonly keptPatch?: string;
}

const tell = (line: string): void => void process.stderr.write(`${printable(line)}\n`);

function afterRollBack(migration: Migration, patch: string, setup: string | undefined): string {
  const installs = [...new Set(migration.packages.flatMap(({ install }) => install ?? []))].join(" && ");
  const reinstall = `The set-up may have installed and built the rewritten server. Run it again to get the old one back:\n  ${setup}`;
  const needsSetup = `The rewrite changes dependencies, and nothing installed them. Try --setup ${JSON.stringify(installs)}.`;
  return [
    "The rewrite is undone: every file that it changed is as it was, and so are the lockfiles.",
    `Its patch is kept, for "git apply" in ${patchFolder(migration)}:\n  ${patch}`,
    ...(setup ? [reinstall] : installs ? [needsSetup] : []),
  ].join("\n");
}

async function setUp(target: Target, { setup, setupTimeout = DEFAULT_SETUP_TIMEOUT_S }: Flags): Promise<void> {
  if (!setup) return;
  tell("Running the set-up.");
  await runSetup(setup, target, setupTimeout * 1000, process.stderr);
}

/** A fresh clone has nothing installed or built. */
async function settingUpIfNeeded<Result>(target: Target, flags: Flags, start: () => Promise<Result>): Promise<Result> {
  try {
    return await start();
  } catch (error) {
    if (!(error instanceof Unreachable) || !flags.setup) throw error;
    tell("The server does not start as it is.");
    await setUp(target, flags);
    return start();
  }
}

async function tryMigration(migration: Migration, target: Target, flags: Flags): Promise<Trial> {
  const { force, setup, maxToolTokens } = flags;
  if (migration.changes.length === 0) {
    tell("There is nothing to rewrite. Verifying the server as it is.");
    return { verification: (await settingUpIfNeeded(target, flags, () => verify(target, { maxToolTokens }))).report };
  }

  if (!force) requireUndoable(migration);
  const { all: rollBack } = await prepareRollBack(migration);
  tell("Observing the server before the rewrite.");
  const against = await settingUpIfNeeded(target, flags, () => record(target));
  await writeMigration(migration, { force, signal: target.signal });

  let verification: VerifyReport;
  try {
    await setUp(target, flags);
    tell("Verifying the rewritten server.");
    // The rewrite asks for this secret on every instance, and the user has had no chance to set it yet.
    const env = { MCP_STATE_KEY: randomUUID(), ...target.env };
    verification = (await verify({ ...target, env }, { against, maxToolTokens })).report;
    target.signal.throwIfAborted();
  } catch (error) {
    const undone = afterRollBack(migration, await rollBack(), setup);
    if (!(error instanceof Failure)) {
      tell(undone);
      throw error;
    }
    throw new Failure(`${target.signal.aborted ? "Interrupted." : error.message}\n${undone}`);
  }
  return { verification, keptPatch: verification.passed ? undefined : await rollBack() };
}

export async function runApplyVerify(words: readonly string[], flags: Flags): Promise<number> {
  const { paths, command } = splitWords(words);
  const reached = targetFrom(command, flags);
  if (command.length === 0 && !flags.setup) {
    throw new Failure(
      "A running server would not see the rewrite. Put its command after --, or restart it with --setup.",
    );
  }
  const migration = await planFromFlags(paths, flags);
  // Both read the files as they are now, and whatever can still fail in them does so before the write.
  const [applied, undone] = [outcomeOf(migration, "apply"), outcomeOf(migration, "dry-run")];

  const { legacy } = migration.project.options;
  const trial = await withInterrupt((signal) => tryMigration(migration, { ...reached, legacy, signal }, flags));
  const { verification, keptPatch } = trial;
  const { report, ...rest } = keptPatch ? undone : applied;
  const outcome: Outcome = { ...rest, report: { ...report, ...trial, passed: report.passed && verification.passed } };
  const status = await printReport(outcome, paths, flags);

  // Only the JSON report has room for the checks.
  if (flags.format !== "json") {
    const stream = flags.format === "text" && !flags.output ? process.stdout : process.stderr;
    stream.write(`\n${verifyText(verification, colourFor(stream))}`);
  }
  if (keptPatch) tell(`\n${afterRollBack(migration, keptPatch, flags.setup)}`);
  return status;
}
