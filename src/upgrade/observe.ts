import { checksOf, type Observed, runCheck } from "./checks.ts";
import type { PlannedServer, Unit } from "./plan.ts";
import type { Problem } from "./report.ts";
import { type Recorded, recordServer } from "./servers.ts";
import { type Session, tailOf } from "./session.ts";
import { formattable } from "./set-up.ts";
import { entryTitle, shownEntry } from "./shown.ts";

export interface ObservedServer {
  readonly server: PlannedServer;
  /** A text says why it did not start. */
  readonly recorded: Recorded | string;
}

/** A package before the rewrite. */
export interface Observation {
  readonly unit: Unit;
  readonly checks: readonly Observed[];
  readonly servers: readonly ObservedServer[];
  readonly formattable: readonly string[];
}

export const HOW_TO_START =
  "Put the command that starts it after --, with --url for HTTP, and pass what it needs with --env NAME=VALUE.";

/** The servers come before the slow checks, which are of no use if none starts. */
export async function observe(session: Session): Promise<Observation[]> {
  const started = [];
  for (const unit of session.units) {
    const place = { session, unit, stage: "before" } as const;
    const [builds, servers]: [Observed[], ObservedServer[]] = [[], []];
    for (const check of checksOf(place).slice(0, unit.toolchains.before.build.length))
      builds.push(await runCheck(place, check));
    for (const server of unit.servers) servers.push({ server, recorded: await recordServer(place, server) });
    started.push({ unit, checks: builds, servers, formattable: [] });
  }
  if (whyNothingStarts(started, session).length > 0) return started;

  const observations: Observation[] = [];
  for (const { unit, checks, servers } of started) {
    const place = { session, unit, stage: "before" } as const;
    for (const check of unit.toolchains.before.checks) checks.push(await runCheck(place, check));
    observations.push({ unit, checks, servers, formattable: await formattable(place) });
  }
  return observations;
}

/** Empty if the old server answers on an entry point that the rewrite is meant to switch on. */
export function whyNothingStarts(observations: readonly Observation[], { settings }: Session): Problem[] {
  const all = observations.flatMap(({ unit, servers }) => servers.map((each) => ({ unit, ...each })));
  const switched = all.filter(({ server }) => server.verdict !== "blocked");
  const needed = switched.length > 0 ? switched : all;
  if (needed.some(({ recorded }) => typeof recorded !== "string")) return [];

  const builds = observations
    .flatMap(({ checks }) => checks)
    .filter(({ name, run }) => name === "build" && run.result !== "passed");
  const outside = settings.confine
    ? " Without --confine, a server that needs the network is tried outside the sandbox."
    : "";
  return [
    ...builds.map(({ command, output }): Problem => ({
      kind: "start",
      message: `The old code does not build: \`${command}\` fails. Pass --build with a command that works.`,
      output: tailOf(output),
    })),
    ...needed.map(({ unit, server, recorded }): Problem => ({
      kind: "start",
      message: `${entryTitle(shownEntry(unit, server))} does not start before the rewrite. ${HOW_TO_START}${outside}`,
      output: typeof recorded === "string" ? recorded : undefined,
    })),
  ];
}
