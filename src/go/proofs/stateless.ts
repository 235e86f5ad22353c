import { type Proof, proved } from "../../analysis/proof.ts";
import type { Analysis } from "../model/analysis.ts";
import { callAround, type Node, parametersOf, FUNCTIONS } from "../program/syntax.ts";
import type { Source } from "../program/source.ts";
import type { Repeatable } from "./factory.ts";

/** Whatever a 2025 client gets only through its session: its name, questions, logs, notices and its own id. */
const NEEDS_SESSION =
  /^go-sdk\/mcp\.(ServerSession\.(?!ID$|NotifyProgress$)\w+|Server\.(Sessions|ResourceUpdated|Remove\w+)|\w*Request\.Client\w+|ServerOptions\.(\w*ubscribeHandler|\w+ChangedHandler|ProgressNotificationHandler|InitializedHandler|GetSessionID))$/;

/** 2025 clients lose nothing if a go-sdk handler keeps no sessions. */
export type NeedsNoSessions = Proof<"needs-no-sessions", object>;

export function proveNeedsNoSessions(
  analysis: Analysis,
  sources: readonly Source[],
  factory: Repeatable,
): NeedsNoSessions | undefined {
  if (!factory.isLookup || analysis.uses(NEEDS_SESSION, sources).length > 0) return undefined;
  const handlers = analysis
    .nodes(new RegExp(`^(${FUNCTIONS.join("|")})$`), sources)
    .filter((owner) => isHandler(analysis, owner));
  // A list may change after the start, and the notice of that needs a session.
  const registrations = analysis.calls(/^go-sdk\/mcp\.(AddTool|Server\.Add(Tool|Prompt|Resource\w*))$/);
  const isLate = (owner: Node, seen: Set<Node>): boolean =>
    registrations.some((call) => owner.contains(call)) ||
    owner
      .descendants("call_expression")
      .flatMap((call) => analysis.flow.calleesOf(call))
      .some((callee) => !seen.has(callee) && isLate(callee, seen.add(callee)));
  const later = [...handlers, ...analysis.nodes(/^go_statement$/, sources)];
  const seen = new Set<Node>();
  return handlers.some((owner) => heedsCancel(analysis, owner)) || later.some((owner) => isLate(owner, seen))
    ? undefined
    : proved({});
}

function isHandler({ types }: Analysis, owner: Node): boolean {
  return /^go-sdk\/mcp\.\w+Request$/.test(types.nameOf(parametersOf(owner)[1]?.type));
}

/** A 2025 client cancels by a message of its own, which only a session can match with the call. */
function heedsCancel({ program, flow }: Analysis, handler: Node): boolean {
  const context = parametersOf(handler)[0]?.name;
  return handler.descendants("identifier").some((use) => {
    const call = callAround(use);
    return use !== context && context && program.declarationsOf(use)[0] === context && !(call && flow.effectOf(call));
  });
}
