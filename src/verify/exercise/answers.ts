import { answerText, type Change, changesOfAnswer, type PlacedChange } from "../observation/compare.ts";
import { differences } from "../observation/differences.ts";
import type { Answer } from "../observation/observe.ts";
import type { Mishap, Run, StepAnswer } from "./run.ts";
import type { Runs, Script } from "./script.ts";
import { CALLERS, type Step, subjectOfStep } from "./steps.ts";

type Pair<Value> = readonly [Value, Value];

/** The eras spend different numbers of requests on connecting. */
const LIMIT_TOLERANCE = 10;

const MISHAPS: Record<Mishap, string> = {
  late: "no longer answers",
  died: "now ends the server",
  limited: "now gets HTTP 429",
  refused: "can no longer be asked for, as the client cannot connect",
};

/** Numbers under these names tell of the clock or the machine, and two starts may agree on them by chance. */
const MEASURE =
  /hour|minute|second|time|elapsed|duration|latency|took|memory|heap|rss|cpu|load_?av|disk|[._](ms|age|pid)$/i;

const SDK_REFUSAL = /-32602|validation error|invalid (arguments|params|input)|missing required/i;

/** Whether a call was turned down for its arguments, before the tool's own code ran. */
export const isTurnedDown = (answer: Answer): boolean => answer.failed && SDK_REFUSAL.test(answerText(answer));

const pairOf = ([first, second = first]: Runs): Pair<Run> => [first, second];
const nameOf = (step: Step): string => subjectOfStep(step) + CALLERS[step.caller];

function changesAt(step: Step, [a, b]: Pair<StepAnswer>, now: StepAnswer): PlacedChange[] {
  const subject = nameOf(step);
  const whole = (kind: Change["kind"], message: string): PlacedChange[] => [
    { kind, at: "", message: `${subject} ${message}` },
  ];
  if (a.failed !== b.failed) return [];
  if (step.method === "tools/call" && step.isInvalid) {
    if (a.failed === now.failed) return [];
    return now.failed
      ? whole("minor", "now refuses invalid arguments")
      : whole("changed", "no longer refuses invalid arguments");
  }
  // A 2025 server with no session had no way to ask.
  if (!a.questions && now.questions) return whole("minor", "now asks the user a question");
  if (differences(a.questions, b.questions, now.questions).length > 0) {
    return whole(
      "changed",
      `asked ${JSON.stringify(a.questions)}, and now asks ${JSON.stringify(now.questions ?? [])}`,
    );
  }
  return isTurnedDown(a) && now.failed ? [] : changesOfAnswer(`the answer of ${subject}`, a, b, now);
}

/** What differs between two starts at one call of a tool may agree by chance at another. */
function movingPlaces(steps: readonly Step[], [a, b]: Pair<Run>): Map<string, Set<number>> {
  const places = new Map<string, Set<number>>();
  for (const [index, step] of steps.entries()) {
    const [first, second] = [a.answers[index], b.answers[index]];
    for (const { at } of first && second ? changesAt(step, [first, first], second) : []) {
      const place = `${subjectOfStep(step)} ${at}`;
      places.set(place, (places.get(place) ?? new Set<number>()).add(index));
    }
  }
  return places;
}

function mishapChanges(steps: readonly Step[], [a, b]: Pair<Run>, [c, d]: Pair<Run>): Change[] {
  const agree = (x: Run, y: Run): boolean => x.mishap === y.mishap && x.answers.length === y.answers.length;
  if (!agree(a, b) || !agree(c, d)) return [];
  const gained = c.answers.length - a.answers.length;
  if (a.mishap === "limited" && gained > LIMIT_TOLERANCE) {
    return [
      {
        kind: "changed",
        message: `the server answered HTTP 429 after ${a.answers.length} calls, and now serves ${c.answers.length}`,
      },
    ];
  }
  const step = steps[c.answers.length];
  if (!step || !c.mishap || -gained <= (c.mishap === "limited" ? LIMIT_TOLERANCE : 0)) return [];
  return [{ kind: "changed", message: `${nameOf(step)} ${MISHAPS[c.mishap]}` }];
}

/** A change counts where both old runs agree, and so do both new ones. Each is told once for a tool. */
export function answerChanges({ steps, runs }: Script, later: Runs): Change[] {
  const [before, now] = [pairOf(runs), pairOf(later)];
  const moving = movingPlaces(steps, before);
  const told = new Map<string, Change>();
  for (const [index, step] of steps.entries()) {
    const [a, b, c, d] = [...before, ...now].map(({ answers }) => answers[index]);
    if (!a || !b || !c || !d) break;
    const confirmed = changesAt(step, [a, b], d).map(({ at }) => at);
    const unsteady = changesOfAnswer("", c, c, d).map(({ at }) => at);
    const beyondChance = changesOfAnswer("", c, d, a).map(({ at }) => at);
    for (const { at, kind, message } of changesAt(step, [a, b], c)) {
      const place = `${subjectOfStep(step)} ${at}`;
      const isChance = moving.get(place)?.has(index) === false || (unsteady.includes(at) && !beyondChance.includes(at));
      if (isChance || !confirmed.includes(at)) continue;
      const isMeasure = MEASURE.test(at) && / was [\d.]+, and is [\d.]+$/.test(message);
      const isOfProject = at !== "" && (a.isOfProject ?? c.isOfProject);
      if (!told.has(place + kind)) told.set(place + kind, { kind: isMeasure || isOfProject ? "minor" : kind, message });
    }
  }
  return [...told.values(), ...mishapChanges(steps, before, now)];
}

/** Between 2025 clients only: a modern client gets just what it asks for. */
export function noticeChanges({ runs }: Script, later: Runs): Change[] {
  const has = ({ heard }: Run, method: string): boolean => heard.some((each) => each.method === method);
  return runs[0].heard
    .filter(({ method, isRequest }) => !isRequest && runs.every((run) => has(run, method)))
    .filter(({ method }) => later.every((run) => !run.mishap && !has(run, method)))
    .map(({ method }) => ({ kind: "changed", message: `${method} is no longer sent` }));
}
