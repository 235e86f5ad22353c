import type { Exchange, Probe } from "../wire/exchange.ts";
import type { JsonObject } from "../wire/json.ts";
import type { Look } from "../observation/look.ts";
import type { Observation } from "../observation/observe.ts";
import type { Channel, Server } from "../wire/server.ts";
import type { Target } from "../wire/target.ts";

/** Every check, in the order of the report, with the section of the specification that it rests on. */
export const CHECKS = {
  "modern-client": "basic/versioning#protocol-version-negotiation",
  "legacy-client": "basic/versioning#backward-compatibility-with-initialization-based-versions",
  "late-initialize": "basic/transports/stdio#backward-compatibility",
  discover: "server/discover",
  lists: "server/utilities/caching#cacheable-results",
  reads: "server/utilities/caching#cacheable-results",
  "missing-resource": "server/resources#error-handling",
  subscriptions: "basic/patterns/subscriptions",
  unasked: "server/utilities/logging",
  "no-handshake": "basic#statelessness",
  "no-session": "basic/transports/streamable-http#earlier-streamable-http-revisions",
  "anonymous-client": "basic#_meta",
  "concurrent-requests": "basic#statelessness",
  "stable-lists": "server/tools#capabilities",
  "unknown-version": "basic/versioning#protocol-version-negotiation",
  "missing-meta": "basic#_meta",
  "unknown-method": "basic/transports/streamable-http#protocol-version-header",
  "version-header": "basic/transports/streamable-http#protocol-version-header",
  "method-header": "basic/transports/streamable-http#server-validation",
  "name-header": "basic/transports/streamable-http#server-validation",
  "param-header": "basic/transports/streamable-http#custom-headers-from-tool-parameters",
  guards: "basic/transports/streamable-http#security-%26-endpoint",
  "cors-preflight": "basic/transports/streamable-http#standard-request-headers",
  "sticky-routing": "basic/transports/streamable-http#earlier-streamable-http-revisions",
  "clean-stdout": "basic/transports/stdio#receiving-messages",
  "stays-up": "basic/transports/stdio#unexpected-termination",
  "same-offer": "basic/versioning#backward-compatibility-with-initialization-based-versions",
  "same-answers": "basic#statelessness",
  exercise: "server/tools#calling-tools",
  "exercised-answers": "basic#statelessness",
  "outgoing-requests": "basic#statelessness",
  connections: "basic#statelessness",
  unchanged: "changelog",
  "tool-tokens": "server/tools#listing-tools",
} as const;

export type CheckName = keyof typeof CHECKS;

export interface Verdict {
  readonly result: "pass" | "warn" | "fail" | "skip";
  readonly message: string;
  /** One line for each of several faults. */
  readonly details?: readonly string[];
  readonly exchange?: Exchange;
}

export type Verdicts = Partial<Record<CheckName, Verdict>>;

export const pass = (message: string): Verdict => ({ result: "pass", message });
export const skip = (message: string): Verdict => ({ result: "skip", message });
export const warn = (message: string, exchange?: Exchange): Verdict => ({ result: "warn", message, exchange });
export const fail = (message: string, exchange?: Exchange): Verdict => ({ result: "fail", message, exchange });

/** The first failure, else the first warning, else a pass. */
export function worst(verdicts: readonly (Verdict | undefined)[], passed: string): Verdict {
  const first = (result: Verdict["result"]): Verdict | undefined => verdicts.find((each) => each?.result === result);
  return first("fail") ?? first("warn") ?? pass(passed);
}

export type Caller = (anonymously?: boolean) => Probe;

/** What a check on the wire works with. The server has answered `server/discover`. */
export interface Wire {
  readonly target: Target;
  readonly server: Server;
  readonly channel: Channel;
  readonly discovery: Exchange;
  readonly discovered: JsonObject;
  /** A list that the server gives, or else `server/discover`: something harmless to ask for. */
  readonly method: string;
  /** The named calls that succeeded for the official client, as requests. */
  readonly calls: readonly Caller[];
  /** The same for made-up calls, in the sandbox. */
  readonly madeUpCalls: readonly Caller[];
  /** What the official client saw in the new era, if it works. */
  readonly seen: Observation | undefined;
  /** The server has 2025 clients or a recording, so a habit of its own need not be the migration's fault. */
  readonly hasPast: boolean;
  /** Undefined if 2025 clients are not served. */
  readonly legacy: Look | undefined;
}

/** Undefined if the server has nothing of the kind. */
export type WireCheck = (wire: Wire) => Promise<Verdict | undefined>;
