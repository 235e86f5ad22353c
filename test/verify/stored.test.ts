// The files in stored/ were written by version 0.1.0, from the server in servers/.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readRecording } from "../../src/verify/recording-file.ts";
import { verify } from "../../src/verify/verify.ts";
import { ADD, checkOf, faulty } from "./targets.ts";

const STORED = join(import.meta.dirname, "stored");
const stored = (name) => JSON.parse(readFileSync(join(STORED, name), "utf8"));

test("a recording of version 1 opens whole, and still holds a server to it", async () => {
  const { transport, era, observations, refuses } = stored("recording-1.json");
  const against = readRecording("recording-1.json", STORED);
  expect(against).toEqual({ transport, era, observations, refusals: { list: refuses } });

  const settings = {
    env: { TOKEN: "s3cret-t0ken" },
    headers: { authorization: "Bearer s3cret-t0ken" },
    calls: [ADD, { name: "clock", arguments: {} }],
  };
  const unchanged = async (faults) =>
    checkOf((await verify(faulty("http", faults, settings), { against })).report, "unchanged");
  expect(await unchanged("")).toMatchObject({ result: "pass" });
  expect((await unchanged("subtracts,no-host-guard")).details).toEqual([
    'the answer of "add": content.0.text was "8", and is "2"',
    "a request with a foreign Host is no longer refused",
  ]);
});

test("a report still has every key and every check of one that was saved", async () => {
  const { checks, ...rest } = stored("report-1.json");
  const { report } = await verify(faulty("stdio", "answers-ping", { calls: [ADD] }));
  expect(report).toMatchObject(rest);
  for (const { name, result, specification, ...told } of checks) {
    expect(checkOf(report, name)).toMatchObject({ result, specification });
    expect(Object.keys(checkOf(report, name))).toEqual(expect.arrayContaining(Object.keys(told)));
  }
});
