import { orRefusal } from "../../src/analysis/step.ts";
import type { Finding } from "../../src/core/finding.ts";
import type { EntryPoint, MigrationOptions, PackagePlan } from "../../src/core/plan.ts";
import { type Refusal, refuse, Refused } from "../../src/core/refusal.ts";
import { headOf } from "../../src/no-sdk/code/tree.ts";
import { findingsOf, untracedFinding } from "../../src/no-sdk/findings.ts";
import type { Reader } from "../../src/no-sdk/language.ts";
import { missingChecks, missingResultFields } from "../../src/no-sdk/server/conformance.ts";
import { type Entry, entriesOfServer } from "../../src/no-sdk/server/entries.ts";
import { analyse, type Server } from "../../src/no-sdk/server/server.ts";
import type { Dialect } from "./dialect.ts";
import { addDiscover, extendMethodLists } from "./discover.ts";
import { Draft } from "./draft.ts";
import { dropLegacy, hasLegacyCode } from "./drop.ts";
import { addGate } from "./gate.ts";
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
  const onDisk = <Found extends Finding>(finding: Found): Found => ({
    ...start.origin(finding),
    ...(finding.refusal && { refusal: start.origin(finding.refusal) }),
  });

  let result = start;
  const findings: Finding[] = first.untraced ? [onDisk(untracedFinding(first.untraced))] : [];
  const entryPoints: EntryPoint[] = findings.map(({ file, start: from, end, refusal }) => ({
    file,
    start: from,
    end,
    transport: "unknown",
    verdict: "blocked",
    refusals: refusal ? [refusal] : [],
  }));
  const notes: string[] = [];
  const refusalsByServer = first.servers.map((server, index) => {
    const entries = entriesOfServer(server, reader);
    const found = findingsOf(server, entries, options).map(onDisk);
    const isReady = found.every(({ severity }) => severity !== "error");
    let refusals = [
      ...found.flatMap(({ refusal }) => refusal ?? []),
      ...(isReady ? [] : unreachable(server, entries).map((one) => start.origin(one))),
    ];
    if (!isReady && refusals.length === 0) {
      const draft = new Draft(result, index, { reader, dialect, options }, result === start ? server : undefined);
      refusals = attempt(draft);
      if (refusals.length === 0) {
        result = draft.snapshot;
        notes.push(...draft.notes);
      }
    }
    findings.push(...found.map((finding) => explained(finding, refusals[0])));
    const verdict = isReady ? "ready" : refusals.length > 0 ? "blocked" : "migrates";
    const served = entries.filter(({ transport }) => transport !== "sse" || verdict === "blocked");
    const places =
      served.length > 0
        ? served.map(({ origin, transport }) => ({ ...headOf(origin), transport }))
        : server.branches.slice(0, 1).map(({ label }) => ({ ...headOf(label), transport: "unknown" as const }));
    entryPoints.push(...places.map((place): EntryPoint => ({ ...start.origin(place), verdict, refusals })));
    return refusals;
  });

  const last = result === start ? first : analyse(result, reader);
  const remaining = last.servers.flatMap((server, index) => {
    const [refusal] = refusalsByServer[index] ?? [];
    return findingsOf(server, entriesOfServer(server, reader), options).map((finding) =>
      explained(finding, refusal && result.latest(refusal)),
    );
  });
  const moved = plan.remaining.map((finding) => (result === start ? finding : result.latest(start.origin(finding))));
  return {
    ...plan,
    findings: [...plan.findings, ...findings],
    entryPoints: [...plan.entryPoints, ...entryPoints],
    result,
    remaining: [...moved, ...remaining, ...(last.untraced ? [untracedFinding(last.untraced)] : [])],
    notes: [...new Set([...plan.notes, ...notes])],
  };
}

function explained(finding: Finding, refusal: Refusal | undefined): Finding {
  return finding.severity === "error" && !finding.refusal && refusal ? { ...finding, refusal } : finding;
}

/** Why no modern client could get to a server, however it is rewritten. */
function unreachable({ branches }: Server, entries: readonly Entry[]): Refusal[] {
  const [entry] = entries;
  if (entries.some(({ transport }) => transport !== "sse")) return [];
  if (entry)
    return [
      refuse(
        "hand-written-sse",
        headOf(entry.origin),
        "Messages arrive only here, and are answered on another request's stream.",
      ),
    ];
  return branches
    .slice(0, 1)
    .map(({ label }) =>
      refuse(
        "untraced-dispatch",
        headOf(label),
        "The messages that reach this branch could not be followed back to where they are parsed.",
      ),
    );
}

/** Rewrites the draft. Returns why that failed, with the offsets of the files on disk. */
function attempt(draft: Draft): Refusal[] {
  const refusal = orRefusal(() => {
    if (!draft.server.discover) draft.edit(admitModernVersions);
    for (let round = 0; round < MAX_ROUNDS && draft.edit(serveBothEras); round += 1);
    requireClean(draft, { ...draft.options, legacy: "keep" });
    if (draft.options.legacy === "drop" && hasLegacyCode(draft.server)) dropLegacy(draft);
    requireClean(draft, draft.options);
  });
  return refusal ? [draft.snapshot.origin(refusal)] : [];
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
    extendMethodLists(rewrite);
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
