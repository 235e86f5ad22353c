import { REVISION, VERSION_HEADER } from "../../spec/revision.ts";
import type { Flow } from "../code/flow.ts";
import {
  ancestorsOf,
  calledName,
  child,
  childrenAs,
  entriesOf,
  type Node,
  nodesIn,
  outermost,
  ownerOf,
  positionalArguments,
  receiverOf,
} from "../code/tree.ts";
import type { Dispatch } from "../model/dispatch.ts";
import { isInLog } from "../model/effects.ts";
import { isInjectedHeader, namesHeader } from "../model/session-ids.ts";

/** A test of the server's own that would turn away the version header of a modern request. */
export interface VersionCheck {
  readonly test: Node;
  readonly version: Node;
  /** What the test comes to for a version that the server accepts. Undefined if that cannot be told. */
  readonly accepts: boolean | undefined;
}

export function findVersionChecks(flow: Flow, isHelper: (node: Node) => boolean): VersionCheck[] {
  const { modules } = flow;
  const namesVersion = (node: Node | undefined): boolean => namesHeader(modules.constantOf(node), VERSION_HEADER);
  const reads = flow.nodes.filter(
    (node) =>
      !isHelper(node) &&
      (node.kind === "parameter"
        ? isInjectedHeader(node, flow, VERSION_HEADER)
        : node.kind === "call"
          ? positionalArguments(node).some(namesVersion) && outermost(node).parent?.kind !== "statement"
          : node.kind === "member" && node.role !== "target" && namesVersion(child(node, "key"))),
  );
  const patterns = flow.nodes.filter(
    (node) => node.parent?.kind === "pattern" && namesHeader(node.name, VERSION_HEADER),
  );
  const values = new Set(
    [...reads, ...patterns.map((entry) => child(entry, "target"))].flatMap((read) => flow.valuesOf(read)),
  );
  const isVersion = (node: Node | undefined): node is Node => flow.valuesOf(node).some((value) => values.has(value));
  const knowsRevision = (node: Node): boolean =>
    (modules.itemsOf(node) ?? [node]).some((item) => modules.constantOf(item) === REVISION);

  return (values.size > 0 ? flow.nodes : []).flatMap((test): VersionCheck[] => {
    if (isHelper(test) || isInLog(test, flow)) return [];
    const access = flow.accessOf(test);
    if (access?.kind === "test") {
      const isCheck = isVersion(access.key) && !knowsRevision(access.object);
      return isCheck && access.key ? [{ test, version: access.key, accepts: test.operator !== "not in" }] : [];
    }
    if (test.kind === "compare") {
      const version = test.children.find(isVersion);
      const other = test.children.find((side) => side !== version);
      const constant = modules.constantOf(other);
      const isCheck = version && other && constant !== null && constant !== "" && !knowsRevision(other);
      return isCheck ? [{ test, version, accepts: test.operator === "==" }] : [];
    }
    const version = /^(indexOf|test|match|fullmatch|startsWith|startswith)$/.test(calledName(test))
      ? [...positionalArguments(test), receiverOf(test)].find(isVersion)
      : undefined;
    const isTested = [test, ...ancestorsOf(test)].some(({ role }) => role === "test");
    return version && isTested && !knowsRevision(receiverOf(test) ?? test)
      ? [{ test, version, accepts: undefined }]
      : [];
  });
}

/** The schema or model of a message's params, if it keeps only the fields that it lists, and `_meta` is not one. */
export function findMetaFilter(flow: Flow): Node | undefined {
  const keepsAll = (schema: Node): boolean =>
    nodesIn(schema).some(
      (node) =>
        /^(passthrough|loose(Object)?|catchall|allow)$/.test(String(node.name ?? node.value)) ||
        (node.kind === "entry" && node.name === "_meta" && !nodesIn(node).some((one) => calledName(one) === "object")),
    );
  for (const node of flow.nodes) {
    const isSchema = node.kind === "object" && calledName(node.parent ?? node) === "object";
    const fields = node.kind === "class" ? childrenAs(node, "member") : isSchema ? entriesOf(node) : [];
    const params = fields.find(({ name }) => name === "params");
    const declared = child(params, isSchema ? "value" : "type");
    if (!params || !declared || !fields.some(({ name }) => name === "method")) continue;
    const parts = nodesIn(declared).flatMap((part) => (part.kind === "name" ? [flow.modules.definitionOf(part)] : []));
    const filters = isSchema
      ? [declared, ...parts].filter((part) => nodesIn(part).some((one) => calledName(one) === "object"))
      : parts.filter((part) => childrenAs(part, "base").some(({ name }) => name === "BaseModel"));
    if (filters.some((filter) => !keepsAll(filter))) return params;
  }
  return undefined;
}

/** Code that goes through the keys of a message's params, and so would meet `_meta` among them. */
export function findKeyListing({ flow, isParams }: Dispatch, live: ReadonlySet<Node>): Node | undefined {
  const listed = (node: Node): Node | undefined => {
    if (node.kind === "loop") return child(node, "value");
    if (!/^(keys|entries|items|set|sorted|list|len)$/.test(calledName(node))) return undefined;
    const [first, second] = positionalArguments(node);
    return second ? undefined : (first ?? receiverOf(node));
  };
  const isTested = (node: Node): boolean =>
    node.kind === "loop"
      ? nodesIn(node).some(({ kind }) => kind === "throw" || kind === "return")
      : [node, ...ancestorsOf(node)].some(
          (above) => above.role === "test" || (above.kind === "assign" && isTestedLater(child(above, "target"))),
        );
  const isTestedLater = (target: Node | undefined): boolean =>
    target?.variable?.reads.some((read) => [read, ...ancestorsOf(read)].some(({ role }) => role === "test")) ?? false;
  const knowsMeta = (node: Node): boolean => nodesIn(ownerOf(node)).some(({ value }) => value === "_meta");
  return [...live].find((node) => isParams(listed(node)) && !isInLog(node, flow) && isTested(node) && !knowsMeta(node));
}

/** A test that picks a session's version out as one of the latest, among which 2026-07-28 would not be. */
export function findVersionChoice({ flow, pathInParams }: Dispatch, live: ReadonlySet<Node>): Node | undefined {
  const { modules } = flow;
  const isVersion = (node: Node | undefined): boolean =>
    flow.valuesOf(node).some((value) => pathInParams(value)?.join() === "protocolVersion");
  const picksLatest = (node: Node | undefined): boolean => {
    const named = (node ? (modules.itemsOf(node) ?? [node]) : []).map((item) => String(modules.constantOf(item)));
    return named.some((version) => /^2025-(06|11)-/.test(version)) && !named.includes(REVISION);
  };
  return [...live].find((test) => {
    const access = flow.accessOf(test);
    const sides = access?.kind === "test" ? [access.key, access.object] : test.kind === "compare" ? test.children : [];
    return sides.some(isVersion) && sides.some(picksLatest) && !isInLog(test, flow);
  });
}
