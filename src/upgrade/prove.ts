import type { Report } from "../engine/report.ts";
import { checksOf, problemsOf, rerunCheck } from "./checks.ts";
import type { Observation } from "./observe.ts";
import type { Problem, ReportedCheck, ReportedServer, UpgradeReport } from "./report.ts";
import { proveServer } from "./servers.ts";
import type { Session } from "./session.ts";
import { entryTitle, shownEntry, shownStart } from "./shown.ts";

export type Evidence = Pick<UpgradeReport, "checks" | "entryPoints" | "problems">;

function reportedChecks({ unit, checks }: Observation): ReportedCheck[] {
  return checks.map(({ name, command, run }) => ({ package: unit.shown, name, command, before: run }));
}

function reportedServers({ unit, servers }: Observation, { temporary }: Session): ReportedServer[] {
  return servers.map(({ server, recorded }) => ({
    ...shownEntry(unit, server),
    ...(typeof recorded === "string"
      ? { result: "not-started" }
      : { result: "not-tested", start: shownStart(recorded.start, temporary), isConfined: recorded.isConfined }),
  }));
}

/** What is known if the proof never ran. */
export function unproved(
  session: Session,
  observations: readonly Observation[],
  problems: readonly Problem[],
): Evidence {
  return {
    checks: observations.flatMap(reportedChecks),
    entryPoints: observations.flatMap((each) => reportedServers(each, session)),
    problems,
  };
}

/** Runs every check and every server again, also after one has failed, so that one run shows all that is wrong. */
export async function prove(
  session: Session,
  observations: readonly Observation[],
  outdated: Report["outdatedTests"],
): Promise<Evidence> {
  const [checks, entryPoints, problems]: [ReportedCheck[], ReportedServer[], Problem[]] = [[], [], []];
  for (const observation of observations) {
    const place = { session, unit: observation.unit, stage: "after" } as const;
    const waiting = checksOf(place);
    const again = async (isBuild: boolean): Promise<void> => {
      for (const [index, reported] of reportedChecks(observation).entries()) {
        const [before, check] = [observation.checks[index], waiting[index]];
        if (!before || (before.name === "build") !== isBuild) continue;
        const after =
          check && (isBuild || before.run.result !== "timed-out")
            ? await rerunCheck(place, check, before.run)
            : undefined;
        checks.push({ ...reported, after: after?.run });
        if (after) problems.push(...problemsOf(before, after, outdated));
      }
    };

    await again(true);
    // After a failed build, what starts may be the old server.
    const isBuilt = problems.length === 0;
    for (const [index, reported] of reportedServers(observation, session).entries()) {
      const { server, recorded } = observation.servers[index] ?? {};
      if (!isBuilt || !server || typeof recorded !== "object") {
        entryPoints.push(reported);
        continue;
      }
      const { verification, problem } = await proveServer(place, server, recorded, entryTitle(reported));
      entryPoints.push({
        ...reported,
        verification,
        result: problem ? "failed" : verification?.passed ? "verified" : "unchanged",
      });
      if (problem) problems.push(problem);
    }
    await again(false);
  }
  return { checks, entryPoints, problems };
}
