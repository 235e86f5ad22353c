import { describe, expect, it } from "vitest";
import { detectFeatures } from "../../src/typescript/detect/features.ts";
import { analyser, findings, source, tool } from "./project.ts";

const TOP = `import fs from "node:fs/promises";
import axios from "axios";
import pino from "pino";
import { trace } from "@opentelemetry/api";
import { db, mutex } from "some-database";
import { MongoClient } from "mongodb";
import { createClient } from "@supabase/supabase-js";
const log = pino();
const users = new MongoClient("mongodb://db").db().collection("users"), tables = createClient("https://db");
const seen = [], memo = new Map(), carts = new Map();
let calls = 0, token, pending;
const sure = { message: "Sure?", requestedSchema: { type: "object", properties: {} } };
const api = (path, { method = "GET", body } = {}) => fetch("/v1" + path, { method, body });
const send = (path, options) => fetch(path, { headers: {}, ...options });
const traced = (options) => send("/a", options), retried = (options) => traced(options);
const signed = (options) => retried(options), deep = (options) => signed(options);
async function attempt(action) { try { return await action(); } catch (error) { throw new Error("failed"); } }
async function lookUp(id) { if (memo.has(id)) return memo.get(id); const found = await users.findOne({ id }); memo.set(id, found); return found; }
function cartOf(id) { if (!carts.has(id)) carts.set(id, []); return carts.get(id); }
class Draft { lines = []; add(line) { this.lines.push(line); } }
const journal = new Draft();`;
const ASK = "await server.elicitInput(sure);";
const verdict = (body, top = "") => findings(source("stdio", body, TOP + top));

describe("a question becomes a round", () => {
  it.each([
    ["with effects only after it", `${ASK} await db.remove(args.id); calls += 1;`],
    ["after logs", `console.error("asking"); log.info("asking"); await server.sendLoggingMessage({}); ${ASK}`],
    ["after reads", `await fs.readFile(args.id); await users.findOne({}); await axios.get("/a"); ${ASK}`],
    ["after tags that read or format", `await db.sql\`select 1\`; String.raw\`a\`; ${ASK}`],
    ["after a SELECT", `await db.query("SELECT 1"); db.prepare("select 2").all(); ${ASK}`],
    [
      "after a GET through the helper that later deletes",
      `await api("/a"); ${ASK} await api("/a", { method: "DELETE" });`,
    ],
    [
      "after a GET with spread options",
      `await send("/a", { cache: "no-store" }); ${ASK} await send("/a", { method: "PUT" });`,
    ],
    ["after GETs through many layers", `await deep({}); await deep({ method: "HEAD" }); ${ASK}`],
    [
      "after a read in the wrapper that later writes",
      `await attempt(() => users.countDocuments()); ${ASK} await attempt(() => db.drop());`,
    ],
    [
      "after changes to its own data",
      `const names = []; names.push(args.id); let n = 0; n++; args.id = args.id.trim(); ${ASK}`,
    ],
    ["after filling caches", `token ??= await users.findOne({}); await lookUp(args.id); ${ASK}`],
    [
      "after a branch that writes and returns",
      `if (args.id) { await db.remove(args.id); return text("gone"); } ${ASK}`,
    ],
    ["in another case of a switch", `switch (args.id) { case "a": await db.drop(); break; case "b": ${ASK} }`],
    ["in the other branch", `if (args.id) await db.drop(); else { ${ASK} }`],
    ["inside try", `try { ${ASK} } catch { return text("no"); } finally { log.debug("done"); }`],
    ["with a catch on the promise", "await server.elicitInput(sure).catch(() => undefined);"],
    ["inside a span", `await trace.getTracer("a").startActiveSpan("b", async () => { ${ASK} });`],
    ["inside the project's own wrapper", `await attempt(async () => { ${ASK} });`],
    [
      "through the context",
      'await ctx.sendRequest({ method: "elicitation/create", params: sure }, spec.ElicitResultSchema);',
    ],
    ["after a query that is built in steps", `await tables.from("a").select("b").eq("c", 1); ${ASK}`],
    ["after noting who the client is", `token = server.getClientVersion(); ${ASK}`],
    ["whose answer is walked", "for (const root of (await server.listRoots()).roots) seen.push(root);"],
    ["after a sleep", `await new Promise((resolve) => setTimeout(resolve, 5)); ${ASK}`],
  ])("%s", (_, code) => {
    expect(verdict(tool(code)).filter((line) => line.startsWith("server-request"))).toEqual(["server-request error"]);
  });

  it("in a class, behind a wrapper that other tools share", () => {
    const top = `class Asker { constructor(server) { this.server = server; } confirm() { return this.server.elicitInput(sure); } }
      const guarded = (handler) => async (...given) => { try { return await handler(...given); } catch { return text("no"); } };`;
    const body = `const asker = new Asker(server);
      mcp.registerTool("ask", {}, guarded(async () => text(await asker.confirm())));
      mcp.registerTool("drop", {}, guarded(async () => text(await db.drop())));`;
    expect(verdict(body, top)).toEqual(["server-request error"]);
  });
});

describe("a question is refused", () => {
  it.each([
    ["after a count", `calls += 1; ${ASK}`, "calls += 1"],
    ["after a tagged query", `await db.sql\`delete from t\`; ${ASK}`, "db.sql`delete from t`"],
    ["after a default argument", `const draw = (id = ++calls) => id; draw(); ${ASK}`, "++calls"],
    ["after a push", `seen.push(args.id); ${ASK}`, "seen.push(args.id)"],
    ["after a push to what a cache holds", `cartOf(args.id).push(1); ${ASK}`, "cartOf(args.id).push(1)"],
    ["after a change to a shared instance", `journal.add(args.id); ${ASK}`, "this.lines.push(line)"],
    ["after a write to a file", `await fs.writeFile(args.id, ""); ${ASK}`, 'fs.writeFile(args.id, "")'],
    ["after an unknown call", `await db.charge(args.id); ${ASK}`, "db.charge(args.id)"],
    ["after a read that also writes", `await db.findOneAndDelete({}); ${ASK}`, "db.findOneAndDelete({})"],
    ["after a store's set", `db.set("a", 1); ${ASK}`, 'db.set("a", 1)'],
    ["after a store's replace", `await db.replace("a", 1); ${ASK}`, 'db.replace("a", 1)'],
    ["after an UPDATE", `await db.query("UPDATE a SET b = 1"); ${ASK}`, 'db.query("UPDATE a SET b = 1")'],
    [
      "after a POST through a helper",
      `await api("/a", { method: "POST" }); ${ASK}`,
      'fetch("/v1" + path, { method, body })',
    ],
    ["after a request of unknown method", `await send("/a", args); ${ASK}`, "fetch(path, { headers: {}, ...options })"],
    [
      "after a POST that shares many layers with a GET",
      `await deep({}); await deep({ method: "POST" }); ${ASK}`,
      "fetch(path, { headers: {}, ...options })",
    ],
    [
      "after a POST that follows more GETs than are told apart",
      `${"await deep({}); ".repeat(30)} await deep({ method: "POST" }); ${ASK}`,
      "fetch(path, { headers: {}, ...options })",
    ],
    [
      "after a query that is built in steps and writes",
      `await tables.from("a").delete().eq("b"); ${ASK}`,
      'tables.from("a").delete()',
    ],
    [
      "after a note of the client that would skip it next time",
      `if (token) return text("known"); token = server.getClientVersion(); ${ASK}`,
      "token = server.getClientVersion()",
    ],
    ["after an unknown call that is named like a read", `const seat = await db.getSeat(); ${ASK}`, "db.getSeat()"],
    ["after an unknown call that is named like a log", `db.log(args.id); ${ASK}`, "db.log(args.id)"],
    ["after a known library's write", `await users.findOneAndDelete({}); ${ASK}`, "users.findOneAndDelete({})"],
    ["after axios.post", `await axios.post("/a"); ${ASK}`, 'axios.post("/a")'],
    ["after a write in a callback", `await Promise.all([1].map(() => db.drop())); ${ASK}`, "db.drop()"],
    ["after a write in a wrapper", `await attempt(() => db.drop()); ${ASK}`, "db.drop()"],
    [
      "after a write that fell through",
      `switch (args.id) { case "a": await db.drop(); case "b": ${ASK} }`,
      "db.drop()",
    ],
    ["after a write that failed", `try { await db.drop(); return text(""); } catch { ${ASK} }`, "db.drop()"],
    ["after a timer", `setTimeout(() => db.drop(), 5); ${ASK}`, "setTimeout(() => db.drop(), 5)"],
    ["with clean-up to do", `const link = db.link; try { ${ASK} } finally { link.release(); }`, "link.release()"],
    ["in a loop", `for (const _ of seen) { ${ASK} }`, "server.elicitInput(sure)"],
    ["in a race", "await Promise.race([server.elicitInput(sure), pending]);", "server.elicitInput(sure)"],
    ["whose promise is kept", "pending ??= server.elicitInput(sure); await pending;", "server.elicitInput(sure)"],
    ["under a lock", `await mutex.runExclusive(async () => { ${ASK} });`, "mutex.runExclusive"],
    [
      "that holds the time",
      "const at = Date.now(); await server.elicitInput({ ...sure, message: `At ${at}?` });",
      "Date.now()",
    ],
    ["by URL", 'await server.elicitInput({ mode: "url", url: args.id });', '"url"'],
    [
      "of a kind that has no round",
      'await server.request({ method: "acme/pick" }, z.any());',
      'server.request({ method: "acme/pick" }, z.any())',
    ],
  ])("%s", (_, code, blocker) => {
    const found = verdict(tool(code)).filter((line) => !line.startsWith("handshake-state"));
    expect(found).toEqual([`server-request: unsafe-question at ${blocker}`]);
  });

  it("with a write between it and the one before", () => {
    expect(verdict(tool(`await server.listRoots(); await db.drop(); ${ASK}`))).toEqual([
      "server-request error",
      "server-request: unsafe-question at db.drop()",
    ]);
  });

  it("when one of two tools that share it is unsafe", () => {
    const body = `const confirm = () => server.elicitInput(sure);${tool("await confirm();", "a")}${tool("calls++; await confirm();", "b")}`;
    expect(verdict(body)).toEqual(["server-request: unsafe-question at calls++"]);
  });

  it.each([
    ["from a list", "server.setRequestHandler(spec.ListResourcesRequestSchema, () => server.listRoots());"],
    [
      "from a template's list",
      'mcp.resource("a", new ResourceTemplate("a://{b}", { list: () => server.listRoots() }), () => ({}));',
    ],
    ["from a timer", "setInterval(() => server.listRoots(), 5);"],
  ])("%s", (_, body) => {
    expect(verdict(body)).toEqual(["server-request: unsafe-question at server.listRoots()"]);
  });
});

describe("no question", () => {
  it.each([
    ["a method of the same name", "await db.createMessage({}); await db.listRoots();"],
    ["a returned one", "return inputRequired({ inputRequests: { sure: inputRequired.elicit(sure) } });"],
    ["one for 2025 clients alone", `if (ctx.mcpReq.envelope) return text("later"); ${ASK}`],
  ])("%s", (_, code) => {
    expect(findings(source("modern stdio", tool(code), TOP))).toEqual([]);
  });
});

it("a test's mocks and data are no reason to refuse", () => {
  const files = {
    "index.js": source(
      "stdio",
      tool("await confirm(server, console.error, args.id);"),
      "export async function confirm(server, report, message) { report(message); return server.elicitInput({ message }); }",
    ),
    "index.test.js": `import { confirm } from "./index.js";
const reports = [];
await confirm({}, (line) => reports.push(line), String(Date.now()));`,
  };
  const usages = detectFeatures(analyser(files).analysis);
  expect(usages.map(({ finding }) => [finding.rule, finding.refusal])).toEqual([["server-request", undefined]]);
});
