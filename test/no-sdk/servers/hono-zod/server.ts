import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { z } from "zod";

const Rpc = z.object({
  jsonrpc: z.literal("2.0"),
  id: z.union([z.string(), z.number()]).optional(),
  method: z.string(),
  params: z.record(z.string(), z.any()).optional(),
});

const sessions: Record<string, { client: string }> = {};
const app = new Hono();
app.use("/mcp", bearerAuth({ token: "secret" }));

app.post("/mcp", async (c) => {
  const parsed = Rpc.safeParse(await c.req.json());
  if (!parsed.success) return c.json({ jsonrpc: "2.0", id: null, error: { code: -32600, message: "Invalid" } }, 400);
  const { id, method, params } = parsed.data;

  if (method === "initialize") {
    const sessionId = crypto.randomUUID();
    sessions[sessionId] = { client: params?.clientInfo?.name ?? "anonymous" };
    c.header("Mcp-Session-Id", sessionId);
    return c.json({
      jsonrpc: "2.0",
      id,
      result: {
        protocolVersion: "2025-06-18",
        capabilities: { tools: {} },
        serverInfo: { name: "hono", version: "1" },
      },
    });
  }
  const sessionId = c.req.header("Mcp-Session-Id");
  if (!sessionId || !(sessionId in sessions)) return c.text("No session", 404);
  if (id === undefined) return c.body(null, 202);

  switch (method) {
    case "tools/list":
      return c.json({ jsonrpc: "2.0", id, result: { tools: [{ name: "who", inputSchema: { type: "object" } }] } });
    case "tools/call":
      return c.json({ jsonrpc: "2.0", id, result: { content: [{ type: "text", text: sessions[sessionId].client }] } });
    default:
      return c.json({ jsonrpc: "2.0", id, error: { code: -32601, message: "Method not found" } });
  }
});

serve({ fetch: app.fetch, port: Number(process.env.PORT), hostname: "127.0.0.1" });
