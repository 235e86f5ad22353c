import { setTimeout as sleep } from "node:timers/promises";
import { CLOCK_TICK_MS } from "../observation/look.ts";
import type { Era } from "../wire/exchange.ts";
import { patience, type Target } from "../wire/target.ts";
import { replay, type Run, type Stage, withStage } from "./run.ts";
import { type Caller, type Step, stepsFor, subjectOfStep } from "./steps.ts";

/** Of one start, or of two. */
export type Runs = readonly [Run, ...Run[]];

/** Steps that a server gets through, and what it did at each. */
export interface Script {
  readonly era: Era;
  /** How many tools the server lists. */
  readonly tools: number;
  readonly steps: readonly Step[];
  readonly runs: Runs;
  /** What was left out, each with why. */
  readonly leftOut: readonly string[];
}

/** Subjects, and callers, with why they are left out. */
type LeftOut = Map<string, string>;

const MAX_STARTS = 4;
const MAX_LATE = 5;
/** A tool that never answers faster is called only three times, and only once in a run that outlasts `--timeout`. */
const SLOW_MS = 1000;

function othersFor({ urls, headers }: Target): Caller[] {
  // On stdio a second client has a process of its own.
  return urls.length === 0 ? [] : Object.keys(headers).length === 0 ? ["second"] : ["second", "stranger"];
}

/** Takes each step that is not left out. After a mishap the run is spoilt, and goes on only to find others. */
async function rehearse(
  stage: Stage,
  target: Target,
  leftOut: LeftOut,
  isLast: boolean,
): Promise<{ steps: Step[]; run?: Run }> {
  const planned = stepsFor(stage.lists, othersFor(target));
  const steps: Step[] = [];
  const times = new Map<string, number[]>();
  const deadline = Date.now() + target.timeoutMs;
  let late = 0;
  for (const [index, step] of planned.entries()) {
    const subject = subjectOfStep(step);
    const took = times.get(subject) ?? [];
    const hasHadItsTime = took.length >= (Date.now() > deadline ? 1 : 3) && Math.min(...took) > SLOW_MS;
    if (leftOut.has(subject) || leftOut.has(step.caller) || hasHadItsTime) continue;
    const began = Date.now();
    const mishap = await stage.take(step, patience(target));
    times.set(subject, [...took, Date.now() - began]);
    if (!mishap) steps.push(step);
    else if (mishap === "refused") leftOut.set(step.caller, "");
    else if (mishap === "limited") {
      const rest = planned.slice(index).filter((each) => each.caller === "first" && !leftOut.has(subjectOfStep(each)));
      return { steps: [...steps, ...rest], run: late === 0 ? await stage.finish(mishap) : undefined };
    } else {
      // A server with one shared transport loses the first client to the second.
      const hasOthers = [...steps, step].some(({ caller }) => caller !== "first");
      if (hasOthers && took.length > 0) for (const caller of othersFor(target)) leftOut.set(caller, "");
      else
        leftOut.set(
          subject,
          mishap === "died" ? "ends the server" : `does not answer within ${patience(target) / 1000} s`,
        );
      if (isLast) return { steps, run: await stage.finish() };
      if (mishap === "died" || ++late === MAX_LATE || !(await stage.isResponsive(patience(target)))) return { steps };
    }
  }
  return { steps, run: late === 0 ? await stage.finish() : undefined };
}

/** Makes up the steps from the server's lists. Undefined if no client of that era can use it. */
export async function writeScript(target: Target, era: Era): Promise<Script | undefined> {
  const leftOut: LeftOut = new Map();
  for (let start = 1; ; start += 1) {
    target.onProgress?.("Calling every tool");
    const tried = await withStage(target, era, async (stage) => ({
      ...(await rehearse(stage, target, leftOut, start === MAX_STARTS)),
      tools: stage.lists.tools?.length ?? 0,
    }));
    if (!tried) return undefined;
    const { steps, run, tools } = tried;
    const told = [...leftOut].filter(([, why]) => why).map((pair) => pair.join(" "));
    if (run) return { era, tools, steps, runs: [run], leftOut: told };
  }
}

export async function withSecondRun(script: Script, target: Target): Promise<Script> {
  if (script.runs.length > 1) return script;
  await sleep(CLOCK_TICK_MS);
  return { ...script, runs: [script.runs[0], await replay(script.steps, target, script.era)] };
}
