import type { Finding, RuleId, Severity } from "../../core/finding.ts";
import { refuse } from "../../core/refusal.ts";
import { isOnlyLogged } from "../model/effects/uses.ts";
import type { Entry } from "../model/entries.ts";
import { possibleMembers } from "../model/options.ts";
import { enclosingFunction, spanOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Analysis } from "../model/analysis.ts";
import {
  declarationOfStore,
  handlerFunctions,
  headerReads,
  headerSends,
  initializeTests,
  isInside,
  resumptionReads,
  sessionStores,
} from "../model/session-code.ts";
import { middlewareOf, refusalOfSessionless } from "../proofs/middleware.ts";
import { RequestPath } from "../model/request-path.ts";
import { needsSwitch, servesLegacyBeside } from "../model/status.ts";

const LEGACY_ENTRY: Readonly<Record<Entry["transport"], string>> = {
  stdio: "A stdio transport that is connected by hand waits for `initialize`, which 2026-07-28 clients never send.",
  http: "This transport serves only 2025 clients. It does not answer `server/discover`.",
  sse: "HTTP+SSE is the only way in to this server over HTTP, and no 2026-07-28 client speaks it.",
  custom:
    "A server that is connected to a transport by hand waits for `initialize`, which 2026-07-28 clients never send.",
};

function finding(rule: RuleId, severity: Severity, node: ts.Node, message: string): Finding {
  return { rule, severity, message, ...spanOf(node) };
}

/** The entry points, and the session code that stands before the servers. */
export function hostingFindings(analysis: Analysis): Finding[] {
  const { entries } = analysis.model;
  const waiting = entries.filter((entry) => needsSwitch(analysis, entry));
  const overHttp = entries.some(({ transport }) => transport === "http" || transport === "sse");
  return [
    ...waiting.map((entry) => entryFinding(analysis, entry)),
    ...waiting.filter(({ isModern }) => !isModern).flatMap((entry) => transportFindings(analysis, entry)),
    ...(overHttp ? headerFindings(analysis, waiting) : []),
  ];
}

function entryFinding(analysis: Analysis, entry: Entry): Finding {
  const { node, isModern, serverLifetime, transport } = entry;
  if (isModern && serverLifetime === "process") {
    const effect =
      transport === "http"
        ? "Requests that overlap fail"
        : "A client that probes and then falls back to `initialize` fails";
    return finding("shared-server", "error", node, `This factory returns the same server every time. ${effect}.`);
  }
  if (isModern || servesLegacyBeside(analysis, entry))
    return finding("legacy-entry", "error", node, "This still serves 2025 clients, which `--legacy drop` turns away.");
  return finding("legacy-entry", "error", node, LEGACY_ENTRY[transport]);
}

function transportFindings({ program }: Analysis, entry: Entry): Finding[] {
  const { node, transport, hasSessions } = entry;
  const stores = [...sessionStores(program, entry)].flatMap((store) => declarationOfStore(store) ?? []);
  const kept = stores.map((store) =>
    finding(
      "session-store",
      "error",
      store,
      "This is keyed by the session, so a client must return to the same process. 2026-07-28 has no sessions.",
    ),
  );
  if (transport === "sse")
    return [
      finding("sse-transport", "warning", node, "The HTTP+SSE transport is deprecated, and serves only 2025 clients."),
      ...kept,
    ];
  if (transport !== "http") return [];

  const option = (name: string): ts.Node[] =>
    possibleMembers(program, ts.isNewExpression(node) ? node.arguments?.[0] : undefined, name);
  const tests = initializeTests(program, entry.perRequest);
  return [
    ...kept,
    ...(hasSessions ? option("sessionIdGenerator") : []).map((generator) =>
      finding(
        "session-id",
        "error",
        generator,
        "This mints session ids, which 2026-07-28 clients neither take nor send.",
      ),
    ),
    ...tests.map((test) =>
      hasSessions && !isOnlyLogged(program, test)
        ? finding(
            "initialize-handler",
            "error",
            test,
            "Only an `initialize` request can start a session here, and 2026-07-28 clients send none.",
          )
        : finding(
            "initialize-handler",
            "note",
            test,
            "2026-07-28 clients send no `initialize`, so this is never true of them.",
          ),
    ),
    ...[...option("eventStore"), ...resumptionReads(program, entry)].map((place) =>
      finding(
        "stream-resumption",
        "warning",
        place,
        "2026-07-28 does not resume streams. A client whose stream breaks sends the request again.",
      ),
    ),
  ];
}

function headerFindings(analysis: Analysis, waiting: readonly Entry[]): Finding[] {
  const { program, model } = analysis;
  const behind = handlerFunctions(program);
  const legacy = model.entries.filter(({ isModern, transport }) => !isModern && transport === "http");
  const middleware = middlewareOf(analysis);
  const path = new RequestPath(program, { isInitialize: false, isModern: true });
  const sends: readonly ts.Node[] = headerSends(analysis);

  return [...headerReads(analysis), ...sends].flatMap((node): Finding[] => {
    const owners = legacy.filter(({ perRequest }) => isInside(node, perRequest));
    const concerned = (owners.length > 0 ? owners : legacy).filter((entry) => entry.hasSessions || owners.length > 0);
    const isForLegacyOnly = concerned.length > 0 && !concerned.some((entry) => waiting.includes(entry));
    if (isInside(node, behind) || isForLegacyOnly || (path.isDead(node) && analysis.options.legacy !== "drop"))
      return [];
    if (isOnlyLogged(program, node))
      return [
        finding("session-id", "note", node, "2026-07-28 has no session id, so it will be missing from these logs."),
      ];

    const owner = enclosingFunction(node);
    const turnsAway =
      owner && (middleware.has(owner) || owners.length > 0) ? refusalOfSessionless(program, path, owner) : undefined;
    const matters = turnsAway !== undefined || concerned.some(({ hasSessions }) => hasSessions);
    const message = sends.includes(node)
      ? "2026-07-28 clients ignore `Mcp-Session-Id`, and never send it back."
      : "2026-07-28 clients send no `Mcp-Session-Id`, so this is undefined for all of them.";
    const found = finding("session-id", matters ? "error" : "warning", node, message);
    const isStuck = turnsAway && legacy.length === 0;
    return [
      isStuck
        ? {
            ...found,
            refusal: refuse("own-sessions", spanOf(turnsAway), "This turns away every request that has no session id."),
          }
        : found,
    ];
  });
}
