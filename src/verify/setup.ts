import type { Writable } from "node:stream";
import { Failure } from "../core/failure.ts";
import { startChild } from "./process/child.ts";
import { abortable, type Target, withDeadline } from "./wire/target.ts";

/** Runs the user's shell command that installs and builds. Throws a Failure unless it exits 0. */
export async function runSetup(command: string, target: Target, timeoutMs: number, log: Writable): Promise<void> {
  target.signal.throwIfAborted();
  const child = startChild({ command: [command], shell: true, cwd: target.cwd, env: target.env });
  child.stdin.end();
  for (const output of [child.stdout, child.stderr]) output.pipe(log, { end: false });
  try {
    const exit = await withDeadline({ ...target, timeoutMs }, (signal) =>
      abortable(child.exited, signal).catch(() => undefined),
    );
    if (exit?.code === 0) return;
    throw new Failure(`The set-up ${exit?.how ?? `did not end within ${timeoutMs / 1000} s (--setup-timeout)`}.`);
  } finally {
    await child.stop();
  }
}
