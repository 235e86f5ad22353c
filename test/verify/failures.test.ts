import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { targetFrom } from "../../src/cli/verify-target.ts";
import { freePorts } from "../../src/verify/process/child.ts";
import { readRecording } from "../../src/verify/recording-file.ts";
import { redacted } from "../../src/verify/wire/redaction.ts";
import { verify } from "../../src/verify/verify.ts";
import { temporaryFolder } from "../support/index.ts";
import { faulty, FREE_URL, targetOf } from "./targets.ts";

const script = (source: string): string[] => [process.execPath, "--eval", source];

async function listen(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}

describe("a server that cannot be used is a Failure that says why", () => {
  const DIES = script("console.error('first'); console.error('no API key'); process.exit(4)");

  test.each([
    ["is missing", { command: ["mcp-migrate-no-such-program"] }, /could not be started .*ENOENT/],
    ["dies", { command: DIES }, /exited with code 4\.\nThe end of its stderr:\n {2}first\n {2}no API key$/],
    ["dies before it listens", { command: DIES, urls: [FREE_URL] }, /exited with code 4[^]*no API key/],
    ["hangs", { command: script("setInterval(() => {}, 1000)"), timeoutMs: 200 }, /silent for 0.2 s/],
    [
      "never listens",
      { command: script("setInterval(() => {}, 1000)"), urls: [FREE_URL], timeoutMs: 200 },
      /did not listen.*PORT/,
    ],
    ["floods lines", { command: script("for (;;) fs.writeSync(1, 'spam\\n'.repeat(1000))") }, /floods/],
    [
      "floods one line",
      { command: script("const more = () => process.stdout.write('x'.repeat(1e6), more); more()") },
      /floods/,
    ],
    [
      "only logs",
      { command: script("console.log('Listening on 3000')") },
      /stdout has "Listening on 3000"\. For an HTTP server, pass --url/,
    ],
  ])("it %s", async (_name, target, message) => {
    await expect(verify(targetOf(target))).rejects.toMatchObject({
      name: "Failure",
      message: expect.stringMatching(message),
    });
  });

  test("nothing listens at its URL", async () => {
    const [port] = await freePorts(1);
    await expect(verify(targetOf({ urls: [`http://127.0.0.1:${port}/mcp`] }))).rejects.toThrow("Nothing answers");
  });

  test("it wants credentials, or the path is wrong", async () => {
    await expect(verify(faulty("http", "", { env: { TOKEN: "t" } }))).rejects.toThrow(/HTTP 401.*--header/);
    await expect(verify(faulty("http", "", { urls: ["http://127.0.0.1:{port}/other"] }))).rejects.toThrow(
      /HTTP 404.*path/,
    );
  });

  test("it never ends its response", async () => {
    const url = await listen((_req, res) => res.writeHead(200, { "content-type": "text/event-stream" }).write(":\n\n"));
    await expect(verify(targetOf({ urls: [url], timeoutMs: 200 }))).rejects.toThrow("silent for 0.2 s");
  });

  test("another program has its port", async () => {
    const url = await listen((_req, res) => res.end());
    await expect(verify(faulty("http", "", { urls: [url] }))).rejects.toThrow("Something already listens");
  });
});

test("a redirect is followed within the origin, and no further", async () => {
  const urls = ["http://127.0.0.1:{port}/moved"];
  expect((await verify(faulty("http", "", { urls }))).report.passed).toBe(true);

  const reached: unknown[] = [];
  const elsewhere = await listen((req, res) => res.end(String(reached.push(req.url))));
  await expect(verify(faulty("http", "", { urls, env: { MOVED_TO: elsewhere } }))).rejects.toThrow("another origin");
  expect(reached).toEqual([]);
});

test.each([
  [[], {}, "Say how to reach the server"],
  [[], { url: ["localhost:3000"] }, "starts with http://"],
  [[], { url: [FREE_URL] }, "needs a command"],
  [[], { url: ["http://ann:secret@127.0.0.1/"] }, "cannot hold credentials"],
  [["x"], { url: [FREE_URL, FREE_URL] }, "pass one --url"],
  [["x", "{port}"], {}, "needs --url"],
  [["x"], { header: ["a: b"] }, "needs --url"],
  [["x"], { url: [FREE_URL], header: ["a: b", "Bearer secret"] }, "--header number 2"],
  [["x"], { url: [FREE_URL], header: ["a: secret\nb: c"] }, "--header number 1"],
  [["x"], { url: [FREE_URL], legacyPath: "//other.invalid/sse" }, "must be a path"],
  [["x"], { call: ["add={a:1}"] }, "--call add are not JSON"],
  [["x"], { env: ["A=b", "secret"] }, "--env number 2"],
  [["x"], { call: ["add=[1]"] }, "must be a JSON object"],
])("%j with %j is turned down", (command, flags, message) => {
  expect(() => targetFrom(command, flags)).toThrow(message);
  expect(() => targetFrom(command, flags)).not.toThrow("secret");
});

test("flags become a target", () => {
  const flags = { url: [FREE_URL], header: ["X-Key:  a: b "], call: ["list", 'find={"q":"a=b"}'], timeout: 1.5 };
  expect(targetFrom(["x"], flags)).toMatchObject({
    headers: { "x-key": "a: b" },
    calls: [
      { name: "list", arguments: {} },
      { name: "find", arguments: { q: "a=b" } },
    ],
    timeoutMs: 1500,
  });
});

test.each([
  ["{", "old.json:1:2: This is not valid JSON"],
  ['{"findings":[]}', 'not made by "verify --save"'],
  ['{"format":"mcp-migrate-recording",\n"version":3}', "old.json:2:1: This recording has version 3"],
  [
    '{"format":"mcp-migrate-recording","version":1,"transport":"stdio","era":"legacy","observations":[{}]}',
    "damaged at observations.0.calls",
  ],
])("the recording %s is turned down", (text, message) => {
  expect(() => readRecording("old.json", temporaryFolder({ "old.json": text }))).toThrow(message);
});

test("a secret is hidden however it is quoted, and a short one only as a word", () => {
  const target = targetOf({ headers: { authorization: "Bearer a+b/c.d*efg", cookie: "theme=1; id=zq9" } });
  expect(redacted(["token=a%2Bb%2Fc.d*efg", "xa+b/c.d*efgx", "id zq9", "error -32601 on 1"], target)).toEqual([
    "token=[hidden]",
    "x[hidden]x",
    "id [hidden]",
    "error -32601 on [hidden]",
  ]);
});
