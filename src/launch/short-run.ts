import { setFlagsFromString } from "node:v8";

/** Other versions of V8 name these otherwise, and would print an error. */
const FLAGS = process.versions.v8.startsWith("11.3.")
  ? [
      "--interrupt-budget=1000000",
      // Inlining only small functions makes each optimisation far cheaper.
      "--max-inlined-bytecode-size=60",
      "--max-inlined-bytecode-size-cumulative=100",
      "--wasm-tiering-budget=1000000000",
      // Trees and cells live to the end, so collecting often and on several threads only copies them.
      "--semi-space-growth-factor=16",
      "--no-parallel-scavenge",
    ]
  : [];

/**
 * Makes V8 wait longer before it optimises a function. On most servers the optimiser would take a third of the CPU, for
 * code that is ready only when the scan is over. This holds for the whole process, so it is not for the library.
 */
export function tuneForShortRun(): void {
  if (FLAGS.length === 0) return;
  // Node's own compiled code is taken only under the default flags, so what a scan needs of it is loaded first.
  for (const name of ["child_process", "crypto", "fs/promises", "os", "tty"]) require(`node:${name}`);
  for (const flag of FLAGS) setFlagsFromString(flag);
}
