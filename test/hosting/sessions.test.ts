import { describe, expect, test } from "vitest";
import { migrate, serve } from "../support/index.ts";
import { expectMigrated, project, refusalOf, SESSION_CODE } from "./project.ts";
import { SESSION_MAPS } from "./session-maps.ts";

const HTTP = { path: "/mcp" };
const textbook = project(SESSION_MAPS["three routes, with clean-up at exit"]);

describe("session code goes", () => {
  test.each(Object.entries(SESSION_MAPS))("%s", async (_name, main) => {
    const after = await expectMigrated(project(main), { ...HTTP, instances: 2 });
    expect(after["index.ts"]).not.toMatch(SESSION_CODE);
  });

  test("GET and DELETE answer 405", async () => {
    const { urls } = await serve((await migrate(textbook)).files, {
      command: ["tsx", "index.ts"],
      ...HTTP,
      instances: 1,
    });
    for (const method of ["GET", "DELETE"]) expect((await fetch(urls[0]!, { method })).status).toBe(405);
  });
});

test("a transport that is filed at once is taken out after a modern request, which is given no id", async () => {
  const before = project(`const transports: Record<string, StreamableHTTPServerTransport> = {};
app.get("/open", (_req, res) => res.json(Object.keys(transports).length));
app.post("/mcp", async (req, res) => {
  const sessionId = req.headers["mcp-session-id"] as string | undefined;
  if (!sessionId && isInitializeRequest(req.body)) {
    const id = randomUUID();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => id });
    transports[id] = transport;
    transport.onclose = () => delete transports[transport.sessionId || id];
    await buildServer(() => String(req.headers["x-user"])).connect(transport);
    res.setHeader("Mcp-Session-Id", id);
    await transport.handleRequest(req, res, req.body);
  } else if (sessionId && transports[sessionId]) await transports[sessionId].handleRequest(req, res, req.body);
  else res.status(400).end();
});`);
  const server = await serve((await migrate(before)).files, { command: ["tsx", "index.ts"], ...HTTP, instances: 1 });
  const { status, headers } = await server.post("modern", "tools/list");
  expect([status, headers["mcp-session-id"]]).toEqual([200, undefined]);
  expect((await server.post("legacy", "initialize")).headers["mcp-session-id"]).toMatch(/./);
  await expect.poll(async () => (await fetch(new URL("/open", server.urls[0]))).json()).toBe(1);
});

describe("--legacy", () => {
  test("drop, at once", async () => {
    const after = await expectMigrated(textbook, { ...HTTP, options: { legacy: "drop" } });
    expect(after["index.ts"]).not.toMatch(SESSION_CODE);
  });

  test.each(Object.entries(SESSION_MAPS).slice(0, 3))("keep, and later drop: %s", async (_name, main) => {
    const kept = await expectMigrated(project(main), { ...HTTP, options: { legacy: "keep" } });
    expect(kept["index.ts"]).toMatch(SESSION_CODE);
    const dropped = await expectMigrated(kept, { ...HTTP, options: { legacy: "drop" } });
    expect(dropped["index.ts"]).not.toMatch(SESSION_CODE);
  });
});

describe("a map that something else reads", () => {
  const counted = project(`${SESSION_MAPS["a helper that returns the transport"]}
app.get("/health", (_req, res) => res.json({ sessions: transports.size }));`);

  test("stays for 2025 clients", async () => {
    expect((await expectMigrated(counted, HTTP))["index.ts"]).toContain("transports.size");
  });

  test.each([
    `app.get("/health", (_req, res) => { const open = transports.size; res.json({ open }); });`,
    `export const countSessions = () => transports.size;`,
    `const count = transports.size;\nexport { count };`,
    `const gauges = [{ read: () => transports.size }];\nconsole.log(gauges);`,
  ])("is not deleted with its reader: %s", async (reader) => {
    const { files } = await migrate(project(`${SESSION_MAPS["a helper that returns the transport"]}\n${reader}`));
    expect(files["index.ts"]).toContain(reader);
    expect(files["index.ts"]).toContain("createMcpHandler");
  });

  test("blocks --legacy drop", async () => {
    expect(await refusalOf(counted, { legacy: "drop" })).toMatch(/^session-bookkeeping at app.get\("\/health"/);
  });
});

test("the handler is built once, beside the parameter that its factory takes", async () => {
  const files = await expectMigrated(
    project(`import express from "express";

const owner = (): string => "the wrong one";
console.error(owner());

function start(owner: () => string): void {
  const app = express().use(express.json());
  const transports = new Map<string, StreamableHTTPServerTransport>();
  app.post("/mcp", async (req, res) => {
    let transport = transports.get(req.get("mcp-session-id") ?? "");
    if (!transport) {
      const made: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => void transports.set(id, made),
      });
      const server = buildServer(owner);
      await server.connect(made);
      transport = made;
    }
    await transport.handleRequest(req, res, req.body);
  });
  const server = app.listen(Number(process.env.PORT), "127.0.0.1");
  server.on("error", console.error);
}
start(() => "ann");`),
    HTTP,
  );
  expect(files["index.ts"]).toMatch(/^ {2}const serveMcp = /m);
});

test("a route that takes its session's server out of the map migrates", async () => {
  await expectMigrated(
    project(`const sessions = new Map<string, { transport: StreamableHTTPServerTransport; server: McpServer }>();
app.post("/mcp", async (req, res) => {
  const session = sessions.get(req.get("mcp-session-id") ?? "");
  let transport: StreamableHTTPServerTransport;
  let server: McpServer;
  if (session) {
    transport = session.transport;
    server = session.server;
  } else {
    server = buildServer();
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, { transport, server }),
    });
    await server.connect(transport);
  }
  await transport.handleRequest(req, res, req.body);
});`),
    HTTP,
  );
});

test("a route that announces the tools after a handshake migrates", async () => {
  await expectMigrated(
    project(`app.post("/mcp", async (req, res) => {
  const server = buildServer();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(req, res, req.body);
  if (req.body.method === "initialize") server.sendToolListChanged();
});`),
    HTTP,
  );
});
