import { describe, expect, test } from "vitest";
import { z as z4 } from "zod";
import { zodToJsonSchema } from "zod-to-json-schema";
import { z as z3 } from "zod3";
import { offerChanges } from "../../src/verify/observation/compare.ts";
import { differences } from "../../src/verify/observation/differences.ts";
import { canonicalSchema } from "../../src/verify/observation/schema.ts";

function shapes(z: any) {
  const point = z.object({ x: z.number().describe("across") });
  const tree = z.lazy(() => z.object({ children: z.array(tree) }));
  return {
    integer: z.object({ n: z.number().int().min(1).default(3).describe("how many") }),
    nullable: z.object({ s: z.string().nullable(), long: z.string().min(2).nullable().optional() }),
    "nullable enum": z.object({ e: z.enum(["b", "a"]).nullable() }),
    literals: z.object({ u: z.union([z.literal("a"), z.literal("b")]), one: z.literal(1) }),
    unions: z.object({ u: z.union([z.string(), z.number(), point]) }),
    tagged: z.object({
      d: z.discriminatedUnion("k", [z.object({ k: z.literal("a") }), z.object({ k: z.literal("b") })]),
    }),
    formats: z.object({ mail: z.string().email(), id: z.string().uuid(), at: z.string().datetime() }),
    records: z.object({
      r: z.record(z.string(), z.any()),
      list: z.array(z.any()),
      pair: z.tuple([z.string(), z.number()]),
    }),
    "a part used twice": z.object({ from: point, to: point.describe("the end") }),
    recursion: z.object({ tree }),
  };
}

describe("a schema's spelling", () => {
  test.each(Object.keys(shapes(z4)))("zod 3 and zod 4 agree on %s", (name) => {
    const old = zodToJsonSchema(shapes(z3)[name], { strictUnions: true });
    const now = z4.toJSONSchema(shapes(z4)[name], { io: "input" });
    expect(old).not.toEqual(now);
    expect(canonicalSchema(now)).toEqual(canonicalSchema(old));
  });

  test("titles, definitions and a single allOf do not count", () => {
    const colour = { enum: ["red", "blue"], type: "string" };
    const referring = {
      title: "Args",
      $defs: { C: colour },
      properties: { title: { allOf: [{ $ref: "#/$defs/C" }] } },
    };
    expect(canonicalSchema(referring)).toEqual({ properties: { title: { enum: ["blue", "red"] } } });
  });

  test.each([
    [{ type: "integer" }, { type: "number" }],
    [{ type: ["string", "null"] }, { type: "string" }],
    [{ enum: ["a", "b"] }, { const: "a" }],
    [{ type: "string", maxLength: 3 }, { type: "string" }],
    [{ default: { title: "a" } }, { default: { title: "b" } }],
    [{ additionalProperties: { type: "string" } }, {}],
    [
      {
        anyOf: [
          { type: "object", required: ["a"] },
          { type: "object", required: ["b"] },
        ],
      },
      { type: "object", required: ["a"] },
    ],
  ])("%j is not %j", (a, b) => {
    expect(canonicalSchema(a)).not.toEqual(canonicalSchema(b));
  });

  test("definitions that all refer to each other come to an end", () => {
    const names = Array.from({ length: 30 }, (_, index) => `d${index}`);
    const properties = Object.fromEntries(names.map((name) => [name, { $ref: `#/$defs/${name}` }]));
    const $defs = Object.fromEntries(names.map((name) => [name, { properties }]));
    expect(canonicalSchema({ $defs, properties })).toHaveProperty("properties.d0.properties.d0", { $ref: "recursive" });
  });
});

test.each([
  ["a counter", 1, 2, 9, true],
  ["a counter that became text", 1, 2, "9", false],
  ["a time in a sentence", "ann at 10:01", "ann at 10:02", "ann at 11:30", true],
  ["the words around a time", "ann at 10:01", "ann at 10:02", "nobody at 11:30", false],
  ["a random sentence", "heads", "tails it is", "edge", true],
  ["an id in JSON text", '{"id":"x","n":1}', '{"id":"y","n":1}', '{"n": 1, "id": "z"}', true],
  ["the value beside that id", '{"id":"x","n":1}', '{"id":"y","n":1}', '{"id":"z","n":2}', false],
  ["a growing list", [1], [1, 2], [1, 2, 3], true],
  ["a list that was steady", [1], [1], [1, 2], false],
  ["a number that was steady", "n 1", "n 1", "n 2", false],
])("what moves between two starts: %s", (_name, first, second, now, isSame) => {
  expect(differences(first, second, now).length === 0).toBe(isSame);
});

describe("what a server offers", () => {
  const tool = (properties: object, rest = {}) => ({
    tools: [{ name: "t", inputSchema: { type: "object", properties, ...rest } }],
  });
  const prompt = (...args: object[]) => ({ prompts: [{ name: "p", arguments: args }] });
  const described = (description: string) => ({ tools: [{ name: "t", description }] });
  const text = { type: "string" };

  test.each([
    ["a lost argument", tool({ a: text, b: text }), tool({ a: text }), ["changed"]],
    ["a lost description", tool({ a: { ...text, description: "x" } }), tool({ a: text }), ["changed"]],
    [
      "a docstring's indentation",
      described("\n    Adds.\n\n    Twice.\n    "),
      described("Adds.\n\nTwice."),
      ["minor"],
    ],
    ["a docstring's second part", described("Adds.\n\nTwice."), described("Adds."), ["changed"]],
    ["a new limit", tool({ a: text }), tool({ a: { ...text, maxLength: 1 } }), ["changed"]],
    ["a looser limit", tool({ a: { ...text, maxLength: 1 } }), tool({ a: { ...text, maxLength: 2 } }), ["minor"]],
    ["a list that may be null", tool({ a: { type: "array" } }), tool({ a: { type: ["null", "array"] } }), ["minor"]],
    ["one that no longer may", tool({ a: { type: ["null", "array"] } }), tool({ a: { type: "array" } }), ["changed"]],
    ["any number for an integer", tool({ a: { type: "integer" } }), tool({ a: { type: "number" } }), ["minor"]],
    ["an integer for any number", tool({ a: { type: "number" } }), tool({ a: { type: "integer" } }), ["changed"]],
    ["one more value", tool({ a: { enum: [1] } }), tool({ a: { enum: [1, 2] } }), ["minor"]],
    ["another value", tool({ a: { enum: [1] } }), tool({ a: { enum: [2] } }), ["changed"]],
    ["an alternative", tool({ a: text }), tool({ a: { anyOf: [text, { enum: [1] }] } }), ["minor", "minor"]],
    ["one that is now optional", tool({ a: text }, { required: ["a"] }), tool({ a: text }), ["minor"]],
    ["fastmcp's wrapper", tool({}, { description: "Generic wrapper for non-object return types." }), tool({}), []],
    ["a new optional argument", tool({ a: text }), tool({ a: text, b: text }), ["minor"]],
    ["a new required argument", tool({}), tool({ b: text }, { required: ["b"] }), ["minor", "changed"]],
    [
      "a new required prompt argument",
      prompt({ name: "a" }),
      prompt({ name: "a" }, { name: "b", required: true }),
      ["changed"],
    ],
    ["a first prompt argument that is required", prompt(), prompt({ name: "b", required: true }), ["changed"]],
    ["an optional one, spelt out", prompt({ name: "a" }), prompt({ name: "a", required: false }), []],
    ["a lost resource", { resources: [{ uri: "a:b" }] }, {}, ["lost"]],
    ["a lost template", { resourceTemplates: [{ uriTemplate: "a:{b}" }] }, { resourceTemplates: [] }, ["lost"]],
    ["lost instructions", { instructions: "Be brief" }, {}, ["changed"]],
    ["empty instructions", { instructions: "" }, {}, []],
    ["a tool named like a member of Object", { tools: [{ name: "constructor" }] }, { tools: [] }, ["lost"]],
  ])("%s", (_name, before, now, kinds) => {
    const recording = {
      transport: "stdio",
      era: "legacy",
      observations: [{ calls: [], ...before }],
    } as const;
    expect(offerChanges(recording, { calls: [], ...now }).map(({ kind }) => kind)).toEqual(kinds);
  });
});
