import type { Program } from "../program/program.ts";
import { type FunctionNode, methodCall, ownDescendants, perNode } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

const KEYED_METHOD = /^(get|set|has|delete|add)$/;

type Lookup = ts.ElementAccessExpression | ts.CallExpression;

function isLookup(node: ts.Node): node is Lookup {
  return (
    ts.isElementAccessExpression(node) || (ts.isCallExpression(node) && KEYED_METHOD.test(methodCall(node)?.name ?? ""))
  );
}

/** Each `store[key]` and `store.get(key)` in a function, and their like. */
export const lookupsIn = perNode((owner: FunctionNode) => ownDescendants(owner, isLookup));

/** Takes a lookup apart, unless it calls a method of the project's own. */
export function keyAt(program: Program, node: ts.Node): { store: ts.Expression; key: ts.Expression } | undefined {
  if (!isLookup(node)) return undefined;
  if (ts.isElementAccessExpression(node)) return { store: node.expression, key: node.argumentExpression };
  const [store, key] = [methodCall(node)?.receiver, node.arguments[0]];
  return store && key && program.calleesOf(node).length === 0 ? { store, key } : undefined;
}
