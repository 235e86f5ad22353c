import type { Span } from "../../core/edits.ts";
import type { Finding } from "../../core/finding.ts";
import type { WorkerHosting } from "./worker-routes.ts";

/** A server that a package other than the SDK builds or hosts. */
export interface FrameworkUse {
  readonly name: string;
  readonly place: Span;
  /** False where the model has the entry point already, or where it is only suspected. */
  readonly isEntry: boolean;
  /** Undefined if it serves the revision. An error without a refusal is fixed mechanically. */
  readonly finding?: Finding;
  /** What that fix replaces, on Workers. */
  readonly hosting?: WorkerHosting;
}
