const http = require("http");
const crypto = require("crypto");

const sessions = {};

function sendJson(res, status, body, headers = {}) {
  res.writeHead(status, { "Content-Type": "application/json", ...headers });
  res.end(JSON.stringify(body));
}

const server = http.createServer((req, res) => {
  res.setHeader("Access-Control-Allow-Headers", "Content-Type, Authorization, Mcp-Session-Id");
  if (req.url === "/health") return sendJson(res, 200, { ok: true });
  if (req.headers.authorization !== "Bearer secret") return sendJson(res, 401, { error: "unauthorized" });
  if (req.method === "DELETE") {
    delete sessions[req.headers["mcp-session-id"]];
    res.writeHead(204);
    return res.end();
  }
  if (req.method !== "POST") {
    res.writeHead(405);
    return res.end();
  }

  let body = "";
  req.on("data", (chunk) => (body += chunk));
  req.on("end", () => {
    let message;
    try {
      message = JSON.parse(body);
    } catch {
      return sendJson(res, 400, { jsonrpc: "2.0", id: null, error: { code: -32700, message: "Parse error" } });
    }

    if (message.method === "initialize") {
      const sessionId = crypto.randomUUID();
      sessions[sessionId] = { clientInfo: message.params.clientInfo, createdAt: Date.now() };
      return sendJson(
        res,
        200,
        {
          jsonrpc: "2.0",
          id: message.id,
          result: {
            protocolVersion: "2025-06-18",
            capabilities: { tools: {} },
            serverInfo: { name: "events", version: "1.0.0" },
          },
        },
        { "Mcp-Session-Id": sessionId },
      );
    }

    const sessionId = req.headers["mcp-session-id"];
    if (!sessionId || !sessions[sessionId]) {
      return sendJson(res, 404, {
        jsonrpc: "2.0",
        id: message.id,
        error: { code: -32001, message: "Session not found" },
      });
    }
    if (message.id === undefined) {
      res.writeHead(202);
      return res.end();
    }

    let result;
    if (message.method === "tools/list") {
      result = { tools: [{ name: "who", inputSchema: { type: "object" } }] };
    } else if (message.method === "tools/call") {
      result = { content: [{ type: "text", text: `hello ${sessions[sessionId].clientInfo.name}` }] };
    } else {
      return sendJson(res, 200, {
        jsonrpc: "2.0",
        id: message.id,
        error: { code: -32601, message: "Method not found" },
      });
    }
    sendJson(res, 200, { jsonrpc: "2.0", id: message.id, result });
  });
});

server.listen(process.env.PORT, "127.0.0.1");
