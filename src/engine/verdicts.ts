import type { Span } from "../core/edits.ts";
import type { EntryPoint, PackagePlan } from "../core/plan.ts";
import type { Snapshot } from "../core/snapshot.ts";
import { isUnder } from "../disk/paths.ts";
import type { Assessed } from "./findings.ts";
import { placeAfter } from "../core/hunks.ts";
import type { Locator } from "./places.ts";
import { type Project, shownPath } from "./project.ts";
import type { Migration } from "./migration.ts";
import type { AcceptedRefusal, ReportedPackage, ReportedTest } from "./report.ts";

/** Proxy configuration is no package, and one in which only some unrelated file went unread is no server. */
export function hasVerdict({ language, entryPoints, findings, result }: PackagePlan): boolean {
  if (language === "deployment") return false;
  if (language !== "typescript" && language !== "python") return true;
  const isConcerned = findings.some(({ rule, severity }) => rule !== "not-analysed" || severity === "error");
  return isConcerned || entryPoints.length > 0 || result.changes().length > 0;
}

/**
 * A verdict for each of the plan's packages that has to do with the server.
 * `after` holds the findings that the rewrite leaves, and `current` the files that the places must fit.
 */
export function reportedPackages(
  project: Project,
  plan: PackagePlan,
  after: readonly Assessed[],
  locate: Locator,
  current: Snapshot,
): ReportedPackage[] {
  const { language } = plan;
  const moved = <At extends Span>(at: At): At => movedTo(project, current, at);
  const shares = sharesOf(plan, after);
  const host = shares.find(({ root }) => root === plan.root) ?? shares[0];
  return shares.map((share) => ({
    root: shownPath(project, share.root),
    name: share.name,
    language,
    verdict: verdictOn(share),
    entryPoints: share.entryPoints.map((entry) => ({
      ...locate.place(current, moved(entry)),
      transport: entry.transport,
      verdict: entry.verdict,
      refusals: entry.refusals.map((refusal) => locate.refusal(current, moved(refusal), plan)),
    })),
    movesWith: host && share !== host ? shownPath(project, host.root) : undefined,
    notes: share === host ? [...plan.notes, ...routingNote(plan)] : [],
    install: share === host && plan.result.changes().length > 0 ? plan.install : undefined,
  }));
}

function routingNote({ entryPoints }: PackagePlan): string[] {
  const served = entryPoints.filter(({ transport, verdict }) => transport !== "stdio" && verdict !== "blocked");
  if (!served.some(({ verdict }) => verdict === "migrates")) return [];
  if (served.some(({ keepsSessions }) => keepsSessions))
    return ["Over HTTP, 2025 clients keep their sessions and so still need sticky routing. 2026-07-28 clients do not."];
  const isStateless = ({ transport, keepsSessions }: EntryPoint): boolean =>
    transport === "stdio" || (transport !== "custom" && keepsSessions === false);
  return entryPoints.every(isStateless) ? ["No client needs sticky routing."] : [];
}

export function reportedTests(project: Project, plan: PackagePlan, locate: Locator, current: Snapshot): ReportedTest[] {
  return (plan.outdatedTests ?? []).map(({ name, cause, ...place }) => ({
    ...locate.place(current, movedTo(project, current, place)),
    name,
    cause,
  }));
}

export function acceptedRefusals(
  { project, packages }: Migration,
  locate: Locator,
  filesOf: (plan: PackagePlan) => Snapshot,
): AcceptedRefusal[] {
  return (project.options.waivers?.used ?? []).map(({ refusal, comment }) => {
    const owner = packages.find(({ result }) => result.read(refusal.file) !== project.snapshot.read(refusal.file));
    const current = owner ? filesOf(owner) : project.snapshot;
    const { reason, detail } = refusal;
    return { ...locate.place(current, movedTo(project, current, refusal)), reason, detail, justification: comment.why };
  });
}

function movedTo<At extends Span>({ snapshot }: Project, current: Snapshot, at: At): At {
  return placeAfter(snapshot.read(at.file) ?? "", current.read(at.file) ?? "", at);
}

/** What of a plan lies in one of its packages. */
interface Share extends Pick<PackagePlan, "root" | "name" | "entryPoints"> {
  readonly hasErrors: boolean;
  readonly isChanged: boolean;
}

function sharesOf(plan: PackagePlan, after: readonly Assessed[]): Share[] {
  const members = plan.members?.length ? plan.members : [plan];
  const deepestFirst = members.toSorted((a, b) => b.root.length - a.root.length);
  const rootOf = (file: string): string => (deepestFirst.find(({ root }) => isUnder(root, file)) ?? plan).root;
  const errors = after.filter(
    ({ owner, severity, justification }) => owner === plan && severity === "error" && !justification,
  );
  const changes = plan.result.changes();
  const shares = members
    .toSorted((a, b) => (a.root < b.root ? -1 : 1))
    .map(({ root, name }) => {
      const isOwn = ({ file }: { file: string }): boolean => rootOf(file) === root;
      const entryPoints = plan.entryPoints.filter(isOwn);
      return { root, name, entryPoints, hasErrors: errors.some(isOwn), isChanged: changes.some(isOwn) };
    });
  const concerned = shares.filter((share) => verdictOn(share) !== "unknown");
  return concerned.length > 0 ? concerned : shares.filter(({ root }) => root === plan.root);
}

function verdictOn({ entryPoints, hasErrors, isChanged }: Share): ReportedPackage["verdict"] {
  const verdicts = new Set(entryPoints.map(({ verdict }) => verdict));
  if (hasErrors || verdicts.has("blocked")) return verdicts.has("migrates") ? "partial" : "blocked";
  if (isChanged || verdicts.has("migrates")) return "migrates";
  return verdicts.size > 0 ? "ready" : "unknown";
}
