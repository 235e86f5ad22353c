// Scans a server of each of the main languages with the built command, and saves the code that V8 compiled for that.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { loadCommand } from "../dist/launch.cjs";

const SAMPLES = ["fixtures/typescript/demo/before", "fixtures/python/mcp-high-level-http/before"];

const { main, cache } = loadCommand(true);
const folder = mkdtempSync(join(tmpdir(), "mcp-migrate-warm-up-"));
try {
  SAMPLES.forEach((sample, index) => cpSync(sample, join(folder, String(index)), { recursive: true }));
  await main(["node", "mcp-migrate", "scan", "--no-config", folder]);
} finally {
  rmSync(folder, { recursive: true });
}
cache.save();
// The samples have findings, which is exit code 1.
if (process.exitCode === 1) process.exitCode = 0;
