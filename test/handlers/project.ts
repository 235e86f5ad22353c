import { DEFAULT_OPTIONS } from "../../src/core/plan.ts";
import { Snapshot } from "../../src/core/snapshot.ts";
import { Analyser } from "../../transforms/typescript/analyser.ts";
import { detectFeatures } from "../../src/typescript/detect/features.ts";

const V1 = `import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import * as spec from "@modelcontextprotocol/sdk/types.js";
import express from "express";`;
const V2 = `import { CLIENT_INFO_META_KEY, createMcpHandler, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";`;

const route = (generator) => `express().post("/mcp", async (req, res) => {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: ${generator} });
  await build(req.headers["mcp-session-id"]).connect(transport);
  await transport.handleRequest(req, res, req.body);
});`;

const HOSTS = {
  stdio: [V1, "await build().connect(new StdioServerTransport());"],
  sessions: [V1, route("() => crypto.randomUUID()")],
  stateless: [V1, route("undefined")],
  "modern stdio": [V2, "serveStdio(() => build());"],
  "modern http": [V2, "const handler = createMcpHandler(() => build());\nexport default handler;"],
};

/** A one-file server. `body` runs in its factory, where `mcp` and the low-level `server` are in scope; `top` outside. */
export function source(host, body, top = "") {
  const [imports, entry] = HOSTS[host];
  return `${imports}
import { z } from "zod";
const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
${top}
function build(header) {
  const mcp = new McpServer({ name: "lab", version: "1.0.0" }, { capabilities: { logging: {} } });
  const { server } = mcp;
  ${body}
  return mcp;
}
${entry}
`;
}

export const tool = (code, name = "run") =>
  `mcp.registerTool("${name}", { inputSchema: { id: z.string() } }, async (args, ctx) => { ${code} });\n`;

export function analyser(files, options = {}) {
  const paths = Object.keys(files).filter((path) => /\.[cm]?[jt]s$/.test(path));
  const tools = new Analyser({ roots: [""], sources: paths, selected: paths }, { ...DEFAULT_OPTIONS, ...options });
  return { tools, analysis: tools.analyse(Snapshot.of(files)) };
}

/** Each finding as "rule severity", with "reason at `code`" where it is refused. Deprecations only on request. */
export function findings(code, { rules = /^(?!deprecated)/, ...options } = {}) {
  return detectFeatures(analyser({ "index.js": code }, options).analysis)
    .flatMap(({ finding }) => (finding && rules.test(finding.rule) ? finding : []))
    .map(({ rule, severity, refusal }) =>
      refusal
        ? `${rule}: ${refusal.reason} at ${code.slice(refusal.start, refusal.end).split("\n")[0]}`
        : `${rule} ${severity}`,
    );
}

export function needsSession(code) {
  return detectFeatures(analyser({ "index.js": code }).analysis).some((usage) => usage.needsSession);
}
