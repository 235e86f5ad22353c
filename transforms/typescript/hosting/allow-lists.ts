import { OLD_VERSION, REVISION, VERSION_HEADER } from "../../../src/spec/revision.ts";
import { dependsOn } from "../../../src/typescript/program/reach.ts";
import { handlerFunctions, isInside, listOf } from "../../../src/typescript/model/session-code.ts";
import { descendants, fileOf, isAccess, memberName, methodCall } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { StepContext } from "../step.ts";
import { code } from "../../../src/typescript/writer/code.ts";

const NAMES_VERSION_HEADER = new RegExp(`["'\`]${VERSION_HEADER}["'\`]`, "i");
const SDK_VERSIONS = /^(SUPPORTED_PROTOCOL_VERSIONS|LATEST_PROTOCOL_VERSION)$/;

/** A route's own lists of protocol versions, and of methods that are open to all, know nothing of the revision. */
export function widenAllowLists({ program, writer, isTest }: StepContext): void {
  const behind = handlerFunctions(program);
  const trees = program.trees.filter(({ fileName }) => !isTest(fileName));
  const readsVersion = trees.some(({ text }) => NAMES_VERSION_HEADER.test(text));
  const isCandidate = (node: ts.Node): boolean =>
    !isTest(fileOf(node)) && !isInside(node, behind) && !node.parent.getText().includes(REVISION);
  const isOld = (node: ts.Node): boolean =>
    OLD_VERSION.test(String(program.constantOf(node))) || SDK_VERSIONS.test(program.sdkExportOf(node)?.path ?? "");
  const isFromHandshake = (node: ts.Node): boolean =>
    dependsOn(node, (part) => isAccess(part) && memberName(part) === "params");

  for (const call of program.calls) {
    const [method, [given]] = [methodCall(call), call.arguments];
    if (!method || !given || !/^(includes|has)$/.test(method.name) || !isCandidate(call)) continue;
    const list = listOf(program, method.receiver);
    const names = list?.elements.map((element) => program.constantOf(element)) ?? [];
    const holdsVersions = list ? names.length > 0 && list.elements.every(isOld) : isOld(method.receiver);
    if (readsVersion && holdsVersions && !isFromHandshake(given))
      writer.wrap(call, "(", code` || ${given} === "${REVISION}")`);
    // Discovery tells what the handshake did.
    const isOpenList = ["initialize", "tools/list"].every((name) => names.includes(name));
    if (list && isOpenList && !names.includes("server/discover"))
      writer.appendItems(list, list.elements, '"server/discover"');
  }

  for (const test of readsVersion ? trees.flatMap((tree) => descendants(tree, ts.isBinaryExpression)) : []) {
    const operator = test.operatorToken.getText();
    if (!/^[!=]==?$/.test(operator) || !isOld(test.right) || !isCandidate(test)) continue;
    const isHeader = dependsOn(test.left, (part) => NAMES_VERSION_HEADER.test(`"${String(program.constantOf(part))}"`));
    const joint = operator.startsWith("=") ? "||" : "&&";
    if (isHeader) writer.wrap(test, "(", code` ${joint} ${test.left} ${operator} "${REVISION}")`);
  }

  const spellings = trees
    .filter(({ text }) => text.includes("tools/list"))
    .flatMap((tree) => descendants(tree, ts.isStringLiteralLike));
  for (const { parent } of spellings.filter((name) => name.text === "tools/list" && isCandidate(name))) {
    const others = alternativesTo(parent).map((name) => program.constantOf(name));
    if (!others.includes("initialize") || others.includes("server/discover")) continue;
    if (ts.isCaseClause(parent)) writer.insertBefore(parent, 'case "server/discover":');
    else if (ts.isBinaryExpression(parent)) {
      const operator = parent.operatorToken.getText();
      writer.wrap(
        parent,
        "",
        code` ${operator.startsWith("=") ? "||" : "&&"} ${parent.left} ${operator} "server/discover"`,
      );
    }
  }
}

/** The values that are treated alike: by the cases that share a body, or by `a === x || a === y` and its opposite. */
function alternativesTo(test: ts.Node): ts.Expression[] {
  if (ts.isCaseClause(test)) {
    const { clauses } = test.parent;
    const bodyOf = (clause: ts.CaseOrDefaultClause): ts.Node | undefined =>
      clauses.slice(clauses.indexOf(clause)).find(({ statements }) => statements.length > 0);
    return clauses
      .filter(ts.isCaseClause)
      .flatMap((clause) => (bodyOf(clause) === bodyOf(test) ? clause.expression : []));
  }
  const operator = ts.isBinaryExpression(test) ? test.operatorToken.getText() : "";
  if (!ts.isBinaryExpression(test) || !/^[!=]==?$/.test(operator)) return [];
  const isJoint = (node: ts.Node): node is ts.BinaryExpression =>
    ts.isBinaryExpression(node) && node.operatorToken.getText() === (operator.startsWith("=") ? "||" : "&&");
  const operandsOf = (node: ts.Node): ts.Node[] =>
    isJoint(node) ? [node.left, node.right].flatMap(operandsOf) : [node];
  return operandsOf(ts.findAncestor(test, (node) => !isJoint(node.parent)) ?? test)
    .filter(ts.isBinaryExpression)
    .flatMap((other) =>
      other.left.getText() === test.left.getText() && other.operatorToken.getText() === operator ? other.right : [],
    );
}
