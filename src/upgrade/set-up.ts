import { mkdirSync } from "node:fs";
import type { Step } from "./ecosystems/ecosystem.ts";
import { sharedFolders, type Stage, type Unit } from "./plan.ts";
import type { Problem } from "./report.ts";
import { commandText, type Place, run, type Session, tailOf } from "./session.ts";

/** The steps of the old code that failed, and whose `otherwise` was run in their place. */
export type Leniency = Set<string>;

async function runStep(place: Place, step: Step, leniency: Leniency): Promise<Problem | undefined> {
  const { session, stage, unit } = place;
  const { code, how, output, timedOut } = await run(place, step, session.settings.setupTimeout);
  if (code === 0) return undefined;

  const key = JSON.stringify([unit.shown, step.command.slice(0, 2)]);
  if (step.otherwise && !timedOut && (stage === "before" || leniency.has(key))) {
    leniency.add(key);
    return runStep(place, step.otherwise, leniency);
  }
  if (step.mayFail) {
    if (!step.isQuiet) session.tell(`    It ${how}. Going on without it.`);
    return undefined;
  }
  const version = stage === "before" ? "old" : "rewritten";
  const hint = timedOut
    ? " --setup-timeout gives it longer."
    : stage === "before"
      ? " Pass --install with a command that works."
      : "";
  const caveat = step.caveat && !timedOut ? ` ${step.caveat}` : "";
  return {
    kind: "install",
    message: `The ${version} code does not install: \`${commandText(step, session.temporary)}\` ${how}.${caveat}${hint}`,
    output: tailOf(output),
  };
}

/** Installs each package. A workspace that several share is installed once. */
export async function install(
  session: Session,
  stage: Stage,
  units: readonly Unit[],
  leniency: Leniency,
): Promise<Problem | undefined> {
  const done = new Set<string>();
  for (const unit of units) {
    for (const folder of [unit.scratch[stage], ...Object.values(sharedFolders(session.temporary))])
      mkdirSync(folder, { recursive: true });
    const { prepare = [], install: steps } = unit.toolchains[stage];
    for (const step of [...prepare, ...steps]) {
      const key = JSON.stringify(step);
      if (done.has(key)) continue;
      done.add(key);
      const problem = await runStep({ session, unit, stage }, step, leniency);
      if (problem) return problem;
    }
  }
  return undefined;
}

function changedFiles(unit: Unit, handles: RegExp): Unit["changed"] {
  return unit.changed.filter(({ file }) => handles.test(file));
}

async function passes(
  place: Place,
  words: readonly string[],
  files: readonly string[],
  isQuiet: boolean,
): Promise<boolean> {
  const command = [...words, ...files.map((file) => (file.startsWith("-") ? `./${file}` : file))];
  const { code } = await run(
    place,
    { command, cwd: place.unit.folder.path, isQuiet },
    place.session.settings.checkTimeout,
  );
  return code === 0;
}

/** The changed files to format. One that its owner never formatted would change from top to bottom, and is left. */
export async function formattable(place: Place): Promise<string[]> {
  const { formatter } = place.unit.toolchains.before;
  if (!formatter) return [];
  const all = changedFiles(place.unit, formatter.handles);
  const old = all.filter(({ isNew }) => !isNew).map(({ file }) => file);
  const unformatted = new Set<string>();
  if (formatter.check && old.length > 0 && !(await passes(place, formatter.check, old, true))) {
    for (const file of old)
      if (old.length === 1 || !(await passes(place, formatter.check, [file], true))) unformatted.add(file);
  }
  return all.map(({ file }) => file).filter((file) => !unformatted.has(file));
}

export async function format(place: Place, files: readonly string[]): Promise<void> {
  const { formatter } = place.unit.toolchains.after;
  if (!formatter || files.length === 0 || (await passes(place, formatter.write, files, false))) return;
  place.session.tell("    It failed. Going on with the files as they are.");
}
