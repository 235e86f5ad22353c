import { effectIn } from "../../spec/effects/effect.ts";
import { PYPI_CALLS } from "../../spec/effects/pypi.ts";
import type { Node } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import { argumentsOf, functionOf, nameOf, operatorOf, parametersOf } from "../program/syntax.ts";

const CARRIERS = new Set([
  "await",
  "parenthesized_expression",
  "boolean_operator",
  "binary_operator",
  "interpolation",
  "string",
  "concatenated_string",
  "tuple",
]);
const CONVERSIONS = /^builtins\.(str|repr|id|hash|format)$/;
export const HTTP_CLIENTS = /^(httpx2?|requests|urllib3?|aiohttp\.ClientSession)\b/;

/** The call that an expression is an argument of. */
export function callTaking(argument: Node): Node | undefined {
  const list = argument.parent?.type === "keyword_argument" ? argument.parent.parent : argument.parent;
  return list?.type === "argument_list" ? list.parent : undefined;
}

export function isLogging(program: Program, call: Node): boolean {
  return program.pathsOf(call.field("function")).some((path) => effectIn(PYPI_CALLS, path) === "log");
}

/**
 * Where a value ends up: it is followed through variables, fields, arguments, returns and the strings made of it.
 * Each result is the last expression that holds it.
 */
export function finalUsesOf(program: Program, source: Node): Node[] {
  const reached = new Set([source]);
  const final: Node[] = [];
  for (const node of reached) {
    const next = nextHolders(program, node);
    if (next) for (const holder of next) reached.add(holder);
    else final.push(node);
  }
  return final;
}

/** The expressions that hold a value next. Undefined where it is used up. */
export function nextHolders(program: Program, node: Node): Node[] | undefined {
  const { parent } = node;
  if (!parent) return undefined;
  const isBranch = parent.type === "conditional_expression" && parent.children[1] !== node;
  const isSliced = node.role === "value" && parent.type === "subscript" && parent.children[1]?.type === "slice";
  if (CARRIERS.has(parent.type) || isBranch || isSliced) return [parent];
  const isRespelled = node.role === "object" && /^(decode|encode|strip|lower)$/.test(nameOf(parent) ?? "");
  if (isRespelled && parent.parent?.type === "call") return [parent.parent];
  if (parent.type === "named_expression") return [parent, ...program.referencesOf(parent.children[0] ?? parent)];

  const target = node.role === "right" && parent.type === "assignment" ? parent.field("left") : undefined;
  if (target && program.definitionsOf(target).length > 0) return program.referencesOf(target);
  const fn = parent.type === "return_statement" ? functionOf(node) : undefined;
  if (fn && program.callersOf(fn).length > 0) return program.callersOf(fn);

  const call = callTaking(node);
  if (!call) return undefined;
  if (program.is(call.field("function"), CONVERSIONS)) return [call];
  const parameters = program.calleesOf(call).flatMap((callee) => {
    return parametersOf(callee).filter(({ name }) => program.argumentFor(call, callee, name.text) === node);
  });
  return parameters.length > 0 ? parameters.flatMap(({ name }) => program.referencesOf(name)) : undefined;
}

/** The container that an expression is a key or member of. */
export function containerKeyedBy(key: Node): Node | undefined {
  const { parent } = key;
  if (key.role === "subscript") return parent?.field("value");
  const isSought = parent?.type === "comparison_operator" && parent.children[0] === key;
  if (isSought && /\bin\b/.test(key.source.slice(key.end, parent.children[1]?.start))) return parent.children[1];
  const call = callTaking(key);
  const method = call && argumentsOf(call).positional[0] === key ? call.field("function") : undefined;
  const isLookup =
    method && /^(h?get\w*|h?set\w*|pop|add|append|discard|remove|delete|[lr]push|incr)$/.test(nameOf(method) ?? "");
  return isLookup ? method.field("object") : undefined;
}

/** Whether a node runs only after a test of the protocol version, so that its author has thought of both eras. */
export function isBehindEraCheck(program: Program, node: Node): boolean {
  const fn = functionOf(node);
  return ["protocol_version", "can_send_request"].some((name) =>
    program.attributesNamed(name).some((read) => {
      if (functionOf(read) !== fn || read.file !== node.file || read.start > node.start) return false;
      const branch = read.ancestor("if_statement", "conditional_expression");
      const leaves = /^(return|raise)_statement$/.test(branch?.field("consequence")?.children.at(-1)?.type ?? "");
      return branch !== undefined && (branch.contains(node) || leaves) && program.is(read, /^(fast)?mcp\./);
    }),
  );
}

/** Whether a function is given an HTTP request, as middleware is and what that calls. */
export function takesRequest(fn: Node | undefined): boolean {
  return (fn ? parametersOf(fn) : []).some(
    ({ name, annotation }) =>
      /^(req|request|scope|conn|connection|http_\w+|call_next|receive|send)$/.test(name.text) ||
      /Request|Scope|Connection/.test(annotation?.text ?? ""),
  );
}

/** Where the read of a header, or what is done with its value, raises if the request has no such header. */
export function failureWithout(program: Program, read: Node): Node | undefined {
  if (read.type === "subscript") return isGuarded(read, read.field("subscript")) ? undefined : read;
  const mayBeNone = read.type === "call" && argumentsOf(read).positional.length === 1;
  const holders = new Set(mayBeNone ? [read] : []);
  // The loop also meets the holders that are added while it runs.
  for (const holder of holders) {
    const { role, parent } = holder;
    const isNeeded =
      role === "object" ||
      (role === "value" && parent?.type === "subscript") ||
      (parent?.type === "binary_operator" && operatorOf(parent) === "+");
    if (isGuarded(holder, holder)) continue;
    if (isNeeded) return parent;
    const isText = (next: Node): boolean =>
      /^(interpolation|boolean_operator|binary_operator)$/.test(next.type) ||
      program.is(next.field("function"), CONVERSIONS);
    for (const next of nextHolders(program, holder) ?? []) if (!isText(next)) holders.add(next);
  }
  return undefined;
}

/** In a `try`, or behind a test that names the subject. */
function isGuarded(node: Node, subject: Node | undefined): boolean {
  for (let inner = node; inner.parent && inner.type !== "function_definition"; inner = inner.parent) {
    const { parent } = inner;
    if (parent.type === "try_statement" && inner.role === "body") return true;
    const test =
      parent.type === "conditional_expression"
        ? parent.children[1]
        : (parent.field("condition") ?? (parent.type === "boolean_operator" ? parent.field("left") : undefined));
    if (subject && test && test !== inner && test.text.includes(subject.text)) return true;
  }
  return false;
}
