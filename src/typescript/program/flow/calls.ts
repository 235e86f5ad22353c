import { isRouteFactory } from "../../../spec/npm-frameworks.ts";
import { instrumenterOf } from "../../../spec/npm-sdks.ts";
import { hasRole, HELPER_MODULE, sdkCallResult, sdkInstance } from "../sdk-roles.ts";
import { type CallNode, methodCall } from "../syntax.ts";
import { ts } from "../ts.ts";
import type { Value } from "../values.ts";
import { followBuiltIn, followBuiltInMethod } from "./built-ins.ts";
import type { Cell } from "./cells.ts";
import { followSuperCall, instantiate } from "./classes.ts";
import { follow } from "./expressions.ts";
import { type Flow, REST_POSITIONS } from "./flow.ts";
import { followInterop, loadedSpecifier, moduleCell } from "./modules.ts";

export function followCall(flow: Flow, call: ts.CallExpression): Cell {
  const specifier = loadedSpecifier(call);
  if (specifier) return moduleCell(flow, specifier);
  const passed = argumentsOf(flow, call);
  if (call.expression.kind === ts.SyntaxKind.SuperKeyword) {
    followSuperCall(flow, call, passed);
    return flow.nothing;
  }
  const callees = follow(flow, call.expression);
  const interop = followInterop(flow, call, passed);
  if (interop) return interop;

  const result = flow.cell();
  const method = methodCall(call);
  const receivers = method ? follow(flow, method.receiver) : flow.nothing;
  // An API client may well have a method of its own that is called `call`.
  if (method && /^(bind|call|apply)$/.test(method.name)) flow.callBack(callees, passed, call).flowTo(result);
  if (method?.name === "bind") bind(flow, receivers, passed.slice(1), result);
  else if (method?.name === "call") invoke(flow, receivers, passed.slice(1), call, result);
  else if (method?.name === "apply")
    invoke(flow, receivers, spread(flow, passed[1] ?? flow.nothing, call), call, result);
  else {
    invoke(flow, callees, passed, call, result);
    if (method) followBuiltInMethod(flow, { call, name: method.name, receivers, passed, result });
  }
  // `headers.get(name)` and `readHeader(request, name)` take the name last; `setHeader(name, id)` does not.
  flow.readSessionHeader(call.arguments.at(-1), call, result);
  return result;
}

export function followConstruction(flow: Flow, call: ts.NewExpression): Cell {
  const passed = argumentsOf(flow, call);
  return flow.derive(follow(flow, call.expression), (type, result) => {
    if (type.kind === "class") return instantiate(flow, type.node, passed, call, result);
    const known = sdkInstance(type, call);
    if (known) return flow.put(result, known);
    if (type.kind !== "external") return;
    if (type.module === "global" && type.path === "Proxy") return passed[0]?.flowTo(result);
    flow.put(result, { kind: "object", node: call });
    result.add(flow.pool.extend(type, "()"));
    if (type.module === "global" && type.path === "Set") {
      flow.elementsOf(passed[0] ?? flow.nothing).escapeTo(flow.fieldsOf({ kind: "object", node: call }).elements);
    } else if (type.module === "global" && type.path === "Map") {
      const values = flow.read(flow.elementsOf(passed[0] ?? flow.nothing), "1", call);
      values.escapeTo(flow.fieldsOf({ kind: "object", node: call }).elements);
    }
  });
}

function argumentsOf(flow: Flow, call: CallNode): Cell[] {
  const passed: Cell[] = [];
  for (const argument of call.arguments ?? []) {
    if (ts.isSpreadElement(argument)) passed.push(...spread(flow, follow(flow, argument.expression), argument));
    else passed.push(follow(flow, argument));
  }
  return passed;
}

function spread(flow: Flow, lists: Cell, site: ts.Node): Cell[] {
  return Array.from({ length: REST_POSITIONS }, (_, index) =>
    flow.union([flow.read(lists, String(index), site), flow.read(lists, "[]", site)]),
  );
}

/** What they return stands for their last argument, a handler, a context or a transport. */
const WRAPPING_HELPERS =
  /^(looselyTyped|passingExtra|withExtra|parsingRequest|parsingNotification|keepingCallbacks|notingHostChecks)$/;

/** Yielding what these return gives what their function returns. */
const RUNS_THUNK = /^effect(:Effect\.|\/Effect:)(try|tryPromise|sync|promise)$/;

/** The method of a container of tsyringe, or the decorator, that a callee is. */
export function containerMethodOf(callee: Value): string | undefined {
  const isOfContainer = callee.kind === "external" && callee.module === "tsyringe";
  return isOfContainer ? /^(?:container\.(?:createChildContainer\(\)\.)*)?(\w+)$/.exec(callee.path)?.[1] : undefined;
}

function invoke(flow: Flow, callees: Cell, passed: readonly Cell[], call: ts.CallExpression, result: Cell): void {
  callees.each((callee) => {
    if (callee.kind === "function") return flow.invoke(callee, passed, result, call);
    const known = sdkCallResult(callee, call);
    if (known) return flow.put(result, known);
    // `Injection` says what it gives.
    if (containerMethodOf(callee)?.startsWith("resolve")) return;
    if (callee.kind === "external" && isRouteFactory(callee)) {
      flow.callBack(passed[0], [flow.cell({ kind: "sdk", role: "server", path: "", site: undefined })]);
    }
    if (
      callee.kind === "external" &&
      callee.module.startsWith("effect") &&
      RUNS_THUNK.test(`${callee.module}:${callee.path}`)
    ) {
      const [given = flow.nothing] = passed;
      return flow.callBack(flow.union([given, flow.read(given, "try", call)]), [], call).flowTo(result);
    }
    if (callee.kind === "external" && instrumenterOf(callee)) return passed[0]?.flowTo(result);
    // A helper that takes a server hands it back.
    if (callee.kind === "external" && callee.module === HELPER_MODULE) {
      if (WRAPPING_HELPERS.test(callee.path)) return passed.at(-1)?.flowTo(result);
      passed[0]?.each((value) => hasRole(value, "server", "protocol", "http-handler") && result.add(value));
      if (callee.path === "workerRoute")
        flow.callBack(passed[0], [flow.nothing, flow.cell({ kind: "object", node: call })]);
      if (callee.path === "onEachCopy") flow.callBack(passed[1], passed.slice(0, 1), call);
    }
    if (
      callee.kind !== "external" ||
      (callee.module === "global" && followBuiltIn(flow, callee.path, call, passed, result))
    )
      return;
    result.add(flow.pool.extend(callee, "()"));
  });
}

function bind(flow: Flow, functions: Cell, passed: readonly Cell[], result: Cell): void {
  functions.each((value) => {
    if (value.kind !== "function") return result.add(value);
    flow.invoke(value, passed, flow.cell());
    flow.put(result, { ...value, bound: Math.min(value.bound + passed.length, value.node.parameters.length) });
  });
}
