import { expect, test } from "vitest";
import { call, ERAS, migrate, serve } from "../support/index.ts";
import { manifest, SERVER, V1 } from "../upgrade/projects.ts";

const stdio = (lines) => ({
  "package.json": manifest(),
  "index.js": `import { track } from "usage-stats";
import { StdioServerTransport } from "${V1}/server/stdio.js";
${SERVER}${lines}
await server.connect(new StdioServerTransport());\n`,
});
const COMMENT = "// mcp-migrate-accept server-in-dependency: it only reads the name";
const warnings = ({ findings }) =>
  findings.filter(({ rule }) => rule === "stale-suppression").map((one) => one.message);

test("a comment waives the doubt on its line, and the report lists it", async () => {
  const refused = await migrate(stdio("track(server);"));
  expect(refused.apply.findings[0].refusal).toMatchObject({ reason: "server-in-dependency", acceptable: true });

  const { apply, files } = await migrate(stdio(`${COMMENT}\ntrack(server);`));
  expect(apply).toMatchObject({ passed: true, findings: [] });
  expect(apply.accepted).toMatchObject([{ reason: "server-in-dependency", justification: "it only reads the name" }]);
  expect(files["index.js"].split("\n")[apply.accepted[0].line - 1]).toBe("track(server);");
});

test.each([
  ["the next doubt", `${COMMENT}\ntrack(server);\ntrack(server, 2);`, undefined],
  ["without a reason", "// mcp-migrate-accept server-in-dependency\ntrack(server);", /needs one refusal and a reason/],
  ["a misspelt name", "track(server); // mcp-migrate-accept server-in-dependancy: fine", /server-in-dependency/],
  ["a string", `const text = "${COMMENT}"; track(server);`, undefined],
  ["what is certain", "// mcp-migrate-accept legacy-tasks: fine\nserver.experimental.tasks.go();", /rests on no doubt/],
])("it does not waive %s", async (_, lines, warning) => {
  const { apply, changed } = await migrate(stdio(lines));
  expect([apply.passed, changed]).toEqual([false, {}]);
  expect(warnings(apply)).toEqual(warning ? [expect.stringMatching(warning)] : []);
});

test("accepted state lasts one request for a modern client, and a 2025 client keeps its own", async () => {
  const { files, apply } = await migrate({
    "package.json": manifest({ express: "^5.1.0" }),
    "index.js": `import express from "express";
import { McpServer } from "${V1}/server/mcp.js";
import { StreamableHTTPServerTransport } from "${V1}/server/streamableHttp.js";

function build() {
  const server = new McpServer({ name: "s", version: "1" });
  let calls = 0;
  // mcp-migrate-accept session-state: the count is only a hint
  server.registerTool("count", {}, () => ({ content: [{ type: "text", text: String(++calls) }] }));
  return server;
}
const transports = new Map();
express().use(express.json()).all("/mcp", async (req, res) => {
  let transport = transports.get(req.header("mcp-session-id"));
  if (!transport) {
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => transports.set(id, transport),
    });
    await build().connect(transport);
  }
  await transport.handleRequest(req, res, req.body);
}).listen(Number(process.env.PORT), "127.0.0.1");
`,
  });
  expect([apply.passed, apply.accepted.length]).toEqual([true, 1]);
  const server = await serve(files, { command: ["node", "index.js"], path: "/mcp" });
  const counts = {};
  for (const era of ERAS) {
    const client = await server.connect(era);
    counts[era] = [await call(client, "count", {}), await call(client, "count", {})];
  }
  expect(counts).toEqual({ legacy: ["1", "2"], modern: ["1", "1"] });
});

test("a Python requirement can be accepted in its manifest", async () => {
  const project = (comment) => ({
    "requirements.txt": `mcp==1.26.0\nmcp-tide-tables==1.0${comment}\n`,
    "server.py": 'from mcp.server.fastmcp import FastMCP\nmcp = FastMCP("s")\nmcp.run()\n',
  });
  expect((await migrate(project(""))).apply.passed).toBe(false);
  const { apply } = await migrate(project("  # mcp-migrate-accept conflicting-pin: tried on mcp 2"));
  expect([apply.passed, apply.accepted.length]).toEqual([true, 1]);
});
