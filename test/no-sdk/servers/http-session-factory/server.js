const http = require("node:http");
const { randomUUID } = require("node:crypto");

const PUBLIC_METHODS = new Set(["initialize", "ping"]);
const sessions = new Map();

function readJson(req) {
  return new Promise((resolve) => {
    let data = "";
    req.on("data", (chunk) => (data += chunk));
    req.on("end", () => resolve(JSON.parse(data)));
  });
}

function send(res, status, payload, sessionId) {
  const headers = { "Content-Type": "application/json" };
  if (sessionId) headers["Mcp-Session-Id"] = sessionId;
  res.writeHead(status, headers);
  res.end(payload ? JSON.stringify(payload) : undefined);
}

function createSession({ clientInfo, capabilities }) {
  const session = { id: randomUUID(), clientInfo, capabilities, calls: 0 };
  sessions.set(session.id, session);
  return session;
}

function dispatch(method, params, session) {
  switch (method) {
    case "initialize":
      return { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "h", version: "1" } };
    case "tools/list":
      return { tools: [{ name: "who", inputSchema: { type: "object" } }] };
    case "tools/call":
      return { content: [{ type: "text", text: `${session.clientInfo.name} ${params.name}` }] };
    default:
      throw Object.assign(new Error("Method not found"), { code: -32601 });
  }
}

async function handlePost(req, res) {
  const message = await readJson(req);
  let session;
  if (message.method === "initialize") {
    session = createSession(message.params);
  } else if (!PUBLIC_METHODS.has(message.method)) {
    session = sessions.get(req.headers["mcp-session-id"]);
    if (!session) return send(res, 404, { error: "Unknown session" });
  }
  if (message.id === undefined) return send(res, 202);
  try {
    send(
      res,
      200,
      { jsonrpc: "2.0", id: message.id, result: dispatch(message.method, message.params, session) },
      session?.id,
    );
  } catch (error) {
    send(res, 200, { jsonrpc: "2.0", id: message.id, error: { code: error.code, message: error.message } });
  }
}

http
  .createServer(async (req, res) => {
    if (req.url === "/health") return send(res, 200, { ok: true });
    if (req.method === "POST") await handlePost(req, res);
    else send(res, 405);
  })
  .listen(process.env.PORT, "127.0.0.1");
