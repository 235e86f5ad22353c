import type { Node } from "../../analysis/syntax/node.ts";

export type { Node };

export const FUNCTIONS = ["function_declaration", "method_declaration", "func_literal"];

export const isFunction = (node: Node): boolean => FUNCTIONS.includes(node.type);

export const functionAround = (node: Node): Node | undefined => node.ancestor(...FUNCTIONS);

export const argumentsOf = (call: Node): Node[] => call.field("arguments")?.children ?? [];

/** The call of which this is the callee. */
export const callOf = (callee: Node): Node | undefined =>
  callee.role === "function" && callee.parent?.type === "call_expression" ? callee.parent : undefined;

/** The call of which this is an argument. */
export const callAround = (argument: Node): Node | undefined =>
  argument.parent?.type === "argument_list" ? argument.parent.parent : undefined;

/** The selector of which this is the operand. */
export const selectorOn = (operand: Node): Node | undefined =>
  operand.parent?.type === "selector_expression" && operand.role === "operand" ? operand.parent : undefined;

export const memberName = (selector: Node | undefined): string => selector?.field("field")?.text ?? "";

/** Of a unary or binary expression, an assignment or a range clause. */
export function operatorOf(node: Node): string {
  const [left, right = node.field("operand")] = [node.field("left"), node.field("right")];
  return node.source.slice(left?.end ?? node.start, right?.start).trim();
}

/** Without parentheses, `&` and `*`. */
export function bare(node: Node): Node {
  const isWrapper = ["parenthesized_expression", "literal_element"].includes(node.type);
  const [inner] = node.children;
  return inner && (isWrapper || (node.type === "unary_expression" && /^[&*]/.test(node.text))) ? bare(inner) : node;
}

/** The variable that a chain of fields and indexes starts from. */
export function rootOf(node: Node): Node {
  const operand = bare(node).field("operand");
  return operand ? rootOf(operand) : bare(node);
}

export interface Parameter {
  readonly name: Node | undefined;
  readonly type: Node | undefined;
}

/** One for each value, however they are grouped. A bare result type counts as a list of one. */
export function parametersOf(signature: Node, role: "parameters" | "result" | "receiver" = "parameters"): Parameter[] {
  const list = signature.field(role);
  if (list?.type !== "parameter_list") return list ? [{ name: undefined, type: list }] : [];
  return list.children.flatMap((declaration) => {
    const names = declaration.fields("name");
    return (names.length > 0 ? names : [undefined]).map((name) => ({ name, type: declaration.field("type") }));
  });
}

export const statementsOf = (block: Node | undefined): Node[] =>
  block?.children.find(({ type }) => type === "statement_list")?.children ?? [];

/** The statement of a block that holds this node. */
export function statementAround(node: Node): Node | undefined {
  return !node.parent || node.parent.type === "statement_list" ? node.parent && node : statementAround(node.parent);
}

/** Both sides of an assignment or of the declaration of variables. */
export function sidesOf(statement: Node): { readonly targets: Node[]; readonly values: Node[] } {
  const right = statement.field("right") ?? statement.field("value");
  return {
    targets: (statement.field("left") ?? statement.field("alias"))?.children ?? statement.fields("name"),
    values: right?.type === "expression_list" ? right.children : right ? [right] : [],
  };
}

/** The statement that assigns to this expression. */
export const assignmentTo = ({ parent }: Node): Node | undefined =>
  parent?.role === "left" && parent.type === "expression_list" ? parent.parent : undefined;

/** What a key of a literal, or the target of an assignment, is given. */
export function valueGivenTo(target: Node): Node | undefined {
  if (target.parent?.role === "key") return target.parent.parent?.field("value")?.children[0];
  const statement = assignmentTo(target) ?? (target.role === "name" ? target.parent : undefined);
  const { targets = [], values = [] } = statement ? sidesOf(statement) : {};
  return targets.length === values.length ? values[targets.indexOf(target)] : undefined;
}

/** The keys of a struct's literal, by their names. */
export function keysOf(literal: Node): Map<string, Node> {
  const keys = (literal.field("body")?.children ?? []).flatMap((element) => element.field("key")?.children ?? []);
  return new Map(keys.map((key) => [key.text, key]));
}

export const isString = (node: Node): boolean => node.type.endsWith("string_literal");

/** For a message: the start of its first line. */
export function quoted({ text }: Node): string {
  const [line = ""] = text.split("\n", 1);
  return `\`${line.length > 60 ? `${line.slice(0, 57)}...` : line}\``;
}
