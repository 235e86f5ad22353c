import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { call, type Files, migrate, readFiles, serve, type Served, typeErrors } from "../support/index.ts";

interface Shape {
  /** What the tool `who` answers to the client "ada". */
  readonly says: string;
  readonly isGuarded?: boolean;
  /** Whether it is also run under `--legacy drop`. */
  readonly drops?: boolean;
}

/** The folders in servers/. */
const SHAPES: Record<string, Shape> = {
  "stdio-reply-helpers": { says: "hello ada", drops: true },
  "stdio-method-table": { says: "who: ada false" },
  "stdio-registry": { says: "hello ada" },
  "stdio-text-replies": { says: "hello", drops: true },
  "stdio-typed-enum": { says: "hello ada" },
  "http-events": { says: "hello ada", isGuarded: true, drops: true },
  "http-batches": { says: "hello ada" },
  "http-class": { says: "who ada", drops: true },
  "http-method-table": { says: "ada false", drops: true },
  "http-session-factory": { says: "ada who" },
  "http-early-lookup": { says: "ada" },
  "express-middleware": { says: "hello ada", isGuarded: true, drops: true },
  "express-version-check": { says: "hello" },
  "hono-zod": { says: "ada", isGuarded: true },
  "fastify-closure": { says: "ada", isGuarded: true },
  "python-stdio-class": { says: "ada False" },
  "python-stdio-keywords": { says: "ada", drops: true },
  "python-stdio-match": { says: "ada" },
  "python-class-attribute": { says: "ada", isGuarded: true, drops: true },
  "python-server-attribute": { says: "ada" },
  "python-expiry": { says: "ada", drops: true },
  "flask-hooks": { says: "ada", drops: true },
  "flask-decorator": { says: "ada", isGuarded: true },
  "fastapi-models": { says: "ada", isGuarded: true },
  "fastapi-dependency": { says: "ada" },
  "starlette-batches": { says: "ada", drops: true },
  "aiohttp-class": { says: "who ada" },
};

const headers = { authorization: "Bearer secret" };
const ADA = { name: "ada", headers };

async function migrated(name: string, legacy: "auto" | "drop"): Promise<{ files: Files; server: Served }> {
  const { files, apply, report } = await migrate(readFiles(join(import.meta.dirname, "servers", name)), { legacy });
  expect(apply.findings.filter(({ severity }) => severity === "error").length, report).toBe(0);
  if ("tsconfig.json" in files) expect(await typeErrors(files)).toBe("");
  const main = Object.keys(files).find((file) => file.startsWith("server.")) ?? "";
  const command = [main.endsWith(".py") ? "python" : main.endsWith(".ts") ? "tsx" : "node", main];
  return {
    files,
    server: await serve(files, { command, instances: 1, ...(!name.includes("stdio") && { path: "/mcp" }) }),
  };
}

async function expectModernWire(server: Served, { isGuarded }: Shape): Promise<void> {
  if (server.urls.length === 0) return;
  const list = await server.post("modern", "tools/list", { headers });
  expect(list.body.result).toMatchObject({ resultType: "complete", ttlMs: 0, cacheScope: "private" });
  expect(list.headers["mcp-session-id"]).toBeFalsy();

  const nameless = await server.post("modern", "tools/call", { headers, params: { name: "who", arguments: {} } });
  expect(nameless.body.result.content).toHaveLength(1);

  const misrouted = await server.post("modern", "tools/list", { headers: { ...headers, "mcp-method": "tools/call" } });
  expect([misrouted.status, misrouted.body.error.code]).toEqual([400, -32020]);
  const unknown = await server.post("modern", "other/method", { headers });
  expect([unknown.status, unknown.body.error.code]).toEqual([404, -32601]);
  if (isGuarded) expect((await server.post("modern", "tools/list")).status).toBe(401);
}

describe.each(Object.entries(SHAPES))("%s", (name, shape) => {
  test("serves both eras", async () => {
    const { server } = await migrated(name, "auto");
    expect(await call(await server.connect("modern", ADA), "who")).toBe(shape.says);
    expect(await call(await server.connect("legacy", ADA), "who")).toBe(shape.says);
    await expectModernWire(server, shape);
  });

  if (!shape.drops) return;
  test("loses its handshake and sessions under --legacy drop", async () => {
    const { files, server } = await migrated(name, "drop");
    expect(await call(await server.connect("modern", ADA), "who")).toBe(shape.says);
    await expect(server.connect("legacy", ADA)).rejects.toThrow("Unsupported protocol version");
    await expectModernWire(server, shape);
    const own = Object.entries(files).filter(([file]) => !/compat|protocol/.test(file));
    expect(own.map(([, text]) => text).join("\n")).not.toMatch(/mcp-session-id|sessions|["']initialize["']/i);
  });
});
