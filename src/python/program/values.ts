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

const identities = new WeakMap<Node, number>();
let nextIdentity = 0;

function identityOf(node: Node | undefined): number {
  if (!node) return -1;
  if (!identities.has(node)) identities.set(node, nextIdentity++);
  return identities.get(node) ?? -1;
}

function keyOf(value: Value): string {
  if (value.kind === "external") return `${value.path}@${identityOf(value.site)}`;
  if (value.kind === "module") return `/${value.path}`;
  return `${value.kind} ${identityOf(value.node)} ${value.kind === "function" && value.isBound}`;
}

export class Cell extends shared.Cell<Value> {
  #keys: Set<string> | undefined;
  #counts: Map<string, number> | undefined;

  override add(value: Value): void {
    const key = keyOf(value);
    this.#keys ??= new Set();
    this.#counts ??= new Map();
    const group = value.kind === "external" ? (value.path.split(".", 1)[0] ?? "") : value.kind;
    const count = this.#counts.get(group) ?? 0;
    const limit = value.kind === "function" ? MAX_VALUES_OF_A_KIND * 20 : MAX_VALUES_OF_A_KIND;
    if (this.#keys.has(key) || count >= limit) return;
    this.#keys.add(key);
    this.#counts.set(group, count + 1);
    super.add(value);
  }

  include(other: Cell): void {
    other.flowTo(this);
  }
}
