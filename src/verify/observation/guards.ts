import {
  type Era,
  type Exchange,
  type HeaderValues,
  initializeRequest,
  legacyRequest,
  modernRequest,
  type Probe,
  resultOf,
  withHeaders,
} from "../wire/exchange.ts";
import { SESSION_HEADER } from "../../spec/revision.ts";
import type { Channel } from "../wire/server.ts";
import type { Target } from "../wire/target.ts";

export const STRANGERS = {
  "no-credentials": "no credentials",
  "wrong-credentials": "wrong credentials",
  "foreign-origin": "a foreign Origin",
  "foreign-host": "a foreign Host",
} as const;

export type Stranger = keyof typeof STRANGERS;

export interface Knock {
  readonly stranger: Stranger;
  readonly isRefused: boolean;
  readonly exchange: Exchange;
}

type Disguise = (probe: Probe) => Probe;

/** Only ever written in a header. The domain is reserved and never resolves. */
const FOREIGN_HOST = "foreign.invalid";
export const FOREIGN_ORIGIN = `https://${FOREIGN_HOST}`;

const REFUSING_STATUSES = new Set<unknown>([401, 403, 421]);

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

/** A guard may let the handshake pass and stop what follows, so a 2025 client goes as far as a list. */
async function enterLegacy(channel: Channel, method: string, disguise: Disguise): Promise<Exchange> {
  const opening = await channel.send(disguise(initializeRequest()));
  if (!resultOf(opening) || method === "server/discover") return opening;
  const id = opening.response?.headers?.[SESSION_HEADER];
  const inSession = (probe: Probe): Probe => withHeaders(probe, id ? { [SESSION_HEADER]: id } : {});
  const list = legacyRequest(method);
  await channel.send(disguise(inSession({ ...list, body: { jsonrpc: "2.0", method: "notifications/initialized" } })));
  const listing = await channel.send(disguise(inSession(list)));
  if (id) await channel.send(inSession({ ...list, body: undefined, httpMethod: "DELETE" }));
  return listing;
}

function isLetIn(exchange: Exchange): boolean {
  const { request, response } = exchange;
  return request.body ? resultOf(exchange) !== undefined : response?.status === 200;
}

/** Asks for `method` as each kind of stranger. */
export async function knockOnGuards(channel: Channel, era: Era, method: string, target: Target): Promise<Knock[]> {
  let enter = (disguise: Disguise): Promise<Exchange> =>
    era === "modern" ? channel.send(disguise(modernRequest(method))) : enterLegacy(channel, method, disguise);
  const letsFriendIn = async (): Promise<boolean> => isLetIn(await enter((probe) => probe));

  let isOpen = await letsFriendIn();
  if (!isOpen && era === "legacy") {
    const stream: Probe = { httpMethod: "GET", headers: { accept: "text/event-stream" }, instance: 0, era };
    isOpen = isLetIn(await channel.send(stream));
    if (isOpen) enter = (disguise) => channel.send(disguise(stream));
  }

  const knocks: Knock[] = [];
  for (const [stranger, disguise] of disguises(target)) {
    const exchange = await enter(disguise);
    // A server with one shared transport turns every second client away, which is no guard.
    const isRefused =
      REFUSING_STATUSES.has(exchange.response?.status) || (isOpen && !isLetIn(exchange) && (await letsFriendIn()));
    knocks.push({ stranger, isRefused, exchange });
  }
  return knocks;
}
