import { type Node, nodesIn, type Source } from "../../src/no-sdk/code/tree.ts";

export const LINE_WIDTH = 110;

export interface Style {
  readonly quote: string;
  readonly semicolon: string;
  readonly indent: string;
}

export function styleOf({ nodes, text }: Source, isIndented: boolean): Style {
  const strings = nodes.filter(
    ({ kind, value, end }) => kind === "literal" && typeof value === "string" && /["']/.test(text[end - 1] ?? ""),
  );
  const simple = nodes.filter(({ kind, end }) => (kind === "statement" || kind === "return") && text[end - 1] !== "}");
  const mostly = (list: readonly Node[], last: string): boolean =>
    list.filter(({ end }) => text[end - 1] === last).length * 2 > list.length;
  const nested = nodes.find(
    (node) => node.role === "statement" && node.parent?.kind === "block" && startsLine(node) && marginOf(node) !== "",
  );
  const outer = nested?.parent?.parent;
  const step = nested && outer ? marginOf(nested).slice(marginOf(outer).length) : "";
  return {
    quote: mostly(strings, "'") ? "'" : '"',
    semicolon: !isIndented && mostly(simple, ";") ? ";" : "",
    indent: step || (isIndented ? "    " : "  "),
  };
}

export function lineStartOf({ source, start }: Pick<Node, "source" | "start">): number {
  return start === 0 ? 0 : source.text.lastIndexOf("\n", start - 1) + 1;
}

/** The indentation of the line on which a node starts. */
export function marginOf(node: Pick<Node, "source" | "start">): string {
  return /^[ \t]*/.exec(node.source.text.slice(lineStartOf(node), node.start))?.[0] ?? "";
}

export function startsLine(node: Node): boolean {
  return lineStartOf(node) + marginOf(node).length === node.start;
}

/** The start of the comment lines directly above a node that starts its line, or else of that line. */
export function startWithComments(node: Node, isIndented: boolean): number {
  const { text } = node.source;
  const before = node.parent?.children[node.parent.children.indexOf(node) - 1];
  const comment = isIndented ? /^\s*#/ : /^\s*(\/\/|\/?\*(?!.*\*\/\s*\S))/;
  let start = lineStartOf(node);
  for (let line = start; line > (before?.end ?? 0);) {
    const above = lineStartOf({ source: node.source, start: line - 1 });
    if (!comment.test(text.slice(above, line)) || above < (before?.end ?? 0)) break;
    // What opens a file is about the file.
    if (above === 0) return lineStartOf(node);
    // A block comment goes whole or not at all.
    if (!/^\s*\*/.test(text.slice(above, line))) start = above;
    line = above;
  }
  return start;
}

/** The end of a node's line, if only a comma or a comment follows the node there. */
export function endWithComment({ source, end }: Node): number | undefined {
  const rest = /^[ \t]*[,;]?[ \t]*((\/\/|#).*)?(?=\n|$)/.exec(source.text.slice(end, end + 1000));
  return rest ? end + rest[0].length : undefined;
}

/** Where lines start inside a node, but for those inside a string, whose text must not move. */
export function innerLineStarts(node: Node): number[] {
  const { text } = node.source;
  const strings = nodesIn(node).filter(({ kind }) => kind === "literal" || kind === "template");
  const starts: number[] = [];
  for (let at = text.indexOf("\n", node.start); at !== -1 && at < node.end; at = text.indexOf("\n", at + 1)) {
    if (text[at + 1] !== "\n" && !strings.some(({ start, end }) => start < at && at < end)) starts.push(at + 1);
  }
  return starts;
}
