import { expect, test } from "vitest";
import type { Edit } from "../../src/core/edits.ts";
import { Snapshot } from "../../src/core/snapshot.ts";
import { reportOnly } from "../../src/core/report-only.ts";
import { mergeChanges } from "../../src/engine/merge-changes.ts";

const snapshot = Snapshot.of({ shared: "a\nb\nc\nd\ne\n" });
const line = (index: number, text: string): Edit => ({ file: "shared", start: index * 2, end: index * 2 + 1, text });
const merge = (...packages: Edit[][]) =>
  mergeChanges(packages.map((edits) => reportOnly(snapshot.edited(edits), "", "python", []))).map(({ after }) => after);

test("packages that share a file may change different lines, or make the same change", () => {
  expect(merge([line(0, "A"), line(2, "c\nnew")], [line(2, "c\nnew"), line(4, "E")])).toEqual(["A\nb\nc\nnew\nd\nE\n"]);
});

test("different changes to one place are never mixed", () => {
  expect(() => merge([line(1, "X")], [line(1, "Y")])).toThrow("shared");
  expect(() => merge([line(1, "b\nx")], [line(1, "b\ny")])).toThrow("shared");
});
