import { describe, expect, test } from "vitest";
import { manifest, SERVER, upgrade, upgraded, V1, V2 } from "./projects.ts";

const ZOD = 'import { z } from "zod";\n';

/** What becomes of a file beside a server. */
const beside = (text, path = "other.ts", files = {}) => upgraded({ "index.ts": SERVER, [path]: text, ...files })[path];

/** What becomes of the code after `const server = ...`. */
const below = (text, files = {}) =>
  upgraded({ "index.ts": ZOD + SERVER + text, ...files })["index.ts"].split(/version: "1" }\);\n/)[1];

test("an error is no longer expected where the SDK's types may have caused it", () => {
  const after = below(`// @ts-expect-error too deep
server.registerTool(
  "a",
  {},
  // @ts-expect-error wrong result
  () => {
    // @ts-expect-error not in the types
    return globalThis.answer;
  },
);`);
  expect(after.match(/@ts-.*/g)).toEqual([
    "@ts-ignore too deep",
    "@ts-ignore wrong result",
    "@ts-expect-error not in the types",
  ]);
});

test("a line that the settings would make too long is broken, and one that was long stays", () => {
  const tool = (text) =>
    `server.tool("high-tide", "${text}", { harbour: z.string() }, async ({ harbour }) => find(harbour));`;
  expect(below(tool("The next high tide"))).toBe(`server.registerTool("high-tide", {
  description: "The next high tide",
  inputSchema: z.object({ harbour: z.string() })
}, async ({ harbour }) => find(harbour));`);
  expect(below(tool("tide ".repeat(30)))).not.toContain("\n");
});

describe("imports", () => {
  test.each([
    [
      "a list is split by where its names now are",
      `import { type Tool, ToolSchema, isJSONRPCResponse } from '${V1}/types.js'\nuse<Tool>(ToolSchema, isJSONRPCResponse)\n`,
      `import { type Tool, isJSONRPCResultResponse } from '${V2}'\nimport { ToolSchema } from '@modelcontextprotocol/core'\nuse<Tool>(ToolSchema, isJSONRPCResultResponse)\n`,
    ],
    [
      "the wire type ResourceTemplate is told from the class",
      `import type { ResourceTemplate } from "${V1}/types.js";\nexport let a: ResourceTemplate;\n`,
      `import type { ResourceTemplateType } from "${V2}";\nexport let a: ResourceTemplateType;\n`,
    ],
    [
      "a name that is also a key stays",
      `import { isJSONRPCError } from "${V1}/types";\nexport default { isJSONRPCError };\n`,
      `import { isJSONRPCErrorResponse as isJSONRPCError } from "${V2}";\nexport default { isJSONRPCError };\n`,
    ],
    [
      "error codes keep their spelling, and an unused schema brings in no package",
      `import { ErrorCode, ToolSchema } from "${V1}/types";\nuse(ErrorCode.InvalidParams);\n`,
      `import { ProtocolErrorCode as ErrorCode } from "${V2}";\nuse(ErrorCode.InvalidParams);\n`,
    ],
    [
      "a re-export keeps its name",
      `export { ErrorCode, McpError, ToolSchema } from "${V1}/types.js";\n`,
      `import { McpError } from "./mcp-compat.ts";\nexport { ProtocolErrorCode as ErrorCode } from "${V2}";\nexport { McpError };\nexport { ToolSchema } from "@modelcontextprotocol/core";\n`,
    ],
    [
      "an import type",
      `export let a: import("${V1}/shared/protocol.js").RequestHandlerExtra<never, never>;\n`,
      `export let a: import("${V2}").ServerContext;\n`,
    ],
    [
      "a namespace",
      `import * as t from "${V1}/types.js";\nexport const a: t.JSONRPCError = t.ToolSchema;\n`,
      `import * as t from "${V2}";\nimport { ToolSchema } from "@modelcontextprotocol/core";\nexport const a: t.JSONRPCErrorResponse = ToolSchema;\n`,
    ],
    [
      "a type that was inferred from one of the SDK's schemas",
      `import { ToolSchema } from "${V1}/types.js";\n${ZOD}const Input = ToolSchema.shape.inputSchema;\nexport type A = z.infer<typeof Input>;\n`,
      `import type { Tool } from "${V2}";\nexport type A = Tool["inputSchema"];\n`,
    ],
    [
      "authentication goes to the frozen copy",
      `import { requireBearerAuth } from "${V1}/server/auth/middleware/bearerAuth.js";\nrequireBearerAuth();\n`,
      `import { requireBearerAuth } from "@modelcontextprotocol/server-legacy/auth";\nrequireBearerAuth();\n`,
    ],
  ])("%s", (_name, before, after) => {
    expect(beside(before)).toBe(after);
  });

  test.each([
    ["1.24.3", "JSONRPCResultResponse"],
    ["^1.24.3", "JSONRPCResponse"],
  ])("a response of SDK %s is a %s", (range, name) => {
    const text = `import type { JSONRPCResponse } from "${V1}/types.js";\nexport let a: JSONRPCResponse;\n`;
    expect(beside(text, "other.ts", { "package.json": manifest({ [V1]: range }) })).toContain(`let a: ${name};`);
  });

  test("a test's transport of an early release is asserted for the new server", () => {
    const text = `import { Client } from "${V1}/client/index.js";
import { InMemoryTransport } from "${V1}/inMemory.js";
${SERVER}const [near, far] = InMemoryTransport.createLinkedPair();
await Promise.all([new Client().connect(near), server.connect(far)]);\n`;
    const after = beside(text, "a.test.ts", { "package.json": manifest({ [V1]: "1.20.0" }) });
    expect(after).toContain("new Client().connect(near), server.connect(far as never)");
  });

  test("JSDoc types move", () => {
    const before = `/**\n * @import { ErrorCode } from "${V1}/types.js"\n * @param {import('${V1}/server/mcp.js').McpServer} server\n */\nexport function f(server) {}\n`;
    expect(beside(before, "other.js")).toBe(
      `/**\n * @import { ProtocolErrorCode as ErrorCode } from "${V2}"\n * @param {import('${V2}').McpServer} server\n */\nexport function f(server) {}\n`,
    );
  });

  test("mocks of modules that became one are merged, and keep the other exports", () => {
    const before = `vi.mock("${V1}/server/mcp.js", () => ({ McpServer: vi.fn() }));
vi.mock("${V1}/server/index.js", () => ({ Server: vi.fn() }));
vi.mock("${V1}/server/streamableHttp.js", () => ({ StreamableHTTPServerTransport: vi.fn() }));\n`;
    expect(beside(before, "a.test.js")).toBe(
      `vi.mock("${V2}", async () => ({ ...(await vi.importActual("${V2}")), McpServer: vi.fn(), Server: vi.fn() }));
vi.mock("@modelcontextprotocol/node", async () => ({ ...(await vi.importActual("@modelcontextprotocol/node")), NodeStreamableHTTPServerTransport: vi.fn() }));\n`,
    );
  });

  test("client code and the errors that it throws stay on version 1", () => {
    const client = `import { Client } from "${V1}/client/index.js";\nimport { ToolSchema } from "${V1}/types.js";\nnew Client().request({}, ToolSchema);\n`;
    const errors = `import { McpError } from "${V1}/types.js";\nexport const is = (error) => error instanceof McpError;\n`;
    const files = upgraded({ "index.ts": SERVER, "client.ts": client, "errors.ts": errors });
    expect([files["client.ts"], files["errors.ts"]]).toEqual([client, errors]);
    expect(files["index.ts"]).toContain(`"${V2}"`);
  });

  test("a project that is only a client is left alone", () => {
    const before = {
      "index.ts": `import { Client } from "${V1}/client/index.js";\nnew Client();\n`,
      "a.test.ts": SERVER,
    };
    expect(upgraded(before)).toMatchObject(before);
  });
});

describe("registrations", () => {
  test.each([
    ['server.tool("a", run);', 'server.registerTool("a", {}, run);'],
    ['server.tool("a", "d", {}, () => 1);', 'server.registerTool("a", { description: "d" }, () => 1);'],
    ['server.tool<Shape>("a", s.shape, run);', 'server.registerTool("a", { inputSchema: z.object(s.shape) }, run);'],
    [
      'server.tool("a", x, (args, extra) => 1);',
      'server.registerTool("a", { inputSchema: fromZod4(x) }, (args, extra) => 1);',
    ],
    ['server.tool("a", x, () => 1);', 'server.registerTool("a", toolSettings(x), () => 1);'],
    [
      'server.registerTool("a", { inputSchema: z.object({}) }, () => 1);',
      'server.registerTool("a", { inputSchema: z.object({}) }, () => 1);',
    ],
    ['other.tool("a");', 'other.tool("a");'],
  ])("%s", (before, after) => {
    expect(below(`const run = () => 1;\n${before}\nrun();`).split("\n")[1]).toBe(after);
  });

  test("a completion handler gets the capability that early releases did not ask for", () => {
    const text = `import { Server } from "${V1}/server/index.js";\nimport { CompleteRequestSchema } from "${V1}/types.js";
new Server({}, { capabilities: { prompts: {} } }).setRequestHandler(CompleteRequestSchema, () => ({}));\n`;
    expect(upgraded({ "a.js": text })["a.js"]).toContain(
      '{ prompts: {}, completions: {} } }).setRequestHandler("completion/complete"',
    );
  });

  test.each([
    ['() => ({ content: [{ type: "text", text: `${1}` }] })', false],
    ["async (): Promise<CallToolResult> => load()", false],
    ['() => ({ content: [{ type: "text", text: load() }] })', true],
    ["() => ({ toolResult: 1 })", true],
  ])("the result of %s is left to run time: %s", (handler, isLoose) => {
    const text = `import { CallToolRequestSchema, type CallToolResult } from "${V1}/types.js";\nserver.server.setRequestHandler(CallToolRequestSchema, ${handler});`;
    expect(below(text).includes("(): AnyResult =>")).toBe(isLoose);
  });
});

describe("refusals", () => {
  test.each([
    [
      "legacy-tasks",
      `import { InMemoryTaskStore } from "${V1}/experimental/tasks";\nnew InMemoryTaskStore();`,
      "InMemoryTaskStore",
    ],
    ["legacy-tasks", "server.experimental.tasks.registerToolTask();", "server.experimental"],
    [
      "removed-api",
      `import { ErrorCode } from "${V1}/types.js";\nserver.server.listRoots().catch((e) => e.code === ErrorCode.RequestTimeout);`,
      "ErrorCode.RequestTimeout",
    ],
    ["untraced-sdk-use", "class Own extends McpServer {}\nnew Own().tool(...definition);", "new Own().tool"],
    ["untraced-sdk-use", 'export default (host) => host.tool("a", () => 1);', "host.tool"],
    ["untraced-sdk-use", `export * from "${V1}/types.js";`, `export * from "${V1}/types.js";`],
    ["untraced-sdk-use", "export const on = (schema, run) => server.server.setRequestHandler(schema, run);", "schema"],
    [
      "sdk-internals",
      "for (const tool of Object.values(server._registeredTools)) tool.handler = guard(tool.handler);",
      "server._registeredTools",
    ],
    [
      "sdk-internals",
      "server.registerTool = (name, config) => audit(Object.keys(config.inputSchema));",
      "config.inputSchema",
    ],
    ["sdk-internals", "McpServer.prototype.registerTool = guarded;", "McpServer.prototype.registerTool"],
    [
      "sdk-internals",
      'server.registerTool("a", {}, run).update({ callback: (extra) => admit(extra.authInfo) });',
      "extra.authInfo",
    ],
    ["sdk-internals", "class Audited extends McpServer {\n  tool() {}\n}", "tool"],
    ["server-in-dependency", 'import { track } from "usage-stats";\ntrack(server);', "track(server)"],
    [
      "server-in-dependency",
      'import { host } from "mcp-host";\nhost({ create: async () => server });',
      "host({ create: async () => server })",
    ],
  ])("%s: %s", (reason, text, blocking) => {
    expect(upgrade({ "index.ts": SERVER + text }).refusal).toMatchObject({ reason, text: blocking });
  });

  test.each([
    "console.error(Object.keys(server._registeredTools));",
    'import { once } from "lodash";\nonce(() => server);',
    'import pino from "pino";\npino().info({ server });',
    `import { InMemoryTaskStore } from "${V1}/experimental/tasks";`,
    'const own = { tool(name, run) {} };\nown.tool("a", () => 1);',
  ])("none for %s", (text) => {
    expect(upgrade({ "index.ts": SERVER + text }).refusal).toBeUndefined();
  });

  test("the helpers for MCP Apps move along on zod 4, and block on zod 3", () => {
    const index = `${ZOD}${SERVER}import { registerAppTool } from "@modelcontextprotocol/ext-apps/server";\nregisterAppTool(server, z);`;
    const on = (zod) =>
      upgrade({ "index.ts": index, "package.json": manifest({ zod, "@modelcontextprotocol/ext-apps": "^1.1.0" }) });
    expect(on("^4.2.0").files["package.json"]).toContain('ext-apps": "^2.2.0"');
    expect(on("^3.25.0").refusal.reason).toBe("server-in-dependency");
  });
});
