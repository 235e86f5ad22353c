import type { Finding, RuleId, Severity } from "../core/finding.ts";
import type { MigrationOptions } from "../core/plan.ts";
import { type Refusal, refuse } from "../core/refusal.ts";
import { REMOVED_METHODS, RESUMPTION_HEADER } from "../spec/revision.ts";
import { child, headOf, type Node, nodesIn, statementOf } from "./code/tree.ts";
import {
  type Draft,
  draftSpellings,
  looksAtOrigin,
  missingChecks,
  missingResourceCodes,
  missingResultFields,
  pushesOf,
  requiredTasks,
  unaskedLogs,
  uncheckedMirrors,
} from "./server/conformance.ts";
import { isInLog, quote } from "./model/effects.ts";
import { type Entry, findSseEndpoint } from "./server/entries.ts";
import {
  CHANGE_NOTIFICATIONS,
  FEATURE_METHODS,
  HANDSHAKE_METHODS,
  INITIALIZE,
  SERVER_REQUESTS,
} from "./model/methods.ts";
import type { Server } from "./server/server.ts";
import { namesHeader } from "./model/session-ids.ts";

function finding(rule: RuleId, severity: Severity, at: Node, message: string, refusal?: Refusal): Finding {
  return { rule, severity, ...headOf(at), message, ...(refusal && { refusal }) };
}

/** What stands between one server and the revision. A finding with a refusal blocks the rewrite. */
export function findingsOf(server: Server, entries: readonly Entry[], { legacy }: MigrationOptions): Finding[] {
  // In a server for both eras, what only 2025 clients reach is as it should be.
  const reportsLegacy = !server.discover || legacy === "drop";
  const all = [
    ...sessionUseFindings(server),
    ...(reportsLegacy ? legacyFindings(server) : []),
    ...wireFindings(server, entries),
    ...toolFindings(server, entries),
    ...pushFindings(server, reportsLegacy),
    ...transportFindings(server, entries, reportsLegacy),
  ];
  const byLine = new Map<string, Finding>();
  for (const one of all) {
    const text = server.flow.modules.sources.find(({ file }) => file === one.file)?.text ?? "";
    const key = `${one.rule} ${one.file} ${text.lastIndexOf("\n", one.start)}`;
    if (!byLine.has(key) || (one.refusal && !byLine.get(key)?.refusal)) byLine.set(key, one);
  }
  return [...byLine.values()];
}

export function untracedFinding(answer: Node): Finding {
  const refusal = refuse(
    "untraced-dispatch",
    headOf(answer),
    "Nothing in sight leads from a message's method to this answer to `initialize`.",
  );
  return finding(
    "missing-discover",
    "error",
    answer,
    "This server answers `initialize`, but not `server/discover`, with which a 2026-07-28 client begins.",
    refusal,
  );
}

function sessionUseFindings({ uses, tests }: Server): Finding[] {
  return uses.flatMap((use) => {
    const { kind, node } = use;
    const atSlot = kind === "slot" || nodesIn(node).some((one) => tests.slotAt(one) && !tests.ids.isId(one));
    if (kind === "blocked") {
      const rule = atSlot ? "handshake-state" : tests.ids.isId(node) ? "session-id" : "session-store";
      const refusal = refuse(use.reason, headOf(node), use.detail);
      return finding(rule, "error", node, "This state belongs to a session, and 2026-07-28 has none.", refusal);
    }
    if (kind === "test" && use.isOptional) return [];
    if (kind !== "lookup" && !atSlot)
      return finding(
        "session-id",
        "error",
        node,
        "This relies on a session id, which a 2026-07-28 request does not have.",
      );
    const message =
      kind === "lookup"
        ? "This looks up what `initialize` stored. A 2026-07-28 client describes itself in each request's `_meta`."
        : `${quote(node)} relies on the handshake, which a 2026-07-28 client never makes.`;
    return finding("handshake-state", "error", node, message);
  });
}

function legacyFindings(server: Server): Finding[] {
  const { branches, hooks } = server;
  const handlers = branches.filter(
    ({ method, site }) => HANDSHAKE_METHODS.includes(method) && site.operator !== "!=" && site.operator !== "not in",
  );
  const functions = handlers
    .flatMap((branch) => branch.handlers)
    .filter((fn) => fn.role === "statement" && !child(fn, "decorator"));
  return [
    ...hooks.map((refusal): Finding => ({
      rule: "initialize-handler",
      severity: "error",
      file: refusal.file,
      start: refusal.start,
      end: refusal.end,
      message: "This runs only at the handshake, which a 2026-07-28 client never makes.",
      refusal,
    })),
    ...handlers.map(({ label, method }) =>
      finding("initialize-handler", "error", label, `A 2026-07-28 client never sends \`${method}\`.`),
    ),
    ...functions.map((fn) =>
      finding("initialize-handler", "error", fn, "This handles the handshake, which a 2026-07-28 client never makes."),
    ),
    ...branches
      .filter(({ method }) => REMOVED_METHODS.has(method))
      .map(({ label, method }) =>
        finding(
          "removed-method",
          "warning",
          label,
          `\`${method}\` is gone from 2026-07-28, so only 2025 clients reach this.`,
        ),
      ),
    ...sessionFindings(server),
  ];
}

function sessionFindings({ branches, tests: { ids }, flow }: Server): Finding[] {
  const answersHandshake = branches.some(({ method }) => method === INITIALIZE);
  const onlyLogged = (read: Node): boolean => {
    const holders = flow.nodes.filter(
      (node) =>
        node.kind === "name" &&
        node.role !== "target" &&
        flow.valuesOf(node).some((value) => flow.valuesOf(read).includes(value)),
    );
    return isInLog(read, flow) || (holders.length > 0 && holders.every((node) => isInLog(node, flow)));
  };
  return [
    ...(answersHandshake ? ids.sends : []).map((send) =>
      finding("session-id", "error", send, "This sends `Mcp-Session-Id`, which 2026-07-28 removed."),
    ),
    ...(answersHandshake ? ids.reads : []).map((read) =>
      finding(
        "session-id",
        onlyLogged(read) ? "note" : "error",
        read,
        "This reads `Mcp-Session-Id`, which a 2026-07-28 client never sends.",
      ),
    ),
    ...ids.stores
      .filter(({ value }) => value.origin.kind !== "parameter" && value.origin.kind !== "specifier")
      .map(({ value }) =>
        finding(
          "session-store",
          "error",
          statementOf(value.origin),
          "This is keyed by the session id, which a 2026-07-28 request does not have.",
        ),
      ),
  ];
}

function wireFindings(server: Server, entries: readonly Entry[]): Finding[] {
  const { branches, discover } = server;
  const first =
    branches.find(({ method }) => method === INITIALIZE) ?? branches.find(({ method }) => FEATURE_METHODS.has(method));
  const undiscovered = "This dispatcher does not answer `server/discover`, with which a 2026-07-28 client begins.";
  const missing = [...missingResultFields(server)].flatMap(([method, fields]) => {
    const label = branches.find((branch) => branch.method === method)?.label;
    const message = `The result of \`${method}\` has no ${listed(fields.map((field) => `\`${field}\``))}, so a 2026-07-28 client rejects it.`;
    return label ? finding("result-fields", "error", label, message) : [];
  });
  const unchecked = entries.flatMap((entry) => {
    const checks = entry.transport === "sse" || entry.transport === "custom" ? [] : missingChecks(server, entry);
    const message = `Requests that arrive here are not checked for ${listed(checks)}, as 2026-07-28 requires.`;
    return checks.length > 0 ? finding("request-validation", "error", entry.origin, message) : [];
  });
  return [
    ...(discover || !first ? [] : [finding("missing-discover", "error", first.label, undiscovered)]),
    ...missing,
    ...unchecked,
    ...missingResourceCodes(server).map((code) =>
      finding("error-code", "error", code, "2026-07-28 reports a missing resource with -32602, not -32002."),
    ),
    ...draftSpellings(server).map(draftFinding),
  ];
}

function draftFinding({ node, means }: Draft): Finding {
  const final =
    typeof means === "number"
      ? `The final code is ${means}.`
      : means === "serverInfo"
        ? "The final revision has `serverInfo` in the result's `_meta`."
        : "The final keys begin with `io.modelcontextprotocol/`.";
  return finding("draft-wire", "error", node, `This is the release candidate's spelling. ${final}`);
}

/** What a tool's definition promises, and a modern client would not get. */
function toolFindings(server: Server, entries: readonly Entry[]): Finding[] {
  const mirrors = entries.some(({ transport }) => transport === "http") ? uncheckedMirrors(server) : [];
  return [
    ...mirrors.map((node) => {
      const refusal = refuse("mirrored-argument", headOf(node), "Nothing compares this argument with its header.");
      const message = "A 2026-07-28 call whose `Mcp-Param` header differs from this argument must be refused.";
      return finding("request-validation", "error", node, message, refusal);
    }),
    ...(server.discover ? [] : requiredTasks(server)).map((node) => {
      const refusal = refuse("legacy-tasks", headOf(node), "This tool runs only as a task.");
      return finding("legacy-tasks", "error", node, "A 2026-07-28 client cannot start a 2025 task.", refusal);
    }),
  ];
}

function pushFindings(server: Server, reportsLegacy: boolean): Finding[] {
  const listens = server.branches.some(({ method }) => method === "subscriptions/listen");
  const unasked = unaskedLogs(server);
  return pushesOf(server).flatMap(({ node, method, isLive }) => {
    if (!isLive && !reportsLegacy) return [];
    const refusal = refuse("hand-written-push", headOf(node), `\`${method}\` is sent from here.`);
    if (SERVER_REQUESTS.has(method))
      return finding(
        "server-request",
        "error",
        node,
        `A server cannot send \`${method}\` to a 2026-07-28 client.`,
        refusal,
      );
    if (CHANGE_NOTIFICATIONS.has(method)) {
      const message = `A 2026-07-28 client gets \`${method}\` only on a \`subscriptions/listen\` stream.`;
      return listens ? [] : finding("lost-notification", "error", node, message, refusal);
    }
    const isUnasked = unasked.includes(node);
    const message = "A 2026-07-28 client expects logs only for a request whose `_meta` asks for them.";
    if (!isUnasked && (!isLive || server.live.has(node))) return [];
    return finding("lost-notification", isUnasked && !server.discover ? "error" : "warning", node, message);
  });
}

function transportFindings(server: Server, entries: readonly Entry[], reportsLegacy: boolean): Finding[] {
  const { flow } = server;
  const http = entries.find(({ transport }) => transport === "http" || transport === "sse");
  if (!http) return [];
  const endpoint = reportsLegacy ? findSseEndpoint(server) : undefined;
  const resumes = (reportsLegacy ? flow.nodes : []).filter(
    (node) => flow.accessOf(node)?.kind === "read" && namesHeader(flow.accessOf(node)?.name, RESUMPTION_HEADER),
  );
  const rebinding =
    "This server never looks at `Origin`, so a web page may reach it through DNS rebinding. Answer a foreign origin with 403.";
  const deprecated = "This is the deprecated HTTP+SSE transport, which 2026-07-28 clients do not use.";
  const resumed = "2026-07-28 clients do not resume a stream with `Last-Event-ID`; they send the request again.";
  return [
    ...(looksAtOrigin(server) ? [] : [finding("origin-check", "warning", http.origin, rebinding)]),
    ...(endpoint ? [finding("sse-transport", "warning", endpoint, deprecated)] : []),
    ...resumes.map((read) => finding("stream-resumption", "warning", read, resumed)),
  ];
}

/** An entry point with only HTTP+SSE stays closed to modern clients, whatever becomes of the server's others. */
export function sseOnlyFindings(entries: readonly Entry[]): Finding[] {
  if (entries.some(({ transport }) => transport === "http")) return [];
  const detail = "Messages arrive only here, and are answered on another request's stream.";
  const message = "Over HTTP this server offers only HTTP+SSE, which 2026-07-28 clients do not use.";
  return entries
    .filter(({ transport }) => transport === "sse")
    .map(({ origin }) =>
      finding("legacy-entry", "error", origin, message, refuse("hand-written-sse", headOf(origin), detail)),
    );
}

function listed(items: readonly string[]): string {
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(items);
}
