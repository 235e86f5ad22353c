import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "@modelcontextprotocol/client";
import { expect, test } from "vitest";
import { expectUnchanged, FASTMCP_2, FASTMCP_3, HTTP, MCP_1, project, STDIO } from "./projects.ts";

// Each server uses all that its SDK offers to a handler. Both eras must see of its port what a 2025 client saw of it.

const CALLS = {
  add: [{ a: 1 }, { a: "2" }, { a: "one" }, {}, { a: 13 }, { a: 14 }, { a: 15 }],
  order: [{ item: "tea" }, { item: "[1]", tags: ["hot"], speed: "fast" }, { item: "tea", speed: "warp" }],
  double: [{ n: 5 }, { n: "5" }, { n: 0 }],
  checked: [{ n: 1 }, { n: 0 }],
};
const URIS = [
  ...["tea", "a,b", "R&D", "x:1", "a%20b", "%2Fetc", "a/b", ""].map((name) => `shop://item/${name}`),
  ...["shelf/6/3", "shelf/1/0", "broken", "logo", "missing"].map((path) => `shop://${path}`),
  "file://hours",
];
const PROMPTS = [{ name: "Ann" }, { name: "Ann", times: "2" }, { name: "nobody" }, {}];
/** The SDK's wording of an error may change. The project's own must arrive. */
const OWN_WORDS = /13 is unlucky|14 is taken|15 is sold|it is taken|the shelf fell|nobody is here|by zero/;

const failed = (text: string) => ({ failed: OWN_WORDS.exec(text)?.[0] ?? true });
const settled = (answer: Promise<unknown>) => answer.catch((error: Error) => failed(error.message));

/** The layout of JSON in a text is no change, and `_meta` says which SDK answered. */
function comparable(seen: unknown): any {
  return JSON.parse(
    JSON.stringify(seen, (key, value) => {
      if (key === "_meta") return undefined;
      return key === "text" && /^[[{]/.test(value) ? value.replaceAll(/\s/g, "") : value;
    }),
  );
}

async function everything(client: Client) {
  const [{ tools }, { resources }, { resourceTemplates }, { prompts }] = await Promise.all([
    client.listTools(),
    client.listResources(),
    client.listResourceTemplates(),
    client.listPrompts(),
  ]);
  const seen: Record<string, unknown> = {};
  for (const { name, description, annotations, inputSchema, outputSchema } of tools) {
    const fieldsOf = (schema: any) => schema && Object.keys(schema.properties ?? {});
    const shapes = [fieldsOf(inputSchema), inputSchema.required, fieldsOf(outputSchema)];
    seen[name] = { description, annotations, shapes };
    for (const given of CALLS[name] ?? [{}]) {
      const calling = client
        .callTool({ name, arguments: given })
        .then(({ isError, content, structuredContent }) =>
          isError ? failed(JSON.stringify(content)) : { content, structuredContent },
        );
      seen[`${name} ${JSON.stringify(given)}`] = await settled(calling);
    }
  }
  for (const uri of [...URIS, ...resources.map((resource) => resource.uri)]) {
    const reading = client
      .readResource({ uri })
      .then(({ contents }) => contents.map((item) => ({ ...item, uri: undefined })));
    seen[uri] = await settled(reading);
  }
  for (const { name, description, arguments: taken = [] } of prompts) {
    seen[name] = [description, taken.map((argument) => [argument.name, argument.required])];
    for (const given of taken.length > 0 ? PROMPTS : [{}]) {
      const getting = client.getPrompt({ name, arguments: given }).then(({ messages }) => messages);
      seen[`${name} ${JSON.stringify(given)}`] = await settled(getting);
    }
  }
  const asked = { ref: { type: "ref/prompt", name: "greet" }, argument: { name: "name", value: "An" } } as const;
  const { name, version } = client.getServerVersion()!;
  return comparable({
    ...seen,
    identity: [name, version, client.getInstructions()],
    resources: [...resources, ...resourceTemplates].map(({ uri, uriTemplate, mimeType }: any) => [
      uri ?? uriTemplate,
      mimeType,
    ]),
    completion: client.getServerCapabilities()?.completions && (await client.complete(asked)).completion.values,
  });
}

const sourceOf = (name: string): string => readFileSync(join(import.meta.dirname, "whole-api", `${name}.py`), "utf8");
const IDENTITY = ["shop", "3.1.4", "Ask for stock."];

test.each([
  ["edited in place", ""],
  // A module that calls the handlers rules the edits out.
  [
    "through the helper",
    "import server\n\nprint(server.add, server.item, server.greet, server.typing_dict, server.mcp.add_tool(load()))\n",
  ],
])("mcp's FastMCP, %s", async (_name, other) => {
  const seen = await expectUnchanged(project(sourceOf("high_level"), MCP_1, { "other.py": other }), STDIO, everything);
  expect(seen).toMatchObject({
    identity: IDENTITY,
    "typing_dict {}": { structuredContent: { result: { a: 1 } } },
    'add {"a":1}': { content: [{ text: "2" }] },
    'add {"a":13}': { failed: "13 is unlucky" },
    "shop://item/a%20b": [{ text: "Item a%20b" }],
  });
});

test("mcp's low-level Server", async () => {
  expect(await expectUnchanged(project(sourceOf("low_level")), STDIO, everything)).toMatchObject({
    identity: IDENTITY,
    'double {"n":"5"}': { failed: true },
    "stats {}": { structuredContent: { hasContext: true } },
    "shop://till/today": [{ text: "till /today ['till']" }],
  });
});

test.each([
  [FASTMCP_2, `["Bearerann","a=1","7"]`],
  [FASTMCP_3, `[null,null,"7"]`],
])("%s", async (requirement, caller) => {
  const headers = { authorization: "Bearer ann", cookie: "a=1", "x-shop": "7" };
  const before = project(sourceOf("standalone"), requirement.replace(">=3.4", ">=3.4.16"));
  expect(await expectUnchanged(before, HTTP, everything, { headers })).toMatchObject({
    identity: IDENTITY,
    "caller {}": { content: [{ text: caller }] },
    "model {}": { structuredContent: { itemName: "tea" } },
    "shop://item/%2Fetc": [{ text: "Item /etc" }],
  });
});
