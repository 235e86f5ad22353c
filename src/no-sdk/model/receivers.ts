import { argumentFor } from "../code/calls.ts";
import { ancestorsOf, child, contains, type Node, nodesIn, ownerOf, receiverOf } from "../code/tree.ts";
import type { Dispatch } from "./dispatch.ts";

/** A place where messages enter the project's own code. */
export interface Receiver {
  /** The expression or parameter that first holds a message: `JSON.parse(line)`, `req.body`. */
  readonly origin: Node;
  /** Where the same function looks at the method, or hands the message on. */
  readonly uses: readonly Node[];
}

/** Follows the method back from some branches, through variables and callers. */
export function findReceivers(dispatch: Dispatch, isWanted: (method: string) => boolean): Receiver[] {
  const { flow, isMessage, isMethod } = dispatch;
  const origins = new Set<Node>();
  const handovers = new Set(dispatch.branches.flatMap(({ subjects }) => subjects));
  // `method not in HANDLERS`
  for (const node of flow.nodes) {
    const access = flow.accessOf(node);
    if (access?.kind === "test" && access.key && isMethod(access.key)) handovers.add(access.key);
  }
  const seen = new Set<Node>();
  const holdsMessages = (node: Node): boolean =>
    flow.valuesOf(node).some((list) => list.origin.kind === "array" && list.origin.children.some(isMessage));

  const trace = (expression: Node | undefined): void => {
    if (!expression || seen.has(expression)) return;
    seen.add(expression);
    const inside = nodesIn(expression, ({ kind }) => kind !== "function").filter(
      (node) => isMessage(node) || isMethod(node) || holdsMessages(node),
    );
    const names = inside.filter(({ variable }) => variable);
    const source = inside.find(isMessage) ?? inside[0];
    if (names.length === 0 && source) origins.add(source);
    for (const definition of names.flatMap(({ variable }) => variable?.definitions ?? [])) {
      const holder = ancestorsOf(definition).find(
        ({ kind }) => kind === "assign" || kind === "parameter" || kind === "loop",
      );
      if (holder?.kind === "parameter") traceParameter(holder);
      else trace(child(holder, "value"));
    }
  };
  const traceParameter = (parameter: Node): void => {
    const links = flow.calls.to(ownerOf(parameter));
    if (links.length === 0) origins.add(parameter);
    for (const link of links) {
      const given = argumentFor(link, parameter) ?? receiverOf(link.call);
      if (given) handovers.add(given);
      trace(given);
    }
  };
  for (const { method, subjects } of dispatch.branches) if (isWanted(method)) subjects.forEach(trace);
  const owners = new Set([...origins].map(ownerOf));
  for (const { subjects } of dispatch.branches) subjects.forEach(trace);

  // `req.body.method` and `req.body.params` in one function are one message.
  const firsts = new Map<Node, Node>();
  for (const origin of [...origins].toSorted((a, b) => a.start - b.start))
    if (owners.has(ownerOf(origin)) && !firsts.has(ownerOf(origin))) firsts.set(ownerOf(origin), origin);
  return [...firsts].map(([owner, origin]) => ({
    origin,
    uses: [...handovers].filter((use) => contains(owner, use) && use.end >= origin.end),
  }));
}

/** The code that runs once for each message: the loop that reads it, or else its function. */
export function rootOf({ origin }: Receiver): Node {
  const owner = ownerOf(origin);
  return ancestorsOf(origin).find((node) => node.kind === "loop" && contains(owner, node)) ?? owner;
}
