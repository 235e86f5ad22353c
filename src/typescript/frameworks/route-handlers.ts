import { doubt, type Refusal, refuse } from "../../core/refusal.ts";
import { isRouteFactory } from "../../spec/npm-frameworks.ts";
import type { Analysis } from "../model/analysis.ts";
import { optionOf } from "../model/options.ts";
import { fileOf, memberName, spanOf, unwrap } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

/** Settings of version 1 for paths and for SSE, which version 2 does not have. */
export const ROUTING_SETTINGS =
  /^(basePath|(streamableHttp|sse|sseMessage)Endpoint|disableSse|redisUrl|maxDuration|sessionIdGenerator)$/;

const OWN_ROUTE = /(^|\/)mcp\/route\.[jt]sx?$/;
/** Where version 1 looks for the Redis that its HTTP+SSE route needs. */
const REDIS_VARIABLE = /\b(REDIS|KV)_URL\b/;
const MAY_SET_VARIABLES = /(^|\/)(\.env[^/]*|vercel\.json|(docker-)?compose[^/]*\.ya?ml)$/;

/** The calls that make a route from a function which sets a server up. */
export function routeHandlersOf({ program }: Analysis): ts.CallExpression[] {
  return program.calls.filter(({ expression }) => program.externalsOf(expression).some(isRouteFactory));
}

/** Version 1 answers on one path, and version 2 on every path that reaches it, and so past a guard on that path. */
export function isReachedElsewhere(call: ts.CallExpression): boolean {
  return !OWN_ROUTE.test(fileOf(call));
}

/** The one path on which version 1 answers, if that is a constant. */
export function pathOf({ program }: Analysis, { arguments: [, , settings] }: ts.CallExpression): string | undefined {
  const [base, own] = ["basePath", "streamableHttpEndpoint"].map((name) => optionOf(program, settings, name));
  const given = base ?? own;
  const value = given ? program.constantOf(given) : "/mcp";
  if (typeof value !== "string") return undefined;
  return base ? `${value.replace(/\/$/, "")}/mcp` : value;
}

/** What the maintainer must do before a call can move to version 2. */
export function obstacleTo(analysis: Analysis, call: ts.CallExpression): Refusal | undefined {
  const { program, snapshot, options } = analysis;
  const given = call.arguments[2];
  const blocked = (detail: string): Refusal => refuse("npm-framework", spanOf(given ?? call), detail);
  const settings = given && unwrap(given);
  const isPlain = (member: ts.Node): boolean =>
    memberName(member) === "verboseLogs" || ROUTING_SETTINGS.test(memberName(member) ?? "");
  if (settings && !(ts.isObjectLiteralExpression(settings) && settings.properties.every(isPlain)))
    return blocked(
      "Version 2 takes one options object and has no session events. Merge the third argument into the second.",
    );
  if (!isReachedElsewhere(call)) return undefined;
  if (pathOf(analysis, call) === undefined)
    return blocked(
      "Version 2 answers on every path that reaches it. Make this path a constant, so that it can be kept.",
    );

  const [isOff, redis] = ["disableSse", "redisUrl"].map((name) => optionOf(program, settings, name));
  const mayHaveRedis =
    redis ??
    snapshot.paths.some((path) => MAY_SET_VARIABLES.test(path) && REDIS_VARIABLE.test(snapshot.read(path) ?? ""));
  if (!mayHaveRedis || (isOff && program.constantOf(isOff) === true) || options.legacy === "drop") return undefined;
  const detail =
    "With Redis this also serves HTTP+SSE, which version 2 cannot. Set `disableSse: true` once no client uses it.";
  const unsure = doubt("framework-sse", spanOf(redis ?? call), detail);
  return options.waivers?.waives(snapshot, unsure) ? undefined : unsure;
}
