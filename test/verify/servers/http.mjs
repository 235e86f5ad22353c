import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { answerLegacy, answerModern, error, has, metaOf } from "./answers.mjs";

const STATUSES = { "-32601": 404, "-32603": 500 };

const owners = new Map();
let posts = 0;

function refusal({ headers }, message, isModern) {
  const skips = (guard) => has(`no-${guard}-guard`) || (isModern && has(`legacy-${guard}-guard`));
  const isHandshake = message.method === "initialize" && has("open-handshake");
  const isOpen = isHandshake || (has("open-lists") && message.method !== "tools/call");
  if (process.env.TOKEN && headers.authorization !== `Bearer ${process.env.TOKEN}` && !skips("token") && !isOpen)
    return 401;
  const session = headers["mcp-session-id"];
  if (has("sessions") && session && !isModern) {
    if (!owners.has(session)) return 404;
    if (owners.get(session) !== headers.authorization && !has("no-owner-guard")) return 403;
  }
  if (headers.origin && !skips("origin")) return 403;
  if (!headers.host.startsWith("127.0.0.1:") && !skips("host")) return 403;
}

function headerError({ headers }, message) {
  const mirrored = {
    "mcp-protocol-version": metaOf(message, "protocolVersion"),
    "mcp-method": message.method,
    "mcp-name": message.params?.name,
    "mcp-param-a": has("param-header") ? message.params?.arguments?.a?.toString() : undefined,
  };
  const isWrong = ([name, value]) => value !== undefined && headers[name] !== value && !has(`ignores-${name}`);
  return Object.entries(mirrored).some(isWrong)
    ? error(-32020, `Header mismatch for ${headers.authorization}`)
    : undefined;
}

createServer(async (req, res) => {
  if (req.url === "/moved") return res.writeHead(307, { location: process.env.MOVED_TO ?? "/mcp" }).end();
  if (req.url === "/.well-known/oauth-protected-resource" && process.env.SCOPES) {
    return res.end(
      JSON.stringify({ resource: `http://${req.headers.host}/mcp`, scopes_supported: process.env.SCOPES.split(" ") }),
    );
  }
  if (req.url !== "/mcp") return res.writeHead(404).end();
  if (req.method === "OPTIONS") {
    const allowed = `Content-Type, Mcp-Session-Id, MCP-Protocol-Version${has("old-cors") ? "" : ", Mcp-Method, Mcp-Name"}`;
    return res.writeHead(204, { "access-control-allow-origin": "*", "access-control-allow-headers": allowed }).end();
  }
  if (req.method !== "POST") return res.writeHead(has("bad-get") ? 400 : 405).end();

  if (has("rate-limit") && ++posts > 20) return res.writeHead(429).end();
  const message = await json(req);
  const isModern = Boolean(metaOf(message, "protocolVersion") ?? req.headers["mcp-method"]);
  const refused = refusal(req, message, isModern);
  if (refused) return res.writeHead(refused).end();
  if (message.id === undefined) return res.writeHead(202).end();
  if (has("inner-rate-limit") && isModern && ++posts > 20) {
    const error = { code: -32000, message: "Global rate limit exceeded" };
    return res
      .setHeader("content-type", "application/json")
      .end(JSON.stringify({ jsonrpc: "2.0", id: message.id, error }));
  }

  const token = req.headers.authorization;
  const answer = isModern
    ? (headerError(req, message) ?? (await answerModern(message, token)))
    : await answerLegacy(message, token);
  const status = answer.error && isModern && !has("errors-are-200") ? (STATUSES[answer.error.code] ?? 400) : 200;
  if (isModern && has("mints-session")) res.setHeader("mcp-session-id", "minted");
  if (has("sessions") && message.method === "initialize") {
    const session = `${process.pid}-${owners.size}`;
    owners.set(session, token);
    res.setHeader("mcp-session-id", session);
  }
  const text = JSON.stringify({ jsonrpc: "2.0", id: message.id, ...answer });
  if (has("streams") && !isModern)
    res.writeHead(status, { "content-type": "text/event-stream" }).end(`data: ${text}\n\n`);
  else res.writeHead(status, { "content-type": "application/json" }).end(text);
}).listen(Number(process.env.PORT), "127.0.0.1");
