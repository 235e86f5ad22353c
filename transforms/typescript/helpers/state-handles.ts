import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import type { JSONRPCRequest, McpServer, Result, Server, ServerContext, Tool } from "@modelcontextprotocol/server";
import { lowLevel, useFor } from "./modern-requests.ts";
import { callerOf, signingKey } from "./signing-key.ts";

interface HandleOptions {
  /** The tools that use the state. The default is all of them. */
  tools?: string[];
  /** The state lives in the server itself, so the one that minted a handle stays in memory and answers for it. */
  keepServer?: boolean;
}

type CallHandler = (request: JSONRPCRequest, ctx: ServerContext) => Promise<Result>;

const HANDLE_ARGUMENT = "state_handle";
const HANDLE_TOOL: Tool = {
  name: "create_state_handle",
  description: `Starts with fresh state and returns its handle. Pass it as ${HANDLE_ARGUMENT} to the tools that take one.`,
  inputSchema: { type: "object", properties: {} },
};
const KEEP_IDLE_SERVER_MS = 60 * 60 * 1000;
const keptServers = new Map<string, { call: CallHandler; expiry: ReturnType<typeof setTimeout> }>();

/**
 * Gives HTTP callers that have no session a handle instead: one tool mints it, the others take it as an
 * argument, and their handlers see it as `ctx.sessionId`. A 2025 client with a session sees no change.
 */
export function useStateHandles<Target extends McpServer | Server>(
  target: Target,
  options: HandleOptions = {},
): Target {
  const server = lowLevel(target);
  const needsHandle = (ctx: ServerContext): boolean => ctx.http !== undefined && ctx.sessionId === undefined;
  const takesHandle = (tool: unknown): boolean => options.tools?.includes(String(tool)) ?? true;

  useFor(server, ["tools/list"], async (request, ctx, next) => {
    const result = await next(request, ctx);
    if (!needsHandle(ctx)) return result;
    const tools = (result["tools"] as Tool[]).map((tool) => (takesHandle(tool.name) ? withHandleArgument(tool) : tool));
    return { ...result, tools: request.params?.["cursor"] ? tools : [HANDLE_TOOL, ...tools] };
  });

  useFor(server, ["tools/call"], (request, ctx, next) => {
    if (!needsHandle(ctx)) return next(request, ctx);
    if (request.params?.["name"] === HANDLE_TOOL.name) {
      const handle = signHandle(randomBytes(16).toString("hex"), ctx);
      if (options.keepServer) {
        const expiry = setTimeout(() => keptServers.delete(handle), KEEP_IDLE_SERVER_MS).unref();
        keptServers.set(handle, { call: next, expiry });
      }
      return { content: [{ type: "text", text: handle }] };
    }
    if (!takesHandle(request.params?.["name"])) return next(request, ctx);

    const { [HANDLE_ARGUMENT]: given, ...args } = (request.params?.["arguments"] ?? {}) as Record<string, unknown>;
    const handle = typeof given === "string" ? given : "";
    const kept = keptServers.get(handle);
    if (!isOwnHandle(handle, ctx) || (options.keepServer && !kept)) {
      const text = `Unknown or expired ${HANDLE_ARGUMENT}. Call ${HANDLE_TOOL.name} and pass what it returns.`;
      return { content: [{ type: "text", text }], isError: true };
    }
    kept?.expiry.refresh();
    const call = kept?.call ?? next;
    return call({ ...request, params: { ...request.params, arguments: args } }, { ...ctx, sessionId: handle });
  });
  return target;
}

function withHandleArgument(tool: Tool): Tool {
  const { properties, required = [] } = tool.inputSchema;
  const handle = { type: "string", description: `What ${HANDLE_TOOL.name} returned` };
  const added = { properties: { ...properties, [HANDLE_ARGUMENT]: handle }, required: [...required, HANDLE_ARGUMENT] };
  return { ...tool, inputSchema: { ...tool.inputSchema, ...added } };
}

/** Signed, so that nobody can choose a handle, use another caller's, or pass a 2025 client's session id as one. */
function signHandle(id: string, ctx: ServerContext): string {
  const signature = createHmac("sha256", signingKey(ctx))
    .update(`handle ${id} ${callerOf(ctx)}`)
    .digest("hex");
  return `${id}-${signature.slice(0, 32)}`;
}

function isOwnHandle(handle: string, ctx: ServerContext): boolean {
  const given = new TextEncoder().encode(handle);
  const expected = new TextEncoder().encode(signHandle(handle.slice(0, 32), ctx));
  return given.length === expected.length && timingSafeEqual(given, expected);
}
