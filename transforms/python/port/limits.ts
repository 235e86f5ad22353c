import { isStateless } from "../../../src/python/frameworks/stateless.ts";
import { SESSION, STANDALONE } from "../../../src/python/model/sdk-facts.ts";
import { argumentOf } from "../../../src/python/program/syntax.ts";
import { SINCE } from "../../../src/spec/pypi-sdks.ts";
import type { StepContext } from "../step.ts";
import { noteAt } from "./note-at.ts";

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
  if (sdks.mcp.ranBefore(SINCE.mcpUsesSchemas) && !sdks.mcp.predates(SINCE.mcpUsesSchemas)) {
    const text = `Arguments and results are checked against their schemas, as since mcp ${SINCE.mcpUsesSchemas}. The lockfile holds an earlier one.`;
    noteAt(context, own, text);
  }
  if (sdks.fastmcp.ranBefore(SINCE.fastmcpUsesSchemas) && !sdks.fastmcp.predates(SINCE.fastmcpUsesSchemas)) {
    const text = `Results are checked against their annotations, as since fastmcp ${SINCE.fastmcpUsesSchemas}. The lockfile holds an earlier one.`;
    noteAt(
      context,
      model.servers.filter(({ kind }) => kind === STANDALONE).map(({ call }) => call),
      text,
    );
  }
}
