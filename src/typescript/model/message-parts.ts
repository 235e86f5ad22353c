import { soleValueOf } from "../program/definitions.ts";
import type { Program } from "../program/program.ts";
import { bindingOf } from "../program/scopes.ts";
import { enclosingFunction, isAccess, memberName, parametersOf, unwrap } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Entry } from "./entries.ts";
import { meaningOf } from "./meaning.ts";
import { initializeTests } from "./session-code.ts";

/** A part of the JSON-RPC message that a request brings. */
export interface Part {
  /** Such as "params.clientInfo". Empty for the whole. */
  readonly path: string;
  /** The expressions that it has come through. */
  readonly trail: readonly ts.Node[];
}

const MAX_STEPS = 12;

/** Tells which parts of a request's message an expression or a pattern may be. */
export class MessageParts {
  readonly #program: Program;
  /** The meanings of what is tested for a handshake, or handed to a transport as its body. */
  readonly #messages: ReadonlySet<number>;

  constructor(program: Program, { handles, perRequest }: Entry) {
    this.#program = program;
    const tested = initializeTests(program, perRequest).flatMap((test) => {
      if (ts.isCallExpression(test)) return test.arguments[0] ?? [];
      const method = ts.isBinaryExpression(test) ? program.resolve(test.left) : test;
      return isAccess(method) ? method.expression : [];
    });
    const handed = handles.flatMap((handle) => handle.arguments[2] ?? []);
    this.#messages = new Set([...tested, ...handed].map((node) => meaningOf(program, node)));
  }

  of(start: ts.Node, trail: readonly ts.Node[] = []): Part[] {
    const node = ts.isExpression(start) ? unwrap(start) : start;
    if (this.#messages.size === 0 || trail.length > MAX_STEPS || trail.includes(node)) return [];
    const from = (source: ts.Node | undefined, name?: string): Part[] =>
      (source ? this.of(source, [...trail, node]) : []).map((part) =>
        name === undefined ? part : { ...part, path: part.path ? `${part.path}.${name}` : name },
      );
    if (ts.isObjectBindingPattern(node)) return from(node.parent);
    if (ts.isBindingElement(node)) return node.initializer ? [] : from(node.parent, memberName(node) ?? "*");
    if (ts.isVariableDeclaration(node)) return from(node.initializer);
    if (ts.isParameter(node)) return node.initializer ? [] : this.#argumentsFor(node).flatMap((one) => from(one));
    // It gives `undefined` for `undefined`.
    if (
      ts.isCallExpression(node) &&
      this.#program.externalsOf(node.expression).some(({ path }) => path === "JSON.stringify")
    )
      return from(node.arguments[0]);
    const binding = bindingOf(node);
    if (!binding && !isAccess(node)) return [];
    if (this.#messages.has(meaningOf(this.#program, node))) {
      // A parameter is the message too, and its callers are on the trail.
      const given = binding && ts.isParameter(binding.declaration) ? from(binding.declaration) : [];
      return given.length > 0 ? given : [{ path: "", trail: [...trail, node] }];
    }
    if (isAccess(node)) return from(node.expression, memberName(node) ?? "*");
    return binding && ts.isVariableDeclaration(binding.declaration)
      ? from(soleValueOf(binding))
      : from(binding?.declaration);
  }

  #argumentsFor(parameter: ts.ParameterDeclaration): ts.Expression[] {
    const owner = enclosingFunction(parameter);
    const position = owner ? parametersOf(owner).indexOf(parameter) : -1;
    return (owner ? this.#program.callersOf(owner) : []).flatMap((call) => call.arguments?.[position] ?? []);
  }
}
