import { META_KEYS, REVISION, VERSION_HEADER } from "../../spec/revision.ts";
import { isRecord, type JsonObject } from "./json.ts";

export type Era = "legacy" | "modern";
export type HeaderValues = Readonly<Record<string, string>>;

/** A request that is sent as it stands, right or wrong. Only `body` matters on stdio. */
export interface Probe {
  readonly body?: JsonObject;
  /** In lower case. */
  readonly headers: HeaderValues;
  readonly httpMethod?: "GET" | "OPTIONS" | "DELETE";
  /** Takes the place of the headers that the user gave. */
  readonly credentials?: HeaderValues;
  /** Counted from 0. Without it, the instances take turns. */
  readonly instance?: number;
  /** Goes to the path for 2025 clients, if that is another. */
  readonly era?: Era;
  /** Takes the place of the URL's path. */
  readonly path?: string;
  readonly timeoutMs?: number;
}

/** One request and what came of it. */
export interface Exchange {
  /** `line` is the HTTP method and the URL. */
  readonly request: { readonly line?: string; readonly headers?: HeaderValues; readonly body?: JsonObject };
  /** `body` is the JSON-RPC message, or the text that came in its place. */
  readonly response?: { readonly status?: number; readonly headers?: HeaderValues; readonly body?: unknown };
  /** Why there is no response, as a clause. */
  readonly failure?: string;
}

export interface Sender {
  readonly version?: string;
  /** Null sends no `clientInfo`. */
  readonly clientInfo?: JsonObject | null;
  readonly capabilities?: JsonObject;
}

export const CLIENT_INFO = { name: "mcp-migrate-verify", version: "1.0.0" };
/** Of a tool, prompt or resource that no server has. Asking for it runs nothing. */
export const NO_SUCH_NAME = "mcp-migrate-no-such-name";
const LEGACY_VERSION = "2025-06-18";

let lastId = 0;

function message(method: string, params: JsonObject): JsonObject {
  return { jsonrpc: "2.0", id: ++lastId, method, params };
}

function headerValue(text: string): string {
  return /^[!-~]+$/.test(text) ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}

export function modernRequest(method: string, params: JsonObject = {}, sender: Sender = {}): Probe {
  const { version = REVISION, clientInfo = CLIENT_INFO, capabilities = {} } = sender;
  const name = params.name ?? params.uri;
  const _meta = {
    [META_KEYS.protocolVersion]: version,
    [META_KEYS.clientCapabilities]: capabilities,
    ...(clientInfo && { [META_KEYS.clientInfo]: clientInfo }),
  };
  return {
    body: message(method, { ...params, _meta }),
    headers: {
      [VERSION_HEADER]: version,
      "mcp-method": method,
      ...(typeof name === "string" && { "mcp-name": headerValue(name) }),
    },
  };
}

/** The headers that mirror the arguments which a tool's schema marks with `x-mcp-header`. */
export function paramHeaders(schema: unknown, value: unknown): HeaderValues {
  if (!isRecord(schema)) return {};
  const { "x-mcp-header": name, properties } = schema;
  if (
    typeof name === "string" &&
    (typeof value === "string" || typeof value === "number" || typeof value === "boolean")
  ) {
    return { [`mcp-param-${name.toLowerCase()}`]: headerValue(String(value)) };
  }
  if (!isRecord(properties) || !isRecord(value)) return {};
  return Object.assign({}, ...Object.entries(value).map(([key, each]) => paramHeaders(properties[key], each)));
}

export function legacyRequest(method: string, params: JsonObject = {}): Probe {
  const headers: HeaderValues = method === "initialize" ? {} : { [VERSION_HEADER]: LEGACY_VERSION };
  return { body: message(method, params), headers, instance: 0, era: "legacy" };
}

export function initializeRequest(): Probe {
  return legacyRequest("initialize", { protocolVersion: LEGACY_VERSION, capabilities: {}, clientInfo: CLIENT_INFO });
}

export function withHeaders(probe: Probe, headers: HeaderValues): Probe {
  return { ...probe, headers: { ...probe.headers, ...headers } };
}

function member({ response }: Exchange, key: "result" | "error"): JsonObject | undefined {
  const value = isRecord(response?.body) ? response.body[key] : undefined;
  return isRecord(value) ? value : undefined;
}

export function resultOf(exchange: Exchange): JsonObject | undefined {
  return member(exchange, "result");
}

export function errorOf(exchange: Exchange): JsonObject | undefined {
  return member(exchange, "error");
}

/** A limit inside the MCP server, such as fastmcp's middleware, has no status of its own, only its words. */
export function isRateLimited(exchange: Exchange): boolean {
  return exchange.response?.status === 429 || /rate.?limit|too many requests/i.test(String(errorOf(exchange)?.message));
}

/** It is all the answer that `subscriptions/listen` gets. */
export function isAcknowledgement(message: unknown): boolean {
  return isRecord(message) && message.method === "notifications/subscriptions/acknowledged";
}

export function succeeds(exchange: Exchange): boolean {
  const result = resultOf(exchange);
  return result !== undefined && result.isError !== true;
}

/** Completes "The request ...". */
export function outcomeOf(exchange: Exchange): string {
  const { response, failure } = exchange;
  if (!response) return `gets no answer: ${failure}`;
  if (resultOf(exchange)) return "is served";
  const error = errorOf(exchange);
  const status = response.status === undefined ? [] : [`HTTP ${response.status}`];
  const cause =
    typeof error?.code === "number" ? `error ${error.code} (${String(error.message)})` : "no JSON-RPC result";
  return `gets ${[...status, cause].join(" with ")}`;
}
