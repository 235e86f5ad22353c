import { isFrameworkTransport } from "../../spec/npm-frameworks.ts";
import type { ts } from "./ts.ts";
import { extendPath, type ExternalValue, type SdkRole, type SdkValue, type Value } from "./values.ts";

const SDK_MODULE = /^@modelcontextprotocol\/(sdk|server|server-legacy|client|core|node|express|hono|fastify)(\/|$)/;

const ROLE_OF_TYPE: ReadonlyMap<string, SdkRole> = new Map([
  ["McpServer", "server"],
  ["Server", "protocol"],
  ["McpServerTemplate", "server"],
  ["ServerTemplate", "protocol"],
  ["Client", "client"],
  ["ResourceTemplate", "template"],
  ["StdioServerTransport", "transport"],
  ["SSEServerTransport", "transport"],
  ["StreamableHTTPServerTransport", "transport"],
  ["NodeStreamableHTTPServerTransport", "transport"],
  ["WebStandardStreamableHTTPServerTransport", "transport"],
  ["RequestHandlerExtra", "context"],
  ["ServerContext", "context"],
  ["RegisteredTool", "registration"],
  ["RegisteredPrompt", "registration"],
  ["RegisteredResource", "registration"],
  ["RegisteredResourceTemplate", "registration"],
  ["McpHttpHandler", "http-handler"],
]);

const ROLE_OF_RESULT: ReadonlyMap<string, SdkRole> = new Map([
  ["createMcpHandler", "http-handler"],
  ["serveStdio", "stdio-handle"],
]);

export type RegisteredKind = "tool" | "prompt" | "resource";

export const REGISTERING_METHODS: ReadonlyMap<string, RegisteredKind> = new Map([
  ["tool", "tool"],
  ["registerTool", "tool"],
  ["prompt", "prompt"],
  ["registerPrompt", "prompt"],
  ["resource", "resource"],
  ["registerResource", "resource"],
]);

/** A session id is still one after these. */
const ID_PRESERVING = /^(0|at|trim|toString|toLowerCase|toUpperCase|slice|substring|replace|replaceAll|split)$/;

/** Stands for the helper file that `apply` writes. It is ours, so it is known and never analysed. */
export const HELPER_MODULE = "mcp-compat";

export function isSdkModule(module: string): boolean {
  return SDK_MODULE.test(module);
}

export function isSdkExport(value: Value): value is ExternalValue {
  return value.kind === "external" && isSdkModule(value.module);
}

export function isOfSdk(value: Value): boolean {
  return value.kind === "sdk" || (value.kind === "external" && value.module === HELPER_MODULE) || isSdkExport(value);
}

export function sdkValue(role: SdkRole, site: ts.Node | undefined): SdkValue {
  return { kind: "sdk", role, path: "", site };
}

/** What `new X()` is, or without a site what is typed as `X`. */
export function sdkInstance(type: Value, site: ts.Node | undefined): SdkValue | undefined {
  if (type.kind === "external" && isFrameworkTransport(type))
    return { ...sdkValue("transport", site), className: "WebStandardStreamableHTTPServerTransport" };
  const isHelper = type.kind === "external" && type.module === HELPER_MODULE;
  const role = isHelper || isSdkExport(type) ? ROLE_OF_TYPE.get(type.path) : undefined;
  return role && { ...sdkValue(role, site), className: (type as ExternalValue).path };
}

export function sdkMember(owner: SdkValue, name: string, site: ts.Node): SdkValue | undefined {
  const { role, path } = owner;
  if (role === "session-header") return ID_PRESERVING.test(name) ? owner : undefined;
  if (role === "session-id") return ID_PRESERVING.test(name) ? owner : undefined;
  if (path === "" && role === "server" && name === "server") return { ...owner, role: "protocol" };
  const hasSessionId =
    path === "" ? role === "context" || role === "transport" : role === "protocol" && path === "transport";
  if (hasSessionId && name === "sessionId") return sdkValue("session-id", site);
  return { ...owner, path: extendPath(path, name) };
}

export function sdkCallResult(callee: Value, call: ts.Node): SdkValue | undefined {
  if (callee.kind !== "sdk") {
    const role = isSdkExport(callee) ? ROLE_OF_RESULT.get(callee.path) : undefined;
    return role && sdkValue(role, call);
  }
  if (callee.role === "session-id" || callee.role === "session-header") return callee;
  if (callee.role === "server" && REGISTERING_METHODS.has(callee.path)) return sdkValue("registration", call);
  return { ...callee, path: extendPath(callee.path, "()") };
}

/** Whether a value is the thing itself in one of these roles, not a member of it. */
export function hasRole(value: Value, ...roles: readonly SdkRole[]): value is SdkValue & { readonly path: "" } {
  return value.kind === "sdk" && value.path === "" && roles.includes(value.role);
}
