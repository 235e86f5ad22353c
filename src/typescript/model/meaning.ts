import { soleValueOf } from "../program/definitions.ts";
import type { Program } from "../program/program.ts";
import { perProgram } from "../program/remembered.ts";
import { type Binding, writesOf } from "../program/scopes.ts";
import { enclosingFunction, isAccess, isFunctionNode, memberName, parametersOf, unwrap } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

/** Two pieces of code have the same number if they compute the same from the same request, however they name it. */
export function meaningOf(program: Program, node: ts.Node): number {
  return meaningsIn(program).of(node);
}

const meaningsIn = perProgram((program) => new Meanings(program));

class Meanings {
  readonly #program: Program;
  readonly #numbers = new Map<unknown, number>();
  readonly #known = new Map<ts.Node, number>();

  constructor(program: Program) {
    this.#program = program;
  }

  of(start: ts.Node): number {
    const node = ts.isExpression(start) ? unwrap(start) : start;
    // While it is being worked out, a node is equal to itself alone.
    if (!this.#known.has(node)) this.#known.set(node, this.#number(node)).set(node, this.#work(node));
    return this.#known.get(node) ?? 0;
  }

  #number(key: unknown): number {
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.#numbers.size);
    return this.#numbers.get(key) ?? 0;
  }

  #work(node: ts.Node): number {
    const program = this.#program;
    if (ts.isStringLiteralLike(node)) return this.#number(JSON.stringify(node.text));
    if (ts.isIdentifier(node) || isAccess(node)) {
      if (program.sdkValuesOf(node, "transport").length > 0) return this.#number("a transport");
      const binding = program.definitionOf(node);
      if (binding) return this.#variable(binding);
    }
    if (isAccess(node)) return this.#member(node);
    if (ts.isShorthandPropertyAssignment(node)) return this.#number(`${node.name.text}: ${this.of(node.name)}`);
    if (ts.isPropertyAssignment(node) && memberName(node))
      return this.#number(`${memberName(node)}: ${this.of(node.initializer)}`);
    if (ts.isBlock(node) && node.statements.length === 1 && node.statements[0]) return this.of(node.statements[0]);
    const parts: number[] = [];
    ts.forEachChild(node, (child) => {
      if (!ts.isTypeNode(child)) parts.push(this.of(child));
    });
    const operator = ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node) ? node.operator : "";
    return this.#number(parts.length > 0 ? `${node.kind} ${operator}(${parts.join()})` : node.getText());
  }

  /** The field of a record is what it was given, if it is given only one thing. */
  #member(node: ts.PropertyAccessExpression | ts.ElementAccessExpression): number {
    const [source, ...others] = this.#program.sourcesOf(node);
    if (source && others.length === 0 && !isFunctionNode(source)) return this.of(source);
    const key = ts.isElementAccessExpression(node) && this.#program.constantOf(node.argumentExpression);
    const name = memberName(node) ?? key ?? `[${this.of((node as ts.ElementAccessExpression).argumentExpression)}]`;
    return this.#number(`${this.of(node.expression)}.${name}`);
  }

  #variable(binding: Binding): number {
    const { declaration } = binding;
    const owner = enclosingFunction(declaration);
    const value = owner && soleValueOf(binding);
    if (value) return this.of(value);
    if (!owner || writesOf(binding).length > 0) return this.#number(binding);
    if (ts.isBindingElement(declaration) && !declaration.initializer && memberName(declaration)) {
      const [field, ...others] = this.#program.sourcesOf(declaration.name);
      const { parent: holder } = declaration.parent;
      if (field && others.length === 0) return this.of(field);
      if (ts.isVariableDeclaration(holder) && holder.initializer)
        return this.#number(`${this.of(holder.initializer)}.${memberName(declaration)}`);
    }
    if (!ts.isParameter(declaration)) return this.#number(binding);
    const position = parametersOf(owner).indexOf(declaration);
    const callers = this.#program.callersOf(owner);
    const passed = callers.map((call) => call.arguments?.[position]);
    // A framework gives each of its callbacks the same request, and `map` gives each the same items.
    if (callers.length === 0 || callers.some((call) => call.arguments?.some((given) => given === owner)))
      return this.#number(`${callers.length > 0 ? "item" : "given"} ${position}`);
    const [only, ...others] = new Set(passed.map((argument) => argument && this.of(argument)));
    return only !== undefined && others.length === 0 ? only : this.#number(binding);
  }
}
