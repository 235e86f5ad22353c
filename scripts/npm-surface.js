// Writes src/spec/npm-surface.json from the SDK packages that are installed here.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import * as v1 from "@modelcontextprotocol/sdk/server/mcp.js";
import * as v1Types from "@modelcontextprotocol/sdk/types.js";
import * as v2 from "@modelcontextprotocol/server";
import { createRequire } from "node:module";
import { ts } from "ts-morph";

const MODULES = [
  "core",
  "express",
  "node",
  "server",
  "server/stdio",
  "server/validators/ajv",
  "server/validators/cf-worker",
  "server-legacy/auth",
  "server-legacy/sse",
].map((name) => `@modelcontextprotocol/${name}`);

const listed = (names) => [...new Set(names)].toSorted((a, b) => (a < b ? -1 : 1)).join(" ");

/** Values and types alike. The packages bundle their declarations, so each lists its exports by name. */
function exportsOf(module) {
  const path = createRequire(import.meta.url)
    .resolve(module)
    .replace(/\.cjs$/, ".d.cts");
  const { statements } = ts.createSourceFile(path, ts.sys.readFile(path), ts.ScriptTarget.Latest);
  return statements
    .filter(ts.isExportDeclaration)
    .flatMap(({ exportClause }) => exportClause.elements.map(({ name }) => name.text));
}

function membersOf(object) {
  if (object === Object.prototype) return [];
  const own = Object.getOwnPropertyNames(object).filter((name) => name !== "constructor");
  return [...own, ...membersOf(Object.getPrototypeOf(object))];
}

export function npmSurface() {
  const servers = [v1, v2].map(({ McpServer }) => new McpServer({ name: "", version: "" }));
  const methods = Object.entries(v1Types).flatMap(([name, schema]) => {
    const [method, ...others] = schema?.shape?.method?.values ?? [];
    return method && others.length === 0 ? [[name, method]] : [];
  });
  return {
    exports: Object.fromEntries(MODULES.map((module) => [module, listed(exportsOf(module))])),
    members: {
      server: listed(servers.flatMap(membersOf)),
      protocol: listed(servers.flatMap(({ server }) => membersOf(server))),
    },
    methodOfSchema: Object.fromEntries(methods),
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  writeFileSync(new URL("../src/spec/npm-surface.json", import.meta.url), `${JSON.stringify(npmSurface(), null, 2)}\n`);
