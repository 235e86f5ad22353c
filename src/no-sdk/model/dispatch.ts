import { DISCOVER } from "../../spec/revision.ts";
import type { Flow } from "../code/flow.ts";
import { child, childrenAs, type Node, ownerOf, ownNodes, positionalArguments, unwrap } from "../code/tree.ts";
import type { Value } from "../code/values.ts";
import { effectOf } from "./effects.ts";
import { FEATURE_METHODS, HANDSHAKE_METHODS, INITIALIZE } from "./methods.ts";

/** A place that singles out one JSON-RPC method. */
export interface Branch {
  readonly method: string;
  /** The expression that spells the method. In `{ initialize() {} }` that is the whole entry. */
  readonly label: Node;
  /** The comparison, case, table entry, registration or decorator. */
  readonly site: Node;
  /** The expressions that hold the incoming method where it is compared or looked up. */
  readonly subjects: readonly Node[];
  /** Empty unless the branch is an entry of a table. */
  readonly handlers: readonly Node[];
}

/** All the branches on the method of one stream of messages. */
export interface Dispatch {
  readonly flow: Flow;
  readonly branches: readonly Branch[];
  readonly isMethod: (node: Node | undefined) => boolean;
  /** It can be nothing else, where `isMethod` says that it may be the method. */
  readonly isOnlyMethod: (node: Node | undefined) => boolean;
  /** Also true of a record that the project makes from the message. */
  readonly isMessage: (node: Node | undefined) => boolean;
  readonly isParams: (node: Node | undefined) => boolean;
  readonly isId: (node: Node | undefined) => boolean;
  /** The keys that lead from a message's `params` to a value. */
  readonly pathInParams: (value: Value) => string[] | undefined;
}

/** Dispatchers that take both a handshake, of either era, and a method that only MCP has. */
export function findDispatches(flow: Flow, isHelper: (node: Node) => boolean): Dispatch[] {
  const candidates = branchesIn(flow, isHelper);
  const valuesOf = ({ subjects }: Branch): Value[] => subjects.flatMap((subject) => flow.valuesOf(subject));
  let groups: Set<Value>[] = [];
  for (const branch of candidates.filter(({ method }) => FEATURE_METHODS.has(method))) {
    const values = valuesOf(branch);
    const joined = groups.filter((group) => values.some((value) => group.has(value)));
    groups = [
      ...groups.filter((group) => !joined.includes(group)),
      new Set([...values, ...joined.flatMap((group) => [...group])]),
    ];
  }
  const isIn = (group: Set<Value>, branch: Branch): boolean => valuesOf(branch).some((value) => group.has(value));
  const opens = ({ method }: Branch): boolean => method === INITIALIZE || method === DISCOVER;
  const servers = groups.filter((group) => candidates.some((branch) => opens(branch) && isIn(group, branch)));
  // A hook that parses the body for itself, such as Flask's `before_request`, sees the same messages.
  const strays = servers.length === 1 ? candidates.filter(({ method }) => HANDSHAKE_METHODS.includes(method)) : [];
  return servers.map((group) => {
    const files = new Set([...group].map(({ origin }) => origin.file));
    const nearby = strays.flatMap(valuesOf).filter(({ key, origin }) => key === "method" && files.has(origin.file));
    const methods = new Set([...group, ...nearby]);
    return describe(
      flow,
      methods,
      candidates.filter((branch) => isIn(methods, branch)),
    );
  });
}

/** What code before an SDK sees of the messages: whatever is called `method`, or is compared with one. */
export function findInspection(flow: Flow, isHelper: (node: Node) => boolean): Dispatch {
  const candidates = branchesIn(flow, isHelper);
  const handsOn = (site: Node): boolean =>
    ownNodes(ownerOf(site)).some((node) => node.kind === "call" && effectOf(node, flow) === "hand-on");
  const compared = candidates
    .filter(({ method, site }) => FEATURE_METHODS.has(method) || (method === INITIALIZE && handsOn(site)))
    .flatMap(({ subjects }) => subjects.flatMap((subject) => flow.valuesOf(subject)));
  const named = flow.nodes.flatMap((node) => flow.valuesOf(node)).filter(({ key }) => key === "method");
  const methods = new Set([...compared, ...named].filter(({ isOutside }) => isOutside));
  const isOnMethod = ({ subjects }: Branch): boolean =>
    subjects.some((subject) => flow.valuesOf(subject).some((value) => methods.has(value)));
  return describe(flow, methods, candidates.filter(isOnMethod));
}

function branchesIn(flow: Flow, isHelper: (node: Node) => boolean): Branch[] {
  return [...flow.nodes.flatMap((node) => testsAt(node, flow)), ...tableEntries(flow)].filter(
    ({ site }) => !isHelper(site),
  );
}

function describe(flow: Flow, methods: ReadonlySet<Value>, branches: readonly Branch[]): Dispatch {
  const messages = new Set([...methods].flatMap(({ key, parent }) => (key === "method" && parent ? [parent] : [])));
  const isField =
    (name: string) =>
    ({ key, parent }: Value): boolean =>
      key === name && parent !== undefined && messages.has(parent);
  const isRecord = (value: Value): boolean =>
    !value.isOutside &&
    value.valuesIn("method").some((one) => methods.has(one)) &&
    value.valuesIn("params").some(isField("params"));
  const only =
    (test: (value: Value) => boolean) =>
    (node: Node | undefined): boolean => {
      const values = flow.valuesOf(node);
      return values.some(test) && values.every((value) => test(value) || !value.isOutside);
    };
  const pathInParams = (value: Value): string[] | undefined => {
    if (isField("params")(value)) return [];
    const above = value.parent && pathInParams(value.parent);
    return above && [...above, value.key ?? ""];
  };
  return {
    flow,
    branches: branches.toSorted((a, b) => a.label.start - b.label.start),
    isMethod: (node) => flow.valuesOf(node).some((value) => methods.has(value)),
    isOnlyMethod: only((value) => methods.has(value)),
    isMessage: only((value) => messages.has(value) || isRecord(value)),
    isParams: only(isField("params")),
    isId: (node) => flow.valuesOf(node).some(isField("id")),
    pathInParams,
  };
}

function testsAt(node: Node, flow: Flow): Branch[] {
  const test = (site: Node, subject: Node | undefined, labels: readonly (Node | undefined)[]): Branch[] =>
    labels.flatMap((label) => {
      const method = label?.kind === "entry" ? undefined : flow.modules.constantOf(label);
      return label && subject && typeof method === "string"
        ? [{ method, label, site, subjects: [subject], handlers: [] }]
        : [];
    });
  if (node.kind === "case") return test(node, child(node.parent, "value"), childrenAs(node, "label"));
  if (node.kind === "compare" && node.operator?.endsWith("=")) {
    const [left, right] = node.children;
    return [...test(node, left, [right]), ...test(node, right, [left])];
  }
  const access = node.kind === "member" ? undefined : flow.accessOf(node);
  return access?.kind === "test" ? test(node, access.key, flow.modules.itemsOf(access.object) ?? []) : [];
}

/** Functions that are filed under a constant, and later looked up by a key that is only known at run time. */
function tableEntries(flow: Flow): Branch[] {
  const lookups = new Map<Node, Node[]>();
  for (const node of flow.nodes) {
    const { kind, key, name } = flow.accessOf(node) ?? {};
    if (kind !== "read" || !key || name !== undefined) continue;
    for (const fn of flow.functionsOf(node)) lookups.set(fn, [...(lookups.get(fn) ?? []), key]);
  }
  const entry = (site: Node, label: Node | undefined, functions: readonly Node[]): Branch[] => {
    const handlers = functions.filter((fn) => lookups.has(fn));
    const method =
      handlers.length === 0 ? undefined : label?.kind === "entry" ? label.name : flow.modules.constantOf(label);
    const subjects = [...new Set(handlers.flatMap((fn) => lookups.get(fn) ?? []))];
    return label && typeof method === "string" ? [{ method, label, site, subjects, handlers }] : [];
  };
  return flow.nodes.flatMap((node) => {
    if (node.kind === "entry") return entry(node, child(node, "key") ?? node, flow.functionsOf(child(node, "value")));
    if (node.kind === "assign")
      return entry(node, child(child(node, "target"), "key"), flow.functionsOf(child(node, "value")));
    const [first, ...rest] =
      node.kind === "array" ? node.children : node.kind === "call" ? positionalArguments(node) : [];
    const handler = node.role === "decorator" ? node.parent : rest.at(-1);
    return first && handler ? entry(node, unwrap(first), flow.functionsOf(handler)) : [];
  });
}
