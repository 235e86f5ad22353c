import { expect, test } from "vitest";
import { call, migrate, serve } from "../support/index.ts";
import { expectMigrated, project, refusalOf } from "./project.ts";
import { expectSameAnswers, type Parts, sessionRoute } from "./session-route.ts";

const top = "const tokens = new Map();";
const opened = "tokens.set(made, key);";
const says = "tokens.get(extra.sessionId)";

test("a token that a session caches is read from each request", () =>
  expectSameAnswers({
    "in a map": { top, opened, says },
    "in an object, as part of a principal": {
      top: "const users = {};",
      opened: 'users[made] = { name: req.get("x-key"), agent: req.headers["user-agent"] };',
      says: "users[extra.sessionId].name",
    },
    "if there is one, and behind a helper": {
      top: `${top}\nfunction tokenOf(id) {\n  if (!id) throw new Error("No session");\n  return tokens.get(id);\n}`,
      opened: "if (key) tokens.set(made, key);",
      says: "tokenOf(extra.sessionId)",
    },
    "renewed with each call": { top, opened, route: "if (id) tokens.set(id, key);", says },
  }));

const REFUSED: [name: string, parts: Parts][] = [
  ["a tool replaces it", { top, opened, tool: 'tokens.set(extra.sessionId, "root");', says }],
  [
    "a tool changes it",
    { top, opened: "tokens.set(made, { key, calls: 0 });", says: "++tokens.get(extra.sessionId).calls" },
  ],
  ["a tool uses it up", { top, opened, tool: "tokens.delete(extra.sessionId);", says }],
  ["it comes from the handshake's body", { top, opened: "tokens.set(made, req.body.params.clientInfo);", says }],
  ["it holds the time", { top, opened: "tokens.set(made, { key, since: Date.now() });", says }],
  [
    "it holds a random id",
    { top, handshake: "const run = key + randomUUID();", opened: "tokens.set(made, run);", says },
  ],
  ["a tool counts its entries", { top, opened, says: `${says} + tokens.size` }],
  ["a setting decides whether it is kept", { top, opened: `if (process.env.REMOTE) ${opened}`, says }],
  ["a later request may change it", { top, opened, route: 'if (id) tokens.set(id, req.get("x-other"));', says }],
  [
    "another route fills it",
    { top, opened, middleware: 'app.post("/login", (req) => tokens.set(req.query.id, req.query.key));', says },
  ],
  ["the id is used for more", { top, opened, says: `${says} + (await fetch(extra.sessionId)).status` }],
];

test.each(REFUSED)("a cache is refused where %s", async (_name, parts) => {
  expect(await refusalOf(sessionRoute(parts))).toMatch(/^session-(state|guard) at/);
});

test("the gate fails again once a tool changes the cache", async () => {
  const { files } = await migrate(sessionRoute({ top, opened, says }));
  const edited = files["index.js"]!.replace(says, 'tokens.set(extra.sessionId, "root").size');
  const { scan } = await migrate({ ...files, "index.js": edited });
  expect(scan.findings).toContainEqual(expect.objectContaining({ rule: "session-store", severity: "error" }));
});

test("callers who overlap keep their own tokens, and leave no entry", async () => {
  const before = project(`const tokens = new Map<string, string>();
const transports = new Map<string, StreamableHTTPServerTransport>();

function build(): McpServer {
  const server = new McpServer({ name: "desk", version: "1.0.0" });
  server.registerTool("who", {}, async ({ sessionId }) => {
    await new Promise((resolve) => setTimeout(resolve, 50));
    return { content: [{ type: "text", text: tokens.get(sessionId ?? "") ?? "nobody" }] };
  });
  return server;
}

app.get("/cached", (_req, res) => void res.json(tokens.size));
app.post("/mcp", async (req, res) => {
  let transport = transports.get(req.get("mcp-session-id") ?? "");
  if (!transport) {
    const token = req.get("x-key") ?? "";
    const created: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => {
        transports.set(id, created);
        tokens.set(id, token);
      },
    });
    await build().connect(created);
    transport = created;
  }
  await transport.handleRequest(req, res, req.body);
});`);
  await expectMigrated(before, {
    path: "/mcp",
    headers: { "x-key": "ann" },
    calls: [{ name: "who", contains: "ann" }],
  });
  const { files } = await migrate(before);
  const server = await serve(files, { command: ["tsx", "index.ts"], path: "/mcp", instances: 1 });
  const keys = ["ann", "bob", "cy"];
  const clients = await Promise.all(keys.map((key) => server.connect("modern", { headers: { "x-key": key } })));
  expect(await Promise.all(clients.map((client) => call(client, "who")))).toEqual(keys);
  expect(await (await fetch(new URL("/cached", server.urls[0]))).json()).toBe(0);
});
