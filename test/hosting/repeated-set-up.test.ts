import { expect, test } from "vitest";
import { migrate } from "../support/index.ts";
import { refusalOf } from "./project.ts";
import { expectSameAnswers, type Parts, sessionRoute } from "./session-route.ts";

const DENY = "return res.status(401).end();";

const ATTEMPT = "function attempt(action) {\n  return action();\n}";

const CART = { top: "const carts = new Map();", tool: "carts.get(key).push(1);", says: "carts.get(key).length" };

const onHandshake = (code: string) => `app.use((req, res, next) => {
  const key = req.get("x-key");
  if (!req.get("mcp-session-id")) {
    ${code}
  }
  next();
});`;

const REFUSED: [name: string, parts: Parts, refusal: string][] = [
  [
    "gives its caller an empty cart",
    { ...CART, handshake: "carts.set(key, []);" },
    "session-state at carts.set(key, [])",
  ],
  [
    "has middleware that resets its caller",
    { ...CART, middleware: onHandshake("carts.set(key, []);") },
    "session-state at carts.set(key, [])",
  ],
  [
    "has middleware that takes a ticket",
    { top: 'const tickets = new Set(["ann"]);', middleware: onHandshake(`if (!tickets.delete(key)) ${DENY}`) },
    "session-resource at if (!tickets.delete(key))",
  ],
  [
    "files a random id under its caller",
    { top: "const runs = new Map();", handshake: "runs.set(key, randomUUID());", says: "runs.get(key)" },
    "session-state at runs.set(key, randomUUID())",
  ],
  [
    "flips a flag",
    { top: "let isEven = false;", factory: "isEven = !isEven;", says: "isEven" },
    "session-resource at isEven = !",
  ],
  [
    "spends a credit in a listener",
    {
      top: 'import { EventEmitter } from "node:events";\nconst bus = new EventEmitter();\nlet left = 2;\nbus.on("hello", () => left--);',
      handshake: `if (left <= 0) ${DENY}\nbus.emit("hello");`,
    },
    'session-resource at bus.on("hello"',
  ],
  [
    "spends a credit in a promise",
    { top: "let left = 2;", handshake: `if (await new Promise((give) => give(left-- <= 0))) ${DENY}` },
    "session-resource at if (await new Promise",
  ],
  [
    "spends a credit of the app",
    { handshake: `if (req.app.locals.left-- <= 0) ${DENY}` },
    "session-resource at if (req.app.locals",
  ],
  [
    "empties a cart at the end of its response",
    { ...CART, handshake: 'res.on("close", () => {\ncarts.delete(key);\n});' },
    "session-resource at carts.delete(key)",
  ],
  [
    "cuts a shared list",
    { top: "const said = [];", factory: "said.length = 0;", tool: "said.push(key);", says: "said.join()" },
    "session-state at said.length = 0",
  ],
  [
    "picks at random",
    { factory: "const shard = process.argv[Math.floor(Math.random() * 2)];", says: "shard" },
    "session-state at const shard",
  ],
  [
    "makes an object that handlers use as a key",
    {
      top: "const counts = new WeakMap();",
      factory: "const me = { key };",
      tool: "counts.set(me, 1);",
      says: "counts.get(me)",
    },
    "session-state at counts.set(me, 1)",
  ],
  [
    "leaves its id to the first call",
    { factory: "let run;", tool: "run ??= randomUUID();", says: "run" },
    "session-state at run ??=",
  ],
  [
    "empties its caller's file",
    { top: 'import fs from "node:fs";', factory: 'fs.writeFileSync(key, "");' },
    "session-resource at fs.writeFileSync",
  ],
  [
    "has its transport empty a shared map",
    {
      top: "const prices = new Map();",
      built: "transport.onclose = () => {\nprices.clear();\n};",
      says: "prices.size",
    },
    "session-resource at prices.clear()",
  ],
  [
    "lets handlers note its server in a set",
    {
      top: "const greeted = new WeakSet();",
      tool: "const isNew = !greeted.has(server);\ngreeted.add(server);",
      says: "isNew",
    },
    "session-state at greeted.add(server)",
  ],
  [
    "has its server end the process",
    { factory: "server.server.onclose = () => {\nprocess.exit(0);\n};" },
    "session-resource at process.exit(0)",
  ],
  [
    "has its server close what all callers share",
    { top: 'import { db } from "some-database";', factory: "server.server.onclose = () => {\ndb.end();\n};" },
    "session-resource at db.end()",
  ],
  [
    "takes a ticket",
    { top: 'const tickets = new Set(["ann"]);', handshake: `if (!tickets.delete(key)) ${DENY}` },
    "session-resource at if (!tickets.delete(key))",
  ],
  [
    "marks a ticket as used, in a helper",
    {
      top: "const used = new Set();\nconst isUsed = (key) => used.has(key);\nconst spend = (key) => used.add(key);",
      handshake: `if (isUsed(key)) ${DENY}\nspend(key);`,
    },
    "session-resource at const spend",
  ],
  [
    "takes a seat that its end gives back",
    {
      top: "let seats = 2;",
      handshake: `if (seats === 0) ${DENY}\nseats -= 1;`,
      built: "server.server.onclose = () => (seats += 1);",
    },
    "session-resource at seats -= 1",
  ],
  [
    "takes the next backend",
    { top: "let turn = 0;", factory: "const backend = turn % 2;\nturn = turn + 1;", says: "backend" },
    "session-resource at turn = turn + 1",
  ],
  [
    "lists its server for good",
    { top: "const servers = [];", factory: "servers.push(server);" },
    "session-resource at servers.push",
  ],
  [
    "listens for good",
    { top: 'import Events from "node:events";\nconst bus = new Events();', factory: 'bus.on("tick", () => {});' },
    "session-resource at bus.on",
  ],
  [
    "hands its handlers a serial number",
    { top: "let visitors = 0;", handshake: "const given = await Promise.resolve(++visitors);", says: "given" },
    "session-resource at const given",
  ],
  [
    "hands them a random id, in a field",
    {
      top: "class Visit {\nid = `v-${randomUUID()}`;\nname() { return this.id; }\n}",
      factory: "const visit = new Visit();",
      says: "visit.name()",
    },
    "session-state at id =",
  ],
  [
    "hands them a random id, destructured",
    { factory: "const context = { run: randomUUID() };\nconst { run } = context;", says: "run" },
    "session-state at const context",
  ],
  [
    "hands them a map of maps",
    {
      factory: 'const shelves = new Map([["a", new Map()]]);',
      tool: 'shelves.get("a").set(Date.now(), key);',
      says: 'shelves.get("a").size',
    },
    "session-state at shelves.get",
  ],
  [
    "uses up a seat in a callback",
    { top: `${ATTEMPT}\nconst seats = [1, 2];`, factory: "const seat = attempt(() => seats.pop());", says: "seat" },
    "session-resource at const seat",
  ],
  [
    "hands them an iterator",
    {
      top: 'const PAGES = ["a", "b"];',
      factory: "const pages = PAGES.values();",
      tool: "const page = pages.next();",
      says: "page.value",
    },
    "session-state at const page =",
  ],
];

test.each(REFUSED)("a set-up that %s is refused", async (_name, parts, refusal) => {
  expect(await refusalOf(sessionRoute(parts))).toContain(refusal);
});

test("what an unknown library gives a session's handlers is a warning", async () => {
  const parts = { top: 'import { seats } from "some-seats";', factory: "const seat = seats.get(key);" };
  const [used, logged] = [{ says: "seat" }, { tool: "console.error(seat);" }];
  const findingsOf = async (use) => (await migrate(sessionRoute({ ...parts, ...use }))).apply.findings;
  expect(await findingsOf(used)).toMatchObject([{ rule: "session-store", severity: "warning" }]);
  expect(await findingsOf(logged)).toEqual([]);
});

test("a timer is stopped only by what clears that timer", async () => {
  const factory = (cleared) => `const timer = setInterval(() => {}, 9);\nserver.server.onclose = () => ${cleared};`;
  expect(await refusalOf(sessionRoute({ factory: factory("server.close()") }))).toContain(
    "session-resource at const timer",
  );
  expect((await migrate(sessionRoute({ factory: factory("clearInterval(timer)") }))).apply.findings).toEqual([]);
});

test("a write that leaves the same behind each time is repeated", () =>
  expectSameAnswers({
    "merged settings": {
      top: "let settings = {};",
      factory: "settings = { ...settings, unit: 1 };",
      says: "settings.unit",
    },
    "one cart": { ...CART, says: "carts.has(key)", handshake: "if (!carts.has(key)) carts.set(key, []);" },
  }));

test("a count as it was when the session began is a warning", async () => {
  const parts = { top: "let total = 0;", factory: "const before = total;", tool: "total += 1;" };
  const findingsOf = async (says) => (await migrate(sessionRoute({ ...parts, says }))).apply.findings;
  expect(await findingsOf("total - before")).toMatchObject([{ rule: "session-store", severity: "warning" }]);
  expect(await findingsOf("total")).toEqual([]);
});

test("the time at which a session began is a warning, and 2025 clients keep it", async () => {
  const { apply, files } = await migrate(sessionRoute({ factory: "const since = Date.now();", says: "since" }));
  expect(apply.findings).toMatchObject([{ rule: "session-store", severity: "warning" }]);
  expect(files["index.js"]).toContain("sessionIdGenerator");
});

test("a set-up that bears repeating is migrated", () =>
  expectSameAnswers({
    "an id in a log tag": {
      top: "const note = (tag) => console.error(`[${tag}]`);",
      factory: "const tag = randomUUID().slice(0, 8);",
      tool: "note(tag);",
    },
    "ids that a handler makes itself": {
      top: "const newId = () => randomUUID();",
      factory: "console.error(newId());",
      says: "newId().length",
    },
    "a helper that handlers use for their writes too": {
      top: `${ATTEMPT}\nconst seats = [1, 2];`,
      factory: 'const name = attempt(() => "desk");',
      tool: "attempt(() => seats.pop());",
      says: "name",
    },
    "a count for the log": { top: "let opened = 0;", handshake: "opened += 1;\nconsole.error(opened);" },
    "a set that the end of a session empties": {
      top: "const live = new Set();",
      built: "live.add(server);\nserver.server.onclose = () => live.delete(server);",
    },
    "a cache of callers": {
      top: `const users = new Map();
async function userOf(key) {
  const hit = users.get(key);
  if (hit) return hit;
  const user = await Promise.resolve({ isKnown: key !== "eve" });
  users.set(key, user);
  return user;
}`,
      handshake: `if (!(await userOf(key)).isKnown) ${DENY}`,
    },
  }));
