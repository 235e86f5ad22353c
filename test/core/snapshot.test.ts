import { describe, expect, it } from "vitest";
import { applyEdits, OverlappingEdits } from "../../src/core/edits.ts";
import { Snapshot } from "../../src/core/snapshot.ts";

const edit = (start, end, text) => ({ file: "a.ts", start, end, text });

describe("edits", () => {
  it("keeps insertions at one offset in their order, ahead of a replacement there", () => {
    expect(applyEdits("abc", [edit(1, 2, "B"), edit(1, 1, "1"), edit(1, 1, "2")])).toBe("a12Bc");
  });

  it("rejects edits that overlap", () => {
    expect(() => applyEdits("abc", [edit(0, 2, ""), edit(1, 3, "")])).toThrow(OverlappingEdits);
  });
});

describe("a snapshot", () => {
  const start = Snapshot.of({ "a.ts": "one two three" });

  it("traces a place back through several rewrites", () => {
    const result = start.edited([edit(0, 3, "1")]).edited([edit(0, 0, "zero ")]);
    expect(result.read("a.ts")).toBe("zero 1 two three");
    expect(result.origin({ file: "a.ts", start: 11, end: 16 })).toEqual({ file: "a.ts", start: 8, end: 13 });
  });

  it("lists new and changed files, but none that was changed back", () => {
    const result = start.edited([edit(0, 3, "1")], [{ file: "b.ts", text: "b" }]).edited([edit(0, 1, "one")]);
    expect(result.changes()).toEqual([{ file: "b.ts", before: undefined, after: "b" }]);
  });
});

it("a snapshot without edits is the same one", () => {
  const snapshot = Snapshot.of({ "a.ts": "a" });
  expect(snapshot.edited([])).toBe(snapshot);
});
