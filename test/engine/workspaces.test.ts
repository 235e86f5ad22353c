import { expect, test } from "vitest";
import { parse } from "yaml";
import type { Report } from "../../src/index.ts";
import { inFolder, NODE_SERVER, PYTHON_SERVER } from "../cli/servers.ts";
import { migrate } from "../support/migrate.ts";

const manifest = (name: string): string => NODE_SERVER["package.json"].replace("tides", name);
const withTools = (extra = ""): string =>
  `import { addTools } from "tools";\n${NODE_SERVER["src/index.js"]}`.replace(
    "  return",
    `  addTools(server);${extra}\n$&`,
  );

const WORKSPACE = {
  "package.json": '{ "private": true, "workspaces": ["*"] }',
  "tools/package.json": manifest("tools"),
  "tools/index.js": `import { McpError } from "@modelcontextprotocol/sdk/types.js";
import { ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";

export function addTools(server) {
  server.registerResource("port", new ResourceTemplate("port://{name}", { list: undefined }), {}, () => {
    throw new McpError(-32602, "No such port");
  });
}
`,
  ...inFolder("a", { "package.json": manifest("a"), "src/index.js": withTools() }),
  ...inFolder("b", { "package.json": manifest("b"), "src/index.js": withTools() }),
  ...inFolder("solo", NODE_SERVER),
  ...inFolder("web", { "package.json": '{ "name": "web" }', "index.js": "export {};\n" }),
};

const verdicts = ({ packages }: Report) => packages.map(({ root, verdict }) => `${root}: ${verdict}`).sort();

test("packages that share a server's code move together, and each gets its verdict", async () => {
  const { apply } = await migrate(WORKSPACE);
  expect(verdicts(apply)).toEqual(["a: migrates", "b: migrates", "solo: migrates", "tools: migrates"]);
  expect(apply.packages.filter(({ movesWith }) => movesWith)).toHaveLength(2);
  expect(apply.packages.find(({ name }) => name === "a")?.entryPoints).toMatchObject([{ file: "a/src/index.js" }]);
});

test("one that cannot move holds back those that share its code, and no other", async () => {
  const tasks = withTools('\n  server.experimental.tasks.registerToolTask("slow", {}, {});');
  const { apply, changed } = await migrate({ ...WORKSPACE, "b/src/index.js": tasks });
  expect(verdicts(apply)).toEqual(["a: blocked", "b: blocked", "solo: migrates", "tools: blocked"]);
  expect(Object.keys(changed).sort()).toEqual(["solo/package.json", "solo/src/index.js"]);
});

test("the members of a uv workspace move together, and each gets its verdict", async () => {
  const member = (name: string) =>
    inFolder(`servers/${name}`, {
      "pyproject.toml": `[project]\nname = "${name}"\ndependencies = ["mcp>=1.20,<2"]\n`,
      [`${name}.py`]: PYTHON_SERVER["server.py"],
    });
  const { apply } = await migrate({
    "pyproject.toml": '[tool.uv.workspace]\nmembers = ["servers/*"]\n',
    "uv.lock": "",
    ...member("north"),
    ...member("south"),
  });
  expect(apply.packages).toMatchObject([
    { name: "north", verdict: "migrates", install: "uv sync" },
    { name: "south", verdict: "migrates", movesWith: "servers/north" },
  ]);
});

const V1 = "@modelcontextprotocol/sdk";
const CATALOG = `catalog:\n  '${V1}': ^1.25.0\n  zod: ^4.2.0\n`;
const reader = (name: string, source = NODE_SERVER["src/index.js"]) =>
  inFolder(name, { "package.json": manifest(name).replace("^1.25.0", "catalog:"), "src/index.js": source });
const OVER_HTTP = NODE_SERVER["src/index.js"]
  .replace(/import \{ Stdio.*/, `import { StreamableHTTPServerTransport } from "${V1}/server/streamableHttp.js";`)
  .replace(
    /await buildServer.*/,
    `export async function handle(req, res) {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await buildServer().connect(transport);
  await transport.handleRequest(req, res);
}`,
  );

test("a catalog gets what all its readers need, and loses version 1 with the last of them", async () => {
  const { files } = await migrate({ "pnpm-workspace.yaml": CATALOG, ...reader("a"), ...reader("b", OVER_HTTP) });
  const { catalog } = parse(files["pnpm-workspace.yaml"]);
  expect(catalog).toMatchObject({ "@modelcontextprotocol/server": "^2.6.0", zod: "^4.2.0" });
  expect(catalog).not.toHaveProperty([V1]);
  expect(JSON.parse(files["a/package.json"]).dependencies).toEqual({ "@modelcontextprotocol/server": "catalog:" });
  expect(JSON.parse(files["b/package.json"]).dependencies).toMatchObject({ "@modelcontextprotocol/node": "catalog:" });
  expect(catalog).toHaveProperty(["@modelcontextprotocol/node"]);
});

test("a catalog keeps version 1 for a reader that stays, and serves it when it follows", async () => {
  const staying = { "pnpm-workspace.yaml": CATALOG, ...reader("a"), ...reader("b", "export {};\n") };
  const { files } = await migrate(staying);
  const both = CATALOG.replace("\n", "\n  '@modelcontextprotocol/server': ^2.6.0\n");
  expect(files["pnpm-workspace.yaml"]).toBe(both);

  const later = await migrate({ ...files, ...reader("b") });
  expect(later.files["pnpm-workspace.yaml"]).toBe(both.replace(`  '${V1}': ^1.25.0\n`, ""));
  expect(later.files["b/package.json"]).toContain('"@modelcontextprotocol/server": "catalog:"');
});

test("a catalog that is written on one line is left alone", async () => {
  const { changed } = await migrate({ "pnpm-workspace.yaml": `catalog: { '${V1}': ^1.25.0 }\n`, ...reader("a") });
  expect(changed).not.toHaveProperty(["pnpm-workspace.yaml"]);
  expect(changed["a/package.json"]).toContain('"@modelcontextprotocol/server": "^2.6.0"');
});

const ON_MCP_2 = PYTHON_SERVER["server.py"].replace("fastmcp", "mcpserver").replaceAll("FastMCP", "MCPServer");

test("in a uv workspace on the new SDK, one member's error does not block another", async () => {
  const member = (name: string, source: string) =>
    inFolder(name, { "pyproject.toml": `[project]\nname = "${name}"\ndependencies = ["mcp>=2"]\n`, "main.py": source });
  const retired = `from mcp.shared.exceptions import UrlElicitationRequiredError\n${ON_MCP_2}`.replace(
    /return .*/,
    "raise UrlElicitationRequiredError([])",
  );
  const { scan } = await migrate({
    "pyproject.toml": '[tool.uv.workspace]\nmembers = ["north", "south"]\n',
    ...member("north", ON_MCP_2),
    ...member("south", retired),
  });
  expect(verdicts(scan)).toEqual(["north: ready", "south: blocked"]);
});

test.each([
  ["mcp", ["not-analysed"]],
  ["shop", ["missing-discover"]],
])("a package called mcp, in a project called %s, gives %s", async (name, rules) => {
  const { scan } = await migrate({
    "pyproject.toml": `[project]\nname = "${name}"\n`,
    "src/mcp/__init__.py": "",
    "src/mcp/server/lowlevel/server.py": `def answer(message):
    if message["method"] == "initialize":
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "s"}}}
    if message["method"] == "tools/list":
        return {"result": {"tools": []}}
`,
  });
  expect(scan.findings.map(({ rule }) => rule)).toEqual(expect.arrayContaining(rules));
  expect(scan.passed).toBe(name === "mcp");
});

test.each([
  ["the compiler's copy of the manifest is no package", "tides", "package.json"],
  ["a package inside another is one", "inner", "src/package.json"],
])("%s", async (_name, inner, edited) => {
  const { changed, apply } = await migrate({
    ...NODE_SERVER,
    "src/package.json": manifest(inner).replace("{", '{ "version": "0.1.0",'),
  });
  expect(Object.keys(changed).toSorted()).toEqual([edited, "src/index.js"].toSorted());
  expect(apply.passed).toBe(true);
});
