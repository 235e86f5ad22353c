import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const sessions = new Map();

class RpcError extends Error {
  constructor(code, message, status = 200) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

function sessionOf(headers) {
  const session = sessions.get(headers["mcp-session-id"]);
  if (!session) throw new RpcError(-32001, "Unknown session", 404);
  return session;
}

const handlers = {
  initialize: (params, { res }) => {
    const id = randomUUID();
    sessions.set(id, { name: params.clientInfo.name, caps: params.capabilities });
    res.setHeader("Mcp-Session-Id", id);
    return { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "t", version: "1" } };
  },
  "tools/list": (_params, { req }) => {
    sessionOf(req.headers);
    return { tools: [{ name: "who", inputSchema: { type: "object" } }] };
  },
  "tools/call": (params, { req }) => {
    const { name, caps } = sessionOf(req.headers);
    return { content: [{ type: "text", text: `${name} ${"sampling" in caps}` }] };
  },
};

createServer(async (req, res) => {
  if (req.method !== "POST") return res.writeHead(405).end();
  const message = JSON.parse(await text(req));
  if (message.id === undefined) return res.writeHead(202).end();
  res.setHeader("Content-Type", "application/json");
  try {
    const handler = handlers[message.method];
    if (!handler) throw new RpcError(-32601, "Method not found");
    res.end(JSON.stringify({ jsonrpc: "2.0", id: message.id, result: handler(message.params, { req, res }) }));
  } catch (error) {
    res.statusCode = error.status ?? 500;
    res.end(JSON.stringify({ jsonrpc: "2.0", id: message.id, error: { code: error.code, message: error.message } }));
  }
}).listen(Number(process.env.PORT), "127.0.0.1");
