import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Failure } from "../core/failure.ts";
import { causeOf } from "../disk/system-error.ts";
import { type Migration, planMigration } from "../engine/migration.ts";
import type { Outcome } from "../engine/outcome.ts";
import { FORMATS, type Formatter } from "../report/formats.ts";
import type { ProjectFlags } from "./flags.ts";
import { colourFor, withProgress } from "./terminal.ts";

/** Commander runs the paths and the words after `--` together. */
export function splitWords(words: readonly string[]): { paths: string[]; command: string[] } {
  const dashes = process.argv.indexOf("--");
  const command = dashes < 0 ? [] : process.argv.slice(dashes + 1);
  return { paths: words.slice(0, words.length - command.length), command };
}

export function planFromFlags(
  paths: readonly string[],
  flags: ProjectFlags,
  isOnlyReported = false,
): Promise<Migration> {
  return withProgress((onProgress) =>
    planMigration({ ...flags, paths, cacheTtlMs: flags.cacheTtl, onProgress }, isOnlyReported),
  );
}

/** Prints the report in the chosen format, to the `--output` file or else the stream, and returns the exit code. */
export async function printReport(
  outcome: Outcome,
  paths: readonly string[],
  flags: ProjectFlags,
  stream: NodeJS.WriteStream = process.stdout,
): Promise<number> {
  const format: Formatter = await FORMATS[flags.format]();
  const colour = colourFor(flags.output ? undefined : stream);
  const text = format(outcome, { colour, sameArguments: sameArguments(paths, flags), verbose: flags.verbose });
  if (flags.output) saveOutput(flags.output, text);
  else stream.write(text);
  return outcome.report.passed ? 0 : 1;
}

export function saveOutput(path: string, content: string | Uint8Array, flag: "w" | "a" = "w"): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { flag });
  } catch (error) {
    throw new Failure(`Cannot write ${path}: ${causeOf(error)}.`);
  }
}

export function sameArguments(paths: readonly string[], flags: ProjectFlags & { readonly dryRun?: boolean }): string[] {
  const { legacy, state, cacheTtl, cacheScope, config } = flags;
  const valued = { legacy, state, "cache-ttl": cacheTtl, "cache-scope": cacheScope, config };
  return [
    ...Object.entries(valued).flatMap(([flag, value]) => {
      if (value === undefined) return [];
      return value === false ? [`--no-${flag}`] : [`--${flag}`, String(value)];
    }),
    ...(flags.sdkOnly && flags.dryRun ? ["--sdk-only"] : []),
    ...paths.filter((path) => path !== "." || paths.length > 1).map((path) => path.replace(/^-/, "./-")),
  ];
}
