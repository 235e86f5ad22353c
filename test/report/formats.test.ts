import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Ajv } from "ajv";
import addFormats from "ajv-formats";
import { Chalk } from "chalk";
import { describe, expect, test, vi } from "vitest";
import { planMigration } from "../../src/engine/migration.ts";
import { outcomeOf } from "../../src/engine/outcome.ts";
import type { Report } from "../../src/index.ts";
import { type Format, FORMATS, type Formatter } from "../../src/report/formats.ts";
import { prose } from "../../src/report/markdown-text.ts";
import { type Files, temporaryFolder } from "../support/files.ts";
import { repository } from "../support/git.ts";

vi.mock("../../src/engine/planners.ts", () => import("../engine/toy-planner.ts"));

const PROJECT = {
  "package.json": "OLD_SDK\n",
  "src/a.js": "go(OLD_ENTRY);\n\tSTORE(carts)\nSTORE(users)\nLOGGED_ID\n",
};

async function render(
  format: Format,
  files: Files | string,
  command: Report["command"] = "scan",
  sameArguments: string[] = [],
) {
  const cwd = typeof files === "string" ? files : temporaryFolder(files);
  const formatter: Formatter = await FORMATS[format]();
  return formatter(outcomeOf(await planMigration({ cwd }), command), {
    colour: new Chalk({ level: 0 }),
    sameArguments,
  });
}

describe("text", () => {
  test("shows the place, the code and whether apply fixes it", async () => {
    expect(await render("text", { "a.js": "\ngo(OLD_ENTRY);\n" }, "scan", ["--legacy", "keep", "it's here"])).toBe(`\
Package toy: not ready; apply migrates it
  stdio at a.js:2: not ready; apply migrates it

error[legacy-entry]: Modern clients miss it.
  --> a.js:2:4
  > 2 | go(OLD_ENTRY);
      |    ^^^^^^^^^
  = apply fixes this

Found 1 error; apply fixes it.

Next:
  mcp-migrate apply --dry-run --legacy keep 'it'\\''s here'  # see the rewrite
  mcp-migrate apply --legacy keep 'it'\\''s here'            # make the rewrite
`);
  });

  test("gives each refusal its detail, and each reason its advice once", async () => {
    const text = await render("text", PROJECT);
    expect(text).toContain("= The session keys carts.");
    expect(text).toContain("= The session keys users.");
    expect(text.match(/= help: /g)).toHaveLength(1);
    expect(text).toContain("HTTP at src/a.js:2: not ready; blocked by state that belongs to a session");
  });

  test("after apply, lists the files, the notes and the install command", async () => {
    const text = await render("text", { "my server/package.json": "OLD_SDK NEEDS_HELPER" }, "apply");
    expect(text).toContain("Changed:\n  created   my server/lib/helper.js\n  modified  my server/package.json");
    expect(text).toContain("Notes:\n  - GET now answers 405.");
    expect(text).toContain("(cd 'my server' && npm install)");
  });

  test("shows only a window of a very long line", async () => {
    const lines = (await render("text", { "a.js": `${"x".repeat(5000)} USED_ID ${"y".repeat(5000)}` })).split("\n");
    expect(lines[2]?.length).toBeLessThan(160);
    expect(lines[3]?.indexOf("^^^^^^^")).toBe(lines[2]?.indexOf("USED_ID"));
  });

  test("says when there is no server", async () => {
    expect(await render("text", { "a.js": "" })).toBe("No MCP server was found.\n");
  });
});

describe("sarif", () => {
  const schemaPath = createRequire(import.meta.url).resolve("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
  const { $schema: _draft, id: _id, ...schema } = JSON.parse(readFileSync(schemaPath, "utf8"));
  const isValid = addFormats.default(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);
  const runOf = async (files: Files) => {
    const log = JSON.parse(await render("sarif", files));
    isValid(log);
    expect(isValid.errors).toBeNull();
    expect(isValid({ ...log, version: "1" })).toBe(false);
    return log.runs[0];
  };

  test("fits the official schema, with help for each rule and the blocking line", async () => {
    const { results, tool } = await runOf({ ...PROJECT, "my größe#1.js": "STORE({0} [a](b))" });
    expect(results[0]).toMatchObject({
      ruleId: "session-store",
      level: "error",
      message: { text: expect.stringContaining("miss {{0}} \\[a\\](b).") },
      locations: [{ physicalLocation: { artifactLocation: { uri: "my%20gr%C3%B6%C3%9Fe%231.js" } } }],
      relatedLocations: [{ physicalLocation: { region: { startLine: 1 } } }],
    });
    expect(tool.driver.rules[results[0].ruleIndex]).toMatchObject({
      id: "session-store",
      help: { markdown: expect.stringContaining("Before:") },
    });
  });

  test("has a fix only where it stands alone", async () => {
    const fixes = async (files: Files) =>
      (await runOf(files)).results.map((result: any) => result.fixes?.[0].artifactChanges[0].replacements);
    const cors = {
      deletedRegion: { startLine: 2, startColumn: 1, endLine: 3, endColumn: 1 },
      insertedContent: { text: '[OLD_CORS, "Mcp-Method"]\r\n' },
    };
    expect(await fixes({ "a.js": "a\r\n[OLD_CORS]\r\nb\r\nOLD_SDK\r\n" })).toEqual([[cors], undefined]);
    expect(await fixes({ "a.js": "[OLD_CORS] OLD_SDK\n" })).toEqual([undefined, undefined]);
    expect(await fixes({ "a.js": "OLD_ENTRY NEEDS_HELPER\n" })).toEqual([undefined]);
    expect(await fixes({ "a.js": "OLD_ENTRY\n" })).toMatchObject([
      [{ insertedContent: { text: "first();\nNEW_ENTRY\n" } }],
    ]);
  });
});

test("github escapes properties and messages", async () => {
  expect(await render("github", { "a,b:c.js": "LOGGED_ID(100%0A::error::x)" })).toBe(
    "::notice file=a%2Cb%3Ac.js,line=1,endLine=1,col=1,endColumn=10,title=mcp-migrate session-id" +
      "::Modern clients miss 100%250A::error::x.\nFound 1 note; apply fixes none.\n",
  );
});

test("gitlab has what Code Quality needs, with paths from the top of the repository", async () => {
  const root = repository({ "server/package.json": "{}", "server/a.js": "\nROOTS" });
  expect(JSON.parse(await render("gitlab", join(root, "server")))).toMatchObject([
    {
      check_name: "deprecated-feature",
      description: "Modern clients miss it.",
      severity: "minor",
      fingerprint: expect.stringMatching(/^[0-9a-f]{32}$/),
      location: { path: "server/a.js", lines: { begin: 2 } },
    },
  ]);
});

describe("markdown", () => {
  test("after apply, is the body of a pull request", async () => {
    const text = await render("markdown", PROJECT, "apply");
    expect(text.match(/^#+ .*/gm)).toEqual([
      "## Migration to MCP 2026-07-28",
      "### Plan: 1 blocker",
      "#### 1. Blocked by state that belongs to a session",
      "### Changes",
      "### For the reviewer",
      "### What is left",
      "### Next",
    ]);
    expect(text).toContain("- **error** `session-store` at `src/a.js:3`: Modern clients miss carts.");
  });

  test("a patch cannot close its own fence", async () => {
    expect(await render("markdown", { "a.js": "````\nOLD_SDK\n" }, "dry-run")).toContain("`````diff\n");
  });

  test.each([
    ["<img src=x> **b** [a](b) a|b", "\\<img src=x\\> \\*\\*b\\*\\* \\[a\\](b) a\\|b"],
    ["reads `a[*]` and ` alone", "reads `a[*]` and \\` alone"],
    ["ask @someone at https://example.com about #12", "ask `@someone` at `https://example.com` about `#12`"],
    ["`a``<b>`", "`a` `<b>`"],
    ["one\n\n# two", "one \\# two"],
  ])("%j stays text", (text, expected) => {
    expect(prose(text)).toBe(expected);
  });
});

test.each(Object.keys(FORMATS) as Format[])("%s lets no control character through", async (format) => {
  const hostile = "\u001B[2J\u0007\u009B31m\u202E";
  const text = await render(format, { [`a${hostile}\n::error::.js`]: `STORE(${hostile}) OLD_SDK` }, "dry-run");
  expect(text).toContain("session-store");
  expect(text).not.toMatch(/[^\P{Cc}\n\t]|\u202E|^::error::/mu);
});

test("the first annotations show every rule, and a summary stays within GitHub's limit", async () => {
  const many = { "a.js": `${"go(OLD_ENTRY);\n".repeat(12)}STORE(carts)\n` };
  const titles = (await render("github", many)).match(/(?<=title=mcp-migrate )[\w-]+/g);
  expect(titles?.slice(0, 2)).toEqual(["session-store", "legacy-entry"]);

  const deep = `${"folder-with-a-long-name/".repeat(30)}a.js`;
  const summary = await render("markdown", { [deep]: "LOGGED_ID\n".repeat(1500) });
  expect(Buffer.byteLength(summary)).toBeLessThan(1024 * 1024);
  expect(summary).toMatch(/it\.\n\nThe rest is left out/);
});
