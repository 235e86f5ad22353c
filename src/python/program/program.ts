import { flatMap } from "../../core/flat-map.ts";
import { groupBy } from "../../core/group-by.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { flowOf } from "./flow.ts";
import { connectEffects } from "./flow-effects.ts";
import { ancestryOf } from "./flow-members.ts";
import { addImport } from "./flow-names.ts";
import { Graph } from "./graph.ts";
import type { Layout } from "./layout.ts";
import type { Import, Module } from "./module.ts";
import type { Node } from "./node.ts";
import { type Binding, isTarget } from "./scopes.ts";
import { argumentOf, assignedTo, nameOf, ownNodes, parametersOf, stringOf, unwrap } from "./syntax.ts";
import type { Cell, External, LibraryFacts, Value } from "./values.ts";

export type Constant = string | number | boolean | null;

/** The Python of one package, with the flow of values across its modules. */
export class Program {
  readonly snapshot: Snapshot;
  readonly modules: readonly Module[];
  readonly layout: Layout;
  readonly #graph: Graph;
  readonly #nodes = new Map<string, readonly Node[]>();
  readonly #strings = new Map<string, readonly Node[]>();
  #attributes: Map<string, Node[]> | undefined;
  #importsByFile: Map<string | undefined, Import[]> | undefined;
  #importsByDefinition: Map<Node, { readonly name: string; readonly local: Node }[]> | undefined;

  constructor(snapshot: Snapshot, modules: readonly Module[], layout: Layout, facts: LibraryFacts) {
    this.snapshot = snapshot;
    this.modules = modules;
    this.layout = layout;
    this.#graph = new Graph(new Map(modules.map((module) => [module.file, module])), layout, facts);
    for (const module of modules) {
      this.#graph.solver.budget.chargeTo(module.file);
      connectEffects(this.#graph, module);
    }
    this.#graph.solver.solve();
  }

  module(file: string): Module | undefined {
    return this.#graph.modules.get(file);
  }

  moduleOf(node: Node): Module {
    return this.#graph.moduleOf(node);
  }

  /** Every node of these types, in every module. */
  nodes(...types: string[]): Node[] {
    const found = this.#nodes.get(types.join()) ?? flatMap(this.modules, (module) => module.nodes(...types));
    this.#nodes.set(types.join(), found);
    return found.slice();
  }

  /** The strings that hold this text, in every module. */
  stringsWith(part: string): readonly Node[] {
    const found = this.#strings.get(part) ?? this.nodes("string").filter(({ text }) => text.includes(part));
    this.#strings.set(part, found);
    return found;
  }

  /** What any module takes from this file with `from`. */
  importsFrom(file: string): readonly Import[] {
    this.#importsByFile ??= groupBy(
      this.modules.flatMap(({ imports }) => imports),
      ({ from, statement }) => (from ? this.layout.resolve(from, statement.file)?.file : undefined),
    );
    return this.#importsByFile.get(file) ?? [];
  }

  /** Everything that an expression may be, as far as that is known. An unknown value adds nothing. */
  valuesOf(node: Node | undefined): readonly Value[] {
    return node ? this.#settled(flowOf(this.#graph, node)) : [];
  }

  importedBy(entry: Import): readonly Value[] {
    return this.#settled(this.#graph.cell(entry, "value", (cell) => addImport(this.#graph, cell, entry)));
  }

  /** The library values that an expression may be. An instance of a subclass counts as one of its library base. */
  externalsOf(node: Node | undefined): External[] {
    return flatMap(this.valuesOf(node), (value): External[] => {
      if (value.kind !== "instance") return value.kind === "external" ? [value] : [];
      const bases = this.ancestryOf(value.node).filter((base) => base.kind === "external");
      return bases.map(({ path }) => ({ kind: "external", path: `${path}()` }));
    });
  }

  pathsOf(node: Node | undefined): string[] {
    return [...new Set(this.externalsOf(node).map(({ path }) => path))];
  }

  /** Whether an expression may be the library value with this path, or with a path that matches. */
  is(node: Node | undefined, path: string | RegExp): boolean {
    const matches = (own: string): boolean => (typeof path === "string" ? own === path : path.test(own));
    return this.valuesOf(node).some((value) =>
      value.kind === "instance"
        ? this.ancestryOf(value.node).some((base) => base.kind === "external" && matches(`${base.path}()`))
        : value.kind === "external" && matches(value.path),
    );
  }

  /** The definitions and lambdas that an expression may be. */
  functionsOf(node: Node | undefined): Node[] {
    return [...new Set(this.valuesOf(node).flatMap((value) => (value.kind === "function" ? [value.node] : [])))];
  }

  /** The displays that an expression may be, such as those of type "dictionary". */
  literalsOf(node: Node | undefined, ...types: string[]): Node[] {
    const literals = this.valuesOf(node).flatMap((value) => (value.kind === "literal" ? [value.node] : []));
    return literals.filter((literal) => types.length === 0 || types.includes(literal.type));
  }

  /** A class and every class that it inherits from. */
  ancestryOf(definition: Node): readonly Value[] {
    return this.#settled(ancestryOf(this.#graph, definition));
  }

  bindingOf(name: Node): Binding | undefined {
    return this.moduleOf(name).scopes.bindings.get(name);
  }

  /** Every `x.name`, whatever x is. */
  attributesNamed(name: string): readonly Node[] {
    this.#attributes ??= groupBy(this.nodes("attribute"), (node) => nameOf(node) ?? "");
    return this.#attributes.get(name) ?? [];
  }

  /** The targets, parameters and definitions that give a name or attribute its value, through imports. */
  definitionsOf(node: Node): Node[] {
    if (node.type === "identifier") return this.#throughImports(this.bindingOf(node), new Set());
    const name = nameOf(node);
    if (node.type !== "attribute" || name === undefined) return [];
    const owners = this.#ownersOf(node.field("object"));
    const declared = owners.flatMap((owner) => {
      return this.#throughImports(this.moduleOf(owner).scopes.names.get(owner)?.get(name), new Set());
    });
    const stores = this.attributesNamed(name).filter((other) => {
      return isTarget(other) && this.#ownersOf(other.field("object")).some((owner) => owners.includes(owner));
    });
    return [...declared, ...stores];
  }

  /** Every name and attribute, in any module, that reads the same variable or field as this one. */
  referencesOf(node: Node): Node[] {
    const definitions = new Set(this.definitionsOf(node));
    const isSame = (other: Node): boolean => this.definitionsOf(other).some((found) => definitions.has(found));
    const names = new Set([...definitions].map((definition) => nameOf(definition) ?? ""));
    const imported = [...definitions]
      .flatMap((definition) => this.#importsOf(definition))
      .flatMap(({ name, local }) => (names.has(name) ? [local] : []));
    const direct = [...definitions, ...imported].flatMap((name) => this.bindingOf(name)?.references ?? []);
    const dotted = [...names]
      .flatMap((name) => this.attributesNamed(name))
      .filter((other) => !isTarget(other) && isSame(other));
    return [...new Set([...direct, ...dotted])];
  }

  /** The expression that a name stands for, followed while each variable is assigned exactly once. */
  resolve(expression: Node, seen = new Set<Node>()): Node {
    const node = unwrap(expression);
    const [only, ...others] = this.definitionsOf(node);
    const value = only && others.length === 0 ? assignedTo(only) : undefined;
    return value && !seen.has(value) ? this.resolve(value, seen.add(value)) : node;
  }

  /** The value of an expression that can be only one string, number, boolean or `None`. */
  constantOf(expression: Node | undefined): Constant | undefined {
    if (!expression) return undefined;
    const node = this.resolve(expression);
    if (node.type === "none") return null;
    if (node.type === "true" || node.type === "false") return node.type === "true";
    if (/^-?\s*\d[\d_.]*$/.test(node.text)) return Number(node.text.replaceAll(/[\s_]/g, ""));
    // `Method.LIST.value`, of an enum.
    const member = node.type === "attribute" && nameOf(node) === "value" ? node.field("object") : undefined;
    return member?.type === "attribute" ? stringOf(this.resolve(member)) : stringOf(node);
  }

  /** The calls that run a function, or that construct the class of an `__init__`. */
  callersOf(fn: Node): Node[] {
    return [...(this.#graph.callers.get(fn)?.keys() ?? [])];
  }

  calleesOf(call: Node): Node[] {
    const direct = this.functionsOf(call.field("function"));
    const classes = this.valuesOf(call.field("function")).flatMap((value) => {
      return value.kind === "class" ? this.ancestryOf(value.node) : [];
    });
    const methods = classes.flatMap((owner) => {
      const names = owner.kind === "class" ? this.moduleOf(owner.node).scopes.names.get(owner.node) : undefined;
      return this.functionsOf(names?.get("__init__")?.definitions[0]);
    });
    return [...direct, ...methods.filter((method) => this.#graph.callers.get(method)?.has(call))];
  }

  /** The expression that a call passes for a parameter of the function that it runs. */
  argumentFor(call: Node, fn: Node, parameter: string): Node | undefined {
    const parameters = parametersOf(fn).slice(this.#graph.callers.get(fn)?.get(call) ? 1 : 0);
    const position = parameters.findIndex(({ name, kind }) => name.text === parameter && kind === "positional");
    return argumentOf(call, parameter, position);
  }

  /** These functions, and all that they may call, define or hand on. */
  reachableFrom(functions: Iterable<Node>): Set<Node> {
    const reached = new Set(functions);
    for (const fn of reached) {
      for (const node of ownNodes(fn, "call", "function_definition", "lambda")) {
        const handed = node
          .field("arguments")
          ?.children.flatMap((given) => this.functionsOf(given.field("value") ?? given));
        for (const next of node.type === "call" ? [...this.calleesOf(node), ...(handed ?? [])] : [node])
          reached.add(next);
      }
    }
    return reached;
  }

  #importsOf(definition: Node): readonly { readonly name: string; readonly local: Node }[] {
    this.#importsByDefinition ??= groupBy(
      this.modules
        .flatMap(({ imports }) => imports)
        .flatMap(({ name, local }) => (local ? this.definitionsOf(local).map((of) => ({ name, local, of })) : [])),
      ({ of }) => of,
    );
    return this.#importsByDefinition.get(definition) ?? [];
  }

  #settled(cell: Cell): readonly Value[] {
    this.#graph.solver.solve();
    return cell.values;
  }

  /** The modules and classes whose attributes an expression has. */
  #ownersOf(object: Node | undefined): Node[] {
    return this.valuesOf(object).flatMap((value) => {
      if (value.kind === "module") return this.module(value.file ?? "")?.root ?? [];
      if (value.kind !== "class" && value.kind !== "instance") return [];
      return this.ancestryOf(value.node).flatMap((owner) => (owner.kind === "class" ? [owner.node] : []));
    });
  }

  #throughImports(binding: Binding | undefined, seen: Set<Binding>): Node[] {
    if (!binding || seen.has(binding)) return [];
    seen.add(binding);
    return binding.definitions.flatMap((name) => {
      const isImported = name.ancestor("import_from_statement") !== undefined;
      const entry = isImported ? this.moduleOf(name).imports.find(({ local }) => local === name) : undefined;
      const file = entry?.from === undefined ? undefined : this.layout.resolve(entry.from, name.file)?.file;
      const original = this.#throughImports(this.module(file ?? "")?.global(entry?.name ?? ""), seen);
      return original.length > 0 ? original : [name];
    });
  }
}
