import { execFileSync } from "node:child_process";
import type { Client } from "@modelcontextprotocol/client";
import { expect } from "vitest";
import type { Options } from "../../src/engine/options.ts";
import { type Files, migrate, type Migrated, serve, type Served } from "../support/index.ts";
import type { ClientOptions, ServeOptions } from "../support/serve.ts";

export const MCP_1 = "mcp>=1.28,<2";
export const FASTMCP_2 = "fastmcp>=2.12,<3";
export const FASTMCP_3 = "fastmcp>=3.4,<4";
export const STDIO = { command: ["python", "server.py"] };
export const HTTP = { ...STDIO, path: "/mcp", instances: 1 };

export const HIGH_LEVEL = `from mcp.server.fastmcp import Context, FastMCP

mcp = FastMCP("shop")
`;
export const LOW_LEVEL = `from mcp.server import Server

server = Server("shop")

@server.list_tools()
async def list_tools():
    return []
`;
export const STANDALONE = `from fastmcp import Context, FastMCP

mcp = FastMCP("shop")
`;

export function project(server: string, requirement = MCP_1, others: Files = {}): Files {
  return { "requirements.txt": `${requirement}\n`, "server.py": server, ...others };
}

export const uvLock = (name: string, version: string): Files => ({
  "uv.lock": `[[package]]\nname = "${name}"\nversion = "${version}"\n`,
});

/** Tree-sitter and the strict parser both accept some code that CPython does not. */
export function expectPython(files: Files): void {
  const sources = Object.entries(files).filter(([path]) => path.endsWith(".py"));
  const compile = "import json, sys\nfor path, text in json.load(sys.stdin.buffer): compile(text, path, 'exec')";
  if (sources.length > 0)
    execFileSync(process.env.PYTHON ?? "python3", ["-I", "-S", "-c", compile], { input: JSON.stringify(sources) });
}

export function reasonsOf({ scan }: Migrated): string[] {
  const refusals = scan.packages.flatMap(({ entryPoints }) => entryPoints.flatMap((entry) => entry.refusals));
  return [...new Set(refusals.map(({ reason }) => reason))];
}

export function notesOf({ apply }: Migrated): string {
  return apply.packages.flatMap(({ notes }) => notes).join("\n");
}

/** Migrates a project that must leave no error behind. */
export async function ported(before: Files, options?: Options): Promise<Migrated> {
  const result = await migrate(before, options);
  expect(reasonsOf(result)).toEqual([]);
  expect(result.apply.findings.filter(({ severity }) => severity === "error")).toEqual([]);
  expectPython(result.changed);
  return result;
}

export async function servePorted(before: Files, how: ServeOptions, options?: Options): Promise<Served> {
  return serve((await ported(before, options)).files, how);
}

/** Asserts that both eras see of the rewritten server what a 2025 client saw of the old one, and returns that. */
export async function expectUnchanged<Seen>(
  before: Files,
  how: ServeOptions,
  look: (client: Client) => Promise<Seen>,
  asWhom?: ClientOptions,
): Promise<Seen> {
  const [old, rewritten] = await Promise.all([serve(before, how), servePorted(before, how)]);
  const [expected, legacy, modern] = await Promise.all(
    [old.connect("legacy", asWhom), rewritten.connect("legacy", asWhom), rewritten.connect("modern", asWhom)].map(
      (client) => client.then(look),
    ),
  );
  expect(legacy, "a 2025 client").toEqual(expected);
  expect(modern, "a 2026-07-28 client").toEqual(expected);
  return expected!;
}
