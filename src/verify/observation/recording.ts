import { setTimeout as sleep } from "node:timers/promises";
import type { Era } from "../wire/exchange.ts";
import { knockOnGuards, type Stranger } from "./guards.ts";
import { LISTS } from "../wire/lists.ts";
import { type Observation, observe } from "./observe.ts";
import type { Target } from "../wire/target.ts";
import { unreachable } from "../wire/unreachable.ts";
import { withChannel, withServer } from "../wire/with-server.ts";

/** How a server behaves for one client on one instance. Everything else is compared with it. */
export interface Recording {
  readonly transport: "stdio" | "http";
  /** "modern" only if 2025 clients are not served. */
  readonly era: Era;
  /** Of one start, or of two. What differs between two is compared by its shape alone. */
  readonly observations: readonly [Observation, ...Observation[]];
  readonly refuses: readonly Stranger[];
}

export interface FirstLook {
  readonly recording?: Recording;
  readonly legacyFailure?: string;
  readonly stderr: string;
}

/** Lets a clock that counts whole seconds move between two observations. */
const CLOCK_TICK_MS = 1000;

export function lookAt(target: Target, eras: readonly Era[]): Promise<FirstLook> {
  target.onProgress?.("Observing the server");
  return withServer(target, 1, async (server) => {
    let legacyFailure: string | undefined;
    for (const era of eras) {
      const { observation, failure } = await observe(server, era, target);
      if (era === "legacy") legacyFailure = failure;
      if (!observation) continue;

      const method = LISTS.find(({ name }) => observation[name])?.method ?? "server/discover";
      const { transport } = server;
      const knocks =
        transport === "http" ? await withChannel(server, (channel) => knockOnGuards(channel, era, method, target)) : [];
      const refuses = knocks.filter(({ isRefused }) => isRefused).map(({ stranger }) => stranger);
      const recording: Recording = { transport, era, observations: [observation], refuses };
      return { recording, legacyFailure, stderr: server.stderrTail() };
    }
    return { legacyFailure, stderr: server.stderrTail() };
  });
}

export async function withSecondStart(recording: Recording, target: Target): Promise<Recording> {
  target.onProgress?.("Observing the server once more");
  await sleep(CLOCK_TICK_MS);
  const { observation } = await withServer(target, 1, (server) => observe(server, recording.era, target));
  return observation ? { ...recording, observations: [recording.observations[0], observation] } : recording;
}

/** Observes a server twice, in the oldest era that it serves. */
export async function record(target: Target): Promise<Recording> {
  const { recording, legacyFailure, stderr } = await lookAt(target, ["legacy", "modern"]);
  if (!recording) throw unreachable(target, `No client can use the server: ${legacyFailure}.`, stderr);
  return withSecondStart(recording, target);
}
