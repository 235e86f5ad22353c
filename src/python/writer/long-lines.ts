import type { Edit } from "../../core/edits.ts";
import type { Module } from "../program/module.ts";
import type { Node } from "../program/node.ts";
import { indentOf, lineEnd, lineStart, replacing } from "./text.ts";

const DISPLAYS = /^(list|dictionary|set|tuple)$/;
const BRACKETS = /^(argument_list|parameters|list|dictionary|set|tuple|\w+_comprehension|parenthesized_expression)$/;

interface Line {
  readonly start: number;
  readonly end: number;
  readonly indent: string;
}

/** Splits each line that is too long and that `isNew` accepts, once, as black would. The parts may need it again. */
export function lineSplits(module: Module, limit: number, step: string, isNew: (offset: number) => boolean): Edit[] {
  const { text } = module;
  const starts = [...text.matchAll(new RegExp(`^.{${limit + 1},}$`, "gm"))].map(({ index }) => index).filter(isNew);
  const nodes = starts.length > 0 ? module.root.descendants() : [];
  return starts.flatMap((start) => {
    const line = { start, end: lineEnd(text, start), indent: /^[ \t]*/.exec(text.slice(start))?.[0] ?? "" };
    const within = nodes.filter((node) => start <= node.start && node.end <= line.end && !node.ancestor("string"));
    return splitItems(within, text) ?? splitImport(within, step) ?? splitBrackets(within, line, limit, step) ?? [];
  });
}

function exploded(items: readonly Node[], indent: string, hasCommas: boolean): string {
  return items.map((item) => `${indent}${item.text}${hasCommas ? "," : ""}`).join("\n");
}

/** A line of arguments that stands between brackets already. */
function splitItems(within: readonly Node[], text: string): Edit | undefined {
  const list = within[0]?.parent;
  const items = within.filter(({ parent }) => parent === list);
  const [first, last] = [items[0], items.at(-1)];
  if (!list || !first || !last || first === last || !/^(argument_list|parameters)$/.test(list.type)) return undefined;
  if (list.start >= lineStart(text, first.start) || list.end <= lineEnd(text, last.end)) return undefined;
  const end = last.end + (/^\s*,/.exec(text.slice(last.end, list.end))?.[0].length ?? 0);
  return { ...first.span, end, text: exploded(items, indentOf(first), true).trimStart() };
}

function splitImport(within: readonly Node[], step: string): Edit | undefined {
  const statement = within.find(({ type }) => type === "import_from_statement");
  const names = statement?.fields("name") ?? [];
  if (!statement || names.length === 0) return undefined;
  const indent = indentOf(statement);
  const from = statement.field("module_name")?.text;
  return replacing(statement, `from ${from} import (\n${exploded(names, indent + step, true)}\n${indent})`);
}

function splitBrackets(within: readonly Node[], line: Line, limit: number, step: string): Edit | undefined {
  const brackets = within.filter(
    (node) => BRACKETS.test(node.type) && node.children.length > 0 && /^[([{]/.test(node.text),
  );
  const outermost = brackets.filter((node) => !brackets.some((other) => other !== node && other.contains(node)));
  const chosen = outermost.findLast(({ start }) => start + 1 - line.start <= limit);
  const inner = line.indent + step;
  const value = valueOf(within);
  const isOperation = value && /_operator$|^conditional_expression$/.test(value.type);
  if (value && (!chosen || isOperation) && inner.length + value.text.length <= limit)
    return replacing(value, `(\n${inner}${value.text}\n${line.indent})`);
  if (!chosen) return undefined;

  const { children, type, text } = chosen;
  const body = text.slice(1, -1).trim();
  const isList = !/comprehension|parenthesized/.test(type);
  const staysWhole = inner.length + body.length <= limit && !DISPLAYS.test(type);
  const hasCommas = isList && (children.length > 1 || type !== "argument_list");
  const lines = staysWhole ? inner + body : exploded(children, inner, hasCommas);
  return replacing(chosen, `${text[0]}\n${lines}\n${line.indent}${text.at(-1)}`);
}

/** What a statement assigns, returns or tests, which may be put in parentheses. */
function valueOf(within: readonly Node[]): Node | undefined {
  return within.find(
    ({ role, parent }) =>
      (role === "right" && parent?.type === "assignment") ||
      (role === "condition" && parent?.type === "if_statement") ||
      parent?.type === "return_statement",
  );
}
