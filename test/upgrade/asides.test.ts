import { expect, test } from "vitest";
import { migrate } from "../support/index.ts";
import { manifest, SERVER, V1 } from "./projects.ts";

const STDIO = `import { StdioServerTransport } from "${V1}/server/stdio.js";
${SERVER}await server.connect(new StdioServerTransport());\n`;
const WITH_TASKS = `import { InMemoryTaskStore } from "${V1}/experimental/tasks/stores/in-memory.js";
${STDIO}export const store = new InMemoryTaskStore();\n`;
const REGISTER = 'export function add(server) { server.tool("a", () => ({ content: [] })); }\n';

const beside = (files, rest = {}) => ({
  "package.json": manifest({}, { main: "index.js", ...rest }),
  "index.js": STDIO,
  ...files,
});

test.each([
  ["examples/tasks.js", WITH_TASKS],
  ["test-server.js", WITH_TASKS],
  ["templates/tool.js", `import { McpServer } from "${V1}/server/mcp.js";\nexport function {{name}}() {}`],
])("%s is named, and blocks nothing", async (path, text) => {
  const { files, apply } = await migrate(beside({ [path]: text }));
  expect([files[path], apply.packages[0].verdict]).toEqual([text, "migrates"]);
  expect(apply.findings).toMatchObject([{ file: path, severity: "note" }]);
  expect(JSON.parse(files["package.json"]).devDependencies).toHaveProperty([V1]);
  expect(await migrate(files)).toMatchObject({ changed: {}, scan: { passed: true } });
});

test("an example that can be migrated is", async () => {
  expect((await migrate(beside({ "examples/a.js": STDIO }))).files["examples/a.js"]).not.toContain(V1);
});

test.each([
  ["the manifest starts", beside({ "demo/tasks.js": WITH_TASKS }, { bin: "build/demo/tasks.js" })],
  ["the server imports", beside({ "demo/tasks.js": WITH_TASKS, "index.js": `${STDIO}import "./demo/tasks.js";` })],
  ["the server may load", beside({ "demo/tasks.js": WITH_TASKS, "index.js": `${STDIO}import(process.env.MORE);` })],
  ["is the only server", { "package.json": manifest(), "demo/tasks.js": WITH_TASKS }],
  ["lies among the routes", beside({ "app/demo/route.js": WITH_TASKS })],
])("a file that %s is no example", async (_, files) => {
  expect(await migrate(files)).toMatchObject({ changed: {}, apply: { passed: false } });
});

test.each([
  ['import { add } from "./add.js";', true],
  ['import { add } from "./add.js";\nglobalThis.hooks.push(add);', false],
  ['export * from "./add.js";', false],
])("a registration that nothing calls, behind %s", async (line, passed) => {
  const { apply } = await migrate(beside({ "add.js": REGISTER, "index.js": `${STDIO}${line}` }));
  expect(apply.passed).toBe(passed);
});

test("a stand-in for the old types stays, since it would hide the new ones", async () => {
  const { changed, apply } = await migrate(beside({ "sdk.d.ts": `declare module "${V1}/server/mcp.js";\n` }));
  expect([changed["sdk.d.ts"], apply.passed]).toEqual([undefined, true]);
  expect(apply.packages[0].notes.join()).toContain("sdk.d.ts stands in");
});
