import { describe, expect, test } from "vitest";
import { call, migrate } from "../support/index.ts";
import { expectUnchanged, HTTP, ported, project, reasonsOf } from "./projects.ts";

const server = ({ top = "", options = "", body = 'return "ok"', run = 'mcp.run("streamable-http")' }) =>
  project(`import os
from mcp.server.fastmcp import Context, FastMCP
${top}
mcp = FastMCP("shop"${options})

@mcp.tool()
async def order(ctx: Context, item: str = "tea") -> str:
    ${body}

${run}
`);

const withLifespan = (yielded, use) =>
  server({
    top: `from contextlib import asynccontextmanager
import tempfile
import httpx
import backend
from mcp.server.auth.middleware.auth_context import get_access_token

class Cart:
    def __init__(self):
        self.items = set()
        self.db = backend.connect()
        self.pool, self.prices = None, {}
    def put(self, item):
        self.items.add(item)
    def count(self):
        self.calls += 1
    def save(self, item):
        self.db.add(item)
    async def sign_in(self, name):
        self.cached_token = await backend.token(name)
    async def connection(self):
        if self.pool is None:
            self.pool = await backend.pool()
            self.is_open = True
        return self.pool
    async def price(self, item):
        if item not in self.prices:
            self.prices[item] = await backend.price(item)
        return self.prices[item]
    def confirm(self):
        self.is_confirmed = True

@asynccontextmanager
async def lifespan(server):
    yield ${yielded}
`,
    options: ", lifespan=lifespan",
    body: `state = ctx.request_context.lifespan_context\n    return ${use}`,
  });

const behind = (check, above = "") =>
  server({
    top: "import uvicorn\nfrom starlette.middleware.base import BaseHTTPMiddleware\nfrom starlette.responses import Response",
    run: `async def gate(request, call_next):
    method = (await request.json()).get("method") if request.method == "POST" else "initialize"
    ${above}
    if ${check}:
        return Response(status_code=401)
    return await call_next(request)

app = mcp.streamable_http_app()
app.add_middleware(BaseHTTPMiddleware, dispatch=gate)
uvicorn.run(app, host="127.0.0.1", port=int(os.environ["PORT"]))`,
  });

const CACHED = "from functools import lru_cache\n@lru_cache\ndef cart_of(owner):\n    return []";

describe("is refused", () => {
  test.each([
    [
      "a method that stores its argument in the lifespan's object",
      withLifespan("Cart()", "state.put(1)"),
      "session-state",
    ],
    ["a method that counts there", withLifespan('{"cart": Cart()}', 'state["cart"].count()'), "session-state"],
    ["a set of the lifespan", withLifespan('{"seen": set()}', 'state["seen"].add(1)'), "session-state"],
    [
      "a token in a field that is named like a cache",
      withLifespan("Cart()", "await state.sign_in(item)"),
      "session-state",
    ],
    ["a flag that a request sets there", withLifespan("Cart()", "state.confirm()"), "session-state"],
    ["a lifespan that reads its caller", withLifespan("get_access_token()", "state.client_id"), "session-state"],
    ["a folder for each session", withLifespan("tempfile.mkdtemp()", "state"), "session-state"],
    [
      "a header of the lifespan's client",
      withLifespan("httpx.AsyncClient()", "state.headers.update(key=item)"),
      "session-state",
    ],
    ["a login through a library's client", withLifespan("backend.connect()", "state.login(item)"), "session-state"],
    ["the lifespan's dictionary", withLifespan("{}", "state.update(user=1)"), "session-state"],
    [
      "the session's own dictionary",
      server({ body: 'return vars(ctx.session).setdefault("n", "1")' }),
      "session-state",
    ],
    [
      "a cache keyed by the session",
      server({ top: CACHED, body: "return str(cart_of(ctx.session))" }),
      "session-state",
    ],
    [
      "a check of bodies that hold initialize",
      behind(`b'"initialize"' in await request.body() and bad(request)`),
      "handshake-hook",
    ],
    ["a check of the handshake's methods", behind('method in ("initialize",) and bad(request)'), "handshake-hook"],
    [
      "a check that other methods pass by",
      behind("bad(request)", 'if method != "initialize":\n        return await call_next(request)'),
      "handshake-hook",
    ],
    [
      "a check under a flag for the handshake",
      behind("is_first and bad(request)", 'is_first = method == "initialize"'),
      "handshake-hook",
    ],
    [
      "a check in the handshake's case",
      behind("False", 'match method:\n        case "initialize":\n            admit(request)'),
      "handshake-hook",
    ],
    [
      "a check of the handshake beside a log of calls",
      behind('method == "initialize" and bad(request)', 'print(method == "tools/call")'),
      "handshake-hook",
    ],
    [
      "a check of requests that have the header",
      behind('any(name == b"mcp-session-id" for name, _ in request.scope["headers"]) and bad(request)'),
      "session-state",
    ],
    ["a demand for one version", behind('request.headers.get("mcp-protocol-version") != "2025-06-18"'), "unported-api"],
  ])("%s", async (_name, before, reason) => {
    const result = await migrate(before);
    expect([reasonsOf(result), result.changed]).toEqual([[reason], {}]);
  });
});

describe("migrates", () => {
  test.each([
    ["a method that writes to a database", withLifespan("Cart()", "state.save(1)")],
    ["a connection that is opened on first use", withLifespan("Cart()", "await state.connection()")],
    ["a table of what its keys alone decide", withLifespan("Cart()", "await state.price(item)")],
    [
      "a request through the lifespan's client",
      withLifespan("httpx.AsyncClient()", 'await state.post("/orders", json=item)'),
    ],
    ["a database's client in the lifespan", withLifespan('{"db": backend.connect()}', 'state["db"].add(1)')],
    ["a session that is only printed", server({ body: "print(vars(ctx.session))" })],
    ["a cache keyed by something else", server({ top: CACHED, body: "return str(cart_of(ctx.request_id))" })],
    ["a check of all but the handshake", behind('method != "initialize" and bad(request)')],
    [
      "a check that the handshake passes by",
      behind("bad(request)", 'if method == "initialize":\n        return await call_next(request)'),
    ],
    ["a check of calls", behind('method in ("tools/call",) and bad(request)')],
  ])("%s", async (_name, before) => {
    expect((await ported(before)).changed).toHaveProperty(["requirements.txt"]);
  });
});

test.each([
  ['method != "initialize" and not method.endswith("/list")', 'method not in ("initialize", "server/discover")'],
  ['not (method == "initialize" or "/list" in method)', 'method in ("initialize", "server/discover")'],
])("a check that browsing passes by, with %s, lets discovery by too", async (closed, opened) => {
  expect((await ported(behind(`${closed} and bad(request)`))).changed["server.py"]).toContain(opened);
});

test("the middleware's lists of methods and of versions let 2026-07-28 clients in", async () => {
  const before = behind(
    `method not in {"initialize", "notifications/initialized", "tools/list", "tools/call"} or request.headers.get("mcp-protocol-version", "2025-11-25") not in ("2025-11-25",)`,
  );
  expect(await expectUnchanged(before, HTTP, (client) => call(client, "order"))).toBe("ok");
});
