import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REPOSITORY, temporaryFolder } from "../support/files.ts";
import { migrate, typeErrors } from "../support/index.ts";
import { linkPackages } from "../support/node-packages.ts";
import { manifest, TSCONFIG, V1 } from "./projects.ts";

const PACKAGE = manifest({ zod: "^4.2.0" }, { devDependencies: { vitest: "*", "@types/node": "*" } });

/** The titles of a project's own tests, each with how it ends. */
function runTests(files) {
  const root = temporaryFolder(files);
  linkPackages(root, files);
  const vitest = [join(REPOSITORY, "node_modules/vitest/vitest.mjs"), "run", "--reporter=json", "--maxWorkers=1"];
  const { stdout } = spawnSync(process.execPath, vitest, { cwd: root, encoding: "utf8" });
  return JSON.parse(stdout).testResults.flatMap(({ assertionResults, message }) =>
    message ? message : assertionResults.map(({ title, failureMessages }) => `${title}: ${failureMessages[0] ?? "ok"}`),
  );
}

const LOW_LEVEL = {
  "package.json": PACKAGE,
  "tsconfig.json": TSCONFIG,
  "app.ts": `import { Server } from "${V1}/server/index.js";
import { StdioServerTransport } from "${V1}/server/stdio.js";
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError } from "${V1}/types.js";

export function build() {
  const server = new Server({ name: "tides", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, async () => ({
    tools: [
      { name: "height", inputSchema: { type: "object", properties: { port: { type: "string" } } } },
      { name: "phase", inputSchema: { type: "object", properties: { day: { type: "number" } } } },
    ],
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, extra) => {
    if (params.name !== "height") throw new McpError(ErrorCode.InvalidParams, "No such tide");
    return { content: [{ type: "text", text: \`\${extra.authInfo?.token} \${extra.signal?.aborted}\` }] };
  });
  return server;
}

export async function start() {
  const server = build();
  await server.connect(new StdioServerTransport());
}
`,
  "factory.test.ts": `import { CallToolRequestSchema, ListToolsRequestSchema } from "${V1}/types.js";
import { expect, test, vi } from "vitest";
import { start } from "./app.js";

const fake = vi.hoisted(() => ({ setRequestHandler: vi.fn(), connect: vi.fn() }));
vi.mock("${V1}/server/index.js", () => ({ Server: function () { return fake; } }));
vi.mock("${V1}/server/stdio.js", () => ({ StdioServerTransport: class { kind = "fake"; } }));

await start();
const handlerFor = (schema: unknown) => fake.setRequestHandler.mock.calls.find(([given]) => given === schema)![1];

test("starts", () => {
  expect(fake.connect).toHaveBeenCalledWith({ kind: "fake" });
  expect(fake.setRequestHandler).toHaveBeenCalledWith(ListToolsRequestSchema, expect.any(Function));
});

test("reads the context", async () => {
  const handler = handlerFor(CallToolRequestSchema);
  const request = { params: { name: "height" } };
  const extra = { signal: AbortSignal.abort(), authInfo: { token: "t" } };
  expect((await handler(request, extra)).content[0].text).toBe("t true");
  expect((await handler(request, {})).content[0].text).toBe("undefined undefined");
});
`,
  "automock.test.ts": `import { expect, test, vi } from "vitest";
import { build } from "./app.js";

vi.mock("${V1}/server/index.js");

test("throws a real error", async () => {
  const handler: any = vi.mocked(build().setRequestHandler).mock.calls[1]![1];
  await expect(handler({ params: {} })).rejects.toMatchObject({ code: -32602, message: /No such tide/ });
});
`,
};

test("tests that mock the low-level server, its transport and its context still pass", async () => {
  const { files, apply } = await migrate(LOW_LEVEL);
  expect([apply.findings, apply.outdatedTests]).toEqual([[], []]);
  expect(runTests(files).sort()).toEqual(["reads the context: ok", "starts: ok", "throws a real error: ok"]);
  expect(await typeErrors(files)).toBe("");
  expect(files["app.ts"]).toContain("async (): Promise<ListToolsResult> =>");
});

const HIGH_LEVEL = {
  "package.json": PACKAGE,
  "tsconfig.json": TSCONFIG,
  "tools.ts": `import type { McpServer, ReadResourceCallback } from "${V1}/server/mcp.js";
import { z } from "zod";

export const readChart: ReadResourceCallback = async (uri) => ({ contents: [{ uri: uri.href, text: "chart" }] });

export function register(server: McpServer) {
  server.tool("height", "Tide", { port: z.string() }, async ({ port }) => ({ content: [{ type: "text", text: port }] }));
}
`,
  "index.ts": `import { McpServer } from "${V1}/server/mcp.js";
import { StdioServerTransport } from "${V1}/server/stdio.js";
import { readChart, register } from "./tools.js";

const server = new McpServer({ name: "tides", version: "1" });
register(server);
server.registerResource("chart", "chart://1", {}, readChart);
await server.connect(new StdioServerTransport());
`,
  "tools.test.ts": `import type { McpServer } from "${V1}/server/mcp.js";
import { expect, test, vi } from "vitest";
import { readChart, register } from "./tools.js";

test("registers", () => {
  const server = { tool: vi.fn() } as unknown as McpServer;
  register(server);
  expect(server.tool).toHaveBeenCalledWith("height", "Tide", { port: expect.anything() }, expect.any(Function));
});

test("reads", async () => {
  const extra = { signal: AbortSignal.abort(), requestId: 1, sendNotification: vi.fn(), sendRequest: vi.fn() };
  const result = await readChart(new URL("chart://1"), extra);
  expect(result.contents[0]).toMatchObject({ text: "chart" });
});
`,
};

test("a stand-in for tool(), and a direct call of a typed handler, still pass and type-check", async () => {
  const { files, apply } = await migrate(HIGH_LEVEL);
  expect(apply.outdatedTests).toEqual([]);
  expect(runTests(files)).toEqual(["registers: ok", "reads: ok"]);
  expect(await typeErrors(files)).toBe("");
});

const OVER_HTTP = {
  "package.json": manifest({ express: "^5.1.0" }),
  "index.js": `import express from "express";
import { McpServer } from "${V1}/server/mcp.js";
import { StreamableHTTPServerTransport } from "${V1}/server/streamableHttp.js";

const transports = new Map();
function build() {
  const server = new McpServer({ name: "s", version: "1" });
  server.registerTool("a", {}, () => ({ content: [] }));
  return server;
}
export const app = express().post("/mcp", async (req, res) => {
  let transport = transports.get(req.header("mcp-session-id"));
  if (!transport) {
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => transports.set(id, transport),
    });
    await build().connect(transport);
  }
  await transport.handleRequest(req, res, req.body);
});
`,
  "test/wire.test.js": `import { app } from "../index.js";

const open = async () => (await post(app, "initialize")).headers.get("mcp-session-id");
describe("the wire", () => {
  it("opens a session", async () => expect(await open()).toBeTruthy());
  it("ignores mcp-session-id on /health", async () => expect(await get(app, "/health")).toBe("ok"));
  it("rejects bad input", async () => {
    expect(await call(app, "a")).toMatch(/MCP error -32602/);
  });
});
`,
};

test("each test of the old wire is named by file and line, and only if that wire changed", async () => {
  const named = async (legacy) =>
    (await migrate(OVER_HTTP, { legacy })).apply.outdatedTests.map(({ file, line, name }) => `${file}:${line} ${name}`);
  expect(await named("auto")).toEqual(["test/wire.test.js:5 opens a session", "test/wire.test.js:7 rejects bad input"]);
  expect(await named("keep")).toEqual(["test/wire.test.js:7 rejects bad input"]);
});

test("registrations on a server that is typed as any still type-check", async () => {
  const { files } = await migrate({
    "package.json": PACKAGE,
    "tsconfig.json": TSCONFIG,
    "index.ts": `import { McpServer } from "${V1}/server/mcp.js";
import { StdioServerTransport } from "${V1}/server/stdio.js";
import { ListToolsRequestSchema } from "${V1}/types.js";
import { z } from "zod";

const read = (uri: URL, extra: { signal: AbortSignal }) => ({ contents: [], uri, done: extra.signal.aborted });
const bare = (extra: { signal: AbortSignal }) => ({ content: [], done: extra.signal.aborted });
function register(server: any) {
  server.tool("bare", bare);
  server.tool("sum", { a: z.number() }, async ({ a }: { a: number }, extra: any) => ({ a, id: extra.requestId }));
  server.resource("page", "page://1", read);
  server.server.setRequestHandler(ListToolsRequestSchema, async (_request: any) => ({ tools: [bare] }));
}
const server = new McpServer({ name: "s", version: "1" });
register(server);
(server as any).prompt("p", bare);
await server.connect(new StdioServerTransport());
`,
  });
  expect(files["index.ts"]).toContain("registerPrompt");
  expect(await typeErrors(files)).toBe("");
});
