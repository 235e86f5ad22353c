import { format } from "prettier";
import { expect, test } from "vitest";
import { stampOf } from "../../src/core/helper-stamp.ts";
import { migrate } from "../support/index.ts";
import { manifest, V1 } from "../upgrade/projects.ts";

const INDEX = `import { McpServer } from "${V1}/server/mcp.js";
import { StdioServerTransport } from "${V1}/server/stdio.js";
import { z } from "zod";
import { height } from "./tides.js";

const server = new McpServer({ name: "tides", version: "1" });
server.tool("height", "The height", { port: z.string() }, ({ port }) => height(port));
await server.connect(new StdioServerTransport());
`;
const TIDES = 'export const height = (text: string) => ({ content: [{ type: "text", text }] });\n';

async function migrated(index, more = {}, rest = {}) {
  const files = { "package.json": manifest({ zod: "^3.25.76" }, rest), "src/index.ts": index, "src/tides.ts": TIDES };
  const { changed } = await migrate({ ...files, ...more });
  return [changed["src/index.ts"], changed["src/mcp-compat.ts"]];
}

const formatted = (text, options) => format(text, { parser: "typescript", ...options });
const NARROW = { printWidth: 70, singleQuote: true, semi: false };

test.each([
  [{ ".prettierrc": JSON.stringify(NARROW) }, NARROW],
  [{ ".prettierrc": "\uFEFFprintWidth: 70\r\nsingleQuote: true\r\nsemi: false\r\n" }, NARROW],
  [{ "prettier.config.js": "export default { printWidth: 70, // not 80\n singleQuote: true, semi: false };" }, NARROW],
  [
    { ".prettierrc": '{ "overrides": [{ "files": "*.{js,ts}", "options": { "printWidth": 60 } }] }' },
    { printWidth: 60 },
  ],
  [
    { ".prettierrc": "{}", ".editorconfig": "[*]\nmax_line_length = 90\n[*.md]\nmax_line_length = 50\n" },
    { printWidth: 90 },
  ],
  [{ "biome.json": '{ "formatter": { "lineWidth": 100, "indentStyle": "tab" } }' }, { printWidth: 100, useTabs: true }],
])("a project that passes its formatter still does: %j", async (configuration, options) => {
  const [index, helper] = await migrated(await formatted(INDEX, options), configuration);
  expect([index, helper]).toEqual([await formatted(index, options), await formatted(helper, options)]);
  expect(stampOf(helper)?.isEdited).not.toBe(true);
});

test("a line that the formatter would change, and the rewrite does not, stays", async () => {
  const odd = "\nconst   odd = [ 1,2 ];\n";
  const [index] = await migrated((await formatted(INDEX)) + odd, { ".prettierrc": "{}" });
  expect(index).toBe((await formatted(index.replace(odd, ""))) + odd);
});

test("without a formatter, only new lines that are too long are broken", async () => {
  const limit = { ".eslintrc.json": '{ "rules": { "max-len": ["error", { "code": 90 }] } }' };
  const odd = "const   odd = [ 1,2 ];";
  const code = (await migrated(`${INDEX}\n${odd}\n`, limit)).join("").split("\n");
  expect(code.filter((line) => line.length > 90 && !/^\s*(\/[/*]|\*)/.test(line))).toEqual([]);
  expect(code).toContain(odd);
});

test("with no settings at all, a new line that outgrows the file is broken, and nothing else", async () => {
  const name = "theServerThatTellsTheHeightOfTheTideAtEveryPortOfTheCoast";
  const [index] = await migrated(INDEX.replace(/server.tool.*/, "").replaceAll(/(?<!\/)\bserver\b/g, name));
  expect(index).toContain(`await connectEitherEra(${name}, new StdioServerTransport(), {\n  serverInfo,\n});`);
  expect(index).toContain('const serverInfo = { name: "tides", version: "1" };');
});

test("a type and a function of the helper share one import", async () => {
  const low = `import { CallToolRequestSchema } from "${V1}/types.js";\n${INDEX}`.replace(
    /server.tool.*/,
    'server.server.setRequestHandler(CallToolRequestSchema, () => height("x"));',
  );
  const [index] = await migrated(low);
  expect(index.match(/.*mcp-compat.*/g)).toEqual([
    'import { type AnyResult, connectEitherEra } from "./mcp-compat.js";',
  ]);
});

test("under the strictest presets the helper is not linted, and files come after packages", async () => {
  const [index, helper] = await migrated(
    `import { height } from "#tides";\n${INDEX.replace(/import . height.*\n/, "")}`,
    { "eslint.config.js": 'export default [perfectionist.configs["recommended-natural"]];' },
    { devDependencies: { "eslint-plugin-perfectionist": "^4.0.0" } },
  );
  expect(index).toMatch(/^import . height.*\n(import.*\n){3}\nimport .*mcp-compat/);
  expect([helper.startsWith("/* eslint-disable "), stampOf(helper)?.isEdited]).toEqual([true, false]);
});

test.each([
  ["eslint-config-harbour", true],
  ["eslint-config-prettier", false],
])("with %s, whether the helper is exempt from ESLint is %s", async (preset, isExempt) => {
  const [, helper] = await migrated(INDEX, { "eslint.config.js": `export { default } from "${preset}";` });
  expect(helper.startsWith("/* eslint-disable ")).toBe(isExempt);
});

test("braces are padded only where the project pads them", async () => {
  const [index, helper] = await migrated(await formatted(INDEX, { bracketSpacing: false }));
  expect(index).toContain("connectEitherEra(server, new StdioServerTransport(), {serverInfo});");
  expect(index + helper).not.toMatch(/\{ \S|\S \}/);
});

test("sorted imports stay sorted, and others stay where they are", async () => {
  const modules = (text) => text.match(/(?<=from ")[^"]+/g).map((module) => module.replace(/.*protocol\//, ""));
  const [sorted] = await migrated(INDEX);
  expect(modules(sorted)).toEqual(["server", "server/stdio", "zod", "./mcp-compat.js", "./tides.js"]);
  const [unsorted] = await migrated(`import { last } from "./zulu.js";\n${INDEX}void last;\n`);
  expect(modules(unsorted).slice(0, 4)).toEqual(["./zulu.js", "server", "server/stdio", "zod"]);
});

test("the helper carries the licence header only if every source does", async () => {
  const header = "/*\n * Copyright 2026 Harbour Ltd\n * SPDX-License-Identifier: MIT\n */\n\n";
  const [, helper] = await migrated(`#!/usr/bin/env node\n${header}${INDEX}`, { "src/tides.ts": header + TIDES });
  expect(helper.startsWith(`${header}//`)).toBe(true);
  expect((await migrated(header + INDEX))[1]).not.toContain("Copyright");
});
