import * as shared from "../../analysis/solver.ts";
import type { ModulePath } from "./layout.ts";
import type { Node } from "./node.ts";

/**
 * Something from outside the project, named by how it was reached: attributes add ".name", calls add "()" and
 * items add "[]". After `app = flask.Flask(...)`, `app.route` is "flask.Flask().route". A builtin is "builtins.name".
 */
export interface External {
  readonly kind: "external";
  readonly path: string;
  /** The call that made the object which this was reached from. Undefined if only an annotation tells its type. */
  readonly site?: Node;
}

export type Value =
  | External
  | ({ readonly kind: "module" } & ModulePath)
  /** `node` is a definition or lambda. A bound method has its first parameter filled. */
  | { readonly kind: "function"; readonly node: Node; readonly isBound: boolean }
  /** `node` is the class definition, for an instance and for `super()` too. */
  | { readonly kind: "class" | "instance" | "super"; readonly node: Node }
  /** A string, number, `None`, dictionary, list, set, tuple or comprehension, as written. */
  | { readonly kind: "literal"; readonly node: Node };

/** What the analysis is told about libraries, whose source it does not read. */
export interface LibraryFacts {
  /** The one spelling of a path, so that aliases meet and known attributes lead to their types. */
  canonical(path: string): string;
  /** What a library passes to a function that it is given, by position. `keyword` is how the function was given. */
  callbackArguments(callee: string, keyword: string | undefined): readonly (string | undefined)[];
  /** What a library passes to a method that overrides one of its class, by position after `self`. */
  overrideArguments(base: string, method: string): readonly string[];
  /** The library values through which the project gets back what a function that it gives for a keyword yields. */
  yieldedAs(keyword: string): readonly string[];
  /** The library value that a definition in the project stands in for. */
  standIn(name: Node): string | undefined;
}

/** Keeps the analysis linear where thousands of strings meet in one parameter. Each library has its own allowance. */
const MAX_VALUES_OF_A_KIND = 48;

/** Makes each value once, so that cells can tell values apart by identity. */
export class Solver extends shared.Solver {
  // Few variants and many owners, so that most values need no map of their own.
  readonly #byVariant = new Map<string, Map<unknown, Value>>();
  readonly #libraries = new Map<string, string>();

  intern(value: Value): Value {
    const isBound = value.kind === "function" && value.isBound;
    const variant = value.kind === "external" ? value.path : isBound ? "/method" : VARIANTS[value.kind];
    const owner = value.kind === "external" ? value.site : value.kind === "module" ? value.path : value.node;
    const values = this.#byVariant.get(variant) ?? new Map<unknown, Value>();
    const known = values.get(owner);
    if (!known) this.#byVariant.set(variant, values.set(owner, value));
    return known ?? value;
  }

  /** The values that share an allowance. */
  groupOf(value: Value): string {
    if (value.kind !== "external") return value.kind;
    const known = this.#libraries.get(value.path);
    const library = known ?? value.path.split(".", 1)[0] ?? "";
    if (known === undefined) this.#libraries.set(value.path, library);
    return library;
  }
}

/** No library's path starts with a slash. */
const VARIANTS = {
  module: "/module",
  function: "/function",
  class: "/class",
  instance: "/instance",
  super: "/super",
  literal: "/literal",
};

export class Cell extends shared.Cell<Value, Solver> {
  /** Kept only once a cell has enough values to reach a limit. */
  #counts: Map<string, number> | undefined;

  override add(value: Value): void {
    if (!this.#isFullFor(value)) this.#take(this.solver.intern(value));
  }

  include(other: Cell): void {
    other.flowTo(this);
  }

  protected override receive(value: Value): void {
    if (!this.#isFullFor(value)) this.#take(value);
  }

  #isFullFor(value: Value): boolean {
    if (this.values.length < MAX_VALUES_OF_A_KIND) return false;
    if (!this.#counts) for (const held of this.values) this.#count(held);
    const limit = value.kind === "function" ? MAX_VALUES_OF_A_KIND * 20 : MAX_VALUES_OF_A_KIND;
    return (this.#counts?.get(this.solver.groupOf(value)) ?? 0) >= limit;
  }

  #take(value: Value): void {
    if (this.#counts && !this.has(value)) this.#count(value);
    super.add(value);
  }

  #count(value: Value): void {
    const group = this.solver.groupOf(value);
    (this.#counts ??= new Map()).set(group, (this.#counts.get(group) ?? 0) + 1);
  }
}
