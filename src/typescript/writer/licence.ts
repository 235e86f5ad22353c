import type { Snapshot } from "../../core/snapshot.ts";

const OPENING_COMMENT = /^(?:#!.*\n+)?(\/\*[^]*?\*\/\n+|(?:\/\/.*\n)+\n*)/;
const LICENCE = /copyright|licen[cs]e|SPDX-|©/i;

/** The licence header that most of some files open with, if all of them have one. It ends with its line breaks. */
export function licenceHeaderOf(snapshot: Snapshot, files: readonly string[]): string | undefined {
  const counts = new Map<string, number>();
  for (const file of files) {
    const header = OPENING_COMMENT.exec(snapshot.read(file) ?? "")?.[1] ?? "";
    if (!LICENCE.test(header)) return undefined;
    counts.set(header, (counts.get(header) ?? 0) + 1);
  }
  // Of headers that all differ, the shortest says the least about its own file.
  return [...counts].toSorted(([a, ofA], [b, ofB]) => ofB - ofA || a.length - b.length)[0]?.[0];
}
