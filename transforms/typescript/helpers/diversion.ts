import {
  type NodeIncomingMessageLike,
  type NodeStreamableHTTPServerTransport,
  toNodeHandler,
} from "@modelcontextprotocol/node";
import {
  type McpHttpHandler,
  type McpServer,
  PROTOCOL_VERSION_META_KEY,
  type Server,
  type WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";

/** Whether a request, from Node or from the Fetch API, is of 2026-07-28 or later. It does not read the stream. */
export function isModernHttpRequest(request: { headers?: object }, body?: unknown): boolean {
  const { headers = {} } = request;
  const name = "mcp-protocol-version";
  const get: unknown = Reflect.get(headers, "get");
  const version: unknown = typeof get === "function" ? get.call(headers, name) : Reflect.get(headers, name);
  const meta = (body as { params?: { _meta?: Record<string, unknown> } } | null | undefined)?.params?._meta;
  return (typeof version === "string" && version >= "2026-07-28") || meta?.[PROTOCOL_VERSION_META_KEY] !== undefined;
}

interface Diversion {
  handler: McpHttpHandler;
  /** Keeps 2025 clients on the transport, with their session: it is connected to this server when the first arrives. */
  legacyServer?: () => McpServer | Server | Promise<McpServer | Server>;
  /** The transport was made for this request, so it is closed if the request goes to the handler. */
  perRequest?: boolean;
  maxRequestBodySize?: number;
}

/** In place of `server.connect(transport)`: the requests that the transport is given go to a stateless handler. */
export function divertRequests(transport: NodeStreamableHTTPServerTransport, diversion: Diversion): void {
  const { handler, legacyServer, perRequest, ...limits } = diversion;
  const serveSession = transport.handleRequest.bind(transport);
  let connecting: Promise<void> | undefined;
  transport.handleRequest = async (req, res, body) => {
    if (legacyServer && !isModernHttpRequest(req, body)) {
      await (connecting ??= Promise.resolve(legacyServer()).then((server) => server.connect(transport)));
      return serveSession(req, res, body);
    }
    try {
      await toNodeHandler(handler, limits)(req as NodeIncomingMessageLike, res, body);
    } finally {
      if (perRequest) await transport.close();
    }
  };
}

/** In place of `server.connect(transport)`: the requests that the transport is given go to a stateless handler. */
export function divertFetchRequests(transport: WebStandardStreamableHTTPServerTransport, diversion: Diversion): void {
  const { handler, legacyServer, perRequest } = diversion;
  const serveSession = transport.handleRequest.bind(transport);
  let connecting: Promise<void> | undefined;
  transport.handleRequest = async (request, options) => {
    if (legacyServer && !isModernHttpRequest(request, options?.parsedBody)) {
      await (connecting ??= Promise.resolve(legacyServer()).then((server) => server.connect(transport)));
      return serveSession(request, options);
    }
    const response = await handler.fetch(request, options);
    if (!perRequest) return response;
    // A stream is still being written, and whatever closing cleans up is still in use.
    const body = response.body?.pipeThrough(new TransformStream({ flush: () => transport.close() }));
    if (!body) await transport.close();
    return new Response(body ?? null, response);
  };
}
