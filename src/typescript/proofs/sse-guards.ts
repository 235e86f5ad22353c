import type { Analysis } from "../model/analysis.ts";
import { isPartOfRequest } from "../model/caller.ts";
import { type Entry, receiverOf } from "../model/entries.ts";
import { meaningOf } from "../model/meaning.ts";
import { handshakePath, sessionPath } from "../model/request-kinds.ts";
import type { RequestPath } from "../model/request-path.ts";
import { Handovers } from "../model/route.ts";
import { SessionValues } from "../model/session-values.ts";
import { functionsRunBy, isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import {
  contains,
  descendants,
  enclosingFunction,
  isAccess,
  isAssignment,
  isFunctionNode,
  memberName,
  methodCall,
  ownDescendants,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { middlewareObstacle } from "./middleware.ts";
import { firstOf, Plumbing } from "./plumbing.ts";
import { isOnlyCounted, leavesSomeUnserved } from "./skippable.ts";
import { keepsStreamOpen, refuseRoute, type SseRoute, type SseRoutes } from "./sse-routes.ts";

/** Throws unless all that the old routes do, and that a new route would not repeat, is the plumbing of a stream. */
export function checkNothingLeftBehind(analysis: Analysis, entry: Entry, routes: SseRoutes): void {
  const { program } = analysis;
  const sessions = new SessionValues(program, entry);
  const paths = new Map([
    [routes.stream, handshakePath(program, sessions, "GET")],
    [routes.messages, sessionPath(program, sessions, { hasId: true })],
  ]);
  for (const [route, path] of paths) {
    const stray = plumbingOfStream(analysis, entry, routes, path).strayIn(bodyOf(route));
    if (stray) refuseRoute(stray, "This stands in code that also needs the stream, so a new route cannot repeat it.");
  }
  const guard = guardOfGet(analysis, entry, routes);
  if (guard) refuseRoute(guard, "Only the GET that opens a stream meets this check, and 2026-07-28 clients send POST.");
  const obstacle = middlewareObstacle(analysis, entry, false);
  if (obstacle) refuseRoute(obstacle, obstacle.detail);
}

function bodyOf({ callback, statement }: SseRoute): ts.Node {
  return callback?.body ?? (statement as ts.IfStatement).thenStatement;
}

function plumbingOfStream(analysis: Analysis, entry: Entry, routes: SseRoutes, path: RequestPath): Plumbing {
  const { program } = analysis;
  const handovers = new Handovers(program, [routes.post, ...entry.connects]);
  const copied = new Set(routes.checks.map((check) => meaningOf(program, check)));
  const isRepeated = (node: ts.Node): boolean =>
    (ts.isStatement(node) && copied.has(meaningOf(program, node))) ||
    entry.connects.some((one) => receiverOf(one) === node);
  const isOfStream = (node: ts.Node): boolean =>
    node === entry.node ||
    node === routes.post ||
    entry.connects.some((connect) => connect === node || connect.expression === node);
  return new Plumbing(program, entry, {
    isExcused: (node) =>
      path.isDead(node) ||
      ts.isCatchClause(node) ||
      isRepeated(node) ||
      runsAfterwards(program, node) ||
      routes.bodyReads.includes(node),
    allows: (node) =>
      ts.isReturnStatement(node) || isOfStream(node) || keepsStreamOpen(program, node) || isOnlyCounted(analysis, node),
    forbids: (node) =>
      ts.isIfStatement(node) && leavesSomeUnserved(handovers, path, node) ? node.expression : undefined,
  });
}

/** A timer, or what runs once the stream has closed. Neither stands between a caller and a tool. */
function runsAfterwards(program: Program, node: ts.Node): boolean {
  if (isAssignment(node)) return isAccess(node.left) && /^on(close|error)$/.test(memberName(node.left) ?? "");
  if (!isCall(node)) return false;
  const { receiver, name = "" } = methodCall(node) ?? {};
  const event = String(program.constantOf(node.arguments?.[0] ?? node));
  const isListener = !!receiver && /^(on|once)$/.test(name) && isPartOfRequest(program, { node: receiver });
  const isTimer = program.externalsOf(node.expression).some(({ path }) => /^set(Interval|Timeout)$/.test(path));
  return isTimer || (isListener && /^(close|error|finish|aborted)$/.test(event));
}

/** A check before the routes that depends on the method being GET, or a route for GET that comes before the stream's. */
function guardOfGet({ program, isTest }: Analysis, entry: Entry, { stream, messages }: SseRoutes): ts.Node | undefined {
  const handovers = new Handovers(program, []);
  const sessions = new SessionValues(program, entry);
  const [get, post] = [handshakePath(program, sessions, "GET"), handshakePath(program, sessions)];
  const pathsIn = (node: ts.Node): string[] =>
    descendants(node, ts.isStringLiteralLike).flatMap(({ text }) => (/^[/*]/.test(text) ? text : []));
  const coversStream = (path: string): boolean =>
    path === stream.path || (path.includes("*") && (stream.path ?? "/").startsWith(path.replace(/\/?\{?\*.*/, "")));
  const isElsewhere = (node: ts.Node): boolean => {
    const paths = ts.isIfStatement(node) ? pathsIn(node.expression) : [];
    return node === stream.statement || node === messages.statement || (paths.length > 0 && !paths.some(coversStream));
  };
  const plumbing = new Plumbing(program, entry, {
    isExcused: (node) => get.isDead(node) || isElsewhere(node),
    allows: (node) => ts.isReturnStatement(node) || handovers.isOne(node) || keepsStreamOpen(program, node),
  });
  const isOnlyForGet = (node: ts.Node): node is ts.Node =>
    post.isDead(node) &&
    !post.isDead(node.parent) &&
    !ts.findAncestor(node.parent, isElsewhere) &&
    !isAfterRoutes(node);
  const isAfterRoutes = (node: ts.Node): boolean =>
    contains(enclosingFunction(stream.statement) ?? stream.statement, node) && node.pos >= stream.statement.end;

  const trees = program.trees.filter(({ fileName, text }) => !isTest(fileName) && /GET|POST/.test(text));
  const before = trees
    .flatMap((tree) => descendants(tree, isFunctionNode))
    .filter((owner) => ownDescendants(owner, isCall).some((call) => handovers.isOne(call)));
  const around = stream.registration ? [] : [enclosingFunction(stream.statement) ?? []].flat();
  const earlierRoute = descendants(stream.statement.getSourceFile(), ts.isCallExpression).find((call) => {
    const [path, callback] = call.arguments;
    const isRoute = path && callback && methodCall(call)?.name === "get" && call.end <= stream.statement.pos;
    return isRoute && coversStream(String(program.constantOf(path)));
  });
  const skipped = [...functionsRunBy(program, before), ...around].flatMap((owner) =>
    ownDescendants(owner, isOnlyForGet),
  );
  const guard = firstOf(skipped, (node) => plumbing.strayIn(node) && node);
  return (guard && ts.isIfStatement(guard.parent) ? guard.parent.expression : guard) ?? earlierRoute;
}
