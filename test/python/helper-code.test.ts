import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { oldestSdks, versionsInUse } from "../../scripts/pypi-surface/surface.ts";
import { Module } from "../../src/python/program/module.ts";
import { loadParser } from "../../src/python/program/parser.ts";
import { newHelperFile } from "../../src/python/writer/helper-edits.ts";
import { MOVED_NAMES } from "../../src/spec/pypi-moves.ts";
import { SURVIVING_NAMES } from "../../src/spec/pypi-names.ts";
import { PYPI_SDKS } from "../../src/spec/pypi-sdks.ts";
import SURFACE from "../../src/spec/pypi-surface.json" with { type: "json" };
import { REPOSITORY } from "../support/index.ts";
import { pythonOf } from "../support/python-environments.ts";
import { expectPython } from "./projects.ts";

const HELPERS = join(REPOSITORY, "transforms/python/helpers");
const BUILTINS =
  /^(any|bool|bytes|callable|classmethod|dict|[gs]etattr|hasattr|isinstance|len|list|map|next|property|set|str|super|tuple|type|vars|\w*(Error|Exception))$/;

test.each([
  ["mcpserver", "MCPServer"],
  ["lowlevel", "Server"],
  ["standalone", "FastMCP"],
])("the %s class is Python that binds its names, whichever features are on", async (part, name) => {
  const parse = await loadParser();
  const source = readFileSync(join(HELPERS, `${part}.py`), "utf8");
  const features = [...new Set([...source.matchAll(/# if: (.*)/g)].flatMap(([, list]) => list!.match(/[\w-]+/g)!))];
  const mixes = [
    ...features.map((feature) => [feature]),
    ...fc.sample(fc.subarray(features), { numRuns: 15, seed: 1 }),
  ];
  const composed = mixes.map((mix) => {
    const text = newHelperFile(parse, [{ part, name }], new Set(mix), { quote: "'", indent: "\t" });
    const unbound = new Module(parse("helper.py", text)).scopes.free.filter((node) => !BUILTINS.test(node.text));
    expect(unbound.map((node) => `${mix.join()}: ${node.text}`)).toEqual([]);
    return [`${mix.join()}.py`, text];
  });
  expectPython(Object.fromEntries(composed));
});

test("the tables are measured on the SDKs that the tests install, and ranges end at their minor versions", () => {
  expect(SURFACE.measuredOn, "`npm run surface:pypi` measures them again").toBe(versionsInUse());
  for (const [name, { untested }] of Object.entries(PYPI_SDKS)) {
    const [major, minor] = untested.split(".").map(Number);
    expect(SURFACE.measuredOn.split(" ").findLast((pin) => pin.startsWith(`${name}==`))).toContain(
      `==${major}.${minor! - 1}.`,
    );
  }
});

test.each(["current", "oldest"])(
  "the %s SDKs have what the helper code imports, and every name that is said to survive",
  async (which) => {
    const parse = await loadParser();
    const imported = readdirSync(HELPERS)
      .filter((file) => file.endsWith(".py"))
      .flatMap((file) => new Module(parse(file, readFileSync(join(HELPERS, file), "utf8"))).imports)
      .flatMap(({ from, name }) => (/^(fast)?mcp\b/.test(from ?? "") ? [`${from}.${name}`] : []));
    const surviving = [...SURVIVING_NAMES].flatMap(([module, names]) => [...names].map((name) => `${module}.${name}`));
    const script = `import sys
for path in sys.stdin.read().split():
    try:
        exec("from {0} import {2}".format(*path.rpartition(".")), {})
    except ImportError:
        print(path)`;
    const input = [...imported, ...surviving, ...MOVED_NAMES.values()].join("\n");
    const env = { ...process.env, PYTHONPATH: which === "oldest" ? oldestSdks() : "" };
    const missing = execFileSync(pythonOf("fastmcp4"), ["-c", script], { input, env, encoding: "utf8", stdio: "pipe" });
    expect(missing).toBe("");
  },
  400_000,
);
