import type { Caller } from "./checks/check.ts";
import { checkLateInitialize, checkLegacyClient, checkModernClient, offersRevision } from "./checks/eras.ts";
import {
  errorOf,
  type Exchange,
  initializeRequest,
  modernRequest,
  outcomeOf,
  paramHeaders,
  resultOf,
  withHeaders,
} from "./wire/exchange.ts";
import { declaredLists } from "./wire/lists.ts";
import { type Observation, observe } from "./observation/observe.ts";
import type { Heard } from "./observation/client.ts";
import { harmlessMethod } from "./observation/guards.ts";
import type { FirstLook } from "./observation/look.ts";
import type { JsonObject } from "./wire/json.ts";
import type { Server } from "./wire/server.ts";
import type { NamedCall, Target } from "./wire/target.ts";
import { unreachable } from "./wire/unreachable.ts";
import { runWireChecks, type WireFindings } from "./checks/wire-checks.ts";
import { withChannel } from "./wire/with-server.ts";

export interface Examination extends WireFindings {
  readonly instances: number;
  /** Undefined if the official client cannot use the new revision. */
  readonly modern?: Observation;
  readonly heard?: readonly Heard[];
  readonly discovered?: JsonObject;
  readonly stderr: string;
}

/** What is known of the server before it is examined. */
export interface Background extends FirstLook {
  readonly hasPast: boolean;
  /** Made-up calls that have worked. */
  readonly madeUp: readonly NamedCall[];
}

/** With no 2025 client served, only an answer in JSON-RPC shows that an MCP server was reached. */
function requireReached(discovery: Exchange, server: Server, target: Target): void {
  const status = discovery.response?.status;
  const wantsCredentials = status === 401 || status === 403;
  if (resultOf(discovery) || (errorOf(discovery) && !wantsCredentials)) return;
  const noise = server.noise();
  const hints = [
    ...(wantsCredentials ? ["Pass its credentials with --header."] : []),
    ...(status === 404 ? ["Is the URL's path right?"] : []),
    ...(noise === undefined
      ? []
      : [`Its stdout has ${JSON.stringify(noise.slice(0, 200))}. For an HTTP server, pass --url.`]),
  ];
  const cause = discovery.failure ?? `a request ${outcomeOf(discovery)}`;
  throw unreachable(target, [`No client can use the server: ${cause}.`, ...hints].join(" "), server.stderrTail());
}

function callerOf(call: NamedCall, seen: Observation | undefined): Caller {
  const capabilities = { elicitation: { form: {} }, sampling: {}, roots: {} };
  const mirrored = paramHeaders(seen?.tools?.find(({ name }) => name === call.name)?.inputSchema, call.arguments);
  return (anonymously) =>
    withHeaders(
      modernRequest("tools/call", { ...call }, { capabilities, ...(anonymously && { clientInfo: null }) }),
      mirrored,
    );
}

/** Tests a freshly started server as modern clients use it, and then whether 2025 clients still can. */
export async function examine(server: Server, target: Target, first: Background): Promise<Examination> {
  const { instances, transport } = server;
  const legacy = first.look?.era === "legacy" ? first.look : undefined;
  const failure = first.legacyFailure;

  target.onProgress?.("Asking for server/discover");
  const { discovery, lateHandshake } = await withChannel(server, async (channel) => {
    const discovery = await channel.send({ ...modernRequest("server/discover"), instance: 0 });
    const isWanted = transport === "stdio" && offersRevision(discovery);
    return { discovery, lateHandshake: isWanted ? await channel.send(initializeRequest()) : undefined };
  });
  if (!first.look) requireReached(discovery, server, target);
  const discovered = resultOf(discovery);
  if (!discovered || !offersRevision(discovery)) {
    const verdicts = {
      "modern-client": checkModernClient(discovery, undefined),
      "legacy-client": checkLegacyClient(target, { failure }),
    };
    return { verdicts, instances, stderr: legacy && discovery.response ? "" : server.stderrTail() };
  }

  // The named calls come before any check repeats them, so that they meet the state that the 2025 client met.
  target.onProgress?.("Connecting the official client");
  const sighting = await observe(server, "modern", target);
  const modern = sighting.observation;
  const method = modern ? harmlessMethod(modern) : (declaredLists(discovered)[0]?.method ?? "server/discover");
  const calls = target.calls
    .filter((_call, index) => modern?.calls[index]?.failed === false)
    .map((call) => callerOf(call, modern));
  const madeUpCalls = first.madeUp.map((call) => callerOf(call, modern));
  const known = { discovery, discovered, method, calls, madeUpCalls, legacy, seen: modern, hasPast: first.hasPast };
  const findings = await withChannel(server, (channel) => runWireChecks({ target, server, channel, ...known }));

  const isUp = findings.verdicts["stays-up"]?.result === "pass";
  const triesAgain = transport === "http" && isUp;
  const later = triesAgain && legacy ? await observe(server, "legacy", { ...target, calls: [] }) : undefined;
  const needsExchange = triesAgain && (!later?.observation || target.legacy === "drop");
  const handshake = needsExchange
    ? await withChannel(server, (channel) => channel.send(initializeRequest()))
    : undefined;

  // The checks themselves may have used up a rate limit.
  const laterFailure = later?.isLimited ? undefined : later?.failure;
  const verdicts = {
    ...findings.verdicts,
    "modern-client": checkModernClient(discovery, sighting),
    "legacy-client": checkLegacyClient(target, { failure, laterFailure, handshake }),
    ...(lateHandshake && { "late-initialize": checkLateInitialize(lateHandshake) }),
  };
  return { ...findings, verdicts, instances, modern, heard: sighting.heard, discovered, stderr: server.stderrTail() };
}
