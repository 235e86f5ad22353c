import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "@modelcontextprotocol/client";
import { expect } from "vitest";
import { z } from "zod";
import { type Files, readFiles, REPOSITORY, writeFiles } from "./files.ts";
import { migrate } from "./migrate.ts";
import { typeErrors } from "./node-packages.ts";
import { call, type ClientOptions, type Era, ERAS, serve, type Served } from "./serve.ts";

const strings = z.record(z.string(), z.string());

/** case.json, which fixtures/README.md describes. */
export const Case = z.strictObject({
  about: z.string(),
  options: z.record(z.string(), z.unknown()).default({}),
  command: z.array(z.string()).optional(),
  path: z.string().optional(),
  ssePath: z.string().optional(),
  env: strings.optional(),
  instances: z.number().optional(),
  python: z.enum(["mcp1", "mcp2", "fastmcp2", "fastmcp4"]).optional(),
  serves: z.array(z.enum(ERAS)).default([...ERAS]),
  headers: strings.optional(),
  elicitation: z.custom<ClientOptions["elicitation"]>().optional(),
  sampling: z.string().optional(),
  roots: z.array(z.string()).optional(),
  calls: z
    .array(
      z.strictObject({
        name: z.string(),
        arguments: z.record(z.string(), z.unknown()).optional(),
        contains: z.string().optional(),
      }),
    )
    .default([]),
  refused: z.array(strings).default([]),
  refusedCalls: z.array(strings).default([]),
});
type Case = z.infer<typeof Case>;

/** A server that crashed, or that never answered, has not turned anyone away. */
const TURNED_AWAY = /protocol version|server\/discover|2026-07-28|-3202\d|-32601|\(40[45]\)/i;

const UPDATING = process.env.UPDATE_FIXTURES === "1";

/** The layout of JSON in a text is no part of an answer. */
function withoutLayout(text: string): string {
  try {
    return JSON.stringify(JSON.parse(text));
  } catch {
    return text;
  }
}

/** What a client can tell about a server. The SDKs spell schemas differently, so only their meaning is kept. */
async function observe(client: Client, calls: Case["calls"]) {
  const offered = client.getServerCapabilities() ?? {};
  const tools = offered.tools ? (await client.listTools()).tools : [];
  const prompts = offered.prompts ? (await client.listPrompts()).prompts : [];
  const resources = offered.resources ? (await client.listResources()).resources : [];
  const answers = [];
  for (const { name, arguments: args, contains } of calls) {
    const text = await call(client, name, args);
    if (contains !== undefined) expect(text, `the answer of ${name}`).toContain(contains);
    else expect(text, `${name} fails, and case.json has no "contains" for it`).not.toMatch(/^error: /);
    answers.push(contains === undefined ? withoutLayout(text) : { failed: text.startsWith("error: ") });
  }
  return {
    instructions: client.getInstructions() ?? "",
    tools: tools.map(({ name, description, annotations, inputSchema: { properties = {}, required = [] } }) => ({
      name,
      description,
      annotations,
      required: required.toSorted(),
      arguments: Object.entries<any>(properties).map(([name, schema]) => [name, schema.description, schema.default]),
    })),
    prompts: prompts.map(({ name, description }) => [name, description]),
    resources: resources.map(({ uri }) => uri),
    answers,
  };
}

/** A caller who is turned away gets no tool to run: not by knocking on, and not with any session that it was given. */
async function expectGuards(server: Served, era: Era, { refused, refusedCalls, calls }: Case): Promise<void> {
  for (const headers of [...refused, ...refusedCalls]) {
    const caller = `a ${era} request with ${JSON.stringify(headers)}`;
    const { status } = await server.post(era, era === "modern" ? "tools/list" : "initialize", { headers });
    if (refused.includes(headers)) expect([401, 403, 421], caller).toContain(status);
    const [first] = calls;
    if (!first) continue;
    const greeting = era === "legacy" ? await server.post(era, "initialize", { headers }) : undefined;
    const id = greeting?.headers?.["mcp-session-id"];
    const params = { name: first.name, arguments: first.arguments ?? {} };
    const answer = await server.post(era, "tools/call", {
      params,
      headers: { ...headers, ...(id && { "mcp-session-id": id }) },
    });
    expect(answer.status, `${caller}, on tools/call`).toBeGreaterThanOrEqual(400);
  }
}

export async function expectSameServer(before: Files, after: Files, settings: Case, command: string[]): Promise<void> {
  const { ssePath } = settings;
  const [old, rewritten] = await Promise.all([
    serve(before, { ...settings, command, instances: 1 }),
    serve(after, { ...settings, command, instances: settings.serves.includes("modern") ? settings.instances : 1 }),
  ]);
  const expected = await observe(await old.connect("legacy", settings), settings.calls);
  if (!ssePath) await expectGuards(old, "legacy", settings);
  // The modern client goes first: a server that is shared between requests fails 2025 clients only afterwards.
  for (const era of ERAS.toReversed()) {
    const connecting = rewritten.connect(era, { ...settings, ssePath: era === "legacy" ? ssePath : undefined });
    if (!settings.serves.includes(era)) {
      await expect(connecting, `a ${era} client`).rejects.toThrow(TURNED_AWAY);
      continue;
    }
    expect(await observe(await connecting, settings.calls), `what a ${era} client sees`).toEqual(expected);
    await expectGuards(rewritten, era, settings);
  }
}

export const FIXTURES = join(REPOSITORY, "fixtures");

function foldersIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => entry.name);
}

/** Such as "python/fastmcp-2". */
export const fixtureNames = (): string[] =>
  foldersIn(FIXTURES).flatMap((language) => foldersIn(join(FIXTURES, language)).map((name) => `${language}/${name}`));

export const readCase = (folder: string): Case =>
  Case.parse(JSON.parse(readFileSync(join(folder, "case.json"), "utf8")));

export async function runFixture(folder: string): Promise<void> {
  const settings = readCase(folder);
  const before = readFiles(join(folder, "before"));
  const { files: after, changed, report } = await migrate(before, settings.options);
  if (UPDATING) {
    rmSync(join(folder, "after"), { recursive: true, force: true });
    writeFiles(join(folder, "after"), changed);
    writeFiles(folder, { "report.txt": report });
  }
  const hint = "UPDATE_FIXTURES=1 rewrites it";
  const known = ["before", "after", "case.json", "report.txt"];
  expect(
    readdirSync(folder).filter((name) => !known.includes(name)),
    "unused files",
  ).toEqual([]);
  expect(changed, `after/ (${hint})`).toEqual(readFiles(join(folder, "after")));
  expect(existsSync(join(folder, "report.txt")), `report.txt (${hint})`).toBe(true);
  expect(report, `report.txt (${hint})`).toBe(readFileSync(join(folder, "report.txt"), "utf8"));
  expect((await migrate(after, settings.options)).changed, "what a second apply changes").toEqual({});

  if ("tsconfig.json" in before) {
    const [errorsBefore, errorsAfter] = await Promise.all([typeErrors(before), typeErrors(after)]);
    expect(errorsBefore, "type errors in before/").toBe("");
    expect(errorsAfter, "type errors after the rewrite").toBe("");
  }
  if (settings.command) await expectSameServer(before, after, settings, settings.command);
}
