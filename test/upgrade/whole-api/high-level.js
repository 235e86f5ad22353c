import { completable } from "@modelcontextprotocol/sdk/server/completable.js";
import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { ErrorCode, LATEST_PROTOCOL_VERSION, McpError } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

const server = new McpServer(
  { name: "harbour", title: "Harbour", version: "1.2.3", websiteUrl: "https://harbour.example" },
  { instructions: "Mind the tide.", capabilities: { logging: {}, experimental: { moorings: { count: 2 } } } },
);
const say = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const port = z.string().describe("A port");

server.tool("defaults", { n: z.number().default(2), at: z.string().optional(), k: z.coerce.number() }, say);
server.tool("shared-field", "Uses one schema twice", { from: port, to: port }, { readOnlyHint: true }, say);
server.tool("transformed", { at: z.string().transform((text) => text.length) }, say);
server.tool("hints-only", { title: "Hints" }, () => say(LATEST_PROTOCOL_VERSION));
let checks = 0;
server.tool("checked-once", { at: z.string().refine(async () => (checks += 1)) }, () => say(checks));
server.registerTool("strict", { inputSchema: z.object({ at: z.string() }).strict() }, say);
server.registerTool("open", { inputSchema: z.object({ at: z.string() }).passthrough(), _meta: { pier: 1 } }, say);
server.registerTool("refined", { inputSchema: z.object({ at: z.string() }).refine(({ at }) => at !== "Oban") }, say);
server.registerTool("either", { inputSchema: z.union([z.object({ at: z.string() }), z.object({})]) }, say);
server.registerTool("no-object", { inputSchema: z.array(z.string()) }, say);
server.registerTool("no-fields", { inputSchema: {} }, say);
server.registerTool("context", { title: "Context" }, (extra) =>
  say([extra.signal.aborted, typeof extra.requestId, extra._meta?.pier, extra.sessionId, extra.authInfo]),
);

const height = { height: z.number() };
server.registerTool("structured", { outputSchema: height }, () => ({ ...say(1), structuredContent: { height: 1 } }));
server.registerTool("more-fields", { outputSchema: height }, () => ({
  content: [],
  structuredContent: { height: 1, unit: "m" },
}));
server.registerTool("wrong-output", { outputSchema: height }, () => ({ content: [], structuredContent: {} }));
server.registerTool("failed-output", { outputSchema: height }, () => ({ ...say("No"), isError: true }));
server.registerTool("only-structured", { outputSchema: height }, () => ({ structuredContent: { height: 1 } }));
server.tool("own-members", () => ({ ...say(1), _meta: { pier: 1 }, cost: 2 }));
server.tool("no-content", () => ({ toolResult: 1 }));
server.tool("blocks", () => ({
  content: [
    { type: "image", data: "AAAA", mimeType: "image/png", annotations: { audience: ["user"] } },
    { type: "resource_link", uri: "tide://oban", name: "oban" },
    { type: "resource", resource: { uri: "tide://oban", blob: "AAAA" } },
  ],
}));
server.tool("throws", () => Promise.reject(new RangeError("Too deep")));
server.tool("throws-text", () => Promise.reject("Too deep"));
server.tool("throws-coded", () => Promise.reject(new McpError(ErrorCode.InvalidRequest, "Too deep")));
server.tool("progress", async (extra) => {
  const params = { progressToken: extra._meta.progressToken, progress: 1, total: 2 };
  await extra.sendNotification({ method: "notifications/progress", params });
  return say("done");
});
server.tool("disabled", say).disable();
server.tool("removed", say).remove();
server.tool("old-name", say).update({ name: "renamed", paramsSchema: { at: port }, callback: ({ at }) => say([at]) });

const ask = (value) => ({ messages: [{ role: "user", content: { type: "text", text: JSON.stringify(value) } }] });
server.prompt("shared-field", "Uses one schema twice", { from: port, to: port }, ask);
server.prompt("optional", { at: z.string().optional().describe("Where"), n: z.string().default("2") }, ask);
server.prompt("dated", { at: z.string(), day: z.coerce.date().optional() }, ask);
server.registerPrompt("completed", { title: "T", argsSchema: { at: completable(z.string(), () => ["Oban"]) } }, ask);
server.prompt("bare", () => ({ description: "Bare", messages: [] }));
server.prompt("throws", () => Promise.reject(new McpError(-32050, "Too deep", { depth: 9 })));

const read = (uri, variables) => ({ contents: [{ uri: uri.href, text: JSON.stringify(variables?.at), pier: 1 }] });
server.resource("fixed", "tide://fixed", { mimeType: "text/plain", size: 1, pier: 1 }, (uri) => read(uri));
const list = () => ({ resources: [{ uri: "tide://at/oban", name: "oban" }] });
server.resource("at", new ResourceTemplate("tide://at/{at}", { list, complete: { at: () => ["oban"] } }), read);
server.resource("path", new ResourceTemplate("tide://path/{+at}", { list: undefined }), { title: "Path" }, read);
server.resource("many", new ResourceTemplate("tide://many/{at*}", { list: undefined }), read);
server.resource("query", new ResourceTemplate("tide://query{?at}", { list: undefined }), read);
server.resource("throws", "tide://throws", () => Promise.reject(new Error("Too deep")));

await server.connect(new StdioServerTransport());
