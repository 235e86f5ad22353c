import { expect, test } from "vitest";
import { call, ERAS, migrate, serve } from "../support/index.ts";
import { project } from "./project.ts";

/** Holds each call back until a second has come, and lets both go on in one turn of the event loop. */
const IN_PAIRS = `const waiting: (() => void)[] = [];
app.use((req, _res, next) => {
  if (req.body?.method !== "tools/call") return next();
  if (waiting.push(next) === 2) for (const go of waiting.splice(0)) go();
});
function build(): McpServer {
  const token = String(process.env.TOKEN);
  return buildServer(() => token);
}`;
const SET = 'process.env.TOKEN = req.get("x-key");';

const ROUTES = {
  "a transport for each request": `app.post("/mcp", async (req, res) => {
  ${SET}
  const server = build();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(req, res, req.body);
});`,
  sessions: `const transports = new Map<string, StreamableHTTPServerTransport>();
app.post("/mcp", async (req, res) => {
  let transport = transports.get(req.get("mcp-session-id") ?? "");
  if (!transport) {
    ${SET}
    const made: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void transports.set(id, made),
    });
    await build().connect(made);
    transport = made;
  }
  await transport.handleRequest(req, res, req.body);
});`,
  "HTTP+SSE": `const streams = new Map<string, SSEServerTransport>();
app.get("/sse", async (req, res) => {
  ${SET}
  const transport = new SSEServerTransport("/messages", res);
  streams.set(transport.sessionId, transport);
  await build().connect(transport);
});
app.post("/messages", async (req, res) => {
  await streams.get(String(req.query.sessionId))?.handlePostMessage(req, res, req.body);
});`,
};

test.each(Object.entries(ROUTES))(
  "a token that reaches the factory through a global stays its caller's: %s",
  async (_name, route) => {
    const { files } = await migrate(project(`${IN_PAIRS}\n${route}`));
    const server = await serve(files, { command: ["tsx", "index.ts"], path: "/mcp", instances: 1 });
    for (const era of ERAS) {
      const keys = ["ann", "bob"];
      const clients = await Promise.all(keys.map((key) => server.connect(era, { headers: { "x-key": key } })));
      expect(await Promise.all(clients.map((client) => call(client, "who")))).toEqual(keys);
    }
  },
);
