import { kindOfCall } from "../model/effects/call-kinds.ts";
import type { Survey } from "../model/survey.ts";
import { isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { isAccess, memberName, ownDescendants } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Feature } from "./feature.ts";

/** A 2025 client cancels with a notification, which reaches a running handler only through its session. */
export function findCancellation({ program, handlers }: Survey): Feature[] {
  const heeds = (node: ts.Node): node is ts.Node => readsSignal(program, node) || handsContextOn(program, node);
  const found = new Map<ts.Node, ts.Node | undefined>();
  return handlers.flatMap(({ method, node: registration, reach, servers }): Feature[] => {
    for (const owner of reach) if (!found.has(owner)) found.set(owner, ownDescendants(owner, heeds)[0]);
    const node =
      method === "notifications/cancelled" ? registration : [...reach].map((one) => found.get(one)).find(Boolean);
    const message = "2025 clients can cancel this only in a session.";
    return node ? [{ rule: "session-id", node, servers, message, breaks: [], needsSession: true }] : [];
  });
}

/** Any `signal` counts, unless it is known to be a controller's or an option that the project itself gives. */
function readsSignal(program: Program, node: ts.Node): boolean {
  if ((!isAccess(node) && !ts.isBindingElement(node)) || memberName(node) !== "signal") return false;
  const holder = isAccess(node) ? node.expression : node.parent;
  const isContext = program.valuesOf(holder).some((value) => value.kind === "sdk" || isOfHelper(program, holder));
  return isContext || program.valuesOf(holder).length === 0;
}

function isOfHelper(program: Program, node: ts.Node): boolean {
  return program.helperOf(node) !== undefined;
}

/** `fetch(url, ctx.mcpReq)`, or a library that is given the whole context. */
function handsContextOn(program: Program, node: ts.Node): boolean {
  if (!isCall(node) || isOfHelper(program, node.expression)) return false;
  const isContext = (given: ts.Node): boolean =>
    program.sdkValuesOf(given, "context").length > 0 ||
    program.sdkMembersOf(given, "context").some(({ path }) => path === "mcpReq");
  return !!node.arguments?.some(isContext) && /^(action|fetch|read)$/.test(kindOfCall(program, node));
}
