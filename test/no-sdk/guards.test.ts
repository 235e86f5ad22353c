import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { call, type Files, migrate, serve, type Served } from "../support/index.ts";
import { type Host, HOSTS } from "./guards.ts";

/** GUARD_SEED draws other cases, and GUARD_RUNS more of them. */
const seed = Number(process.env.GUARD_SEED ?? 20_260_728);
const runs = Number(process.env.GUARD_RUNS ?? 1);
const FRIEND = { "x-key": "blue" };
const STRANGER = { "x-key": "red" };
const CALL = { name: "open", arguments: {} };

/** The ways in which a stranger gets the tool to run. */
async function waysIn(server: Served, servesModern: boolean): Promise<string[]> {
  const friend = await server.connect("legacy", { headers: FRIEND });
  expect(await call(friend, "open")).toBe("opened");
  const session = { "mcp-session-id": friend.transport!.sessionId! };
  const ran = async (era: "legacy" | "modern", headers: Record<string, string>) =>
    JSON.stringify((await server.post(era, "tools/call", { params: CALL, headers })).body ?? "").includes("opened");
  const alone = await server.connect("legacy", { headers: STRANGER }).then(
    (client) => call(client, "open"),
    () => "turned away",
  );
  if (servesModern) expect(await ran("modern", FRIEND), "a modern friend").toBe(true);
  const ways = {
    "with a handshake": alone === "opened",
    "inside a friend's session": await ran("legacy", { ...STRANGER, ...session }),
    "with a modern call": servesModern && (await ran("modern", STRANGER)),
  };
  return Object.keys(ways).filter((way) => ways[way as keyof typeof ways]);
}

async function judge({ command, places }: Host, before: Files, place: string): Promise<void> {
  const { files, changed, scan, report } = await migrate(before);
  const verdicts = scan.packages.flatMap(({ entryPoints }) => entryPoints.map(({ verdict }) => verdict));
  if (place === places[0]) expect(verdicts, report).toEqual(["migrates"]);
  if (verdicts.includes("blocked")) return expect(changed).toEqual({});
  const how = { command, path: "/mcp", instances: 1 };
  const old = await waysIn(await serve(before, how), false);
  expect(old, "the guard works to begin with").not.toContain("with a handshake");
  expect(await waysIn(await serve(files, how), true)).toEqual(old);
}

describe.each(Object.entries(HOSTS))("%s", (_name, host) => {
  const forms = Object.keys(host.forms);
  const drawn = host.places.flatMap((place, index) => {
    const [chosen = []] = fc.sample(fc.shuffledSubarray(forms, { minLength: forms.length }), {
      seed: seed + index,
      numRuns: 1,
    });
    return chosen.slice(0, runs).map((form) => [form, place] as const);
  });

  test.each(drawn)("%s, placed %s, still turns a stranger away", (form, place) =>
    judge(host, host.project(host.forms[form]!, place), place),
  );

  test("every form of guard is refused at the handshake, and a log is not", async () => {
    const isRefused = async (guard: string, top?: string) =>
      (await migrate(host.project({ top, guard }, "handshake"))).report.includes("blocked");
    const passed = [];
    for (const [name, { guard, top }] of Object.entries(host.forms))
      if (!(await isRefused(guard, top))) passed.push(name);
    expect(passed).toEqual([]);
    const log =
      host.command[0] === "node" ? 'console.error(req.headers["x-key"]);' : 'print("key", headers.get("x-key"))';
    expect(await isRefused(log)).toBe(false);
  });
});
