import type { Node } from "./tree.ts";

/** `params._meta.client.name` of a message is four steps from it, and the message two from its request. */
const MAX_PATH = 6;
/** A parameter such as a logger's is passed everything. Beyond this, what comes from outside is no longer told apart. */
const MAX_OUTSIDE_VALUES = 48;

/** The key of whatever is stored under a key that is only known at run time, and of a list's items. */
export const ANY_KEY = "*";

/** The values that may be in one expression, variable or field. */
export class Cell {
  readonly values = new Set<Value>();
  readonly #listeners: ((value: Value) => void)[] = [];
  readonly #targets = new Set<Cell>();
  readonly #queue: (() => void)[];

  constructor(queue: (() => void)[]) {
    this.#queue = queue;
  }

  add(value: Value): void {
    if (this.values.has(value) || (value.isOutside && this.values.size >= MAX_OUTSIDE_VALUES)) return;
    this.values.add(value);
    for (const listener of this.#listeners) this.#queue.push(() => listener(value));
  }

  /** Calls back for each value, present or to come. */
  each(listener: (value: Value) => void): void {
    this.#listeners.push(listener);
    for (const value of this.values) this.#queue.push(() => listener(value));
  }

  flowTo(target: Cell): void {
    if (this.#targets.has(target) || target === this) return;
    this.#targets.add(target);
    this.each((value) => target.add(value));
  }
}

/** Everything that one place in the source makes or receives. A class and its instances are one value. */
export class Value {
  readonly origin: Node;
  /** It comes from code that we do not see, so any of its fields may hold something. */
  readonly isOutside: boolean;
  /** For a field of an outside value. */
  readonly parent: Value | undefined;
  readonly key: string | undefined;
  readonly #depth: number;
  readonly #queue: (() => void)[];
  readonly #fields = new Map<string, Cell>();
  readonly #watchers: ((key: string, cell: Cell) => void)[] = [];

  constructor(queue: (() => void)[], origin: Node, isOutside: boolean, parent?: Value, key?: string) {
    this.#queue = queue;
    this.origin = origin;
    this.isOutside = isOutside;
    this.parent = parent;
    this.key = key;
    this.#depth = parent ? parent.#depth + 1 : 0;
  }

  field(key: string): Cell {
    const known = this.#fields.get(key);
    if (known) return known;
    const cell = new Cell(this.#queue);
    this.#fields.set(key, cell);
    if (this.isOutside && this.#depth < MAX_PATH) cell.add(new Value(this.#queue, this.origin, true, this, key));
    for (const watcher of this.#watchers) this.#queue.push(() => watcher(key, cell));
    return cell;
  }

  /** What is known to be in a field. */
  valuesIn(key: string): Value[] {
    return [...(this.#fields.get(key)?.values ?? [])];
  }

  /** The fields that the project reads or writes. */
  get keys(): string[] {
    return [...this.#fields.keys()];
  }

  eachField(watcher: (key: string, cell: Cell) => void): void {
    this.#watchers.push(watcher);
    for (const [key, cell] of this.#fields) this.#queue.push(() => watcher(key, cell));
  }
}
