import { randomUUID } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parse as parseDotenv } from "dotenv";
import { decode, withLf } from "../disk/saved-text.ts";
import { record, type Recording, type Target, Unreachable, verify, type VerifyReport } from "../verify/index.ts";
import type { Variables } from "./ecosystems/ecosystem.ts";
import { type PlannedServer, sharedFolders } from "./plan.ts";
import type { Problem } from "./report.ts";
import { commandText, type Place, toolchainEnv } from "./session.ts";
import { secondGuess } from "./starts/second-guess.ts";
import type { Start } from "./starts/start.ts";

/** How a server is run, in both stages. */
export interface Way {
  readonly start: Start;
  readonly isConfined: boolean;
}

export interface Recorded extends Way {
  readonly recording: Recording;
  /** Why it runs outside the sandbox, if it was tried there. */
  readonly sandboxFailure?: string;
}

const STATE_KEY = randomUUID();
const MAX_SECOND_GUESSES = 5;

/** Outside the sandbox a server runs as the user would run it, so no placeholder hides a value of theirs. */
function withoutUsersOwn(placeholders: Variables, folder: string): Variables {
  const file = join(folder, ".env");
  // It may be a virtual environment.
  const isFile = statSync(file, { throwIfNoEntry: false })?.isFile();
  const own = { ...(isFile && parseDotenv(withLf(decode(readFileSync(file)).text))), ...process.env };
  return Object.fromEntries(Object.entries(placeholders).filter(([name]) => !Object.hasOwn(own, name)));
}

function targetOf(place: Place, { given }: PlannedServer, { start, isConfined }: Way): Target {
  const { session, unit, stage } = place;
  const { settings, migration, signal, temporary } = session;
  const cwd = unit.folder.path;
  const env = {
    // The rewrite asks for this secret on every instance, and the user has had no chance to set it yet.
    MCP_STATE_KEY: STATE_KEY,
    ...(isConfined ? start.placeholders : withoutUsersOwn(start.placeholders, cwd)),
    ...toolchainEnv(place),
    ...start.env,
    ...settings.env,
    ...given.env,
  };
  // The sandbox shows a repository by itself, but knows of no workspace outside one.
  const { root, repository } = migration.project;
  const readable = [
    ...(repository || root === cwd ? [] : [root]),
    unit.scratch[stage],
    ...Object.values(sharedFolders(temporary)),
  ];
  return {
    command: start.command,
    urls: start.url ? [start.url] : [],
    legacyPath: start.legacyPath,
    headers: { ...start.headers, ...given.headers },
    calls: given.calls ?? [],
    legacy: migration.project.options.legacy,
    cwd,
    env: { ...process.env, ...env },
    exercise: isConfined ? { env, readable, callsTools: settings.exercise !== false } : undefined,
    timeoutMs: Math.ceil(settings.timeout * 1000),
    signal,
  };
}

function announce({ session }: Place, { start, isConfined }: Way): void {
  const where = [start.url && `at ${start.url}`, isConfined ? "in the sandbox" : "outside the sandbox"].filter(Boolean);
  session.tell(`  $ ${commandText(start, session.temporary)}  (${where.join(", ")})`);
}

/** Returns the failure of the likeliest start if none works. */
async function firstThatStarts(place: Place, server: PlannedServer, isConfined: boolean): Promise<Recorded | string> {
  const failures: string[] = [];
  for (const candidate of server.starts) {
    const earlier: Start[] = [];
    let failure: string | undefined;
    for (let start: Start | undefined = candidate; start && earlier.length <= MAX_SECOND_GUESSES;) {
      announce(place, { start, isConfined });
      try {
        return { start, isConfined, recording: await record(targetOf(place, server, { start, isConfined })) };
      } catch (error) {
        if (!(error instanceof Unreachable)) throw error;
        const { message } = error;
        place.session.tell(`    ${message.split("\n")[0]}`);
        const next = secondGuess({ start, message, earlier, code: place.unit.code, paths: server.paths });
        // With a placeholder taken away, the server may only complain that it is missing.
        if (
          !earlier.some((other) =>
            Object.keys(other.placeholders).some((name) => !(start && name in start.placeholders)),
          )
        )
          failure = message;
        earlier.push(start);
        start = next;
      }
    }
    failures.push(`\`${commandText(candidate, place.session.temporary)}\`: ${failure}`);
  }
  return failures[0] ?? "No command that starts it was found.";
}

/** Finds the start on which the old server answers, and records it. Returns the cause if there is none. */
export async function recordServer(place: Place, server: PlannedServer): Promise<Recorded | string> {
  const { settings, sandboxProblem } = place.session;
  const wantsSandbox = settings.confine || (settings.exercise !== false && sandboxProblem === undefined);
  const inside = wantsSandbox ? await firstThatStarts(place, server, true) : undefined;
  if (typeof inside === "object" || (inside && settings.confine)) return inside;
  const outside = await firstThatStarts(place, server, false);
  return typeof outside === "string" ? outside : { ...outside, sandboxFailure: inside };
}

export interface Proof {
  readonly verification?: VerifyReport;
  readonly problem?: Problem;
}

export async function proveServer(
  place: Place,
  server: PlannedServer,
  recorded: Recorded,
  title: string,
): Promise<Proof> {
  announce(place, recorded);
  const { maxToolTokens } = place.session.settings;
  try {
    const { report } = await verify(targetOf(place, server, recorded), { against: recorded.recording, maxToolTokens });
    // A blocked entry point is not meant to serve the new revision, only to go on working.
    const isExcused = (name: string): boolean => server.verdict === "blocked" && name === "modern-client";
    const failed = report.checks.filter(({ name, result }) => result === "fail" && !isExcused(name));
    if (failed.length === 0) return { verification: report };
    const message = `${title} fails ${failed.map(({ name }) => `\`${name}\``).join(", ")} after the rewrite.`;
    const details = failed.flatMap((check) => [`${check.name}: ${check.message}`, ...(check.details ?? [])]);
    return { verification: report, problem: { kind: "verify", message, details, output: report.stderr } };
  } catch (error) {
    if (!(error instanceof Unreachable)) throw error;
    return { problem: { kind: "verify", message: `${title} no longer starts.`, output: error.message } };
  }
}
