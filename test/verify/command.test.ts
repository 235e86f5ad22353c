import { existsSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { once } from "node:events";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { readFiles, serve, temporaryFolder } from "../support/index.ts";
import { startCli } from "./run-cli.ts";
import { SERVERS } from "./targets.ts";

const STDIO = ["--", process.execPath, join(SERVERS, "stdio.mjs")];

test("a 2025 server exits 1 and is saved, and its successor is held to the recording", async () => {
  const cwd = temporaryFolder();
  const call = ["--call", 'add={"a":5,"b":3}'];
  const old = await startCli(cwd, ["verify", "--save", "old.json", ...call, ...STDIO], { FAULTS: "legacy-only" });
  expect(old.status).toBe(1);
  expect(old.stdout).toMatch(/fail {2}modern-client .*\n {6}> \{"jsonrpc".*\n {6}< \{"jsonrpc".*\n {6}https:/);
  expect(old.stdout).toContain("Not verified: the server serves 2025 clients only over stdio.");
  const saved = readFileSync(join(cwd, "old.json"), "utf8");
  expect(JSON.parse(saved)).toMatchObject({ format: "mcp-migrate-recording", version: 2, era: "legacy" });

  const same = await startCli(cwd, ["verify", "--against", "old.json", ...call, ...STDIO]);
  expect(same.status).toBe(0);
  expect(same.stdout).toMatch(/tools\/list costs \d+ tokens for 3 tools, counted with o200k_base[^]*ttlMs is 0/);

  const flags = ["--against", "old.json", "--save", "old.json", "--format", "json"];
  const changed = await startCli(cwd, ["verify", ...flags, ...call, ...STDIO], { FAULTS: "subtracts" });
  expect(changed.status).toBe(1);
  expect(JSON.parse(changed.stdout).checks).toContainEqual(
    expect.objectContaining({ name: "unchanged", result: "fail" }),
  );
  expect(readFileSync(join(cwd, "old.json"), "utf8")).toBe(saved);
});

test("instances that are already running take turns", async () => {
  const { urls } = await serve(readFiles(SERVERS), {
    command: ["node", "http.mjs"],
    path: "/mcp",
    env: { FAULTS: "list-by-instance" },
  });
  const [one, both] = [urls.slice(0, 1), urls].map((some) => some.flatMap((url) => ["--url", url]));
  expect((await startCli(SERVERS, ["verify", ...one!])).status).toBe(0);
  expect(await startCli(SERVERS, ["verify", ...both!])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("tools/list differs on instance 2"),
  });
});

test("Ctrl-C exits 2, and ends a grandchild that ignores SIGTERM", async () => {
  // Its port shows whether it lives: a process id would also be held by a zombie.
  const cwd = temporaryFolder({
    "wrapper.cjs": `require("node:child_process").spawn(process.execPath, ["stubborn.cjs"], { stdio: "inherit" });`,
    "stubborn.cjs": `
      process.on("SIGTERM", () => {});
      const server = require("node:net").createServer().listen(0, "127.0.0.1", () => {
        require("node:fs").writeFileSync("port.tmp", String(server.address().port));
        require("node:fs").renameSync("port.tmp", "port");
      });`,
  });
  const run = startCli(cwd, ["verify", "--", process.execPath, "wrapper.cjs"]);
  await vi.waitUntil(() => existsSync(join(cwd, "port")), { timeout: 60_000 });
  const socket = connect(Number(readFileSync(join(cwd, "port"), "utf8")), "127.0.0.1");
  await once(socket, "connect");
  const hungUp = new Promise((resolve) => socket.on("error", resolve).on("close", resolve).resume());

  run.interrupt();
  expect(await run).toMatchObject({ status: 2, stderr: expect.stringContaining("Interrupted") });
  await hungUp;
});
