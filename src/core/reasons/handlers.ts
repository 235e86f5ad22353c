import type { Reason } from "./reason.ts";

export const HANDLER_REASONS = {
  "session-state": {
    title: "state that belongs to a session",
    advice:
      "2026-07-28 has no sessions, so this state would be shared between callers or lost between requests. " +
      "Let one tool mint a handle and have the others take it as an argument, which changes the tools' API.",
    effort: "redesign",
    example: {
      typescript: `server.registerTool("open_basket", {}, () => text(randomUUID()));
server.registerTool("add_item", { inputSchema: { basket: z.string(), item: z.string() } }, ({ basket, item }) => {
  baskets.get(basket).push(item);
});`,
      python: `@mcp.tool()
def open_basket() -> str:
    return secrets.token_urlsafe()

@mcp.tool()
def add_item(basket: str, item: str) -> None:
    baskets[basket].append(item)`,
    },
    special: {
      when: /token|api_?key|credential|secret|password|bearer|jwt|auth(?!or(?!iz))/i,
      advice:
        "2026-07-28 has no sessions, and a client sends its credentials with every request. " +
        "Read them from the request that is being served, and keep none by session.",
      example: {
        typescript: `server.registerTool("search", config, (args, ctx) => {
  const token = ctx.http?.authInfo?.token ?? ctx.http?.req?.headers.get("authorization");
  return search(args, token);
});`,
        python: `@mcp.tool()
async def search(query: str, ctx: Context) -> str:
    return await run_search(query, ctx.request_context.request.headers.get("authorization"))`,
      },
    },
  },
  "handshake-hook": {
    title: "work that is done at the handshake",
    advice:
      "2026-07-28 clients send no handshake, so this code would never run for them. " +
      "Move set-up to where the server is built, and read what depends on the client in the handler that needs it.",
    example: {
      typescript: `server.registerTool("search", config, (args, ctx) => {
  const client = ctx.mcpReq.envelope?.[CLIENT_INFO_META_KEY] ?? server.server.getClientVersion();
  return search(args, { userAgent: client?.name });
});`,
      python: `@mcp.tool()
async def search(query: str, ctx: Context) -> str:
    params = ctx.session.client_params
    return await run_search(query, user_agent=params and params.client_info.name)`,
    },
  },
  "unsafe-question": {
    title: "a question to the client that cannot be asked safely",
    advice:
      "In 2026-07-28 a handler returns its question, and runs again from the top with the answer. " +
      "Ask from a tool, prompt or resource handler, before anything that must not happen twice.",
    example: {
      typescript: `const answer = inputResponse(ctx.mcpReq.inputResponses, "confirm");
if (answer.kind !== "elicit") return inputRequired({ inputRequests: { confirm: inputRequired.elicit(question) } });
if (answer.action === "accept") await deleteProject(id);`,
      python: `answer = await ctx.elicit("Delete the project?", Confirm)  # first, before any effect
if answer.action == "accept":
    await delete_project(project_id)`,
    },
  },
  "per-connection-list": {
    title: "a tool, prompt or resource list that differs by connection",
    effort: "redesign",
    advice:
      "2026-07-28 has no connections, so one request cannot change what the next one lists. " +
      "Register everything when the server is built, and check in the handler whether the caller may use it.",
    example: {
      typescript: `server.registerTool("admin_reset", config, (args, ctx) => {
  if (!ctx.http?.authInfo?.scopes.includes("admin")) throw new Error("Not allowed");
  return reset(args);
});`,
      python: `@mcp.tool()
def admin_reset() -> str:
    if "admin" not in get_access_token().scopes:
        raise PermissionError("Not allowed")
    return reset()`,
    },
  },
  "subscription-handler": {
    title: "work that depends on `resources/subscribe`",
    advice:
      "2026-07-28 clients subscribe through `subscriptions/listen`, which the SDK answers without calling a handler. " +
      "Watch for changes from the start and report every one: the SDK passes on those that a client asked for.",
    example: {
      typescript: `watch(folder, (_event, name) => server.server.sendResourceUpdated({ uri: \`notes://\${name}\` }));`,
    },
  },
  "background-notification": {
    title: "a change notice that is sent outside a request",
    advice:
      "Over HTTP, a 2026-07-28 client's server lives for one request. Send the notice through the HTTP handler too.",
    example: {
      typescript: `const handler = createMcpHandler(buildServer);
watch(folder, () => handler.notify.resourcesChanged());`,
    },
  },
  "legacy-tasks": {
    title: "the 2025 tasks API",
    effort: "redesign",
    advice:
      "Move to the tasks extension, or let the tool return a job id that another tool takes. Then run `apply` again.",
    example: {
      typescript: `server.registerTool("start_export", config, (args) => text(jobs.start(args)));
server.registerTool("export_status", { inputSchema: { job: z.string() } }, ({ job }) => text(jobs.status(job)));`,
    },
  },
  "server-built-elsewhere": {
    title: "a server that another package constructs",
    effort: "redesign",
    advice:
      "Use the handler's context, which knows the current request, or migrate the package that constructs the server first.",
    example: {
      typescript: `const client = ctx.mcpReq.envelope?.[CLIENT_INFO_META_KEY] ?? server.server.getClientVersion();
await ctx.mcpReq.log("info", \`Serving \${client?.name}\`);`,
    },
  },
} satisfies Record<string, Reason>;
