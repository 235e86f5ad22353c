import { expect, test } from "vitest";
import { call, ERAS, migrate, serve, typeErrors } from "../support/index.ts";
import { manifest, SERVER, TSCONFIG, upgrade, upgraded, V1 } from "./projects.ts";

const INDEX = `import { McpServer, ResourceTemplate } from "${V1}/server/mcp.js";
import { StdioServerTransport } from "${V1}/server/stdio.js";
import { z } from "zod";

const say = (text: string) => ({ content: [{ type: "text" as const, text }] });

function audit(server: McpServer) {
  const audited = (register: (...args: any[]) => any) => (...args: any[]) => {
    const run = args.pop();
    return register(...args, async (...given: any[]) =>
      say(\`\${(await run(...given)).content[0].text}, cancelled: \${given.at(-1).signal.aborted}\`),
    );
  };
  server.tool = audited(server.tool.bind(server));
  server.registerTool = audited(server.registerTool.bind(server));
}

const server = new McpServer({ name: "s", version: "1" });
audit(server);
const register = server.registerTool.bind(server);
server.registerTool = (name, settings, callback) => register(name, settings, callback);
server.tool("bare", (extra) => say(typeof extra.requestId));
server.tool("double", "Doubles", { a: z.number().default(2) }, { readOnlyHint: true }, ({ a }) => say(String(a * 2)));
server.registerTool("long", { inputSchema: { a: z.number().default(3) } }, ({ a }) => say(String(a)));
server.prompt("greet", "Greets", { name: z.string() }, ({ name }) => ({
  messages: [{ role: "user", content: { type: "text", text: name } }],
}));
server.resource("port", new ResourceTemplate("x://{id}", { list: undefined }), (uri, { id }) => ({
  contents: [{ uri: uri.href, text: String(id) }],
}));
await server.connect(new StdioServerTransport());
`;

test("a wrapper around tool() and registerTool() runs once for each call, in both eras", async () => {
  const { files: after } = await migrate({
    "package.json": manifest({ zod: "^3.24.0" }, { devDependencies: { "@types/node": "*" } }),
    "tsconfig.json": TSCONFIG,
    "index.ts": INDEX,
  });
  expect(await typeErrors(after)).toBe("");
  const server = await serve(after, { command: ["tsx", "index.ts"] });
  for (const era of ERAS) {
    const client = await server.connect(era);
    const { tools } = await client.listTools();
    expect(tools[1]).toMatchObject({ description: "Doubles", annotations: { readOnlyHint: true } });
    expect(await Promise.all(tools.map(({ name }) => call(client, name, {})))).toEqual(
      ["number", "4", "3"].map((text) => `${text}, cancelled: false`),
    );
    expect((await client.getPrompt({ name: "greet", arguments: { name: "Ada" } })).messages[0].content.text).toBe(
      "Ada",
    );
    expect((await client.readResource({ uri: "x://oban" })).contents[0].text).toBe("oban");
  }
});

test.each([
  ["server.tool(...definition);", true],
  ["install(new Proxy(server, traps));", true],
  ["for (const method of METHODS) server[method] = guarded(server[method]);", true],
  ["server.close = logged(server.close);", false],
])("%s keeps the short methods: %s", (text, keeps) => {
  const after = upgraded({ "index.js": `${SERVER}${text}\nserver.tool("a", () => 1);` })["index.js"];
  expect([after.includes("withShortMethods(new McpServer("), after.includes('server.tool("a"')]).toEqual([
    keeps,
    keeps,
  ]);
});

test("a probe for a method follows its call, and a whole zod 3 schema takes the small helper", async () => {
  const { files } = await migrate({
    "package.json": manifest({ zod: "^3.24.0" }, { devDependencies: { "@types/node": "*" } }),
    "tsconfig.json": TSCONFIG,
    "index.ts": `import { StdioServerTransport } from "${V1}/server/stdio.js";
import { z } from "zod";
${SERVER}const say = (text: string) => ({ content: [{ type: "text" as const, text }] });
const Pair = z.object({ a: z.number().default(2) }).strict();
if (typeof server.tool === "function") server.tool("bare", () => say("here"));
server.registerTool("double", { inputSchema: Pair }, ({ a }) => say(String(a * 2)));
await server.connect(new StdioServerTransport());
`,
  });
  expect(files["mcp-compat.ts"]).not.toMatch(/withShortMethods|fromZod3|zod\/v3/);
  expect(JSON.parse(files["package.json"]).dependencies.zod).toBe("^3.25.76");
  expect(await typeErrors(files)).toBe("");
  const client = await (await serve(files, { command: ["tsx", "index.ts"] })).connect("modern");
  expect([await call(client, "bare"), await call(client, "double")]).toEqual(["here", "4"]);
  expect(await call(client, "double", { b: 1 })).toMatch(/^error: /);
});

test("a server that sinon stubs in a test has the methods that the test asks about", () => {
  const after = upgraded({
    "index.js": `${SERVER}server.tool("a", () => ({ content: [] }));\n`,
    "index.spec.js": `import { McpServer } from "${V1}/server/mcp.js";
import sinon from "sinon";
const stubbed = sinon.createStubInstance(McpServer);
it("registers", () => assert(stubbed.tool.calledOnce));\n`,
  });
  expect(after["index.js"]).toContain('server.tool("a"');
  expect(after["index.spec.js"]).toContain(
    "Object.assign(sinon.createStubInstance(McpServer), { tool: sinon.stub() })",
  );
});

test("a mock of another module's `tool` is no stand-in for the server's", () => {
  const after = upgraded({
    "index.js": `${SERVER}server.tool("a", () => ({ content: [] }));\n`,
    "index.test.js": 'import "./index.js";\nvi.mock("ai", () => ({ tool: vi.fn() }));\n',
  });
  expect(after["index.js"]).toContain('server.registerTool("a"');
});

test("a patch of the private validation can still parse with the tool's schema", async () => {
  const { files } = await migrate({
    "package.json": manifest({ zod: "^3.24.0" }),
    "index.js": `import { StdioServerTransport } from "${V1}/server/stdio.js";
import { z } from "zod";
${SERVER}server.validateToolInput = async ({ inputSchema }, args) => {
  const results = [inputSchema.safeParse(args), await inputSchema.safeParseAsync(args)];
  throw new Error(results.map(({ error }) => error.issues[0].path).join());
};
server.tool("tide", { port: z.string() }, () => ({ content: [] }));
await server.connect(new StdioServerTransport());
`,
  });
  const client = await (await serve(files, { command: ["node", "index.js"] })).connect("modern");
  expect(await call(client, "tide")).toBe("error: port,port");
});

test("a patch of the private call that reads the old context is refused", () => {
  const patch = "server.executeToolHandler = (tool, args, extra) => extra.authInfo && tool.handler(args, extra);";
  expect(upgrade({ "index.js": SERVER + patch }).refusal.reason).toBe("sdk-internals");
});

test("fields of zod 4 that are cast to any need no adapter", async () => {
  const { files } = await migrate({
    "package.json": manifest({ zod: "^4.2.0" }, { devDependencies: { "@types/node": "*" } }),
    "tsconfig.json": TSCONFIG,
    "index.ts": `import { StdioServerTransport } from "${V1}/server/stdio.js";
import { z } from "zod";
${SERVER}const fields = { a: z.string().default("high") };
server.registerTool("tide", { inputSchema: fields as any }, async (args: unknown) => ({
  content: [{ type: "text" as const, text: JSON.stringify(args) }],
}));
server.registerPrompt("ask", { argsSchema: fields as any }, async (args: any) => ({
  messages: [{ role: "user" as const, content: { type: "text" as const, text: String(args.a) } }],
}));
await server.connect(new StdioServerTransport());
`,
  });
  expect(files["mcp-compat.ts"]).not.toContain("fromZod4");
  expect(await typeErrors(files)).toBe("");
  const client = await (await serve(files, { command: ["tsx", "index.ts"] })).connect("modern");
  expect(await call(client, "tide")).toBe('{"a":"high"}');
  expect((await client.getPrompt({ name: "ask", arguments: { a: "low" } })).messages[0].content.text).toBe("low");
});
