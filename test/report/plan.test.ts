import { Chalk } from "chalk";
import { expect, test } from "vitest";
import { planMigration } from "../../src/engine/migration.ts";
import { outcomeOf } from "../../src/engine/outcome.ts";
import { markdownReport } from "../../src/report/markdown.ts";
import { textReport } from "../../src/report/text.ts";
import { temporaryFolder } from "../support/files.ts";
import { manifest, V1 } from "../upgrade/projects.ts";

async function scanned(files, options = {}) {
  const cwd = temporaryFolder({ "package.json": manifest(), ...files });
  const outcome = outcomeOf(await planMigration({ cwd, ...options }), "scan");
  const render = (format, verbose) => format(outcome, { colour: new Chalk({ level: 0 }), sameArguments: [], verbose });
  return { report: outcome.report, text: render(textReport, false), render };
}

const sessions = (setUp, state = "berths") => `import express from "express";
import { McpServer } from "${V1}/server/mcp.js";
import { StreamableHTTPServerTransport } from "${V1}/server/streamableHttp.js";

const ${state} = new Map();
const transports = new Map();
function build() {
  const server = new McpServer({ name: "s", version: "1" });
  ${setUp}
  return server;
}
express().post("/mcp", async (req, res) => {
  let transport = transports.get(req.header("mcp-session-id"));
  if (!transport) {
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => transports.set(id, transport),
    });
    await build().connect(transport);
  }
  await transport.handleRequest(req, res, req.body);
});
`;
const keyed = (kind, state = "berths") =>
  `server.register${kind}("keep", {}, (extra) => { ${state}.set(extra.sessionId, 1); return {}; });`;

test("opens with the verdicts, then gives every blocker once, the cheapest first", async () => {
  const blockers = `server.experimental.tasks.registerToolTask("slow", {}, {});
  server._registeredTools.keep.callback = () => ({});
  server._registeredTools.slow.callback = () => ({});
  ${keyed("Tool")}`;
  const { text, render } = await scanned({ "index.js": sessions(blockers) });
  expect(text).toMatch(/^Package s: not ready; blocked\n {2}HTTP at index.js:\d+: .*\n\nPlan: 3 blockers/);
  expect(text.match(/^\d\. .*/gm)).toEqual([
    "1. Blocked by state that belongs to a session",
    "2. Blocked by code that reaches into the SDK's server",
    "3. Blocked by the 2025 tasks API",
  ]);
  expect(text.match(/--> index.js:1[01]:/g)).toHaveLength(2);
  expect(text).toContain("mcp-migrate apply --state handles");

  for (const format of [textReport, markdownReport]) {
    expect(render(format, false)).toMatch(/\d findings wait for this \(.*legacy-sdk.*\); --verbose lists them/);
    expect(render(format, false)).not.toContain("package.json:5");
    expect(render(format, true)).toContain("package.json:5");
  }
});

test("offers a flag only where it lifts the blocker", async () => {
  const offered = await scanned({ "index.js": sessions(keyed("Tool")) });
  expect(offered.text).toContain("`apply --state handles` does that");
  expect((await scanned({ "index.js": sessions(keyed("Tool")) }, { state: "handles" })).text).not.toContain("Blocked");

  const inPrompt = await scanned({ "index.js": sessions(keyed("Prompt")) });
  expect(inPrompt.text).toContain("Blocked by state that belongs to a session");
  expect(inPrompt.text).not.toContain("apply --state");
});

test("a token is to be read from each request, not kept under a handle", async () => {
  const { text } = await scanned({ "index.js": sessions(keyed("Tool", "accessTokens"), "accessTokens") });
  expect(text).toContain("sends its credentials with every request");
  expect(text).not.toMatch(/\bhandles?\b/);
});

test("an example serves the way that the project is hosted", async () => {
  const exampleFor = async (name, text) =>
    (await scanned({ "package.json": manifest({ [name]: "*" }), "index.js": text })).report.packages[0].entryPoints[0]
      .refusals[0].example;
  const worker = await exampleFor("agents", `import { McpAgent } from "agents/mcp";\nimport "${V1}/server/mcp.js";`);
  expect(worker).toContain("handler.fetch(request)");
  expect(worker).not.toMatch(/serveStdio|toNodeHandler/);
  expect(await exampleFor("fastmcp", 'import { FastMCP } from "fastmcp";')).toContain("serveStdio");
});

test("says whether 2025 clients still need sticky routing", async () => {
  const notesUnder = async (legacy) =>
    (await scanned({ "index.js": sessions("") }, { legacy })).report.packages[0].notes.join("\n");
  expect(await notesUnder("keep")).toMatch(/still need sticky routing/);
  expect(await notesUnder("auto")).toMatch(/No client needs sticky routing/);
});

test.each([
  ["", /still need sticky routing/],
  [", stateless_http=True", /No client needs sticky routing/],
])("and so it does for Python's FastMCP(name%s)", async (keyword, note) => {
  const { report } = await scanned({
    "package.json": "{}",
    "requirements.txt": "mcp==1.26.0\n",
    "server.py": `from mcp.server.fastmcp import FastMCP\nmcp = FastMCP("s"${keyword})\nmcp.run("streamable-http")\n`,
  });
  expect(report.packages[0].notes.join("\n")).toMatch(note);
});
