import { expect, test } from "vitest";
import { npmSurface } from "../../scripts/npm-surface.js";
import SURFACE from "../../src/spec/npm-surface.json" with { type: "json" };

test('the names of the SDK are current; if not, run "npm run surface:npm"', () => {
  expect(SURFACE).toEqual(npmSurface());
});
