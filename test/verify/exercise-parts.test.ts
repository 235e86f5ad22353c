import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { answerChanges, noticeChanges } from "../../src/verify/exercise/answers.ts";
import { madeUp, madeUpInvalid } from "../../src/verify/exercise/arguments.ts";
import { connectionChanges, requestChanges } from "../../src/verify/exercise/requests.ts";
import { projectTest, sentFrom, steadier } from "../../src/verify/exercise/steady.ts";
import { portsToPlay } from "../../src/verify/stand-in/ports.ts";
import { temporaryFolder } from "../support/index.ts";
import { targetOf } from "./targets.ts";

describe("made-up arguments", () => {
  const tree = z.object({
    name: z.string(),
    get children() {
      return z.array(tree).optional();
    },
  });
  const shapes = {
    limits: {
      n: z.int().min(10).max(20),
      share: z.number().gt(0).lt(1),
      step: z.int().multipleOf(5),
      long: z.string().min(30),
    },
    formats: {
      a: z.email(),
      b: z.url(),
      c: z.uuid(),
      d: z.iso.datetime(),
      e: z.iso.date(),
      code: z.string().regex(/^[A-Z]{3}-\d+$/),
    },
    choices: { e: z.enum(["a", "b"]).nullable(), u: z.union([z.object({ k: z.literal(1) }), z.boolean()]) },
    lists: {
      some: z.array(z.string()).min(3),
      pair: z.tuple([z.string(), z.number()]),
      map: z.record(z.string(), z.int()),
    },
    recursion: { tree },
    "only optional ones": { flag: z.boolean().optional() },
  };

  test.each(Object.keys(shapes))("fit %s, and the invalid set does not", (name) => {
    const schema = z.toJSONSchema(z.object(shapes[name]));
    const fits = addFormats(new Ajv2020()).compile(schema);
    for (const choice of [
      { seed: 1, withOptional: false },
      { seed: 2, withOptional: true },
    ]) {
      expect(fits(madeUp(schema, choice)), JSON.stringify(fits.errors)).toBe(true);
      expect(madeUp(schema, choice)).toEqual(madeUp(schema, choice));
    }
    expect(fits(madeUpInvalid(schema))).toBe(false);
  });

  test("give a deadline in milliseconds time enough, and keep a wait short", () => {
    const inMilliseconds = z.number().describe("In milliseconds");
    const shape = {
      timeout: inMilliseconds,
      timeoutMs: z.number().max(500),
      timeout_s: z.number(),
      wait: inMilliseconds,
    };
    expect(madeUp(z.toJSONSchema(z.object(shape)), { seed: 1, withOptional: false })).toEqual({
      timeout: 1000,
      timeoutMs: 500,
      timeout_s: 1,
      wait: 1,
    });
  });

  test("are the required ones or all, and differ by seed", () => {
    const schema = z.toJSONSchema(z.object({ pageUrl: z.string(), type: z.string().optional() }));
    expect(madeUp(schema, { seed: 1, withOptional: false })).toEqual({ pageUrl: "https://example.test/page1" });
    expect(madeUp(schema, { seed: 2, withOptional: true })).toEqual({
      pageUrl: "https://example.test/page2",
      type: "sample2",
    });
  });
});

const STEP = { caller: "first", method: "tools/call", params: { name: "t", arguments: {} } };
const said = (text) => (typeof text === "string" ? { failed: false, content: [{ type: "text", text }] } : text);
const runOf = (texts, more) => ({
  answers: texts.map(said),
  sent: [],
  heard: [],
  connections: { made: 0, mostAtOnce: 0 },
  ...more,
});
const kinds = (compare, [a, b, ...later], step = STEP, length = a.answers.length) =>
  compare({ steps: Array(length).fill(step), runs: [a, b] }, later).map(({ kind }) => kind);

describe("answers, of two old runs and two new ones", () => {
  const error = (text) => ({ ...said(text), failed: true });
  const asked = { ...said("done"), questions: ["Sure?"] };

  test.each([
    ["a steady change", [["a"], ["a"], ["b"], ["b"]], ["changed"]],
    ["one that does not repeat", [["a"], ["a"], ["b"], ["a"]], []],
    [
      "a coin that fell alike at one call",
      [
        ["heads", "heads"],
        ["heads", "tails"],
        ["tails", "heads"],
        ["tails", "heads"],
      ],
      [],
    ],
    ["a number that only now moves", [["n 0"], ["n 0"], ["n 1"], ["n 2"]], []],
    ["a word beside an id", [["1 for ann"], ["2 for ann"], ["3 for bob"], ["4 for bob"]], ["changed"]],
    ["the minute", [['{"minute":1}'], ['{"minute":1}'], ['{"minute":2}'], ['{"minute":2}']], ["minor"]],
    ["a count", [['{"count":1}'], ['{"count":1}'], ['{"count":2}'], ['{"count":2}']], ["changed"]],
    [
      "an SDK's prefix",
      [[error("MCP error -32603: no")], [error("MCP error -32603: no")], [error("no")], [error("no")]],
      [],
    ],
    ["a lost question", [[asked], [asked], ["done"], ["done"]], ["changed"]],
  ])("%s", (_name, runs, expected) => {
    expect(
      kinds(
        answerChanges,
        runs.map((texts) => runOf(texts)),
      ),
    ).toEqual(expected);
  });

  test("a listing of the project's own files only warns", () => {
    const tells = projectTest(targetOf({ cwd: temporaryFolder({ "package.json": "", "src/a.js": "" }) }));
    const after = (text) => {
      const now = { ...said(text), isOfProject: tells(text) };
      return kinds(
        answerChanges,
        ["clean", "clean", now, now].map((each) => runOf([each])),
      );
    };
    expect([after("M package.json M src/a.js"), after("see package.json")]).toEqual([["minor"], ["changed"]]);
  });

  test("invalid arguments must still fail, in any words", () => {
    const after = (now) =>
      kinds(
        answerChanges,
        [error("a"), error("a"), now, now].map((each) => runOf([each])),
        { ...STEP, isInvalid: true },
      );
    expect([after(error("b")), after("ran")]).toEqual([[], ["changed"]]);
  });

  test.each([
    ["a rate limit that comes a little later", [20, "limited"], [23, "limited"], []],
    ["a rate limit that is gone", [20, "limited"], [40], ["changed"]],
    ["a new hang", [40], [39, "late"], ["changed"]],
  ])("%s", (_name, before, now, expected) => {
    const runs = [before, before, now, now].map(([count, mishap]) => runOf(Array(count).fill("a"), { mishap }));
    expect(kinds(answerChanges, runs, STEP, 40)).toEqual(expected);
  });

  test("a lost notice", () => {
    const [loud, quiet] = [runOf([], { heard: [{ method: "notifications/progress" }] }), runOf([])];
    expect([
      kinds(noticeChanges, [loud, loud, quiet, quiet]),
      kinds(noticeChanges, [loud, quiet, quiet, quiet]),
    ]).toEqual([["changed"], []]);
  });
});

describe("outgoing requests", () => {
  const sent = (route, step = 0, fields = {}) => ({ route: route.replace(" ", " https://h/"), step, fields });
  const many = (route, step) => Array(6).fill(sent(route, step));

  test.each([
    [
      "a background task at another step",
      [sent("POST a", 0)],
      [sent("POST a", 0)],
      [sent("POST a", 1)],
      [sent("POST a", 1)],
      [],
    ],
    ["a timer that only the new runs live to see", [], [], [sent("POST a", 0)], [sent("POST a", 1)], []],
    ["a lost one", [sent("POST a")], [sent("POST a")], [], [], ["changed"]],
    ["one that the old server does not repeat", [sent("POST a")], [], [], [], []],
    ["a route with an id", [sent("PUT 1")], [sent("PUT 2")], [sent("PUT 3")], [sent("PUT 3")], []],
    ["a lost cache", [sent("GET a")], [sent("GET a")], many("GET a"), many("GET a"), ["minor"]],
    [
      "a read for each list",
      [sent("GET a", -1)],
      [sent("GET a", -1)],
      many("GET a", -1),
      many("GET a", -1),
      ["changed"],
    ],
    ["a repeated write", [sent("POST a")], [sent("POST a")], many("POST a"), many("POST a"), ["changed"]],
  ])("%s", (_name, a, b, c, d, expected) => {
    expect(
      kinds(
        requestChanges,
        [a, b, c, d].map((each) => runOf(["", ""], { sent: each })),
      ),
    ).toEqual(expected);
  });

  test("connections that are closed again only warn", () => {
    const runs = [1, 1, 30, 30].map((made) => runOf([], { connections: { made, mostAtOnce: 1 } }));
    expect(kinds(connectionChanges, runs)).toEqual(["minor"]);
  });

  test.each(["DB_KEY=from-dotenv\nMODE=production\n", "\uFEFFDB_KEY=from-dotenv\r\nMODE=production\r\n"])(
    "hold no secret, with the .env %j",
    (dotenv) => {
      const cwd = temporaryFolder({ ".env": dotenv });
      const steady = steadier(targetOf({ cwd, exercise: { env: { PASSWORD: "pw1" } } }), undefined);
      const headers = {
        authorization: `Basic ${btoa("ann:pw1")}`,
        "user-agent": "sdk/1",
        "content-type": "application/x-www-form-urlencoded",
      };
      const url = "https://h/hook/T0A1B2C3D4E5F6G7H8I9J0K1L2?api_key=literal&mode=production";
      const digest = String.raw`\[#\w{4}\]`;
      expect(sentFrom({ method: "POST", url, headers, body: Buffer.from("db=from-dotenv") }, 0, steady)).toEqual({
        step: 0,
        route: expect.stringMatching(`^POST https://h/hook/${digest}$`),
        fields: {
          "header.authorization": expect.stringMatching(`^Basic ${digest}\\[env PASSWORD\\]$`),
          "query.api_key": expect.stringMatching(`^${digest}$`),
          "query.mode": "production",
          "body.db": "[env DB_KEY]",
        },
      });
    },
  );

  test("the stand-in takes the ports that the server is told to dial, and not its own", () => {
    const env = {
      DB: "postgresql+asyncpg://u:p@db/x",
      SELF: "http://localhost:3000",
      REDIRECT_URI: "http://localhost:9/cb",
    };
    const usual = portsToPlay([], {});
    expect(usual).toEqual(expect.arrayContaining([80, 443, 3306, 5432]));
    expect(portsToPlay(["--api=https://h:8443/v1"], env, 3000)).toEqual([...usual, 8443]);
  });
});
