import type { Edit, Span } from "../../core/edits.ts";
import { Refused } from "../../core/refusal.ts";
import type { NewFile, Snapshot } from "../../core/snapshot.ts";
import { type Import, Module } from "../program/module.ts";
import type { Node } from "../program/node.ts";
import type { Parse } from "../program/parser.ts";
import type { Program } from "../program/program.ts";
import { argumentsOf, statementOf } from "../program/syntax.ts";
import { licenceHeaderOf, lintsBlindExcept } from "./conventions.ts";
import { composeHelper, hasMembers, type HelperName } from "./helper-code.ts";
import { helperEdits, type HelperUse, newHelperFile } from "./helper-edits.ts";
import { helperHomes } from "./helper-home.ts";
import { helperSectionOf, isHelperCode } from "./helper-section.ts";
import { importAnchor, type ImportChanges, importEdits, type NewImport, unusedImportEdits } from "./imports.ts";
import { polished } from "./polish.ts";
import {
  afterStatement,
  indentOf,
  inserting,
  PLAIN_STYLE,
  quoted,
  type Style,
  styleOf,
  withItems,
  withoutItems,
} from "./text.ts";

/** These keep state between requests' parts, so two copies of them would not work. */
const SINGLE_COPY = new Set(["request_ctx", "state_key"]);

interface ModuleChanges extends ImportChanges {
  readonly helpers: (HelperUse & { readonly replaces: Import | undefined })[];
  readonly style: Style;
}

/** Collects the edits of one rewrite. Nothing is reprinted: every edit is a range of the text. */
export class Writer {
  readonly #program: Program;
  readonly #parse: Parse;
  readonly #root: string;
  readonly #edits: Edit[] = [];
  readonly #wraps: { node: Node; before: string; after: string }[] = [];
  readonly #lists = new Map<Node, { gone: Node[]; added: string[] }>();
  readonly #modules = new Map<Module, ModuleChanges>();
  readonly #features = new Set<string>();
  readonly #needed = new Map<string, boolean>();

  constructor(program: Program, parse: Parse, root: string) {
    this.#program = program;
    this.#parse = parse;
    this.#root = root;
  }

  /** Whether the rewritten code depends on the helper code, and so on the SDK version which that is written for. */
  get usesHelpers(): boolean {
    return [...this.#modules.values()].some(({ helpers }) => helpers.length > 0);
  }

  /** Whether the helper code that is used so far rests on members which the SDK may drop in a minor release. */
  get usesUnstableMembers(): boolean {
    const names = [...this.#modules.values()].flatMap(({ helpers }) => helpers);
    const request = { names, features: this.#features, style: PLAIN_STYLE };
    const { defined } = composeHelper(this.#parse, { ...request, nameFor: (local) => ({ local, isPresent: false }) });
    return defined.has("_unstable");
  }

  /** Whether the features that are on so far make a class of the helper code differ from its base. */
  needs(helperClass: HelperName): boolean {
    if (!this.#needed.has(helperClass.name))
      this.#needed.set(helperClass.name, hasMembers(this.#parse, helperClass, this.#features));
    return this.#needed.get(helperClass.name) ?? false;
  }

  replace({ file, start, end }: Span, text: string): void {
    this.#edits.push({ file, start, end, text });
  }

  edit(edit: Edit): void {
    this.#edits.push(edit);
  }

  /** Puts text around a node. Wraps nest as their nodes do, and a later one goes outside an earlier one. */
  wrap(node: Node, before: string, after = ""): void {
    this.#wraps.push({ node, before, after });
  }

  insertAfter(node: Node, statement: string): void {
    this.#edits.push(afterStatement(statementOf(node), [statement]));
  }

  /** Puts a statement, and a blank line, before another that starts its line. */
  insertBefore(statement: Node, text: string): void {
    this.#edits.push(inserting(statement.file, statement.start, `${text}\n\n${indentOf(statement)}`));
  }

  /** Adds to a bracketed list: a display, or the arguments of a call. */
  addItems(list: Node, ...items: string[]): void {
    this.#list(list.field("arguments") ?? list).added.push(...items);
  }

  removeItem(item: Node): void {
    if (item.parent) this.#list(item.parent).gone.push(item);
  }

  /** Adds a keyword argument, unless the call gives it. */
  setDefault(call: Node, keyword: string, value: string): void {
    if (!argumentsOf(call).keywords.has(keyword)) this.addItems(call, `${keyword}=${value}`);
  }

  /** A string literal in the quotes of the file. Before Python 3.12, an f-string cannot hold its own quotes. */
  string(near: Node, text: string): string {
    const { style } = this.#changes(near);
    const outer = near.ancestor("interpolation")?.parent?.text.at(-1);
    return quoted(text, outer ? { ...style, quote: outer === '"' ? "'" : '"' } : style);
  }

  /** Whether a name can be bound in this node's module without hiding another, or being hidden. */
  isFree(near: Node, name: string): boolean {
    const { scopes } = this.#program.moduleOf(near);
    return (
      [...scopes.names.values()].every((names) => !names.has(name)) && scopes.free.every(({ text }) => text !== name)
    );
  }

  /** The name by which the module of a node can use an import. */
  import(near: Node, from: string | undefined, name: string): string {
    const module = this.#program.moduleOf(near);
    const { added, replaced } = this.#changes(near);
    const isSame = (entry: NewImport | Import | undefined): boolean => entry?.from === from && entry?.name === name;
    const tops = module.imports.filter(({ statement }) => statement.parent === module.root && !isHelperCode(statement));
    const present = tops.find((entry) => isSame(entry) && !replaced.has(entry))?.local?.text;
    const known = present ?? [...added, ...tops.map((entry) => replaced.get(entry))].find(isSame)?.local;
    if (known) return known;
    const local = this.#freeName(near, name);
    added.push({ from, name, local });
    return local;
  }

  replaceImport(entry: Import, next: NewImport | undefined): void {
    this.#changes(entry.statement).replaced.set(entry, next);
  }

  /** The name by which the module of a node can use a piece of the helper code. */
  helper(near: Node, wanted: HelperName): string {
    const { helpers } = this.#changes(near);
    const [definition] = this.#program.moduleOf(near).global(wanted.name)?.definitions ?? [];
    if (definition && this.#program.definitionsOf(definition).some(isHelperCode)) return wanted.name;
    const known = helpers.find(({ name }) => name === wanted.name)?.local;
    if (known) return known;
    const local = this.#freeName(near, wanted.name);
    helpers.push({ ...wanted, local, replaces: undefined });
    return local;
  }

  /** Turns `object.method(arguments)` into `helper(object, arguments)`. */
  callHelper(call: Node, wanted: HelperName): void {
    const [object, list] = [call.field("function")?.field("object"), call.field("arguments")];
    if (!object || !list) return;
    this.wrap(object, `${this.helper(call, wanted)}(`);
    const comma = list.source[list.start + 1] === "\n" ? "," : ", ";
    this.replace({ ...list.span, start: object.end, end: list.start + 1 }, comma);
  }

  /** Takes a piece of the helper code in place of an import. */
  replaceImportWithHelper(entry: Import, use: HelperUse): void {
    this.#changes(entry.statement).helpers.push({ ...use, replaces: entry });
  }

  /** Switches on optional statements of the helper code. */
  enable(...features: string[]): void {
    for (const feature of features) this.#features.add(feature);
  }

  /** The snapshot with every edit made, the helper code written and the imports that lost their use removed. */
  finish(): Snapshot {
    const uses = this.#connectHelpers();
    if ([...uses.keys()].some((file) => lintsBlindExcept(this.#program, file))) this.enable("blind-except");
    const imports = [...this.#modules].flatMap(([module, changes]) =>
      importEdits(module, changes, changes.style.indent),
    );
    const edited = this.#program.snapshot.edited([
      ...this.#wrapEdits(),
      ...this.#listEdits(),
      ...this.#edits,
      ...imports,
    ]);
    const pruned = edited.edited(edited.changes().flatMap(({ file }) => this.#pruning(edited, file)));

    const edits: Edit[] = [];
    const files: NewFile[] = [];
    for (const [file, { names, style }] of uses) {
      const text = pruned.read(file);
      if (text === undefined) {
        const licence = licenceHeaderOf(this.#program, this.#root);
        files.push({ file, text: licence + newHelperFile(this.#parse, names, this.#features, style) });
      } else edits.push(...helperEdits(this.#parse, Module.of(this.#parse(file, text)), names, this.#features));
    }
    return polished(this.#program, this.#parse, this.#root, pruned.edited(edits, files));
  }

  #connectHelpers(): Map<string, { names: HelperUse[]; style: Style }> {
    const users = [...this.#modules].filter(([, { helpers }]) => helpers.length > 0).map(([module]) => module);
    const homes = helperHomes(this.#program, this.#root, users);
    const uses = new Map<string, { names: HelperUse[]; style: Style }>();
    for (const [module, { file, from }] of homes) {
      const { helpers, replaced, added, style } = this.#changes(module.root);
      const home = uses.get(file) ?? { names: [], style };
      uses.set(file, home);
      for (const { part, name, local, replaces } of helpers) {
        if (SINGLE_COPY.has(name) && [...homes.values()].some((other) => other.file !== file)) {
          const detail = `This module and another would each need ${name}, and cannot import it from one place.`;
          throw new Refused(
            "no-place-for-helper",
            replaces?.item.span ?? { file: module.file, start: 0, end: 0 },
            detail,
          );
        }
        const given = from === undefined ? local : this.#nameIn(file, name);
        home.names.push({ part, name, local: given });
        // The project's own imports come last, unless this one stands apart from the rest.
        const staysPut =
          replaces &&
          (replaces.statement.parent !== module.root || replaces.statement.end > (importAnchor(module)?.end ?? 0));
        const next = from === undefined ? undefined : { from, name: given, local };
        if (replaces) replaced.set(replaces, staysPut ? next : undefined);
        if (next && !staysPut) added.push(next);
      }
    }
    return uses;
  }

  /** What a piece of the helper code is called in the file that holds it. */
  #nameIn(file: string, name: string): string {
    const holder = this.#program.module(file);
    const own = holder && this.#modules.get(holder)?.helpers.find((use) => use.name === name)?.local;
    return own ?? (holder && !helperSectionOf(holder.root) ? this.#freeName(holder.root, name) : name);
  }

  #wrapEdits(): Edit[] {
    const inward = this.#wraps.toReversed().toSorted((a, b) => b.node.end - b.node.start - (a.node.end - a.node.start));
    return [
      ...inward.toReversed().map(({ node, after }) => inserting(node.file, node.end, after)),
      ...inward.map(({ node, before }) => inserting(node.file, node.start, before)),
    ].filter(({ text }) => text !== "");
  }

  #listEdits(): Edit[] {
    return [...this.#lists].flatMap(([list, { gone, added }]) => {
      const kept = list.children.filter((item) => !gone.includes(item));
      return [...(added.length > 0 ? [withItems(list, kept, added)] : []), ...withoutItems(list.children, gone)];
    });
  }

  #pruning(snapshot: Snapshot, file: string): Edit[] {
    const before = this.#program.module(file);
    if (!before) return [];
    const after = Module.of(this.#parse(file, snapshot.read(file) ?? ""));
    return unusedImportEdits(after, ({ local }) => {
      const binding = before.global(local?.text ?? "");
      const [definition] = binding?.definitions ?? [];
      if (!binding || !definition || binding.references.length === 0) return false;
      const isMentioned = after.nodes("string").some(({ text }) => text.slice(1, -1) === binding.name);
      return !isMentioned && this.#program.referencesOf(definition).every((use) => use.file === file);
    });
  }

  #freeName(near: Node, name: string): string {
    return this.isFree(near, name) ? name : this.#freeName(near, `${name}_`);
  }

  #list(list: Node): { gone: Node[]; added: string[] } {
    const changes = this.#lists.get(list) ?? { gone: [], added: [] };
    this.#lists.set(list, changes);
    return changes;
  }

  #changes(node: Node): ModuleChanges {
    const module = this.#program.moduleOf(node);
    const changes = this.#modules.get(module) ?? {
      replaced: new Map(),
      added: [],
      helpers: [],
      style: styleOf(module),
    };
    this.#modules.set(module, changes);
    return changes;
  }
}
