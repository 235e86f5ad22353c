import { child, childrenAs, contains, type Node, ownNodes } from "../code/tree.ts";
import type { Value } from "../code/values.ts";
import { isInLog } from "../model/effects.ts";
import { keysOf } from "../model/handshake.ts";
import type { Server } from "./server.ts";

/** A place where a result goes into a JSON-RPC response. */
export interface Reply {
  /** The expression for the result. */
  readonly result: Node;
  readonly responses: readonly Value[];
}

/** The replies that modern requests may get. A tool's own `{ result }` is none. */
export function findReplies(server: Server): Reply[] {
  const { flow, live, isId } = server;
  const responses = responseValues(server);
  const sendsWholly = (holder: Node | undefined): boolean =>
    holder !== undefined && holder.children.some((entry) => entry.name === "id" && isId(child(entry, "value")));
  return [...live].flatMap((node): Reply[] => {
    const access = node.kind === "member" && node.role === "target" ? flow.accessOf(node) : undefined;
    const isEntry = node.kind === "entry" && node.parent?.kind !== "pattern" && flow.modules.keyOf(node) === "result";
    const [holder, result] =
      access?.name === "result" ? [access.object, access.value] : isEntry ? [node.parent, child(node, "value")] : [];
    if (!holder || !result || result.kind === "literal" || isInLog(node, flow)) return [];
    // `reply(id, result=...)` only hands the result on.
    const [link] = holder.kind === "call" ? flow.calls.from(holder) : [];
    if (link) {
      // Unless it is `def reply(id, **fields)`, which spreads them into the response.
      const takesAny = childrenAs(link.callee, "parameter").some(({ operator }) => operator === "rest");
      const spreads = ownNodes(link.callee).filter(
        (one) => takesAny && one.kind === "object" && one.children.some(({ kind }) => kind === "spread"),
      );
      const made = spreads.flatMap((one) => flow.valuesOf(one)).filter((value) => responses.has(value));
      return made.length > 0 ? [{ result, responses: made }] : [];
    }
    const values = flow.valuesOf(holder);
    const isResponse = values.some((value) => responses.has(value)) || sendsWholly(holder);
    return isResponse && !server.tests.ids.sends.some((send) => contains(send, node))
      ? [{ result, responses: values }]
      : [];
  });
}

/** The objects with a `jsonrpc` field, and those that are spread or merged into one. */
export function responseValues({ flow, live, isMessage }: Server): Set<Value> {
  // `{ jsonrpc: answer.jsonrpc }` shows what another server said.
  const isQuoted = (node: Node): boolean => {
    const version = child(
      node.children.find(({ name }) => name === "jsonrpc"),
      "value",
    );
    const source = version && flow.accessOf(version);
    return source?.name === "jsonrpc" && !isMessage(source.object) && flow.modules.constantOf(version) === undefined;
  };
  const objects = flow.nodes.filter(
    (node) =>
      (keysOf(node, flow).includes("jsonrpc") && !isQuoted(node)) ||
      (node.kind === "class" && node.children.some(({ name }) => name === "jsonrpc")),
  );
  const values = new Set(objects.flatMap((object) => flow.valuesOf(object)));
  const merged = [...live].filter(
    (node) => node.kind === "call" && /^(update|assign)$/.test(child(node, "callee")?.name ?? ""),
  );
  for (const holder of [...flow.nodes.filter(({ kind }) => kind === "object"), ...merged]) {
    const parts = holder.children.map((part) =>
      part.kind === "spread" ? child(part, "value") : part.role === "callee" ? child(part, "object") : part,
    );
    const all = [...flow.valuesOf(holder), ...parts.flatMap((part) => flow.valuesOf(part))].filter(
      ({ isOutside }) => !isOutside,
    );
    if (all.some((value) => values.has(value))) for (const value of all) values.add(value);
  }
  return values;
}
