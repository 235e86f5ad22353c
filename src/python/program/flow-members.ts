import { flowOf, resultOf } from "./flow.ts";
import { addGlobal, flowOfBinding } from "./flow-names.ts";
import type { Graph } from "./graph.ts";
import { inFolder } from "./layout.ts";
import type { Node } from "./node.ts";
import { argumentsOf, decoratorsOf } from "./syntax.ts";
import type { Cell, Value } from "./values.ts";

/** Adds what `value.name` may be. */
export function addMember(graph: Graph, into: Cell, value: Value, name: string): void {
  switch (value.kind) {
    case "external":
      return graph.step(into, value, `.${name}`);
    case "module": {
      const module = value.file === undefined ? undefined : graph.modules.get(value.file);
      const child = graph.layout.at(inFolder(value.path, name));
      if (child) into.add({ kind: "module", ...child });
      if (module) addGlobal(graph, into, module, name);
      if (module) into.include(storedOn(graph, module.root, name));
      return;
    }
    case "class":
      return into.include(classMember(graph, value.node, name));
    case "instance":
      return into.include(instanceMember(graph, value.node, name));
    case "super":
      return inherited(graph, value.node, name).each((member) => addBound(graph, into, member));
  }
}

/** What assignments anywhere put into this attribute of a class's instances, or of a module. */
export function storedOn(graph: Graph, owner: Node, name: string): Cell {
  return graph.cell(owner, `stored ${name}`);
}

/** The classes that a class names as its bases. */
export function basesOf(graph: Graph, definition: Node): Cell {
  return graph.cell(definition, "bases", (cell) => {
    for (const base of argumentsOf(definition).positional) {
      cell.include(flowOf(graph, base.type === "subscript" ? (base.field("value") ?? base) : base));
    }
  });
}

/** A class and all that it inherits from. */
export function ancestryOf(graph: Graph, definition: Node): Cell {
  return graph.cell(definition, "ancestry", (cell) => {
    cell.add({ kind: "class", node: definition });
    basesOf(graph, definition).each((base) => {
      if (base.kind === "class") cell.include(ancestryOf(graph, base.node));
      else if (base.kind === "external") cell.add(base);
    });
  });
}

function inherited(graph: Graph, definition: Node, name: string): Cell {
  return graph.cell(definition, `inherited ${name}`, (cell) => {
    basesOf(graph, definition).each((base) => {
      if (base.kind === "class") cell.include(classMember(graph, base.node, name));
      else if (base.kind === "external") graph.step(cell, base, `().${name}`);
    });
  });
}

export function classMember(graph: Graph, definition: Node, name: string): Cell {
  return graph.cell(definition, `member ${name}`, (cell) => {
    const binding = graph.moduleOf(definition).scopes.names.get(definition)?.get(name);
    if (!binding) return cell.include(inherited(graph, definition, name));
    flowOfBinding(graph, binding).each((member) => {
      const bindsClass = member.kind === "function" && isDecorated(member.node, /^classmethod$/);
      cell.add(bindsClass ? { ...member, isBound: true } : member);
    });
    cell.include(storedOn(graph, definition, name));
  });
}

function instanceMember(graph: Graph, definition: Node, name: string): Cell {
  return graph.cell(definition, `instance ${name}`, (cell) => {
    classMember(graph, definition, name).each((member) => addBound(graph, cell, member));
    ancestryOf(graph, definition).each((owner) => {
      if (owner.kind === "class") cell.include(storedOn(graph, owner.node, name));
    });
  });
}

function addBound(graph: Graph, into: Cell, member: Value): void {
  if (member.kind !== "function" || isDecorated(member.node, /^staticmethod$/)) into.add(member);
  else if (isDecorated(member.node, /property$/)) into.include(resultOf(graph, member.node, "return_statement"));
  else into.add({ ...member, isBound: true });
}

function isDecorated(fn: Node, pattern: RegExp): boolean {
  return decoratorsOf(fn).some((decorator) => pattern.test(decorator.text));
}
