import { diffLines } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { applyEdits } from "../../src/core/edits.ts";
import { editsOf, placeAfter } from "../../src/core/hunks.ts";

test("edits touch only their ranges, in whatever order they come", () => {
  const text = fc.string({ unit: "grapheme", maxLength: 5 });
  const piece = fc.record({ kept: fc.string({ minLength: 1, maxLength: 5 }), old: text, next: text, rank: fc.nat() });
  const property = fc.property(fc.array(piece), text, (pieces, tail) => {
    let before = "";
    const edits = pieces.map(({ kept, old, next, rank }) => {
      before += kept + old;
      return { file: "a", start: before.length - old.length, end: before.length, text: next, rank };
    });
    const expected = pieces.map(({ kept, next }) => kept + next).join("") + tail;
    expect(
      applyEdits(
        before + tail,
        edits.toSorted((a, b) => a.rank - b.rank),
      ),
    ).toBe(expected);
  });
  fc.assert(property, { seed: 1 });
});

test("a diff as edits gives the new text, and a line that stays is found again", () => {
  const text = fc.array(fc.constantFrom("a\n", "bb\n", "\n"), { maxLength: 4 }).map((lines) => lines.join(""));
  const kept = "kept 1\nkept 2\nkept 3\nkept 4\nkept 5\n";
  const property = fc.property(text, text, text, text, (a, b, c, d) => {
    const [before, after] = [a + kept + b, c + kept + d];
    expect(applyEdits(before, editsOf("a", diffLines(before, after)))).toBe(after);
    const place = placeAfter(before, after, { file: "a", start: a.length, end: a.length + 6 });
    expect(after.slice(place.start, place.end)).toBe("kept 1");
  });
  fc.assert(property, { seed: 1 });
});
