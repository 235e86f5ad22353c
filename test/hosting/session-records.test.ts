import { expect, test } from "vitest";
import { migrate } from "../support/index.ts";
import { refusalOf } from "./project.ts";
import { expectSameAnswers, type Parts, sessionRoute } from "./session-route.ts";

/** The route finds or makes a record, runs some code on it, and hands it to the factory as `given`. */
const withRecord = (fields: string, each: string, rest: Parts = {}): Parts => ({
  top: "const records = new Map();\nclass Bucket {\nleft = 3;\ntake() {\nreturn this.left-- > 0;\n}\n}",
  route: "let record = records.get(id);",
  handshake: `const given = { ${fields} };\nrecord = given;`,
  opened: "records.set(made, given);",
  each,
  ...rest,
});

test.each([
  [
    "a limiter",
    withRecord("bucket: new Bucket()", "if (!record.bucket.take()) return res.status(429).end();"),
    "return this.left--",
  ],
  [
    "a limiter that is made on first use",
    withRecord("key", "record.bucket ??= new Bucket();\nif (!record.bucket.take()) return res.status(429).end();"),
    "return this.left--",
  ],
  [
    "a limiter that the tool gets from a scope",
    withRecord("bucket: new Bucket()", "", {
      middleware: "const scope = new (await import('node:async_hooks')).AsyncLocalStorage();",
      serve: "await scope.run(record, () => transport.handleRequest(req, res, req.body));",
      says: "scope.getStore().bucket.take()",
    }),
    "return this.left--",
  ],
  ["a count for the tool", withRecord("calls: 0", "record.calls += 1;", { says: "given.calls" }), "record.calls += 1"],
  [
    "a flag for the tool",
    withRecord("isNew: true", "if (req.body.id > 1) record.isNew = false;", { says: "given.isNew" }),
    "if (req.body.id",
  ],
])("%s that a route keeps in a session's record is refused", async (_name, parts, line) => {
  expect(await refusalOf(sessionRoute(parts))).toContain(`session-state at ${line}`);
});

test("what a record holds for one request, or for logs, is made for each", () =>
  expectSameAnswers({
    "a token that each request renews": withRecord("token: key", "record.token = key.toUpperCase();", {
      says: "given.token",
    }),
    "a count for the log": withRecord("calls: 0", "record.calls += 1;\nconsole.error(record.calls);"),
  }));

test("a route that serves inside a scope builds its caller's server for each request", async () => {
  const top = 'import { AsyncLocalStorage } from "node:async_hooks";\nconst scope = new AsyncLocalStorage();';
  const serve = "await scope.run({ key }, () => transport.handleRequest(req, res, req.body));";
  await expectSameAnswers({ "the key twice": { top, serve, says: "key + scope.getStore().key" } });
});

test("a guard in the branch that only picks a session's transport runs for modern requests too", () =>
  expectSameAnswers({
    "an answer": { session: 'if (key === "eve") return res.status(403).end();' },
    "a read that throws": {
      top: "const users = { ann: { role: 1 } };",
      session: "const { role } = users[key];\nconsole.error(role);",
    },
  }));

test("a header that the route changes is reported if a handler reads it", async () => {
  const route = 'req.headers["x-key"] = key.trim();';
  const rulesOf = async (says) => (await migrate(sessionRoute({ route, says }))).scan.findings.map(({ rule }) => rule);
  expect(await rulesOf('extra.requestInfo.headers["x-key"]')).toContain("sdk-difference");
  expect(await rulesOf('extra.requestInfo.headers["x-other"]')).not.toContain("sdk-difference");
});
