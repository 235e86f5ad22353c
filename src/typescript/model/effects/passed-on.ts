import { isCall } from "../../program/call-graph.ts";
import type { Program } from "../../program/program.ts";
import { isWithin } from "../../program/reach.ts";
import { isWritten } from "../../program/scopes.ts";
import {
  descendants,
  enclosingFunction,
  type FunctionNode,
  isAccess,
  isAssignment,
  isFunctionNode,
  memberName,
  outermost,
  parametersOf,
  perNode,
} from "../../program/syntax.ts";
import { ts } from "../../program/ts.ts";
import { fillsCache } from "./caches.ts";
import { usesOf } from "./mentions.ts";
import { writesIn } from "./writes.ts";
import { kindOfCall } from "./call-kinds.ts";
import { isInLog } from "./uses.ts";

/** A place that a value has reached, and whether a handler is running there. */
interface Stop {
  readonly node: ts.Expression;
  readonly isServing: boolean;
}

const bindingElementsIn = perNode((tree: ts.SourceFile) => descendants(tree, ts.isBindingElement));

/** Where a handler uses a text or a number that the set-up has made, for anything but a log. */
export function handlerUseOf(
  program: Program,
  made: ts.Expression,
  serving: ReadonlySet<FunctionNode>,
): ts.Expression | undefined {
  const stops: Stop[] = [{ node: made, isServing: false }];
  // The loop also meets the stops that are added while it runs.
  for (const { node, isServing } of stops) {
    const next = isInLog(program, node)
      ? []
      : stopsAfter(program, { node: carrierOf(program, node), isServing }, serving);
    if (!next && isServing) return node;
    const isNew = (stop: Stop): boolean =>
      !stops.some((one) => one.node === stop.node && one.isServing === stop.isServing);
    stops.push(...(next ?? []).filter(isNew));
  }
  return undefined;
}

/** The whole of `` `run-${id.slice(0, 8)}` ``. */
function carrierOf(program: Program, start: ts.Expression): ts.Expression {
  const node = outermost(start);
  const { parent } = node;
  const call = isAccess(parent) && parent.expression === node ? parent.parent : parent;
  if (ts.isTemplateSpan(parent)) return carrierOf(program, parent.parent);
  if (isCall(call) && kindOfCall(program, call) === "pure" && (call !== parent || !ts.isNewExpression(call)))
    return carrierOf(program, call);
  if (ts.isElementAccessExpression(parent) && parent.argumentExpression === node) return carrierOf(program, parent);
  const isOperand = ts.isBinaryExpression(parent) && /^([-+*/%]|\?\?|\|\|)$/.test(parent.operatorToken.getText());
  return isOperand || ts.isConditionalExpression(parent) || ts.isAwaitExpression(parent)
    ? carrierOf(program, parent)
    : node;
}

/** Undefined if the value is used where it stands, and not just handed on. */
function stopsAfter(
  program: Program,
  { node, isServing }: Stop,
  serving: ReadonlySet<FunctionNode>,
): Stop[] | undefined {
  const { parent } = node;
  const ofVariable = (name: ts.Node): Stop[] => {
    const binding = program.definitionOf(name);
    const isCaptured = (use: ts.Node): boolean => enclosingFunction(use) !== enclosingFunction(name);
    return (binding ? program.referencesOf(binding) : [])
      .filter((use) => !isWritten(use))
      .map((use) => ({ node: use, isServing: isServing || (isCaptured(use) && isWithin(use, serving)) }));
  };
  const ofMember = (member: ts.Node): Stop[] => {
    const isRead = (read: ts.Node): boolean =>
      memberName(read) === memberName(member) &&
      program.sourcesOf(ts.isBindingElement(read) ? read.name : read).some((one) => one === node || one === member);
    const reads = program.accesses.filter((access) => isRead(access) && !isWritten(access));
    const names = program.trees.flatMap(bindingElementsIn).filter(isRead);
    return [...reads, ...names.flatMap(({ name }) => ofVariable(name).map((stop) => stop.node))].map((use) => ({
      node: use,
      isServing: isWithin(use, serving),
    }));
  };

  if (ts.isVariableDeclaration(parent)) return ofVariable(parent.name);
  if (isCall(parent) && kindOfCall(program, parent) === "own") {
    const position = parent.arguments?.indexOf(node) ?? -1;
    const parameters = program.calleesOf(parent).flatMap((callee) => parametersOf(callee)[position] ?? []);
    return parameters.flatMap((one) => [...ofVariable(one.name), ...(one.modifiers ? ofMember(one) : [])]);
  }
  if (isServing) return undefined;
  const owner = enclosingFunction(node);
  const filing =
    owner && writesIn(program, owner).find((write) => write.isKeyed && [write.stored, write.node].includes(node));
  if (filing)
    return fillsCache(filing) ? [] : usesOf(program, filing, serving).map((use) => ({ node: use, isServing: true }));
  if (isAssignment(parent)) return isAccess(parent.left) ? ofMember(parent.left) : ofVariable(parent.left);
  if (ts.isObjectLiteralElement(parent) || ts.isPropertyDeclaration(parent)) return ofMember(parent);
  const isResult = ts.isReturnStatement(parent) || isFunctionNode(parent);
  // Where a handler calls the same function, it gets a value of its own.
  return (owner && isResult ? program.callersOf(owner) : [])
    .filter((call) => !isWithin(call, serving))
    .map((call) => ({ node: call, isServing }));
}
