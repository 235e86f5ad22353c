import { describe, expect, test } from "vitest";
import { migrate, serve } from "../support/index.ts";
import { HIGH_LEVEL, HTTP, notesOf, ported, project, reasonsOf, STANDALONE, STDIO, uvLock } from "./projects.ts";

const locked = (server, name, version, others = {}) =>
  project(`import os\nimport uvicorn\n${server}`, `${name}>=1.6`, { ...uvLock(name, version), ...others });

const PORT = `int(os.environ["PORT"])`;
const servedBy = (host) => `${HIGH_LEVEL}uvicorn.run(mcp.streamable_http_app(), ${host}port=${PORT})\n`;
const run = (before) => `${HIGH_LEVEL}mcp.settings.port = ${PORT}\n${before}mcp.run("streamable-http")\n`;
const aliased = `${HIGH_LEVEL}mcp.settings.port = ${PORT}\nrun_app = mcp.run\nrun_app("streamable-http")\n`;
const ANY_ADDRESS = `os.environ.get("BIND", "0.0.0.0")`;

describe("a request for another Host", () => {
  const [SERVED, REFUSED] = ["Any Host is served", "now gets 421"];

  test.each([
    ["an app on any address", servedBy(`host=${ANY_ADDRESS}, `), "1.22.0", 200, SERVED],
    ["a host that is set later", run(`mcp.settings.host = ${ANY_ADDRESS}\n`), "1.22.0", 200, SERVED],
    ["an app on localhost", servedBy(""), "1.22.0", 421, REFUSED],
    ["a server on localhost", run(""), "1.22.0", 421, REFUSED],
    ["a start that is only named like an app", aliased, "1.22.0", 421, REFUSED],
    ["a lockfile that has the check", servedBy(`host=${ANY_ADDRESS}, `), "1.23.0", 421, undefined],
  ])("with %s", async (_name, server, version, status, note) => {
    const result = await ported(locked(server, "mcp", version));
    expect([SERVED, REFUSED].find((text) => notesOf(result).includes(text))).toBe(note);
    const served = await serve(result.files, { ...HTTP, env: { BIND: "127.0.0.1" } });
    const headers = { host: "shop.example" };
    expect((await served.post("legacy", "initialize", { headers })).status).toBe(status);
    expect((await served.post("modern", "tools/list", { headers })).status).toBe(status);
  });
});

describe("FASTMCP_PORT", () => {
  const server = `${HIGH_LEVEL}mcp.run("streamable-http")\n`;
  const deployment = { Dockerfile: "ENV FASTMCP_PORT=80\n" };

  test("is still read where a deployment sets it, and localhost is guarded", async () => {
    const { files } = await ported(locked(server, "mcp", "1.9.4", deployment));
    const served = await serve(files, { ...HTTP, env: { FASTMCP_PORT: "{port}" } });
    expect((await served.post("modern", "tools/list")).status).toBe(200);
    expect((await served.post("modern", "tools/list", { headers: { host: "shop.example" } })).status).toBe(421);
  });

  test.each([
    ["is reported where nothing in the project sets it", "1.9.4", {}, true],
    ["is passed over where the locked version ignores it", "1.12.3", deployment, false],
  ])("%s", async (_name, version, others, isReported) => {
    const result = await ported(locked(server, "mcp", version, others));
    expect(Object.values(result.changed).join()).not.toContain("FASTMCP_");
    expect(notesOf(result).includes("no longer read")).toBe(isReported);
  });
});

test.each([
  [STANDALONE, "fastmcp", "2.6.1", "shop://menu"],
  [STANDALONE, "fastmcp", "2.7.0", "menu"],
  [HIGH_LEVEL, "mcp", "1.8.1", "shop://menu"],
])("a resource keeps the name that the locked version gave it (%#)", async (head, sdk, version, name) => {
  const server = `${head}\n@mcp.resource("shop://menu")\nasync def menu() -> str:\n    return "tea"\n\nmcp.run()\n`;
  const { files } = await ported(locked(server, sdk, version));
  const client = await (await serve(files, STDIO)).connect("modern");
  expect((await client.listResources()).resources).toMatchObject([{ name }]);
});

test.each([
  ["2.12.3", ["session-state"]],
  ["2.13.0", []],
])("a lifespan that makes a folder for each session is judged by the locked fastmcp %s", async (version, reasons) => {
  const server = `import tempfile
from contextlib import asynccontextmanager
from fastmcp import Context, FastMCP

@asynccontextmanager
async def lifespan(_server):
    yield {"folder": tempfile.mkdtemp()}

mcp = FastMCP("shop", lifespan=lifespan)

@mcp.tool
async def folder(ctx: Context) -> str:
    return ctx.request_context.lifespan_context["folder"]

mcp.run("http")
`;
  expect(reasonsOf(await migrate(locked(server, "fastmcp", version)))).toEqual(reasons);
});

test.each([
  ["def", "2.14.0", true],
  ["async def", "2.14.0", false],
  ["def", "3.0.0", false],
])("worker threads are reported for a tool that gains them: %s on %s", async (keyword, version, isReported) => {
  const server = `${STANDALONE}\n@mcp.tool\n${keyword} hours() -> str:\n    return "9 to 5"\n\nmcp.run()\n`;
  expect(notesOf(await ported(locked(server, "fastmcp", version))).includes("worker threads")).toBe(isReported);
});
