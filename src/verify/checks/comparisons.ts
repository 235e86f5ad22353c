import { answerChanges, answerText, type Change, offerChanges } from "../observation/compare.ts";
import type { Era } from "../wire/exchange.ts";
import { endpointChanges } from "../observation/endpoint.ts";
import { DOORS, lostGuards, type Refusals, STRANGERS } from "../observation/guards.ts";
import type { Observation } from "../observation/observe.ts";
import type { Look } from "../observation/look.ts";
import { isRecord, type JsonObject } from "../wire/json.ts";
import { fail, pass, type Verdict, warn } from "./check.ts";

/** One era of the server as it is now. */
export interface EraView {
  readonly era: Era;
  readonly observation: Observation;
  readonly refusals: Refusals;
}

const CLIENTS: Record<Era, string> = { legacy: "2025 clients", modern: "modern clients" };

export function judge(
  changes: readonly Change[],
  failing: readonly Change["kind"][],
  differs: string,
  same: string,
): Verdict {
  if (changes.length === 0) return pass(same);
  const faults = changes.filter(({ kind }) => failing.includes(kind));
  const details = (faults.length > 0 ? faults : changes).map(({ message }) => message);
  return { ...(faults.length > 0 ? fail : warn)(differs), details };
}

/** A server may word a tool differently for each era, but not withhold it. */
export function checkSameOffer(legacy: Look, modern: Observation): Verdict {
  const differs = "Modern clients are offered something else than 2025 clients.";
  return judge(offerChanges(legacy, modern), ["lost"], differs, "Both eras are offered the same.");
}

export function checkSameAnswers(reference: Look, modern: Observation, instances: number): Verdict {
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

/** Tells once what holds for every era, and names the era of the rest. */
export function acrossEras(byEra: readonly (readonly [Era, readonly Change[]])[]): Change[] {
  const isEverywhere = ({ message }: Change): boolean =>
    byEra.every(([, changes]) => changes.some((change) => change.message === message));
  return byEra.flatMap(([era, changes], index) =>
    changes.flatMap((change) => {
      if (isEverywhere(change)) return index === 0 ? [change] : [];
      return [{ ...change, message: `for ${CLIENTS[era]}, ${change.message}` }];
    }),
  );
}

/** A modern client cannot start a 2025 task, so it is listed a tool that it cannot call. */
function lostTasks({ observations: [{ tools = [] }] }: Look, now: Observation): Change[] {
  const needsTask = ({ execution }: JsonObject): boolean => isRecord(execution) && execution.taskSupport === "required";
  return tools
    .filter((tool) => needsTask(tool) && now.tools?.some((each) => each.name === tool.name && needsTask(each)))
    .map(({ name }) => ({ kind: "lost", message: `tool ${JSON.stringify(name)} runs only as a 2025 task` }));
}

/** `endpoint` is today's, and `notes` say what could not be compared. */
export function checkUnchanged(
  before: Look,
  views: readonly EraView[],
  endpoint: Look["endpoint"],
  notes: readonly string[],
): Verdict {
  const changesIn = ({ era, observation, refusals }: EraView): Change[] => [
    ...offerChanges(before, observation),
    ...(era === "modern" && before.era === "legacy" ? lostTasks(before, observation) : []),
    ...answerChanges(before, observation),
    ...lostGuards(before.refusals, refusals).map(({ stranger, door }): Change => ({
      kind: "lost",
      message: `${DOORS[door]} with ${STRANGERS[stranger]} is no longer refused`,
    })),
  ];
  return judge(
    [
      ...acrossEras(views.map((view) => [view.era, changesIn(view)])),
      ...(before.endpoint && endpoint ? endpointChanges(before.endpoint, endpoint) : []),
      ...notes.map((message): Change => ({ kind: "minor", message })),
    ],
    ["lost", "changed"],
    "The server differs from its recording.",
    "Nothing that was recorded is lost or changed.",
  );
}
