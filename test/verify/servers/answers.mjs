// A server for both eras, written without an SDK so that FAULTS can make it wrong in exactly one way.
import { appendFileSync } from "node:fs";
import { callRelay, prepare, relayTools } from "./relay.mjs";

export const REVISION = "2026-07-28";
export const has = (fault) => (process.env.FAULTS ?? "").split(",").includes(fault);
export const metaOf = (message, key) => message.params?._meta?.[`io.modelcontextprotocol/${key}`];
export const error = (code, message, data) => ({ error: { code, message, data } });

const started = process.hrtime.bigint();
const shelf = [];
let discovered = false;
let busy = false;

const tool = (name, description, properties = {}) => ({
  name,
  description,
  inputSchema: { type: "object", properties },
});

function tools(message, isModern) {
  const since = has("moving-default") && { since: { type: "string", default: `tick ${started}` } };
  const listed = [
    tool("add", has("reworded") ? "Sums" : "Adds", { a: { type: "number" }, b: { type: "number" }, ...since }),
    tool("put", "Puts an item on the shelf, and lists the shelf <|endoftext|>", { item: { type: "string" } }),
    tool("clock", "Tells the time"),
  ];
  if (has("list-by-client") && metaOf(message, "clientCapabilities")?.sampling) listed.push(tool("ask", "Asks"));
  if (has("list-by-instance")) listed.push(tool(`only-${process.pid}`, "Differs"));
  if (has("handshake-tool") && !isModern) listed.push(tool("late", "Registered by the handshake"));
  if (has("param-header")) listed[0].inputSchema.properties.a = { type: "integer", "x-mcp-header": "A" };
  if (has("extra-field")) listed[0].securitySchemes = [{ type: "oauth2" }];
  if (has("task-only")) listed[0].execution = { taskSupport: "required" };
  return has("relay") ? [...listed, ...relayTools] : listed;
}

function toolsPage(message, isModern) {
  const [first, ...rest] = tools(message, isModern);
  if (message.params?.cursor === undefined) return { tools: [first], nextCursor: "rest" };
  return { tools: rest, ...(has("endless-pages") && isModern && { nextCursor: "rest" }) };
}

async function callTool(message, isModern, token) {
  const { name, arguments: args } = message.params;
  if (!tools(message, isModern).some((each) => each.name === name)) {
    return { content: [{ type: "text", text: `There is no ${name}` }], isError: true };
  }
  if (process.env.CALL_LOG) appendFileSync(process.env.CALL_LOG, `${name}\n`);
  const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
  if (has("tool-reads-client") && isModern && !metaOf(message, "clientInfo"))
    return { ...text("no name"), isError: true };
  if (has("legacy-tool-guard") && !isModern && token !== "Bearer ann") return { ...text("not you"), isError: true };
  if (name === "add")
    return text(has("subtracts") || (isModern && has("subtracts-for-modern")) ? args.a - args.b : args.a + args.b);
  if (name === "put") return text(shelf.push(args.item) && shelf.join(" "));
  if (name === "clock") return text(`It is ${process.hrtime.bigint()} for ${token}`);
  return text(await callRelay(name, args, token));
}

function resources({ method, params }, isModern) {
  if (method === "resources/list") return { result: { resources: [{ uri: "shelf://top", name: "top" }] } };
  if (params?.uri === "shelf://top" && !(isModern && has("no-modern-reads"))) {
    return { result: { contents: [{ uri: params.uri, text: "figs" }] } };
  }
  return error(has("old-not-found") ? -32002 : -32602, "No such resource");
}

async function shared(message, isModern, token) {
  if (has("relay")) await prepare();
  if (has("resources") && message.method.startsWith("resources/")) return resources(message, isModern);
  if (message.method === "tools/list") return { result: toolsPage(message, isModern) };
  if (message.method === "tools/call") return { result: await callTool(message, isModern, token) };
  if (message.method === "prompts/list" && !has("no-prompt-handler") && !(isModern && has("no-modern-prompts"))) {
    return { result: { prompts: [{ name: "greet" }] } };
  }
  return error(-32601, "Method not found");
}

const capabilities = {
  tools: { listChanged: has("declares-changes") },
  prompts: {},
  ...(has("resources") && { resources: {} }),
  ...(has("declares-logs") && { logging: {} }),
};

export async function answerLegacy(message, token) {
  if (has("modern-only")) return error(-32022, "Unsupported version", { supported: [REVISION] });
  if (message.method !== "initialize") return shared(message, false, token);
  if (has("like-go") && discovered) return error(0, 'duplicate "initialize" received');
  if (has("stays-modern") && discovered) return error(-32601, "Method not found");
  return { result: { protocolVersion: "2025-06-18", capabilities, serverInfo: { name: "shelf", version: "1" } } };
}

async function respond(message, token) {
  const version = metaOf(message, "protocolVersion");
  if (!has("ignores-meta") && !(version && metaOf(message, "clientCapabilities")))
    return error(-32602, "Invalid _meta");
  if (version && version !== REVISION && !has("any-version")) {
    return error(
      -32022,
      "Unsupported version",
      has("hides-versions") ? {} : { supported: [REVISION], requested: version },
    );
  }
  if (has("needs-client-info") && !metaOf(message, "clientInfo")) return error(-32602, "No clientInfo");
  if (message.method === "server/discover") {
    discovered = true;
    return { result: { supportedVersions: [REVISION], capabilities } };
  }
  if (has("needs-discover") && !discovered) return error(-32600, "Not initialized");
  if (message.method === "ping" && has("answers-ping")) return { result: {} };
  if (message.method === "ping" && has("dies")) process.exit(3);
  if (has("one-at-a-time")) {
    if (busy) return error(-32603, "Already connected");
    busy = true;
    await new Promise((resolve) => setTimeout(resolve, 20));
    busy = false;
  }
  return shared(message, true, token);
}

export async function answerModern(message, token) {
  if (has("legacy-only")) return error(-32601, "Method not found");
  const answer = await respond(message, token);
  const { result } = answer;
  if (!result) return answer;
  if (has("public-page") && message.params.cursor) result.cacheScope = "public";
  const isBare =
    message.method === "tools/call" ||
    (has("bare-discover") && message.method === "server/discover") ||
    (has("bare-read") && message.method === "resources/read") ||
    (has("bare-page") && message.params.cursor !== undefined);
  return { result: { resultType: "complete", ...(!isBare && { ttlMs: 0, cacheScope: "private" }), ...result } };
}
