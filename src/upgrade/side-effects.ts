import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { checkOut, workingChanges } from "../disk/git.ts";
import { isWithin, relativePath } from "../disk/paths.ts";
import type { Session } from "./session.ts";

/** What the project's commands do to the files that git sees: lockfiles, committed build output, reports. */
export interface SideEffects {
  /** Those beside the rewrite, relative to the working directory. */
  list(): string[];
  removeLitter(): void;
  hasChangedTracked(): boolean;
  /** Puts back the tracked files that were clean. The user may have edited one meanwhile, so copies go in `keep`. */
  undo(keep: string): void;
}

export function watchSideEffects({ migration: { project, changes }, units }: Session): SideEffects {
  const { repository, root, cwd } = project;
  if (!repository) return { list: () => [], removeLitter() {}, hasChangedTracked: () => false, undo() {} };
  const known = new Set([
    ...workingChanges(repository).map(({ file }) => file),
    ...changes.map(({ file }) => relativePath(repository, join(root, file))),
  ]);
  const fresh = (): ReturnType<typeof workingChanges> =>
    workingChanges(repository).filter(({ file }) => !known.has(file) && isWithin(root, join(repository, file)));
  return {
    list: () => fresh().map(({ file }) => relativePath(cwd, join(repository, file))),
    hasChangedTracked: () => fresh().some(({ isTracked }) => isTracked),
    removeLitter() {
      for (const { file, isTracked } of fresh()) {
        const isLitter = !isTracked && units.some(({ ecosystem }) => ecosystem.litter?.test(file));
        if (isLitter) rmSync(join(repository, file), { recursive: true, force: true });
      }
    },
    undo(keep) {
      const tracked = fresh()
        .filter(({ isTracked }) => isTracked)
        .map(({ file }) => file);
      for (const file of tracked)
        if (existsSync(join(repository, file))) cpSync(join(repository, file), join(keep, file));
      checkOut(repository, tracked);
    },
  };
}
