import { randomUUID } from "node:crypto";

const SERVER = {
  protocolVersion: "2025-06-18",
  capabilities: { tools: {} },
  serverInfo: { name: "envelope", version: "1.0.0" },
};

export function createCore() {
  const sessions = new Map();

  return async function handle(message, sessionId) {
    const reply = (result) => ({ jsonrpc: "2.0", id: message.id, result });
    if (message.method === "initialize") {
      const id = randomUUID();
      sessions.set(id, message.params.clientInfo);
      return { status: 200, sessionId: id, body: reply(SERVER) };
    }
    if (!sessions.has(sessionId)) return { status: 404 };
    if (message.id == null) return { status: 202 };
    if (message.method === "tools/list")
      return { status: 200, body: reply({ tools: [{ name: "who", inputSchema: { type: "object" } }] }) };
    if (message.method === "tools/call") {
      const client = sessions.get(sessionId);
      return { status: 200, body: reply({ content: [{ type: "text", text: client.name }] }) };
    }
    return {
      status: 200,
      body: { jsonrpc: "2.0", id: message.id, error: { code: -32601, message: "Method not found" } },
    };
  };
}
