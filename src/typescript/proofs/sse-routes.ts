import type { Span } from "../../core/edits.ts";
import { isPartOfRequest } from "../model/caller.ts";
import { Refused } from "../../core/refusal.ts";
import { callTaking } from "../program/reach.ts";
import { type Entry, mayBe, receiverOf } from "../model/entries.ts";
import { functionsRunBy } from "../program/call-graph.ts";
import { declaredNames } from "../program/flow/modules.ts";
import type { Program } from "../program/program.ts";
import { meaningOf } from "../model/meaning.ts";
import { bindingOf, writesOf } from "../program/scopes.ts";
import {
  contains,
  descendants,
  enclosingFunction,
  enclosingStatement,
  type FunctionNode,
  isAccess,
  memberName,
  methodCall,
  spanOf,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { Plumbing } from "./plumbing.ts";

/** `app.get("/sse", ...middleware, callback)`, or `if (url.pathname === "/sse") { ... }`. */
export interface SseRoute {
  readonly statement: ts.Statement;
  /** Undefined where it is set at run time. */
  readonly path: string | undefined;
  /** It takes every path that starts so. */
  readonly isPrefix?: boolean;
  readonly isOnlyGet: boolean;
  readonly statements: readonly ts.Statement[];
  readonly middleware: readonly ts.Expression[];
  readonly registration?: ts.CallExpression;
  readonly callback?: FunctionNode;
  /** What an `if` compares with the path. */
  readonly subject?: ts.Expression;
}

export interface SseRoutes {
  readonly stream: SseRoute;
  readonly messages: SseRoute;
  /** What a Node handler is given, in the names of the stream's route. */
  readonly request: string;
  readonly response: string;
  readonly body: string | undefined;
  /** What the routes do before they turn to the transport: checks, and building the server. */
  readonly checks: readonly ts.Statement[];
  /** The call that hands a message to its stream. */
  readonly post: ts.CallExpression;
  /** The statements with which the messages' route reads a body itself. A handler does that on its own. */
  readonly bodyReads: readonly ts.Node[];
}

export function refuseRoute(place: ts.Node | Span, detail: string): never {
  throw new Refused("sse-route", "file" in place ? place : spanOf(place), detail);
}

/** The headers and socket settings of an event stream. None of them ends a response or tests its caller. */
export function keepsStreamOpen(program: Program, node: ts.Node): boolean {
  const { receiver, name = "" } = (ts.isCallExpression(node) && methodCall(node)) || {};
  const isSetting = /^(setHeader|flushHeaders|setTimeout|setKeepAlive|setNoDelay|hijack)$/.test(name);
  return isSetting && !!receiver && isPartOfRequest(program, { node: receiver });
}

export function sseRoutes(program: Program, entry: Entry): SseRoutes {
  const posts = program.calls.filter(
    (call) => methodCall(call)?.name === "handlePostMessage" && mayBe(program, receiverOf(call), entry.node),
  );
  const [post] = posts;
  const [connect] = entry.connects;
  if (!post || posts.length > 1)
    refuseRoute(entry.node, "The route that takes this transport's messages could not be found.");
  const [stream, messages] = [routeAround(program, entry.node), routeAround(program, post)];
  if (
    !connect ||
    enclosingFunction(connect) !== enclosingFunction(entry.node) ||
    stream.statement.getSourceFile() !== messages.statement.getSourceFile()
  ) {
    refuseRoute(connect ?? entry.node, "The transport is made, connected and given its messages in different places.");
  }

  const response = (entry.node as ts.NewExpression).arguments?.[1]?.getText() ?? "res";
  const [request, , body] = post.arguments;
  const own = stream.callback?.parameters[0]?.name;
  const theirs = messages.callback?.parameters[0]?.name.getText();
  const isOwnUsed = own && (bindingOf(own)?.references.length ?? 0) > 0;
  const renamed = (node: ts.Node): string =>
    isOwnUsed && theirs ? node.getText().replace(theirs, own.getText()) : node.getText();
  // A body that the route parses itself is not there yet, so the handler reads the stream.
  const isParsedBefore = body !== undefined && isReadBefore(program, body, messages);
  const requestText = renamed(request ?? post);

  const streamChecks = checksIn(program, entry, stream, connect, []);
  const known = new Set(streamChecks.map((check) => meaningOf(program, check)));
  const bodyReads = body && !isParsedBefore ? readsOf(program, body, messages) : [];
  const more = checksIn(program, entry, messages, post, bodyReads).filter(
    (check) => !known.has(meaningOf(program, check)),
  );
  const namesOf = ({ callback }: SseRoute): string =>
    callback?.parameters.map(({ name }) => name.getText().replace(/^_/, "")).join() ?? "";
  if (more[0] && namesOf(stream) !== namesOf(messages))
    refuseRoute(more[0], "This check of the messages' route cannot be copied to a new route.");
  const fallbackBody = stream.registration && !requestText.includes(".") ? `${requestText}.body` : undefined;
  return {
    stream,
    messages,
    request: requestText,
    response,
    body: isParsedBefore ? renamed(body) : fallbackBody,
    checks: [...more, ...streamChecks],
    post,
    bodyReads,
  };
}

/** The statements that give a variable the body, as long as they look at nothing else of the request. */
function readsOf(program: Program, body: ts.Expression, { statement }: SseRoute): ts.Node[] {
  const reads = new Set<ts.Node>();
  const add = (use: ts.Node): void => {
    const binding = bindingOf(use);
    const places =
      binding && contains(statement, binding.declaration) ? [binding.declaration, ...writesOf(binding)] : [];
    const isLoop = (node: ts.Node): boolean => ts.isForOfStatement(node) && contains(statement, node);
    for (const place of places.filter((one) => !ts.isParameter(one)))
      reads.add(ts.findAncestor(place, isLoop) ?? enclosingStatement(place) ?? place);
  };
  descendants(body, ts.isIdentifier).forEach(add);
  for (const read of reads) descendants(read, ts.isIdentifier).forEach(add);
  const asksMore = (node: ts.Node): node is ts.Node =>
    isAccess(node) &&
    /^(headers?|get|query|url|auth|user|cookies|socket)$/.test(memberName(node) ?? "") &&
    !/content-/i.test(node.parent.getText());
  return [...reads].filter((read) =>
    [read, ...functionsRunBy(program, [read])].every((code) => descendants(code, asksMore).length === 0),
  );
}

/** Whether middleware, or code above the routes, has read the body. Throws if it may have left it as text. */
function isReadBefore(program: Program, body: ts.Expression, { statement }: SseRoute): boolean {
  const declaration = bindingOf(body)?.declaration;
  if (!declaration || contains(statement, declaration)) return isAccess(body) && memberName(body) === "body";
  const calls = [declaration, ...functionsRunBy(program, [declaration])].flatMap((code) =>
    descendants(code, ts.isCallExpression),
  );
  if (!calls.some(({ expression }) => program.externalsOf(expression).some(({ path }) => path === "JSON.parse")))
    refuseRoute(body, "The body is read before the routes, and may not be parsed.");
  return true;
}

function routeAround(program: Program, node: ts.Node): SseRoute {
  const pathOf = (expression: ts.Node | undefined): string | undefined => {
    const text = expression && program.constantOf(expression);
    return typeof text === "string" && text.startsWith("/") ? text : undefined;
  };
  const callback = enclosingFunction(node);
  for (let inner = node; inner !== callback && inner.parent; inner = inner.parent) {
    const { parent } = inner;
    if (!ts.isIfStatement(parent) || inner !== parent.thenStatement || !ts.isBlock(inner)) continue;
    const tests = descendants(parent.expression, ts.isExpression);
    const comparison = tests.filter(ts.isBinaryExpression).find(({ right }) => pathOf(right));
    const prefix = tests
      .filter(ts.isCallExpression)
      .find((call) => methodCall(call)?.name === "startsWith" && pathOf(call.arguments[0]));
    const path = pathOf(comparison?.right ?? prefix?.arguments[0]);
    // Anything else in the condition may be a guard.
    const isPlain = parent.expression
      .getText()
      .split("&&")
      .every((part) => /\bmethod\b/.test(part) || part.includes(comparison?.getText() ?? prefix?.getText() ?? ""));
    if (path && isPlain)
      return {
        statement: parent,
        path,
        isPrefix: !comparison,
        isOnlyGet: /^(?!.*\|\|).*\bmethod\s*===?\s*["']GET["']/s.test(parent.expression.getText()),
        statements: inner.statements,
        middleware: [],
        subject: comparison?.left ?? (prefix && receiverOf(prefix)),
      };
  }

  const registration = callback && callTaking(callback);
  const path = pathOf(registration?.arguments?.[0]);
  const isRoute =
    registration && ts.isCallExpression(registration) && /^(get|post|all)$/.test(methodCall(registration)?.name ?? "");
  if (!callback || !isRoute || registration.arguments.length < 2 || !ts.isExpressionStatement(registration.parent))
    refuseRoute(node, "This does not stand directly in a route.");
  const statements = ts.isBlock(callback.body) ? callback.body.statements : [];
  return {
    statement: registration.parent,
    path,
    isOnlyGet: methodCall(registration)?.name === "get",
    statements,
    middleware: registration.arguments.slice(1, -1),
    registration,
    callback,
  };
}

/** The statements before a call that do not need the stream, its id or the body. The others are judged apart. */
function checksIn(
  program: Program,
  entry: Entry,
  route: SseRoute,
  call: ts.CallExpression,
  bodyReads: readonly ts.Node[],
): ts.Statement[] {
  const plumbing = new Plumbing(program, entry);
  const dropped = [...bodyReads];
  const isAboutStream = (node: ts.Node): boolean =>
    descendants(node, ts.isExpression).some((part) => {
      const declaration = bindingOf(part)?.declaration;
      const isDropped = declaration && dropped.some((other) => contains(other, declaration));
      return isDropped || plumbing.sessions.isAny(part) || plumbing.sessions.isId(part);
    });

  const collect = (statements: readonly ts.Statement[]): ts.Statement[] =>
    statements.flatMap((statement): ts.Statement[] => {
      if (contains(statement, call)) {
        const inner = ts.forEachChild(statement, (child) =>
          ts.isBlock(child) && contains(child, call) ? child : undefined,
        );
        if (ts.isIfStatement(statement) && !isAboutStream(statement.expression))
          refuseRoute(statement.expression, "This condition cannot be copied to a new route.");
        return inner ? collect(inner.statements) : [];
      }
      if (statement.pos > call.pos) return [];
      const isLogOrCleanUp = plumbing.covers(statement) && declaredNames(statement).length === 0;
      const isOfStream = descendants(statement, ts.isCallExpression).some(
        (one) =>
          (keepsStreamOpen(program, one) && !/access-control/i.test(one.getText())) ||
          program.externalsOf(one.expression).some(({ path }) => path === "setInterval"),
      );
      if (!isAboutStream(statement) && !isLogOrCleanUp && !isOfStream && !dropped.includes(statement))
        return [statement];
      dropped.push(statement);
      return [];
    });
  return collect(route.statements);
}
