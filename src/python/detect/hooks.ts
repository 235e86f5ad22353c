import type { Finding } from "../../core/finding.ts";
import { type Refusal, refuse } from "../../core/refusal.ts";
import { type Analysis, finding } from "../model/analysis.ts";
import { HIGH_LEVEL, LOW_LEVEL, SESSION, STANDALONE, STANDALONE_CONTEXT } from "../model/sdk-facts.ts";
import { isBehindEraCheck } from "../model/uses.ts";
import type { Node } from "../program/node.ts";
import { argumentsOf } from "../program/syntax.ts";
import { handshakeCodeOf } from "../proofs/handshake.ts";

const SKIPPED = "2026-07-28 clients send no handshake, so this never runs for them.";

export function detectHandshakeHooks(analysis: Analysis): Finding[] {
  const { options, program } = analysis;
  return handshakeCodeOf(analysis).skipped.map(({ at, refusals }) => {
    const refusal = refusals.find((one) => !options.waivers?.waives(program.snapshot, one));
    if (refusal) return finding("initialize-handler", "error", at, SKIPPED, refusal);
    return finding(
      "initialize-handler",
      "note",
      at,
      refusals.length > 0 ? SKIPPED : `${SKIPPED} They lose nothing by it.`,
    );
  });
}

export function detectRemovedMethods({ program, model, sdks }: Analysis): Finding[] {
  const handlers = model.handlers.flatMap(({ role, registration }) => {
    if (/^((on_)?set_logging_level|logging\/setLevel|(on_)?ping)$/.test(role)) {
      return [
        finding(
          "removed-method",
          "warning",
          registration,
          "2026-07-28 removed this method, so only 2025 clients call its handler.",
        ),
      ];
    }
    const message =
      "2026-07-28 clients subscribe through subscriptions/listen, so this handler is never called for them.";
    // The helper code's server calls the decorated handlers for clients that listen.
    if (/^(un)?subscribe_resource$/.test(role))
      return sdks.mcp.needsPort ? [finding("removed-method", "error", registration, message)] : [];
    if (!/^(on_(un)?subscribe_resource|resources\/(un)?subscribe)$/.test(role)) return [];
    const listens =
      model.handlers.some((other) => other.role.endsWith("listen")) ||
      model.servers.some(({ call }) => argumentsOf(call).keywords.has("on_subscriptions_listen"));
    if (listens) return [];
    return [
      finding(
        "removed-method",
        "error",
        registration,
        message,
        refuse("unreachable-clients", registration, "The server has no `on_subscriptions_listen`."),
      ),
    ];
  });
  const pings = [
    ...model.calls(SESSION, "send_ping").filter((call) => !isBehindEraCheck(program, call)),
    ...model.callsOf(/^fastmcp\..*\.PingMiddleware$/),
  ];
  const refusal = (call: Node): Refusal =>
    refuse("unported-api", call, "Remove the ping, or send it to 2025 clients only.");
  return [
    ...handlers,
    ...pings.map((call) =>
      finding("removed-method", "error", call, "A 2026-07-28 client cannot be pinged.", refusal(call)),
    ),
  ];
}

export function detectChangingLists({ model }: Analysis): Finding[] {
  const perSession = model.calls(STANDALONE_CONTEXT, "enable_components", "disable_components").map((call) => {
    const refusal = refuse("per-connection-list", call, "The change is kept with the session.");
    return finding(
      "per-connection-list",
      "error",
      call,
      "A 2026-07-28 client's next request does not see this change.",
      refusal,
    );
  });
  const changes = model.calls(
    [HIGH_LEVEL, STANDALONE],
    "add_tool",
    "remove_tool",
    "add_prompt",
    "tool",
    "enable",
    "disable",
  );
  const message =
    "This changes the list in one process. Behind a load balancer, the client's next request may not see it.";
  const perProcess = changes.filter((call) => model.mayServeHttp && model.handlersOf(call).length > 0);
  return [...perSession, ...perProcess.map((call) => finding("per-connection-list", "warning", call, message))];
}

export function detectTasks({ program, model }: Analysis): Finding[] {
  const uses = [
    ...model.members([LOW_LEVEL, SESSION, "mcp.RequestContext()", `${HIGH_LEVEL}._mcp_server`], "experimental"),
    ...program.modules.flatMap(({ file, imports }) => {
      return imports.flatMap(({ from, statement }) =>
        !model.isTest(file) && /^mcp\.(server|shared)\.experimental\b/.test(from ?? "") ? [statement] : [],
      );
    }),
  ];
  return [...new Set(uses)].map((node) => {
    const refusal = refuse("unported-api", node, "The tasks extension has other methods, and mcp 2 dropped this API.");
    return finding("legacy-tasks", "error", node, "2026-07-28 removed the experimental tasks API.", refusal);
  });
}
