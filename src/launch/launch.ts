// This folder is built into one CommonJS file, which lies beside the command's chunks.
import { CodeCache } from "./code-cache.ts";
import { tuneForShortRun } from "./short-run.ts";

interface Command {
  readonly main: (argv: readonly string[]) => Promise<void>;
}

/** The build loads the command to record, runs it on samples, and saves the cache. */
export function loadCommand(isRecording = false): Command & { readonly cache: CodeCache } {
  tuneForShortRun();
  const cache = new CodeCache(__dirname, isRecording);
  return { main: (cache.load("./command.cjs") as Command).main, cache };
}
