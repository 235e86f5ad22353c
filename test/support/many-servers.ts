import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { onTestFinished } from "vitest";
import { REVISION } from "../../src/spec/revision.ts";
import { startChild } from "../../src/verify/process/child.ts";
import type { Files } from "./files.ts";
import { call, type Era, install } from "./serve.ts";

const RUNNER = `process.on("unhandledRejection", () => {});
const ports = [];
for (let index = 0; index < Number(process.argv[2]); index += 1) {
  const { listener } = await import(\`./\${index}/index.js\`);
  if (!listener.listening) await new Promise((resolve) => listener.once("listening", resolve));
  ports.push(listener.address().port);
}
console.log(JSON.stringify(ports));`;

/** Runs projects in one process, which costs far less than one each. Each index.js exports its `listener`. */
export async function serveTogether(projects: readonly Files[]): Promise<string[]> {
  const files = projects.flatMap((project, index) =>
    Object.entries(project).map(([path, text]) => [`${index}/${path}`, text]),
  );
  const command = ["node", "runner.mjs", String(projects.length)];
  const child = startChild(install({ ...Object.fromEntries(files), "runner.mjs": RUNNER }, { command }));
  onTestFinished(() => child.stop());
  for await (const line of createInterface({ input: child.stdout }))
    return JSON.parse(line).map((port: number) => `http://127.0.0.1:${port}/mcp`);
  throw new Error(`The servers do not start:\n${child.stderrTail()}`);
}

/** What the official client gets from some calls of a tool. Nothing, if it cannot connect. */
export async function answersTo(
  url: string,
  era: Era,
  headers: Record<string, string>,
  tool: string,
  times = 1,
): Promise<string[]> {
  const mode = era === "modern" ? { pin: REVISION } : "legacy";
  const client = new Client({ name: "caller", version: "1.0.0" }, { versionNegotiation: { mode } });
  const answers: string[] = [];
  try {
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
    while (answers.length < times) answers.push(await call(client, tool));
  } catch {
    // It was turned away at the door.
  }
  await client.close();
  return answers;
}

/** Whether a caller who ignores every refusal gets a tool to answer with a text, inside a session or with none. */
export async function forcesWayIn(
  url: string,
  era: Era,
  headers: Record<string, string>,
  tool: string,
  text: string,
): Promise<boolean> {
  const post = (method: string, params: object, more: Record<string, string>) =>
    fetch(url, {
      method: "POST",
      redirect: "manual",
      headers: {
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
        ...headers,
        ...more,
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    });
  const runs = async (params: object, more: Record<string, string>) =>
    (await (await post("tools/call", { name: tool, arguments: {}, ...params }, more)).text()).includes(text);
  if (era === "modern") {
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": REVISION,
      "io.modelcontextprotocol/clientCapabilities": {},
    };
    return runs({ _meta }, { "mcp-protocol-version": REVISION, "mcp-method": "tools/call", "mcp-name": tool });
  }
  const clientInfo = { name: "caller", version: "1.0.0" };
  const greeting = await post("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo }, {});
  await greeting.text();
  const id = greeting.headers.get("mcp-session-id");
  return (id !== null && (await runs({}, { "mcp-session-id": id }))) || runs({}, {});
}
