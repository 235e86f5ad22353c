import { addMember } from "./flow-members.ts";
import { addGlobal, addTyped, flowOfBinding } from "./flow-names.ts";
import type { Graph } from "./graph.ts";
import type { Node } from "./node.ts";
import { argumentsOf, classOf, entriesOf, functionOf, nameOf, ownNodes, stringOf } from "./syntax.ts";
import type { Cell, Value } from "./values.ts";

const LITERALS =
  /^(string|concatenated_string|integer|float|true|false|none|unary_operator|dictionary|list|set|tuple|expression_list|\w+_comprehension|generator_expression)$/;

/** Library functions whose result stands for one of their arguments, by its position. */
const PASSED_THROUGH: ReadonlyMap<string, number> = new Map([
  ["typing.cast", 1],
  ["mcp_compat.with_cached_lists", 0],
  ["mcp_compat.with_input_rounds", 0],
  ["mcp_compat.with_state_handles", 0],
  ["builtins.list", 0],
  ["builtins.sorted", 0],
  ["builtins.tuple", 0],
  ["asyncio.run", 0],
  ["asyncio.wait_for", 0],
  ["contextlib.AsyncExitStack().enter_async_context", 0],
  ["contextlib.ExitStack().enter_context", 0],
]);

/** What an expression may evaluate to. */
export function flowOf(graph: Graph, node: Node): Cell {
  const binding = node.type === "identifier" ? graph.moduleOf(node).scopes.bindings.get(node) : undefined;
  return binding ? flowOfBinding(graph, binding) : graph.cell(node, "value", (cell) => evaluate(graph, cell, node));
}

function evaluate(graph: Graph, into: Cell, node: Node): void {
  const [first, second, third] = node.children;
  switch (node.type) {
    case "identifier":
      addGlobal(graph, into, graph.moduleOf(node), node.text);
      return graph.step(into, { path: "builtins" }, `.${node.text}`);
    case "attribute":
    case "member_type":
      return first && second && addMembers(graph, into, first, second.text);
    case "dotted_name": // In a `case` pattern.
      return addDotted(graph, into, node, node.children.length);
    case "call":
      if (first) addResults(graph, into, first, node);
      return addLookup(graph, into, node);
    case "subscript":
      return first && addItems(graph, into, first, second);
    case "await":
    case "parenthesized_expression":
    case "type":
    case "generic_type":
    case "case_pattern":
      return addEither(graph, into, first);
    case "conditional_expression":
      return addEither(graph, into, first, third);
    case "boolean_operator":
      return addEither(graph, into, first, second);
    case "assignment":
    case "named_expression":
      return addEither(graph, into, node.field("right") ?? node.field("value"));
    case "lambda":
      return into.add({ kind: "function", node, isBound: false });
  }
  if (LITERALS.test(node.type)) into.add({ kind: "literal", node });
}

function addEither(graph: Graph, into: Cell, one: Node | undefined, other?: Node): void {
  if (one) into.include(flowOf(graph, one));
  if (other) into.include(flowOf(graph, other));
}

// A listener lives as long as the graph, and keeps the variables of the function that made it. So these are small.

function addMembers(graph: Graph, into: Cell, object: Node, name: string): void {
  flowOf(graph, object).each((value) => addMember(graph, into, value, name));
}

function addResults(graph: Graph, into: Cell, callee: Node, call: Node): void {
  flowOf(graph, callee).each((value) => addResult(graph, into, value, call));
}

function addItems(graph: Graph, into: Cell, container: Node, key: Node | undefined): void {
  flowOf(graph, container).each((value) => addItem(graph, into, value, key));
}

function addDotted(graph: Graph, into: Cell, name: Node, length: number): void {
  const last = name.children[length - 1];
  if (!last) return;
  if (length === 1) return into.include(flowOf(graph, last));
  const object = graph.cell(last, "object", (cell) => addDotted(graph, cell, name, length - 1));
  object.each((value) => addMember(graph, into, value, last.text));
}

function addResult(graph: Graph, into: Cell, callee: Value, call: Node): void {
  if (callee.kind === "class") into.add({ kind: "instance", node: callee.node });
  if (callee.kind === "function") into.include(resultOf(graph, callee.node, "return_statement"));
  if (callee.kind !== "external") return;
  const { positional } = argumentsOf(call);
  const same = positional[PASSED_THROUGH.get(callee.path) ?? -1];
  if (same) return into.include(flowOf(graph, same));
  if (callee.path === "builtins.super") {
    const method = functionOf(call);
    const owner = method && classOf(method);
    if (owner) into.add({ kind: "super", node: owner });
  } else if (callee.path === "builtins.getattr") {
    const [object, name, fallback] = [positional[0], stringOf(positional[1]), positional[2]];
    if (object && name) addMembers(graph, into, object, name);
    if (fallback) into.include(flowOf(graph, fallback));
  } else if (callee.path === "builtins.next" && positional[0]) into.include(itemsOf(graph, positional[0]));
  else graph.step(into, callee, "()", callee.site ?? call);
}

/** `table.get(key, fallback)` and its like, on a dictionary of the project. */
function addLookup(graph: Graph, into: Cell, call: Node): void {
  const callee = call.field("function");
  const table = callee?.field("object");
  if (!callee || !table || !["get", "pop", "setdefault"].includes(nameOf(callee) ?? "")) return;
  const [key, fallback] = argumentsOf(call).positional;
  flowOf(graph, table).each((container) => {
    if (container.kind !== "literal") return;
    addItem(graph, into, container, key);
    if (fallback) into.include(flowOf(graph, fallback));
  });
}

/** What was put into a literal container after it was made: under one constant key, or under any. */
export function insertedInto(graph: Graph, container: Node, key: string | undefined): Cell {
  return graph.cell(container, key === undefined ? "inserted" : `inserted ${key}`);
}

function addItem(graph: Graph, into: Cell, container: Value, key: Node | undefined): void {
  if (container.kind === "external") return graph.step(into, container, "[]");
  if (container.kind === "class") return into.add(container);
  if (container.kind !== "literal" || container.node.type.endsWith("string")) return;
  const { node } = container;
  const name = stringOf(key);
  into.include(insertedInto(graph, node, name));
  if (name !== undefined) into.include(insertedInto(graph, node, "*"));
  const exact = name === undefined ? undefined : entriesOf(node).get(name);
  if (exact) return into.include(flowOf(graph, exact));
  const body = node.field("body");
  for (const item of body ? [body] : node.children) {
    if (name === undefined || stringOf(item.field("key")) === undefined) {
      into.include(flowOf(graph, item.type === "pair" ? (item.field("value") ?? item) : item));
    }
  }
}

/** What a loop over an expression sees. Of a dictionary, only `.values()` is followed. */
export function itemsOf(graph: Graph, iterable: Node): Cell {
  return graph.cell(iterable, "items", (cell) => {
    const callee = iterable.field("function");
    const table = callee && nameOf(callee) === "values" ? callee.field("object") : undefined;
    flowOf(graph, table ?? iterable).each((value) => {
      const isKeys = !table && value.kind === "literal" && value.node.type.startsWith("dictionary");
      if (!isKeys) addItem(graph, cell, value, undefined);
    });
  });
}

/** What a function returns or yields. */
export function resultOf(graph: Graph, fn: Node, exit: "return_statement" | "yield"): Cell {
  return graph.cell(fn, exit, (cell) => {
    const [body, annotation] = [fn.field("body"), fn.field("return_type")];
    if (fn.type === "lambda" && body) return cell.include(flowOf(graph, body));
    if (annotation && exit === "return_statement") addTyped(graph, cell, annotation);
    for (const { children } of ownNodes(fn, exit)) if (children[0]) cell.include(flowOf(graph, children[0]));
  });
}
