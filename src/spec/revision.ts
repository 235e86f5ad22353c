export const REVISION = "2026-07-28";

/** The revisions with a handshake. */
export const OLD_VERSION = /^202[45]-\d\d-\d\d$/;

export const META_KEYS = {
  protocolVersion: "io.modelcontextprotocol/protocolVersion",
  clientCapabilities: "io.modelcontextprotocol/clientCapabilities",
  clientInfo: "io.modelcontextprotocol/clientInfo",
  serverInfo: "io.modelcontextprotocol/serverInfo",
  logLevel: "io.modelcontextprotocol/logLevel",
} as const;

export const DISCOVER = "server/discover";

export const SESSION_HEADER = "mcp-session-id";
export const VERSION_HEADER = "mcp-protocol-version";
export const RESUMPTION_HEADER = "last-event-id";

/** Every modern POST carries these, so a CORS allow-list must name them. */
export const ROUTING_HEADERS = ["MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"] as const;

export const ERROR_CODES = {
  methodNotFound: -32601,
  invalidParams: -32602,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
} as const;

/** Codes of the 2025 revisions that a modern client must not be sent. */
export const RETIRED_CODES = { resourceNotFound: -32002, urlElicitationRequired: -32042 } as const;

export const REMOVED_METHODS: ReadonlySet<string> = new Set([
  "ping",
  "logging/setLevel",
  "resources/subscribe",
  "resources/unsubscribe",
]);

/** Their results carry `ttlMs` and `cacheScope`. */
export const CACHEABLE_METHODS: ReadonlySet<string> = new Set([
  "server/discover",
  "tools/list",
  "prompts/list",
  "resources/list",
  "resources/templates/list",
  "resources/read",
]);
