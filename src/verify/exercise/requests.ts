import type { Change } from "../observation/compare.ts";
import { clipped } from "../wire/json.ts";
import type { Runs, Script } from "./script.ts";
import type { Sent } from "./steady.ts";
import { subjectOfStep } from "./steps.ts";

/** One run's requests, by all that stays the same in them. */
type Tally = Map<string, Sent[]>;

const SHOWN_CHARACTERS = 300;
/** More than a retry or a timer explains. */
const MANY_MORE = 4;

const originOf = ({ route }: Sent): string => route.split("/", 3).join("/");

/** The fields in which two starts differ, such as a nonce, each after its route. */
function movingFields(first: readonly Sent[], second: readonly Sent[]): Set<string> {
  const valuesIn = (requests: readonly Sent[]): Map<string, string> =>
    new Map(
      requests.flatMap(({ route, fields }) =>
        Object.entries(fields).map(([path, value]) => [`${route} ${path} ${value}`, `${route} ${path}`] as const),
      ),
    );
  const [a, b] = [valuesIn(first), valuesIn(second)];
  return new Set([...a, ...b].filter(([value]) => !a.has(value) || !b.has(value)).map(([, field]) => field));
}

function tallyOf(requests: readonly Sent[], moving: ReadonlySet<string>): Tally {
  const tally: Tally = new Map();
  for (const request of requests) {
    const { route, fields } = request;
    const steady = Object.keys(fields)
      .sort()
      .filter((path) => !moving.has(`${route} ${path}`));
    const key = [route, ...steady.map((path) => `${path}=${JSON.stringify(fields[path])}`)].join(" ");
    tally.set(key, [...(tally.get(key) ?? []), request]);
  }
  return tally;
}

function fieldChanges(before: Sent, now: Sent, moving: ReadonlySet<string>): string {
  const shown = (value?: string): string =>
    value === undefined ? "absent" : clipped(JSON.stringify(value), SHOWN_CHARACTERS / 3);
  return Object.keys({ ...before.fields, ...now.fields })
    .filter((path) => before.fields[path] !== now.fields[path] && !moving.has(`${now.route} ${path}`))
    .map((path) => `${path} was ${shown(before.fields[path])}, and is ${shown(now.fields[path])}`)
    .join("; ");
}

/** A background task may send during a later call, so whole runs are compared. A step only says where to look. */
export function requestChanges({ steps, runs }: Script, later: Runs): Change[] {
  const all = [runs[0], runs[1] ?? runs[0], later[0], later[1] ?? later[0]];
  const reach = Math.min(...all.map(({ answers }) => answers.length));
  if (reach < steps.length && reach === 0) return [];
  const [first = [], second = [], ...now] = all.map(({ sent }) => sent.filter(({ step }) => step < reach));
  const moving = movingFields(first, second);
  const [a, b, c, d] = [first, second, ...now].map((each) => tallyOf(each, moving)) as [Tally, Tally, Tally, Tally];
  const during = ({ step: index }: Sent): string => {
    const step = steps[index];
    return step ? `at ${subjectOfStep(step)}` : "before any call";
  };
  const changed = (request: Sent, what: string): Change => ({
    kind: "changed",
    message: `${during(request)}, ${what}`,
  });

  // Where a host's routes are never the same, a new one means nothing.
  const restless = new Set(
    [...a, ...b].filter(([key]) => !a.has(key) || !b.has(key)).flatMap(([, each]) => each.map(originOf)),
  );
  const firstOf = (tally: Tally): [string, Sent][] => [...tally].map(([key, [request]]) => [key, request as Sent]);
  const lost = firstOf(a).filter(([key]) => b.has(key) && !c.has(key) && !d.has(key));
  const fresh = firstOf(c).filter(([key]) => !a.has(key) && !b.has(key));
  const added = fresh.filter(
    ([key, request]) => d.get(key)?.[0]?.step === request.step && !restless.has(originOf(request)),
  );
  const isSibling = (one: Sent, other: Sent): boolean => one.route === other.route && one.step === other.step;

  const losses = lost.map(([key, request]) => {
    const [, instead] = fresh.find(([, other]) => isSibling(request, other)) ?? [];
    const what = instead
      ? `in ${request.route}: ${fieldChanges(request, instead, moving)}`
      : `the server no longer sends ${clipped(key, SHOWN_CHARACTERS)}`;
    return changed(request, what);
  });
  const additions = added
    .filter(([, request]) => !lost.some(([, other]) => isSibling(request, other)))
    .map(([key, request]) => changed(request, `the server now sends ${clipped(key, SHOWN_CHARACTERS)}`));
  const repeats = [...a].flatMap(([key, before]): Change[] => {
    const after = c.get(key) ?? [];
    const isSteady = b.get(key)?.length === before.length && d.get(key)?.length === after.length;
    if (!isSteady || after.length < Math.max(2 * before.length, before.length + MANY_MORE)) return [];
    // A lost cache only reads more. A write, or work for each list, is a fault.
    const isHarmless = /^(GET|HEAD) /.test(key) && after.filter(({ step }) => step < 0).length < MANY_MORE;
    const message = `${clipped(key, SHOWN_CHARACTERS)} is sent ${after.length} times, and was sent ${before.length}`;
    return [{ kind: isHarmless ? "minor" : "changed", message }];
  });
  return [...new Map([...losses, ...additions, ...repeats].map((each) => [each.message, each])).values()];
}

export function connectionChanges({ runs }: Script, later: Runs): Change[] {
  if (runs.some(({ mishap }) => mishap)) return [];
  const growth = (count: "made" | "mostAtOnce", kind: Change["kind"], what: string): Change[] => {
    const before = Math.max(...runs.map(({ connections }) => connections[count]));
    const now = Math.min(...later.map(({ connections }) => connections[count]));
    return now > 2 * before + MANY_MORE
      ? [{ kind, message: `${now} connections ${what}, where ${before} were enough` }]
      : [];
  };
  const piled = growth("mostAtOnce", "changed", "are open at once");
  return piled.length > 0 ? piled : growth("made", "minor", "are made");
}
