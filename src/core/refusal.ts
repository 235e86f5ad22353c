import type { Span } from "./edits.ts";
import { GO_REMEDIES } from "./reasons/go.ts";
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

/** By language, where its remedies are kept apart from the reasons. */
export const OWN_REMEDIES: Readonly<Partial<Record<string, typeof GO_REMEDIES>>> = { go: GO_REMEDIES };

export type ReasonId = keyof typeof REASONS;

/** Why a rewrite was not made. The span is the blocking code. */
export interface Refusal extends Span {
  readonly reason: ReasonId;
  /** What is particular to this place, in a sentence. */
  readonly detail: string;
  /** A flag of `apply` that is known to lift it, such as "--state handles". */
  readonly flag?: string;
  /** It rests on what the analysis cannot know, so a comment can waive it: see `Waivers`. */
  readonly isDoubt?: boolean;
}

export function refuse(reason: ReasonId, { file, start, end }: Span, detail: string): Refusal {
  return { reason, file, start, end, detail };
}

/** A refusal that the maintainer may waive. Ask `options.waivers` before acting on it. */
export function doubt(reason: ReasonId, at: Span, detail: string): Refusal {
  return { ...refuse(reason, at, detail), isDoubt: true };
}

/** Lets a rewrite give up from deep inside. Whoever runs the rewrite catches it. */
export class Refused extends Error {
  readonly refusal: Refusal;

  /** `at` may be a refusal, which then stays a doubt if it is one. */
  constructor(reason: ReasonId, at: Span & Pick<Refusal, "isDoubt">, detail: string) {
    super(detail);
    this.refusal = (at.isDoubt ? doubt : refuse)(reason, at, detail);
  }
}
