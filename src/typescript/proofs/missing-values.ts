import { Refused } from "../../core/refusal.ts";
import type { Analysis } from "../model/analysis.ts";
import { isOnlyLogged } from "../model/effects/uses.ts";
import type { Entry } from "../model/entries.ts";
import { failsWithout, isMissingWith, isTestedAbove } from "../model/presence.ts";
import { handshakePath, modernOracle } from "../model/request-kinds.ts";
import { type Oracle, RequestPath } from "../model/request-path.ts";
import { codeRunBy, routesOf } from "../model/route.ts";
import { handlerFunctions } from "../model/session-code.ts";
import { SessionValues } from "../model/session-values.ts";
import { functionsRunBy } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { bindingOf } from "../program/scopes.ts";
import { type FunctionNode, isAccess, memberName, ownDescendants, spanOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Comparison } from "./comparison.ts";
import { middlewareOf, passesAsHandshake } from "./middleware.ts";
import { firstOf } from "./plumbing.ts";

// The reverse of skipped code: what a modern request does run must do without what only 2025 requests bring.

/** What would throw in a route, its middleware or a handler, for want of an id, a session or a handshake's body. */
export function unmetNeedsOf(analysis: Analysis, entry: Entry): ts.Node[] {
  const { program } = analysis;
  const sessions = new SessionValues(program, entry);
  const known = modernOracle(program, sessions);
  const valueOf: Oracle["valueOf"] = (node, path) =>
    readsHandshake(program, node) ? "absent" : known.valueOf(node, path);
  const handshake = handshakePath(program, sessions);
  const lacks = (path: RequestPath, node: ts.Expression): boolean =>
    path.valueOf(node) === "absent" && !path.isDead(node);
  const failingIn = (functions: Iterable<FunctionNode>, isMissed: (value: ts.Expression) => boolean): ts.Node[] =>
    [...functions].flatMap((owner) =>
      ownDescendants(owner, (node): node is ts.Node => failsWithout(program, node, isMissed)),
    );
  const failingOnPath = (functions: Iterable<FunctionNode>, isInitialize: boolean): ts.Node[] => {
    const modern = new RequestPath(program, { isInitialize, isModern: true, oracle: { ...known, valueOf } });
    // What the handshake lacked as well has never stopped a client.
    return failingIn(functions, (node) => lacks(modern, node) && !lacks(handshake, node) && !isTestedAbove(node));
  };

  const handlers = handlerFunctions(program);
  const route = codeRunBy(program, routesOf(program, entry), handlers);
  const outside = (functions: ReadonlySet<FunctionNode>): FunctionNode[] =>
    [...functions].filter((one) => !route.has(one));
  const middleware = outside(codeRunBy(program, [...middlewareOf(analysis)], handlers));
  const isIdFromHeader = (node: ts.Node): boolean =>
    program.sdkValuesOf(node, "session-id").some(({ site }) => site && !ts.isNewExpression(site));
  const serving = entry.hasSessions ? outside(functionsRunBy(program, handlers)) : [];
  return [
    ...failingOnPath(route, entry.hasSessions && !entry.sharesTransport),
    ...(middleware.length > 0 ? failingOnPath(middleware, passesAsHandshake(analysis, entry)) : []),
    ...failingIn(serving, (node) => isMissingWith(program, node, isIdFromHeader)),
  ];
}

/** Throws if anything but a log heeds the body of `initialize`. */
export function checkHandshakeUnread({ program, modern }: Comparison, functions: ReadonlySet<FunctionNode>): void {
  const isHeeded = (node: ts.Node): node is ts.Node =>
    readsHandshake(program, node) && !modern.isDead(node) && !isOnlyLogged(program, node);
  const read = firstOf(functions, (owner) => ownDescendants(owner, isHeeded)[0]);
  if (read)
    throw new Refused(
      "handshake-hook",
      spanOf(read),
      "This is read from the body of `initialize`, which 2026-07-28 clients never send.",
    );
}

/** Once the sessions are gone, a 2025 notification takes the handshake's path too, and has no `params`. */
export function readOfParams(program: Program, path: RequestPath, owner: FunctionNode): ts.Node | undefined {
  const needsParams = (node: ts.Node): node is ts.Node => {
    const source = readsHandshake(program, node) && !path.isDead(node) ? sourceOf(node) : undefined;
    const isOptional = isAccess(node) ? !!node.questionDotToken : !!source && ts.isBinaryExpression(source);
    return !!source && !isOptional && !isTestedAbove(source);
  };
  return ownDescendants(owner, needsParams)[0];
}

function sourceOf(node: ts.Node): ts.Expression | undefined {
  const holder = ts.isBindingElement(node) ? node.parent.parent : node;
  return ts.isVariableDeclaration(holder) ? holder.initializer : isAccess(holder) ? holder.expression : undefined;
}

function readsHandshake(program: Program, start: ts.Node): boolean {
  const declaration = bindingOf(start)?.declaration;
  const node = declaration && ts.isBindingElement(declaration) && !declaration.initializer ? declaration : start;
  const source = /^(clientInfo|capabilities|protocolVersion)$/.test(memberName(node) ?? "") && sourceOf(node);
  return !!source && /\bparams\b/.test(program.resolve(source).getText());
}
