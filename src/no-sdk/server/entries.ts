import type { EntryPoint } from "../../core/plan.ts";
import {
  ancestorsOf,
  calledName,
  contains,
  type Node,
  nodesIn,
  outermost,
  ownerOf,
  positionalArguments,
} from "../code/tree.ts";
import type { Host, Reader } from "../language.ts";
import { type Receiver, rootOf } from "../model/receivers.ts";
import type { Server } from "./server.ts";

const SOCKET_READS = /^(recv|receive|receive_text|receive_json|iter_text|iter_json)$/;

export interface Entry extends Receiver {
  readonly transport: EntryPoint["transport"];
  /** Undefined where the HTTP request is only in reach of a caller. */
  readonly host: Host | undefined;
}

export function entriesOfServer(server: Server, reader: Reader): Entry[] {
  const { flow } = server;
  const readsStdin = flow.nodes.some(
    ({ name, kind }) =>
      name === "stdin" || (kind === "name" && name === "input" && flow.modules.libraries.subscriptsThrow),
  );
  const offersSse = findSseEndpoint(server) !== undefined;
  return server.receivers.map((receiver): Entry => {
    const around = callersAround(receiver.origin, server);
    const own = nodesIn(rootOf(receiver));
    if (isOnSocket(receiver.origin, own, server)) return { ...receiver, transport: "custom", host: undefined };
    const host = reader.hostAt(receiver.origin, flow);
    if (!host && !around.some((place) => reader.hostAt(place, flow))) {
      return { ...receiver, transport: readsStdin ? "stdio" : "unknown", host };
    }
    // The POST route of HTTP+SSE finds its stream by a query parameter.
    const isSse =
      offersSse &&
      own.some(({ name }) => /^(query|query_params|searchParams|args|parse_qs|session_?id)$/i.test(name ?? "")) &&
      !own.some((node) => server.tests.ids.reads.includes(node));
    return { ...receiver, transport: isSse ? "sse" : "http", host };
  });
}

/** The `endpoint` event with which the HTTP+SSE transport begins. */
export function findSseEndpoint({ flow }: Server): Node | undefined {
  return flow.nodes.find(
    ({ value, parent, role }) =>
      typeof value === "string" &&
      (/^event: ?endpoint\b/.test(value) || (value === "endpoint" && role === "value" && parent?.name === "event")),
  );
}

/** The calls that lead to a place, nearest first. */
function callersAround(place: Node, { flow }: Server): Node[] {
  const calls = new Set(flow.calls.to(ownerOf(place)).map(({ call }) => call));
  for (const call of calls) for (const link of flow.calls.to(ownerOf(call))) calls.add(link.call);
  return [...calls];
}

function isOnSocket(origin: Node, own: readonly Node[], { flow }: Server): boolean {
  const listens = (call: Node | undefined): boolean =>
    call !== undefined && calledName(call) === "on" && positionalArguments(call)[0]?.value === "connection";
  const isRead = own.some(
    (node) =>
      SOCKET_READS.test(calledName(node)) &&
      flow.calls.from(node).length === 0 &&
      (node.end <= origin.end || contains(origin, node)),
  );
  return (
    isRead ||
    ancestorsOf(origin).some(
      (node) =>
        node.kind === "function" &&
        (listens(outermost(node).parent) ||
          node.children.some((part) => part.role === "decorator" && calledName(part) === "websocket")),
    )
  );
}
