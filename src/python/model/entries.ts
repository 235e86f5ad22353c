import type { EntryPoint } from "../../core/plan.ts";
import type { Node } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import { argumentOf, argumentsOf } from "../program/syntax.ts";

type Transport = EntryPoint["transport"];

export interface Entry {
  readonly call: Node;
  readonly transport: Transport;
  /** It does not serve the revision on any version of the SDK. */
  readonly isLegacyOnly: boolean;
}

const BARE_TRANSPORT = "mcp.server.streamable_http.StreamableHTTPServerTransport";
const STARTS: readonly (readonly [RegExp, Transport])[] = [
  [/^mcp\.stdio_server$|\(\)\.run_stdio_async$/, "stdio"],
  [/^mcp\.server\.sse\.SseServerTransport$|\(\)\.(sse_app|run_sse_async)$/, "sse"],
  [/\.StreamableHTTP(SessionManager|ServerTransport)$|\(\)\.(streamable_http_app|run_streamable_http_async)$/, "http"],
  [/^fastmcp\.FastMCP\(\)\.(http_app|run_http_async)$|^mcp_compat\.serve_streamable_http$/, "http"],
  [/^(fastmcp\.FastMCP|mcp\.MCPServer)\(\)\.run(_async)?$/, "stdio"],
  [/^mcp\.server\.websocket\.websocket_server$/, "custom"],
];
const NAMED: Readonly<Record<string, Transport>> = {
  stdio: "stdio",
  sse: "sse",
  http: "http",
  "streamable-http": "http",
};

export function entriesOf(program: Program, calls: readonly Node[], makers: readonly Node[]): Entry[] {
  const entries = calls.flatMap((call) => {
    const paths = program.pathsOf(call.field("function")).filter((path) => /^(fast)?mcp(_compat)?\./.test(path));
    const fallback = STARTS.find(([pattern]) => paths.some((path) => pattern.test(path)))?.[1];
    if (!fallback) return [];
    const isRun = paths.some((path) => /\.run(_async)?$/.test(path));
    const chosen = argumentOf(call, "transport", isRun ? 0 : undefined);
    const isOpen = isRun && argumentsOf(call).splats.length > 0;
    const transport = chosen ? (NAMED[String(program.constantOf(chosen))] ?? "unknown") : isOpen ? "unknown" : fallback;
    return [{ call, transport, isLegacyOnly: paths.includes(BARE_TRANSPORT) }];
  });
  // With none, a command such as `mcp run` or another package starts it.
  return entries.length > 0 ? entries : makers.map((call) => ({ call, transport: "unknown", isLegacyOnly: false }));
}
