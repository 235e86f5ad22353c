import type { Client } from "@modelcontextprotocol/client";
import { describe, expect, test, vi } from "vitest";
import { call, ERAS, migrate, serve } from "../support/index.ts";
import { FASTMCP_3, HTTP, MCP_1, ported, project, reasonsOf, servePorted, STDIO } from "./projects.ts";

const MCP_HEAD = `import os
from mcp.server.fastmcp import Context, FastMCP

mcp = FastMCP("shop", port=int(os.environ["PORT"]))
`;
const FASTMCP_HEAD = `import os
from fastmcp import Context, FastMCP

mcp = FastMCP("shop")
`;
const MCP_RUN = `mcp.run("streamable-http")\n`;
const FASTMCP_RUN = `mcp.run("http", port=int(os.environ["PORT"]))\n`;
const SHARED_KEY = { MCP_STATE_KEY: "the same on both instances" };

describe("--state handles", () => {
  const BY_SESSION = `${MCP_HEAD}
carts = {}

@mcp.tool()
async def add(item: str, ctx: Context) -> str:
    cart = carts.setdefault(id(ctx.session), [])
    cart.append(item)
    return ",".join(cart)

@mcp.tool()
async def hours() -> str:
    return "9 to 5"

${MCP_RUN}`;
  const IN_CONTEXT = `${FASTMCP_HEAD}
@mcp.tool
async def add(item: str, ctx: Context) -> str:
    cart = [*(await ctx.get_state("cart") or []), item]
    await ctx.set_state("cart", cart)
    return ",".join(cart)

@mcp.tool
async def hours() -> str:
    return "9 to 5"

${FASTMCP_RUN}`;

  test.each([
    ["a dictionary keyed by mcp's session", project(BY_SESSION)],
    ["fastmcp's session state", project(IN_CONTEXT, FASTMCP_3)],
  ])("keeps two callers apart in %s", async (_name, before) => {
    expect(reasonsOf(await migrate(before))).toEqual(["session-state"]);
    const { files } = await ported(before, { state: "handles" });
    expect((await migrate(files, { state: "handles" })).changed).toEqual({});
    const served = await serve(files, HTTP);

    for (const era of ERAS) {
      const callers = await Promise.all([served.connect(era), served.connect(era)]);
      const [ann, bob] = await Promise.all(
        callers.map(async (client) => {
          const handle = era === "modern" ? { state_handle: await call(client, "create_state_handle") } : {};
          return (item: string) => call(client, "add", { item, ...handle });
        }),
      );
      expect([await ann!("tea"), await bob!("jam"), await ann!("bun")], era).toEqual(["tea", "jam", "tea,bun"]);
      expect(await call(callers[0], "hours")).toBe("9 to 5");
    }
    const guesser = await served.connect("modern");
    expect(await call(guesser, "add", { item: "x", state_handle: "0".repeat(32) })).toContain("Unknown state_handle");
  });
});

describe("--cache-ttl", () => {
  const parts = `\n@mcp.tool()\nasync def hours() -> str:\n    return "9 to 5"\n\n@mcp.resource("shop://till")\nasync def till() -> str:\n    return "7"\n\n`;

  test.each([
    ["mcp", project(MCP_HEAD + parts + MCP_RUN), "private"],
    ["fastmcp", project(FASTMCP_HEAD + parts + FASTMCP_RUN, FASTMCP_3), "public"],
  ] as const)("marks the lists of %s, and not the contents", async (_name, before, cacheScope) => {
    const options = { cacheTtlMs: 60_000, ...(cacheScope === "public" && { cacheScope }) };
    const { files } = await ported(before, options);
    expect((await migrate(files, options)).changed).toEqual({});
    const served = await serve(files, HTTP);
    expect((await served.post("modern", "tools/list")).body.result).toMatchObject({ ttlMs: 60_000, cacheScope });
    const read = await served.post("modern", "resources/read", { params: { uri: "shop://till" } });
    expect(read.body.result).toMatchObject({ ttlMs: 0, cacheScope: "private" });
  });
});

describe("a confirmation", () => {
  const shred = (ask: string, accepted: string): string => `
from pydantic import BaseModel

class Confirm(BaseModel):
    sure: bool

@mcp.tool()
async def shred(ctx: Context) -> str:
    try:
        first = await ${ask}("Shred?", Confirm)
        second = await ${ask}("Really?", Confirm)
    except Exception:
        return "kept: cannot ask"
    return "shredded" if ${accepted} else "kept"

`;
  const parts = shred("ctx.elicit", `first.action == second.action == "accept"`);

  test.each([
    ["mcp", project(MCP_HEAD + parts + MCP_RUN, MCP_1)],
    ["fastmcp", project(FASTMCP_HEAD + parts + FASTMCP_RUN, FASTMCP_3)],
  ])("of %s is answered across two instances, and never assumed", async (_name, before) => {
    const served = await servePorted(before, { ...HTTP, instances: 2, env: SHARED_KEY });
    const yes = { action: "accept", content: { sure: true } } as const;
    const secondThoughts = ({ message }: { message: string }) =>
      message === "Shred?" ? yes : { action: "decline" as const };
    for (const era of ERAS) {
      const answers = [yes, secondThoughts, undefined].map(async (elicitation) =>
        call(await served.connect(era, { ...(elicitation && { elicitation }) }), "shred"),
      );
      expect(await Promise.all(answers), era).toEqual(["shredded", "kept", "kept: cannot ask"]);
    }
  });
});

describe("a change notice", () => {
  const LOW_LEVEL = `import anyio
from mcp import types
from mcp.server import NotificationOptions, Server
from mcp.server.stdio import stdio_server

server = Server("shop")

@server.list_tools()
async def list_tools():
    return [types.Tool(name="restock", inputSchema={"type": "object"})]

@server.call_tool()
async def call_tool(name, arguments):
    await server.request_context.session.send_tool_list_changed()
    return []

async def main():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options(NotificationOptions(tools_changed=True)))

anyio.run(main)
`;
  const restock = `\n@mcp.tool()\nasync def restock(ctx: Context) -> str:\n    await ctx.session.send_tool_list_changed()\n    return "done"\n\nmcp.run()\n`;

  async function expectNotice(client: Client, listens: boolean): Promise<void> {
    const heard = vi.fn<() => void>();
    client.setNotificationHandler("notifications/tools/list_changed", heard);
    if (listens) await client.listen({ toolsListChanged: true });
    await call(client, "restock");
    await expect.poll(() => heard.mock.calls.length, { timeout: 60_000 }).toBeGreaterThan(0);
  }

  test.each([
    ["the low-level server", project(LOW_LEVEL)],
    ["mcp's FastMCP", project(MCP_HEAD + restock)],
    ["fastmcp", project(FASTMCP_HEAD + restock, FASTMCP_3)],
  ])("of %s reaches both eras", async (_name, before) => {
    const served = await servePorted(before, STDIO);
    await Promise.all(ERAS.map(async (era) => expectNotice(await served.connect(era), era === "modern")));
  });
});

describe("a server with only HTTP+SSE", () => {
  const hours = `\n@mcp.tool()\nasync def hours() -> str:\n    return "9 to 5"\n\n`;
  const MCP_AUTH = `import os
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.fastmcp import FastMCP

class Tokens:
    async def verify_token(self, token):
        return AccessToken(token=token, client_id="ann", scopes=[]) if token == "letmein" else None

auth = AuthSettings(issuer_url="https://login.example", resource_server_url=None)
mcp = FastMCP("shop", port=int(os.environ["PORT"]), token_verifier=Tokens(), auth=auth)
${hours}mcp.run("sse")
`;
  const FASTMCP_AUTH = `import os
from fastmcp import FastMCP
from fastmcp.server.auth import StaticTokenVerifier

mcp = FastMCP("shop", auth=StaticTokenVerifier({"letmein": {"client_id": "ann"}}))
${hours}mcp.run("sse", port=int(os.environ["PORT"]))
`;

  test.each([
    ["mcp", project(MCP_AUTH)],
    ["fastmcp", project(FASTMCP_AUTH, "fastmcp>=3.4.15,<4")],
  ])("on %s gains /mcp behind the same guards", (_name, before) => expectGuardedEndpoint(before));

  async function expectGuardedEndpoint(before) {
    const served = await servePorted(before, HTTP);
    const headers = { authorization: "Bearer letmein" };
    expect(await call(await served.connect("legacy", { headers, ssePath: "/sse" }), "hours")).toBe("9 to 5");
    expect(await call(await served.connect("modern", { headers }), "hours")).toBe("9 to 5");
    expect((await served.post("modern", "tools/list")).status).toBe(401);
    const foreign = await served.post("modern", "tools/list", { headers: { ...headers, host: "other.example" } });
    expect(foreign.status).toBe(421);
  }

  const byHand = (app, top = "") => `import os
import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Request
from mcp.server.fastmcp import FastMCP
from mcp.server.sse import SseServerTransport
from mcp.server.transport_security import TransportSecuritySettings
from starlette.responses import Response
from starlette.routing import Mount, Route

mcp = FastMCP("shop")
hosts = TransportSecuritySettings(allowed_hosts=["127.0.0.1:*"])
${hours}
def admit(request: Request):
    if request.headers.get("authorization") != "Bearer letmein":
        raise HTTPException(401)
${top}
${app}
uvicorn.run(app, host="127.0.0.1", port=int(os.environ["PORT"]))
`;
  const stream = (first = "pass", last = "pass") => `async def stream(request: Request):
    ${first}
    async with sse.connect_sse(request.scope, request.receive, request._send) as (read, write):
        await mcp._mcp_server.run(read, write, mcp._mcp_server.create_initialization_options())
    ${last}
    return Response()
`;
  const relayed = (first = "pass", streaming = stream("admit(request)")) => `${streaming}
async def relay(request):
    ${first}
    await sse.handle_post_message(request.scope, request.receive, request._send)
    return Response()
app = FastAPI(routes=[Route("/sse", stream), Route("/messages/", relay, methods=["POST"])])`;
  const SSE = 'sse = SseServerTransport("/messages/", security_settings=hosts)';
  const routed = (messages = "sse.handle_post_message") =>
    `${stream("admit(request)")}app = FastAPI(routes=[Route("/sse", stream), Mount("/messages/", ${messages})])`;
  const gate = (check) => `
@app.middleware("http")
async def gate(request, call_next):
    if ${check} and request.headers.get("authorization") != "Bearer letmein":
        return Response(status_code=401)
    return await call_next(request)
`;
  const MOUNTED = 'app = FastAPI()\napp.mount("/", mcp.sse_app())';

  test.each([
    ["in its handler", byHand(routed(), SSE)],
    [
      "on its route",
      byHand(
        `app = FastAPI()\napp.mount("/messages/", sse.handle_post_message)\n@app.get("/sse", dependencies=[Depends(admit)])\n${stream()}`,
        SSE,
      ),
    ],
  ])("that is wired by hand, with a guard %s, gains /mcp behind it", async (_name, source) => {
    await expectGuardedEndpoint(project(source));
  });

  test.each([
    ["middleware that goes by the path", byHand(MOUNTED + gate('request.url.path.startswith("/sse")'))],
    ["middleware that goes by the verb", byHand(routed() + gate('request.method == "GET"'), SSE)],
    ["a guard of its messages", byHand(routed("guard(sse.handle_post_message)"), `${SSE}\nfrom gates import guard`)],
    ["a guard in the handler of its messages", byHand(relayed("admit(request)"), SSE)],
    ["a count of open streams", byHand(relayed("pass", stream("opened.append(1)")), `${SSE}\nopened = []`)],
    ["work after the stream", byHand(relayed("pass", stream("pass", "release(request)")), SSE)],
    ["state by the stream's id", byHand(`${MOUNTED}\nowner = lambda request: request.query_params["session_id"]`)],
    ["a path that is a secret", MCP_AUTH.replace("auth=auth", 'auth=auth, sse_path="/k9f3x7q2/sse"')],
    [
      "a route of its own at /mcp",
      byHand(`@mcp.custom_route("/mcp", ["POST"])\nasync def hint(request): ...\n${MOUNTED}`),
    ],
    [
      "a lifespan whose end drops what all share",
      MCP_AUTH.replace("auth=auth", "auth=auth, lifespan=lifespan").replace(
        "class Tokens",
        "pool = None\nasync def lifespan(server):\n    global pool\n    yield\n    pool = None\n\nclass Tokens",
      ),
    ],
    ["a wrapper from a library", byHand("app = guard(mcp.sse_app())", "from gates import guard")],
  ])("with %s is ported, and stays an error", async (_name, source) => {
    const result = await migrate(project(source));
    expect(reasonsOf(result)).toEqual(["sse-route"]);
    expect(result.changed).toHaveProperty(["requirements.txt"]);
    expect(result.apply.findings.filter(({ severity }) => severity === "error").map(({ rule }) => rule)).toEqual([
      "legacy-entry",
    ]);
  });

  test.each([
    ['"stdio", "sse"', []],
    ['"stdio", "sse"), **(options', ["sse-transport"]],
    ['"sse", "streamable-http"', []],
  ])("among the choices %s gets the warnings %j", async (choices, rules) => {
    const { apply } = await ported(project(MCP_AUTH.replace('run("sse")', `run(choose(${choices}))`)));
    expect(apply.findings.map(({ rule }) => rule)).toEqual(rules);
  });

  test("whose messages pass through a handler that looks at nothing gains /mcp", async () => {
    expect((await ported(project(byHand(relayed(), SSE)))).files["server.py"]).toContain('Route("/mcp", stream');
  });

  test("that is mounted behind middleware for all paths but one gains /mcp", async () => {
    await expectGuardedEndpoint(project(byHand(MOUNTED + gate('request.url.path != "/health"'))));
  });
});
