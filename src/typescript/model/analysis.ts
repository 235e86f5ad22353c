import type { Finding } from "../../core/finding.ts";
import type { MigrationOptions } from "../../core/plan.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import type { Model } from "./model.ts";
import type { Program } from "../program/program.ts";
import type { ts } from "../program/ts.ts";

/** All that is known of one package, or of several that move together, at one point of the rewrite. */
export interface Analysis {
  readonly snapshot: Snapshot;
  /** The folder of each package.json; "" for the snapshot's root. The package with the server comes first. */
  readonly roots: readonly string[];
  readonly options: MigrationOptions;
  readonly program: Program;
  readonly model: Model;
  readonly isTest: (path: string) => boolean;
}

export type Detector = (analysis: Analysis) => Finding[];

/** Something behind a server that the revision changes. It decides what may happen to the server's entry points. */
export interface Usage {
  /** Undefined once it is rewritten. While it blocks, it carries the refusal. */
  readonly finding?: Finding;
  /** The sites of the servers that it is behind. Empty for all of them. */
  readonly servers: readonly ts.Node[];
  /** The transports that must not be switched on. Custom ones count as "stdio", and SSE as "http". */
  readonly blocks: readonly ("stdio" | "http")[];
  /** Whether 2025 HTTP clients would lose it without their session. */
  readonly needsSession: boolean;
}

export type UsageDetector = (analysis: Analysis) => Usage[];
