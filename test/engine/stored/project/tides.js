import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";

function buildServer() {
  return new McpServer({ name: "tides", version: "1.0.0" });
}

await buildServer().connect(new StdioServerTransport());
