import { isFunctionNode, methodCall, outermost } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { type Code, code, joined } from "../../../src/typescript/writer/code.ts";
import type { CodeWriter } from "../../../src/typescript/writer/code-writer.ts";
import { methodCalledOn } from "../../../src/typescript/proofs/factory-plan.ts";

/** The statement that does nothing but make a call, and perhaps wait for it or catch its failure. */
export function statementOfCall(call: ts.CallExpression): ts.ExpressionStatement | undefined {
  let node: ts.Expression = outermost(methodCalledOn(call, "catch") ?? call);
  while (ts.isAwaitExpression(node.parent) || ts.isVoidExpression(node.parent) || ts.isYieldExpression(node.parent)) {
    node = outermost(node.parent);
  }
  return ts.isExpressionStatement(node.parent) ? node.parent : undefined;
}

/** Puts a call that returns at once in the place of `connect`, which returned a promise. */
export function replaceConnect(writer: CodeWriter, connect: ts.CallExpression, call: Code): void {
  const statement = statementOfCall(connect);
  if (statement) writer.replace(statement.expression, call);
  else writer.replace(connect, code`Promise.resolve(void ${call})`);
}

export function objectOf(members: readonly Code[]): Code {
  return code`{ ${joined(members, ", ")} }`;
}

/** `name: value`, or `name` where that says the same. */
export function member(name: string, value: ts.Node): Code {
  return ts.isIdentifier(value) && value.text === name ? value : code`${name}: ${value}`;
}

/** The callback of `res.on("close", callback)` that a node is in. */
export function closeListenerAround(
  node: ts.Node,
): { callback: ts.Node; statement: ts.ExpressionStatement } | undefined {
  const callback = ts.findAncestor(node, isFunctionNode);
  const call = callback?.parent;
  if (
    !callback ||
    !call ||
    !ts.isCallExpression(call) ||
    !/^(on|once|addEventListener)$/.test(methodCall(call)?.name ?? "")
  )
    return undefined;
  return ts.isExpressionStatement(call.parent) ? { callback, statement: call.parent } : undefined;
}
