import { kindOfCall } from "../model/effects/call-kinds.ts";
import type { Survey } from "../model/survey.ts";
import { isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { isAccess, memberName, ownDescendants, perNode } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Feature } from "./feature.ts";

const signalsAndCallsIn = perNode((owner: ts.Node) =>
  ownDescendants(owner, (node): node is ts.Node => isCall(node) || isSignal(node)),
);

/** A 2025 client cancels with a notification, which reaches a running handler only through its session. */
export function findCancellation({ program, handlers }: Survey): Feature[] {
  const heeds = (node: ts.Node): node is ts.Node => readsSignal(program, node) || handsContextOn(program, node);
  const found = new Map<ts.Node, ts.Node | undefined>();
  return handlers.flatMap(({ method, node: registration, reach, servers }): Feature[] => {
    for (const owner of reach) if (!found.has(owner)) found.set(owner, signalsAndCallsIn(owner).find(heeds));
    const node =
      method === "notifications/cancelled" ? registration : [...reach].map((one) => found.get(one)).find(Boolean);
    const message = "2025 clients can cancel this only in a session.";
    return node ? [{ rule: "session-id", node, servers, message, breaks: [], needsSession: true }] : [];
  });
}

function isSignal(node: ts.Node): boolean {
  return (isAccess(node) || ts.isBindingElement(node)) && memberName(node) === "signal";
}

/** Any `signal` counts, unless it is known to be a controller's or an option that the project itself gives. */
function readsSignal(program: Program, node: ts.Node): boolean {
  if (!isSignal(node)) return false;
  const holder = isAccess(node) ? node.expression : node.parent;
  const isContext = program.valuesOf(holder).some((value) => value.kind === "sdk" || isOfHelper(program, holder));
  return isContext || program.valuesOf(holder).length === 0;
}

function isOfHelper(program: Program, node: ts.Node): boolean {
  return program.helperOf(node) !== undefined;
}

/** `fetch(url, ctx.mcpReq)`, or a library that is given the whole context. */
function handsContextOn(program: Program, node: ts.Node): boolean {
  if (!isCall(node)) return false;
  const isContext = (given: ts.Node): boolean =>
    program.sdkValuesOf(given, "context").length > 0 ||
    program.sdkMembersOf(given, "context").some(({ path }) => path === "mcpReq");
  if (!node.arguments?.some(isContext) || isOfHelper(program, node.expression)) return false;
  return /^(action|fetch|read)$/.test(kindOfCall(program, node));
}
