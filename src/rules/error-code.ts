import { type Rule, specification } from "./rule.ts";

export const errorCode: Rule = {
  id: "error-code",
  severity: "error",
  summary: "A retired or reserved error code sent to an MCP client",
  explanation: [
    "A missing resource is now -32602. Code -32042, which asked the client to open a URL, gave way to an " +
      "`input_required` result. Servers must send neither of the old codes to a modern client.",
    "`apply` changes -32002 where it means a missing resource. Where the server uses that number for something " +
      "of its own, pick one outside -32768 to -32000.",
    "The revision also reserves -32020 to -32099. An error of the server's own in that range is a warning, and an " +
      "error where clients already give its number another meaning.",
  ],
  specification: specification("basic/index#error-codes"),
  examples: [
    {
      language: "typescript",
      file: "server.ts",
      before: `\
import { createMcpHandler, McpServer, ProtocolError } from "@modelcontextprotocol/server";

export default createMcpHandler(() => {
  const server = new McpServer({ name: "tides", version: "1.0.0" });
  server.registerResource("chart", "charts://bay", {}, (uri) => {
    throw new ProtocolError(-32002, \`Resource not found: \${uri.href}\`);
  });
  return server;
});
`,
      after: `\
import { createMcpHandler, McpServer, ProtocolError } from "@modelcontextprotocol/server";

export default createMcpHandler(() => {
  const server = new McpServer({ name: "tides", version: "1.0.0" });
  server.registerResource("chart", "charts://bay", {}, (uri) => {
    throw new ProtocolError(-32602, \`Resource not found: \${uri.href}\`);
  });
  return server;
});
`,
    },
    {
      language: "python",
      file: "server.py",
      before: `\
from mcp import MCPError
from mcp.server.mcpserver import MCPServer

mcp = MCPServer("tides")


@mcp.resource("charts://{area}")
def chart(area: str) -> str:
    raise MCPError(-32002, f"Resource not found: {area}")


mcp.run()
`,
      after: `\
from mcp import MCPError
from mcp.server.mcpserver import MCPServer

mcp = MCPServer("tides")


@mcp.resource("charts://{area}")
def chart(area: str) -> str:
    raise MCPError(-32602, f"Resource not found: {area}")


mcp.run()
`,
    },
  ],
};
