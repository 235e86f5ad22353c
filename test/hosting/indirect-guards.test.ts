import { expect, test } from "vitest";
import { refusalOf } from "./project.ts";
import { expectSameAnswers, type Parts, sessionRoute } from "./session-route.ts";

const DENY = "return res.status(403).end();";
const IS_EVE = 'req.get("x-key") === "eve"';
const using = (statements: string): string => `app.use((req, res, next) => {\n${statements}\nnext();\n});\n`;

const SCOPE = 'import { AsyncLocalStorage } from "node:async_hooks";\nconst scope = new AsyncLocalStorage();';
const RECORDS = `const records = new Map();
function open(id, key) {
  const record = { key, seen: Date.now() };
  records.set(id, record);
  console[key ? "error" : "warn"](id);
}
function isFresh(id) {
  const record = records.get(id);
  if (!record) return false;
  return Date.now() - record.seen < 60_000;
}`;

const REFUSED: [name: string, parts: Parts, line: string][] = [
  ["a silent exit", { route: `if (id && ${IS_EVE}) return;` }, "if (id &&"],
  [
    "a function that the session chooses",
    { route: `const allows = id ? () => !(${IS_EVE}) : () => true;\nif (!allows()) ${DENY}` },
    "const allows",
  ],
  [
    "an option",
    {
      top: 'const admits = (key, { isStrict }) => !isStrict || key !== "eve";',
      route: `if (!admits(key, { isStrict: Boolean(id) })) ${DENY}`,
    },
    "if (!admits",
  ],
  [
    "a flag on the request",
    { middleware: using("req.isNew = isInitializeRequest(req.body);") + using(`if (req.isNew && ${IS_EVE}) ${DENY}`) },
    "req.isNew = ",
  ],
  [
    "a variable of the framework",
    { middleware: using('req.app.set("isResumed", Boolean(req.get("mcp-session-id")));') },
    "req.app.set",
  ],
  [
    "a search of the batch",
    {
      top: 'const isLastStep = (body) => [body].flat().some((one) => one.method === "notifications/initialized");',
      middleware: using(`if (isLastStep(req.body) && ${IS_EVE}) ${DENY}`),
    },
    "if (isLastStep",
  ],
  [
    "the error that it passes on",
    {
      middleware: `app.use((req, res, next) => next(req.get("mcp-session-id") && ${IS_EVE} ? new Error() : undefined));`,
    },
    "app.use((req",
  ],
  [
    "a table of methods",
    {
      top: 'const NEEDS = new Map([["initialize", "connect"], ["tools/call", "use"]]);',
      middleware: using(`const scope = NEEDS.get(req.body.method);\nif (scope && ${IS_EVE}) ${DENY}`),
    },
    "if (scope &&",
  ],
  [
    "a map that only some sessions enter",
    {
      top: `${RECORDS}\nconst slowed = new Map();`,
      opened: "open(made, key);\nif (transports.size > 9) slowed.set(made, { since: 0 });",
      route: `if (id && slowed.has(id)) ${DENY}`,
    },
    "if (id && slowed",
  ],
  [
    "a map of what the caller sent",
    { top: "const keys = new Map();", opened: "keys.set(made, key);", route: `if (id && !keys.get(id)) ${DENY}` },
    "if (id && !keys",
  ],
  [
    "a field of a map that every session enters",
    { top: RECORDS, opened: "open(made, key);", route: `if (id && records.get(id)?.key === "eve") ${DENY}` },
    "if (id && records",
  ],
  [
    "a map whose keys hold more than the id",
    {
      top: "const seats = new Map();",
      opened: "seats.set(`${key}:${made}`, {});",
      route: `if (id && !seats.has("ann:" + id)) ${DENY}`,
    },
    "if (id && !seats",
  ],
  [
    "ending the session of a stranger",
    { middleware: using(`if (${IS_EVE}) transports.delete(req.get("mcp-session-id"));`) },
    'if (req.get("x-key")',
  ],
  [
    "a helper that ends it",
    {
      top: "function evict(id) {\ntransports.delete(id);\n}",
      middleware: using(`if (!(${IS_EVE})) return next();\nevict(req.get("mcp-session-id"));`),
    },
    "transports.delete(id)",
  ],
  [
    "taking its header away",
    { middleware: using(`if (${IS_EVE}) delete req.headers["mcp-session-id"];`) },
    'if (req.get("x-key")',
  ],
  [
    "a limit of age that depends on the caller",
    {
      top: RECORDS,
      opened: "open(made, key);",
      route: `if (id && Date.now() - records.get(id).seen > (${IS_EVE} ? -1 : 60_000)) ${DENY}`,
    },
    "if (id && Date.now()",
  ],
  [
    "the expiry of the caller's token",
    {
      top: "const ends = new Map();",
      opened: 'ends.set(made, Number(req.get("x-expires")));',
      route: `if (id && Date.now() > ends.get(id)) ${DENY}`,
    },
    "if (id && Date.now()",
  ],
  [
    "that expiry in a record",
    {
      top: "const grants = new Map();",
      opened: 'grants.set(made, { ends: Number(req.get("x-expires")) });',
      route: `if (id && Date.now() > grants.get(id).ends) ${DENY}`,
    },
    "if (id && Date.now()",
  ],
  [
    "a scope that a stranger does not have",
    { top: SCOPE, opened: "console.error(scope.getStore().user);" },
    "console.error(scope",
  ],
  [
    "a session that only a scope keeps",
    { top: SCOPE, opened: "if (!scope.getStore()) transports.delete(made);" },
    "if (!scope",
  ],
];

test.each(REFUSED)("a guard that tells the eras apart by %s is refused", async (_name, parts, line) => {
  expect(await refusalOf(sessionRoute(parts))).toContain(`session-guard at ${line}`);
});

test("a table or a flag that decides nothing by the era is migrated", () =>
  expectSameAnswers({
    "a table that asks nothing of the handshake": {
      top: 'const NEEDS = { initialize: null, "tools/call": "use" };',
      middleware: using(`if (NEEDS[req.body.method] && ${IS_EVE}) ${DENY}`),
    },
    "methods that are open to all, in any batch": {
      top: `const OPEN = new Set(["initialize", "notifications/initialized", "tools/list"]);
const isOpen = (body) => [body].flat().every((message) => OPEN.has(message?.method));`,
      middleware: `app.use((req, res, next) => {\nif (isOpen(req.body) || !(${IS_EVE})) return next();\nres.status(401).end();\n});`,
    },
    "a second map that every session enters": {
      top: `${SCOPE}\n${RECORDS}`,
      opened: "open(made, scope.getStore()?.user);",
      route: "if (id && !isFresh(id)) return res.status(404).end();",
    },
    "ending a session with the answer that turns its caller away": {
      route: `if (${IS_EVE}) {\ntransports.delete(id);\n${DENY}\n}`,
    },
    "a flag in a log": { route: "console.error({ isResumed: Boolean(id) });" },
  }));
