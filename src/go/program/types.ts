import { GO_TYPES, SDK_NAME } from "../../spec/go-sdks.ts";
import { type Program, shortPath } from "./program.ts";
import { argumentsOf, memberName, type Node, operatorOf, parametersOf, sidesOf } from "./syntax.ts";

/** A library's name, or the syntax of one of the project's own types or functions. A pointer has its target's type. */
export type Type = string | Node | undefined;

const WRITTEN_OUT = /^((struct|interface|map|slice|array|implicit_length_array|channel|function)_type|func_literal)$/;
const LIKE_FIRST_CHILD =
  /^(pointer_type|generic_type|parenthesized_\w+|slice_expression|literal_element|variadic_argument)$/;

function named(name: string): string {
  return GO_TYPES.find(([, names]) => names.test(name))?.[0] ?? name;
}

/** The static types of expressions, as far as they follow from the project's own source. */
export class Types {
  readonly #program: Program;
  readonly #known = new Map<Node, Type>();

  constructor(program: Program) {
    this.#program = program;
  }

  of(node: Node | undefined): Type {
    if (!node || this.#known.has(node)) return node && this.#known.get(node);
    this.#known.set(node, undefined);
    const type = this.#infer(node);
    this.#known.set(node, type);
    return type;
  }

  /** The library's name for an expression, or "". A member that may be anyone's is "?.Member". */
  nameOf(node: Node | undefined): string {
    const type = this.of(node);
    if (typeof type === "string") return type;
    const isOpen = node?.type === "selector_expression" && (!type || type.type === "method_elem");
    return isOpen ? `?.${memberName(node)}` : "";
  }

  /** What a named type is made of. */
  underlying(type: Type, depth = 0): Type {
    const isNamed = typeof type === "object" && type.type === "type_spec" && depth < 10;
    return isNamed ? this.underlying(this.of(type.field("type")), depth + 1) : type;
  }

  /** The field's name or the method that a selector, or the key of a literal, stands for in the project's own type. */
  membersAt(node: Node): readonly Node[] {
    const isKey = node.type !== "selector_expression";
    const owner = this.of(isKey ? node.ancestor("literal_value") : node.field("operand"));
    const member = this.#member(owner, isKey ? node.text : memberName(node));
    return typeof member === "object" ? member : [];
  }

  /** Whether an identifier is the `Name` of `Tool{Name: name}`. */
  isFieldKey(node: Node): boolean {
    if (node.type !== "identifier" || node.parent?.role !== "key") return false;
    const literal = this.underlying(this.of(node.ancestor("literal_value")));
    return typeof literal !== "object" || literal.type === "struct_type";
  }

  /** Whether a callee is one of the project's own types, or one that is written out. */
  isConversion(callee: Node): boolean {
    const [declaration] = this.#program.declarationsOf(callee);
    return ["type_spec", "type_alias"].includes(declaration?.parent?.type ?? "");
  }

  #infer(node: Node): Type {
    const { type } = node;
    if (WRITTEN_OUT.test(type)) return node;
    if (LIKE_FIRST_CHILD.test(type)) return this.of(node.children[0]);
    switch (type) {
      case "identifier":
      case "type_identifier":
        if (this.isFieldKey(node)) return this.#memberType(this.of(node.ancestor("literal_value")), node.text);
        return this.#variable(node);
      case "qualified_type":
      case "selector_expression": {
        const [left, right] = node.children;
        const path = this.#program.importAt(left);
        if (path === undefined) return this.#memberType(this.of(left), right?.text ?? "");
        if (this.#program.packages.has(path)) return this.#declared(this.#program.declarationsOf(node)[0]);
        return named(`${shortPath(path)}.${right?.text}`);
      }
      case "unary_expression":
        return operatorOf(node) === "<-" ? this.#element(this.of(node.children[0])) : this.of(node.children[0]);
      case "index_expression":
        return this.#element(this.of(node.field("operand")));
      case "type_conversion_expression":
      case "call_expression":
        return this.#result(node, 0);
      case "composite_literal":
      case "type_assertion_expression":
      case "type_instantiation_expression":
        return this.of(node.field("type"));
      case "literal_value":
        if (node.parent?.type === "composite_literal") return this.of(node.parent);
        return this.#element(this.of(node.ancestor("literal_value")));
      default:
        return undefined;
    }
  }

  #variable(name: Node): Type {
    const [declaration] = this.#program.declarationsOf(name);
    if (!declaration) return this.#program.importAt(name) ? undefined : `builtin.${name.text}`;
    const choice = declaration.parent?.role === "alias" ? declaration.parent.parent : undefined;
    const types = choice?.children.find((each) => each.contains(name))?.fields("type") ?? [];
    return types.length === 1 ? this.of(types[0]) : this.#declared(declaration);
  }

  #declared(name: Node | undefined): Type {
    const owner = name?.parent?.type === "expression_list" ? name.parent.parent : name?.parent;
    if (!name || !owner || owner.type === "type_parameter_declaration") return undefined;
    if (["type_spec", "function_declaration", "variadic_parameter_declaration"].includes(owner.type)) return owner;
    if (owner.field("type")) return this.of(owner.field("type"));
    const { targets, values } = sidesOf(owner);
    const [index, [first]] = [targets.indexOf(name), values];
    if (owner.type === "range_clause") {
      const ranged = this.underlying(this.of(first));
      const hasKeys = typeof ranged === "object" && ranged.type !== "channel_type";
      return index === 0 && hasKeys ? this.of(ranged.field("key")) : this.#element(ranged);
    }
    if (index === 0 || values.length > 1) return this.of(values[index]);
    return first?.type === "call_expression" ? this.#result(first, index) : undefined;
  }

  #result(call: Node, index: number): Type {
    const callee = call.field("function") ?? call.field("type");
    const type = this.of(callee);
    if (typeof type === "string") {
      if (/^builtin\.(new|make|append)$/.test(type)) return this.of(argumentsOf(call)[0]);
      return index === 0 ? named(`${type}()`) : undefined;
    }
    const isFunction = type?.type === "function_declaration";
    if (!isFunction && (call.type !== "call_expression" || (callee && this.isConversion(callee)))) return type;
    const signature = this.underlying(type);
    return typeof signature === "object" ? this.of(parametersOf(signature, "result")[index]?.type) : undefined;
  }

  #element(container: Type): Type {
    const type = this.underlying(container);
    if (typeof type !== "object") return type && named(`${type}[]`);
    if (type.type === "function_declaration") return type;
    return this.of(type.field("element") ?? type.field("value") ?? type.field("type"));
  }

  #memberType(owner: Type, name: string): Type {
    const member = this.#member(owner, name);
    if (typeof member !== "object") return member;
    const [first] = member;
    if (first?.type === "field_identifier") return this.of(first.parent?.field("type"));
    return first?.type === "field_declaration" ? this.of(first.field("type")) : first;
  }

  #member(owner: Type, name: string, depth = 0): string | readonly Node[] | undefined {
    if (typeof owner !== "object" || depth > 10)
      return typeof owner === "string" ? named(`${owner}.${name}`) : undefined;
    if (owner.type === "type_spec") {
      const methods = this.#program.methodsOf(owner, name);
      return methods.length > 0 ? methods : this.#member(this.of(owner.field("type")), name, depth + 1);
    }
    if (owner.type !== "struct_type" && owner.type !== "interface_type") return undefined;
    const members = owner.type === "struct_type" ? (owner.children[0]?.children ?? []) : owner.children;
    const own = members.flatMap((each) => each.fields("name")).find(({ text }) => text === name);
    if (own) return [own.parent?.type === "method_elem" ? own.parent : own];
    const embedded = members.filter((each) => !each.field("name"));
    const whole = embedded.find((each) => each.descendants("type_identifier")[0]?.text === name);
    if (whole) return [whole];
    const promoted = embedded.flatMap<string | Node>(
      (each) => this.#member(this.of(each.children[0]), name, depth + 1) ?? [],
    );
    const names = promoted.filter((each) => typeof each === "string");
    const declared = promoted.filter((each) => typeof each === "object");
    // Which library has the member cannot be told, and the SDK's must not be missed.
    return declared.length > 0 ? declared : (names.find((each) => SDK_NAME.test(each)) ?? names[0]);
  }
}
