import { expect, test } from "vitest";
import { type Observed, problemsOf } from "../../src/upgrade/checks.ts";
import { placeholderFor } from "../../src/upgrade/starts/placeholders.ts";
import { secondGuess } from "../../src/upgrade/starts/second-guess.ts";
import { errorCount, failedTests, testCounts } from "../../src/upgrade/test-output.ts";
import { resultSections } from "../../src/upgrade/wording.ts";

test.each([
  [
    "vitest",
    " FAIL  a.test.ts > tide > rises\n Test Files  1 failed (1)\n      Tests  1 failed | 2 passed (3)",
    "a.test.ts > tide > rises",
  ],
  [
    "jest",
    "  ● Console\n  ● tide › rises\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 2 passed, 3 total",
    "tide › rises",
  ],
  ["node:test", "ok 1 - falls\nnot ok 2 - rises\n# pass 2\n# fail 1", "rises"],
  ["mocha", "    1) rises\n\n  2 passing (4ms)\n  1 failing\n\n  1) tide", "rises"],
  [
    "pytest",
    "ERROR root: no tide\nFAILED tests/a.py::test_rises - assert 1\n=== 1 failed, 2 passed, 4 warnings in 0.1s ===",
    "tests/a.py::test_rises",
  ],
  [
    "unittest",
    "FAIL: test_rises (a.Tide)\nRan 4 tests in 0.1s\n\nFAILED (failures=1, skipped=1)",
    "test_rises (a.Tide)",
  ],
])("the output of %s is read", (_, output, name) => {
  expect([testCounts(output), failedTests(output)]).toEqual([{ passed: 2, failed: 1 }, [name]]);
});

test("output without a summary gives no counts", () => {
  expect([testCounts("All 3 passed"), errorCount("no errors")]).toEqual([undefined, undefined]);
  expect(errorCount("a.ts(1,1): error TS2322: x\nb.ts(1,1): error TS2322: y")).toBe(2);
});

test("a Go package that fails without naming a test is named itself", () => {
  const output =
    "--- FAIL: TestRises (0.00s)\nFAIL\nFAIL\ttides/a\t0.1s\nFAIL\ttides/b [build failed]\nok  \ttides/c\nFAIL\n";
  expect(failedTests(output)).toEqual(["TestRises", "tides/b [build failed]"]);
  expect(errorCount("# tides\na.go:1:2: bad tag\nvet: ./b.go:3:4: undefined: x")).toBe(2);
});

const suite = (passed: number, ...failed: string[]): Observed => ({
  name: "tests",
  command: "pytest",
  output: "",
  run: {
    result: failed.length > 0 ? "failed" : "passed",
    tests: { passed, failed: failed.length },
    failedTests: failed,
  },
});

test("a suite that failed already must lose no test", () => {
  expect(problemsOf(suite(2, "a"), suite(2, "a"), [])).toEqual([]);
  expect(problemsOf(suite(2, "a"), suite(2, "b"), [])).toMatchObject([{ kind: "check", details: ["b"] }]);
  expect(problemsOf(suite(2, "a"), suite(0, "a"), [])).toHaveLength(1);
});

test("tests of the old wire are set apart, and a namesake in another file is not", () => {
  const outdated = [
    {
      file: "tests/wire.py",
      line: 7,
      column: 1,
      endLine: 7,
      endColumn: 2,
      name: "test_session",
      cause: "It reads the session id.",
    },
  ];
  const oldWire = {
    kind: "outdated-tests",
    message: expect.stringContaining("--keep"),
    details: ["tests/wire.py:7 test_session: It reads the session id."],
  };
  expect(problemsOf(suite(3), suite(2, "tests/wire.py::test_session"), outdated)).toEqual([oldWire]);
  expect(
    problemsOf(suite(3), suite(1, "tests/wire.py::test_session", "tests/login.py::test_session"), outdated),
  ).toMatchObject([{ kind: "check", details: ["tests/login.py::test_session"] }, oldWire]);
});

test.each([
  ["SLACK_TOKEN", "xoxb-your-token", "xoxb-your-token"],
  ["--apiKey", "your-api-key", "your-api-key"],
  ["--baseUrl", "your url", "https://placeholder.example"],
  ["DB_PORT", "${PORT}", "5000"],
  ["REPORT", "weekly", "weekly"],
  ["NOTES", "/Users/ann/notes", "."],
])("%s with the example %j gets %j", (name, example, value) => {
  expect(placeholderFor(name, example)).toBe(value);
});

const start = {
  command: ["serve"],
  url: "http://127.0.0.1:{port}/mcp",
  env: {},
  placeholders: { MCP_TOKEN: "t", CERT: "cert.pem" },
  source: "",
};

test.each([
  [
    "The server did not listen on 127.0.0.1:4000.\nThe end of its stderr:\n  running on http://0.0.0.0:8123",
    { url: "http://127.0.0.1:8123/mcp" },
  ],
  ["No client can use the server: HTTP 404.", { url: "http://127.0.0.1:{port}/" }],
  ["No client can use the server: HTTP 401.", { headers: { authorization: "Bearer t", "x-api-key": "t" } }],
  [
    "It exited with code 1.\nharbour\n  Field required",
    { placeholders: { ...start.placeholders, TIDES_HARBOUR: expect.any(String) } },
  ],
  ["It exited with code 1.\nCERT is no file", { placeholders: { MCP_TOKEN: "t" } }],
  ["It exited with code 1.\nError: Cannot find module 'dist/index.js'", undefined],
  ["The server was silent. UNKNOWN_NAME", undefined],
])("after %j, the next try has %j", (message, change) => {
  const next = secondGuess({ start, message, earlier: [], code: 'env_prefix="TIDES_"', paths: ["/mcp", "/"] });
  expect(next).toEqual(change && { ...start, ...change });
});

test.each([
  ["README.md", "/no/such/tides", ["tides", "--path", "/mcp", "."]],
  ["README.md", "something else", undefined],
  ["your settings", "/no/such/tides", undefined],
])("a folder from %s, where the server misses %s, gives %j", (source, missed, expected) => {
  const start = { command: ["tides", "--path", "/mcp", "/no/such/tides"], env: {}, placeholders: {}, source };
  const message = `the server exited with code 1. cannot open ${missed}`;
  expect(secondGuess({ start, message, earlier: [], code: "", paths: [] })?.command).toEqual(expected);
});

test("a warning of the proof says what differs", () => {
  const checks = [{ name: "unchanged", result: "warn", message: "It differs.", details: ["a", "b", "c", "d", "e"] }];
  const verification = { serves: { modern: true, legacy: true }, revision: "2026-07-28", checks };
  const server = { file: "a.ts", transport: "stdio", result: "verified", start: { command: "tides" }, verification };
  const nothing = { problems: [], checks: [], notProved: [], left: [], otherChanges: [], plan: [] };
  const [proved] = resultSections({ ...nothing, entryPoints: [server] });
  expect(proved.items[0].details.slice(1)).toEqual([
    "Warning from unchanged: It differs. (a; b; c; and 2 more, which --format json lists)",
  ]);
});

test("of two placeholders that exclude each other, one stays", () => {
  const start = { command: ["tides"], env: {}, placeholders: { TIDES_URL: "a", TIDES_KEY: "b", TIDES_UNIT: "c" } };
  const message = "the server exited with code 1. Set TIDES_URL or TIDES_KEY, not both";
  const next = secondGuess({ start, message, earlier: [], code: "", paths: [] });
  expect(next?.placeholders).toEqual({ TIDES_URL: "a", TIDES_UNIT: "c" });
});
