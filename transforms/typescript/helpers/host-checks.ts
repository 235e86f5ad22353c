import type { McpHttpHandler } from "@modelcontextprotocol/server";

interface HostChecks {
  enableDnsRebindingProtection?: boolean | undefined;
  allowedHosts?: readonly string[] | undefined;
  allowedOrigins?: readonly string[] | undefined;
}

const checksByTransport = new WeakMap<object, HostChecks>();

/** Notes a transport's Host and Origin checks, for the handler that is made where its server is connected. */
export function notingHostChecks<Transport extends object>(checks: HostChecks, transport: Transport): Transport {
  checksByTransport.set(transport, checks);
  return transport;
}

export function hostChecksOf(transport: object): HostChecks {
  return checksByTransport.get(transport) ?? {};
}

/** The Host and Origin checks of the Streamable HTTP transport, which `createMcpHandler` does not make. */
export function checkingHosts(handler: McpHttpHandler, checks: HostChecks): McpHttpHandler {
  const { enableDnsRebindingProtection, allowedHosts = [], allowedOrigins = [] } = checks;
  const problemWith = ({ headers }: Request): string | undefined => {
    const [host, origin] = [headers.get("host"), headers.get("origin")];
    if (allowedHosts.length > 0 && !(host && allowedHosts.includes(host))) return `Invalid Host header: ${host}`;
    if (allowedOrigins.length > 0 && origin && !allowedOrigins.includes(origin))
      return `Invalid Origin header: ${origin}`;
    return undefined;
  };
  return {
    ...handler,
    fetch: async (request, options) => {
      const message = enableDnsRebindingProtection ? problemWith(request) : undefined;
      if (!message) return handler.fetch(request, options);
      const body = JSON.stringify({ jsonrpc: "2.0", id: null, error: { code: -32000, message } });
      return new Response(body, { status: 403, headers: { "content-type": "application/json" } });
    },
  };
}
