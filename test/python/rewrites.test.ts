import { describe, expect, test } from "vitest";
import { type Files, migrate } from "../support/index.ts";
import { FASTMCP_2, HIGH_LEVEL, LOW_LEVEL, notesOf, ported, project, STANDALONE } from "./projects.ts";

const TYPES = "from mcp import McpError, types\n";
const WITH_CONTEXT = "async def work(ctx: Context):\n    ";

describe("code for mcp 1", () => {
  test.each([
    ["a positional argument", `FastMCP("a", "Be brief.")`, `MCPServer("a", instructions="Be brief.")`],
    ["an option that was ignored", `FastMCP("a", timeout=30, debug=True)`, `MCPServer("a", debug=True)`],
    ["an error", `McpError(types.ErrorData(code=1, message="no"))`, `MCPError(code=1, message="no")`],
    ["an error made of data", "McpError(data)", "MCPError.from_error_data(data)"],
    ["a field", "types.Tool(**given).inputSchema", "types.Tool(**given).input_schema"],
    ["a constructor's keyword", "types.Tool(name='a', inputSchema={})", "types.Tool(name='a', input_schema={})"],
    ["a dump", "types.Tool(**given).model_dump()", "types.Tool(**given).model_dump(by_alias=True)"],
    ["a URI", "types.Resource(uri=url, name='a')", "types.Resource(uri=str(url), name='a')"],
    ["the inner server", "mcp._mcp_server.name", "mcp._lowlevel_server.name"],
    ["the inner server of an unknown object", "load()[0].x._mcp_server.name", "load()[0].x._lowlevel_server.name"],
    ["a log's keyword", `${WITH_CONTEXT}await ctx.info(message="hi")`, `ctx.info(data="hi")`],
    ["the request's meta", `${WITH_CONTEXT}ctx.request_context.meta.progressToken`, `meta.get("progress_token")`],
    ["type arguments", "ctx: Context[Session, State]", "ctx: Context[State]"],
  ])("is ported: %s", async (_name, code, expected) => {
    const { files } = await ported(project(`${TYPES}${HIGH_LEVEL}def load(): ...\n${code}\n`));
    expect(files["server.py"]).toContain(expected);
  });

  test.each([
    ["a field of the project's own class", "class Row:\n    inputSchema = {}\n\nRow().inputSchema"],
    ["a field of another library", "import boto3\nboto3.client('s3').get().mimeType"],
    ["prose", `"""Built on FastMCP from mcp.server.fastmcp."""  # McpError`],
  ])("is left alone: %s", async (_name, code) => {
    expect((await ported(project(`${TYPES}${HIGH_LEVEL}${code}\n`))).files["server.py"]).toContain(code);
  });

  test("keeps an alias and its line endings", async () => {
    const source = `from mcp.server.fastmcp import FastMCP as App\r\n\r\nApp("shop").run()\r\n`;
    const { files } = await ported(project(source));
    expect(files["server.py"]).toBe(`from mcp.server.mcpserver import MCPServer as App\r\n\r\nApp("shop").run()\r\n`);
  });
});

test("fastmcp's class of the same name stays", async () => {
  const { changed } = await ported(project(`${STANDALONE}mcp.run()\n`, FASTMCP_2));
  expect(Object.keys(changed)).toEqual(["requirements.txt"]);
});

describe("the project's tests", () => {
  const withTest = (source: string): Files => project(HIGH_LEVEL, undefined, { "tests/test_shop.py": source });

  test("are rewritten, with the names that they patch", async () => {
    const { files } = await ported(
      withTest(`from unittest.mock import patch
import server

@patch("server.FastMCP")
@patch("mcp.server.fastmcp.Context")
def test_shop(result):
    assert not result.isError
`),
    );
    expect(files["tests/test_shop.py"]).toContain(`@patch("server.MCPServer")\n@patch("mcp.server.mcpserver.Context")`);
    expect(files["tests/test_shop.py"]).toContain("result.is_error");
  });

  test("do not block the package, and are named where they need a hand", async () => {
    const result = await ported(withTest("from mcp.shared.session import RequestResponder\nprint(RequestResponder)\n"));
    expect(notesOf(result)).toContain("Port tests/test_shop.py:1 by hand");
    const single = await ported(
      withTest("from server import mcp\n\ndef test_it():\n    assert mcp._session_manager\n"),
    );
    expect(single.apply.outdatedTests).toMatchObject([{ name: "test_it", line: 3 }]);
  });
});

describe("the helper code", () => {
  const PYPROJECT = `[project]\nname = "shop"\ndependencies = ["mcp<2"]\n`;

  test.each<[string, Files, string]>([
    ["beside a script", project(LOW_LEVEL), "mcp_compat.py"],
    [
      "in an import package",
      { "pyproject.toml": PYPROJECT, "src/shop/__init__.py": LOW_LEVEL },
      "src/shop/mcp_compat.py",
    ],
    ["in a module that is shipped by name", { "pyproject.toml": PYPROJECT, "shop.py": LOW_LEVEL }, "shop.py"],
    [
      "in a script that is copied alone",
      project(LOW_LEVEL, undefined, { Dockerfile: "COPY server.py .\n" }),
      "server.py",
    ],
    ["not over a file of that name", project(LOW_LEVEL, undefined, { "mcp_compat.py": "OWN = 1\n" }), "server.py"],
  ])("goes %s, once", async (_name, before, home) => {
    const { files } = await ported(before);
    expect(Object.keys(files).filter((file) => files[file]!.includes("class Server("))).toEqual([home]);
    expect((await migrate(files)).changed).toEqual({});
  });
});
