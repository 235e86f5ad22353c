import { Refused } from "../../core/refusal.ts";
import { kindOfCall } from "../model/effects/call-kinds.ts";
import { dependsOn } from "../program/reach.ts";
import { type Entry, mayBe } from "../model/entries.ts";
import { optionOf } from "../model/options.ts";
import { functionsRunBy, isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { bindingOf } from "../program/scopes.ts";
import {
  contains,
  descendants,
  type FunctionNode,
  isAccess,
  isFunctionNode,
  memberName,
  methodCall,
  ownDescendants,
  spanOf,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Analysis } from "../model/analysis.ts";
import { handlerFunctions, isInside, listOf } from "../model/session-code.ts";
import { deniesAccess } from "./skipped-checks.ts";

const SESSION_HOOKS = ["sessionIdGenerator", "onsessioninitialized"];
const OF_THE_CALLER = /^(get|headers?|query|auth|user|ip)$/;

/** Throws for a check that only a handshake meets, and that a modern request cannot be led through. */
export function checkHandshakeOnly(analysis: Analysis, entry: Entry): void {
  const { program } = analysis;
  const options = ts.isNewExpression(entry.node) ? entry.node.arguments?.[0] : undefined;
  const inHook = SESSION_HOOKS.flatMap((name) => optionOf(program, options, name) ?? [])
    .filter(isFunctionNode)
    .map((hook) => checkIn(program, entry, hook))
    .find(Boolean);
  if (inHook)
    throw new Refused(
      "session-guard",
      spanOf(inHook),
      "This decides who gets a session, so no 2026-07-28 request would meet it.",
    );
  const loose = looseHandshakeTest(analysis);
  if (loose)
    throw new Refused(
      "session-guard",
      spanOf(loose),
      "Only `initialize` meets this check, and 2026-07-28 clients never send it.",
    );
}

/** Where a hook of the transport looks at the request, and may then throw or drop the session. */
function checkIn(program: Program, entry: Entry, hook: FunctionNode): ts.Node | undefined {
  const isRequest = (part: ts.Node): boolean => {
    const declaration = bindingOf(part)?.declaration;
    const isGiven = declaration !== undefined && ts.isParameter(declaration) && !contains(hook, declaration);
    return (
      isGiven &&
      (isAccess(part.parent) ? OF_THE_CALLER.test(memberName(part.parent) ?? "") : /^req(uest)?$/.test(part.getText()))
    );
  };
  const throws = (code: ts.Node): boolean => ownDescendants(code, ts.isThrowStatement).length > 0;
  const decides = (statement: ts.IfStatement): boolean =>
    throws(statement) ||
    ownDescendants(statement, ts.isReturnStatement).length > 0 ||
    descendants(statement, ts.isIdentifier).some((name) => mayBe(program, name, entry.node));
  const mayFail = (call: ts.CallExpression | ts.NewExpression): boolean =>
    kindOfCall(program, call) === "own"
      ? [...functionsRunBy(program, [call])].some(throws)
      : ts.isAwaitExpression(call.parent) && kindOfCall(program, call) !== "log";
  return (
    ownDescendants(hook, ts.isIfStatement).find((one) => dependsOn(one.expression, isRequest) && decides(one))
      ?.expression ??
    ownDescendants(hook, isCall).find(
      (call) => call.arguments?.some((given) => dependsOn(given, isRequest)) && mayFail(call),
    )
  );
}

/** A test for the handshake by a list, a `switch` or a search in the text, under which access is denied. */
function looseHandshakeTest({ program, isTest }: Analysis): ts.Node | undefined {
  const trees = program.trees.filter(({ fileName, text }) => !isTest(fileName) && /\b40[13]\b/.test(text));
  const holdsOnlyForHandshake = (condition: ts.Expression): boolean => {
    const node = program.resolve(unwrap(condition));
    if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.AmpersandAmpersandToken)
      return holdsOnlyForHandshake(node.left) || holdsOnlyForHandshake(node.right);
    const { receiver, name = "" } = (ts.isCallExpression(node) && methodCall(node)) || {};
    if (!receiver || !ts.isCallExpression(node) || !/^(includes|has|startsWith|test)$/.test(name)) return false;
    const texts = [...(listOf(program, receiver)?.elements ?? [receiver, ...node.arguments])].map((part) =>
      ts.isRegularExpressionLiteral(part) ? part.text : String(program.constantOf(part)),
    );
    return texts.some((text) => /\binitialize\b/.test(text)) && !texts.some((text) => text.includes("tools"));
  };
  const tests = trees.flatMap((tree) => [
    ...descendants(tree, ts.isIfStatement)
      .filter(
        ({ expression, thenStatement }) => holdsOnlyForHandshake(expression) && deniesAccess(program, thenStatement),
      )
      .map(({ expression }) => expression),
    ...descendants(tree, ts.isCaseClause).filter(
      (clause) => program.constantOf(clause.expression) === "initialize" && deniesAccess(program, clause),
    ),
  ]);
  if (tests.length === 0) return undefined;
  const behind = handlerFunctions(program);
  return tests.find((test) => !isInside(test, behind));
}
