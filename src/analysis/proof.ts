import { type Refusal, Refused } from "../core/refusal.ts";

declare const CLAIM: unique symbol;

/**
 * Facts that were shown to hold. Only code in a `proofs` folder makes one, so a transform that asks for a proof cannot
 * be handed a guess.
 */
export type Proof<Claim extends string, Facts extends object> = Facts & { readonly [CLAIM]: Claim };

export function proved<Claim extends string, Facts extends object>(facts: Facts): Proof<Claim, Facts> {
  return facts as Proof<Claim, Facts>;
}

export function isRefusal(outcome: object): outcome is Refusal {
  return "reason" in outcome;
}

/** For a step that cannot go on without the proof. */
export function demand<Held extends object>(outcome: Held | Refusal): Held {
  if (isRefusal(outcome)) throw new Refused(outcome.reason, outcome, outcome.detail);
  return outcome;
}
