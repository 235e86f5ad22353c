import { PYPI_CALLER } from "../../spec/effects/pypi.ts";
import type { Analysis } from "../model/analysis.ts";
import { REQUEST_CONTEXT, STANDALONE_CONTEXT } from "../model/sdk-facts.ts";
import { callTaking, nextHolders } from "../model/uses.ts";
import type { Node } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import {
  accessOf,
  assignedTo,
  callOf,
  classOf,
  decoratorsOf,
  functionOf,
  nameOf,
  ownNodes,
  parametersOf,
} from "../program/syntax.ts";
import type { Value } from "../program/values.ts";

const GIVES_PART = /^(get|setdefault|values|items)$/;

/** What the lifespans make, and the expressions through which requests reach it. */
export class LifespanState {
  /** The lifespans and all that they run. */
  readonly setUp: ReadonlySet<Node>;
  readonly expressions: ReadonlySet<Node>;
  readonly #analysis: Analysis;
  readonly #roots: ReadonlySet<Node>;
  readonly #classes: ReadonlySet<Node>;

  constructor(analysis: Analysis, lifespans: readonly Node[]) {
    const { program, model } = analysis;
    this.#analysis = analysis;
    this.setUp = program.reachableFrom(lifespans);
    const made = [...this.setUp]
      .flatMap((fn) => ownNodes(fn, "call"))
      .flatMap((call) => program.valuesOf(call.field("function")));
    const ancestry = made.flatMap((value) => (value.kind === "class" ? program.ancestryOf(value.node) : []));
    this.#classes = new Set(ancestry.flatMap((value) => (value.kind === "class" ? [value.node] : [])));
    this.#roots = new Set(model.members([REQUEST_CONTEXT, STANDALONE_CONTEXT], "lifespan_context"));
    const reached = new Set(this.#roots);
    for (const node of reached)
      for (const next of partsAndHolders(program, node)) if (!model.isTest(next.file)) reached.add(next);
    this.expressions = reached;
  }

  /** The fields of the classes that a lifespan makes, as their bodies give them. */
  get fields(): Node[] {
    return [...this.#classes].flatMap((owner) =>
      owner.descendants("call").filter((call) => functionOf(call) === functionOf(owner)),
    );
  }

  /** False for an object that the module makes and the lifespan only hands out, as all sessions shared that before. */
  isPerSession(holder: Node): boolean {
    const isInSetUp = (node: Node): boolean =>
      this.setUp.has(functionOf(node) ?? node) || this.#classes.has(node.ancestor("class_definition") ?? node);
    const verdictOn = (value: Value): boolean[] => {
      if (value.kind === "instance") return [this.#classes.has(value.node)];
      const site = value.kind === "literal" ? value.node : value.kind === "external" ? value.site : undefined;
      return site && site.type !== "none" ? [isInSetUp(site) || this.#analysis.model.handlersOf(site).length > 0] : [];
    };
    const verdicts = this.#analysis.program.valuesOf(holder).flatMap(verdictOn);
    return verdicts.length === 0 || verdicts.includes(true);
  }

  isReadIn(code: Node): boolean {
    return code.descendants().some((node) => this.expressions.has(node));
  }

  /** The parameters of handlers, and the calls that tell who is calling, that a value is worked out from. */
  callerDataIn(expression: Node): Set<Node> {
    const { program, model } = this.#analysis;
    const found = new Set<Node>();
    const reached = new Set([expression]);
    for (const node of reached) {
      if (this.#roots.has(node)) continue;
      const fn = node.ancestor("parameters", "lambda_parameters")?.parent;
      const callers = fn ? program.callersOf(fn).filter(({ file }) => !model.isTest(file)) : [];
      if (fn && isSelf(node, fn)) continue;
      const isGiven = fn && (callers.length === 0 || model.handlers.some((handler) => handler.fn === fn));
      if (isGiven || (node.type === "call" && program.is(node.field("function"), PYPI_CALLER))) found.add(node);
      const inputs = fn
        ? callers.flatMap((call) => program.argumentFor(call, fn, node.text) ?? [])
        : inputsOf(program, node);
      for (const input of inputs) reached.add(input);
    }
    return found;
  }
}

function isSelf(name: Node, fn: Node): boolean {
  return (
    classOf(fn) !== undefined &&
    parametersOf(fn)[0]?.name === name &&
    !decoratorsOf(fn).some(({ text }) => text === "staticmethod")
  );
}

function inputsOf(program: Program, node: Node): Node[] {
  if (node.type === "identifier") {
    return (program.bindingOf(node)?.definitions ?? []).flatMap((name) => {
      if (name.ancestor("parameters", "lambda_parameters")) return name;
      const holder = name.ancestor(
        "assignment",
        "augmented_assignment",
        "named_expression",
        "for_statement",
        "for_in_clause",
        "as_pattern",
        "block",
      );
      return (
        assignedTo(name) ??
        holder?.field("right") ??
        holder?.field("value") ??
        (holder?.type === "as_pattern" ? holder.children.slice(0, 1) : [])
      );
    });
  }
  const results = node.type === "call" ? program.calleesOf(node).flatMap((fn) => ownNodes(fn, "return_statement")) : [];
  // A function that is given the context may take no more than the state from it.
  const isFollowed =
    results.length > 0 && results.every((result) => program.is(result.children[0], /lifespan_context/));
  return [...(isFollowed ? [] : node.children), ...results];
}

/** The expressions that hold a value next, or a part of it. */
function partsAndHolders(program: Program, node: Node): Node[] {
  const { parent } = node;
  const member = accessOf(node);
  if (member) {
    const methods = methodsOf(program, member);
    const selves = methods
      .flatMap((fn) => parametersOf(fn).slice(0, 1))
      .flatMap(({ name }) => program.bindingOf(name)?.references ?? []);
    const call = callOf(member);
    return [
      ...selves,
      ...(!call ? [member] : GIVES_PART.test(nameOf(member) ?? "") && methods.length === 0 ? [call] : []),
    ];
  }
  if (parent?.type === "subscript" && node.role === "value") return [parent];
  if (node.role === "right" && parent?.type.startsWith("for_"))
    return (
      parent
        .field("left")
        ?.descendants("identifier")
        .flatMap((name) => program.referencesOf(name)) ?? []
    );
  const call = callTaking(node);
  if (call && program.is(call.field("function"), /^typing\.cast$|^builtins\.(getattr|vars)$/)) return [call];
  return nextHolders(program, node) ?? [];
}

/** The methods and properties of the project's own that `x.name` may run. */
function methodsOf(program: Program, member: Node): Node[] {
  const defined = program
    .definitionsOf(member)
    .flatMap(({ parent }) => (parent?.type === "function_definition" ? [parent] : []));
  return [...new Set([...program.functionsOf(member), ...defined])].filter((fn) => classOf(fn));
}
