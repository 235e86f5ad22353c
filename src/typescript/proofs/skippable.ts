import { isPartOfRequest } from "../model/caller.ts";
import { kindOfCall } from "../model/effects/call-kinds.ts";
import type { Frame } from "../program/frames.ts";
import { isConsumed, isOnlyLogged } from "../model/effects/uses.ts";
import { meaningOf } from "../model/meaning.ts";
import { messageAt } from "../model/messages.ts";
import { optionOf } from "../model/options.ts";
import type { RequestPath } from "../model/request-path.ts";
import type { Handovers } from "../model/route.ts";
import { handlerFunctions } from "../model/session-code.ts";
import type { Program } from "../program/program.ts";
import { functionsLeadingTo, isCall } from "../program/call-graph.ts";
import {
  type CallNode,
  contains,
  enclosingFunction,
  isAccess,
  isFunctionNode,
  memberName,
  methodCall,
  ownDescendants,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Comparison } from "./comparison.ts";
import { Plumbing, targetOf } from "./plumbing.ts";

/** The grammar for code that stays for 2025 clients, and that modern requests pass by. `copied` runs for those too. */
export function plumbingWhenSkipped(comparison: Comparison, legacy: RequestPath, copied: readonly ts.Node[]): Plumbing {
  const { program, entry, handovers } = comparison;
  const strict = new Plumbing(program, entry);
  const isDecisive = (node: ts.Node): boolean =>
    (ts.isStatement(node) && !ts.isBlock(node) && !handovers.areIn(node)) || isCall(node) || !!targetOf(node);
  const plumbing: Plumbing = new Plumbing(program, entry, {
    isExcused: (node) =>
      legacy.isDead(node) ||
      copied.includes(node) ||
      // What is tried there is judged itself, so only a fault of the server leads here.
      (ts.isCatchClause(node) && !handovers.areIn(node)) ||
      (isDecisive(node) && !strict.covers(node) && !handovers.areIn(node) && comparison.hasTwin(node)) ||
      isTurnedAwayAnyway(comparison, node),
    allows: (node, frame) =>
      ts.isReturnStatement(node) ||
      (handovers.isOne(node) && passesTheSame(comparison, node)) ||
      (isCall(node) && (setsHeader(comparison, node, frame) || entersSameScope(comparison, plumbing, node))) ||
      announcesLists(program, node) ||
      isOnlyCounted(comparison, node),
    isOfRoute: (callee) => functionsLeadingTo(program, entry.handles).has(callee),
    forbids: (node) =>
      ts.isIfStatement(node) && leavesSomeUnserved(handovers, legacy, node) ? node.expression : undefined,
  });
  return plumbing;
}

/** The branch of a test that turns a modern request away too, in whatever words. */
function isTurnedAwayAnyway(comparison: Comparison, branch: ts.Node): boolean {
  const { program, modern, handovers } = comparison;
  const { parent } = branch;
  if (!ts.isIfStatement(parent) || branch !== parent.thenStatement || handovers.areIn(branch)) return false;
  const isSame = ({ expression, thenStatement }: ts.IfStatement): boolean =>
    modern.truthOf(expression) === undefined &&
    modern.exits(thenStatement) &&
    !handovers.areIn(thenStatement) &&
    meaningOf(program, expression) === meaningOf(program, parent.expression);
  return comparison.metBeside(branch).some((met) => met !== parent && ts.isIfStatement(met) && isSame(met));
}

/** A transport of the Fetch API is told by its caller who the client is. */
function passesTheSame({ program, entry, modern }: Comparison, handle: ts.CallExpression): boolean {
  const principalAt = (call: ts.CallExpression): number | undefined => {
    const given = optionOf(program, call.arguments[1], "authInfo");
    return given && meaningOf(program, given);
  };
  const principal = principalAt(handle);
  return principal === undefined || entry.handles.every((one) => modern.isDead(one) || principalAt(one) === principal);
}

/** A notice that has a new session fetch the lists. A modern client has none yet that could be stale. */
function announcesLists(program: Program, node: ts.Node): boolean {
  return ts.isCallExpression(node) && messageAt(program, node)?.method.endsWith("/list_changed") === true;
}

function setsHeader({ program }: Comparison, call: CallNode, frame: Frame | undefined): boolean {
  const { receiver, name = "" } = methodCall(call) ?? {};
  const [header, value] = call.arguments ?? [];
  if (!receiver || !header || !value || !isPartOfRequest(program, { node: receiver, frame })) return false;
  return (
    name === "setHeader" || (/^(header|set)$/.test(name) && program.sdkValuesOf(header, "session-header").length > 0)
  );
}

/** `storage.run(values, serve)`, where a modern request runs in that storage too. */
function entersSameScope(comparison: Comparison, plumbing: Plumbing, call: CallNode): boolean {
  const { program } = comparison;
  const callback = call.arguments?.[1];
  if (!callback || !program.externalsOf(call.expression).some(({ module }) => module === "async_hooks")) return false;
  const isSame = (met: CallNode): boolean => meaningOf(program, met.expression) === meaningOf(program, call.expression);
  return comparison.metBeside(call).filter(isCall).some(isSame) && plumbing.coversCallback(callback);
}

/** `sessionCount++`, where the count is only printed or reported, and decides nothing. */
export function isOnlyCounted({ program }: { program: Program }, write: ts.Node): boolean {
  const target = targetOf(write);
  const isCounting = !ts.isBinaryExpression(write) || /^[+-]=$/.test(write.operatorToken.getText());
  if (!target || !isCounting || ts.isDeleteExpression(write)) return false;
  const binding = program.definitionOf(target);
  const mentions = binding
    ? program.referencesOf(binding)
    : program.accesses.filter((access) => isAccess(target) && memberName(access) === memberName(target));
  const isReported = (use: ts.Expression): boolean => {
    const holder = ts.findAncestor(
      use.parent,
      (outer) => isCall(outer) || ts.isStatement(outer) || isFunctionNode(outer),
    );
    const receiver = holder && isCall(holder) && kindOfCall(program, holder) !== "own" && methodCall(holder)?.receiver;
    const owner = enclosingFunction(use);
    return (
      !!receiver && isPartOfRequest(program, { node: receiver }) && !(owner && handlerFunctions(program).has(owner))
    );
  };
  return (
    mentions.length > 0 &&
    mentions.every((use) => !isConsumed(program, use) || isOnlyLogged(program, use) || isReported(use))
  );
}

/** An open test after which some requests are handed on and others are not, though nothing answers them. */
export function leavesSomeUnserved(handovers: Handovers, legacy: RequestPath, choice: ts.IfStatement): boolean {
  const owner = enclosingFunction(choice);
  if (!owner || legacy.truthOf(choice.expression) !== undefined) return false;
  const isOutside = (node: ts.Node): node is CallNode => isCall(node) && !contains(choice, node);
  const others = ownDescendants(owner, isOutside).filter((call) => handovers.areIn(call, legacy));
  if (others.some((call) => call.end <= choice.pos)) return false;
  const jumps = (branch: ts.Statement | undefined): boolean =>
    !!branch && (ts.isBlock(branch) ? branch.statements.some(jumps) : ts.isBreakOrContinueStatement(branch));
  const isServed = (branch: ts.Statement | undefined): boolean =>
    handovers.areIn(branch, legacy) || (!legacy.exits(branch) && !jumps(branch) && others.length > 0);
  return isServed(choice.thenStatement) !== isServed(choice.elseStatement);
}
