import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { git, repository } from "../support/git.ts";
import { readFiles, temporaryFolder } from "../support/index.ts";
import { linkPackages } from "../support/node-packages.ts";
import { startCli } from "./run-cli.ts";

const OLD = { "@modelcontextprotocol/sdk": "^1.20.0", zod: "^3.25.0" };
const NEW = { "@modelcontextprotocol/server": "^2", "zod-to-json-schema": "^3" };

// Zod 3 makes the rewrite create a file, and the greeting comes from the build so that a set-up can change it.
const PROJECT = {
  ".gitignore": "node_modules\nbuild\n",
  "package.json": `${JSON.stringify({ name: "greeter", type: "module", dependencies: OLD }, null, 2)}\n`,
  "package-lock.json": '{ "old": true }\r\n',
  "build/greeting.txt": "Hello",
  "index.js": `import { readFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const greeting = readFileSync("build/greeting.txt", "utf8");
const server = new McpServer({ name: "greeter", version: "1.0.0" });
server.tool("greet", { name: z.string() }, ({ name }) => ({ content: [{ type: "text", text: greeting + name }] }));
await server.connect(new StdioServerTransport());
`,
  "setup.cjs": `const fs = require("node:fs");
fs.writeFileSync("package-lock.json", "new");
fs.writeFileSync("yarn.lock", "new");
if (process.argv[2] === "fail") process.exit(7);
if (process.argv[2] === "change") fs.writeFileSync("build/greeting.txt", "Goodbye");
if (process.argv[2] === "build") fs.writeFileSync("build/greeting.txt", "Hello");
if (process.argv[2] === "remove") fs.rmSync("build/greeting.txt");
if (process.argv[2] === "hang") setInterval(() => fs.writeFileSync("build/waiting", ""), 20);
`,
};

function project(files: Record<string, string> = {}): string {
  const root = repository({ ...PROJECT, ...files });
  linkPackages(root, { "package.json": JSON.stringify({ dependencies: { ...OLD, ...NEW } }) });
  return root;
}

function applyVerify(root: string, setup: string, ...flags: string[]) {
  const args = ["--setup", `node setup.cjs ${setup}`, "--call", 'greet={"name":"Ann"}', ...flags];
  return startCli(root, ["apply", ".", "--verify", ...args, "--", "node", "index.js"], { TMPDIR: temporaryFolder() });
}

const status = (root: string): string => git(root, ["status", "--porcelain"]);

test("a fresh clone is set up first, and a rewrite that passes stays, with what the set-up wrote", async () => {
  const root = project();
  rmSync(join(root, "build/greeting.txt"));
  const { status: exit, stdout } = await applyVerify(root, "build");
  expect(stdout).toMatch(/pass {2}unchanged[^]*Verified: the server serves 2026-07-28 and 2025 clients/);
  expect(exit).toBe(0);
  expect(readFiles(root)).toMatchObject({
    "index.js": expect.stringContaining("connectEitherEra"),
    "package-lock.json": "new",
  });
});

test("a failed check exits 1, restores the tree and keeps a patch that applies", async () => {
  const root = project();
  const { status: exit, stdout, stderr } = await applyVerify(root, "change", "--format", "json");
  const { passed, verification, keptPatch, changes } = JSON.parse(stdout);
  expect({ exit, passed }).toEqual({ exit: 1, passed: false });
  expect(verification.checks.at(-1).details).toEqual([expect.stringContaining('was "HelloAnn", and is "GoodbyeAnn"')]);
  expect(changes).toContainEqual(expect.objectContaining({ created: true }));
  expect(status(root)).toBe("");
  expect(stderr).toMatch(/Run it again.*\n {2}node setup\.cjs change/);

  git(root, ["apply", keptPatch]);
  expect(readFileSync(join(root, "index.js"), "utf8")).toContain("connectEitherEra");
});

test.each([
  ["a failed set-up", "fail", "The set-up exited with code 7."],
  ["a server that no longer starts", "remove", "ENOENT"],
])("%s exits 2 and restores the tree", async (_name, setup, message) => {
  const root = project();
  const { status: exit, stderr } = await applyVerify(root, setup);
  expect(stderr).toContain(message);
  expect(stderr).toContain("The rewrite is undone");
  expect(exit).toBe(2);
  expect(status(root)).toBe("");
});

test("Ctrl-C during the set-up restores the tree", async () => {
  const root = project();
  const run = applyVerify(root, "hang");
  await vi.waitUntil(() => existsSync(join(root, "build/waiting")), { timeout: 100_000 });
  expect(status(root)).toContain("index.js");
  run.interrupt();
  expect(await run).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Interrupted.\nThe rewrite is undone"),
  });
  expect(status(root)).toBe("");
});

test("a server that does not start beforehand is not rewritten", async () => {
  const root = project({ "index.js": PROJECT["index.js"].replace("greeting.txt", "missing.txt") });
  const { status: exit, stderr } = await applyVerify(root, "succeed");
  expect(stderr).toMatch(/No client can use the server[^]*missing\.txt/);
  expect(stderr).toContain("Running the set-up.");
  expect(exit).toBe(2);
  expect(status(root)).not.toMatch(/index\.js|package\.json/);
});

test.each([
  [["--setup", "npm install"], "option '--setup' needs --verify"],
  [["--verify", "--dry-run", "--", "node", "index.js"], "cannot be used with option '--dry-run'"],
  [["--verify", "--url", "http://127.0.0.1:1/mcp"], "would not see the rewrite"],
])("apply %j is turned down", async (args, message) => {
  const root = project();
  expect(await startCli(root, ["apply", ...args])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
  expect(status(root)).toBe("");
});
