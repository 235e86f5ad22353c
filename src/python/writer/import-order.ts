import type { Edit } from "../../core/edits.ts";
import { STANDARD_LIBRARY } from "../../spec/pypi-names.ts";
import type { Import, Module } from "../program/module.ts";
import type { Node } from "../program/node.ts";
import { indentOf, lineEnd, lineStart, ownsLines } from "./text.ts";

/** One way to sort imports, of those that isort and ruff can be set to. */
export interface ImportOrder {
  readonly isOwn: (module: string) => boolean;
  /** `import a` and `from a import b` are sorted together. */
  readonly mixesForms: boolean;
}

/** An import statement, with the comments above it. */
interface Line {
  readonly statement: Node;
  readonly entries: readonly Import[];
  readonly module: string;
  readonly above: string;
}

/** Punctuation sorts by its code, as in Python, and not by a locale's rules. */
function compareKeys(a: string, b: string): number {
  const [x, y] = [a, b].map((key) => key.replaceAll(/\d+/g, (digits) => digits.padStart(9, "0")));
  return x === y ? 0 : (x ?? "") < (y ?? "") ? -1 : 1;
}

/** Constants, then classes, then the rest. */
export function sortedNames(names: readonly string[]): string[] {
  const keyOf = (name: string): string => {
    const rank = /^[A-Z\d_]{2,}( |$)/.test(name) ? 0 : /^[A-Z]/.test(name) ? 1 : 2;
    return `${"abc"[rank]}${name.toLowerCase()}`;
  };
  return names.toSorted((a, b) => compareKeys(keyOf(a), keyOf(b)));
}

export function sectionOf(module: string, isOwn: ImportOrder["isOwn"]): number {
  if (module.startsWith(".")) return 4;
  if (module === "__future__") return 0;
  return STANDARD_LIBRARY.has(module.split(".")[0] ?? "") ? 1 : isOwn(module) ? 3 : 2;
}

/** Each stretch of import statements that have their lines to themselves. */
function runsOf({ imports, text }: Module): Line[][] {
  const runs: Line[][] = [];
  for (const statement of new Set(imports.map((entry) => entry.statement))) {
    const entries = imports.filter((entry) => entry.statement === statement);
    const siblings = statement.parent?.children ?? [];
    const previous = runs.at(-1)?.at(-1)?.statement;
    const follows = previous !== undefined && siblings[siblings.indexOf(statement) - 1] === previous;
    const between = follows ? text.slice(lineEnd(text, previous.end), lineStart(text, statement.start)) : "";
    const above = between.replaceAll(/^\s*\n/gm, "");
    const line = { statement, entries, module: entries[0]?.from ?? entries[0]?.name ?? "", above };
    if (follows) runs.at(-1)?.push(line);
    else runs.push([line]);
  }
  return runs.filter((run) => run.every(({ statement }) => ownsLines(statement)));
}

function spanOf(run: readonly Line[], { file, text }: Module): Edit {
  const [start, end] = [lineStart(text, run[0]?.statement.start ?? 0), lineEnd(text, run.at(-1)?.statement.end ?? 0)];
  return { file, start, end, text: text.slice(start, end) };
}

function render(run: readonly Line[], { isOwn, mixesForms }: ImportOrder, merges: boolean): string {
  const keyOf = ({ module, entries: [first] }: Line): string => {
    const form = mixesForms || first?.from === undefined ? "a" : "b";
    const depth = String.fromCodePoint(122 - (/^\.*/.exec(module)?.[0].length ?? 0));
    return `${"abcde"[sectionOf(module, isOwn)]}${form}${depth}${module.toLowerCase()}`;
  };
  const isPlain = ({ statement, entries }: Line): boolean =>
    entries.every(({ from, local, isAliased }) => from !== undefined && local && !isAliased) &&
    !statement.source.slice(statement.start, lineEnd(statement.source, statement.end)).includes("#");
  const sorted = run.toSorted((a, b) => compareKeys(keyOf(a), keyOf(b)));
  const texts = sorted.flatMap((line, index) => {
    const isAlike = (other: Line): boolean => other.module === line.module && isPlain(other) && isPlain(line);
    const alike = merges ? sorted.filter((other) => other === line || (isAlike(other) && !other.above)) : [line];
    if (alike[0] !== line) return [];
    const startsSection = index > 0 && keyOf(line)[0] !== keyOf(sorted[index - 1] ?? line)[0];
    return `${startsSection || (index > 0 && line.above) ? "\n" : ""}${line.above}${statementText(alike, isPlain(line))}`;
  });
  return texts.join("\n");
}

/** The statement as it is written, unless its names have to move. */
function statementText(alike: readonly Line[], isPlain: boolean): string {
  const [first] = alike;
  if (!first) return "";
  const { source, start, end } = first.statement;
  const names = alike.flatMap(({ entries }) => entries.map(({ item }) => item.text));
  const sorted = sortedNames([...new Set(names)]);
  const written = source.slice(lineStart(source, start), lineEnd(source, end));
  if (!isPlain || (alike.length === 1 && sorted.join() === names.join())) return written;
  const indent = indentOf(first.statement);
  const inner = first.entries[0] && written.includes("\n") ? indentOf(first.entries[0].item) : undefined;
  const list = inner ? `(\n${sorted.map((name) => `${inner}${name},\n`).join("")}${indent})` : sorted.join(", ");
  return `${indent}from ${first.module} import ${list}`;
}

/** Sorts the imports of a rewritten module, if they were sorted before in one of these orders. */
export function importSorting(before: Module, after: Module, orders: readonly ImportOrder[]): Edit[] {
  const old = runsOf(before);
  const withoutGapsAtComments = (text: string): string => text.replaceAll(/\n+(?=\n\s*#)/g, "");
  const holds = (order: ImportOrder, merges: boolean): boolean =>
    old.every(
      (run) => withoutGapsAtComments(render(run, order, merges)) === withoutGapsAtComments(spanOf(run, before).text),
    );
  const order = orders.find((candidate) => holds(candidate, false));
  if (!order) return [];
  const merges = holds(order, true);
  const untouched = new Set(old.map((run) => spanOf(run, before).text));
  return runsOf(after).flatMap((run) => {
    const span = spanOf(run, after);
    const text = render(run, order, merges);
    return untouched.has(span.text) || text === span.text ? [] : [{ ...span, text }];
  });
}
