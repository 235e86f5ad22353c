import { isLogging } from "../../../src/python/model/uses.ts";
import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import { argumentsOf, bodyOf, decoratorsOf } from "../../../src/python/program/syntax.ts";

const ATOMS = /^(identifier|integer|float|true|false|none|string_\w+|escape_sequence|type_conversion)$/;
const GROUPS =
  /^((concatenated_)?string|interpolation|dictionary|pair|list|tuple|keyword_argument|await|parenthesized_expression)$/;
const QUIET_CALLS = /^(builtins\.(str|repr)|json\.dumps|traceback\.(format|print)_exc)$/;

function isQuiet(program: Program, node: Node): boolean {
  const all = (nodes: readonly Node[]): boolean => nodes.every((part) => isQuiet(program, part));
  switch (node.type) {
    case "pass_statement":
      return true;
    case "block":
    case "return_statement":
    case "expression_statement":
    case "else_clause":
    case "finally_clause":
      return all(node.children);
    case "assignment":
      return all(node.children.filter(({ role }) => role !== "type"));
    case "except_clause":
      return all(node.children.slice(-1));
    case "try_statement": {
      const catchesAll = node.children.some(
        ({ type, text }) => type === "except_clause" && /^except\s*((Base)?Exception\b[^:,]*)?:/.test(text),
      );
      return all(node.children.slice(catchesAll ? 1 : 0));
    }
    case "call":
      return (
        (isLogging(program, node) || program.is(node.field("function"), QUIET_CALLS)) && all(argumentsOf(node).all)
      );
  }
  return ATOMS.test(node.type) || (GROUPS.test(node.type) && all(node.children));
}

/** Whether a client could get an exception's text from a handler. It cannot if the handler catches or risks none. */
export function mayRaise(program: Program, fn: Node): boolean {
  return fn.type === "lambda" || decoratorsOf(fn).length > 1 || !bodyOf(fn).every((node) => isQuiet(program, node));
}
