import { describe, expect, test } from "vitest";
import { type Files, migrate, serve } from "../support/index.ts";
import {
  FASTMCP_2,
  FASTMCP_3,
  HIGH_LEVEL,
  HTTP,
  MCP_1,
  notesOf,
  ported,
  project,
  reasonsOf,
  servePorted,
  STANDALONE,
  STDIO,
  expectUnchanged,
} from "./projects.ts";

const tool = (body: string, head = "def work() -> str"): string => `\n@mcp.tool()\n${head}:\n    ${body}\n`;
const RISKY = tool("return str(1 / 0)", "async def risky() -> str");

describe("a helper holds only what the project needs", () => {
  test.each([
    ["cannot fail", tool(`return f"{1}"`), undefined],
    [
      "catches everything",
      tool("try:\n        return str(1 / 0)\n    except Exception as error:\n        return str(error)"),
      undefined,
    ],
    [
      "catches one error",
      tool("try:\n        return str(1 / 0)\n    except KeyError:\n        return ''"),
      ["call_tool"],
    ],
    ["raises again", tool("try:\n        return str(1 / 0)\n    except Exception:\n        raise"), ["call_tool"]],
    [
      "has a prompt that cannot fail",
      `${RISKY}\n@mcp.prompt()\ndef greet(name):\n    return f"Hi {name}"\n`,
      ["call_tool"],
    ],
    ["is called by other code", `seen = []\n${tool("seen.append(1)")}\nwork()\n`, ["call_tool", "add_tool"]],
  ])("for a tool that %s", async (_name, code, methods) => {
    const { files } = await ported(project(HIGH_LEVEL + code));
    expect(files["mcp_compat.py"]?.split("class ")[1]!.match(/(?<=^ {4}(async )?def )\w+/gm)).toEqual(methods);
  });

  test.each([
    [
      "only computes",
      "import json\nSIZES = {'s': 1}\n",
      "rows = []\n    rows.append(SIZES.get('s'))\n    return json.dumps(rows)",
      false,
    ],
    ["changes a shared list", "seen = []\n", "rows = seen\n    rows.append(1)", true],
    ["changes a shared table", "seen = {}\n", "seen['a'] = 1", true],
    ["uses a shared connection", "import sqlite3\ndb = sqlite3.connect('x')\n", "db.execute('select 1')", true],
    ["writes a file", "", "open('x', 'w').write('y')", true],
  ])("a `def` tool that %s", async (_name, setUp, body, staysOnLoop) => {
    const { files } = await ported(project(setUp + HIGH_LEVEL + tool(body)));
    expect(files["server.py"]!.includes("async def work")).toBe(staysOnLoop);
  });

  test("a low-level server with a fixed list of tools needs no subclass", async () => {
    const before = project(`import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.types import TextContent, Tool

app = Server("shop")

@app.list_tools()
async def list_tools():
    return [Tool(name="half", inputSchema={"type": "object", "properties": {"n": {"type": "integer"}}})]

@app.call_tool()
async def call_tool(name, arguments):
    return [TextContent(type="text", text=str(10 // arguments["n"]))]

async def main():
    async with stdio_server() as streams:
        await app.run(*streams, app.create_initialization_options())

anyio.run(main)
`);
    expect((await ported(before)).files["server.py"]).toContain("serve_tools(app, list_tools, call_tool)");
    const seen = await expectUnchanged(before, STDIO, (client) =>
      Promise.all([5, "5", 0].map(async (n) => (await client.callTool({ name: "half", arguments: { n } })).content[0])),
    );
    expect(seen.map(({ text }: any) => text)).toEqual([
      "2",
      expect.stringContaining("Input validation"),
      expect.stringContaining("zero"),
    ]);
  });

  const lowLevel = (result: string) =>
    project(`from mcp.server import InitializationOptions, Server
import backend

app = Server("shop")

@app.list_tools()
async def list_tools():
    return []

@app.call_tool()
async def call_tool(name, arguments) -> list[object]:
    return ${result}

async def main(read, write):
    await app.run(read, write, InitializationOptions(server_name="shop", server_version=backend.version()))
`);

  test("nor does one whose version is worked out, and whose tools say that they give a list", async () => {
    const source = (await ported(lowLevel("await arguments.run()"))).files["server.py"];
    expect(source).toContain("serve_tools(");
    expect(source).toContain("    app.version = backend.version()\n    await app.run(");
    for (const belying of ['{"a": 1}', "backend.run()"])
      expect((await ported(lowLevel(belying))).files["server.py"]).not.toContain("serve_tools(");
  });
});

describe("HTTP options", () => {
  const server = (options: string, rest: string): Files =>
    project(`import os\nfrom mcp.server.fastmcp import FastMCP\n\nmcp = FastMCP("shop", ${options})\n${rest}\n`);

  test.each([
    [
      "move to `run`",
      `host="0.0.0.0", sse_path="/s"`,
      `mcp.run("streamable-http")`,
      `mcp.run("streamable-http", host="0.0.0.0")`,
    ],
    [
      "move to the app, bar the port",
      `host="::", port=1`,
      "app = mcp.streamable_http_app()",
      `mcp.streamable_http_app(host="::")`,
    ],
    ["move to a `run` whose transport is chosen later", "port=1", `mcp.run(os.environ["T"])`, `["T"], port=1)`],
    [
      "stay where only one of the choices takes them",
      "json_response=True",
      `mcp.run(os.environ["T"])`,
      `MCPServer("shop", json_response=True)`,
    ],
    [
      "move from `settings`",
      "",
      `mcp.settings.port = 1\nmcp.run("streamable-http")`,
      `)\nmcp.run("streamable-http", port=1)`,
    ],
    [
      "stay in `settings` where they are read",
      "",
      `mcp.settings.port = 1\nprint(mcp.settings.port)\nmcp.run("streamable-http")`,
      "mcp.settings.port = 1",
    ],
    [
      "stay where the environment changes",
      `host=os.getenv("H")`,
      `os.environ["H"] = "x"\nmcp.run("streamable-http")`,
      `MCPServer("shop", host=`,
    ],
    [
      "stay where the name is another's",
      "port=os.P",
      `def main(os):\n    mcp.run("streamable-http")`,
      `MCPServer("shop", port=`,
    ],
  ])("%s", async (_name, options, rest, expected) => {
    expect((await ported(server(options, rest))).files["server.py"]).toContain(expected);
  });

  test("a host from `settings` keeps the check for localhost", async () => {
    const start = `PORT = int(os.environ["PORT"])\nmcp.settings.host = "127.0.0.2"\nmcp.settings.port = PORT\nmcp.run("streamable-http")`;
    const { files } = await ported(server("", start));
    expect(files["server.py"]).toContain(`host="127.0.0.2", port=PORT, transport_security=LOCALHOST_ONLY`);
    const served = await serve({ ...files, "server.py": files["server.py"]!.replace("127.0.0.2", "127.0.0.1") }, HTTP);
    expect((await served.post("modern", "tools/list")).status).toBe(200);
    expect((await served.post("modern", "tools/list", { headers: { host: "other.example" } })).status).toBe(421);
  });

  test.each([
    [MCP_1, "mcp.server.fastmcp", `, stateless_http=True, port=int(os.environ["PORT"])`, `"streamable-http"`],
    [FASTMCP_3, "fastmcp", "", `"http", stateless_http=True, port=int(os.environ["PORT"])`],
  ])("a stateless server on %s holds no stream open", async (requirement, from, options, start) => {
    const source = `import os\nfrom ${from} import FastMCP\n\nmcp = FastMCP("shop"${options})\nmcp.run(${start})\n`;
    const served = await servePorted(project(source, requirement), HTTP);
    const params = { notifications: { toolsListChanged: true } };
    expect((await served.post("modern", "subscriptions/listen", { params })).body.error.code).toBe(-32601);
  });
});

test("a client that cannot be asked is told so, unless the tool has a way round", async () => {
  const asking = `await ctx.elicit("Go on?", Choice)`;
  const source = `from pydantic import BaseModel
${HIGH_LEVEL}
class Choice(BaseModel):
    ok: bool
${tool(`return (${asking}).action`, "async def strict(ctx: Context) -> str")}
${tool(`try:\n        return (${asking}).action\n    except Exception:\n        return "unasked"`, "async def lenient(ctx: Context) -> str")}
mcp.run()
`;
  const { files, apply } = await ported(project(source));
  const client = await (await serve(files, STDIO)).connect("modern");
  await expect(client.callTool({ name: "strict", arguments: {} })).rejects.toMatchObject({ code: -32021 });
  expect((await client.callTool({ name: "lenient", arguments: {} })).content).toMatchObject([{ text: "unasked" }]);

  expect(files["requirements.txt"]).toBe("mcp>=2.3,<2.5\n");
  expect(apply.packages[0]!.notes.join()).toContain("mcp is held below 2.5");
  const withoutMember = files["mcp_compat.py"]!.replace(`"middleware"`, `"dropped"`);
  const broken = await serve({ ...files, "mcp_compat.py": withoutMember }, STDIO);
  const child = broken.start();
  await expect.poll(() => child.stderrTail(), { timeout: 60_000 }).toContain("This MCP SDK has no `dropped`");
});

describe("what cannot be kept", () => {
  test.each([
    [
      "a field that the protocol lacks",
      `${HIGH_LEVEL}from mcp import Resource\nResource(name="a", uri="a://b"@@)`,
      MCP_1,
      ", price=1",
      ", _meta={}",
    ],
    [
      "such an annotation, where there may be none",
      `${HIGH_LEVEL}mcp.tool(annotations={"@@": True} if shown else None)`,
      MCP_1,
      "costHint",
      "readOnlyHint",
    ],
    ["a tracer", `${HIGH_LEVEL}import tracer\ntracer.instrument_@@()`, MCP_1, "mcp", "httpx"],
    ["a library that gets the server", `${HIGH_LEVEL}import tracer\ntracer.track(@@)`, MCP_1, "mcp", "mcp.name"],
    [
      "an API that got the caller's token",
      `from fastmcp import FastMCP\nFastMCP.from_openapi({}).run("@@")`,
      FASTMCP_2,
      "http",
      "stdio",
    ],
    [
      "an error of another class",
      `${HIGH_LEVEL}async def read():\n    try:\n        await mcp.read_resource("a://b")\n    except @@:\n        pass`,
      MCP_1,
      "ValueError",
      "Exception",
    ],
    [
      "a member of a tool that is gone",
      `${STANDALONE}async def show():\n    print((await mcp.get_tool("a")).@@)`,
      FASTMCP_2,
      "enabled",
      "tags",
    ],
    ["an argument that is gone", `${STANDALONE}mcp.tool(@@=["a"])`, FASTMCP_3, "exclude_args", "tags"],
    [
      "an override of a method that is gone",
      `${STANDALONE}class Shop(FastMCP):\n    def _should_@@(self): ...`,
      FASTMCP_2,
      "enable_component",
      "sell",
    ],
    [
      "a name whose value changed",
      `${HIGH_LEVEL}from mcp.types import @@ as it\nprint(it)`,
      MCP_1,
      "LATEST_PROTOCOL_VERSION",
      "ToolExecution",
    ],
    [
      "a tool that must be a task",
      `${STANDALONE}from fastmcp.server.tasks import TaskConfig\nmcp.tool(task=TaskConfig(mode="@@"))`,
      FASTMCP_3,
      "required",
      "optional",
    ],
  ])("is refused: %s", async (_name, source, requirement, hit, nearMiss) => {
    const form = (word: string): Files => project(`${source.replace("@@", word)}\n`, requirement);
    expect(reasonsOf(await migrate(form(hit)))).toEqual(["unported-api"]);
    await ported(form(nearMiss));
  });

  test("is migrated where the maintainer accepts a doubt", async () => {
    await ported(
      project(`${HIGH_LEVEL}import tracer\n# mcp-migrate-accept unported-api: it knows mcp 2\ntracer.track(mcp)\n`),
    );
  });

  test.each([
    [
      "NaN",
      STANDALONE + tool(`return {"a": float("nan")}`, "def work() -> dict"),
      FASTMCP_3,
      "server.py:7: fastmcp 4 fails a call",
    ],
    [
      "progress that names no request",
      `${HIGH_LEVEL}async def step(ctx: Context):\n    await ctx.session.send_progress_notification(1, 2)\nmcp.run("streamable-http")\n`,
      MCP_1,
      "server.py:5: Over HTTP, a 2026-07-28 client gets this progress only if",
    ],
    [
      "the limits",
      `${HIGH_LEVEL}mcp.run("streamable-http")\n`,
      MCP_1,
      "server.py:4: A 2025 session now ends after 30 idle minutes",
    ],
  ])("is reported at its line: %s", async (_name, source, requirement, text) => {
    expect(notesOf(await ported(project(source, requirement)))).toContain(text);
  });
});

test.each([
  ["a proxy", `FastMCP.as_proxy(backend="http://a/mcp")`, `create_proxy(target="http://a/mcp", mode="legacy")`],
  ["a description", `FastMCP("a", description="Sells")`, `FastMCP("a")`],
  ["a task", "mcp.tool(task=True)", `FastMCP("shop")\nmcp.add_extension(TasksExtension())`],
  ["a task that is no tool", `mcp.prompt(name="a", task=True)`, `mcp.prompt(name="a")`],
])("fastmcp: %s is ported", async (_name, code, expected) => {
  expect((await ported(project(`${STANDALONE}${code}\n`, FASTMCP_3))).files["server.py"]).toContain(expected);
});
