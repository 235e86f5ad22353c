import coerce from "semver/functions/coerce.js";
import type { Span } from "../../core/edits.ts";

export interface Word extends Span {
  readonly text: string;
}

/** One line of go.mod or go.work. The lines of a block each have the block's verb. */
export interface Directive extends Span {
  readonly verb: string;
  readonly words: readonly Word[];
  readonly isIndirect: boolean;
}

export function directivesOf(file: string, text: string): Directive[] {
  let block: string | undefined;
  return [...text.matchAll(/^(.*?)(\/\/.*)?$/gm)].flatMap(({ index, 1: code = "", 2: comment = "" }) => {
    const all = [...code.matchAll(/"[^"]*"|[()]|[^\s()]+/g)].map(({ 0: word, index: column }) => ({
      file,
      start: index + column,
      end: index + column + word.length,
      text: word.replaceAll('"', ""),
    }));
    const [first, last] = [all[0], all.at(-1)];
    if (!first || !last) return [];
    if (last.text === "(" || last.text === ")") {
      block = last.text === "(" ? first.text : undefined;
      return [];
    }
    const [verb, words] = block ? [block, all] : [first.text, all.slice(1)];
    return [{ file, start: first.start, end: last.end, verb, words, isIndirect: /^\/\/\s*indirect\b/.test(comment) }];
  });
}

/** Compares versions of modules or of Go. */
export function isBelow(version: string, other: string): boolean {
  return (coerce(version, { includePrerelease: true })?.compare(other) ?? -1) < 0;
}
