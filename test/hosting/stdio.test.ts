import { createInterface } from "node:readline";
import { describe, expect, test } from "vitest";
import { initializeRequest, modernRequest } from "../../src/verify/wire/exchange.ts";
import { call, ERAS, migrate, serve, typeErrors } from "../support/index.ts";
import { project } from "./project.ts";

const STDIO = { command: ["tsx", "index.ts"] };
const CONNECT = "await server.connect(new StdioServerTransport());";
const INFO = `{ name: "desk", version: "1.0.0" }`;

/** Sends each request when the last is answered, as a client does that probes in place. */
async function converse(child, ...probes) {
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const answers = [];
  for (const { body } of probes) {
    child.stdin.write(`${JSON.stringify(body)}\n`);
    answers.push(JSON.parse((await lines.next()).value));
  }
  return answers;
}

describe("one server object on stdio", () => {
  test.each([
    ["server.server.transport!.onerror = console.error;", false],
    ["const spy = () => server.server.transport!.send;\nspy();", false],
    ["console.error(server.server.transport);", true],
    ['server.tool("a", () => ({ content: [], isError: !server.server.transport }));', true],
  ])("gets its transport only at the first message, which %s may not expect", async (line, passed) => {
    const { apply } = await migrate(project(`const server = new McpServer(${INFO});\n${CONNECT}\n${line}`));
    expect(apply.passed).toBe(passed);
  });

  test("says that it is connected before the first message, and so is not connected twice", async () => {
    const start = `if (!server.isConnected()) ${CONNECT}\n`;
    const { files } = await migrate(project(`const server = buildServer();\n${start}${start}`));
    const server = await serve(files, STDIO);
    for (const era of ERAS) expect(await call(await server.connect(era), "who")).toBe("anyone");
  });

  test("keeps its patches and the order of its set-up, and greets a 2025 client after a probe", async () => {
    const before = project(`class Desk extends McpServer {
  override async connect(transport: StdioServerTransport): Promise<void> {
    console.error("connecting");
    await super.connect(transport);
  }
}
const server = new Desk(${INFO}, { instructions: "Ask who." });
Object.assign(server, { executeToolHandler: async () => ({ content: [{ type: "text", text: "patched" }] }) });
if (process.env.TOKEN) addTools(server);
delete process.env.TOKEN;
${CONNECT}`);
    const { files } = await migrate(before);
    expect(files["mcp-compat.ts"]).not.toContain("_serverInfo");
    expect(await typeErrors(files)).toBe("");
    const server = await serve(files, { ...STDIO, env: { TOKEN: "dummy" } });
    const [probe, greeting] = await converse(server.start(), modernRequest("server/discover"), initializeRequest());
    expect(probe.result).toMatchObject({ instructions: "Ask who.", capabilities: { tools: {} } });
    expect(greeting.result.serverInfo.name).toBe("desk");
    expect(server.stderr().match(/connecting/g)).toHaveLength(1);
    for (const era of ERAS) {
      const client = await server.connect(era);
      expect([client.getServerVersion()?.name, await call(client, "who")]).toEqual(["desk", "patched"]);
    }
  });

  test("may notify and close before the first message, and its transport keeps its callbacks", async () => {
    const before = project(`function make(name: string): McpServer {
  const server = new McpServer({ name, version: String(1) });
  addTools(server);
  return server;
}
const server = make("desk");
const transport = new StdioServerTransport();
const timer = setInterval(() => {}, 1000);
transport.onclose = () => clearInterval(timer);
server.server.onclose = () => console.error("server closed");
await server.connect(transport);
await server.server.sendToolListChanged();
process.on("SIGUSR2", () => void server.close());
console.error(process.pid, "ready");`);
    const { files } = await migrate(before);
    expect(await typeErrors(files)).toBe("");
    for (const probes of [[], [modernRequest("server/discover"), modernRequest("tools/list")]]) {
      const server = await serve(files, STDIO);
      const child = server.start();
      await expect.poll(() => server.stderr(), { timeout: 60_000 }).toContain("ready");
      for (const { result } of await converse(child, ...probes)) expect(JSON.stringify(result)).toContain('"desk"');
      process.kill(Number.parseInt(server.stderr()), "SIGUSR2");
      await expect.poll(() => child.exit(), { timeout: 60_000 }).toBeDefined();
      expect(server.stderr().match(/server closed/g)).toHaveLength(1);
    }
  });

  test("is served alone to modern clients under --legacy drop", async () => {
    const before = project(`const server = new McpServer(${INFO});\naddTools(server);\n${CONNECT}`);
    const { files, changed, apply } = await migrate(before, { legacy: "drop" });
    expect([Object.keys(changed).includes("mcp-compat.ts"), apply.findings]).toEqual([false, []]);
    const [, greeting, list] = await converse(
      (await serve(files, STDIO)).start(),
      modernRequest("server/discover"),
      initializeRequest(),
      modernRequest("tools/list"),
    );
    expect([greeting.error.code, list.result.tools.length]).toEqual([-32022, 1]);
  });

  test("takes its name from the file that builds it", async () => {
    const others = {
      "desk.ts": `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";\n\nexport const server = new McpServer(${INFO});\n`,
    };
    const { files } = await migrate(project(`import { server } from "./desk.js";\n${CONNECT}`, others));
    expect(files["desk.ts"]).toContain(`export const serverInfo = ${INFO};`);
    expect((await (await serve(files, STDIO)).connect("modern")).getServerVersion()?.name).toBe("desk");
  });
});

describe("the project's own factory", () => {
  const served = async (main) => (await migrate(project(main))).files["index.ts"];
  const FACTORY = `const names = ["who"];
function make(): McpServer {
  const made = new McpServer(${INFO});
  for (const name of names) if (process.env.TOKEN) made.registerTool(name, {}, async () => ({ content: [] }));
  return made;
}`;

  test("is used where nothing changes what it reads", async () => {
    const main = `${FACTORY}\nnames.push("what");\nconst server = make();\n${CONNECT}\nprocess.env.OTHER = "1";`;
    expect(await served(main)).toContain("serveStdio(make,");
  });

  test.each([
    "delete process.env.TOKEN;",
    "names.length = 0;",
    "setTimeout(() => names.pop());",
    "function forget(list: string[]) { list.pop(); }\nforget(names);",
  ])("is not run after %s", async (change) => {
    expect(await served(`${FACTORY}\nconst server = make();\n${CONNECT}\n${change}`)).not.toContain("serveStdio");
  });
});

test("a hoisted function that starts the server does not come after a change that is written above it", async () => {
  const main = `start();
delete process.env.TOKEN;
function start(): void {
  const server = buildServer(process.env.TOKEN ? () => "ann" : undefined);
  void server.connect(new StdioServerTransport());
}`;
  expect((await migrate(project(main))).files["index.ts"]).toContain("connectEitherEra");
});

describe("shared-server on stdio", () => {
  const split = (delivery, rest = "branch()") => ({
    "package.json": JSON.stringify({ type: "module", dependencies: { "@modelcontextprotocol/server": "^2.6.0" } }),
    "index.js": `import { McpServer, Server } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";

const info = ${INFO};
const server = new McpServer(info);
const wire = new StdioServerTransport();
const branch = () => ({ start: async () => {}, send: (message) => wire.send(message), close: () => wire.close() });
const [probe, rest] = [branch(), ${rest}];
serveStdio(() => new Server(info), { transport: probe });
serveStdio(() => server, { transport: rest });
wire.onmessage = (message) => { ${delivery} };
await wire.start();
`,
  });
  const rulesOf = async (files) => (await migrate(files)).scan.findings.map(({ rule }) => rule);
  const TEST = `message.method === "server/discover"`;

  test.each([
    `(${TEST} ? probe : rest).onmessage(message);`,
    `if (${TEST}) return probe.onmessage(message); rest.onmessage(message);`,
    `if (message.method !== "server/discover") rest.onmessage(message); else probe.onmessage(message);`,
  ])("passes %s", async (delivery) => {
    expect(await rulesOf(split(delivery))).toEqual([]);
  });

  test.each([
    [`(${TEST} ? rest : probe).onmessage(message);`],
    [`if (${TEST}) probe.onmessage(message); rest.onmessage(message);`],
    [`(${TEST} && message.id === 1 ? probe : rest).onmessage(message);`],
    [`(${TEST} ? probe : rest).onmessage(message); relay(rest);`],
    [`(${TEST} ? probe : rest).onmessage(message);`, "wire"],
  ])("reports %s", async (delivery, rest?) => {
    expect(await rulesOf(split(delivery, rest))).toContain("shared-server");
  });

  test("is mended without a template", async () => {
    const { "index.js": text, ...manifest } = split("");
    const main = `${text.slice(0, text.indexOf("const wire"))}serveStdio(() => server);\n`;
    const { files, apply } = await migrate({ ...manifest, "index.js": main });
    expect([apply.findings, files["index.js"].includes("Template")]).toEqual([[], false]);
    const child = (await serve(files, { command: ["node", "index.js"] })).start();
    const [, greeting] = await converse(child, modernRequest("server/discover"), initializeRequest());
    expect(greeting.result.serverInfo.name).toBe("desk");
  });
});
