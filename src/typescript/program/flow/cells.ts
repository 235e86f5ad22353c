import type { Budget } from "../../../analysis/budget.ts";
import * as shared from "../../../analysis/solver.ts";
import type { ts } from "../ts.ts";
import { type Value, ValuePool } from "../values.ts";

/** A helper that takes anything would otherwise collect every path into every library. */
const MAX_EXTERNALS_IN_CELL = 12;

export class Cell extends shared.Cell<Value, Solver> {
  #externals = 0;

  /** Takes a value from the pool, or from another cell. */
  override add(value: Value): void {
    if (value.kind === "external" && value.path !== "*" && !value.module.startsWith("@modelcontextprotocol/")) {
      if (this.has(value)) return;
      if (++this.#externals > MAX_EXTERNALS_IN_CELL) return super.add(this.solver.pool.intern({ ...value, path: "*" }));
    }
    super.add(value);
  }

  override each(listener: (value: Value) => void): void {
    if (this !== this.solver.nothing) super.each(listener);
  }

  override flowTo(target: shared.Cell<Value>): void {
    if (this !== this.solver.nothing) super.flowTo(target);
  }

  /** For a flow out of the function, where the stand-ins for its arguments mean nothing. */
  escapeTo(target: Cell): void {
    this.each((value) => value.kind !== "argument" && target.add(value));
  }
}

/** The members of one object, class, instance or module. */
export class Fields {
  /** The code that gives each member a value: initialisers, assigned expressions, methods and export specifiers. */
  readonly sources = new Map<string, ts.Node[]>();
  /** Where members were copied or inherited from. */
  readonly parents: Fields[] = [];
  readonly #solver: Solver;
  readonly #cells = new Map<string, Cell>();
  readonly #watchers: ((name: string, cell: Cell) => void)[] = [];
  #all: Cell | undefined;

  constructor(solver: Solver) {
    this.#solver = solver;
  }

  named(name: string): Cell {
    const known = this.#cells.get(name);
    if (known) return known;
    const cell = this.#solver.cell();
    this.#cells.set(name, cell);
    if (this.#watchers.length > 0) for (const watch of this.#watchers.slice()) watch(name, cell);
    return cell;
  }

  /** What is stored under a computed key, or in a collection. */
  get elements(): Cell {
    return this.named("[]");
  }

  /** What a computed key, or a loop, may find. */
  get all(): Cell {
    if (this.#all) return this.#all;
    const all = (this.#all = this.#solver.cell());
    this.#watch((_, cell) => cell.flowTo(all));
    return all;
  }

  define(name: string, source: ts.Node, value: Cell): void {
    const sources = this.sources.get(name);
    if (sources) sources.push(source);
    else this.sources.set(name, [source]);
    if (value !== this.#solver.nothing) value.escapeTo(this.named(name));
  }

  /** Takes the members of another object, but not those that `isOverridden`. */
  copy(parent: Fields, isOverridden: (name: string) => boolean = () => false): void {
    if (parent === this || this.parents.includes(parent)) return;
    this.parents.push(parent);
    parent.#watch((name, cell) => isOverridden(name) || cell.flowTo(this.named(name)));
  }

  #watch(watcher: (name: string, cell: Cell) => unknown): void {
    const present = [...this.#cells];
    this.#watchers.push(watcher);
    for (const [name, cell] of present) watcher(name, cell);
  }
}

export class Solver extends shared.Solver {
  readonly pool = new ValuePool();
  /** Never written to: the cell of everything that cannot be followed. */
  readonly nothing: Cell;
  readonly #fields = new Map<Value, Fields>();

  constructor(budget: Budget) {
    super(budget);
    this.nothing = new Cell(this);
  }

  cell(value?: Value): Cell {
    const cell = new Cell(this);
    if (value) cell.add(this.pool.intern(value));
    return cell;
  }

  union(cells: readonly Cell[]): Cell {
    const union = this.cell();
    for (const cell of cells) cell.flowTo(union);
    return union;
  }

  fieldsOf(value: Value): Fields {
    const known = this.#fields.get(value);
    if (known) return known;
    const owner = this.pool.intern(value);
    const fields = this.#fields.get(owner) ?? new Fields(this);
    this.#fields.set(owner, fields);
    return fields;
  }
}
