import { orRefusal } from "../../src/analysis/step.ts";
import type { Finding } from "../../src/core/finding.ts";
import type { EntryPoint, MigrationOptions, PackagePlan } from "../../src/core/plan.ts";
import { type Refusal, refuse, Refused } from "../../src/core/refusal.ts";
import type { Snapshot } from "../../src/core/snapshot.ts";
import { headOf } from "../../src/no-sdk/code/tree.ts";
import { findingsOf, sseOnlyFindings, untracedFinding } from "../../src/no-sdk/findings.ts";
import type { Reader } from "../../src/no-sdk/language.ts";
import { missingChecks, missingResultFields } from "../../src/no-sdk/server/conformance.ts";
import { type Entry, entriesOfServer } from "../../src/no-sdk/server/entries.ts";
import { analyse, type Server } from "../../src/no-sdk/server/server.ts";
import type { Dialect } from "./dialect.ts";
import { addDiscover, admitDiscover } from "./discover.ts";
import { Draft, type Tools } from "./draft.ts";
import { dropLegacy, hasLegacyCode } from "./drop.ts";
import { addGate } from "./gate.ts";
import { nameServerInfo } from "./identity.ts";
import { guardLogs } from "./logs.ts";
import { delayLookups, hasOneClient, nameTheRequest, nameTheSession } from "./prepare.ts";
import { completeResults, respell } from "./results.ts";
import type { Rewrite } from "./rewrite.ts";
import { bypassSessions } from "./sessions.ts";
import { admitModernVersions } from "./versions.ts";

/** A round may uncover work for the next, as when a copied branch calls a function that sends the session header. */
const MAX_ROUNDS = 8;

/** Adds a package's servers with no SDK to its plan. Each server is rewritten whole, or not at all. */
export function withHandWritten(
  plan: PackagePlan,
  reader: Reader,
  dialect: Dialect,
  options: MigrationOptions,
): PackagePlan {
  const start = plan.result;
  const first = analyse(start, reader);
  if (first.servers.length === 0 && !first.untraced) return plan;

  let result = start;
  const outcomes = first.servers.map((server, index) => {
    const newDraft = (): Draft =>
      new Draft(result, index, { reader, dialect, options }, result === start ? server : undefined);
    const outcome = planServer(server, start, { reader, dialect, options }, newDraft);
    result = outcome.draft?.snapshot ?? result;
    return outcome;
  });
  const untraced = first.untraced ? [onDisk(start, untracedFinding(first.untraced))] : [];
  const last = result === start ? first : analyse(result, reader);
  const remaining = last.servers.flatMap((server, index) => {
    const [refusal] = outcomes[index]?.refusals ?? [];
    const entries = entriesOfServer(server, reader);
    const found = [...findingsOf(server, entries, options), ...sseOnlyFindings(entries)];
    return found.map((finding) => explained(finding, refusal && result.latest(refusal)));
  });
  const moved = plan.remaining.map((finding) => (result === start ? finding : result.latest(start.origin(finding))));
  return {
    ...plan,
    findings: [...plan.findings, ...untraced, ...outcomes.flatMap(({ findings }) => findings)],
    entryPoints: [
      ...plan.entryPoints,
      ...untraced.map((finding) => blockedAt(finding, "unknown")),
      ...outcomes.flatMap(({ entryPoints }) => entryPoints),
    ],
    result,
    remaining: [...moved, ...remaining, ...(last.untraced ? [untracedFinding(last.untraced)] : [])],
    notes: [...new Set([...plan.notes, ...outcomes.flatMap(({ draft }) => draft?.notes ?? [])])],
  };
}

/** All of it has the offsets of the files on disk. */
interface Outcome {
  readonly findings: readonly Finding[];
  readonly entryPoints: readonly EntryPoint[];
  readonly refusals: readonly Refusal[];
  /** The rewritten server, unless it needs no rewrite or is refused. */
  readonly draft: Draft | undefined;
}

function planServer(server: Server, start: Snapshot, { reader, options }: Tools, newDraft: () => Draft): Outcome {
  const entries = entriesOfServer(server, reader);
  const served = entries.filter(({ transport }) => transport !== "sse");
  const found = findingsOf(server, entries, options).map((finding) => onDisk(start, finding));
  const closed = sseOnlyFindings(entries).map((finding) => onDisk(start, finding));
  const isReady = found.every(({ severity }) => severity !== "error");
  const obstacles = [
    ...(served.length > 0 ? found : [...found, ...closed]).flatMap(({ refusal }) => refusal ?? []),
    ...(isReady || entries.length > 0 ? [] : unreachable(server).map((refusal) => start.origin(refusal))),
  ];
  const draft = isReady || obstacles.length > 0 ? undefined : newDraft();
  const refusals = draft ? attempt(draft) : obstacles;
  const verdict = refusals.length > 0 ? "blocked" : isReady ? "ready" : "migrates";
  const places =
    entries.length > 0
      ? served.map(({ origin, transport }) => ({ ...headOf(origin), transport }))
      : server.branches.slice(0, 1).map(({ label }) => ({ ...headOf(label), transport: "unknown" as const }));
  return {
    findings: [...found, ...closed].map((finding) => explained(finding, refusals[0])),
    entryPoints: [
      ...places.map((place): EntryPoint => ({ ...start.origin(place), verdict, refusals })),
      ...closed.map((finding) => blockedAt(finding, "sse")),
    ],
    refusals,
    draft: refusals.length > 0 ? undefined : draft,
  };
}

function onDisk(snapshot: Snapshot, finding: Finding): Finding {
  return { ...snapshot.origin(finding), ...(finding.refusal && { refusal: snapshot.origin(finding.refusal) }) };
}

function blockedAt({ file, start, end, refusal }: Finding, transport: EntryPoint["transport"]): EntryPoint {
  return { file, start, end, transport, verdict: "blocked", refusals: refusal ? [refusal] : [] };
}

function explained(finding: Finding, refusal: Refusal | undefined): Finding {
  return finding.severity === "error" && !finding.refusal && refusal ? { ...finding, refusal } : finding;
}

function unreachable({ branches }: Server): Refusal[] {
  const detail = "The messages that reach this branch could not be followed back to where they are parsed.";
  return branches.slice(0, 1).map(({ label }) => refuse("untraced-dispatch", headOf(label), detail));
}

/** Rewrites the draft. Returns why that failed, with the offsets of the files on disk. */
function attempt(draft: Draft): Refusal[] {
  const entries = entriesOfServer(draft.server, draft.reader);
  const refusal = orRefusal(() => {
    if (!draft.server.discover) {
      draft.edit((rewrite) => {
        admitModernVersions(rewrite);
        nameServerInfo(rewrite);
      });
    }
    for (let round = 0; round < MAX_ROUNDS && draft.edit(serveBothEras); round += 1);
    requireClean(draft, { ...draft.options, legacy: "keep" });
    if (draft.options.legacy === "drop" && hasLegacyCode(draft.server)) dropLegacy(draft);
    requireClean(draft, draft.options);
    requireEntries(draft, entries);
  });
  return refusal ? [draft.snapshot.origin(refusal)] : [];
}

/** An entry point that the analysis of the result does not find has no findings either, and is not thereby migrated. */
function requireEntries({ server, reader, snapshot }: Draft, before: readonly Entry[]): void {
  const countIn = (entries: readonly Entry[], { transport, origin }: Entry): number =>
    entries.filter((other) => other.transport === transport && other.origin.file === origin.file).length;
  const after = entriesOfServer(server, reader);
  const lost = before.find((entry) => entry.transport !== "sse" && countIn(after, entry) < countIn(before, entry));
  const detail = "After the rewrite this entry point could no longer be followed.";
  if (lost) throw new Refused("failed-check", snapshot.latest(headOf(lost.origin)), detail);
}

function serveBothEras(rewrite: Rewrite): void {
  const { server, reader, options } = rewrite;
  const entries = entriesOfServer(server, reader).filter(({ transport }) => transport !== "sse");
  const hasOurGate = (entry: Entry): boolean =>
    [...server.live].some(
      (node) =>
        node.kind === "call" &&
        node.file === entry.origin.file &&
        server.flow.calls.from(node).some(({ callee }) => reader.isHelper(callee) && callee.name?.startsWith("check")),
    );
  const ungated = entries.filter(
    (entry) =>
      missingChecks(server, entry).length > 0 ||
      (options.legacy === "drop" && hasLegacyCode(server) && !hasOurGate(entry)),
  );
  if (ungated.filter((entry) => nameTheRequest(rewrite, entry)).length > 0) return;
  if (delayLookups(rewrite) || nameTheSession(rewrite)) return;

  for (const entry of ungated) addGate(rewrite, entry);
  const isFirst = !server.discover;
  if (isFirst) {
    addDiscover(rewrite);
    admitDiscover(rewrite);
    guardLogs(rewrite);
  }
  if (missingResultFields(server).size > 0) completeResults(rewrite);
  respell(rewrite);
  if (isFirst || server.uses.some((use) => use.kind !== "test" || !use.isOptional)) {
    bypassSessions(rewrite, hasOneClient(rewrite));
  }
  if (rewrite.helperUses.some(({ name }) => /^client_?info/i.test(name))) {
    rewrite.notes.push('A 2026-07-28 client that does not name itself is served with the name and version "unknown".');
  }
}

function requireClean({ server, reader }: Draft, options: MigrationOptions): void {
  const left = findingsOf(server, entriesOfServer(server, reader), options).find(
    ({ severity }) => severity === "error",
  );
  if (left)
    throw new Refused(
      left.refusal?.reason ?? "failed-check",
      left,
      left.refusal?.detail ?? `After the rewrite: ${left.message}`,
    );
}
