import type { Edit } from "../../core/edits.ts";
import type { Module } from "../program/module.ts";
import type { Node } from "../program/node.ts";

export interface Style {
  readonly quote: string;
  /** One level of indentation. */
  readonly indent: string;
}

export const PLAIN_STYLE: Style = { quote: '"', indent: "    " };

export function styleOf(module: Module): Style {
  const openers = module.nodes("string_start").map(({ text }) => /(?<!["'])["']$/.exec(text)?.[0]);
  const count = (quote: string): number => openers.filter((opener) => opener === quote).length;
  const nested = module.nodes("block").find((block) => startsLine(block) && block.parent && !indentOf(block.parent));
  return { quote: count("'") > count('"') ? "'" : '"', indent: nested ? indentOf(nested) : "    " };
}

export function quoted(text: string, { quote }: Style): string {
  const body = JSON.stringify(text).slice(1, -1);
  return quote === '"' ? `"${body}"` : `'${body.replaceAll('\\"', '"').replaceAll("'", "\\'")}'`;
}

export function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
}

export function lineEnd(text: string, offset: number): number {
  const end = text.indexOf("\n", offset);
  return end < 0 ? text.length : end;
}

export function indentOf({ source, start }: Node): string {
  return /^[ \t]*/.exec(source.slice(lineStart(source, start), start))?.[0] ?? "";
}

export function startsLine({ source, start }: Node): boolean {
  return source.slice(lineStart(source, start), start).trim() === "";
}

/** Whether a node has its lines to itself, but for a comma and a comment. */
export function ownsLines(node: Node): boolean {
  return startsLine(node) && /^\s*,?\s*(#.*)?$/.test(node.source.slice(node.end, lineEnd(node.source, node.end)));
}

export function replacing({ file, start, end }: Edit | Node, text: string): Edit {
  return { file, start, end, text };
}

export function inserting(file: string, offset: number, text: string): Edit {
  return { file, start: offset, end: offset, text };
}

export function withoutLines({ file, source, start, end }: Node): Edit {
  return { file, start: lineStart(source, start), end: Math.min(lineEnd(source, end) + 1, source.length), text: "" };
}

/** Removes statements, and leaves `pass` where a block would be empty or a line is shared. */
export function withoutStatements(statements: readonly Node[]): Edit[] {
  return statements.map((statement) => {
    const siblings = statement.parent?.type === "block" ? statement.parent.children : [];
    const emptiesBlock = siblings[0] === statement && siblings.every((sibling) => statements.includes(sibling));
    return emptiesBlock || !ownsLines(statement) ? replacing(statement, "pass") : withoutLines(statement);
  });
}

/** Removes some items of a comma-separated list, with their commas. */
export function withoutItems(all: readonly Node[], gone: readonly Node[]): Edit[] {
  const lastKept = all.findLast((item) => !gone.includes(item));
  return all.flatMap((item, index): Edit[] => {
    if (!gone.includes(item)) return [];
    if (ownsLines(item)) return [withoutLines(item)];
    const [previous, next] = [all[index - 1], all[index + 1]];
    if (lastKept && lastKept.start < item.start)
      return [{ ...item.span, start: previous?.end ?? item.start, text: "" }];
    const comma = /^\s*,/.exec(item.source.slice(item.end, lineEnd(item.source, item.end)))?.[0].length ?? 0;
    return [{ ...item.span, end: next?.start ?? item.end + comma, text: "" }];
  });
}

/** Adds items at the end of a bracketed list, one to a line if the others are so. */
export function withItems(list: Node, kept: readonly Node[], items: readonly string[]): Edit {
  const last = kept.at(-1);
  if (!last) return inserting(list.file, list.start + 1, items.join(", "));
  const hasComma = /^\s*,/.test(list.source.slice(last.end, list.end));
  if (ownsLines(last) && hasComma) {
    const lines = items.map((item) => `\n${indentOf(last)}${item},`);
    return inserting(list.file, lineEnd(list.source, last.end), lines.join(""));
  }
  const separator = ownsLines(last) ? `,\n${indentOf(last)}` : ", ";
  return inserting(list.file, last.end, items.map((item) => separator + item).join(""));
}

/** Puts simple statements after another, which may share its line. */
export function afterStatement(statement: Node, lines: readonly string[]): Edit {
  if (!ownsLines(statement)) return inserting(statement.file, statement.end, lines.map((line) => `; ${line}`).join(""));
  const text = lines.map((line) => `\n${line.replaceAll(/^(?=.)/gm, indentOf(statement))}`).join("");
  return inserting(statement.file, lineEnd(statement.source, statement.end), text);
}
