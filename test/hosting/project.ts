import { expect } from "vitest";
import { Case, expectSameServer } from "../support/fixture.ts";
import { type Files, migrate, typeErrors } from "../support/index.ts";

const SDK = "@modelcontextprotocol/sdk";

/** A project imports each of these names if it mentions it. */
const IMPORTS = {
  McpServer: `${SDK}/server/mcp.js`,
  StdioServerTransport: `${SDK}/server/stdio.js`,
  StreamableHTTPServerTransport: `${SDK}/server/streamableHttp.js`,
  WebStandardStreamableHTTPServerTransport: `${SDK}/server/webStandardStreamableHttp.js`,
  SSEServerTransport: `${SDK}/server/sse.js`,
  isInitializeRequest: `${SDK}/types.js`,
  randomUUID: "node:crypto",
  AsyncLocalStorage: "node:async_hooks",
  createServer: "node:http",
  Hono: "hono",
  serve: "@hono/node-server",
  WebSocketServer: "ws",
  buildServer: "./tools.js",
  addTools: "./tools.js",
};

const TOOLS = `import { McpServer } from "${SDK}/server/mcp.js";

export function addTools(server: McpServer, who: () => string = () => "anyone"): void {
  server.registerTool("who", { description: "Names the caller" }, async () => ({
    content: [{ type: "text", text: who() }],
  }));
}

export function buildServer(who?: () => string): McpServer {
  const server = new McpServer({ name: "desk", version: "1.0.0" });
  addTools(server, who);
  return server;
}
`;

export const MANIFEST = {
  name: "desk",
  type: "module",
  dependencies: {
    [SDK]: "^1.25.0",
    "@hono/node-server": "^2.0.0",
    express: "^5.0.0",
    fastify: "^5.0.0",
    hono: "^4.0.0",
    ws: "^8.0.0",
    zod: "^4.2.0",
  },
  devDependencies: { "@types/express": "^5.0.0", "@types/node": "^20.0.0", "@types/ws": "^8.0.0" },
};

const COMPILER_OPTIONS = { target: "ES2022", module: "NodeNext", types: ["node"], strict: true, noUnusedLocals: true };

/** A TypeScript server whose index.ts is `main`. Code that uses `app` without declaring it gets an express app. */
export function project(main: string, others: Files = {}): Files {
  const needsApp = /\bapp\./.test(main) && !/const app\b/.test(main);
  const imports = Object.entries(IMPORTS)
    .filter(([name]) => new RegExp(`(?<![.\\w]|function |const )${name}\\b`).test(main))
    .filter(([name]) => !new RegExp(`(function|const) ${name}\\b|import .*\\b${name}\\b`).test(main))
    .map(([name, module]) => `import { ${name} } from "${module}";\n`)
    .join("");
  const body = needsApp
    ? `import express from "express";\n\nconst app = express();\napp.use(express.json());\n${main}\napp.listen(Number(process.env.PORT), "127.0.0.1");\n`
    : `${main}\n`;
  return {
    "package.json": `${JSON.stringify(MANIFEST, null, 2)}\n`,
    "tsconfig.json": JSON.stringify({ compilerOptions: COMPILER_OPTIONS }),
    "tools.ts": TOOLS,
    "index.ts": imports + body,
    ...others,
  };
}

export const SESSION_CODE = /mcp-session-id|isInitializeRequest|sessionIdGenerator: (?!undefined)/i;

/** Migrates a project, runs it beside the old one, and gives its files. `settings` are those of a case.json. */
export async function expectMigrated(before: Files, settings = {}): Promise<Files> {
  const parsed = Case.parse({ about: "", calls: [{ name: "who" }], instances: 1, ...settings });
  const { files, apply, report } = await migrate(before, parsed.options);
  expect(
    apply.findings.filter(({ severity }) => severity === "error"),
    report,
  ).toEqual([]);
  expect((await migrate(files, parsed.options)).changed, "what a second apply changes").toEqual({});
  expect(await typeErrors(files)).toBe("");
  const serves = parsed.options.legacy === "drop" ? ["modern" as const] : parsed.serves;
  await expectSameServer(before, files, { ...parsed, serves }, ["tsx", "index.ts"]);
  return files;
}

/** Why a project is left alone, as "reason at `the blocking line`". */
export async function refusalOf(before: Files, options = {}): Promise<string> {
  const { changed, scan } = await migrate(before, options);
  expect(changed).toEqual({});
  const [refusal] = scan.packages.flatMap(({ entryPoints }) => entryPoints).flatMap(({ refusals }) => refusals);
  return `${refusal?.reason} at ${before[refusal!.file]!.split("\n")[refusal!.line - 1]!.trim()}`;
}
