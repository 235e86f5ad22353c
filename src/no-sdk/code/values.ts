import * as shared from "../../analysis/solver.ts";
import type { Node } from "./tree.ts";

/** `params._meta.client.name` of a message is four steps from it, and the message two from its request. */
const MAX_PATH = 6;
/** A parameter such as a logger's is passed everything. Beyond this, what comes from outside is no longer told apart. */
const MAX_OUTSIDE_VALUES = 48;

/** The key of whatever is stored under a key that is only known at run time, and of a list's items. */
export const ANY_KEY = "*";

export class Cell extends shared.Cell<Value> {
  override add(value: Value): void {
    if (!value.isOutside || this.values.length < MAX_OUTSIDE_VALUES) super.add(value);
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
  readonly #solver: shared.Solver;
  readonly #fields = new Map<string, Cell>();
  readonly #watchers: ((key: string, cell: Cell) => void)[] = [];

  constructor(solver: shared.Solver, origin: Node, isOutside: boolean, parent?: Value, key?: string) {
    this.#solver = solver;
    this.origin = origin;
    this.isOutside = isOutside;
    this.parent = parent;
    this.key = key;
    this.#depth = parent ? parent.#depth + 1 : 0;
  }

  field(key: string): Cell {
    const known = this.#fields.get(key);
    if (known) return known;
    const cell = new Cell(this.#solver);
    this.#fields.set(key, cell);
    if (this.isOutside && this.#depth < MAX_PATH) cell.add(new Value(this.#solver, this.origin, true, this, key));
    for (const watcher of this.#watchers) this.#solver.defer(() => watcher(key, cell));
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
    for (const [key, cell] of this.#fields) this.#solver.defer(() => watcher(key, cell));
  }
}
