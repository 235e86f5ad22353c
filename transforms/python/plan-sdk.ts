import { FIXES, PORT } from "./index.ts";
import { capRequirements, newRange } from "./requirements.ts";
import { addRoutingHeaders } from "./small-fixes.ts";
import type { Span } from "../../src/core/edits.ts";
import type { Finding } from "../../src/core/finding.ts";
import type { EntryPoint, PackagePlan } from "../../src/core/plan.ts";
import { type Refusal, refuse } from "../../src/core/refusal.ts";
import type { Snapshot } from "../../src/core/snapshot.ts";
import { analyse, findingsOf, holdsSdkServer } from "../../src/python/detect/analyse.ts";
import { allowsOldSdk, manifestObstacles, servingSdk } from "../../src/python/detect/requirements.ts";
import { isStateless } from "../../src/python/frameworks/stateless.ts";
import { installCommand } from "../../src/python/manifest/install.ts";
import { type Analysis, finding } from "../../src/python/model/analysis.ts";
import type { Entry } from "../../src/python/model/entries.ts";
import { type Package, readManifest } from "../../src/python/model/packages.ts";
import { folderOf, foldersUp } from "../../src/python/program/layout.ts";
import { rewrite } from "./rewrite.ts";
import type { Workspace } from "../../src/python/model/workspace.ts";

export type Outcome = Pick<
  PackagePlan,
  "findings" | "entryPoints" | "result" | "remaining" | "notes" | "install" | "outdatedTests"
>;

const isError = ({ severity }: Finding): boolean => severity === "error";
const isAboutVersion = ({ rule }: Finding): boolean => rule === "legacy-sdk" || rule === "unbounded-sdk";

/** It keeps modern clients from one entry point, which works on the new SDK as it did, and holds no other back. */
const isOfSseAlone = ({ refusal }: Finding): boolean => refusal?.reason === "sse-route";

interface Attempt {
  readonly findings: readonly Finding[];
  /** What keeps the package from serving the revision. */
  readonly blockers: readonly Refusal[];
  readonly result: Snapshot;
  readonly notes: readonly string[];
  readonly outdatedTests?: PackagePlan["outdatedTests"];
  /** The findings of `result`, if they are known already. */
  readonly remaining?: readonly Finding[];
}

/** Plans what is built on `mcp` or `fastmcp`. The SDK serves both eras at once, so a package moves whole or not at all. */
export function planSdkServers(workspace: Workspace, pkg: Package, analysis: Analysis): Outcome {
  const { program, model, options, root } = analysis;
  const { findings, blockers, result, notes, remaining, outdatedTests } = attempt(workspace, pkg, analysis);
  const changed = result.changes().map(({ file }) => file);
  const left =
    changed.length === 0
      ? findings
      : (remaining ?? attempt(workspace, pkg, analyse(workspace, result, pkg, options)).findings);

  const errors = findings.filter((found) => isError(found) && !isOfSseAlone(found));
  const closed = findings
    .filter(isOfSseAlone)
    .flatMap(({ refusal }) => refusal ?? [])
    .slice(0, 1);
  const entryPoints = model.entries.map((entry): EntryPoint => {
    const { call, transport } = entry;
    const concerns = errors.some(isAboutVersion) ? () => true : concernsOf(pkg, model.entries, call.file);
    const refusals = [...blockers.filter(concerns), ...(transport === "sse" ? closed : [])];
    const verdict = refusals.length > 0 ? "blocked" : errors.some(concerns) ? "migrates" : "ready";
    return {
      ...call.span,
      transport,
      verdict,
      refusals,
      keepsSessions: transport !== "stdio" && !isStateless(analysis, entry),
    };
  });
  const repinned = pkg.manifests.filter((file) => result.read(file) !== program.snapshot.read(file));
  const sdk = servingSdk(analysis);
  const isUndeclared =
    changed.length > 0 && analysis.sdks[sdk].needsPort && repinned.length === 0 && blockers.length === 0;
  const install = isUndeclared
    ? `pip install "${sdk}${newRange(sdk)}"`
    : installCommand(
        result,
        root,
        repinned.map((file) => readManifest(workspace, result, file)),
      );
  return {
    findings,
    entryPoints,
    result,
    remaining: left,
    notes,
    ...(install && { install }),
    ...(outdatedTests && { outdatedTests }),
  };
}

/** Once a workspace is on the new SDK, what is left in one member's server does not hold back another's. */
function concernsOf({ members = [] }: Package, entries: readonly Entry[], file: string): (place: Span) => boolean {
  const roots = members.map(({ root }) => root);
  const memberOf = (path: string): string | undefined => foldersUp(folderOf(path)).find((root) => roots.includes(root));
  const others = new Set(entries.map(({ call }) => memberOf(call.file)).filter((root) => root !== memberOf(file)));
  return (place) => !others.has(memberOf(place.file));
}

function attempt(workspace: Workspace, pkg: Package, analysis: Analysis): Attempt {
  const { program, model, sdks, options } = analysis;
  const findings = findingsOf(analysis);
  const errors = findings.filter((found) => isError(found) && !model.isTest(found.file) && !isOfSseAlone(found));
  const refusals = errors.flatMap(({ refusal }) => refusal ?? []);
  const unchanged = { findings, blockers: refusals, result: program.snapshot, notes: [] };
  const lacksFloor = sdks.mcp.needsNew && allowsOldSdk(analysis, "mcp");
  if (!holdsSdkServer(analysis) || (errors.length === 0 && !lacksFloor && options.cacheTtlMs === undefined))
    return unchanged;

  const upgrades = errors.some(isAboutVersion);
  const obstacles = upgrades ? manifestObstacles(analysis) : [];
  const rewritten = rewrite(workspace, analysis, upgrades && sdks.mcp.needsPort ? [...PORT, ...FIXES] : FIXES);
  const failures = [...rewritten.refusals];
  if (failures.length === 0 && !(upgrades && refusals.length + obstacles.length > 0)) {
    const isSame = rewritten.result === program.snapshot;
    const after = isSame ? analysis : analyse(workspace, rewritten.result, pkg, options);
    const remaining = isSame ? findings : findingsOf(after);
    const failure = refusals.length > 0 ? undefined : failedCheck(analysis, findings, after, remaining);
    const blamed = waiting(remaining, remaining.find((found) => found.refusal && !isOfSseAlone(found))?.refusal);
    if (!failure) return { ...unchanged, ...rewritten, remaining: blamed };
    failures.push(failure);
  }

  // A rewrite that fails its checks beside a real refusal says nothing new.
  const causes = [...obstacles, ...refusals, ...failures.filter(({ reason }) => reason !== "failed-check")];
  const blockers = causes.length > 0 ? causes : failures;
  const unported = failures.filter(({ reason }) => reason === "unported-api");
  const all = [
    ...findings,
    ...unported.map((refusal) => finding("legacy-sdk", "error", refusal, refusal.detail, refusal)),
  ];
  // Code with unknown names may be written for the new version already, and a cap would break it.
  const mayCap = sdks.mcp.oldCode !== undefined || sdks.fastmcp.oldCode !== undefined || unported.length === 0;
  const caps = upgrades && mayCap ? capRequirements(analysis) : [];
  const isFixed = ({ rule }: Finding): boolean =>
    rule === "cors-headers" || (rule === "unbounded-sdk" && caps.length > 0);
  return {
    findings: [
      ...all.filter(isFixed),
      ...waiting(
        all.filter((found) => !isFixed(found)),
        blockers[0],
      ),
    ],
    blockers,
    result: rewrite(workspace, analysis, [
      addRoutingHeaders,
      ({ writer }) => caps.forEach((cap) => writer.replace(cap, cap.text)),
    ]).result,
    notes:
      caps.length > 0
        ? ["The SDK's range is capped, so that a fresh install runs until the package can be migrated."]
        : [],
  };
}

/** An entry point is migrated only if the analysis of the result finds it again, with nothing in its way. */
function failedCheck(
  before: Analysis,
  findings: readonly Finding[],
  after: Analysis,
  remaining: readonly Finding[],
): Refusal | undefined {
  const countIn = ({ model }: Analysis, { call, transport }: Entry): number =>
    model.entries.filter((other) => other.call.file === call.file && other.transport === transport).length;
  const lost = before.model.entries.find(
    (entry) => !holdsSdkServer(after) || countIn(after, entry) < countIn(before, entry),
  );
  if (lost) return refuse("failed-check", lost.call, "After the rewrite this entry point could no longer be followed.");
  const isKnown = (found: Finding): boolean =>
    isOfSseAlone(found) ? findings.some(isOfSseAlone) : found.refusal !== undefined && after.model.isTest(found.file);
  const missed = remaining.find((found) => isError(found) && !isKnown(found));
  return (
    missed &&
    refuse("failed-check", after.program.snapshot.origin(missed), `This would still be reported as ${missed.rule}.`)
  );
}

/** An error that could be fixed, but has to wait for another, names that one's refusal. */
function waiting(findings: readonly Finding[], refusal: Refusal | undefined): Finding[] {
  return findings.map((found) => (refusal && isError(found) && !found.refusal ? { ...found, refusal } : found));
}
