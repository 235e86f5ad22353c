import { Budget } from "../../analysis/budget.ts";
import { Cell, Solver } from "../../analysis/solver.ts";
import { type CallEffect, effectIn } from "../../spec/effects/effect.ts";
import { GO_CALLS } from "../../spec/effects/go.ts";
import { SDK_NAME } from "../../spec/go-sdks.ts";
import type { Program } from "./program.ts";
import type { Source } from "./source.ts";
import {
  argumentsOf,
  bare,
  callOf,
  functionAround,
  isFunction,
  memberName,
  type Node,
  operatorOf,
  parametersOf,
  sidesOf,
} from "./syntax.ts";
import type { Types } from "./types.ts";

/** These hold whatever their parts hold. So a container, or a struct's literal, stands for all that is in it. */
const WRAPPERS =
  /^((parenthesized|unary|type_assertion|type_conversion|slice|index)_expression|variadic_argument|composite_literal|literal_value|literal_element|keyed_element)$/;
const ASSIGNMENTS =
  /^(short_var_declaration|assignment_statement|var_spec|const_spec|range_clause|receive_statement|type_switch_statement)$/;

export const isWrapper = (node: Node): boolean =>
  WRAPPERS.test(node.type) || (node.type === "binary_expression" && operatorOf(node) === "+");

export const isAssignment = (node: Node): boolean => ASSIGNMENTS.test(node.type);

/**
 * Where values go. A value is the expression that it comes from. Functions are followed from the start, and any other
 * value when it is asked about. All objects of a type share their fields, and all calls of a function its parameters.
 */
export class Flow {
  readonly #program: Program;
  readonly #types: Types;
  readonly #solver: Solver;
  readonly #cells = new Map<Node, Cell<Node>>();
  readonly #results = new Map<Node, Cell<Node>[]>();
  readonly #holders = new Map<Node, Node[]>();
  /** By name, for calls through an interface. */
  readonly #methods = new Map<string, Node[]>();

  constructor(program: Program, types: Types, sources: readonly Source[]) {
    this.#program = program;
    this.#types = types;
    this.#solver = new Solver(new Budget(sources.map(({ root }) => root)));
    for (const method of sources.flatMap(({ root }) => root.children)) {
      const name = method.type === "method_declaration" && method.field("name")?.text;
      if (name) this.#methods.set(name, [...(this.#methods.get(name) ?? []), method]);
    }
    for (const { file, nodes } of sources) {
      this.#solver.budget.chargeTo(file);
      for (const node of nodes) this.#connect(node);
    }
    this.#solver.solve();
  }

  /** Every expression and declared name that may hold this value. */
  holdersOf(value: Node): readonly Node[] {
    this.#cell(value).add(value);
    this.#solver.solve();
    return this.#holders.get(value) ?? [];
  }

  /** Those of these values that an expression may hold. */
  among(values: readonly Node[], holder: Node | undefined): Node[] {
    return values.filter((value) => holder && this.holdersOf(value) && this.#cells.get(holder)?.has(value));
  }

  functionsAt(holder: Node | undefined): Node[] {
    return (holder && this.#cells.get(holder)?.values.filter(isFunction)) ?? [];
  }

  /** The project's own functions that a call may run. */
  calleesOf(call: Node): Node[] {
    return this.functionsAt(call.field("function"));
  }

  callsTo(callee: Node): Node[] {
    return this.holdersOf(callee).flatMap((holder) => callOf(holder) ?? []);
  }

  /** Undefined for the project's own functions, and for a library's that the table does not know. */
  effectOf(call: Node): CallEffect | undefined {
    const callee = call.field("function");
    if (callee && this.#types.isConversion(callee)) return "pure";
    const name = this.#types.nameOf(callee);
    const isToStderr = name.startsWith("fmt.Fprint") && this.#types.nameOf(argumentsOf(call)[0]) === "os.Stderr";
    return isToStderr ? "log" : name ? effectIn(GO_CALLS, name) : undefined;
  }

  #cell(node: Node): Cell<Node> {
    const known = this.#cells.get(node);
    if (known) return known;
    const cell = new Cell<Node>(this.#solver);
    this.#cells.set(node, cell);
    cell.each((value) => this.#holders.get(value)?.push(node) ?? this.#holders.set(value, [node]));
    return cell;
  }

  /** Of a function or of a call. */
  #result(owner: Node, index: number): Cell<Node> {
    if (index === 0 && !isFunction(owner)) return this.#cell(owner);
    const cells = this.#results.get(owner) ?? [];
    this.#results.set(owner, cells);
    return (cells[index] ??= new Cell(this.#solver));
  }

  #pass(from: Node | undefined, to: Node | undefined): void {
    if (from && to) this.#cell(from).flowTo(this.#cell(to));
  }

  /** The variables, fields or methods that an expression names. */
  #placesOf(node: Node): readonly Node[] {
    const declarations = this.#program.declarationsOf(node);
    if (node.type !== "selector_expression" || declarations.length > 0) return declarations;
    const members = this.#types.membersAt(node);
    return members[0]?.type === "method_elem" ? (this.#methods.get(memberName(node)) ?? []) : members;
  }

  #connect(node: Node): void {
    const { type } = node;
    if (isFunction(node)) this.#connectFunction(node);
    else if (type === "call_expression") this.#connectCall(node);
    else if (isWrapper(node))
      for (const part of node.children) this.#pass(part.role === "index" ? undefined : part, node);
    else if (isAssignment(node)) this.#connectAssignment(node);
    else if (type === "return_statement") this.#connectReturn(node);
    else if (this.#types.isFieldKey(node)) {
      for (const field of this.#types.membersAt(node)) this.#pass(node.parent?.parent?.field("value"), field);
    } else if (type === "identifier" || type === "selector_expression") {
      for (const place of this.#placesOf(node)) {
        this.#pass(place, node);
        if (isFunction(place)) this.#pass(node.field("operand"), parametersOf(place, "receiver")[0]?.name);
      }
    }
    if (type === "literal_value") this.#connectPositions(node);
  }

  #connectPositions(literal: Node): void {
    const struct = this.#types.underlying(this.#types.of(literal));
    if (typeof struct !== "object" || struct.type !== "struct_type") return;
    const fields = (struct.children[0]?.children ?? []).flatMap((each) =>
      each.field("name") ? each.fields("name") : each,
    );
    literal.children.forEach(
      (element, index) => element.type === "literal_element" && this.#pass(element, fields[index]),
    );
  }

  #connectFunction(node: Node): void {
    this.#cell(node).add(node);
    if (node.type === "function_declaration") this.#pass(node, node.field("name"));
    parametersOf(node, "result").forEach(
      ({ name }, index) => name && this.#cell(name).flowTo(this.#result(node, index)),
    );
  }

  #connectCall(call: Node): void {
    const [callee, given] = [call.field("function"), argumentsOf(call)];
    if (!callee) return;
    if (this.effectOf(call) === "pure") {
      // What a session tells is not the session.
      const receiver = SDK_NAME.test(this.#types.nameOf(callee)) ? undefined : callee.field("operand");
      for (const part of [receiver, ...given]) this.#pass(part, call);
    }
    this.#cell(callee).each((target) => {
      if (!isFunction(target)) return;
      const parameters = parametersOf(target);
      given.forEach((argument, index) => this.#pass(argument, (parameters[index] ?? parameters.at(-1))?.name));
      parametersOf(target, "result").forEach((_, index) =>
        this.#result(target, index).flowTo(this.#result(call, index)),
      );
    });
  }

  #valueAt(values: readonly Node[], index: number): Cell<Node> | undefined {
    const [only] = values;
    if (values.length === 1 && only?.type === "call_expression") return this.#result(only, index);
    return values[index] && this.#cell(values[index]);
  }

  #connectAssignment(statement: Node): void {
    const { targets, values } = sidesOf(statement);
    targets.forEach((target, index) => {
      let holder = bare(target);
      while (holder.type === "index_expression") holder = bare(holder.children[0] ?? target);
      const value = this.#valueAt(values, statement.type === "range_clause" ? 0 : index);
      for (const place of this.#placesOf(holder)) value?.flowTo(this.#cell(place));
    });
  }

  #connectReturn(statement: Node): void {
    const [owner, values] = [functionAround(statement), statement.children[0]?.children ?? []];
    if (!owner) return;
    parametersOf(owner, "result").forEach((_, index) =>
      this.#valueAt(values, index)?.flowTo(this.#result(owner, index)),
    );
  }
}
