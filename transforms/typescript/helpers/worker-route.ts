import { createMcpHandler, type McpServer, type Server } from "@modelcontextprotocol/server";

/** A Worker's MCP route for both eras. Each request gets its own server, and the `props` that an OAuth provider set. */
export function workerRoute<Env, Props>(
  build: (env: Env, props: Props) => McpServer | Server | Promise<McpServer | Server>,
  { path, origin = "*", ...options }: { path: string; origin?: string | undefined; legacy?: "reject" },
): { fetch: (request: Request, env: unknown, ctx: object) => Promise<Response> } {
  const cors = {
    "Access-Control-Allow-Origin": origin,
    "Access-Control-Allow-Methods": "GET, POST, DELETE, OPTIONS",
    "Access-Control-Allow-Headers": "Content-Type, Accept, Authorization, MCP-Protocol-Version, Mcp-Method, Mcp-Name",
    "Access-Control-Max-Age": "86400",
  };
  const fetch = async (request: Request, env: unknown, ctx: object): Promise<Response> => {
    if (request.method === "OPTIONS") return new Response(null, { headers: cors });
    if (new URL(request.url).pathname !== path) return new Response("Not found", { status: 404, headers: cors });
    const { props } = ctx as { props: Props };
    const settings = { ...options, maxSubscriptions: 0, onerror: console.error };
    const answer = await createMcpHandler(() => build(env as Env, props), settings).fetch(request);
    const response = new Response(answer.body, answer);
    for (const [name, value] of Object.entries(cors)) response.headers.set(name, value);
    return response;
  };
  return { fetch };
}
