import {
  ancestorsOf,
  calledName,
  child,
  childrenAs,
  contains,
  enclosing,
  type Node,
  statementsOf,
  type Variable,
} from "./tree.ts";

/** Whether a statement never goes on to the next. */
export function alwaysLeaves(node: Node | undefined): boolean {
  if (!node) return false;
  if (node.kind === "block" || node.kind === "case") return alwaysLeaves(childrenAs(node, "statement").at(-1));
  if (node.kind === "if") return alwaysLeaves(child(node, "consequence")) && alwaysLeaves(child(node, "else"));
  const value = node.kind === "statement" ? child(node, "value") : undefined;
  return (
    ["return", "throw", "continue", "break"].includes(node.kind) ||
    (value !== undefined && calledName(value) === "abort")
  );
}

/** Whether a variable has been given a value on every way to a place. */
export function isBoundAt({ definitions }: Variable, place: Node): boolean {
  const holders = definitions.map((name) =>
    enclosing(name, "assign", "loop", "parameter", "specifier", "function", "class"),
  );
  const writes = holders.filter((holder) => holder?.kind === "assign" && child(holder, "value"));
  const isDeclared = (holder: Node | undefined): boolean =>
    holder?.kind === "loop"
      ? contains(child(holder, "body") ?? holder.parent ?? holder, place)
      : holder?.kind !== "assign";
  if (holders.some(isDeclared)) return true;

  const binds = (node: Node | undefined): boolean => {
    if (!node || node.kind === "function" || !writes.some((write) => write && contains(node, write))) return false;
    if (writes.includes(node)) return true;
    const settles = (arm: Node | undefined): boolean => binds(arm) || alwaysLeaves(arm);
    const [first] = node.children;
    if (node.kind === "if" || node.kind === "conditional")
      return binds(child(node, "test")) || (settles(child(node, "consequence")) && settles(child(node, "else")));
    if (node.kind === "switch") {
      const cases = childrenAs(node, "case");
      return cases.some((one) => !child(one, "label")) && cases.every((one) => settles(one) || !statementsOf(one)[0]);
    }
    if (node.kind === "logical" || node.kind === "loop") return binds(first) && first?.role !== "body";
    if (node.operator !== "try") return node.children.some(binds);
    const catches = node.children.filter(({ operator }) => operator === "catch");
    return (
      node.children.some((part) => !catches.includes(part) && binds(part)) &&
      catches.every((one) => settles(one.children.at(-1)))
    );
  };
  return [place, ...ancestorsOf(place)].some((node) => runBefore(node).some(binds));
}

/** The siblings of a node that have run to their end whenever it runs. */
function runBefore(node: Node): Node[] {
  const { parent } = node;
  if (!parent || parent.kind === "class") return [];
  if (parent.kind === "if" || parent.kind === "conditional")
    return node.role === "test" ? [] : childrenAs(parent, "test");
  if (parent.kind === "switch") return childrenAs(parent, "value");
  if (parent.operator === "try")
    return node.operator === undefined ? parent.children.slice(0, 1).filter((body) => body !== node) : [];
  return parent.children.filter(({ end }) => end <= node.start);
}
