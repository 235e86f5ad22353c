import { join } from "node:path";
import { Failure } from "../../core/failure.ts";
import { isCompiled } from "../../python/manifest/lines.ts";
import { lockedVersion } from "../../python/manifest/locks.ts";
import { allowsBelow } from "../../python/manifest/ranges.ts";
import { PYPI_SDKS } from "../../spec/pypi-sdks.ts";
import type { Step, ToolchainRequest } from "./ecosystem.ts";
import { type Folder, isOnPath, textAt, textsAt, valueAt } from "./folder.ts";
import { declaredRequirements, nameOfRequirement, type PythonPackage, pythonPackage } from "./python-package.ts";

export const PYTHON_MANAGERS = ["uv", "poetry", "pip"] as const;
type ManagerName = (typeof PYTHON_MANAGERS)[number];

/** The packages go into a new environment outside the project, so the user's own is never left half upgraded. */
export interface Installation extends ToolchainRequest {
  readonly own: PythonPackage;
  readonly environment: string;
}

const isWindows = process.platform === "win32";
export const binOf = (environment: string): string => join(environment, isWindows ? "Scripts" : "bin");

function uvWorkspaceOf(folder: Folder): Folder | undefined {
  const isWorkspace = (above: Folder): boolean => !!valueAt(pythonPackage(above).project, "tool", "uv", "workspace");
  return folder.upwards().find((above) => above.has("uv.lock") && (above === folder || isWorkspace(above)));
}

export function pythonManagerOf({ folder, manager, own }: Installation): ManagerName {
  const chosen = PYTHON_MANAGERS.find((name) => name === manager);
  if (chosen) return chosen;
  if (own.project && uvWorkspaceOf(folder)) return "uv";
  return folder.has("poetry.lock") || valueAt(own.project, "tool", "poetry", "dependencies") ? "poetry" : "pip";
}

/** Without a lockfile, `mcp>=1.2` would now install a version that the old code was not written for. */
function sdkHolds({ own, folder, stage, isSdkUnbounded }: Installation): string[] {
  if (stage === "after") return [];
  const declared = declaredRequirements(own).map((entry) => ({
    name: nameOfRequirement(entry),
    specifier: /[<>=~].*?(?=;|#|$)/.exec(entry)?.[0] ?? "",
  }));
  const [fastmcp, mcp] = ["fastmcp", "mcp"].map((sdk) => declared.find(({ name }) => name === sdk));
  const locked = folder.upwards().flatMap((above) => lockedVersion(above, "", "fastmcp") ?? [])[0];
  const isAbove = (major: string): boolean =>
    [fastmcp?.specifier ?? "", locked ? `>=${locked}` : ""].every((specifier) => allowsBelow(specifier, major));
  const ceiling = fastmcp && ["3", PYPI_SDKS.fastmcp.serves].find(isAbove);
  return [
    ...(ceiling ? [`fastmcp<${ceiling}`] : []),
    ...(mcp && isSdkUnbounded ? [`mcp<${PYPI_SDKS.mcp.serves}`] : []),
  ];
}

function download({ folder, environment, isConfined }: Installation, command: readonly string[]): Step {
  const env = { VIRTUAL_ENV: environment, UV_PROJECT_ENVIRONMENT: environment };
  const caveat = isConfined ? "Under --confine, a dependency that has no wheel cannot be installed." : undefined;
  return { command, cwd: folder.path, env, downloads: true, caveat };
}

export function createEnvironment(installation: Installation): Step {
  const { own, folder, environment, tools, isInstallGiven } = installation;
  // Outside the project, whose .python-version could name a program and whose venv.py would be run.
  const create = (...command: string[]): Step => ({
    command: [...command, environment],
    cwd: tools,
    downloads: true,
    isQuiet: true,
  });
  if (!isOnPath("uv")) return create(isWindows ? "python" : "python3", "-m", "venv");
  const pinned = /^\d+\.\d+/.exec(folder.read(".python-version")?.trim() ?? "")?.[0];
  const range = /^[<>=~][\d\s.,<>=~!*]+$/.exec(textAt(own.project, "project", "requires-python") ?? "")?.[0];
  const on = (wanted: string | undefined): Step =>
    create("uv", "venv", "--quiet", ...(isInstallGiven ? ["--seed"] : []), ...(wanted ? [`--python=${wanted}`] : []));
  return pinned ? { ...on(pinned), otherwise: on(range) } : on(range);
}

function pipInstall({ environment }: Installation, ...words: readonly string[]): string[] {
  const python = join(binOf(environment), "python");
  if (isOnPath("uv")) return ["uv", "pip", "install", `--python=${python}`, ...words];
  return [python, "-I", "-m", "pip", "install", ...words];
}

/** To install a source distribution is to run it. */
function downloadWithPip(installation: Installation, words: readonly string[]): Step {
  const wheelsOnly = installation.isConfined ? ["--only-binary=:all:"] : [];
  return download(installation, pipInstall(installation, ...wheelsOnly, ...words));
}

/** Its build backend runs the project's code, so under `--confine` that is downloaded first and run offline. */
function installItself(installation: Installation, { folder, project, isBuildable }: PythonPackage): Step[] {
  if (!isBuildable) return [];
  const words = ["--no-deps", "--editable", folder.path];
  if (!installation.isConfined) return [{ ...downloadWithPip(installation, words), mayFail: true }];
  const declared = textsAt(project, "build-system", "requires").filter((entry) => /^\w/.test(entry));
  const backend = [...(declared.length > 0 ? declared : ["setuptools"]), "editables"];
  const command = pipInstall(installation, "--no-build-isolation", "--no-index", ...words);
  return [
    { ...downloadWithPip(installation, backend), mayFail: true, isQuiet: true },
    { command, cwd: folder.path, mayFail: true },
  ];
}

function withPip(installation: Installation): Step[] {
  const { own, folder } = installation;
  const { dependencies, devDependencies, lists } = own;
  // A compiled list repeats the manifest, with the old SDK.
  const written = lists.filter((list) => dependencies.length === 0 || !isCompiled(folder.read(list) ?? ""));
  if (dependencies.length + written.length === 0) return [];
  const install = (words: readonly string[]): Step =>
    downloadWithPip(installation, [...words, ...sdkHolds(installation)]);
  const listed = written.map((list) => `--requirement=${list}`);
  const essential = dependencies.length > 0 ? dependencies : listed.slice(0, 1);
  const all = [...dependencies, ...devDependencies, ...listed];
  const otherwise = all.length > essential.length ? install(essential) : undefined;
  return [{ ...install(all), otherwise }, ...installItself(installation, own)];
}

function withUv(installation: Installation): Step[] {
  const { own, folder, environment, isConfined, stage } = installation;
  if (!isOnPath("uv"))
    throw new Failure("The project is locked with uv, which is not installed. Install it, or pass --manager pip.");
  const wanted = [...own.extras.map((extra) => `--extra=${extra}`), ...own.groups.map((group) => `--group=${group}`)];
  const confinement = isConfined ? ["--no-build", "--no-install-local"] : [];
  const sync = (...flags: string[]): Step =>
    download(installation, ["uv", "sync", `--python=${environment}`, ...wanted, ...confinement, ...flags]);
  // A lockfile that is out of date would be resolved anew, with the newest SDK.
  const holds = sdkHolds(installation);
  const hold = holds.length > 0 ? [downloadWithPip(installation, holds)] : [];
  const steps = [{ ...sync(), otherwise: stage === "before" ? sync("--frozen") : undefined }, ...hold];
  if (!isConfined) return steps;

  const workspace = uvWorkspaceOf(folder) ?? folder;
  const locals = [...(workspace.read("uv.lock") ?? "").matchAll(/^source = \{ editable = "([^"]+)"/gm)];
  const siblings = locals.map(([, path = ""]) => workspace.inner(path)).filter(({ path }) => path !== folder.path);
  return [
    ...steps,
    ...[...siblings.map((each) => pythonPackage(each)), own].flatMap((each) => installItself(installation, each)),
  ];
}

function withPoetry(installation: Installation): Step[] {
  const { own, isConfined, scratch } = installation;
  // A copy of its own, if need be: Poetry must not share an environment with the project.
  const tools = { ...installation, environment: join(scratch, "poetry") };
  const fetch = isOnPath("poetry") ? [] : [createEnvironment(tools), downloadWithPip(tools, ["poetry"])];
  const program = fetch.length > 0 ? join(binOf(tools.environment), "poetry") : "poetry";
  const poetry = (...words: string[]): Step => {
    const step = download(installation, [
      program,
      "--no-interaction",
      ...(isConfined ? ["--no-plugins"] : []),
      ...words,
    ]);
    return { ...step, env: { ...step.env, ...(isConfined && { POETRY_INSTALLER_ONLY_BINARY: ":all:" }) } };
  };
  const holds = sdkHolds(installation);
  return [
    ...fetch,
    // A project that keeps no lockfile gets one all the same: Poetry does not install without.
    poetry("lock"),
    poetry("install", "--no-root", ...own.extras.map((extra) => `--extras=${extra}`)),
    ...(holds.length > 0 ? [downloadWithPip(installation, holds)] : []),
    ...installItself(installation, own),
  ];
}

export function pythonInstall(manager: ManagerName, installation: Installation, undeclared: readonly string[]): Step[] {
  const steps = [
    ...{ uv: withUv, poetry: withPoetry, pip: withPip }[manager](installation),
    ...(undeclared.length > 0 ? [{ ...downloadWithPip(installation, undeclared), mayFail: true }] : []),
  ];
  return [...steps.filter(({ downloads }) => downloads), ...steps.filter(({ downloads }) => !downloads)];
}
