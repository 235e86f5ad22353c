import type { Program } from "../program/program.ts";
import { type Binding, bindingOf, writesOf } from "../program/scopes.ts";
import {
  contains,
  enclosingFunction,
  type FunctionNode,
  isAccess,
  isAssignment,
  isFunctionNode,
  memberName,
  methodCall,
  outermost,
  parametersOf,
  returnedExpressions,
  unwrap,
  perNode,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { isHeaderRead, isInitializeTest, isNegatedInitializeTest } from "./session-code.ts";

/** "absent" is the missing session id, or what is looked up by it. "blank" stands in for it, as in `id ?? ""`. */
export type Known = "absent" | "blank" | "present" | boolean | undefined;

export interface Assumptions {
  /** What the tests for an `initialize` request say. Undefined leaves them open. */
  readonly isInitialize: boolean | undefined;
  /** Whether the tests for the era are decided too, for a modern request. */
  readonly isModern: boolean;
  readonly oracle?: Oracle;
}

/** What else is known of the request. Its answers come first, but for those about `initialize`. */
export interface Oracle {
  readonly valueOf: (node: ts.Expression, path: RequestPath) => Known;
  readonly equals: (subject: ts.Expression, text: string, path: RequestPath) => boolean | undefined;
}

const { SyntaxKind } = ts;
const MAX_CALL_DEPTH = 3;

/** What a route does with one kind of request: without an oracle, one that has no session id. The rest stays open. */
export class RequestPath {
  readonly #program: Program;
  readonly #assumed: Assumptions;
  readonly #given: ReadonlyMap<Binding, Known>;
  readonly #depth: number;
  readonly #values = new Map<ts.Node, Known>();
  readonly #dead = new Map<ts.Node, boolean>();

  constructor(program: Program, assumed: Assumptions, given: ReadonlyMap<Binding, Known> = new Map(), depth = 0) {
    this.#program = program;
    this.#assumed = assumed;
    this.#given = given;
    this.#depth = depth;
  }

  valueOf(expression: ts.Expression): Known {
    const node = unwrap(expression);
    // While it is being worked out, a value counts as unknown.
    if (!this.#values.has(node)) this.#values.set(node, undefined).set(node, this.#evaluate(node));
    return this.#values.get(node);
  }

  truthOf(expression: ts.Expression): boolean | undefined {
    const value = this.valueOf(expression);
    return typeof value === "string" ? value === "present" : value;
  }

  isMissing(expression: ts.Expression | undefined): boolean {
    const value = expression && this.valueOf(expression);
    return value === "absent" || value === "blank";
  }

  /** Whether an expression's value is so well known that nothing needs to compute it. */
  isFoldedAway(expression: ts.Expression): boolean {
    const value = this.valueOf(expression);
    return value !== undefined && value !== "present";
  }

  /** Whether such a request never gets to a node. */
  isDead(node: ts.Node): boolean {
    if (!this.#dead.has(node)) this.#dead.set(node, false).set(node, this.#isCutOff(node));
    return this.#dead.get(node) === true;
  }

  /** Whether a statement always ends in `return` or `throw`. */
  exits(statement: ts.Node | undefined): boolean {
    if (!statement) return false;
    if (ts.isReturnStatement(statement) || ts.isThrowStatement(statement)) return true;
    if (ts.isBlock(statement) || ts.isCaseOrDefaultClause(statement))
      return statement.statements.some((inner) => this.exits(inner));
    if (ts.isTryStatement(statement)) {
      // `try { if (!id) return reject(); ... } catch { ... }` is left by its `return`, not by an error.
      return this.exits(statement.tryBlock) && (!statement.catchClause || this.exits(statement.catchClause.block));
    }
    if (!ts.isIfStatement(statement)) return false;
    const truth = this.truthOf(statement.expression);
    return (
      (truth === false || this.exits(statement.thenStatement)) &&
      (truth === true || this.exits(statement.elseStatement))
    );
  }

  #isCutOff(node: ts.Node): boolean {
    const { parent } = node;
    if (!parent) return false;
    if (isFunctionNode(node)) return this.#isNeverCalled(node);
    if (ts.isIfStatement(parent) && node !== parent.expression) {
      if (this.truthOf(parent.expression) === (node !== parent.thenStatement)) return true;
    } else if (ts.isConditionalExpression(parent) && node !== parent.condition) {
      if (this.truthOf(parent.condition) === (node !== parent.whenTrue)) return true;
    } else if (
      ts.isBinaryExpression(parent) &&
      node === parent.right &&
      /^(&&|\|\|)$/.test(parent.operatorToken.getText())
    ) {
      if (this.truthOf(parent.left) === (parent.operatorToken.kind === SyntaxKind.BarBarToken)) return true;
    } else if (ts.isBinaryExpression(parent) && node === parent.right && parent.operatorToken.getText() === "??") {
      if (this.valueOf(parent.left) === "present") return true;
    } else if (ts.isCaseOrDefaultClause(node)) {
      if (this.#passesBy(node)) return true;
    } else if (ts.isBlock(parent) || ts.isCaseOrDefaultClause(parent)) {
      if (possibleExitsOf(parent).some((earlier) => earlier.end <= node.pos && this.exits(earlier))) return true;
    }
    return this.isDead(parent);
  }

  #passesBy(clause: ts.CaseOrDefaultClause): boolean {
    const { clauses, parent } = clause.parent;
    const matches = (one: ts.CaseOrDefaultClause): boolean | undefined => {
      const text = ts.isCaseClause(one) && this.#program.constantOf(one.expression);
      return typeof text === "string" ? this.#assumed.oracle?.equals(parent.expression, text, this) : undefined;
    };
    const above = clauses[clauses.indexOf(clause) - 1];
    const fallsIn = above && !this.isDead(above) && !this.exits(above) && !above.statements.some(breaks);
    return !fallsIn && (ts.isCaseClause(clause) ? matches(clause) === false : clauses.some(matches));
  }

  #isNeverCalled(node: FunctionNode): boolean {
    if (this.#depth > 0) return false;
    const hook = memberName(ts.isMethodDeclaration(node) ? node : node.parent);
    const { isModern, oracle } = this.#assumed;
    if (hook === "onsessionclosed" || (hook === "onsessioninitialized" && (isModern || !oracle))) return true;
    const callers = this.#program.callersOf(node);
    if (callers.length > 0) return callers.every((call) => this.isDead(call));
    return ts.isExpression(node) && this.isDead(node.parent);
  }

  #evaluate(node: ts.Expression): Known {
    const program = this.#program;
    const { isInitialize, oracle } = this.#assumed;
    if (isInitializeTest(program, node)) return isInitialize;
    if (isNegatedInitializeTest(program, node as ts.Node))
      return isInitialize === undefined ? undefined : !isInitialize;
    const told = oracle?.valueOf(node, this);
    if (told !== undefined) return told;
    if (isHeaderRead(program, node)) return "absent";
    if (isInitialize && asksForPostBesideHandshake(program, node)) return true;
    if (ts.isIdentifier(node)) return this.#variable(node);
    if (ts.isAwaitExpression(node)) return this.valueOf(node.expression);
    if (ts.isPrefixUnaryExpression(node) && node.operator === SyntaxKind.ExclamationToken) {
      const truth = this.truthOf(node.operand);
      return truth === undefined ? undefined : !truth;
    }
    if (ts.isBinaryExpression(node)) return this.#binary(node);
    if (ts.isConditionalExpression(node)) {
      const truth = this.truthOf(node.condition);
      if (truth !== undefined) return this.#branch(truth ? node.whenTrue : node.whenFalse);
      const [one, other] = [this.valueOf(node.whenTrue), this.valueOf(node.whenFalse)];
      return one === other ? one : undefined;
    }
    if (isAccess(node)) {
      const isMiss =
        this.isMissing(node.expression) ||
        (ts.isElementAccessExpression(node) && this.isMissing(node.argumentExpression));
      return isMiss ? "absent" : undefined;
    }
    return ts.isCallExpression(node) ? this.#call(node) : undefined;
  }

  /** What a decided condition leads to. Only there does a plain `undefined` say something about the session. */
  #branch(expression: ts.Expression): Known {
    const text = unwrap(expression).getText();
    if (/^(undefined|null|void 0)$/.test(text)) return "absent";
    if (/^(""|''|``)$/.test(text)) return "blank";
    return /^(true|false)$/.test(text) ? text === "true" : this.valueOf(expression);
  }

  #binary({ left, operatorToken, right }: ts.BinaryExpression): Known {
    const operator = operatorToken.getText();
    if (operator === "&&") {
      const [first, second] = [this.truthOf(left), this.truthOf(right)];
      if (first === false) return this.valueOf(left);
      return first === true || second === false ? this.valueOf(right) : undefined;
    }
    if (operator === "||" || operator === "??") {
      // The query parameter of the SSE transport is only another place for the same id.
      if (this.isMissing(left))
        return /\bsession_?id\b/i.test(right.getText()) && /\bquery\b|searchParams/.test(right.getText())
          ? "absent"
          : this.#branch(right);
      if (operator === "??" || this.truthOf(left) === true) return this.valueOf(left);
      return this.truthOf(left) === false ? this.valueOf(right) : this.truthOf(right) === true ? true : undefined;
    }
    if (operator === "in" || operator === "instanceof") return this.isMissing(left) ? false : undefined;
    if (!/^[!=]==?$/.test(operator)) return undefined;
    const subject = unwrap(left);
    const value = this.valueOf(ts.isTypeOfExpression(subject) ? subject.expression : subject);
    const isNothing = /^(undefined|null|void 0|["']undefined["'])$/.test(right.getText());
    if (value !== "absent" && !(value === "present" && isNothing)) return undefined;
    return (isNothing === (value === "absent")) === operator.startsWith("=");
  }

  #call(call: ts.CallExpression): Known {
    const program = this.#program;
    const isEraTest = program.helperOf(call.expression) === "isModernHttpRequest";
    if (isEraTest || program.sdkExportOf(call.expression)?.path === "isLegacyRequest")
      return this.#assumed.isModern ? isEraTest : undefined;
    if (this.isMissing(call.expression)) return "absent";
    const callees = program.calleesOf(call);
    if (callees.length > 0) {
      const results = this.#depth < MAX_CALL_DEPTH ? callees.flatMap((callee) => this.#resultsOf(callee, call)) : [];
      return results.every((result) => result === results[0]) ? results[0] : undefined;
    }
    if (!this.isMissing(call.arguments.at(-1))) return undefined;
    const name = methodCall(call)?.name ?? call.expression.getText();
    if (/^(has|hasOwn|hasOwnProperty|includes|isArray|Boolean)$/.test(name)) return false;
    return name === "get" ? "absent" : name === "String" ? "blank" : undefined;
  }

  #resultsOf(callee: FunctionNode, call: ts.CallExpression): Known[] {
    const given = new Map<Binding, Known>();
    parametersOf(callee).forEach((parameter, index) => {
      const [binding, argument] = [bindingOf(parameter.name), call.arguments[index]];
      if (binding) given.set(binding, argument && this.valueOf(argument));
    });
    const inner = new RequestPath(this.#program, this.#assumed, given, this.#depth + 1);
    const all = returnedExpressions(callee);
    const live = all.filter((result) => !inner.isDead(result));
    const isDecided = live.length < all.length && live.length === 1;
    return live.length === 0
      ? [undefined]
      : live.map((result) => (isDecided ? inner.#branch(result) : inner.valueOf(result)));
  }

  #variable(use: ts.Identifier): Known {
    const binding = bindingOf(use);
    const owner = binding && enclosingFunction(binding.declaration);
    if (!binding || !owner) return undefined;
    const writes = writesOf(binding).map((name) => outermost(name).parent);
    const isOwnUse = enclosingFunction(use) === owner;
    const live = writes.filter(
      (write) => !(isOwnUse && write.end > use.pos && enclosingFunction(write) === owner) && !this.isDead(write),
    );
    const start = this.#initialValue(
      binding,
      owner,
      writes.some((write) => write.end <= use.pos && this.isDead(write)),
    );
    const last = live.at(-1);
    if (!last) return start;
    if (start !== "absent" || !isAssignment(last)) return undefined;
    if (live.every((write) => isAssignment(write) && this.isMissing(write.right))) return "absent";
    const holdsTransport =
      this.#program.sdkValuesOf(last.right, "transport").length > 0 || this.valueOf(last.right) === "present";
    return isOwnUse && holdsTransport && !this.isMissing(last.right) && this.#alwaysPrecedes(last, use)
      ? "present"
      : undefined;
  }

  #initialValue(binding: Binding, owner: FunctionNode, hasDeadWrite: boolean): Known {
    const { declaration } = binding;
    if (this.#given.has(binding)) return this.#given.get(binding);
    if (ts.isBindingElement(declaration)) {
      const source = ts.walkUpBindingElementsAndPatterns(declaration).initializer;
      return !declaration.initializer && (isHeaderRead(this.#program, declaration) || this.isMissing(source))
        ? "absent"
        : undefined;
    }
    if (ts.isParameter(declaration)) {
      const position = parametersOf(owner).indexOf(declaration);
      const callers = this.#program.callersOf(owner).filter((call) => !this.isDead(call));
      const passed = declaration.initializer ? [] : callers.map((call) => call.arguments?.[position]);
      if (passed.length === 0) return undefined;
      if (passed.every((argument) => this.isMissing(argument))) return "absent";
      const [only, ...others] = new Set(passed.map((argument) => argument && this.valueOf(argument)));
      return this.#assumed.oracle && others.length === 0 ? only : undefined;
    }
    if (!ts.isVariableDeclaration(declaration) || !ts.isVariableStatement(declaration.parent.parent)) return undefined;
    const { initializer } = declaration;
    // `let transport;`, to be filled from the session map if there is a session.
    if (hasDeadWrite) return initializer ? this.#branch(initializer) : "absent";
    return initializer && this.valueOf(initializer);
  }

  #alwaysPrecedes(write: ts.Node, use: ts.Node): boolean {
    for (let node = write; !contains(node.parent, use); node = node.parent) {
      const { parent } = node;
      const isCertain = ts.isIfStatement(parent)
        ? this.truthOf(parent.expression) !== undefined
        : ts.isBlock(parent) || ts.isExpressionStatement(parent);
      if (!isCertain) return false;
    }
    return true;
  }
}

function breaks(statement: ts.Statement): boolean {
  return ts.isBreakStatement(statement) || (ts.isBlock(statement) && statement.statements.some(breaks));
}

/** The `method === "POST"` of `method === "POST" && isInitializeRequest(body)`: a handshake always is one. */
function asksForPostBesideHandshake(program: Program, node: ts.Expression): boolean {
  if (!ts.isBinaryExpression(node) || !/^===?$/.test(node.operatorToken.getText())) return false;
  if (program.constantOf(node.right) !== "POST") return false;
  const isAnd = (part: ts.Node): part is ts.BinaryExpression =>
    ts.isBinaryExpression(part) && part.operatorToken.kind === SyntaxKind.AmpersandAmpersandToken;
  const operandsOf = (part: ts.Expression): ts.Expression[] =>
    isAnd(part) ? [...operandsOf(part.left), ...operandsOf(part.right)] : [unwrap(part)];
  let whole: ts.Expression = node;
  while (isAnd(whole.parent)) whole = whole.parent;
  return operandsOf(whole).some((operand) => isInitializeTest(program, operand));
}

/** A factory's block may register thousands of tools, none of which can leave it. */
const possibleExitsOf = perNode(({ statements }: ts.Block | ts.CaseOrDefaultClause) =>
  statements.filter((statement) => !ts.isExpressionStatement(statement) && !ts.isVariableStatement(statement)),
);
