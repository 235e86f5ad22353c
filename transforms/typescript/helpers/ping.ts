import type { McpServer, Server } from "@modelcontextprotocol/server";
import { lowLevel, standsForCaller } from "./modern-requests.ts";

/** 2026-07-28 has no `ping`, so only 2025 clients are sent one. */
export function pingLegacyClientsOnly<Target extends McpServer | Server>(target: Target): Target {
  const server = lowLevel(target);
  const ping = server.ping.bind(server);
  server.ping = async () => (standsForCaller(server) ? {} : ping());
  const direct = server.request.bind(server);
  const request = (...args: [{ method: string }]): unknown =>
    args[0].method === "ping" && standsForCaller(server) ? Promise.resolve({}) : Reflect.apply(direct, server, args);
  Object.assign(server, { request });
  return target;
}
