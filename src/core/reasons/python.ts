import type { Reason } from "./reason.ts";

export const PYTHON_REASONS = {
  "python-version": {
    title: "a Python version that the new SDK does not run on",
    effort: "setting",
    advice: "Allow a newer Python, then run `apply` again.",
    example: { python: 'requires-python = ">=3.10"' },
  },
  "conflicting-pin": {
    title: "a requirement that may rule out the new SDK",
    effort: "setting",
    advice:
      "Move that requirement to a version which accepts the new SDK. If it already does, " +
      "raise the SDK's own requirement yourself. Then run `apply` again to port the code.",
    example: { python: 'dependencies = ["mcp>=2.3,<3", "pydantic>=2.12"]' },
  },
  "unported-api": {
    title: "a part of the SDK that has no mechanical port",
    advice: "Replace it with the SDK's public API, or remove it, then run `apply` again.",
    example: { python: "tools = await mcp.list_tools()  # not mcp._tool_manager's own table" },
  },
  "legacy-transport": {
    title: "a transport that is wired by hand and serves 2025 only",
    advice: "Serve HTTP through the session manager, which handles both eras.",
    example: {
      python: `manager = StreamableHTTPSessionManager(app=server)
app = Starlette(routes=[Mount("/mcp", app=manager.handle_request)], lifespan=lambda _: manager.run())`,
    },
  },
  "always-both-eras": {
    title: "an SDK that cannot turn 2025 clients away",
    effort: "setting",
    advice: "`mcp` and `fastmcp` always serve both eras. Run without `--legacy drop`.",
    example: { python: "# mcp-migrate apply --legacy auto" },
  },
  "unreachable-clients": {
    title: "a change notice with no way to 2026-07-28 clients",
    advice: "Publish the change through the request's context or the server, beside the notice for 2025 clients.",
    example: {
      python: `await ctx.session.send_tool_list_changed()
await ctx.notify_tools_changed()`,
    },
  },
  "no-place-for-helper": {
    title: "modules that cannot share a helper file",
    advice: "Move the server's modules into one import package, then run `apply` again.",
    example: { python: "from my_server.app import server  # my_server/ has an __init__.py" },
  },
} satisfies Record<string, Reason>;
