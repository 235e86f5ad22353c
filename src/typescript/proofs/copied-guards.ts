import { meaningOf } from "../model/meaning.ts";
import type { RequestPath } from "../model/request-path.ts";
import { isCall } from "../program/call-graph.ts";
import { declaredNames } from "../program/flow/modules.ts";
import type { Program } from "../program/program.ts";
import { bindingOf, scopesOf } from "../program/scopes.ts";
import {
  contains,
  descendants,
  enclosingFunction,
  enclosingStatement,
  hasModifier,
  isAccess,
  isFunctionNode,
  ownDescendants,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Comparison } from "./comparison.ts";
import { choiceAt } from "./plumbing.ts";

/** Statements that only requests in a session run, and that a modern request must run too, just before `place`. */
export interface Guards {
  readonly statements: readonly ts.Statement[];
  readonly place: ts.Statement | undefined;
}

/** The statement around a stray, with the declarations that it needs, if a copy does the same without a session. */
export function guardAround(comparison: Comparison, legacy: RequestPath, stray: ts.Node): Guards | undefined {
  const { program, handovers, modern, sessions } = comparison;
  const servesBelow = (node: ts.Node): boolean =>
    ts.isBlock(node.parent) &&
    node.parent.statements.some((later) => later.pos >= node.end && handovers.areIn(later, legacy));
  // A branch may only pick the session's transport, and leave it to the code below to hand the request on.
  const isGuard = (node: ts.Node): boolean =>
    servesBelow(node) ||
    (ts.isBlock(node.parent) &&
      !modern.isDead(node.parent.parent) &&
      ts.isIfStatement(node.parent.parent) &&
      modern.isDead(node) &&
      !legacy.exits(node.parent) &&
      ts.findAncestor(node.parent, (outer) => (isFunctionNode(outer) ? "quit" : servesBelow(outer))) !== undefined);
  const guard = ts.findAncestor(stray, (node) => ts.isStatement(node) && isGuard(node)) as ts.Statement | undefined;
  if (!guard || handovers.areIn(guard) || enclosingFunction(guard) !== enclosingFunction(stray)) return undefined;
  const place = partingAbove(comparison, legacy, guard);
  if (!place || !modern.isDead(guard) || !comparison.metBeside(place).includes(place)) return undefined;

  const needed = new Set([guard, ...usersOfPlainRead(guard)]);
  for (const statement of needed) {
    for (const use of descendants(statement, ts.isIdentifier)) {
      const declaration = bindingOf(use)?.declaration;
      const holder = declaration && ts.isVariableDeclaration(declaration) && enclosingStatement(declaration);
      if (holder && holder.parent === guard.parent && modern.isDead(holder) && !contains(statement, holder))
        needed.add(holder);
    }
  }
  const statements = [...needed].toSorted((a, b) => a.pos - b.pos);
  const isOfSession = (node: ts.Node): node is ts.Node =>
    (ts.isIdentifier(node) || isAccess(node) || isCall(node)) && (sessions.isAny(node) || sessions.isId(node));
  const isCopiable =
    statements.every((one) => descendants(one, isOfSession).length === 0) && fitAt(program, statements, place);
  return isCopiable ? { statements, place } : undefined;
}

/** `const { role } = users[key]` checks by throwing. A copy that nothing used would be taken for dead code. */
function usersOfPlainRead(guard: ts.Statement): ts.Statement[] {
  if (!ts.isVariableStatement(guard) || descendants(guard, isCall).length > 0 || !ts.isBlock(guard.parent)) return [];
  const uses = declaredNames(guard).flatMap((name) => bindingOf(name)?.references ?? []);
  return guard.parent.statements.filter((statement) => uses.some((use) => contains(statement, use)));
}

/** The branch of the route at which the eras part, if every request in a session goes from there to the guard. */
function partingAbove({ program, modern }: Comparison, legacy: RequestPath, guard: ts.Node): ts.Statement | undefined {
  let node = guard;
  while (modern.isDead(node.parent)) {
    const { parent } = node;
    const test = choiceAt(parent)?.test;
    if (
      ts.isTryStatement(parent) ||
      ts.isIterationStatement(parent, false) ||
      (test && legacy.truthOf(test) === undefined)
    )
      return undefined;
    const [call, ...others] = ts.isFunctionLike(parent)
      ? program.callersOf(parent as never).filter((one) => !legacy.isDead(one))
      : [parent];
    // A `return` in the guard must end the route, as it ends the helper that the route ends with.
    if (!call || others.length > 0 || (call !== parent && !endsRoute(call))) return undefined;
    node = call;
  }
  const holder = ts.findAncestor(node, (outer) => ts.isBlock(outer.parent)) as ts.Statement | undefined;
  const siblings = holder && ts.isBlock(holder.parent) ? holder.parent.statements : [];
  const isParting = (one: ts.Statement): boolean =>
    ts.isIfStatement(one) && modern.truthOf(one.expression) !== undefined;
  return siblings.findLast((one) => one.pos <= (holder?.pos ?? 0) && isParting(one) && !modern.isDead(one));
}

function endsRoute(call: ts.Node): boolean {
  const statement = enclosingStatement(call);
  if (!statement || ts.isReturnStatement(statement)) return statement !== undefined;
  const next = ts.isBlock(statement.parent) && statement.parent.statements.find(({ pos }) => pos >= statement.end);
  return next !== false && (next === undefined || ts.isReturnStatement(next));
}

/** Whether a copy of some statements would mean the same before another. */
export function fitAt(program: Program, statements: readonly ts.Statement[], place: ts.Statement): boolean {
  const scopes = scopesOf(place.getSourceFile());
  const owner = enclosingFunction(place);
  const isCopied = (node: ts.Node): boolean => statements.some((one) => contains(one, node));
  const fits = (use: ts.Identifier): boolean => {
    const [binding, there] = [bindingOf(use), scopes.lookUp(use.text, place)];
    if (!binding || isCopied(binding.declaration)) return true;
    const isReady = there && (there.declaration.end <= place.pos || enclosingFunction(there.declaration) !== owner);
    return (
      !!isReady && (there === binding || meaningOf(program, there.declaration.name ?? use) === meaningOf(program, use))
    );
  };
  const isThis = (node: ts.Node): node is ts.Node => node.kind === ts.SyntaxKind.ThisKeyword;
  const classOf = (node: ts.Node): ts.Node | undefined => ts.findAncestor(node, ts.isClassLike);
  const isFree = ({ text }: ts.Identifier): boolean => !scopes.lookUp(text, place);
  return statements.every(
    (statement) =>
      statement.getSourceFile() === place.getSourceFile() &&
      descendants(statement, ts.isIdentifier).every(fits) &&
      declaredNames(statement).every(isFree) &&
      (descendants(statement, isThis).length === 0 || classOf(statement) === classOf(place)) &&
      (ownDescendants(statement, ts.isAwaitExpression).length === 0 ||
        (!!owner && hasModifier(owner, ts.SyntaxKind.AsyncKeyword))),
  );
}
