import type { Analysis } from "../model/analysis.ts";
import { bare, functionAround, type Node, operatorOf, rootOf, sidesOf, valueGivenTo } from "../program/syntax.ts";

const WRITES = /^(assignment|inc|dec)_statement$/;

/** Says that a call or a target of an assignment is harmless here, for a reason that the caller knows. */
export type Excuse = (node: Node) => boolean;

/**
 * Whatever in this code, or in what it calls, may do more than compute and log. Without any, the code can be skipped or
 * run twice.
 */
export function effectsIn(
  analysis: Analysis,
  code: readonly Node[],
  isExcused: Excuse = () => false,
  seen = new Set<Node>(),
): Node[] {
  return code
    .flatMap((each) => each.descendants())
    .flatMap((node) => {
      if (node.type === "send_statement" || node.type === "goto_statement") return node;
      if (node.type === "unary_expression" && operatorOf(node) === "<-") return node;
      if (WRITES.test(node.type)) {
        const targets = node.type === "assignment_statement" ? sidesOf(node).targets : node.children;
        return targets.every((target) => isOwn(analysis, target, code) || isExcused(target)) ? [] : node;
      }
      if (node.type !== "call_expression" || isExcused(node)) return [];
      const effect = analysis.flow.effectOf(node);
      if (effect === "pure" || effect === "log") return [];
      const callees = analysis.flow.calleesOf(node);
      const unseen = callees.filter((callee) => !seen.has(callee) && seen.add(callee));
      return callees.length > 0 ? effectsIn(analysis, unseen, undefined, seen) : node;
    });
}

/** A variable of this code, or a direct part of an object that it has just made. */
function isOwn({ program, types }: Analysis, target: Node, code: readonly Node[]): boolean {
  if (target.text === "_") return true;
  const root = rootOf(target);
  const [declaration] = program.declarationsOf(root);
  if (!declaration || !functionAround(declaration) || !code.some((each) => each.contains(declaration))) return false;
  if (root === target) return true;
  const value = target.field("operand") === root ? valueGivenTo(declaration) : undefined;
  return (
    value !== undefined &&
    (bare(value).type === "composite_literal" || types.nameOf(value.field("function")) === "builtin.make")
  );
}

/** The same for the functions that an expression may hold. One that holds none of the project's may do anything. */
export function effectsOfHook(analysis: Analysis, hook: Node): Node[] {
  const functions = analysis.flow.functionsAt(hook);
  return functions.length > 0 ? effectsIn(analysis, functions) : [hook];
}
