import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { NotStartedInSandbox, record, verify } from "../../src/verify/index.ts";
import { readRecording, recordingText } from "../../src/verify/recording-file.ts";
import { withServer } from "../../src/verify/wire/with-server.ts";
import { readFiles, temporaryFolder } from "../support/index.ts";
import { startCli } from "./run-cli.ts";
import { checkOf, faulty, namesOf, SERVERS, targetOf } from "./targets.ts";

const ENV = { SERVICE_TOKEN: "service-s3cret", TEAM: "team-s3cret", STORE_URL: "redis://store.example.test:6390" };

function relay(transport, faults, cwd = temporaryFolder(readFiles(SERVERS))) {
  return faulty(transport, "", {
    cwd,
    env: { OURS_ONLY: "our-s3cret" },
    headers: transport === "http" ? { authorization: "Bearer ann-s3cret" } : {},
    exercise: { env: { ...ENV, FAULTS: `relay,${faults}` } },
  });
}

describe.runIf(process.platform === "linux")("--exercise", () => {
  test("a recording holds no secret, passes the same server, and names each kind of change", async () => {
    const cwd = temporaryFolder(readFiles(SERVERS));
    const saved = recordingText(await record(relay("http", "legacy-only", cwd)));
    expect(saved).toContain("POST https://api.example.test/find");
    expect(saved).not.toMatch(/s3cret|in-the-source/);
    expect(existsSync(join(cwd, "written-by-a-tool"))).toBe(false);
    writeFileSync(join(cwd, "old.json"), saved);
    const against = readRecording("old.json", cwd);

    const same = (await verify(relay("http", ""), { against })).report;
    expect(same.checks.filter(({ result }) => result !== "pass")).toEqual([]);
    expect(same.exercise).toMatchObject({ tools: 6, called: 6, reached: 6, leftOut: [] });

    const faults = "acts-as-service,logs-in-each-time,connects-each-time,shares-notes";
    const { report } = await verify(relay("http", faults), { against });
    expect(namesOf(report, "fail")).toEqual(["exercised-answers", "outgoing-requests", "connections"]);
    expect(checkOf(report, "exercised-answers").details).toEqual([
      'the answer of tool "note" for a client with no credentials: content.0.text was "It was nothing", and is "It was sample1"',
    ]);
    expect(checkOf(report, "outgoing-requests").details).toEqual(
      expect.arrayContaining([
        'at tool "find", in POST https://api.example.test/find: header.authorization was "[hidden]", and is "Bearer [env SERVICE_TOKEN]"',
        "before any call, the server now sends POST https://api.example.test/login",
      ]),
    );
  });

  test("with no recording the eras are compared, and a tool that ends the server is left out", async () => {
    const { report } = await verify(relay("stdio", "quits,subtracts-for-modern"));
    expect(namesOf(report, "fail")).toEqual(["exercised-answers"]);
    expect(checkOf(report, "exercised-answers").details).toEqual([expect.stringContaining('was "2", and is "0"')]);
    expect(report.exercise).toMatchObject({ tools: 6, called: 5, leftOut: ['tool "quit" ends the server'] });
  });

  test("Python trusts the stand-in, and is given a token", async () => {
    const script = `import urllib.request as r; assert b"access_token" in r.urlopen("https://id.example.test/t", b"grant_type=x").read()`;
    const target = targetOf({ command: ["python3", "-c", script], cwd: temporaryFolder(), exercise: { env: {} } });
    await withServer(target, 1, async (server) => {
      await (await server.openChannel()).send({ headers: {}, body: { id: 1 } });
      expect(server.stderrTail()).toBe("");
      expect(server.standIn!.take()).toMatchObject([{ method: "POST", url: "https://id.example.test/t" }]);
    });
  });

  test("a server that ends for want of its database is said to", async () => {
    const command = [process.execPath, "-e", 'net.connect(3306).resume().on("close", () => process.exit(1))'];
    await expect(record(targetOf({ command, cwd: temporaryFolder(), exercise: { env: {} } }))).rejects.toThrow(
      "exited with code 1 after it dialled mysql on port 3306",
    );
  });

  test("a server that does not start there says so, and no variable is on a command line", async () => {
    const target = targetOf({
      command: ["sh", "-c", "cat /proc/*/cmdline | grep -c s3cre[t] >&2; exit 3"],
      cwd: temporaryFolder(),
    });
    const error = await record({ ...target, exercise: { env: ENV } }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(NotStartedInSandbox);
    expect(error.message).toMatch(/exited with code 3[^]*--env[^]*\n {2}0$/);
  });
});

test.each([
  ["with no sandbox", ["--", process.execPath, "-e", "fs.writeFileSync('ran', '')"], "The sandbox needs"],
  ["on a server that it does not start", ["--url", "http://127.0.0.1:1/mcp"], "must start the server"],
])("--exercise %s exits 2 and runs nothing", async (_name, args, message) => {
  const cwd = temporaryFolder();
  const { status, stderr } = await startCli(cwd, ["verify", "--exercise", ...args], { PATH: cwd });
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(join(cwd, "ran"))).toBe(false);
});
