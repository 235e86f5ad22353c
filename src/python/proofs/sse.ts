import { posix } from "node:path";
import { type Proof, proved } from "../../analysis/proof.ts";
import { type Refusal, refuse } from "../../core/refusal.ts";
import type { Analysis } from "../model/analysis.ts";
import type { Entry } from "../model/entries.ts";
import { callTaking, finalUsesOf, isLogging } from "../model/uses.ts";
import type { Node } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import {
  argumentOf,
  argumentsOf,
  callOf,
  decoratorsOf,
  functionOf,
  nameOf,
  operatorOf,
  ownNodes,
  parametersOf,
  stringOf,
} from "../program/syntax.ts";
import type { Value } from "../program/values.ts";

const TRANSPORT = "mcp.server.sse.SseServerTransport";
const ROUTERS = /^(starlette|fastapi)\b/;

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

export function proveEndpoint(analysis: Analysis, { call }: Entry): GuardedEndpoint | Refusal {
  const { program, sdks } = analysis;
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
  const isRunBySdk = nameOf(call.field("function") ?? call)?.startsWith("run") && !argumentOf(call, "middleware");
  return (
    (isRunBySdk ? undefined : (unknownWrapper(analysis, call) ?? guardByRoute(analysis, old, "/mcp"))) ??
    proved({ route: undefined })
  );
}

function blocked(at: Node, detail: string): Refusal {
  return refuse("sse-route", at, detail);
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
  const kept = ownNodes(handler, "call").find((call) => keepsState(program, call));
  if (kept) return blocked(kept, "This state lasts as long as a stream, and would be made again for each request.");
  const wrapped = model
    .members(`${TRANSPORT}()`, "handle_post_message")
    .filter(isOurs)
    .find((use) => !isRoutedPlainly(program, use));
  if (wrapped)
    return blocked(wrapped, "Messages pass through code of the project's own, which a new endpoint would not.");

  const routes = routesTo(analysis, handler);
  const [route] = routes;
  const routePath = route && argumentOf(route, "path", 0);
  const hasRoom = /^(list|tuple|decorator|expression_statement)$/.test(route?.parent?.type ?? "");
  const oldPath = program.constantOf(routePath);
  if (!route || !routePath || routes.length > 1 || !hasRoom || typeof oldPath !== "string" || oldPath.includes("{"))
    return blocked(route ?? connect, "This handler is not reached by one route with a fixed path.");
  const path = posix.join(posix.dirname(oldPath), "mcp").replace(/\/mcp\/mcp$/, "/mcp");
  const taken = model
    .nodes("string")
    .find(
      (string) =>
        stringOf(string)?.replace(/\/$/, "") === path &&
        program.resolve(routePath) !== string &&
        program.is(callTaking(string)?.field("function"), ROUTERS),
    );
  if (taken) return blocked(taken, `${path} is in use already.`);
  const security = securityOf(program, transport, connect);
  if (security && "reason" in security) return security;
  return { opening, connect, run, route, routePath, path, security };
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

/** Middleware whose source is not in sight, and that is no part of the framework, may go by the path. */
function unknownWrapper({ program }: Analysis, call: Node): Refusal | undefined {
  const listed = argumentOf(call, "middleware");
  const items = listed ? program.resolve(listed).children : [];
  const wrappers = [...items, ...finalUsesOf(program, call).flatMap((use) => callTaking(use) ?? [])];
  const isKnown = (wrapper: Node): boolean => {
    const callee = wrapper.field("function") ?? wrapper;
    return program
      .valuesOf(callee)
      .some(
        (value) => value.kind !== "external" || /^(starlette|fastapi|uvicorn|hypercorn|fastmcp)\b/.test(value.path),
      );
  };
  const unknown = wrappers.find((wrapper) => !isKnown(wrapper));
  return unknown && blocked(unknown, "This may guard the old routes by their paths.");
}

/** A look at the request's path or verb that may come out otherwise for the new endpoint than for the old two. */
function guardByRoute({ program, model }: Analysis, oldPaths: readonly string[], path: string): Refusal | undefined {
  const isOfRequest = (node: Node): boolean =>
    !program.is(node, /^(os|sys|pathlib|httpx2?|requests|aiohttp|urllib|(fast)?mcp)\b/) &&
    model.handlersOf(node).length === 0;
  const keyOf = (node: Node): string | undefined =>
    node.type === "attribute"
      ? nameOf(node)
      : stringOf(
          node.field("subscript") ??
            (nameOf(node.field("function") ?? node) === "get" ? argumentsOf(node).positional[0] : undefined),
        );
  const reads = model
    .nodes("attribute", "subscript", "call")
    .filter(
      (node) => /^(path|raw_path|method|url)$/.test(keyOf(node) ?? "") && isInMiddleware(node) && isOfRequest(node),
    );
  const uneven = reads.flatMap((read) => {
    const values = keyOf(read) === "method" ? ["GET", "POST"] : [...oldPaths, path];
    const isStep = (use: Node): boolean =>
      keyOf(read) === "url" && use.role === "object" && nameOf(use.parent ?? use) === "path";
    return finalUsesOf(program, read).filter((use) => !isStep(use) && !treatsAlike(program, use, values));
  });
  const isOld = (text: string | undefined): boolean =>
    text !== undefined &&
    text.length > 1 &&
    oldPaths.some((old) => old.startsWith(text.replace(/^\^|\/?[.*$]*$/g, ""))) &&
    /^\^?\/\w/.test(text) &&
    !path.startsWith(text);
  const isConfigured = (use: Node): boolean => {
    const call = use.ancestor("call");
    return (
      call !== undefined &&
      /middleware/i.test(call.field("function")?.text ?? "") &&
      !/^(Route|Mount)$/.test(nameOf(call.field("function") ?? call) ?? "")
    );
  };
  const named = model
    .nodes("string")
    .filter((string) => isOld(stringOf(string)))
    .flatMap((string) => finalUsesOf(program, string.parent?.type.match(/^(list|set|tuple)$/) ? string.parent : string))
    .filter(isConfigured);
  const [guard] = [...uneven, ...named];
  return (
    guard && blocked(guard, `This goes by the path or the verb, and may treat POST ${path} unlike the old routes.`)
  );
}

/** In a function that is given a request, or in one that it may call. */
function isInMiddleware(node: Node): boolean {
  const fn = functionOf(node);
  return (
    fn !== undefined &&
    parametersOf(fn).some(
      ({ name, annotation }) =>
        /^(req|request|scope|conn|connection|http_\w+)$/.test(name.text) ||
        /Request|Scope|Connection/.test(annotation?.text ?? "") ||
        /^(call_next|receive|send)$/.test(name.text),
    )
  );
}

/** Whether a use of the path or verb is a log, or a test that comes out the same for each of some values. */
function treatsAlike(program: Program, use: Node, values: readonly string[]): boolean {
  const taker = callTaking(use);
  if (taker && isLogging(program, taker)) return true;
  const { parent } = use;
  const prefixTest = parent && nameOf(parent) === "startswith" ? callOf(parent) : undefined;
  const other = prefixTest
    ? argumentsOf(prefixTest).positional[0]
    : parent?.type === "comparison_operator"
      ? parent.children.find((side) => side !== use)
      : undefined;
  const resolved = other && program.resolve(other);
  if (!parent || !resolved) return false;
  const isListed = /^(list|tuple|set)$/.test(resolved.type);
  const texts = (isListed ? resolved.children : [resolved]).map((item) => program.constantOf(item));
  const isPart = !prefixTest && !isListed && operatorOf(parent).endsWith("in");
  const holds = (value: string): boolean =>
    texts.some((text) =>
      prefixTest ? value.startsWith(String(text)) : isPart ? value.includes(String(text)) : value === text,
    );
  return texts.every((text) => typeof text === "string") && new Set(values.map(holds)).size === 1;
}
