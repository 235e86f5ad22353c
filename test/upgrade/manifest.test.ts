import { describe, expect, test } from "vitest";
import { detectLegacySdk } from "../../src/typescript/detect/legacy-sdk.ts";
import { found, manifest, SERVER, upgrade, V1, V2 } from "./projects.ts";

const CLIENT = `import { Client } from "${V1}/client/index.js";\nnew Client();\n`;
const WITH_ZOD = `import { z } from "zod";\n${SERVER}server.tool("a", { a: z.number() }, () => 1);\n`;

const synced = (files) => {
  const result = upgrade({ "index.js": SERVER, ...files });
  return { ...result, json: JSON.parse(result.files["package.json"]) };
};

describe("overrides and patches", () => {
  const project = (zod, rest, files = {}) => ({
    "package.json": manifest({ zod }, rest),
    "index.js": WITH_ZOD,
    ...files,
  });

  test.each([
    ["3.23.8", { resolutions: { "**/zod": "3.23.8" } }, {}],
    ["$zod", { overrides: { zod: "$zod" } }, {}],
    [">=3.22.3", { pnpm: { overrides: { zod: ">=3.22.3" } } }, {}],
    ["3.25", {}, { "pnpm-workspace.yaml": "overrides:\n  zod: 3.25\n" }],
    ["sdk.patch", { pnpm: { patchedDependencies: { [`${V1}@1.25.0`]: "sdk.patch" } } }, {}],
    [`"${V1}": "^1.25.0"`, {}, { "patches/@modelcontextprotocol+sdk+1.25.0.patch": "" }],
  ])("%s is refused", (text, rest, files) => {
    expect(upgrade(project("^3.23.8", rest, files)).refusal).toMatchObject({ reason: "forced-dependency", text });
  });

  test("one that is limited to other packages or versions is no obstacle", () => {
    const overrides = { "zod@<3.22.3": "3.22.3", "kit>zod": "3.20.0", kit: { zod: "3.20.0" } };
    expect(synced(project("^3.23.8", { overrides })).json.overrides).toEqual(overrides);
  });

  test("one is raised with its dependency, and a new dependency is spelled as its override", () => {
    const onZod4 = synced(project("4.1.0", { overrides: { zod: "4.1.0" } })).json;
    expect([onZod4.dependencies.zod, onZod4.overrides.zod]).toEqual(["4.2.0", "4.2.0"]);
    const onZod3 = synced(project("^3.25.76", { overrides: { "zod-to-json-schema": "3.24.5" } })).json;
    expect(onZod3.dependencies["zod-to-json-schema"]).toBe("3.24.5");
  });

  test("version 1 stays while one refers to it", () => {
    expect(synced(project("^4.2.0", { overrides: { [V1]: `$${V1}` } })).json.dependencies[V1]).toBe("^1.25.0");
  });
});

describe("dependencies", () => {
  test("are edited in place, in the file's layout and in version 1's section", () => {
    const before = `{\n\t"devDependencies": {\n\t\t"@a/b": "1",\n\t\t"${V1}": "1.25.0",\n\t\t"c": "1"\n\t},\n\t"name": "s"\n}`;
    expect(synced({ "package.json": before }).files["package.json"]).toBe(
      before.replace(`${V1}": "1.25.0`, `${V2}": "2.6.0`),
    );
  });

  test.each([
    ["client code", { "client.js": CLIENT }, {}, "dependencies"],
    ["a test's client", { "test/a.js": CLIENT }, {}, "devDependencies"],
    ["an MCP library", {}, { "mcp-auth": "^1.0.0" }, "dependencies"],
    [
      "a peer in the lockfile",
      {
        "package-lock.json": JSON.stringify({ packages: { "node_modules/kit": { peerDependencies: { [V1]: "1" } } } }),
      },
      { kit: "1" },
      "dependencies",
    ],
  ])("version 1 stays for %s", (_name, files, dependencies, section) => {
    const { json, notes } = synced({ "package.json": manifest(dependencies), ...files });
    expect(Object.keys(json).filter((key) => json[key][V1])).toEqual([section]);
    expect(notes).toContain(`${V1} stays`);
  });

  test.each([
    [{ zod: "^4.0.0" }, {}, { zod: "^4.2.0" }],
    [{ zod: "3.22.4" }, {}, { zod: "3.25.76", "zod-to-json-schema": "^3.25.1" }],
    [{ zod: "^3.24.0 || ^4.3.0" }, {}, { zod: "^3.25.76 || ^4.3.0", "zod-to-json-schema": "^3.25.1" }],
    [{}, {}, { zod: "^4.2.0" }],
    [{}, { "yarn.lock": 'zod@^3.23.8:\n  version "3.24.1"\n' }, { zod: "^3.25.76", "zod-to-json-schema": "^3.25.1" }],
  ])("zod keeps its major version: %j %j", (dependencies, files, expected) => {
    const { json } = synced({ "package.json": manifest(dependencies), "index.js": WITH_ZOD, ...files });
    expect(json.dependencies).toEqual({ [V2]: "^2.6.0", ...expected });
  });

  test("what version 1 installed unasked is declared", () => {
    const { json } = synced({
      "package.json": manifest(),
      "http.js": 'import express from "express";\nimport "left-pad";\n',
    });
    expect(json.dependencies).toEqual({ [V2]: "^2.6.0", express: "^5.2.1" });
  });

  test("a helper is added to a list of published files", () => {
    const { json } = synced({
      "package.json": manifest({ zod: "^3.25.0" }, { files: ["index.js", "README.md"] }),
      "index.js": WITH_ZOD,
    });
    expect(json.files).toEqual(["index.js", "README.md", "mcp-compat.js"]);
  });

  test.each([
    [{}, "npm install"],
    [{ "yarn.lock": "" }, "yarn install"],
    [
      { "package.json": manifest({}, { packageManager: "pnpm@9.0.0" }), "package-lock.json": "{}" },
      "npm install --package-lock-only && pnpm install",
    ],
  ])("the install command follows the project: %j", (files, command) => {
    expect(synced(files).install).toBe(command);
  });
});

describe("Node", () => {
  test.each([
    [">=18", ">=20"],
    ["^18.18.0 || ^20.9.0 || >=22", "^20.9.0 || >=22"],
    ["18.x", ">=20"],
    [">=22", ">=22"],
  ])("engines %s becomes %s", (node, raised) => {
    const { json, notes } = synced({ "package.json": manifest({}, { engines: { node } }) });
    expect(json.engines.node).toBe(raised);
    expect(notes.includes("now asks for Node")).toBe(node !== raised);
  });

  test("files that pin an older one are named", () => {
    const { notes } = synced({
      Dockerfile: "FROM node:18-alpine\n",
      "Dockerfile.new": "FROM node:22.12-alpine\n",
      ".github/workflows/ci.yml": "        node-version: [16.x, 20.x]\n",
    });
    expect(notes.match(/\S+ names Node \d+/g)).toEqual([
      "Dockerfile names Node 18",
      ".github/workflows/ci.yml names Node 16",
    ]);
  });
});

describe("workspaces", () => {
  test("a member that relied on the root declares what it needs", () => {
    const { files } = upgrade({
      "package.json": manifest(),
      "a/package.json": '{\n  "name": "a"\n}\n',
      "a/index.js": SERVER,
    });
    expect(files["a/package.json"]).toBe(`{\n  "name": "a",\n  "dependencies": {\n    "${V2}": "^2.6.0"\n  }\n}\n`);
    expect(files["package.json"]).toBe(manifest());
  });
});

describe("findings", () => {
  const on = (dependencies, index) =>
    found(detectLegacySdk, { "package.json": JSON.stringify({ dependencies }), "index.js": index });
  const FASTMCP = 'const server = new FastMCP({});\nserver.addTool({});\nserver.start({ transportType: "stdio" });';

  test.each([
    [{ [V1]: "^1.0.0" }, SERVER, [`legacy-sdk "${V1}":"^1.0.0"`]],
    [{}, SERVER, [`legacy-sdk "${V1}/server/mcp.js"`]],
    [{ [V1]: "^1.0.0" }, CLIENT, []],
    [{ [V1]: "^1.0.0", [V2]: "^2.0.0" }, `import "${V2}";`, []],
    [{ [V2]: "^2.0.0-alpha.2" }, `import "${V2}";`, [`legacy-sdk "${V2}":"^2.0.0-alpha.2"`]],
    [{ fastmcp: "^4.0.0" }, `import { FastMCP } from "fastmcp";\n${FASTMCP}`, ['legacy-sdk "fastmcp":"^4.0.0"']],
    [{ "acme-kit": "1" }, `import { FastMCP } from "acme-kit";\n${FASTMCP}`, ['legacy-sdk "acme-kit":"1"']],
    [{ "mcp-util": "1" }, 'import { Agent } from "mcp-util";\nnew Agent().addTool({});', []],
    [
      { "mcp-handler": "^1.0.0" },
      'import { createMcpHandler } from "mcp-handler";',
      ['legacy-sdk "mcp-handler":"^1.0.0"'],
    ],
    [{ "mcp-handler": "^2.0.0" }, 'import { createMcpHandler } from "mcp-handler";', []],
    [{ agents: "^0.10.0" }, 'import { MCPClientManager } from "agents/mcp/client";', []],
    [
      { "mcp-handler": "latest", [V1]: "1" },
      `import { createMcpHandler } from "mcp-handler";\n${SERVER}`,
      ['unbounded-sdk "mcp-handler":"latest"', `legacy-sdk "${V1}":"1"`],
    ],
  ])("%j", (dependencies, index, expected) => {
    expect(on(dependencies, index)).toEqual(expected);
  });

  test("a prerelease is raised without a change to the code", () => {
    const { files } = upgrade({
      "package.json": JSON.stringify({ dependencies: { [V2]: "^2.0.0-beta.1" } }),
      "index.js": `import "${V2}";`,
    });
    expect(files["package.json"]).toBe(JSON.stringify({ dependencies: { [V2]: "^2.6.0" } }));
  });
});
