const express = require("express");
const { randomUUID } = require("crypto");
const handlers = require("./handlers");

const app = express();
const sessions = new Map();

function authenticate(req, res, next) {
  if (req.get("Authorization") !== "Bearer secret") return res.sendStatus(401);
  next();
}

function requireSession(req, res, next) {
  if (req.body.method === "initialize") return next();
  const session = sessions.get(req.get("Mcp-Session-Id"));
  if (!session)
    return res.status(404).json({ jsonrpc: "2.0", id: req.body.id, error: { code: -32001, message: "No session" } });
  req.mcpSession = session;
  next();
}

app.post("/mcp", express.json(), authenticate, requireSession, async (req, res) => {
  const { id, method, params } = req.body;
  try {
    let result;
    switch (method) {
      case "initialize": {
        const sessionId = randomUUID();
        sessions.set(sessionId, { client: params.clientInfo });
        res.set("Mcp-Session-Id", sessionId);
        result = handlers.initialize(params);
        break;
      }
      case "notifications/initialized":
        return res.sendStatus(202);
      case "tools/list":
        result = handlers.listTools();
        break;
      case "tools/call":
        result = await handlers.callTool(params, req.mcpSession);
        break;
      default:
        return res.json({ jsonrpc: "2.0", id, error: { code: -32601, message: "Method not found" } });
    }
    res.json({ jsonrpc: "2.0", id, result });
  } catch (error) {
    res.json({ jsonrpc: "2.0", id, error: { code: -32603, message: error.message } });
  }
});

app.get("/mcp", (req, res) => res.sendStatus(405));
app.delete("/mcp", authenticate, (req, res) => {
  sessions.delete(req.get("Mcp-Session-Id"));
  res.sendStatus(204);
});

app.listen(process.env.PORT, "127.0.0.1");
