import type { Span } from "./edits.ts";
import { HANDLER_REASONS } from "./reasons/handlers.ts";
import { HAND_WRITTEN_REASONS } from "./reasons/hand-written.ts";
import { HOSTING_REASONS } from "./reasons/hosting.ts";
import { PYTHON_REASONS } from "./reasons/python.ts";
import { UPGRADE_REASONS } from "./reasons/upgrade.ts";

export const REASONS = {
  ...UPGRADE_REASONS,
  ...HOSTING_REASONS,
  ...HANDLER_REASONS,
  ...HAND_WRITTEN_REASONS,
  ...PYTHON_REASONS,
};

export type ReasonId = keyof typeof REASONS;

/** Why a rewrite was not made. The span is the blocking code. */
export interface Refusal extends Span {
  readonly reason: ReasonId;
  /** What is particular to this place, in a sentence. */
  readonly detail: string;
  /** A flag of `apply` that is known to lift it, such as "--state handles". */
  readonly flag?: string;
}

export function refuse(reason: ReasonId, { file, start, end }: Span, detail: string): Refusal {
  return { reason, file, start, end, detail };
}

/** Lets a rewrite give up from deep inside. Whoever runs the rewrite catches it. */
export class Refused extends Error {
  readonly refusal: Refusal;

  constructor(reason: ReasonId, at: Span, detail: string) {
    super(detail);
    this.refusal = refuse(reason, at, detail);
  }
}
