import { SESSION_HEADER } from "../../spec/revision.ts";
import type { Flow } from "../code/flow.ts";
import type { Modules } from "../code/modules.ts";
import {
  calledName,
  child,
  childrenAs,
  entriesOf,
  type Node,
  nodesIn,
  outermost,
  positionalArguments,
} from "../code/tree.ts";
import type { Value } from "../code/values.ts";

/** A map or set that is keyed by the session id. */
export interface Store {
  readonly value: Value;
  /** The accesses that add a session. */
  readonly writes: readonly Node[];
}

/** Where the `Mcp-Session-Id` header is read and sent, and what becomes of its value. */
export interface SessionIds {
  readonly reads: readonly Node[];
  /** Each call, assignment target or entry that sends the header. */
  readonly sends: readonly Node[];
  readonly stores: readonly Store[];
  readonly isId: (node: Node | undefined) => boolean;
  /** The id, or something in its place, as in `id or address`. */
  readonly mayBeId: (node: Node | undefined) => boolean;
  /** An id that the client sent, and never one that the server has just made. */
  readonly isSent: (node: Node | undefined) => boolean;
  /** The store that a node reads, tests or changes by a session id. */
  readonly storeAt: (node: Node) => Store | undefined;
}

/** Whether a constant names a header, also as WSGI and FastAPI spell it. */
export function namesHeader(constant: unknown, header: string): boolean {
  return (
    typeof constant === "string" &&
    constant
      .toLowerCase()
      .replaceAll("_", "-")
      .replace(/^http-/, "") === header
  );
}

/** A call such as `header(req, "Mcp-Session-Id")`. */
export function passesSessionHeader(call: Node, modules: Modules): boolean {
  return positionalArguments(call).some((argument) => isHeaderName(modules.constantOf(argument)));
}

function isHeaderName(constant: unknown): boolean {
  // `mcp_session_id` alone is as likely a field of the project's own.
  return namesHeader(constant, SESSION_HEADER) && !/^mcp_/i.test(String(constant));
}

/** Where the header is read and sent, and the values from outside that it holds there. */
function headerUsesIn(flow: Flow): { reads: Node[]; sends: Node[]; values: Set<Value> } {
  const { modules } = flow;
  const reads: Node[] = [];
  const sends: Node[] = [];
  const values = new Set<Value>();
  const note = (list: Node[], site: Node, carrier: Node | undefined): void => {
    list.push(site);
    for (const value of flow.valuesOf(carrier)) if (value.isOutside) values.add(value);
  };
  for (const node of flow.nodes) {
    if (node.kind === "parameter" && isInjectedHeader(node, flow, SESSION_HEADER)) note(reads, node, node);
    else if (node.kind === "entry" && isHeaderName(modules.keyOf(node))) {
      if (node.parent?.kind === "pattern") note(reads, node, child(node, "target"));
      else note(sends, node, child(node, "value"));
    } else if (node.kind === "member" && isHeaderName(modules.keyOf(node))) {
      note(node.role === "target" ? sends : reads, node, node);
    } else if (
      node.kind === "compare" &&
      node.operator?.endsWith("in") &&
      isHeaderName(modules.constantOf(node.children[0]))
    ) {
      reads.push(node);
    } else if (node.kind === "call" && passesSessionHeader(node, modules)) {
      const args = positionalArguments(node);
      const sent = args[args.findIndex((argument) => isHeaderName(modules.constantOf(argument))) + 1];
      const isUsed = outermost(node).parent?.kind !== "statement";
      if (sent && (!isUsed || /^(set|send|add|append|header$)/.test(calledName(node)))) note(sends, node, sent);
      else if (isUsed && args.length <= 2 && !modules.itemsOf(node) && calledName(node) !== "cors")
        note(reads, node, node);
    }
  }
  return { reads, sends, values };
}

export function findSessionIds(flow: Flow): SessionIds {
  const { reads, sends, values } = headerUsesIn(flow);
  const isIdValue = (value: Value | undefined): boolean =>
    value !== undefined && (values.has(value) || (value.key === "0" && isIdValue(value.parent)));
  const isId = (node: Node | undefined): boolean => {
    const held = flow.valuesOf(node);
    return held.length > 0 && held.every(isIdValue);
  };
  // After `req.sessionId = id`, the field of an outside object is the id and nothing that it came with.
  for (const node of values.size > 0 ? flow.nodes : []) {
    const { kind, object, name, value } = flow.accessOf(node) ?? {};
    const holders = kind === "write" && name !== undefined && isId(value) ? flow.valuesOf(object) : [];
    for (const held of holders.flatMap((holder) => holder.valuesIn(name ?? "")))
      if (held.parent && holders.includes(held.parent)) values.add(held);
  }
  const mayBeId = (node: Node | undefined): boolean => flow.valuesOf(node).some(isIdValue);
  const received = new Set(reads.flatMap((read) => flow.valuesOf(child(read, "target") ?? read)));
  const isSent = (node: Node | undefined): boolean =>
    isId(node) && flow.valuesOf(node).every((one) => received.has(one));
  const keyedAt = (node: Node): Value[] => {
    const access = flow.accessOf(node);
    const isAdd = calledName(node) === "add" && flow.calls.from(node).length === 0;
    const [object, key] = isAdd
      ? [child(child(node, "callee"), "object"), positionalArguments(node)[0]]
      : [access?.object, access?.key];
    return isId(key) ? flow.valuesOf(object) : [];
  };
  const writes = new Map<Value, Node[]>();
  for (const node of values.size > 0 ? flow.nodes : []) {
    const adds = flow.accessOf(node)?.kind === "write" || calledName(node) === "add";
    for (const value of keyedAt(node)) writes.set(value, [...(writes.get(value) ?? []), ...(adds ? [node] : [])]);
  }
  const stores = [...writes].map(([value, adding]) => ({ value, writes: adding }));
  const storeAt = (node: Node): Store | undefined => {
    const holders = stores.length > 0 ? keyedAt(node) : [];
    return stores.find(({ value }) => holders.includes(value));
  };
  return { reads, sends, stores, isId, mayBeId, isSent, storeAt };
}

/** FastAPI's `mcp_session_id: str = Header(None)`. */
export function isInjectedHeader(parameter: Node, flow: Flow, header: string): boolean {
  const marker = [...childrenAs(parameter, "default"), ...childrenAs(parameter, "type")]
    .flatMap((part) => nodesIn(part))
    .find((node) => calledName(node) === "Header");
  const alias =
    marker &&
    child(
      entriesOf(marker).find(({ name }) => name === "alias"),
      "value",
    );
  return (
    marker !== undefined && namesHeader(flow.modules.constantOf(alias) ?? child(parameter, "target")?.name, header)
  );
}
