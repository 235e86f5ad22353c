import { type Proof, proved } from "../../analysis/proof.ts";
import { Refused } from "../../core/refusal.ts";
import type { Analysis } from "../model/analysis.ts";
import type { Entries, Entry } from "../model/entries.ts";
import type { Source } from "../program/source.ts";
import {
  argumentsOf,
  assignmentTo,
  bare,
  callAround,
  callOf,
  functionAround,
  memberName,
  type Node,
  quoted,
  selectorOn,
  sidesOf,
  statementAround,
  valueGivenTo,
} from "../program/syntax.ts";
import { comparedWith, unloggedUse } from "./uses.ts";

/** Options that guard nothing, and mean nothing to the new endpoint. */
const PLAIN_OPTION =
  /^mcp-go\/server\.With(BaseURL|(Static)?BasePath|(SSE|Message)Endpoint|KeepAlive\w*|AppendQueryToMessageEndpoint|UseFullURLForMessageEndpoint)$/;
const HANDLER_MEMBER = /^(SSEHandler|MessageHandler|ServeHTTP)$/;
const ADDS_ROUTE = /^net\/http\.(ServeMux\.)?Handle(Func)?$|^github\.com\/(go-chi|gorilla)\/.*\.Handle(Func)?$/;

/** Where an HTTP+SSE server is served. */
export interface Mount {
  /** `mux.Handle(path, guard(handler))`, or undefined where the handler takes every path. */
  readonly route: Node | undefined;
  /** The SDK's handler, inside its guards. It lies outside the route if the guarded handler has a name. */
  readonly handler: Node;
}

/** `/mcp` can be put behind everything that guards an HTTP+SSE server. */
export type SharedGuards = Proof<
  "shared-guards",
  {
    /** Undefined if mcp-go listens by itself. */
    readonly mount: Mount | undefined;
    /** mcp-go's `WithSSEContextFunc(...)`. */
    readonly contextOption: Node | undefined;
  }
>;

function refuse(at: Node, detail: string): never {
  throw new Refused("sse-route", at, detail);
}

/** Throws a refusal where it cannot. */
export function proveSharedGuards(analysis: Analysis, entries: Entries, entry: Entry): SharedGuards {
  const { types, program } = analysis;
  const { call, sdk } = entry;
  const rival = entries.behind(call.file).find((other) => other.transport === "sse" && other !== entry);
  if (rival) refuse(rival.call, "This command has several HTTP+SSE servers, and only one can have /mcp.");
  const given = sdk === "mcp-go" ? argumentsOf(call).slice(analysis.isBefore(sdk, "0.13.0") ? 2 : 1) : [];
  const options = given.flatMap((option) => spreadItems(analysis, option) ?? option);
  // One in a slice may be added only at times, and so stays unknown.
  const contextOption = given.findLast((option) =>
    types.nameOf(option.field("function")).endsWith(".WithSSEContextFunc"),
  );
  const unknown = options.find(
    (option) => option !== contextOption && !PLAIN_OPTION.test(types.nameOf(option.field("function"))),
  );
  if (unknown) refuse(unknown, `${quoted(unknown)} has no sure counterpart for Streamable HTTP.`);

  const mounts = listensByItself(analysis, call) ? [] : mountsOf(analysis, call, call, false);
  const [first] = mounts;
  if (!first && !listensByItself(analysis, call)) refuse(call, "Where this is served could not be followed.");
  const odd = mounts.find((mount) => first && outlineOf(mount) !== outlineOf(first));
  if (odd) refuse(odd.route ?? odd.handler, "The routes of this server have different checks.");

  const sources = entries.sourcesBehind(entry);
  const paths = mounts.flatMap(({ route }) => (route ? argumentsOf(route).slice(0, 1) : []));
  const isFree = (path: Node): boolean =>
    (sdk === "go-sdk" && paths.includes(path)) ||
    types.nameOf(callAround(path)?.field("function")).endsWith("BasePath");
  const taken = analysis
    .nodes(/string_literal$/, sources)
    .find((path) => /^"(\w+ )?\/mcp"$/.test(path.text) && !isFree(path));
  if (taken) refuse(taken, "The path /mcp is in use.");
  const isFixed = (path: Node): boolean =>
    /^[^{}:*]*$/.test(program.constantOf(path) ?? "*") ||
    /^Complete(Sse|Message)Path$/.test(memberName(path.field("function")));
  const parts = options.filter((option) =>
    /(BasePath|\.With(SSE|Message)Endpoint)$/.test(types.nameOf(option.field("function"))),
  );
  const variable = [...paths, ...parts.flatMap(argumentsOf)].find((path) => !isFixed(path));
  if (variable) refuse(variable, "This path is not fixed, and may be a part of the check.");
  const test = requestTest(
    analysis,
    sources,
    [contextOption, sdk === "go-sdk" ? argumentsOf(call)[0] : undefined],
    paths,
  );
  if (test) refuse(test, `${quoted(test)} may tell the old routes from /mcp.`);
  return proved({ mount: mounts.at(-1), contextOption });
}

/** All that `items...` may hold, if it is a local slice that is only appended to. */
function spreadItems({ program, types }: Analysis, spread: Node): Node[] | undefined {
  const [name] = spread.type === "variadic_argument" ? spread.children : [];
  const [declaration] = name?.type === "identifier" ? program.declarationsOf(name) : [];
  const owner = declaration && functionAround(declaration);
  if (!owner || !/^(var_spec|expression_list)$/.test(declaration.parent?.type ?? "")) return undefined;
  const uses = owner.descendants("identifier").filter((use) => program.declarationsOf(use)[0] === declaration);
  const items: Node[] = [];
  const explained = new Set([name]);
  for (const target of new Set([declaration, ...uses.filter(assignmentTo)])) {
    const value = valueGivenTo(target);
    const [first, ...added] = value ? argumentsOf(value) : [];
    const maker = types.nameOf(value?.field("function"));
    const isEmpty = value
      ? maker === "builtin.make"
      : target.parent?.type === "var_spec" && !target.parent.field("value");
    explained.add(target);
    if (value?.type === "composite_literal") items.push(...(value.field("body")?.children.map(bare) ?? []));
    else if (maker === "builtin.append" && first && uses.includes(first)) {
      explained.add(first);
      items.push(...added);
    } else if (!isEmpty) return undefined;
  }
  return uses.every((use) => explained.has(use)) ? items : undefined;
}

/** The same for two routes of one router and one block whose guards are written alike. */
function outlineOf({ route, handler }: Mount): string {
  const [, guarded] = route ? argumentsOf(route) : [];
  if (!route || !guarded) return String(handler.start);
  const { source, start, end } = guarded;
  const guards = guarded.contains(handler)
    ? source.slice(start, handler.start) + source.slice(handler.end, end)
    : `${handler.start} ${guarded.text}`;
  return `${route.parent?.parent?.start} ${route.field("function")?.text} ${guards}`;
}

/** Started, and never used as a handler. */
function listensByItself({ flow, types }: Analysis, made: Node): boolean {
  const holders = flow.holdersOf(made).filter((holder) => types.nameOf(holder) === "mcp-go/server.SSEServer");
  const members = holders.map((holder) => memberName(selectorOn(holder)));
  const isLost = flow.holdersOf(made).some((holder) => types.nameOf(holder).startsWith("net/http."));
  const isHandedOn = holders.some(
    (holder) => flow.calleesOf(callAround(holder) ?? holder).length === 0 && callAround(holder),
  );
  return members.includes("Start") && !members.some((member) => HANDLER_MEMBER.test(member)) && !isLost && !isHandedOn;
}

/** Follows a handler outwards, through its guards and through local variables, to where it is served. */
function mountsOf(analysis: Analysis, value: Node, handler: Node, isGuarded: boolean): Mount[] {
  const { types, program } = analysis;
  const lost = (): never => refuse(value, "Where this is served could not be followed.");
  const [selector, call, statement] = [selectorOn(value), callAround(value), statementAround(value)];
  if (selector) {
    const [member, called] = [memberName(selector), callOf(selector)];
    if (member === "Start" || (member === "ServeHTTP" && called)) lost();
    if (!HANDLER_MEMBER.test(member)) return isGuarded ? lost() : [];
    return mountsOf(analysis, called ?? selector, isGuarded ? handler : (called ?? selector), isGuarded);
  }
  const takesEveryPath = (): Mount[] =>
    handler.type === "selector_expression" || handler.text.endsWith("Handler()")
      ? lost()
      : [{ route: undefined, handler }];
  if (types.nameOf(value.parent?.parent?.field("key")?.children[0]) === "net/http.Server.Handler")
    return takesEveryPath();
  if (call) {
    const name = types.nameOf(call.field("function"));
    if (/^net\/http\.(ListenAndServe|Serve)(TLS)?$/.test(name)) return takesEveryPath();
    if (name === "net/http.StripPrefix") refuse(call, "The server is mounted under a prefix.");
    if (!ADDS_ROUTE.test(name)) return mountsOf(analysis, call, handler, true);
    if (statement?.children[0] !== call || isUnderPath(analysis, call)) lost();
    return program.constantOf(argumentsOf(call)[0]) === "/" ? takesEveryPath() : [{ route: call, handler }];
  }
  const { targets = [], values = [] } = statement?.type === "short_var_declaration" ? sidesOf(statement) : {};
  const name = targets[values.indexOf(value)] ?? lost();
  const uses = [...program.source(name.file).locals].filter(
    ([use, declaration]) => declaration === name && use !== name,
  );
  return uses.flatMap(([use]) =>
    functionAround(use) === functionAround(name) || selectorOn(use)
      ? mountsOf(analysis, use, isGuarded ? handler : use, isGuarded)
      : lost(),
  );
}

/** Whether the router of a route is itself served on only some paths. */
function isUnderPath({ flow, types, program }: Analysis, route: Node): boolean {
  const router = route.field("function")?.field("operand");
  const [name] = router ? program.declarationsOf(router) : [];
  return (name ? flow.holdersOf(name) : []).some((holder) => {
    const outer = holder.ancestor("expression_statement")?.children[0];
    const [path, served] = outer ? argumentsOf(outer) : [];
    return (
      ADDS_ROUTE.test(types.nameOf(outer?.field("function"))) &&
      served?.contains(holder) &&
      program.constantOf(path) !== "/"
    );
  });
}

/** A read of the path, the method or the query, in middleware, that does more than log or let a third path pass. */
function requestTest(
  analysis: Analysis,
  sources: readonly Source[],
  callbacks: readonly (Node | undefined)[],
  paths: readonly Node[],
): Node | undefined {
  const { flow, types, program } = analysis;
  const passes = analysis
    .nodes(/^call_expression$/, sources)
    .filter(
      (call) =>
        /^net\/http\.Handler(Func)?(\.ServeHTTP)?$/.test(types.nameOf(call.field("function"))) &&
        argumentsOf(call).length === 2,
    );
  const middleware = new Set([
    ...passes.flatMap((call) => functionAround(call) ?? []),
    ...callbacks.flatMap((callback) => flow.functionsAt(callback)),
  ]);
  for (const owner of middleware)
    for (const call of owner.descendants("call_expression"))
      flow.calleesOf(call).forEach((callee) => middleware.add(callee));

  const endpoints = analysis.calls(/^mcp-go\/server\.With(SSE|Message)Endpoint$/, sources).flatMap(argumentsOf);
  const mounted = [...paths, ...endpoints].map((path) => program.constantOf(path)?.replace(/^\w+ /, "") ?? "/sse");
  const isOfAnotherRoute = (other: Node): boolean => {
    const text = types.nameOf(other) === "net/http.MethodOptions" ? "OPTIONS" : (program.constantOf(other) ?? "");
    return (
      text === "OPTIONS" ||
      (/^\/./.test(text) &&
        !/sse|message|mcp/i.test(text) &&
        !mounted.some((path) => text.endsWith(path) || text.startsWith(path)))
    );
  };
  const isHarmless = (holder: Node): boolean =>
    comparedWith(holder).length > 0 && comparedWith(holder).every(isOfAnotherRoute);
  const isSessionQuery = (read: Node): boolean => /^session_?id$/i.test(program.constantOf(argumentsOf(read)[0]) ?? "");
  const reads = [
    ...analysis
      .uses(
        /^net\/http\.Request\.(Method|RequestURI|Pattern|URL\.(Path|RawPath|RawQuery|String|EscapedPath|RequestURI))$/,
      )
      .map((read) => callOf(read) ?? read),
    ...analysis.calls(/^net\/http\.Request\..*\.(Get|Has)$/).filter(isSessionQuery),
  ];
  return reads.find(
    (read) => [...middleware].some((owner) => owner.contains(read)) && unloggedUse(analysis, read, isHarmless),
  );
}
