import { type CallNode, type FunctionNode, parametersOf } from "./syntax.ts";
import { ts } from "./ts.ts";

/** How a function was reached, innermost call first. One `request(method, path)` serves both reads and writes. */
export interface Frame {
  readonly call: CallNode;
  readonly callee: FunctionNode;
  readonly outer: Frame | undefined;
}

/** What a parameter was given on the way here, and where that is to be read. Undefined if the way does not show it. */
export function argumentFor(
  parameter: ts.ParameterDeclaration,
  frame: Frame | undefined,
): { given: ts.Expression | undefined; at: Frame | undefined } | undefined {
  let entered = frame;
  while (entered && entered.callee !== parameter.parent) entered = entered.outer;
  const passed = entered?.call.arguments;
  if (!entered || !passed || passed.some(ts.isSpreadElement)) return undefined;
  // The arguments of `items.map(callback)` are not the callback's.
  if (passed.some((argument) => argument === entered.callee)) return undefined;
  const given = passed[parametersOf(entered.callee).indexOf(parameter)];
  return given ? { given, at: entered.outer } : { given: parameter.initializer, at: entered };
}
