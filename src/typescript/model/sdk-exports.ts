import { SDK_V1, SERVER_PACKAGE } from "../../spec/npm-sdks.ts";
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

const names = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/));

const IN_HELPER = names("McpError IsomorphicHeaders RequestInfo AnySchema ZodRawShapeCompat SchemaOutput ShapeOutput");
const IN_SERVER_PACKAGE = names("EventStore EventId StreamId");
const GONE = names(`
  ClientTasksCapabilitySchema ServerTasksCapabilitySchema ListChangedOptionsBaseSchema TaskRequestOptions
  RequestTaskStore SafeUrlSchema OptionalSafeUrlSchema getCompleter unwrapCompletable COMPLETABLE_SYMBOL
  CompletableMeta CompletableDef Completable McpZodTypeKind normalizeHeaders
`);
/** Types of elicitation fields. Every other name that ends so is a zod schema. */
const SCHEMA_TYPE = /^(Boolean|String|Number|\w*Enum|PrimitiveDefinition)Schema$/;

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
  if (IN_HELPER.has(export_)) return { module: HELPER_MODULE, name: export_ };
  if (!successor || subpath === "server/zod-compat" || GONE.has(export_)) return undefined;
  const isWireType = export_ === "ResourceTemplate" && subpath !== "server/mcp";
  const name = isWireType ? "ResourceTemplateType" : (RENAMED.get(export_) ?? export_);
  const isSchema = /^(types|shared\/auth)$/.test(subpath ?? "") && name.endsWith("Schema") && !SCHEMA_TYPE.test(name);
  if (isSchema) return { module: CORE_PACKAGE, name };
  return { module: IN_SERVER_PACKAGE.has(name) ? SERVER_PACKAGE : successor, name };
}

/** The method of each message that a server can have a handler for, by the name of its schema. */
export const METHOD_OF_SCHEMA: ReadonlyMap<string, string> = new Map([
  ["InitializeRequestSchema", "initialize"],
  ["PingRequestSchema", "ping"],
  ["CompleteRequestSchema", "completion/complete"],
  ["SetLevelRequestSchema", "logging/setLevel"],
  ["GetPromptRequestSchema", "prompts/get"],
  ["ListPromptsRequestSchema", "prompts/list"],
  ["ListResourcesRequestSchema", "resources/list"],
  ["ListResourceTemplatesRequestSchema", "resources/templates/list"],
  ["ReadResourceRequestSchema", "resources/read"],
  ["SubscribeRequestSchema", "resources/subscribe"],
  ["UnsubscribeRequestSchema", "resources/unsubscribe"],
  ["CallToolRequestSchema", "tools/call"],
  ["ListToolsRequestSchema", "tools/list"],
  ["CreateMessageRequestSchema", "sampling/createMessage"],
  ["ElicitRequestSchema", "elicitation/create"],
  ["ListRootsRequestSchema", "roots/list"],
  ["InitializedNotificationSchema", "notifications/initialized"],
  ["CancelledNotificationSchema", "notifications/cancelled"],
  ["ProgressNotificationSchema", "notifications/progress"],
  ["RootsListChangedNotificationSchema", "notifications/roots/list_changed"],
  ["LoggingMessageNotificationSchema", "notifications/message"],
  ["ResourceUpdatedNotificationSchema", "notifications/resources/updated"],
  ["ResourceListChangedNotificationSchema", "notifications/resources/list_changed"],
  ["ToolListChangedNotificationSchema", "notifications/tools/list_changed"],
  ["PromptListChangedNotificationSchema", "notifications/prompts/list_changed"],
]);
