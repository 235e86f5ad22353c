import type { Span } from "./edits.ts";

const NAME_AND_REASON = /^\s*([\w-]*\w)?\s*(?:(?::|(?<=\s)(?:--?|—))\s*(.*?))?\s*$/;
const COMMENT_END = /\s*(\*\/|-->).*$/;
const BLANK_OR_COMMENT = /^\s*($|\/\/|#|\/\*.*\*\/\s*$|<!--.*-->\s*$)/;
const STRING = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`/g;

/** A comment of the form `WORD name: why`, in any language. A part that it lacks is empty. */
export interface Mark extends Span {
  readonly name: string;
  readonly why: string;
  /** The line that it speaks of: its own after code, and otherwise the next that has code. */
  readonly target: Span;
}

export function marksIn(file: string, text: string, word: string): Mark[] {
  if (!text.includes(word)) return [];
  const comments = text.matchAll(new RegExp(String.raw`(?:\/\/|\/\*+|#|<!--)[ \t]*${word}(?![\w-])(.*)`, "g"));
  return [...comments].flatMap(({ 0: comment, 1: rest = "", index: start }) => {
    const lineStart = text.lastIndexOf("\n", start) + 1;
    if (isQuoted(text.slice(lineStart, start))) return [];

    const end = start + comment.length;
    const [, name = "", why = ""] = NAME_AND_REASON.exec(rest.replace(COMMENT_END, "")) ?? [];
    const standsAlone = BLANK_OR_COMMENT.test(text.slice(lineStart, end));
    const target = standsAlone ? nextCodeLine(file, text, end) : { file, start: lineStart, end };
    return [{ file, start, end, name, why, target }];
  });
}

export function speaksOf({ target }: Mark, { file, start }: Span): boolean {
  return file === target.file && target.start <= start && start <= target.end;
}

/** Whether a line's start leaves a string open, so that what follows is its text. */
function isQuoted(before: string): boolean {
  return /["'`]/.test(before.replaceAll(STRING, ""));
}

function nextCodeLine(file: string, text: string, from: number): Span {
  let start = from;
  for (const line of text.slice(from).split("\n")) {
    if (!BLANK_OR_COMMENT.test(line)) return { file, start, end: start + line.length };
    start += line.length + 1;
  }
  return { file, start, end: start };
}
