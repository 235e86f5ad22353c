import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Files } from "./files.ts";

/** Each has its requirements in python/. */
const ENVIRONMENTS = ["mcp1", "mcp2", "fastmcp2", "fastmcp4"] as const;
export type PythonEnvironment = (typeof ENVIRONMENTS)[number];

/** Outside node_modules, which `npm ci` empties. Every checkout shares it. */
export const CACHE =
  process.env.MCP_MIGRATE_TEST_CACHE ??
  join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "mcp-migrate-tests");
const PYTHON = process.platform === "win32" ? "Scripts/python.exe" : "bin/python";
const run = promisify(execFile);

/** The lowest major version that a manifest or a script header allows. */
function floorOf(name: string, files: Files): number | undefined {
  const requirement = new RegExp(
    String.raw`(?:^|["'])\s*${name}(?:\[.*?\])?\s*(?:=\s*(?:\{.*?)?["']|\(|<[\d.]+,)?\s*(?:>=?|==|~=|\^)\s*(\d+)`,
    "m",
  );
  const floors = Object.values(files).flatMap((text) => requirement.exec(text)?.[1] ?? []);
  return floors.length > 0 ? Math.min(...floors.map(Number)) : undefined;
}

/** Goes by the floor of the requirement, so a project whose code moved without its manifest fails to start. */
export function environmentFor(files: Files): PythonEnvironment {
  const fastmcp = floorOf("fastmcp", files);
  if (fastmcp !== undefined) return fastmcp >= 4 ? "fastmcp4" : fastmcp === 3 ? "mcp1" : "fastmcp2";
  return (floorOf("mcp", files) ?? 1) >= 2 ? "mcp2" : "mcp1";
}

export const requirementsOf = (name: PythonEnvironment): string => join(import.meta.dirname, "python", `${name}.txt`);

function homeOf(name: PythonEnvironment): string {
  const digest = createHash("sha256")
    .update(readFileSync(requirementsOf(name)))
    .digest("hex")
    .slice(0, 8);
  return join(CACHE, `${name}-${digest}`);
}

export function pythonOf(name: PythonEnvironment): string {
  return join(homeOf(name), PYTHON);
}

async function create(name: PythonEnvironment): Promise<void> {
  const staged = mkdtempSync(join(CACHE, "staged-"));
  try {
    await run(process.env.PYTHON ?? "python3", ["-m", "venv", staged]);
    await run(join(staged, PYTHON), ["-m", "pip", "install", "--quiet", "--no-compile", "-r", requirementsOf(name)]);
    await rename(staged, homeOf(name));
  } finally {
    await rm(staged, { recursive: true, force: true });
  }
}

/** Vitest runs this before any test. */
export async function setup(): Promise<void> {
  mkdirSync(CACHE, { recursive: true });
  await Promise.all(ENVIRONMENTS.filter((name) => !existsSync(homeOf(name))).map(create));
}
