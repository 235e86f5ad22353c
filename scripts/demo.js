// Upgrades a copy of the bundled example, and shows each step.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const BIN = resolve("bin/mcp-migrate.js");
const cwd = mkdtempSync(join(tmpdir(), "mcp-migrate-demo-"));
cpSync("fixtures/typescript/demo/before", cwd, { recursive: true });

function git(...args) {
  execFileSync(
    "git",
    ["-c", "user.name=demo", "-c", "user.email=demo@localhost", "-c", "commit.gpgsign=false", ...args],
    { cwd, stdio: "inherit" },
  );
}

git("init", "--quiet");
git("add", "--all");
git("commit", "--quiet", "--message", "The example");

function show(args, expectedStatus) {
  console.log(`\n$ mcp-migrate ${args.join(" ")}\n`);
  const { status } = spawnSync(process.execPath, [BIN, ...args], { cwd, stdio: "inherit" });
  if (status === expectedStatus) return;
  console.error(`The demo expected exit code ${expectedStatus}, and got ${status}.`);
  process.exit(1);
}

show(["scan"], 1);
show(["upgrade"], 0);
git("--no-pager", "diff");
console.log(`\nThe migrated copy is in ${cwd}`);
