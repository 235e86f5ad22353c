import { describe, expect, test } from "vitest";
import { call, ERAS, migrate, serve, typeErrors } from "../support/index.ts";
import { project, SESSION_CODE } from "./project.ts";

const HTTP = { command: ["tsx", "index.ts"], path: "/mcp", instances: 1 };

const withSessions = (tools: string, options = "", after = ""): string => `import express from "express";

function build(): McpServer {
  const server = buildServer();
  ${tools}
  return server;
}

const app = express().use(express.json());
const transports = new Map<string, StreamableHTTPServerTransport>();
app.all("/mcp", async (req, res) => {
  const id = req.get("mcp-session-id");
  let transport = transports.get(id ?? "");
  if (!transport) {
    if (id || req.method !== "POST") return void res.status(400).send("No session");
    const made: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (created) => void transports.set(created, made),${options}
    });
    await build().connect(made);
    transport = made;
  }
  await transport.handleRequest(req, res, req.body);
});
export const listener = app.listen(Number(process.env.PORT), "127.0.0.1");
${after}`;

const withoutSessions = (options: string): string => `
createServer(async (req, res) => {
  const server = buildServer();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, ${options} });
  await server.connect(transport);
  await transport.handleRequest(req, res);
}).listen(Number(process.env.PORT), "127.0.0.1");`;

async function migrated(main: string) {
  const { files } = await migrate(project(main));
  expect(await typeErrors(files)).toBe("");
  return { main: files["index.ts"], server: await serve(files, HTTP) };
}

test("a 2025 client can still cancel a handler that heeds it", async () => {
  const { server } = await migrated(
    withSessions(`server.registerTool("wait", {}, async ({ signal }) => {
    console.error("waiting");
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    console.error("cancelled");
    return { content: [] };
  });`),
  );
  const stop = new AbortController();
  const waiting = (await server.connect("legacy")).callTool({ name: "wait" }, { signal: stop.signal });
  await expect.poll(() => server.stderr(), { timeout: 60_000 }).toContain("waiting");
  stop.abort();
  await expect(waiting).rejects.toThrow();
  await expect.poll(() => server.stderr(), { timeout: 60_000 }).toContain("cancelled");
});

describe("2025 clients still get plain JSON", () => {
  test.each([
    ["without sessions", withoutSessions("enableJsonResponse: true")],
    ["once the sessions are gone", withSessions("", "\n      enableJsonResponse: true,")],
  ])("%s", async (_name, before) => {
    const { main, server } = await migrated(before);
    expect(main).not.toMatch(SESSION_CODE);
    const { headers, body } = await server.post("legacy", "tools/call", { params: { name: "who" } });
    expect(headers["content-type"]).toContain("application/json");
    expect(body.result.content).toEqual([{ type: "text", text: "anyone" }]);
    expect(await call(await server.connect("modern"), "who")).toBe("anyone");
  });
});

test("a GET gets 405, and a subscription is not held open, where nothing is ever published", async () => {
  const { server } = await migrated(withSessions(""));
  expect((await fetch(server.urls[0]!)).status).toBe(405);
  const { body } = await server.post("modern", "subscriptions/listen", {
    params: { notifications: { toolsListChanged: true } },
  });
  expect(body.error.message).toMatch(/limit/i);
});

test("a raised limit on bodies holds in both eras", async () => {
  const { server } = await migrated(withoutSessions("maxRequestBodySize: 8 * 1024 * 1024"));
  for (const era of ERAS)
    expect(await call(await server.connect(era), "who", { text: "x".repeat(5e6) })).toBe("anyone");
});

test.each(ERAS)("shutting down ends a %s client's open call", async (era) => {
  const { main, server } = await migrated(
    withSessions(
      `server.registerTool("hang", {}, () => new Promise(() => console.error("hanging")));
  server.registerTool("stop", {}, async () => (process.kill(process.pid, "SIGUSR2"), { content: [] }));`,
      "",
      `process.on("SIGUSR2", async () => {
  for (const transport of transports.values()) await transport.close();
  listener.close(() => console.error("closed"));
  setInterval(() => listener.closeIdleConnections(), 20);
});`,
    ),
  );
  expect(main).not.toMatch(SESSION_CODE);
  void call(await server.connect(era), "hang");
  await expect.poll(() => server.stderr(), { timeout: 60_000 }).toContain("hanging");
  void call(await server.connect(era), "stop");
  await expect.poll(() => server.stderr(), { timeout: 60_000 }).toContain("closed");
});
