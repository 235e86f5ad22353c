import { randomUUID } from "node:crypto";
import { createServer } from "node:http";

const sessions = new Map();

function readBody(req) {
  return new Promise((resolve, reject) => {
    const chunks = [];
    req.on("data", (chunk) => chunks.push(chunk));
    req.on("end", () => {
      try {
        resolve(JSON.parse(Buffer.concat(chunks).toString()));
      } catch (error) {
        reject(error);
      }
    });
  });
}

async function handleRpc(message, context) {
  const ok = (result) => ({ jsonrpc: "2.0", id: message.id, result });
  const fail = (code, text) => ({ jsonrpc: "2.0", id: message.id, error: { code, message: text } });
  if (message.method === "initialize") {
    context.sessionId = randomUUID();
    sessions.set(context.sessionId, { client: message.params.clientInfo });
    return ok({
      protocolVersion: "2025-03-26",
      capabilities: { tools: {} },
      serverInfo: { name: "batch", version: "1.0.0" },
    });
  }
  if (message.id === undefined) return null;
  const session = sessions.get(context.sessionId);
  if (!session) return fail(-32000, "No session");
  if (message.method === "tools/list") return ok({ tools: [{ name: "who", inputSchema: { type: "object" } }] });
  if (message.method === "tools/call") return ok({ content: [{ type: "text", text: `hello ${session.client.name}` }] });
  return fail(-32601, "Method not found");
}

createServer(async (req, res) => {
  if (req.method !== "POST") return res.writeHead(405).end();
  const body = await readBody(req);
  const context = { sessionId: req.headers["mcp-session-id"] };
  const messages = Array.isArray(body) ? body : [body];
  const responses = (await Promise.all(messages.map((message) => handleRpc(message, context)))).filter(Boolean);
  if (context.sessionId) res.setHeader("Mcp-Session-Id", context.sessionId);
  if (responses.length === 0) return res.writeHead(202).end();
  res.setHeader("Content-Type", "application/json");
  res.end(JSON.stringify(Array.isArray(body) ? responses : responses[0]));
}).listen(Number(process.env.PORT), "127.0.0.1");
