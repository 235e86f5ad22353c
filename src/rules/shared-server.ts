import { type Rule, specification } from "./rule.ts";

export const sharedServer: Rule = {
  id: "shared-server",
  severity: "error",
  summary: "A factory that returns one shared server",
  explanation: [
    "`createMcpHandler` calls its factory for every request, and `serveStdio` calls it again when a client " +
      "probes and then falls back to the handshake. Each call must give a new server. On stdio, one server is " +
      "enough where `server/discover` is sent to another, or where 2025 clients are turned away.",
    "A shared one passes a test that sends one request at a time. Concurrent requests then fail with HTTP 500, " +
      "and after the first modern request 2025 clients cannot connect. Build the server inside the factory, and " +
      "leave stores, caches and API clients outside it.",
  ],
  specification: specification("basic/index#statelessness"),
  examples: [
    {
      language: "typescript",
      file: "server.ts",
      before: `\
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";

const server = new McpServer({ name: "tides", version: "1.0.0" });
export default createMcpHandler(() => server);
`,
      after: `\
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";

export default createMcpHandler(() => new McpServer({ name: "tides", version: "1.0.0" }));
`,
    },
  ],
};
