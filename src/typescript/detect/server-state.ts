import { REMOVED_METHODS } from "../../spec/revision.ts";
import type { Entry } from "../model/entries.ts";
import type { Program } from "../program/program.ts";
import { bindingOf } from "../program/scopes.ts";
import {
  type CallNode,
  contains,
  descendants,
  enclosingFunction,
  fileOf,
  type FunctionNode,
  isAccess,
  methodCall,
  ownDescendants,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Value } from "../program/values.ts";
import { isCacheCall } from "../model/effects/caches.ts";
import { isWorthFollowing } from "../model/effects/call-kinds.ts";
import { isConsumed } from "../model/effects/uses.ts";
import { usesOf } from "../model/effects/mentions.ts";
import { homesOf, isMade, type Write, writesIn, writesTo } from "../model/effects/writes.ts";
import { expendableAmong } from "../proofs/expendable-state.ts";
import type { Feature } from "./feature.ts";
import { writesToLibraries } from "./library-state.ts";
import { usesOfOwnIds } from "./own-ids.ts";
import { dependsOn, isWithin, reachOf, rootDeclaration, runWithoutCall } from "../program/reach.ts";
import { isPartOfRequest } from "../model/caller.ts";
import { resetsBehind } from "./session-resets.ts";
import { handlesFor } from "./state-handles.ts";
import { type Handler, HOOKS, isHttp, type Survey, withoutTests } from "../model/survey.ts";

/** State that handlers keep in one session's server. Over HTTP a modern client gets a new server for each request. */
export function findServerState(survey: Survey): Feature[] {
  const features = survey.model.entries.filter(isHttp).flatMap((entry) => stateBehind(survey, entry));
  const blocking = features.toSorted((a, b) => Number(b.needsSession) - Number(a.needsSession));
  return blocking.filter((feature) => blocking.find(({ node }) => node === feature.node) === feature);
}

function stateBehind(survey: Survey, entry: Entry): Feature[] {
  const { program } = survey;
  const isSingleSession = hasOneSession(entry);
  // Without sessions the state is lost today, and that is no change.
  const isLostToday = entry.serverLifetime === "request" && !entry.isModern;
  const hasManySessions = entry.transport === "sse" || (entry.hasSessions && !isSingleSession);
  const isOneServer = entry.serverLifetime === "process" && !isSingleSession;
  if (isLostToday || (isOneServer && !hasManySessions)) return [];

  const handlers = survey.handlers.filter(
    ({ method, servers }) =>
      !HOOKS.has(method) &&
      !REMOVED_METHODS.has(method ?? "") &&
      (entry.servers.length === 0 || servers.some((site) => entry.servers.includes(site))),
  );
  const reach = (roots: Iterable<FunctionNode>): Set<FunctionNode> =>
    reachOf(program, roots, { isFollowed: (call) => !isCacheCall(program, call) && isWorthFollowing(program, call) });
  const called = reach(handlers.flatMap(({ functions }) => functions));
  const serving = withoutTests(survey, new Set([...called, ...reach(runWithoutCall(program, called))]));
  const resets = hasManySessions ? resetsBehind(survey, entry, serving) : [];
  if (isOneServer) return resets;

  const isHome = (home: ts.Node): boolean => {
    if (survey.isTest(fileOf(home)) || handlers.some(({ reach }) => isWithin(home, reach))) return false;
    if (isSingleSession) return true;
    // Deeper objects of a server that is already built per request are taken to be meant for one request.
    const isNearServer = (): boolean =>
      entry.servers.some((site) => enclosingFunction(site) === enclosingFunction(home)) ||
      handlers.some(({ node }) => enclosingFunction(node) === enclosingFunction(home));
    return isWithin(home, entry.perRequest) && (entry.hasSessions || isNearServer());
  };
  const kept = [...changesByHome(program, entry, handlers, serving, isHome)].map(([home, changes]) =>
    stateFeature(survey, entry, handlers, home, changes),
  );
  return [...kept, ...resets];
}

function hasOneSession({ sharesTransport, hasSessions }: Entry): boolean {
  return sharesTransport && hasSessions;
}

/** The changes that a later call may rely on, by the declaration or allocation that decides how long they last. */
function changesByHome(
  program: Program,
  entry: Entry,
  handlers: readonly Handler[],
  serving: ReadonlySet<FunctionNode>,
  isHome: (home: ts.Node) => boolean,
): Map<ts.Node, Write[]> {
  const isSingleSession = hasOneSession(entry);
  const hasManySessions = entry.hasSessions && !isSingleSession;
  const candidates = writesTo(program, serving, isHome);
  const held = candidates.length > 0 ? valuesHeldBy(program, handlers, serving) : new Set<Value>();
  const isExpendable = expendableAmong(program, handlers, serving, isHome);
  const writes = candidates.filter((write) => {
    // A helper that the route calls too sees the route's objects, but never while it works for a handler.
    const changed = write.object ? program.valuesOf(write.object).filter(isMade) : [];
    if (!isSingleSession && changed.length > 0 && !changed.some((value) => held.has(value))) return false;
    if (isSingleSession && !isSelection(write)) return false;
    const isRead =
      usesOf(program, write, serving).some((use) => !isTargetOf(write, use) && isConsumed(program, use)) ||
      isValueUsed(program, write);
    return isRead && !isExpendable(write);
  });
  if (hasManySessions)
    writes.push(...writesToLibraries(program, handlers, serving, isHome), ...usesOfOwnIds(program, serving, isHome));

  const byHome = new Map<ts.Node, Write[]>();
  for (const write of writes) {
    const home = homesOf(program, write).find(isHome);
    if (home) byHome.set(home, [...(byHome.get(home) ?? []), write]);
  }
  for (const write of hasManySessions ? [...serving].flatMap((owner) => writesIn(program, owner)) : []) {
    const [home] = isKeyedBySession(program, write, isHome) ? homesOf(program, write) : [];
    if (home) byHome.set(home, [write]);
  }
  // What was stored in a cache, and changed later, has no home of its own.
  if (byHome.size === 0 && writes[0]) byHome.set(writes[0].node, writes);
  return byHome;
}

function stateFeature(
  survey: Survey,
  entry: Entry,
  handlers: readonly Handler[],
  home: ts.Node,
  changes: readonly Write[],
): Feature {
  const { program } = survey;
  const isSingleSession = hasOneSession(entry);
  const node = ts.isVariableDeclaration(home.parent) ? home.parent : home;
  const users = handlers.filter((handler) => mayUse(program, handler, home, changes));
  const obstacle = isSingleSession
    ? { node, detail: "The whole process holds the state of its one session" }
    : closingHook(survey, handlers);
  const fate = handlesFor(survey, { node: changes[0]?.node ?? node, users, isInServer: true, obstacle });
  return {
    rule: "session-store",
    node,
    servers: entry.servers,
    message: isSingleSession
      ? "This holds a choice of the one session that the server allows. Without sessions, every caller would share it."
      : "Handlers keep state here, in one session's server. Over HTTP, 2026-07-28 gives each request a new server, so it is lost.",
    breaks: ["http"],
    needsSession: entry.hasSessions,
    ...fate,
    // What is only lost may be a cache that was not recognised as one. What becomes shared is never waived.
    refusal: fate.refusal && { ...fate.refusal, isDoubt: !isSingleSession },
  };
}

function mayUse(program: Program, handler: Handler, home: ts.Node, changes: readonly Write[]): boolean {
  const isUsedIn = (functions: Iterable<FunctionNode>): boolean =>
    changes.some((write) => usesOf(program, write, functions).length > 0);
  if (!isUsedIn(handler.reach)) return false;
  if (!ts.isNewExpression(home) || handler.method === "tools/call") return true;
  // All instances of a class share its methods, but `other.list()` reads another instance's fields.
  const isOnOtherInstance = (call: CallNode): boolean => {
    const receiver = methodCall(call)?.receiver;
    const made = receiver && program.resolve(receiver);
    if (!made || made === home || !ts.isNewExpression(made) || made.arguments?.length) return false;
    return program.resolve(made.expression) === program.resolve(home.expression);
  };
  return isUsedIn(reachOf(program, handler.functions, { isFollowed: (call) => !isOnOtherInstance(call) }));
}

/** The objects that handlers can get at through their closures and `this`. */
function valuesHeldBy(program: Program, handlers: readonly Handler[], serving: ReadonlySet<FunctionNode>): Set<Value> {
  const isCaptured = (node: ts.Node): node is ts.Identifier => {
    const declaration = bindingOf(node)?.declaration;
    return declaration !== undefined && enclosingFunction(declaration) !== undefined && !isWithin(declaration, serving);
  };
  const isThis = (node: ts.Node): node is ts.ThisExpression => node.kind === ts.SyntaxKind.ThisKeyword;
  const roots = [
    ...[...serving].flatMap((owner) => ownDescendants(owner, isCaptured)),
    ...handlers.flatMap(({ functions }) => functions.flatMap((owner) => descendants(owner, isThis))),
    // `hit.bind(null, state)`
    ...handlers.flatMap(({ registration }) =>
      registration && ts.isCallExpression(registration.handler) ? [...registration.handler.arguments] : [],
    ),
  ];
  const held = new Set(roots.flatMap((root) => program.valuesOf(root).filter(isMade)));
  // The loop also meets the values that are added while it runs.
  for (const value of held) for (const inner of program.valuesIn(value).filter(isMade)) held.add(inner);
  return held;
}

/** `settings.set(server, ...)`: the server, its transport, or any other object of one session stands for that. */
function isKeyedBySession(program: Program, { node }: Write, isHome: (home: ts.Node) => boolean): boolean {
  const key = ts.isCallExpression(node) && /^(set|add)$/.test(methodCall(node)?.name ?? "") && node.arguments[0];
  if (!key) return false;
  const isTransport = program.sdkMembersOf(key, "protocol").some(({ path }) => path === "transport");
  if (isTransport || program.sdkValuesOf(key, "server", "protocol").length > 0) return true;
  const isObject = program.valuesOf(key).some(isMade) || (!isAccess(key) && isPartOfRequest(program, { node: key }));
  return (
    isObject && homesOf(program, { node, target: key, object: key, stored: undefined, isKeyed: false }).some(isHome)
  );
}

/** The `items` of `items.push(x)` itself, which reads nothing. */
function isTargetOf({ node, target }: Write, use: ts.Expression): boolean {
  return unwrap(target) === use && contains(node, use);
}

/** `return ++count`, or `queue.shift()` as a value. */
function isValueUsed(program: Program, { node }: Write): boolean {
  const { parent } = node;
  if (ts.isExpressionStatement(parent) || ts.isVoidExpression(parent) || !ts.isExpression(node)) return false;
  return isConsumed(program, node);
}

/** `current = args.site`: one value that a caller picks for its later calls. */
function isSelection({ stored, isKeyed, node }: Write): boolean {
  const isArgument = (part: ts.Node): boolean => {
    const declaration = bindingOf(part)?.declaration;
    return declaration !== undefined && ts.isParameter(rootDeclaration(declaration));
  };
  return stored !== undefined && !isKeyed && ts.isBinaryExpression(node) && dependsOn(stored, isArgument);
}

/** A server that is kept for a handle is closed after the request that made it. */
function closingHook({ program }: Survey, handlers: readonly Handler[]): { node: ts.Node; detail: string } | undefined {
  const servers = handlers.flatMap((handler) => handler.servers);
  const hook = program.assignments.find(({ left }) =>
    program
      .sdkMembersOf(left, "protocol")
      .some(({ path, site }) => path === "onclose" && site && servers.includes(site)),
  );
  return hook && { node: hook, detail: "This would clean up after the first request" };
}
