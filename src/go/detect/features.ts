import { isRefusal } from "../../analysis/proof.ts";
import type { Finding, RuleId, Severity } from "../../core/finding.ts";
import type { ReasonId } from "../../core/refusal.ts";
import { ROUTING_HEADERS } from "../../spec/revision.ts";
import { type Analysis, blocker, finding } from "../model/analysis.ts";
import type { Entries } from "../model/entries.ts";
import { argumentsOf, callOf, isString, memberName, type Node, selectorOn, valueGivenTo } from "../program/syntax.ts";
import { proveAskable, QUESTION } from "../proofs/question.ts";

interface Feature {
  readonly name: RegExp;
  readonly rule: RuleId;
  readonly message: string;
  /** Why it blocks, or how much it matters where it does not. */
  readonly outcome: ReasonId | Exclude<Severity, "error">;
  readonly worksOnStdio?: boolean;
}

const FEATURES: readonly Feature[] = [
  {
    name: /^(mcp-go\/server\.\w+|\?)\.(Add|Delete|Set)Session(Tool|Resource)\w*$/,
    rule: "per-connection-list",
    message: "A 2026-07-28 client has no session to give its own tools or resources to.",
    outcome: "per-connection-list",
    worksOnStdio: true,
  },
  {
    name: /^mcp-go\/server\.WithSessionIdManager(Resolver)?$/,
    rule: "session-id",
    message: "2026-07-28 requests have no session id, so they would not meet this manager's checks.",
    outcome: "session-guard",
  },
  {
    name: /^go-sdk\/mcp\.Server\.Sessions$|^mcp-go\/server\.(MCPServer\.Send\w+ToSpecificClient|SSEServer\.SendEventToSession)$/,
    rule: "lost-notification",
    message: "Over HTTP, a 2026-07-28 client has no session to be reached through.",
    outcome: "unreachable-clients",
    worksOnStdio: true,
  },
  {
    name: /^go-sdk\/mcp\.ServerSession\.Ping$/,
    rule: "removed-method",
    message: "2026-07-28 has no `ping`, so this always fails.",
    outcome: "unported-api",
  },
  {
    name: /^mcp-go\/(server\.(WithTask\w+|MCPServer\.AddTaskTools?)|mcp\.WithTaskSupport)$/,
    rule: "legacy-tasks",
    message: "2026-07-28 has no tasks in its core.",
    outcome: "legacy-tasks",
  },
  {
    name: /^go-sdk\/mcp\.ServerSession\.Log$|^mcp-go\/server\.MCPServer\.SendLogMessageToClient$/,
    rule: "lost-notification",
    message: "A 2026-07-28 client gets this log only if its request names a level.",
    outcome: "note",
  },
  {
    name: /^mcp-go\/server\.Hooks\.Add(Before|After)(SetLevel|Ping)$/,
    rule: "removed-method",
    message: "2026-07-28 clients do not send this method, so the hook does not run for them.",
    outcome: "warning",
  },
  {
    name: /^mcp-go\/server\.ClientSession\.GetClientInfo$/,
    rule: "handshake-state",
    message: "For a 2026-07-28 client this comes from the request, and may be empty.",
    outcome: "note",
  },
  {
    name: /^go-sdk\/mcp\.StreamableHTTPOptions\.EventStore$|^mcp-go\/server\.WithEventStore$/,
    rule: "stream-resumption",
    message: "2026-07-28 clients do not resume streams.",
    outcome: "warning",
  },
];

export const IDENTITY = /^go-sdk\/mcp\.ServerSession\.InitializeParams$/;
export const KEEP_ALIVE = /^go-sdk\/mcp\.ServerOptions\.KeepAlive$/;

export function featureFindings(analysis: Analysis, entries: Entries): Finding[] {
  const listed = FEATURES.flatMap(({ name, rule, message, outcome, worksOnStdio }) =>
    analysis
      .uses(name)
      .filter((use) => (!worksOnStdio || entries.mayServeHttp(use.file)) && !hasPlainManager(analysis, use))
      .map((use) =>
        outcome === "note" || outcome === "warning"
          ? finding(rule, outcome, use, message)
          : blocker(rule, use, message, outcome),
      ),
  );
  const questions = analysis.uses(QUESTION).map((question) => {
    const proof = proveAskable(analysis, question);
    const found = finding(
      "server-request",
      "error",
      question,
      "This call always fails for a 2026-07-28 client, which is asked through the result.",
    );
    return isRefusal(proof) ? { ...found, refusal: proof } : found;
  });
  const identities = analysis.uses(IDENTITY).map((use) => {
    const info = selectorOn(callOf(use) ?? use);
    const isUnchecked = info && memberName(info) === "ClientInfo" && selectorOn(info);
    const message =
      "A 2026-07-28 client names itself in each request, or not at all. Reading a missing `ClientInfo` ends the process.";
    return finding("handshake-state", isUnchecked ? "error" : "warning", use, message);
  });
  const pings = analysis
    .uses(KEEP_ALIVE)
    .filter((use) => (valueGivenTo(use)?.text ?? "0") !== "0")
    .map((use) => {
      const message = "`KeepAlive` pings the client. A 2026-07-28 client does not answer, and its session is closed.";
      if (entries.mayServeHttp(use.file))
        return blocker(
          "removed-method",
          use,
          message,
          "unported-api",
          use,
          "Over HTTP it also ends dead sessions, which `SessionTimeout` can do.",
        );
      return use.type === "identifier"
        ? finding("removed-method", "error", use, message)
        : blocker("removed-method", use, message, "unported-api");
    });
  const lists = allowLists(analysis, entries).map(({ last, missing }) =>
    finding(
      "cors-headers",
      "error",
      last,
      `Browsers cannot send 2026-07-28 requests, as this list lacks ${missing.join(", ")}.`,
    ),
  );
  return [...listed, ...questions, ...identities, ...pings, ...lists, ...broadcasts(analysis, entries)];
}

/** The SDK's own managers check nothing but the id. */
function hasPlainManager({ types }: Analysis, use: Node): boolean {
  return /^mcp-go\/server\.\w+SessionIdManager$/.test(types.nameOf(argumentsOf(callOf(use) ?? use)[0]));
}

function broadcasts(analysis: Analysis, entries: Entries): Finding[] {
  const calls = analysis.calls(/^(mcp-go\/server\.MCPServer|\?)\.SendNotificationToAllClients$/);
  return calls
    .filter(({ file }) => entries.mayServeHttp(file))
    .flatMap((call) => {
      const [given] = argumentsOf(call);
      const method = analysis.program.constantOf(given) ?? analysis.types.nameOf(given);
      if (/list_?changed$/i.test(method)) return [];
      const message = "Over HTTP, mcp-go passes only changes of lists on to 2026-07-28 clients.";
      return /message$/i.test(method)
        ? finding("lost-notification", "warning", call, message)
        : blocker("lost-notification", call, message, "unreachable-clients");
    });
}

/** A CORS allow-list that lacks some of the headers of a modern request. */
export interface AllowList {
  readonly last: Node;
  /** Whether it is one string with commas, and not a string for each header. */
  readonly isJoined: boolean;
  readonly missing: readonly string[];
}

export function allowLists(analysis: Analysis, entries: Entries): AllowList[] {
  const { program, types } = analysis;
  const literalOf = (node: Node | undefined): Node | undefined =>
    !node || isString(node)
      ? node
      : literalOf(
          program
            .declarationsOf(node)
            .flatMap((name) => valueGivenTo(name) ?? [])
            .find(isString),
        );
  const joined = analysis.nodes(/^call_expression$/).flatMap((call) => {
    const [name, value] = argumentsOf(call);
    return (program.constantOf(name)?.toLowerCase() === "access-control-allow-headers" && literalOf(value)) || [];
  });
  const listed = [
    ...analysis.uses(/cors.*\.Allow(ed)?Headers$/).map(
      (key) =>
        valueGivenTo(key)
          ?.field("body")
          ?.children.flatMap(({ children }) => children) ?? [],
    ),
    ...analysis.calls(/^mcp-go\/server\.WithCORSAllowedHeaders$/).map(argumentsOf),
  ];
  return [...[...new Set(joined)].map((literal) => [literal]), ...listed].flatMap((items) => {
    const last = items.at(-1);
    const texts = items.map(
      (item) => program.constantOf(item) ?? (/Header(Key)?SessionID$/.test(types.nameOf(item)) ? "" : "*"),
    );
    const allowed = texts
      .join(",")
      .toLowerCase()
      .split(/\s*,\s*/);
    const missing = ROUTING_HEADERS.filter((header) => !allowed.includes(header.toLowerCase()));
    const isServed = last && entries.behind(last.file).some(({ transport }) => transport !== "stdio");
    return isServed && missing.length > 0 && !allowed.includes("*")
      ? [{ last, isJoined: joined.includes(last), missing }]
      : [];
  });
}
