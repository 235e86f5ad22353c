import { describe, expect, test } from "vitest";
import { migrate } from "../support/index.ts";
import {
  FASTMCP_2,
  FASTMCP_3,
  HIGH_LEVEL,
  LOW_LEVEL,
  MCP_1,
  ported,
  project,
  reasonsOf,
  STANDALONE,
} from "./projects.ts";

const tool = (body: string): string =>
  `\n@mcp.tool()\nasync def order(ctx: Context) -> str:\n${body.replaceAll(/^/gm, "    ")}\n`;
const hook = (body: string, forEach = "pass"): string => `
import logging
from fastmcp.server.middleware import Middleware

class Gate(Middleware):
    async def on_initialize(self, context, call_next):
        ${body}
        return await call_next(context)

    async def on_request(self, context, call_next):
        ${forEach}
        return await call_next(context)

mcp.add_middleware(Gate())
`;
const high = (code: string) => project(HIGH_LEVEL + code, MCP_1);
const low = (code: string) => project(LOW_LEVEL + code, MCP_1);
const standalone = (code: string, requirement = FASTMCP_3) => project(STANDALONE + code, requirement);
const either = (fallback: string): string =>
  `try:\n    from fastmcp import FastMCP\nexcept ImportError:\n    from ${fallback} import FastMCP\nFastMCP("shop").run()\n`;
const PEEK = "from mcp.shared.session import RequestResponder\nprint(RequestResponder)\n";
const ASK = `await ctx.elicit("Sure?", Confirm)`;
const HEADERS = "ctx.request_context.request.headers";
const HTTP_RUN = `\nmcp.run("streamable-http")\n`;

/** Each kind of refusal, with code that gets it and a near miss that migrates. */
const CASES = [
  {
    kind: "state keyed by the session object",
    reason: "session-state",
    hit: high(`carts = {}\n${tool("return carts[ctx.session]")}`),
    miss: high(`carts = {}\n${tool("return carts[ctx.request_id]")}`),
  },
  {
    kind: "state keyed by the session's address, in a helper",
    reason: "session-state",
    hit: high(`carts = {}\ndef cart(key):\n    return carts.get(key)\n${tool("return cart(id(ctx.session))")}`),
    miss: high(tool("print(id(ctx.session))")),
  },
  {
    kind: "state keyed by the session id",
    reason: "session-state",
    hit: standalone(`carts = {}\n${tool("return carts[ctx.session_id]")}`),
    miss: standalone(`carts = {}\nuser = load()\n${tool("return carts[user.session_id]")}`),
  },
  {
    kind: "a log of the session header that raises without it",
    reason: "session-state",
    hit: high(tool(`print(${HEADERS}["mcp-session-id"])`)),
    miss: high(tool(`if "mcp-session-id" in ${HEADERS}:\n    print(${HEADERS}["mcp-session-id"])`)),
  },
  {
    kind: "a log of a part of the session header",
    reason: "session-state",
    hit: high(tool(`sid = ${HEADERS}.get("mcp-session-id")\nprint("in " + sid)`)),
    miss: high(tool(`sid = ${HEADERS}.get("mcp-session-id")\nprint(f"in {sid}", (sid or "")[:8])`)),
  },
  {
    kind: "state that fastmcp 3 keeps for the session",
    reason: "session-state",
    hit: standalone(tool(`await ctx.set_state("cart", [])`)),
    miss: standalone(tool(`ctx.set_state("cart", [])`), FASTMCP_2),
  },
  {
    kind: "state of fastmcp 2 that a plug-in sets",
    reason: "unported-api",
    hit: standalone(tool(`return ctx.get_state("user")`), FASTMCP_2),
    miss: standalone(tool(`ctx.set_state("user", "ann")\nreturn ctx.get_state("user")`), FASTMCP_2),
  },
  {
    kind: "a lifespan that each HTTP session wrote to",
    reason: "session-state",
    hit: high(tool(`ctx.request_context.lifespan_context["user"] = "ann"`) + HTTP_RUN),
    miss: high(`${tool(`ctx.request_context.lifespan_context["user"] = "ann"`)}mcp.run()\n`),
  },
  {
    kind: "a check at the handshake",
    reason: "handshake-hook",
    hit: standalone(hook("check_licence(context)")),
    miss: standalone(hook(`logging.debug(f"hello {context.__dict__.keys()} {str(context).upper()}")`)),
  },
  {
    kind: "a check at the handshake that is not the one for each request",
    reason: "handshake-hook",
    hit: standalone(hook("check_licence()", "count_call()")),
    miss: standalone(hook("check_licence()", "check_licence()")),
  },
  {
    kind: "a private member that no version has",
    reason: "unported-api",
    hit: high("print(mcp._tools)\n"),
    miss: high(`if hasattr(mcp, "_tools"):\n    print(mcp._tools)\n`),
  },
  {
    kind: "an assertion at the handshake",
    reason: "handshake-hook",
    hit: standalone(hook("assert context.message")),
    miss: standalone(hook("print(context.message)")),
  },
  {
    kind: "a question after an effect",
    reason: "unsafe-question",
    hit: high(tool(`charge_card()\n${ASK}`)),
    miss: high(tool(`${ASK}\ncharge_card()`)),
  },
  {
    kind: "a question that a bare except would catch",
    reason: "unsafe-question",
    hit: high(tool(`try:\n    ${ASK}\nexcept:\n    pass`)),
    miss: high(tool(`try:\n    ${ASK}\nexcept Exception:\n    pass`)),
  },
  {
    kind: "a list that changes for one session",
    reason: "per-connection-list",
    hit: standalone(tool(`await ctx.enable_components(tags={"admin"})`)),
    miss: standalone(`mcp.enable(tags={"admin"})\n`),
  },
  {
    kind: "a notice that is sent from outside a request",
    reason: "unreachable-clients",
    hit: high(
      "from mcp import ServerSession\nasync def tell(s: ServerSession):\n    await s.send_tool_list_changed()\n",
    ),
    miss: high(tool("await ctx.session.send_tool_list_changed()")),
  },
  {
    kind: "a transport that knows sessions only",
    reason: "legacy-transport",
    hit: low("from mcp.server.streamable_http import StreamableHTTPServerTransport as T\nT(None)\n"),
    miss: low("from mcp.server.streamable_http_manager import StreamableHTTPSessionManager as M\nM(server)\n"),
  },
  {
    kind: "the table of handlers",
    reason: "unported-api",
    hit: low(`print(getattr(server, "request_handlers", None))\n`),
    miss: low(`if hasattr(server, "hooks"):\n    server.hooks.clear()\n`),
  },
  {
    kind: "a member that only the new SDK has",
    reason: "unported-api",
    hit: high(`mcp.version = "1.0"\n`),
    miss: high(`mcp.catalogue = {}\n`),
  },
  {
    kind: "a name that is gone",
    reason: "unported-api",
    hit: high("from mcp.shared.session import RequestResponder\nprint(RequestResponder)\n"),
    miss: high("from mcp.shared.session import RequestResponder\n"),
  },
  {
    kind: "such a name in an example that the server imports",
    reason: "unported-api",
    hit: { ...high("import examples.peek\n"), "examples/peek.py": PEEK },
    miss: { ...high(""), "examples/peek.py": PEEK },
  },
  {
    kind: "a method that is replaced on the server",
    reason: "unported-api",
    hit: high("mcp.call_tool = audited\n"),
    miss: high("mcp.tool = audited\n"),
  },
  {
    kind: "a member of the context that is gone",
    reason: "unported-api",
    hit: standalone(tool("ctx.get_http_request()")),
    miss: standalone(tool(`ctx.warn("no version has this")`)),
  },
  {
    kind: "a class that comes from either SDK",
    reason: "unported-api",
    hit: project(either("mcp.server.fastmcp"), FASTMCP_3),
    miss: project(either("fastmcp.server"), FASTMCP_3),
  },
  {
    kind: "an option that is gone",
    reason: "unported-api",
    hit: high(`FastMCP("bar", mount_path="/bar")\n`),
    miss: high(`FastMCP("bar", timeout=30)\n`),
  },
  {
    kind: "an override that is no longer called",
    reason: "unported-api",
    hit: high("class Shop(FastMCP):\n    async def call_tool(self, name, arguments): ...\n"),
    miss: high("class Shop(FastMCP):\n    async def list_tools(self): ...\n"),
  },
  {
    kind: "a method of a subclass that fastmcp has since come to call",
    reason: "unported-api",
    hit: standalone("class Shop(FastMCP):\n    async def call_tool(self, name, arguments): ...\n", FASTMCP_2),
    miss: standalone("class Shop(FastMCP):\n    async def call_tool(self, *args, **options): ...\n"),
  },
  {
    kind: "a name that is gone, with a fallback that is not the SDK's",
    reason: "unported-api",
    hit: standalone("try:\n    from fastmcp import Guard\nexcept ImportError:\n    Guard = None\nprint(Guard)\n"),
    miss: standalone(
      "try:\n    from fastmcp import Guard\nexcept ImportError:\n    from mcp.types import Tool as Guard\nprint(Guard)\n",
    ),
  },
  {
    kind: "a client that is handed an object of httpx",
    reason: "unported-api",
    hit: high("from mcp.client.sse import sse_client\nsse_client(url, auth=signer)\n"),
    miss: high("from mcp.client.sse import sse_client\nsse_client(url, headers={})\n"),
  },
  {
    kind: "a hidden argument whose type may have no schema",
    reason: "unported-api",
    hit: standalone(`@mcp.tool(exclude_args=["key"])\ndef buy(key: Vault = None) -> str: ...\n`),
    miss: standalone(`@mcp.tool(exclude_args=["key"])\ndef buy(key: str = "") -> str: ...\n`),
  },
  {
    kind: "authentication that is set up by the environment",
    reason: "unported-api",
    hit: { ...standalone(`mcp.run("http")\n`, FASTMCP_2), Dockerfile: "ENV FASTMCP_SERVER_AUTH=jwt\n" },
    miss: { ...standalone(`mcp.run("http")\n`, FASTMCP_2), Dockerfile: "ENV FASTMCP_PORT=80\n" },
  },
  {
    kind: "a file of the server that does not parse",
    reason: "unreadable-file",
    hit: { ...high(""), "tools.py": "from mcp import types\ndef (:\n" },
    miss: { ...high(""), "notes.py": "def (:\n" },
  },
];

describe.each(CASES)("$kind", ({ reason, hit, miss }) => {
  test(`is refused as ${reason}, and nothing changes`, async () => {
    const result = await migrate(hit);
    expect([reasonsOf(result), result.changed]).toEqual([[reason], {}]);
  });

  test("has a near miss that migrates", async () => {
    expect((await ported(miss)).changed).toHaveProperty(["requirements.txt"]);
  });
});

test("--legacy drop is refused, since both SDKs always serve both eras", async () => {
  const result = await migrate(high(HTTP_RUN), { legacy: "drop" });
  expect([reasonsOf(result), result.changed]).toEqual([["always-both-eras"], {}]);
});
