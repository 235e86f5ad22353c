import { expect, test } from "vitest";
import { call, migrate } from "../support/index.ts";
import { expectUnchanged, HTTP, ported, project, reasonsOf, servePorted, STDIO } from "./projects.ts";

const server = (start: string, options = "") =>
  project(`import os
from contextlib import asynccontextmanager
from contextvars import ContextVar

import anyio
import uvicorn
from mcp.server.fastmcp import FastMCP
from mcp.server.sse import SseServerTransport
from mcp.server.stdio import stdio_server
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Mount, Route

user = ContextVar("user")

@asynccontextmanager
async def lifespan(server):
    user.set("ann")
    yield

mcp = FastMCP("shop"${options})

@mcp.tool()
async def who() -> str:
    return user.get()

${start}
`);
const RUN = "await mcp._mcp_server.run(read, write, mcp._mcp_server.create_initialization_options())";
const LIFESPAN = ", lifespan=lifespan";

test("what the handler of an HTTP+SSE stream sets still reaches the tools", async () => {
  const before = server(`sse = SseServerTransport("/messages/")

async def stream(request):
    user.set(request.query_params["user"])
    async with sse.connect_sse(request.scope, request.receive, request._send) as (read, write):
        ${RUN}
    return Response()

app = Starlette(routes=[Route("/sse", stream), Mount("/messages/", sse.handle_post_message)])
uvicorn.run(app, port=int(os.environ["PORT"]))`);
  const served = await servePorted(before, { ...HTTP, path: "/mcp?user=cy" });
  const callers = [
    await served.connect("legacy", { ssePath: "/sse?user=ann" }),
    await served.connect("legacy", { ssePath: "/sse?user=bob" }),
    await served.connect("modern"),
  ];
  expect(await Promise.all(callers.map((client) => call(client, "who")))).toEqual(["ann", "bob", "cy"]);
});

test("what a lifespan sets still reaches the tools, on streams that the project opens", async () => {
  const start = `async def main():\n    async with stdio_server() as (read, write):\n        ${RUN}\n\nanyio.run(main)`;
  expect(await expectUnchanged(server(start, LIFESPAN), STDIO, (client) => call(client, "who"))).toBe("ann");
});

const behindMiddleware = (source: string) =>
  server(`app = mcp.sse_app()
async def identify(request, call_next):
    user.set(request.${source}.get("user"))
    return await call_next(request)`);

test.each([
  ["of a lifespan", server("mcp.run()", LIFESPAN)],
  ["from the stream's query", behindMiddleware("query_params")],
])("a context variable %s is refused where the SDK opens the streams", async (_name, before) => {
  expect(reasonsOf(await migrate(before))).toEqual(["unported-api"]);
});

test("one from a header, which each message has, needs nothing", async () => {
  expect(Object.values((await ported(behindMiddleware("headers"))).changed).join()).not.toContain("InOwnContext");
});
