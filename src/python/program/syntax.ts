import type { Span } from "../../core/edits.ts";
import { flatMap } from "../../core/flat-map.ts";
import type { Node } from "./node.ts";

export const FUNCTION_TYPES = ["function_definition", "lambda"];

/** The expression inside any parentheses and `await`. */
export function unwrap(node: Node): Node {
  const [inner] = node.children;
  return inner && ["parenthesized_expression", "await", "type"].includes(node.type) ? unwrap(inner) : node;
}

/** The expression with the parentheses and `await` around it. */
export function wrapped(node: Node): Node {
  return node.parent && ["parenthesized_expression", "await"].includes(node.parent.type) ? wrapped(node.parent) : node;
}

/** The statement that holds a node: a direct child of a block or module. */
export function statementOf(node: Node): Node {
  return !node.parent || ["block", "module"].includes(node.parent.type) ? node : statementOf(node.parent);
}

/** The function or lambda whose body runs this node. Defaults and decorators run outside their function. */
export function functionOf(node: Node): Node | undefined {
  if (!node.parent) return undefined;
  return node.role === "body" && FUNCTION_TYPES.includes(node.parent.type) ? node.parent : functionOf(node.parent);
}

/** The class that a function is a method of. */
export function classOf(fn: Node): Node | undefined {
  const owner = fn.ancestor("class_definition", ...FUNCTION_TYPES);
  return fn.type === "function_definition" && owner?.type === "class_definition" ? owner : undefined;
}

/** The nodes of these types that a function runs itself, without those of nested functions. */
export function ownNodes(fn: Node, ...types: string[]): Node[] {
  return (fn.field("body")?.descendants(...types) ?? []).filter((node) => functionOf(node) === fn);
}

/** The name of a definition, keyword argument or attribute, or an identifier's text. */
export function nameOf(node: Node): string | undefined {
  return node.type === "identifier" ? node.text : (node.field("name") ?? node.field("attribute"))?.text;
}

export function isAsync(node: Node): boolean {
  return node.source.startsWith("async", node.start);
}

/** The expressions after each `@`, outermost first. */
export function decoratorsOf(definition: Node): Node[] {
  if (definition.parent?.type !== "decorated_definition") return [];
  return definition.parent.children.flatMap((child) => (child.type === "decorator" ? child.children : []));
}

/** A function's statements after its docstring. */
export function bodyOf(definition: Node): Node[] {
  const statements = (definition.field("body") ?? definition).children;
  return isDocstring(statements[0]) ? statements.slice(1) : statements;
}

export function isDocstring(statement: Node | undefined): boolean {
  return statement?.type === "expression_statement" && statement.children[0]?.type === "string";
}

/** From `def` or `class` to the end of the name, for findings that should not cover a whole body. */
export function headOf(definition: Node): Span {
  return { ...definition.span, end: (definition.field("name") ?? definition).end };
}

/** The operator after operand `index` of a binary, boolean or comparison expression, such as "==" or "not in". */
export function operatorOf(node: Node, index = 0): string {
  const between = node.source.slice(node.children[index]?.end, node.children[index + 1]?.start);
  return between
    .replaceAll(/#.*|[\\\s]+/g, " ")
    .replaceAll(/ +/g, " ")
    .trim();
}

/** The call that this expression is the callee of. */
export function callOf(callee: Node): Node | undefined {
  return callee.role === "function" ? callee.parent : undefined;
}

/** The attribute expression that this expression is the object of. */
export function accessOf(object: Node): Node | undefined {
  const outer = wrapped(object);
  return outer.role === "object" ? outer.parent : undefined;
}

/** What is assigned, if this expression is the left side of a plain assignment. */
export function assignedTo(target: Node): Node | undefined {
  return target.role === "left" && target.parent?.type === "assignment" ? target.parent.field("right") : undefined;
}

export interface Arguments {
  /** Every argument as written. */
  readonly all: readonly Node[];
  readonly positional: readonly Node[];
  /** The `keyword_argument` nodes, whose field "value" is the expression. */
  readonly keywords: ReadonlyMap<string, Node>;
  /** `*args` and `**kwargs`. */
  readonly splats: readonly Node[];
}

const NO_KEYWORDS: Arguments["keywords"] = new Map();
const NO_SPLATS: Arguments["splats"] = [];

const isPositional = ({ type }: Node): boolean => type !== "keyword_argument" && !type.endsWith("_splat");

/** The arguments of a call, or the bases of a class. */
export function argumentsOf(call: Node): Arguments {
  const list = call.field("arguments") ?? call.field("superclasses");
  const all = list?.type === "generator_expression" ? [list] : (list?.children ?? []);
  if (all.every(isPositional)) return { all, positional: all, keywords: NO_KEYWORDS, splats: NO_SPLATS };
  const named = all.filter((node) => node.type === "keyword_argument");
  const splats = all.filter((node) => node.type.endsWith("_splat"));
  return {
    all,
    positional: all.filter(isPositional),
    keywords: new Map(named.map((node) => [nameOf(node) ?? "", node])),
    splats,
  };
}

/** The expression passed for a keyword, or else at a position. */
export function argumentOf(call: Node, keyword: string, position?: number): Node | undefined {
  const { keywords, positional } = argumentsOf(call);
  return keywords.get(keyword)?.field("value") ?? (position === undefined ? undefined : positional[position]);
}

export interface Parameter {
  readonly node: Node;
  readonly name: Node;
  readonly kind: "positional" | "keyword" | "*" | "**";
  readonly annotation: Node | undefined;
  readonly initial: Node | undefined;
}

export function parametersOf(fn: Node): Parameter[] {
  let keywordOnly = false;
  return flatMap(fn.field("parameters")?.children ?? [], (node): Parameter[] => {
    const head = node.field("name") ?? (node.type === "typed_parameter" ? node.children[0] : node) ?? node;
    const star = head.type === "list_splat_pattern" ? "*" : head.type === "dictionary_splat_pattern" ? "**" : undefined;
    const kind = star ?? (keywordOnly ? "keyword" : "positional");
    keywordOnly ||= star === "*" || node.type === "keyword_separator";
    const name = star ? head.children[0] : head;
    if (name?.type !== "identifier") return [];
    return [{ node, name, kind, annotation: node.field("type"), initial: node.field("value") }];
  });
}

/** The key and value of each pair in a dictionary display whose key is a plain string. */
export function entriesOf(dictionary: Node): Map<string, Node> {
  const entries = new Map<string, Node>();
  for (const pair of dictionary.children) {
    const [key, value] = [stringOf(pair.field("key")), pair.field("value")];
    if (key !== undefined && value) entries.set(key, value);
  }
  return entries;
}

const ESCAPES: Readonly<Record<string, string>> = {
  n: "\n",
  t: "\t",
  r: "\r",
  "\n": "",
  "\\": "\\",
  "'": "'",
  '"': '"',
};

/** The value of a string literal with no interpolation. */
export function stringOf(node: Node | undefined): string | undefined {
  if (node?.type === "concatenated_string") {
    const parts = node.children.map(stringOf);
    return parts.includes(undefined) ? undefined : parts.join("");
  }
  if (node?.type !== "string" || node.children.some((child) => child.type === "interpolation")) return undefined;
  const body = node.source.slice(node.children[0]?.end, node.children.at(-1)?.start);
  if (!body.includes("\\") || /r/i.test(node.children[0]?.text ?? "")) return body;
  return body.replaceAll(/\\(x[\da-f]{2}|u[\da-f]{4}|.)/gis, (escape, code: string) =>
    code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? escape),
  );
}
