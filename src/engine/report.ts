import type { RuleId, Severity } from "../core/finding.ts";
import type { EntryPoint } from "../core/plan.ts";
import type { Effort } from "../core/reasons/reason.ts";

export const REPORT_VERSION = 1;

/** Lines and columns count from 1, columns in UTF-16 units. The end column is the one after the last character. */
export interface Place {
  /** Relative to the working directory, with "/". */
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
}

/** Why `apply` leaves something as it is. The place is the blocking code. */
export interface ReportedRefusal extends Place {
  readonly reason: string;
  /** Completes "Blocked by ...". */
  readonly title: string;
  readonly detail: string;
  readonly advice: string;
  /** The manual fix, in the package's language. */
  readonly example?: string;
  /** What it takes to lift it. */
  readonly effort: Effort;
  /** A flag of `apply` that lifts it. */
  readonly flag?: string;
  /** It rests on a doubt, so a `mcp-migrate-accept` comment waives it. */
  readonly acceptable?: boolean;
}

export interface ReportedFinding extends Place {
  readonly rule: RuleId;
  readonly severity: Severity;
  readonly message: string;
  /** Whether `apply` removes it. */
  readonly fixable: boolean;
  readonly refusal?: ReportedRefusal;
  /** Names the finding across runs, also when its lines move. */
  readonly fingerprint: string;
}

export interface SuppressedFinding extends ReportedFinding {
  /** The reason that its comment gives. */
  readonly justification: string;
}

export interface ReportedEntryPoint extends Place {
  readonly transport: EntryPoint["transport"];
  readonly verdict: EntryPoint["verdict"];
  readonly refusals: readonly ReportedRefusal[];
}

export interface ReportedPackage {
  /** The folder of its manifest, relative to the working directory. */
  readonly root: string;
  readonly name?: string;
  readonly language: string;
  /** "partial" means that `apply` migrates some of it and leaves errors. "unknown" has no error, but no entry point was seen. */
  readonly verdict: "ready" | "migrates" | "partial" | "blocked" | "unknown";
  readonly entryPoints: readonly ReportedEntryPoint[];
  /** The root of a package with which it shares the SDK, so that both move or neither. That one has the notes. */
  readonly movesWith?: string;
  /** What the maintainer should know about the rewrite. */
  readonly notes: readonly string[];
  /** The command that installs the changed dependencies, to be run in `root`. */
  readonly install?: string;
}

/** A single test that the rewrite leaves failing, since it asserts the old wire or could not be ported. */
export interface ReportedTest extends Place {
  /** Its title, or the name of its function. */
  readonly name: string;
  readonly cause: string;
}

/** A refusal that a comment waives. */
export interface AcceptedRefusal extends Place, Pick<ReportedRefusal, "reason" | "detail"> {
  /** The reason in the comment. */
  readonly justification: string;
}

export interface ReportedChange {
  readonly file: string;
  readonly created: boolean;
}

/** Findings that the baseline allows and that no longer occur. */
export interface UnusedBaselineEntry {
  readonly file: string;
  readonly rule: string;
  readonly count: number;
}

export interface Report {
  readonly version: typeof REPORT_VERSION;
  /** The MCP revision that the project was checked against. */
  readonly revision: string;
  /** A scan lists all findings; the other two list those that the rewrite leaves. */
  readonly command: "scan" | "dry-run" | "apply";
  /** The rules that it is limited to, if it is. The verdicts still count every rule. */
  readonly rules?: readonly RuleId[];
  /** False if a finding reaches the level that fails the gate. */
  readonly passed: boolean;
  readonly summary: Readonly<Record<"errors" | "warnings" | "notes" | "fixable" | "fixed", number>>;
  readonly findings: readonly ReportedFinding[];
  readonly packages: readonly ReportedPackage[];
  /** The files that `apply` wrote, or would write. */
  readonly changes: readonly ReportedChange[];
  readonly outdatedTests: readonly ReportedTest[];
  readonly accepted: readonly AcceptedRefusal[];
  readonly suppressed: readonly SuppressedFinding[];
  readonly baselined: readonly ReportedFinding[];
  readonly unusedBaseline: readonly UnusedBaselineEntry[];
  /** After `apply --verify`, what `verify --format json` would print. */
  readonly verification?: { readonly passed: boolean };
  /** Where the patch is, if a failed check undid the rewrite. `command` is then "dry-run". */
  readonly keptPatch?: string;
}
