import type { Finding, RuleId, Severity } from "../../core/finding.ts";
import { type ReasonId, type Refusal, refuse } from "../../core/refusal.ts";
import { spanOf } from "../program/syntax.ts";
import type { ts } from "../program/ts.ts";
import type { Analysis, Usage } from "../model/analysis.ts";
import type { Entry } from "../model/entries.ts";
import { servesLegacyBeside } from "../model/status.ts";
import type { CallerCache } from "../proofs/caller-caches.ts";
import { entriesOf, isHttp } from "../model/survey.ts";

/** The exports of the helper file that adapt a server, in the order in which they must be called on it. */
export const ADAPTERS = [
  "useStateHandles",
  "readClientFromRequests",
  "notifyWithRequests",
  "publishChanges",
  "pingLegacyClientsOnly",
  "askInRounds",
  "runInitializeOnFirstRequest",
  "runHookOnFirstRequest",
  "refreshRootsOnCalls",
] as const;

export type Adapter = (typeof ADAPTERS)[number];
export type Transport = Usage["blocks"][number];

export const EVERYWHERE: readonly Transport[] = ["stdio", "http"];

/** One use of something that the revision changes, and what can be done about it. */
export interface Feature {
  readonly rule: RuleId;
  readonly node: ts.Node;
  readonly message: string;
  readonly servers: readonly ts.Node[];
  /** Where a modern client would get other behaviour. That is an error, unless the remedy is in place. */
  readonly breaks: readonly Transport[];
  /** How it is reported on a server with none of those transports. By default it is not. */
  readonly otherwise?: Severity | undefined;
  readonly needsSession: boolean;
  /** Only 2025 clients reach it, and nobody misses it. */
  readonly isLegacyOnly?: boolean;
  /** Only its name suggests it. So it is not reported, but it gets a remedy that does no harm. */
  readonly isSuspected?: boolean;
  readonly remedy?: Remedy | undefined;
  /** Why the transports in `refusedOn`, by default all that it breaks, cannot be helped. */
  readonly refusal?: Refusal | undefined;
  readonly refusedOn?: readonly Transport[];
}

export interface Remedy {
  readonly adapters: readonly Adapter[];
  /** Tests for a 2025 subscription, which modern clients must pass, each with the server that it guards. */
  readonly gates?: readonly { readonly test: ts.Expression; readonly server: ts.Expression }[];
  /** Calls at the end of a hook, which it must wait for. */
  readonly awaits?: readonly ts.Expression[];
  /** The maps in which each modern request must get an entry of its own. */
  readonly caches?: readonly CallerCache[];
  /** For `useStateHandles`: the names of the tools that use the state, or undefined for all. */
  readonly handles?: { readonly tools: readonly string[] | undefined; readonly keepsServer: boolean };
}

export function refusalAt(reason: ReasonId, node: ts.Node, detail: string): Refusal {
  return refuse(reason, spanOf(node), detail);
}

/** The transports of a feature's servers. With no entry point in the package, either may be used. */
function transportsOf(analysis: Analysis, { servers }: Feature): readonly Transport[] {
  const entries = entriesOf(analysis, servers);
  // A server that only ever gets the 2025 clients of a route for both eras loses nothing.
  const isSpare = (entry: Entry): boolean =>
    analysis.options.legacy !== "drop" &&
    servesLegacyBeside(analysis, entry) &&
    !entry.diversion &&
    entry.servers.length > 0;
  return entries.length > 0
    ? entries.filter((entry) => !isSpare(entry)).map((entry) => (isHttp(entry) ? "http" : "stdio"))
    : EVERYWHERE;
}

/** The call that has put an adapter on a server. */
export function adapterCall({ program }: Analysis, server: ts.Node, adapter: Adapter): ts.CallExpression | undefined {
  return program.sdkCalls.find(({ expression, arguments: [target, passed] }) => {
    const helper = program.helperOf(expression);
    const called = helper === "onEachCopy" && passed ? program.helperOf(passed) : helper;
    const isAdapter = target !== undefined && called === adapter;
    return isAdapter && program.sdkValuesOf(target, "server", "protocol").some(({ site }) => site === server);
  });
}

function isRefusedOn(feature: Feature, transport: Transport): boolean {
  return feature.refusal !== undefined && (feature.refusedOn ?? feature.breaks).includes(transport);
}

/** Whether the remedy would help some transport of the feature's servers. */
export function wantsRemedy(analysis: Analysis, feature: Feature): boolean {
  const helped = transportsOf(analysis, feature).filter(
    (transport) => feature.breaks.includes(transport) && !isRefusedOn(feature, transport),
  );
  return feature.remedy !== undefined && helped.length > 0;
}

function isRemedied(analysis: Analysis, { remedy, servers }: Feature): boolean {
  if (!remedy || servers.length === 0 || remedy.gates?.length || remedy.awaits?.length || remedy.caches) return false;
  return servers.every((server) => remedy.adapters.every((adapter) => adapterCall(analysis, server, adapter)));
}

export function usageOf(analysis: Analysis, feature: Feature): Usage {
  const { rule, node, message, servers, needsSession, breaks, otherwise } = feature;
  const isInPlace = feature.isSuspected || isRemedied(analysis, feature);
  const blocks = breaks.filter((transport) => !isInPlace || isRefusedOn(feature, transport));
  const broken = transportsOf(analysis, feature).filter((transport) => blocks.includes(transport));
  const usage = { servers, blocks, needsSession };
  const finding: Finding = { rule, severity: "error", message, ...spanOf(node) };

  if (broken.length > 0) {
    const isRefused = broken.some((transport) => isRefusedOn(feature, transport));
    const elsewhere =
      servers.length === 0
        ? refusalAt("server-built-elsewhere", node, "This package does not construct the server.")
        : undefined;
    const refusal = isRefused ? feature.refusal : feature.remedy && elsewhere;
    return { ...usage, finding: refusal ? { ...finding, refusal } : finding };
  }
  const servesBothEras =
    analysis.options.legacy !== "drop" && entriesOf(analysis, servers).some(({ isModern }) => isModern);
  const isSilent = !otherwise || isInPlace || (feature.isLegacyOnly && servesBothEras);
  return isSilent ? usage : { ...usage, finding: { ...finding, severity: otherwise } };
}
