import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test, vi } from "vitest";
import { RULE_IDS } from "../../src/core/finding.ts";
import { RULE_LEVELS, SETTINGS } from "../../src/engine/config.ts";
import { CHOICES } from "../../src/engine/options.ts";
import { openProject } from "../../src/engine/project.ts";
import { SERVER_SETTINGS, VERIFY_SETTINGS } from "../../src/engine/verify-settings.ts";
import { scan } from "../../src/index.ts";
import { type Files, REPOSITORY, temporaryFolder } from "../support/files.ts";
import { commitAll } from "../support/git.ts";
import { SAVED_FORMS } from "../support/saved-forms.ts";

vi.mock("../../src/engine/planners.ts", () => import("./toy-planner.ts"));

const schema = JSON.parse(readFileSync(join(REPOSITORY, "schema/config.json"), "utf8"));
const fitsSchema = new Ajv().compile(schema);
const configured = (config: unknown, files: Files = { "a.js": "" }) =>
  temporaryFolder({ ...files, "mcp-migrate.json": JSON.stringify(config, null, 2) });

test("the schema has every setting, choice and rule", () => {
  expect(Object.keys(schema.properties)).toEqual(Object.keys(SETTINGS));
  expect(Object.keys(schema.properties.rules.properties)).toEqual(RULE_IDS);
  const { verify } = schema.properties;
  expect(Object.keys(verify.properties)).toEqual(Object.keys(VERIFY_SETTINGS));
  expect(Object.keys(verify.properties.servers.items.properties)).toEqual(Object.keys(SERVER_SETTINGS));
  expect(schema.definitions.level.enum).toEqual(RULE_LEVELS);
  for (const [key, choices] of Object.entries(CHOICES)) expect(schema.properties[key].enum).toEqual(choices);
});

test("settings reach the planners, and options win over them", () => {
  const config = { version: 1, legacy: "drop", state: "handles", cacheTtlMs: 500, failOn: "note", baseline: "b.json" };
  const cwd = configured(config);
  expect(fitsSchema(config)).toBe(true);
  expect(openProject({ cwd })).toMatchObject({
    options: { legacy: "drop", state: "handles", cacheTtlMs: 500, cacheScope: "private" },
    failOn: "note",
    baseline: join(cwd, "b.json"),
  });
  expect(openProject({ cwd, legacy: "auto", cacheTtlMs: 0, baseline: false })).toMatchObject({
    options: { legacy: "auto", state: "handles", cacheTtlMs: 0 },
    baseline: undefined,
  });
  expect(openProject({ cwd, config: false }).options.legacy).toBe("auto");
});

test("rules change a severity or turn a rule off, but not the rewrite", async () => {
  const rules = { "deprecated-feature": "error", "legacy-sdk": "off", "session-store": "warning" };
  const report = await scan({ cwd: configured({ rules }, { "a.js": "ROOTS\nOLD_SDK\nSTORE" }) });
  expect(report.findings.map(({ rule, severity }) => [rule, severity])).toEqual([
    ["deprecated-feature", "error"],
    ["session-store", "warning"],
  ]);
  expect(report.changes).toHaveLength(1);
});

test("ignored paths start at the configuration, from any working directory", async () => {
  const files = Object.fromEntries(["p/old/a.js", "p/b.gen.js", "p/c.gen.js", "p/d.js"].map((file) => [file, "STORE"]));
  const root = commitAll(configured({ ignore: ["./p/old", "*.gen.js", "!c.gen.js"] }, files));
  expect((await scan({ cwd: join(root, "p") })).findings.map(({ file }) => file)).toEqual(["c.gen.js", "d.js"]);
  expect(await scan({ cwd: root, paths: ["p/old/a.js"] })).toMatchObject({ passed: true });
});

test.each([
  ["NFC", "NFD"],
  ["NFD", "NFC"],
])("an ignored path in %s covers a folder whose name is stored in %s", async (written, stored) => {
  const files = { [`${"marées".normalize(stored)}/a.js`]: "STORE", "marees/b.js": "STORE" };
  const cwd = configured({ ignore: ["marées".normalize(written)] }, files);
  expect((await scan({ cwd })).findings.map(({ file }) => file)).toEqual(["marees/b.js"]);
});

test.each(Object.entries(SAVED_FORMS))("it may have comments and be saved with %s", (_, save) => {
  const cwd = temporaryFolder();
  writeFileSync(join(cwd, "other.json"), save('{\n\t// für später\n\t"legacy": "keep",\n}'));
  expect(openProject({ cwd, config: "other.json" }).options.legacy).toBe("keep");
});

test.each([
  [{ ignor: [] }, 'mcp-migrate.json:2:3: "ignor" is not a setting. Did you mean "ignore"?'],
  [{ "fail-on": "note" }, 'Did you mean "failOn"?'],
  [{ constructor: 1 }, '"constructor" is not a setting. Use one of: '],
  [{ rules: { "sesion-id": "off" } }, 'mcp-migrate.json:3:5: "sesion-id" is not a rule. Did you mean "session-id"?'],
  [{ rules: { "session-id": "warn" } }, '"session-id" cannot be "warn". Did you mean "warning"?'],
  [{ rules: [] }, '"rules" must be an object'],
  [{ legacy: true }, '"legacy" cannot be true. Use one of: auto, keep, drop.'],
  [{ legacy: {} }, '"legacy" cannot be {}.'],
  [{ ignore: "vendor" }, '"ignore" must be a list'],
  [{ cacheTtlMs: "60s" }, "must be a whole number"],
  [{ future: 1, version: 2 }, '"version" is 2, and this mcp-migrate reads version 1.'],
  [{ verify: { bulid: "make" } }, 'mcp-migrate.json:3:5: "bulid" is not a setting. Did you mean "build"?'],
  [{ verify: { servers: [{ command: "node a.js" }] } }, 'mcp-migrate.json:5:9: "command" must be a list'],
  [{ verify: { env: { PORT: 1 } } }, '"env" must be an object of strings'],
  [{ verify: { timeout: 0 } }, '"timeout" must be a number of seconds'],
  [[], "must be a JSON object"],
])("%j is refused here and by the schema", (config, message) => {
  expect(() => openProject({ cwd: configured(config) })).toThrow(message);
  expect(fitsSchema(config)).toBe(false);
});

test("a missing or malformed file is named", () => {
  const cwd = temporaryFolder({ "mcp-migrate.json": '{\n  "legacy": "keep"\n  "state": "handles"\n}' });
  expect(() => openProject({ cwd })).toThrow("mcp-migrate.json:3:3: This is not valid JSON: comma expected.");
  expect(() => openProject({ cwd, config: "none.json" })).toThrow("Cannot read none.json: no such file or directory.");
});
