import { flowOf, itemsOf, resultOf } from "./flow.ts";
import { addMember } from "./flow-members.ts";
import type { Graph } from "./graph.ts";
import type { Import, Module } from "./module.ts";
import type { Node } from "./node.ts";
import type { Binding } from "./scopes.ts";
import { assignedTo, classOf, decoratorsOf, operatorOf, parametersOf, stringOf, unwrap } from "./syntax.ts";
import type { Cell } from "./values.ts";

/** Generics whose value is that of an argument. */
const TRANSPARENT_TYPES = /^typing(_extensions)?\.(Optional|Union|Annotated|Final|ClassVar|Awaitable)$/;
const COLLECTION_TYPES =
  /^(builtins|typing|collections\.abc)\.(list|set|List|Set|Sequence|(Async)?(Iterable|Iterator|Generator))$/;

export function flowOfBinding(graph: Graph, binding: Binding): Cell {
  return graph.cell(binding, "value", (cell) => {
    for (const name of binding.definitions) addDefinition(graph, cell, name);
  });
}

/** Adds what a module's own name, or one from its `import *`, holds. */
export function addGlobal(graph: Graph, into: Cell, module: Module, name: string): void {
  const found = graph.cell(module, `global ${name}`, (cell) => {
    const binding = module.global(name);
    if (binding) return cell.include(flowOfBinding(graph, binding));
    for (const entry of module.imports) if (entry.name === "*") addImport(graph, cell, { ...entry, name });
  });
  into.include(found);
}

export function addImport(graph: Graph, into: Cell, { statement, from, name, isAliased }: Import): void {
  const dotted = from ?? (isAliased ? name : (name.split(".")[0] ?? name));
  const found = graph.layout.resolve(dotted, statement.file);
  // A folder with no __init__.py yields to an installed package, unless it holds what is asked for.
  const asked = from === undefined ? name : `${from}${from.endsWith(".") ? "" : "."}${name}`;
  const own = found && (found.file !== undefined || graph.layout.resolve(asked, statement.file)) ? found : undefined;
  if (!own) return graph.step(into, { path: dotted }, from === undefined ? "" : `.${name}`);
  if (from === undefined) into.add({ kind: "module", ...own });
  else addMember(graph, into, { kind: "module", ...own }, name);
}

function addDefinition(graph: Graph, into: Cell, name: Node): void {
  const { parent } = name;
  const standIn = graph.facts.standIn(name);
  if (standIn !== undefined) return graph.step(into, { path: standIn }, "");
  if (name.role === "name" && parent?.type === "function_definition") {
    return into.add({ kind: "function", node: parent, isBound: false });
  }
  if (name.role === "name" && parent?.type === "class_definition") return into.add({ kind: "class", node: parent });
  if (name.ancestor("import_statement", "import_from_statement")) {
    for (const entry of graph.moduleOf(name).imports) if (entry.local === name) addImport(graph, into, entry);
    return;
  }
  const fn = name.ancestor("parameters", "lambda_parameters")?.parent;
  if (fn) addParameter(graph, into, fn, name);
  else addStored(graph, into, name);
}

function addParameter(graph: Graph, into: Cell, fn: Node, name: Node): void {
  const parameters = parametersOf(fn);
  const parameter = parameters.find((candidate) => candidate.name === name);
  if (!parameter || parameter.kind === "*" || parameter.kind === "**") return;
  const owner = classOf(fn);
  const decorators = decoratorsOf(fn).map((decorator) => decorator.text);
  if (owner && parameter === parameters[0] && !decorators.includes("staticmethod")) {
    into.add({ kind: decorators.includes("classmethod") ? "class" : "instance", node: owner });
  }
  if (parameter.annotation) addTyped(graph, into, parameter.annotation);
  if (parameter.initial) into.include(flowOf(graph, parameter.initial));
  into.include(graph.cell(name, "passed"));
}

/** Adds what an assignment, loop or `with` stores into a target. */
export function addStored(graph: Graph, into: Cell, target: Node): void {
  const { parent } = target;
  if (!parent) return;
  const annotation = parent.type === "assignment" ? parent.field("type") : undefined;
  if (annotation) addTyped(graph, into, annotation);
  const value = parent.type === "named_expression" ? parent.field("value") : assignedTo(target);
  if (value) return into.include(flowOf(graph, value));

  const source = parent.field("right");
  if (source && (parent.type === "for_statement" || parent.type === "for_in_clause")) {
    return into.include(itemsOf(graph, source));
  }
  const subject = parent.type === "as_pattern_target" ? parent.parent?.children[0] : undefined;
  if (subject && target.ancestor("with_item", "except_clause")?.type === "except_clause") {
    for (const type of subject.type === "tuple" ? subject.children : [subject]) addTyped(graph, into, type);
  } else if (subject) {
    into.include(flowOf(graph, subject));
    // A generator that is a context manager gives what it yields.
    flowOf(graph, subject.field("function") ?? subject).each((callee) => {
      if (callee.kind === "function") into.include(resultOf(graph, callee.node, "yield"));
    });
  } else if (/pattern|^tuple$|^list$/.test(parent.type))
    addUnpacked(graph, into, parent, parent.children.indexOf(target));
}

function addUnpacked(graph: Graph, into: Cell, group: Node, position: number): void {
  const whole = graph.cell(group, "stored", (cell) => addStored(graph, cell, group));
  whole.each((value) => {
    if (value.kind === "external") graph.step(into, value, "[]");
    const isRow = value.kind === "literal" && ["tuple", "list", "expression_list"].includes(value.node.type);
    const item = isRow ? value.node.children[position] : undefined;
    if (item) into.include(flowOf(graph, item));
  });
}

/** Adds an instance of each class that an annotation allows. `suffix` makes it a collection of them. */
export function addTyped(graph: Graph, into: Cell, annotation: Node, suffix = ""): void {
  const node = unwrap(annotation);
  if (node.type === "union_type" || (node.type === "binary_operator" && operatorOf(node) === "|")) {
    for (const option of node.children) addTyped(graph, into, option, suffix);
    return;
  }
  const isGeneric = node.type === "generic_type" || node.type === "subscript";
  const [head = node, ...rest] = isGeneric ? node.children : [node];
  const parameters = rest.flatMap((child) => (child.type === "type_parameter" ? child.children : [child]));
  const quoted = stringOf(head)?.match(/^(?:Optional\[)?([\w.]+)/)?.[1];
  (quoted ? flowOfQuoted(graph, head, quoted) : flowOf(graph, head)).each((type) => {
    if (type.kind === "class" && !suffix) into.add({ kind: "instance", node: type.node });
    if (type.kind !== "external") return;
    if (TRANSPARENT_TYPES.test(type.path)) {
      const options = type.path.endsWith("Union") ? parameters : parameters.slice(0, 1);
      for (const option of options) addTyped(graph, into, option, suffix);
    } else if (COLLECTION_TYPES.test(type.path)) {
      for (const item of parameters.slice(0, 1)) addTyped(graph, into, item, `${suffix}*`);
    } else if (!/^(typing|builtins)\./.test(type.path)) graph.step(into, { path: type.path }, `()${suffix}`);
  });
}

/** A name in a quoted annotation, which is looked up in its module. */
function flowOfQuoted(graph: Graph, string: Node, dotted: string): Cell {
  const [first = "", ...rest] = dotted.split(".");
  const start = graph.cell(string, first, (cell) => addGlobal(graph, cell, graph.moduleOf(string), first));
  return rest.reduce((object, name, index) => {
    const fill = (cell: Cell): void => object.each((value) => addMember(graph, cell, value, name));
    return graph.cell(string, `quoted ${index}`, fill);
  }, start);
}
