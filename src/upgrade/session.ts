import { delimiter } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { quote } from "shlex";
import { isWithin, relativePath } from "../disk/paths.ts";
import type { Migration } from "../engine/migration.ts";
import { type Ending, runConfined, runToEnd } from "../verify/index.ts";
import type { Step, Variables } from "./ecosystems/ecosystem.ts";
import { sharedFolders, type Stage, type Unit } from "./plan.ts";
import type { Settings } from "./settings.ts";

/** One run of `upgrade`. */
export interface Session {
  readonly migration: Migration;
  readonly settings: Settings;
  readonly units: readonly Unit[];
  /** It is removed at the end. */
  readonly temporary: string;
  /** Why servers cannot be confined here, if they cannot. */
  readonly sandboxProblem: string | undefined;
  readonly signal: AbortSignal;
  readonly tell: (line: string) => void;
}

/** Where a command runs. */
export interface Place {
  readonly session: Session;
  readonly unit: Unit;
  readonly stage: Stage;
}

const TAIL_LINES = 25;
const MAX_LINE = 300;
const DISTINCTIVE_LENGTH = 8;

export function commandText({ command }: Pick<Step, "command">, temporary: string): string {
  const quoted = (word: string): string => (/^[\w{}=]+$/.test(word) ? word : quote(word));
  const line = typeof command === "string" ? command : command.map(quoted).join(" ");
  return line.replaceAll(temporary, "$TMP");
}

/** The same, with its folder if that is another of the project's. */
export function stepText(step: Step, { folder }: Unit, temporary: string): string {
  const way = isWithin(temporary, step.cwd) ? "" : relativePath(folder.path, step.cwd);
  return (way && `cd ${quote(way)} && `) + commandText(step, temporary);
}

/** What a package's commands need on top of any environment. */
export function toolchainEnv({ unit, stage }: Place): Variables {
  const { path, env } = unit.toolchains[stage];
  return { ...env, PATH: [...path, process.env.PATH].join(delimiter) };
}

/** Runs a step to its end: in the sandbox under `--confine`, unless it is a download. */
export async function run(place: Place, step: Step, seconds: number): Promise<Ending> {
  const { session, unit, stage } = place;
  const { settings, temporary, signal, migration } = session;
  const { command, cwd, downloads } = step;
  if (!step.isQuiet) session.tell(`  $ ${stepText(step, unit, temporary)}`);

  const shell = typeof command === "string";
  const launch = { command: shell ? [command] : command, shell, cwd, timeoutMs: seconds * 1000, signal };
  // A download finds its programs on the user's PATH, where the project cannot put any.
  const own = downloads && !shell ? step.env : { ...toolchainEnv(place), ...settings.env, ...step.env };
  const { root, repository = root } = migration.project;
  const { cache, tools } = sharedFolders(temporary);
  const ending = await (settings.confine && !downloads
    ? runConfined({
        ...launch,
        env: { ...own },
        readable: [repository, tools],
        writable: [root, unit.scratch[stage], cache],
      })
    : runToEnd({ ...launch, env: { ...process.env, ...own } }));

  const secrets = Object.values(settings.env ?? {}).filter(({ length }) => length >= DISTINCTIVE_LENGTH);
  const output = secrets.reduce(
    (text, secret) => text.replaceAll(secret, "[hidden]"),
    stripVTControlCharacters(ending.output),
  );
  return { ...ending, output: output.replaceAll("\r\n", "\n") };
}

export function tailOf(output: string): string {
  const lines = output.split("\n").filter((line) => line.trim());
  return lines
    .slice(-TAIL_LINES)
    .map((line) => line.slice(0, MAX_LINE))
    .join("\n");
}
