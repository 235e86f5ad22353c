import { Refused } from "../../core/refusal.ts";
import { callTaking } from "../program/reach.ts";
import { type Entry, mayBe, receiverOf } from "../model/entries.ts";
import { functionsRunBy } from "../program/call-graph.ts";
import { declaredNames } from "../program/flow/modules.ts";
import type { Program } from "../program/program.ts";
import { bindingOf } from "../program/scopes.ts";
import {
  contains,
  descendants,
  enclosingFunction,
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
}

export function refuseRoute(node: ts.Node, detail: string): never {
  throw new Refused("sse-route", spanOf(node), detail);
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
  const known = new Set(streamChecks.map((check) => check.getText()));
  const more = checksIn(program, entry, messages, post, body && !isParsedBefore ? [body] : []).filter(
    (check) => !known.has(check.getText()),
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
  };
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

/** The statements before a call, without those that only concern the stream, its id or the body. */
function checksIn(
  program: Program,
  entry: Entry,
  route: SseRoute,
  call: ts.CallExpression,
  unwanted: readonly ts.Node[],
): ts.Statement[] {
  const plumbing = new Plumbing(program, entry);
  const dropped: ts.Node[] = unwanted.flatMap((node) => bindingOf(node)?.declaration ?? []);
  const isAboutStream = (node: ts.Node): boolean =>
    descendants(node, ts.isExpression).some((part) => {
      const declaration = bindingOf(part)?.declaration;
      const isId = /^session_?id$/i.test(
        isAccess(part)
          ? (memberName(part) ?? "")
          : ts.isStringLiteralLike(part) || ts.isIdentifier(part)
            ? part.text
            : "",
      );
      return (
        isId ||
        mayBe(program, part, entry.node) ||
        plumbing.isStore(part) ||
        (declaration && dropped.some((other) => contains(other, declaration)))
      );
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
      const isStreamHeader =
        /setHeader\(\s*["'](content-type|cache-control|connection|x-accel)|flushHeaders|setInterval/i.test(
          statement.getText(),
        );
      if (!isAboutStream(statement) && !isLogOrCleanUp && !isStreamHeader) return [statement];
      const isGuard = ts.isIfStatement(statement) && /\b40[13]\b|\b429\b/.test(statement.thenStatement.getText());
      if (isGuard)
        refuseRoute(statement.expression, "This check depends on the session, so a new route cannot repeat it.");
      dropped.push(statement);
      return [];
    });
  return collect(route.statements);
}
