import { expect, test } from "vitest";
import { migrate } from "../support/index.ts";
import { refusalOf } from "./project.ts";
import { expectSameAnswers, type Parts, sessionRoute } from "./session-route.ts";

const onCalls = (code: string) => `app.use((req, res, next) => {
  const id = req.get("mcp-session-id");
  if (req.body.method === "tools/call") ${code}
  next();
});`;

test("a use of what only 2025 requests bring, that does without it, fails no request", () =>
  expectSameAnswers({
    "the client's name": { handshake: "console.error(req.body.params.clientInfo.name);" },
    "the client, given to a logger": {
      top: "const greet = (client) => console.error(client.name.trim());",
      handshake: "greet(req.body.params.clientInfo);",
    },
    "the version, which a notification has no params for": {
      handshake: "console.error(req.body.params.protocolVersion);",
    },
    "the start of the params' text": { handshake: "console.error(JSON.stringify(req.body.params).slice(0, 99));" },
    "the client, with defaults": {
      handshake: 'const { name = "unknown" } = req.body.params?.clientInfo ?? {};\nconsole.error(name);',
    },
    "a user from the session, or else as the handshake finds it": {
      top: "const users = new Map();\nconst userOf = (key) => ({ token: key, clientId: key, scopes: [] });",
      opened: "users.set(made, userOf(key));",
      route: "req.auth = users.get(id) ?? userOf(key);",
      says: "extra.authInfo.clientId",
    },
    "the message's id": { handshake: "console.error(req.body.id.toString());" },
    "the client, read by a tool from the body that its factory got": {
      handshake: "const given = req.body;",
      tool: "console.error(given.params.clientInfo.name);",
    },
    "a part of the id, in middleware": { middleware: onCalls("console.error(id.slice(0, 8));") },
    "a `_meta` that is added to": {
      middleware: onCalls("req.body.params._meta = { ...req.body.params._meta, a: 1 };"),
    },
    "a part of the id, where 2025 clients keep theirs": {
      middleware: onCalls("console.error(id.slice(0, 8));"),
      tool: "extra.signal.throwIfAborted();",
    },
  }));

const REFUSED: [name: string, parts: Parts, refusal: string][] = [
  [
    "the keys of the client's capabilities",
    { handshake: "console.error(Object.keys(req.body.params.capabilities));" },
    "session-guard at console.error(Object.keys",
  ],
  [
    "a pattern of the handshake's body",
    { handshake: "const { params: { clientInfo: { name } } } = req.body;\nconsole.error(name);" },
    "session-guard at const { params",
  ],
  [
    "the handshake's client in a tool's answer",
    { handshake: "const given = req.body;", says: "given.params?.clientInfo?.name" },
    "handshake-hook at return { content",
  ],
  [
    "a `_meta` that is replaced",
    { middleware: onCalls("req.body.params._meta = { user: req.ip };") },
    "session-guard at if (req.body.method",
  ],
  [
    "a user that the route looks up by the session",
    {
      top: "const users = new Map();",
      opened: "users.set(made, { key });",
      route: "const user = users.get(id);\nreq.auth = user;",
      says: "extra.authInfo?.key",
    },
    "session-guard at req.auth = user",
  ],
  [
    "a user that the route puts into a scope",
    {
      top: 'import { AsyncLocalStorage } from "node:async_hooks";\nconst scope = new AsyncLocalStorage();\nconst users = new Map();',
      opened: "users.set(made, key);",
      serve: "await scope.run(users.get(id), () => transport.handleRequest(req, res, req.body));",
      says: "scope.getStore()",
    },
    "session-guard at await scope.run",
  ],
  [
    "the client, destructured for a log",
    { handshake: "const { name } = req.body.params.clientInfo;\nconsole.error(name);" },
    "session-guard at const { name }",
  ],
  [
    "a count in the session's record",
    {
      top: "const calls = new Map();",
      opened: "calls.set(made, { count: 0 });",
      middleware: onCalls("calls.get(id).count++;"),
    },
    "session-guard at if (req.body.method",
  ],
  [
    "the id as a header",
    { middleware: onCalls('res.setHeader("x-session", id);') },
    "session-guard at if (req.body.method",
  ],
  [
    "the id's bytes, in a tool",
    { tool: "console.error(Buffer.from(extra.sessionId));" },
    "session-state at console.error",
  ],
  [
    "the id from a tool's headers",
    { tool: 'console.error(extra.requestInfo.headers["mcp-session-id"].length);' },
    "session-state at console.error",
  ],
];

test.each(REFUSED)("%s is refused", async (_name, parts, refusal) => {
  expect(await refusalOf(sessionRoute(parts))).toContain(refusal);
});

test("a read that is optional already stays as it is, and the sessions go", async () => {
  const handshake = "console.error(req.body.params?.clientInfo?.name.trim());";
  const { files } = await migrate(sessionRoute({ handshake }));
  expect(files["index.js"]).toContain(handshake);
  expect(files["index.js"]).not.toContain("sessionIdGenerator");
});

test("a test goes with the only log that it guarded", async () => {
  const { files } = await migrate(sessionRoute({ middleware: onCalls("console.error(id);") }));
  expect(files["index.js"]).not.toContain("tools/call");
});
