import { MOVED_NAMES, withMovedModule } from "../../../src/spec/pypi-moves.ts";
import { SURVIVING_NAMES } from "../../../src/spec/pypi-names.ts";
import type { HelperName } from "../../../src/python/writer/helper-code.ts";

/** Gone from the SDK, and written anew in the helper code. */
export const REWRITTEN_NAMES: ReadonlyMap<string, HelperName> = new Map([
  ["mcp.server.lowlevel.server.request_ctx", { part: "current_request", name: "request_ctx" }],
  ["mcp.client.streamable_http.streamablehttp_client", { part: "clients", name: "streamablehttp_client" }],
  ["mcp.client.streamable_http.streamable_http_client", { part: "clients", name: "streamablehttp_client" }],
  [
    "mcp.shared.memory.create_connected_server_and_client_session",
    { part: "clients", name: "create_connected_server_and_client_session" },
  ],
]);

export function splitName(path: string): { from: string; name: string } {
  const dot = path.lastIndexOf(".");
  return { from: path.slice(0, Math.max(dot, 0)), name: path.slice(dot + 1) };
}

function survives(path: string): boolean {
  const { from, name } = splitName(path);
  return SURVIVING_NAMES.get(from)?.has(name) ?? false;
}

export function isModule(path: string): boolean {
  const moved = withMovedModule(path);
  return [...SURVIVING_NAMES.keys()].some((module) => `${module}.`.startsWith(`${moved}.`));
}

/** Where a dotted name of an old SDK is in the new one. Undefined if it is not known to be anywhere. */
export function newNameOf(path: string): string | undefined {
  const { from, name } = splitName(path);
  return MOVED_NAMES.get(path) ?? [path, `${withMovedModule(from)}.${name}`].find(survives);
}
