import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ERAS, type Files, migrate } from "../support/index.ts";
import { answersTo, serveTogether } from "../support/many-servers.ts";
import { MANIFEST } from "./project.ts";

/** Stand-ins under the names of real packages. Each counts how often it is made, and a tool reports that count. */
const LIBRARY =
  "let made = 0;\nexport default class Thing { constructor() { made += 1; } count() { return made; } }\nexport { Thing as Pool, Thing as RateLimiterMemory };";

const OBJECTS = {
  "a pool": { from: "pg", name: "{ Pool }", make: "new Pool({ max: 4 })", becomes: "shared" },
  "a pool for the caller": { from: "pg", name: "{ Pool }", make: "new Pool({ user: key })", becomes: "refused" },
  "a connection": { from: "ioredis", name: "Redis", make: "new Redis()", becomes: "refused" },
  "a limiter": {
    from: "rate-limiter-flexible",
    name: "{ RateLimiterMemory }",
    make: "new RateLimiterMemory()",
    becomes: "refused",
  },
  "a limiter that no table knows": { from: "tiny-throttle", name: "Gate", make: "new Gate()", becomes: "refused" },
  "a stateless client": { from: "openai", name: "OpenAI", make: "new OpenAI({ apiKey: key })", becomes: "per request" },
  "an unknown client": { from: "acme-api", name: "Acme", make: "new Acme(key)", becomes: "warned" },
};

/** Where it is made. Each gives the top of the file, the route's part and the factory's part. */
const PLACES = {
  "the factory": (make: string) => ["", "", `const thing = ${make};`],
  "a helper of the factory": (make: string) => [
    `function open(key) {\n  const made = ${make};\n  return made;\n}`,
    "",
    "const thing = open(key);",
  ],
  "the handshake's branch": (make: string) => ["", `const given = ${make};`, "const thing = given;"],
  "a field of a class": (make: string) => [
    `class Service {\n  made = ${make.replace("key", "process.pid")};\n}`,
    "",
    "const thing = new Service().made;",
  ],
};

function project(object: keyof typeof OBJECTS, place: keyof typeof PLACES): Files {
  const { from, name, make } = OBJECTS[object];
  const [top, inRoute, inFactory] = PLACES[place](make);
  return {
    "package.json": JSON.stringify(MANIFEST),
    "index.js": `import { randomUUID } from "node:crypto";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import express from "express";
import ${name} from "${from}";

${top}
function buildServer(key, given) {
  ${inFactory}
  const server = new McpServer({ name: "stock", version: "1.0.0" });
  server.registerTool("made", {}, async () => ({ content: [{ type: "text", text: String(thing.count()) }] }));
  return server;
}

const transports = new Map();
const app = express().use(express.json());
app.post("/mcp", async (req, res) => {
  let transport = transports.get(req.get("mcp-session-id"));
  if (!transport) {
    const key = req.get("x-key");
    ${inRoute}
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => transports.set(id, transport),
    });
    await buildServer(key${inRoute ? ", given" : ""}).connect(transport);
  }
  await transport.handleRequest(req, res, req.body);
});
export const listener = app.listen(0, "127.0.0.1");
`,
  };
}

const withLibrary = (files: Files, from: string): Files => ({
  ...files,
  [`node_modules/${from}/package.json`]: '{ "type": "module", "main": "index.js" }',
  [`node_modules/${from}/index.js`]: LIBRARY,
});

const seed = Number(process.env.GUARD_SEED ?? 2026);
const objects = Object.keys(OBJECTS) as (keyof typeof OBJECTS)[];
const places = fc.sample(fc.noBias(fc.constantFrom(...(Object.keys(PLACES) as (keyof typeof PLACES)[]))), {
  seed,
  numRuns: objects.length * 2,
});
const draws = [
  ...objects.map((object) => ({ object, place: "the factory" as const })),
  ...places.map((place, index) => ({ object: objects[index % objects.length]!, place })),
];

test(`what a session made is not made for each request unnoticed (seed ${seed})`, async () => {
  const results = [];
  for (const { object, place } of draws) results.push(await migrate(project(object, place)));
  const urls = await serveTogether(
    results.map(({ files }, index) => withLibrary(files, OBJECTS[draws[index]!.object].from)),
  );

  for (const [index, { object, place }] of draws.entries()) {
    const { findings } = results[index]!.apply;
    const grows: Record<string, boolean | undefined> = {};
    for (const era of ERAS) {
      const [first, , last] = await answersTo(urls[index]!, era, { "x-key": "ann" }, "made", 3);
      grows[era] = first === undefined ? undefined : first !== last;
    }
    const isWarned = findings.some(({ rule, severity }) => rule === "session-store" && severity === "warning");
    const isRefused = findings.some(({ refusal }) => refusal?.reason === "session-resource");
    const outcome = {
      shared: grows.legacy === false && grows.modern === false,
      refused: grows.legacy === false && grows.modern === undefined && isRefused,
      warned: grows.legacy === false && grows.modern === true && isWarned,
      "per request": grows.modern === true && !isWarned,
    };
    const became = Object.entries(outcome).find(([, holds]) => holds)?.[0];
    const { becomes } = OBJECTS[object];
    // Only a variable at the top of a function can move.
    const staysPut = becomes === "shared" && /handshake|field/.test(place);
    expect(became, `${object}, in ${place}`).toBe(staysPut ? "refused" : becomes);
  }
});

describe("a session's set-up", () => {
  const withFactory = (statement: string, top = ""): Files => {
    const files = project("a stateless client", "the factory");
    const text = files["index.js"]!.replace(
      "function buildServer(key, given) {",
      `${top}\nasync function buildServer(key) {\n  ${statement}`,
    );
    return { ...files, "index.js": text.replace("await buildServer(key)", "await (await buildServer(key))") };
  };
  const verdictOn = async (files: Files, options = {}): Promise<string> => {
    const { findings } = (await migrate(files, options)).apply;
    return (
      findings
        .filter(({ rule }) => rule === "session-store")
        .map(({ refusal, severity }) => refusal?.reason ?? severity)[0] ?? "quiet"
    );
  };

  test.each([
    ["logs in", 'await fetch("https://api.example/tokens", { method: "POST", body: key });', "", "session-resource"],
    ["downloads the same for all", 'await fetch("https://api.example/openapi.json");', "", "session-resource"],
    ["starts a process", 'spawn("worker");', 'import { spawn } from "node:child_process";', "session-resource"],
    ["starts a timer", "setInterval(() => {}, 1000);", "", "session-resource"],
    ["asks who its caller is", 'await fetch("https://api.example/me", { headers: { key } });', "", "warning"],
    ["downloads once", 'await (spec ??= fetch("https://api.example/openapi.json"));', "let spec;", "quiet"],
    ["reads a file", 'readFileSync("package.json");', 'import { readFileSync } from "node:fs";', "quiet"],
    [
      "is accepted",
      '// mcp-migrate-accept session-resource: it ends at once\n  spawn("true");',
      'import { spawn } from "node:child_process";',
      "warning",
    ],
  ])("%s", async (_name, statement, top, verdict) => {
    expect(await verdictOn(withFactory(statement, top))).toBe(verdict);
  });

  test("keeps its warning under --legacy drop", async () => {
    expect(await verdictOn(project("an unknown client", "the factory"), { legacy: "drop" })).toBe("warning");
  });
});
