// Writes docs/rules/ and docs/refusals.md from the records in src/.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { REASONS } from "../src/core/refusal.ts";
import { RULES } from "../src/rules/index.ts";
import { refusalsPage, rulePages } from "./rule-page-text.js";

writeFileSync("docs/refusals.md", refusalsPage(REASONS));
rmSync("docs/rules", { recursive: true, force: true });
mkdirSync("docs/rules");
for (const [name, text] of Object.entries(rulePages(Object.values(RULES)))) writeFileSync(`docs/rules/${name}`, text);
