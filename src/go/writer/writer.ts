import { posix } from "node:path";
import type { Edit, Span } from "../../core/edits.ts";
import { stamped } from "../../core/helper-stamp.ts";
import { Refused } from "../../core/refusal.ts";
import type { NewFile, Snapshot } from "../../core/snapshot.ts";
import type { Program, Sources } from "../program/program.ts";
import type { Source } from "../program/source.ts";
import { argumentsOf, type Node } from "../program/syntax.ts";
import { addImport, importBlock, removeImport } from "./imports.ts";
import { alignComments, alignFields, indentOf, lineEnd, lineStart, startsLine } from "./layout.ts";

/** A function for the helper file of a package. */
export interface Helper {
  readonly name: string;
  readonly imports: readonly string[];
  readonly code: string;
  readonly needs?: readonly Helper[];
}

/** Collects edits, and leaves each file as gofmt would. */
export class Writer {
  readonly #program: Program;
  readonly #sources: Sources;
  readonly #edits: Edit[] = [];
  readonly #imports = new Map<string, Set<string>>();
  /** By the file that they go into. */
  readonly #helpers = new Map<string, { readonly packageName: string; readonly parts: Map<string, Helper> }>();

  constructor(program: Program, sources: Sources) {
    this.#program = program;
    this.#sources = sources;
  }

  replace({ file, start, end }: Span, text: string): void {
    if (file.endsWith(".go") && this.#program.source(file).isGenerated)
      throw new Refused(
        "unported-api",
        { file, start, end },
        "This has to change, but its file is generated. Update the generator.",
      );
    this.#edits.push({ file, start, end, text });
  }

  hasReplaced(node: Node): boolean {
    return this.#edits.some((edit) => edit.start < edit.end && node.contains(edit));
  }

  insert(file: string, offset: number, text: string): void {
    this.replace({ file, start: offset, end: offset }, text);
  }

  wrap(node: Node, callee: string): void {
    this.insert(node.file, node.start, `${callee}(`);
    this.insert(node.file, node.end, ")");
  }

  /** Lines of code, at the statement's own depth. */
  addAfter(statement: Node, lines: readonly string[], depth = indentOf(statement)): void {
    this.insert(
      statement.file,
      lineEnd(statement.source, statement.end),
      lines.map((line) => `\n${depth}${line}`).join(""),
    );
  }

  /** After the last argument of a call or the last element of a literal, and on lines of their own if those are. */
  append(last: Node, items: readonly string[]): void {
    const list = last.ancestor("argument_list", "literal_value") ?? last;
    const isOpen = list.source.slice(last.end, list.end).includes("\n");
    if (isOpen)
      this.addAfter(
        last,
        items.map((item) => `${item},`),
        startsLine(last) ? indentOf(last) : `${indentOf(list)}\t`,
      );
    else this.insert(last.file, last.end, items.map((item) => `, ${item}`).join(""));
  }

  /** A spread list of options gets the new ones in front, so that its own still win. */
  addOptions(call: Node, type: string, options: readonly string[]): void {
    const last = argumentsOf(call).at(-1);
    if (!last || options.length === 0) return;
    if (last.type !== "variadic_argument") return this.append(last, options);
    this.insert(last.file, last.start, `append([]${type}{${options.join(", ")}}, `);
    this.insert(last.file, last.end, ")...");
  }

  /** Takes an argument or an element out of its list. */
  remove(item: Node): void {
    const { file, source, parent } = item;
    const siblings = parent?.children ?? [];
    const [previous, next] = [-1, 1].map((step) => siblings[siblings.indexOf(item) + step]);
    const hasOwnLines = startsLine(item) && /^,\s*(\/\/.*)?$/.test(source.slice(item.end, lineEnd(source, item.end)));
    if (hasOwnLines && siblings.length === 1 && parent)
      this.replace({ file, start: parent.start + 1, end: parent.end - 1 }, "");
    else if (hasOwnLines)
      this.replace({ file, start: lineStart(source, item.start), end: lineEnd(source, item.end) + 1 }, "");
    else
      this.replace(
        { file, start: next ? item.start : (previous?.end ?? item.start), end: next?.start ?? item.end },
        "",
      );
  }

  /** How code at this place names a package, which is imported if it has to be. */
  qualifier(at: Node, path: string): string {
    const imports = this.#program.importsOf(at.file);
    const known = [...imports].find(([name, each]) => each === path && name !== "_")?.[0];
    const name = known ?? posix.basename(path);
    const isTaken = known ? false : imports.has(name) || this.#program.declares(at.file, name);
    if (isTaken || this.#program.source(at.file).isShadowed(name, at))
      throw new Refused(
        "failed-check",
        at,
        `New code needs the package ${path}, but \`${name}\` means something else here.`,
      );
    if (!known) this.#imports.set(at.file, (this.#imports.get(at.file) ?? new Set<string>()).add(path));
    return name;
  }

  /** A name that the function around this place does not use. */
  freeName(at: Node, wanted: string): string {
    const top = this.#program.source(at.file).root.children.find((declaration) => declaration.contains(at));
    const used = new Set(top?.descendants("identifier", "package_identifier").map(({ text }) => text));
    let name = wanted;
    for (let count = 2; used.has(name); count += 1) name = `${wanted}${count}`;
    return name;
  }

  /** Puts a function into the helper file beside this place, and gives its name. */
  helper(at: Node, helper: Helper): string {
    const source = this.#program.source(at.file);
    const isWritten = this.#program
      .packageOf(at.file)
      .files.some(
        (file) =>
          this.#program.source(file).isHelper &&
          this.#program.source(file).globals.some(({ text }) => text === helper.name),
      );
    if (isWritten) return helper.name;
    if (this.#program.declares(at.file, helper.name) || source.isShadowed(helper.name, at))
      throw new Refused("failed-check", at, `New code needs the name \`${helper.name}\`, which is taken.`);
    const ending = source.packageName.endsWith("_test") ? "_test.go" : ".go";
    let file = posix.join(posix.dirname(at.file), `mcp_compat${ending}`);
    for (let count = 2; this.#program.snapshot.has(file); count += 1)
      file = posix.join(posix.dirname(file), `mcp_compat${count}${ending}`);
    const entry = this.#helpers.get(file) ?? { packageName: source.packageName, parts: new Map() };
    this.#helpers.set(file, entry);
    entry.parts.set(helper.name, helper);
    for (const needed of helper.needs ?? []) this.helper(at, needed);
    return helper.name;
  }

  finish(): Snapshot {
    const before = this.#program.snapshot;
    const edited = [...new Set(this.#edits.map(({ file }) => file))].filter((file) => file.endsWith(".go"));
    const passes: ((source: Source, old: string) => Edit[])[] = [
      (source) => [...(this.#imports.get(source.file) ?? [])].toSorted().map((path) => addImport(source, path)),
      (source) => this.#unusedImports(source),
      alignFields,
      alignComments,
    ];
    return passes.reduce(
      (snapshot, pass) =>
        snapshot.edited(
          edited.flatMap((file) => pass(this.#sources(file, snapshot.read(file) ?? ""), before.read(file) ?? "")),
        ),
      before.edited(this.#edits, this.#helperFiles()),
    );
  }

  #unusedImports(after: Source): Edit[] {
    const isUsed = (source: Source, path: string): boolean =>
      source.nodes.some(
        (node) =>
          (node.role === "operand" || node.role === "package") &&
          node.children.length === 0 &&
          !source.locals.has(node) &&
          this.#program.importsOf(source.file).get(node.text) === path,
      );
    return after.imports
      .filter(({ path }) => !isUsed(after, path) && isUsed(this.#program.source(after.file), path))
      .map(removeImport);
  }

  #helperFiles(): NewFile[] {
    return [...this.#helpers].map(([file, { packageName, parts }]) => {
      const all = [...parts.values()];
      const code = `\npackage ${packageName}\n\n${importBlock(all.flatMap(({ imports }) => imports))}${all.map(({ code }) => `${code.trim()}\n`).join("\n")}`;
      return { file, text: stamped(code, "//") };
    });
  }
}
