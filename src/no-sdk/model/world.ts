import { groupBy } from "../../core/group-by.ts";
import { META_KEYS, REVISION } from "../../spec/revision.ts";
import { argumentFor } from "../code/calls.ts";
import {
  calledName,
  child,
  childrenAs,
  type Constant,
  type Node,
  ownerOf,
  parameterOf,
  positionalArguments,
  soleValueOf,
  unwrap,
} from "../code/tree.ts";
import type { Dispatch } from "./dispatch.ts";
import { truthOfSpelling } from "./spelling.ts";

const HTTP_VERBS = new Set(["GET", "POST", "DELETE", "OPTIONS", "PUT", "HEAD", "PATCH"]);
const MAX_DEPTH = 12;

/** What is taken as given about a request. Whatever is left out may be anything. */
export interface Assumptions {
  readonly method?: string;
  readonly isModern?: boolean;
  /** Whether the request is known to be a POST. */
  readonly isPost?: boolean;
  /** Decides tests that nothing else here knows, such as those of the session. */
  readonly decides?: (test: Node) => boolean | undefined;
  /** Calls whose callees are not followed. */
  readonly skips?: (call: Node) => boolean;
}

/** How a piece of code may end: by going on to the next, or only by leaving a switch or loop, or neither. */
type Ending = "next" | "break" | "exit";

/** One kind of request, and what the server's conditions come to for it. */
export class World {
  readonly #dispatch: Dispatch;
  readonly #given: Assumptions;
  readonly #truths = new Map<Node, boolean | undefined>();
  #depth = 0;

  constructor(dispatch: Dispatch, given: Assumptions) {
    this.#dispatch = dispatch;
    this.#given = given;
  }

  /** Undefined where it may go either way. */
  truth(expression: Node | undefined): boolean | undefined {
    if (!expression || this.#depth > MAX_DEPTH) return undefined;
    const node = unwrap(expression);
    if (!this.#truths.has(node)) {
      this.#truths.set(node, undefined);
      this.#depth += 1;
      this.#truths.set(node, this.#given.decides?.(node) ?? this.#evaluate(node));
      this.#depth -= 1;
    }
    return this.#truths.get(node);
  }

  /** All that may run from some starting points. */
  reach(roots: readonly Node[]): Set<Node> {
    const live = new Set<Node>();
    const pending = [...roots];
    const entered = new Set<Node>();
    for (let root = pending.pop(); root; root = pending.pop()) {
      if (entered.has(root)) continue;
      entered.add(root);
      for (const node of this.within(root)) {
        live.add(node);
        if (node.kind === "call") pending.push(...this.#calledBy(node));
      }
    }
    return live;
  }

  /** Those of some nodes that are calls through which one of the targets may run. */
  callsLeadingTo(nodes: Iterable<Node>, targets: readonly Node[]): Set<Node> {
    const edges = [...nodes].flatMap((call) =>
      call.kind === "call" ? this.#calledBy(call).map((callee) => ({ call, callee })) : [],
    );
    const byCallee = groupBy(edges, ({ callee }) => callee);
    const leading = new Set<Node>();
    const owners = new Set(targets.map(ownerOf));
    for (const owner of owners) {
      for (const { call } of byCallee.get(owner) ?? []) {
        leading.add(call);
        owners.add(ownerOf(call));
      }
    }
    return leading;
  }

  /** What may run of one function or statement, without what it calls. */
  within(root: Node): Node[] {
    const live: Node[] = [];
    if (root.kind !== "function") this.#walk(root, live);
    else for (const part of root.children) if (part.role !== "decorator") this.#walk(part, live);
    return live;
  }

  /** What a function may return. A bare `return`, or the end of the body, is undefined. */
  resultsOf(fn: Node): (Node | undefined)[] {
    const body = child(fn, "body");
    if (body?.kind !== "block") return [body];
    const live: Node[] = [];
    const runsOut = this.#walk(body, live) === "next";
    const returned = live.filter(({ kind }) => kind === "return").map((node) => child(node, "value"));
    return runsOut ? [...returned, undefined] : returned;
  }

  #calledBy(call: Node): Node[] {
    const { flow, branches } = this.#dispatch;
    if (this.#given.skips?.(call)) return [];
    const links = flow.calls.from(call);
    const filedUnder = (fn: Node): string[] =>
      branches.filter(({ handlers }) => handlers.includes(fn)).map(({ method }) => method);
    if (links.length === 0) {
      const given = childrenAs(call, "argument").flatMap((argument) =>
        flow.functionsOf(argument.kind === "entry" ? child(argument, "value") : argument),
      );
      return given.filter((fn) => filedUnder(fn).length === 0);
    }
    // `(isModern ? serveNew : serveOld)(message)`
    const choice = unwrap(child(call, "callee") ?? call);
    const holds = this.truth(child(choice, "test"));
    if (holds !== undefined) return flow.functionsOf(child(choice, holds ? "consequence" : "else"));
    const callees = links.map(({ callee }) => callee);
    const { method } = this.#given;
    const isTableCall = new Set(callees.flatMap(filedUnder)).size > 1 && callees.length > 1;
    if (!isTableCall || method === undefined) return callees;
    return callees.filter((fn) => filedUnder(fn).length === 0 || filedUnder(fn).includes(method));
  }

  #walk(node: Node | undefined, live: Node[]): Ending {
    if (!node) return "next";
    live.push(node);
    const [first, second] = node.children;
    switch (node.kind) {
      case "function":
      case "class":
        return "next";
      case "block":
      case "module":
      case "case":
        for (const part of node.children) {
          const ending = this.#walk(part, live);
          if (ending !== "next") return ending;
        }
        return "next";
      case "if":
      case "conditional": {
        const test = child(node, "test");
        this.#walk(test, live);
        const holds = this.truth(test);
        const arms = [
          ...(holds === false ? [] : [child(node, "consequence")]),
          ...(holds ? [] : [child(node, "else")]),
        ];
        return mildest(arms.map((arm) => this.#walk(arm, live)));
      }
      case "logical":
        this.#walk(first, live);
        if (this.truth(first) !== (node.operator === "or")) this.#walk(second, live);
        return "next";
      case "switch":
        return this.#walkSwitch(node, live);
      default: {
        const endings = node.children.map((part) => this.#walk(part, live));
        if (node.kind === "return" || node.kind === "throw" || node.kind === "continue") return "exit";
        if (node.kind === "break") return "break";
        if (node.operator === "with" || node.operator === "catch") return endings.at(-1) ?? "next";
        const counts = (_: Ending, index: number): boolean => index === 0 || node.children[index]?.operator === "catch";
        return node.operator === "try" ? mildest(endings.filter(counts)) : "next";
      }
    }
  }

  #walkSwitch(node: Node, live: Node[]): Ending {
    const subject = child(node, "value");
    this.#walk(subject, live);
    const cases = childrenAs(node, "case");
    const isMatch = (label: Node): boolean | undefined => this.#given.decides?.(label) ?? this.#equals(subject, label);
    const labelled = cases.map((one) => some(childrenAs(one, "label").map(isMatch)));
    // A case with a guard may still be passed by.
    const matches = labelled.map((match, index) => (match && child(cases[index], "part") ? undefined : match));
    const isDefault = (one: Node): boolean => !child(one, "label") && !matches.includes(true);
    const isTotal = matches.includes(true) || cases.some((one) => isDefault(one) && !child(one, "part"));
    const endings: Ending[] = isTotal ? [] : ["next"];
    let fallsIn = false;
    for (const [index, one] of cases.entries()) {
      if (!fallsIn && matches[index] === false && !isDefault(one)) continue;
      const ending = this.#walk(one, live);
      fallsIn = ending === "next" && one.operator === "falls-through" && one !== cases.at(-1);
      if (!fallsIn) endings.push(ending);
    }
    return mildest(endings) === "exit" ? "exit" : "next";
  }

  #evaluate(node: Node): boolean | undefined {
    const { flow } = this.#dispatch;
    const { isModern, method } = this.#given;
    const [first, second] = node.children;
    const access = flow.accessOf(node);
    const spelt = method === undefined ? undefined : truthOfSpelling(node, method, this.#dispatch);
    if (spelt !== undefined) return spelt;
    if (isModernKey(access?.name) || this.#holdsModernKey(node))
      return node.operator === "not in" ? negate(isModern) : isModern;
    // A 2025 request may have `_meta` too.
    if (access?.name === "_meta" && isModern && this.#dispatch.isParams(access.object))
      return node.operator !== "not in";
    if (access?.kind === "test") {
      const items = flow.modules.itemsOf(access.object);
      const found = items && some(items.map((item) => this.#equals(access.key, item)));
      return node.operator === "not in" ? negate(found) : found;
    }
    switch (node.kind) {
      case "not":
        return negate(this.truth(first));
      case "logical": {
        const sides = [this.truth(first), this.truth(second)];
        return node.operator === "or" ? some(sides) : negate(some(sides.map(negate)));
      }
      case "conditional": {
        const holds = this.truth(child(node, "test"));
        return holds === undefined ? undefined : this.#truthOfResult(child(node, holds ? "consequence" : "else"));
      }
      case "compare": {
        const equal = this.#equals(first, second) ?? this.#equals(second, first);
        return node.operator === "!=" ? negate(equal) : equal;
      }
      case "other": {
        // `version >= "2026-07-28"`
        const isOfRevision = second && flow.modules.constantOf(second) === REVISION;
        const operator = isOfRevision ? node.source.text.slice(first?.end, second.start).trim() : undefined;
        return operator === ">=" ? isModern : operator === "<" ? negate(isModern) : undefined;
      }
      case "name": {
        const parameter = parameterOf(node);
        const links = parameter?.parent ? flow.calls.to(parameter.parent) : [];
        return parameter
          ? agreed(links.map((link) => this.truth(argumentFor(link, parameter))))
          : this.truth(soleValueOf(node.variable));
      }
      case "call":
        return this.#truthOfCall(node);
      default:
        return undefined;
    }
  }

  #truthOfCall(call: Node): boolean | undefined {
    const [argument, type] = positionalArguments(call);
    const name = calledName(call);
    if (name === "Boolean" || name === "bool" || (name === "isinstance" && type?.name === "str"))
      return this.truth(argument);
    const links = this.#dispatch.flow.calls.from(call);
    const results = links.flatMap(({ callee, isDirect }) => (isDirect ? this.resultsOf(callee) : [call]));
    // A function that always returns a constant tells nothing about the request.
    const isFixed =
      links[0] &&
      results.length === anyRequest(this.#dispatch).resultsOf(links[0].callee).length &&
      results.every((result) => !result || result.kind === "literal");
    return isFixed ? undefined : agreed(results.map((result) => this.#truthOfResult(result)));
  }

  #truthOfResult(result: Node | undefined): boolean | undefined {
    if (!result || result.kind === "literal") return Boolean(result?.value);
    return result.kind === "object" && result.children.length > 0 ? true : this.truth(result);
  }

  #equals(subject: Node | undefined, other: Node | undefined): boolean | undefined {
    const { flow, isMethod } = this.#dispatch;
    const { method, isModern, isPost } = this.#given;
    const constant: Constant | undefined =
      other?.kind === "entry" ? flow.modules.keyOf(other) : flow.modules.constantOf(other);
    if (!subject || constant === undefined) return undefined;
    if (typeof constant === "string" && HTTP_VERBS.has(constant)) return isPost ? constant === "POST" : undefined;
    if (isMethod(subject)) return method === undefined ? undefined : method === constant;
    if (constant === REVISION && flow.modules.constantOf(subject) === undefined) return isModern;
    if (subject.operator === "typeof" && (constant === "string" || constant === "undefined")) {
      const isPresent = this.#presence(subject.children[0]);
      return constant === "string" ? isPresent : negate(isPresent);
    }
    if (constant === true || constant === false) return constant ? this.truth(subject) : negate(this.truth(subject));
    return constant === null ? negate(this.#presence(subject)) : undefined;
  }

  /** Whether a value is there. For the version and the session, that is the same as its truth. */
  #presence(node: Node | undefined): boolean | undefined {
    return node && ["not", "compare"].includes(unwrap(node).kind) ? undefined : this.truth(node);
  }

  #holdsModernKey(node: Node): boolean {
    const values = this.#dispatch.flow.valuesOf(node);
    return node.kind === "name" && values.length > 0 && values.every(({ key }) => isModernKey(key));
  }
}

const unassuming = new WeakMap<Dispatch, World>();

/** There is one for each dispatcher, so that what it remembers ends the descent into a recursive function. */
function anyRequest(dispatch: Dispatch): World {
  const world = unassuming.get(dispatch) ?? new World(dispatch, {});
  unassuming.set(dispatch, world);
  return world;
}

/** Only a modern request has these. */
function isModernKey(key: string | undefined): boolean {
  return key === META_KEYS.protocolVersion || key?.toLowerCase() === "mcp-method";
}

function negate(truth: boolean | undefined): boolean | undefined {
  return truth === undefined ? undefined : !truth;
}

function some(truths: readonly (boolean | undefined)[]): boolean | undefined {
  return truths.includes(true) || (truths.includes(undefined) ? undefined : false);
}

function agreed(truths: readonly (boolean | undefined)[]): boolean | undefined {
  return new Set(truths).size === 1 ? truths[0] : undefined;
}

function mildest(endings: readonly Ending[]): Ending {
  return endings.includes("next") ? "next" : endings.includes("break") ? "break" : "exit";
}
