import type { Client } from "@modelcontextprotocol/client";
import { describe, expect, test } from "vitest";
import { call, type Files, migrate, serve } from "../support/index.ts";
import {
  expectUnchanged,
  FASTMCP_2,
  FASTMCP_3,
  HIGH_LEVEL,
  HTTP,
  MCP_1,
  ported,
  project,
  reasonsOf,
  servePorted,
  STDIO,
} from "./projects.ts";

const PORT = `int(os.environ["PORT"])`;

describe("a tool's fields that the protocol does not define", () => {
  const TOOLS = `
@mcp.tool(annotations={"title": "Order", "icon": "cup"})
def order() -> str:
    return "ok"

@mcp.tool(annotations=types.ToolAnnotations(readOnlyHint=True, requiresAuth=True))
def stock() -> str:
    return "ok"

@mcp.tool()
def hours() -> str:
    return "ok"
`;
  const highLevel = `import os
from mcp import types
from mcp.server.fastmcp import FastMCP

mcp = FastMCP("shop", port=${PORT}, stateless_http=True)
${TOOLS}
mcp.run("streamable-http")
`;
  const standalone = `import os
from fastmcp import FastMCP
from mcp import types

mcp = FastMCP("shop")
${TOOLS}
mcp.run("http", port=${PORT}, stateless_http=True)
`;
  const lowLevel = `import os
import uvicorn
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.types import TextContent, Tool
from starlette.applications import Starlette
from starlette.routing import Mount

server = Server("shop")

@server.list_tools()
async def list_tools():
    return [Tool(name="order", inputSchema={"type": "object"}, schemes=["oauth2"], annotations={"icon": "cup"})]

@server.call_tool()
async def call_tool(name, arguments):
    return [TextContent(type="text", text="ok")]

manager = StreamableHTTPSessionManager(server, stateless=True)
uvicorn.run(Starlette(routes=[Mount("/", manager.handle_request)], lifespan=lambda _: manager.run()), port=${PORT})
`;

  test.each([
    ["mcp's FastMCP", project(highLevel)],
    ["fastmcp", project(standalone, FASTMCP_3)],
    ["a low-level server", project(lowLevel)],
  ])("are still sent by %s", async (_name, before) => {
    const [old, rewritten] = await Promise.all([serve(before, HTTP), servePorted(before, HTTP)]);
    const fieldsIn = ({ body }: { body?: any }): unknown[] =>
      body.result.tools.map(({ annotations, schemes }: Record<string, unknown>) => ({ annotations, schemes }));
    const expected = fieldsIn(await old.post("legacy", "tools/list"));
    expect(expected[0]).toMatchObject({ annotations: { icon: "cup" } });
    for (const era of ["legacy", "modern"] as const) {
      expect(fieldsIn(await rewritten.post(era, "tools/list")), era).toEqual(expected);
      expect(await call(await rewritten.connect(era), "order"), era).toBe("ok");
    }
  });

  test("are refused where the helper's class does not make the server", async () => {
    const source = `import fastmcp\nmcp = fastmcp.FastMCP.from_openapi({})\nmcp.tool(annotations={"icon": "cup"})\nmcp.run()\n`;
    expect(reasonsOf(await migrate(project(source, FASTMCP_3)))).toEqual(["unported-api"]);
  });
});

describe("decorators of the low-level server inside a FastMCP", () => {
  const LIST = `
@mcp._mcp_server.list_tools()
async def list_tools():
    schema = {"type": "object", "properties": {"count": {"type": "integer"}}}
    return [types.Tool(name="order", inputSchema=schema)]
`;
  const CALL = `
async def call_tool(name, arguments):
    if arguments["count"] > 5:
        raise ValueError("too many")
    return [types.TextContent(type="text", text=f"{arguments['count']} ordered")]

mcp._mcp_server.call_tool()(call_tool)
`;
  const server = (code: string): Files => project(`from mcp import types\n${HIGH_LEVEL}${code}\nmcp.run()\n`);

  test("answer as they did, beside the server's own prompts", async () => {
    const others = `
inner = mcp._mcp_server

@inner.read_resource()
async def read(uri):
    return f"the {uri.host}"

@mcp.prompt()
def greet() -> str:
    return "hello"
`;
    const look = async (client: Client): Promise<unknown[]> => [
      await call(client, "order", { count: 2 }),
      await call(client, "order", { count: 6 }),
      await call(client, "order", { count: "two" }),
      (await client.listTools()).tools,
      (await client.readResource({ uri: "shop://menu" })).contents,
      (await client.getPrompt({ name: "greet" })).messages,
    ];
    expect((await expectUnchanged(server(LIST + CALL + others), STDIO, look)).slice(0, 3)).toEqual([
      "2 ordered",
      "error: too many",
      "error: Input validation error: 'two' is not of type 'integer'",
    ]);
  });

  test.each([
    ["before the server's own tools", `${LIST + CALL}\n@mcp.tool()\ndef own() -> str: ...\n`, "unported-api"],
    ["with no list to check against", CALL, "unported-api"],
    ["on a server that cannot be followed", "load()[0].x._mcp_server.list_tools()(print)\n", "unported-api"],
    ["on a server that a library returns", "import lib\nlib.load()._mcp_server.list_tools()(print)\n", "unported-api"],
    ["for subscriptions", "mcp._mcp_server.subscribe_resource()(print)\n", "unported-api"],
    [
      "with state that is keyed by the session",
      `carts = {}\n${LIST}${CALL.replace('arguments["count"] > 5', "carts[mcp.get_context().session]")}`,
      "session-state",
    ],
  ])("are refused %s", async (_name, code, reason) => {
    const result = await migrate(server(code));
    expect([reasonsOf(result), result.changed]).toEqual([[reason], {}]);
  });
});

test.each([
  [MCP_1, "mcp.server.fastmcp", `, port=${PORT}`, ""],
  [FASTMCP_3, "fastmcp", "", `, port=${PORT}`],
])("on %s, a choice of stdio or HTTP+SSE gains /mcp", async (requirement, from, options, start) => {
  const source = `import os
from ${from} import FastMCP

mcp = FastMCP("shop"${options})

@mcp.tool()
def order() -> str:
    return "ok"

mcp.run(transport="sse" if "PORT" in os.environ else "stdio"${start})
`;
  const served = await servePorted(project(source, requirement), HTTP);
  expect(await call(await served.connect("modern"), "order")).toBe("ok");
  expect(await call(await served.connect("legacy", { ssePath: "/sse" }), "order")).toBe("ok");
});

test("state of fastmcp 2 that a plug-in sets is read, once a maintainer accepts that plug-ins must change", async () => {
  const source = `import importlib
from fastmcp import Context, FastMCP

mcp = FastMCP("shop")

@mcp.tool()
def who(ctx: Context) -> str:
    # mcp-migrate-accept unported-api: our plug-ins await it
    return ctx.get_state("user")

importlib.import_module("plugin").setup(mcp)
mcp.run()
`;
  const plugin = `from fastmcp.server.middleware import Middleware

class Who(Middleware):
    async def on_call_tool(self, context, call_next):
        await context.fastmcp_context.set_state("user", "ann", serializable=False)
        return await call_next(context)

def setup(mcp):
    mcp.add_middleware(Who())
`;
  const { files } = await ported(project(source, FASTMCP_2));
  const served = await serve({ ...files, "plugin.py": plugin }, STDIO);
  expect(await call(await served.connect("modern"), "who")).toBe("ann");
});

describe("handlers in `request_handlers`", () => {
  const handlers = (server: string): string => `
async def list_tools(_):
    return types.ServerResult(types.ListToolsResult(tools=[types.Tool(name="order", inputSchema={"type": "object"})]))

async def call_tool(request: types.CallToolRequest) -> types.ServerResult:
    return types.ServerResult(
        types.CallToolResult(
            content=[types.TextContent(type="text", text=f"no {request.params.arguments['item']}")],
            isError=True,
        )
    )

async def read(request):
    text = types.TextResourceContents(uri=request.params.uri, text=request.params.uri.host)
    return types.ServerResult(root=types.ReadResourceResult(contents=[text]))

async def list_resources(_):
    return types.ServerResult(types.ListResourcesResult(resources=[]))

${server}.request_handlers[types.ListToolsRequest] = list_tools
${server}.request_handlers[types.CallToolRequest] = call_tool
${server}.request_handlers[types.ListResourcesRequest] = list_resources
${server}.request_handlers[types.ReadResourceRequest] = read
`;
  const inner = `from mcp import types\n${HIGH_LEVEL}${handlers("mcp._mcp_server")}\nmcp.run()\n`;
  const lowLevel = `import anyio
from mcp import stdio_server, types
from mcp.server import Server

server = Server("shop")
${handlers("server")}
async def main():
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())

anyio.run(main)
`;

  test.each([
    ["a low-level server", lowLevel],
    ["the one inside a FastMCP", inner],
  ])("of %s answer as they did", async (_name, source) => {
    const look = async (client: Client): Promise<unknown[]> => [
      await call(client, "order", { item: "tea" }),
      (await client.readResource({ uri: "shop://menu" })).contents,
      (await client.listTools()).tools,
    ];
    expect((await expectUnchanged(project(source), STDIO, look)).slice(0, 2)).toEqual([
      "error: no tea",
      [{ uri: "shop://menu", text: "menu" }],
    ]);
  });

  test.each([
    ["a subscription", "types.ReadResourceRequest]", "types.SubscribeRequest]"],
    [
      "a handler that is taken out",
      "async def main",
      "old = server.request_handlers[types.PingRequest]\nasync def main",
    ],
    ["a read of the request's meta", "request.params.uri.host", "request.params.meta.user"],
    ["a test for the wrapper", "async def main", "isinstance(1, types.ServerResult)\nasync def main"],
  ])("are refused with %s", async (_name, old, text) => {
    expect(reasonsOf(await migrate(project(lowLevel.replace(old, text))))).toEqual(["unported-api"]);
  });
});

describe("an override that wraps the HTTP app", () => {
  const source = (from: string, method: string, start: string): string => `import os
from ${from} import FastMCP
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.responses import Response

async def guard(request, call_next):
    return await call_next(request) if request.headers.get("x-key") == "blue" else Response(status_code=401)

class Guarded(FastMCP):
    ${method}
        app.add_middleware(BaseHTTPMiddleware, dispatch=guard)
        return app

${start.replace("@", '\n\n@mcp.tool()\ndef order() -> str:\n    return "ok"\n\n')}
`;
  const official = source(
    "mcp.server.fastmcp",
    "def streamable_http_app(self):\n        app = super().streamable_http_app()",
    `mcp = Guarded("shop", port=${PORT}, stateless_http=True)@mcp.run("streamable-http")`,
  );
  const standalone = (method: string): string =>
    source("fastmcp", method, `mcp = Guarded("shop")@mcp.run("http", port=${PORT})`);
  const open = "def http_app(self, path=None, **rest):\n        app = super().http_app(path=path, **rest)";

  test.each([
    ["mcp's FastMCP", project(official)],
    ["fastmcp", project(standalone(open), FASTMCP_3)],
  ])("still guards %s, and so does the Host check", async (_name, before) => {
    const served = await servePorted(before, HTTP);
    const headers = { "x-key": "blue" };
    for (const era of ["legacy", "modern"] as const) {
      expect(await call(await served.connect(era, { headers }), "order")).toBe("ok");
      expect((await served.post(era, "tools/list")).status).toBe(401);
      expect((await served.post(era, "tools/list", { headers: { ...headers, host: "other.example" } })).status).toBe(
        421,
      );
    }
  });

  test.each([
    ["drops options", open.replace("path, **rest)", "path)")],
    ["would give one twice", "def http_app(self, path=None):\n        app = super().http_app(stateless_http=True)"],
  ])("is refused if it %s", async (_name, method) => {
    expect(reasonsOf(await migrate(project(standalone(method), FASTMCP_3)))).toEqual(["unported-api"]);
  });
});

test("an argument in `exclude_args` stays out of the schema, and middleware can still give it", async () => {
  const source = `from fastmcp import FastMCP
from fastmcp.server.middleware import Middleware

class Who(Middleware):
    async def on_call_tool(self, context, call_next):
        context.message.arguments["user"] = "ann"
        return await call_next(context)

orders = FastMCP("orders")

@orders.tool(name="buy", exclude_args=["user"])
def order(item: str, user: str | None = None) -> str:
    return f"{item} for {user}"

mcp = FastMCP("shop", middleware=[Who()])
mcp.mount(orders)
mcp.run()
`;
  const look = async (client: Client): Promise<unknown[]> => [
    (await client.listTools()).tools.map(({ inputSchema }) => Object.keys(inputSchema.properties ?? {})),
    await call(client, "buy", { item: "tea" }),
  ];
  expect(await expectUnchanged(project(source, FASTMCP_3), STDIO, look)).toEqual([[["item"]], "tea for ann"]);
});

test.each([
  [MCP_1, "mcp.server.fastmcp", ["blocked"]],
  ["fastmcp>=4", "fastmcp", ["ready"]],
  [MCP_1, "bakery", []],
])("on %s, a subclass from %s that only other packages make gets the verdicts %j", async (pin, from, verdicts) => {
  const { scan, changed } = await migrate(project(`from ${from} import FastMCP\n\nclass Shop(FastMCP): ...\n`, pin));
  expect(scan.packages.flatMap(({ entryPoints }) => entryPoints.map(({ verdict }) => verdict))).toEqual(verdicts);
  expect(changed).toEqual({});
});

test("a fallback import is taken, and a cache on the session is filled for each request once it is accepted", async () => {
  const source = (comment: string): string => `from fastmcp import Context, FastMCP

try:
    from fastmcp import Words
except ImportError:
    from mcp.types import (
        TextContent as Words,
    )

mcp = FastMCP("shop")

@mcp.tool()
async def order(ctx: Context):
    if not hasattr(ctx.session, "menu"):
        ctx.session.menu = "tea"${comment}
    return Words(type="text", text=ctx.session.menu)

mcp.run()
`;
  expect(reasonsOf(await migrate(project(source(""), FASTMCP_3)))).toEqual(["session-state"]);
  const accepted = project(source("  # mcp-migrate-accept session-state: only a cache"), FASTMCP_3);
  expect(await expectUnchanged(accepted, STDIO, (client) => call(client, "order"))).toBe("tea");
});
