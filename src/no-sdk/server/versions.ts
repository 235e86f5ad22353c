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
  positionalArguments,
  receiverOf,
} from "../code/tree.ts";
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
