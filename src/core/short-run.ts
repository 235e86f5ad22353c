import { setFlagsFromString } from "node:v8";

/** Other versions of V8 name these otherwise, and would print an error. */
const FLAGS = process.versions.v8.startsWith("11.3.")
  ? ["--interrupt-budget=1500000", "--wasm-tiering-budget=50000000"]
  : [];

let isSet = false;

/**
 * Makes V8 wait longer before it optimises a function. On most servers the optimiser would take a third of the CPU, for
 * code that is ready only when the scan is over. This holds for the whole process, so it is not for the library.
 */
export function tuneForShortRun(): void {
  for (const flag of isSet ? [] : FLAGS) setFlagsFromString(flag);
  isSet = FLAGS.length > 0;
}

/** V8 takes compiled code only under the flags that it was saved with. */
export const isTunedForShortRun = (): boolean => isSet;
