import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { Failure } from "../core/failure.ts";
import { isIgnored, repositoryOf } from "./git.ts";
import { ancestors, isWithin, relativePath } from "./paths.ts";
import { decode } from "./saved-text.ts";
import { causeOf } from "./system-error.ts";

const MANIFESTS = ["package.json", "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "go.mod"];

const WORKSPACE_MARKS = {
  "package.json": /"workspaces"\s*:/,
  "pnpm-workspace.yaml": /^/,
  "go.work": /^/,
  "pyproject.toml": /^\s*\[tool\.uv\.workspace\]/m,
};

export interface ProjectRoot {
  /** The folder that holds the given paths, their packages and the workspace. Nothing outside it is written. */
  readonly root: string;
  /** The deepest folder that holds all the given paths. */
  readonly start: string;
  /** The given paths, relative to the root. */
  readonly targets: readonly string[];
  /** The top of the repository, unless there is none or it ignores the project. */
  readonly repository: string | undefined;
}

export function findProjectRoot(cwd: string, paths: readonly string[]): ProjectRoot {
  const targets = (paths.length > 0 ? paths : ["."]).map((path) => locate(cwd, path));
  const start = targets
    .map((target) => (statSync(target).isDirectory() ? target : dirname(target)))
    .reduce((common, next) => ancestors(common).find((folder) => isWithin(folder, next)) ?? common);

  const top = repositoryOf(start);
  const repository = top === start || (top && !isIgnored(start)) ? top : undefined;
  const around = foldersAround(start).filter((folder) => !top || isWithin(top, folder));
  const root = (repository ? around.findLast(holdsManifest) : nearestProject(around)) ?? start;
  return { root, start, repository, targets: targets.map((target) => relativePath(root, target)) };
}

function locate(cwd: string, path: string): string {
  const absolute = resolve(cwd, path);
  try {
    // A link to a file belongs to the package in which it lies.
    if (statSync(absolute).isDirectory()) return realpathSync(absolute);
    return join(realpathSync(dirname(absolute)), basename(absolute));
  } catch (error) {
    throw new Failure(`Cannot read ${path}: ${causeOf(error)}.`);
  }
}

/** A stray manifest in the home or temporary folder does not make everything in there one project. */
function foldersAround(start: string): string[] {
  const shared = [homedir(), tmpdir()].filter((folder) => existsSync(folder)).map((folder) => realpathSync(folder));
  return ancestors(start).filter((folder) => !shared.some((other) => isWithin(folder, other)));
}

/** With no repository to mark the project's edge, only a workspace is reason to look past the nearest manifest. */
function nearestProject(around: readonly string[]): string | undefined {
  return around.find(holdsWorkspace) ?? around.find(holdsManifest);
}

function holdsManifest(folder: string): boolean {
  return MANIFESTS.some((name) => existsSync(join(folder, name))) || holdsWorkspace(folder);
}

function holdsWorkspace(folder: string): boolean {
  return Object.entries(WORKSPACE_MARKS).some(([name, mark]) => {
    try {
      return mark.test(decode(readFileSync(join(folder, name))).text);
    } catch {
      return false;
    }
  });
}
