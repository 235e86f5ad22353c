import { isRouteFactory } from "../../spec/npm-frameworks.ts";
import { fileOf, memberName, unwrap } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Analysis } from "../model/analysis.ts";

/** Settings of mcp-handler 1 for paths and for SSE. In a route that is only `/mcp`, none of them has an effect. */
export const ROUTING_SETTINGS =
  /^(basePath|(streamableHttp|sse|sseMessage)Endpoint|disableSse|redisUrl|maxDuration|sessionIdGenerator)$/;

const OWN_ROUTE = /(^|\/)mcp\/route\.[jt]sx?$/;

/** The calls of mcp-handler's `createMcpHandler`. */
export function routeHandlersOf({ program }: Analysis): ts.CallExpression[] {
  return program.calls.filter(({ expression }) => program.externalsOf(expression).some(isRouteFactory));
}

/** What the maintainer must do before a call can move to mcp-handler 2. Undefined if the move is mechanical. */
export function obstacleTo(call: ts.CallExpression): string | undefined {
  // Version 1 answers on one path. Version 2 answers wherever it is mounted, and so past a guard on that path.
  if (!OWN_ROUTE.test(fileOf(call))) {
    return "Version 2 has no SSE route and answers on every path that reaches it. Move the handler to `mcp/route.ts`, then run `apply` again.";
  }
  const settings = call.arguments[2] && unwrap(call.arguments[2]);
  const isPlain = (member: ts.Node): boolean =>
    memberName(member) === "verboseLogs" || ROUTING_SETTINGS.test(memberName(member) ?? "");
  if (settings && !(ts.isObjectLiteralExpression(settings) && settings.properties.every(isPlain))) {
    return "Version 2 takes one options object and has no session events. Merge the third argument into the second.";
  }
  return undefined;
}
