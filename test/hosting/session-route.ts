import { expect } from "vitest";
import { ERAS, type Files, migrate } from "../support/index.ts";
import { answersTo, serveTogether } from "../support/many-servers.ts";
import { MANIFEST } from "./project.ts";

/** The code for each place of a server with sessions. All but `top` and `middleware` see the caller's `key`. */
export interface Parts {
  top?: string;
  factory?: string;
  tool?: string;
  /** What the tool answers. */
  says?: string;
  middleware?: string;
  route?: string;
  /** May declare `given`, which the factory gets. */
  handshake?: string;
  /** Sees `made`, the id of the new session. */
  opened?: string;
  /** Sees `server`. */
  built?: string;
  /** Runs for every request, just before it is handed on. */
  each?: string;
  serve?: string;
  /** Runs for a request that has found its session, before the code that hands on every request. */
  session?: string;
}

export function sessionRoute(parts: Parts): Files {
  const { top = "", factory = "", tool = "", says = "key", middleware = "", route = "" } = parts;
  const { handshake = "", built = "", each = "", session = "", opened } = parts;
  const { serve = "await transport.handleRequest(req, res, req.body);" } = parts;
  const hook = opened ? `{\ntransports.set(made, transport);\n${opened}\n}` : "transports.set(made, transport)";
  const given = handshake.includes("const given") ? ", given" : "";
  return {
    "package.json": JSON.stringify(MANIFEST),
    "index.js": `import { randomUUID } from "node:crypto";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { isInitializeRequest } from "@modelcontextprotocol/sdk/types.js";
import express from "express";

${top}
function buildServer(key${given}) {
  const server = new McpServer({ name: "desk", version: "1.0.0" });
  ${factory}
  server.registerTool("who", {}, async (${/\bextra\b/.test(tool + says) ? "extra" : ""}) => {
    ${tool}
    return { content: [{ type: "text", text: String(${says}) }] };
  });
  return server;
}

const transports = new Map();
const app = express();
app.use(express.json());
${middleware}
app.post("/mcp", async (req, res) => {
  const id = req.get("mcp-session-id");
  const key = req.get("x-key");
  ${route}
  let transport = transports.get(id);
  ${session && `if (transport) {\n${session}\n} else `}if (!transport) {
    if (!isInitializeRequest(req.body)) return res.status(400).end();
    ${handshake}
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => ${hook},
    });
    const server = buildServer(key${given});
    ${built}
    await server.connect(transport);
  }
  ${each}
  ${serve}
});
export const listener = app.listen(0, "127.0.0.1");
`,
  };
}

/** Migrates each server, and compares what a friend and a stranger get from three calls, before and in both eras. */
export async function expectSameAnswers(servers: Record<string, Parts>): Promise<void> {
  const projects: Files[] = [];
  for (const [name, parts] of Object.entries(servers)) {
    const { files, apply } = await migrate(sessionRoute(parts));
    expect(apply.findings, name).toEqual([]);
    projects.push(sessionRoute(parts), files);
  }
  const urls = await serveTogether(projects);
  for (const [index, name] of Object.keys(servers).entries()) {
    for (const key of ["ann", "eve"]) {
      const before = await answersTo(urls[2 * index]!, "legacy", { "x-key": key }, "who", 3);
      if (key === "ann") expect(before, name).toHaveLength(3);
      for (const era of ERAS)
        expect(await answersTo(urls[2 * index + 1]!, era, { "x-key": key }, "who", 3), name).toEqual(before);
    }
  }
}
