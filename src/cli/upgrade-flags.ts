import { type Command, Option } from "commander";
import { type ProjectFlags, withProjectFlags } from "./flags.ts";
import { collect, DEFAULT_SETUP_TIMEOUT_S, seconds, type ServerFlags, serverOptions } from "./verify-flags.ts";

export interface UpgradeFlags extends ProjectFlags, Omit<ServerFlags, "exercise"> {
  readonly dryRun?: boolean;
  readonly keep?: boolean;
  readonly confine?: boolean;
  readonly force?: boolean;
  readonly manager?: string;
  readonly install?: string;
  readonly build?: string;
  readonly check?: readonly string[];
  readonly formatter?: string;
  readonly env?: readonly string[];
  /** False for `--no-exercise`. */
  readonly exercise: boolean;
  readonly setupTimeout?: number;
  readonly checkTimeout?: number;
}

export const DEFAULT_CHECK_TIMEOUT_S = 300;

export function upgradeCommand(program: Command): Command {
  const upgrade = withProjectFlags(program.command("upgrade"))
    .description("install, observe, rewrite and prove a project, or restore it; this runs its code")
    .usage("[options] [paths...] [-- command...]")
    .option("--dry-run", "show the plan, and run nothing")
    .option("--keep", "leave a rewrite that is not proved, to mend it by hand")
    .option("--confine", "run all but the downloads in the sandbox, for code that you do not trust")
    .option("--force", "write outside git, and over uncommitted changes")
    .optionsGroup('Set-up (worked out by default; commands are for the shell, and "" means none):')
    .option("--manager <name>", "the package manager: npm, pnpm, yarn, bun, uv, poetry or pip")
    .option("--install <command>", "installs the dependencies and updates the lockfile")
    .option("--build <command>", "builds the server")
    .option("--check <name=command>", "adds or replaces a check: types, lint, format, tests; repeatable", collect)
    .option("--formatter <command>", "formats the files that are added to it")
    .option(
      "--setup-timeout <seconds>",
      `the limit on each install and build; ${DEFAULT_SETUP_TIMEOUT_S} by default`,
      seconds,
    )
    .option("--check-timeout <seconds>", `the limit on each check; ${DEFAULT_CHECK_TIMEOUT_S} by default`, seconds)
    .optionsGroup("The server (the words after -- start it):");
  upgrade.options.find(({ long }) => long === "--format")?.choices(["text", "markdown", "json"]);
  const own = [
    new Option("--env <name=value>", "a variable for the server and the checks; repeatable").argParser(collect),
    new Option("--no-exercise", "call no tool but those that --call names"),
  ];
  const shared = serverOptions().filter(({ long }) => long !== "--exercise" && long !== "--env");
  for (const option of [...shared, ...own]) upgrade.addOption(option);
  return upgrade.optionsGroup("Options:");
}
