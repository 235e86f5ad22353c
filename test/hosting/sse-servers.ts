const SSE = { path: "/mcp", ssePath: "/sse" };
const AT_MCP = { path: "/mcp", ssePath: "/mcp" };
const ANN = { headers: { "x-key": "ann" }, refused: [{ "x-key": "bob" }] };

export function sseRoutes(streamPath: string, messagePath: string): string {
  return `
const streams = new Map<string, SSEServerTransport>();

app.get(${streamPath}, async (_req, res) => {
  const transport = new SSEServerTransport(${messagePath}, res);
  streams.set(transport.sessionId, transport);
  await buildServer().connect(transport);
});
app.post(${messagePath}, async (req, res) => {
  await streams.get(String(req.query.sessionId))?.handlePostMessage(req, res, req.body);
});`;
}

export const GUARD = `const guard: express.RequestHandler = (req, res, next) => (req.get("x-key") === "ann" ? next() : void res.sendStatus(401));`;

export const KEY_CHECK = `if (req.headers["x-key"] !== "ann") {
    return void res.writeHead(401).end();
  }`;

export function streamBranch(path: string, messagePath: string): string {
  return `if (req.method === "GET" && url.pathname === "${path}") {
    const transport = new SSEServerTransport("${messagePath}", res);
    streams.set(transport.sessionId, transport);
    await buildServer().connect(transport);
    return;
  }`;
}

export function messagesBranch(path: string): string {
  return `if (req.method === "POST" && url.pathname === "${path}") {
    await streams.get(url.searchParams.get("sessionId") ?? "")?.handlePostMessage(req, res);
    return;
  }`;
}

export function branches(routes: string): string {
  return `
const streams = new Map<string, SSEServerTransport>();

createServer(async (req, res) => {
  const url = new URL(req.url ?? "/", "http://localhost");
  ${routes}
  res.writeHead(404).end();
}).listen(Number(process.env.PORT), "127.0.0.1");`;
}

/** Servers on the HTTP+SSE transport. */
export const SSE_SERVERS = {
  "under a guarded prefix": {
    main: `${GUARD}\napp.use("/api", guard);${sseRoutes('"/api/sse"', '"/api/messages"')}`,
    path: "/api/mcp",
    ssePath: "/api/sse",
    ...ANN,
  },

  "on a path from the environment": {
    main: `${GUARD}\napp.use(guard);${sseRoutes('process.env.STREAM ?? "/sse"', '"/messages"')}`,
    ...SSE,
    ...ANN,
  },

  "with the stream and the messages at /mcp": {
    main: `${GUARD}\napp.use(guard);${sseRoutes('"/mcp"', '"/mcp"')}`,
    ...AT_MCP,
    ...ANN,
  },

  "with the messages at /mcp, in a route that is not async": {
    main: `
let transport: SSEServerTransport | undefined;

app.post("/mcp", (req, res) => {
  if (transport) void transport.handlePostMessage(req, res, req.body);
});
app.get("/sse", (req, res) => {
  if (req.get("x-key") !== "ann") return void res.sendStatus(401);
  transport = new SSEServerTransport("/mcp", res);
  void buildServer().connect(transport);
});`,
    ...SSE,
    ...ANN,
  },

  "fastify, with the stream at /mcp": {
    main: `import Fastify from "fastify";

const app = Fastify();
const streams = new Map<string, SSEServerTransport>();

app.get("/mcp", async (_request, reply) => {
  const transport = new SSEServerTransport("/messages", reply.raw);
  streams.set(transport.sessionId, transport);
  reply.hijack();
  await buildServer().connect(transport);
});
app.post<{ Querystring: { sessionId: string } }>("/messages", async (request, reply) => {
  await streams.get(request.query.sessionId)?.handlePostMessage(request.raw, reply.raw, request.body);
});
await app.listen({ port: Number(process.env.PORT), host: "127.0.0.1" });`,
    ...AT_MCP,
  },

  "node:http, with both at /mcp": {
    main: branches(`${streamBranch("/mcp", "/mcp")} else ${messagesBranch("/mcp")}`),
    ...AT_MCP,
  },

  "node:http, with a guard at the head of the chain": {
    main: branches(`${KEY_CHECK} else ${streamBranch("/mcp", "/messages")} else ${messagesBranch("/messages")}`),
    ...AT_MCP,
    ...ANN,
  },

  "node:http, with a guard between the routes": {
    main: branches(`${streamBranch("/sse", "/messages")}\n  ${KEY_CHECK}\n  ${messagesBranch("/messages")}`),
    ...SSE,
    ...ANN,
  },

  "node:http, with the body read between the routes": {
    main: branches(`${streamBranch("/sse", "/messages")}
  const body: unknown = JSON.parse(Buffer.concat(await req.toArray()).toString() || "null");
  ${messagesBranch("/messages").replace("req, res)", "req, res, body)")}`),
    ...SSE,
  },

  "express, with a guard on both routes": {
    main: `
const streams: Record<string, SSEServerTransport> = {};
const guard: express.RequestHandler = (req, res, next) => (req.get("x-key") === "ann" ? next() : void res.sendStatus(401));

app.get("/sse", guard, async (_req, res) => {
  const transport = new SSEServerTransport("/messages", res);
  streams[transport.sessionId] = transport;
  res.on("close", () => delete streams[transport.sessionId]);
  await buildServer().connect(transport);
});

app.post("/messages", guard, async (req, res) => {
  const transport = streams[req.query.sessionId as string];
  if (!transport) return void res.status(400).send("No stream");
  await transport.handlePostMessage(req, res, req.body);
});`,
    ...SSE,
    ...ANN,
  },

  "one server and one variable for the stream": {
    main: `import express from "express";

const server = buildServer();
const app = express();
let transport: SSEServerTransport | undefined;

app.get("/sse", async (req, res) => {
  if (req.get("x-key") !== "ann") return void res.sendStatus(401);
  transport = new SSEServerTransport("/messages", res);
  await server.connect(transport);
});
app.post("/messages", async (req, res) => {
  await transport?.handlePostMessage(req, res);
});
app.listen(Number(process.env.PORT), "127.0.0.1");`,
    ...SSE,
    ...ANN,
  },

  "node:http": {
    main: `
const streams = new Map<string, SSEServerTransport>();

createServer(async (req, res) => {
  if (req.headers["x-key"] !== "ann") return void res.writeHead(401).end();
  const url = new URL(req.url ?? "/", "http://localhost");
  if (req.method === "GET" && url.pathname === "/sse") {
    const transport = new SSEServerTransport("/messages", res);
    streams.set(transport.sessionId, transport);
    await buildServer().connect(transport);
  } else if (req.method === "POST" && url.pathname === "/messages") {
    await streams.get(url.searchParams.get("sessionId") ?? "")?.handlePostMessage(req, res);
  } else {
    res.writeHead(404).end();
  }
}).listen(Number(process.env.PORT), "127.0.0.1");`,
    ...SSE,
    ...ANN,
  },

  "beside Streamable HTTP, in one map": {
    main: `
const transports: Record<string, StreamableHTTPServerTransport | SSEServerTransport> = {};

app.all("/mcp", async (req, res) => {
  const id = req.headers["mcp-session-id"] as string | undefined;
  let transport: StreamableHTTPServerTransport;
  if (id && transports[id]) {
    const known = transports[id];
    if (!(known instanceof StreamableHTTPServerTransport)) return void res.status(400).send("Another transport");
    transport = known;
  } else if (!id && req.method === "POST" && isInitializeRequest(req.body)) {
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => randomUUID(),
      onsessioninitialized: (created) => void (transports[created] = transport),
    });
    await buildServer().connect(transport);
  } else {
    return void res.status(400).send("No session");
  }
  await transport.handleRequest(req, res, req.body);
});

app.get("/sse", async (_req, res) => {
  const transport = new SSEServerTransport("/messages", res);
  transports[transport.sessionId] = transport;
  await buildServer().connect(transport);
});

app.post("/messages", async (req, res) => {
  const known = transports[req.query.sessionId as string];
  if (known instanceof SSEServerTransport) await known.handlePostMessage(req, res, req.body);
  else res.status(400).send("No stream");
});`,
    ...SSE,
  },
};
