import { randomBytes } from "node:crypto";
import http from "node:http";

class Session {
  constructor(id, params) {
    this.id = id;
    this.client = params.clientInfo;
    this.capabilities = params.capabilities;
    this.lastSeen = Date.now();
  }
}

class McpEndpoint {
  #sessions = new Map();

  constructor() {
    this.routes = {
      "tools/list": this.listTools.bind(this),
      "tools/call": this.callTool.bind(this),
      ping: () => ({}),
    };
    setInterval(() => this.expire(), 60_000).unref();
  }

  expire() {
    for (const [id, session] of this.#sessions) {
      if (Date.now() - session.lastSeen > 3_600_000) this.#sessions.delete(id);
    }
  }

  listTools() {
    return { tools: [{ name: "who", inputSchema: { type: "object" } }] };
  }

  callTool(params, session) {
    return { content: [{ type: "text", text: `${params.name} ${session.client.name}` }] };
  }

  json(res, status, body) {
    res.statusCode = status;
    res.setHeader("content-type", "application/json");
    res.end(JSON.stringify(body));
  }

  async handle(req, res) {
    if (req.method !== "POST") return this.json(res, 405, {});
    let raw = "";
    for await (const chunk of req) raw += chunk;
    const rpc = JSON.parse(raw);
    if (rpc.method === "initialize") {
      const session = new Session(randomBytes(16).toString("hex"), rpc.params);
      this.#sessions.set(session.id, session);
      res.setHeader("mcp-session-id", session.id);
      const result = {
        protocolVersion: "2025-06-18",
        capabilities: { tools: {} },
        serverInfo: { name: "class", version: "1" },
      };
      return this.json(res, 200, { jsonrpc: "2.0", id: rpc.id, result });
    }
    const session = this.#sessions.get(req.headers["mcp-session-id"]);
    if (!session) return this.json(res, 404, { error: "Unknown session" });
    session.lastSeen = Date.now();
    if (!("id" in rpc)) return res.writeHead(202).end();
    const route = this.routes[rpc.method];
    if (!route)
      return this.json(res, 200, { jsonrpc: "2.0", id: rpc.id, error: { code: -32601, message: "No such method" } });
    this.json(res, 200, { jsonrpc: "2.0", id: rpc.id, result: await route(rpc.params, session) });
  }
}

const endpoint = new McpEndpoint();
http.createServer((req, res) => endpoint.handle(req, res)).listen(process.env.PORT, "127.0.0.1");
