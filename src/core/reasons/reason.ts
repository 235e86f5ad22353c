/** What it takes to lift a refusal, from the cheapest to the dearest. */
export const EFFORTS = ["flag", "setting", "edit", "redesign"] as const;

export type Effort = (typeof EFFORTS)[number];

/** A function is given the lines that serve `buildServer` in the way that this project is hosted. */
type Example = string | ((serving: string) => string);

export interface Remedy {
  /** What to do, in a sentence or two. It names no flag: a refusal that one would lift says so itself. */
  readonly advice: string;
  /** The manual fix, as a few lines of code for each language that can meet this reason. */
  readonly example: Readonly<Partial<Record<string, Example>>>;
  /** The default is "edit". */
  readonly effort?: Effort;
}

/** A kind of refusal, worded for the maintainer who has to act on it. */
export interface Reason extends Remedy {
  /** Completes "Blocked by ...". */
  readonly title: string;
  /** Takes the place of the general remedy where the blocked code matches `when`. */
  readonly special?: Remedy & { readonly when: RegExp };
}
