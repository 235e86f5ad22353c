import { execFile } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../src/core/failure.ts";
import type { Report } from "../../src/engine/report.ts";
import type { VerifyReport } from "../../src/verify/report.ts";
import { SANDBOX_HOME } from "../../src/verify/sandbox/sandbox.ts";
import { type Checkout, checkOut, type Entry, run } from "./checkout.ts";

export interface Trial {
  /** "broken" is a rewrite that fails verification, and a claim of success that does not hold. */
  readonly verdict: "migrated" | "refused" | "broken" | "skipped";
  readonly detail: string;
  readonly reasons?: readonly string[];
}

interface Output {
  readonly stdout: string;
  readonly stderr: string;
}

const CLI = join(import.meta.dirname, "../../bin/mcp-migrate.js");
const TIMEOUT_S = "90";

function mcpMigrate(cwd: string, args: readonly string[]): Promise<Output> {
  return new Promise((resolve) => {
    execFile(process.execPath, [CLI, ...args], { cwd, maxBuffer: Infinity }, (_status, stdout, stderr) =>
      resolve({ stdout, stderr }),
    );
  });
}

/** The server runs in the sandbox, where every tool is called. The set-up needs the network, and runs outside. */
function serverArguments(entry: Entry, { command }: Checkout): string[] {
  return [
    ...(entry.path ? ["--url", `http://127.0.0.1:{port}${entry.path}`] : []),
    ...(entry.headers ?? []).flatMap((header) => ["--header", header]),
    ...(entry.calls ?? []).flatMap((call) => ["--call", call]),
    ...Object.entries(entry.env ?? {}).flatMap((pair) => ["--env", pair.join("=")]),
    ...`--exercise --format json --timeout ${TIMEOUT_S} --`.split(" "),
    ...command,
    ...(entry.args ?? []),
  ].map((word) => word.replaceAll("{home}", SANDBOX_HOME));
}

const errorIn = ({ stderr }: Output): string => /^(internal )?error: [^]*/m.exec(stderr)?.[0] ?? stderr;

function reasonsIn({ packages, findings }: Report, entry: Entry): string[] {
  const entryPoints = packages.flatMap((each) => each.entryPoints);
  const tried = entryPoints.filter(({ transport }) => (transport === "stdio") === (entry.path === undefined));
  const reasons = tried.flatMap(({ refusals }) => refusals.map(({ reason }) => reason));
  if (tried.length > 0) return [...new Set(reasons)];
  const errors = findings.filter(({ severity }) => severity === "error");
  return [...new Set(errors.map(({ refusal, rule }) => refusal?.reason ?? rule))];
}

function judge(entry: Entry, output: Output): Trial {
  if (!output.stdout) return { verdict: "broken", detail: errorIn(output) };
  const report: Report & { readonly verification?: VerifyReport } = JSON.parse(output.stdout);
  const { checks = [], passed } = report.verification ?? {};
  if (passed) return { verdict: "migrated", detail: report.passed ? "" : "other errors are left" };

  const failed = checks.filter(({ result }) => result === "fail");
  const isOnlyUnserved = failed.length === 1 && checks.every(({ name }) => name !== "discover");
  const reasons = reasonsIn(report, entry);
  if (isOnlyUnserved && reasons.length > 0) return { verdict: "refused", detail: reasons.join(", "), reasons };
  const faults = failed.map(({ name, message, details = [] }) => [`${name}: ${message}`, ...details].join(" "));
  return { verdict: "broken", detail: faults.join(" ") };
}

async function whyUnfit(entry: Entry, checkout: Checkout): Promise<string | undefined> {
  const output = await mcpMigrate(checkout.root, ["verify", ...serverArguments(entry, checkout)]);
  if (!output.stdout) return errorIn(output);
  const { serves, checks }: VerifyReport = JSON.parse(output.stdout);
  if (serves.modern) return "it serves the revision already";
  return serves.legacy ? undefined : checks.find(({ name }) => name === "legacy-client")?.message;
}

/** Leaves the rewritten copy in `folder`, also if it failed, with the command's output beside it. */
export async function tryServer(entry: Entry, folder: string): Promise<Trial> {
  let checkout: Checkout;
  try {
    checkout = await checkOut(entry, folder);
  } catch (error) {
    return { verdict: "skipped", detail: messageOf(error) };
  }
  const unfit = await whyUnfit(entry, checkout);
  if (unfit) return { verdict: "skipped", detail: unfit };

  const { root, setup } = checkout;
  const output = await mcpMigrate(root, ["apply", "--verify", "--setup", setup, ...serverArguments(entry, checkout)]);
  writeFileSync(`${root}.json`, output.stdout);
  writeFileSync(`${root}.log`, output.stderr);
  const patch = /^ {2}(.*rewrite\.patch)$/m.exec(output.stderr)?.[1];
  if (patch) {
    await run(root, "git", "apply", "--whitespace=nowarn", patch);
    rmSync(dirname(patch), { recursive: true });
  }
  return judge(entry, output);
}
