import { describe, expect, test } from "vitest";
import { findings, source, tool } from "../handlers/project.ts";
import { project } from "../hosting/project.ts";
import { call, migrate, serve, typeErrors } from "../support/index.ts";
import { manifest, SERVER, upgrade, V1 } from "./projects.ts";

const STDIO = `${SERVER}import { StdioServerTransport } from "${V1}/server/stdio.js";
await server.connect(new StdioServerTransport());
`;
const ROUTE = (options, server = "buildServer()") => `app.post("/mcp", async (req, res) => {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined${options} });
  await ${server}.connect(transport);
  await transport.handleRequest(req, res, req.body);
});`;
const HTTP = { command: ["tsx", "index.ts"], path: "/mcp", instances: 1 };
const run = (text, others = {}, options = {}) =>
  migrate({ "package.json": manifest(), "index.js": text, ...others }, options);

test("a test that cannot move stays as it is and is named, where the same code in the server blocks", async () => {
  const gone = `import { getCompleter } from "${V1}/server/completable.js";\ngetCompleter({});\n`;
  const { changed, apply } = await run(STDIO, { "old.test.js": gone });
  expect([apply.passed, apply.outdatedTests.map(({ file }) => file)]).toEqual([true, ["old.test.js"]]);
  expect(Object.keys(changed)).not.toContain("old.test.js");
  expect(JSON.parse(changed["package.json"]).devDependencies).toHaveProperty([V1]);
  expect((await run(STDIO + gone)).changed).toEqual({});
});

test("a probe of a method, and a call that neither SDK takes, block nothing", () => {
  const probing = `if (typeof server.server.setRequestHandler === "function")
  try { server.server.setRequestHandler({ method: "prompts/list" }, () => ({})); } catch {}`;
  expect(upgrade({ "index.js": SERVER + probing }).files["index.js"]).toContain(probing);
});

test("a server that Effect builds in a thunk is the SDK's", async () => {
  const { changed, apply } = await run(`import { Server } from "${V1}/server/index.js";
import { StdioServerTransport } from "${V1}/server/stdio.js";
import { PingRequestSchema } from "${V1}/types.js";
import { Effect } from "effect";

export default Effect.gen(function* () {
  const server = yield* Effect.try({ try: () => new Server({ name: "s", version: "1" }), catch: String });
  const transport = yield* Effect.sync(() => new StdioServerTransport());
  server.setRequestHandler(PingRequestSchema, () => ({}));
  yield* Effect.promise(() => server.connect(transport));
});
`);
  expect(apply.passed).toBe(true);
  expect(changed["index.js"]).toMatch(/"ping"[^]*Effect\.promise\(\(\) => connectEitherEra\(server, transport/);
});

test("a type that infers a parameter of Server still compiles", async () => {
  const { files } = await migrate(
    project(`import type { Server } from "${V1}/server/index.js";
export type MethodOf<T> = T extends Server<infer Asked, any, any> ? Asked["method"] : never;
await buildServer().connect(new StdioServerTransport());`),
  );
  expect([files["index.ts"].includes("infer"), await typeErrors(files)]).toEqual([false, ""]);
});

test("the examples' event store goes with its option, unless other code uses it", async () => {
  const store = `import { InMemoryEventStore } from "${V1}/examples/shared/inMemoryEventStore.js";
const eventStore = new InMemoryEventStore();\n`;
  const { files, apply } = await migrate(project(store + ROUTE(", eventStore")));
  expect([apply.passed, /eventStore/i.test(files["index.ts"])]).toEqual([true, false]);
  expect((await migrate(project(`${store}audit(eventStore);\n${ROUTE(", eventStore")}`))).changed).toEqual({});
});

test("a tool may register on a server that it builds, and not on its caller's", () => {
  const listChanges = (code) => findings(source("sessions", tool(code)), { rules: /per-connection-list/ });
  expect(listChanges("build();")).toEqual([]);
  expect(listChanges(`build(); mcp.registerTool("more", {}, text);`)).not.toEqual([]);
});

test("a comment accepts one call before a question", async () => {
  const asking = (calls) => `import { db } from "some-database";\n${STDIO}server.tool("t", async () => {
${calls}
  return server.server.elicitInput({ message: "Sure?", requestedSchema: { type: "object", properties: {} } });
});\n`;
  const accepted = "  // mcp-migrate-accept unsafe-question: it is idempotent\n  await db.touch();";
  expect((await run(asking(accepted))).apply.passed).toBe(true);
  expect((await run(asking(`${accepted}\n  await db.charge();`))).apply.passed).toBe(false);
});

describe("--sdk-only", () => {
  test("serves 2025 clients alone on the new SDK, and a plain apply does the rest", async () => {
    const before = project(`const server = buildServer();\n${ROUTE("", "server")}`);
    const { files, apply } = await migrate(before, { sdkOnly: true });
    expect([apply.passed, apply.packages[0].verdict, files["package.json"].includes(V1)]).toEqual([
      true,
      "blocked",
      false,
    ]);
    const server = await serve(files, HTTP);
    expect(await call(await server.connect("legacy"), "who")).toBe("anyone");
    await expect(server.connect("modern")).rejects.toThrow();
    expect((await migrate(files, { sdkOnly: true })).changed).toEqual({});
    const rest = await migrate(files);
    expect(await call(await (await serve(rest.files, HTTP)).connect("modern"), "who")).toBe("anyone");
  });

  test("fails where the move is refused, and where the new SDK would switch the revision on", async () => {
    const blocked = await run(`${STDIO}server.experimental.tasks.list();\n`, {}, { sdkOnly: true });
    expect([blocked.changed, blocked.apply.passed]).toEqual([{}, false]);
    const python = {
      "requirements.txt": "mcp>=1.10,<2\n",
      "server.py": 'from mcp.server.fastmcp import FastMCP\n\nFastMCP("s").run()\n',
    };
    const { changed, apply } = await migrate(python, { sdkOnly: true });
    expect([changed, apply.passed, apply.findings[0].refusal.reason]).toEqual([{}, false, "no-sdk-step"]);
  });
});
