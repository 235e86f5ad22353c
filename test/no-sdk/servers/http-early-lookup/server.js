import { randomUUID } from "node:crypto";
import http from "node:http";

const sessions = new Map();

async function readBody(req) {
  const chunks = [];
  for await (const chunk of req) chunks.push(chunk);
  return Buffer.concat(chunks).toString("utf8");
}

function reply(res, id, result, headers = {}) {
  res.writeHead(200, { "Content-Type": "application/json", ...headers });
  res.end(JSON.stringify({ jsonrpc: "2.0", id, result }));
}

http
  .createServer(async (req, res) => {
    const sessionId = req.headers["mcp-session-id"];
    const session = sessionId ? sessions.get(sessionId) : undefined;
    if (req.method === "DELETE") {
      sessions.delete(sessionId);
      return res.writeHead(session ? 204 : 404).end();
    }
    if (req.method !== "POST") return res.writeHead(405).end();
    const msg = JSON.parse(await readBody(req));
    if (msg.method === "initialize") {
      const id = randomUUID();
      sessions.set(id, { client: msg.params.clientInfo });
      return reply(
        res,
        msg.id,
        { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "a", version: "1" } },
        { "Mcp-Session-Id": id },
      );
    }
    if (!session) return res.writeHead(404).end();
    if (msg.method === "tools/list") return reply(res, msg.id, { tools: [] });
    if (msg.method === "tools/call")
      return reply(res, msg.id, { content: [{ type: "text", text: session.client.name }] });
    if (msg.id === undefined) return res.writeHead(202).end();
    res.end(JSON.stringify({ jsonrpc: "2.0", id: msg.id, error: { code: -32601, message: "Method not found" } }));
  })
  .listen(process.env.PORT);
