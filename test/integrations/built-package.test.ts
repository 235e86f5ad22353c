import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { REPOSITORY } from "../support/files.ts";
import { fixtureNames, FIXTURES, readCase } from "../support/fixture.ts";
import { readFiles, temporaryFolder } from "../support/index.ts";
import { describeReports } from "../support/migrate.ts";

// The other tests run the sources on the whole compiler. The package is bundled, and has only a part of it.
const entry = pathToFileURL(createRequire(import.meta.url).resolve("mcp-migrate")).href;
const built: typeof import("../../src/index.ts") = await import(entry);

test.each(fixtureNames())("the built package gives the recorded output of %s", async (name) => {
  const folder = join(FIXTURES, name);
  const before = readFiles(join(folder, "before"));
  const cwd = temporaryFolder(before);
  const options = { ...readCase(folder).options, cwd };
  const report = describeReports(await built.scan(options), await built.apply({ ...options, force: true }));
  expect(readFiles(cwd)).toEqual({ ...before, ...readFiles(join(folder, "after")) });
  expect(report).toBe(readFileSync(join(folder, "report.txt"), "utf8"));
});

test("the command prints the same patch under a version of Node that the build has no compiled code for", () => {
  const home = temporaryFolder({});
  for (const name of ["bin", "dist", "package.json"]) {
    cpSync(join(REPOSITORY, name), join(home, name), { recursive: true, filter: (path) => !path.endsWith(".cache") });
  }
  const cwd = temporaryFolder(readFiles(join(FIXTURES, "typescript/demo/before")));
  const args = ["apply", "--dry-run"];
  const plain = spawnSync(process.execPath, [join(home, "bin/mcp-migrate.js"), ...args], { cwd, encoding: "utf8" });
  expect(plain.stdout).toContain("createMcpHandler");
  expect(plain.stdout).toBe(runCli(cwd, args).stdout);
});
