import { readFileSync } from "node:fs";

const WORST_FIRST = ["blocked", "partial", "migrates", "unknown", "ready"];

const { passed, packages, summary } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const verdict = WORST_FIRST.find((one) => packages.some((each) => each.verdict === one)) ?? "none";
const { errors, warnings, notes, fixable } = summary;
for (const [name, value] of Object.entries({ verdict, passed, errors, warnings, notes, fixable }))
  console.log(`${name}=${value}`);
