import { expect, test } from "vitest";
import { record } from "../../src/verify/recording.ts";
import { verify } from "../../src/verify/verify.ts";
import { install } from "../support/index.ts";
import { checkOf, FREE_URL, namesOf, targetOf } from "./targets.ts";

const DEPENDENCIES = {
  "@modelcontextprotocol/sdk": "^1",
  "@modelcontextprotocol/server": "^2",
  "@modelcontextprotocol/server-legacy": "^2",
  "@modelcontextprotocol/node": "^2",
};

async function nodeServer(source: string, urls: string[] = []) {
  const files = { "package.json": JSON.stringify({ dependencies: DEPENDENCIES }), "server.mjs": source };
  const launch = install(files, { command: ["node", "server.mjs"] });
  return targetOf({ ...launch, urls, calls: [{ name: "wait", arguments: {} }] });
}

const build = (from: string) => `
import { McpServer } from "@modelcontextprotocol/${from}";
function build() {
  const server = new McpServer({ name: "slow", version: "1" });
  server.registerTool("wait", {}, async () => {
    await new Promise((resolve) => setTimeout(resolve, 100));
    return { content: [{ type: "text", text: "done" }] };
  });
  return server;
}
const shared = build();`;

const sseRoutes = (from: string) => `
import { createServer } from "node:http";
import { SSEServerTransport } from "@modelcontextprotocol/${from}";
let stream;
function sse(req, res) {
  if (req.headers.origin) return res.writeHead(403).end();
  if (req.url === "/sse" && req.method === "GET") return build().connect((stream = new SSEServerTransport("/messages", res)));
  return req.url.startsWith("/messages") ? stream.handlePostMessage(req, res) : res.writeHead(404).end();
}`;

const HANDLER = `
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler } from "@modelcontextprotocol/server";`;

test("an HTTP factory that returns one shared server fails", async () => {
  const source = `${build("server")}${HANDLER}
    import { createServer } from "node:http";
    createServer(toNodeHandler(createMcpHandler(() => shared))).listen(process.env.PORT);`;
  const { report } = await verify(await nodeServer(source, [FREE_URL]));
  expect(namesOf(report, "fail")).toEqual(["legacy-client", "concurrent-requests"]);
});

test.each([
  ["build", []],
  ["() => shared", ["late-initialize"]],
])("serveStdio(%s) fails %j", async (factory, failing) => {
  const source = `${build("server")}
    import { serveStdio } from "@modelcontextprotocol/server/stdio";
    serveStdio(${factory});`;
  const { report } = await verify(await nodeServer(source));
  expect(namesOf(report, "fail")).toEqual(failing);
  expect(namesOf(report, "warn")).toEqual(["unknown-version"]);
});

test("a new /mcp beside an old /sse must have its guard", async () => {
  const old = `${build("sdk/server/mcp.js")}${sseRoutes("sdk/server/sse.js")}
    createServer(sse).listen(process.env.PORT);`;
  const rewritten = `${build("server")}${HANDLER}${sseRoutes("server-legacy/sse")}
    const mcp = toNodeHandler(createMcpHandler(build));
    createServer((req, res) => (req.url === "/mcp" ? mcp : sse)(req, res)).listen(process.env.PORT);`;
  const against = await record({ ...(await nodeServer(old, [FREE_URL])), legacyPath: "/sse" });
  const { report } = await verify({ ...(await nodeServer(rewritten, [FREE_URL])), legacyPath: "/sse" }, { against });
  expect(namesOf(report, "fail")).toEqual(["guards", "unchanged"]);
  expect(checkOf(report, "unchanged").details).toEqual([
    "for modern clients, a request with a foreign Origin is no longer refused",
  ]);
});

test("the Python SDK passes over HTTP, with a warning where it departs from the specification", async () => {
  const source = `
from mcp.server.mcpserver import MCPServer
server = MCPServer("sum")
@server.tool()
def add(a: int, b: int) -> int:
    return a + b
server.run("streamable-http")
`;
  const launch = install({ "server.py": source }, { command: ["python", "server.py"], python: "mcp2" });
  const { report } = await verify(targetOf({ ...launch, urls: [FREE_URL] }));
  expect(namesOf(report, "fail")).toEqual([]);
  // By default it keeps a session for each 2025 client.
  expect(namesOf(report, "warn")).toEqual(["version-header", "sticky-routing"]);
}, 400_000);
