import type { Files } from "../support/index.ts";

/** A way to turn away a caller whose `x-key` is not "blue", as lines of a route. */
export interface Form {
  readonly top?: string;
  readonly guard: string;
}

export const NODE_FORMS: Record<string, Form> = {
  "an if": { guard: 'if (req.headers["x-key"] !== "blue") return res.writeHead(401).end();' },
  "a 404": {
    top: 'const tenants = new Set(["blue"]);',
    guard: 'if (!tenants.has(req.headers["x-key"])) return res.writeHead(404).end();',
  },
  "a switch": {
    guard: 'switch (req.headers["x-key"]) { case "blue": break; default: return res.writeHead(403).end(); }',
  },
  "an assertion": { top: 'import assert from "node:assert";', guard: 'assert.equal(req.headers["x-key"], "blue");' },
  "a parser that throws": { guard: 'JSON.parse(req.headers["x-key"].replace("blue", "1"));' },
  "a lookup in a log": {
    top: 'const users = { blue: { name: "ann" } };',
    guard: 'console.error(users[req.headers["x-key"]].name);',
  },
  "a function that takes the method": {
    top: 'const mayUse = (key, method) => key === "blue" || method === "ping";',
    guard: 'if (!mayUse(req.headers["x-key"], message.method)) return res.writeHead(403).end();',
  },
  "a method called info": {
    top: 'const log = { info(key) { if (key !== "blue") throw new Error("no"); } };',
    guard: 'log.info(req.headers["x-key"]);',
  },
  "a flag": {
    guard: 'let known = false;\nif (req.headers["x-key"] === "blue") known = true;\nif (!known) throw new Error("no");',
  },
  "a loop": {
    guard: 'for (const _ of ["blue"].filter((key) => key !== req.headers["x-key"])) return res.writeHead(401).end();',
  },
};

export const PYTHON_FORMS: Record<string, Form> = {
  "an if": { guard: 'if headers.get("x-key") != "blue":\n    raise PermissionError' },
  "an assertion": { guard: 'assert headers.get("x-key") == "blue"' },
  "a match": {
    guard: 'match headers.get("x-key"):\n    case "blue":\n        pass\n    case _:\n        raise PermissionError',
  },
  "a lookup": { top: 'USERS = {"blue": "ann"}', guard: 'user = USERS[headers.get("x-key")]' },
  "a lookup in a log": {
    top: 'import logging\nUSERS = {"blue": "ann"}',
    guard: 'logging.info("%s", USERS.get(headers.get("x-key")).upper())',
  },
  "a conversion": { guard: 'int(headers.get("x-key", "").replace("blue", "1"))' },
  "a search": { guard: '["blue"].index(headers.get("x-key"))' },
  "a library": { top: "import base64", guard: 'base64.b64decode(headers.get("x-key", "x"))' },
  "a method called get": {
    top: 'class Keys:\n    def get(self, key):\n        if key != "blue":\n            raise PermissionError\n\nkeys = Keys()',
    guard: 'keys.get(headers.get("x-key"))',
  },
  "a context manager": {
    top: 'from contextlib import contextmanager\n\n@contextmanager\ndef admitted(key):\n    assert key == "blue"\n    yield',
    guard: 'with admitted(headers.get("x-key")):\n    pass',
  },
};

export interface Host {
  readonly forms: Record<string, Form>;
  readonly command: readonly string[];
  /** A guard in the first place runs for every request, so it must migrate. */
  readonly places: readonly string[];
  readonly project: (form: Form, place: string) => Files;
}

/** Fills the line `@place` with the guard, and the other such lines with `nothing`. */
function fill(template: string, { top = "", guard }: Form, place: string, nothing: string): string {
  return template
    .replaceAll(/^( +)@([a-z-]+)$/gm, (_line, margin, name) =>
      (name === place ? guard : nothing).replaceAll(/^/gm, margin),
    )
    .replace("@top", top);
}

function host(file: string, template: string, others: Files = {}): Host {
  const isPython = file.endsWith(".py");
  const marked = [...template.matchAll(/^ +@([a-z-]+)$/gm)].map(([, name]) => name!);
  return {
    forms: isPython ? PYTHON_FORMS : NODE_FORMS,
    command: [isPython ? "python" : "node", file],
    places: ["always", ...marked.filter((name) => name !== "always")],
    project: (form, place) => ({ ...others, [file]: fill(template, form, place, isPython ? "pass" : "") }),
  };
}

const NODE = `import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
@top
const sessions = new Map();

function sessionOf(req, res, message) {
  @lookup
  return sessions.get(req.headers["mcp-session-id"]);
}

async function route(req, res) {
  if (req.method !== "POST") return res.writeHead(405).end();
  const message = await json(req);
  const reply = (result) => res.setHeader("Content-Type", "application/json").end(JSON.stringify({ jsonrpc: "2.0", id: message.id, result }));
  {
    @always
  }
  if (!req.headers["mcp-session-id"]) {
    @no-session
  } else {
    @in-session
  }
  if (["initialize", "tools/list"].includes(message.method)) {
    @all-but-calls
  }
  if (message.method === "initialize") {
    @handshake
    const sessionId = randomUUID();
    sessions.set(sessionId, { client: message.params.clientInfo });
    res.setHeader("Mcp-Session-Id", sessionId);
    return reply({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "a", version: "1" } });
  }
  const session = sessionOf(req, res, message);
  if (res.writableEnded) return;
  if (!session) return res.writeHead(404).end();
  if (message.method === "tools/list") return reply({ tools: [{ name: "open", inputSchema: { type: "object" } }] });
  if (message.method === "tools/call") return reply({ content: [{ type: "text", text: "opened" }] });
  res.writeHead(202).end();
}

createServer((req, res) => route(req, res).catch(() => res.writeHead(500).end())).listen(process.env.PORT, "127.0.0.1");
`;

const FLASK = `import os
import uuid

from flask import Flask, abort, request
@top

app = Flask(__name__)
sessions = {}


def session_of(headers):
    @lookup
    return sessions.get(headers.get("Mcp-Session-Id"))


@app.before_request
def admit():
    headers = request.headers
    if request.method == "POST" and request.get_json()["method"] == "initialize":
        @hook


@app.post("/mcp")
def mcp():
    body, headers = request.get_json(), request.headers
    @always
    if headers.get("Mcp-Session-Id"):
        @in-session
    else:
        @no-session
    if not body["method"].endswith("/call"):
        @all-but-calls
    if body["method"] == "initialize":
        @handshake
        sid = uuid.uuid4().hex
        sessions[sid] = {"client": body["params"]["clientInfo"]}
        result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "a", "version": "1"}}
        return {"jsonrpc": "2.0", "id": body["id"], "result": result}, 200, {"Mcp-Session-Id": sid}
    if session_of(headers) is None:
        abort(404)
    if body["method"] == "tools/list":
        return {"jsonrpc": "2.0", "id": body["id"], "result": {"tools": [{"name": "open", "inputSchema": {"type": "object"}}]}}
    if body["method"] == "tools/call":
        return {"jsonrpc": "2.0", "id": body["id"], "result": {"content": [{"type": "text", "text": "opened"}]}}
    return "", 202


app.run(port=int(os.environ["PORT"]))
`;

const STARLETTE_MIDDLEWARE = `import os

import uvicorn
from mcp.server.fastmcp import FastMCP
from starlette.middleware.base import BaseHTTPMiddleware
@top

mcp = FastMCP("safe", json_response=True)


@mcp.tool(name="open")
async def unlock() -> str:
    return "opened"


def is_opening(name):
    return name.startswith("init")


async def gate(request, call_next):
    headers = request.headers
    method = (await request.json()).get("method") if request.method == "POST" else "stream"
    @always
    if method == "initialize":
        @handshake
    if is_opening(method):
        @by-prefix
    if method != "tools/call":
        @all-but-calls
    else:
        @calls
    return await call_next(request)


app = mcp.streamable_http_app()
app.add_middleware(BaseHTTPMiddleware, dispatch=gate)
uvicorn.run(app, host="127.0.0.1", port=int(os.environ["PORT"]))
`;

const FASTMCP_MIDDLEWARE = `import os

from fastmcp import FastMCP
from fastmcp.server.dependencies import get_http_headers
from fastmcp.server.middleware import Middleware
@top


class Gate(Middleware):
    async def on_initialize(self, context, call_next):
        headers = get_http_headers()
        @hook
        return await call_next(context)

    async def on_request(self, context, call_next):
        headers = get_http_headers()
        @always
        match context.method:
            case "initialize":
                @handshake
            case "tools/call":
                @calls
        return await call_next(context)


mcp = FastMCP("safe", middleware=[Gate()])


@mcp.tool(name="open")
async def unlock() -> str:
    return "opened"


mcp.run("http", host="127.0.0.1", port=int(os.environ["PORT"]), show_banner=False)
`;

export const HOSTS: Record<string, Host> = {
  "node:http with no SDK": host("server.js", NODE, { "package.json": '{ "type": "module" }' }),
  "Flask with no SDK": host("server.py", FLASK),
  "Starlette before mcp": host("server.py", STARLETTE_MIDDLEWARE, { "requirements.txt": "mcp>=1.28,<2\n" }),
  "fastmcp's middleware": host("server.py", FASTMCP_MIDDLEWARE, { "requirements.txt": "fastmcp>=3.4,<4\n" }),
};
