import { expect, test } from "vitest";
import { Snapshot } from "../../src/core/snapshot.ts";
import { packageGroups } from "../../src/typescript/manifest/packages.ts";
import { moduleResolver } from "../../src/typescript/program/resolve-module.ts";
import { type Files, migrate } from "../support/index.ts";

const application = (page: string): Files => ({
  "package.json": JSON.stringify({ type: "module", dependencies: { "@modelcontextprotocol/sdk": "^1.25.0" } }),
  "jsconfig.json": JSON.stringify({ compilerOptions: { paths: { "@/*": ["./*"] } } }),
  "server.js": `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
const server = new McpServer({ name: "tides", version: "1" });
await server.connect(new StdioServerTransport());
`,
  "main.js": 'import "./server.js";\nimport "./guard.js";\n',
  "guard.js": "",
  "client.js": `import { Client } from "@modelcontextprotocol/sdk/client/index.js";
export const client = new Client({ name: "shop", version: "1" });
`,
  "page.js": `import { client } from "./client.js";\nimport { show } from "./show.js";\n${page}\n`,
  "show.js": "export const show = (given) => given;\n",
  "mcp/names.js": 'export const title = "Tides";\n',
  "menu.js": 'import { title } from "@/mcp/names.js";\n',
});

test("what the importers of a server import is read, and the application around a client is not", () => {
  const snapshot = Snapshot.of(application(""));
  expect(packageGroups(snapshot, moduleResolver(snapshot))).toMatchObject([
    { selected: ["server.js", "main.js", "guard.js", "client.js", "page.js"], distant: ["show.js"] },
  ]);
});

const READ = `import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
export const read = (client) => client.callTool({ name: "height" }, CallToolResultSchema);
`;

test.each([
  ["show({ client });", false],
  ["const held = { client };\nshow(held);", false],
  ["show({});", true],
])("a client is followed through files that know nothing of the SDK: %s", async (page, isMoved) => {
  const files = { ...application(page), "read.js": READ };
  files["show.js"] = 'import { pass } from "./pass.js";\nexport const show = (given) => pass(given.client);\n';
  const { changed } = await migrate({
    ...files,
    "pass.js": "export let pass;\nexport const setPass = (to) => (pass = to);\n",
    "wire.js": 'import { read } from "./read.js";\nimport { setPass } from "./pass.js";\nsetPass(read);\n',
  });
  // Client code stays on the old SDK, with the schemas that it is written in.
  expect(["server.js" in changed, "read.js" in changed]).toEqual([true, isMoved]);
});
