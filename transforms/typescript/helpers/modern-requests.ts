import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  type Implementation,
  type McpServer,
  type Server,
  type ServerContext,
} from "@modelcontextprotocol/server";

export function lowLevel(server: McpServer | Server): Server {
  return "setRequestHandler" in server ? server : server.server;
}

/** Whether the client speaks 2026-07-28 or later. */
export function servesModernClient(server: McpServer | Server): boolean {
  return (lowLevel(server).getNegotiatedProtocolVersion() ?? "") >= "2026-07-28";
}

/** Shared code may hold the server that was built last. Unless a 2025 client is on it, it means the current caller. */
export function standsForCaller(server: Server): boolean {
  return servesModernClient(server) || !server.transport;
}

/** Only these may answer with a question. */
export const CALLS: string[] = ["tools/call", "prompts/get", "resources/read"];
export const LOOKUPS: string[] = [
  "tools/list",
  "prompts/list",
  "resources/list",
  "resources/templates/list",
  "completion/complete",
];

/** `Server.use` is experimental, so check this file before you raise the SDK's minor version. */
export function useFor(server: Server, methods: string[], middleware: Parameters<Server["use"]>[1]): void {
  if (!server.use) throw new Error("This version of the MCP SDK has no Server.use, which mcp-compat needs");
  for (const method of methods) server.use(method, middleware);
}

/** Middleware that the requests of 2025 clients pass by. */
export function useForModern(server: Server, methods: string[], middleware: Parameters<Server["use"]>[1]): void {
  useFor(server, methods, (request, ctx, next) =>
    servesModernClient(server) ? middleware(request, ctx, next) : next(request, ctx),
  );
}

export function capabilitiesOf(ctx: ServerContext | undefined): ClientCapabilities {
  const meta: { [CLIENT_CAPABILITIES_META_KEY]?: ClientCapabilities } = ctx?.mcpReq.envelope ?? {};
  const declared = meta[CLIENT_CAPABILITIES_META_KEY] ?? {};
  const { elicitation } = declared;
  // An empty `elicitation` means forms, which the handshake spelt out.
  return elicitation && !elicitation.url ? { ...declared, elicitation: { form: elicitation.form ?? {} } } : declared;
}

export function clientNamedIn(ctx: ServerContext | undefined): Implementation {
  const meta: { [CLIENT_INFO_META_KEY]?: Implementation } = ctx?.mcpReq.envelope ?? {};
  // A request need not name its client, which a handshake always did.
  return meta[CLIENT_INFO_META_KEY] ?? { name: "unknown", version: "unknown" };
}
