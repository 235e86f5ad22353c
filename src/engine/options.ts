import type { RuleId } from "../core/finding.ts";
import type { MigrationOptions } from "../core/plan.ts";

export const CHOICES = {
  legacy: ["auto", "keep", "drop"],
  state: ["refuse", "handles"],
  cacheScope: ["private", "public"],
  failOn: ["error", "warning", "note", "never"],
} as const;

export type FailOn = (typeof CHOICES.failOn)[number];

/** Each option wins over the configuration file. */
export interface Options extends Partial<Omit<MigrationOptions, "waivers">> {
  /** Files and folders, relative to `cwd`. The default is `cwd` itself. */
  readonly paths?: readonly string[];
  /** Where paths start from, in the options and in the report. The default is the process's working directory. */
  readonly cwd?: string;
  /** The configuration file, or false for none. The default is the nearest `mcp-migrate.json`. */
  readonly config?: string | false;
  /** A file of known findings that do not fail the gate, or false for none. */
  readonly baseline?: string | false;
  /** The lowest severity that fails the gate. The default is "error". */
  readonly failOn?: FailOn;
  /** Limits the report, and what fails the gate, to these rules. */
  readonly rules?: readonly RuleId[];
  readonly onProgress?: (doing: string) => void;
}

export interface WriteOptions {
  /** Write outside git, and over uncommitted changes. */
  readonly force?: boolean;
  /** Aborting before the last file is written puts every file back. */
  readonly signal?: AbortSignal;
}
