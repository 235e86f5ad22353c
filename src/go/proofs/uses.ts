import type { Analysis } from "../model/analysis.ts";
import { isAssignment, isWrapper } from "../program/flow.ts";
import {
  assignmentTo,
  callAround,
  callOf,
  functionAround,
  type Node,
  operatorOf,
  selectorOn,
  sidesOf,
} from "../program/syntax.ts";
import { effectsIn } from "./only-logs.ts";

/** What becomes of a value at one place. "kept" outlasts the request, and "escapes" is anything that is not followed. */
export type Use = "followed" | "kept" | "escapes";

/** Judges one step. The flow takes the value on to the next, which is judged in its turn. */
export function useOf(analysis: Analysis, holder: Node): Use {
  const { flow, types, program } = analysis;
  const parent = holder.parent?.type === "expression_list" ? holder.parent.parent : holder.parent;
  if (
    !parent ||
    holder.role === "name" ||
    holder.role === "type" ||
    assignmentTo(holder) ||
    holder.parent?.role === "alias"
  )
    return "followed";
  if (holder.role === "index" || holder.role === "key") return "kept";
  if (holder.type === "field_declaration" || isWrapper(parent) || parent.type === "expression_statement")
    return "followed";
  if (parent.type === "binary_expression" && parent.children.some(({ type }) => type === "nil")) return "followed";

  const selector = selectorOn(holder);
  if (selector && types.membersAt(selector).length > 0) return "followed";
  const call = selector ? callOf(selector) : callAround(holder);
  if (call) {
    const effect = flow.effectOf(call);
    if (effect === "pure" || effect === "log" || flow.calleesOf(call).length > 0) return "followed";
    return /^(sync\.Map\.|builtin\.delete)/.test(types.nameOf(call.field("function"))) ? "kept" : "escapes";
  }
  if (isAssignment(parent)) {
    const { targets, values } = sidesOf(parent);
    const isLocal = (target: Node): boolean => target.text === "_" || program.source(target.file).locals.has(target);
    const filled = targets.length === values.length ? targets.filter((_, index) => values[index] === holder) : targets;
    return filled.every(isLocal) ? "followed" : "kept";
  }
  const owner = parent.type === "return_statement" ? functionAround(parent) : undefined;
  return owner && isOnlyCalled(analysis, owner) ? "followed" : "escapes";
}

/** Whether the project calls this function, and never hands it to code that is not followed. */
export function isOnlyCalled({ flow }: Analysis, owner: Node): boolean {
  const isHandedOn = (holder: Node): boolean => {
    const call = callAround(holder);
    return holder.parent?.type === "literal_element" || (call !== undefined && flow.calleesOf(call).length === 0);
  };
  return flow.callsTo(owner).length > 0 && !flow.holdersOf(owner).some(isHandedOn);
}

/** The `if` whose condition this is a part of. */
export function ifTesting(node: Node): Node | undefined {
  if (node.role === "condition") return node.parent?.type === "if_statement" ? node.parent : undefined;
  return node.parent && /^(binary|unary|parenthesized)_expression$/.test(node.parent.type)
    ? ifTesting(node.parent)
    : undefined;
}

export const branchesOf = (test: Node): Node[] => [...test.fields("consequence"), ...test.fields("alternative")];

export const JUMPS = ["return_statement", "break_statement", "continue_statement"];

/** The first place where a value does more than end up in a log. `isHarmless` knows further uses. */
export function unloggedUse(
  analysis: Analysis,
  value: Node,
  isHarmless: (holder: Node) => boolean = () => false,
): Node | undefined {
  const holders = analysis.flow.holdersOf(value);
  const decidesOnlyLogs = (holder: Node): boolean => {
    const test = ifTesting(holder);
    if (!test || branchesOf(test).some((branch) => branch.descendants(...JUMPS).length > 0)) return false;
    // A variable that holds the value anyway has its own uses judged.
    const holdsValue = (target: Node): boolean => target.type === "identifier" && holders.includes(target);
    return effectsIn(analysis, branchesOf(test), holdsValue).length === 0;
  };
  const unlogged = holders.filter(
    (holder) =>
      isCutBlindly(holder) ||
      (useOf(analysis, holder) !== "followed" && !decidesOnlyLogs(holder) && !isHarmless(holder)),
  );
  return unlogged.find((holder) => useOf(analysis, holder) === "kept") ?? unlogged[0];
}

/** `id[:8]` panics if the text is empty, unless its length was asked first. */
function isCutBlindly({ parent, role, text }: Node): boolean {
  const isCut = role === "operand" && parent?.type === "slice_expression" && parent.children.length > 1;
  return isCut && !functionAround(parent)?.text.includes(`len(${text})`);
}

/** The other side of `==` or `!=`, or the values of the cases of a switch. */
export function comparedWith(node: Node): Node[] {
  const { parent } = node;
  if (parent?.type === "binary_expression" && /^[!=]=$/.test(operatorOf(parent)))
    return parent.children.filter((side) => side !== node);
  if (parent?.type === "expression_switch_statement")
    return parent.children.flatMap((each) => (each.type === "expression_case" && each.field("value")?.children) || []);
  return parent?.parent?.type === "expression_case" ? (parent.parent.parent?.fields("value") ?? []) : [];
}
