import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { refusalsPage, rulePages } from "../../scripts/rule-page-text.js";
import { RULE_IDS } from "../../src/core/finding.ts";
import { REASONS } from "../../src/core/refusal.ts";
import { RULES } from "../../src/rules/index.ts";
import { readFiles, REPOSITORY } from "../support/files.ts";

test('docs/rules/ is current; if not, run "npm run docs:rules"', () => {
  expect(readFiles(join(REPOSITORY, "docs/rules"))).toEqual(rulePages(Object.values(RULES)));
});

test('docs/refusals.md is current; if not, run "npm run docs:rules"', () => {
  expect(readFileSync(join(REPOSITORY, "docs/refusals.md"), "utf8")).toBe(refusalsPage(REASONS));
});

test("each rule is listed under its own id, and has a file of that name", () => {
  expect(RULE_IDS.map((id) => RULES[id].id)).toEqual(RULE_IDS);
  expect(readdirSync(join(REPOSITORY, "src/rules"))).toEqual(expect.arrayContaining(RULE_IDS.map((id) => `${id}.ts`)));
});
