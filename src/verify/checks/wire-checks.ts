import { checkGuards, checkPreflight, checkStickyRouting } from "./access.ts";
import { type CheckName, fail, pass, skip, type Verdicts, warn, type Wire, type WireCheck } from "./check.ts";
import {
  checkMethodHeader,
  checkMissingMeta,
  checkNameHeader,
  checkParamHeader,
  checkUnknownMethod,
  checkUnknownVersion,
  checkVersionHeader,
  unknownVersionRequest,
} from "./errors.ts";
import { checkMissingResource, checkSubscriptions } from "./features.ts";
import { checkDiscover, checkLists, checkReads } from "./results.ts";
import {
  checkAnonymousClient,
  checkConcurrentRequests,
  checkNoHandshake,
  checkNoSession,
  checkStableLists,
} from "./statelessness.ts";
import { modernRequest, resultOf, isRateLimited } from "../wire/exchange.ts";
import { type Knock, knockOnGuards, type Refusals, refusalsOf } from "../observation/guards.ts";
import type { Channel } from "../wire/server.ts";

export interface WireFindings {
  readonly verdicts: Verdicts;
  /** Of modern requests. */
  readonly refusals?: Refusals;
  readonly ttlMs?: number;
}

/** After so many in a row, the remaining checks would only each wait out the limit. */
const MAX_UNANSWERED = 3;

/** Runs every check that sends bare requests, on a channel that nothing has been sent on. */
export async function runWireChecks(fresh: Wire): Promise<WireFindings> {
  const { server, target } = fresh;
  let unanswered = 0;
  let isLimited = false;
  const channel: Channel = {
    ...fresh.channel,
    async send(probe) {
      const exchange = await fresh.channel.send(probe);
      unanswered = exchange.response ? 0 : unanswered + 1;
      isLimited ||= isRateLimited(exchange);
      return exchange;
    },
  };
  const wire = { ...fresh, channel };

  const opening = await channel.send(unknownVersionRequest());
  let knocks: Knock[] = [];
  const overHttp: [CheckName, WireCheck][] = [
    ["no-session", checkNoSession],
    ["version-header", checkVersionHeader],
    ["method-header", checkMethodHeader],
    ["name-header", checkNameHeader],
    ["param-header", checkParamHeader],
    [
      "guards",
      async () =>
        checkGuards(wire, (knocks = await knockOnGuards(channel, "modern", wire.seen ?? { calls: [] }, target))),
    ],
    ["cors-preflight", checkPreflight],
    ["sticky-routing", checkStickyRouting],
  ];
  const checks: [CheckName, WireCheck][] = [
    ["no-handshake", checkNoHandshake],
    ["discover", checkDiscover],
    ["lists", checkLists],
    ["reads", checkReads],
    ["missing-resource", checkMissingResource],
    ["stable-lists", checkStableLists],
    ["anonymous-client", checkAnonymousClient],
    ["concurrent-requests", checkConcurrentRequests],
    ["unknown-version", () => checkUnknownVersion(wire, opening)],
    ["missing-meta", checkMissingMeta],
    ["unknown-method", checkUnknownMethod],
    ...(server.transport === "http" ? overHttp : []),
    // Last, as its stream stays open on stdio.
    ["subscriptions", checkSubscriptions],
  ];

  const verdicts: Verdicts = {};
  let trouble: string | undefined;
  for (const [name, check] of checks) {
    target.onProgress?.(`Checking ${name}`);
    isLimited = false;
    const verdict = trouble ? skip("The server had stopped answering.") : await check(wire);
    verdicts[name] =
      verdict && isLimited ? warn("This could not be checked: the server's rate limit answered.") : verdict;
    const cause = server.trouble() ?? (unanswered >= MAX_UNANSWERED ? "the server stopped answering" : undefined);
    trouble ??= cause && `During the check ${name}, ${cause}.`;
  }
  const { ttlMs } =
    (trouble || wire.method !== "tools/list" ? {} : resultOf(await channel.send(modernRequest(wire.method)))) ?? {};

  verdicts["stays-up"] = trouble ? fail(trouble) : pass("The server answers to the end.");
  if (server.transport === "stdio") {
    const noise = server.noise();
    verdicts["clean-stdout"] =
      noise === undefined
        ? pass("Only messages are written to stdout.")
        : warn(
            `stdout is for messages, and strict clients fail on anything else. Log to stderr: ${JSON.stringify(noise)}`,
          );
  }
  return { verdicts, refusals: refusalsOf(knocks), ttlMs: typeof ttlMs === "number" ? ttlMs : undefined };
}
