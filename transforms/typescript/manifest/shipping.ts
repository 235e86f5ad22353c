import { posix } from "node:path";
import { findNodeAtLocation } from "jsonc-parser";
import type { Edit } from "../../../src/core/edits.ts";
import { shellWord } from "../../../src/core/shell-word.ts";
import type { Snapshot } from "../../../src/core/snapshot.ts";
import { SDK_V1 } from "../../../src/spec/npm-sdks.ts";
import { isSourcePath } from "../../../src/typescript/program/select-files.ts";
import { isHelperFile } from "../../../src/typescript/writer/helper-file.ts";
import { foldersFrom } from "../../../src/typescript/manifest/dependencies.ts";
import { type JsonFile, readManifest } from "../../../src/typescript/manifest/package-json.ts";
import { installRoots } from "./overrides.ts";
import { listEdit } from "./section-edits.ts";

/** The files that show each package manager, and how it brings its lockfile up to date and nothing else. */
const MANAGERS = [
  { name: "pnpm", files: ["pnpm-lock.yaml", "pnpm-workspace.yaml"], relock: "pnpm install --lockfile-only" },
  { name: "yarn", files: ["yarn.lock"], relock: "yarn install" },
  { name: "bun", files: ["bun.lock", "bun.lockb"], relock: "bun install --lockfile-only" },
  { name: "npm", files: ["package-lock.json", "npm-shrinkwrap.json"], relock: "npm install --package-lock-only" },
] as const;

/** One command, to be run in `from`, that installs these packages and leaves none of their lockfiles stale. */
export function installCommand(snapshot: Snapshot, roots: readonly string[], from: string): string {
  const homes = new Set(roots.map((root) => installRoots(snapshot, root).at(-1) ?? root));
  const commands = [...homes].map((home) => {
    const command = installIn(snapshot, home);
    const isOwn = installRoots(snapshot, from).includes(home);
    return isOwn ? command : `(cd ${shellWord(posix.relative(from, home))} && ${command})`;
  });
  return commands.join(" && ");
}

function installIn(snapshot: Snapshot, root: string): string {
  const presentIn = (folder: string): (typeof MANAGERS)[number][] =>
    MANAGERS.filter(({ files }) => files.some((file) => snapshot.has(posix.join(folder, file))));
  const [chosen = "npm"] = foldersFrom(root).flatMap((folder) => [
    ...(/^(npm|pnpm|yarn|bun)(?=@)/.exec(String(readManifest(snapshot, folder)?.data.packageManager)) ?? []),
    ...presentIn(folder).map(({ name }) => name),
  ]);
  const others = presentIn(root).filter(({ name }) => name !== chosen);
  return [...others.map(({ relock }) => relock), `${chosen} install`].join(" && ");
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
