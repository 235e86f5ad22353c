import { GUARD } from "./sse-servers.ts";

const route = (start: string, serve = "await transport.handleRequest(req, res, req.body);", options = ""): string => `
const transports = new Map<string, StreamableHTTPServerTransport>();

app.post("/mcp", async (req, res) => {
  let transport = transports.get(req.get("mcp-session-id") ?? "");
  if (!transport) {
    if (!isInitializeRequest(req.body)) return void res.status(400).send("No session");
    ${start}
    const created: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void transports.set(id, created),${options}
    });
    await server.connect(created);
    transport = created;
  }
  ${serve}
});`;

const stateless = (check: string): string => `
app.post("/mcp", async (req, res) => {
  ${check}
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await buildServer().connect(transport);
  await transport.handleRequest(req, res, req.body);
});`;

const DESK = `class Desk {
  server = buildServer();

  async connect(transport: StreamableHTTPServerTransport) {
    await this.server.connect(transport);
  }
}`;

const ANN = { headers: { "x-key": "ann" }, calls: [{ name: "who", contains: "ann" }] };

/** Each has a check or a scope that 2026-07-28 requests must meet too. The other keys are those of a case.json. */
export const GUARDED_ROUTES = {
  "credentials that only the handshake reads": {
    main: route(`const key = req.get("x-key");
    if (key !== "ann") return void res.sendStatus(401);
    const server = buildServer(() => key);`),
    ...ANN,
    refused: [{ "x-key": "bob" }, {}],
  },

  "an async-local scope around the transport": {
    main: `const caller = new AsyncLocalStorage<string>();${route(
      `const server = buildServer(() => caller.getStore() ?? "nobody");`,
      `const serving = transport;
  await caller.run(req.get("x-key") ?? "", () => serving.handleRequest(req, res, req.body));`,
    )}`,
    ...ANN,
  },

  "middleware that runs a guard only at the handshake": {
    main: `${GUARD}
app.use((req, res, next) => (isInitializeRequest(req.body) ? guard(req, res, next) : next()));${route("const server = buildServer();")}`,
    headers: { "x-key": "ann" },
    refused: [{ "x-key": "bob" }],
  },

  "a check for all but a list of the handshake's methods": {
    main: stateless(`const isOpen = ["initialize", "notifications/initialized"].includes(req.body.method);
  if (!isOpen && req.get("x-key") !== "ann") return void res.sendStatus(401);`),
    headers: { "x-key": "ann" },
    refusedCalls: [{ "x-key": "bob" }],
  },

  "a switch over the methods that are allowed": {
    main: stateless(`switch (req.body.method) {
    case "initialize":
    case "notifications/initialized":
    case "tools/list":
    case "tools/call":
      break;
    default:
      return void res.sendStatus(400);
  }`),
  },

  "a comparison with each method that is allowed": {
    main: stateless(`const { method } = req.body;
  if (method !== "initialize" && method !== "notifications/initialized" && method !== "tools/list" && method !== "tools/call")
    return void res.sendStatus(400);`),
  },

  "Host and Origin checks that are options of the transport": {
    main: route(
      "const server = buildServer();",
      undefined,
      `
      enableDnsRebindingProtection: true,
      allowedHosts: [\`127.0.0.1:\${process.env.PORT}\`],
      allowedOrigins: ["https://desk.example"],`,
    ),
    refused: [{ host: "other.example" }, { origin: "https://other.example" }],
  },

  "Host checks of a transport that a wrapper connects": {
    main: `${DESK}
function listen(port: string) {
  const checks = port ? { enableDnsRebindingProtection: true, allowedHosts: [\`127.0.0.1:\${port}\`] } : undefined;
  ${route("const server = new Desk();", undefined, "\n      ...(checks ?? {}),")}
}
listen(process.env.PORT ?? "");`,
    refused: [{ host: "other.example" }],
  },

  "Host checks of the second of two transports that one wrapper connects": {
    main: `${DESK}
app.post("/open", async (req, res) => {
  const open = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await new Desk().connect(open);
  await open.handleRequest(req, res, req.body);
});
app.post("/mcp", async (req, res) => {
  const allowedHosts = [\`127.0.0.1:\${process.env.PORT}\`];
  const closed = new StreamableHTTPServerTransport({ enableDnsRebindingProtection: true, allowedHosts });
  await new Desk().connect(closed);
  await closed.handleRequest(req, res, req.body);
});`,
    refused: [{ host: "other.example" }],
  },

  "the SDK's bearer middleware": {
    main: `import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";

async function verifyAccessToken(token: string) {
  if (token !== "ann") throw new InvalidTokenError("Unknown token");
  return { token, clientId: token, scopes: [], expiresAt: Date.now() / 1000 + 60 };
}
app.use("/mcp", requireBearerAuth({ verifier: { verifyAccessToken } }));${route(
      `const server = new McpServer({ name: "desk", version: "1.0.0" });
    server.registerTool("who", {}, async (extra) => ({ content: [{ type: "text", text: \`\${extra.authInfo?.clientId}\` }] }));`,
    )}`,
    ...ANN,
    headers: { authorization: "Bearer ann" },
    refused: [{ authorization: "Bearer bob" }, {}],
  },

  "a limit on the number of sessions": {
    main: route(`if (transports.size >= 3) return void res.sendStatus(503);
    const server = buildServer();`),
  },

  "a flag that chooses between sessions and none": {
    main: `const stateful = process.env.STATELESS !== "1";
const transports = new Map<string, StreamableHTTPServerTransport>();

app.post("/mcp", async (req, res) => {
  if (req.get("x-key") !== "ann") return void res.sendStatus(401);
  const id = req.get("mcp-session-id");
  let transport = stateful && id ? transports.get(id) : undefined;
  if (!transport) {
    const created: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: stateful ? () => randomUUID() : undefined,
      onsessioninitialized: (id) => void transports.set(id, created),
    });
    await buildServer(() => req.get("x-key") ?? "").connect(created);
    transport = created;
  }
  await transport.handleRequest(req, res, req.body);
});`,
    ...ANN,
    refused: [{ "x-key": "bob" }],
  },

  "a session that belongs to the key which opened it": {
    main: `const sessions = new Map<string, { transport: StreamableHTTPServerTransport; key: string }>();

app.post("/mcp", async (req, res) => {
  const key = req.get("x-key");
  if (key !== "ann") return void res.sendStatus(401);
  const id = req.get("mcp-session-id");
  if (id) {
    const session = sessions.get(id);
    if (!session) return void res.sendStatus(404);
    if (session.key !== key) return void res.sendStatus(403);
    return session.transport.handleRequest(req, res, req.body);
  }
  const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (created) => void sessions.set(created, { transport, key }),
  });
  await buildServer(() => key).connect(transport);
  await transport.handleRequest(req, res, req.body);
});`,
    ...ANN,
    refused: [{ "x-key": "bob" }],
  },

  "a check inside the function that looks the session up": {
    main: `function isWelcome(req: express.Request): boolean {
  const id = req.get("mcp-session-id");
  if (id && !transports.has(id)) return false;
  if (req.get("x-key") !== "ann") throw Object.assign(new Error("Unknown key"), { status: 401 });
  return true;
}${route(`if (!isWelcome(req)) return void res.sendStatus(404);
    const server = buildServer(() => "ann");`)}`,
    ...ANN,
    refused: [{ "x-key": "bob" }],
  },

  "middleware before the route": {
    main: `app.use("/mcp", (req, res, next) => {
  if (req.body?.method === "ping") return next();
  if (req.get("x-key") !== "ann") return void res.sendStatus(401);
  next();
});${route(`const server = buildServer(() => "ann");`)}`,
    ...ANN,
    refused: [{ "x-key": "bob" }],
  },

  "middleware that checks the handshake alone, and demands an id of the rest": {
    main: `app.use("/mcp", (req, res, next) => {
  if (isInitializeRequest(req.body)) return req.get("x-key") === "ann" ? next() : void res.sendStatus(401);
  if (!req.get("mcp-session-id")) return void res.sendStatus(400);
  next();
});${route(`const server = buildServer(() => "ann");`)}`,
    options: { legacy: "keep" },
    ...ANN,
    refused: [{ "x-key": "bob" }],
  },

  "the route's own list of protocol versions": {
    main: `const VERSIONS = new Set(["2025-06-18", "2025-11-25"]);
app.use("/mcp", (req, res, next) => {
  const version = req.get("mcp-protocol-version");
  if (version && !VERSIONS.has(version)) return void res.sendStatus(400);
  next();
});${route(`const server = buildServer(() => "ann");`)}`,
    ...ANN,
  },

  "a Fetch route that cleans up once it has the answer": {
    main: `const hono = new Hono().post("/mcp", async (c) => {
  let caller = c.req.header("x-key") ?? "";
  const server = buildServer(() => caller);
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(c.req.raw);
  } finally {
    caller = "gone";
    await server.close();
  }
});
serve({ fetch: hono.fetch, port: Number(process.env.PORT), hostname: "127.0.0.1" });`,
    ...ANN,
  },
};

/** Lets anyone connect and list the tools. */
export const OPEN_LISTS = `app.use("/mcp", (req, res, next) => {
  if (isInitializeRequest(req.body) || ["initialize", "notifications/initialized", "tools/list"].includes(req.body?.method))
    return next();
  if (req.get("x-key") !== "ann") return void res.sendStatus(401);
  next();
});${route("const server = buildServer();")}`;

/** Routes in which a 2026-07-28 request would miss something, with the refusal that each gets. */
export const UNSAFE_ROUTES = {
  "a session's check, where a wrapper also connects an open route": {
    main: `${DESK}
app.post("/open", async (req, res) => {
  const open = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await new Desk().connect(open);
  await open.handleRequest(req, res, req.body);
});${route(
      "const server = new Desk();",
      `if (transport.sessionId && transport.sessionId.endsWith(req.get("x-key") ?? "")) return void res.sendStatus(403);
  await transport.handleRequest(req, res, req.body);`,
    )}`,
    refusal: /^(session-guard|tangled-route) at/,
  },

  "a check that only requests in a session meet": {
    main: route(
      "const server = buildServer();",
      `if (req.get("mcp-session-id") && req.get("x-key") !== "ann") return void res.sendStatus(401);
  await transport.handleRequest(req, res, req.body);`,
    ),
    refusal: /^session-guard at if \(req.get\("mcp-session-id"\) &&/,
  },
  "a session that is kept only for some callers": {
    main: route("const server = buildServer();").replace(
      "void transports.set(id, created)",
      `{\nif (req.get("x-key") === "ann") transports.set(id, created);\n}`,
    ),
    refusal: /^session-guard at if \(req.get\("x-key"\)/,
  },
  "a check in the hook that starts a session": {
    main: `async function admit(req: express.Request) { if (!req.get("x-key")) throw new Error("no key"); }${route(
      "const server = buildServer();",
    ).replace(
      "(id) => void transports.set(id, created)",
      "async (id) => {\nawait admit(req);\ntransports.set(id, created);\n}",
    )}`,
    refusal: /^session-guard at await admit/,
  },
  "a verdict that is stored with the session": {
    main: `const verdicts: Record<string, { isAdmitted: boolean }> = {};${route(
      "const server = buildServer();",
      `const id = req.get("mcp-session-id");
  if (id && !verdicts[id].isAdmitted) return void res.sendStatus(401);
  await transport.handleRequest(req, res, req.body);`,
    )}`,
    refusal: /^session-guard at if \(id && !verdicts/,
  },
  "a check that waits for the transport's session": {
    main: route(
      "const server = buildServer();",
      `if (transport.sessionId && req.get("x-key") !== "ann") return void res.sendStatus(401);
  await transport.handleRequest(req, res, req.body);`,
    ),
    refusal: /^session-guard at if \(transport.sessionId/,
  },
  "middleware that runs a guard only with a session": {
    main: `${GUARD}
app.use((req, res, next) => (req.get("mcp-session-id") ? guard(req, res, next) : next()));${route("const server = buildServer();")}`,
    refusal: /^session-guard at app.use/,
  },
  "a check for a list of the handshake's methods": {
    main: stateless(
      `if (["initialize"].includes(req.body.method) && !req.get("x-key")) return void res.sendStatus(401);`,
    ),
    refusal: /^session-guard at if \(\["initialize"\]/,
  },
  "a check in the handshake's case": {
    main: stateless(`switch (req.body.method) {
    case "initialize":
      if (!req.get("x-key")) return void res.sendStatus(401);
  }`),
    refusal: /^session-guard at if \(!req.get\("x-key"\)/,
  },
  "middleware that demands a session id": {
    main: `app.use("/mcp", (req, res, next) => {
  if (!req.get("mcp-session-id")) return void res.sendStatus(400);
  next();
});${route("const server = buildServer();")}`,
    refusal: /^own-sessions at if \(!req.get/,
  },
  "a connection that each session opens": {
    main: `import { connect } from "node:net";${route(`const socket = connect(5432);
    const server = buildServer(() => String(socket.localPort));`)}`,
    refusal: /^session-resource at const socket/,
  },
  "settings from the body of initialize": {
    main: route(`const client = req.body.params.clientInfo.name;
    const server = buildServer(() => client);`),
    refusal: /^handshake-hook at const client/,
  },
  "a transport whose messages are intercepted": {
    main: route(
      "const server = buildServer();",
      `const deliver = transport.onmessage;
  transport.onmessage = (message, extra) => deliver?.({ ...message }, extra);
  await transport.handleRequest(req, res, req.body);`,
    ),
    refusal: /^patched-transport at transport.onmessage =/,
  },
};
