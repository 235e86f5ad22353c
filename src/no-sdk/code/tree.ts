import type { Span } from "../../core/edits.ts";

/** The constructs that TypeScript and Python share, as far as a JSON-RPC dispatcher needs them. */
export type Kind =
  | "module"
  | "import"
  /** One imported or exported name. `name` is the other module's, or "*"; `value` is the module, if there is one. */
  | "specifier"
  | "class"
  | "field"
  | "function"
  | "parameter"
  | "block"
  | "statement"
  | "if"
  | "switch"
  | "case"
  | "loop"
  | "return"
  | "throw"
  | "break"
  | "continue"
  | "assign"
  | "delete"
  | "pattern"
  | "name"
  | "self"
  | "literal"
  | "template"
  | "member"
  | "call"
  | "object"
  /** A property, a keyword argument, or a part of a pattern. */
  | "entry"
  | "spread"
  | "array"
  | "not"
  | "logical"
  | "compare"
  | "conditional"
  /** Parentheses, `await` and casts. */
  | "wrap"
  | "other";

/** What a node is to its parent. */
export type Role =
  | "statement"
  | "member"
  | "decorator"
  | "base"
  | "parameter"
  | "type"
  | "body"
  | "test"
  | "consequence"
  | "else"
  | "case"
  | "label"
  | "target"
  | "value"
  | "default"
  | "object"
  | "key"
  | "callee"
  | "argument"
  | "item"
  | "left"
  | "right"
  | "part";

export type Constant = string | number | boolean | null;

/** A file in the shared form. */
export interface Source {
  readonly file: string;
  readonly text: string;
  readonly variables: Variable[];
  /** Every node, parents before their children. The first is the module. */
  readonly nodes: Node[];
}

export interface Variable {
  readonly name: string;
  /** The text in which the name means this variable, unless an inner one hides it. */
  readonly scope: Span;
  readonly definitions: Node[];
  readonly reads: Node[];
}

export interface Traits {
  /** Of a name, member, entry, function, field or specifier, where it is spelt out. */
  readonly name?: string | undefined;
  readonly value?: Constant | undefined;
  /** Tells apart the nodes of one kind: "==", "in", "and", "await", "+=", "rest", "export", "typeof" and so on. */
  readonly operator?: string | undefined;
  readonly variable?: Variable | undefined;
}

export interface Node extends Span, Traits {
  readonly kind: Kind;
  readonly source: Source;
  readonly children: readonly Node[];
  role: Role;
  parent: Node | undefined;
}

export type Slots = Partial<Record<Role, Node | undefined | readonly (Node | undefined)[]>>;

export function createNode(
  source: Source,
  kind: Kind,
  { start, end }: Pick<Span, "start" | "end">,
  slots: Slots = {},
  { name, value, operator, variable }: Traits = {},
): Node {
  const children: Node[] = [];
  const { file } = source;
  const node: Node = {
    kind,
    source,
    file,
    start,
    end,
    children,
    role: "part",
    parent: undefined,
    name,
    value,
    operator,
    variable,
  };
  for (const [role, held] of Object.entries(slots)) {
    for (const one of [held].flat()) if (one) children.push(Object.assign(one, { role, parent: node }));
  }
  children.sort((a, b) => a.start - b.start);
  return node;
}

/** Indexes a finished tree. */
export function completeSource(root: Node): Source {
  for (const node of nodesIn(root)) {
    root.source.nodes.push(node);
    if (node.variable) (isTarget(node) ? node.variable.definitions : node.variable.reads).push(node);
  }
  return root.source;
}

export function isTarget(node: Node): boolean {
  const { parent } = node;
  return node.role === "target" || (parent?.kind === "array" && isTarget(parent));
}

export function child(node: Node | undefined, role: Role): Node | undefined {
  return node?.children.find((one) => one.role === role);
}

export function childrenAs(node: Node | undefined, role: Role): Node[] {
  return node?.children.filter((one) => one.role === role) ?? [];
}

/** A node and all below it, in source order. Where `enters` says no, what is inside is left out. */
export function nodesIn(root: Node, enters: (node: Node) => boolean = () => true): Node[] {
  const found: Node[] = [];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    found.push(node);
    if (node === root || enters(node)) for (const one of node.children.toReversed()) pending.push(one);
  }
  return found;
}

/** What runs when `root` does: nested functions are listed, but not entered. */
export function ownNodes(root: Node): Node[] {
  return nodesIn(root, ({ kind }) => kind !== "function");
}

/** The parent, its parent and so on. */
export function ancestorsOf(node: Node): Node[] {
  const found: Node[] = [];
  for (let { parent } = node; parent; parent = parent.parent) found.push(parent);
  return found;
}

export function enclosing(node: Node, ...kinds: Kind[]): Node | undefined {
  let { parent } = node;
  while (parent && !kinds.includes(parent.kind)) parent = parent.parent;
  return parent;
}

/** The function that runs a node, or the module. */
export function ownerOf(node: Node): Node {
  return enclosing(node, "function", "module") ?? node;
}

export function isStatement({ role, parent }: Node): boolean {
  const isBare = (role === "consequence" || role === "else") && parent?.kind === "if";
  return role === "statement" || role === "member" || isBare || (role === "body" && parent?.kind === "loop");
}

/** The statement or class member that holds a node. */
export function statementOf(node: Node): Node {
  return isStatement(node) || !node.parent ? node : statementOf(node.parent);
}

export function statementsOf(body: Node | undefined): Node[] {
  if (!body) return [];
  return ["block", "module", "case"].includes(body.kind) ? childrenAs(body, "statement") : [body];
}

export function unwrap(node: Node): Node {
  const inner = node.kind === "wrap" ? child(node, "value") : undefined;
  return inner ? unwrap(inner) : node;
}

/** The opposite of `unwrap`. */
export function outermost(node: Node): Node {
  return node.parent?.kind === "wrap" && node.role === "value" ? outermost(node.parent) : node;
}

export function contains(outer: Span, inner: Span): boolean {
  return outer.file === inner.file && outer.start <= inner.start && inner.end <= outer.end;
}

export function textOf({ source, start, end }: Node): string {
  return source.text.slice(start, end);
}

/** Plain data for a finding. A construct with a body is cut to its first line. */
export function headOf(node: Node): Span {
  const { file, start, end } = node;
  const lineEnd = node.source.text.indexOf("\n", start);
  return { file, start, end: lineEnd === -1 ? end : Math.min(end, lineEnd) };
}

/** The variables that code at a place can name. */
export function visibleAt(place: Node): Map<string, Variable> {
  const around = place.source.variables.filter(({ scope }) => contains(scope, place));
  const outerFirst = around.toSorted((a, b) => b.scope.end - b.scope.start - (a.scope.end - a.scope.start));
  return new Map(outerFirst.map((variable) => [variable.name, variable]));
}

export function isTopLevel({ scope }: Variable, { text }: Source): boolean {
  return scope.start === 0 && scope.end === text.length;
}

/** What a function gives back: the values of its `return`s and `yield`s, or its expression body. */
export function resultsOf(fn: Node): Node[] {
  const body = child(fn, "body");
  if (body?.kind !== "block") return body ? [body] : [];
  return ownNodes(body).flatMap((node) =>
    node.kind === "return" ? childrenAs(node, "value") : node.operator === "yield" ? node.children : [],
  );
}

/** The expressions that a value may be, through parentheses, conditionals and fallbacks. */
export function alternativesOf(expression: Node): Node[] {
  const node = unwrap(expression);
  const roles: Role[] =
    node.kind === "conditional" ? ["consequence", "else"] : node.operator === "and" ? ["right"] : ["left", "right"];
  if (node.kind !== "conditional" && node.kind !== "logical") return [node];
  return roles.flatMap((role) => childrenAs(node, role)).flatMap(alternativesOf);
}

/** The simple tests that a condition is made of. */
export function atomsOf(condition: Node): Node[] {
  const node = unwrap(condition);
  return node.kind === "not" || node.kind === "logical" ? node.children.flatMap(atomsOf) : [node];
}

/** The last name of what is called: `c` in `a.b.c()`. */
export function calledName(call: Node): string {
  const callee = call.kind === "call" ? child(call, "callee") : undefined;
  return (callee && unwrap(callee).name) ?? "";
}

/** `a.b` in `a.b.c()`. */
export function receiverOf(call: Node): Node | undefined {
  const callee = child(call, "callee");
  return callee && child(unwrap(callee), "object");
}

export function positionalArguments(call: Node): Node[] {
  return childrenAs(call, "argument").filter(({ kind }) => kind !== "entry");
}

/** The properties of an object, or the keyword arguments of a call. */
export function entriesOf(node: Node): Node[] {
  return node.children.filter(({ kind }) => kind === "entry");
}

/** The value of a variable that is assigned once, and by plain assignment. */
export function soleValueOf(variable: Variable | undefined): Node | undefined {
  const assigned = variable?.definitions.filter(({ parent }) => parent?.kind !== "assign" || child(parent, "value"));
  const parent = assigned?.length === 1 ? assigned[0]?.parent : undefined;
  return parent?.kind === "assign" && parent.operator === "=" ? child(parent, "value") : undefined;
}

/** The parameter that a name reads, if the function never assigns to it. */
export function parameterOf({ variable }: Node): Node | undefined {
  const parent = variable?.definitions.length === 1 ? variable.definitions[0]?.parent : undefined;
  return parent?.kind === "parameter" ? parent : undefined;
}

export function nameOfFunction(fn: Node): string | undefined {
  const { parent } = outermost(fn);
  return fn.name ?? (parent?.kind === "assign" ? child(parent, "target")?.name : parent?.name);
}
