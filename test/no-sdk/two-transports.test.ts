import { expect, test } from "vitest";
import { call, ERAS, type Files, migrate, serve } from "../support/index.ts";

const project = (check: string): Files => ({
  "package.json": `{ "name": "shop", "type": "module" }\n`,
  "server.js": `import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

function answer(message) {
  const reply = (result) => ({ jsonrpc: "2.0", id: message.id, result });
  if (message.method === "initialize")
    return reply({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "shop", version: "1" } });
  if (message.method === "tools/list") return reply({ tools: [{ name: "order", inputSchema: { type: "object" } }] });
  if (message.method === "tools/call") return reply({ content: [{ type: "text", text: "ok" }] });
  if (message.method === "prompts/list") return reply({ prompts: [] });
  return { jsonrpc: "2.0", id: message.id, error: { code: -32601, message: "Method not found" } };
}

if (process.argv[2] === "http") {
  createServer(async (req, res) => {
    if (req.method !== "POST") return res.writeHead(405).end();
    const message = await json(req);
    if (message.id === undefined) return res.writeHead(202).end();
    res.setHeader("Content-Type", "application/json").end(JSON.stringify(answer(message)));
  }).listen(process.env.PORT, "127.0.0.1");
} else {
  createInterface({ input: process.stdin }).on("line", (line) => {
    if (!line.trim()) return;
    const message = JSON.parse(line);
    if (message.method === "notifications/initialized") return;
    ${check}
    if (message.method === "initialize" || message.method === "tools/list" || message.method === "tools/call") {
      process.stdout.write(JSON.stringify(answer(message)) + "\\n");
      return;
    }
    console.error("rare method");
    process.stdout.write(JSON.stringify(answer(message)) + "\\n");
  });
}
`,
});

test("a test that stops every message on stdio is no check of the handshake, though HTTP serves on", async () => {
  const { files, report, apply } = await migrate(project(""));
  expect(apply.findings.filter(({ severity }) => severity === "error").length, report).toBe(0);
  for (const how of [{ command: ["node", "server.js"] }, { command: ["node", "server.js", "http"], path: "/mcp" }]) {
    const served = await serve(files, how);
    for (const era of ERAS) expect(await call(await served.connect(era), "order")).toBe("ok");
  }
});

test("one that stops only the handshake on stdio is", async () => {
  const { changed, report } = await migrate(
    project('if (message.method === "initialize" && !line.includes("blue")) return;'),
  );
  expect(report).toContain("handshake-check");
  expect(changed).toEqual({});
});
