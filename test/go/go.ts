import { execFile, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect } from "vitest";
import { type Files, migrate, readFiles, serve, temporaryFolder } from "../support/index.ts";

export const hasGo = spawnSync("go", ["version"]).status === 0;

export const project = (name: string): Files => readFiles(join(import.meta.dirname, "projects", name));

async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  const env = { ...process.env, CGO_ENABLED: "0", GOWORK: "off" };
  return (await promisify(execFile)(command, args, { cwd, env })).stdout;
}

/** Migrates a project and builds its commands, once for all the tests that start them. */
export function migratedCommands(name: string) {
  const binaries = mkdtempSync(join(tmpdir(), "mcp-migrate-go-"));
  afterAll(() => rmSync(binaries, { recursive: true, force: true }));
  let built: Promise<void> | undefined;

  async function build(): Promise<void> {
    const { files, apply } = await migrate(project(name));
    expect(apply.passed).toBe(true);
    expect((await migrate(files)).changed).toEqual({});
    const cwd = temporaryFolder(files);
    expect(await run(cwd, "gofmt", "-d", ".")).toBe("");
    await run(cwd, "go", "mod", "tidy");
    await run(cwd, "go", "build", "-ldflags=-s -w", "-o", binaries, "./...");
    await run(cwd, "go", "vet", "./...");
  }

  return async (command: string, path?: string) => {
    await (built ??= build());
    return serve({}, { command: [join(binaries, command)], path });
  };
}
