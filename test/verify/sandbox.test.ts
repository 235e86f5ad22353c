import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { runConfined } from "../../src/verify/index.ts";

const top = realpathSync(mkdtempSync(join(tmpdir(), "sandbox-test-")));
afterAll(() => rmSync(top, { recursive: true }));

const [kept, seen, scratch, hidden] = ["kept", "seen", "scratch", "hidden"].map((name) => {
  mkdirSync(join(top, name, ".git"), { recursive: true });
  writeFileSync(join(top, name, "note"), name);
  return join(top, name);
});
const room = { cwd: kept, env: {}, writable: [kept], readable: [seen], scratch: [scratch], timeoutMs: 60_000 };
const shell = (script, more = {}) => runConfined({ ...room, command: [script], shell: true, ...more });

async function mock(address) {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(address), "listening");
  onTestFinished(() => void server.close());
  return server.address();
}

function commandLines() {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8");
    } catch {
      return [];
    }
  });
}

describe.runIf(process.platform === "linux")("the sandbox", () => {
  test("reaches neither a port nor a Unix socket of ours, but does reach its own", async () => {
    const { port } = await mock({ host: "127.0.0.1", port: 0 });
    const paths = [...[kept, seen, scratch, hidden].map((each) => join(each, "mock.sock")), `\0${top}`];
    for (const path of paths) await mock({ path });
    const addresses = [{ host: "127.0.0.1", port }, ...paths.map((path) => ({ path })), { path: "/tmp/own.sock" }];
    const script = `
      const net = require("node:net");
      const dial = (to) => new Promise((done) => net.connect(to, () => done(true)).on("error", () => done(false)));
      net.createServer().listen("/tmp/own.sock", async () => {
        console.log(JSON.stringify(await Promise.all(${JSON.stringify(addresses)}.map(dial))));
        process.exit();
      });`;
    const { output } = await runConfined({ ...room, command: [process.execPath, "-e", script] });
    expect(JSON.parse(output)).toEqual([false, false, false, false, false, false, true]);
  });

  test("sees only the chosen folders, and changes only the writable one", async () => {
    const { output } = await shell(
      `for each in kept seen scratch hidden; do cat ../$each/note; echo new > ../$each/note; done 2>/dev/null
       exec 2>/dev/null; echo hook > .git/hook`,
    );
    expect(output).toBe("keptseenscratch");
    const notes = [kept, seen, scratch, hidden].map((folder) => readFileSync(join(folder, "note"), "utf8"));
    expect(notes).toEqual(["new\n", "seen", "scratch", "hidden"]);
    expect(existsSync(join(kept, ".git/hook"))).toBe(false);
  });

  test("has an empty home, and only the variables that it is given", async () => {
    vi.stubEnv("SANDBOX_TEST_SECRET", "ours");
    onTestFinished(() => void vi.unstubAllEnvs());
    const script = 'echo "$GIVEN,$SANDBOX_TEST_SECRET,$(ls -A ~)"; exit 3';
    expect(await shell(script, { env: { GIVEN: "a b" } })).toMatchObject({ output: "a b,,\n", code: 3 });
  });

  test.each([
    ["ends", "", false],
    ["runs out of time", "; sleep 600", true],
  ])("leaves no process when the command %s", async (_, rest, timedOut) => {
    const mark = `600.${process.pid}`;
    const ending = await shell(`setsid sleep ${mark} >/dev/null 2>&1 &\n:${rest}`, timedOut && { timeoutMs: 1500 });
    expect(ending.timedOut).toBe(timedOut);
    await expect.poll(() => commandLines().filter((line) => line.includes(mark)), { timeout: 30_000 }).toEqual([]);
  });
});
