import { isFunctionNode, memberName, returnedExpressions } from "../syntax.ts";
import { ts } from "../ts.ts";
import type { Cell } from "./cells.ts";
import { isTypeShape } from "./declarations.ts";
import { follow, sessionIdsIn } from "./expressions.ts";
import type { Flow } from "./flow.ts";

interface MethodCall {
  readonly call: ts.CallExpression;
  readonly name: string;
  readonly receivers: Cell;
  readonly passed: readonly Cell[];
  readonly result: Cell;
}

const GIVES_FIRST_ARGUMENT = /^(Object\.(values|entries|freeze|seal)|Array\.from|Promise\.(all|resolve))$/;
const MAKES_TEXT = /^(String|encodeURIComponent|decodeURIComponent)$/;
const STORES = /^(push|unshift|add|set|run|enterWith)$/;
const GIVES_ELEMENT = /^(get|at|pop|shift|find|findLast|getStore)$/;
const GIVES_RECEIVER = /^(values|entries|filter|slice|splice|concat|sort|toSorted|reverse|flat)$/;
const VISITS_ELEMENTS = /^(forEach|map|flatMap|filter|find|findLast|findIndex|some|every)$/;
const OF_COLLECTION = new RegExp(
  [STORES, GIVES_ELEMENT, GIVES_RECEIVER, VISITS_ELEMENTS].map(({ source }) => source).join("|"),
);

/** A call of a global function. False if nothing is known of it. */
export function followBuiltIn(
  flow: Flow,
  path: string,
  call: ts.CallExpression,
  passed: readonly Cell[],
  result: Cell,
): boolean {
  const first = passed[0] ?? flow.nothing;
  if (GIVES_FIRST_ARGUMENT.test(path)) first.flowTo(result);
  else if (MAKES_TEXT.test(path)) sessionIdsIn(flow, [first]).flowTo(result);
  else if (path === "Promise.race") flow.elementsOf(first).flowTo(result);
  else if (path === "Object.create") flow.put(result, { kind: "object", node: call });
  else if (path === "Object.defineProperty") defineProperty(flow, first, call);
  else if (path === "Object.assign") {
    first.flowTo(result);
    first.each((target) =>
      flow
        .union(passed.slice(1))
        .each((source) => flow.membersOf(source) && flow.membersOf(target)?.copy(flow.fieldsOf(source))),
    );
  } else return false;
  return true;
}

/** Compiled code re-exports with `Object.defineProperty(exports, "name", { get: () => other.name })`. */
function defineProperty(flow: Flow, targets: Cell, call: ts.CallExpression): void {
  const [, name, descriptor] = call.arguments;
  if (!name || !ts.isStringLiteralLike(name) || !descriptor || !ts.isObjectLiteralExpression(descriptor)) return;
  for (const member of descriptor.properties) {
    const given = ts.isPropertyAssignment(member) ? member.initializer : member;
    const sources = memberName(member) === "get" && isFunctionNode(given) ? returnedExpressions(given) : [];
    if (memberName(member) === "value" && ts.isExpression(given)) sources.push(given);
    for (const source of sources)
      targets.each((target) => flow.membersOf(target)?.define(name.text, source, follow(flow, source)));
  }
}

/** Promises, and the methods of arrays, maps, sets and async-local stores. */
export function followBuiltInMethod(flow: Flow, method: MethodCall): void {
  const { call, name, receivers, passed, result } = method;
  if (name === "then") return flow.callBack(passed[0], [receivers], call).flowTo(result);
  if (name === "join") return sessionIdsIn(flow, [flow.elementsOf(receivers), ...passed]).flowTo(result);
  if (name === "catch" || name === "finally") return receivers.flowTo(result);
  if (!OF_COLLECTION.test(name)) return;

  const collections = flow.derive(receivers, (value, found) => {
    const isCollection = value.kind === "object" && !isTypeShape(value.node) && !flow.fieldsOf(value).sources.has(name);
    // `Object.values(module)` stands for the module.
    if (isCollection || value.kind === "module") found.add(value);
  });
  if (GIVES_RECEIVER.test(name))
    flow.union(name === "concat" ? [collections, ...passed] : [collections]).flowTo(result);
  if (GIVES_ELEMENT.test(name)) flow.elementsOf(collections).flowTo(result);
  if (STORES.test(name)) {
    const stored = name === "set" ? passed.slice(1, 2) : name === "run" ? passed.slice(0, 1) : passed;
    collections.each((collection) => flow.union(stored).escapeTo(flow.fieldsOf(collection).elements));
    if (name === "run") flow.callBack(passed[1], passed.slice(2), call).flowTo(result);
  }
  if (!VISITS_ELEMENTS.test(name)) return;
  const mapped = flow.callBack(passed[0], [flow.elementsOf(collections)], call);
  if (name !== "map" && name !== "flatMap") return;
  const { elements } = flow.fieldsOf({ kind: "object", node: call });
  (name === "map" ? mapped : flow.union([mapped, flow.elementsOf(mapped)])).escapeTo(elements);
  flow.put(result, { kind: "object", node: call });
}
