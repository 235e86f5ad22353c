import { expect, test } from "vitest";
import { scan } from "../../src/index.ts";
import { call, ERAS, migrate, serve, temporaryFolder } from "../support/index.ts";
import { manifest, V1, V2 } from "./projects.ts";

const honoServer = (route, imported = "StreamableHTTPTransport") => ({
  "package.json": manifest({ "@hono/mcp": "^0.3.5", "@hono/node-server": "*", hono: "^4.10.0" }),
  "index.js": `import { ${imported} } from "@hono/mcp";
import { serve } from "@hono/node-server";
import { McpServer } from "${V1}/server/mcp.js";
import { Hono } from "hono";

function build() {
  const server = new McpServer({ name: "tides", version: "1" });
  server.tool("who", (extra) => ({ content: [{ type: "text", text: extra.authInfo.clientId }] }));
  return server;
}
const app = new Hono();
app.use("/mcp", (c, next) => {
  c.set("auth", { token: "t", clientId: "ada", scopes: [] });
  return next();
});
${route}
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(process.env.PORT) });
`,
});
const PER_REQUEST = `app.all("/mcp", async (c) => {
  const transport = new StreamableHTTPTransport();
  await build().connect(transport);
  return transport.handleRequest(c);
});`;
const SHARED = `const server = build();
const transport = new StreamableHTTPTransport();
app.all("/mcp", async (c) => {
  if (!server.isConnected()) await server.connect(transport);
  return transport.handleRequest(c);
});`;

test.each([PER_REQUEST, SHARED])("@hono/mcp gives way to the SDK, and the caller is still known: %s", async (route) => {
  const { files, apply } = await migrate(honoServer(route));
  expect(apply.findings).toEqual([]);
  expect(files["package.json"] + files["index.js"]).not.toMatch(/@hono\/mcp|protocol\/sdk/);
  const server = await serve(files, { command: ["node", "index.js"], path: "/mcp" });
  for (const era of ERAS) expect(await call(await server.connect(era), "who", {})).toBe("ada");
});

test.each([
  honoServer(`app.use(bearerAuth({}));\n${PER_REQUEST}`, "bearerAuth, StreamableHTTPTransport"),
  honoServer(PER_REQUEST.replace("const transport", 'c.header("x-region", "eu");\nconst transport')),
])("@hono/mcp stays where it does more than carry messages", async (project) => {
  const { changed, apply } = await migrate(project);
  expect([changed, apply.findings[0].refusal.reason]).toEqual([{}, "npm-framework"]);
});

const errorsOf = async (files) =>
  (await scan({ cwd: temporaryFolder(files) })).findings.flatMap(({ severity, rule, file }) =>
    severity === "error" ? `${rule} ${file}` : [],
  );
const depending = (dependencies, name = "s") => JSON.stringify({ name, type: "module", dependencies });
const NEW_SERVER = `import { createMcpHandler, isLegacyRequest, McpServer, ProtocolError } from "${V2}";
const build = () => new McpServer({ name: "s", version: "1" });\n`;
const worker = (agents, rest) => ({
  "package.json": depending({ agents, [V2]: "2.4.0" }),
  "index.js": `import * as agents from "agents/mcp";\n${NEW_SERVER}${rest}`,
});
const mastra = (range, source) => ({
  "package.json": depending({ "@mastra/mcp": range }),
  "index.js": `import * as mastra from "@mastra/mcp";\n${source}`,
});
const onVersion2 = (source, more = {}) => ({
  "package.json": depending({ [V2]: "^2.6.0", [V1]: "^1.30.0" }),
  "index.js": `${NEW_SERVER}export const handler = createMcpHandler(build);\n${source}`,
  ...more,
});
const FALLBACK = `import { McpServer as Old } from "${V1}/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport as Http } from "${V1}/server/webStandardStreamableHttp.js";
export async function POST(request) {
  if (!(await isLegacyRequest(request))) return handler.fetch(request);
  const transport = new Http({});
  await new Old({ name: "s", version: "1" }).connect(transport);
  return transport.handleRequest(request);
}`;
const CORS = 'res.setHeader("Access-Control-Allow-Headers", "Content-Type")';
const IN_MANIFEST = ["legacy-sdk package.json"];

test.each([
  ["agents with a factory", worker("^0.33.0", "agents.createMcpHandler(build);"), []],
  ["agents before it serves", worker("^0.19.0", "agents.createMcpHandler(build);"), IN_MANIFEST],
  ["McpAgent on the new SDK", worker("^0.33.0", "class A extends agents.McpAgent { server = build(); }"), IN_MANIFEST],
  ["old xmcp", { "package.json": depending({ xmcp: "^0.6.4" }), "xmcp.config.ts": "export default {};" }, IN_MANIFEST],
  ["new xmcp", { "package.json": depending({ xmcp: "^1.1.3" }), "xmcp.config.ts": "export default {};" }, []],
  ["Mastra that is not asked to", mastra("^1.18.0", "new mastra.MCPServer({});"), IN_MANIFEST],
  ["Mastra that is", mastra("^1.18.0", 'new mastra.MCPServer({ protocolVersion: "2026-07-28" });'), []],
  ["Mastra's client", mastra("^0.10.0", "new mastra.MCPClient({});"), []],
  [
    "a factory that only Smithery starts",
    {
      "package.json": depending({}),
      "smithery.yaml": "runtime: typescript\n",
      "a.js": `${NEW_SERVER}export default build;`,
    },
    ["legacy-sdk smithery.yaml"],
  ],
  [
    "fastapi-mcp",
    { "requirements.txt": "fastapi_mcp\n", "a.py": "import fastapi_mcp\n" },
    ["legacy-sdk requirements.txt"],
  ],
  [
    "a client that catches the server's errors of OAuth",
    { "package.json": manifest(), "a.js": `export { InvalidGrantError } from "${V1}/server/auth/errors.js";` },
    [],
  ],
  ["version 1 for 2025 clients alone", onVersion2(FALLBACK), []],
  ["a method that nothing calls", onVersion2("class A { attach(wire) { return build().connect(wire); } }"), []],
  [
    "a method that is called",
    onVersion2("class A { attach(wire) { return build().connect(wire); } }\nnew A().attach(globalThis.socket);"),
    ["legacy-entry index.js"],
  ],
  [
    "an own error under an assigned code",
    onVersion2('new ProtocolError(-32021, "Slow down");'),
    ["error-code index.js"],
  ],
  ["that code for what it means", onVersion2('new ProtocolError(-32021, "Needs a capability");'), []],
  [
    "a CORS list on another path",
    onVersion2(
      `app.post("/mcp", (req) => handler.fetch(req));\napp.use((req, res) => { if (req.url === "/ports") ${CORS}; });`,
    ),
    [],
  ],
  [
    "a CORS list for reading only",
    onVersion2(`function open(res) { res.setHeader("Access-Control-Allow-Methods", "GET, OPTIONS"); ${CORS}; }`),
    [],
  ],
  [
    "a CORS list on every path",
    onVersion2(`app.post("/mcp", (req) => handler.fetch(req));\napp.use((req, res) => { ${CORS}; });`),
    ["cors-headers index.js"],
  ],
])("the gate on %s", async (_, files, errors) => {
  expect(await errorsOf(files)).toEqual(errors);
});

test("each app that only starts a shared server has a finding of its own", async () => {
  const app = (name) => ({
    [`${name}/package.json`]: depending({ shared: "*" }, name),
    [`${name}/index.js`]: 'import { start } from "shared";\nawait start();',
  });
  const errors = await errorsOf({
    "package.json": '{ "workspaces": ["*"] }',
    "shared/package.json": depending({ [V1]: "^1.25.0" }, "shared"),
    "shared/index.js": `import { McpServer } from "${V1}/server/mcp.js";
import { StdioServerTransport } from "${V1}/server/stdio.js";
export const start = () => new McpServer({ name: "s", version: "1" }).connect(new StdioServerTransport());`,
    ...app("ebb"),
    ...app("flood"),
  });
  expect(errors).toEqual(expect.arrayContaining(["legacy-sdk ebb/index.js", "legacy-sdk flood/index.js"]));
});

test.each([
  ["^10.54.0", "migrates"],
  ["^9.46.0", "blocked"],
])("a server that Sentry %s instruments and hands back: %s", async (range, verdict) => {
  const { scan: report } = await migrate({
    "package.json": manifest({ "@sentry/node": range }),
    "index.js": `import * as Sentry from "@sentry/node";
import { McpServer } from "${V1}/server/mcp.js";
import { StdioServerTransport } from "${V1}/server/stdio.js";
const server = Sentry.wrapMcpServerWithSentry(new McpServer({ name: "s", version: "1" }));
await server.connect(new StdioServerTransport());`,
  });
  expect(report.packages[0].verdict).toBe(verdict);
});
