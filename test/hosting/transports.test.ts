import { once } from "node:events";
import { Client, type Transport } from "@modelcontextprotocol/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { call, ERAS, migrate, serve, typeErrors } from "../support/index.ts";
import { project, refusalOf } from "./project.ts";

const HTTP = { command: ["tsx", "index.ts"], path: "/mcp", instances: 1 };

const SOCKET_SERVER = `import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import type { WebSocket } from "ws";

class SocketTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;

  constructor(private readonly socket: WebSocket) {}

  async start() {
    this.socket.on("message", (data) => this.onmessage?.(JSON.parse(String(data))));
    this.socket.on("close", () => this.onclose?.());
  }
  async send(message: JSONRPCMessage) {
    this.socket.send(JSON.stringify(message));
  }
  async close() {
    this.socket.close();
  }
}

new WebSocketServer({ port: Number(process.env.PORT), host: "127.0.0.1" }).on("connection", async (socket) => {
  await buildServer().connect(new SocketTransport(socket));
});`;

function socketTo(url: string): Transport {
  const socket = new WebSocket(url.replace("http", "ws"));
  const transport: Transport = {
    start: async () => {
      await once(socket, "open");
    },
    send: async (message) => socket.send(JSON.stringify(message)),
    close: async () => socket.close(),
  };
  socket.on("message", (data: Buffer) => transport.onmessage?.(JSON.parse(data.toString())));
  return transport;
}

describe("a transport of the project's own", () => {
  test("serves both eras over a WebSocket", async () => {
    const { files } = await migrate(project(SOCKET_SERVER));
    expect(await typeErrors(files)).toBe("");
    const { urls } = await serve(files, HTTP);
    for (const mode of ["legacy", { pin: "2026-07-28" }] as const) {
      const client = new Client({ name: "ann", version: "1.0.0" }, { versionNegotiation: { mode } });
      onTestFinished(() => client.close());
      await client.connect(socketTo(urls[0]!));
      expect(await call(client, "who")).toBe("anyone");
    }
  });

  test("is refused if another package makes it", async () => {
    const main = `import { QueueTransport } from "some-queue";\n\nawait buildServer().connect(new QueueTransport());`;
    expect(await refusalOf(project(main))).toMatch(/^custom-transport at await buildServer/);
  });
});

describe("one server that each request connects", () => {
  const shared = (setUp: string, route = "") =>
    project(`const server = buildServer();
${setUp}
app.post("/mcp", async (req, res) => {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  ${route}
  await server.connect(transport);
  await transport.handleRequest(req, res, req.body);
});`);

  test("does not end one caller's request with another's", async () => {
    const before = shared(
      `let open = (): void => {};
const opened = new Promise<void>((resolve) => (open = resolve));
server.registerTool("wait", {}, async () => {
  console.error("waiting");
  await opened;
  return { content: [{ type: "text", text: "done" }] };
});
server.registerTool("open", {}, async () => (open(), { content: [] }));`,
      `res.on("close", () => void server.close());`,
    );
    const server = await serve((await migrate(before)).files, HTTP);
    const [waiter, other] = [await server.connect("modern"), await server.connect("modern")];
    const waiting = call(waiter, "wait");
    await expect.poll(() => server.stderr(), { timeout: 60_000 }).toContain("waiting");
    await call(other, "who");
    await call(other, "open");
    expect(await waiting).toBe("done");
  });

  test("still serves 2025 clients where only stdio can be switched on", async () => {
    const before = shared(
      `if (process.env.STDIO) await server.connect(new StdioServerTransport());`,
      `transport.onmessage = (message) => console.error(message);`,
    );
    const { files, scan } = await migrate(before);
    expect(scan.packages[0]!.entryPoints.map(({ transport, verdict }) => [transport, verdict])).toEqual([
      ["stdio", "migrates"],
      ["http", "blocked"],
    ]);
    const server = await serve(files, HTTP);
    expect(await call(await server.connect("legacy"), "who")).toBe("anyone");
    await expect(server.connect("modern")).rejects.toThrow();
  });
});

test("a package stays on its SDK if a route that it cannot switch shares a stateless transport", async () => {
  const before = project(`const server = buildServer();
if (process.env.STDIO) await server.connect(new StdioServerTransport());
const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
transport.onmessage = (message) => console.error(message);
await server.connect(transport);
app.post("/mcp", (req, res) => transport.handleRequest(req, res, req.body));`);
  expect(await refusalOf(before)).toMatch(/^tangled-route at const transport/);

  // On such a release the route fails already.
  const manifest = before["package.json"]!.replace("^1.25.0", "^1.26.0");
  expect((await migrate({ ...before, "package.json": manifest })).files["index.ts"]).toContain("connectEitherEra");
});

test("a CommonJS server with a session map serves both eras", async () => {
  const before = {
    "package.json": JSON.stringify({ dependencies: { "@modelcontextprotocol/sdk": "^1.25.0", express: "^4.21.0" } }),
    "index.js": `const crypto = require("node:crypto");
const express = require("express");
const mcp = require("@modelcontextprotocol/sdk/server/mcp.js");
const http = require("@modelcontextprotocol/sdk/server/streamableHttp.js");

const server = new mcp.McpServer({ name: "desk", version: "1.0.0" });
server.tool("who", async () => ({ content: [{ type: "text", text: "anyone" }] }));
exports.server = server;

const sessions = {};
express()
  .use(express.json())
  .post("/mcp", async function (req, res) {
    let transport = sessions[req.headers["mcp-session-id"]];
    if (!transport) {
      transport = new http.StreamableHTTPServerTransport({
        sessionIdGenerator: crypto.randomUUID,
        onsessioninitialized: (id) => (sessions[id] = transport),
      });
      await server.connect(transport);
    }
    await transport.handleRequest(req, res, req.body);
  })
  .listen(process.env.PORT, "127.0.0.1");
`,
  };
  const { files } = await migrate(before);
  expect(files["index.js"]).not.toContain("sessions");
  const server = await serve(files, { command: ["node", "index.js"], path: "/mcp" });
  for (const era of ERAS) expect(await call(await server.connect(era), "who")).toBe("anyone");
});

test("a route and stdio that share one `connect` both serve both eras", async () => {
  const before = project(`class Desk {
  private readonly server = buildServer();

  async open(transport: StdioServerTransport | StreamableHTTPServerTransport): Promise<void> {
    await this.server.connect(transport);
  }
}

if (process.env.STDIO) await new Desk().open(new StdioServerTransport());
else
  createServer(async (req, res) => {
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await new Desk().open(transport);
    await transport.handleRequest(req, res);
  }).listen(Number(process.env.PORT), "127.0.0.1");`);
  const { files } = await migrate(before);
  expect(await typeErrors(files)).toBe("");
  for (const server of [await serve(files, HTTP), await serve(files, { command: HTTP.command, env: { STDIO: "1" } })])
    for (const era of ERAS) expect(await call(await server.connect(era), "who")).toBe("anyone");
});

test("a package stays on its SDK if its own transport passes headers that a handler reads", async () => {
  const passing = SOCKET_SERVER.replace(
    "JSON.parse(String(data)))",
    "JSON.parse(String(data)), { requestInfo: { headers: {} } })",
  );
  const reading = `\nbuildServer().registerTool("key", {}, async (extra) => ({ content: [], key: extra.requestInfo?.headers.key }));`;
  expect(await refusalOf(project(passing + reading))).toMatch(/^custom-transport at await buildServer/);
  expect((await migrate(project(SOCKET_SERVER + reading))).changed).not.toEqual({});
});
