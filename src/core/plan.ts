import type { Span } from "./edits.ts";
import type { Finding } from "./finding.ts";
import type { Refusal } from "./refusal.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Waivers } from "./waivers.ts";

export interface MigrationOptions {
  /** What becomes of 2025 clients. */
  readonly legacy: "auto" | "keep" | "drop";
  /** "handles" turns state keyed by the session into a tool argument. */
  readonly state: "refuse" | "handles";
  /** `ttlMs` on lists. Undefined leaves the SDK's default, 0. */
  readonly cacheTtlMs?: number;
  readonly cacheScope: "private" | "public";
  /** Moves to the new SDK, and switches nothing on. */
  readonly sdkOnly?: boolean;
  /** Knows the doubts that comments accept. Without it, none is. */
  readonly waivers?: Waivers;
}

export const DEFAULT_OPTIONS: MigrationOptions = { legacy: "auto", state: "refuse", cacheScope: "private" };

/** A place where clients reach a server. */
export interface EntryPoint extends Span {
  readonly transport: "stdio" | "http" | "sse" | "custom" | "unknown";
  /** "ready" serves 2026-07-28 as it is, and "migrates" does after `apply`. */
  readonly verdict: "ready" | "migrates" | "blocked";
  readonly refusals: readonly Refusal[];
  /** It is given a Fetch `Request`, as in a Worker, and not Node's request and response. */
  readonly takesFetch?: boolean;
  /** Whether 2025 clients have sessions over HTTP after `apply`. Undefined where that is not known. */
  readonly keepsSessions?: boolean;
}

/** A single test that the rewrite leaves failing, since it asserts the old wire or could not be ported. */
export interface OutdatedTest extends Span {
  /** Its title, or the name of its function. */
  readonly name: string;
  /** What it relies on, in a sentence. */
  readonly cause: string;
}

/** What becomes of one package, or of several that must move together. */
export interface PackagePlan {
  /** The folder of the manifest; "" for the snapshot's root. */
  readonly root: string;
  readonly name?: string;
  /** Each of the packages, where several move together. */
  readonly members?: readonly Pick<PackagePlan, "root" | "name">[];
  readonly language: string;
  /** In the files on disk, as are the entry points and the refusals of both. */
  readonly findings: readonly Finding[];
  readonly entryPoints: readonly EntryPoint[];
  /** The snapshot that the planner was given, with every rewrite made. */
  readonly result: Snapshot;
  /** What a scan of `result` finds. These and their refusals have the offsets of `result`. */
  readonly remaining: readonly Finding[];
  /** What the maintainer should know about the rewrite, a sentence each. */
  readonly notes: readonly string[];
  /** The command that installs the changed dependencies, run in `root`. */
  readonly install?: string;
  /** In the files on disk. */
  readonly outdatedTests?: readonly OutdatedTest[];
}

export interface PlanRequest {
  readonly snapshot: Snapshot;
  readonly options: MigrationOptions;
  /** Whether the user asked about this file. A package is planned whole if any of its files is wanted. */
  readonly isWanted: (path: string) => boolean;
  /** Nobody will read the rewritten text, so it need not be laid out. */
  readonly isOnlyReported?: boolean;
  readonly onProgress?: (doing: string) => void;
}

/** Plans every package of one language. It reads only the snapshot, and loads a parser only when it needs one. */
export type Planner = (request: PlanRequest) => Promise<PackagePlan[]>;
