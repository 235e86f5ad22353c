import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { relativePath } from "../../disk/paths.ts";
import type { Step, ToolchainRequest, Variables } from "./ecosystem.ts";
import { type Folder, isOnPath, textAt } from "./folder.ts";
import { nodePackage } from "./node-package.ts";

const LOCKFILES = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
} as const;

type ManagerName = keyof typeof LOCKFILES;
export const NODE_MANAGERS = Object.keys(LOCKFILES) as ManagerName[];

/** The major version of pnpm that writes each old version of its lockfile. */
const OLD_PNPM: Readonly<Record<string, string>> = { "5": "7", "6": "8" };
const VERSIONS = { pnpm: "10", yarn: "1", bun: "1", npm: "latest" };

/** Under CI these managers refuse to touch the lockfile, and corepack would add a line to package.json. */
export const MANAGER_SETTINGS: Variables = {
  COREPACK_ENABLE_AUTO_PIN: "0",
  YARN_ENABLE_IMMUTABLE_INSTALLS: "false",
  npm_config_update_notifier: "false",
};
/** Each of these would let the project's configuration name a program for the download to run. */
const NO_PROJECT_CODE: Variables = {
  npm_config_ignore_scripts: "true",
  npm_config_git: "git",
  npm_config_manage_package_manager_versions: "false",
  YARN_IGNORE_PATH: "1",
  YARN_RC_FILENAME: `.yarnrc-${randomUUID()}.yml`,
};

export interface Manager {
  readonly name: ManagerName;
  readonly isBerry: boolean;
  /** Its name, or the path of the copy that `fetch` downloads. */
  readonly program: string;
  readonly fetch: readonly Step[];
  readonly path: readonly string[];
}

const hasLockfile = (workspace: Folder, name: ManagerName): boolean =>
  LOCKFILES[name].some((file) => workspace.has(file));

/** How Yarn 2 and later lay packages out. */
export function linkerOf(workspace: Folder): string {
  return /^nodeLinker: *["']?(node-modules|pnpm)/m.exec(workspace.read(".yarnrc.yml") ?? "")?.[1] ?? "pnp";
}

function declaredBy(workspace: Folder): { name?: string; version?: string } {
  const field = textAt(nodePackage(workspace).manifest, "packageManager") ?? "";
  const [, name, version] = /^(\w+)@(\d+\.\d+\.\d+)/.exec(field) ?? [];
  return { name, version };
}

function versionOf(name: ManagerName, workspace: Folder): string {
  const declared = declaredBy(workspace);
  if (declared.name === name && declared.version) return declared.version;
  if (name === "yarn" && /^__metadata:/m.test(workspace.read("yarn.lock") ?? "")) return "4";
  const [, format = ""] = /^lockfileVersion: '?(\d+)/m.exec(workspace.read("pnpm-lock.yaml") ?? "") ?? [];
  return (name === "pnpm" && OLD_PNPM[format]) || VERSIONS[name];
}

function managerNamed(name: ManagerName, workspace: Folder, { tools, isConfined }: ToolchainRequest): Manager {
  const version = versionOf(name, workspace);
  const isBerry = name === "yarn" && Number.parseInt(version) > 1;
  // An installed pnpm or Yarn is often a shim that fetches the real one, which it cannot do in the sandbox.
  const isUsable = name === "npm" || (isOnPath(name) && (!isConfined || name === "bun"));
  if (isUsable) return { name, isBerry, program: name, fetch: [], path: [] };

  const prefix = join(tools, `${name}-${version}`);
  const bin = join(prefix, "node_modules/.bin");
  const wanted = `${isBerry ? "@yarnpkg/cli-dist" : name}@${version}`;
  const command = ["npm", "install", "--no-audit", "--no-fund", "--prefix", prefix, wanted];
  return { name, isBerry, program: join(bin, name), fetch: [{ command, cwd: tools, downloads: true }], path: [bin] };
}

export function managerOf(workspace: Folder, request: ToolchainRequest): Manager {
  const wanted = [request.manager, declaredBy(workspace).name].find((name) => name && Object.hasOwn(LOCKFILES, name));
  const name =
    NODE_MANAGERS.find((each) => (wanted ? each === wanted : hasLockfile(workspace, each))) ??
    (workspace.has("pnpm-workspace.yaml") ? "pnpm" : "npm");
  return managerNamed(name, workspace, request);
}

function installFlags({ name, isBerry }: Manager, isLocked: boolean, isConfined: boolean): string[] {
  if (isBerry) return isConfined ? ["--mode=skip-build"] : [];
  const flags = {
    npm: ["--include=dev", "--no-audit", "--no-fund"],
    pnpm: ["--no-frozen-lockfile", "--config.confirmModulesPurge=false", ...(isConfined ? ["--ignore-pnpmfile"] : [])],
    yarn: ["--non-interactive"],
    bun: [],
  }[name];
  // A project that keeps no lockfile is not given one.
  const noLockfile = { npm: "--no-package-lock", pnpm: "--no-lockfile", yarn: "--no-lockfile", bun: "--no-save" }[name];
  return [...flags, ...(isLocked ? [] : [noLockfile]), ...(isConfined ? ["--ignore-scripts"] : [])];
}

/** Undefined for Yarn 1, which locks only as it installs. */
function lockFlags({ name, isBerry }: Manager): string[] | undefined {
  if (name === "yarn") return isBerry ? ["--mode=update-lockfile"] : undefined;
  const flags = {
    npm: ["--package-lock-only", "--no-audit", "--no-fund"],
    pnpm: ["--lockfile-only", "--no-frozen-lockfile", "--ignore-pnpmfile"],
    bun: ["--lockfile-only"],
  }[name];
  return [...flags, "--ignore-scripts"];
}

export function installOf(
  manager: Manager,
  workspace: Folder,
  request: ToolchainRequest,
): { steps: Step[]; left: string[] } {
  const { folder, isConfined, stage } = request;
  const cwd = workspace.path;
  // Yarn's own cache is in the home folder, which the sandbox hides.
  const berry = { YARN_NODE_LINKER: linkerOf(workspace), YARN_GLOBAL_FOLDER: join(request.tools, "yarn") };
  const download = ({ program, isBerry }: Manager, flags: readonly string[]): Step => ({
    command: [program, "install", ...flags],
    cwd,
    env: { ...MANAGER_SETTINGS, ...(isConfined && NO_PROJECT_CODE), ...(isConfined && isBerry && berry) },
    downloads: true,
  });

  const flags = installFlags(manager, hasLockfile(workspace, manager.name), isConfined);
  if (manager.name === "pnpm" && cwd !== folder.path)
    flags.push("--filter", `{./${relativePath(cwd, folder.path)}}...`, "--filter", ".");
  const leniency = { npm: "--legacy-peer-deps", yarn: manager.isBerry ? "" : "--ignore-engines", pnpm: "", bun: "" }[
    manager.name
  ];
  const otherwise = leniency ? download(manager, [...flags, leniency]) : undefined;
  const rebuild = manager.name === "pnpm" || manager.isBerry ? manager.program : "npm";
  const steps: Step[] = [
    { ...download(manager, flags), otherwise },
    ...(isConfined ? [{ command: [rebuild, "rebuild"], cwd, mayFail: true }] : []),
  ];

  const left: string[] = [];
  for (const name of stage === "after" ? NODE_MANAGERS : []) {
    if (name === manager.name || !hasLockfile(workspace, name)) continue;
    const other = managerNamed(name, workspace, request);
    const locks = lockFlags(other);
    if (locks) steps.unshift(...[...other.fetch, download(other, locks)].map((step) => ({ ...step, mayFail: true })));
    else left.push(`Update yarn.lock, which ${manager.name} does not use, with \`yarn install\`.`);
  }
  return { steps, left };
}
