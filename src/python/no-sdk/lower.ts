import {
  completeSource,
  createNode,
  type Kind,
  type Node,
  type Slots,
  type Source,
  type Traits,
  type Variable,
} from "../../no-sdk/code/tree.ts";
import type { Module } from "../program/module.ts";
import type { Node as Syntax } from "../program/node.ts";
import type { Binding } from "../program/scopes.ts";
import { classOf, decoratorsOf, operatorOf, stringOf } from "../program/syntax.ts";

const CONSTANTS: Readonly<Record<string, boolean | null>> = { true: true, false: false, none: null };
const COMPARISONS: Readonly<Record<string, string>> = {
  "==": "==",
  is: "==",
  "!=": "!=",
  "is not": "!=",
  in: "in",
  "not in": "not in",
};
const SEQUENCES = new Set(["list", "tuple", "set", "expression_list", "pattern_list", "tuple_pattern", "list_pattern"]);
const COMPOUND: Readonly<Record<string, string>> = {
  try_statement: "try",
  except_clause: "catch",
  with_statement: "with",
  global_statement: "global",
  nonlocal_statement: "global",
  pass_statement: "pass",
  yield: "yield",
  finally_clause: "finally",
};

/** Turns a Python file into the tree that both languages share. */
export function lowerPython(module: Module): Source {
  return new Lowering(module).run();
}

class Lowering {
  readonly #module: Module;
  readonly #source: Source;
  readonly #variables = new Map<Binding, Variable>();
  /** The first parameters of methods. */
  readonly #selves = new Set<Binding | undefined>();

  constructor(module: Module) {
    this.#module = module;
    this.#source = { file: module.file, text: module.text, variables: [], nodes: [] };
  }

  run(): Source {
    const { root } = this.#module;
    return completeSource(this.#make("module", root, { statement: this.#all(root.children) }));
  }

  #make(kind: Kind, at: Pick<Syntax, "start" | "end">, slots?: Slots, traits?: Traits): Node {
    return createNode(this.#source, kind, at, slots, traits);
  }

  #all(nodes: readonly Syntax[] | undefined): (Node | undefined)[] {
    return nodes?.map((node) => this.#lower(node)) ?? [];
  }

  #lower(node: Syntax | undefined): Node | undefined {
    if (!node) return undefined;
    return (
      this.#leaf(node) ??
      this.#expression(node) ??
      this.#statement(node) ??
      this.#make("other", node, { part: this.#all(node.children) }, { operator: COMPOUND[node.type] })
    );
  }

  /** Lowers the fields of a node into the slots that they fill. */
  #slots(node: Syntax, fields: Partial<Record<keyof Slots, string>>): Slots {
    return Object.fromEntries(Object.entries(fields).map(([role, field]) => [role, this.#all(node.fields(field))]));
  }

  #leaf(node: Syntax): Node | undefined {
    const { type, text } = node;
    if (type === "identifier") return this.#name(node);
    if (type in CONSTANTS) return this.#make("literal", node, {}, { value: CONSTANTS[type] });
    if (type === "integer" || type === "float" || (type === "unary_operator" && /^-\d+$/.test(text))) {
      return this.#make("literal", node, {}, { value: Number(text) });
    }
    if (type !== "string" && type !== "concatenated_string") return undefined;
    const fields = node
      .descendants("interpolation")
      .filter((field) => !node.contains(field.ancestor("interpolation") ?? this.#module.root));
    const value =
      stringOf(node) ??
      node
        .descendants("string_content")
        .map((content) => content.text)
        .join("");
    const part = fields.map((field) => this.#lower(field.field("expression")));
    return this.#make(fields.length > 0 ? "template" : "literal", node, { part }, { value });
  }

  #name(node: Syntax): Node {
    const binding = this.#module.scopes.bindings.get(node);
    if (binding && this.#selves.has(binding)) return this.#make("self", node);
    if (binding && !this.#variables.has(binding)) {
      const variable = { name: binding.name, scope: binding.scope.span, definitions: [], reads: [] };
      this.#variables.set(binding, variable);
      // Methods do not see the names of their class's body.
      if (binding.scope.type !== "class_definition") this.#source.variables.push(variable);
    }
    return this.#make("name", node, {}, { name: node.text, variable: binding && this.#variables.get(binding) });
  }

  #expression(node: Syntax): Node | undefined {
    const [first, second] = node.children;
    if (SEQUENCES.has(node.type))
      return this.#make("array", node, { item: this.#all(node.children) }, { operator: node.type });
    switch (node.type) {
      case "attribute":
        return this.#make("member", node, { object: this.#lower(first) }, { name: node.field("attribute")?.text });
      case "subscript":
        return this.#make("member", node, this.#slots(node, { object: "value", key: "subscript" }));
      case "dotted_name":
        return node.children
          .slice(1)
          .reduce(
            (object, { end, text }) => this.#make("member", { start: node.start, end }, { object }, { name: text }),
            this.#lower(first),
          );
      case "call": {
        if (first?.text === "super") return this.#make("self", node);
        const list = second?.type === "argument_list" ? second.children : node.children.slice(1);
        return this.#make("call", node, { callee: this.#lower(first), argument: this.#all(list) });
      }
      case "keyword_argument":
        return this.#make("entry", node, { value: this.#lower(second) }, { name: first?.text });
      case "dictionary":
        return this.#make("object", node, { item: this.#all(node.children) });
      case "pair":
        return this.#make(
          "entry",
          node,
          { key: this.#lower(first), value: this.#lower(second) },
          { name: stringOf(first) },
        );
      case "list_splat":
      case "dictionary_splat":
        return this.#make("spread", node, { value: this.#lower(first) });
      case "parenthesized_expression":
      case "await":
        return this.#make("wrap", node, { value: this.#lower(first) }, { operator: node.type });
      case "list_comprehension":
      case "generator_expression":
        return this.#make(
          "array",
          node,
          { item: this.#lower(first), part: this.#all(node.children.slice(1)) },
          { operator: "comprehension" },
        );
      case "lambda":
        return this.#function(node, node);
      default:
        return this.#operation(node);
    }
  }

  /** A test, a choice or an assignment. */
  #operation(node: Syntax): Node | undefined {
    const [first, second, third] = node.children;
    switch (node.type) {
      case "not_operator":
        return this.#make("not", node, { value: this.#lower(first) });
      case "boolean_operator":
        return this.#make("logical", node, this.#slots(node, { left: "left", right: "right" }), {
          operator: operatorOf(node),
        });
      case "comparison_operator": {
        const operator = third ? undefined : COMPARISONS[operatorOf(node)];
        return operator === undefined
          ? undefined
          : this.#make("compare", node, { left: this.#lower(first), right: this.#lower(second) }, { operator });
      }
      case "conditional_expression":
        return this.#make("conditional", node, {
          consequence: this.#lower(first),
          test: this.#lower(second),
          else: this.#lower(third),
        });
      case "assignment":
      case "augmented_assignment":
        return this.#make("assign", node, this.#slots(node, { target: "left", type: "type", value: "right" }), {
          operator: node.type === "assignment" ? "=" : "+=",
        });
      case "named_expression":
        return this.#make("assign", node, this.#slots(node, { target: "name", value: "value" }), { operator: "=" });
      case "as_pattern":
        return this.#make(
          "assign",
          node,
          { value: this.#lower(first), target: this.#lower(second?.children[0] ?? second) },
          { operator: "=" },
        );
      default:
        return undefined;
    }
  }

  #statement(node: Syntax): Node | undefined {
    const [first] = node.children;
    switch (node.type) {
      case "block":
        return this.#make("block", node, { statement: this.#all(node.children) });
      case "expression_statement":
        return this.#make("statement", node, { value: this.#all(node.children) });
      case "if_statement":
        return this.#branches([node, ...node.fields("alternative")], node.end);
      case "match_statement":
        return this.#make("switch", node, {
          value: this.#lower(node.field("subject")),
          case: this.#all(node.field("body")?.children),
        });
      case "case_clause":
        return this.#case(node);
      case "for_statement":
      case "for_in_clause":
        return this.#make(
          "loop",
          node,
          this.#slots(node, { target: "left", value: "right", body: "body", part: "alternative" }),
        );
      case "while_statement":
        return this.#make("loop", node, this.#slots(node, { part: "condition", body: "body" }));
      case "return_statement":
        return this.#make("return", node, { value: this.#lower(first) });
      case "raise_statement":
        return this.#make("throw", node, { value: this.#lower(first), part: this.#all(node.children.slice(1)) });
      case "assert_statement":
        return this.#make(
          "other",
          node,
          { test: this.#lower(first), part: this.#all(node.children.slice(1)) },
          { operator: "assert" },
        );
      case "break_statement":
        return this.#make("break", node);
      case "continue_statement":
        return this.#make("continue", node);
      case "delete_statement":
        return this.#make("delete", node, { value: this.#lower(first) });
      case "import_statement":
      case "import_from_statement":
        return this.#import(node);
      case "function_definition":
      case "class_definition":
      case "decorated_definition": {
        const definition = node.field("definition") ?? node;
        return definition.type === "class_definition"
          ? this.#class(definition, node)
          : this.#function(definition, node);
      }
      default:
        return undefined;
    }
  }

  /** An `elif` becomes an `if` in the `else` of the one before. */
  #branches([clause, ...rest]: readonly Syntax[], end: number): Node | undefined {
    if (!clause || clause.type === "else_clause") return this.#lower(clause?.field("body"));
    const slots = this.#slots(clause, { test: "condition", consequence: "consequence" });
    return this.#make("if", { start: clause.start, end }, { ...slots, else: this.#branches(rest, end) });
  }

  #case(node: Syntax): Node {
    const pattern = node.children[0]?.children[0];
    const choices = pattern?.type === "union_pattern" ? pattern.children : pattern ? [pattern] : [];
    const labels = choices.filter(({ type, children }) => type !== "dotted_name" || children.length > 1);
    const statement = this.#all(node.field("consequence")?.children);
    return this.#make("case", node, { label: this.#all(labels), part: this.#lower(node.field("guard")), statement });
  }

  #import(node: Syntax): Node {
    const imports = this.#module.imports.filter(({ statement }) => statement === node);
    const item = imports.map(({ item: at, from, name, local, isAliased }) => {
      const value = from ?? (isAliased ? name : local?.text);
      return this.#make(
        "specifier",
        at,
        { target: this.#lower(local) },
        { name: from === undefined ? "*" : name, value },
      );
    });
    const operator = imports[0]?.name === "*" ? "star" : undefined;
    return this.#make("import", node, { item }, { value: imports[0]?.from ?? imports[0]?.name, operator });
  }

  #class(node: Syntax, whole: Syntax): Node {
    const member = node.field("body")?.children.map((statement) => {
      const [assignment] = statement.type === "expression_statement" ? statement.children : [];
      if (assignment?.type !== "assignment") return this.#lower(statement);
      return this.#make("field", statement, this.#slots(assignment, { type: "type", value: "right" }), {
        name: assignment.field("left")?.text,
      });
    });
    const name = node.field("name");
    const slots = {
      decorator: this.#all(decoratorsOf(node)),
      target: this.#lower(name),
      base: this.#all(node.field("superclasses")?.children),
    };
    return this.#make("class", whole, { ...slots, member }, { name: name?.text });
  }

  #function(node: Syntax, whole: Syntax): Node {
    const decorators = node.type === "lambda" ? [] : decoratorsOf(node);
    const has = (name: string): boolean => decorators.some(({ text }) => text === name);
    const parameters = node.field("parameters")?.children ?? [];
    const self = node.type !== "lambda" && classOf(node) && !has("staticmethod") ? parameters[0] : undefined;
    if (self) this.#selves.add(this.#module.scopes.bindings.get(self));
    const slots = {
      decorator: this.#all(decorators),
      part: this.#lower(self),
      parameter: parameters.filter((parameter) => parameter !== self).map((parameter) => this.#parameter(parameter)),
      ...this.#slots(node, { target: "name", type: "return_type", body: "body" }),
    };
    const name = node.field("name")?.text;
    return this.#make("function", whole, slots, {
      name: name === "__init__" ? "constructor" : name,
      operator: has("property") ? "getter" : undefined,
    });
  }

  #parameter(node: Syntax): Node {
    const target = this.#lower(node.descendants("identifier")[0]);
    const operator = /^[*/]/.test(node.text) ? "rest" : undefined;
    return this.#make(
      "parameter",
      node,
      { target, ...this.#slots(node, { type: "type", default: "value" }) },
      { operator },
    );
  }
}
