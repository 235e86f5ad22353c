import { SDK_V1, SERVER_PACKAGE } from "../../spec/npm-sdks.ts";
import { EXPORTS_OF_V2 } from "../../spec/npm-surface.ts";
import { HELPER_MODULE } from "../program/sdk-roles.ts";

/** Where an export of version 1 is now. */
export interface Home {
  /** A package's module, or the project's helper file. */
  readonly module: string;
  readonly name: string;
}

export const CORE_PACKAGE = "@modelcontextprotocol/core";
const NODE_PACKAGE = "@modelcontextprotocol/node";

/** The module that takes over from each of version 1's, by the first pattern that fits. */
const SUCCESSORS: readonly (readonly [RegExp, string])[] = [
  [/^server\/stdio$/, `${SERVER_PACKAGE}/stdio`],
  [/^server\/streamableHttp$/, NODE_PACKAGE],
  [/^server\/sse$/, "@modelcontextprotocol/server-legacy/sse"],
  [/^server\/auth\/(?!types$)/, "@modelcontextprotocol/server-legacy/auth"],
  [/^server\/(express|middleware\/hostHeaderValidation)$/, "@modelcontextprotocol/express"],
  [/^validation\/ajv(-provider)?$/, `${SERVER_PACKAGE}/validators/ajv`],
  [/^validation\/cfworker(-provider)?$/, `${SERVER_PACKAGE}/validators/cf-worker`],
  [/^server(\/(mcp|completable|webStandardStreamableHttp|auth\/types|zod-compat))?$/, SERVER_PACKAGE],
  [/^(types|spec\.types|inMemory|validation(\/types)?)$/, SERVER_PACKAGE],
  [/^shared\/(auth|auth-utils|metadataUtils|protocol|stdio|transport|uriTemplate)$/, SERVER_PACKAGE],
];

const RENAMED: ReadonlyMap<string, string> = new Map([
  ["ErrorCode", "ProtocolErrorCode"],
  ["JSONRPCError", "JSONRPCErrorResponse"],
  ["JSONRPCErrorSchema", "JSONRPCErrorResponseSchema"],
  ["isJSONRPCError", "isJSONRPCErrorResponse"],
  // Version 2 has this name too, but there it matches errors as well.
  ["isJSONRPCResponse", "isJSONRPCResultResponse"],
  ["ResourceReference", "ResourceTemplateReference"],
  ["ResourceReferenceSchema", "ResourceTemplateReferenceSchema"],
  ["RequestHandlerExtra", "ServerContext"],
  ["StreamableHTTPServerTransport", "NodeStreamableHTTPServerTransport"],
]);

const IN_HELPER = /^(McpError|IsomorphicHeaders|RequestInfo|AnySchema|ZodRawShapeCompat|SchemaOutput|ShapeOutput)$/;

/** "server/mcp" for any spelling of that module of version 1; "" for the bare package. */
export function v1Subpath(module: string): string | undefined {
  if (module !== SDK_V1 && !module.startsWith(`${SDK_V1}/`)) return undefined;
  return module
    .slice(SDK_V1.length + 1)
    .replace(/^dist\/((esm|cjs)\/)?/, "")
    .replace(/(\/index)?(\.js|\.d\.ts)?$/, "");
}

export function isV1ServerModule(module: string): boolean {
  return /^server(\/(?!auth\/types|zod-)|$)/.test(v1Subpath(module) ?? "");
}

export function isV1ClientModule(module: string): boolean {
  return /^client(\/|$)/.test(v1Subpath(module) ?? "");
}

export function successorOf(module: string): string | undefined {
  const subpath = v1Subpath(module) ?? "";
  return SUCCESSORS.find(([pattern]) => pattern.test(subpath))?.[1];
}

/** Undefined for what version 2 no longer has. */
export function homeOf(module: string, export_: string): Home | undefined {
  const subpath = v1Subpath(module);
  const successor = successorOf(module);
  if (IN_HELPER.test(export_)) return { module: HELPER_MODULE, name: export_ };
  if (!successor || subpath === "server/zod-compat") return undefined;
  const isWireType = export_ === "ResourceTemplate" && subpath !== "server/mcp";
  const name = isWireType ? "ResourceTemplateType" : (RENAMED.get(export_) ?? export_);
  const home = [successor, SERVER_PACKAGE, CORE_PACKAGE].find((candidate) => EXPORTS_OF_V2.get(candidate)?.has(name));
  return home === undefined ? undefined : { module: home, name };
}
