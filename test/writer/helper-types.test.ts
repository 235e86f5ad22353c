import { expect, test } from "vitest";
import { Snapshot } from "../../src/core/snapshot.ts";
import { parseSource } from "../../src/typescript/program/parse.ts";
import { withHelperFile } from "../../src/typescript/writer/helper-file.ts";
import { helperParts } from "../../src/typescript/writer/helper-parts.ts";
import { typeErrors } from "../support/index.ts";

const PACKAGES = ["@modelcontextprotocol/server", "@modelcontextprotocol/node", "@types/node", "zod-to-json-schema"];

const STRICTEST = {
  strict: true,
  exactOptionalPropertyTypes: true,
  noUncheckedIndexedAccess: true,
  noPropertyAccessFromIndexSignature: true,
  noImplicitOverride: true,
  noImplicitReturns: true,
  noFallthroughCasesInSwitch: true,
  noUnusedLocals: true,
  noUnusedParameters: true,
  verbatimModuleSyntax: true,
  erasableSyntaxOnly: true,
  declaration: true,
};

function wholeHelperFile() {
  const parse = (path, text) => parseSource(path, text).tree;
  const exported = helperParts().filter(({ statements }) => statements[0].getText().startsWith("export"));
  const names = exported.map(({ name }) => name);
  return withHelperFile(Snapshot.of({}), "mcp-compat.ts", parse("a.ts", ""), names, parse).read("mcp-compat.ts");
}

test.each([
  ["every strict option", "module", { ...STRICTEST, target: "ES2022" }],
  ["no strict option, CommonJS and an old target", "commonjs", { strict: false, target: "ES2017" }],
])("the whole helper file compiles with %s", async (_, type, options) => {
  const dependencies = { ...Object.fromEntries(PACKAGES.map((name) => [name, "*"])), zod: "^4.2.0" };
  const files = {
    "mcp-compat.ts": wholeHelperFile(),
    "package.json": JSON.stringify({ type, dependencies }),
    "tsconfig.json": JSON.stringify({ compilerOptions: { module: "NodeNext", types: ["node"], ...options } }),
  };
  expect(await typeErrors(files)).toBe("");
});
