import {
  type Era,
  type Exchange,
  type HeaderValues,
  NO_SUCH_NAME,
  paramHeaders,
  type Probe,
  resultOf,
  succeeds,
  withHeaders,
} from "../wire/exchange.ts";
import { LISTS } from "../wire/lists.ts";
import type { Channel } from "../wire/server.ts";
import type { Target } from "../wire/target.ts";
import { type Disguise, undisguised, type Visit, withVisit } from "../wire/visit.ts";
import type { Observation } from "./observe.ts";

export const STRANGERS = {
  "no-credentials": "no credentials",
  "wrong-credentials": "wrong credentials",
  "foreign-origin": "a foreign Origin",
  "foreign-host": "a foreign Host",
} as const;

/** Where a stranger knocks. A guard may stand at any one of them alone. */
export const DOORS = {
  list: "a request",
  call: "a tools/call",
  "named-call": "a named call",
  session: "a request in another's session",
} as const;

export type Stranger = keyof typeof STRANGERS;
export type Door = keyof typeof DOORS;

/** Who is refused at each door that was tried. */
export type Refusals = Partial<Record<Door, readonly Stranger[]>>;

export interface Knock {
  readonly stranger: Stranger;
  readonly door: Door;
  readonly isRefused: boolean;
  readonly exchange: Exchange;
}

/** Only ever written in a header. The domain is reserved and never resolves. */
const FOREIGN_HOST = "foreign.invalid";
export const FOREIGN_ORIGIN = `https://${FOREIGN_HOST}`;

const REFUSING_STATUSES = new Set<unknown>([401, 403, 421]);

export const isTurnedAway = ({ response }: Exchange): boolean => REFUSING_STATUSES.has(response?.status);

function disguises({ headers }: Target): [Stranger, Disguise][] {
  const guessed = (value: string): string => `${/^\S+ /.exec(value)?.[0] ?? ""}not-the-right-one`;
  const wrong: HeaderValues = Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name, guessed(value)]),
  );
  return [
    ["no-credentials", (probe) => ({ ...probe, credentials: {} })],
    ["wrong-credentials", (probe) => ({ ...probe, credentials: wrong })],
    ["foreign-origin", (probe) => withHeaders(probe, { origin: FOREIGN_ORIGIN })],
    ["foreign-host", (probe) => withHeaders(probe, { host: FOREIGN_HOST })],
  ];
}

/** A list that the server gives, or else `server/discover`. */
export function harmlessMethod(seen: Observation): string {
  return LISTS.find(({ name }) => seen[name])?.method ?? "server/discover";
}

const callNothing = (visit: Visit, disguise?: Disguise): Promise<Exchange> =>
  visit.ask("tools/call", { name: NO_SUCH_NAME, arguments: {} }, disguise);

/** Nobody is served a tool that does not exist, so only the status tells a stranger from a friend. */
function isWorseOff(stranger: Exchange, friend: Exchange): boolean {
  const status = stranger.response?.status ?? 500;
  return isTurnedAway(stranger) || (status >= 400 && status !== friend.response?.status);
}

/** HTTP+SSE begins with a stream. */
async function knockOnStream(channel: Channel, target: Target): Promise<Knock[] | undefined> {
  const stream: Probe = { httpMethod: "GET", headers: { accept: "text/event-stream" }, instance: 0, era: "legacy" };
  const opens = async (): Promise<boolean> => (await channel.send(stream)).response?.status === 200;
  if (!(await opens())) return undefined;
  const knocks: Knock[] = [];
  for (const [stranger, disguise] of disguises(target)) {
    const exchange = await channel.send(disguise(stream));
    const isRefused = isTurnedAway(exchange) || (exchange.response?.status !== 200 && (await opens()));
    knocks.push({ stranger, door: "list", isRefused, exchange });
  }
  return knocks;
}

/** A guard inside a tool, or in front of only some, shows on a call that works. */
async function knockWithNamedCall(channel: Channel, era: Era, seen: Observation, target: Target): Promise<Knock[]> {
  const call = target.calls.find((_call, index) => seen.calls[index]?.failed === false);
  if (!call || Object.keys(target.headers).length === 0) return [];
  const schema = seen.tools?.find(({ name }) => name === call.name)?.inputSchema;
  const mirrored = era === "modern" ? paramHeaders(schema, call.arguments) : {};
  const ask = (disguise: Disguise): Promise<Exchange> =>
    withVisit(channel, era, disguise, (visit) =>
      visit.ask("tools/call", { ...call }, (probe) => disguise(withHeaders({ ...probe, instance: 0 }, mirrored))),
    );
  const tried = [];
  for (const [stranger, disguise] of disguises(target).slice(0, 2))
    tried.push({ stranger, exchange: await ask(disguise) });
  // A call may fail only because it is being repeated.
  if (tried.some(({ exchange }) => !succeeds(exchange)) && !succeeds(await ask(undisguised))) return [];
  return tried.map((each) => ({ ...each, door: "named-call", isRefused: !succeeds(each.exchange) }));
}

/** Knocks on each door as each kind of stranger. No tool runs, bar one that the user named. */
export async function knockOnGuards(channel: Channel, era: Era, seen: Observation, target: Target): Promise<Knock[]> {
  const method = harmlessMethod(seen);
  const inSession: Knock[] = [];
  const friend = await withVisit(channel, era, undisguised, async (visit) => {
    const answers = { list: await visit.ask(method), call: await callNothing(visit) };
    for (const [stranger, disguise] of visit.hasSession ? disguises(target) : []) {
      const exchange = await callNothing(visit, disguise);
      inSession.push({ stranger, door: "session", isRefused: isWorseOff(exchange, answers.call), exchange });
    }
    return answers;
  });
  const isOpen = resultOf(friend.list) !== undefined;
  const onStream = !isOpen && era === "legacy" ? await knockOnStream(channel, target) : undefined;
  if (onStream) return onStream;

  const knocks: Knock[] = [];
  const letsFriendIn = (): Promise<unknown> =>
    withVisit(channel, era, undisguised, async (visit) => resultOf(await visit.ask(method)));
  for (const [stranger, disguise] of disguises(target)) {
    const [list, call] = await withVisit(
      channel,
      era,
      disguise,
      async (visit) => [await visit.ask(method), await callNothing(visit)] as const,
    );
    // A server with one shared transport turns every second client away, which is no guard.
    const isFull = !isOpen || (!resultOf(list) && !isTurnedAway(list) && !(await letsFriendIn()));
    knocks.push({
      stranger,
      door: "list",
      isRefused: isTurnedAway(list) || (!isFull && !resultOf(list)),
      exchange: list,
    });
    if (!isFull) knocks.push({ stranger, door: "call", isRefused: isWorseOff(call, friend.call), exchange: call });
  }
  return [...knocks, ...inSession, ...(await knockWithNamedCall(channel, era, seen, target))];
}

/** A door at which a rate limit answered has not been tried. */
export function refusalsOf(knocks: readonly Knock[]): Refusals {
  const tried = [...new Set(knocks.map(({ door }) => door))]
    .map((door) => [door, knocks.filter((knock) => knock.door === door)] as const)
    .filter(([, there]) => there.every(({ exchange }) => exchange.response?.status !== 429));
  return Object.fromEntries(
    tried.map(([door, there]) => [door, there.filter(({ isRefused }) => isRefused).map(({ stranger }) => stranger)]),
  );
}

/** Each stranger that `before` refuses and `now` lets in, with the first such door. */
export function lostGuards(before: Refusals, now: Refusals): { stranger: Stranger; door: Door }[] {
  return (Object.keys(STRANGERS) as Stranger[]).flatMap((stranger) => {
    const isLost = (door: Door): unknown => before[door]?.includes(stranger) && now[door]?.includes(stranger) === false;
    const door = (Object.keys(DOORS) as Door[]).find(isLost);
    return door ? [{ stranger, door }] : [];
  });
}
