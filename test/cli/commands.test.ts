import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { RULE_IDS } from "../../src/core/finding.ts";
import { runCli } from "../support/cli.ts";
import { readFiles, REPOSITORY, temporaryFolder, writeFiles } from "../support/files.ts";
import { git, repository } from "../support/git.ts";
import { BLOCKED_SERVER, NODE_SERVER } from "./servers.ts";

test("scan fails, apply migrates, and scan passes", () => {
  const cwd = repository(NODE_SERVER);
  const scanned = runCli(cwd, ["scan"]);
  expect(scanned).toMatchObject({ status: 1, stderr: "", stdout: expect.stringContaining("apply migrates it") });
  expect(scanned.stdout).not.toContain("\u001B");
  expect(readFiles(cwd)).toEqual(NODE_SERVER);

  expect(runCli(cwd, ["apply"])).toMatchObject({ status: 0, stdout: expect.stringContaining("npm install") });
  expect(runCli(cwd, ["scan"])).toMatchObject({ status: 0, stdout: expect.stringContaining("Package tides: ready") });
});

test("a dry run prints just the patch that apply would make", () => {
  const [patched, applied] = [repository(NODE_SERVER), temporaryFolder(NODE_SERVER)];
  const { status, stdout, stderr } = runCli(patched, ["apply", "--dry-run"]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringContaining("Would fix") });
  expect(readFiles(patched)).toEqual(NODE_SERVER);

  git(patched, ["apply"], stdout);
  runCli(applied, ["apply", "--force"]);
  expect(readFiles(patched)).toEqual(readFiles(applied));
});

test("a baseline passes after lines move, and fails on one more session lookup", () => {
  const cwd = temporaryFolder(BLOCKED_SERVER);
  const gate = (...flags: string[]) => runCli(cwd, ["scan", "--baseline", "known.json", ...flags]).status;
  expect(gate("--update-baseline")).toBe(0);

  const moved = `// Moved.\n\n${BLOCKED_SERVER["index.js"]}`;
  writeFiles(cwd, { "index.js": moved });
  expect(gate()).toBe(0);
  writeFiles(cwd, { "index.js": moved.replace("entries.set", "if (!entries.has(ctx.sessionId)) entries.set") });
  expect(gate()).toBe(1);
});

test("--output takes the report, without colour, and --fail-on sets the exit code", () => {
  const cwd = temporaryFolder(BLOCKED_SERVER);
  const result = runCli(cwd, ["scan", "--output", "out/report.txt", "--fail-on", "never"], { FORCE_COLOR: "1" });
  expect(result).toMatchObject({ status: 0, stdout: "" });
  expect(readFiles(cwd)["out/report.txt"]).toContain("\n1. Blocked by state that belongs to a session\n");
});

test("apply writes nothing if its report could not be saved", () => {
  const cwd = repository(NODE_SERVER);
  expect(runCli(cwd, ["apply", "--output", "src"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Cannot write src"),
  });
  expect(readFiles(cwd)).toEqual(NODE_SERVER);
});

test.each([
  [["scan"], "No source file or manifest was found"],
  [["scan", "nowhere"], "Cannot read nowhere"],
  [["scan", "--formt", "json"], "Did you mean --format?"],
  [["scan", "--legacy", "yes"], "Allowed choices are auto, keep, drop"],
  [["apply", "--cache-ttl", "1s"], "must be a whole number"],
  [["apply", "--recover", "--dry-run"], "cannot be used with"],
  [["scna"], "Did you mean scan?"],
  [["explain", "sesion-id"], 'Did you mean "session-id"?'],
  [[], "Usage: mcp-migrate"],
])("%j exits 2", (args, message) => {
  expect(runCli(temporaryFolder(), args)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

describe("the quick commands", () => {
  test("--version is the package's", () => {
    const { version } = JSON.parse(readFileSync(join(REPOSITORY, "package.json"), "utf8"));
    expect(runCli(REPOSITORY, ["--version"])).toMatchObject({ status: 0, stdout: `${version}\n` });
  });

  test("explain lists every rule, and shows one", () => {
    expect(runCli(REPOSITORY, ["explain"]).stdout.match(/^[a-z-]+(?= {2})/gm)).toEqual(RULE_IDS);
    expect(runCli(REPOSITORY, ["explain", "session-store"]).stdout).toMatch(/Before \(.*After:.*Specification: https/s);
  });

  test.each(["scan", "apply"])("the manual has every flag of %s", (command) => {
    const manual = ["cli.md", "verify.md"].map((page) => readFileSync(join(REPOSITORY, "docs", page), "utf8")).join("");
    const flags = runCli(REPOSITORY, [command, "--help"]).stdout.match(/--[a-z-]+/g) ?? [];
    expect(flags).toContain("--legacy");
    expect(flags.filter((flag) => flag !== "--help" && !manual.includes(flag))).toEqual([]);
  });
});

test("--rule limits the report and the gate, and --also writes another format", () => {
  const cwd = temporaryFolder(BLOCKED_SERVER);
  const { status, stdout } = runCli(cwd, ["scan", "--rule", "session-store", "--also", "json=out.json"]);
  expect([status, stdout.match(/error\[[\w-]+\]/g)]).toEqual([1, ["error[session-store]"]]);
  expect(JSON.parse(readFiles(cwd)["out.json"]).summary.errors).toBe(1);
  expect(runCli(cwd, ["scan", "--rule", "cors-headers"]).status).toBe(0);
  expect(runCli(cwd, ["scan", "--rule", "sesion-id"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("session-id"),
  });
});
