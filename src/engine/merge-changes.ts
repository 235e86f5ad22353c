import { diffLines } from "diff/lib/diff/line.js";
import { applyEdits, OverlappingEdits } from "../core/edits.ts";
import type { PackagePlan } from "../core/plan.ts";
import type { FileChange } from "../core/snapshot.ts";
import { editsOf } from "../core/hunks.ts";

/** The changes of all packages, sorted by file. */
export function mergeChanges(packages: readonly PackagePlan[]): FileChange[] {
  const byFile = new Map<string, FileChange>();
  for (const change of packages.flatMap(({ result }) => result.changes())) {
    byFile.set(change.file, merged(byFile.get(change.file) ?? change, change));
  }
  return [...byFile.values()].sort((a, b) => (a.file < b.file ? -1 : 1));
}

/** Packages can share a file, such as a workspace's list of versions. Changes to the same lines throw. */
function merged(one: FileChange, other: FileChange): FileChange {
  if (one.after === other.after) return one;
  const { file, before = "" } = one;
  const [ours = [], theirs = []] = [one, other].map(({ after }) => editsOf(file, diffLines(before, after)));
  const known = new Set(ours.map((edit) => JSON.stringify(edit)));
  const added = theirs.filter((edit) => !known.has(JSON.stringify(edit)));
  const clash = added.find(({ start, end }) => ours.some((edit) => edit.start <= end && start <= edit.end));
  if (clash) throw new OverlappingEdits(clash);
  return { ...one, after: applyEdits(before, [...ours, ...added]) };
}
