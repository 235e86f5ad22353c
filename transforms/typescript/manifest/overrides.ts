import { posix } from "node:path";
import semver from "semver";
import { isMap, isScalar, parseDocument } from "yaml";
import type { Span } from "../../../src/core/edits.ts";
import { Refused } from "../../../src/core/refusal.ts";
import type { Snapshot } from "../../../src/core/snapshot.ts";
import { SDK_V1, SERVER_PACKAGE, ZOD_4_FLOOR } from "../../../src/spec/npm-sdks.ts";
import { allowsBelow, dependencyOf, foldersFrom } from "../../../src/typescript/manifest/dependencies.ts";
import { readManifest } from "../../../src/typescript/manifest/package-json.ts";

/** An entry that applies to a package wherever it is installed. The span is its value, without quotes. */
export interface Override extends Span {
  readonly name: string;
  /** The versions that it applies to. */
  readonly selector: string;
  readonly value: string;
}

const OVERRIDES = [["overrides"], ["resolutions"], ["pnpm", "overrides"]];
const PATCHES = [["patchedDependencies"], ["pnpm", "patchedDependencies"]];

/** `zod`, `zod@<3.22.3` and Yarn's glob for any depth, but not `other>zod` or `other/zod`. */
const KEY = /^(?:\*\*\/)?((?:@[^/]+\/)?[^/@>]+)(?:@(?:npm:)?(.+))?$/;

/** The overrides that would take the place of a dependency on `name` at `floor`. */
export function overridesOf(snapshot: Snapshot, root: string, name: string, floor: string): Override[] {
  return entriesOf(snapshot, root, OVERRIDES).filter(
    (entry) => entry.name === name && semver.satisfies(floor, entry.selector),
  );
}

/** npm and pnpm stop with an error if `"$name"` refers to a dependency that is gone. */
export function isReferredTo(snapshot: Snapshot, root: string, name: string): boolean {
  return readManifest(snapshot, root)?.text.includes(`"$${name}"`) ?? false;
}

/** Throws if the package manager is told to install something that version 2 cannot run with, or would not get. */
export function refuseForcedPackages(snapshot: Snapshot, root: string, raisesZod4: boolean): void {
  for (const override of overridesOf(snapshot, root, "zod", ZOD_4_FLOOR)) {
    const refers = /^(\$|catalog:)/.test(override.value);
    const range = refers ? (dependencyOf(snapshot, root, "zod")?.range ?? "*") : override.value;
    if (allowsBelow(range, raisesZod4 ? "4.0.0" : ZOD_4_FLOOR)) {
      const detail = `This would force zod ${range} on ${SERVER_PACKAGE}, which needs zod ${ZOD_4_FLOOR} for itself.`;
      throw new Refused("forced-dependency", override, detail);
    }
  }
  const declared = dependencyOf(snapshot, root, SDK_V1);
  const patchFile = installRoots(snapshot, root)
    .map((folder) => posix.join(folder, "patches", `${SDK_V1.replace("/", "+")}+`))
    .flatMap((prefix) => snapshot.paths.filter((path) => path.startsWith(prefix)))[0];
  const patch =
    entriesOf(snapshot, root, PATCHES).find(({ name }) => name === SDK_V1) ??
    entriesOf(snapshot, root, OVERRIDES).find(({ name, value }) => name === SDK_V1 && value.startsWith("patch:")) ??
    (patchFile || declared?.range.startsWith("patch:") ? declared?.span : undefined);
  if (patch) {
    const detail = `The project patches ${SDK_V1}${patchFile ? ` in ${patchFile}` : ""}, and version 2 would run without the patch.`;
    throw new Refused("forced-dependency", patch, detail);
  }
}

/** The package's own folder, and the workspaces above it. */
export function installRoots(snapshot: Snapshot, root: string): string[] {
  return foldersFrom(root).filter(
    (folder) =>
      folder === root ||
      snapshot.has(posix.join(folder, "pnpm-workspace.yaml")) ||
      readManifest(snapshot, folder)?.data.workspaces !== undefined,
  );
}

/** JSON is YAML too, so one reader serves both files. */
function entriesOf(snapshot: Snapshot, root: string, tables: readonly string[][]): Override[] {
  const files = installRoots(snapshot, root).flatMap((folder) =>
    ["package.json", "pnpm-workspace.yaml"].map((file) => posix.join(folder, file)),
  );
  return files.flatMap((file) => {
    const text = snapshot.read(file) ?? "";
    if (!tables.some((path) => path.every((key) => text.includes(key)))) return [];
    const document = parseDocument(text);
    const pairs = tables.map((path) => document.getIn(path)).flatMap((table) => (isMap(table) ? table.items : []));
    return pairs.flatMap(({ key, value: given }): Override[] => {
      const [, name, selector = "*"] = KEY.exec(String(key)) ?? [];
      const value = isMap(given) ? given.get(".", true) : given;
      if (!name || !isScalar(value) || !value.range) return [];
      const quotes = value.type === "PLAIN" ? 0 : 1;
      const [start, end] = value.range;
      return [{ file, start: start + quotes, end: end - quotes, name, selector, value: String(value.source) }];
    });
  });
}
