import { describe, expect, test } from "vitest";
import { detectCorsLists } from "../../src/typescript/detect/cors-lists.ts";
import { detectDraftReads } from "../../src/typescript/detect/draft-meta.ts";
import { detectUrlElicitationErrors, detectWrongCodes } from "../../src/typescript/detect/thrown-codes.ts";
import { allowRoutingHeaders } from "../../transforms/typescript/small-fixes/cors-headers.ts";
import { correctErrorCodes } from "../../transforms/typescript/small-fixes/error-codes.ts";
import { readFinalMeta } from "../../transforms/typescript/small-fixes/draft-meta.ts";
import { assertNodeRequests } from "../../transforms/typescript/small-fixes/node-requests.ts";
import { unlistSessionHeader } from "../../transforms/typescript/small-fixes/session-header.ts";
import { call, serve, typeErrors } from "../support/index.ts";
import { analyse, found, manifest, SERVER, upgraded, V1, V2 } from "./projects.ts";

describe("cors-headers", () => {
  const HTTP = `import cors from "cors";
import { StreamableHTTPServerTransport } from "${V1}/server/streamableHttp.js";
${SERVER}app.post("/rpc", (req, res) => {
  const transport = new StreamableHTTPServerTransport({});
  server.connect(transport);
  transport.handleRequest(req, res);
});
`;

  test.each([
    [
      'cors({ allowedHeaders: ["Content-Type", "MCP-Protocol-Version"] });',
      'cors({ allowedHeaders: ["Content-Type", "MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"] });',
    ],
    [
      "res.setHeader('Access-Control-Allow-Headers', 'accept,mcp-name');",
      "res.setHeader('Access-Control-Allow-Headers', 'accept,mcp-name,mcp-protocol-version,mcp-method');",
    ],
    [
      'const LIST = ["Mcp-Method", "Mcp-Name"];\nres.writeHead(204, { "access-control-allow-headers": LIST.join(", ") });',
      'const LIST = ["Mcp-Method", "Mcp-Name", "MCP-Protocol-Version"];\nres.writeHead(204, { "access-control-allow-headers": LIST.join(", ") });',
    ],
  ])("%s", (before, after) => {
    const files = upgraded({ "index.js": HTTP + before }, [allowRoutingHeaders]);
    expect(files["index.js"]).toBe(HTTP + after);
    expect(found(detectCorsLists, { "index.js": HTTP + before })).toHaveLength(1);
    expect(found(detectCorsLists, files)).toEqual([]);
  });

  test.each([
    'cors({ exposedHeaders: ["Mcp-Session-Id"] });',
    'cors({ allowedHeaders: "*" });',
    'cors({ allowedHeaders: ["Accept", ...process.env.MORE] });',
    'proxy({ allowedHeaders: ["Accept"] });',
    'app.use("/admin", cors({ allowedHeaders: ["Accept"] }));',
    'res.setHeader("Access-Control-Allow-Headers", req.headers["access-control-request-headers"]);',
  ])("not %s", (text) => {
    expect(found(detectCorsLists, { "index.js": HTTP + text })).toEqual([]);
  });

  test("not beside a server that only speaks stdio", () => {
    const index = `import { StdioServerTransport } from "${V1}/server/stdio.js";\n${SERVER}server.connect(new StdioServerTransport());
res.setHeader("Access-Control-Allow-Headers", "Accept");`;
    expect(found(detectCorsLists, { "index.js": index })).toEqual([]);
  });
});

describe("--legacy drop and the CORS lists", () => {
  const modern = (options) => `import cors from "cors";
import { createMcpHandler, McpServer } from "${V2}";
export const handler = createMcpHandler(() => new McpServer({ name: "s", version: "1" }), ${options});
`;
  const REJECTING = modern('{ legacy: "reject" }');
  const unlisted = (index, legacy = "drop") =>
    upgraded({ "index.js": index }, [unlistSessionHeader], { legacy })["index.js"];

  test.each([
    [
      'cors({ origin, allowedHeaders: ["Accept", "mcp-session-id"], exposedHeaders: ["Mcp-Session-Id"] });',
      'cors({ origin, allowedHeaders: ["Accept"] });',
    ],
    ['cors({ allowedHeaders: ["Mcp-Session-Id"] });', "cors({ allowedHeaders: [] });"],
    [
      'const ID = "Mcp-Session-Id";\ncors({ exposeHeaders: [ID, "WWW-Authenticate"] });',
      'cors({ exposeHeaders: ["WWW-Authenticate"] });',
    ],
    ['res.setHeader("Access-Control-Expose-Headers", "Mcp-Session-Id");\nres.end();', "res.end();"],
    [
      'res.set("Access-Control-Allow-Headers", "Mcp-Session-Id, X-Mcp-Session-Id, Accept");',
      'res.set("Access-Control-Allow-Headers", "X-Mcp-Session-Id, Accept");',
    ],
    [
      'res.writeHead(204, { "Access-Control-Allow-Headers": "accept,mcp-session-id,mcp-name" });',
      'res.writeHead(204, { "Access-Control-Allow-Headers": "accept,mcp-name" });',
    ],
  ])("%s", (before, after) => {
    expect(unlisted(REJECTING + before)).toBe(REJECTING + after);
  });

  const LISTED = 'cors({ exposedHeaders: ["Mcp-Session-Id"] });\n';

  test.each([
    ["both eras are served", modern("{}") + LISTED, "auto"],
    ["an entry point still serves 2025 clients", modern("{}") + LISTED, "drop"],
    ["the header is still read", `${REJECTING}${LISTED}audit(req.headers["mcp-session-id"]);`, "drop"],
  ])("the header stays where %s", (_, index, legacy) => {
    expect(unlisted(index, legacy)).toBe(index);
  });
});

test("a Node request is asserted for the SDK only under exactOptionalPropertyTypes", async () => {
  const index = `import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "${V2}";
const serveMcp = toNodeHandler(createMcpHandler(() => new McpServer({ name: "s", version: "1" })));
createServer((req, res) => serveMcp(req, res));
`;
  const project = (exactOptionalPropertyTypes) => ({
    "index.ts": index,
    "tsconfig.json": JSON.stringify({
      compilerOptions: { strict: true, module: "NodeNext", types: ["node"], exactOptionalPropertyTypes },
    }),
    "package.json": manifest({ [V2]: "^2.6.0", "@modelcontextprotocol/node": "^2.1.2", "@types/node": "*" }),
  });
  const files = upgraded(project(true), [assertNodeRequests, assertNodeRequests]);
  expect(files["index.ts"]).toContain("serveMcp(req as NodeIncomingMessageLike, res)");
  expect(await typeErrors(files)).toBe("");
  expect(upgraded(project(false), [assertNodeRequests])["index.ts"]).toBe(index);
});

describe("error codes", () => {
  const withErrors = (text) => ({
    "index.js": `import { McpError, UrlElicitationRequiredError } from "${V1}/types.js";\n${SERVER}${text}`,
  });

  test.each([
    [
      'const GONE = -32002;\nserver.resource("a", "x://a", () => {\n  throw new McpError(GONE, "Nothing here");\n});',
      ["error-code GONE"],
    ],
    [
      "class ResourceNotFoundError extends McpError {\n  constructor(uri) {\n    super(-32002, uri);\n  }\n}",
      ["error-code -32002"],
    ],
    ['throw Object.assign(new Error("Unknown resource"), { code: -32002 });', ["error-code -32002"]],
    ['throw new McpError(-32004, "Unsupported protocol version");', ["draft-wire -32004"]],
    ['server.resource("a", "x://a", () => {\n  throw new McpError(-32002, "Bad token");\n});', []],
    ['throw new McpError(-32001, "Session not found");', []],
    ['if (reply.code === -32002) throw new McpError(-32602, "Resource not found");', []],
  ])("%s", (text, expected) => {
    expect(found(detectWrongCodes, withErrors(text))).toEqual(expected);
    expect(found(detectWrongCodes, upgraded(withErrors(text), [correctErrorCodes]))).toEqual([]);
  });

  test("asking for a URL by an error blocks every entry point", () => {
    const [usage] = detectUrlElicitationErrors(
      analyse(withErrors("throw new UrlElicitationRequiredError([]);")).analysis,
    );
    expect(usage).toMatchObject({ blocks: ["stdio", "http"], finding: { rule: "error-code" } });
  });
});

describe("draft-wire", () => {
  test("`_meta.client` is read from where clients put it", async () => {
    const before = {
      "package.json": manifest({ [V1]: undefined, [V2]: "^2.6.0" }),
      "index.js": `import { Server } from "${V2}";
import { serveStdio } from "${V2}/stdio";

serveStdio(() => {
  const server = new Server({ name: "s", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({ tools: [] }));
  server.setRequestHandler("tools/call", request => ({
    content: [{ type: "text", text: request.params._meta?.client?.name ?? "nobody" }],
  }));
  return server;
});
`,
    };
    expect(found(detectDraftReads, before)).toEqual(["draft-wire request.params._meta?.client"]);
    const server = await serve(upgraded(before, [readFinalMeta]), { command: ["node", "index.js"] });
    expect(await call(await server.connect("modern", { name: "ann" }), "who")).toBe("ann");
    expect(await call(await server.connect("legacy", { name: "ann" }), "who")).toBe("nobody");
  });

  test.each([
    ['server.tool("a", (extra) => extra._meta?.client);', 1],
    ['server.tool("a", (extra) => extra._meta?.progressToken);', 0],
    ['server.tool("a", (extra) => { const { client } = extra._meta ?? {}; });', 1],
    ['server.tool("a", (extra) => { const { client } = deps; });', 0],
    ["console.error(record._meta.client);", 0],
  ])("%s", (text, count) => {
    expect(found(detectDraftReads, { "index.js": SERVER + text })).toHaveLength(count);
  });
});
