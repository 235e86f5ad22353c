import { isBuiltin } from "node:module";
import type { Edit } from "../../core/edits.ts";
import { ts } from "../program/ts.ts";
import { lineStart, nextLineStart, withComments } from "./layout.ts";

/** Gives each name or module the text that it is sorted by. */
type Order = (name: string) => string;

const isSorted = (keys: readonly string[]): boolean => keys.every((key, index) => (keys[index - 1] ?? key) <= key);

/** Biome's, in which each capital comes just before its small letter. */
const LETTER_BY_LETTER: Order = (name) =>
  name.replaceAll(/./g, (letter) => letter.toLowerCase() + Number(letter === letter.toLowerCase()));
const NAME_ORDERS: readonly Order[] = [(name) => name.toLowerCase(), (name) => name, LETTER_BY_LETTER];

/** Built-in modules, packages, the project's aliases, then its files from the farthest to the nearest. */
function rankOf(module: string): string {
  if (module.startsWith(".")) return `3${String(99 - module.split("../").length)}`;
  return isBuiltin(module) ? "0" : /^([#~]|@\/)/.test(module) ? "2" : "1";
}

const spelling: Order = (module) => module.toLowerCase().replaceAll("/", " ");
const MODULE_ORDERS: readonly Order[] = [(module) => rankOf(module) + spelling(module), spelling, rankOf];

const importsOf = ({ statements }: ts.SourceFile): ts.ImportDeclaration[] =>
  statements.filter(ts.isImportDeclaration).filter(({ importClause }) => importClause);
const moduleOf = ({ moduleSpecifier }: ts.ImportDeclaration): string => (moduleSpecifier as ts.StringLiteral).text;

function namesOf({ importClause }: ts.ImportDeclaration): readonly ts.ImportSpecifier[] {
  const list = importClause?.namedBindings;
  return list && ts.isNamedImports(list) ? list.elements : [];
}

const nameOf = ({ propertyName, name }: ts.ImportSpecifier): string => (propertyName ?? name).text;

export interface ImportHabits {
  /** The orders that the names of every import are in. */
  readonly orders: typeof NAME_ORDERS;
  readonly untouched: ReadonlySet<string>;
}

export function importHabitsOf(models: readonly ts.SourceFile[]): ImportHabits {
  const old = models.flatMap(importsOf);
  return {
    orders: NAME_ORDERS.filter((key) => old.every((one) => isSorted(namesOf(one).map(nameOf).map(key)))),
    untouched: new Set(old.map((one) => one.getText())),
  };
}

/** Sorts the names of each import that a rewrite changed, if the files that show the project's habits sort theirs. */
export function sortNames(after: ts.SourceFile, { orders, untouched }: ImportHabits, isBiome: boolean): Edit[] {
  const order = orders.at(isBiome ? -1 : 0);
  const changed = importsOf(after).filter((one) => !untouched.has(one.getText()) && !/\/[/*]/.test(one.getText()));
  if (!order) return [];
  return changed.map(namesOf).flatMap((names) => {
    const sorted = names.toSorted((a, b) => (order(nameOf(a)) < order(nameOf(b)) ? -1 : 1));
    return names.flatMap((name, index) =>
      sorted[index] === name
        ? []
        : { file: after.fileName, start: name.getStart(), end: name.end, text: sorted[index]?.getText() ?? "" },
    );
  });
}

/**
 * Where a file's imports were in an order, puts those of new modules in their places. No other import moves, nor does
 * any pass one that is there for its effect.
 */
export function sortModules(after: ts.SourceFile, before: ts.SourceFile, wantsGroups: boolean): Edit[] {
  const oldBlocks = blocksOf(before).map((block) => block.map(moduleOf));
  const order = MODULE_ORDERS.find((key) => oldBlocks.every((block) => isSorted(block.map(key))));
  if (!order) return [];
  const isGrouped =
    (wantsGroups || oldBlocks.length > 1) && oldBlocks.every((block) => new Set(block.map(groupOf)).size === 1);
  const { text, fileName: file } = after;
  return blocksOf(after).flatMap((block) => {
    const sorted = block.toSorted((a, b) => {
      const byGroup = Number(groupOf(moduleOf(a))) - Number(groupOf(moduleOf(b)));
      if (wantsGroups && byGroup !== 0) return byGroup;
      const [first, second] = [order(moduleOf(a)), order(moduleOf(b))];
      return first === second ? 0 : first < second ? -1 : 1;
    });
    const ranges = block.map((one) => withComments(one));
    return sorted.flatMap((one, index): Edit[] => {
      const [previous, place, own] = [sorted[index - 1], ranges[index], withComments(one)];
      const gap = isGrouped && previous && groupOf(moduleOf(previous)) !== groupOf(moduleOf(one)) ? "\n" : "";
      if (!place || (block[index] === one && !gap)) return [];
      return [{ file, start: place.start, end: place.end, text: gap + text.slice(own.start, own.end) }];
    });
  });
}

const groupOf = (module: string): boolean => module.startsWith(".");

/** Runs of imports with nothing between them. */
function blocksOf(source: ts.SourceFile): ts.ImportDeclaration[][] {
  const blocks: ts.ImportDeclaration[][] = [];
  let next: number | undefined;
  for (const one of importsOf(source)) {
    const { start, end } = withComments(one);
    if (lineStart(source.text, start) !== next) blocks.push([]);
    blocks.at(-1)?.push(one);
    next = nextLineStart(source.text, end);
  }
  return blocks;
}
