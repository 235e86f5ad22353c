import type { Finding } from "../../core/finding.ts";
import { SESSION_TYPE } from "../../spec/go-sdks.ts";
import { type Analysis, blocker, finding } from "../model/analysis.ts";
import type { Entries } from "../model/entries.ts";
import { callOf, memberName, type Node, quoted, selectorOn } from "../program/syntax.ts";
import { unloggedUse, useOf } from "../proofs/uses.ts";
import { sessionHeaderUses } from "./session-header.ts";

/** Members of a session that work for one request too, or that another rule judges. */
const KNOWN_MEMBERS =
  /^(ID|SessionID|InitializeParams|Initialized|GetClient\w+|GetLogLevel|Log|Notify\w+|NotificationChannel|Ping|Elicit|CreateMessage\w*|ListRoots|Request\w+|[GS]etSession(Tools|Resource\w+))$/;

/** Sessions and their ids. On stdio there is one of each in both eras, so they break nothing there. */
export function sessionFindings(analysis: Analysis, entries: Entries): Finding[] {
  const overHttp = ({ file }: Node): boolean => entries.mayServeHttp(file);
  const sessions = analysis
    .nodes(/^(call_expression|selector_expression|identifier)$/)
    .filter(
      (node) =>
        (node.type !== "identifier" || isParameter(node)) &&
        SESSION_TYPE.test(analysis.types.nameOf(node)) &&
        !isOwnConnection(analysis, node),
    );
  const holders = [...new Set(sessions.filter(overHttp).flatMap((session) => analysis.flow.holdersOf(session)))];
  const members = holders
    .flatMap((holder) => selectorOn(holder) ?? [])
    .filter((selector) => !isOwnMember(analysis, selector));
  const { reads, handedOn } = sessionHeaderUses(analysis);
  const ids = [
    ...members
      .filter((selector) => /^(Session)?ID$/.test(memberName(selector)))
      .map((selector) => callOf(selector) ?? selector),
    ...reads.filter(overHttp),
  ];
  const misused = holders.filter((holder) => {
    const selector = selectorOn(holder);
    return selector && members.includes(selector)
      ? !KNOWN_MEMBERS.test(memberName(selector))
      : useOf(analysis, holder) !== "followed";
  });
  const isOurs = ({ file }: Node): boolean => analysis.program.source(file).isHelper;
  return [
    ...ids.flatMap((id) => idFindings(analysis, id)),
    ...handedOn
      .filter(overHttp)
      .map((call) =>
        blocker(
          "session-id",
          call,
          `${quoted(call)} may read a header that 2026-07-28 clients do not send.`,
          "session-state",
        ),
      ),
    ...misused
      .filter((holder) => !isOurs(holder))
      .map((holder) =>
        blocker(
          "session-store",
          holder,
          `${quoted(holder)} is used as if it outlasted the request. Over HTTP, each 2026-07-28 request has a session of its own.`,
          "session-state",
        ),
      ),
  ];
}

const isParameter = (name: Node): boolean => name.role === "name" && name.parent?.type === "parameter_declaration";

/** `server.Connect(...)` is an entry point, and judged as one. */
function isOwnConnection({ types }: Analysis, node: Node): boolean {
  return types.nameOf(node.field("function")) === "go-sdk/mcp.Server.Connect";
}

/** A field or method of the project's own struct that holds a session. One of an interface may be the session's. */
function isOwnMember({ types }: Analysis, selector: Node): boolean {
  return types.membersAt(selector).some(({ type }) => type !== "method_elem");
}

function idFindings(analysis: Analysis, id: Node): Finding[] {
  const use = unloggedUse(analysis, id);
  if (!use)
    return [
      finding(
        "session-id",
        "note",
        id,
        "This session id is only logged. It is empty for 2026-07-28 clients over HTTP.",
      ),
    ];
  const message = "Over HTTP, the session id is empty for every 2026-07-28 client.";
  if (useOf(analysis, use) !== "kept")
    return [
      blocker("session-id", id, message, "session-state", use, `${quoted(use.parent ?? use)} depends on the id.`),
    ];
  const shared = "What is kept under the session id would be shared by all 2026-07-28 clients.";
  return [
    blocker("session-id", id, message, "session-state", use, shared),
    blocker("session-store", use, shared, "session-state"),
  ];
}
