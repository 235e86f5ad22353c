import { posix } from "node:path";
import semver from "semver";
import { isScalar, parseDocument } from "yaml";
import type { Span } from "../../core/edits.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { FIRST_V1_WITH_ZOD_4, SDK_V1, ZOD_3_FLOOR, ZOD_4_FLOOR } from "../../spec/npm-sdks.ts";
import { type JsonFile, readManifest, spanAt, valueAt } from "./package-json.ts";

export const SECTIONS = ["dependencies", "peerDependencies", "optionalDependencies", "devDependencies"] as const;

export interface Dependency {
  readonly name: string;
  readonly manifest: JsonFile;
  readonly section: (typeof SECTIONS)[number];
  /** As written, or as the workspace's catalog has it. */
  readonly range: string;
  /** The line of package.json. */
  readonly span: Span;
  /** Where the catalog holds the range, if package.json says "catalog:". */
  readonly catalog?: CatalogEntry;
}

export interface CatalogEntry extends Span {
  /** The keys that lead to the catalog. */
  readonly path: readonly string[];
  /** What package.json has in place of a range. */
  readonly reference: string;
}

/** A folder, then each one above it. */
export function foldersFrom(root: string): string[] {
  return root === "" || root === "." ? [""] : [root, ...foldersFrom(posix.dirname(root))];
}

/** Each section of one manifest that names a package. */
export function declarationsIn(snapshot: Snapshot, manifest: JsonFile, name: string): Dependency[] {
  return SECTIONS.flatMap((section): Dependency[] => {
    const range = valueAt(manifest, [section, name]);
    if (typeof range !== "string") return [];
    const declared = { name, manifest, section, range, span: spanAt(manifest, [section, name]) };
    return [{ ...declared, ...(range.startsWith("catalog:") && fromCatalog(snapshot, declared)) }];
  });
}

/** The declaration that a package's code gets: its own, or in a workspace that of a folder above. */
export function dependencyOf(snapshot: Snapshot, root: string, name: string): Dependency | undefined {
  return foldersFrom(root).flatMap((folder) => {
    const manifest = readManifest(snapshot, folder);
    return manifest ? declarationsIn(snapshot, manifest, name) : [];
  })[0];
}

export function fromCatalog(
  snapshot: Snapshot,
  { name, manifest, range: reference }: Pick<Dependency, "name" | "manifest" | "range">,
): Pick<Dependency, "range" | "catalog"> | undefined {
  const label = reference.slice("catalog:".length) || "default";
  const paths = [["catalogs", label], ...(label === "default" ? [["catalog"]] : [])];
  const files = foldersFrom(posix.dirname(manifest.file)).flatMap((folder) =>
    ["pnpm-workspace.yaml", ".yarnrc.yml"].map((file) => posix.join(folder, file)),
  );
  for (const file of files) {
    const document = parseDocument(snapshot.read(file) ?? "");
    for (const path of paths) {
      const entry = document.getIn([...path, name], true);
      if (!isScalar(entry) || !entry.range) continue;
      const [start, end] = entry.range;
      return { range: String(entry.source), catalog: { file, start, end, path, reference } };
    }
  }
  return undefined;
}

/** The oldest version that a range allows. Undefined for a tag, a path or a URL. */
export function floorOf(range: string): string | undefined {
  const plain = range.replace(/^npm:.+@/, "");
  return semver.validRange(plain) === null ? undefined : semver.minVersion(plain)?.version;
}

export function allowsBelow(range: string, version: string): boolean {
  const floor = floorOf(range);
  return floor !== undefined && semver.lt(floor, version);
}

/** The version that an npm, pnpm, Yarn or Bun lockfile holds, if it holds just one. */
function lockedVersion(snapshot: Snapshot, root: string, name: string): string | undefined {
  const entry = new RegExp(
    `"node_modules/${name}": \\{\\s*"version": "([^"]+)"|^"?${name}@.*:\\n +version:? "?([\\d.]+)|^ {2}'?/?${name}@([\\d.]+)|"${name}": \\["${name}@([\\d.]+)`,
    "gm",
  );
  const lockfiles = foldersFrom(root).flatMap((folder) =>
    ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"].map(
      (file) => snapshot.read(posix.join(folder, file)) ?? "",
    ),
  );
  const versions = new Set(
    lockfiles.flatMap((text) => [...text.matchAll(entry)].map((match) => match.slice(1).find(Boolean))),
  );
  return versions.size === 1 ? [...versions][0] : undefined;
}

/** What an install gives: the locked version, or else any that the range allows. */
export function installedRange(snapshot: Snapshot, root: string, name: string): string {
  return lockedVersion(snapshot, root, name) ?? dependencyOf(snapshot, root, name)?.range ?? "*";
}

/** Whether a package is sure to get a release of version 1 from before `version`, by its lockfile or its range. */
export function hasV1Before(snapshot: Snapshot, root: string, version: string): boolean {
  const installed = installedRange(snapshot, root, SDK_V1);
  return semver.validRange(installed) !== null && semver.gtr(version, installed);
}

/** Whether it may get one: its lockfile has one, or it has no lockfile and its range allows one. */
export function mayHaveV1Before(snapshot: Snapshot, root: string, version: string): boolean {
  const installed = installedRange(snapshot, root, SDK_V1);
  return floorOf(installed) === undefined || allowsBelow(installed, version);
}

/** The zod that `import "zod"` gives a package on version 1 of the SDK: "either" where the range leaves it open. */
export function zodMajorOf(snapshot: Snapshot, root: string): 3 | 4 | "either" {
  const range = dependencyOf(snapshot, root, "zod")?.range ?? lockedVersion(snapshot, root, "zod");
  if (range === undefined) {
    const sdk = installedRange(snapshot, root, SDK_V1);
    return floorOf(sdk) === undefined || semver.intersects(sdk, `>=${FIRST_V1_WITH_ZOD_4}`) ? 4 : 3;
  }
  if (semver.validRange(range) === null) return "either";
  if (!allowsBelow(range, "4.0.0-0")) return 4;
  return semver.intersects(range, ">=4.0.0") ? "either" : 3;
}

export function zodFloorOf(major: ReturnType<typeof zodMajorOf>): string {
  return major === 4 ? ZOD_4_FLOOR : ZOD_3_FLOOR;
}
