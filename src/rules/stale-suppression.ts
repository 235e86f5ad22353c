import type { Rule } from "./rule.ts";

export const staleSuppression: Rule = {
  id: "stale-suppression",
  severity: "warning",
  summary: "A suppression comment that suppresses nothing",
  explanation: [
    "The finding that the comment was written for is gone, or the comment names no known rule or gives no " +
      "reason. Left in place, it would hide the next finding on that line. Delete or correct it.",
    "The same holds for a `mcp-migrate-accept` comment that waives no refusal.",
  ],
  examples: [
    {
      language: "typescript",
      file: "server.ts",
      before: `\
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";

// mcp-migrate-ignore shared-server: one caller at a time
export default createMcpHandler(() => new McpServer({ name: "tides", version: "1.0.0" }));
`,
      after: `\
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";

export default createMcpHandler(() => new McpServer({ name: "tides", version: "1.0.0" }));
`,
    },
    {
      language: "python",
      file: "server.py",
      before: `\
from mcp.server.mcpserver import MCPServer

# mcp-migrate-ignore sse-transport: the kiosks cannot be updated
MCPServer("tides").run(transport="streamable-http")
`,
      after: `\
from mcp.server.mcpserver import MCPServer

MCPServer("tides").run(transport="streamable-http")
`,
    },
  ],
};
