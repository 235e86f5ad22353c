import { Refused } from "../../../src/core/refusal.ts";
import { isOnlyLogged } from "../../../src/typescript/model/effects/uses.ts";
import { checkNothingIsLeftBehind } from "../../../src/typescript/proofs/leftovers.ts";
import {
  headerReads,
  headerSends,
  initializeTests,
  isInside,
  isNegatedInitializeTest,
} from "../../../src/typescript/model/session-code.ts";
import { middlewareOf, passesAsHandshake } from "../../../src/typescript/proofs/middleware.ts";
import { modernPath } from "../../../src/typescript/proofs/session-guards.ts";
import type { RequestPath } from "../../../src/typescript/model/request-path.ts";
import type { Entry } from "../../../src/typescript/model/entries.ts";
import { optionOf } from "../../../src/typescript/model/options.ts";
import { functionsLeadingTo, functionsRunBy } from "../../../src/typescript/program/call-graph.ts";
import { enclosingFunction, isAccess, methodCall, spanOf, unwrap } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { StepContext } from "../step.ts";
import { type Code, code } from "../../../src/typescript/writer/code.ts";
import { isInList } from "../../../src/typescript/writer/layout.ts";
import { meansTheSameAt } from "./factory.ts";
import { isWebTransport } from "./handler.ts";

/** Lets a modern request into the branch of a route that starts a session. */
export function admitModernRequests(context: StepContext, entry: Entry): void {
  const { program, writer } = context;
  const path = modernPath(program, entry);
  const live = entry.handles.filter((handle) => !path.isDead(handle));
  const routes = functionsRunBy(program, functionsLeadingTo(program, live));
  checkNothingIsLeftBehind(context, entry);
  widenTests(context, routes, path, (test) => eraTestAt(context, entry, test));
  // A modern client that still sends an id must not land in that session.
  for (const read of headerReads(context).filter(
    (node) => ts.isExpression(node) && isInside(node, routes) && !path.isDead(node) && !isOnlyLogged(program, node),
  )) {
    const isModern = eraTestAt(context, entry, read);
    const nothing =
      ts.isCallExpression(read) && methodCall(read)?.receiver.getText().endsWith("headers") ? "null" : "undefined";
    const isBare = ts.isVariableDeclaration(read.parent) || ts.isCallExpression(read.parent);
    if (isModern) writer.wrap(read, code`${isBare ? "" : "("}${isModern} ? ${nothing} : `, isBare ? "" : ")");
  }
  // Nor is it given one.
  for (const send of headerSends(context).filter((call) => isInside(call, routes) && !path.isDead(call))) {
    const isModern = ts.isExpressionStatement(send.parent) && isInList(send.parent) && eraTestAt(context, entry, send);
    if (isModern) writer.wrap(send.parent, code`if (!${isModern}) `);
  }
}

/** `isModernHttpRequest(req, body)`, in the names that are in scope at a node. */
export function eraTestAt(context: StepContext, entry: Entry, node: ts.Node): Code | undefined {
  const { program, writer } = context;
  const path = modernPath(program, entry);
  const given = entry.handles
    .filter((handle) => !path.isDead(handle))
    .map(({ arguments: passed }) => passed)
    .find(([request]) => request && request.getSourceFile() === node.getSourceFile() && meansTheSameAt(request, node));
  const body = isWebTransport(context, entry) ? optionOf(program, given?.[1], "parsedBody") : given?.[2];
  const hasBody = body && ts.isExpression(body) && meansTheSameAt(body, node) && isDeclaredBefore(context, body, node);
  const request = given?.[0] ?? requestParameterAt(node);
  return request && code`${writer.helper(node, "isModernHttpRequest")}(${request}${hasBody ? [", ", body] : ""})`;
}

/** The same for middleware, where that lets only a handshake through without a session. */
export function admitInMiddleware(context: StepContext, entry: Entry): void {
  if (!passesAsHandshake(context, entry)) return;
  widenTests(context, middlewareOf(context), modernPath(context.program, entry), (test) => {
    const request = requestParameterAt(test);
    const body = request && enclosingFunction(test)?.getText().includes(`${request.getText()}.body`);
    // The route must not take for modern what the middleware did not, so both look at the body.
    return body ? code`${context.writer.helper(test, "isModernHttpRequest")}(${request}, ${request}.body)` : undefined;
  });
}

function widenTests(
  { program, writer }: StepContext,
  functions: Iterable<ts.Node>,
  path: RequestPath,
  eraTestAt: (test: ts.Node) => Code | undefined,
): void {
  for (const test of initializeTests(program, functions)) {
    if (path.isDead(test) || isOnlyLogged(program, test)) continue;
    const isModern = eraTestAt(test);
    if (!isModern)
      throw new Refused("tangled-route", spanOf(test), "The request is not in scope at this test for `initialize`.");
    const { parent } = test;
    const needsParentheses = ts.isExpression(parent) && !ts.isParenthesizedExpression(parent);
    const widened = isNegatedInitializeTest(program, test) ? code` && !${isModern}` : code` || ${isModern}`;
    writer.wrap(test, needsParentheses ? "(" : "", [widened, needsParentheses ? ")" : ""]);
  }
}

/** The parameter whose headers or body a node reads. */
function requestParameterAt(node: ts.Node): ts.Node | undefined {
  const parameters = enclosingFunction(node)?.parameters ?? [];
  const body = enclosingFunction(node)?.body.getText() ?? "";
  return parameters
    .map(({ name }) => name)
    .find(
      (name) => ts.isIdentifier(name) && ["headers", "body"].some((member) => body.includes(`${name.text}.${member}`)),
    );
}

export function isDeclaredBefore({ program }: StepContext, argument: ts.Expression, place: ts.Node): boolean {
  let root = unwrap(argument);
  while (isAccess(root)) root = unwrap(root.expression);
  const declaration = program.definitionOf(root)?.declaration;
  return !declaration || declaration.end <= place.pos;
}
