import { posix } from "node:path";
import type { Snapshot } from "../../core/snapshot.ts";
import { type Directive, directivesOf } from "./go-mod.ts";

/** The go command passes over these. */
const LEFT_OUT = /(^|\/)(vendor|testdata|[._][^/]*)\/|(^|\/)[._][^/]*$/;

export interface Module {
  readonly root: string;
  readonly file: string;
  readonly path: string;
  readonly directives: readonly Directive[];
}

/** Modules that are built together, and so get one version of an SDK. */
export interface ModuleGroup {
  readonly root: string;
  readonly modules: readonly Module[];
  readonly workFiles: readonly string[];
}

const folderOf = (file: string): string => posix.dirname(file).replace(/^\.$/, "");

function filesNamed(snapshot: Snapshot, name: string): string[] {
  return snapshot.paths.filter((path) => posix.basename(path) === name && !/(^|\/)(vendor|testdata)\//.test(path));
}

export function readModule(snapshot: Snapshot, file: string): Module {
  const directives = directivesOf(file, snapshot.read(file) ?? "");
  const path = directives.find(({ verb }) => verb === "module")?.words[0]?.text ?? "";
  return { root: folderOf(file), file, path, directives };
}

/** The go.mod of each folder that a file uses, or puts in the place of a module. */
function linksOf(snapshot: Snapshot, file: string): string[] {
  return directivesOf(file, snapshot.read(file) ?? "")
    .filter(({ verb, words }) => verb === "use" || (verb === "replace" && words.at(-2)?.text === "=>"))
    .map(({ words }) => posix.join(folderOf(file), words.at(-1)?.text ?? "", "go.mod"))
    .filter((path) => snapshot.has(path));
}

export function moduleGroups(snapshot: Snapshot): ModuleGroup[] {
  let groups: string[][] = [];
  for (const file of [...filesNamed(snapshot, "go.mod"), ...filesNamed(snapshot, "go.work")]) {
    const linked = [file, ...linksOf(snapshot, file)];
    const joined = groups.filter((group) => group.some((each) => linked.includes(each)));
    groups = [...groups.filter((group) => !joined.includes(group)), [...new Set([...joined.flat(), ...linked])]];
  }
  return groups.map((files) => ({
    root: files.map(folderOf).toSorted((a, b) => a.length - b.length)[0] ?? "",
    modules: files
      .filter((file) => file.endsWith("go.mod"))
      .toSorted()
      .map((file) => readModule(snapshot, file)),
    workFiles: files.filter((file) => file.endsWith("go.work")),
  }));
}

/** The Go files of a module, by the import paths of their folders. */
export function packagesOf(snapshot: Snapshot, { root, path }: Module): { path: string; files: string[] }[] {
  const prefix = root && `${root}/`;
  const inner = filesNamed(snapshot, "go.mod")
    .map((file) => `${folderOf(file)}/`)
    .filter((folder) => folder !== prefix && folder.startsWith(prefix));
  const packages = new Map<string, string[]>();
  for (const file of snapshot.paths) {
    const own = file.slice(prefix.length);
    if (!file.endsWith(".go") || !file.startsWith(prefix) || LEFT_OUT.test(own)) continue;
    if (inner.some((folder) => file.startsWith(folder)) || /^\/\/go:build ignore$/m.test(snapshot.read(file) ?? ""))
      continue;
    const importPath = posix.join(path, posix.dirname(own));
    packages.set(importPath, [...(packages.get(importPath) ?? []), file]);
  }
  return [...packages].map(([importPath, files]) => ({ path: importPath, files }));
}
