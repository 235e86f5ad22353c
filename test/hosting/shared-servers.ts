const STDIO = {};
const HTTP = { path: "/mcp" };

/** Servers that are built once. The other keys are those of a case.json. */
export const SHARED_SERVERS = {
  "awaited set-up between construction and connect": {
    main: `
let starts = 0;
async function loadToken(): Promise<string> {
  starts += 1;
  return "token";
}

async function main() {
  const server = new McpServer({ name: "desk", version: "1.0.0" });
  const token = await loadToken();
  addTools(server, () => \`\${token} \${starts}\`);
  process.on("SIGINT", async () => {
    await server.close();
    process.exit(0);
  });
  await server.connect(new StdioServerTransport());
  console.error("ready");
}
main().catch((error) => {
  console.error(error);
  process.exit(1);
});`,
    ...STDIO,
  },

  "a variable that starts as null, behind one transport": {
    main: `
let server: McpServer | null = null;
server = buildServer();
const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => randomUUID() });
await server.connect(transport);
app.all("/mcp", (req, res) => transport.handleRequest(req, res, req.body));`,
    ...HTTP,
  },

  "a server that other files import": {
    main: `import { server } from "./server.js";
import "./more.js";

const transport = new StdioServerTransport();
await server.connect(transport);`,
    others: {
      "server.ts": `import { buildServer } from "./tools.js";\n\nexport const server = buildServer();\n`,
      "more.ts": `import { server } from "./server.js";

let visits = 0;
server.registerTool("visit", {}, async () => ({ content: [{ type: "text", text: String((visits += 1)) }] }));
`,
    },
    calls: [{ name: "who" }, { name: "visit" }, { name: "visit" }],
    ...STDIO,
  },

  "a subclass": {
    main: `
class Desk extends McpServer {
  readonly opened = Date.now() > 0 ? "open" : "closed";

  constructor() {
    super({ name: "desk", version: "1.0.0" }, { instructions: "Ask who." });
    addTools(this, () => this.opened);
  }

  async start(): Promise<void> {
    await this.connect(new StdioServerTransport());
  }
}
await new Desk().start();`,
    ...STDIO,
  },

  "a cached getter over HTTP": {
    main: `
let cached: McpServer | undefined;
function getServer(): McpServer {
  cached ??= buildServer();
  return cached;
}

app.post("/mcp", async (req, res) => {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  const server = getServer();
  await server.close();
  await server.connect(transport);
  await transport.handleRequest(req, res, req.body);
});`,
    ...HTTP,
  },

  "a class field over HTTP": {
    main: `
class Desk {
  private readonly server = new McpServer({ name: "desk", version: "1.0.0" });

  constructor(private readonly clerk: string) {
    addTools(this.server, () => this.clerk);
  }

  async mount(): Promise<void> {
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => randomUUID() });
    await this.server.connect(transport);
    app.all("/mcp", (req, res) => transport.handleRequest(req, res, req.body));
  }
}
await new Desk("ann").mount();`,
    ...HTTP,
  },

  "one server behind a map of transports": {
    main: `
const server = new McpServer({ name: "desk", version: "1.0.0" });
addTools(server);
const transports = new Map<string, StreamableHTTPServerTransport>();

app.post("/mcp", async (req, res) => {
  let transport = transports.get(String(req.headers["mcp-session-id"]));
  if (!transport) {
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void transports.set(id, transport!),
    });
    await server.connect(transport);
  }
  await transport.handleRequest(req, res, req.body);
});`,
    ...HTTP,
  },

  "stdio or HTTP by a flag": {
    main: `import express from "express";

async function start(server: McpServer, mode: string | undefined): Promise<void> {
  if (mode !== "http") return server.connect(new StdioServerTransport());
  const app = express().use(express.json());
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await server.connect(transport);
  app.all("/mcp", (req, res) => void transport.handleRequest(req, res, req.body));
  app.listen(Number(process.env.PORT), "127.0.0.1");
}
await start(buildServer(), process.env.MODE);`,
    env: { MODE: "http" },
    ...HTTP,
  },
};
