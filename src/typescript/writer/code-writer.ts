import { applyEdits, type Edit, offsetAfter } from "../../core/edits.ts";
import { Refused } from "../../core/refusal.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { isTypeScriptPath, type Parsed, parseSource } from "../program/parse.ts";
import { scopesOf } from "../program/scopes.ts";
import { HELPER_MODULE } from "../program/sdk-roles.ts";
import { ts } from "../program/ts.ts";
import { type Code, indented, joined, type Place, type Range, rangeOf } from "./code.ts";
import { deadDeclarations, rangesOfDead, unusedNames } from "./dead-code.ts";
import { helperPaths, type Parse, relativeSpecifier, withHelperFile, withHelperRenewed } from "./helper-file.ts";
import { helperPart } from "./helper-parts.ts";
import { addImports, existingImport, hasImportsApart, setApart, type WantedImport } from "./imports.ts";
import {
  gapsInList,
  indentAt,
  isInList,
  lineStart,
  nextLineStart,
  spansLines,
  spareBlankLine,
  startsLine,
  withComments,
  withItsSpace,
} from "./layout.ts";
import { moduleSystemOf } from "./module-system.ts";
import { type Change, render, sortChanges } from "./render.ts";
import { restyle, styleOf } from "./style.ts";

interface FileWork {
  readonly changes: Change[];
  readonly removedItems: Map<ts.NodeArray<ts.Node>, Set<ts.Node>>;
  readonly imports: WantedImport[];
  readonly claimed: Set<string>;
}

/**
 * Collects one step's edits to TypeScript and JavaScript files. Edits may nest and come in any order; see `Code`.
 * A method that takes `at` accepts any node of the file.
 */
export class CodeWriter {
  readonly #snapshot: Snapshot;
  readonly #parse: Parse;
  readonly #files = new Map<ts.SourceFile, FileWork>();
  readonly #renewed: ts.SourceFile[] = [];

  /** Pass the program's caching parser, so that the next step finds the trees parsed. */
  constructor(snapshot: Snapshot, parse: (path: string, text: string) => Parsed = parseSource) {
    this.#snapshot = snapshot;
    this.#parse = (path, text) => {
      const parsed = parse(path, text);
      if ("tree" in parsed) return parsed.tree;
      const { offset, cause } = parsed.failure;
      const line = text.slice(lineStart(text, offset)).split("\n", 1)[0]?.trim();
      throw new Refused("failed-check", { file: path, start: 0, end: 0 }, `After the rewrite ${cause}, at: ${line}`);
    };
  }

  replace(place: Place, code: Code): void {
    this.#add({ ...rangeOf(place), kind: "replace", code });
  }

  /** Changes what a string says and keeps its quotes. The text must need no escape. */
  replaceString(string: ts.StringLiteralLike, text: string): void {
    const { source, start, end } = rangeOf(string);
    this.replace({ source, start: start + 1, end: end - 1 }, text);
  }

  /** Puts text on either side of a node, outside any replacement of that node. */
  wrap(place: Place, before: Code, after: Code = ""): void {
    this.#add({ ...rangeOf(place), kind: "wrap", code: [before, place, after] });
  }

  /** Inserts at an offset, within the line. */
  insertAt(at: ts.Node, offset: number, code: Code): void {
    this.replace({ source: at.getSourceFile(), start: offset, end: offset }, code);
  }

  /** Adds lines above a statement or member and its comments. End the code with "\n" for a blank line between. */
  insertBefore(statement: ts.Node, code: Code): void {
    if (!isInList(statement)) return this.wrap(statement, ["{\n  ", indented(code), "\n  "], "\n}");
    const { source, start } = withComments(statement);
    if (!startsLine(source.text, start)) return this.insertAt(source, start, [code, " "]);
    this.#insertLines(source, lineStart(source.text, start), indentAt(source.text, start), code);
  }

  /** Adds lines below a statement or member. Start the code with "\n" for a blank line between. */
  insertAfter(statement: ts.Node, code: Code): void {
    if (!isInList(statement)) return this.wrap(statement, "{\n  ", ["\n  ", indented(code), "\n}"]);
    const { source, start, end } = withComments(statement);
    const next = nextLineStart(source.text, end);
    if (next !== undefined && source.text[next - 1] === "\n") {
      return this.#insertLines(source, next, indentAt(source.text, start), code);
    }
    const needsSemicolon = next === undefined && !/[;}]/.test(source.text[end - 1] ?? "");
    this.insertAt(source, end, [next !== undefined ? "\n" : needsSemicolon ? "; " : " ", code]);
  }

  /** Deletes a statement or class member, or a run of them, with its comments and its line. */
  removeStatement(first: ts.Node, last: ts.Node = first): void {
    if (isInList(first)) return this.remove(withItsSpace(withComments(first, last)));
    const { parent } = first;
    if (!ts.isIfStatement(parent) || parent.elseStatement !== first) return this.replace(first, "{}");
    this.remove({ ...rangeOf(first), start: parent.thenStatement.end });
  }

  remove(place: Place): void {
    this.#add({ ...rangeOf(place), kind: "remove", code: "" });
  }

  /** Deletes an argument, parameter, property or element, with its comma. */
  removeItem(list: ts.NodeArray<ts.Node>, item: ts.Node): void {
    const { removedItems } = this.#workOn(item.getSourceFile());
    removedItems.set(list, (removedItems.get(list) ?? new Set<ts.Node>()).add(item));
  }

  /** Adds arguments, parameters, properties or elements at the end of a list, laid out like the last one. */
  appendItems(owner: ts.Node, list: ts.NodeArray<ts.Node>, ...items: readonly Code[]): void {
    const last = list.at(-1);
    const isBraced = ts.isObjectLiteralExpression(owner) || ts.isObjectBindingPattern(owner);
    if (!last && isBraced && !spansLines(owner)) return this.replace(owner, ["{ ", joined(items, ", "), " }"]);
    if (!last) return this.insertAt(owner, list.pos, joined(items, ", "));
    const { source, start } = rangeOf(last);
    const { text } = source;
    if (!startsLine(text, start))
      return this.insertAt(
        owner,
        last.end,
        items.map((item) => [", ", item]),
      );
    if (!list.hasTrailingComma) this.insertAt(owner, last.end, ",");
    const afterComma = list.hasTrailingComma ? list.end : last.end;
    const next = nextLineStart(text, ts.getTrailingCommentRanges(text, afterComma)?.at(-1)?.end ?? afterComma);
    const lines = [joined(items, ",\n"), list.hasTrailingComma ? "," : ""];
    if (next === undefined) this.insertAt(owner, afterComma, ["\n", lines]);
    else this.#insertLines(source, next, indentAt(text, start), lines);
  }

  /** Adds an argument, property or element in front of another, on a line of its own if that one has one. */
  prependItem(next: ts.Node, item: Code): void {
    const { source, start } = rangeOf(next);
    this.insertAt(next, start, [item, startsLine(source.text, start) ? ",\n" : ", "]);
  }

  /** Whether nothing in the file declares or uses a name, and no rewrite has taken it. */
  isFree(at: ts.Node, name: string): boolean {
    const source = at.getSourceFile();
    const { bindings, unresolved } = scopesOf(source);
    const isTaken = bindings.some((binding) => binding.name === name) || unresolved.some(({ text }) => text === name);
    return !isTaken && !this.#workOn(source).claimed.has(name);
  }

  /** The first of some names that is free, or else a numbered one. No later call is given it. */
  freshName(at: ts.Node, ...preferred: readonly [string, ...string[]]): string {
    let name = preferred.find((candidate) => this.isFree(at, candidate)) ?? preferred[0];
    for (let number = 2; !this.isFree(at, name); number += 1) name = preferred[0] + number;
    this.#workOn(at.getSourceFile()).claimed.add(name);
    return name;
  }

  /** Says that a local name means an export from now on. It is imported unless the edits bind it themselves. */
  importAs(at: ts.Node, wanted: WantedImport): void {
    const { imports, claimed } = this.#workOn(at.getSourceFile());
    claimed.add(wanted.local);
    if (!imports.some(({ local }) => local === wanted.local)) imports.push(wanted);
  }

  /** The local name of a module's export, imported or required if the file lacks it. "default" and "*" need `local`. */
  importName(at: ts.Node, module: string, name: string, local: string = name): string {
    return this.#import(at, { module, name, local, isType: false });
  }

  /** Like `importName`, for a type. Only TypeScript files may ask. */
  importType(at: ts.Node, module: string, name: string): string {
    return this.#import(at, { module, name, local: name, isType: true });
  }

  /** The local name of an export of one of the project's own files. */
  importFromFile(at: ts.Node, path: string, name: string): string {
    return this.importName(at, relativeSpecifier(at.getSourceFile(), path, this.#snapshot), name);
  }

  /** The local name of something that a file in transforms/typescript/helpers exports. */
  helper(at: ts.Node, name: string): string {
    const source = at.getSourceFile();
    const { isType } = helperPart(name);
    const path = helperPaths([source], this.#snapshot, this.#parse).get(source) ?? "";
    const module = relativeSpecifier(source, path, this.#snapshot);
    const known = this.#snapshot.has(path) ? existingImport(source, { module, name, isType }) : undefined;
    return known ?? this.#import(at, { module: HELPER_MODULE, name, local: name, isType });
  }

  /** Writes an unedited helper file anew. */
  renewHelper(helper: ts.SourceFile): void {
    this.#renewed.push(helper);
  }

  /** `text` in a TypeScript file and nothing in JavaScript: for annotations. It is called only when needed. */
  typed(at: ts.Node, text: () => Code): Code {
    return isTypeScriptPath(at.getSourceFile().fileName) ? text() : "";
  }

  /** Makes the edits, removes what they left unused, adds the imports and writes the helper file. */
  finish(): Snapshot {
    const sorted = new Map([...this.#files].map(([source, work]) => [source, sortChanges(changesOf(work))]));
    const users = [...this.#files].filter(([, { imports }]) => imports.some(({ module }) => module === HELPER_MODULE));
    const helpers = helperPaths(
      users.map(([source]) => source),
      this.#snapshot,
      this.#parse,
    );
    let snapshot = this.#snapshot;
    for (const helper of this.#renewed)
      snapshot = withHelperRenewed(snapshot, helper.fileName, helper, [], this.#parse);
    // Each kind of edit is made in all files at once, since a new snapshot costs as much as it has changed files.
    const changed = [...this.#files.keys()].filter((source) => sorted.get(source)?.length !== 0);
    const rounds = changed.map((source) => {
      const style = styleOf(source);
      const { edits, written, seams } = render(source, style, (other) => sorted.get(other) ?? []);
      const draft = this.#parse(source.fileName, applyEdits(source.text, edits));
      const dead = rangesOfDead(deadDeclarations(draft, unusedNames(source)));
      const isNew = (start: number, end: number): boolean =>
        written.some(([from, to]) => from < end && start < to) &&
        !dead.some((range) => range.start <= start && end <= range.end);
      const tidying = [...restyle(draft, style, isNew), ...dead.map(({ start, end }) => deletion(source, start, end))];
      const tidy = applyEdits(draft.text, tidying);
      const gaps = [...seams, ...dead.map(({ start }) => start)].map((seam) => offsetAfter(tidying, seam));
      const blanks = new Set(gaps.flatMap((seam) => spareBlankLine(tidy, seam) ?? []));
      return [edits, tidying, [...blanks].map((at) => deletion(source, at, at + 1))];
    });
    for (const round of [0, 1, 2]) snapshot = snapshot.edited(rounds.flatMap((edits) => edits[round] ?? []));
    for (const source of changed.filter((one) => this.#workOn(one).imports.length > 0))
      snapshot = this.#withImports(snapshot, source, helpers.get(source));
    return snapshot;
  }

  #withImports(snapshot: Snapshot, original: ts.SourceFile, helper: string | undefined): Snapshot {
    const source = this.#parse(original.fileName, snapshot.read(original.fileName) ?? "");
    const used = new Set(scopesOf(source).unresolved.map(({ text }) => text));
    const wanted = this.#workOn(original).imports.filter(({ local }) => used.has(local));
    const helperModule = helper === undefined ? "" : relativeSpecifier(original, helper, snapshot);
    const resolved = wanted.map((entry) =>
      entry.module === HELPER_MODULE ? { ...entry, module: helperModule } : entry,
    );
    const target = { source, system: moduleSystemOf(original, snapshot), style: styleOf(original) };
    const added = addImports(target, resolved);
    // The blank line below the imports went when the last of them did.
    const imported = snapshot.edited(hasImportsApart(original) ? setApart(source, added) : added);
    const names = wanted.flatMap(({ module, name }) => (module === HELPER_MODULE ? [name] : []));
    return helper === undefined ? imported : withHelperFile(imported, helper, original, names, this.#parse);
  }

  #import(at: ts.Node, wanted: WantedImport): string {
    const source = at.getSourceFile();
    const { imports } = this.#workOn(source);
    const index = imports.findIndex(({ module, name }) => module === wanted.module && name === wanted.name);
    const known = imports[index];
    if (known) {
      imports[index] = { ...known, isType: known.isType && wanted.isType };
      return known.local;
    }
    const existing = existingImport(source, wanted);
    if (existing) return existing;
    const prefixed = wanted.local.replace(/^./, (first) => (/[A-Z]/.test(first) ? "Mcp" : "mcp") + first.toUpperCase());
    const local = this.freshName(source, wanted.local, prefixed);
    imports.push({ ...wanted, local });
    return local;
  }

  #insertLines(source: ts.SourceFile, offset: number, margin: string, code: Code): void {
    this.#add({ source, start: offset, end: offset, kind: "replace", code, margin });
  }

  #add(change: Change): void {
    this.#workOn(change.source).changes.push(change);
  }

  #workOn(source: ts.SourceFile): FileWork {
    const work = this.#files.get(source) ?? { changes: [], removedItems: new Map(), imports: [], claimed: new Set() };
    this.#files.set(source, work);
    return work;
  }
}

function changesOf({ changes, removedItems }: FileWork): Change[] {
  const gaps = [...removedItems].flatMap(([list, items]): Range[] => {
    if (items.size < list.length) return gapsInList(list, (item) => items.has(item));
    const { source, end } = rangeOf(list.at(-1) as ts.Node);
    const closing = Math.max(end, list.end);
    return [{ source, start: list.pos, end: closing + (/^\s*/.exec(source.text.slice(closing))?.[0].length ?? 0) }];
  });
  return [...changes, ...gaps.map((gap): Change => ({ ...gap, kind: "remove", code: "" }))];
}

function deletion({ fileName: file }: ts.SourceFile, start: number, end: number): Edit {
  return { file, start, end, text: "" };
}
