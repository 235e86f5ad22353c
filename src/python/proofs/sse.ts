import { posix } from "node:path";
import { type Proof, proved } from "../../analysis/proof.ts";
import { type Refusal, refuse } from "../../core/refusal.ts";
import type { Analysis } from "../model/analysis.ts";
import type { Entry } from "../model/entries.ts";
import { callTaking, containerKeyedBy, finalUsesOf, isLogging } from "../model/uses.ts";
import type { Node } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import {
  argumentOf,
  argumentsOf,
  callOf,
  classOf,
  decoratorsOf,
  functionOf,
  nameOf,
  ownNodes,
  parametersOf,
  stringOf,
} from "../program/syntax.ts";
import type { Value } from "../program/values.ts";
import { lifespansOf } from "./lifespan.ts";
import { guardByRoute, unknownWrapper } from "./path-guards.ts";
import { sharedWrites } from "./shared-writes.ts";

const TRANSPORT = "mcp.server.sse.SseServerTransport";
const ROUTERS = /^(starlette|fastapi)\b/;
const SECRET_PATH = "This path may be a secret that keeps strangers out, and that of a new endpoint would be none.";

/** A route that is wired by hand. Its handler will take POSTs to `path` too, and so run its own checks for them. */
export interface SseRoute {
  /** The `async with` that opens the stream. */
  readonly opening: Node;
  readonly connect: Node;
  /** The call `server.run(...)` inside it. */
  readonly run: Node;
  /** The call or decorator that routes to the handler, and the path in it. */
  readonly route: Node;
  readonly routePath: Node;
  readonly path: string;
  readonly security: Node | undefined;
}

/** That a new endpoint stands behind all that guards the old two. With no route, the SDK builds the app. */
export type GuardedEndpoint = Proof<"guarded endpoint", { readonly route: SseRoute | undefined }>;

/** The entry points with HTTP+SSE, in a package that offers nothing else over HTTP. */
export function sseOnlyEntries({ program, model }: Analysis): Entry[] {
  const hasEndpoint =
    model.entries.some(({ transport }) => transport === "http" || transport === "unknown") ||
    program.modules.some((module) => module.global("_add_endpoint"));
  return hasEndpoint ? [] : model.entries.filter(({ transport }) => transport === "sse");
}

/** The entry points that choose their transport as they run, where the project names no other for HTTP than HTTP+SSE. */
export function entriesChoosingSse({ program, model }: Analysis): Entry[] {
  const hasEndpoint =
    model.entries.some(({ transport }) => transport === "http") ||
    program.modules.some((module) => module.global("_add_endpoint"));
  const open = hasEndpoint ? [] : model.entries.filter(({ transport }) => transport === "unknown");
  const named = new Set(open.length > 0 ? model.nodes("string").map(stringOf) : []);
  return named.has("sse") && !named.has("streamable-http") && !named.has("http") ? open : [];
}

export function proveEndpoint(analysis: Analysis, { call }: Entry): GuardedEndpoint | Refusal {
  const { program, sdks } = analysis;
  const streamId = streamIdIn(analysis);
  if (streamId) return blocked(streamId, "This is the id of an HTTP+SSE session, which a new endpoint would not have.");
  const lifespans = analysis.model.servers.flatMap((server) => lifespansOf(analysis, server));
  const ending = sharedWrites(program, new Set(lifespans)).find(({ at }) =>
    ownNodes(functionOf(at) ?? at, "yield").some(({ start }) => start < at.start),
  );
  if (ending) return blocked(ending.at, "The end of any stream runs this, and would take it away from a new endpoint.");
  if (program.is(call.field("function"), TRANSPORT)) {
    const route = routeOf(analysis, call);
    if ("reason" in route) return route;
    const old = [route.routePath, argumentOf(call, "endpoint", 0)].map((path) => String(program.constantOf(path)));
    return guardByRoute(analysis, old, route.path) ?? proved({ route });
  }
  if (!sdks.mcp.needsPort)
    return blocked(call, "This code is on the new SDK already, so the choice of transport is yours.");
  if (argumentsOf(call).splats.length > 0)
    return blocked(call, "These options may hold middleware that goes by the path.");
  const configured = analysis.model
    .nodes("keyword_argument")
    .filter(
      (node) =>
        /^(sse_|message_)?path$/.test(nameOf(node) ?? "") &&
        program.is(callTaking(node)?.field("function"), /^(fast)?mcp\./),
    );
  const old = ["/sse", "/messages/", ...configured.map((node) => String(program.constantOf(node.field("value"))))];
  const secret = configured.find((node) => !isPlainPath(program.constantOf(node.field("value"))));
  if (secret) return blocked(secret, SECRET_PATH);
  const taken = routeAt(analysis, "/mcp", configured);
  // `app.mount("/mcp", mcp.sse_app())` has the new endpoint below that path.
  if (taken && !/mount$/i.test(callTaking(taken)?.field("function")?.text ?? ""))
    return blocked(taken, "/mcp is in use already.");
  const isRunBySdk = nameOf(call.field("function") ?? call)?.startsWith("run") && !argumentOf(call, "middleware");
  return (
    (isRunBySdk ? undefined : (unknownWrapper(analysis, call) ?? guardByRoute(analysis, old, "/mcp"))) ??
    proved({ route: undefined })
  );
}

function blocked(at: Node, detail: string): Refusal {
  return refuse("sse-route", at, detail);
}

/** The transport puts `?session_id=` on each message. */
function streamIdIn({ program, model }: Analysis): Node | undefined {
  const isQuery = (container: Node | undefined): boolean =>
    container !== undefined && /query_params|query_string|\.query\b/.test(program.resolve(container).text);
  return model
    .nodes("string")
    .filter((string) => stringOf(string) === "session_id")
    .flatMap((string) => finalUsesOf(program, string))
    .find((key) => isQuery(containerKeyedBy(key)));
}

function routeOf(analysis: Analysis, transport: Node): SseRoute | Refusal {
  const { program, model } = analysis;
  const isOurs = (member: Node): boolean =>
    program.externalsOf(member.field("object")).some(({ site }) => site === transport);
  const [member, other] = model.members(`${TRANSPORT}()`, "connect_sse").filter(isOurs);
  const connect = member && callOf(member);
  const [opening, handler] = [connect?.ancestor("with_statement"), connect && functionOf(connect)];
  if (!connect || !opening || !handler || other)
    return blocked(transport, "This transport is not opened by one `async with`.");
  const [only, ...more] = opening.field("body")?.children.filter((statement) => !isLog(program, statement)) ?? [];
  const run = only?.type === "expression_statement" ? only.children[0]?.children[0] : undefined;
  const server =
    run?.type === "call" && nameOf(run.field("function") ?? run) === "run"
      ? run.field("function")?.field("object")
      : undefined;
  if (!run || !server || more.length > 0 || opening.children[0]?.children.length !== 1)
    return blocked(more[0] ?? only ?? opening, "This runs with the stream, and is more than `server.run`.");
  if (
    program
      .externalsOf(server)
      .some(({ site }) => site && program.reachableFrom([handler]).has(functionOf(site) ?? site)) ||
    server.descendants("call").length > 0
  )
    return blocked(server, "This server is made for each stream, and would be made again for each request.");
  const [write] = sharedWrites(program, program.reachableFrom([handler])).filter(({ onFirstUse }) => !onFirstUse);
  const kept = ownNodes(handler, "call").find((call) => keepsState(program, call)) ?? write?.at;
  if (kept) return blocked(kept, "This state lasts as long as a stream, and would be made again for each request.");
  const skipped = statementsAfter(opening, handler).find((statement) => !onlyEnds(program, statement));
  if (skipped) return blocked(skipped, "This runs when a stream ends, and would not run after a request.");
  const messages = model.members(`${TRANSPORT}()`, "handle_post_message").filter(isOurs);
  const wrapped = messages.find((use) => !isRoutedPlainly(program, use) && !isHandedOnAtOnce(analysis, use));
  if (wrapped)
    return blocked(wrapped, "Messages pass through code of the project's own, which a new endpoint would not.");

  const routes = routesTo(analysis, handler);
  const [route] = routes;
  const routePath = route && argumentOf(route, "path", 0);
  const hasRoom = /^(list|tuple|decorator|expression_statement)$/.test(route?.parent?.type ?? "");
  const oldPath = program.constantOf(routePath);
  if (!route || !routePath || routes.length > 1 || !hasRoom || typeof oldPath !== "string" || oldPath.includes("{"))
    return blocked(route ?? connect, "This handler is not reached by one route with a fixed path.");
  const apart = messages.flatMap((use) => guardAround(program, use, route) ?? [])[0];
  if (apart) return blocked(apart, "This stands before the messages alone, and would not before a new endpoint.");
  const path = posix.join(posix.dirname(oldPath), "mcp").replace(/\/mcp\/mcp$/, "/mcp");
  if (!isPlainPath(posix.basename(oldPath))) return blocked(routePath, SECRET_PATH);
  const taken = routeAt(analysis, path, [program.resolve(routePath)]);
  if (taken) return blocked(taken, `${path} is in use already.`);
  const security = securityOf(program, transport, connect);
  if (security && "reason" in security) return security;
  return { opening, connect, run, route, routePath, path, security };
}

/** One made of short words, which anyone could guess. */
function isPlainPath(path: unknown): boolean {
  return typeof path === "string" && path.split(/[/_-]/).every((word) => /^([a-z]{0,12}|v\d+)$/.test(word));
}

/** A route of the project's own with this path, but for those in `except`. */
function routeAt({ program, model }: Analysis, path: string, except: readonly Node[]): Node | undefined {
  const isRoute = (callee: Node | undefined): boolean =>
    program.is(callee, ROUTERS) || program.is(callee, /^(fast)?mcp\..*\.custom_route$/);
  return model
    .nodes("string")
    .filter((string) => stringOf(string)?.replace(/\/$/, "") === path && !except.some((it) => it.contains(string)))
    .find((string) => isRoute(callTaking(string)?.field("function")));
}

/** `cart.set([])`, of a context variable. */
function keepsState(program: Program, call: Node): boolean {
  const isFresh = (value: Value): boolean =>
    value.kind === "external"
      ? /^(uuid|secrets|tempfile)\.|^builtins\.(list|dict|set)\(/.test(value.path)
      : value.kind === "instance" || (value.kind === "literal" && /^(list|dictionary|set)$/.test(value.node.type));
  return (
    program.is(call.field("function"), "contextvars.ContextVar().set") &&
    program.valuesOf(argumentsOf(call).positional[0]).some(isFresh)
  );
}

function isLog(program: Program, statement: Node): boolean {
  const [call] = statement.children;
  return statement.type === "expression_statement" && call?.type === "call" && isLogging(program, call);
}

/** What a `return` in the place of a statement would leave out. */
function statementsAfter(statement: Node, fn: Node): Node[] {
  const { parent } = statement;
  if (!parent || statement === fn) return [];
  const later = parent.children.filter(({ start }) => start > statement.start);
  const isLeftOut = parent.type === "block" || (parent.type === "try_statement" && statement.role === "body");
  const own = later.filter(({ type }) => isLeftOut && !/^(except|finally)_clause$/.test(type));
  return [...own, ...statementsAfter(parent, fn)];
}

function onlyEnds(program: Program, statement: Node): boolean {
  const isReset = program.is(statement.children[0]?.field("function"), "contextvars.ContextVar().reset");
  return (
    isReset ||
    statement.type === "pass_statement" ||
    isLog(program, statement) ||
    (statement.type === "return_statement" && isInert(program, statement))
  );
}

/** It calls nothing but logs and the constructors of responses. */
function isInert(program: Program, code: Node): boolean {
  return code
    .descendants("call")
    .every(
      (call) => isLogging(program, call) || program.is(call.field("function"), /^(starlette|fastapi)\b.*Response$/),
    );
}

/** A mount or an app around the messages' route, and not around the stream's, that has more than routes. */
function guardAround(program: Program, use: Node, streamRoute: Node): Node | undefined {
  const outer = use.ancestor("call");
  if (!outer || outer.contains(streamRoute) || callOf(use)) return undefined;
  const hasMore = ["middleware", "dependencies"].some((keyword) => argumentOf(outer, keyword));
  const isWhole = /\b(Starlette|FastAPI)$/.test(outer.field("function")?.text ?? "") && !outer.ancestor("call");
  if (isWhole) return undefined;
  return hasMore || program.calleesOf(outer).length > 0 ? outer : guardAround(program, outer, streamRoute);
}

/** A route's handler that looks at nothing before it hands its request's own scope and body to the transport. */
function isHandedOnAtOnce(analysis: Analysis, use: Node): boolean {
  const { program } = analysis;
  const [call, handler] = [callOf(use), functionOf(use)];
  if (!call || !handler) return false;
  const [route, other] = routesTo(analysis, handler);
  const keywords = route ? [...argumentsOf(route).keywords.keys()] : [];
  const isBare = route && !other && keywords.every((keyword) => /^(path|endpoint|methods|name)$/.test(keyword));
  const [request, ...others] = parametersOf(handler).slice(classOf(handler) ? 1 : 0);
  const isOwn = (part: Node | undefined): boolean => part?.field("object")?.text === request?.name.text;
  const isIdle = (statement: Node): boolean =>
    /^(function_definition|pass_statement)$/.test(statement.type) ||
    (statement.type === "expression_statement" &&
      isInert(program, statement) &&
      statement.descendants("subscript", "attribute").every((part) => callOf(part)));
  const comesFirst = (node: Node): boolean => {
    const { parent, role } = node;
    if (!parent || parent === handler) return true;
    const isPlain = /^(block|await|expression_statement|return_statement)$/.test(parent.type);
    const earlier = parent.children.filter(({ start }) => start < node.start);
    return (
      (isPlain || (parent.type === "try_statement" && role === "body")) && earlier.every(isIdle) && comesFirst(parent)
    );
  };
  const [scope, receive] = argumentsOf(call).positional;
  const isDecorated = decoratorsOf(handler).some((decorator) => decorator !== route);
  return Boolean(isBare) && others.length === 0 && !isDecorated && isOwn(scope) && isOwn(receive) && comesFirst(call);
}

/** `Mount("/messages/", app=sse.handle_post_message)`, with no middleware of its own. */
function isRoutedPlainly(program: Program, use: Node): boolean {
  const route = callTaking(use);
  return route !== undefined && program.is(route.field("function"), ROUTERS) && !argumentOf(route, "middleware");
}

function routesTo({ program, model }: Analysis, handler: Node): Node[] {
  const isRoute = (call: Node): boolean =>
    program.is(call.field("function"), /^(starlette|fastapi)\b.*\.((API)?Route|(add_)?(api_)?route|get)$/);
  const handing = model
    .nodes("call")
    .filter((call) =>
      program.functionsOf(argumentOf(call, "endpoint", 1) ?? argumentOf(call, "route")).includes(handler),
    );
  const routes = [...decoratorsOf(handler).filter(isRoute), ...handing];
  return routes.every(isRoute) && program.callersOf(handler).length === 0 && parametersOf(handler).length > 0
    ? routes
    : [];
}

/** The settings of the transport's Host check, if the handler can name them. */
function securityOf(program: Program, transport: Node, at: Node): Node | Refusal | undefined {
  const siblings = transport.ancestor("conditional_expression")?.descendants("call") ?? [transport];
  const settings = siblings
    .map((call) =>
      program.is(call.field("function"), TRANSPORT) ? argumentOf(call, "security_settings", 1) : undefined,
    )
    .find(Boolean);
  const isInScope = (name: Node): boolean => {
    const binding = program.bindingOf(name);
    const isHidden = functionOf(at)
      ?.descendants("identifier")
      .some((other) => other.text === name.text && program.bindingOf(other) !== binding && program.bindingOf(other));
    return !binding || (binding.scope.contains(at) && !isHidden);
  };
  if (
    !settings ||
    (settings.file === at.file && !settings.text.includes("\n") && settings.descendants("identifier").every(isInScope))
  )
    return settings;
  return blocked(settings, "These settings are not in reach of the handler. Put them in a variable of the module.");
}
