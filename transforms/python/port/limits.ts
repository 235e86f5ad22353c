import { isStateless } from "../../../src/python/frameworks/stateless.ts";
import { SESSION, STANDALONE } from "../../../src/python/model/sdk-facts.ts";
import { argumentOf } from "../../../src/python/program/syntax.ts";
import { type SdkName, SINCE } from "../../../src/spec/pypi-sdks.ts";
import type { StepContext } from "../step.ts";
import { noteAt } from "./note-at.ts";

/** What a fresh install does already, and a locked one does not. */
const HELD_BACK: readonly (readonly [sdk: SdkName, since: string, change: string, isOverHttp?: boolean])[] = [
  ["mcp", SINCE.mcpUsesSchemas, "Arguments and results are checked against their schemas"],
  ["fastmcp", SINCE.fastmcpUsesSchemas, "Results are checked against their annotations"],
  ["fastmcp", SINCE.fastmcpChecksHost, "A server that listens on localhost refuses other Hosts", true],
];

/** The limits that the new SDK sets over HTTP, and the checks that a lockfile held back. */
export function noteLimits(context: StepContext): void {
  const { model, sdks } = context;
  const remote = model.entries.filter(({ transport }) => transport !== "stdio");
  const sessions = remote.filter((entry) => entry.transport !== "sse" && isStateless(context, entry) !== true);
  if (sdks.mcp.mayPredate(SINCE.mcpLimitsBodies)) {
    const text = "Request bodies above 4 MiB are refused now, unless `max_request_body_size` is raised.";
    noteAt(
      context,
      remote.map(({ call }) => call),
      text,
    );
  }
  if (sdks.mcp.mayPredate(SINCE.mcpLimitsSessions)) {
    const text =
      "A 2025 session now ends after 30 idle minutes (`session_idle_timeout`), and at most 10,000 are open at once.";
    noteAt(
      context,
      sessions.map(({ call }) => call),
      text,
    );
  }
  noteAt(
    context,
    model
      .calls(SESSION, "send_progress_notification")
      .filter((call) => remote.length > 0 && !argumentOf(call, "related_request_id", 4)),
    "Over HTTP, a 2026-07-28 client gets this progress only if `related_request_id` is given.",
  );
  const own = model.servers.filter(({ kind }) => kind !== STANDALONE).map(({ call }) => call);
  if (remote.some(({ transport }) => transport === "http")) {
    const text = "Over HTTP, the lifespan now runs once for the process, not once for each session.";
    noteAt(
      context,
      own.flatMap((call) => argumentOf(call, "lifespan") ?? []),
      text,
    );
  }
  for (const [sdk, since, change, isOverHttp] of HELD_BACK) {
    if (!sdks[sdk].ranBefore(since) || sdks[sdk].predates(since) || (isOverHttp && remote.length === 0)) continue;
    const servers = model.servers.filter(({ kind }) => (kind === STANDALONE) === (sdk === "fastmcp"));
    noteAt(
      context,
      servers.map(({ call }) => call),
      `${change}, as since ${sdk} ${since}. The lockfile holds an earlier one.`,
    );
  }
}
