import { REMOVED_METHODS } from "../../spec/revision.ts";

export const INITIALIZE = "initialize";
export const INITIALIZED = "notifications/initialized";
export const HANDSHAKE_METHODS: readonly string[] = [INITIALIZE, INITIALIZED, "initialized"];

/** Only an MCP server answers these. A language server has an `initialize` too. */
export const FEATURE_METHODS: ReadonlySet<string> = new Set([
  "tools/list",
  "tools/call",
  "resources/list",
  "resources/read",
  "prompts/list",
  "prompts/get",
]);

export const SERVER_REQUESTS: ReadonlySet<string> = new Set([
  "elicitation/create",
  "sampling/createMessage",
  "roots/list",
]);

export const LOG_NOTIFICATION = "notifications/message";

export const CHANGE_NOTIFICATIONS: ReadonlySet<string> = new Set([
  "notifications/tools/list_changed",
  "notifications/prompts/list_changed",
  "notifications/resources/list_changed",
  "notifications/resources/updated",
]);

/** A handler that is found by its name, as in `getattr(self, "on_" + method.replace("/", "_"))`. */
export const NAMED_AFTER_METHOD = /tools_(list|call)\b/;

/** Whether only 2025 clients send a method. */
export function isLegacyMethod(method: string): boolean {
  return (
    HANDSHAKE_METHODS.includes(method) || REMOVED_METHODS.has(method) || method === "notifications/roots/list_changed"
  );
}

/** A cheap test of a package's texts, before anything is analysed. */
export function mayBeHandWritten(texts: readonly string[]): boolean {
  const marks = [
    /["'`](tools\/(list|call)|resources\/(list|read)|prompts\/(list|get))["'`]|def \w*tools_(list|call)\b/,
    /initialize\b|server\/discover/,
    /\b(serverInfo|protocolVersion|supportedVersions)\b/,
  ];
  return marks.every((mark) => texts.some((text) => mark.test(text)));
}
