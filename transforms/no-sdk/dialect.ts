import type { MigrationOptions } from "../../src/core/plan.ts";
import type { Snapshot } from "../../src/core/snapshot.ts";
import type { Node } from "../../src/no-sdk/code/tree.ts";
import type { Host } from "../../src/no-sdk/language.ts";

/** An export of the helper file, and what one file calls it. */
export interface HelperUse {
  readonly file: string;
  readonly name: string;
  readonly local: string;
}

/**
 * How one language spells new code. Text has a tab for each level of indentation, and ";" after each simple
 * statement; the editor gives it the file's own style.
 */
export interface Dialect {
  /** Whether blocks are made by indentation. */
  readonly isIndented: boolean;
  readonly nothing: string;
  readonly not: string;
  readonly and: string;
  readonly or: string;
  readonly equals: string;
  readonly elseIf: string;
  readonly spread: string;
  readonly comment: string;
  /** Whether new code may use a name that its file does not declare. */
  isAmbient(name: string): boolean;
  /** Takes a name in camel case. */
  name(camel: string): string;
  declare(name: string, value: string): string;
  conditional(test: string, whenTrue: string, whenFalse: string): string;
  /** What stands between `if` and the block. */
  condition(test: string): string;
  ifStatement(test: string, lines: readonly string[]): string;
  object(entries: readonly string[]): string;
  entry(key: string, value: string, quote: string): string;
  optionalParameter(name: string, fn: Node): string;
  /** What follows an expression to give it the type of any string. Empty where types are not checked. */
  castToString(at: Node): string;
  /** The code that gives a record built from `_meta` the type of the lookup that it stands in for. */
  typedLike(record: string, store: Node, lookup: Node, canName: (name: Node) => boolean): string;
  /** The lines that answer with an HTTP rejection and leave the function. */
  reject(host: Host, rejection: string, helper: (name: string) => string, returnsValues: boolean): string[];
  /** The lines that answer with 405. */
  notAllowed(host: Host, quote: string, helper: (name: string) => string): string[];
  printJson(value: string, quote: string): { readonly line: string; readonly needs?: string };
  /** Imports the helpers, and writes those that the helper file lacks. Throws `Refused` if a changed file is not valid. */
  finish(
    snapshot: Snapshot,
    changed: readonly string[],
    uses: readonly HelperUse[],
    options: MigrationOptions,
  ): Snapshot;
}
