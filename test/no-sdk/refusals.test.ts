import { describe, expect, test } from "vitest";
import type { Options } from "../../src/engine/options.ts";
import { type Files, migrate } from "../support/index.ts";

interface Parts {
  readonly top?: string;
  /** Runs for each message, before the dispatch. */
  readonly first?: string;
  /** Runs at the handshake, and stores the session. */
  readonly open?: string;
  /** What the tool answers. */
  readonly text?: string;
}

function node({
  top = "",
  first = "",
  open = "sessions.set(sessionId, { client: params.clientInfo });",
  text = "session.client.name",
}: Parts): Files {
  return {
    "package.json": '{ "type": "module" }',
    "server.js": `import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const sessions = new Map();
${top}
createServer(async (req, res) => {
  const { id, method, params } = await json(req);
  const reply = (result) => res.end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  const isKnown = sessions.has(req.headers["mcp-session-id"]);
  ${first}
  if (method === "initialize") {
    const sessionId = randomUUID();
    ${open}
    res.setHeader("Mcp-Session-Id", sessionId);
    return reply({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "a", version: "1" } });
  }
  if (!isKnown) return res.writeHead(404).end();
  const session = sessions.get(req.headers["mcp-session-id"]);
  if (method === "tools/call") return reply({ content: [{ type: "text", text: ${text} }] });
  res.writeHead(202).end();
}).listen(3000);
`,
  };
}

function flask({
  top = "",
  first = "pass",
  open = 'sessions[sid] = {"client": params["clientInfo"]}',
  text = 'session["client"]["name"]',
}: Parts): Files {
  return {
    "server.py": `import uuid

from flask import Flask, abort, request

app = Flask(__name__)
sessions = {}
${top}

@app.post("/mcp")
def mcp():
    body = request.get_json()
    params = body.get("params", {})
    ${first}
    if body["method"] == "initialize":
        sid = uuid.uuid4().hex
        ${open}
        result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "a", "version": "1"}}
        return {"jsonrpc": "2.0", "id": body["id"], "result": result}, 200, {"Mcp-Session-Id": sid}
    session = sessions.get(request.headers.get("Mcp-Session-Id"))
    if session is None:
        abort(404)
    if body["method"] == "tools/call":
        return {"jsonrpc": "2.0", "id": body["id"], "result": {"content": [{"type": "text", "text": ${text}}]}}
    return "", 202
`,
  };
}

/** The first reason for which a server is refused, or "migrates". A refused server is left as it is. */
async function outcome(files: Files, options?: Options): Promise<string | undefined> {
  const { scan, changed } = await migrate(files, options);
  const [entry] = scan.packages.flatMap(({ entryPoints }) => entryPoints);
  if (entry?.verdict !== "blocked") return entry?.verdict;
  expect(changed).toEqual({});
  return entry.refusals[0]?.reason;
}

const BAD_TOKEN = 'req.headers.authorization !== "Bearer secret"';
const DENY = "return res.writeHead(401).end();";
const STORE = "sessions.set(sessionId, { client: params.clientInfo });";

describe("a guard", () => {
  test.each<[string, Files]>([
    ["in the initialize branch", node({ open: `if (${BAD_TOKEN}) ${DENY}\n${STORE}` })],
    ["joined to a test of the method", node({ first: `if (method === "initialize" && ${BAD_TOKEN}) ${DENY}` })],
    ["for requests with no session", node({ first: `if (!isKnown && ${BAD_TOKEN}) ${DENY}` })],
    ["that decides whether a session is stored", node({ open: `if (req.socket.remoteAddress === "::1") ${STORE}` })],
    [
      "for requests with no version",
      node({ first: `if (!req.headers["mcp-protocol-version"] && ${BAD_TOKEN}) ${DENY}` }),
    ],
    ["on the client's name", node({ open: `if (params.clientInfo.name !== "ours") ${DENY}\n${STORE}` })],
    [
      "in a library call that looks harmless",
      flask({
        top: "import jwt",
        open: 'jwt.decode(request.headers["Authorization"])\n        sessions[sid] = {"client": params["clientInfo"]}',
      }),
    ],
    [
      "in the other arm of a session check",
      flask({
        first: `if request.headers.get("Mcp-Session-Id"):
        pass
    elif request.args.get("key") != "secret":
        abort(401)`,
      }),
    ],
  ])("%s is refused", async (_, files) => {
    expect(await outcome(files)).toBe("handshake-check");
  });

  test.each<[string, Files]>([
    [
      "on the version header",
      node({ first: `if (method !== "initialize" && !req.headers["mcp-protocol-version"]) ${DENY}` }),
    ],
    ["on every request", node({ first: `if (${BAD_TOKEN}) ${DENY}` })],
    ["on every request but the handshake", node({ first: `if (method !== "initialize" && ${BAD_TOKEN}) ${DENY}` })],
    [
      "on the shape of the handshake",
      node({ open: `if (!params.clientInfo) return res.writeHead(400).end();\n${STORE}` }),
    ],
    ["on the number of sessions", node({ open: `if (sessions.size > 99) return res.writeHead(503).end();\n${STORE}` })],
    ["that only logs", node({ open: `if (process.env.DEBUG) console.error("opened");\n${STORE}` })],
  ])("%s migrates", async (_, files) => {
    expect(await outcome(files)).toBe("migrates");
  });
});

describe("state", () => {
  const CART = "class Cart { items = []; add(item) { return this.items.push(item); } }";
  const HISTORY = `from dataclasses import dataclass, field

@dataclass
class Session:
    client: dict
    history: list = field(default_factory=list)

def remember(session, item):
    session.history.append(item)
    return "ok"
`;

  test.each<[string, Files]>([
    ["a counter", node({ open: "sessions.set(sessionId, { calls: 0 });", text: "String(++session.calls)" })],
    [
      "a list that a library changes",
      node({
        top: 'import { add } from "heap";',
        open: "sessions.set(sessionId, { queue: [] });",
        text: "add(session.queue, id)",
      }),
    ],
    [
      "an object of a class",
      node({ top: CART, open: "sessions.set(sessionId, { cart: new Cart() });", text: "session.cart.add(id)" }),
    ],
    [
      "a file that is named through Flask's g",
      flask({
        top: "from flask import g",
        first: 'g.sid = request.headers.get("Mcp-Session-Id")',
        text: 'open(f"{g.sid}.txt").read()',
      }),
    ],
    [
      "a map keyed by the id or the address",
      node({
        top: "const hits = {};",
        first: 'const key = req.headers["mcp-session-id"] ?? req.socket.remoteAddress;',
        text: "(hits[key] = id)",
      }),
    ],
    [
      "a set of those who were warned",
      node({
        top: "const warned = new Set();\nconst ask = (key) => (warned.has(key) ? 'done' : (warned.add(key), 'sure?'));",
        text: 'ask(req.headers["mcp-session-id"])',
      }),
    ],
    [
      "a set of those who were not yet",
      node({
        top: "const fresh = new Set();\nfunction ask(key) { if (!fresh.has(key)) return 'done'; fresh.delete(key); return 'sure?'; }",
        open: `${STORE}\nfresh.add(sessionId);`,
        text: 'ask(req.headers["mcp-session-id"])',
      }),
    ],
    ["a nonce", flask({ open: 'sessions[sid] = {"nonce": uuid.uuid4().hex}', text: 'session["nonce"]' })],
    ["a record that is merged into", node({ text: "Object.assign(session, { last: id }).last" })],
    [
      "a map keyed by the record",
      node({ top: "const hits = new WeakMap();", text: "hits.set(session, id).get(session)" }),
    ],
    [
      "a map keyed by an id in the record",
      node({
        top: "const hits = {};",
        open: "sessions.set(sessionId, { key: randomUUID() });",
        text: "(hits[session.key] = id)",
      }),
    ],
    [
      "a closure",
      node({
        top: "function counter() { let count = 0; return () => ++count; }",
        open: "sessions.set(sessionId, { next: counter() });",
        text: "session.next()",
      }),
    ],
    [
      "a field of a dataclass",
      flask({ top: HISTORY, open: 'sessions[sid] = Session(params["clientInfo"])', text: "remember(session, params)" }),
    ],
  ])("of a session in %s is refused", async (_, files) => {
    expect(await outcome(files)).toBe("session-state");
  });

  test("that the handshake makes for all requests is refused", async () => {
    expect(
      await outcome(node({ top: "let seen;", open: `seen = new Set();\n${STORE}`, text: "seen.add(id).size" })),
    ).toBe("handshake-hook");
  });

  test.each<[string, Files]>([
    [
      "that all callers share",
      node({ top: `${CART}\nconst cart = new Cart();`, text: "cart.add(session.client.name)" }),
    ],
    ["that is keyed by the client's name", node({ top: "const hits = {};", text: "(hits[session.client.name] = id)" })],
    ["that no request reads", node({ open: "sessions.set(sessionId, { client: params.clientInfo, queue: [] });" })],
    ["that falls back on nothing", flask({ open: 'sessions[sid] = {"client": params.get("clientInfo") or {}}' })],
  ])("%s migrates", async (_, files) => {
    expect(await outcome(files)).toBe("migrates");
  });
});

describe("a schema of the message", () => {
  const schema = (params: string): Files =>
    node({
      top: `import { z } from "zod";\nexport const Message = z.object({ method: z.string(), params: ${params} });`,
    });

  test("is refused if it drops _meta", async () => {
    expect(await outcome(schema("z.object({ name: z.string() })"))).toBe("meta-filtered");
  });

  test("migrates if it keeps unknown fields", async () => {
    expect(await outcome(schema("z.object({ name: z.string() }).passthrough()"))).toBe("migrates");
  });
});

test.each([
  ["params", "meta-filtered"],
  ["params.arguments", "migrates"],
])("a limit on the keys of %s: %s", async (subject, expected) => {
  const first = `if (method === "tools/call" && Object.keys(${subject}).length > 2) ${DENY}`;
  expect(await outcome(node({ first }))).toBe(expected);
});

test.each([
  ["2025-06-18", "handshake-hook"],
  ["2024-11-05", "migrates"],
])("an answer for sessions of version %s alone: %s", async (version, expected) => {
  const open = "sessions.set(sessionId, { version: params.protocolVersion });";
  expect(await outcome(node({ open, text: `session.version === "${version}" ? "a" : "b"` }))).toBe(expected);
});

test("a tool that calls other MCP servers keeps its schema, and quotes their answers as they are", async () => {
  const top = `const schema = { inputSchema: { properties: { method: { enum: ["initialize", "tools/call"] }, params: {} } } };
async function relay(url) {
  const answer = await (await fetch(url)).json();
  return JSON.stringify({ jsonrpc: answer.jsonrpc, id: answer.id, result: answer.result });
}`;
  expect((await migrate(node({ top, text: "await relay(params.arguments.url)" }))).changed["server.js"]).toContain(top);
});

test("a check of the version header that cannot be widened is refused", async () => {
  const first = 'if (!/^2025/.test(req.headers["mcp-protocol-version"])) return res.writeHead(400).end();';
  expect(await outcome(node({ first }))).toBe("untraced-dispatch");
});

test("comments beside deleted code do not take other code along", async () => {
  const { "server.js": text = "" } = node({});
  const commented = text
    .replace("return reply({ protocolVersion:", "return (\n/* always */ reply({\nprotocolVersion:")
    .replace('"2025-06-18", ', '"2025-06-18",\n')
    .replace('version: "1" } });', 'version: "1" } }));')
    .replace("const sessions", "/*\nOpen sessions\n*/\nconst sessions");
  expect(await outcome({ ...node({}), "server.js": commented }, { legacy: "drop" })).toBe("migrates");
});

test("a question that the server sends is refused", async () => {
  const top =
    'const ask = (res) => res.write(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "elicitation/create" }));';
  expect(await outcome(node({ top, text: "String(ask(res))" }))).toBe("hand-written-push");
});

test("another use of the sessions blocks only --legacy drop", async () => {
  const files = node({ top: "export const health = () => ({ open: sessions.size });" });
  expect(await outcome(files, { legacy: "keep" })).toBe("migrates");
  expect(await outcome(files, { legacy: "drop" })).toBe("session-leftover");
});

describe("a log that needs the session id", () => {
  const CALL = 'if (method === "tools/call")';
  const ID = 'req.headers["mcp-session-id"]';

  test("is left out for modern requests", async () => {
    const { files } = await migrate(node({ first: `${CALL} {\n    console.error(${ID}.slice(0, 8));\n  }` }));
    expect(files["server.js"]).toMatch(/if \(!.*\) (\{\s+)?console\.error\(/);
  });

  test("is refused where it is a part of the answer", async () => {
    expect(await outcome(node({ text: `console.error(${ID}.slice(0, 8)) ?? "ok"` }))).toBe("session-state");
    expect(await outcome(node({ text: `console.error(${ID}?.slice(0, 8)) ?? "ok"` }))).toBe("migrates");
  });
});
