import { answerChanges, answerText, type Change, offerChanges } from "../observation/compare.ts";
import type { Era } from "../wire/exchange.ts";
import { type Stranger, STRANGERS } from "../observation/guards.ts";
import type { Observation } from "../observation/observe.ts";
import type { Recording } from "../observation/recording.ts";
import { fail, pass, type Verdict, warn } from "./check.ts";

/** One era of the server as it is now. */
export interface EraView {
  readonly era: Era;
  readonly observation: Observation;
  readonly refuses: readonly Stranger[];
}

const CLIENTS: Record<Era, string> = { legacy: "2025 clients", modern: "modern clients" };

function judge(changes: readonly Change[], failing: readonly Change["kind"][], differs: string, same: string): Verdict {
  if (changes.length === 0) return pass(same);
  const faults = changes.filter(({ kind }) => failing.includes(kind));
  const details = (faults.length > 0 ? faults : changes).map(({ message }) => message);
  return { ...(faults.length > 0 ? fail : warn)(differs), details };
}

/** A server may word a tool differently for each era, but not withhold it. */
export function checkSameOffer(legacy: Recording, modern: Observation): Verdict {
  const differs = "Modern clients are offered something else than 2025 clients.";
  return judge(offerChanges(legacy, modern), ["lost"], differs, "Both eras are offered the same.");
}

export function checkSameAnswers(reference: Recording, modern: Observation, instances: number): Verdict {
  const other = reference.era === "legacy" ? "a 2025 client" : "a client on one instance";
  const spread = instances > 1 ? ` on ${instances} instances in turn` : "";
  const verdict = judge(
    answerChanges(reference, modern),
    ["changed"],
    `A modern client${spread} gets other answers than ${other}.`,
    `A modern client${spread} gets the same answers as ${other}.`,
  );
  const details = modern.calls.filter(({ failed }) => failed).map((call) => `${call.name}: ${answerText(call)}`);
  if (verdict.result !== "pass" || details.length === 0) return verdict;
  return { ...warn("Some calls fail alike for both clients, which proves little."), details };
}

export function checkUnchanged(before: Recording, views: readonly EraView[]): Verdict {
  const byEra = views.map(({ observation, refuses }): Change[] => [
    ...offerChanges(before, observation),
    ...answerChanges(before, observation),
    ...before.refuses
      .filter((stranger) => !refuses.includes(stranger))
      .map((stranger): Change => ({
        kind: "lost",
        message: `a request with ${STRANGERS[stranger]} is no longer refused`,
      })),
  ]);
  const isEverywhere = ({ message }: Change): boolean =>
    byEra.every((changes) => changes.some((change) => change.message === message));
  const changes = views.flatMap(({ era }, index) =>
    (byEra[index] ?? []).flatMap((change) => {
      if (isEverywhere(change)) return index === 0 ? [change] : [];
      return [{ ...change, message: `for ${CLIENTS[era]}, ${change.message}` }];
    }),
  );
  return judge(
    changes,
    ["lost", "changed"],
    "The server differs from its recording.",
    "Nothing that was recorded is lost or changed.",
  );
}
