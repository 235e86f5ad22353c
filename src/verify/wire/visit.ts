import { SESSION_HEADER } from "../../spec/revision.ts";
import {
  type Era,
  type Exchange,
  initializeRequest,
  legacyRequest,
  modernRequest,
  type Probe,
  resultOf,
  withHeaders,
} from "./exchange.ts";
import type { JsonObject } from "./json.ts";
import type { Channel } from "./server.ts";

/** Changes a request on its way. */
export type Disguise = (probe: Probe) => Probe;

/** One client's bare requests over HTTP, in its session if it is given one. */
export interface Visit {
  readonly hasSession: boolean;
  /** A client that was turned away at the handshake gets that answer again. */
  ask(method: string, params?: JsonObject, disguise?: Disguise): Promise<Exchange>;
}

export const undisguised: Disguise = (probe) => probe;

export async function withVisit<Result>(
  channel: Channel,
  era: Era,
  usual: Disguise,
  use: (visit: Visit) => Promise<Result>,
): Promise<Result> {
  if (era === "modern") {
    return use({
      hasSession: false,
      ask: (method, params, disguise = usual) => channel.send(disguise(modernRequest(method, params))),
    });
  }
  const opening = await channel.send(usual(initializeRequest()));
  if (!resultOf(opening)) return use({ hasSession: false, ask: async () => opening });

  const id = opening.response?.headers?.[SESSION_HEADER];
  const request = (method: string, params?: JsonObject): Probe =>
    withHeaders(legacyRequest(method, params), id ? { [SESSION_HEADER]: id } : {});
  const method = "notifications/initialized";
  await channel.send(usual({ ...request(method), body: { jsonrpc: "2.0", method } }));
  const result = await use({
    hasSession: id !== undefined,
    ask: async (method, params, disguise = usual) =>
      method === "server/discover" ? opening : channel.send(disguise(request(method, params))),
  });
  if (id) await channel.send({ ...request(method), body: undefined, httpMethod: "DELETE" });
  return result;
}
