import { functionsLeadingTo, functionsRunBy, isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { calledParameter, callTaking } from "../program/reach.ts";
import { perProgram } from "../program/remembered.ts";
import {
  type CallNode,
  descendants,
  enclosingFunction,
  type FunctionNode,
  isFunctionNode,
  methodCall,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { RequestPath } from "./request-path.ts";

/** The calls with which code before a server hands a request on: to a transport, or to the next middleware. */
export class Handovers {
  readonly #program: Program;
  readonly #handles: ReadonlySet<ts.Node>;

  constructor(program: Program, handles: readonly ts.CallExpression[]) {
    this.#program = program;
    this.#handles = new Set(handles);
  }

  isOne(node: ts.Node): node is ts.CallExpression {
    return this.#handles.has(node) || isNext(this.#program, node);
  }

  /** Whether some code, or what it calls, may hand a request on. With a path, a request on that path. */
  areIn(code: ts.Node | undefined, path?: RequestPath, seen = new Set<ts.Node>()): boolean {
    if (!code || seen.has(code)) return false;
    seen.add(code);
    const leadsOn = (call: CallNode): boolean =>
      this.isOne(call) || this.#program.calleesOf(call).some((callee) => this.areIn(callee, path, seen));
    return descendants(code, isCall).some((call) => !path?.isDead(call) && leadsOn(call));
  }

  /** Every function of which `areIn` holds. */
  functionsAbove(): Set<FunctionNode> {
    const ownersOf = (nodes: readonly ts.Node[]): FunctionNode[] =>
      nodes.flatMap((node) => enclosingFunction(node) ?? []);
    const found = new Set(ownersOf(this.#program.calls.filter((call) => this.isOne(call))));
    for (const owner of found)
      for (const above of ownersOf([owner, ...this.#program.callersOf(owner)])) found.add(above);
    return found;
  }
}

/** `next()`, where a framework gave `next`. With an argument it reports an error. */
function isNext(program: Program, node: ts.Node): boolean {
  if (!ts.isCallExpression(node) || node.arguments.length > 0) return false;
  return calledParameter(node) !== undefined && program.calleesOf(node).length === 0;
}

/** The functions from which some nodes are reached. A callback counts as part of the function that it is written in. */
export function functionsAround(program: Program, nodes: readonly ts.Node[]): Set<FunctionNode> {
  const leading = functionsLeadingTo(program, nodes);
  for (const owner of leading) {
    const taker = callTaking(owner);
    const outer =
      taker && program.callersOf(owner).length === 0 && takesRequest(owner) === false && enclosingFunction(taker);
    if (outer) for (const more of functionsLeadingTo(program, [taker])) leading.add(more);
  }
  return leading;
}

/** As opposed to the callback of `req.on("end", ...)` or of a scope, which finds the request in the code around it. */
function takesRequest(owner: FunctionNode): boolean {
  return owner.parameters.length > 0;
}

/** Some functions, what they call, and the callbacks that they write and may run before they answer. */
export function codeRunBy(
  program: Program,
  roots: Iterable<FunctionNode>,
  behind: ReadonlySet<FunctionNode>,
): Set<FunctionNode> {
  const reached = functionsRunBy(program, roots);
  for (const owner of reached) {
    const callbacks = descendants(owner.body, isFunctionNode).filter((one) => callTaking(one) && !behind.has(one));
    for (const more of functionsRunBy(program, callbacks)) reached.add(more);
  }
  return reached;
}

/** Whether a framework calls a function only for methods other than POST, as `app.get(path, callback)` has it. */
export function neverSeesPost(program: Program, callback: FunctionNode): boolean {
  const methods = registrationsIn(program).get(callback) ?? [];
  return methods.length > 0 && methods.every((name) => /^(get|delete|options|head)$/.test(name));
}

export function isOnlyForPost(program: Program, callback: FunctionNode): boolean {
  return (
    registrationsIn(program)
      .get(callback)
      ?.every((name) => name === "post") ?? false
  );
}

const registrationsIn = perProgram((program) => {
  const methods = new Map<FunctionNode, string[]>();
  for (const call of program.calls.filter((one) => methodCall(one) && program.calleesOf(one).length === 0)) {
    for (const callback of call.arguments.flatMap((argument) => program.functionsOf(argument)))
      methods.set(callback, [...(methods.get(callback) ?? []), methodCall(call)?.name ?? ""]);
  }
  return methods;
});

/** The routes of an entry point that may get a POST. */
export function routesOf(program: Program, { handles }: { handles: readonly ts.CallExpression[] }): FunctionNode[] {
  const around = [...functionsAround(program, handles)];
  return around.filter((owner) => program.callersOf(owner).length === 0 && !neverSeesPost(program, owner));
}
