import { accessOf } from "./access.ts";
import type { Flow } from "./flow.ts";
import {
  alternativesOf,
  calledName,
  child,
  childrenAs,
  entriesOf,
  type Node,
  parameterOf,
  positionalArguments,
  receiverOf,
  resultsOf,
} from "./tree.ts";
import { ANY_KEY, type Value } from "./values.ts";

/** One way in which a function gets called. */
export interface Link {
  readonly call: Node;
  readonly callee: Node;
  /** What each parameter is given. Empty where the language or a library calls back. */
  readonly args: readonly Node[];
  readonly isDirect: boolean;
}

const words = (text: string): ReadonlySet<string> => new Set(text.split(" "));
/** Built-ins whose result stands for their last argument, or for their receiver. */
const SAME_AS_ARGUMENT = words(
  "String str freeze structuredClone deepcopy cast resolve run run_until_complete asdict list from __importStar __importDefault __toESM",
);
const SAME_AS_RECEIVER = words(
  "trim strip toString lower toLowerCase bind copy filter slice values catch finally model_dump dict",
);
const CONTAINERS = words("Map Set WeakMap dict set defaultdict OrderedDict SimpleNamespace create");
const VISITS_ITEMS = words("map flatMap forEach filter find some every");
/** These call their first function with the arguments after it. */
const CALLS_LATER = words("submit to_thread run_in_executor run_in_threadpool partial add_task call_soon");
/** Too common to tell anything about the receiver. */
const COMMON_METHODS = words(
  "get set has delete add pop push append send write end json close run on emit read log info warn error debug parse keys values items update start stop call",
);

/** The call graph, which grows with the flow of values. */
export class Calls {
  readonly #flow: Flow;
  readonly #isOpaque: (call: Node) => boolean;
  readonly #from = new Map<Node, Link[]>();
  readonly #to = new Map<Node, Link[]>();

  constructor(flow: Flow, isOpaque: (call: Node) => boolean) {
    this.#flow = flow;
    this.#isOpaque = isOpaque;
  }

  from(call: Node): readonly Link[] {
    return this.#from.get(call) ?? [];
  }

  to(fn: Node): readonly Link[] {
    return this.#to.get(fn) ?? [];
  }

  connect(call: Node): void {
    const flow = this.#flow;
    const callee = child(call, "callee");
    const module = flow.modules.loadedBy(call);
    if (module || !callee) return flow.pass(module, call);
    flow.cell(callee).each((value) => this.#invoke(call, value, childrenAs(call, "argument"), true));
    const receiver = receiverOf(call);
    const access = accessOf(call, flow.modules);
    const name = calledName(call);
    const isBuiltIn = ({ origin, isOutside }: Value): boolean =>
      isOutside || !(origin.kind === "module" || origin.children.some((member) => member.name === name));
    if (access) return flow.connectAccess(call, access, isBuiltIn);
    let isDone = false;
    const once = (): void => {
      if (!isDone) this.#builtIn(call, name, receiver);
      isDone = true;
    };
    if (receiver) flow.cell(receiver).each((value) => isBuiltIn(value) && once());
    else flow.cell(callee).each(({ isOutside }) => isOutside && once());
  }

  /** Where a receiver comes from outside, a method that only one class defines is taken to be the one called. */
  guessMethods(): void {
    const { nodes } = this.#flow;
    const methods = new Map<string | undefined, Node[]>();
    for (const node of nodes) {
      if (node.kind === "function" && node.role === "member")
        methods.set(node.name, [...(methods.get(node.name) ?? []), node]);
    }
    for (const call of nodes) {
      if (call.kind !== "call" || !receiverOf(call) || this.#from.has(call) || COMMON_METHODS.has(calledName(call)))
        continue;
      const [method, other] = methods.get(calledName(call)) ?? [];
      const isImported = this.#flow
        .valuesOf(receiverOf(call))
        .some(({ origin }) => origin.kind === "specifier" || origin.kind === "name");
      if (method && !other && !isImported) this.#link(call, method, childrenAs(call, "argument"), true);
    }
  }

  #invoke(call: Node, value: Value, args: readonly Node[], isDirect: boolean): void {
    const { origin } = value;
    if (value.isOutside) return;
    if (origin.kind === "function") return this.#link(call, origin, args, isDirect);
    if (origin.kind !== "class") return;
    // `super(...)` calls the constructors of the bases, which the instance holds beside its own.
    this.#flow.cell(call).add(value);
    value
      .field("constructor")
      .each((method) => method.origin.kind === "function" && this.#link(call, method.origin, args, isDirect));
    if (origin.children.some(({ name, role }) => role === "member" && name === "constructor")) return;
    // A dataclass, or a model.
    const fields = childrenAs(origin, "member").filter(({ kind }) => kind === "field");
    for (const [index, argument] of args.entries()) {
      if (argument.kind === "entry" || argument.kind === "spread") this.#flow.fill(value, [argument]);
      else this.#flow.cell(argument).flowTo(value.field(fields[index]?.name ?? ANY_KEY));
    }
  }

  #link(call: Node, callee: Node, args: readonly Node[], isDirect: boolean): void {
    if (this.from(call).some((link) => link.callee === callee)) return;
    const flow = this.#flow;
    const link = { call, callee, args, isDirect };
    this.#from.set(call, [...this.from(call), link]);
    this.#to.set(callee, [...this.to(callee), link]);
    for (const parameter of childrenAs(callee, "parameter")) flow.pass(argumentFor(link, parameter), parameter);
    if (this.#isOpaque(call)) return flow.fromOutside(call);
    for (const result of resultsOf(callee).flatMap(alternativesOf)) {
      // `asObject(x)` gives back this caller's `x`, and not every caller's.
      const parameter = parameterOf(result);
      const argument = parameter?.parent === callee ? argumentFor(link, parameter) : undefined;
      flow.pass(argument ?? result, call);
    }
  }

  #builtIn(call: Node, name: string, receiver: Node | undefined): void {
    const flow = this.#flow;
    const args = positionalArguments(call);
    const [first] = args;
    const callBack = (fn: Node | undefined, given: readonly Node[]): void =>
      fn && flow.cell(fn).each((value) => this.#invoke(call, value, given, false));
    if (receiver && first && (VISITS_ITEMS.has(name) || name === "then")) {
      callBack(first, []);
      flow.cell(first).each(({ origin, isOutside }) => {
        const parameter = isOutside ? undefined : child(origin, "parameter");
        if (parameter && name === "then") flow.pass(receiver, parameter);
        else if (parameter) flow.readItems(receiver, flow.cell(parameter));
      });
      if (name === "find") flow.readItems(receiver, flow.cell(call));
      if (name === "filter") flow.pass(receiver, call);
    } else if (receiver && SAME_AS_RECEIVER.has(name) && (!first || name !== "values")) {
      flow.pass(receiver, call);
    } else if (first && SAME_AS_ARGUMENT.has(name)) {
      flow.pass(name === "cast" ? args.at(-1) : first, call);
    } else if (CONTAINERS.has(name) && (name !== "create" || receiver?.name === "Object")) {
      this.#container(call, first);
    } else if (receiver && first && (name === "push" || name === "append" || name === "add")) {
      flow.cell(receiver).each((list) => flow.cell(first).flowTo(list.field(ANY_KEY)));
    } else if (name === "Depends" && first && flow.modules.definitionOf(first).kind === "function") {
      callBack(first, []);
    } else if (CALLS_LATER.has(name)) {
      const [fn, ...given] = name === "run_in_executor" ? args.slice(1) : args;
      callBack(fn, given);
    } else {
      const keyword = (key: string): Node | undefined =>
        child(
          entriesOf(call).find((entry) => entry.name === key),
          "value",
        );
      if (name === "Thread") callBack(keyword("target"), childrenAs(keyword("args"), "item"));
      flow.fromOutside(call);
    }
  }

  #container(call: Node, content: Node | undefined): void {
    const flow = this.#flow;
    const value = flow.madeBy(call);
    flow.cell(call).add(value);
    flow.fill(
      value,
      childrenAs(call, "argument").filter(({ kind }) => kind === "entry" || kind === "spread"),
    );
    if (content?.kind !== "array")
      return content && calledName(call) === "dict" ? flow.copyFields(content, value) : undefined;
    for (const [key, held] of content.children.map(({ children }) => children)) {
      if (held) flow.cell(held).flowTo(value.field(flow.modules.constantOf(key)?.toString() ?? ANY_KEY));
    }
  }
}

/** What a call passes for a parameter, by position or by keyword. */
export function argumentFor({ callee, args }: Link, parameter: Node): Node | undefined {
  const keyword = args.find(({ kind, name }) => kind === "entry" && name === child(parameter, "target")?.name);
  const positional = args.filter(({ kind }) => kind !== "entry")[childrenAs(callee, "parameter").indexOf(parameter)];
  return keyword ? child(keyword, "value") : parameter.operator === "rest" ? undefined : positional;
}
