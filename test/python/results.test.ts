import { expect, test } from "vitest";
import { call, ERAS, serve } from "../support/index.ts";
import { expectUnchanged, HIGH_LEVEL, ported, project, STANDALONE, STDIO } from "./projects.ts";

const SERVER = `import functools
from pydantic import BaseModel
${HIGH_LEVEL}
class Stock(BaseModel):
    count: int

def signed_in(tool):
    @functools.wraps(tool)
    async def checked():
        return "Please sign in."
    return checked

@mcp.tool()
@signed_in
async def private() -> Stock:
    return Stock(count=1)

@mcp.tool()
async def public() -> Stock:
    return Stock(count=2)

mcp.run()
`;

test("where no result was checked, a decorator may still answer with a text in place of a model", async () => {
  const { files } = await ported(
    project(SERVER, "mcp>=1.6", { "uv.lock": '[[package]]\nname = "mcp"\nversion = "1.6.0"\n' }),
  );
  expect(files["server.py"]).toContain("@mcp.tool()\nasync def public");
  const server = await serve(files, STDIO);
  for (const era of ERAS) expect(await call(await server.connect(era), "private")).toBe("Please sign in.");
});

test("a tool is described as the locked fastmcp did, also where the range allows a later one", async () => {
  const server = `${STANDALONE}
@mcp.tool
async def count(shelf: str) -> str:
    """Counts a shelf.

    Args:
        shelf: Its name
    """
    return shelf

mcp.run()
`;
  const before = project(server, "fastmcp>=2.12", { "uv.lock": '[[package]]\nname = "fastmcp"\nversion = "2.12.3"\n' });
  const description = await expectUnchanged(
    before,
    STDIO,
    async (client) => (await client.listTools()).tools[0]!.description,
  );
  expect(description).toContain("Args:");
});
