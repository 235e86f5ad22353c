import { describe, expect, it } from "vitest";
import { detectFeatures } from "../../src/typescript/detect/features.ts";
import { PREPARING_STEPS } from "../../transforms/typescript/index.ts";
import { analyser, findings, source, tool } from "./project.ts";

/** The code after the steps, which must leave no error and have nothing more to do. */
function rewritten(code, options) {
  const { tools, analysis } = analyser({ "package.json": '{ "type": "module" }', "index.js": code }, options);
  const runAll = (start) =>
    PREPARING_STEPS.reduce((progress, step) => {
      const next = tools.run(progress, step);
      expect(next).not.toHaveProperty("reason");
      return next;
    }, start);
  const once = runAll({ analysis, notes: [] });
  expect(detectFeatures(once.analysis).filter(({ finding }) => finding?.severity === "error")).toEqual([]);
  expect(runAll(once).analysis.snapshot.changes()).toEqual(once.analysis.snapshot.changes());
  return once.analysis.snapshot.read("index.js");
}

const IMPORTS = `import { McpServer, Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";\n`;

describe("an adapter is called", () => {
  it.each([
    [
      "after the declaration, in order",
      source("modern stdio", tool("await server.listRoots(); server.getClientVersion();")),
      "} });\n  readClientFromRequests(mcp);\n  askInRounds(mcp);\n  const { server }",
    ],
    [
      "after an assignment to a field",
      `${IMPORTS}class App {\n  constructor() {\n    this.low = new Server(info);\n  }\n  who() { return this.low.getClientVersion(); }\n}\nserveStdio(() => new App().low);`,
      "this.low = new Server(info);\n    readClientFromRequests(this.low);\n",
    ],
    [
      "around a field's initialiser",
      `${IMPORTS}class App {\n  low = new Server(info);\n  who() { this.low.ping(); return this.low.getClientVersion(); }\n}\nserveStdio(() => new App().low);`,
      "low = pingLegacyClientsOnly(readClientFromRequests(new Server(info)));",
    ],
    [
      "once in a subclass, however often that is constructed",
      `${IMPORTS}class App extends McpServer {\n  constructor() {\n    super(info);\n  }\n  who() { return this.server.getClientVersion(); }\n}\nserveStdio(() => (debug ? new App() : new App()));`,
      "super(info);\n    readClientFromRequests(this);\n  }",
    ],
  ])("%s", (_, code, expected) => {
    expect(rewritten(code)).toContain(expected);
  });

  it("for a likely server that cannot be traced, which is not reported", () => {
    const code = `${IMPORTS}import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
export const plugin = (host) => host.getClientCapabilities();
const server = new Server(info);
await server.connect(new StdioServerTransport());\n`;
    expect(findings(code)).toEqual([]);
    expect(rewritten(code)).toContain("readClientFromRequests(server);");
  });

  it("nowhere if no transport needs it", () => {
    const code = source("modern stdio", tool("mcp.sendToolListChanged();"));
    expect(rewritten(code)).toBe(code);
  });
});

it.each([
  ["if (watched.has(uri)) send;", "if (servesModernClient(server) || watched.has(uri))"],
  ["if (!watched.has(uri)) return; send;", "if (!(servesModernClient(server) || watched.has(uri)))"],
])("modern clients pass the subscription test in %s", (guard, expected) => {
  const body = `const watched = new Set();
    server.setRequestHandler("resources/subscribe", ({ params }) => { watched.add(params.uri); return {}; });
    function touch(uri) { ${guard.replace("send", "server.sendResourceUpdated({ uri })")} }
    ${tool("touch(args.id);")}`;
  expect(rewritten(source("modern stdio", body))).toContain(expected);
});

it.each([
  [
    "() => { if (server.getClientCapabilities().roots) void load(); }",
    "async () => { if (server.getClientCapabilities().roots) await load(); }",
  ],
  ["function () { load().catch(console.error); }", "async function () { await load().catch(console.error); }"],
])("a hook waits for the roots in %s", (before, after) => {
  const body = `let roots; const load = async () => { roots = await server.listRoots(); };\nserver.oninitialized = ${before};`;
  expect(rewritten(source("modern stdio", body))).toContain(`server.oninitialized = ${after};`);
});

describe("--cache-ttl", () => {
  const HINT = '"tools/list": { ttlMs: 5000, cacheScope: "private" }';
  const server = (options) =>
    `${IMPORTS}const shared = { instructions: "Hi" };\nserveStdio(() => new McpServer(info${options}));\n`;

  it.each([
    ["no options", "", "new McpServer(info, {\n  cacheHints: {\n"],
    ["options on one line", ', { instructions: "Hi" }', '{\n  instructions: "Hi",\n  cacheHints: {\n'],
    ["shared options", ", shared", "{\n  ...shared,\n  cacheHints: {\n"],
    [
      "an earlier hint",
      ', { cacheHints: { "tools/list": { ttlMs: 1 }, "resources/read": { ttlMs: 2 } } }',
      '"resources/read": { ttlMs: 2 }',
    ],
  ])("sets the hints of a server with %s", (_, options, expected) => {
    const code = rewritten(server(options), { cacheTtlMs: 5000 });
    expect(code).toContain(expected);
    expect(code).toContain(HINT);
    expect(code.match(/ttlMs: 5000/g)).toHaveLength(4);
  });

  it("is public only on request", () => {
    expect(rewritten(server(""), { cacheTtlMs: 5000, cacheScope: "public" })).toContain(
      HINT.replace("private", "public"),
    );
  });
});
