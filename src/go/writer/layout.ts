import type { Edit } from "../../core/edits.ts";
import type { Source } from "../program/source.ts";
import { type Node, operatorOf } from "../program/syntax.ts";

// What gofmt does about an edit, beyond the edited text itself.

export const lineStart = (text: string, offset: number): number => text.lastIndexOf("\n", offset - 1) + 1;

export function lineEnd(text: string, offset: number): number {
  const end = text.indexOf("\n", offset);
  return end < 0 ? text.length : end;
}

export const indentOf = ({ source, start }: Node): string =>
  /^\t*/.exec(source.slice(lineStart(source, start), start))?.[0] ?? "";

export const startsLine = ({ source, start }: Node): boolean =>
  source.slice(lineStart(source, start), start).trim() === "";

/** A gap that is padded, so that what follows it stands in one column with the lines above and below. */
interface Gap {
  readonly start: number;
  readonly end: number;
}

function aligned(
  { file, root: { source } }: Source,
  gaps: readonly Gap[],
  isTouched: (run: string) => boolean,
): Edit[] {
  const indent = ({ start }: Gap): string | undefined =>
    /^\t*/.exec(source.slice(lineStart(source, start), start))?.[0];
  const runs: Gap[][] = [];
  for (const gap of gaps) {
    const last = runs.at(-1)?.at(-1);
    const continues =
      last && lineEnd(source, last.end) + 1 === lineStart(source, gap.start) && indent(last) === indent(gap);
    if (continues) runs.at(-1)?.push(gap);
    else runs.push([gap]);
  }
  const width = ({ start }: Gap): number => Array.from(source.slice(lineStart(source, start), start)).length;
  return runs.flatMap((run) => {
    const [from, to] = [lineStart(source, run[0]?.start ?? 0), lineEnd(source, run.at(-1)?.end ?? 0)];
    // With the lines around it, since one of its own may have been taken out.
    if (!isTouched(source.slice(lineStart(source, from - 1), lineEnd(source, to + 1)))) return [];
    const widest = Math.max(...run.map(width));
    return run.map((gap) => ({ file, ...gap, text: " ".repeat(widest - width(gap) + 1) }));
  });
}

export function alignFields(source: Source, before: string): Edit[] {
  const gaps = source.nodes.flatMap((element) => {
    const [key, value] = [element.field("key"), element.field("value")];
    const isField = element.type === "keyed_element" && key?.children[0]?.type === "identifier" && startsLine(element);
    return isField && value && !element.text.includes("\n") ? [{ start: key.end + 1, end: value.start }] : [];
  });
  return aligned(source, gaps, (run) => !before.includes(run));
}

export function alignComments(source: Source, before: string): Edit[] {
  const text = source.root.source;
  const gaps = source.comments.flatMap(({ start, end }) => {
    const code = text.slice(lineStart(text, start), start).trimEnd();
    return code !== "" && end === lineEnd(text, start)
      ? [{ start: lineStart(text, start) + code.length, end: start }]
      : [];
  });
  const hasNewComment = (run: string): boolean =>
    run
      .split("\n")
      .slice(1, -1)
      .some((line) => !before.includes(line));
  return aligned(source, gaps, hasNewComment);
}

/** gofmt writes `f(a + b)`, but `f(x, a+b)`. */
export function tightened(argument: Node): Edit[] {
  const sums = argument
    .descendants("binary_expression")
    .filter((sum) => !argument.contains(sum.ancestor("func_literal", "composite_literal") ?? argument.parent ?? sum));
  return sums.flatMap((sum) => {
    const [left, right] = sum.children;
    const isTight = left && right && /^[-+*/%]$/.test(operatorOf(sum));
    if (!isTight) return [];
    const gap = sum.source.slice(left.end, right.start);
    return [
      { file: sum.file, start: left.end, end: right.start, text: gap.includes("\n") ? gap.trimStart() : gap.trim() },
    ];
  });
}
