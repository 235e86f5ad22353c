import type { Writable } from "node:stream";
import { type Exit, type Launch, startChild } from "../process/child.ts";
import type { Folders } from "./mounts.ts";
import { confined } from "./sandbox.ts";

interface Run extends Launch {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
  /** Gets the output as it comes. */
  readonly log?: Writable;
}

export type ConfinedRun = Run & Folders;

export interface Ending extends Exit {
  readonly timedOut: boolean;
  /** The end of stdout and stderr together. */
  readonly output: string;
}

const KEPT_CHARACTERS = 1024 * 1024;

/** Runs a command to its end in the sandbox. Nothing that it starts outlives it. */
export async function runConfined(run: ConfinedRun): Promise<Ending> {
  const { timeoutMs, signal, log, readable, writable, scratch } = run;
  return runToEnd({ ...confined(run, { readable, writable, scratch }), timeoutMs, signal, log });
}

/** The same outside the sandbox. */
export async function runToEnd(run: Run): Promise<Ending> {
  const { timeoutMs, signal, log } = run;
  signal?.throwIfAborted();
  const child = startChild(run);
  child.stdin.end();
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      output = (output + text).slice(-KEPT_CHARACTERS);
      log?.write(text);
    });
  }

  let timedOut = false;
  const stop = (): void => void child.stop();
  const timer = setTimeout(() => ((timedOut = true), stop()), timeoutMs);
  signal?.addEventListener("abort", stop);
  const exit = await child.exited;
  clearTimeout(timer);
  signal?.removeEventListener("abort", stop);
  await child.stop();
  signal?.throwIfAborted();
  return { ...(timedOut ? { code: null, how: `did not end within ${timeoutMs / 1000} s` } : exit), timedOut, output };
}
