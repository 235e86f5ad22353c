import { EFFORTS } from "../core/reasons/reason.ts";
import { ACCEPT } from "../core/waivers.ts";
import type { Report, ReportedFinding, ReportedRefusal } from "../engine/report.ts";
import { counted, fileAndLine } from "./wording.ts";

/** One blocking line, with the findings on it. */
export interface BlockedPlace {
  readonly refusal: ReportedRefusal;
  readonly findings: readonly ReportedFinding[];
}

/** One step of the plan: the refusals that have the same remedy. */
export interface Blocker extends Pick<ReportedRefusal, "title" | "advice" | "example" | "effort" | "flag"> {
  readonly places: readonly BlockedPlace[];
  /** Findings elsewhere, which are left only because of it. */
  readonly waiting: readonly ReportedFinding[];
}

const placeKey = (refusal: ReportedRefusal): string =>
  JSON.stringify([refusal.reason, fileAndLine(refusal), refusal.detail]);
const remedyKey = ({ reason, advice, example }: ReportedRefusal): string => JSON.stringify([reason, advice, example]);

/** Every blocker of the report once, the cheapest first. */
export function blockersOf(report: Report): Blocker[] {
  const steps = new Map<string, ReportedRefusal[]>();
  for (const refusal of refusalsOf(report))
    steps.set(remedyKey(refusal), [...(steps.get(remedyKey(refusal)) ?? []), refusal]);
  return [...steps.values()]
    .flatMap((refusals) => refusals.slice(0, 1).map((first) => blocker(first, refusals, report.findings)))
    .sort((a, b) => EFFORTS.indexOf(a.effort) - EFFORTS.indexOf(b.effort) || a.places.length - b.places.length);
}

function blocker(
  { title, advice, example, effort, flag }: ReportedRefusal,
  refusals: readonly ReportedRefusal[],
  all: readonly ReportedFinding[],
): Blocker {
  const isOnItsLine = (finding: ReportedFinding): boolean =>
    finding.refusal !== undefined && fileAndLine(finding) === fileAndLine(finding.refusal);
  const held = refusals.map((refusal) => {
    const key = placeKey(refusal);
    return { refusal, findings: all.filter((one) => one.refusal && placeKey(one.refusal) === key) };
  });
  const places = held.map(({ refusal, findings }) => ({ refusal, findings: findings.filter(isOnItsLine) }));
  const waiting = held.flatMap(({ findings }) => findings.filter((one) => !isOnItsLine(one)));
  return { title, advice, example, effort, flag, places, waiting };
}

/** Those of the findings and those that only an entry point has, in the order of the files. */
function refusalsOf({ findings, packages, baselined, suppressed, rules }: Report): ReportedRefusal[] {
  const of = (some: readonly ReportedFinding[]): ReportedRefusal[] => some.flatMap(({ refusal }) => refusal ?? []);
  const silenced = new Set(of([...baselined, ...suppressed]).map(placeKey));
  const ofEntries = (rules ? [] : packages).flatMap(({ entryPoints }) =>
    entryPoints.flatMap(({ refusals }) => refusals),
  );
  const all = [...ofEntries.filter((refusal) => !silenced.has(placeKey(refusal))), ...of(findings)];
  return [...new Map(all.map((refusal) => [placeKey(refusal), refusal])).values()].sort(
    (a, b) => a.file.localeCompare(b.file, "en") || a.line - b.line,
  );
}

export function planHeading(blockers: readonly Blocker[]): string {
  return `Plan: ${counted(blockers.length, "blocker")}${blockers.length > 1 ? ", the cheapest first" : ""}`;
}

export function acceptanceHint({ places }: Blocker): string[] {
  const doubts = places.map(({ refusal }) => refusal).filter(({ acceptable }) => acceptable);
  const which = doubts.length < places.length ? ` at ${doubts.map(fileAndLine).join(", ")}` : "";
  const comment = `${ACCEPT} ${doubts[0]?.reason}: why`;
  return doubts.length > 0
    ? [`If you know that the line${which} is harmless, put \`${comment}\` in a comment above it.`]
    : [];
}

export function waitingSentence({ waiting }: Blocker, isListed: boolean): string {
  const rules = [...new Set(waiting.map(({ rule }) => rule))].join(", ");
  const [verb, pronoun] = waiting.length === 1 ? ["waits", "it"] : ["wait", "them"];
  const count = `${counted(waiting.length, "finding")} ${verb} for this`;
  return isListed ? `${count}:` : `${count} (${rules}); --verbose lists ${pronoun}.`;
}
