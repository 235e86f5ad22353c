// Runs `apply --verify` on published servers, and counts what is migrated and why the rest is refused.
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { oneLine } from "../src/report/printable.ts";
import { sandboxProblem } from "../src/verify/sandbox/sandbox.ts";
import { clipped } from "../src/verify/wire/json.ts";
import { type Entry, installUv } from "./corpus/checkout.ts";
import { type Trial, tryServer } from "./corpus/trial.ts";

const { only, keep } = new Command("npm run corpus --")
  .option("--only <pattern>", "only the servers whose id matches this regular expression")
  .option("--keep <folder>", "keep the rewritten copies there, and reuse them in the next run")
  .parse()
  .opts<{ only?: string; keep?: string }>();

function printSummary(trials: readonly Trial[]): void {
  const count = (verdict: Trial["verdict"]): number => trials.filter((trial) => trial.verdict === verdict).length;
  const judged = trials.length - count("skipped");
  const share = judged > 0 ? ` (${Math.round((100 * count("migrated")) / judged)}%)` : "";
  console.log(
    `\n${count("migrated")} of ${judged} migrated${share}, ${count("refused")} refused, ${count("broken")} broken. ` +
      `${count("skipped")} skipped, as they do not install or run unmigrated.`,
  );

  const byReason = new Map<string, number>();
  for (const reason of trials.flatMap(({ reasons = [] }) => reasons))
    byReason.set(reason, (byReason.get(reason) ?? 0) + 1);
  if (byReason.size > 0) console.log("\nRefusals by reason. A server may have several.");
  for (const [reason, servers] of [...byReason].sort((a, b) => b[1] - a[1]))
    console.log(`${String(servers).padStart(4)}  ${reason}`);
  process.exitCode = judged === 0 ? 2 : count("broken") > 0 ? 1 : 0;
}

const problem = sandboxProblem();
if (problem) {
  console.error(`error: Published servers run only in a sandbox. ${problem}`);
  process.exit(2);
}

const listed: Entry[] = JSON.parse(readFileSync(join(import.meta.dirname, "corpus/servers.json"), "utf8"));
const entries = listed.filter(({ id }) => new RegExp(only ?? "").test(id));
if (keep) mkdirSync(keep, { recursive: true });
const folder = realpathSync(keep ?? mkdtempSync(join(tmpdir(), "mcp-migrate-corpus-")));
if (!keep) process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
process.on("SIGINT", () => process.exit(2));

if (entries.some(({ pypi }) => pypi)) await installUv(folder);
const trials: Trial[] = [];
for (const entry of entries) {
  const trial = await tryServer(entry, folder);
  trials.push(trial);
  console.log(`${trial.verdict.padEnd(9)} ${entry.id.padEnd(20)} ${clipped(oneLine(trial.detail), 300)}`.trimEnd());
}
printSummary(trials);
