import { describe, expect, test } from "vitest";
import { call, ERAS, serve } from "../support/index.ts";
import { expectUnchanged, FASTMCP_2, FASTMCP_3, HTTP, ported, project, servePorted, STDIO } from "./projects.ts";

describe("mcp's FastMCP", () => {
  test("keeps the unchecked results of a version before 1.10", async () => {
    const old = `from mcp.server.fastmcp import FastMCP

mcp = FastMCP("shop")

@mcp.tool()
async def stock() -> list[str]:
    return {"tea": [1, 2]}

mcp.run()
`;
    const client = await (await servePorted(project(old, "mcp==1.6.0"), STDIO)).connect("modern");
    expect(await call(client, "stock")).toBe(`{"tea":[1,2]}`);
  });
});

describe("Host checks", () => {
  const server = (options: string, later: string): string => `import os
from mcp.server.fastmcp import Context, FastMCP

mcp = FastMCP("shop", port=int(os.environ["PORT"])${options})
${later}

@mcp.tool()
def who(ctx: Context) -> str:
    return ctx.session.client_params.clientInfo.name

mcp.run(transport="streamable-http")
`;

  test.each([
    ["stay on for a server made for localhost", "", "", 421],
    ["stay off for one made for any address", `, host="0.0.0.0"`, `mcp.settings.host = "127.0.0.1"`, 200],
  ])("%s, which serves a client with no name", async (_name, options, later, status) => {
    const before = project(server(options, later));
    const [old, rewritten] = await Promise.all([serve(before, HTTP), servePorted(before, HTTP)]);
    const headers = { host: "shop.example" };
    expect((await old.post("legacy", "initialize", { headers })).status).toBe(status);
    expect((await rewritten.post("legacy", "initialize", { headers })).status).toBe(status);
    expect((await rewritten.post("modern", "tools/list", { headers })).status).toBe(status);
    const { body } = await rewritten.post("modern", "tools/call", { params: { name: "who", arguments: {} } });
    expect(body.result.content).toMatchObject([{ text: "unknown" }]);
  });
});

describe("standalone fastmcp", () => {
  const server = `import asyncio
import os
from fastmcp import Context, FastMCP
from fastmcp.server.middleware import Middleware

mcp = FastMCP("shop", instructions="Ask for stock.", version="3.1.4")

@mcp.tool
def stock(item: str, ctx: Context) -> dict:
    if item == "figs":
        raise ValueError("no figs")
    return {item: ctx.get_state("shelves")}

class Shelves(Middleware):
    async def on_call_tool(self, context, call_next):
        context.fastmcp_context.set_state("shelves", [1, 2])
        return await call_next(context)

mcp.add_middleware(Shelves())

@mcp.tool
def wipe() -> str:
    return "wiped"

bar = FastMCP("bar")

@bar.tool
def pour() -> str:
    return "poured"

asyncio.run(mcp.import_server(bar, "bar"))
mcp.remove_tool("wipe")
mcp.settings.port = int(os.environ["PORT"])
mcp.run(transport="http")
`;

  test("keeps version 2's settings, state, removed and imported tools, results and error texts", async () => {
    const seen = await expectUnchanged(project(server, FASTMCP_2), HTTP, async (client) => ({
      identity: [client.getServerVersion()?.version, client.getInstructions()],
      tools: (await client.listTools()).tools.map(({ name }) => name).toSorted(),
      answers: await Promise.all(["tea", "figs"].map((item) => call(client, "stock", { item }))),
    }));
    expect(seen).toEqual({
      identity: ["3.1.4", "Ask for stock."],
      tools: ["bar_pour", "stock"],
      answers: [`{"tea":[1,2]}`, expect.stringContaining("no figs")],
    });
  });
});

test.each([
  [FASTMCP_2, "mcp.add_tool(Tool.from_function(listed))"],
  [FASTMCP_3, "mcp.add_tool(listed)"],
])("%s keeps the descriptions of tools that are wrapped or added", async (requirement, registration) => {
  const docstring = `"""Counts stock.\n\n    Returns:\n        A number.\n    """`;
  const server = `import functools
from fastmcp import FastMCP
from fastmcp.tools import Tool

mcp = FastMCP("shop")

def logged_tool(fn):
    @functools.wraps(fn)
    async def wrapper(*args, **kwargs):
        return await fn(*args, **kwargs)

    return mcp.tool()(wrapper)

@logged_tool
async def wrapped() -> str:
    ${docstring}

async def listed() -> str:
    ${docstring}

${registration}
mcp.run()
`;
  const seen = await expectUnchanged(project(server, requirement), STDIO, async (client) =>
    (await client.listTools()).tools.map(({ description }) => description),
  );
  expect(seen).toEqual([expect.stringContaining("A number."), expect.stringContaining("A number.")]);
});

test("a script that is a client of the server still runs", async () => {
  const server = `import os
from mcp.server.fastmcp import FastMCP

mcp = FastMCP("shop", port=int(os.environ["PORT"]))

@mcp.tool()
async def loop() -> str:
    from probe import probe
    return await probe(f"http://127.0.0.1:{os.environ['PORT']}/mcp")

mcp.run("streamable-http")
`;
  const probe = `from mcp import ClientSession
from mcp.client.streamable_http import streamablehttp_client

async def probe(url):
    async with streamablehttp_client(url, timeout=60) as (read, write, session_id):
        async with ClientSession(read, write) as session:
            await session.initialize()
            listed = await session.list_tools()
            return f"{listed.tools[0].inputSchema['type']} {bool(session_id())}"
`;
  const served = await serve((await ported(project(server, undefined, { "probe.py": probe }))).files, HTTP);
  for (const era of ERAS) expect(await call(await served.connect(era), "loop")).toBe("object True");
});
