import { functionsLeadingTo, functionsRunBy } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { REGISTERING_METHODS } from "../program/sdk-roles.ts";
import { bindingOf } from "../program/scopes.ts";
import {
  contains,
  enclosingFunction,
  enclosingStatement,
  fileOf,
  type FunctionNode,
  isAccess,
  methodCall,
  ownDescendants,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { SdkValue } from "../program/values.ts";
import { usesOf } from "../model/effects/mentions.ts";
import { writesTo } from "../model/effects/writes.ts";
import { isBuiltWithin } from "../model/freshness.ts";
import { isKeptFromModern } from "../model/era-guards.ts";
import { type Feature, refusalAt } from "./feature.ts";
import { callTaking, isWithin, reachOf } from "../program/reach.ts";
import { handlersAt, routesOf, serversOf, type Survey } from "../model/survey.ts";

const LIST_CHANGE = /^(enable|disable|remove|update)$/;
const SCHEDULER = /^(setInterval|watch|watchFile|schedule)$/;
const LISTENER = /^(on|addListener|addEventListener)$/;

/** Tools, prompts and resources that are added or removed while a client is being served. */
export function findChangingLists(survey: Survey): Feature[] {
  const { program, isTest } = survey;
  const changes = program.sdkCalls.filter((call) => ownersOfList(program, call).length > 0 && !isTest(fileOf(call)));
  return changes.flatMap((call): Feature | [] => {
    if (isKeptFromModern(program, call)) return [];
    const servers = serversOf(survey, ownersOfList(program, call));
    const isByClient = handlersAt(survey, call).some(({ reach }) => !isOnPrivateServer(program, call, reach));
    if (!isByClient && !isInBackground(survey, call)) return [];
    if (isByClient && followsSharedState(survey, call, servers, changes)) {
      const isSwitched = routesOf(survey, servers).some(({ isModern }) => isModern);
      return {
        rule: "lost-notification",
        node: call,
        servers,
        message: "Over HTTP, 2026-07-28 clients hear of this change only through `subscriptions/listen`.",
        breaks: isSwitched ? [] : ["http"],
        needsSession: true,
        remedy: { adapters: ["publishChanges"] },
      };
    }
    return {
      rule: "per-connection-list",
      node: call,
      servers,
      message: isByClient
        ? "What one client does here changes the lists of its own connection. Over HTTP, 2026-07-28 gives each request a new server, so the change is lost."
        : "This changes the lists of a running server. Over HTTP, 2026-07-28 gives each request a new server, so the change is lost.",
      breaks: isLostToday(survey, servers) ? [] : ["http"],
      // On stdio the process serves one client, so it works. The specification still forbids it.
      otherwise: isByClient ? "warning" : undefined,
      needsSession: true,
      refusal: refusalAt("per-connection-list", call, "The next request would not see this change."),
    };
  });
}

/** A server that a handler builds for itself is not its caller's, which only a closure or a field could lead to. */
function isOnPrivateServer(program: Program, call: ts.CallExpression, reach: ReadonlySet<FunctionNode>): boolean {
  const isKept =
    (owner: FunctionNode) =>
    (node: ts.Node): node is ts.Node => {
      const declaration = bindingOf(node)?.declaration;
      const isOuter = declaration ? enclosingFunction(declaration) !== owner : node.kind === ts.SyntaxKind.ThisKeyword;
      const use = isAccess(node.parent) && !declaration ? node.parent : node;
      return isOuter && [node, use].some((one) => program.sdkValuesOf(one, "server", "registration").length > 0);
    };
  return (
    isBuiltWithin(program, methodCall(call)?.receiver ?? call, reach) &&
    [...reach].every((owner) => ownDescendants(owner, isKept(owner)).length === 0)
  );
}

/** A server that is built for each request loses the change already. */
function isLostToday(survey: Survey, servers: readonly ts.Node[]): boolean {
  const routes = routesOf(survey, servers);
  return routes.length > 0 && routes.every(({ serverLifetime, isModern }) => serverLifetime === "request" && !isModern);
}

function ownersOfList(program: Program, call: ts.CallExpression): SdkValue[] {
  return program
    .sdkMembersOf(call.expression, "server", "registration")
    .filter(({ role, path }) => (role === "server" ? REGISTERING_METHODS.has(path) : LIST_CHANGE.test(path)));
}

/** Each handler that leads here also records the change in the process, where the factory reads what to register. */
function followsSharedState(
  survey: Survey,
  call: ts.CallExpression,
  servers: readonly ts.Node[],
  changes: readonly ts.CallExpression[],
): boolean {
  const { program } = survey;
  const routes = routesOf(survey, servers);
  if (routes.length === 0 || routes.some(({ serverLifetime }) => serverLifetime === "process")) return false;
  const setUp = new Set(routes.flatMap(({ perRequest }) => [...perRequest]));
  const decidesOnList = (use: ts.Expression): boolean => {
    const statement = enclosingStatement(use);
    if (!statement || !(ts.isIfStatement(statement) || ts.isForOfStatement(statement))) return false;
    const reach = functionsRunBy(program, [statement]);
    return changes.some((change) => contains(statement, change) || isWithin(change, reach));
  };
  const leading = functionsLeadingTo(program, [call]);
  return handlersAt(survey, call).every(({ reach }) =>
    writesTo(
      program,
      [...leading].filter((owner) => reach.has(owner)),
      (home) => !enclosingFunction(home),
    ).some((write) => usesOf(program, write, setUp).some(decidesOnList)),
  );
}

/** Reached from a timer or an event, other than one that builds a whole new server. */
function isInBackground({ program, model }: Survey, call: ts.CallExpression): boolean {
  return [...functionsLeadingTo(program, [call])].some((callback) => {
    const taker = callTaking(callback);
    const name = taker && (methodCall(taker)?.name ?? program.externalsOf(taker.expression)[0]?.path);
    if (!name || !(SCHEDULER.test(name) || LISTENER.test(name))) return false;
    const reach = reachOf(program, [callback]);
    return isWithin(call, reach) && !model.servers.some(({ site }) => isWithin(site, reach));
  });
}
