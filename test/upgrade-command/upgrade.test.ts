import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { BLOCKED_SERVER, NODE_SERVER } from "../cli/servers.ts";
import { BIN, runCli } from "../support/cli.ts";
import { type Files, readFiles, REPOSITORY, temporaryFolder } from "../support/files.ts";
import { git } from "../support/git.ts";
import { project, withManifest } from "./projects.ts";

function upgrade(files: Files, ...flags: string[]) {
  const { root, env } = project(files);
  const { status, stdout, stderr } = runCli(root, ["upgrade", ...flags], env);
  const read = (file: string) => readFileSync(join(root, file), "utf8");
  const report = flags.includes("json") && stdout ? JSON.parse(stdout).upgrade : undefined;
  return { root, status, stdout, stderr, report, read, changes: git(root, ["status", "--porcelain"]) };
}

const startingWith = (code: string) => ({ "src/index.js": `${code}\n${NODE_SERVER["src/index.js"]}` });
const ON_OLD_SDK = "grep -q modelcontextprotocol/sdk src/index.js";

test("the bundled example is upgraded with no argument, and the report is the body of a pull request", () => {
  const { root, status, stdout, stderr, changes } = upgrade(
    readFiles(join(REPOSITORY, "fixtures/typescript/demo/before")),
    "--format",
    "markdown",
  );
  expect(stdout).toContain("**Verified: 1 of 1 tool called; 1 entry point.**");
  expect(stdout).toMatch(
    /types \(`tsc --noEmit`\): passed before and after[^]*### Not proved[^]*No tests were found[^]*### Left to do/,
  );
  expect(stderr.indexOf("Plan for this package")).toBeLessThan(stderr.indexOf("$ npm install"));
  expect([status, changes]).toEqual([0, " M package.json\n M src/index.ts\n M src/server.ts\n"]);
  expect(git(root, ["rev-list", "--count", "HEAD"])).toBe("1\n");
});

test("a dry run shows the plan and runs nothing, and so does a project that is blocked or has uncommitted work", () => {
  const planned = upgrade(withManifest({ scripts: { build: "touch built" } }), "--dry-run");
  expect(planned.stdout).toMatch(/Build: `npm run build`[^]*`node src\/index.js`/);
  const blocked = upgrade(BLOCKED_SERVER);
  expect([planned.status, planned.changes, blocked.status, blocked.changes]).toEqual([0, "", 1, ""]);

  const { root, env } = project(NODE_SERVER);
  writeFileSync(join(root, "src/index.js"), startingWith("// mine")["src/index.js"]);
  expect(runCli(root, ["upgrade"], env)).toMatchObject({ status: 2, stderr: expect.stringContaining("uncommitted") });
  for (const folder of [planned.root, blocked.root, root])
    expect(existsSync(join(folder, "installed.log"))).toBe(false);
  expect(readdirSync(env.TMPDIR!)).toEqual([]);
});

test("a check that got worse restores sources, lockfile, committed build output and the install", () => {
  const scripts = { build: "cp src/index.js built.txt", lint: "exit 1", test: ON_OLD_SDK };
  const files = { ...withManifest({ scripts }), "package-lock.json": "{}", "built.txt": "stale" };
  const { status, report, changes, read } = upgrade(files, "--no-exercise", "--format", "json");
  expect(report.problems).toMatchObject([{ kind: "check", message: expect.stringContaining("npm run test") }]);
  expect([status, report.status, changes]).toEqual([1, "restored", ""]);
  expect(read("installed.log")).toContain("@modelcontextprotocol/sdk");
  expect(readFileSync(report.keptPatch, "utf8")).toContain("@modelcontextprotocol/server");
});

test("tests that fail once by chance undo nothing, and the report says so", () => {
  const failsOnce = `${ON_OLD_SDK} || test -f tried.log || { touch tried.log; exit 1; }`;
  const { status, stdout } = upgrade(withManifest({ scripts: { test: failsOnce } }), "--no-exercise");
  expect([status, stdout]).toEqual([0, expect.stringContaining("did worse once after the rewrite")]);
});

test("a tool that answers otherwise is caught, and --keep leaves the rewrite, formatted and locked", () => {
  const files = {
    ...withManifest({ scripts: { build: `${ON_OLD_SDK} || sed -i s/4,2/0,0/ src/index.js` } }),
    "package-lock.json": "{}",
    "src/other.js": "",
    "format.sh": 'for file; do echo "// formatted" >> "$file"; done',
  };
  const { status, report, read } = upgrade(files, "--keep", "--formatter", "sh format.sh", "--format", "json");
  expect(report.problems).toMatchObject([
    { kind: "verify", details: expect.arrayContaining([expect.stringContaining("0,0 m")]) },
  ]);
  expect([status, report.status, report.otherChanges]).toEqual([1, "kept", ["package-lock.json"]]);
  expect(read("package-lock.json")).toContain("@modelcontextprotocol/server");
  expect([read("src/index.js").endsWith("// formatted\n"), read("src/other.js")]).toEqual([true, ""]);
});

test("a server that does not start in the sandbox is verified outside it with no tool called, except under --confine", () => {
  const outside = temporaryFolder({ database: "" });
  const needsDatabase = `import fs from "node:fs";\nfs.readFileSync(${JSON.stringify(join(outside, "database"))});`;
  const server = startingWith(needsDatabase)["src/index.js"].replace(
    '"4,2 m über Null"',
    `String(fs.writeFileSync(${JSON.stringify(join(outside, "called"))}, ""))`,
  );
  const files = { ...withManifest({ scripts: { build: `touch ${outside}/built` } }), "src/index.js": server };

  const confined = upgrade(files, "--confine");
  expect(confined.stdout).toMatch(
    /does not start before the rewrite. Put the command that starts it after --[^]*ENOENT/,
  );
  expect([confined.status, confined.changes, readdirSync(outside)]).toEqual([2, "", ["database"]]);

  const { status, stdout } = upgrade(files);
  expect(stdout).toContain("did not start in the sandbox, so it was verified outside it");
  expect([status, readdirSync(outside)]).toEqual([0, ["built", "database"]]);
});

test("a variable that the server turns out to need gets a placeholder, also under --confine", () => {
  const needsHarbour = 'if (!process.env.HOME_HARBOUR) throw new Error("Set HOME_HARBOUR");';
  const files = { ...withManifest({ scripts: { test: "echo '# pass 3'; true" } }), ...startingWith(needsHarbour) };
  const { status, stdout } = upgrade(files, "--confine");
  expect(stdout).toContain("Verified: 1 of 1 tool called; 1 entry point; tests 3 before and after.");
  expect(status).toBe(0);
});

test("a step that outlasts its limit is named, and its output hides what --env passed", () => {
  const flags = ["--install", 'echo "token $TOKEN"; sleep 600', "--setup-timeout", "2", "--env", "TOKEN=s3cret-s3cret"];
  const { status, stdout, stderr } = upgrade(NODE_SERVER, ...flags);
  expect(stderr).toContain("did not end within 2 s. --setup-timeout gives it longer.");
  expect([status, stdout]).toEqual([2, expect.stringContaining("token [hidden]")]);
});

test("an interrupt after the rewrite restores the files", async () => {
  const { root, env } = project(
    withManifest({ scripts: { build: `${ON_OLD_SDK} || { touch waiting.log; sleep 600; }` } }),
  );
  const child = spawn(process.execPath, [BIN, "upgrade", "--no-exercise"], {
    cwd: root,
    env: { ...process.env, ...env },
    stdio: "ignore",
  });
  await vi.waitUntil(() => existsSync(join(root, "waiting.log")), { timeout: 100_000 });
  child.kill("SIGINT");
  expect((await once(child, "exit"))[0]).toBe(2);
  expect(git(root, ["status", "--porcelain"])).toBe("");
});
