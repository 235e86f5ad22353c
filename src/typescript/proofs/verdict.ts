import { type Refusal, refuse } from "../../core/refusal.ts";
import type { Analysis } from "../model/analysis.ts";
import type { Entry } from "../model/entries.ts";
import { needsSwitch } from "../model/status.ts";
import { isHttp } from "../model/survey.ts";
import { fileOf, spanOf } from "../program/syntax.ts";

/**
 * Why an entry point may not be called migrated. The analysis of the result must find it serving the revision, as it
 * `became` or as a new modern entry point, and must still find every other one.
 */
export function faultOfVerdict(
  before: Analysis,
  after: Analysis,
  entry: Entry,
  became: Entry | undefined,
): Refusal | undefined {
  const modernIn = ({ model }: Analysis): Entry[] =>
    model.entries.filter((one) => one.isModern && isHttp(one) === isHttp(entry));
  const served = modernIn(after).filter((one) => !needsSwitch(after, one));
  const isGained = modernIn(after).length > modernIn(before).length && served.length > 0;
  // `--legacy drop` takes away what only stood beside a modern entry point.
  const wasSpare = before.options.legacy === "drop" && served.length > 0;
  const isServed = became ? !needsSwitch(after, became) : isGained || wasSpare || (entry.isModern && served.length > 0);
  if (!isServed)
    return refuse("failed-check", spanOf(entry.node), "After the rewrite, this would not serve 2026-07-28.");
  return lostEntry(before, after, entry);
}

/** An entry point that a step has made vanish, or has cut off from its server. `switched` may do so. */
export function lostEntry(before: Analysis, after: Analysis, switched?: Entry): Refusal | undefined {
  const isWired = ({ isModern, connects, diversion }: Entry): boolean => isModern || connects.length > 0 || !!diversion;
  const alike = ({ model }: Analysis, { node, transport }: Entry): Entry[] =>
    model.entries.filter((one) => one.transport === transport && fileOf(one.node) === fileOf(node) && isWired(one));
  // Transports that one `connect` takes are switched together, where they are of one kind.
  const goesAlong = (other: Entry): boolean =>
    other === switched ||
    (!!switched && isHttp(other) === isHttp(switched) && other.connects.some((one) => switched.connects.includes(one)));
  const lost = before.model.entries.find(
    (other) =>
      !goesAlong(other) && alike(after, other).length < alike(before, other).filter((one) => !goesAlong(one)).length,
  );
  return (
    lost && refuse("failed-check", spanOf(lost.node), "After the rewrite, this entry point could not be found again.")
  );
}
