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
  return new Freshness(program, running).isFresh(expression);
}

/** Follows one value back to where it is made. */
class Freshness {
  readonly #program: Program;
  readonly #running: ReadonlySet<FunctionNode>;
  readonly #seen = new Set<ts.Node>();

  constructor(program: Program, running: ReadonlySet<FunctionNode>) {
    this.#program = program;
    this.#running = running;
  }

  #runs(node: ts.Node): boolean {
    const owner = enclosingFunction(node);
    return owner !== undefined && this.#running.has(owner);
  }

  #variableIsFresh(binding: Binding): boolean {
    const { declaration } = binding;
    if (!this.#runs(declaration)) return false;
    const root = ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
    if (ts.isParameter(root) && isFunctionNode(root.parent)) {
      const position = parametersOf(root.parent).indexOf(root);
      const passed = this.#program
        .callersOf(argumentTakerOf(root.parent))
        .filter((call) => this.#runs(call))
        .map((call) => call.arguments?.[position]);
      return passed.length > 0 && passed.every((argument) => argument && this.isFresh(argument));
    }
    const assigned = writesOf(binding)
      .map((name) => outermost(name).parent)
      .filter(isAssignment)
      .map(({ right }) => right);
    const given = [...(ts.isVariableDeclaration(root) && root.initializer ? [root.initializer] : []), ...assigned];
    const isMemberFresh =
      root === declaration ||
      this.#program.sourcesOf(declaration.name ?? declaration).every((one) => this.isFresh(one));
    // A route fills one variable from its session map or with something new, and connects only the new one.
    return given.some((one) => this.isFresh(one)) && isMemberFresh;
  }

  #thisIsFresh(node: ts.Node): boolean {
    const method = thisContainer(node);
    if (!method || !isFunctionNode(method) || ts.isConstructorDeclaration(method)) return true;
    const receivers = this.#program
      .callersOf(method)
      .filter((call) => this.#runs(call))
      .map((call) => unwrap(call.expression))
      .filter(isAccess);
    return receivers.length > 0 && receivers.every((callee) => this.isFresh(callee.expression));
  }

  isFresh(start: ts.Node): boolean {
    const node = ts.isExpression(start) ? unwrap(start) : start;
    if (this.#seen.has(node)) return true;
    this.#seen.add(node);
    if (ts.isAwaitExpression(node) || ts.isYieldExpression(node))
      return !!node.expression && this.isFresh(node.expression);
    if (isAssignment(node)) return node.operatorToken.kind === ts.SyntaxKind.EqualsToken && this.isFresh(node.right);
    if (ts.isBinaryExpression(node)) return this.isFresh(node.left) && this.isFresh(node.right);
    if (ts.isConditionalExpression(node)) return this.isFresh(node.whenTrue) && this.isFresh(node.whenFalse);
    if (ts.isNewExpression(node) || ts.isObjectLiteralExpression(node))
      return this.#runs(node) || isFieldInitializer(node);
    if (node.kind === ts.SyntaxKind.ThisKeyword) return this.#thisIsFresh(node);
    if (isCall(node)) {
      const [first] = node.arguments ?? [];
      const helper = this.#program.helperOf(node.expression);
      if (helper) return helper === "copyOf" ? this.#runs(node) : !!first && this.isFresh(first);
      if (this.#program.externalsOf(node.expression).some(instrumenterOf)) return !!first && this.isFresh(first);
      const results = this.#program.calleesOf(node).flatMap(returnedExpressions);
      return results.length > 0 && results.every((one) => this.isFresh(one));
    }
    if (isAccess(node) && !this.#program.valuesOf(node.expression).some(({ kind }) => kind === "module")) {
      const sources = this.#program
        .sourcesOf(node)
        .flatMap((source) => (isFunctionNode(source) ? returnedExpressions(source) : source));
      const holdsServer = (source: ts.Node): boolean =>
        this.#program.sdkValuesOf(source, "server", "protocol").length > 0;
      return this.isFresh(node.expression) && sources.filter(holdsServer).every((one) => this.isFresh(one));
    }
    const binding = this.#program.definitionOf(node);
    return binding !== undefined && this.#variableIsFresh(binding);
  }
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
