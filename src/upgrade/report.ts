import type { EntryPoint } from "../core/plan.ts";
import type { VerifyReport } from "../verify/index.ts";
import type { TestCounts } from "./test-output.ts";

/** Why an upgrade stopped, or was not proved. */
export interface Problem {
  readonly kind: "install" | "start" | "check" | "outdated-tests" | "verify" | "interrupted" | "error";
  readonly message: string;
  readonly details?: readonly string[];
  /** The end of a command's output. */
  readonly output?: string;
}

export interface CheckRun {
  readonly result: "passed" | "failed" | "timed-out";
  readonly tests?: TestCounts;
  readonly failedTests?: readonly string[];
  /** Of a compiler or a linter. */
  readonly errors?: number;
  /** Its end, unless it passed. */
  readonly output?: string;
  /** It did worse at a first try, and this is the second. */
  readonly isRetry?: boolean;
}

export interface ReportedCheck {
  /** The package's folder, relative to the working directory. */
  readonly package: string;
  readonly name: string;
  readonly command: string;
  readonly before: CheckRun;
  /** Undefined if it was not run again. */
  readonly after?: CheckRun;
}

export interface ShownStart {
  readonly command: string;
  readonly url?: string;
  readonly source: string;
  /** The names of the variables that get made-up values. */
  readonly placeholders: readonly string[];
}

export interface ShownEntry {
  /** Relative to the working directory. */
  readonly file: string;
  readonly transport: EntryPoint["transport"];
}

export interface ReportedServer extends ShownEntry {
  /** "unchanged" is a blocked entry point that still serves 2025 clients. "not-tested" did not get its turn. */
  readonly result: "verified" | "unchanged" | "failed" | "not-started" | "not-tested";
  readonly start?: ShownStart;
  readonly isConfined?: boolean;
  readonly verification?: VerifyReport;
}

export interface PlannedPackage {
  readonly package: string;
  readonly manager: string;
  readonly install: readonly string[];
  readonly build: readonly string[];
  readonly checks: Readonly<Record<string, string>>;
  readonly formatter?: string;
  /** Each with the starts that are tried in turn. */
  readonly entryPoints: readonly (ShownEntry & { readonly starts: readonly ShownStart[] })[];
}

export interface UpgradeReport {
  /** "stopped" never got to the rewrite. "restored" and "kept" are a rewrite that was not proved. */
  readonly status: "planned" | "unchanged" | "stopped" | "verified" | "restored" | "kept";
  readonly plan: readonly PlannedPackage[];
  /** In a dry run, what would run in the sandbox. */
  readonly confinement?: string;
  readonly problems: readonly Problem[];
  readonly checks: readonly ReportedCheck[];
  readonly entryPoints: readonly ReportedServer[];
  /** A sentence each, as is `left`. */
  readonly notProved: readonly string[];
  /** What the maintainer still has to do. */
  readonly left: readonly string[];
  /** What the project's commands changed or made beside the rewrite, lockfiles among it. */
  readonly otherChanges: readonly string[];
  /** The patch of a rewrite that was undone. */
  readonly keptPatch?: string;
}
