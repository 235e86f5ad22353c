import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";

const berths = new Map();

export default createMcpHandler(() => {
  const server = new McpServer({ name: "berths", version: "1.0.0" });
  server.registerTool("moor", {}, async (ctx) => {
    berths.set(ctx.sessionId, Date.now());
    return { content: [] };
  });
  return server;
});
