import type { Change } from "diff";
import { diffLines } from "diff/lib/diff/line.js";
import type { Edit, Span } from "./edits.ts";

/** A diff as edits of the old text. */
export function editsOf(file: string, diff: readonly Change[]): Edit[] {
  const edits: Edit[] = [];
  let offset = 0;
  let open: Edit | undefined;
  for (const { added, removed, value } of diff) {
    const end = added ? offset : offset + value.length;
    if (added || removed)
      open = { file, start: open?.start ?? offset, end, text: (open?.text ?? "") + (added ? value : "") };
    else if (open) {
      edits.push(open);
      open = undefined;
    }
    offset = end;
  }
  return open ? [...edits, open] : edits;
}

/** Where a place of the old text stands in the new. On a line that changed, that is the start of what replaced it. */
export function placeAfter<Place extends Span>(before: string, after: string, place: Place): Place {
  if (before === after) return place;
  const edits = editsOf(place.file, diffLines(before, after));
  const moved = (offset: number): number => {
    const from = edits.find(({ start, end }) => start <= offset && offset < end)?.start ?? offset;
    return edits
      .filter(({ end }) => end <= from)
      .reduce((at, { start, end, text }) => at + text.length - (end - start), from);
  };
  return { ...place, start: moved(place.start), end: moved(place.end) };
}
