import type { Analysis } from "../model/analysis.ts";
import { finalUsesOf, isBehindEraCheck } from "../model/uses.ts";
import type { Node } from "../program/node.ts";
import { functionOf, nameOf, operatorOf, ownNodes, stringOf } from "../program/syntax.ts";
import { listTestedBy } from "./gates.ts";

export const HANDSHAKE = /^(initialize|notifications\/initialized)$/;

/** A test for the handshake before the server, and the code that only the handshake gets to. */
export interface HandshakeBranch {
  readonly test: Node;
  readonly code: readonly Node[];
}

export function handshakeBranches(analysis: Analysis): HandshakeBranch[] {
  const { program, model } = analysis;
  const compared = model.nodes("comparison_operator").flatMap((test) => {
    if (!asksForHandshake(analysis, test)) return [];
    const isDenied = /^(!=|not in)$/.test(operatorOf(test));
    return [{ test, code: finalUsesOf(program, test).flatMap((use) => codeUnder(use, !isDenied)) }];
  });
  const matched = model.nodes("case_clause").flatMap((clause) => {
    const names = clause.children[0]?.descendants("string").map(stringOf) ?? [];
    const [test, body] = [clause.children[0], clause.field("consequence")];
    const subject = clause.ancestor("match_statement")?.field("subject");
    const isHandshake = names.length > 0 && names.every((name) => HANDSHAKE.test(name ?? ""));
    return test && body && subject && isHandshake && isMethod(analysis, subject) ? [{ test, code: [body] }] : [];
  });
  return [...compared, ...matched].filter(
    ({ test, code }) => code.length > 0 && !isDispatcher(functionOf(test)) && !isBehindEraCheck(program, test),
  );
}

function isMethod({ program }: Analysis, side: Node): boolean {
  const namesMethod = (part: Node): boolean => (nameOf(part) ?? stringOf(part)) === "method";
  return side.text === "method" || program.resolve(side).descendants("identifier", "string").some(namesMethod);
}

/** `method == "initialize"`, `method in HANDSHAKE_METHODS` or `b'"initialize"' in body`, or the opposite. */
function asksForHandshake(analysis: Analysis, test: Node): boolean {
  const isHandshake = (node: Node): boolean => HANDSHAKE.test(String(analysis.program.constantOf(node)));
  const [left] = test.children;
  if (/^[!=]=$/.test(operatorOf(test)))
    return test.children.some(isHandshake) && test.children.some((side) => isMethod(analysis, side));
  if (!left || !/^(not )?in$/.test(operatorOf(test))) return false;
  const listed = listTestedBy(analysis, test)?.children;
  if (!listed) return /^("method": ?)?"initialize"$/.test(stringOf(left) ?? "");
  return listed.length > 0 && listed.every(isHandshake) && isMethod(analysis, left);
}

/** What runs only when a part of a condition comes out so: a branch, or what follows a branch that returns. */
function codeUnder(part: Node, holds: boolean): Node[] {
  const { parent } = part;
  if (parent?.type === "not_operator") return codeUnder(parent, !holds);
  if (parent?.type === "boolean_operator" || parent?.type === "parenthesized_expression")
    return codeUnder(parent, holds);
  const consequence = part.role === "condition" ? parent?.field("consequence") : undefined;
  if (!parent || !consequence) return [];
  if (holds) return [consequence];
  const passesOn = consequence.children.at(-1)?.type === "return_statement" && !/\b4\d\d\b/.test(consequence.text);
  const later = passesOn ? (parent.parent?.children.filter(({ start }) => start >= parent.end) ?? []) : [];
  return [...parent.fields("alternative"), ...later];
}

/** It answers the methods itself, where middleware hands each request on. */
function isDispatcher(fn: Node | undefined): boolean {
  const namesTools = fn?.descendants("string").some((string) => /^tools\/(call|list)$/.test(stringOf(string) ?? ""));
  const handsOn =
    fn && ownNodes(fn, "call").some((call) => /^(call_next|app)$/.test(nameOf(call.field("function") ?? call) ?? ""));
  return Boolean(namesTools) && !handsOn;
}
