import type { Heard } from "../observation/client.ts";
import type { Change } from "../observation/compare.ts";
import type { Era } from "../wire/exchange.ts";
import { restored } from "../wire/redaction.ts";
import type { NamedCall, Target } from "../wire/target.ts";
import { answerChanges, isTurnedDown, noticeChanges } from "./answers.ts";
import { connectionChanges, requestChanges } from "./requests.ts";
import { replay, type StepAnswer } from "./run.ts";
import { type Runs, type Script, withSecondRun } from "./script.ts";

export type Aspect = "answers" | "requests" | "connections";

/** How one era of the server differs from a script. */
export interface Replayed extends Record<Aspect, readonly Change[]> {
  readonly era: Era;
  readonly heard: readonly Heard[];
}

/** How much of the server an exercise has shown. */
export interface Coverage {
  readonly tools: number;
  readonly called: number;
  /** Tools of which a call got past the check of its arguments. */
  readonly reached: number;
  /** Tools of which a call gave no error. */
  readonly succeeded: number;
  /** Those that the server sent to other hosts, in one run. */
  readonly requests: number;
  readonly leftOut: readonly string[];
}

function compared(script: Script, era: Era, runs: Runs): Replayed {
  const notices = era === "legacy" && script.era === era ? noticeChanges(script, runs) : [];
  return {
    era,
    heard: runs[0].heard,
    answers: [...answerChanges(script, runs), ...notices],
    requests: requestChanges(script, runs),
    connections: connectionChanges(script, runs),
  };
}

const changesIn = ({ answers, requests, connections }: Replayed): Change[] => [...answers, ...requests, ...connections];

/** Replays the script in each era. Only a difference is worth a second run, of either side. */
export async function replayIn(eras: readonly Era[], given: Script, target: Target): Promise<Replayed[]> {
  let script = given;
  const results: Replayed[] = [];
  for (const era of eras) {
    const first = await replay(script.steps, target, era);
    if (first.mishap || changesIn(compared(script, era, [first])).length > 0)
      script = await withSecondRun(script, target);
    const once = compared(script, era, [first]);
    const lingerMs = once.requests.length > 0 ? Math.max(...script.runs.map(({ lastedMs }) => lastedMs)) : 0;
    const isSettled = changesIn(once).every(({ kind }) => kind === "minor");
    results.push(isSettled ? once : compared(script, era, [first, await replay(script.steps, target, era, lingerMs)]));
  }
  return results;
}

/** Of each tool, the fullest valid call that was answered so. */
function callsWhere({ steps, runs }: Script, holds: (answer: StepAnswer) => boolean): NamedCall[] {
  const calls = new Map<string, NamedCall>();
  for (const [index, answer] of runs[0].answers.entries()) {
    const step = steps[index];
    if (step?.method !== "tools/call" || step.isInvalid || step.caller !== "first" || !holds(answer)) continue;
    const size = (call: NamedCall): number => Object.keys(call.arguments).length;
    const best = calls.get(step.params.name);
    if (!best || size(step.params) > size(best)) calls.set(step.params.name, step.params);
  }
  return [...calls.values()];
}

export function workingCalls(script: Script, target: Target): NamedCall[] {
  return restored(
    callsWhere(script, ({ failed }) => !failed),
    target,
  );
}

export function coverageOf(script: Script): Coverage {
  return {
    tools: script.tools,
    called: callsWhere(script, () => true).length,
    reached: callsWhere(script, (answer) => !isTurnedDown(answer)).length,
    succeeded: callsWhere(script, ({ failed }) => !failed).length,
    requests: script.runs[0].sent.length,
    leftOut: script.leftOut,
  };
}
