import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { plan, scan } from "../../src/index.ts";
import { readFiles, temporaryFolder } from "../support/files.ts";

// Version 0.1.0 read this configuration, and wrote the baseline and both reports. Never regenerate them.
const STORED = join(import.meta.dirname, "stored");
const project = () => temporaryFolder(readFiles(join(STORED, "project")));
const stored = (name) => JSON.parse(readFileSync(join(STORED, name), "utf8"));

/** Sentences may be reworded, and a rewrite may improve. Every other value stays. */
function lasting(value, key = "") {
  if (/^(message|title|detail|advice|example)$/.test(key)) return expect.any(String);
  if (key === "notes" && Array.isArray(value)) return expect.any(Array);
  if (Array.isArray(value)) return value.map((item) => lasting(item));
  if (typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, lasting(inner, name)]));
}

test("a stored configuration and baseline still let the gate pass", async () => {
  const report = await scan({ cwd: project() });
  expect(report).toMatchObject({ passed: true, findings: [], unusedBaseline: [] });
  expect(report.baselined.map(({ rule, severity }) => `${rule} ${severity}`)).toEqual([
    "session-store error",
    "session-id warning",
    "legacy-entry error",
  ]);
});

test("reports keep every key, place and fingerprint of the stored ones", async () => {
  expect(await scan({ cwd: project(), baseline: false })).toMatchObject(lasting(stored("scan.json")));
  const { patch: _patch, ...dryRun } = stored("dry-run.json");
  expect((await plan({ cwd: project(), baseline: false })).report).toMatchObject(lasting(dryRun));
});
