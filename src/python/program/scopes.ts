import type { Node } from "./node.ts";
import { parametersOf } from "./syntax.ts";

/** One variable. Order is ignored: it may hold whatever any of its definitions gives it. */
export interface Binding {
  readonly name: string;
  /** The module, function, lambda, class or comprehension that owns it. */
  readonly scope: Node;
  /** The identifiers that bind it: targets, parameters, and the names of imports, functions and classes. */
  readonly definitions: Node[];
  /** The identifiers in this file that read it. */
  readonly references: Node[];
}

export interface Scopes {
  /** The binding that each defining or reading identifier means. Builtins have none. */
  readonly bindings: ReadonlyMap<Node, Binding>;
  /** The names that each scope owns. */
  readonly names: ReadonlyMap<Node, ReadonlyMap<string, Binding>>;
  /** Identifiers that are read and that nothing in the file binds. */
  readonly free: readonly Node[];
}

interface Scope {
  readonly node: Node;
  readonly parent: Scope | undefined;
  readonly names: Map<string, Binding>;
  readonly declared: Map<string, "global_statement" | "nonlocal_statement">;
}

const COMPREHENSIONS = new Set([
  "list_comprehension",
  "set_comprehension",
  "dictionary_comprehension",
  "generator_expression",
]);
const TARGET_GROUPS = new Set([
  "pattern_list",
  "tuple_pattern",
  "list_pattern",
  "list_splat_pattern",
  "as_pattern_target",
  "parenthesized_expression",
  "tuple",
  "list",
]);
const ASSIGNING = new Set(["assignment", "augmented_assignment", "for_statement", "for_in_clause"]);

/** Whether an assignment, loop or `as` stores into this expression. */
export function isTarget(node: Node): boolean {
  const { parent } = node;
  if (!parent) return false;
  if (node.type === "as_pattern_target") return true;
  if (TARGET_GROUPS.has(parent.type)) return isTarget(parent);
  return node.role === "left" && ASSIGNING.has(parent.type);
}

/** In `case` patterns a bare name captures, and only a dotted name or a class is read. */
function isCapture(name: Node): boolean {
  const { parent } = name;
  if (parent?.type === "dotted_name") return parent.children.length === 1 && parent.parent?.type !== "class_pattern";
  return parent?.type === "splat_pattern" || (parent?.type === "as_pattern" && parent.children[0] !== name);
}

function isLabel(name: Node): boolean {
  const { parent } = name;
  if (name.role === "attribute" || (name.role === "name" && parent?.type === "keyword_argument")) return true;
  if (parent?.type === "keyword_pattern") return parent.children[0] === name;
  return (parent?.type === "dotted_name" || parent?.type === "member_type") && parent.children[0] !== name;
}

/** One walk of a file, which opens its scopes and defines their names. Reads wait until all are defined. */
class Definitions {
  readonly bindings = new Map<Node, Binding>();
  readonly names = new Map<Node, Map<string, Binding>>();
  readonly reads: [Node, Scope][] = [];
  /** The targets that a `nonlocal` statement sends to an outer function. */
  readonly outerWrites: [Node, Scope][] = [];
  readonly top: Scope;

  constructor(root: Node) {
    this.top = this.#open(root, undefined);
    this.#visit(root, this.top);
  }

  #open(node: Node, parent: Scope | undefined): Scope {
    const scope: Scope = { node, parent, names: new Map(), declared: new Map() };
    this.names.set(node, scope.names);
    return scope;
  }

  #define(name: Node, scope: Scope): void {
    const declared = scope.declared.get(name.text);
    if (declared === "nonlocal_statement") return void this.outerWrites.push([name, scope]);
    const owner = declared ? this.top : scope;
    const binding = owner.names.get(name.text) ?? {
      name: name.text,
      scope: owner.node,
      definitions: [],
      references: [],
    };
    owner.names.set(name.text, binding);
    binding.definitions.push(name);
    this.bindings.set(name, binding);
  }

  #visitDefinition(node: Node, outer: Scope): void {
    const name = node.field("name");
    if (name) this.#define(name, outer);
    const generics = node.field("type_parameters");
    const scope = generics ? this.#open(generics, outer) : outer;
    for (const generic of generics?.children ?? []) {
      for (const first of generic.descendants("identifier").slice(0, 1)) this.#define(first, scope);
    }
    const inner = this.#open(node, scope);
    for (const { name: parameter, annotation, initial } of parametersOf(node)) {
      this.#define(parameter, inner);
      for (const part of [annotation, initial]) if (part) this.#visit(part, scope);
    }
    for (const child of node.children) {
      if (child.role === "body") this.#visit(child, inner);
      else if (child.role === "superclasses" || child.role === "return_type") this.#visit(child, scope);
    }
  }

  #visitName(name: Node, scope: Scope): void {
    if (isLabel(name)) return;
    if (name.role === "name" && name.parent?.type === "named_expression") {
      let owner = scope;
      while (owner.parent && COMPREHENSIONS.has(owner.node.type)) owner = owner.parent;
      return this.#define(name, owner);
    }
    const defines = isTarget(name) || isCapture(name);
    if (defines) this.#define(name, scope);
    if (!defines || name.parent?.type === "augmented_assignment") this.reads.push([name, scope]);
  }

  #visit(node: Node, scope: Scope): void {
    switch (node.type) {
      case "identifier":
        return this.#visitName(node, scope);
      case "function_definition":
      case "class_definition":
      case "lambda":
        return this.#visitDefinition(node, scope);
      case "global_statement":
      case "nonlocal_statement":
        for (const name of node.children) scope.declared.set(name.text, node.type);
        return;
      case "future_import_statement":
        return;
      case "import_statement":
      case "import_from_statement":
        for (const item of node.fields("name")) this.#define(item.field("alias") ?? item.children[0] ?? item, scope);
        return;
      case "type_alias_statement":
        for (const name of node.field("left")?.descendants("identifier") ?? []) this.#define(name, scope);
        for (const value of node.fields("right")) this.#visit(value, scope);
        return;
    }
    const inner = COMPREHENSIONS.has(node.type) ? this.#open(node, scope) : scope;
    for (const child of node.children) this.#visit(child, inner);
  }
}

function lookUp(name: string, from: Scope, top: Scope): Binding | undefined {
  if (from.declared.get(name) === "global_statement") return top.names.get(name);
  for (let scope: Scope | undefined = from; scope; scope = scope.parent) {
    // Methods do not see the names of their class.
    const hidden = scope !== from && scope.node.type === "class_definition" && !COMPREHENSIONS.has(from.node.type);
    const binding = hidden ? undefined : scope.names.get(name);
    if (binding) return binding;
  }
  return undefined;
}

export function analyseScopes(root: Node): Scopes {
  const { bindings, names, reads, outerWrites, top } = new Definitions(root);
  for (const [name, scope] of outerWrites) {
    const binding = lookUp(name.text, scope, top);
    binding?.definitions.push(name);
    if (binding) bindings.set(name, binding);
  }
  const free: Node[] = [];
  for (const [name, scope] of reads) {
    let binding = lookUp(name.text, scope, top);
    // In a class body, `x = x` reads the outer x.
    const isEarly =
      binding?.scope.type === "class_definition" &&
      binding.definitions.every((at) => (at.parent?.end ?? 0) >= name.end);
    if (isEarly && scope.parent) binding = lookUp(name.text, scope.parent, top) ?? binding;
    binding?.references.push(name);
    if (binding) bindings.set(name, binding);
    else free.push(name);
  }
  return { bindings, names, free };
}
