import type { Reason } from "./reason.ts";

export const HOSTING_REASONS = {
  "no-entry-point": {
    title: "a server that is started somewhere else",
    effort: "redesign",
    advice:
      "Whoever connects this server must move to the new SDK with it. Run `apply` on a folder that holds both, or export a factory and upgrade them in one release.",
    example: {
      typescript: (serving) =>
        `export function buildServer() {\n  return new McpServer(info);\n}\n// in the program that starts it\n${serving}`,
    },
  },
  "tangled-server": {
    title: "a server that cannot be built a second time",
    advice: "Build the server in a function that has no other effects, and make this change to it there.",
    example: {
      typescript: (serving) =>
        `function buildServer() {\n  const server = new McpServer(info);\n  instrument(server);\n  return server;\n}\n${serving}`,
    },
  },
  "tangled-route": {
    title: "a route that could not be followed",
    advice:
      "Make the transport, connect it and give it the request in one function, and run `apply` again. Or call a handler yourself, after the route's checks.",
    example: { typescript: (serving) => serving },
  },
  "custom-transport": {
    title: "a transport that the SDK cannot serve 2026-07-28 over",
    effort: "redesign",
    advice: "Give a lasting two-way channel to `serveStdio`, and each HTTP request to `createMcpHandler`.",
    example: {
      typescript:
        "serveStdio(buildServer, { transport: new SocketTransport(socket) });\n// over HTTP\nconst response = await createMcpHandler(buildServer).fetch(request);",
    },
  },
  "patched-transport": {
    title: "a patched HTTP transport",
    advice: "Do the same in the server's middleware, which sees the requests of both eras.",
    example: {
      typescript: 'server.server.use("tools/call", (request, ctx, next) => next(withAliases(request), ctx));',
    },
  },
  "own-sessions": {
    title: "a route that demands a session id of its own accord",
    effort: "redesign",
    advice: "Demand it of 2025 clients only, and take what the session stood for from each request.",
    example: {
      typescript:
        'if (!(await isLegacyRequest(request))) return modern.fetch(request);\nif (!request.headers.has("mcp-session-id")) return new Response(null, { status: 400 });',
    },
  },
  "session-guard": {
    title: "a check or scope that only requests with a session meet",
    advice:
      "Base it on the caller's credentials, and put it before the lookup of the session, so that every request meets it.",
    example: {
      typescript:
        'if (!withinRateLimit(req.auth.clientId)) return res.sendStatus(429);\nconst transport = transports.get(req.header("mcp-session-id"));',
    },
  },
  "session-resource": {
    title: "something that is started or changed once for each session",
    advice:
      "Start it once, outside the route, or keep one for each set of credentials. What stays in the route must bear running for each request.",
    example: {
      typescript:
        "const pools = new Map<string, Pool>();\nconst poolFor = (url: string) => pools.get(url) ?? pools.set(url, new Pool(url)).get(url)!;",
    },
  },
  "session-bookkeeping": {
    title: "code that needs the map of sessions",
    advice: "Remove this use of the sessions, or keep them for 2025 clients with `--legacy keep`.",
    example: {
      typescript: 'app.get("/health", (_req, res) => res.json({ status: "ok" })); // was: sessions: transports.size',
    },
  },
  "sse-route": {
    title: "HTTP+SSE routes whose checks cannot be copied",
    advice: "Add a route for Streamable HTTP yourself, behind the same checks. The two old routes can stay.",
    example: {
      typescript: (serving) => serving,
      python: `manager = StreamableHTTPSessionManager(app=server)
routes = [*sse_routes, Mount("/mcp", app=guarded(manager.handle_request))]
app = Starlette(routes=routes, lifespan=lambda _: manager.run())`,
    },
  },
} satisfies Record<string, Reason>;
