import { READING_METHODS } from "../../spec/effects/data.ts";
import { effectIn } from "../../spec/effects/effect.ts";
import { PYPI_OBJECTS } from "../../spec/effects/pypi.ts";
import type { Flow } from "../code/flow.ts";
import { libraryNamesOf } from "../code/library.ts";
import {
  ancestorsOf,
  calledName,
  child,
  childrenAs,
  contains,
  entriesOf,
  isTarget,
  type Node,
  nodesIn,
  ownerOf,
  positionalArguments,
  receiverOf,
  textOf,
  unwrap,
} from "../code/tree.ts";
import type { Dispatch } from "../model/dispatch.ts";
import { effectOf, escapes, isLog, isResponse } from "../model/effects.ts";
import type { SessionIds } from "../model/session-ids.ts";
import { World } from "../model/world.ts";
import type { Caller } from "./caller.ts";

const SETS_STATUS = /^(writeHead|status|sendStatus|code|send_response|send_error|abort|HTTPException)$/;
const HANDSHAKE_PARAMS = /^(protocolVersion|capabilities|clientInfo|name|version|model_config)$/;

/** Code that is not plumbing. It is a check if it may treat callers differently, and else other work. */
export interface Breach {
  readonly node: Node;
  readonly isCheck: boolean;
}

export interface Allowances {
  /** Whether an assignment, or a call that writes, keeps something that a modern request gets in another way. */
  readonly keeps: (write: Node) => boolean;
  /** Whether a function's body is examined apart, or a call to it is how every request is answered. */
  readonly isSettled: (callee: Node, call: Node) => boolean;
  readonly carriesAnswer: (node: Node) => boolean;
}

/**
 * The closed grammar of what a modern request may skip: the session's id, store and record, logs, timers, the reply,
 * and values that are worked out with no effect. None of it may fail for one caller and not for another.
 */
export class Plumbing {
  readonly #dispatch: Dispatch;
  readonly #flow: Flow;
  readonly #ids: SessionIds;
  readonly #caller: Caller;
  readonly #allowed: Allowances;
  readonly #functions = new Map<Node, Breach | undefined>();

  constructor(dispatch: Dispatch, ids: SessionIds, caller: Caller, allowed: Allowances) {
    this.#dispatch = dispatch;
    this.#flow = dispatch.flow;
    this.#ids = ids;
    this.#caller = caller;
    this.#allowed = allowed;
  }

  breachIn(nodes: Iterable<Node>): Breach | undefined {
    for (const node of nodes) {
      const breach = this.breachAt(node);
      if (breach) return breach;
    }
    return undefined;
  }

  /** Judges one node, and not those below it. What a condition decides is judged by whoever knows the other arm. */
  breachAt(node: Node): Breach | undefined {
    if (this.#mayFail(node)) return { node, isCheck: true };
    if (node.kind === "call") return this.#breachOfCall(node);
    if (node.operator === "with") return this.#holdsOnlyLocks(node) ? undefined : { node, isCheck: false };
    if (node.kind === "delete") return this.#breachOfWrite(node, child(node, "value"), []);
    if (node.kind !== "assign") return undefined;
    return this.#breachOfWrite(node, child(node, "target"), childrenAs(node, "value"));
  }

  /** Whether a call may end the request, itself or in a function that it runs. */
  mayEnd(node: Node): boolean {
    const ends = (one: Node): boolean =>
      one.kind === "throw" ||
      (one.kind === "call" && this.#flow.calls.from(one).length === 0 && effectOf(one, this.#flow) === "reply");
    const callees = this.#flow.calls.from(node).map(({ callee }) => callee);
    return ends(node) || [...new World(this.#dispatch, {}).reach(callees)].some(ends);
  }

  #mayFail(node: Node): boolean {
    const caller = this.#caller;
    const { subscriptsThrow } = this.#flow.modules.libraries;
    const isMissing = (value: Node | undefined): boolean => caller.mayBeMissing(value) && !isTestedFirst(value);
    const [target, value] = [child(node, "target"), child(node, "value")];
    switch (node.kind) {
      case "member": {
        const object = child(node, "object");
        const isOptional = /^[\s)]*\?\./.test(node.source.text.slice(object?.end, node.end));
        const isLookedUp = subscriptsThrow && child(node, "key") !== undefined && !isTarget(node);
        return (!isOptional && isMissing(object)) || (isLookedUp && isMissing(node));
      }
      case "assign":
        return target?.kind === "array" && subscriptsThrow
          ? caller.decides(value) && !this.#flow.valuesOf(value).some(({ origin }) => origin.kind === "array")
          : target?.kind === "pattern" && isMissing(value);
      case "loop":
        return node.children.some((part) => part.role !== "body" && part.role !== "target" && caller.decides(part));
      case "case":
        return childrenAs(node, "part").some((guard) => !caller.isRoutine(guard));
      case "compare":
        return Boolean(node.operator?.endsWith("in")) && isMissing(child(node, "right"));
      case "other":
        if (node.operator === "assert") return !caller.isRoutine(child(node, "test") ?? node);
        return subscriptsThrow && node.operator === undefined && node.children.some(isMissing);
      default:
        return false;
    }
  }

  #breachOfCall(call: Node): Breach | undefined {
    const [flow, ids, caller] = [this.#flow, this.#ids, this.#caller];
    const args = childrenAs(call, "argument");
    const check = (isCheck: boolean): Breach | undefined => (isCheck ? { node: call, isCheck } : undefined);
    if (ids.reads.includes(call)) return undefined;
    if (ids.storeAt(call)) return check(caller.decides(args[0]));
    const links = flow.calls.from(call);
    if (links.length > 0) return links.map(({ callee }) => this.#breachOfCallee(callee, call)).find(Boolean);
    const given = args.filter((argument) => caller.decides(argument) && !this.#allowed.carriesAnswer(argument));
    if (ids.sends.includes(call)) return check(given.length > 0 && !this.#allowed.keeps(call));
    switch (effectOf(call, flow)) {
      case "log":
      case "header":
      case "timer":
      case "hand-on":
        return undefined;
      case "reply":
        return check(statusesOf(call).some((status) => given.includes(status)));
      case "pure":
        return check([...given, receiverOf(call)].some((input) => caller.decides(input)) && !this.#isTotal(call));
      case "write":
        return this.#breachOfWrite(
          call,
          /^(assign|setattr)$/.test(calledName(call)) ? args[0] : receiverOf(call),
          args,
        );
      default:
        if (given.length === 0 && args.some(this.#allowed.carriesAnswer)) return undefined;
        return { node: call, isCheck: given.length > 0 };
    }
  }

  #breachOfCallee(callee: Node, call: Node): Breach | undefined {
    const wrapper = childrenAs(callee, "decorator").find((decorator) => !this.#isInert(decorator, callee));
    if (wrapper) return { node: wrapper, isCheck: true };
    if (this.#allowed.isSettled(callee, call)) return undefined;
    if (!this.#functions.has(callee)) {
      this.#functions.set(callee, undefined);
      const nodes = new World(this.#dispatch, {}).within(callee);
      const choice = nodes.find(
        (node) =>
          (node.role === "test" || node.role === "left" || node.parent?.kind === "switch") &&
          this.#caller.decides(node),
      );
      const isGuard = choice !== undefined && !isLog(call, this.#flow) && nodes.some((node) => this.mayEnd(node));
      this.#functions.set(callee, isGuard ? { node: choice, isCheck: true } : this.breachIn(nodes));
    }
    const inner = this.#functions.get(callee);
    return inner && { node: call, isCheck: inner.isCheck };
  }

  /** A decorator that files its function under a method, or whose wrapper is followed in its place. */
  #isInert(decorator: Node, fn: Node): boolean {
    const names = libraryNamesOf(child(decorator, "callee") ?? decorator, this.#flow);
    const { calls } = this.#flow.modules.libraries;
    const isReplaced = this.#flow.functionsOf(child(fn, "target")).some((other) => other !== fn);
    return (
      isReplaced ||
      this.#dispatch.branches.some(({ site }) => site === decorator) ||
      (names.length > 0 && names.every((name) => effectIn(calls, name) === "pure"))
    );
  }

  #breachOfWrite(write: Node, target: Node | undefined, values: readonly Node[]): Breach | undefined {
    const flow = this.#flow;
    const fn = ownerOf(write);
    const holder = write.kind === "call" ? target : child(target, "object");
    const holders = flow.valuesOf(holder);
    if (holders.some((value) => this.#ids.stores.some((store) => store.value === value))) return undefined;
    const isOwn = holders.every(
      ({ origin, isOutside }) => contains(fn, origin) || (!isOutside && fn.name === "constructor"),
    );
    if (isOwn && !escapes(write.kind === "call" ? child(write, "callee") : target, fn)) return undefined;
    const isCheck = values.some((value) => this.#caller.decides(value) && !this.#allowed.carriesAnswer(value));
    const isOfReply = holder && holder.kind !== "self" && isResponse(holder, flow);
    if (isOfReply && holder.name === "headers") return undefined;
    if (isOfReply && /^(status(Code|_code)?|body|type)$/.test(target?.name ?? ""))
      return isCheck ? { node: write, isCheck } : undefined;
    const isLibrarys = libraryNamesOf(holder, flow).some((name) => /\benv(iron)?$/.test(name));
    return !isLibrarys && this.#allowed.keeps(write) ? undefined : { node: write, isCheck: false };
  }

  /** Whether a call with no effect also cannot fail, whatever a caller sends. */
  #isTotal(call: Node): boolean {
    const flow = this.#flow;
    const { total, totalIfPresent, caller } = flow.modules.libraries;
    const classes = flow.valuesOf(child(call, "callee")).filter(({ origin }) => origin.kind === "class");
    if (classes.length > 0) return classes.every(({ origin }) => takesAnything(origin, call));
    const isPresent = !positionalArguments(call).some((argument) => this.#caller.mayBeMissing(argument));
    const isTotal = (name: string): boolean =>
      total.test(name) || caller.test(name) || (isPresent && totalIfPresent.test(name));
    const names = libraryNamesOf(child(call, "callee"), flow);
    if (calledName(call) === "getattr") return positionalArguments(call).length > 2;
    return (
      (names.length > 0 && names.every(isTotal)) ||
      (receiverOf(call) !== undefined && READING_METHODS.has(calledName(call)))
    );
  }

  #holdsOnlyLocks(statement: Node): boolean {
    const managers = statement.children[0]?.children.flatMap(({ children }) => children) ?? [];
    return managers.every((manager) => {
      const names = libraryNamesOf(manager, this.#flow);
      return names.length > 0 && names.every((name) => effectIn(PYPI_OBJECTS, name.replace(/\(\)$/, "")) === "lock");
    });
  }
}

/** The arguments of a reply that may be its status. */
function statusesOf(call: Node): Node[] {
  const positional = positionalArguments(call);
  const named = [call, ...positional].flatMap((holder) =>
    entriesOf(holder).some(({ name }) => name?.startsWith("status"))
      ? holder === call
        ? entriesOf(call).filter(({ name }) => name?.startsWith("status"))
        : [holder]
      : [],
  );
  const isByPosition = !receiverOf(call) && positional[1]?.kind !== "object";
  return [
    ...named,
    ...positional.slice(...(SETS_STATUS.test(calledName(call)) ? [0, 1] : isByPosition ? [1, 2] : [0, 0])),
  ];
}

/** A record with no validator, which asks for nothing but what every handshake has. */
function takesAnything(definition: Node, call: Node): boolean {
  const members = childrenAs(definition, "member");
  const isNarrow = (member: Node): boolean =>
    member.kind === "function"
      ? member.name === "__post_init__" || (child(member, "decorator") !== undefined && member.operator !== "getter")
      : /\b(Literal|pattern|regex|con(str|int)|Annotated)\b/.test(textOf(member));
  const isSpread = childrenAs(call, "argument").some(({ kind }) => kind === "spread");
  const isDemanded = (member: Node): boolean =>
    member.kind === "field" && !child(member, "value") && !HANDSHAKE_PARAMS.test(member.name ?? "");
  return !members.some((member) => isNarrow(member) || (isSpread && isDemanded(member)));
}

/** `if (user) log(user.name)`, or `user && user.name`. */
function isTestedFirst(value: Node | undefined): boolean {
  const text = value && textOf(unwrap(value));
  return (value ? ancestorsOf(value) : []).some((above) => {
    const test = above.operator === "and" ? child(above, "left") : child(above, "test");
    const arm = child(above, above.operator === "and" ? "right" : "consequence");
    const isAffirmed = (node: Node): boolean => textOf(node) === text && node.parent?.kind !== "not";
    return test && arm && value && contains(arm, value) && nodesIn(test).some(isAffirmed);
  });
}
