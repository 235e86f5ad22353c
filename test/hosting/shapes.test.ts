import { describe, expect, test } from "vitest";
import { expectMigrated, project, refusalOf } from "./project.ts";
import { SHARED_SERVERS } from "./shared-servers.ts";
import { branches, GUARD, KEY_CHECK, messagesBranch, SSE_SERVERS, sseRoutes, streamBranch } from "./sse-servers.ts";

describe("a server that is built once", () => {
  test.each(Object.entries<any>(SHARED_SERVERS))("%s", async (_name, { main, others, ...settings }) => {
    const after = await expectMigrated(project(main, others), settings);
    expect(after["index.ts"]).toMatch(/connectEitherEra|createMcpHandler/);
  });
});

describe("HTTP+SSE", () => {
  test.each(Object.entries(SSE_SERVERS))("%s", async (_name, { main, ...settings }) => {
    expect((await expectMigrated(project(main), settings))["index.ts"]).toContain("SSEServerTransport");
  });

  test.each(Object.entries(SSE_SERVERS).slice(-3))("--legacy drop: %s", async (_name, { main, ...settings }) => {
    const after = await expectMigrated(project(main), { ...settings, options: { legacy: "drop" } });
    expect(after["index.ts"]).not.toContain("SSEServerTransport");
  });

  test.each(["with the stream and the messages at /mcp", "node:http, with both at /mcp"])(
    "--legacy drop: %s",
    async (name) => {
      const { main, ...settings } = SSE_SERVERS[name];
      const after = await expectMigrated(project(main), { ...settings, options: { legacy: "drop" } });
      expect(after["index.ts"]).not.toContain("SSEServerTransport");
    },
  );

  test.each([
    [
      "messages on a router of their own",
      `${GUARD}\nconst inbox = express.Router().use(guard);${sseRoutes('"/sse"', '"/messages"').replace("app.post", "inbox.post")}\napp.use(inbox);`,
      "inbox.post(",
    ],
    [
      "messages behind a condition of their own",
      branches(
        `${streamBranch("/sse", "/messages")}\n  if (req.method === "POST") {\n  ${KEY_CHECK}\n  ${messagesBranch("/messages")}\n  }`,
      ),
      `if (req.method === "POST" && `,
    ],
    [
      "messages at /mcp that lack the stream's guard",
      GUARD + sseRoutes('"/sse", guard', '"/mcp"'),
      `app.get("/sse", guard`,
    ],
    [
      "a stream that takes every method at /mcp",
      sseRoutes('"/mcp"', '"/messages"').replace("app.get", "app.all"),
      "app.all(",
    ],
  ])("refuses %s", async (_name, main, line) => {
    expect(await refusalOf(project(main))).toContain(`sse-route at ${line}`);
  });

  test.each([
    ["a prefix of the messages alone", `app.use("/in", guard);`, '"/sse"', '"/in/messages"'],
    ["a pattern", `app.use(/^\\/(sse|messages)/, guard);`, '"/sse"', '"/messages"'],
    ["a path that the stream's may equal", `app.use("/events", guard);`, "process.env.STREAM!", '"/messages"'],
  ])("refuses a guard on %s", async (_name, mount, streamPath, messagePath) => {
    const before = project(`${GUARD}\n${mount}${sseRoutes(streamPath, messagePath)}`);
    expect(await refusalOf(before)).toBe(`sse-route at ${mount}`);
  });
});
