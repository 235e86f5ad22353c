import type { Edit } from "../../core/edits.ts";
import type { Import, Module } from "../program/module.ts";
import type { Node } from "../program/node.ts";
import { bodyOf } from "../program/syntax.ts";
import { HELPER_MODULE, isHelperCode } from "./helper-section.ts";
import { sectionOf, sortedNames } from "./import-order.ts";
import {
  afterStatement,
  indentOf,
  inserting,
  lineStart,
  ownsLines,
  replacing,
  withoutItems,
  withoutStatements,
} from "./text.ts";

export interface NewImport {
  /** Undefined for `import name`. "?.x" stands for x beside the file, whether that runs as a script or in its package. */
  readonly from: string | undefined;
  readonly name: string;
  readonly local: string;
  /** What follows a plain `import` on its line. */
  readonly comment?: string;
}

export interface ImportChanges {
  /** What each import becomes; undefined removes it. */
  readonly replaced: Map<Import, NewImport | undefined>;
  readonly added: NewImport[];
}

function itemText({ name, local }: NewImport): string {
  return name === local ? name : `${name} as ${local}`;
}

export function importLines(imports: readonly NewImport[], indent: string): string[] {
  return [...new Set(imports.map(({ from }) => from))].flatMap((from) => {
    const entries = imports.filter((entry) => entry.from === from);
    if (from === undefined)
      return [...new Set(entries.map((entry) => `import ${itemText(entry)}${entry.comment ?? ""}`))];
    const items = [...new Set(entries.map(itemText))];
    const line = (module: string): string => `from ${module} import ${sortedNames(items).join(", ")}`;
    if (!from.startsWith("?")) return [line(from)];
    return [`if __package__:\n${indent}${line(from.slice(1))}\nelse:\n${indent}${line(from.slice(2))}  # type: ignore`];
  });
}

/** The imports of a new file, sorted. */
export function importBlock(imports: readonly NewImport[]): string {
  const keyOf = (line: string): string => (line.startsWith("import") ? ` ${line}` : line);
  const sections = [1, 2].map((section) => {
    const chosen = imports.filter(({ from, name }) => sectionOf(from ?? name, () => false) === section);
    return importLines(chosen, "").toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  });
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

/** The helper file is the project's own, so a blank line parts its import from those of libraries. */
function linesAfter(statement: Node, imports: readonly NewImport[], indent: string, isKept: boolean): string[] {
  const [helper, ...others] = imports.filter(({ from }) => from?.endsWith(HELPER_MODULE));
  const libraries = importLines(
    imports.filter((entry) => entry !== helper && !others.includes(entry)),
    indent,
  );
  if (!helper) return libraries;
  const top = helper.from?.split(".")[0];
  const followsOwn =
    libraries.length === 0 &&
    (!isKept || statement.text.startsWith("from .") || statement.text.startsWith(`from ${top}`));
  const gap = followsOwn || !ownsLines(statement) || statement.parent?.type !== "module" ? [] : [""];
  return [...libraries, ...gap, ...importLines([helper, ...others], indent)];
}

/** The end of the run of imports that holds the first SDK import, or else of the first run. */
export function importAnchor(module: Module): Node | undefined {
  const statements = bodyOf(module.root).filter((statement) => !isHelperCode(statement));
  const isImport = (statement: Node): boolean => statement.type.includes("import");
  const firstDefinition = statements.findIndex((statement) => statement.type.endsWith("definition"));
  const head = statements.slice(0, firstDefinition < 0 ? undefined : firstDefinition);
  const sdkImport = head.findIndex((statement) => /^(from|import) (fast)?mcp\b/.test(statement.text));
  const from = sdkImport < 0 ? head.findIndex(isImport) : sdkImport;
  const end = head.findIndex((statement, index) => index > from && !isImport(statement));
  return from < 0 ? undefined : head.at(end < 0 ? -1 : end - 1);
}

export function importEdits(module: Module, { replaced, added }: ImportChanges, indent: string): Edit[] {
  const anchor = added.length > 0 ? importAnchor(module) : undefined;
  const statements = new Set([...replaced.keys()].map(({ statement }) => statement));
  const edits: Edit[] = [];
  const emptied: Node[] = [];
  const pending = new Set(added);
  const take = (isTaken: (entry: NewImport) => boolean): NewImport[] => {
    return [...pending].filter((entry) => isTaken(entry) && pending.delete(entry));
  };

  const neighbour = lastStandardImport(module, anchor);
  const standard = neighbour && !statements.has(neighbour) ? take(({ from, name }) => isStandard(from ?? name)) : [];
  if (neighbour && standard.length > 0) edits.push(afterStatement(neighbour, importLines(standard, indent)));

  for (const statement of anchor
    ? new Set([...statements].toSorted((a, b) => a.start - b.start)).add(anchor)
    : statements) {
    const entries = module.imports.filter((entry) => entry.statement === statement);
    const target = (entry: Import): string | undefined =>
      replaced.has(entry) ? replaced.get(entry)?.from : entry.from;
    const living = entries.filter((entry) => !replaced.has(entry) || replaced.get(entry));
    const keeper =
      living.find((entry) => !replaced.has(entry)) ??
      living.find((entry) => /^(fast)?mcp\b/.test(target(entry) ?? "mcp"));
    const staying = living.filter((entry) => keeper && target(entry) === target(keeper));
    const moved = living.flatMap((entry) => (staying.includes(entry) ? [] : (replaced.get(entry) ?? [])));
    const isTop = statement.parent === module.root;
    const joined = take(({ from }) => statement === anchor || (isTop && moved.some((entry) => entry.from === from)));
    const lines = linesAfter(statement, [...moved, ...joined], indent, keeper !== undefined);

    if (!keeper && entries.length > 0) {
      if (lines.length === 0) emptied.push(statement);
      else
        edits.push(
          replacing(
            statement,
            lines.join(ownsLines(statement) ? "\n" : "; ").replaceAll(/\n(?=.)/g, `\n${indentOf(statement)}`),
          ),
        );
      continue;
    }
    const [source, from] = [statement.field("module_name"), keeper && target(keeper)];
    if (source && from !== undefined && from !== keeper?.from) edits.push(replacing(source, from));
    edits.push(...itemEdits(entries, staying, replaced));
    if (lines.length > 0) edits.push(afterStatement(statement, lines));
  }
  if (pending.size > 0) {
    const start = lineStart(module.text, bodyOf(module.root)[0]?.start ?? 0);
    edits.push(inserting(module.file, start, `${importLines([...pending], indent).join("\n")}\n\n`));
  }
  return [...edits, ...withoutStatements(emptied)];
}

const isStandard = (module: string): boolean => sectionOf(module, () => false) === 1;

function lastStandardImport({ imports, root }: Module, before: Node | undefined): Node | undefined {
  return imports.findLast(
    ({ from, name, statement }) =>
      isStandard(from ?? name) && statement.parent === root && statement.start < (before?.start ?? 0),
  )?.statement;
}

/** Renames the items that stay in a statement, and removes the others. */
function itemEdits(
  entries: readonly Import[],
  staying: readonly Import[],
  replaced: ImportChanges["replaced"],
): Edit[] {
  const renames = staying.flatMap((entry) => {
    const next = replaced.get(entry);
    return next && itemText(next) !== entry.item.text ? [replacing(entry.item, itemText(next))] : [];
  });
  const items = entries.map(({ item }) => item);
  const gone = entries.filter((entry) => !staying.includes(entry)).map(({ item }) => item);
  return [...renames, ...withoutItems(items, gone)];
}

/** Removes the imports that nothing in the module reads, of those that `mayGo` allows. */
export function unusedImportEdits(module: Module, mayGo: (entry: Import) => boolean): Edit[] {
  const unused = module.imports.filter((entry) => {
    return entry.local && module.scopes.bindings.get(entry.local)?.references.length === 0 && mayGo(entry);
  });
  return importEdits(module, { replaced: new Map(unused.map((entry) => [entry, undefined])), added: [] }, "");
}
