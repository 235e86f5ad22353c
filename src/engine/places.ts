import { createHash } from "node:crypto";
import type { Edit, Span } from "../core/edits.ts";
import type { PackagePlan } from "../core/plan.ts";
import type { Refusal } from "../core/refusal.ts";
import type { Snapshot } from "../core/snapshot.ts";
import { commonLineEnd } from "../disk/line-ends.ts";
import type { Assessed } from "./findings.ts";
import { type Position, positionsIn } from "./positions.ts";
import { type Project, shownPath } from "./project.ts";
import { worded } from "./remedies.ts";
import type { Place, ReportedFinding, ReportedRefusal } from "./report.ts";

export interface Replacement extends Place {
  readonly text: string;
}

/** Turns offsets into the lines and columns of a report, and remembers the texts for its code frames. */
export interface Locator {
  readonly place: (snapshot: Snapshot, span: Span) => Place;
  readonly refusal: (snapshot: Snapshot, refusal: Refusal, plan?: PackagePlan) => ReportedRefusal;
  /** Call it in the order of the file: findings on lines that read the same are told apart by their order. */
  readonly finding: (finding: Assessed) => ReportedFinding;
  /** An edit of a file on disk, with that file's line ends. */
  readonly replacement: (edit: Edit) => Replacement;
  readonly textAt: (place: Place) => string | undefined;
}

export function locator(project: Project): Locator {
  const positions = new Map<string, (offset: number) => Position>();
  const texts = new WeakMap<Place, string | undefined>();
  const fingerprint = fingerprinter(project);

  function located<Rest>(snapshot: Snapshot, { file, start, end }: Span, rest: Rest): Place & Rest {
    const text = snapshot.read(file) ?? "";
    const positionOf = positions.get(text) ?? positionsIn(text);
    positions.set(text, positionOf);
    const last = positionOf(Math.max(start, text[end - 1] === "\n" ? end - 1 : end));
    const place = {
      file: shownPath(project, file),
      ...positionOf(start),
      endLine: last.line,
      endColumn: last.column,
      ...rest,
    };
    texts.set(place, snapshot.read(file));
    return place;
  }

  function refusal(snapshot: Snapshot, blocked: Refusal, plan?: PackagePlan): ReportedRefusal {
    return located(snapshot, blocked, worded(snapshot, blocked, plan));
  }

  return {
    place: (snapshot, span) => located(snapshot, span, {}),
    refusal,
    finding(finding) {
      const { rule, severity, message, fixable, snapshot, owner } = finding;
      const blocked = finding.refusal && refusal(snapshot, finding.refusal, owner);
      return located(snapshot, finding, {
        rule,
        severity,
        message,
        fixable,
        refusal: blocked,
        fingerprint: fingerprint(finding),
      });
    },
    replacement: (edit) => replacementFor(project, edit),
    textAt: (place) => texts.get(place),
  };
}

/** A fingerprint rests on the code, less its spacing, and not on where it stands. */
function fingerprinter(project: Project): (finding: Assessed) => string {
  const occurrences = new Map<string, number>();
  return ({ snapshot, rule, file, start, end }) => {
    const [firstLine = ""] = (snapshot.read(file) ?? "").slice(start, end).split("\n", 1);
    const key = JSON.stringify([
      rule,
      shownPath({ ...project, cwd: project.repository ?? project.cwd }, file),
      firstLine.replaceAll(/\s/g, ""),
    ]);
    occurrences.set(key, (occurrences.get(key) ?? 0) + 1);
    return createHash("sha256")
      .update(`${key}${occurrences.get(key)}`)
      .digest("hex")
      .slice(0, 32);
  };
}

function replacementFor(project: Project, { file, start, end, text }: Edit): Replacement {
  const positionOf = positionsIn(project.snapshot.read(file) ?? "");
  const last = positionOf(end);
  const lineEnd = commonLineEnd(project.source.saved(file)?.text ?? "");
  const place = {
    file: shownPath(project, file),
    ...positionOf(start),
    endLine: last.line,
    endColumn: last.column,
  };
  return { ...place, text: text.replaceAll("\n", lineEnd) };
}
