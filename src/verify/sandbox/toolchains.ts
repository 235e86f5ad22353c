import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { ancestors, isWithin } from "../../disk/paths.ts";

/** What a command needs of this machine in order to run at all. */
export interface Toolchains {
  readonly readable: readonly string[];
  /** Tells tools where their files are, since the home folder is another. */
  readonly env: Readonly<Record<string, string>>;
}

const RUNTIMES = ["node", "npm", "npx", "pnpm", "yarn", "bun", "deno", "python", "python3", "uv", "poetry", "go"];
const MAX_LINKS = 16;

/** Downloaded tools and packages, by the variable that names their folder. None holds credentials. */
function stores(): Record<string, string> {
  const { GOPATH = join(homedir(), "go"), XDG_CACHE_HOME, XDG_DATA_HOME } = process.env;
  const cache = XDG_CACHE_HOME ?? join(homedir(), ".cache");
  return {
    GOMODCACHE: join(GOPATH.split(delimiter)[0] ?? "", "pkg/mod"),
    COREPACK_HOME: join(cache, "node/corepack"),
    POETRY_VIRTUALENVS_PATH: join(cache, "pypoetry/virtualenvs"),
    UV_PYTHON_INSTALL_DIR: join(XDG_DATA_HOME ?? join(homedir(), ".local/share"), "uv/python"),
    VOLTA_HOME: join(homedir(), ".volta"),
  };
}

/** These would try to download or to sync before they run anything. */
const OFFLINE = { UV_OFFLINE: "1", UV_NO_SYNC: "1", GOPROXY: "off", npm_config_update_notifier: "false" };

/** The user's own files, and not a tool's. */
export function isPersonal(folder: string): boolean {
  return isWithin(folder, homedir()) || folder === join(homedir(), ".local") || folder === "/tmp";
}

/** A program and each link on the way to its file. */
function linksFrom(program: string, left = MAX_LINKS): string[] {
  try {
    return left === 0 ? [] : [program, ...linksFrom(resolve(dirname(program), readlinkSync(program)), left - 1)];
  } catch {
    return [program, realpathSync(program)];
  }
}

/** The installation that a program belongs to, or else the program alone. */
function installationOf(program: string): string {
  const [inPackages] = /^.*?\/node_modules(?=\/)/.exec(program) ?? [];
  const [folder, prefix] = [basename(dirname(program)), dirname(dirname(program))];
  const isInstallation = folder === "shims" || (folder === "bin" && existsSync(join(prefix, "lib")));
  return inPackages ?? (isInstallation && !isPersonal(prefix) ? prefix : program);
}

/** `program` is the first word of the command. */
export function toolchainsFor(program: string, cwd: string, env: NodeJS.ProcessEnv): Toolchains {
  const around = ancestors(cwd);
  const searched = (env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  // A project may bring its own PATH, so only ours makes whole folders readable.
  const ours = (process.env.PATH ?? "").split(delimiter).filter((folder) => searched.includes(folder));
  const environments = [env.VIRTUAL_ENV ?? [], around.flatMap((each) => [join(each, ".venv"), join(each, "venv")])];
  const programs = [
    process.execPath,
    ...(program.includes("/") ? [resolve(cwd, program)] : []),
    ...searched.flatMap((folder) => [...RUNTIMES, basename(program)].map((name) => join(folder, name))),
    ...environments.flat().map((folder) => join(folder, "bin/python")),
  ].filter((path) => existsSync(path) && !existsSync(`${path}/`));
  const installations = programs.flatMap((path) => linksFrom(path)).map(installationOf);
  // A virtual environment's scripts run on an interpreter that lies elsewhere.
  const interpreters = installations.map((folder) => join(folder, "bin/python")).filter((path) => existsSync(path));
  const packages = around
    .map((folder) => join(folder, "node_modules"))
    .filter((path) => existsSync(path))
    .flatMap((path) => [path, realpathSync(path)].filter((each) => each.split("/").includes("node_modules")));
  const found = Object.entries(stores())
    .map(([name, folder]) => [name, process.env[name] ?? folder] as const)
    .filter(([, folder]) => existsSync(folder));
  return {
    readable: [
      ...ours,
      ...installations,
      ...interpreters.flatMap((path) => linksFrom(path)).map(installationOf),
      ...packages,
      ...found.map(([, folder]) => folder),
    ].filter((path) => !isPersonal(path)),
    env: { ...OFFLINE, ...Object.fromEntries(found) },
  };
}
