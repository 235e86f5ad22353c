import { expect, test } from "vitest";
import { call, ERAS, serve } from "../support/index.ts";
import { HIGH_LEVEL, ported, project, STDIO } from "./projects.ts";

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
