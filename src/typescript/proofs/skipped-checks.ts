import { Refused } from "../../core/refusal.ts";
import { kindOfCall } from "../model/effects/call-kinds.ts";
import { calledParameter, dependsOn } from "../program/reach.ts";
import { functionsRunBy, isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import {
  type CallNode,
  descendants,
  enclosingFunction,
  fileOf,
  type FunctionNode,
  isAccess,
  isFunctionNode,
  methodCall,
  ownDescendants,
  spanOf,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { RequestPath } from "../model/request-path.ts";

/** The decided `if` that answers or throws, and never goes on to `next()`. */
export function refusalOfSessionless(way: RequestPath, owner: FunctionNode): ts.Node | undefined {
  return ownDescendants(owner, ts.isIfStatement).find(({ expression, thenStatement, elseStatement }) => {
    const truth = way.isDead(expression) || isForOtherMethods(expression) ? undefined : way.truthOf(expression);
    const taken = truth === undefined ? undefined : truth ? thenStatement : elseStatement;
    const goesOn = (call: CallNode): boolean => !!calledParameter(call) && !call.arguments?.length && !way.isDead(call);
    return taken !== undefined && isRejection(taken) && !ownDescendants(taken, isCall).some(goesOn);
  })?.expression;
}

function isRejection(branch: ts.Node): boolean {
  const isErrorStatus = (node: ts.Node): node is ts.Node =>
    ts.isThrowStatement(node) || (ts.isNumericLiteral(node) && /^[45]\d\d$/.test(node.text));
  return ownDescendants(branch, isErrorStatus).length > 0;
}

/** Whether some code, or what it calls, may answer 401 or 403. */
export function deniesAccess(program: Program, code: ts.Node): boolean {
  return [code, ...functionsRunBy(program, [code])].some((part) =>
    descendants(part, ts.isNumericLiteral).some(({ text }) => /^40[13]$/.test(text)),
  );
}

/** Under `method === "GET"` or `case "DELETE"`, which no modern request takes. */
function isForOtherMethods(node: ts.Node): boolean {
  const isOther = (test: ts.Node): boolean =>
    /===? *["'](GET|DELETE)["']|^["'](GET|DELETE)["']$/.test(test.getText()) && !/POST/.test(test.getText());
  const isBranch = (inner: ts.Node): boolean | "quit" => {
    const { parent } = inner;
    if (isFunctionNode(inner) || !parent) return "quit";
    return (
      (ts.isIfStatement(parent) && inner === parent.thenStatement && isOther(parent.expression)) ||
      (ts.isCaseClause(inner) && isOther(inner.expression))
    );
  };
  return ts.findAncestor(node, isBranch) !== undefined;
}

/** A check, a call or a scope that requests with a session meet, and one without would not. */
export function skippedCheck(
  program: Program,
  way: RequestPath,
  routes: ReadonlySet<FunctionNode>,
  live: readonly ts.CallExpression[],
): Refused | undefined {
  const all = [...functionsRunBy(program, routes)].flatMap((owner) => ownDescendants(owner, isCall));
  const comesLater = (node: ts.Node): boolean =>
    live.some((handle) => enclosingFunction(handle) === enclosingFunction(node) && handle.end <= node.pos) &&
    live.every((handle) => fileOf(handle) !== fileOf(node) || handle.end <= node.pos);
  const met = new Set(all.filter((call) => !way.isDead(call)).map((call) => call.expression.getText()));
  const isMet = (call: ts.CallExpression | ts.NewExpression): boolean => met.has(call.expression.getText());
  const refuse = (node: ts.Node, detail: string): Refused => new Refused("session-guard", spanOf(node), detail);

  for (const owner of functionsRunBy(program, routes)) {
    for (const check of ownDescendants(owner, ts.isIfStatement).filter(
      (node) => !isForOtherMethods(node.thenStatement) && !comesLater(node),
    )) {
      const stored = verdictOfSession(program, way, check);
      if (stored) return refuse(stored, "This check rests on the session, so no 2026-07-28 request would meet it.");
      const skipped = [check.thenStatement, check.elseStatement].find(
        (branch) =>
          branch && !ts.isIfStatement(branch) && way.isDead(branch) && (way.exits(branch) || isRejection(branch)),
      );
      if (!skipped || ownDescendants(skipped, isCall).some((call) => methodCall(call)?.name === "handleRequest"))
        continue;
      const other = operandsOf(check.expression).find(
        (operand) => !isAboutSession(program, way, operand) && !isCheckedAnyway(operand, owner, way),
      );
      if (other && (isRejection(skipped) || routes.has(owner)))
        return refuse(other, "Only some 2025 requests meet this check, so no 2026-07-28 request would.");
    }
  }
  for (const call of all.filter(
    (node) =>
      way.isDead(node) &&
      !isMet(node) &&
      !isForOtherMethods(node) &&
      !comesLater(node) &&
      routes.has(enclosingFunction(node) as FunctionNode),
  )) {
    if (program.externalsOf(call.expression).some(({ module }) => module === "async_hooks")) {
      return refuse(
        call,
        "Only requests with a session run in this scope, so 2026-07-28 requests would run without it.",
      );
    }
    const throws = [...functionsRunBy(program, program.calleesOf(call))].some(
      (callee) => ownDescendants(callee, ts.isThrowStatement).length > 0,
    );
    const isForeignWait =
      kindOfCall(program, call) === "action" &&
      ts.isAwaitExpression(call.parent) &&
      !/^(handleRequest|close)$/.test(methodCall(call)?.name ?? "");
    const takesSession = call.arguments?.some((argument) => way.isMissing(argument)) || way.isMissing(call.expression);
    const isMiddleware = call.arguments?.length === 3 && call.arguments[2]?.getText() === "next";
    const isCheck =
      kindOfCall(program, call) === "own"
        ? deniesAccess(program, call) && decidesOnRequest(program, call)
        : isMiddleware;
    if ((throws || isForeignWait || isCheck) && !takesSession)
      return refuse(call, "Only some 2025 requests make this call, so no 2026-07-28 request would.");
  }
  return undefined;
}

/** As opposed to a helper that only sends the error for a missing session. */
function decidesOnRequest(program: Program, call: CallNode): boolean {
  const isDecision = (node: ts.Node): node is ts.Node => ts.isIfStatement(node) || ts.isConditionalExpression(node);
  return (
    call.arguments?.some((argument) => /^req(uest)?\b/.test(argument.getText())) === true &&
    program.calleesOf(call).some((callee) => ownDescendants(callee, isDecision).length > 0)
  );
}

/**
 * `if (id && !sessions[id].isAdmitted)` or `if (transport.sessionId && ...)`, which deny access by what only a session
 * has. Whether it exists, has expired or belongs to the caller is another matter.
 */
function verdictOfSession(
  program: Program,
  way: RequestPath,
  { expression, thenStatement }: ts.IfStatement,
): ts.Node | undefined {
  const operands = operandsOf(expression);
  const isOfTransport = (node: ts.Node): boolean =>
    isAccess(node) &&
    program.sdkValuesOf(node, "session-id").length > 0 &&
    program.sdkValuesOf(node.expression, "transport").length > 0;
  const isEntry = (node: ts.Expression): boolean =>
    way.isMissing(node) && program.sdkValuesOf(node, "session-id").length === 0;
  const isVerdict = (operand: ts.Expression): boolean =>
    ts.isBinaryExpression(operand)
      ? isEntry(operand.left) && !ts.isTypeOfExpression(operand.left) && program.constantOf(operand.right) !== undefined
      : ts.isPropertyAccessExpression(operand) &&
        isEntry(operand.expression) &&
        program.sdkValuesOf(operand, "transport", "server", "protocol").length === 0;
  const found =
    (operands.some(isOfTransport) &&
      operands.find((one) => !isOfTransport(one) && !isAboutSession(program, way, one))) ||
    (way.isDead(thenStatement) ? operands.find(isVerdict) : undefined);
  return found && deniesAccess(program, thenStatement) ? found : undefined;
}

function operandsOf(condition: ts.Expression): ts.Expression[] {
  const node = unwrap(condition);
  if (ts.isPrefixUnaryExpression(node)) return operandsOf(node.operand);
  const isLogical = ts.isBinaryExpression(node) && /^(&&|\|\|)$/.test(node.operatorToken.getText());
  return isLogical ? [...operandsOf(node.left), ...operandsOf(node.right)] : [node];
}

/** Whether a session exists, is of the right kind, has expired or belongs to the caller. All are moot without one. */
function isAboutSession(program: Program, way: RequestPath, operand: ts.Expression): boolean {
  if (way.valueOf(operand) !== undefined || /\b(method|headersSent)\b/.test(operand.getText())) return true;
  const isLookup = (part: ts.Node): boolean =>
    ts.isExpression(part) &&
    way.isMissing(part) &&
    (program.sdkValuesOf(part, "session-id").length === 0 ||
      !ts.isCallExpression(operand) ||
      kindOfCall(program, operand) === "pure");
  const countsRequests =
    ts.isCallExpression(operand) &&
    kindOfCall(program, operand) !== "pure" &&
    operand.arguments.every((argument) => program.sdkValuesOf(argument, "session-id").length > 0);
  return !countsRequests && dependsOn(operand, isLookup);
}

/** The same condition stands on the way of a request without a session, too. */
function isCheckedAnyway(operand: ts.Expression, owner: FunctionNode, way: RequestPath): boolean {
  const checks = ownDescendants(owner, ts.isIfStatement).filter(
    ({ expression }) => !way.isDead(expression) && way.truthOf(expression) === undefined,
  );
  return checks.some(({ expression }) => operandsOf(expression).some((other) => other.getText() === operand.getText()));
}
