import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stampOf } from "../../src/core/helper-stamp.ts";
import { project } from "../hosting/project.ts";
import { call, ERAS, migrate, readFiles, REPOSITORY, serve, typeErrors } from "../support/index.ts";

const HELPER = "mcp-compat.js";
const SERVER = "@modelcontextprotocol/server";

/** A project as the first release left it. */
const FIRST = Object.fromEntries(
  Object.entries(readFiles(join(REPOSITORY, "test/writer/first-edition"))).map(([path, text]) => [
    path.replace(/\.txt$/, ""),
    text,
  ]),
);

const faults = ({ findings }) => findings.filter(({ rule }) => rule === "outdated-helper");

async function expectGreets(files) {
  const server = await serve(files, { command: ["node", "index.js"] });
  for (const era of ERAS)
    expect(await call(await server.connect(era, { name: "ann" }), "greet", { greeting: "hello" })).toBe("hello ann");
}

describe("a helper without a stamp", () => {
  test("passes the gate, is reported, and is written anew below its licence", async () => {
    await expectGreets(FIRST);
    const saved = `// Copyright Harbour\n${FIRST[HELPER]}`.replaceAll("\n", "\r\n");
    const { files, changed, scan, apply } = await migrate({ ...FIRST, [HELPER]: saved });
    expect([scan.passed, faults(scan).map(({ fixable }) => fixable), faults(apply)]).toEqual([true, [true, true], []]);
    expect(Object.keys(changed).toSorted()).toEqual([HELPER, "package.json"]);
    expect([stampOf(files[HELPER])?.isEdited, files[HELPER].split("\r\n")[0]]).toEqual([false, "// Copyright Harbour"]);
    expect(JSON.parse(files["package.json"]).dependencies[SERVER]).toBe("~2.6.0");
    await expectGreets(files);
    expect((await migrate(files)).changed).toEqual({});
  });

  test.each([
    ["a changed line", (text) => text.replace("'unknown'", "'nobody'")],
    ["a comment", (text) => `${text}// Ask Ann before you change this.\n`],
    ["a function", (text) => `${text}\nexport function ours() {}\n`],
  ])("is left alone once it has %s", async (_, edit) => {
    const { changed, apply } = await migrate({ ...FIRST, [HELPER]: edit(FIRST[HELPER]) });
    expect(changed).toEqual({});
    expect(faults(apply).map(({ refusal }) => refusal.reason)).toEqual(["edited-helper", "edited-helper"]);
  });

  test("is left alone where its copies lose a patch", async () => {
    const patched = `${FIRST["index.js"]}server.validateToolInput = () => ({})\n`;
    const { changed, apply } = await migrate({ ...FIRST, "index.js": patched });
    expect([changed, faults(apply).length]).toEqual([{}, 2]);
  });
});

describe("a stamped helper", () => {
  const plain = () =>
    migrate(
      project(`const server = new McpServer({ name: "desk", version: "1.0.0" });
addTools(server);
await server.connect(new StdioServerTransport());`),
    );

  test("that needs only stable API leaves the range open, and gains a part beside an edit", async () => {
    const { files: first } = await plain();
    expect(JSON.parse(first["package.json"]).dependencies[SERVER]).toBe("^2.6.0");
    const { files, apply } = await migrate({
      ...first,
      "index.ts": first["index.ts"].replace("(server)", "(server, () => `${server.server.getClientVersion()?.name}`)"),
      "mcp-compat.ts": `${first["mcp-compat.ts"]}// Ours\n`,
    });
    expect(files["mcp-compat.ts"]).toContain("// Ours");
    expect(JSON.parse(files["package.json"]).dependencies[SERVER]).toBe("~2.6.0");
    expect(apply.packages[0].notes.join()).toMatch(/~2\.6\.0.*`Server\.use`/);
    expect(await typeErrors(files)).toBe("");
    const server = await serve(files, { command: ["tsx", "index.ts"] });
    expect(await call(await server.connect("modern", { name: "ann" }), "who")).toBe("ann");

    const without = `import { Server } from "${SERVER}";\nObject.assign(Server.prototype, { use: undefined });\n`;
    const later = await serve({ ...files, "index.ts": without + files["index.ts"] }, { command: ["tsx", "index.ts"] });
    later.start();
    await expect.poll(() => later.stderr(), { timeout: 60_000 }).toContain("has no Server.use, which mcp-compat needs");
  });

  test("passes shared-server by what it does, and not by its name", async () => {
    const { files } = await plain();
    const helper = files["mcp-compat.ts"].replace("? stub : rest", "? rest : rest");
    const { scan } = await migrate({ ...files, "mcp-compat.ts": helper });
    expect(scan.findings.map(({ rule, file }) => [rule, file])).toEqual([["shared-server", "mcp-compat.ts"]]);
  });
});
