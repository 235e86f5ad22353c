import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../hosting/project.ts";
import { call, ERAS, migrate, readFiles, REPOSITORY, serve, temporaryFolder, typeErrors } from "../support/index.ts";

const DEMO = readFiles(join(REPOSITORY, "fixtures/typescript/demo/before"));

function jscodeshift(cwd, ...flags) {
  const cli = join(REPOSITORY, "node_modules/jscodeshift/bin/jscodeshift.js");
  const args = [cli, "-t", join(REPOSITORY, "transforms/jscodeshift.cjs"), ...flags, "."];
  const env = { ...process.env, FORCE_COLOR: "0", TMPDIR: temporaryFolder() };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, env, encoding: "utf8" });
  return { status, output: stdout + stderr, files: readFiles(cwd) };
}

async function sourcesAfterApply(before, options = {}) {
  const { files, changed } = await migrate(before, options);
  expect(Object.keys(changed).toSorted()).toEqual(["package.json", "src/index.ts", "src/server.ts"]);
  return { ...files, "package.json": before["package.json"] };
}

test("it makes the source edits of apply, and prints the change to the manifest once", async () => {
  const { files, output } = jscodeshift(temporaryFolder(DEMO));
  expect(files).toEqual(await sourcesAfterApply(DEMO));
  expect(output.match(/^\+ +"@modelcontextprotocol\/server"/gm)).toHaveLength(1);
  expect(output).toContain("npm install");
});

test("it takes the flags of apply, and keeps a BOM and CRLF", async () => {
  const saved = { ...DEMO, "src/index.ts": `\u{feff}${DEMO["src/index.ts"]!.replaceAll("\n", "\r\n")}` };
  const { files } = jscodeshift(temporaryFolder(saved), "--legacy=drop", "--run-in-band");
  expect(files).toEqual(await sourcesAfterApply(saved, { legacy: "drop" }));
  expect(files["src/index.ts"]).toContain('legacy: "reject"');
});

test("a process that starts after another has written still follows the first plan", async () => {
  const cwd = temporaryFolder(DEMO);
  // jscodeshift forks its workers together. This runner forks one for each file, each after the last has ended.
  const script = `
    const { fork } = require("node:child_process");
    const { readFileSync, writeFileSync } = require("node:fs");
    const path = process.argv[2];
    if (path) {
      require(process.env.ENTRY)({ path, source: readFileSync(path, "utf8") }, { report() {} }, {})
        .then((output) => writeFileSync(path, output));
    } else {
      fork(__filename, ["src/server.ts"]).on("exit", () => fork(__filename, ["src/index.ts"]));
    }`;
  const tools = temporaryFolder({ "runner.cjs": script });
  const env = { ...process.env, TMPDIR: tools, ENTRY: join(REPOSITORY, "transforms/jscodeshift.cjs") };
  spawnSync(process.execPath, [join(tools, "runner.cjs")], { cwd, env });
  expect(readFiles(cwd)).toEqual(await sourcesAfterApply(DEMO));
});

test("it puts what stdio needs in the source, where a later scan proves it right", async () => {
  const before = project(`import { Server } from "node:http";

const server = new McpServer({ name: "desk", version: "1.0.0" });
addTools(server, () => Server.name);
server.server.onclose = () => console.error("closed");
await server.connect(new StdioServerTransport());`);
  const { files: sources } = jscodeshift(temporaryFolder(before));
  const files = { ...sources, "package.json": (await migrate(before)).files["package.json"] };
  expect(Object.keys(sources).toSorted()).toEqual(Object.keys(before).toSorted());
  expect(await typeErrors(files)).toBe("");
  expect(await migrate(files)).toMatchObject({ changed: {}, scan: { findings: [] } });
  const server = await serve(files, { command: ["tsx", "index.ts"] });
  for (const era of ERAS) expect(await call(await server.connect(era), "who")).toBe("Server");
});

test("it refuses a migration that needs a helper file, and writes nothing", () => {
  const onZod3 = { ...DEMO, "package.json": DEMO["package.json"]!.replace("^4.2.0", "^3.25.0") };
  const { status, output, files } = jscodeshift(temporaryFolder(onZod3), "--fail-on-error");
  expect(output).toMatch(/needs the new file .*mcp-migrate apply/);
  expect(files).toEqual(onZod3);
  expect(status).toBe(1);
});

test("it names a wrong option", () => {
  const { output, files } = jscodeshift(temporaryFolder(DEMO), "--legacy=dorp");
  expect(output).toContain('Did you mean "drop"');
  expect(files).toEqual(DEMO);
});
