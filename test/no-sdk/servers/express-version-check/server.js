import cors from "cors";
import express from "express";
import { randomUUID } from "node:crypto";

const app = express();
app.use(cors({ allowedHeaders: ["Content-Type", "Mcp-Session-Id"], exposedHeaders: ["Mcp-Session-Id"] }));
app.use(express.json());

const SUPPORTED = ["2025-11-25", "2025-06-18"];
const known = new Set();

function stream(res, payload) {
  res.setHeader("Content-Type", "text/event-stream");
  res.write(`event: message\ndata: ${JSON.stringify(payload)}\n\n`);
  res.end();
}

app.all("/mcp", (req, res) => {
  if (req.method !== "POST") return res.status(405).end();
  const version = req.headers["mcp-protocol-version"];
  if (version && !SUPPORTED.includes(version)) return res.status(400).json({ error: "Unsupported protocol version" });

  const sessionId = req.headers["mcp-session-id"] || randomUUID();
  res.setHeader("Mcp-Session-Id", sessionId);
  if (req.body.method === "initialize") {
    known.add(sessionId);
    return stream(res, {
      jsonrpc: "2.0",
      id: req.body.id,
      result: {
        protocolVersion: SUPPORTED[0],
        capabilities: { tools: {} },
        serverInfo: { name: "sse", version: "1.0.0" },
      },
    });
  }
  if (!known.has(sessionId)) return res.status(404).end();
  if (req.body.method.startsWith("notifications/")) return res.status(202).end();
  if (req.body.method === "tools/list") {
    return stream(res, {
      jsonrpc: "2.0",
      id: req.body.id,
      result: { tools: [{ name: "who", inputSchema: { type: "object" } }] },
    });
  }
  if (req.body.method === "tools/call") {
    return stream(res, { jsonrpc: "2.0", id: req.body.id, result: { content: [{ type: "text", text: "hello" }] } });
  }
  stream(res, { jsonrpc: "2.0", id: req.body.id, error: { code: -32601, message: "Method not found" } });
});

app.listen(process.env.PORT, "127.0.0.1");
