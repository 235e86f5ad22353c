import { setTimeout as sleep } from "node:timers/promises";
import type { Era } from "../wire/exchange.ts";
import type { Server } from "../wire/server.ts";
import type { Target } from "../wire/target.ts";
import { withChannel, withServer } from "../wire/with-server.ts";
import { type Endpoint, endpointOf } from "./endpoint.ts";
import { harmlessMethod, knockOnGuards, type Refusals, refusalsOf } from "./guards.ts";
import { type Observation, observe, type Starts } from "./observe.ts";

/** How a server behaves for one client on one instance. Everything else is compared with it. */
export interface Look extends Starts {
  readonly transport: "stdio" | "http";
  /** "modern" only if 2025 clients are not served. */
  readonly era: Era;
  readonly refusals: Refusals;
  readonly endpoint?: Endpoint;
}

export interface FirstLook {
  readonly look?: Look;
  readonly legacyFailure?: string;
  readonly stderr: string;
}

/** Lets a clock that counts whole seconds move between two observations. */
export const CLOCK_TICK_MS = 1000;

async function lookAround(server: Server, era: Era, observation: Observation, target: Target): Promise<Look> {
  const { transport, url } = server;
  const look: Look = { transport, era, observations: [observation], refusals: {} };
  if (!url) return look;
  return withChannel(server, async (channel) => ({
    ...look,
    endpoint: await endpointOf(channel, era, url, harmlessMethod(observation), target),
    refusals: refusalsOf(await knockOnGuards(channel, era, observation, target)),
  }));
}

export function lookAt(target: Target, eras: readonly Era[]): Promise<FirstLook> {
  target.onProgress?.("Observing the server");
  return withServer(target, 1, async (server) => {
    let legacyFailure: string | undefined;
    for (const era of eras) {
      const { observation, failure } = await observe(server, era, target);
      if (era === "legacy") legacyFailure = failure;
      if (!observation) continue;
      return { look: await lookAround(server, era, observation, target), legacyFailure, stderr: server.stderrTail() };
    }
    return { legacyFailure, stderr: server.stderrTail() };
  });
}

export async function withSecondStart(look: Look, target: Target): Promise<Look> {
  target.onProgress?.("Observing the server once more");
  await sleep(CLOCK_TICK_MS);
  const { observation } = await withServer(target, 1, (server) => observe(server, look.era, target));
  return observation ? { ...look, observations: [look.observations[0], observation] } : look;
}
