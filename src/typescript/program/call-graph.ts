import type { Program } from "./program.ts";
import {
  type CallNode,
  enclosingFunction,
  type FunctionNode,
  isFunctionNode,
  ownDescendants,
  perNode,
} from "./syntax.ts";
import { ts } from "./ts.ts";

export function isCall(node: ts.Node): node is CallNode {
  return ts.isCallExpression(node) || ts.isNewExpression(node);
}

/** The calls that some code makes itself, without those of the functions that it defines. */
export const callsIn = perNode((code: ts.Node): readonly CallNode[] => ownDescendants(code, isCall));

/** The project's functions that may run while some code does. Callbacks that a library calls are not among them. */
export function functionsRunBy(program: Program, roots: Iterable<ts.Node>): Set<FunctionNode> {
  const reached = new Set<ts.Node>(roots);
  for (const node of reached) {
    for (const call of callsIn(node)) for (const callee of program.calleesOf(call)) reached.add(callee);
  }
  return new Set([...reached].filter(isFunctionNode));
}

/** The functions that may be running when a node is reached: its own, that one's callers, and so on. */
export function functionsLeadingTo(program: Program, nodes: readonly ts.Node[]): Set<FunctionNode> {
  const leading = new Set(nodes.flatMap((node) => enclosingFunction(node) ?? []));
  for (const callee of leading) {
    for (const caller of program.callersOf(callee).flatMap((call) => enclosingFunction(call) ?? []))
      leading.add(caller);
  }
  return leading;
}
