import { kindOfCall } from "../model/effects/call-kinds.ts";
import { dependsOn } from "../program/reach.ts";
import { type Entry, mayBe } from "../model/entries.ts";
import { isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { bindingOf } from "../program/scopes.ts";
import {
  type CallNode,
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
import { holdsSessionId, sessionStores } from "../model/session-code.ts";

const LISTENS = /^(on|once|addEventListener)$/;
const RUNS_CALLBACK = /^(forEach|map|catch|finally|then|setInterval|setTimeout)$/;

/** Tells the code that only keeps, finds, logs and closes an entry point's sessions, which nobody misses without them. */
export class Plumbing {
  readonly stores: ReadonlySet<Value>;
  readonly #program: Program;
  readonly #entry: Entry;
  readonly #entered = new Set<FunctionNode>();

  constructor(program: Program, entry: Entry) {
    this.#program = program;
    this.#entry = entry;
    this.stores = sessionStores(program, entry);
  }

  isStore(node: ts.Node): boolean {
    return this.#program.valuesOf(node).some((value) => this.stores.has(value));
  }

  /** Whether all that a piece of code does is plumbing. Only inside a function that goes as a whole may it return. */
  covers(node: ts.Node, mayJump = false): boolean {
    if (isFunctionNode(node)) return true;
    if (ts.isReturnStatement(node) && !mayJump) return false;
    if (ts.isThrowStatement(node) || ts.isPostfixUnaryExpression(node)) return false;
    if (isAssignment(node)) {
      const { left, right } = node;
      const isHook =
        isAccess(left) &&
        /^on(close|error)$/.test(memberName(left) ?? "") &&
        mayBe(this.#program, left.expression, this.#entry.node);
      return isHook ? this.coversCallback(right) : this.#isSessionData(left) && this.covers(right);
    }
    if (ts.isDeleteExpression(node)) return this.#isSessionData(node.expression);
    if (isCall(node) && !this.#coversCall(node)) return false;
    return !ts.forEachChild(node, (child) => !this.covers(child, mayJump));
  }

  coversCallback(callback: ts.Node): boolean {
    const functions = isFunctionNode(callback) ? [callback] : this.#program.functionsOf(callback);
    if (functions.length === 0)
      return this.#program.externalsOf(callback).some(({ path }) => /^console\.|randomUUID$|^v4$/.test(path));
    return functions.every((owner) => this.#entered.has(owner) || this.#enter(owner));
  }

  #enter(owner: FunctionNode): boolean {
    this.#entered.add(owner);
    const isCovered = this.covers(owner.body, true);
    this.#entered.delete(owner);
    return isCovered;
  }

  /** A store, something found in one, or a local variable for the id or the transport. */
  #isSessionData(target: ts.Expression): boolean {
    const node = unwrap(target);
    const program = this.#program;
    if (bindingOf(node)) return holdsSessionId(program, this.#entry, node) || mayBe(program, node, this.#entry.node);
    return dependsOn(isAccess(node) ? node.expression : node, (part) => this.isStore(part));
  }

  #coversCall(call: CallNode): boolean {
    const program = this.#program;
    const method = methodCall(call);
    const name = method?.name ?? call.expression.getText();
    const callbacks = call.arguments?.filter((argument) => program.functionsOf(argument).length > 0) ?? [];
    const isCloseListener =
      LISTENS.test(name) && /^(close|finish)$/.test(String(program.constantOf(call.arguments?.[0] ?? call)));
    if (isCloseListener || (RUNS_CALLBACK.test(name) && callbacks.length > 0))
      return callbacks.every((callback) => this.coversCallback(callback));
    if (method && this.isStore(method.receiver)) return true;
    if (
      name === "unref" ||
      (name === "close" && program.sdkMembersOf(call.expression, "transport", "server", "protocol").length > 0)
    )
      return true;
    const kind = kindOfCall(program, call);
    if (kind === "own") return program.calleesOf(call).every((callee) => this.coversCallback(callee));
    if (kind === "log") return true;
    // `res.json(...)` and `app.get(...)` are named like reads, but are there for their effect.
    const isBuiltIn = program.externalsOf(call.expression).some(({ module }) => module === "global");
    if (!isBuiltIn && !isOperand(call)) return false;
    return kind === "read" || (kind === "pure" && !/^(push|add|set|delete|clear|splice|shift|pop)$/.test(name));
  }
}

/** Whether the code around a call goes on with its result, and does not just drop or return it. */
function isOperand(call: CallNode): boolean {
  let node: ts.Expression = outermost(call);
  while (ts.isAwaitExpression(node.parent) || ts.isVoidExpression(node.parent)) node = outermost(node.parent);
  const { parent } = node;
  return !ts.isExpressionStatement(parent) && !ts.isReturnStatement(parent) && !ts.isArrowFunction(parent);
}
