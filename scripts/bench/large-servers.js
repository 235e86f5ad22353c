// Servers that are large themselves, so that no prefilter helps. Each function gives the files of a project.

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const NODE_MANIFEST = JSON.stringify({
  name: "orders",
  type: "module",
  dependencies: { "@modelcontextprotocol/sdk": "^1.25.0", express: "^5.0.0", zod: "^3.25.0" },
});

const PYTHON_MANIFEST = '[project]\nname = "orders"\nversion = "1.0.0"\ndependencies = ["mcp>=1.24"]\n';

const nodeTool = (index) => `
  server.tool("order_${index}", "Prices an order", { item: z.string(), count: z.number() }, async ({ item, count }) => {
    const price = await priceOf(item, ${index});
    return { content: [{ type: "text", text: \`\${count} \${item}: \${price * count}\` }] };
  });
`;

const NODE_PRICES = "export const priceOf = async (item: string, rate: number) => item.length * rate;\n";

const nodeServer = (imports, body) => `import { randomUUID } from "node:crypto";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { isInitializeRequest } from "@modelcontextprotocol/sdk/types.js";
import express from "express";
${imports}
function createServer() {
  const server = new McpServer({ name: "orders", version: "1.0.0" });
${body}
  return server;
}

const transports = new Map<string, StreamableHTTPServerTransport>();
const app = express();
app.use(express.json());
app.post("/mcp", async (req, res) => {
  let transport = transports.get(req.headers["mcp-session-id"] as string);
  if (!transport && isInitializeRequest(req.body)) {
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => randomUUID(),
      onsessioninitialized: (id) => void transports.set(id, transport!),
    });
    await createServer().connect(transport);
  }
  if (!transport) return void res.status(400).send("No session");
  await transport.handleRequest(req, res, req.body);
});
app.listen(3000);
`;

const NODE_TOOL_IMPORTS = 'import { z } from "zod";\nimport { priceOf } from "./prices.js";\n';

const nodeModule = (index) => `import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
${NODE_TOOL_IMPORTS}
export function register${index}(server: McpServer) {${nodeTool(index)}}
`;

const pythonTool = (index) => `
@mcp.tool()
async def order_${index}(item: str, count: int) -> str:
    """Prices an order."""
    price = await price_of(item, ${index})
    return f"{count} {item}: {price * count}"
`;

const PYTHON_PRICES = "async def price_of(item: str, rate: int) -> int:\n    return len(item) * rate\n";

const pythonServer = (imports, body) => `from mcp.server.fastmcp import FastMCP

${imports}
mcp = FastMCP("orders", port=3000)

${body}

if __name__ == "__main__":
    mcp.run(transport="streamable-http")
`;

const pythonModule = (index) => `from mcp.server.fastmcp import FastMCP

from prices import price_of


def register(mcp: FastMCP) -> None:${pythonTool(index).replaceAll(/^(?=.)/gm, "    ")}`;

export const LARGE_SERVERS = {
  "TypeScript tools in one file": (count) => ({
    "package.json": NODE_MANIFEST,
    "src/prices.ts": NODE_PRICES,
    "src/index.ts": nodeServer(NODE_TOOL_IMPORTS, times(count, nodeTool).join("")),
  }),
  "TypeScript modules": (count) => ({
    "package.json": NODE_MANIFEST,
    "src/prices.ts": NODE_PRICES,
    "src/index.ts": nodeServer(
      times(count, (index) => `import { register${index} } from "./order-${index}.js";\n`).join(""),
      times(count, (index) => `  register${index}(server);\n`).join(""),
    ),
    ...Object.fromEntries(times(count, (index) => [`src/order-${index}.ts`, nodeModule(index)])),
  }),
  "Python tools in one file": (count) => ({
    "pyproject.toml": PYTHON_MANIFEST,
    "prices.py": PYTHON_PRICES,
    "server.py": pythonServer("from prices import price_of\n", times(count, pythonTool).join("\n")),
  }),
  "Python modules": (count) => ({
    "pyproject.toml": PYTHON_MANIFEST,
    "prices.py": PYTHON_PRICES,
    "server.py": pythonServer(
      times(count, (index) => `import order_${index}\n`).join(""),
      times(count, (index) => `order_${index}.register(mcp)\n`).join(""),
    ),
    ...Object.fromEntries(times(count, (index) => [`order_${index}.py`, pythonModule(index)])),
  }),
};
