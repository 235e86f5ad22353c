import { posix } from "node:path";
import { findNodeAtLocation } from "jsonc-parser";
import semver from "semver";
import type { Edit } from "../../../src/core/edits.ts";
import type { Snapshot } from "../../../src/core/snapshot.ts";
import { NODE_FLOOR } from "../../../src/spec/npm-sdks.ts";
import { allowsBelow, foldersFrom } from "../../../src/typescript/manifest/dependencies.ts";
import { type JsonFile, readManifest, valueAt } from "../../../src/typescript/manifest/package-json.ts";

const FLOOR_MAJOR = semver.major(NODE_FLOOR);

/** Files that choose a Node, and where each has the versions. */
const PINS: readonly (readonly [file: RegExp, versions: RegExp])[] = [
  [/(^|\/)([^/]*\.)?(Docker|Container)file[^/]*$|(^|\/)\.gitlab-ci\.yml$/, /\bnode:(\d+)|NODE_VERSION=["']?(\d+)/g],
  [/(^|\/)\.github\/workflows\/[^/]+\.ya?ml$/, /\bnode(?:-version)?: *([\d.x"'v, [\]-]+)/g],
  [/(^|\/)\.(nvmrc|node-version)$/, /^v?(\d+)/g],
  [/(^|\/)\.tool-versions$/, /^node(?:js)? (\d+)/gm],
];

/** Raises `engines.node` if it allows a Node that the SDK does not run on. */
export function raiseEngines({ file, tree }: JsonFile): { edit: Edit; note: string } | undefined {
  const node = findNodeAtLocation(tree, ["engines", "node"]);
  const range: unknown = node?.value;
  if (!node || typeof range !== "string" || !allowsBelow(range, NODE_FLOOR)) return undefined;
  const floor = `>=${/\d\.\d+\.\d/.test(range) ? NODE_FLOOR : FLOOR_MAJOR}`;
  const parts = range.split("||").map((part) => part.trim());
  const kept = parts.flatMap((part) => {
    if (!allowsBelow(part, NODE_FLOOR)) return [part];
    return semver.intersects(part, floor) ? [[floor, ...(/<\S+/.exec(part) ?? [])].join(" ")] : [];
  });
  const raised = kept.join(" || ") || floor;
  return {
    edit: { file, start: node.offset, end: node.offset + node.length, text: JSON.stringify(raised) },
    note: `${file} now asks for Node ${raised} instead of ${range}, since version 2 of the SDK needs ${FLOOR_MAJOR}.`,
  };
}

/** The Dockerfiles, workflows and version files in or above a package that name an older Node. */
export function olderNodeNotes(snapshot: Snapshot, root: string): string[] {
  return pinnedNodes(snapshot, root).flatMap(({ path, oldest }) =>
    oldest < FLOOR_MAJOR ? `${path} names Node ${oldest}, and version 2 of the SDK needs ${FLOOR_MAJOR} or later.` : [],
  );
}

/** Whether a package says anywhere that it runs on a Node before this version. */
export function promisesNodeBefore(snapshot: Snapshot, root: string, version: string): boolean {
  const manifest = readManifest(snapshot, root);
  const range = manifest && valueAt(manifest, ["engines", "node"]);
  if (typeof range === "string") return allowsBelow(range, version);
  return pinnedNodes(snapshot, root).some(({ oldest }) => oldest < semver.major(version));
}

function pinnedNodes(snapshot: Snapshot, root: string): { path: string; oldest: number }[] {
  const above = new Set(foldersFrom(root));
  const applies = (path: string): boolean =>
    root === "" ||
    path.startsWith(`${root}/`) ||
    above.has(posix.dirname(path.replace(".github/workflows/", "")).replace(/^\.$/, ""));
  return snapshot.paths.flatMap((path) => {
    const versions = PINS.find(([file]) => file.test(path))?.[1];
    if (!versions || !applies(path)) return [];
    const named = [...(snapshot.read(path) ?? "").matchAll(versions)].flatMap(
      (match) =>
        match
          .slice(1)
          .join(" ")
          .match(/(?<![\d.])\d+/g) ?? [],
    );
    return { path, oldest: Math.min(...named.map(Number)) };
  });
}
