import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import { assignedTo, decoratorsOf, ownNodes, unwrap } from "../../../src/python/program/syntax.ts";

/**
 * Every expression that a value may come from, through variables, choices and the project's functions.
 * Unlike the flow of values it leaves nothing out: what cannot be followed is its own origin.
 */
export function originsOf(program: Program, expression: Node, seen = new Set<Node>()): Node[] {
  const node = unwrap(expression);
  if (seen.has(node)) return [];
  seen.add(node);
  const follow = (parts: readonly (Node | undefined)[]): Node[] =>
    parts.length > 0 && parts.every((part) => part !== undefined)
      ? parts.flatMap((part) => originsOf(program, part, seen))
      : [node];
  if (node.type === "conditional_expression") return follow([node.children[0], node.children[2]]);
  if (node.type === "identifier") return follow(program.definitionsOf(node).map(assignedTo));
  const callee = node.type === "call" ? node.field("function") : undefined;
  const definitions = callee ? program.definitionsOf(callee).map(({ parent }) => parent) : [];
  const isPlain = (fn: Node | undefined): fn is Node =>
    fn?.type === "function_definition" && decoratorsOf(fn).every(({ text }) => /^(static|class)method$/.test(text));
  return definitions.length > 0 && definitions.every(isPlain) ? follow(definitions.flatMap(returnedBy)) : [node];
}

/** The expressions after each `return`, with undefined for a bare one. */
export function returnedBy(fn: Node): (Node | undefined)[] {
  return fn.type === "lambda"
    ? [fn.field("body")]
    : ownNodes(fn, "return_statement").map(({ children }) => children[0]);
}

/** Whether all that a function returns is of a kind. */
export function returnsOnly(program: Program, fn: Node, isOfKind: (origin: Node) => boolean): boolean {
  return returnedBy(fn).every((value) => value !== undefined && originsOf(program, value).every(isOfKind));
}
