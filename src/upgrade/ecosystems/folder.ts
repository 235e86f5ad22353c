import { existsSync } from "node:fs";
import { delimiter, join, posix } from "node:path";
import { Failure, messageOf } from "../../core/failure.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { folderOf, isUnder } from "../../disk/paths.ts";
import { isRecord } from "../../engine/json-file.ts";

/** A folder of a snapshot. Its files are named relative to it. */
export interface Folder {
  /** An absolute path. */
  readonly path: string;
  files(): string[];
  /** Also true of a file that git ignores. */
  has(file: string): boolean;
  /** Nothing here is rewritten, so a lossy reading of a file in an old encoding will do. */
  read(file: string): string | undefined;
  inner(folder: string): Folder;
  /** It and the folders around it, nearest first, as far as the project's root. */
  upwards(): Folder[];
}

export function folderIn(snapshot: Snapshot, root: string, folder: string): Folder {
  const named = (file: string): string => posix.join(folder, file).replace(/^\.$/, "");
  const self: Folder = {
    path: join(root, folder),
    files: () =>
      snapshot.paths.filter((path) => isUnder(folder, path)).map((path) => path.slice(folder ? folder.length + 1 : 0)),
    has: (file) => snapshot.has(named(file)) || existsSync(join(root, named(file))),
    read: (file) => snapshot.read(named(file)) ?? (snapshot.unreadable(named(file))?.glimpse || undefined),
    inner: (inner) => folderIn(snapshot, root, named(inner)),
    upwards: () => [self, ...(folder ? folderIn(snapshot, root, folderOf(folder)).upwards() : [])],
  };
  return self;
}

/** Undefined if there is no such file. One that does not parse is a Failure that names it. */
export function parsed(folder: Folder, file: string, parse: (text: string) => unknown): unknown {
  const text = folder.read(file);
  try {
    return text === undefined ? undefined : parse(text);
  } catch (error) {
    throw new Failure(`Cannot read ${join(folder.path, file)}: ${messageOf(error)}`);
  }
}

export function valueAt(data: unknown, ...keys: readonly string[]): unknown {
  return keys.reduce((value, key) => (isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined), data);
}

export function textAt(data: unknown, ...keys: readonly string[]): string | undefined {
  const value = valueAt(data, ...keys);
  return ["string", "number", "boolean"].includes(typeof value) ? String(value) : undefined;
}

export function listAt(data: unknown, ...keys: readonly string[]): unknown[] {
  const value = valueAt(data, ...keys);
  return Array.isArray(value) ? value : [];
}

export function textsAt(data: unknown, ...keys: readonly string[]): string[] {
  return listAt(data, ...keys).flatMap((item) => textAt(item) ?? []);
}

export function entriesAt(data: unknown, ...keys: readonly string[]): [string, unknown][] {
  const value = valueAt(data, ...keys);
  return isRecord(value) ? Object.entries(value) : [];
}

/** The entries of an object whose values are texts. */
export function tableAt(data: unknown, ...keys: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    entriesAt(data, ...keys).flatMap(([key, value]) => (textAt(value) === undefined ? [] : [[key, String(value)]])),
  );
}

export function isOnPath(program: string): boolean {
  const endings = process.platform === "win32" ? [".exe", ".cmd"] : [""];
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.some((folder) => endings.some((ending) => existsSync(join(folder, program + ending))));
}
