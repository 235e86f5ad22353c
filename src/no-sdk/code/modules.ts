import type { Libraries } from "../../spec/effects/libraries.ts";
import {
  alternativesOf,
  calledName,
  child,
  childrenAs,
  type Constant,
  entriesOf,
  isTopLevel,
  type Node,
  positionalArguments,
  receiverOf,
  soleValueOf,
  type Source,
  unwrap,
} from "./tree.ts";

const MAX_STEPS = 12;
/** Calls that only copy or freeze a collection. */
const COPYING = new Set(["freeze", "Set", "set", "frozenset", "tuple", "list"]);

/** The files of one package. `resolve` gives the file of a module, or of its submodule `member`. */
export interface Files {
  readonly libraries: Libraries;
  readonly sources: readonly Source[];
  readonly resolve: (specifier: string, from: string, member?: string) => string | undefined;
}

/** Follows names through imports to what is written in the source, without running any function. */
export class Modules {
  readonly libraries: Libraries;
  readonly sources: readonly Source[];
  readonly #resolve: Files["resolve"];
  readonly #byFile: ReadonlyMap<string, Source>;
  readonly #exports = new Map<Node, Map<string, Node[]>>();
  readonly #constants = new Map<Node, Constant | undefined>();

  constructor({ libraries, sources, resolve }: Files) {
    this.libraries = libraries;
    this.sources = sources;
    this.#resolve = resolve;
    this.#byFile = new Map(sources.map((source) => [source.file, source]));
  }

  /** The project's module that an import, a specifier or a `require` call loads. */
  loadedBy(node: Node, member?: string): Node | undefined {
    const isRequire = calledName(node) === "require" && !receiverOf(node);
    const specifier = isRequire ? positionalArguments(node)[0]?.value : node.kind === "call" ? undefined : node.value;
    const file = typeof specifier === "string" ? this.#resolve(specifier, node.file, member) : undefined;
    return file === undefined ? undefined : this.#byFile.get(file)?.nodes[0];
  }

  /** The expressions and declared names behind each export of a module. "*" is what replaces `module.exports`. */
  exportsOf(module: Node): ReadonlyMap<string, readonly Node[]> {
    const known = this.#exports.get(module);
    if (known) return known;
    const found = new Map<string, Node[]>();
    this.#exports.set(module, found);
    const add = (name: Constant | undefined, ...nodes: readonly (Node | undefined)[]): void =>
      void found.set(String(name), [...(found.get(String(name)) ?? []), ...nodes.filter((node) => node !== undefined)]);
    for (const variable of module.source.variables)
      if (isTopLevel(variable, module.source)) add(variable.name, variable.definitions[0]);
    for (const statement of module.children) {
      const value = child(statement, "value");
      const target = child(value, "target");
      if (statement.operator === "default") add("default", statement.kind === "statement" ? value : statement);
      else if (statement.kind === "import" && statement.operator === "export") {
        for (const item of statement.children)
          add(child(item, "key")?.value, item.value === undefined ? child(item, "value") : item);
      } else if (statement.operator === "star") {
        const other = this.loadedBy(statement);
        for (const [name, nodes] of other ? this.exportsOf(other) : []) add(name, ...nodes);
      } else if (target && isExportsObject(target)) add("*", child(value, "value"));
      else if (isExportsObject(child(target, "object")) && child(value, "value")?.kind !== "assign")
        add(target?.name, child(value, "value"));
    }
    return found;
  }

  /** The literal, object, class or other expression that a name stands for, if it stands for one only. */
  definitionOf(expression: Node, steps = 0): Node {
    const node = unwrap(expression);
    const next = steps < MAX_STEPS ? this.#stepBack(node, steps + 1) : undefined;
    return next ? this.definitionOf(next, steps + 1) : node;
  }

  constantOf(expression: Node | undefined): Constant | undefined {
    if (!expression || expression.kind === "literal") return expression?.value;
    if (!this.#constants.has(expression)) {
      const node = this.definitionOf(expression);
      const receiver = /^(lower|toLowerCase)$/.test(calledName(node)) ? receiverOf(node) : undefined;
      this.#constants.set(expression, undefined);
      const lowered = this.constantOf(receiver);
      const value =
        typeof lowered === "string" ? lowered.toLowerCase() : node.kind === "literal" ? node.value : this.#joined(node);
      this.#constants.set(expression, value);
    }
    return this.#constants.get(expression);
  }

  /** The items of a constant list or set, or the keys of a constant object. */
  itemsOf(expression: Node): Node[] | undefined {
    const node = this.definitionOf(expression);
    if (node.kind === "object")
      return node.children.every(({ kind }) => kind === "entry") && node.children.length > 0
        ? entriesOf(node)
        : undefined;
    return node.kind === "array" && node.operator !== "comprehension" && node.children.length > 0
      ? childrenAs(node, "item")
      : undefined;
  }

  /** The name of a member or entry, spelt out or held in a constant. */
  keyOf(node: Node): string | undefined {
    const key = node.name ?? this.constantOf(child(node, "key"));
    return key === undefined ? undefined : String(key);
  }

  /** `PREFIX + "name"`, or a template that begins with its one constant. */
  #joined(node: Node): string | undefined {
    const [first, second, third] = node.children;
    const isSum =
      node.kind === "other" && second && !third && node.source.text.slice(first?.end, second.start).trim() === "+";
    const isPrefixed =
      node.kind === "template" && !second && /^(`\$|f["'])\{$/.test(node.source.text.slice(node.start, first?.start));
    if (!isSum && !isPrefixed) return undefined;
    const [head, tail] = [this.constantOf(first), isSum ? this.constantOf(second) : node.value];
    return typeof head === "string" && typeof tail === "string" ? head + tail : undefined;
  }

  #stepBack(node: Node, steps: number): Node | undefined {
    if (node.kind === "call")
      return this.loadedBy(node) ?? (COPYING.has(calledName(node)) ? positionalArguments(node)[0] : undefined);
    if (node.kind === "specifier") {
      const module = this.loadedBy(node);
      return node.name === "*"
        ? module
        : ((module && this.#memberOf(module, node.name, steps)) ?? this.loadedBy(node, node.name));
    }
    if (node.kind === "member") {
      const object = child(node, "object");
      const holder = object && this.definitionOf(object, steps);
      // `Method.INITIALIZE.value` of a Python enum.
      if (holder?.kind === "literal" && node.name === "value") return holder;
      return holder && this.#memberOf(holder, node.name ?? child(node, "key")?.value?.toString(), steps);
    }
    if (node.kind === "self") return undefined;
    const definitions = node.variable?.definitions ?? [];
    const declaration =
      definitions.every(({ parent }) => parent?.kind === "specifier") || definitions.length === 1
        ? definitions[0]?.parent
        : undefined;
    if (declaration && ["specifier", "class", "function"].includes(declaration.kind)) return declaration;
    const whole = declaration?.kind === "entry" ? child(declaration.parent?.parent, "value") : undefined;
    return whole
      ? this.#memberOf(this.definitionOf(whole, steps), declaration?.name, steps)
      : soleValueOf(node.variable);
  }

  #memberOf(holder: Node, name: string | undefined, steps: number): Node | undefined {
    if (holder.kind === "module") {
      const exports = this.exportsOf(holder);
      const [whole] = exports.get("*") ?? [];
      return exports.get(name ?? "")?.at(-1) ?? (whole && this.#memberOf(this.definitionOf(whole, steps), name, steps));
    }
    const member =
      holder.kind === "object" || holder.kind === "class"
        ? holder.children.find((one) => one.name === name && one.role !== "target")
        : undefined;
    const value = child(member, "value");
    // An object such as `{ ready: false }` is state, not a table of constants.
    const isState =
      value && alternativesOf(value).every((one) => one.kind === "literal" && (!one.value || one.value === true));
    return isState ? undefined : value;
  }
}

function isExportsObject(node: Node | undefined): boolean {
  if (node?.name !== "exports" || node.variable) return false;
  return node.kind === "name" || child(node, "object")?.name === "module";
}
