/** A kind of refusal, worded for the maintainer who has to act on it. */
export interface Reason {
  /** Completes "Blocked by ...". */
  readonly title: string;
  /** What to do, in a sentence or two. */
  readonly advice: string;
  /** The manual fix, as a few lines of code for each language that can meet this reason. */
  readonly example: { readonly typescript?: string; readonly python?: string };
}
