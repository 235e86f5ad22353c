import { isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { bindingOf } from "../program/scopes.ts";
import { hasRole } from "../program/sdk-roles.ts";
import {
  descendants,
  enclosingFunction,
  fileOf,
  type FunctionNode,
  isAccess,
  isAssignment,
  isFunctionNode,
  methodCall,
  ownDescendants,
  returnedExpressions,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Value } from "../program/values.ts";
import { isWorthFollowing, kindOfCall } from "../model/effects/call-kinds.ts";
import { isInLog, isOnlyLogged } from "../model/effects/uses.ts";
import { holderOf, isMade, writesIn } from "../model/effects/writes.ts";
import { isKeptFromModern } from "../model/era-guards.ts";
import type { Entry } from "../model/entries.ts";
import { type CallerCache, isOnlyLookedUp, proveCallerCache } from "../proofs/caller-caches.ts";
import { failsWithout, isMissingWith } from "../model/presence.ts";
import { type Feature, refusalAt } from "./feature.ts";
import { keyAt, lookupsIn } from "./lookups.ts";
import { isWithin, reachOf } from "../program/reach.ts";
import { handlesFor } from "./state-handles.ts";
import { entriesOf, handlersAt, isHttp, serversOf, type Survey, withoutTests } from "../model/survey.ts";

interface Read {
  /** Where a handler first has the id. */
  readonly node: ts.Node;
  /** Where it comes from: the same place, or one in the transport's code. */
  readonly source: ts.Node;
}

/** Where a session id makes a difference. */
interface Use {
  readonly node: ts.Node;
  /** What it is a key of, if it is one. */
  readonly store?: ts.Expression;
}

const NESTING_OF_RESULTS = 3;
const UNDEFINED_NOW = "2026-07-28 has no sessions, so this is undefined for all of its clients.";

/** The session's id as handlers read it, and the stores that they key by it. */
export function findSessionIds(survey: Survey): Feature[] {
  const features = readsOf(survey).flatMap(({ node: read, source }): Feature[] => {
    const users = handlersAt(survey, read);
    const servers = users.length > 0 ? [...new Set(users.flatMap((user) => user.servers))] : serversOf(survey, []);
    const uses = usesOfId(survey, read, source);
    const found = { rule: "session-id", node: read, servers, breaks: [], needsSession: false } as const;
    const entries = entriesOf(survey, servers);
    // On stdio, and on a transport without sessions, it has always been undefined.
    const hadNone =
      entries.length > 0 && !entries.some((entry) => isHttp(entry) && (entry.hasSessions || entry.isModern));
    const needed = uses.length === 0 && !hadNone ? memberReadOf(survey, read, source) : undefined;
    if (needed) {
      const refusal = refusalAt(
        "session-state",
        needed,
        "This throws without a session id. Read it with `?.`, or test for it first.",
      );
      return [{ ...found, breaks: ["http"], needsSession: true, refusal, message: UNDEFINED_NOW }];
    }
    if (uses.length === 0)
      return [
        {
          ...found,
          otherwise: "note",
          message: "2026-07-28 has no session id, so it will be missing from these logs.",
        },
      ];
    if (hadNone) {
      return [
        {
          ...found,
          otherwise: "warning",
          message: "This server has no sessions, so the id is always undefined. 2026-07-28 has none either.",
        },
      ];
    }

    const stores = uses.flatMap(({ store }) => store ?? []);
    const mayBeCached = stores.length > 0 && isOnContext(survey.program, source) && uses.every(isKeyOrNullCheck);
    const missing = mayBeCached ? stores.filter((store) => !isCachedPerRequest(survey, store)) : undefined;
    if (missing?.length === 0) return [{ ...found, needsSession: true, message: UNDEFINED_NOW }];
    const caches = missing && callerCachesOf(survey, entries, missing);
    const obstacle = obstacleToHandles(survey, source, stores);
    const broken = {
      servers,
      breaks: ["http"],
      needsSession: true,
      ...(caches
        ? { remedy: { adapters: [], caches } }
        : handlesFor(survey, { node: read, users, isInServer: false, obstacle })),
    } as const;
    return [
      { ...found, ...broken, message: UNDEFINED_NOW },
      ...stores.map((store): Feature => ({
        ...broken,
        rule: "session-store",
        node: declarationOf(survey.program, store),
        message: "This is keyed by the session id. 2026-07-28 clients have none, so they would all share one entry.",
      })),
    ];
  });
  return features.filter(
    (feature) => features.find(({ rule, node }) => rule === feature.rule && node === feature.node) === feature,
  );
}

/** `id.slice(0, 8)`, which fails the handler though its result is only logged. */
function memberReadOf({ program, isTest }: Survey, read: ts.Node, source: ts.Node): ts.Node | undefined {
  const holds = (node: ts.Node): boolean => program.sdkValuesOf(node, "session-id").some(({ site }) => site === source);
  const needsId = (node: ts.Node): boolean =>
    failsWithout(program, node, (value) => isMissingWith(program, value, holds)) && !isTest(fileOf(node));
  return read === source ? [...program.accesses, ...program.calls].find(needsId) : undefined;
}

function isKeyOrNullCheck({ node, store }: Use): boolean {
  if (store || ts.isIfStatement(node) || ts.isConditionalExpression(node)) return true;
  return ts.isBinaryExpression(node) && /^(undefined|null)$/.test(node.right.getText());
}

function isCachedPerRequest(survey: Survey, store: ts.Expression): boolean {
  const { program } = survey;
  const isInPlace = program.sdkCalls.some(
    ({ expression, arguments: [, cache] }) =>
      cache && program.helperOf(expression) === "cachePerRequest" && program.resolve(cache) === program.resolve(store),
  );
  return isInPlace && isOnlyLookedUp(survey, store);
}

/** Undefined unless there is one route, and each store only caches something of its requests. */
function callerCachesOf(survey: Survey, entries: readonly Entry[], stores: ts.Expression[]): CallerCache[] | undefined {
  const [route, ...others] = entries.filter(({ transport }) => transport === "http");
  const caches =
    route && others.length === 0 ? stores.flatMap((one) => proveCallerCache(survey, route, one) ?? []) : [];
  return caches.length === stores.length ? caches : undefined;
}

/** Where handlers get the id from: their context, or code of the transport that hands it to them. */
function readsOf(survey: Survey): Read[] {
  const { program, isTest, handlers } = survey;
  if (program.sessionIdSites.size === 0) return [];
  const sourcesOf = (node: ts.Node): ts.Node[] =>
    program.sdkValuesOf(node, "session-id").flatMap(({ site }) => site ?? []);
  const destructured = program.trees
    .filter(({ text }) => /sessionId|session-id/i.test(text))
    .flatMap((tree) => descendants(tree, ts.isBindingElement));
  const sources = [...program.accesses, ...program.calls, ...destructured].filter(
    (node) =>
      program.sessionIdSites.has(node) &&
      sourcesOf(ts.isBindingElement(node) ? node.name : node).includes(node) &&
      !isTest(fileOf(node)) &&
      !isKeptFromModern(program, node),
  );
  const own = sources.filter(
    (node) => isOnContext(program, node) || (isOnSdkObject(program, node) && handlersAt(survey, node).length > 0),
  );
  const reads = new Map<ts.Node, Read>(own.map((node) => [node, { node, source: node }]));
  if (!survey.model.entries.some(({ hasSessions }) => hasSessions)) return [...reads.values()];

  // In a handler, any other header of that name is on a request that the server itself makes.
  const serving = withoutTests(
    survey,
    reachOf(
      program,
      handlers.flatMap(({ functions }) => functions),
      { isFollowed: (call) => isWorthFollowing(program, call) },
    ),
  );
  let handedIn: Set<ts.Node | undefined> | undefined;
  // Text that merely mentions the id gets everywhere through shared helpers, so only its use as a key counts.
  for (const node of [...serving].flatMap(lookupsIn).flatMap((use) => keyAt(program, use)?.key ?? [])) {
    const [source] = sourcesOf(node).filter(
      (site) => !isWithin(site, serving) && !reads.has(site) && (handedIn ??= idsHandedTo(program, serving)).has(site),
    );
    if (source) reads.set(source, { node, source });
  }
  return [...reads.values()];
}

/**
 * Where the ids come from that handlers can get at, through a closure, `this` or an async-local scope. A helper that
 * the route calls too has the id as a parameter, but never while it works for a handler.
 */
function idsHandedTo(program: Program, serving: ReadonlySet<FunctionNode>): Set<ts.Node | undefined> {
  const isWayIn = (node: ts.Node): node is ts.Expression => {
    if (ts.isCallExpression(node)) return methodCall(node)?.name === "getStore";
    const declaration = bindingOf(node)?.declaration;
    return declaration ? !isWithin(declaration, serving) : node.kind === ts.SyntaxKind.ThisKeyword;
  };
  const ways = [...serving].flatMap((owner) => ownDescendants(owner, isWayIn));
  const held = new Set(ways.flatMap((node) => program.valuesOf(node)));
  // The loop also meets the values that are added while it runs.
  for (const value of held) {
    if (isMade(value) || value.kind === "module" || value.kind === "class")
      for (const inner of program.valuesIn(value)) held.add(inner);
  }
  return new Set([...held].filter((value) => hasRole(value, "session-id")).map(({ site }) => site));
}

function isOnSdkObject(program: Program, read: ts.Node): boolean {
  const owner = ts.isCallExpression(read) ? read.expression : isAccess(read) ? read.expression : read.parent;
  return program.valuesOf(owner).some(({ kind }) => kind === "sdk");
}

function isOnContext(program: Program, read: ts.Node): boolean {
  const owner = isAccess(read) ? read.expression : read.parent;
  return program.sdkValuesOf(owner, "context").length > 0;
}

function usesOfId(survey: Survey, read: ts.Node, source: ts.Node): Use[] {
  const { program } = survey;
  const isId = (value: Value): boolean => hasRole(value, "session-id") && value.site === source;
  const holds = (node: ts.Node | undefined): boolean => node !== undefined && program.valuesOf(node).some(isId);
  const containsId = (value: Value, depth: number): boolean =>
    isId(value) ||
    (depth > 0 && value.kind === "object" && program.valuesIn(value).some((inner) => containsId(inner, depth - 1)));
  const carries = (node: ts.Node, depth: number): boolean =>
    program.valuesOf(node).some((value) => containsId(value, depth));

  const useAt = (node: ts.Node): Use | undefined => {
    const keyed = keyAt(program, node);
    if (keyed && holds(keyed.key)) return { node, store: keyed.store };
    if (ts.isBinaryExpression(node) && /^([!=]==?|in)$/.test(node.operatorToken.getText())) {
      return (holds(node.left) || holds(node.right)) && !onlyGuardsLogs(program, node) ? { node } : undefined;
    }
    if (ts.isIfStatement(node)) {
      const tested = ts.isPrefixUnaryExpression(node.expression) ? node.expression.operand : node.expression;
      return holds(tested) && !onlyGuardsLogs(program, node.expression) ? { node } : undefined;
    }
    if (ts.isConditionalExpression(node)) {
      if (!holds(node.condition)) return undefined;
      // Where a branch has the id, that is followed instead.
      const isHandedOn = descendants(node, ts.isExpression).some(
        (part) => part.pos >= node.condition.end && holds(part),
      );
      return !isHandedOn && !isOnlyLogged(program, node) ? { node } : undefined;
    }
    if (!isCall(node) || !node.arguments?.some((argument) => carries(argument, 2))) return undefined;
    const kind = kindOfCall(program, node);
    if (kind === "own" || kind === "log") return undefined;
    // What `String(id)` gives is followed, and a scope only carries it.
    const isFollowed =
      holds(node) || program.externalsOf(node.expression).some(({ module }) => module === "async_hooks");
    return isFollowed ||
      (kind === "pure" && !node.arguments.some((argument) => holds(argument) || ts.isObjectLiteralExpression(argument)))
      ? undefined
      : { node };
  };

  const owner = enclosingFunction(read);
  const handlers = read === source ? handlersAt(survey, read) : survey.handlers;
  const roots = [...(owner ? [owner] : []), ...handlers.flatMap(({ functions }) => functions)];
  const functions: Iterable<FunctionNode> = reachOf(program, roots, {
    isFollowed: (call) => isWorthFollowing(program, call),
  });
  const isAny = (_node: ts.Node): _node is ts.Node => true;
  const uses = [...functions].flatMap((inner) => ownDescendants(inner, isAny).flatMap((node) => useAt(node) ?? []));
  const results = handlers.flatMap((handler) => handler.functions.flatMap(returnedExpressions));
  const returned = results.filter((result) => carries(result, NESTING_OF_RESULTS)).map((node) => ({ node }));
  return [...uses.filter(({ node }) => !isInLog(program, node)), ...returned];
}

/** `if (id) span.setAttribute("session", id)`, or the same as a property of what is logged. */
function onlyGuardsLogs(program: Program, test: ts.Node): boolean {
  const { parent } = test;
  if (!ts.isIfStatement(parent) || parent.elseStatement) return false;
  const statements = ts.isBlock(parent.thenStatement) ? parent.thenStatement.statements : [parent.thenStatement];
  return statements.every((statement) => {
    if (!ts.isExpressionStatement(statement)) return false;
    const { expression } = statement;
    // Where the id is copied to is followed.
    if (isAssignment(expression)) return program.sdkValuesOf(expression.right, "session-id").length > 0;
    return isCall(expression) && kindOfCall(program, expression) === "log";
  });
}

/** Where a store in memory is created. For one outside the process, the place that uses it. */
function declarationOf(program: Program, store: ts.Expression): ts.Node {
  const isExternal = program.externalsOf(store).some(({ module }) => module !== "global");
  const made = program.valuesOf(store).find((value) => value.kind === "object" && ts.isExpression(value.node));
  if (isExternal || made?.kind !== "object")
    return isExternal ? store.parent.parent : (holderOf(program, store)?.declaration ?? store);
  const { parent } = made.node;
  return ts.isVariableDeclaration(parent) || ts.isPropertyDeclaration(parent) ? parent : made.node;
}

/** A handle arrives as `ctx.sessionId`, and no transport ever learns of it. */
function obstacleToHandles(
  survey: Survey,
  read: ts.Node,
  stores: readonly ts.Expression[],
): { node: ts.Node; detail: string } | undefined {
  const { program, handlers } = survey;
  if (!isOnContext(program, read)) return { node: read, detail: "The id is not read from the handler's context" };
  if (stores.length === 0) return undefined;
  const objects = stores.flatMap((store) => program.valuesOf(store)).filter(({ kind }) => kind === "object");
  const outside = program.trees
    .filter(({ fileName }) => !survey.isTest(fileName))
    .flatMap((tree) => descendants(tree, isFunctionNode))
    .flatMap((owner) => writesIn(program, owner))
    .filter(({ node, isKeyed, stored }) => isKeyed && stored && !handlers.some(({ reach }) => isWithin(node, reach)));
  const filling = outside.find(({ target }) => program.valuesOf(target).some((value) => objects.includes(value)));
  return filling && { node: filling.node, detail: "The entry is made when a session starts" };
}
