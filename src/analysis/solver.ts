import type { Account, Budget } from "./budget.ts";

/** A listener stays in memory, and most bring a cell with them. */
const STEPS_TO_LISTEN = 8;

/** Up to here, searching the list is faster than keeping a set. */
const SHORT_LIST = 16;

/** Shared by all empty cells, and never written to. */
const NONE: never[] = [];

/** A cell waits in the queue itself, which spares each delivery a closure. */
type Task = (() => void) | { deliver(): void };

/** Carries values from cell to cell until nothing changes. Each language says what its values are, and how they flow. */
export class Solver {
  readonly budget: Budget;
  readonly #pending: Task[] = [];

  constructor(budget: Budget) {
    this.budget = budget;
  }

  /** Queues work, so that cycles end and stacks stay flat. */
  defer(task: Task): void {
    this.#pending.push(task);
  }

  solve(): void {
    while (this.#pending.length > 0) {
      const tasks = this.#pending.splice(0);
      for (let index = 0; index < tasks.length; index += 1) {
        const task = tasks[index] as Task;
        if (typeof task === "function") task();
        else task.deliver();
      }
    }
  }
}

/** A cell listens for itself, which spares most edges a closure. */
type Listener<Value> = Cell<Value> | ((value: Value) => void);

/** The values that one variable, field or expression may hold. It only grows. */
export class Cell<Value, Owner extends Solver = Solver> {
  protected readonly solver: Owner;
  #values: Value[] = NONE;
  /** Pays for the work that its values cause. */
  readonly #account: Account;
  /** Most cells have one listener, and a list would be half their size again. */
  #firstListener: Listener<Value> | undefined;
  #laterListeners: Listener<Value>[] = NONE;
  #members: Set<Value> | undefined;
  #delivered = 0;

  constructor(solver: Owner) {
    this.solver = solver;
    this.#account = solver.budget.account;
  }

  get values(): readonly Value[] {
    return this.#values;
  }

  has(value: Value): boolean {
    const values = this.#values;
    if (values.length <= 1) return values.length === 1 && values[0] === value;
    return this.#members?.has(value) ?? values.includes(value);
  }

  /** Values are told apart by identity. A language overrides this to merge or bound them. */
  add(value: Value): void {
    if (this.has(value)) return;
    if (this.#delivered === this.#values.length) this.solver.defer(this);
    this.#values = appended(this.#values, value);
    if (this.#values.length > SHORT_LIST) (this.#members ??= new Set(this.#values)).add(value);
  }

  /** Calls the listener once with each value, past and future, in the order of their arrival. */
  each(listener: (value: Value) => void): void {
    this.#listen(listener);
  }

  flowTo(target: Cell<Value>): void {
    if (target !== this) this.#listen(target);
  }

  /** For a language whose `add` has checks that the values of other cells have passed already. */
  protected receive(value: Value): void {
    this.add(value);
  }

  #tell(listener: Listener<Value>, value: Value): void {
    if (typeof listener === "function") listener(value);
    else listener.receive(value);
  }

  #listen(listener: Listener<Value>): void {
    const delivered = this.#delivered;
    this.solver.budget.spend(STEPS_TO_LISTEN + delivered);
    if (this.#firstListener) this.#laterListeners = appended(this.#laterListeners, listener);
    else this.#firstListener = listener;
    for (let index = 0; index < delivered; index += 1) this.#tell(listener, this.#values[index] as Value);
  }

  /** Tells the listeners of the values that have come since the last time. Only the solver calls this. */
  deliver(): void {
    const { budget } = this.solver;
    budget.account = this.#account;
    while (this.#delivered < this.#values.length) {
      const value = this.#values[this.#delivered] as Value;
      // A listener that joins meanwhile gets this value from `each`.
      const first = this.#firstListener;
      const count = this.#laterListeners.length;
      budget.spend((first ? 2 : 1) + count);
      this.#delivered += 1;
      if (first) this.#tell(first, value);
      for (let index = 0; index < count; index += 1) this.#tell(this.#laterListeners[index] as Listener<Value>, value);
    }
  }
}

/** Most lists stay this short, and `push` would make room for sixteen more items. */
function appended<Item>(list: Item[], item: Item): Item[] {
  if (list.length === 0) return [item];
  if (list.length === 1) return [list[0] as Item, item];
  list.push(item);
  return list;
}
