import { isRefusal } from "../../src/analysis/proof.ts";
import { FINISHING_STEPS, finishManifests, keepServing, PREPARING_STEPS, switchEntry, UPGRADE_STEPS } from "./index.ts";
import type { Finding } from "../../src/core/finding.ts";
import type { EntryPoint, PlanRequest } from "../../src/core/plan.ts";
import { type Refusal, refuse, Refused } from "../../src/core/refusal.ts";
import { Analyser, type Progress } from "./analyser.ts";
import { asideFinding, blockingAsides } from "./asides.ts";
import { DETECTORS, FRAMEWORK_ENTRIES } from "../../src/typescript/detect/index.ts";
import { needsSwitch, sameEntry } from "../../src/typescript/model/status.ts";
import type { CatalogRequest, PlanWithRequests } from "./manifest/catalog.ts";
import { mayHaveV1Before } from "../../src/typescript/manifest/dependencies.ts";
import { readManifest } from "../../src/typescript/manifest/package-json.ts";
import type { Entry } from "../../src/typescript/model/entries.ts";
import type { PackageGroup } from "../../src/typescript/manifest/packages.ts";
import { handsSdkTo } from "../../src/typescript/program/distant-files.ts";
import { fileOf, spanOf } from "../../src/typescript/program/syntax.ts";
import { detectSdkDifferences } from "../../src/typescript/detect/sdk-differences.ts";
import { computedLoadFindings } from "../../src/typescript/detect/computed-loads.ts";
import type { Analysis } from "../../src/typescript/model/analysis.ts";
import { isWebTransport } from "./hosting/handler.ts";
import { lossesOnWorkers } from "./hosting/worker-losses.ts";
import { outdatedTestsOf } from "./own-tests/outdated.ts";
import { frameworkTransports } from "../../src/typescript/frameworks/transports.ts";
import type { Step } from "./step.ts";
import { standsAlone, unreadFindings } from "../../src/typescript/detect/unread.ts";
import { lastingWarnings } from "../../src/typescript/detect/session-objects.ts";
import { lostRequestInfo } from "../../src/typescript/proofs/transport-checks.ts";
import { lostEntry } from "../../src/typescript/proofs/verdict.ts";
import { usagesBlocking, usagesOf } from "../../src/typescript/detect/usages.ts";

/** From this release on, version 1 too throws when a server or a stateless transport is used a second time. */
const FIRST_WITHOUT_REUSE = "1.26.0";

/** How far the rewrite got. Refusals have the offsets of the files on disk. */
interface Outcome extends Progress {
  readonly install?: string;
  readonly catalogRequests?: readonly CatalogRequest[];
  /** Why an entry point of the original code is not switched on. */
  readonly blocked: ReadonlyMap<Entry, readonly Refusal[]>;
  /** What stopped the package as a whole, or a step that was left out. */
  readonly refusals: readonly Refusal[];
}

/** An example blocks nothing: the package is planned again without it. */
export function planPackage(
  request: PlanRequest,
  group: PackageGroup,
  asides: readonly string[] = [],
): PlanWithRequests {
  const plan = planFiles(request, group, asides);
  const blocking = blockingAsides(request.snapshot, group, plan);
  if (blocking.size === 0) return plan;
  const [selected = [], sources = []] = [group.selected, group.sources].map((all) =>
    all.filter((one) => !blocking.has(one)),
  );
  const rest = planPackage(request, { ...group, selected, sources }, [...asides, ...blocking.keys()]);
  const notes = [...blocking].map(asideFinding);
  return { ...rest, findings: [...rest.findings, ...notes], remaining: [...rest.remaining, ...notes] };
}

function planFiles(request: PlanRequest, group: PackageGroup, asides: readonly string[]): PlanWithRequests {
  const { snapshot, options } = request;
  const analyser = new Analyser(group, options, asides);
  const start = analyser.analyse(snapshot);
  if (handsSdkTo(snapshot, start.program, group.distant))
    return planFiles(request, { ...group, selected: [...group.selected, ...group.distant], distant: [] }, asides);
  const unread = [...unreadFindings(snapshot, group, analyser.failures), ...computedLoadFindings(start)];
  const unreadable = unread.flatMap(({ file, refusal }) =>
    refusal && !start.isTest(file) && !standsAlone(snapshot, group, file, analyser.failures.get(file)) ? refusal : [],
  );
  const attempt = migrate(analyser, start);
  const obstacles = [...unreadable, ...analyser.obstacles];
  const outcome = obstacles.length > 0 ? heldBack(start, obstacles, attempt) : attempt;

  const differences = detectSdkDifferences(start);
  const findings = [...findingsOf(start), ...unread, ...differences];
  const isChanged = outcome.analysis !== start;
  const members = group.roots.map((root) => {
    const name = readManifest(snapshot, root)?.data.name;
    return { root, name: typeof name === "string" ? name : undefined };
  });
  const remaining = isChanged
    ? [
        ...findingsOf(outcome.analysis),
        ...unread,
        ...[...differences, ...lastingWarnings(start)].map((one) => outcome.analysis.snapshot.latest(one)),
      ]
    : findings;
  return {
    ...(members.find(({ root }) => root === hostRootOf(start)) ?? { root: "" }),
    members,
    language: "typescript",
    findings: findings.map((finding) => (isChanged ? finding : explained(finding, start, outcome))),
    entryPoints: entryPoints(start, outcome),
    result: outcome.analysis.snapshot,
    remaining: remaining.map((finding) => explained(finding, start, outcome)),
    notes: outcome.notes,
    install: outcome.install,
    catalogRequests: outcome.catalogRequests,
    outdatedTests: isChanged ? [...outdatedTestsOf(start, outcome.analysis), ...analyser.testsLeftOut] : [],
  };
}

/** Of packages that move together, the one that is started. */
function hostRootOf({ roots, model }: Analysis): string {
  const [file = ""] = model.entries.map(({ node }) => fileOf(node));
  const deepestFirst = roots.toSorted((a, b) => b.length - a.length);
  return deepestFirst.find((root) => root === "" || file.startsWith(`${root}/`)) ?? roots[0] ?? "";
}

function findingsOf(analysis: Analysis): Finding[] {
  const all = [
    ...usagesOf(analysis).flatMap(({ finding }) => finding ?? []),
    ...DETECTORS.flatMap((detect) => detect(analysis)),
  ];
  const byPlace = new Map(
    all.toReversed().map((finding) => [`${finding.rule} ${finding.file} ${finding.start}`, finding]),
  );
  return [...byPlace.values()].reverse();
}

function leftAlone(start: Analysis, refusals: readonly Refusal[], blocked: Outcome["blocked"] = new Map()): Outcome {
  const waiting = start.model.entries.filter((entry) => needsSwitch(start, entry));
  return {
    analysis: start,
    notes: [],
    refusals,
    blocked: new Map(waiting.map((entry) => [entry, blocked.get(entry) ?? refusals])),
  };
}

/** Beside another blocker, these are most likely its consequences. */
const isOwnCause = ({ reason }: Refusal): boolean =>
  !/^(failed-check|no-entry-point|session-bookkeeping)$/.test(reason);

/** What the attempt met behind the obstacles is told with them. */
function heldBack(start: Analysis, obstacles: readonly Refusal[], { blocked }: Outcome): Outcome {
  const all = [...blocked].map(([entry, own]) => [entry, [...obstacles, ...own.filter(isOwnCause)]] as const);
  return leftAlone(start, obstacles, new Map(all));
}

function migrate(analyser: Analyser, start: Analysis): Outcome {
  let progress: Progress = { analysis: start, notes: [] };
  for (const step of UPGRADE_STEPS) {
    const next = keepingEntries(progress, analyser.runBesideTests(progress, step));
    if (isRefusal(next)) return leftAlone(start, [next]);
    progress = next;
  }
  const isUpgraded = progress.analysis !== start;
  const loss = isUpgraded ? lostRequestInfo(start) : undefined;
  if (loss) return leftAlone(start, [loss]);
  const hasEntry = (analysis: Analysis): boolean =>
    analysis.model.entries.length > 0 || FRAMEWORK_ENTRIES.some((find) => find(analysis).length > 0);
  if (isUpgraded && !hasEntry(start) && !hasEntry(progress.analysis)) return leftAlone(start, noEntryPoint(start));

  const refusals: Refusal[] = [];
  const attempt = (step: Step): void => {
    const next = keepingEntries(progress, analyser.run(progress, step));
    if (isRefusal(next)) refusals.push(next);
    else progress = next;
  };
  const { sdkOnly } = start.options;
  if (!sdkOnly) PREPARING_STEPS.forEach(attempt);

  const blocked = new Map<Entry, readonly Refusal[]>();
  const { entries } = start.model;
  const mayReuse =
    isUpgraded &&
    (frameworkTransports(start).length > 0 ||
      start.roots.some((root) => mayHaveV1Before(start.snapshot, root, FIRST_WITHOUT_REUSE)));
  for (const original of inTurn(entries)) {
    const find = (analysis: Analysis): Entry | undefined => sameEntry(analysis, original);
    const entry = find(progress.analysis);
    if (entry && needsSwitch(progress.analysis, entry) && sdkOnly) {
      blocked.set(original, [refuse("sdk-only", spanOf(original.node), "This still serves only 2025 clients.")]);
    } else if (entry && needsSwitch(progress.analysis, entry)) {
      const blockers = blockersOf(progress.analysis, entry);
      const next = switchEntry(analyser, progress, find);
      const failures = "analysis" in next ? [] : next;
      if (blockers.length > 0) blocked.set(original, [...blockers, ...failures.filter(isOwnCause)]);
      else if ("analysis" in next) progress = next;
      else blocked.set(original, next);
    }
    const kept = mayReuse ? keepServing(analyser, progress, find) : progress;
    if (isRefusal(kept)) return leftAlone(start, [kept], blocked);
    progress = kept;
  }
  if (!sdkOnly) FINISHING_STEPS.forEach(attempt);
  return concluded(analyser, start, { ...progress, blocked, refusals }, isUpgraded);
}

/** Keeps what the steps wrote if an entry point has gained by it, and makes the manifests fit. */
function concluded(analyser: Analyser, start: Analysis, progress: Outcome, isUpgraded: boolean): Outcome {
  const { analysis, blocked, refusals } = progress;
  const { sdkOnly } = start.options;
  const losses = lossesOnWorkers(start, analysis);
  if (losses.length > 0) return leftAlone(start, losses, blocked);
  const frameworks = FRAMEWORK_ENTRIES.flatMap((find) => find(analysis));
  const serves =
    analysis.model.entries.some(({ isModern }) => isModern) || frameworks.some(({ verdict }) => verdict !== "blocked");
  if (!serves && !(sdkOnly && blocked.size > 0) && (isUpgraded || blocked.size + frameworks.length > 0)) {
    const causes = [
      ...[...blocked.values()].flat(),
      ...frameworks.flatMap((entry) => entry.refusals.map((one) => analysis.snapshot.origin(one))),
    ];
    return leftAlone(start, causes.length > 0 ? causes : noEntryPoint(start), blocked);
  }
  try {
    const { snapshot, notes, ...shipping } = finishManifests(start, analysis, hostRootOf(start));
    const finished = snapshot === analysis.snapshot ? analysis : { ...analysis, snapshot };
    return { analysis: finished, notes: [...progress.notes, ...notes], ...shipping, blocked, refusals };
  } catch (error) {
    if (error instanceof Refused) {
      analyser.obstacles.push(analysis.snapshot.origin(error.refusal));
      return leftAlone(start, [], blocked);
    }
    throw error;
  }
}

/** A step after which an entry point cannot be found is undone, or nothing would switch that entry point on. */
function keepingEntries(progress: Progress, next: Progress | Refusal): Progress | Refusal {
  const lost = isRefusal(next) ? undefined : lostEntry(progress.analysis, next.analysis);
  return lost ? progress.analysis.snapshot.origin(lost) : next;
}

function inTurn(entries: readonly Entry[]): Entry[] {
  const isShared = ({ serverLifetime }: Entry): boolean => serverLifetime === "process";
  const hasOwnServers = entries.some((entry) => entry.transport === "http" && !isShared(entry));
  const turns: ((entry: Entry) => boolean)[] = [
    // A server that becomes a template does so before any handler takes it as it is.
    (entry) => entry.transport === "http" && isShared(entry),
    (entry) => entry.transport === "sse" && isShared(entry) && !hasOwnServers,
    ({ transport }) => transport === "stdio" || transport === "custom",
    ({ transport }) => transport === "http",
    // An SSE route needs nothing more once one of Streamable HTTP is switched on.
    ({ transport }) => transport === "sse",
  ];
  // Of two transports that one `connect` takes, the one with sessions decides what 2025 clients keep.
  const sessionsFirst = entries.toSorted((a, b) => Number(b.hasSessions) - Number(a.hasSessions));
  return [...new Set(turns.flatMap((isDue) => sessionsFirst.filter(isDue)))];
}

function blockersOf(analysis: Analysis, entry: Entry): Refusal[] {
  const refusals = usagesBlocking(analysis, entry).map(
    ({ finding }) =>
      finding?.refusal ??
      refuse("failed-check", finding ?? spanOf(entry.node), finding?.message ?? "It was not rewritten."),
  );
  return refusals.map((refusal) => analysis.snapshot.origin(refusal));
}

function noEntryPoint({ model, program }: Analysis): Refusal[] {
  const place = model.servers[0]?.site ?? program.registrations[0]?.call;
  return place
    ? [refuse("no-entry-point", spanOf(place), "Nothing in this package connects this server to a transport.")]
    : [];
}

/** Gives an error that is left the refusal which kept it there, if it has none of its own. */
function explained(finding: Finding, start: Analysis, { analysis, blocked, refusals }: Outcome): Finding {
  if (finding.refusal || finding.severity !== "error") return finding;
  const origin = analysis.snapshot.origin(finding);
  const distance = ({ node }: Entry): number =>
    fileOf(node) === origin.file ? Math.abs(node.getStart() - origin.start) : Number.MAX_SAFE_INTEGER;
  const [nearest] = [...blocked.keys()].sort((a, b) => distance(a) - distance(b));
  const [refusal] = [...((nearest && blocked.get(nearest)) ?? []), ...refusals];
  return refusal ? { ...finding, refusal: analysis === start ? refusal : analysis.snapshot.latest(refusal) } : finding;
}

function entryPoints(start: Analysis, { analysis, blocked, refusals }: Outcome): EntryPoint[] {
  const keepsSessions = analysis.model.entries.some(({ hasSessions }) => hasSessions);
  const own = start.model.entries.flatMap((entry): EntryPoint[] => {
    const place = { ...spanOf(entry.node), transport: entry.transport, takesFetch: isWebTransport(start, entry) };
    const causes =
      blocked.get(entry) ?? (entry.isModern ? blockersOf(analysis, sameEntry(analysis, entry) ?? entry) : []);
    if (causes.length > 0) return [{ ...place, verdict: "blocked", refusals: causes }];
    const waits = needsSwitch(start, entry) || (entry.isModern && blockersOf(start, entry).length > 0);
    // What only 2025 clients reach, beside a modern entry point, is no entry point of its own.
    if (!waits && !entry.isModern) return [];
    return [{ ...place, verdict: waits ? "migrates" : "ready", refusals: [], keepsSessions }];
  });
  const after = FRAMEWORK_ENTRIES.flatMap((find) => find(analysis));
  const frameworks = FRAMEWORK_ENTRIES.flatMap((find) => find(start)).map((entry, index): EntryPoint => {
    if (entry.verdict === "ready") return entry;
    if (analysis !== start && after[index]?.verdict !== "blocked")
      return { ...entry, verdict: "migrates", refusals: [] };
    return entry.refusals.length > 0 ? entry : { ...entry, verdict: "blocked", refusals };
  });
  return [...own, ...frameworks];
}
