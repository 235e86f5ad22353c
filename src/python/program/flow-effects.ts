import { flowOf, insertedInto, resultOf } from "./flow.ts";
import { ancestryOf, classMember, storedOn } from "./flow-members.ts";
import { addStored } from "./flow-names.ts";
import type { Graph } from "./graph.ts";
import type { Module } from "./module.ts";
import type { Node } from "./node.ts";
import { isTarget } from "./scopes.ts";
import { argumentsOf, classOf, decoratorsOf, nameOf, parametersOf, stringOf } from "./syntax.ts";
import type { Cell, Value } from "./values.ts";

/** Library functions that call one of their arguments with those after it, by its position. */
const CALLS_ARGUMENT: ReadonlyMap<string, number> = new Map([
  ["functools.partial", 0],
  ["asyncio.to_thread", 0],
  ["anyio.run", 0],
  ["anyio.to_thread.run_sync", 0],
  ["anyio.create_task_group().start_soon", 0],
]);

/** Wires up what a module pushes elsewhere: arguments into parameters, and values into attributes and containers. */
export function connectEffects(graph: Graph, module: Module): void {
  for (const call of module.nodes("call")) connectCall(graph, call);
  for (const target of module.nodes("attribute", "subscript")) if (isTarget(target)) connectStore(graph, target);
  for (const fn of module.nodes("function_definition")) {
    for (const decorator of decoratorsOf(fn)) connectDecorator(graph, decorator, fn);
    connectOverride(graph, fn);
  }
}

function connectCall(graph: Graph, call: Node): void {
  const callee = call.field("function");
  if (!callee) return;
  const { positional, keywords } = argumentsOf(call);
  for (const [keyword, argument] of keywords) connectYields(graph, call, keyword, argument.field("value"));
  const enter = (value: Value, given: readonly Node[]): void => {
    if (value.kind !== "function") return;
    const callers = graph.callers.get(value.node) ?? new Map<Node, boolean>();
    graph.callers.set(value.node, callers.set(call, value.isBound));
    const parameters = parametersOf(value.node).slice(value.isBound ? 1 : 0);
    for (const [position, { name, kind }] of parameters.entries()) {
      const passed = keywords.get(name.text)?.field("value") ?? (kind === "positional" ? given[position] : undefined);
      if (passed) graph.cell(name, "passed").include(flowOf(graph, passed));
    }
  };
  flowOf(graph, callee).each((value) => {
    enter(value, positional);
    if (value.kind === "class") connectConstruction(graph, value.node, call, (method) => enter(method, positional));
    if (value.kind === "instance") {
      classMember(graph, value.node, "__call__").each((method) => enter(bound(method), positional));
    }
    if (value.kind !== "external") return;
    const position = CALLS_ARGUMENT.get(value.path) ?? -1;
    const target = positional[position];
    if (target) flowOf(graph, target).each((fn) => enter(fn, positional.slice(position + 1)));
    for (const argument of argumentsOf(call).all) {
      const keyword = argument.type === "keyword_argument" ? nameOf(argument) : undefined;
      const types = graph.facts.callbackArguments(value.path, keyword);
      if (types.length > 0) flowOf(graph, argument.field("value") ?? argument).each((fn) => seed(graph, fn, types));
    }
  });

  const [container, [item]] = [callee.field("object"), positional];
  if (container && item && ["append", "add"].includes(nameOf(callee) ?? "")) {
    insert(graph, container, undefined, flowOf(graph, item));
  }
}

/** What a lifespan yields is what handlers find in their context. */
function connectYields(graph: Graph, call: Node, keyword: string, given: Node | undefined): void {
  for (const path of given ? graph.facts.yieldedAs(keyword) : []) {
    const cell = graph.handedBack.get(path) ?? graph.cell(graph, path);
    graph.handedBack.set(path, cell);
    flowOf(graph, call.field("function") ?? call).each((callee) => {
      if (callee.kind === "external" && !graph.facts.callbackArguments(callee.path, keyword)[0]) return;
      flowOf(graph, given ?? call).each(
        (fn) => fn.kind === "function" && cell.include(resultOf(graph, fn.node, "yield")),
      );
    });
  }
}

function bound(method: Value): Value {
  return method.kind === "function" ? { ...method, isBound: true } : method;
}

function connectConstruction(graph: Graph, definition: Node, call: Node, enter: (method: Value) => void): void {
  classMember(graph, definition, "__init__").each((method) => enter(bound(method)));
  const names = graph.moduleOf(definition).scopes.names.get(definition);
  if (!names || names.has("__init__")) return;
  // A dataclass or model stores each argument in the field of that name.
  const fields = [...names.values()].filter(({ definitions }) => definitions[0]?.parent?.field("type"));
  const { positional, keywords } = argumentsOf(call);
  for (const [position, { name }] of fields.entries()) {
    const passed = keywords.get(name)?.field("value") ?? positional[position];
    if (passed) storedOn(graph, definition, name).include(flowOf(graph, passed));
  }
}

function connectDecorator(graph: Graph, decorator: Node, fn: Node): void {
  const decorated: Value = { kind: "function", node: fn, isBound: false };
  flowOf(graph, decorator).each((value) => {
    if (value.kind === "external") seed(graph, decorated, graph.facts.callbackArguments(value.path, undefined));
    const parameter = value.kind === "function" ? parametersOf(value.node)[value.isBound ? 1 : 0] : undefined;
    if (parameter) graph.cell(parameter.name, "passed").add(decorated);
  });
}

function connectOverride(graph: Graph, fn: Node): void {
  const owner = classOf(fn);
  if (!owner) return;
  ancestryOf(graph, owner).each((base) => {
    const types = base.kind === "external" ? graph.facts.overrideArguments(base.path, nameOf(fn) ?? "") : [];
    seed(graph, { kind: "function", node: fn, isBound: true }, types);
  });
}

function seed(graph: Graph, fn: Value, types: readonly (string | undefined)[]): void {
  if (fn.kind !== "function") return;
  const parameters = parametersOf(fn.node).slice(fn.isBound ? 1 : 0);
  for (const [position, { name }] of parameters.entries()) {
    const path = types[position];
    if (path !== undefined) graph.cell(name, "passed").add({ kind: "external", path });
  }
}

function connectStore(graph: Graph, target: Node): void {
  const [object, key] = target.children;
  if (!object || !key) return;
  const stored = graph.cell(target, "stored", (cell) => addStored(graph, cell, target));
  if (target.type === "subscript") return insert(graph, object, stringOf(key), stored);
  flowOf(graph, object).each((owner) => {
    const file = owner.kind === "module" ? owner.file : undefined;
    const node = owner.kind === "instance" || owner.kind === "class" ? owner.node : graph.modules.get(file ?? "")?.root;
    if (node) storedOn(graph, node, key.text).include(stored);
  });
}

function insert(graph: Graph, container: Node, key: string | undefined, items: Cell): void {
  flowOf(graph, container).each((value) => {
    if (value.kind !== "literal" || value.node.type === "none") return;
    insertedInto(graph, value.node, undefined).include(items);
    insertedInto(graph, value.node, key ?? "*").include(items);
  });
}
