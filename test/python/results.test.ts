import { expect, test } from "vitest";
import { call, ERAS, serve } from "../support/index.ts";
import {
  expectUnchanged,
  HIGH_LEVEL,
  notesOf,
  ported,
  project,
  servePorted,
  STANDALONE,
  STDIO,
  uvLock,
} from "./projects.ts";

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
  const { files } = await ported(project(SERVER, "mcp>=1.6", uvLock("mcp", "1.6.0")));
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
  const before = project(server, "fastmcp>=2.12", uvLock("fastmcp", "2.12.3"));
  const description = await expectUnchanged(
    before,
    STDIO,
    async (client) => (await client.listTools()).tools[0]!.description,
  );
  expect(description).toContain("Args:");
});

const BELYING = `
@mcp.tool()
async def stock() -> list[dict]:
    return "The shop is closed."

@mcp.tool()
async def hours() -> dict:
    return {"opens": 9}

async def price() -> int:
    return "Ask at the till."

mcp.add_tool(price)

@mcp.resource("shop://menu")
def menu() -> str:
    return "tea"

mcp.run()
`;

test.each([
  ["the range", project(STANDALONE + BELYING, "fastmcp>=2.2,<2.10")],
  ["an option", project(STANDALONE.replace('"shop"', '"shop", description="Sells"') + BELYING, "fastmcp")],
])("where %s shows that fastmcp checked no result, it still checks none", async (_name, before) => {
  const server = await serve((await ported(before)).files, STDIO);
  for (const era of ERAS) {
    const client = await server.connect(era);
    expect([await call(client, "stock"), await call(client, "price")]).toEqual([
      "The shop is closed.",
      "Ask at the till.",
    ]);
    expect((await client.listTools()).tools.filter(({ outputSchema }) => outputSchema)).toEqual([]);
  }
});

test("where only the lockfile shows that, a tool that belies its annotation is excused, and the report says so", async () => {
  const result = await ported(project(STANDALONE + BELYING, "fastmcp>=2.2", uvLock("fastmcp", "2.5.2")));
  expect(notesOf(result)).toContain("Results are checked against their annotations");
  const client = await (await serve(result.files, STDIO)).connect("modern");
  expect(await call(client, "stock")).toBe("The shop is closed.");
  expect((await client.listTools()).tools.find(({ name }) => name === "hours").outputSchema).toBeDefined();
});

test("a fastmcp that checked results goes on doing so", async () => {
  const { files } = await ported(project(STANDALONE + BELYING, "fastmcp>=2.2", uvLock("fastmcp", "2.10.0")));
  expect(Object.values(files).join()).not.toContain("output_schema");
});

test.each([
  [STANDALONE, "fastmcp==2.6.1", "shop://menu"],
  [STANDALONE, "fastmcp==2.7.0", "menu"],
  [HIGH_LEVEL, "mcp==1.8.1", "shop://menu"],
  [HIGH_LEVEL, "mcp==1.9.0", "menu"],
])("a resource keeps the name that it was listed under (%#)", async (head, requirement, name) => {
  const client = await (await servePorted(project(head + BELYING, requirement), STDIO)).connect("modern");
  expect((await client.listResources()).resources).toMatchObject([{ name }]);
});
