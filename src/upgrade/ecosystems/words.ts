import { split } from "shlex";
import type { Variables } from "./ecosystem.ts";

/** A command that needs no shell. */
export interface Words {
  readonly words: readonly string[];
  readonly env: Variables;
}

/** The words of a line, or none if a quote is left open. */
export function wordsOf(line: string): string[] {
  try {
    return split(line);
  } catch {
    return [];
  }
}

/** Takes the variables off the front of `cross-env A=1 node x.js` and its kin. */
export function withoutAssignments(all: readonly string[]): Words {
  const start = all.findIndex((word) => !/^(\w+=.*|(cross-)?env|exec)$/s.test(word));
  const assignments = all.slice(0, Math.max(start, 0)).filter((word) => word.includes("="));
  const env = assignments.map((word) => [word.slice(0, word.indexOf("=")), word.slice(word.indexOf("=") + 1)]);
  return { words: start < 0 ? [] : all.slice(start), env: Object.fromEntries(env) };
}
