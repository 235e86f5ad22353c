import { test } from "vitest";
import { type Case, expectMarked, V1 } from "./scan.ts";

test.each<Case>([
  [
    "a transport behind a barrel file",
    {
      "sdk.ts": `export { StdioServerTransport as Pipe } from "@modelcontextprotocol/sdk/server/stdio.js";
export * from "@modelcontextprotocol/sdk/server/mcp.js";
`,
      "index.ts": `import { McpServer, Pipe } from "./sdk.js";
await new McpServer({ name: "a", version: "1" }).connect(new Pipe()); // finds: legacy-entry
`,
    },
  ],
  [
    "dynamic imports that are awaited together",
    `const [{ McpServer }, stdio] = await Promise.all([import("@modelcontextprotocol/sdk/server/mcp.js"), import("@modelcontextprotocol/sdk/server/stdio.js")]);
await new McpServer({ name: "a", version: "1" }).connect(new stdio.StdioServerTransport()); // finds: legacy-entry
`,
  ],
  [
    "a dynamic import with then",
    `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
const server = new McpServer({ name: "a", version: "1" });
import("@modelcontextprotocol/sdk/server/stdio.js").then(({ StdioServerTransport: Pipe }) => server.connect(new Pipe())); // finds: legacy-entry
`,
  ],
  [
    "a require of another name",
    `import { createRequire } from "node:module";
const load = createRequire(import.meta.url);
const { McpServer } = load("@modelcontextprotocol/sdk/server/mcp.js");
const Pipe = load("@modelcontextprotocol/sdk/server/stdio.js").StdioServerTransport;
await new McpServer({ name: "a", version: "1" }).connect(new Pipe()); // finds: legacy-entry
`,
  ],
  [
    "a subclass of a transport",
    `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
class Stream extends SSEServerTransport {}
const open = new Map(); // finds: session-store
export async function events(res) {
  const stream = new Stream("/inbox", res); // finds: sse-transport
  open.set(stream.sessionId, stream);
  await new McpServer({ name: "a", version: "1" }).connect(stream);
}
`,
  ],
  [
    "options that are built elsewhere",
    {
      "options.ts": `export function options(store) {
  return {
    sessionIdGenerator: () => crypto.randomUUID(), // finds: session-id
    eventStore: store, // finds: stream-resumption
  };
}
`,
      "index.ts": `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { options } from "./options.js";
import { store } from "journal";
const HEADERS = { resume: "last-event-id" } as const;
export async function route(req, res) {
  const cursor = req.headers[HEADERS.resume]; // finds: stream-resumption
  const transport = new StreamableHTTPServerTransport({ ...options(store), enableJsonResponse: !cursor }); // finds: legacy-entry
  await new McpServer({ name: "a", version: "1" }).connect(transport);
  await transport.handleRequest(req, res);
}
`,
    },
  ],
  [
    "a session id through a class, an enum and a helper",
    {
      "wire.ts": `export enum Header { Session = "Mcp-Session-Id", Trace = "X-Trace" }
export const read = (req, name: Header) => req.headers[name.toLowerCase()];
`,
      "index.ts": `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import * as types from "@modelcontextprotocol/sdk/types.js";
import { Header, read } from "./wire.js";
export class Endpoint {
  readonly #open = new Map(); // finds: session-store
  readonly #traces = new Map(); // quiet
  async post(req, res) {
    const id = read(req, Header.Session); // finds: session-id
    this.#traces.set(read(req, Header.Trace), Date.now()); // quiet
    if (id) return this.#open.get(id).handleRequest(req, res, req.body);
    if (!types.isInitializeRequest(req.body)) return res.sendStatus(400); // finds: initialize-handler
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (fresh) => this.#open.set(fresh, transport),
    });
    await new McpServer({ name: "a", version: "1" }).connect(transport);
    await transport.handleRequest(req, res, req.body);
  }
}
`,
    },
  ],
  [
    "a handshake that is told by a string",
    `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
const open = {}; // finds: session-store
export async function post(req, res) {
  const { "mcp-session-id": id } = req.headers; // finds: session-id
  if (req.body?.method === "initialize") { // finds: initialize-handler
    const fresh = crypto.randomUUID();
    open[fresh] = new StreamableHTTPServerTransport({ sessionIdGenerator: () => fresh });
    await new McpServer({ name: "a", version: "1" }).connect(open[fresh]);
    return open[fresh].handleRequest(req, res, req.body);
  }
  await open[id].handleRequest(req, res, req.body);
}
`,
  ],
  [
    "schemas and codes in constants",
    {
      "codes.ts": `export const Codes = Object.freeze({ missing: -32002, internal: -32603 });
`,
      "index.ts": `import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { McpError as Failure, ReadResourceRequestSchema, SetLevelRequestSchema as Level, SubscribeRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { Codes } from "./codes.js";
const server = new Server({ name: "a", version: "1" }, { capabilities: { resources: {}, logging: {} } });
const watch = SubscribeRequestSchema;
server.setRequestHandler(Level, async () => ({})); // finds: removed-method
server.setRequestHandler(watch, async () => ({})); // finds: removed-method
function missing(uri) {
  return new Failure(Codes.missing, \`No \${uri}\`); // finds: error-code
}
server.setRequestHandler(ReadResourceRequestSchema, async ({ params }) => {
  throw missing(params.uri);
});
await server.connect(new StdioServerTransport());
`,
    },
  ],
  [
    "a server that only JSDoc names",
    {
      "tools.js": `/** @param {import("@modelcontextprotocol/sdk/server/mcp.js").McpServer} host */
export function register(host) {
  const { server } = host;
  host.tool("ask", async () => {
    const { roots } = await server.listRoots(); // finds: server-request
    return { content: [{ type: "text", text: roots[0].uri }] };
  });
}
`,
    },
  ],
  [
    "a handler in a table of tools",
    {
      "tools.ts": `export const tools = [
  {
    name: "pick",
    async run(args, extra) {
      picks.set(extra.sessionId, args.colour); // finds: session-id
      return { content: [] };
    },
  },
];
const picks = new Map(); // finds: session-store
`,
      "index.ts": `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";
import { tools } from "./tools.js";
const server = new McpServer({ name: "a", version: "1" });
for (const { name, run } of tools) server.tool(name, { colour: z.string() }, run);
await server.connect(new StreamableHTTPServerTransport({ sessionIdGenerator: () => crypto.randomUUID() }));
`,
    },
  ],
  [
    "a hook that is set as a notification handler",
    `import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { InitializedNotificationSchema, InitializeRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { warmUp } from "cache";
const server = new Server({ name: "a", version: "1" });
server.setNotificationHandler(InitializedNotificationSchema, () => warmUp()); // finds: initialize-handler
server.setRequestHandler(InitializeRequestSchema, async () => warmUp()); // finds: initialize-handler
await server.connect(new StdioServerTransport());
`,
  ],
  [
    "the parameters of a compiled async function",
    {
      "index.cjs": `const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StdioServerTransport } = require("@modelcontextprotocol/sdk/server/stdio.js");
function who(label_1) {
  return __awaiter(this, arguments, void 0, function* (label, server = undefined) {
    return label + server.server.getClientVersion().name; // finds: handshake-state
  });
}
const server = new McpServer({ name: "a", version: "1" });
server.tool("who", async () => ({ content: [{ type: "text", text: await who("hello", server) }] }));
server.connect(new StdioServerTransport());
`,
    },
  ],
])("follows %s", (_, source) => expectMarked(source, V1));

test.each<Case>([
  [
    "a template",
    'const SDK = "@modelcontextprotocol/sdk";\nawait import(`${SDK}/server/mcp.js`); // finds: not-analysed\n',
  ],
  ["a variable", 'const name = "@modelcontextprotocol/sdk/server/mcp.js";\nrequire(name); // finds: not-analysed\n'],
  [
    "a part that varies",
    "const load = (part) => import(`@modelcontextprotocol/sdk/server/${part}.js`); // finds: not-analysed\n",
  ],
  ["a client's module", 'const SDK = "@modelcontextprotocol/sdk";\nawait import(`${SDK}/client/index.js`); // quiet\n'],
  [
    "another package",
    'console.log("@modelcontextprotocol/sdk");\nawait import(`./server/${process.env.NAME}.js`); // quiet\n',
  ],
])("a module that is loaded by a computed name: %s", (_, source) => expectMarked(source, V1));
