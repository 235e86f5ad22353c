import semver from "semver";
import type { Snapshot } from "../../../src/core/snapshot.ts";
import { helperFilesOf } from "../../../src/typescript/detect/helpers.ts";
import { floorOf } from "../../../src/typescript/manifest/dependencies.ts";
import { UNSTABLE_NEEDS } from "../../../src/typescript/writer/helper-editions.ts";
import { topLevelNames } from "../../../src/typescript/writer/helper-parts.ts";

/** What a helper file that this run wrote needs of the SDK, and a minor release may change. */
export function unstableNeedsOf(before: Snapshot, after: Snapshot, root: string): string[] {
  const names = helperFilesOf({ snapshot: after, roots: [root] })
    .filter(({ fileName, text }) => before.read(fileName) !== text)
    .flatMap((helper) => [...topLevelNames(helper)]);
  return [...new Set(names.flatMap((name) => UNSTABLE_NEEDS.get(name) ?? []))];
}

export function withinMinor(range: string): string {
  const floor = semver.validRange(range) === null ? undefined : floorOf(range);
  return floor === undefined || semver.subset(range, `~${floor}`) ? range : `~${floor}`;
}
