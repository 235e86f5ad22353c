import { type Proof, proved } from "../../analysis/proof.ts";
import type { Analysis } from "../model/analysis.ts";
import type { Entry } from "../model/entries.ts";
import type { RequestPath } from "../model/request-path.ts";
import { isOnlyLogged } from "../model/effects/uses.ts";
import { initializeTests } from "../model/session-code.ts";
import { isCall } from "../program/call-graph.ts";
import { bindingOf } from "../program/scopes.ts";
import { dependsOn } from "../program/reach.ts";
import {
  contains,
  enclosingFunction,
  enclosingStatement,
  hasModifier,
  isAccess,
  memberName,
  outermost,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { fitAt } from "./copied-guards.ts";
import { skippedEffect } from "./folded-calls.ts";
import { Plumbing } from "./plumbing.ts";
import { modernPath, proveRoutes } from "./session-guards.ts";
import { tangled } from "./transport-checks.ts";

/** A modern request that runs `guards` and then leaves the route at `start` misses nothing but plumbing. */
export type EraBranch = Proof<
  "the rest of the route is plumbing",
  { start: ts.Statement; guards: readonly ts.Statement[] }
>;

/** How a route serves a request with no session. */
interface Serving {
  readonly handle: ts.CallExpression;
  /** The statements that a handler stands in for: they make the server and the transport, and connect them. */
  readonly replaced: readonly (ts.Node | undefined)[];
  readonly serverUses: readonly ts.Node[];
  readonly isWeb: boolean;
}

export function proveEraBranch(analysis: Analysis, entry: Entry, serving: Serving): EraBranch {
  const { program } = analysis;
  const { handle, replaced, serverUses } = serving;
  const { statements: guards } = proveRoutes(analysis, entry);
  const path = modernPath(program, entry);
  const plumbing = new Plumbing(program, entry);
  const route = enclosingFunction(handle);
  const isPlumbing = (statement: ts.Node): boolean => {
    // `proveRoutes` has judged what no modern request comes to.
    if (replaced.includes(statement) || path.isDead(statement) || endsRoute(statement, serving)) return true;
    if (ts.isBlock(statement)) return statement.statements.every(isPlumbing);
    if (ts.isTryStatement(statement)) return isPlumbing(statement.tryBlock) && !statement.finallyBlock;
    if (ts.isIfStatement(statement) && path.truthOf(statement.expression) !== undefined)
      return [statement.thenStatement, statement.elseStatement ?? []].flat().every(isPlumbing);
    const isLastReturn = ts.isReturnStatement(statement) && !statement.expression && statement.pos > handle.pos;
    return (
      isLastReturn || isLookup(statement, path) || limitsSessions(statement, plumbing) || plumbing.covers(statement)
    );
  };
  const start = entry.hasSessions
    ? route && ts.isBlock(route.body) && firstSessionStatement(route.body, path, entry.node)
    : replaced.filter((one) => one !== undefined && ts.isStatement(one)).toSorted((a, b) => a.pos - b.pos)[0];
  const rest = start && ts.isBlock(start.parent) ? start.parent.statements.filter(({ pos }) => pos >= start.pos) : [];
  const isInRest = (node: ts.Node): boolean => rest.some((statement) => contains(statement, node));
  // Above the branch, a modern request does not pass for a handshake.
  const decidesOnlyRest = (test: ts.Node): boolean => {
    if (isInRest(test) || path.isDead(test) || isOnlyLogged(program, test)) return true;
    const variable = ts.findAncestor(test.parent, (outer) => !ts.isExpression(outer) || isCall(outer));
    const binding = variable && ts.isVariableDeclaration(variable) ? bindingOf(variable.name) : undefined;
    return binding?.references.every(decidesOnlyRest) ?? false;
  };
  if (
    !start ||
    !route ||
    !hasModifier(route, ts.SyntaxKind.AsyncKeyword) ||
    !isInRest(handle) ||
    (entry.hasSessions && !initializeTests(program, entry.perRequest).every(decidesOnlyRest)) ||
    !serverUses.every((use) => path.isDead(use) || isInRest(use)) ||
    !rest.every((statement) => isPlumbing(statement) && !skippedEffect(program, path, plumbing, statement)) ||
    !fitAt(program, guards, start)
  )
    throw tangled(start || handle, "More than session code stands between the lookup of a session and the transport.");
  return proved({ start, guards });
}

/** `if (transports.size >= MAX) ...`, which is moot for a request that takes no room in the map. */
function limitsSessions(statement: ts.Node, plumbing: Plumbing): boolean {
  const test = ts.isIfStatement(statement) && !statement.elseStatement && unwrap(statement.expression);
  return (
    !!test &&
    ts.isBinaryExpression(test) &&
    /^>=?$/.test(test.operatorToken.getText()) &&
    isAccess(test.left) &&
    /^(size|length)$/.test(memberName(test.left) ?? "") &&
    dependsOn(test.left, (part) => plumbing.isStore(part)) &&
    !plumbing.harmless.tellsOfCaller(test)
  );
}

function endsRoute(statement: ts.Node, { handle, isWeb }: Serving): boolean {
  const { parent } = outermost(ts.isAwaitExpression(handle.parent) ? handle.parent : handle);
  const isLast = ts.isReturnStatement(parent) || (!isWeb && ts.isExpressionStatement(parent));
  return isLast && statement === enclosingStatement(handle);
}

/** The first statement on the way to a transport that branches on the session. */
function firstSessionStatement(block: ts.Block, path: RequestPath, transport: ts.Node): ts.Statement | undefined {
  for (const statement of block.statements) {
    const isBranch = ts.isIfStatement(statement) && path.truthOf(statement.expression) !== undefined;
    if (isBranch) return precededByLookup(block, statement, path);
    if (!contains(statement, transport)) continue;
    const inner = ts.forEachChild(statement, (child) =>
      ts.isBlock(child) && contains(child, transport) ? child : undefined,
    );
    return inner && firstSessionStatement(inner, path, transport);
  }
  return undefined;
}

function isLookup(statement: ts.Node, path: RequestPath): boolean {
  return (
    ts.isVariableStatement(statement) &&
    statement.declarationList.declarations.every(({ initializer }) => !initializer || path.isMissing(initializer))
  );
}

/** The variables just above a branch that hold its id and its transport belong with it. */
function precededByLookup({ statements }: ts.Block, branch: ts.Statement, path: RequestPath): ts.Statement {
  const above = statements.slice(0, statements.indexOf(branch));
  return above[above.findLastIndex((statement) => !isLookup(statement, path)) + 1] ?? branch;
}
