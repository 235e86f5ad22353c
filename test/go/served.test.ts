import { describe, expect, test } from "vitest";
import { call, ERAS } from "../support/index.ts";
import { hasGo, migratedCommands } from "./go.ts";

if (!hasGo) console.warn("Go is not installed, so the tests that run migrated Go servers are skipped.");

const timeout = 900_000;
const TOKEN = { authorization: "Bearer tide" };
const LARGE = { text: "x".repeat(5_000_000) };

describe.skipIf(!hasGo)("mcp-go 0.25", { timeout }, () => {
  const start = migratedCommands("harbour");

  test.each(ERAS)("the ported API answers a %s client on stdio", async (era) => {
    const client = await (await start("stdio")).connect(era);
    const result = await client.callTool({ name: "height", arguments: { port: "Dover" } });
    expect(result).toMatchObject({
      content: [{ text: "2 m at Dover" }, { text: "checked" }],
      _meta: { gauge: "north" },
    });
    expect(await call(client, "height", { other: 1 })).toContain("no port, in m");
    expect((await client.listTools()).tools[0]?.annotations?.readOnlyHint).toBe(true);
    expect((await client.listResources()).resources[0]?.annotations).toEqual({ audience: ["user"], priority: 1 });
    expect((await client.getPrompt({ name: "greet", arguments: { name: "Ann" } })).description).toBe("Ann");
  });

  test("an SSE server that listens by itself gains /mcp, with its context", async () => {
    const served = await start("sse", "/mcp");
    const headers = { "x-user": "Ann" };
    for (const client of [
      await served.connect("legacy", { headers, ssePath: "/sse" }),
      await served.connect("modern", { headers }),
    ])
      expect(await call(client, "height", { port: "Dover" })).toBe("2 m at Dover for Ann\nchecked");
  });

  test.each(["mounted", "wrapped"])("a %s SSE server gains /mcp behind its guard", async (command) => {
    const served = await start(command, "/mcp");
    const headers = TOKEN;
    for (const client of [
      await served.connect("legacy", { headers, ssePath: "/sse" }),
      await served.connect("modern", { headers }),
    ])
      expect(await call(client, "height", { port: "Dover" })).toBe("2 m at Dover\nchecked");
    expect((await served.post("modern", "tools/list")).status).toBe(401);
  });
});

describe.skipIf(!hasGo)("mcp-go 0.43", { timeout }, () => {
  const start = migratedCommands("ledger");

  describe.each(ERAS)("a %s client", (era) => {
    test.each([["stdio"], ["http", "/mcp"]])("is asked before the erasure, on %s", async (command, path?) => {
      const served = await start(command, path);
      expect(await call(await served.connect(era, { elicitation: { action: "decline" } }), "erase")).toBe("kept");
      expect(await call(await served.connect(era, { elicitation: { action: "accept", content: {} } }), "erase")).toBe(
        "erased 1",
      );
      if (era === "modern") expect(await call(await served.connect(era), "erase")).toBe("kept");
    });

    test("may still send a large body, and come through a local proxy", async () => {
      const served = await start("http", "/mcp");
      expect(await call(await served.connect(era), "size", LARGE)).toBe("5000000");
      const { status, headers } = await served.post(era, era === "modern" ? "tools/list" : "initialize", {
        headers: { host: "ledger.example" },
      });
      expect(status).toBe(200);
      expect(headers["access-control-allow-headers"]).toContain("Mcp-Method");
    });
  });
});

describe.skipIf(!hasGo)("go-sdk 1.1", { timeout }, () => {
  const start = migratedCommands("desk");

  describe.each(ERAS)("a %s client", (era) => {
    test.each([["stdio"], ["named", "/mcp"]])("keeps its name and its questions, on %s", async (command, path?) => {
      const served = await start(command, path);
      const ann = await served.connect(era, {
        name: "Ann",
        elicitation: { action: "accept", content: { copies: 1 } },
      });
      const bob = await served.connect(era, {
        name: "Bob",
        elicitation: { action: "accept", content: { copies: "all" } },
      });
      expect([await call(ann, "greet"), await call(bob, "greet")]).toEqual(["Welcome Ann/Ann", "Welcome Bob/Bob"]);
      expect([await call(ann, "shred"), await call(bob, "shred")]).toEqual([
        '{"outcome":"accept"}',
        '{"outcome":"unasked"}',
      ]);
      expect(await call(await served.connect(era), "shred")).toBe('{"outcome":"unasked"}');
    });

    test("needs no session where it loses nothing, and meets no new limit", async () => {
      const served = await start("plain", "/mcp");
      expect(await call(await served.connect(era), "size", LARGE)).toBe('{"size":5000000}');
      const { status, headers } = await served.post(era, era === "modern" ? "tools/list" : "initialize", {
        headers: { host: "desk.example" },
      });
      expect([status, headers["mcp-session-id"]]).toEqual([200, undefined]);
    });
  });

  test("a client without a name is served, and lists are private", async () => {
    const served = await start("named", "/mcp");
    const { body } = await served.post("modern", "tools/call", { params: { name: "greet", arguments: {} } });
    expect(body.result.content[0].text).toBe("Welcome /");
    expect((await served.post("modern", "tools/list")).body.result.cacheScope).toBe("private");
  });

  test("an SSE server gains /mcp behind its guard", async () => {
    const served = await start("sse", "/mcp");
    const options = { name: "Ann", headers: TOKEN };
    for (const client of [
      await served.connect("legacy", { ...options, ssePath: "/sse" }),
      await served.connect("legacy", options),
      await served.connect("modern", options),
    ])
      expect(await call(client, "greet")).toBe("Welcome Ann/Ann");
    expect((await served.post("modern", "tools/list")).status).toBe(401);
  });
});
