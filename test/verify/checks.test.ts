import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { record, verify } from "../../src/verify/index.ts";
import { temporaryFolder } from "../support/index.ts";
import { ADD, checkOf, faulty, namesOf } from "./targets.ts";

const WITH_TOKEN = { env: { TOKEN: "s3cret-t0ken" }, headers: { authorization: "Bearer s3cret-t0ken" } };
const put = (item: string) => ({ name: "put", arguments: { item } });

describe("a correct server", () => {
  test.each(["stdio", "http"] as const)("passes every check over %s", async (transport) => {
    const { report } = await verify(
      faulty(transport, "resources,param-header", { calls: [ADD], ...(transport === "http" && WITH_TOKEN) }),
    );
    expect(report.checks.filter(({ result }) => result !== "pass")).toEqual([]);
    expect(report).toMatchObject({ passed: true, serves: { modern: true, legacy: true } });
    expect(report.instances).toBe(transport === "http" ? 2 : 1);
  });

  test("has no tool called unless one is named", async () => {
    const log = join(temporaryFolder(), "calls");
    await verify(faulty("http", "ignores-mcp-name", { env: { CALL_LOG: log } }));
    expect(existsSync(log)).toBe(false);
    await verify(faulty("http", "", { env: { CALL_LOG: log }, calls: [ADD] }));
    expect(new Set(readFileSync(log, "utf8").trim().split("\n"))).toEqual(new Set(["add"]));
  });
});

describe("a server that is wrong in one way", () => {
  test.each([
    ["stdio", "legacy-only", ["modern-client"]],
    ["http", "legacy-only", ["modern-client"]],
    ["stdio", "modern-only", ["legacy-client"]],
    ["http", "stays-modern", ["legacy-client"]],
    ["stdio", "stays-modern", ["late-initialize"]],
    ["stdio", "bare-discover", ["discover"]],
    ["stdio", "no-modern-prompts", ["lists", "same-offer"]],
    ["stdio", "bare-page", ["modern-client", "lists"]],
    ["http", "mints-session", ["no-session"]],
    ["stdio", "needs-client-info", ["anonymous-client"]],
    ["http", "tool-reads-client", ["anonymous-client"]],
    ["stdio", "one-at-a-time", ["concurrent-requests"]],
    ["stdio", "list-by-client", ["stable-lists"]],
    ["http", "list-by-instance", ["stable-lists"]],
    ["stdio", "any-version", ["unknown-version"]],
    ["http", "hides-versions", ["unknown-version"]],
    ["http", "ignores-meta", ["missing-meta"]],
    ["http", "ignores-mcp-protocol-version", ["version-header"]],
    ["http", "ignores-mcp-method", ["method-header"]],
    ["http", "ignores-mcp-name", ["name-header"]],
    ["http", "errors-are-200", ["unknown-version", "missing-meta", "version-header", "method-header", "name-header"]],
    ["http", "old-cors", ["cors-preflight"]],
    ["stdio", "public-page", ["lists"]],
    ["stdio", "resources,bare-read", ["reads", "same-offer"]],
    ["stdio", "resources,no-modern-reads", ["same-offer"]],
    ["stdio", "resources,old-not-found", ["missing-resource"]],
    ["stdio", "declares-changes", ["subscriptions"]],
    ["stdio", "logs", ["unasked"]],
    ["stdio", "pings", ["unasked"]],
    ["http", "param-header,ignores-mcp-param-a", ["param-header"]],
    ["http", "param-header,tool-reads-client", ["anonymous-client"]],
    ["stdio", "dies", ["stays-up"]],
    ["stdio", "handshake-tool", ["same-offer"]],
  ] as const)("%s, %s: fails %j", async (transport, fault, failing) => {
    const { report } = await verify(faulty(transport, fault, { calls: [ADD] }));
    expect(namesOf(report, "fail")).toEqual(failing);
    expect(report.passed).toBe(false);
  });

  test.each([
    ["stdio", "answers-ping", "unknown-method"],
    ["stdio", "logs-to-stdout", "clean-stdout"],
    ["stdio", "no-prompt-handler", "lists"],
    ["stdio", "logs,declares-logs", "unasked"],
    ["stdio", "like-go", "late-initialize"],
    ["http", "sessions", "sticky-routing"],
    ["http", "no-origin-guard", "guards"],
    ["http", "moving-default", "stable-lists"],
  ] as const)("%s, %s: only warns in %s", async (transport, fault, warning) => {
    const { report } = await verify(faulty(transport, fault, { calls: [ADD] }));
    expect(namesOf(report, "warn")).toEqual([warning]);
    expect(report.passed).toBe(true);
  });

  test.each(["stdio", "http"] as const)("%s: server/discover is no handshake", async (transport) => {
    const { report } = await verify(faulty(transport, "needs-discover"));
    expect(checkOf(report, "no-handshake")).toMatchObject({
      result: "fail",
      message: expect.stringContaining("Not initialized"),
    });
  });

  test("pages that never end", async () => {
    const { report } = await verify(faulty("stdio", "endless-pages"));
    expect(checkOf(report, "lists").message).toContain("never end");
  });

  test("a failure shows the exchange and links to the specification", async () => {
    const { exchange, specification } = checkOf(
      (await verify(faulty("http", "ignores-mcp-method"))).report,
      "method-header",
    );
    expect(exchange).toMatchObject({
      request: { headers: { "mcp-method": "completion/complete" }, body: { method: "tools/list" } },
      response: { status: 200, body: { result: { resultType: "complete" } } },
    });
    expect(specification).toContain("/specification/2026-07-28/basic/transports/streamable-http");
  });
});

describe("guards", () => {
  test.each([
    ["legacy-token-guard", "no credentials"],
    ["legacy-token-guard,open-handshake", "no credentials"],
    ["legacy-token-guard,open-lists", "A tools/call with no credentials"],
    ["legacy-origin-guard", "a foreign Origin"],
    ["legacy-host-guard", "a foreign Host"],
  ])("%s fails for %s", async (faults, stranger) => {
    const { report } = await verify(faulty("http", faults, WITH_TOKEN));
    expect(namesOf(report, "fail")).toEqual(["guards"]);
    expect(checkOf(report, "guards").message).toContain(stranger);
  });

  test("a guard inside a tool shows on a named call", async () => {
    const { report } = await verify(
      faulty("http", "legacy-tool-guard", { headers: { authorization: "Bearer ann" }, calls: [ADD] }),
    );
    expect(checkOf(report, "guards")).toMatchObject({
      result: "fail",
      message: expect.stringContaining("A named call"),
    });
  });

  test("a rate limit that the checks use up is no failure", async () => {
    const { report } = await verify(faulty("http", "rate-limit"));
    expect(namesOf(report, "fail")).toEqual([]);
    expect(checkOf(report, "guards").message).toContain("rate limit");
  });

  test("nor is one that answers with a JSON-RPC error", async () => {
    const { report } = await verify(faulty("http", "inner-rate-limit"));
    expect(namesOf(report, "fail")).toEqual([]);
    expect(checkOf(report, "unknown-method").message).toContain("rate limit answered");
  });

  test("a 401 may come before the check of a header", async () => {
    const { report } = await verify(faulty("http", "open-lists", { env: { TOKEN: "unknown" } }));
    expect(namesOf(report, "fail")).toEqual([]);
  });

  test("a header's value is in no report and no recording, even if the server repeats it", async () => {
    const calls = [{ name: "clock", arguments: {} }];
    const verification = await verify(faulty("http", "errors-are-200", { ...WITH_TOKEN, calls }), { records: true });
    expect(checkOf(verification.report, "method-header").message).toContain("Header mismatch for [hidden]");
    expect(JSON.stringify(verification.recording)).toContain("for [hidden]");
    expect(JSON.stringify(verification)).not.toContain("s3cret");
  });
});

describe("named calls", () => {
  test("state kept per instance fails behind a balancer, and not on stdio", async () => {
    const calls = [put("figs"), put("tea")];
    const { report } = await verify(faulty("http", "", { calls }));
    expect(namesOf(report, "fail")).toEqual(["same-answers"]);
    expect(checkOf(report, "same-answers").details).toEqual([
      'the answer of "put": content.0.text was "figs tea", and is "tea"',
    ]);
    expect((await verify(faulty("stdio", "", { calls }))).report.passed).toBe(true);
  });

  test("without 2025 clients, two instances are compared with one", async () => {
    const { report } = await verify(
      faulty("http", "modern-only", { calls: [put("figs"), put("tea")], legacy: "drop" }),
    );
    expect(namesOf(report, "fail")).toEqual(["same-answers"]);
  });

  test("an answer that is never the same is no difference", async () => {
    const { report } = await verify(faulty("stdio", "", { calls: [{ name: "clock", arguments: {} }] }));
    expect(checkOf(report, "same-answers").result).toBe("pass");
  });

  test("a call that fails in both eras is pointed out", async () => {
    const { report } = await verify(faulty("stdio", "", { calls: [{ name: "typo", arguments: {} }] }));
    expect(checkOf(report, "same-answers")).toMatchObject({ result: "warn", details: ['typo: "There is no typo"'] });
  });
});

describe("--legacy drop", () => {
  test.each(["stdio", "http"] as const)("over %s a 2025 client must be turned away", async (transport) => {
    expect((await verify(faulty(transport, "modern-only", { legacy: "drop" }))).report.passed).toBe(true);
    expect(namesOf((await verify(faulty(transport, "", { legacy: "drop" }))).report, "fail")).toEqual([
      "legacy-client",
    ]);
  });
});

describe("the cost of tools/list", () => {
  test("is counted over every page, and gates at the limit", async () => {
    const { toolCost } = (await verify(faulty("stdio"))).report;
    expect(toolCost).toMatchObject({ tools: 3, ttlMs: 0, tokenizer: expect.stringContaining("o200k_base") });
    expect(toolCost!.heaviest.map(({ name }) => name)).toEqual(["put", "add", "clock"]);
    expect(toolCost!.heaviest.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(toolCost!.tokens);

    const gated = async (maxToolTokens: number) => (await verify(faulty("stdio"), { maxToolTokens })).report;
    expect((await gated(toolCost!.tokens)).passed).toBe(true);
    expect(namesOf(await gated(toolCost!.tokens - 1), "fail")).toEqual(["tool-tokens"]);
  });
});

describe("against a recording of the 2025 server", () => {
  test("what callers rely on besides the messages", async () => {
    const settings = (SCOPES: string) => ({ headers: { authorization: "Bearer ann" }, env: { SCOPES } });
    const against = await record(faulty("http", "legacy-only,sessions,extra-field,task-only", settings("read write")));
    const now = faulty("http", "sessions,no-owner-guard,task-only,streams,bad-get", settings("read"));
    expect(checkOf((await verify(now, { against })).report, "unchanged").details).toEqual([
      'tool "add": securitySchemes is gone',
      "for 2025 clients, a request in another's session with no credentials is no longer refused",
      "for 2025 clients, a request in another's session with wrong credentials is no longer refused",
      'for modern clients, tool "add" runs only as a 2025 task',
      "2025 clients got plain JSON answers, and now get event streams",
      "a 2025 client's GET got HTTP 405, and now gets 400, which it reports as an error",
      expect.stringMatching(/OAuth metadata.*scopes_supported was \["read","write"\], and is \["read"\]/),
    ]);
  });

  test("each loss is named, and what moves between starts is not", async () => {
    const settings = { ...WITH_TOKEN, calls: [ADD, { name: "clock", arguments: {} }] };
    const { recording } = await verify(faulty("http", "legacy-only,moving-default", settings), { records: true });
    const unchanged = async (faults: string) =>
      checkOf(
        (await verify(faulty("http", `moving-default,${faults}`, settings), { against: recording })).report,
        "unchanged",
      );

    expect(await unchanged("")).toMatchObject({ result: "pass" });
    expect(await unchanged("reworded,subtracts,no-prompt-handler,no-token-guard,legacy-host-guard")).toMatchObject({
      result: "fail",
      details: [
        'tool "add": description was "Adds", and is "Sums"',
        'prompt "greet" is gone',
        'the answer of "add": content.0.text was "8", and is "2"',
        "a request with no credentials is no longer refused",
        "a request with wrong credentials is no longer refused",
        "for modern clients, a request with a foreign Host is no longer refused",
      ],
    });
    await expect(verify(faulty("stdio"), { against: recording })).rejects.toThrow("made over http");
  });
});
