import { Budget } from "../../analysis/budget.ts";
import { Solver } from "../../analysis/solver.ts";
import { type Access, accessOf } from "./access.ts";
import { Calls } from "./calls.ts";
import type { Modules } from "./modules.ts";
import {
  alternativesOf,
  ancestorsOf,
  calledName,
  positionalArguments,
  child,
  childrenAs,
  enclosing,
  isTarget,
  type Node,
  nodesIn,
  resultsOf,
  type Variable,
} from "./tree.ts";
import { ANY_KEY, Cell, Value } from "./values.ts";

const ROUTING_METHODS = new Set(["use", "all", "post", "addHook"]);

/** Which values each expression of a package may have, whatever the order in which its code runs. */
export class Flow {
  readonly modules: Modules;
  readonly calls: Calls;
  readonly nodes: readonly Node[];
  readonly #solver: Solver;
  readonly #cells = new Map<Node | Variable, Cell>();
  readonly #made = new Map<Node, Value>();

  /** A call for which `isOpaque` holds gives a value of its own, and not what its callee returns to other callers. */
  constructor(modules: Modules, isOpaque: (call: Node) => boolean) {
    this.modules = modules;
    this.#solver = new Solver(new Budget(modules.sources));
    this.nodes = modules.sources.flatMap(({ nodes }) => nodes);
    this.calls = new Calls(this, isOpaque);
    for (const { file, nodes } of modules.sources) {
      this.#solver.budget.chargeTo(file);
      for (const node of nodes) this.#connect(node);
    }
    this.#solver.solve();
    // Fields that nothing here sets, such as the `headers` that a framework's base class provides.
    for (const node of this.nodes) {
      if (
        node.kind === "member" &&
        child(node, "object")?.kind === "self" &&
        this.valuesOf(node).length === 0 &&
        !isTarget(node) &&
        inheritsFromOutside(node, this)
      )
        this.fromOutside(node);
    }
    this.#solver.solve();
    this.calls.guessMethods();
    this.#solver.solve();
    const mounts = this.nodes.filter((node) => ROUTING_METHODS.has(calledName(node)));
    const routed = new Set(mounts.flatMap(positionalArguments).flatMap((argument) => this.functionsOf(argument)));
    const routeParameters: Node[] = [];
    for (const node of this.nodes) {
      if (
        node.kind !== "parameter" ||
        !node.parent ||
        this.calls.to(node.parent).some(({ call }) => calledName(call) !== "Depends")
      )
        continue;
      if (calledName(child(node, "default") ?? node) === "Depends" && this.valuesOf(node).length > 0) continue;
      // Middleware and routes are handed one and the same request.
      const index = childrenAs(node.parent, "parameter").indexOf(node);
      const shared = routed.has(node.parent) ? (routeParameters[index] ??= node) : node;
      this.cell(node).add(this.madeBy(shared, true));
    }
    this.#solver.solve();
    // Better a value of unknown origin than none, which would pass for code that has nothing to do with anything.
    for (const node of this.nodes) {
      const access = this.accessOf(node);
      if (access?.kind === "read" && access.key && this.valuesOf(access.object).length === 0) {
        this.fromOutside(access.object);
        this.#solver.solve();
      }
    }
  }

  valuesOf(node: Node | undefined): Value[] {
    return [...((node && this.#cells.get(node.variable ?? node))?.values ?? [])];
  }

  /** The project's functions that an expression may be. */
  functionsOf(node: Node | undefined): Node[] {
    return this.valuesOf(node).flatMap(({ origin, isOutside }) =>
      origin.kind === "function" && !isOutside ? [origin] : [],
    );
  }

  /** Like `accessOf`, but a method of the project's own that is called `get` or `set` is an ordinary call. */
  accessOf(node: Node): Access | undefined {
    return this.calls.from(node).length > 0 ? undefined : accessOf(node, this.modules);
  }

  cell(node: Node): Cell {
    const key = node.variable ?? node;
    const cell = this.#cells.get(key) ?? new Cell(this.#solver);
    this.#cells.set(key, cell);
    return cell;
  }

  /** The value that a literal, function, class or outside call makes. */
  madeBy(node: Node, isOutside = false): Value {
    const value = this.#made.get(node) ?? new Value(this.#solver, node, isOutside);
    this.#made.set(node, value);
    return value;
  }

  fromOutside(node: Node): void {
    this.cell(node).add(this.madeBy(node, true));
  }

  pass(from: Node | undefined, to: Node | undefined): void {
    if (from && to) this.cell(from).flowTo(this.cell(to));
  }

  /** A method, such as `get` in `table.get(key)`, is none of the things that are stored under run-time keys. */
  read(holder: Value, key: string | undefined, into: Cell, isMethod = false): void {
    const take = (cell: Cell): void =>
      cell.each((value) => {
        if (value.origin.operator !== "getter") into.add(value);
        else for (const result of resultsOf(value.origin)) this.cell(result).flowTo(into);
      });
    if (holder.isOutside) take(holder.field(key ?? ANY_KEY));
    else if (key === undefined) holder.eachField((_, cell) => take(cell));
    else
      for (const name of isMethod || holder.origin.kind === "array" ? [key] : [key, ANY_KEY]) take(holder.field(name));
  }

  /** An item of an outside list stands for the list, so that a batch and its messages are one value. */
  readItems(list: Node, into: Cell): void {
    this.cell(list).each((value) => (value.isOutside ? into.add(value) : this.read(value, undefined, into)));
  }

  /** Gives a new object its properties, or a record its keyword arguments. */
  fill(value: Value, items: readonly Node[]): void {
    for (const [index, item] of items.entries()) {
      const held = item.kind === "entry" || item.kind === "spread" ? child(item, "value") : item;
      if (!held) continue;
      if (item.kind === "spread") this.copyFields(held, value);
      else
        this.cell(held).flowTo(
          value.field(item.kind === "entry" ? (this.modules.keyOf(item) ?? ANY_KEY) : String(index)),
        );
    }
  }

  copyFields(from: Node, to: Value): void {
    this.cell(from).each((value) => {
      if (value.isOutside) to.eachField((key, cell) => value.field(key).flowTo(cell));
      else value.eachField((key, cell) => cell.flowTo(to.field(key)));
    });
  }

  connectAccess(
    node: Node,
    { kind, object, name, value }: Access,
    applies: (holder: Value) => boolean = () => true,
  ): void {
    this.cell(object).each((holder) => {
      if (!applies(holder) || kind === "test") return;
      if (kind !== "write" || node.kind === "call")
        this.read(holder, name, this.cell(node), node.role === "callee" && node.name !== undefined);
      if (kind !== "write") this.pass(value, node);
      else if (node.kind === "member") this.cell(node).flowTo(holder.field(name ?? ANY_KEY));
      else if (value) this.cell(value).flowTo(holder.field(name ?? ANY_KEY));
    });
  }

  #connect(node: Node): void {
    switch (node.kind) {
      case "name":
        if (!node.variable) this.fromOutside(node);
        return;
      case "self":
        return this.pass(holderOfSelf(node), node);
      case "wrap":
      case "logical":
      case "conditional":
        for (const alternative of alternativesOf(node)) this.pass(alternative, node);
        return;
      case "member": {
        const access = accessOf(node, this.modules);
        return access && this.connectAccess(node, access);
      }
      case "assign":
        this.pass(child(node, "value"), child(node, "target"));
        return this.pass(child(node, "value"), node);
      case "parameter":
        this.pass(child(node, "default"), node);
        return this.pass(node, child(node, "target"));
      case "loop": {
        const [list, target] = [child(node, "value"), child(node, "target")];
        return list && target && this.readItems(list, this.cell(target));
      }
      case "array":
      case "pattern":
      case "object":
        if (isTarget(node)) return this.#destructure(node);
        this.cell(node).add(this.madeBy(node));
        return this.fill(this.madeBy(node), childrenAs(node, "item"));
      case "function":
      case "class":
        this.cell(node).add(this.madeBy(node));
        this.pass(this.#wrapperOf(node) ?? node, child(node, "target"));
        for (const decorator of childrenAs(node, "decorator")) {
          this.cell(decorator).each(({ origin }) => this.pass(node, child(origin, "parameter")));
        }
        return node.kind === "class" ? this.#connectClass(node) : undefined;
      case "module":
        this.cell(node).add(this.madeBy(node));
        for (const [name, held] of this.modules.exportsOf(node)) {
          for (const one of held) this.cell(one).flowTo(name === "*" ? this.cell(node) : this.madeBy(node).field(name));
        }
        return;
      case "specifier":
        return this.#connectImport(node);
      case "call":
        return this.calls.connect(node);
      case "template":
      case "other":
        if (node.role !== "type" && node.role !== "statement") this.fromOutside(node);
        return;
      default:
    }
  }

  /** The function that a decorator puts in the place of another, unless it only hands on `*args`. */
  #wrapperOf(fn: Node): Node | undefined {
    const [decorator, other] = childrenAs(fn, "decorator");
    const [result] = decorator && !other ? resultsOf(this.modules.definitionOf(decorator)) : [];
    const wrapper = result && this.modules.definitionOf(result);
    const isPlain = wrapper?.kind === "function" && wrapper.children.every(({ operator }) => operator !== "rest");
    return isPlain ? wrapper : undefined;
  }

  #destructure(pattern: Node): void {
    for (const [index, item] of pattern.children.entries()) {
      const isEntry = item.kind === "entry";
      const target = isEntry ? (child(item, "target") ?? child(item, "value")) : item;
      if (!target) continue;
      this.pass(child(item, "default"), target);
      if (item.operator === "rest") this.pass(pattern, target);
      else
        this.cell(pattern).each((holder) =>
          this.read(holder, isEntry ? this.modules.keyOf(item) : String(index), this.cell(target)),
        );
    }
  }

  /** A class's cell is what `self` may be in its methods. So that of a base gets each subclass. */
  #connectClass(node: Node): void {
    const selves = this.cell(selfKeyOf(node));
    selves.add(this.madeBy(node));
    selves.each((instance) => {
      for (const member of childrenAs(node, "member")) {
        const held = member.kind === "field" ? child(member, "value") : member;
        if (held && member.name !== undefined) this.cell(held).flowTo(instance.field(member.name));
        for (const parameter of childrenAs(member, "parameter").filter(({ operator }) => operator === "field")) {
          this.cell(parameter).flowTo(instance.field(child(parameter, "target")?.name ?? ANY_KEY));
        }
      }
    });
    for (const base of childrenAs(node, "base")) {
      this.cell(base).each(({ origin, isOutside }) => {
        if (!isOutside && origin.kind === "class") selves.flowTo(this.cell(selfKeyOf(origin)));
      });
    }
  }

  #connectImport(node: Node): void {
    const module = this.modules.loadedBy(node);
    const submodule = node.name === "*" ? undefined : this.modules.loadedBy(node, node.name);
    this.pass(node, child(node, "target"));
    this.pass(submodule, node);
    if (!module) return submodule ? undefined : this.fromOutside(node);
    const isWhole = node.name === "*" || (node.name === "default" && !this.modules.exportsOf(module).has("default"));
    if (isWhole) this.pass(module, node);
    else this.cell(module).each((value) => this.read(value, node.name, this.cell(node)));
  }
}

const selfKeys = new WeakMap<Node, Node>();

/** Stands for `self` in all the methods of a class. */
function selfKeyOf(definition: Node): Node {
  const key = selfKeys.get(definition) ?? { ...definition };
  selfKeys.set(definition, key);
  return key;
}

function holderOfSelf(self: Node): Node | undefined {
  const holder = ancestorsOf(self).find(
    (node) =>
      node.role === "member" || (node.kind === "function" && node.name !== undefined && node.parent?.kind === "entry"),
  );
  return holder?.role === "member" ? holder.parent && selfKeyOf(holder.parent) : holder?.parent?.parent;
}

function inheritsFromOutside(member: Node, flow: Flow): boolean {
  const definition = enclosing(member, "class");
  const isOwn =
    definition &&
    nodesIn(definition).some(
      (node) =>
        node.name === member.name &&
        (node.role === "member" || (isTarget(node) && child(node, "object")?.kind === "self")),
    );
  return (
    !isOwn && childrenAs(definition, "base").some((base) => flow.valuesOf(base).some(({ isOutside }) => isOutside))
  );
}
