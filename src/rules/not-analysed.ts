import type { Rule } from "./rule.ts";

export const notAnalysed: Rule = {
  id: "not-analysed",
  severity: "error",
  summary: "A file that could not be read or parsed",
  explanation: [
    "A clean scan must mean that everything was understood, so a file with a syntax error, in an unknown " +
      "encoding, minified or over the limits is named. It is an error if the file may hold MCP code, and a note " +
      "otherwise. `apply` rewrites nothing that depends on it. An import of the SDK by a computed name is an error too.",
    "Fix the file, or ignore its path in the configuration if it is generated or vendored. A server in a " +
      "language whose source is not analysed gets a note: test it with `verify`. If it has no SDK and no " +
      "`server/discover`, that is an error, as is a relay from stdio to HTTP that sets no `Mcp-Method`.",
  ],
  examples: [
    {
      language: "typescript",
      file: "server.ts",
      before: `\
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";

export default createMcpHandler(() => new McpServer({ name: "tides", version: "1.0.0" ));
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

MCPServer("tides".run()
`,
      after: `\
from mcp.server.mcpserver import MCPServer

MCPServer("tides").run()
`,
    },
  ],
};
