import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { UpgradeFlags } from "../../src/cli/upgrade-flags.ts";
import { settingsFrom } from "../../src/cli/upgrade-settings.ts";
import { planMigration } from "../../src/engine/migration.ts";
import { planUpgrade } from "../../src/upgrade/plan.ts";
import { shownPlan } from "../../src/upgrade/shown.ts";
import { inFolder, NODE_SERVER, PYTHON_SERVER } from "../cli/servers.ts";
import { type Files, temporaryFolder } from "../support/files.ts";
import { SAVED_FORMS } from "../support/saved-forms.ts";
import { withManifest } from "./projects.ts";

async function planIn(cwd: string, flags: Partial<UpgradeFlags> = {}, command: string[] = []) {
  const migration = await planMigration({ cwd });
  const settings = settingsFrom(command, { format: "text", exercise: true, ...flags }, migration.project.config);
  const units = planUpgrade(migration, settings, "/temporary");
  const shown = shownPlan(units, "/temporary");
  return { ...shown[0]!, shown, unit: units[0]!, start: units[0]!.servers[0]!.starts[0]! };
}
const plan = (files: Files, flags?: Partial<UpgradeFlags>, command?: string[]) =>
  planIn(temporaryFolder(files), flags, command);

const PYPROJECT = '[project]\nname = "tides"\nversion = "1.0"\ndependencies = ["mcp>=1.20"]\n';
const PYTHON = { "server.py": PYTHON_SERVER["server.py"], "pyproject.toml": PYPROJECT };

test.each([
  ["npm", NODE_SERVER, /^npm install .*--no-package-lock/],
  ["npm", { ...NODE_SERVER, "package-lock.json": "{}" }, /^npm install (?!.*--no-package-lock)/],
  ["pnpm", { ...NODE_SERVER, "pnpm-lock.yaml": "lockfileVersion: '9.0'\n" }, /pnpm'? install --no-frozen-lockfile/],
  ["yarn", { ...NODE_SERVER, "yarn.lock": "" }, /yarn'? install --non-interactive/],
  ["pnpm", { ...withManifest({ packageManager: "pnpm@9.1.0" }), "yarn.lock": "" }, /pnpm'? install/],
  ["poetry", { ...PYTHON, "poetry.lock": "" }, /poetry'? --no-interaction install/],
  ["pip", PYTHON_SERVER, /pip install .*--requirement=requirements.txt$/],
])("the package manager is %s", async (manager, files, command) => {
  const found = await plan(files);
  expect(found.manager).toBe(manager);
  expect(found.install).toContainEqual(expect.stringMatching(command));
});

test("an open range is held to the old SDK before the rewrite, and not after it", async () => {
  const { toolchains } = (await plan(PYTHON)).unit;
  expect(toolchains.before.install[0]!.command).toContain("mcp<2");
  expect(toolchains.after.install[0]!.command).not.toContain("mcp<2");
});

const poetry = (constraint: string) => ({ "pyproject.toml": `[tool.poetry.dependencies]\nfastmcp = ${constraint}\n` });

test.each([
  [poetry('"^2.3"'), "fastmcp<3"],
  [poetry('{ version = "^3.1" }'), "fastmcp<4"],
  [{ ...poetry('">=2.3"'), "poetry.lock": '[[package]]\nname = "fastmcp"\nversion = "3.1.0"\n' }, "fastmcp<4"],
])("fastmcp is held to the major version of %j", async (files, hold) => {
  const server = PYTHON["server.py"].replace("mcp.server.fastmcp", "fastmcp");
  const { install } = await plan({ ...files, "server.py": server });
  expect(install.join(" ").match(/fastmcp<\d/g)).toEqual([hold]);
});

test("a script that rewrites files, never ends or does nothing is no check", async () => {
  const scripts = {
    build: "tsc",
    "check-types": "tsc -p .",
    lint: "eslint . --fix",
    format: "prettier --write .",
    test: 'echo "none" && exit 1',
  };
  expect(await plan(withManifest({ scripts, devDependencies: { prettier: "^3" } }))).toMatchObject({
    build: ["npm run build"],
    checks: { types: "npm run check-types", lint: "eslint ." },
    formatter: "prettier --write",
  });
  expect((await plan(withManifest({ scripts: { format: scripts.format, test: "jest --watch" } }))).checks).toEqual({});
});

test("Python's checks are the tools that the project declares or sets up", async () => {
  const files = {
    ...PYTHON,
    "pyproject.toml": `${PYPROJECT}[dependency-groups]\ndev = ["mypy"]\n[tool.ruff]\n`,
    "tests/test_tides.py": "import pytest\n",
  };
  expect(Object.keys((await plan(files)).checks)).toEqual(["types", "lint", "format", "tests"]);
  expect((await plan(PYTHON)).checks).toEqual({});
});

test("a package of a workspace is installed from its top, and built after what it needs", async () => {
  const root = temporaryFolder({
    "package.json": '{ "workspaces": ["packages/*"] }',
    "packages/units/package.json": '{ "name": "units", "scripts": { "build": "tsc" } }',
    "packages/site/package.json": '{ "name": "site", "scripts": { "build": "vite build" } }',
    ...inFolder("packages/tides", withManifest({ scripts: { build: "tsc" }, devDependencies: { units: "*" } })),
  });
  const { shown, install, build } = await planIn(join(root, "packages/tides"));
  expect(shown).toHaveLength(1);
  expect(install).toEqual([expect.stringMatching(/^cd \.\.\/\.\. && npm install/)]);
  expect(build).toEqual(["cd ../units && npm run build", "npm run build"]);
});

const DOCUMENTS = {
  ".env.example": ["# für später\nexport HARBOUR=Düne\nPORT=1\nNODE_OPTIONS=--inspect\n", [], { HARBOUR: "Düne" }],
  "README.md": [
    '```json\n"mcpServers": {\n  "tides": { "command": "npx", "args": ["-y", "tides@latest", "--data", "/path/to/data"],\n  "env": { "TIDES_URL": "<your url>" }, }\n}\n```\n',
    ["--data", "."],
    { TIDES_URL: "https://placeholder.example" },
  ],
  "server.json": [
    JSON.stringify(
      {
        packages: [
          {
            packageArguments: [
              { type: "named", name: "--unit", value: "m" },
              { type: "named", name: "--debug" },
            ],
            environmentVariables: [{ name: "DATABASE_URL", isRequired: true }, { name: "COLOUR" }],
          },
        ],
      },
      null,
      1,
    ),
    ["--unit", "m"],
    { DATABASE_URL: expect.stringMatching(/^postgresql:/) },
  ],
  "smithery.yaml": [
    "startCommand:\n  commandFunction: |-\n    (config) => ({ command: 'node', args: ['src/index.js', 'serve'], env: { TIDES_KEY: config.key } })\n",
    ["serve"],
    { TIDES_KEY: expect.stringMatching(/^placeholder-tides-key/) },
  ],
  Dockerfile: [
    'FROM node\nENV STAGE=build\nFROM node\nENV ZONE=UTC \\\n  PORT=80\nENTRYPOINT ["node", "/app/src/index.js"]\nCMD ["--quiet"]\n',
    ["--quiet"],
    { ZONE: "UTC" },
  ],
} as const;

test.each(Object.entries(DOCUMENTS))(
  "%s gives arguments and placeholders, however it is saved",
  async (file, [text, args, placeholders]) => {
    const cwd = temporaryFolder(NODE_SERVER);
    for (const content of [text, ...Object.values(SAVED_FORMS).map((save) => save(text))]) {
      writeFileSync(join(cwd, file), content);
      const { start } = await planIn(cwd);
      expect([start.command, start.placeholders]).toEqual([["node", "src/index.js", ...args], placeholders]);
    }
  },
);

test("a README in Latin-1 is read too", async () => {
  const [text, args] = DOCUMENTS["README.md"];
  const cwd = temporaryFolder(NODE_SERVER);
  writeFileSync(join(cwd, "README.md"), `# Für Häfen\n${text}`, "latin1");
  expect((await planIn(cwd)).start.command).toEqual(["node", "src/index.js", ...args]);
});

test("a document that is malformed, or is about another program, changes nothing", async () => {
  const readme = '"mcpServers": { "other": { "command": "npx", "args": ["other", "--wipe"] } }';
  const { start } = await plan({ ...NODE_SERVER, "smithery.yaml": "a: [", "server.json": "{", "README.md": readme });
  expect(start.command).toEqual(["node", "src/index.js"]);
});

test("a bundle is tried before its source", async () => {
  const { "src/index.js": source, ...rest } = withManifest({
    main: "build/index.mjs",
    bin: undefined,
    scripts: {},
    devDependencies: { tsx: "^4" },
  });
  const { entryPoints } = await plan({ ...rest, "src/index.ts": source! });
  expect(entryPoints[0]!.starts.map(({ command }) => command)).toEqual(["node build/index.mjs", "tsx src/index.ts"]);
});

test("a program that chooses its transport as it runs is started on each", async () => {
  const main = `import argparse
    parser = argparse.ArgumentParser()
    parser.add_argument("--transport", choices=["stdio", "streamable-http"])
    parser.add_argument("--port", type=int)
    mcp.run(transport=parser.parse_args().transport)`;
  const { entryPoints } = await plan({ ...PYTHON, "server.py": PYTHON["server.py"].replace("mcp.run()", main) });
  expect(entryPoints.map(({ starts }) => starts[0])).toMatchObject([
    { command: expect.stringMatching(/server.py --transport stdio$/), url: undefined },
    {
      command: expect.stringMatching(/--transport streamable-http --port \{port}$/),
      url: "http://127.0.0.1:{port}/mcp",
    },
  ]);
});

test("flags are also found in a file such as server_options", async () => {
  const { entryPoints } = await plan({
    ...PYTHON,
    "server.py": PYTHON["server.py"].replace("mcp.run()", "mcp.run(transport=__import__('server_options').chosen())"),
    "server_options.py": 'parser.add_argument("--transport", choices=["stdio", "streamable-http"])',
  });
  expect(entryPoints.at(-1)!.starts[0]!.command).toMatch(/--transport streamable-http$/);
});

test("the configuration overrides what is found, and flags override both", async () => {
  const verify = {
    build: "make",
    checks: { tests: "", smoke: "make smoke" },
    servers: [{ command: ["./serve"], env: { A: "1" } }],
  };
  const files = {
    ...withManifest({ scripts: { build: "tsc", test: "jest", lint: "eslint" } }),
    "mcp-migrate.json": JSON.stringify({ version: 1, verify }),
  };
  const configured = await plan(files);
  expect([configured.build, configured.checks, configured.start.command]).toEqual([
    ["make"],
    { lint: "npm run lint", smoke: "make smoke" },
    ["./serve"],
  ]);

  const flagged = await plan(files, { build: "", check: ["smoke=just smoke"], install: "just sync" }, ["./other"]);
  expect(flagged).toMatchObject({
    build: [],
    install: ["just sync"],
    checks: { smoke: "just smoke" },
    start: { command: ["./other"] },
  });
  expect(flagged.unit.servers[0]!.given.env).toEqual({ A: "1" });
});

test("under --confine, only a download that runs none of the project's code leaves the sandbox", async () => {
  const downloads = async (files: Files, flags: Partial<UpgradeFlags> = {}) =>
    (await plan(files, { confine: true, ...flags })).unit.toolchains.before.install
      .filter((step) => step.downloads)
      .map((step) => step.command);
  expect(await downloads(NODE_SERVER)).toEqual([expect.arrayContaining(["--ignore-scripts"])]);
  for (const command of await downloads({ ...PYTHON, "setup.py": "" })) {
    expect(command).toContain("--only-binary=:all:");
    expect(command).not.toContain("--editable");
  }
  expect(await downloads({ ...NODE_SERVER, "mcp-migrate.json": '{ "verify": { "install": "make" } }' })).toEqual([]);
  expect(await downloads(NODE_SERVER, { install: "make" })).toEqual(["make"]);
});

test.each([
  [{ manager: "cargo" }, '"cargo" is not a known package manager'],
  [{ url: ["http://127.0.0.1:{port}/mcp"] }, "no HTTP entry point"],
  [{ env: ["s3cret"] }, /^--env number 1 must read NAME=VALUE\.$/],
  [{ check: ["make test"] }, "--check number 1 must read NAME=COMMAND"],
])("%j is refused", async (flags, message) => {
  await expect(plan(NODE_SERVER, flags)).rejects.toThrow(message);
});
