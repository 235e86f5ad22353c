import { expect, test } from "vitest";
import { call, ERAS, migrate, serve } from "../support/index.ts";
import { manifest, V1 } from "./projects.ts";

const route = (body = "String(a + 1)") => `import { createMcpHandler } from "mcp-handler";
import { z } from "zod";

export const POST = createMcpHandler(
  (server) => {
    server.tool("next", { a: z.number() }, async ({ a }) => ({ content: [{ type: "text", text: ${body} }] }));
  },
  { instructions: "Counts." },
  { basePath: "/api", maxDuration: 60, verboseLogs: false },
);
`;

const PACKAGE = manifest({ "mcp-handler": "^1.0.4", zod: "^3.25.76", "@hono/node-server": "*" });

const HOST = `import { serve } from "@hono/node-server";
import { POST } from "./app/api/mcp/route.js";
serve({ fetch: (request) => POST(request), port: Number(process.env.PORT), hostname: "127.0.0.1" });`;

test("a route on mcp-handler moves to its version 2, and serves both eras", async () => {
  const { files, apply } = await migrate({ "package.json": PACKAGE, "app/api/mcp/route.js": route() });
  expect(apply.findings).toEqual([]);
  expect(files["package.json"]).not.toContain(V1);
  expect(files["app/api/mcp/route.js"]).toContain('  { instructions: "Counts.", verboseLogs: false },\n);');

  const server = await serve({ ...files, "host.js": HOST }, { command: ["node", "host.js"], path: "/api/mcp" });
  for (const era of ERAS) expect(await call(await server.connect(era), "next", { a: 1 })).toBe("2");
});

test("@vercel/mcp-adapter on a route for every path becomes mcp-handler, and still answers on one", async () => {
  const { files, apply } = await migrate({
    "package.json": PACKAGE.replace('"mcp-handler": "^1.0.4"', '"@vercel/mcp-adapter": "^0.11.1"'),
    "app/api/[transport]/route.js": route().replace("mcp-handler", "@vercel/mcp-adapter"),
  });
  expect(apply.findings).toEqual([]);
  expect(files["package.json"]).not.toContain("@vercel");
  const host = HOST.replace("mcp/route", "[transport]/route");
  const server = await serve({ ...files, "host.js": host }, { command: ["node", "host.js"], path: "/api/mcp" });
  for (const era of ERAS) expect(await call(await server.connect(era), "next", { a: 1 })).toBe("2");
  expect((await fetch(new URL("/api/other", server.urls[0]), { method: "POST" })).status).toBe(404);
});

test.each([
  ["HTTP+SSE over Redis", { "app/api/[transport]/route.js": route(), ".env.example": "REDIS_URL=\n" }],
  [
    "a blocked route with a CORS list that could be mended",
    {
      "app/api/[transport]/route.js": `${route()}export const headers = { "Access-Control-Allow-Headers": "Accept" };`,
      ".env": "KV_URL=\n",
    },
  ],
  ["a path that is computed", { "app/api/[transport]/route.js": route().replace('"/api"', "process.env.BASE") }],
  ["a question to the client", { "app/api/mcp/route.js": route("await server.server.listRoots()") }],
])("%s is left to the maintainer", async (_name, files) => {
  const { changed, apply } = await migrate({ "package.json": PACKAGE, ...files });
  expect([changed, apply.packages[0].verdict]).toEqual([{}, "blocked"]);
  expect(apply.findings.find(({ rule }) => rule === "legacy-sdk").refusal.reason).toMatch(
    /^(npm-framework|framework-sse)$/,
  );
});
