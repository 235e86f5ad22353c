import type { Rule } from "./rule.ts";

export const sdkDifference: Rule = {
  id: "sdk-difference",
  severity: "note",
  summary: "Code that the new SDK runs a little differently",
  explanation: [
    "`apply` keeps what it can of the old SDK's behaviour, and refuses what would stop working. This is what " +
      "is left: the line goes on working, and clients of both eras can tell the difference. The message says how.",
  ],
  examples: [
    {
      language: "typescript",
      file: "server.ts",
      before: `\
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";

const server = new McpServer({ name: "tides", version: "1.0.0" });
server.registerTool("height", {}, () => ({ structuredContent: { metres: 2 } }));
`,
      after: `\
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";

const server = new McpServer({ name: "tides", version: "1.0.0" });
server.registerTool("height", {}, () => ({ content: [], structuredContent: { metres: 2 } }));
`,
    },
  ],
};
