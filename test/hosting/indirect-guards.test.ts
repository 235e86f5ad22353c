import { expect, test } from "vitest";
import { refusalOf } from "./project.ts";
import { expectSameAnswers, type Parts, sessionRoute } from "./session-route.ts";

const DENY = "return res.status(403).end();";
const IS_EVE = 'req.get("x-key") === "eve"';
const using = (statements: string): string => `app.use((req, res, next) => {\n${statements}\nnext();\n});\n`;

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
    "a flag in a log": { route: "console.error({ isResumed: Boolean(id) });" },
  }));
