import { kindOfCall } from "../model/effects/call-kinds.ts";
import { KEEPS_ENTRIES, NEVER_THROWS } from "../../spec/effects/npm.ts";
import { isPartOfRequest } from "../model/caller.ts";
import { effectOf, isActingTemplate, mayRunLibrary } from "../model/effects/library-calls.ts";
import type { Frame } from "../program/frames.ts";
import type { Entry } from "../model/entries.ts";
import { writesIn } from "../model/effects/writes.ts";
import { meaningOf } from "../model/meaning.ts";
import { SessionValues } from "../model/session-values.ts";
import { isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { dependsOn, runToRead } from "../program/reach.ts";
import { bindingOf, isWritten } from "../program/scopes.ts";
import {
  type CallNode,
  contains,
  descendants,
  enclosingFunction,
  type FunctionNode,
  isAccess,
  isAssignment,
  isFunctionNode,
  memberName,
  methodCall,
  outermost,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Value } from "../program/values.ts";
import { Harmless } from "./harmless.ts";

const LISTENS = /^(on|once|addEventListener)$/;
const RUNS_CALLBACK = /^(forEach|map|filter|some|every|find|catch|finally|then|setInterval|setTimeout)$/;
const OF_MAPS = /^(get|set|has|add|delete|clear|keys|values|entries|hasOwnProperty)$/;

/** What the one who asks knows of a piece of code, beyond the grammar. */
export interface Leeway {
  /** Code that needs no judging, because it never runs or because it runs in both cases. */
  readonly isExcused: (node: ts.Node, frame: Frame | undefined) => boolean;
  /** A call, a write or a jump that is in order here. */
  readonly allows: (node: ts.Node, frame: Frame | undefined) => boolean;
  /** A test that the grammar lets pass, and that decides too much all the same. */
  readonly forbids?: (node: ts.Node) => ts.Node | undefined;
  /** Whether a function is part of the route, so that a stray in it is blamed, and not the call. */
  readonly isOfRoute?: (callee: FunctionNode) => boolean;
}

const NO_LEEWAY: Leeway = { isExcused: () => false, allows: () => false };

/** Where the walk stands: in which calls, and whether a whole function is being judged, so that it may return. */
interface Place {
  readonly frame: Frame | undefined;
  readonly whole: FunctionNode | undefined;
  /** Inside a logger of the project's own, whose calls and writes are proved already. */
  readonly isLogger: boolean;
}

const OUTSIDE: Place = { frame: undefined, whole: undefined, isLogger: false };

/**
 * The closed grammar of code that only keeps, finds, logs and closes an entry point's sessions, which nobody misses
 * without them. Whatever it does not list is a stray: a reply, a `throw`, any other call or write.
 */
export class Plumbing {
  readonly sessions: SessionValues;
  readonly harmless: Harmless;
  readonly #program: Program;
  readonly #leeway: Leeway;
  readonly #entered = new Set<FunctionNode>();

  constructor(program: Program, entry: Entry, leeway: Leeway = NO_LEEWAY) {
    this.#program = program;
    this.#leeway = leeway;
    this.sessions = new SessionValues(program, entry);
    this.harmless = new Harmless(program, this.sessions);
  }

  get stores(): ReadonlySet<Value> {
    return this.sessions.stores;
  }

  isStore(node: ts.Node): boolean {
    return this.sessions.isStore(node);
  }

  covers(node: ts.Node): boolean {
    return !this.strayIn(node);
  }

  coversCallback(callback: ts.Node): boolean {
    return !this.strayInCallback(callback);
  }

  /** The first part of some code that is no plumbing. */
  strayIn(node: ts.Node, place: Place = OUTSIDE): ts.Node | undefined {
    if (isFunctionNode(node) || ts.isTypeNode(node) || this.#leeway.isExcused(node, place.frame)) return undefined;
    if (isCall(node) && this.#program.calleesOf(node).length === 0 && this.sessions.isKey(node)) return undefined;
    return this.#strayAt(node, place) ?? ts.forEachChild(node, (child) => this.strayIn(child, place));
  }

  strayInCallback(callback: ts.Node, place: Place = OUTSIDE): ts.Node | undefined {
    const program = this.#program;
    const functions = isFunctionNode(callback) ? [callback] : program.functionsOf(callback);
    if (functions.length > 0) return firstOf(functions, (owner) => this.#enter(owner, place));
    const externals = program.externalsOf(callback);
    const isKnown =
      externals.length > 0 &&
      externals.every((one) => effectOf(one) === "log" || NEVER_THROWS.test(`${one.module}:${one.path}`));
    return isKnown || unwrap(callback as ts.Expression).getText() === "undefined" ? undefined : callback;
  }

  #enter(owner: FunctionNode, place: Place): ts.Node | undefined {
    if (this.#entered.has(owner)) return undefined;
    this.#entered.add(owner);
    const stray = firstOf([...owner.parameters, owner.body], (part) => this.strayIn(part, { ...place, whole: owner }));
    this.#entered.delete(owner);
    return stray;
  }

  #strayAt(node: ts.Node, place: Place): ts.Node | undefined {
    if (this.#leeway.allows(node, place.frame)) return undefined;
    if (
      ts.isThrowStatement(node) ||
      isActingTemplate(this.#program, node) ||
      (ts.isReturnStatement(node) && !place.whole)
    )
      return node;
    const target = targetOf(node);
    if (target) return this.#strayInWrite(node, target, place);
    if (!this.harmless.isSafeRead(node, place.frame)) return node;
    if (runToRead(this.#program, node).some((owner) => this.#enter(owner, place))) return node;
    if (isCall(node)) return this.#strayInCall(node, place);
    return this.#choiceOfSessions(node, place.frame) ?? this.#leeway.forbids?.(node);
  }

  /** `if (isKnown(req)) sessions.set(...)` decides who has a session, and so who is served. */
  #choiceOfSessions(node: ts.Node, frame?: Frame): ts.Node | undefined {
    const { test, branches = [] } = choiceAt(node) ?? {};
    if (!test || !this.harmless.tellsOfCaller(test, frame)) return undefined;
    const isLeft = (part: ts.Node): boolean => ts.isReturnStatement(part) && this.#keepsSessionsAfter(node);
    const decides = (part: ts.Node): part is ts.Node =>
      (this.changesSessions(part) || isLeft(part)) && !this.#leeway.isExcused(part, frame) && !this.#caches(part, test);
    return branches.some((branch) => descendants(branch, decides).length > 0) ? test : undefined;
  }

  /** `if (token) tokens.set(id, token)`, in a map that holds no transport, only leaves out what is not there. */
  #caches(node: ts.Node, test: ts.Expression): boolean {
    const program = this.#program;
    const owner = enclosingFunction(node);
    const { target, stored } = (owner && writesIn(program, owner).find((write) => write.node === node)) ?? {};
    if (!target || !stored || this.sessions.isDirectory(target)) return false;
    return meaningOf(program, stored) === meaningOf(program, test);
  }

  #keepsSessionsAfter(statement: ts.Node): boolean {
    const isLater = (part: ts.Node): part is ts.Node => part.pos >= statement.end && this.changesSessions(part);
    return descendants(enclosingFunction(statement) ?? statement, isLater).length > 0;
  }

  /** Files a session, takes one out, or closes it. */
  changesSessions(node: ts.Node): boolean {
    const { sessions } = this;
    const target = targetOf(node);
    if (target) return isAccess(target) && sessions.isStore(target.expression);
    const { receiver, name = "" } = (isCall(node) && methodCall(node)) || {};
    if (!receiver) return false;
    return name === "close"
      ? sessions.isTransport(receiver)
      : /^(set|delete)$/.test(name) && sessions.isStore(receiver);
  }

  #strayInWrite(write: ts.Node, target: ts.Expression, place: Place): ts.Node | undefined {
    const { sessions } = this;
    const holder = isAccess(target) ? target.expression : undefined;
    if (holder && isAssignment(write) && sessions.isTransport(holder))
      return /^on(close|error)$/.test(memberName(target) ?? "") ? this.strayInCallback(write.right, place) : write;
    const isOfSession = holder
      ? dependsOn(holder, (part) => sessions.isStore(part) || sessions.isRecord(part))
      : sessions.isAny(target) || this.#isLocalServer(target);
    return isOfSession || place.isLogger || this.#isScratch(holder ?? target, place, !holder) ? undefined : write;
  }

  /** `server = session.server`, in a variable of the route. */
  #isLocalServer(target: ts.Expression): boolean {
    const declaration = bindingOf(target)?.declaration;
    const isLocal = !!declaration && enclosingFunction(declaration) === enclosingFunction(target);
    return isLocal && this.#program.sdkValuesOf(target, "server", "protocol").length > 0;
  }

  /** A variable of the function that is being judged, or an object that it has just made. */
  #isScratch(target: ts.Expression, { whole }: Place, isVariable: boolean): boolean {
    const declaration = bindingOf(unwrap(target))?.declaration;
    const isOfLoop = declaration && ts.isForStatement(declaration.parent.parent);
    if (!declaration || !(isOfLoop || (whole && contains(whole.body, declaration)))) return false;
    const made = this.#program.resolve(target);
    return isVariable || ts.isObjectLiteralExpression(made) || ts.isArrayLiteralExpression(made);
  }

  #strayInCall(call: CallNode, place: Place): ts.Node | undefined {
    const program = this.#program;
    const { receiver, name = call.expression.getText() } = methodCall(call) ?? {};
    const callbacks = call.arguments?.filter((argument) => program.functionsOf(argument).length > 0) ?? [];
    const callees = program
      .calleesOf(call)
      .filter((one) => !callbacks.some((given) => program.functionsOf(given).includes(one)));
    const kind = kindOfCall(program, call);
    if (callees.length > 0) {
      const isLogger = place.isLogger || kind === "log";
      const frameOf = (callee: FunctionNode): Frame => ({ call, callee, outer: place.frame });
      const stray = firstOf(callees, (callee) => this.#enter(callee, { ...place, isLogger, frame: frameOf(callee) }));
      if (!stray && mayRunLibrary(program, call)) return call;
      return stray && (callees.some((callee) => this.#leeway.isOfRoute?.(callee)) ? stray : call);
    }
    const isCloseListener =
      LISTENS.test(name) && /^(close|finish|error)$/.test(String(program.constantOf(call.arguments?.[0] ?? call)));
    const isOfLanguage =
      program.externalsOf(call.expression).every((one) => one.module === "global" || effectOf(one) !== undefined) ||
      (!!receiver && (this.isStore(receiver) || isPartOfRequest(program, { node: receiver, frame: place.frame })));
    if (isOfLanguage && (isCloseListener || (RUNS_CALLBACK.test(name) && callbacks.length > 0)))
      return firstOf(callbacks, (callback) => this.strayInCallback(callback, place));
    if (callbacks.length > 0) return call;
    if (receiver && this.#isOnSession(call, receiver, name, place)) return undefined;
    if (kind === "log" || place.isLogger) return undefined;
    return this.harmless.isSafeCall(call, place.frame) && !/^(push|add|set|delete|clear|splice|shift|pop)$/.test(name)
      ? undefined
      : call;
  }

  #isOnSession(call: CallNode, receiver: ts.Expression, name: string, place: Place): boolean {
    const program = this.#program;
    if (this.isStore(receiver))
      return (
        OF_MAPS.test(name) && program.externalsOf(call.expression).every(({ module }) => KEEPS_ENTRIES.test(module))
      );
    if (name === "close") return program.sdkMembersOf(call.expression, "transport", "server", "protocol").length > 0;
    const isTimer = program.externalsOf(receiver).some(({ path }) => /^set(Timeout|Interval)\(\)$/.test(path));
    return isTimer || (name === "push" && this.#isScratch(receiver, place, false));
  }
}

/** What an assignment, an update or a `delete` changes. */
export function targetOf(node: ts.Node): ts.Expression | undefined {
  if (isAssignment(node)) return unwrap(node.left);
  if (ts.isDeleteExpression(node)) return unwrap(node.expression);
  const isUnary = ts.isPostfixUnaryExpression(node) || ts.isPrefixUnaryExpression(node);
  return isUnary && isWritten(outermost(node.operand)) ? unwrap(node.operand) : undefined;
}

/** The test of an `if`, a `switch`, a `?` or a logical operator, and the code that it chooses from. */
export function choiceAt(node: ts.Node): { test: ts.Expression; branches: ts.Node[] } | undefined {
  if (ts.isIfStatement(node))
    return { test: node.expression, branches: [node.thenStatement, node.elseStatement ?? []].flat() };
  if (ts.isSwitchStatement(node)) return { test: node.expression, branches: [...node.caseBlock.clauses] };
  if (ts.isConditionalExpression(node)) return { test: node.condition, branches: [node.whenTrue, node.whenFalse] };
  return ts.isBinaryExpression(node) && /^(&&|\|\||\?\?)$/.test(node.operatorToken.getText())
    ? { test: node.left, branches: [node.right] }
    : undefined;
}

export function firstOf<Item, Found>(
  items: Iterable<Item>,
  find: (item: Item) => Found | undefined,
): Found | undefined {
  for (const item of items) {
    const found = find(item);
    if (found) return found;
  }
  return undefined;
}
