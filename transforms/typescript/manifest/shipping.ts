import { posix } from "node:path";
import { findNodeAtLocation } from "jsonc-parser";
import type { Edit } from "../../../src/core/edits.ts";
import type { Snapshot } from "../../../src/core/snapshot.ts";
import { SDK_V1 } from "../../../src/spec/npm-sdks.ts";
import { isSourcePath } from "../../../src/typescript/program/select-files.ts";
import { isHelperFile } from "../../../src/typescript/writer/helper-file.ts";
import { foldersFrom } from "../../../src/typescript/manifest/dependencies.ts";
import { type JsonFile, readManifest } from "../../../src/typescript/manifest/package-json.ts";
import { listEdit } from "./section-edits.ts";

const LOCKFILES = [
  ["pnpm-lock.yaml", "pnpm"],
  ["pnpm-workspace.yaml", "pnpm"],
  ["yarn.lock", "yarn"],
  ["bun.lock", "bun"],
  ["bun.lockb", "bun"],
  ["package-lock.json", "npm"],
] as const;

export function installCommand(snapshot: Snapshot, root: string): string {
  const managers = foldersFrom(root).flatMap((folder) => [
    /^(npm|pnpm|yarn|bun)@/.exec(String(readManifest(snapshot, folder)?.data.packageManager))?.[1],
    LOCKFILES.find(([file]) => snapshot.has(posix.join(folder, file)))?.[1],
  ]);
  return `${managers.find(Boolean) ?? "npm"} install`;
}

export function newHelpers(before: Snapshot, after: Snapshot): string[] {
  return after.paths.filter((path) => isHelperFile(path) && !before.has(path));
}

/** Where "files" names the helper's neighbours one by one, or their build output, it must name the helper too. */
export function publishHelper(manifest: JsonFile, helper: string, snapshot: Snapshot): Edit[] {
  const list = findNodeAtLocation(manifest.tree, ["files"]);
  const { dir, name, ext } = posix.parse(helper);
  const neighbours = new Set(
    snapshot.paths
      .filter((path) => posix.parse(path).dir === dir && isSourcePath(path))
      .map((path) => posix.parse(path).name),
  );
  const isBuilt = ext.endsWith("ts");
  const added = (list?.children ?? []).flatMap(({ value }) => {
    const listed = posix.parse(String(value));
    const isBeside = posix.join(posix.dirname(manifest.file), listed.dir) === (dir || ".");
    const fits =
      isSourcePath(listed.base) && neighbours.has(listed.name) && !listed.dir.startsWith("!") && (isBeside || isBuilt);
    return fits ? [posix.format({ dir: listed.dir, name, ext: isBuilt ? listed.ext : ext })] : [];
  });
  return list ? listEdit(manifest, list, [...new Set(added)]) : [];
}

/** Build files that copy sources one by one, or that name version 1, which no rewrite can be sure about. */
export function buildFileNotes(
  snapshot: Snapshot,
  root: string,
  helpers: readonly string[],
  droppedV1: boolean,
): string[] {
  const inPackage = snapshot.paths.filter((path) => posix.dirname(path) === (root || "."));
  const copiesSingly = (path: string): boolean =>
    /Dockerfile/.test(path) && /^COPY (?!--from).*\w\.[cm]?[jt]s\b/m.test(snapshot.read(path) ?? "");
  const namesV1 = (path: string): boolean =>
    /(\.config\.\w+|(tsconfig|deno|jsr).*\.json|(^|\/)(es)?build\.\w+)$/.test(path) &&
    (snapshot.read(path) ?? "").includes(SDK_V1);
  return [
    ...helpers.flatMap((helper) =>
      inPackage
        .filter(copiesSingly)
        .map((path) => `${path} copies source files by name: make sure that ${helper} is among them.`),
    ),
    ...(droppedV1 ? inPackage.filter(namesV1) : []).map(
      (path) => `${path} still names ${SDK_V1}, which is no longer a dependency.`,
    ),
  ];
}
