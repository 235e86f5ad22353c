import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Failure, messageOf } from "../core/failure.ts";
import { bytesAt } from "../disk/journal.ts";
import { ancestors, isWithin } from "../disk/paths.ts";
import { type FileWrite, undoAll } from "../disk/write.ts";
import type { Migration } from "./migration.ts";
import { patchFolder, patchOfMigration, undoMigration } from "./write-migration.ts";

/** What an installer writes beside the packages that it installs. */
const INSTALLER_FILES = [
  "package.json",
  "package-lock.json",
  "npm-shrinkwrap.json",
  "yarn.lock",
  "pnpm-lock.yaml",
  "pnpm-workspace.yaml",
  "bun.lock",
  "bun.lockb",
  "deno.lock",
  "pyproject.toml",
  "requirements.txt",
  "uv.lock",
  "poetry.lock",
  "pdm.lock",
  "pixi.lock",
  "pylock.toml",
  "Pipfile.lock",
  "go.mod",
  "go.sum",
  "go.work.sum",
];

export interface RollBack {
  readonly rewrite: () => Promise<void>;
  /** Undoes what a set-up did to lockfiles and manifests. */
  readonly lockfiles: () => Promise<void>;
  /** Saves the rewrite as a patch, and returns its path. */
  readonly keepPatch: () => Promise<string>;
  /** The three in turn. */
  readonly all: () => Promise<string>;
}

async function undoing(undo: () => Promise<void>): Promise<void> {
  try {
    await undo();
  } catch (cause) {
    throw new Failure(`The rewrite failed, and undoing it did too: ${messageOf(cause)}\nSee "git status".`, { cause });
  }
}

async function lockfilesIn(folder: string): Promise<FileWrite[]> {
  const remember = async (file: string): Promise<FileWrite> => ({
    file,
    before: await bytesAt(join(folder, file)),
    after: undefined,
  });
  return Promise.all(INSTALLER_FILES.map(remember));
}

/** Call it before anything runs: even starting a server with `uv run` can write a lockfile. */
export async function prepareRollBack(migration: Migration): Promise<RollBack> {
  const { root, cwd } = migration.project;
  const top = patchFolder(migration);
  // A workspace keeps its lockfile above its packages.
  const starts = [cwd, ...migration.packages.map((each) => join(root, each.root))];
  const folders = new Set(starts.flatMap(ancestors).filter((folder) => folder === cwd || isWithin(top, folder)));
  const saved = await Promise.all([...folders].map(async (folder) => ({ folder, files: await lockfilesIn(folder) })));

  const rewrite = (): Promise<void> => undoing(() => undoMigration(migration));
  const lockfiles = async (): Promise<void> => {
    for (const { folder, files } of saved) await undoing(() => undoAll(folder, files));
  };
  const keepPatch = async (): Promise<string> => {
    // Outside the project, which is to be left exactly as it was.
    const patch = join(await mkdtemp(join(tmpdir(), "mcp-migrate-")), "rewrite.patch");
    await writeFile(patch, patchOfMigration(migration));
    return patch;
  };
  return { rewrite, lockfiles, keepPatch, all: () => rewrite().then(lockfiles).then(keepPatch) };
}
