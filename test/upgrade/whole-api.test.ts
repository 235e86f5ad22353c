import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { initializeRequest, legacyRequest, modernRequest } from "../../src/verify/wire/exchange.ts";
import { ERAS, migrate, serve } from "../support/index.ts";
import { manifest } from "./projects.ts";

const ARGUMENTS = { at: "Oban", from: "Oban", to: "Mull", k: "3", spare: "1" };
const URIS = ["fixed", "at/a%20b", "at/a,b", "at/ü", "path/a/b?c", "many/a,b", "query?at=a", "query", "throws", "none"];

/** What only the SDK adds to a message, or spells in its own way. */
const OF_THE_SDK = /^(id|\$schema|execution|resultType|ttlMs|cacheScope|io\.modelcontextprotocol\/.*)$/;
const SDK_WORDING = /(Input|Output) validation error|Invalid (arguments|tools\/call)|not found|disabled/;

function essence(messages) {
  const text = JSON.stringify(messages, (key, value) => {
    if (OF_THE_SDK.test(key) || (key === "_meta" && Object.keys(value).every((name) => OF_THE_SDK.test(name))))
      return undefined;
    if (key === "error" && SDK_WORDING.test(value.message)) return value.code;
    return typeof value === "string" && SDK_WORDING.test(value) ? "refused by the SDK" : value;
  });
  return JSON.parse(text);
}

/** Every message that a server sends for each thing that a client can ask of it, as it is on the wire. */
async function transcript(files, era) {
  const child = (await serve(files, { command: ["node", "index.js"] })).start();
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const send = (body) => child.stdin.write(`${JSON.stringify(body)}\n`);
  const bodyOf = (method, params) => {
    const { body } = (era === "modern" ? modernRequest : legacyRequest)(method, params);
    return { ...body, params: { ...body.params, _meta: { ...body.params?._meta, pier: 1, progressToken: 7 } } };
  };
  const seen = {};
  const exchange = async (label, body) => {
    const messages = [];
    send(body);
    while (!("id" in (messages.at(-1) ?? {}))) messages.push(JSON.parse((await lines.next()).value));
    seen[label] = essence(messages);
    return messages.at(-1).result;
  };
  const ask = (method, params = {}, label = params.name ?? params.uri ?? "") =>
    exchange(`${method} ${label}`.trim(), bodyOf(method, params));
  const listed = async (method, key) => {
    const { [key]: items = [], ...rest } = (await ask(method, { cursor: "one" })) ?? {};
    if (items.length > 0) seen[method] = essence(rest);
    for (const item of items) seen[`${method} ${item.name}`] = essence(item);
    return items;
  };

  const hello = await exchange(
    "hello",
    (era === "modern" ? modernRequest("server/discover") : initializeRequest()).body,
  );
  const serverInfo = hello.serverInfo ?? hello._meta["io.modelcontextprotocol/serverInfo"];
  seen.hello = { serverInfo, capabilities: hello.capabilities, instructions: hello.instructions };
  for (const method of ["harbour/bell", "harbour/horn"]) send({ ...bodyOf(method, {}), id: undefined });
  for (const { name } of [...(await listed("tools/list", "tools")), { name: "disabled" }])
    await ask("tools/call", { name, arguments: ARGUMENTS, pier: 1 });
  for (const { name } of await listed("prompts/list", "prompts"))
    await ask("prompts/get", { name, arguments: ARGUMENTS });
  await listed("resources/list", "resources");
  await listed("resources/templates/list", "resourceTemplates");
  for (const uri of URIS) await ask("resources/read", { uri: `tide://${uri}` });
  for (const ref of [
    { type: "ref/prompt", name: "completed" },
    { type: "ref/resource", uri: "tide://at/{at}" },
  ])
    await ask("completion/complete", { ref, argument: { name: "at", value: "" } }, ref.type);
  for (const method of ["harbour/search", "harbour/other"]) await ask(method, { at: "Oban" });
  return seen;
}

const REPORTED = ["tools/call disabled", "tools/call only-structured"];

test.each([
  ["high-level.js", "^3.25.0", REPORTED, ["only-structured", ".disable()"]],
  ["high-level.js", "^4.2.0", ["prompts/list optional", ...REPORTED], ["only-structured", ".disable()", '"optional"']],
  ["low-level.js", "^4.2.0", [], []],
])("%s on zod %s answers both eras as before, bar the lines that are reported", async (name, zod, changed, lines) => {
  const source = readFileSync(new URL(`whole-api/${name}`, import.meta.url), "utf8");
  const before = { "package.json": manifest({ zod }), "index.js": source };
  const { files, scan, apply } = await migrate(before);
  for (const [{ findings }, text] of [
    [scan, source],
    [apply, files["index.js"]],
  ]) {
    const reported = findings.filter(({ rule, fixable }) => rule === "sdk-difference" && !fixable);
    expect(reported).toHaveLength(lines.length);
    if (text === source)
      expect(reported.map(({ line }) => text.split("\n")[line - 1])).toEqual(
        lines.map((part) => expect.stringContaining(part)),
      );
  }
  const old = await transcript(before, "legacy");
  expect(Object.keys(old).length).toBeGreaterThan(40);
  for (const era of ERAS) {
    const now = await transcript(files, era);
    for (const label of changed) expect(now[label], label).not.toEqual(old[label]);
    expect({ ...now, ...Object.fromEntries(changed.map((label) => [label, old[label]])) }, era).toEqual(old);
  }
});
