import { CHECKING_METHODS, READING_METHODS, WRITING_METHODS } from "../../spec/effects/data.ts";
import { effectIn } from "../../spec/effects/effect.ts";
import { PYPI_CALLS, PYPI_OBJECTS, PYPI_VARIES } from "../../spec/effects/pypi.ts";
import { isLogging } from "../model/uses.ts";
import type { Node } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import { isTarget } from "../program/scopes.ts";
import { assignedTo, classOf, functionOf, nameOf, ownNodes, unwrap } from "../program/syntax.ts";

/** Finds what must not happen twice, in code that a 2026-07-28 client's answer runs again. */
export class Effects {
  readonly #program: Program;
  readonly #questions: ReadonlySet<Node>;
  readonly #known = new Map<Node, Node | undefined>();

  constructor(program: Program, questions: ReadonlySet<Node>) {
    this.#program = program;
    this.#questions = questions;
  }

  /** The first effect that a function may have on its way to `point`, or on its way out from there. */
  around(point: Node, fn: Node): Node | undefined {
    for (let node = point; node.parent && node.parent !== fn; node = node.parent) {
      const effect = this.#beside(node, node.parent, fn);
      if (effect) return effect;
    }
    return this.#within(point.field("arguments"), fn);
  }

  #beside(node: Node, parent: Node, fn: Node): Node | undefined {
    const isLoop = /^(for|while)_statement$|comprehension$|^generator_expression$/.test(parent.type);
    const ran = parent.children.flatMap((sibling): Node[] => {
      if (sibling === node && !isLoop) return [];
      if (isLoop || sibling.type === "finally_clause") return [sibling];
      if (sibling.start > node.start) return parent.type === "conditional_expression" ? [sibling] : [];
      // Of the branches that were not taken, only the conditions ran.
      if (parent.type === "if_statement") return sibling.role === "condition" ? [sibling] : sibling.fields("condition");
      if (sibling.type === "case_clause") return sibling.fields("guard");
      return sibling.role === "left" ? [] : [sibling];
    });
    const catchesAll = (clause: Node): boolean => {
      return (
        clause.type === "except_clause" &&
        (!clause.field("value") || /\bBaseException\b/.test(clause.field("value")?.text ?? ""))
      );
    };
    const swallower =
      parent.type === "try_statement" && node.role === "body" ? parent.children.find(catchesAll) : undefined;
    const manager = parent.type === "with_statement" && node.role === "body" ? parent.children[0] : undefined;
    return swallower ?? manager ?? ran.map((part) => this.#within(part, fn, !isLoop)).find(Boolean);
  }

  #within(part: Node | undefined, fn: Node, skipsExits = false): Node | undefined {
    const nodes = part?.descendants("call", "attribute", "subscript", "identifier", "delete_statement", "yield") ?? [];
    return nodes.find(
      (node) =>
        functionOf(node) === fn && !(skipsExits && part && leavesFunction(node, part)) && this.#isEffect(node, fn),
    );
  }

  #isEffect(node: Node, fn: Node): boolean {
    if (node.type === "call") return !this.#questions.has(node) && !this.#isPureCall(node, fn);
    if (node.type === "identifier") {
      const scope = isTarget(node) ? this.#program.bindingOf(node)?.scope : undefined;
      return scope !== undefined && !fn.contains(scope);
    }
    if (node.type !== "attribute" && node.type !== "subscript") return true;
    const isBuilding =
      nameOf(fn) === "__init__" && classOf(fn) !== undefined && node.children[0]?.type === "identifier";
    return isTarget(node) && !isBuilding && !this.#isFresh(node.children[0], fn);
  }

  #isPureCall(call: Node, fn: Node): boolean {
    const program = this.#program;
    const callee = call.field("function");
    if (!callee || isLogging(program, call)) return true;
    const values = program.valuesOf(callee);
    if (values.some(({ kind }) => kind === "function" || kind === "class")) {
      return program.calleesOf(call).every((target) => !this.#effectOf(target));
    }
    const paths = program.pathsOf(callee);
    // The second run would get another time or id, and so ask another question.
    if (paths.some((path) => PYPI_VARIES.test(path))) return false;
    if (paths.length > 0 && paths.every((path) => effectIn(PYPI_CALLS, path) === "pure")) return true;
    const method = callee.type === "attribute" ? (nameOf(callee) ?? "") : "";
    if (WRITING_METHODS.has(method)) return this.#isFresh(callee.field("object"), fn);
    // `client.get(url)` is a request, so an awaited or foreign `get` is not taken for a dictionary's.
    const isData = (path: string): boolean =>
      /^(fast)?mcp\.|^contextvars\./.test(path) || effectIn(PYPI_OBJECTS, path) === "data";
    const reads = READING_METHODS.has(method) || CHECKING_METHODS.has(method);
    return reads && call.parent?.type !== "await" && paths.every(isData);
  }

  #effectOf(fn: Node): Node | undefined {
    if (!this.#known.has(fn)) {
      this.#known.set(fn, undefined);
      this.#known.set(fn, ownNodes(fn, "yield")[0] ?? this.#within(fn.field("body"), fn));
    }
    return this.#known.get(fn);
  }

  /** A local variable that holds only what this run of the function made. */
  #isFresh(object: Node | undefined, fn: Node): boolean {
    const binding = object?.type === "identifier" ? this.#program.bindingOf(object) : undefined;
    const isDisplay = (value: Node | undefined): boolean =>
      value !== undefined && /^(list|dictionary|set)(_comprehension)?$/.test(unwrap(value).type);
    return binding?.scope === fn && binding.definitions.every((name) => isDisplay(assignedTo(name)));
  }
}

/** Whether a node is in a branch of `part` that returns, so that what follows `part` does not run after it. */
function leavesFunction(node: Node, part: Node): boolean {
  for (let block = node.ancestor("block"); block && part.contains(block); block = block.ancestor("block")) {
    if (block.parent?.type === "try_statement") return false;
    const inTry = block.ancestor("try_statement");
    if (block.children.at(-1)?.type === "return_statement" && !(inTry && part.contains(inTry))) return true;
  }
  return false;
}
