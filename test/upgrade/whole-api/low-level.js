import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import * as types from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

const capabilities = { tools: { listChanged: true }, prompts: {}, resources: {}, completions: {} };
const server = new Server({ name: "harbour", version: "1.2.3" }, { capabilities });
const say = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const seen = [];

const TOOLS = {
  request: ({ method, params }) => say([method, params.arguments, params._meta?.pier, params.pier]),
  "own-members": () => ({ content: [{ type: "text", text: "1", pier: 1 }], _meta: { pier: 1 }, cost: 2 }),
  "no-content": () => ({ toolResult: 1 }),
  "only-structured": () => ({ structuredContent: { height: 1 } }),
  "bad-block": () => ({ content: [{ type: "json", json: 1 }] }),
  nothing: () => undefined,
  throws: () => Promise.reject(new RangeError("Too deep")),
  "throws-coded": () => Promise.reject(new types.McpError(types.ErrorCode.MethodNotFound, "Too deep", { depth: 9 })),
  "throws-object": () => Promise.reject(Object.assign(new Error("Too deep"), { code: 404, data: { depth: 9 } })),
  "throws-system": () => Promise.reject(Object.assign(new Error("Too deep"), { code: "ENOENT" })),
  "reads-error": () => {
    const error = new types.McpError(types.ErrorCode.RequestTimeout, "Slow");
    return say([error.name, error.code, error.message, error instanceof types.McpError, types.ErrorCode[-32602]]);
  },
  "parses-by-sdk": () => say(types.CallToolResultSchema.parse({})),
  seen: () => say(seen.toSorted((a, b) => a.localeCompare(b))),
};

server.setRequestHandler(types.ListToolsRequestSchema, ({ params }) => ({
  tools: Object.keys(TOOLS).map((name) => ({ name, inputSchema: { type: "object" }, pier: 1 })),
  nextCursor: `after ${params?.cursor}`,
}));
server.setRequestHandler(types.CallToolRequestSchema, (request) => TOOLS[request.params.name](request));
server.setRequestHandler(types.ListPromptsRequestSchema, () => ({ prompts: [{ name: "bare", pier: 1 }] }));
server.setRequestHandler(types.GetPromptRequestSchema, ({ params }) => ({ description: params.name, messages: [] }));
server.setRequestHandler(types.ListResourcesRequestSchema, () => ({ resources: [], pier: 1 }));
server.setRequestHandler(types.ReadResourceRequestSchema, ({ params }) => ({
  contents: [{ uri: params.uri, text: "" }],
}));
server.setRequestHandler(types.CompleteRequestSchema, ({ params }) => ({
  completion: { values: [params.argument.name] },
}));

const Search = z.object({ method: z.literal("harbour/search"), params: z.object({ limit: z.number().default(5) }) });
server.setRequestHandler(Search, ({ params }) => params);
server.setNotificationHandler(z.object({ method: z.literal("harbour/bell") }), ({ method }) => void seen.push(method));
server.fallbackRequestHandler = async ({ method, params }, extra) => ({
  method,
  at: params?.at,
  id: typeof extra.requestId,
});
server.fallbackNotificationHandler = async ({ method }) => void seen.push(method);

await server.connect(new StdioServerTransport());
