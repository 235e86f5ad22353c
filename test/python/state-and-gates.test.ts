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

const around = (top, steps, body, given = "lifespan") =>
  server({
    top: `import functools, subprocess, tempfile
from contextlib import asynccontextmanager
import backend
${top}
@asynccontextmanager
async def lifespan(server, prefix=""):
    ${steps.replaceAll("\n", "\n    ")}
`,
    options: `, lifespan=${given}`,
    body,
  });

const ENGINE =
  "engine = None\nclass Engine:\n    def __init__(self):\n        self.process = subprocess.Popen('engine')\n        self.process.poll()";
const POOL = "pool = None\ndef connect():\n    global pool\n    if pool is None:\n        pool = backend.pool()";
const counted = (key) =>
  project(
    server({
      top: `counts = {}
def counted(fn):
    async def inner(*args, **kwargs):
        counts[${key}] = 1
        return await fn(*args, **kwargs)
    return inner`,
    })["server.py"]!.replace("@mcp.tool()\n", "@mcp.tool()\n@counted\n"),
  );
const managed = (method) =>
  server({
    top: `from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
class Manager(StreamableHTTPSessionManager):
    async def ${method}(self, scope, receive, send):
        admit(scope)`,
  });
const VERSION = 'request.headers.get("mcp-protocol-version")';
const params = (statement) => `params = (await request.json())["params"]\n    ${statement}`;
const filtering = (kinds) =>
  behind("False", `response = await call_next(request)\n    blank(response.body_iterator, ${kinds})`);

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
      "a log of the client, for requests without the header",
      behind(
        "False",
        'if "mcp-session-id" not in request.headers:\n        print((await request.json())["params"]["clientInfo"])',
      ),
      "handshake-hook",
    ],
    [
      "a check of requests that have the header",
      behind('any(name == b"mcp-session-id" for name, _ in request.scope["headers"]) and bad(request)'),
      "session-state",
    ],
    [
      "a list of the module that each session starts by emptying",
      around("cart = []", "cart.clear()\nyield", "cart.append(item)"),
      "session-state",
    ],
    [
      "a folder from a lifespan behind partial",
      around("", "yield tempfile.mkdtemp()", "pass", 'functools.partial(lifespan, prefix="a")'),
      "session-state",
    ],
    ["a lifespan from a library", around("", "yield", "pass", "backend.lifespan"), "session-state"],
    ["a commit at a session's end", around("", "yield backend.db\nbackend.db.commit()", "pass"), "session-state"],
    ["a process for each session", around(ENGINE, "global engine\nengine = Engine()\nyield", "pass"), "session-state"],
    ["a table keyed by the lifespan's object", withLifespan("Cart()", "backend.carts[id(state)]"), "session-state"],
    [
      "a check of params with a version",
      behind(`"protocolVersion" in await request.json() and bad(request)`),
      "handshake-hook",
    ],
    ["a lock that knows its owner's session", server({ body: "return lock.owner is ctx.session" }), "session-state"],
    ["a decorator that counts by the session", counted('kwargs["ctx"].session'), "session-state"],
    ["a check of requests with no version", behind(`${VERSION} is None and bad(request)`), "handshake-hook"],
    [
      "a check that requests with a version pass by",
      behind("bad(request)", `if ${VERSION}:\n        return await call_next(request)`),
      "handshake-hook",
    ],
    ["a check inside the session manager", managed("_handle_stateful_request"), "unported-api"],
    ["middleware that replaces _meta", behind("False", params('params["_meta"] = {"user": 1}')), "unported-api"],
    ["middleware that filters only events", filtering('"text/event-stream"'), "unported-api"],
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
    ["a list of the module that only requests change", around("cart = []", "yield", "cart.append(item)")],
    ["a pool of the module that a session's end drops", around(POOL, "global pool\nyield\npool = None", "connect()")],
    ["a commit before the session", around("", "backend.db.commit()\nyield backend.db", "pass")],
    [
      "a process that open sessions shared",
      around(ENGINE, "global engine\nif not engine:\n    engine = Engine()\nyield", "pass"),
    ],
    ["a test for a session", server({ body: "return ctx.session is None" })],
    ["a decorator that counts by the request", counted('kwargs["ctx"].request_id')],
    ["a demand for a version", behind(`method != "initialize" and not ${VERSION}`)],
    ["a check before the session manager", managed("handle_request")],
    ["middleware that adds to _meta", behind("False", params('params.setdefault("_meta", {})["user"] = 1'))],
    ["middleware that filters both kinds of answer", filtering('"text/event-stream", "application/json"')],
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

describe("a hook that stores the client's name", () => {
  const remembering = (asks) =>
    project(
      `from fastmcp import Context, FastMCP
from fastmcp.server.middleware import Middleware

def name_of(info):
    fields = {"name": info.name}
    return fields["name"] if fields["name"] else None

class Remember(Middleware):
    async def on_initialize(self, context, call_next):
        name = name_of(context.message.params.client_info)
        if name is not None:
            await context.fastmcp_context.set_state("who", name)
        return await call_next(context)

async def caller(ctx: Context):
    ${asks}
    return await ctx.get_state("who")

FastMCP("shop", middleware=[Remember()]).run()
`,
      "fastmcp>=4.1.8,<5",
      {
        "test_who.py":
          "from server import caller\nclass Fake:\n    async def get_state(self, key): ...\ncaller(Fake())\n",
      },
    );

  test("is no error if each request is asked first", async () => {
    const asks = "if params := ctx.session.client_params:\n        return name_of(params.client_info)";
    expect(reasonsOf(await migrate(remembering(asks)))).toEqual([]);
  });

  test("is one if nothing else is asked, whatever a test passes", async () => {
    const { scan } = await migrate(remembering("pass"));
    expect(scan.findings.filter(({ rule }) => rule === "session-store").map(({ line }) => line)).toEqual([12, 17]);
  });
});
