import { isInLog } from "../../../src/typescript/model/effects/uses.ts";
import type { RequestPath } from "../../../src/typescript/model/request-path.ts";
import { declaredNames } from "../../../src/typescript/program/flow/modules.ts";
import type { Program } from "../../../src/typescript/program/program.ts";
import { bindingOf, scopesOf, writesOf } from "../../../src/typescript/program/scopes.ts";
import { contains, descendants, isAssignment, isFunctionNode, unwrap } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { Plumbing } from "../../../src/typescript/proofs/plumbing.ts";
import type { CodeWriter } from "../../../src/typescript/writer/code-writer.ts";
import { isInList, withComments } from "../../../src/typescript/writer/layout.ts";

/** Rewrites code as what a request without a session makes of it: decided branches go, and so does what they guarded. */
export class Folder {
  readonly #program: Program;
  readonly #writer: CodeWriter;
  readonly #path: RequestPath;
  readonly #plumbing: Plumbing;
  /** Code that another rewrite replaces, or that is folded already. */
  readonly #done: Set<ts.Node>;

  constructor(
    program: Program,
    writer: CodeWriter,
    path: RequestPath,
    plumbing: Plumbing,
    replaced: Iterable<ts.Node>,
  ) {
    this.#program = program;
    this.#writer = writer;
    this.#path = path;
    this.#plumbing = plumbing;
    this.#done = new Set(replaced);
  }

  fold(node: ts.Node): void {
    if (this.#done.has(node)) return;
    this.#done.add(node);
    const path = this.#path;
    if (isFunctionNode(node) && path.isDead(node)) return;
    if (ts.isStatement(node) && !ts.isBlock(node) && this.#isSpent(node)) return this.#writer.removeStatement(node);
    if (ts.isIfStatement(node) && path.truthOf(node.expression) !== undefined) return this.#foldIf(node);
    if (ts.isVariableDeclaration(node) && node.initializer && path.isMissing(node.initializer)) {
      // It is given a transport further down.
      return this.#writer.remove({ source: node.getSourceFile(), start: (node.type ?? node.name).end, end: node.end });
    }
    const kept = this.#survivorOf(node);
    if (kept) this.#writer.replace(node, kept);
    if (ts.isObjectLiteralExpression(node) && isInLog(this.#program, node)) {
      for (const member of node.properties.filter((one) => this.#mentionsSession(one) && this.#plumbing.covers(one)))
        this.#writer.removeItem(node.properties, member);
    } else if (kept) this.fold(kept);
    else ts.forEachChild(node, (child) => this.fold(child));
  }

  /** The operand that is left of `a && b`, `a || b` or `a ? b : c`. */
  #survivorOf(node: ts.Node): ts.Expression | undefined {
    const path = this.#path;
    if (ts.isConditionalExpression(node)) {
      const truth = path.truthOf(node.condition);
      return truth === undefined ? undefined : truth ? node.whenTrue : node.whenFalse;
    }
    if (!ts.isBinaryExpression(node)) return undefined;
    const operator = node.operatorToken.getText();
    if (operator === "??") return path.valueOf(node.left) === "absent" ? node.right : undefined;
    if (operator !== "&&" && operator !== "||") return undefined;
    const isNeutral = (operand: ts.Expression): boolean => path.truthOf(operand) === (operator === "&&");
    return isNeutral(node.left) ? node.right : isNeutral(node.right) ? node.left : undefined;
  }

  #mentionsSession(node: ts.Node): boolean {
    return descendants(node, ts.isExpression).some(
      (part) => (!ts.isIdentifier(part) || bindingOf(part)) && this.#path.valueOf(part) !== undefined,
    );
  }

  #isSpent(statement: ts.Statement): boolean {
    const path = this.#path;
    if (path.isDead(statement)) return !ts.isFunctionDeclaration(statement);
    if (ts.isIfStatement(statement) && path.truthOf(statement.expression) !== undefined) {
      return this.#survivorsIn(this.#branchTaken(statement)).length === 0;
    }
    if (ts.isIfStatement(statement) && !statement.elseStatement) {
      const { expression, thenStatement } = statement;
      const isEmptied = this.#mentionsSession(thenStatement) && this.#survivorsIn(thenStatement).length === 0;
      return isEmptied && this.#plumbing.covers(expression);
    }
    if (ts.isVariableStatement(statement)) {
      return statement.declarationList.declarations.every(({ name, initializer }) => {
        const binding = bindingOf(name);
        const writes = binding ? writesOf(binding) : [];
        const isDecided = initializer ? path.isFoldedAway(initializer) : writes.length > 0;
        return (
          isDecided &&
          writes.every(
            (write) => path.isDead(write) || (isAssignment(write.parent) && path.isMissing(write.parent.right)),
          )
        );
      });
    }
    if (!ts.isExpressionStatement(statement)) return false;
    const expression = unwrap(statement.expression);
    if (isAssignment(expression)) return ts.isIdentifier(expression.left) && path.isMissing(expression.right);
    const [first] = ts.isCallExpression(expression) ? expression.arguments : [];
    if (!first || !isInLog(this.#program, first)) return path.isFoldedAway(expression);
    const isOfSession = (argument: ts.Node): boolean =>
      !ts.isObjectLiteralExpression(argument) && this.#mentionsSession(argument);
    return (expression as ts.CallExpression).arguments.some(isOfSession) && this.#plumbing.covers(statement);
  }

  #branchTaken(statement: ts.IfStatement): ts.Statement | undefined {
    const truth = this.#path.truthOf(statement.expression);
    if (truth === undefined) return statement;
    const taken = truth ? statement.thenStatement : statement.elseStatement;
    return taken && ts.isIfStatement(taken) ? this.#branchTaken(taken) : taken;
  }

  #survivorsIn(branch: ts.Statement | undefined): ts.Statement[] {
    const statements = !branch ? [] : ts.isBlock(branch) ? branch.statements : [branch];
    return statements.filter((one) => this.#done.has(one) || !this.#isSpent(one));
  }

  #foldIf(statement: ts.IfStatement): void {
    const taken = this.#branchTaken(statement);
    const inner = this.#survivorsIn(taken);
    const [first, last] = [inner[0], inner.at(-1)];
    if (!taken || !first || !last) return this.#writer.removeStatement(statement);

    const scopes = scopesOf(statement.getSourceFile());
    // An outer variable may be hidden, as long as the block around does not use it.
    const isTaken = ({ text }: ts.Identifier): boolean => {
      const outer = scopes.lookUp(text, statement);
      const isInBlock = (use: ts.Node): boolean => contains(statement.parent, use);
      if (outer)
        return outer.references.some(isInBlock) || [statement.parent, statement.parent.parent].includes(outer.scope);
      return scopes.unresolved.some((use) => use.text === text && isInBlock(use));
    };
    const keepsBraces = !isInList(statement) || inner.flatMap(declaredNames).some(isTaken);
    this.#writer.replace(statement, keepsBraces ? taken : withComments(first, last));
    for (const node of ts.isBlock(taken) ? taken.statements : inner) {
      if (keepsBraces || (node.pos >= first.pos && node.end <= last.end)) this.fold(node);
    }
  }
}
