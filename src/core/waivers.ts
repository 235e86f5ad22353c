import { type Mark, marksIn, speaksOf } from "./marks.ts";
import type { Refusal } from "./refusal.ts";
import type { Snapshot } from "./snapshot.ts";

export const ACCEPT = "mcp-migrate-accept";

/** A refusal that a comment has waived. Both have the offsets of the file on disk. */
export interface Waiver {
  readonly refusal: Refusal;
  readonly comment: Mark;
}

/** Answers whether the maintainer has accepted a doubt, and remembers each for the report. */
export class Waivers {
  readonly #used = new Map<string, Waiver>();

  get used(): Waiver[] {
    return [...this.#used.values()];
  }

  /** A planner that is told yes must go on to look for the next doubt, as one comment waives one line. */
  waives(snapshot: Snapshot, refusal: Refusal | undefined): boolean {
    if (!refusal?.isDoubt) return false;
    const mark = marksIn(refusal.file, snapshot.read(refusal.file) ?? "", ACCEPT).find(
      (one) => one.name === refusal.reason && one.why !== "" && speaksOf(one, refusal),
    );
    if (!mark) return false;
    const comment = snapshot.origin(mark);
    const key = `${comment.file} ${comment.start}`;
    if (!this.#used.has(key)) this.#used.set(key, { refusal: snapshot.origin(refusal), comment });
    return true;
  }
}
