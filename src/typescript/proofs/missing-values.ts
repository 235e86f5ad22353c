import { Refused } from "../../core/refusal.ts";
import type { Analysis } from "../model/analysis.ts";
import { isOnlyLogged } from "../model/effects/uses.ts";
import type { Entry } from "../model/entries.ts";
import { meaningOf } from "../model/meaning.ts";
import { MessageParts } from "../model/message-parts.ts";
import { failsWithout, isMissingWith, isTestedAbove } from "../model/presence.ts";
import { handshakePath, modernOracle, sessionPath } from "../model/request-kinds.ts";
import { RequestPath } from "../model/request-path.ts";
import { codeRunBy, routesOf } from "../model/route.ts";
import { handlerFunctions } from "../model/session-code.ts";
import { SessionValues } from "../model/session-values.ts";
import { functionsRunBy } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { dependsOn } from "../program/reach.ts";
import { fileOf, type FunctionNode, isAccess, memberName, ownDescendants, spanOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Comparison } from "./comparison.ts";
import { middlewareOf, passesAsHandshake } from "./middleware.ts";
import { firstOf } from "./plumbing.ts";

// The reverse of skipped code: what a modern request does run must do without what only 2025 requests bring.

/** What would throw in a route, its middleware or a handler, for want of an id, a session or a handshake's body. */
export function unmetNeedsOf(analysis: Analysis, entry: Entry): ts.Node[] {
  const { program } = analysis;
  const sessions = new SessionValues(program, entry);
  const oracle = modernOracle(program, sessions);
  const parts = new MessageParts(program, entry);
  const inSession = sessionPath(program, sessions, { hasId: true });
  const handshake = handshakePath(program, sessions);
  const lacks = (path: RequestPath, node: ts.Node): boolean =>
    ts.isExpression(node) && path.valueOf(node) === "absent" && !path.isDead(node);
  const failingIn = (functions: Iterable<FunctionNode>, isMissed: (value: ts.Node) => boolean): ts.Node[] =>
    [...functions].flatMap((owner) =>
      ownDescendants(owner, (node): node is ts.Node => failsWithout(program, node, isMissed)),
    );
  const failingOnPath = (functions: Iterable<FunctionNode>, isInitialize: boolean): ts.Node[] => {
    const modern = new RequestPath(program, { isInitialize, isModern: true, oracle });
    // What the handshake lacked as well has never stopped a client.
    const isMissed = (node: ts.Node): boolean =>
      (lacks(modern, node) && !lacks(handshake, node)) || isOfHandshake(node, modern);
    return failingIn(functions, (node) => isMissed(node) && !isTestedAbove(node));
  };
  // Code that only the handshake ran may get any message now, and a notification has not even `params` or an `id`.
  const isOfHandshake = (node: ts.Node, modern?: RequestPath): boolean =>
    entry.hasSessions &&
    parts
      .of(node)
      .some(
        ({ path, trail }) =>
          /^(params|id)\b/.test(path) &&
          trail.some((step) => inSession.isDead(step)) &&
          !trail.some((step) => modern?.isDead(step)),
      );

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
    ...failingIn(
      serving,
      (node) => isMissingWith(program, node, isIdFromHeader) || (isOfHandshake(node) && !isTestedAbove(node)),
    ),
  ];
}

/** Throws if anything but a log heeds the body of `initialize`. */
export function checkHandshakeUnread(
  { program, entry, modern, behind }: Comparison,
  functions: ReadonlySet<FunctionNode>,
): void {
  const isHeeded = (node: ts.Node): node is ts.Node =>
    readsHandshake(program, node) && !modern.isDead(node) && !isOnlyLogged(program, node);
  const parts = new MessageParts(program, entry);
  // A handler's own `params` are none of the handshake's.
  const isHandedOn = (node: ts.Node): node is ts.Node =>
    parts.of(node).some(({ path }) => /^params\.(clientInfo|capabilities|protocolVersion)\b/.test(path)) &&
    !isOnlyLogged(program, node);
  const read =
    firstOf(functions, (owner) => ownDescendants(owner, isHeeded)[0]) ??
    firstOf(behind, (owner) => ownDescendants(owner, isAccess).find(isHandedOn));
  if (read)
    throw new Refused(
      "handshake-hook",
      spanOf(read),
      "This is read from the body of `initialize`, which 2026-07-28 clients never send.",
    );
}

/** `params._meta = { user }` takes from a modern request its version and all else that it says of its client. */
export function lossOfEnvelope({ program, isTest }: Analysis, entry: Entry): ts.Node | undefined {
  const parts = new MessageParts(program, entry);
  const isPart = (node: ts.Node): boolean => parts.of(node).some(({ path }) => /^params(\._meta)?$/.test(path));
  const modern = new RequestPath(program, { isInitialize: undefined, isModern: true });
  return program.assignments.find(
    ({ left, right, operatorToken }) =>
      /^(params|_meta)$/.test(memberName(left) ?? "") &&
      operatorToken.getText() === "=" &&
      !isTest(fileOf(left)) &&
      !modern.isDead(left) &&
      isAccess(left) &&
      isPart(left) &&
      !dependsOn(right, (part) => isAccess(part) && meaningOf(program, part) === meaningOf(program, left)),
  );
}

function sourceOf(node: ts.Node): ts.Expression | undefined {
  const holder = ts.isBindingElement(node) ? node.parent.parent : node;
  return ts.isVariableDeclaration(holder) ? holder.initializer : isAccess(holder) ? holder.expression : undefined;
}

function readsHandshake(program: Program, node: ts.Node): boolean {
  const source = /^(clientInfo|capabilities|protocolVersion)$/.test(memberName(node) ?? "") && sourceOf(node);
  return !!source && /\bparams\b/.test(program.resolve(source).getText());
}
