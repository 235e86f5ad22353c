type JsonFields = Record<string, unknown>;

type ErrorResponse = {
  jsonrpc: "2.0";
  id: string | number;
  error: { code: number; message: string; data?: unknown };
};

/** What to send in place of serving a request. */
type HttpRejection = { status: number; headers: Record<string, string>; body: string };

const MODERN_VERSION = "2026-07-28";

const META_PREFIX = "io.modelcontextprotocol/";

const METHODS_OF_2025 = ["initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"];

const LOG_LEVELS = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/** For how long, and for whom, a client may keep a list. */
const LIST_CACHING = { ttlMs: 0, cacheScope: "private" };

function fieldsOf(value: unknown): JsonFields {
  return typeof value === "object" && value !== null ? (value as JsonFields) : {};
}

/** The `_meta` of a request, or of its params. */
function requestMeta(request: unknown): JsonFields {
  const fields = fieldsOf(request);
  return fieldsOf(("method" in fields ? fieldsOf(fields["params"]) : fields)["_meta"]);
}

function metaValue(request: unknown, key: string): unknown {
  return requestMeta(request)[META_PREFIX + key];
}

/** Whether a request, or its params, comes from a 2026-07-28 client, which makes no handshake. */
export function isModernRequest(request: unknown): boolean {
  return requestMeta(request)["io.modelcontextprotocol/protocolVersion"] !== undefined;
}

/** Whether a version header names 2026-07-28 or a later revision. */
export function isModernVersion(version: unknown): boolean {
  return typeof version === "string" && /^\d{4}-\d\d-\d\d$/.test(version) && version >= MODERN_VERSION;
}

/** A client need not say who it is. */
export function clientInfoOf<Info = { name: string; version: string }>(request: unknown): Info {
  return { name: "unknown", version: "unknown", ...fieldsOf(metaValue(request, "clientInfo")) } as Info;
}

export function clientCapabilitiesOf<Capabilities = JsonFields>(request: unknown): Capabilities {
  return fieldsOf(metaValue(request, "clientCapabilities")) as Capabilities;
}

/** A 2026-07-28 client gets a log only if its request asks for that level. */
export function wantsLog(request: unknown, level: string): boolean {
  const lowest = LOG_LEVELS.indexOf(String(metaValue(request, "logLevel")));
  return !isModernRequest(request) || (lowest >= 0 && LOG_LEVELS.indexOf(level) >= lowest);
}

/** Leaves out the change notices and tasks, which this server offers to 2025 clients alone. */
export function withoutLegacyFeatures(server: object): JsonFields {
  const { tasks: _tasks, ...capabilities } = fieldsOf(fieldsOf(server)["capabilities"]);
  for (const feature of ["tools", "prompts", "resources"]) {
    const { listChanged: _listChanged, subscribe: _subscribe, ...others } = fieldsOf(capabilities[feature]);
    if (capabilities[feature]) capabilities[feature] = others;
  }
  return { ...server, capabilities };
}

function signed(result: unknown, serverInfo: unknown): JsonFields {
  const _meta = { [`${META_PREFIX}serverInfo`]: serverInfo, ...fieldsOf(fieldsOf(result)["_meta"]) };
  return { resultType: "complete", ...fieldsOf(result), _meta };
}

/** The answer to `server/discover`, from the server's capabilities, `serverInfo` and instructions. */
export function discoverResult<Result = JsonFields>(server: object): Result {
  const { protocolVersion: _version, serverInfo, ...rest } = fieldsOf(server);
  return signed({ supportedVersions: [MODERN_VERSION], ...LIST_CACHING, ...rest }, serverInfo) as Result;
}

/** Adds the fields that 2026-07-28 asks of a result. A 2025 client gets the result as it is. */
export function completeResult<Result>(request: unknown, result: Result, serverInfo?: unknown): Result {
  if (!isModernRequest(request) || typeof result !== "object" || result === null) return result;
  const method = String(fieldsOf(request)["method"]);
  const ofCall = method === "tools/call" ? { content: [] } : {};
  const unlisted = method === "resources/read" ? { ttlMs: 0, cacheScope: "private" } : ofCall;
  return signed({ ...(method.endsWith("/list") ? LIST_CACHING : unlisted), ...result }, serverInfo) as Result;
}

/** Like `completeResult`, for a whole JSON-RPC response. */
export function completeResponse<Response>(request: unknown, response: Response, serverInfo?: unknown): Response {
  const { result } = fieldsOf(response);
  return result ? { ...response, result: completeResult(request, result, serverInfo) } : response;
}

function errorResponse(request: unknown, code: number, message: string, data?: unknown): ErrorResponse {
  const id = (fieldsOf(request)["id"] ?? null) as string | number;
  return { jsonrpc: "2.0", id, error: { code, message, data } };
}

/** The error for a message that is not valid in 2026-07-28, if it is not. */
function checkMessage(request: unknown): ErrorResponse | undefined {
  const { id, method } = fieldsOf(request);
  const requested = metaValue(request, "protocolVersion");
  const capabilities = metaValue(request, "clientCapabilities");
  if (id === undefined && String(method).startsWith("notifications/")) return undefined;
  if (id === undefined || id === null) return errorResponse(request, -32600, "Send one request at a time, with an id");
  if (typeof requested === "string" && requested !== MODERN_VERSION) {
    return errorResponse(request, -32022, "Unsupported protocol version", { supported: [MODERN_VERSION], requested });
  }
  if (requested !== MODERN_VERSION || fieldsOf(capabilities) !== capabilities) {
    return errorResponse(request, -32602, "_meta must hold the protocol version and the client's capabilities");
  }
  return METHODS_OF_2025.includes(String(method)) ? errorResponse(request, -32601, "Method not found") : undefined;
}

/** Checks a 2026-07-28 client's message, and lets a 2025 client's pass. */
export function checkRequest(request: unknown): ErrorResponse | undefined {
  return [request].flat().some(isModernRequest) ? checkMessage(request) : undefined;
}

function refuseHandshake(request: unknown): ErrorResponse | undefined {
  const { method, params } = fieldsOf(request);
  if (method !== "initialize" || isModernRequest(request)) return undefined;
  const requested = fieldsOf(params)["protocolVersion"];
  return errorResponse(request, -32022, "Unsupported protocol version", { supported: [MODERN_VERSION], requested });
}

/** Checks a message by the rules of 2026-07-28, whoever sends it. */
export function checkModernRequest(request: unknown): ErrorResponse | undefined {
  return refuseHandshake(request) ?? checkMessage(request);
}

function headerValue(headers: unknown, name: string): string | undefined {
  const { get } = fieldsOf(headers);
  const entry = Object.entries(fieldsOf(headers)).find(([key]) => key.toLowerCase() === name);
  const value: unknown = typeof get === "function" ? get.call(headers, name) : entry?.[1];
  if (typeof value !== "string") return undefined;
  const encoded = /^=\?base64\?([A-Za-z0-9+/]*={0,2})\?=$/.exec(value)?.[1];
  if (encoded === undefined || encoded.length % 4 !== 0) return value;
  return new TextDecoder().decode(Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0)));
}

/** A proxy may route by these headers, so they must say what the body says. */
function checkRoutingHeaders(request: unknown, headers: unknown): ErrorResponse | undefined {
  const { method, params } = fieldsOf(request);
  const { name, uri } = fieldsOf(params);
  const expected = {
    "mcp-protocol-version": metaValue(request, "protocolVersion"),
    "mcp-method": method,
    "mcp-name":
      method === "resources/read" ? uri : method === "tools/call" || method === "prompts/get" ? name : undefined,
  };
  const wrong = Object.entries(expected).find(
    ([key, value]) => value !== undefined && headerValue(headers, key) !== value,
  );
  return wrong && errorResponse(request, -32020, `The ${wrong[0]} header does not match the body`);
}

function rejectionWith(response: ErrorResponse | undefined): HttpRejection | undefined {
  const status = response?.error.code === -32601 ? 404 : 400;
  return response && { status, headers: { "Content-Type": "application/json" }, body: JSON.stringify(response) };
}

/** Without `methods`, unknown ones are left to the server. */
function checkPost(request: unknown, headers: unknown, methods?: string[]): HttpRejection | undefined {
  const { id, method } = fieldsOf(request);
  if (id === undefined && String(method).startsWith("notifications/")) {
    return isModernRequest(request) ? undefined : { status: 202, headers: {}, body: "" };
  }
  return rejectionWith(
    (isModernRequest(request) ? checkRoutingHeaders(request, headers) : undefined) ??
      checkMessage(request) ??
      (methods?.includes(String(method)) === false ? errorResponse(request, -32601, "Method not found") : undefined),
  );
}

/** Checks a 2026-07-28 client's POST, and lets a 2025 client's pass. */
export function checkHttpRequest(request: unknown, headers: unknown, methods?: string[]): HttpRejection | undefined {
  const isHandshake = fieldsOf(request)["method"] === "initialize";
  const claimsModern = !isHandshake && isModernVersion(headerValue(headers, "mcp-protocol-version"));
  return claimsModern || [request].flat().some(isModernRequest) ? checkPost(request, headers, methods) : undefined;
}

/** Checks a POST by the rules of 2026-07-28, whoever sends it. */
export function checkModernHttpRequest(
  request: unknown,
  headers: unknown,
  methods?: string[],
): HttpRejection | undefined {
  return rejectionWith(refuseHandshake(request)) ?? checkPost(request, headers, methods);
}

/** The message in a text. What is not JSON is left for the server to refuse. */
export function parseRequest(text: unknown): unknown {
  try {
    return JSON.parse(String(text));
  } catch {
    return undefined;
  }
}
