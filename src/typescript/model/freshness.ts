import { instrumenterOf } from "../../spec/npm-sdks.ts";
import { isCall } from "../program/call-graph.ts";
import { thisContainer } from "../program/flow/classes.ts";
import type { Program } from "../program/program.ts";
import { type Binding, writesOf } from "../program/scopes.ts";
import {
  argumentTakerOf,
  enclosingFunction,
  type FunctionNode,
  isAccess,
  isAssignment,
  isFunctionNode,
  outermost,
  parametersOf,
  returnedExpressions,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

/** Whether what an expression holds was constructed while `running` ran, and not kept from before. */
export function isBuiltWithin(program: Program, expression: ts.Node, running: ReadonlySet<FunctionNode>): boolean {
  const seen = new Set<ts.Node>();
  const runs = (node: ts.Node): boolean => {
    const owner = enclosingFunction(node);
    return owner !== undefined && running.has(owner);
  };

  const variableIsFresh = (binding: Binding): boolean => {
    const { declaration } = binding;
    if (!runs(declaration)) return false;
    const root = ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
    if (ts.isParameter(root) && isFunctionNode(root.parent)) {
      const position = parametersOf(root.parent).indexOf(root);
      const passed = program
        .callersOf(argumentTakerOf(root.parent))
        .filter(runs)
        .map((call) => call.arguments?.[position]);
      return passed.length > 0 && passed.every((argument) => argument && isFresh(argument));
    }
    const assigned = writesOf(binding)
      .map((name) => outermost(name).parent)
      .filter(isAssignment)
      .map(({ right }) => right);
    const given = [...(ts.isVariableDeclaration(root) && root.initializer ? [root.initializer] : []), ...assigned];
    const isMemberFresh = root === declaration || program.sourcesOf(declaration.name ?? declaration).every(isFresh);
    // A route fills one variable from its session map or with something new, and connects only the new one.
    return given.some(isFresh) && isMemberFresh;
  };

  const thisIsFresh = (node: ts.Node): boolean => {
    const method = thisContainer(node);
    if (!method || !isFunctionNode(method) || ts.isConstructorDeclaration(method)) return true;
    const receivers = program
      .callersOf(method)
      .filter(runs)
      .map((call) => unwrap(call.expression))
      .filter(isAccess);
    return receivers.length > 0 && receivers.every((callee) => isFresh(callee.expression));
  };

  const isFresh = (start: ts.Node): boolean => {
    const node = ts.isExpression(start) ? unwrap(start) : start;
    if (seen.has(node)) return true;
    seen.add(node);
    if (ts.isAwaitExpression(node) || ts.isYieldExpression(node)) return !!node.expression && isFresh(node.expression);
    if (isAssignment(node)) return node.operatorToken.kind === ts.SyntaxKind.EqualsToken && isFresh(node.right);
    if (ts.isBinaryExpression(node)) return isFresh(node.left) && isFresh(node.right);
    if (ts.isConditionalExpression(node)) return isFresh(node.whenTrue) && isFresh(node.whenFalse);
    if (ts.isNewExpression(node) || ts.isObjectLiteralExpression(node)) return runs(node) || isFieldInitializer(node);
    if (node.kind === ts.SyntaxKind.ThisKeyword) return thisIsFresh(node);
    if (isCall(node)) {
      const [first] = node.arguments ?? [];
      const helper = program.helperOf(node.expression);
      if (helper) return helper === "copyOf" ? runs(node) : !!first && isFresh(first);
      if (program.externalsOf(node.expression).some(instrumenterOf)) return !!first && isFresh(first);
      const results = program.calleesOf(node).flatMap(returnedExpressions);
      return results.length > 0 && results.every(isFresh);
    }
    if (isAccess(node) && !program.valuesOf(node.expression).some(({ kind }) => kind === "module")) {
      const sources = program
        .sourcesOf(node)
        .flatMap((source) => (isFunctionNode(source) ? returnedExpressions(source) : source));
      const holdsServer = (source: ts.Node): boolean => program.sdkValuesOf(source, "server", "protocol").length > 0;
      return isFresh(node.expression) && sources.filter(holdsServer).every(isFresh);
    }
    const binding = program.definitionOf(node);
    return binding !== undefined && variableIsFresh(binding);
  };
  return isFresh(expression);
}

/** It runs whenever its class is constructed, and the caller has asked that of the instance. */
function isFieldInitializer(node: ts.Node): boolean {
  const container = thisContainer(node);
  return (
    !!container &&
    ts.isPropertyDeclaration(container) &&
    !(ts.getCombinedModifierFlags(container) & ts.ModifierFlags.Static)
  );
}
