import { randomUUID } from "node:crypto";
import type { McpServer, Server } from "@modelcontextprotocol/server";
import { CALLS, LOOKUPS, lowLevel, useFor } from "./modern-requests.ts";

/** For what a session caches of its caller. A request without a session has its own entry, until its handler ends. */
export function cachePerRequest<Target extends McpServer | Server>(
  target: Target,
  cache: object,
  value: unknown,
): Target {
  useFor(lowLevel(target), [...CALLS, ...LOOKUPS], async (request, ctx, next) => {
    if (ctx.sessionId !== undefined) return next(request, ctx);
    const sessionId = randomUUID();
    if (value !== undefined && cache instanceof Map) cache.set(sessionId, value);
    else if (value !== undefined) Reflect.set(cache, sessionId, value);
    try {
      return await next(request, { ...ctx, sessionId });
    } finally {
      if (cache instanceof Map) cache.delete(sessionId);
      else Reflect.deleteProperty(cache, sessionId);
    }
  });
  return target;
}
