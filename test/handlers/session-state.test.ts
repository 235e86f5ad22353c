import { describe, expect, it } from "vitest";
import { findings, needsSession, source, tool } from "./project.ts";

const TOP = `import { trace } from "@opentelemetry/api";
import { AsyncLocalStorage } from "node:async_hooks";
import { mkdtempSync } from "node:fs";
import { chromium } from "playwright";
import { api, Database, redis, Vendor } from "some-backend";
const carts = new Map(), totals = {}, shared = [];
const logger = { info(message, fields) { shared.push([message, fields]); } };
class Notes { #all = new Map(); put(key, note) { this.#all.set(key, note); } size() { return this.#all.size; }
  static instance() { return (Notes.only ??= new Notes()); } }
class Cache { entries = new Map(); get(key) { return this.entries.get(key); } set(key, value) { this.entries.set(key, value); } }
class Backend { token; async call() { if (!this.token) this.token = await api.getToken(); return api.get(this.token); } }
function stamp(entry) { entry.at = Date.now(); return entry.at; }
const cartOf = (owner) => carts.get("cart:" + owner);`;
const over = (host, body, options) => findings(source(host, body, TOP), options);
const REFUSED = /^session-(id|store): session-state at /;

describe("a session id in a handler", () => {
  it.each([
    ["keys a map", "carts.set(ctx.sessionId, args.id);"],
    ["keys an object", "totals[ctx.sessionId] = 1;"],
    ["keys a map in a helper", "const { sessionId: owner } = ctx; return text(cartOf(owner));"],
    ["keys an outside store", "await redis.set(`cart:${ctx.sessionId}`, args.id);"],
    ["comes from the header", 'carts.get(ctx.requestInfo.headers["mcp-session-id"]);'],
    ["comes from the route", "carts.get(header);"],
  ])("%s", (_, code) => {
    const found = over("sessions", tool(code));
    expect(found.map((line) => line.split(":")[0])).toEqual(["session-id", "session-store"]);
    for (const line of found) expect(line).toMatch(REFUSED);
  });

  it.each([
    ["is returned", "return text(ctx.sessionId);"],
    ["is required", 'if (!ctx.sessionId) throw new Error("no session");'],
    ["decides an answer", 'return text(ctx.sessionId ? "known" : "new");'],
    ["is sent to a backend", "await api.post({ owner: ctx.sessionId });"],
    ["is serialised", "return text(JSON.stringify({ id: ctx.sessionId }));"],
  ])("%s", (_, code) => {
    expect(over("sessions", tool(code))).toEqual(["session-id: session-state at ctx.sessionId"]);
  });

  it.each([
    ["the console", "console.error(`call in ${ctx.sessionId}`);"],
    ["the project's logger", 'logger.info("call", { session: ctx.sessionId });'],
    ["a log's wording", 'const kind = ctx.sessionId ? "known" : "new"; console.error(kind);'],
    ["a span", 'const id = ctx.sessionId; if (id) trace.getActiveSpan().setAttribute("session", id);'],
  ])("is a note if it goes only to %s", (_, code) => {
    expect(over("sessions", tool(code))).toEqual(["session-id note"]);
    expect(needsSession(source("sessions", tool(code), TOP))).toBe(false);
  });

  it.each(["stdio", "stateless"])("was always undefined on %s", (host) => {
    expect(over(host, tool("carts.get(ctx.sessionId);"))).toEqual(["session-id warning"]);
  });

  it.each([
    ["an object", "const caller = { id: header }; const find = (from) => carts.get(from.id);", "find(caller);"],
    [
      "a field",
      "class Shop { constructor(id) { this.id = id; } find() { carts.get(this.id); } } const shop = new Shop(header);",
      "shop.find();",
    ],
    [
      "a scope",
      "const scope = new AsyncLocalStorage(); scope.run({ id: header }, () => {});",
      "carts.get(scope.getStore().id);",
    ],
  ])("is a key that the route hands over in %s", (_, setUp, code) => {
    expect(over("sessions", setUp + tool(code))).toContainEqual(expect.stringMatching(REFUSED));
  });

  it("is no key in a helper that only the route gives it to", () => {
    const helper = "const seen = new Set(), isNew = (value) => !seen.has(value); isNew(header);";
    expect(over("sessions", helper + tool("return text(isNew(args));"))).toEqual([]);
  });

  it("is not a tool's argument, nor a header of the server's own request", () => {
    const code = 'carts.get(args.sessionId); carts.get((await fetch("/a")).headers.get("mcp-session-id"));';
    expect(over("sessions", tool(code))).toEqual([]);
  });
});

describe("state in one session's server", () => {
  const read = (value) => tool(`return text(${value});`, "read");
  it.each([
    ["a variable", `let site; ${tool("site = args.id;")}${read("site")}`],
    ["a counter", `let count = 0; ${tool("return text(++count);")}`],
    ["a flag", `let isOpen = false; ${tool("if (!isOpen) isOpen = true;")}${read("isOpen")}`],
    ["a first choice", `let site; ${tool("site ??= args.id;")}${read("site")}`],
    ["an array", `const items = []; ${tool("items.push(args.id);")}${read("items.length")}`],
    [
      "a map that refuses duplicates",
      `const names = new Map(); ${tool('if (names.has(args.id)) return text("taken"); names.set(args.id, Date.now());')}`,
    ],
    ["an instance", `const notes = new Notes(); ${tool("notes.put(args.id, 1);")}${read("notes.size()")}`],
    ["a map keyed by the server", tool("carts.set(server, args.id);")],
    [
      "a field that a bound method changes",
      `class Tally { count = 0; next() { return text(++this.count); } } const tally = new Tally(); mcp.registerTool("next", {}, tally.next.bind(tally));`,
    ],
    [
      "a closure that a helper made",
      `const counter = () => { let count = 0; return () => ++count; }; const next = counter(); ${tool("return text(next());")}`,
    ],
    ["a browser page", `let page; ${tool("page ??= await chromium.newPage(); await page.goto(args.id);")}`],
    ["a page that is opened with the server", `const page = chromium.newPage(); ${tool("await page.goto(args.id);")}`],
    [
      "a database in memory",
      `const notes = new Database(":memory:"); ${tool('notes.prepare("insert").run(args.id);')}`,
    ],
    [
      "a library's client that one tool sets up for another",
      `const vendor = new Vendor(); ${tool("vendor.setAccount(args.id);")}${read("await vendor.list()")}`,
    ],
    [
      "a library's option that one tool sets for another",
      `const http = api.create(); ${tool("http.defaults.baseURL = args.id;")}${read("await http.get()")}`,
    ],
    [
      "entries under an id of its own",
      `const id = crypto.randomUUID(); ${tool("carts.set(id, args.id);")}${read("carts.get(id)")}`,
    ],
    ["entries under a counted id", `const id = ++totals.last; ${tool("return text(carts.get(id));")}`],
    ["entries under a token", `const token = {}; ${tool("return text(carts.get(token));")}`],
    [
      "entries under a field's random id",
      `class Desk { id = Math.random().toString(36); cart() { return totals[this.id]; } } const desk = new Desk(); ${read("desk.cart()")}`,
    ],
    ["a map keyed by the transport", tool("carts.set(server.transport, args.id);")],
    [
      "a clone of shared data",
      `const own = structuredClone(totals); ${tool("own.items.push(1);")}${read("own.items")}`,
    ],
    ["a generator", `function* count() { yield 1; } const numbers = count(); ${read("numbers.next().value")}`],
    ["a query string", `const query = new URLSearchParams(); ${tool('query.append("a", args.id);')}${read("query")}`],
    ["a member that Reflect sets", `const own = {}; ${tool('Reflect.set(own, "id", args.id);')}${read("own.id")}`],
    [
      "a getter that counts",
      `class Tally { n = 0; get next() { return ++this.n; } } const tally = new Tally(); ${read("tally.next")}`,
    ],
    [
      "a count that a listener keeps",
      `const bus = new Vendor(); let hits = 0; bus.on("hit", () => { hits += 1; }); ${tool('bus.emit("hit");')}${read("hits")}`,
    ],
    [
      "an argument that is bound to a handler",
      `const hit = (tally) => text(++tally.n); mcp.registerTool("hit", {}, hit.bind(null, { n: 0 }));`,
    ],
    [
      "shared state that each new server resets",
      `carts.clear(); ${tool("carts.set(args.id, 1);")}${read("carts.size")}`,
    ],
    ["shared state that closing resets", `server.onclose = () => { totals.sum = 0; }; ${read("++totals.sum")}`],
    ["a folder of its own", `const folder = mkdtempSync("a"); ${tool("await api.save(folder, args.id);")}`],
    ["a job that another tool looks at", `let job; ${tool("job ??= await api.getJob();")}${read("job")}`],
    [
      "a confirmation by calling twice",
      `let isArmed = false; ${tool("if (!isArmed) { await api.getUser(); isArmed = true; return text(1); } isArmed = false;")}`,
    ],
    ["a stock that is used up", `const stock = new Set(["a"]); ${tool("stock.delete(args.id);")}${read("stock.size")}`],
    [
      "a limit on the rate",
      `let last = 0; const send = () => { last = Date.now(); }; ${tool("if (Date.now() - last < 5) return text(1); send();")}`,
    ],
  ])("is refused over HTTP: %s", (_, body) => {
    expect(over("sessions", body)).toEqual([expect.stringMatching(/^session-store: session-state at /)]);
    expect(over("stdio", body)).toEqual([]);
    expect(over("stateless", body)).toEqual([]);
  });

  it("is an error once the factory runs for each request", () => {
    expect(over("modern http", `let site; ${tool("site = args.id;")}${read("site")}`)).toEqual([
      "session-store: session-state at site = args.id",
    ]);
  });

  it.each([
    ["the application's state", tool("shared.push(args.id); carts.set(args.id, 1);") + read("shared.length")],
    ["an alias of it", `const mine = carts; ${tool("mine.set(args.id, 1);")}${read("mine.size")}`],
    ["a singleton", `const notes = Notes.instance(); ${tool("notes.put(args.id, 1);")}${read("notes.size()")}`],
    ["a handler's own data", tool("const notes = new Notes(); notes.put(1, 2); return text(notes.size());")],
    [
      "a token that is fetched on demand",
      `const backend = new Backend(); ${tool("return text(await backend.call());")}`,
    ],
    [
      "a cache",
      `const cache = new Cache(); ${tool("const hit = cache.get(args.id); if (hit) return hit; const found = await api.get(args.id); cache.set(args.id, found); return found;")}`,
    ],
    [
      "a token that is renewed when it expires",
      `let token, expiry = 0; const renew = async () => { const got = await api.post(); token = got.token; expiry = got.expiry; };
      ${tool("if (Date.now() >= expiry) await renew(); return api.get(token);")}`,
    ],
    [
      "a cache that another tool empties",
      `let list; ${tool("await api.post(args.id); list = null;")}${read("(list ??= await api.list())")}`,
    ],
    [
      "a cache behind two helpers",
      `const kept = new Map(); const keep = (key, value) => { kept.set(key, { value, until: Date.now() + 5 }); };
      const recall = (key) => { if (kept.get(key)?.until < Date.now()) kept.delete(key); return kept.get(key)?.value; };
      ${tool("const hit = recall(args.id); if (hit) return hit; const found = await api.get(args.id); keep(args.id, found); return found;")}`,
    ],
    [
      "set-up on first use",
      `let isReady = false, config; ${tool("if (!isReady) { config = await api.getConfig(); isReady = true; } return text(config);")}`,
    ],
    [
      "a library's client that is set up for each call",
      `const vendor = new Vendor(); ${tool("vendor.setToken(ctx.authInfo.token); await vendor.post(args.id);")}`,
    ],
    [
      "what a library's client stores elsewhere",
      `const vendor = new Vendor(); ${tool("await vendor.setTitle(args.id);")}${read("await vendor.list()")}`,
    ],
    ["an id that only tags requests", `const id = crypto.randomUUID(); ${tool('await api.get("/a", { trace: id });')}`],
    ["a count that is only logged", `let count = 0; ${tool("count++; console.error(count);")}`],
    ["an object of the set-up that a shared helper changes", `stamp({}); ${tool("return text(stamp({}));")}`],
    ["a shared setting that only each new server writes", `totals.site = header; ${read("totals.site")}`],
    [
      "a shared cache that each new server empties",
      `totals.list = null; ${read("(totals.list ??= await api.list())")}`,
    ],
    ["entries under a constant", `const id = "all"; ${tool("carts.set(id, args.id);")}${read("carts.get(id)")}`],
    ["what only set-up changes", `const names = []; names.push("a"); ${read("names")}`],
  ])("is not %s", (_, body) => {
    expect(over("sessions", body)).toEqual([]);
  });
});

describe("--state handles", () => {
  const handles = { state: "handles" };

  it("lifts the refusal", () => {
    expect(over("sessions", tool("carts.get(ctx.sessionId);"), handles)).toEqual([
      "session-id error",
      "session-store error",
    ]);
  });

  it.each([
    [
      "a resource, which takes no argument",
      'mcp.resource("cart", "cart://mine", (_uri, ctx) => carts.get(ctx.sessionId));',
    ],
    ["an id from the route", tool("carts.get(header);")],
    ["entries that are made with the session", `carts.set(header, []); ${tool("carts.get(ctx.sessionId).push(1);")}`],
    [
      "state that is cleared on closing",
      `const items = []; server.onclose = () => items.pop(); ${tool("return text(items.push(1));")}`,
    ],
  ])("cannot help %s", (_, body) => {
    expect(over("sessions", body, handles)).toContainEqual(expect.stringMatching(REFUSED));
  });
});
