import { dirname, join } from "node:path";
import { Failure } from "../core/failure.ts";
import type { Report } from "../engine/report.ts";
import { prepareRollBack, type RollBack } from "../engine/roll-back.ts";
import { writeMigration } from "../engine/write-migration.ts";
import { keepRecordings } from "./keep.ts";
import { leftToDo, notProved } from "./limits.ts";
import { type Observation, observe, whyNothingStarts } from "./observe.ts";
import { type Evidence, prove, unproved } from "./prove.ts";
import type { Problem, UpgradeReport } from "./report.ts";
import { run, type Session } from "./session.ts";
import { format, install, type Leniency } from "./set-up.ts";
import { type SideEffects, watchSideEffects } from "./side-effects.ts";

export type Result = Omit<UpgradeReport, "plan">;

/** How far a run has come. */
interface Progress {
  readonly leniency: Leniency;
  observations: readonly Observation[];
  isRewritten: boolean;
}

const INTERRUPTED: Problem = { kind: "interrupted", message: "The run was interrupted." };

async function attempt(session: Session, progress: Progress, outdated: Report["outdatedTests"]): Promise<Evidence> {
  const { units, migration, signal, tell } = session;
  tell("Observing the old code");
  const notInstalled = await install(session, "before", units, progress.leniency);
  if (notInstalled) return unproved(session, [], [notInstalled]);
  const observations = (progress.observations = await observe(session));
  const notStarted = whyNothingStarts(observations, session);
  if (notStarted.length > 0) return unproved(session, observations, notStarted);

  tell("Rewriting");
  // Git was asked before anything ran.
  await writeMigration(migration, { force: true, signal });
  progress.isRewritten = true;
  const notReinstalled = await install(session, "after", units, progress.leniency);
  if (notReinstalled) return unproved(session, observations, [notReinstalled]);
  for (const { unit, formattable } of observations) await format({ session, unit, stage: "after" }, formattable);

  tell("Proving the result");
  return prove(session, observations, outdated);
}

/** The old sources would not run on the packages and the build that the rewrite left in the project. */
async function setUpAgain(session: Session, { leniency }: Progress): Promise<string[]> {
  const units = session.units.filter(({ toolchains }) => toolchains.before.worksInPlace);
  if (units.length === 0) return [];
  const byHand = [
    "Install and build again: the installed packages and the build output may still be those of the rewrite.",
  ];
  try {
    if (await install(session, "before", units, leniency)) return byHand;
    for (const unit of units) {
      for (const step of unit.toolchains.before.build)
        await run({ session, unit, stage: "before" }, step, session.settings.setupTimeout);
    }
    return [];
  } catch (error) {
    if (error instanceof Failure) return byHand;
    throw error;
  }
}

async function restore(
  session: Session,
  progress: Progress,
  rollBack: RollBack,
  effects: SideEffects,
): Promise<Pick<Result, "left" | "keptPatch">> {
  const { isRewritten } = progress;
  if (isRewritten) {
    session.tell("Restoring");
    await rollBack.rewrite();
  }
  await rollBack.lockfiles();
  const left = isRewritten ? await setUpAgain(session, progress) : [];
  await rollBack.lockfiles();
  if (!isRewritten && !effects.hasChangedTracked()) return { left };

  const patch = await rollBack.keepPatch();
  const copies = join(dirname(patch), "changed");
  if (effects.hasChangedTracked()) {
    effects.undo(copies);
    left.push(`Tracked files that changed during the run were put back too. Their copies are in ${copies}.`);
  }
  return { left, keptPatch: isRewritten ? patch : undefined };
}

/** Observes, rewrites and proves. Unless the proof holds or `keep` is set, the project ends as it began. */
export async function upgrade(session: Session, outdated: Report["outdatedTests"]): Promise<Result> {
  const rollBack = await prepareRollBack(session.migration);
  const effects = watchSideEffects(session);
  const progress: Progress = { leniency: new Set(), observations: [], isRewritten: false };
  let evidence: Evidence;
  try {
    evidence = await attempt(session, progress, outdated);
    session.signal.throwIfAborted();
  } catch (error) {
    if (!(error instanceof Failure)) {
      await restore(session, progress, rollBack, effects);
      throw error;
    }
    const problem: Problem = session.signal.aborted ? INTERRUPTED : { kind: "error", message: error.message };
    evidence = unproved(session, progress.observations, [problem]);
  }

  const isProved = evidence.problems.length === 0;
  const stays = progress.isRewritten && (isProved || session.settings.keep);
  const ending = stays
    ? { left: [...(isProved ? [] : keepRecordings(session, progress.observations)), ...leftToDo(session, evidence)] }
    : await restore(session, progress, rollBack, effects);
  effects.removeLitter();
  return {
    status: isProved ? "verified" : stays ? "kept" : progress.isRewritten ? "restored" : "stopped",
    ...evidence,
    notProved: stays ? notProved(session, progress.observations, evidence) : [],
    otherChanges: effects.list(),
    ...ending,
  };
}
