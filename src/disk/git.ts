import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ancestors } from "./paths.ts";

/** Inside a hook these name the repository relative to the hook's folder, which need not be ours. */
const HOOK_VARIABLES = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

/** Undefined if git is missing or fails. */
function git(folder: string, args: readonly string[]): string | undefined {
  // core.fsmonitor names a program to run, and a scan runs none of the project's.
  const { status, stdout } = spawnSync("git", ["-c", "core.fsmonitor=false", "--no-optional-locks", ...args], {
    cwd: folder,
    env: { ...process.env, ...HOOK_VARIABLES },
    encoding: "utf8",
    maxBuffer: Infinity,
    windowsHide: true,
  });
  return status === 0 ? stdout : undefined;
}

function records(output: string | undefined): string[] | undefined {
  return output?.split("\0").slice(0, -1);
}

/** The top of the working tree around a folder. */
export function repositoryOf(folder: string): string | undefined {
  return ancestors(folder).find((candidate) => existsSync(join(candidate, ".git")));
}

export function isIgnored(folder: string): boolean {
  return git(folder, ["check-ignore", "--quiet", "."]) !== undefined;
}

/** Tracked and untracked files that are not ignored, relative to the folder. */
export function listedByGit(folder: string): string[] | undefined {
  return records(git(folder, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]));
}

/** Those of the files whose content git could not bring back. Paths are relative to the top of the repository. */
export function uncommitted(repository: string, files: readonly string[]): string[] | undefined {
  const status = records(git(repository, ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"]));
  const index = records(git(repository, ["ls-files", "-z"]));
  if (!status || !index) return undefined;
  const changed = new Set(status.map((record) => record.slice("XY ".length)));
  const tracked = new Set(index);
  return files.filter((file) => changed.has(file) || !tracked.has(file));
}

/** The files that differ from the last commit. A new folder is one entry, which ends in "/". */
export function workingChanges(repository: string): { file: string; isTracked: boolean }[] {
  const status = records(git(repository, ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"]));
  return (status ?? []).map((record) => ({ file: record.slice("XY ".length), isTracked: !record.startsWith("??") }));
}

/** Gives the files their staged content. Unlike `git checkout`, it runs no hook. */
export function checkOut(repository: string, files: readonly string[]): void {
  if (files.length > 0) git(repository, ["checkout-index", "--force", "--", ...files]);
}
