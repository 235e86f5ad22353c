import type { Account, Budget } from "../../../analysis/budget.ts";
import type { ts } from "../ts.ts";
import { type Value, ValuePool } from "../values.ts";

/** A helper that takes anything would otherwise collect every path into every library. */
const MAX_EXTERNALS_IN_CELL = 12;

/** A listener stays in memory, and most bring a cell with them. */
const STEPS_TO_LISTEN = 8;

type Listener = (value: Value) => void;

/** The values that one variable, field or expression may hold. It only grows. */
export class Cell {
  readonly values: Value[] = [];
  readonly #solver: Solver;
  /** Pays for the work that its values cause. */
  readonly #account: Account;
  #listeners: Listener[] | undefined;
  #members: Set<Value> | undefined;
  #delivered = 0;
  #externals = 0;

  constructor(solver: Solver) {
    this.#solver = solver;
    this.#account = solver.budget.account;
  }

  has(value: Value): boolean {
    return this.#members?.has(value) ?? this.values.includes(value);
  }

  /** Takes a value from the pool, or from another cell. */
  add(value: Value): void {
    if (this.has(value)) return;
    if (value.kind === "external" && value.path !== "*" && !value.module.startsWith("@modelcontextprotocol/")) {
      if (++this.#externals > MAX_EXTERNALS_IN_CELL) return this.add(this.#solver.pool.intern({ ...value, path: "*" }));
    }
    if (this.#delivered === this.values.length) this.#solver.pending.push(this);
    this.values.push(value);
    if (this.values.length > 16) (this.#members ??= new Set(this.values)).add(value);
  }

  /** Calls the listener once with each value, past and future, in the order of their arrival. */
  each(listener: Listener): void {
    if (this === this.#solver.nothing) return;
    const delivered = this.#delivered;
    this.#solver.budget.spend(STEPS_TO_LISTEN + delivered);
    (this.#listeners ??= []).push(listener);
    for (let index = 0; index < delivered; index += 1) listener(this.values[index] as Value);
  }

  flowTo(target: Cell): void {
    if (target !== this) this.each((value) => target.add(value));
  }

  /** For a flow out of the function, where the stand-ins for its arguments mean nothing. */
  escapeTo(target: Cell): void {
    this.each((value) => value.kind !== "argument" && target.add(value));
  }

  deliver(): void {
    const { budget } = this.#solver;
    budget.account = this.#account;
    for (let value = this.values[this.#delivered]; value; value = this.values[this.#delivered]) {
      // A listener that joins meanwhile gets this value from `each`.
      const count = this.#listeners?.length ?? 0;
      budget.spend(1 + count);
      this.#delivered += 1;
      for (let index = 0; index < count; index += 1) this.#listeners?.[index]?.(value);
    }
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
    for (const watch of this.#watchers.slice()) watch(name, cell);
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

/** Carries values from cell to cell until nothing changes. */
export class Solver {
  readonly pool = new ValuePool();
  readonly pending: Cell[] = [];
  readonly budget: Budget;
  /** Never written to: the cell of everything that cannot be followed. */
  readonly nothing: Cell;
  readonly #fields = new Map<Value, Fields>();

  constructor(budget: Budget) {
    this.budget = budget;
    this.nothing = new Cell(this);
  }

  cell(...values: Value[]): Cell {
    const cell = new Cell(this);
    for (const value of values) cell.add(this.pool.intern(value));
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

  solve(): void {
    while (this.pending.length > 0) for (const cell of this.pending.splice(0)) cell.deliver();
  }
}
