import { describe, expect, it } from "vitest";
import { migrate } from "../support/index.ts";
import { expectSameAnswers, type Parts, sessionRoute } from "./session-route.ts";

const QUOTA = 'import { quota, tag, v4 } from "some-quota";';
const FILES = 'import fs from "node:fs";';

/** The lines at which `apply` refuses. */
async function refusedAt(parts: Parts, more = {}) {
  const files = { ...sessionRoute(parts), ...more };
  const { apply } = await migrate(files);
  const lines = apply.findings.flatMap(({ refusal }) =>
    refusal ? files["index.js"].split("\n")[refusal.line - 1] : [],
  );
  return [...new Set(lines.map((line) => line.trim()))];
}

describe("a name makes no call of a library harmless", () => {
  it.each([
    "quota.log(key);",
    "quota.for(key).info();",
    "quota.slice(key);",
    "quota.for(key).trim();",
    "quota.filter(() => true);",
    'quota.on("close", () => {});',
    "const t = tag;\nt`${key}`;",
    "(process.env.OFF ? () => {} : quota.check)(key);",
    "req.log.info(key);",
  ])("%s", async (opened) => {
    expect(await refusedAt({ top: QUOTA, opened })).toEqual([opened.split("\n").at(-1)]);
  });

  it("runs a middleware's call for modern requests too", async () => {
    const middleware = `app.use((req, res, next) => {\nif (req.body?.method === "initialize") quota.log(req.ip);\nnext();\n});`;
    const [asLog, asCheck] = await Promise.all(
      [middleware, middleware.replace(".log(", ".check(")].map((one) =>
        migrate(sessionRoute({ top: QUOTA, middleware: one })),
      ),
    );
    expect(asLog.apply.findings).toEqual([]);
    expect(asLog.files["index.js"].replace(".log(", ".check(")).toBe(asCheck.files["index.js"]);
  });
});

describe("a log that may throw stays", () => {
  it.each([
    ["a conversion", "const caller = { toJSON: () => process.exit(1) };", "console.error(JSON.stringify(caller));"],
    ["a promise that is picked by the caller", "const ready = {};", "console.error(await ready[key]);"],
    ["a caller's date", "const expiry = {};", "console.error(new Date(expiry[key]).toISOString());"],
  ])("for modern requests too: %s", async (_, top, session) => {
    const { files } = await migrate(sessionRoute({ top, session }));
    expect(files["index.js"].split(session)).toHaveLength(3);
  });

  it("and so does a write to an unknown library's map", async () => {
    const session = "seen.set(id, { key });";
    expect(await refusedAt({ top: `${QUOTA}\nconst seen = new quota.Map();`, session })).toEqual([session]);
  });

  const NOTE = "function note(id) {\nconsole.error(id.length);\n}";
  it.each([
    ["console.error(extra.sessionId.slice(0, 8));", ["console.error(extra.sessionId.slice(0, 8));"]],
    ["const { sessionId } = extra;\nnote(sessionId);", ["console.error(id.length);"]],
    ["console.error(extra.sessionId?.slice(0, 8));", []],
    ['note(extra.sessionId ?? "none");', []],
    ["console.error(extra.sessionId && extra.sessionId.length);", []],
  ])("in a tool: %s", async (tool, refused) => {
    expect(await refusedAt({ top: NOTE, tool })).toEqual(refused);
  });
});

describe("a function of the project is no logger", () => {
  const logging = (body: string, top = "") => ({
    top: `${top}\nconst audit = {\ninfo(key, req) {\n${body}\nconsole.error(key);\n},\n};`,
    opened: "audit.info(key, req);",
  });

  it.each([
    ["if others read what it keeps", { ...logging("seen.add(key);", "const seen = new Set();"), says: "seen.size" }],
    [
      "if others ask what it counts with",
      { ...logging("isBusy(key);", "let count = 0;\nconst isBusy = () => ++count > 9;"), says: "isBusy()" },
    ],
    [
      "if it runs a setter",
      logging("state.last = key;", "const state = { set last(key) { process.env.LAST = key; } };"),
    ],
    ["if it rejects", logging("if (!key) void Promise.reject(new Error());")],
    [
      "if it asks a library's object for what a list has",
      logging("console.error(gate.at(key));", `${QUOTA}\nconst gate = quota.make();`),
    ],
    ["if it answers", logging("req.res.json({});")],
    ["if it changes what it is given", logging("req.user = key;")],
    ["if it parses what it is given", logging("JSON.parse(key);")],
    ["if it makes a folder for others", logging('fs.mkdirSync("work");', FILES)],
    ["if it has a file for each caller", logging("fs.appendFileSync(`used/${key}`, key);", FILES)],
    [
      "if its file is read back",
      { ...logging("fs.appendFileSync(USED, key);", `${FILES}\nconst USED = "used";`), says: "fs.readFileSync(USED)" },
    ],
  ])("%s", async (_, parts) => {
    expect(await refusedAt(parts)).toEqual(["audit.info(key, req);"]);
  });
});

describe("a log goes with the sessions", () => {
  it.each([
    ["of a known library", { top: 'import { Logger } from "@nestjs/common";', opened: "new Logger().log(made);" }],
    [
      "that a known library puts on the request",
      { top: 'import pinoHttp from "pino-http";', middleware: "app.use(pinoHttp());", opened: "req.log.info(made);" },
    ],
  ])("%s", async (_, parts) => {
    expect(await refusedAt(parts)).toEqual([]);
  });

  it("though a test gives the logger a mock that keeps its lines", async () => {
    const top = "export const hooks = { note: (line) => console.error(line) };";
    const test = `import { hooks } from "./index.js";\nconst lines = [];\nhooks.note = (line) => lines.push(line);`;
    expect(await refusedAt({ top, opened: "hooks.note(made);" }, { "index.test.js": test })).toEqual([]);
  });

  it("of the project's own, under any name", () =>
    expectSameAnswers({
      "with a file": {
        top: `${FILES}
function jot(...words) {
  if (!fs.existsSync(new URL("logs", import.meta.url))) fs.mkdirSync(new URL("logs", import.meta.url));
  fs.appendFileSync(new URL("logs/today", import.meta.url), words.map(String).join(" "));
}`,
        opened: "jot(made, key);",
      },
      "with a tag for each request": {
        top: "const tagged = (tag) => ({ jot: (line) => console.error(tag, line) });",
        route: 'const log = tagged(key);\nif (id) log.jot("again");',
      },
      "with a buffer that a timer empties": {
        top: `let lines = [];
const jot = (line) => {
  lines.push(line);
  if (lines.length > 9) flush();
};
function flush() {
  process.stderr.write(lines.join());
  lines = [];
}
setInterval(flush, 1000).unref();`,
        opened: "jot(made);",
      },
    }));
});

it("a hook of the handshake is not skipped for asking a library's object what a list has", async () => {
  const hook = (receiver: string) => `server.server.oninitialized = () => {\nconsole.error(${receiver}.at(0));\n};`;
  const top = `${QUOTA}\nconst gate = quota.make();`;
  expect(await refusedAt({ top, factory: hook("gate") })).toEqual(["console.error(gate.at(0));"]);
  expect(await refusedAt({ top, factory: hook("process.argv") })).toEqual([]);
});
