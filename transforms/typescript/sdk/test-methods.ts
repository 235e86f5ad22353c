import { METHOD_OF_SCHEMA } from "../../../src/spec/npm-surface.ts";
import { v1Subpath } from "../../../src/typescript/model/sdk-exports.ts";
import { loadsIn, mockOf } from "../../../src/typescript/model/sdk-loads.ts";
import { bindingOf } from "../../../src/typescript/program/scopes.ts";
import {
  descendants,
  isAccess,
  memberName,
  methodCall,
  outermost,
  unwrap,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { literal } from "../../../src/typescript/writer/code.ts";
import type { Upgrade } from "./upgrade.ts";
import { testTrees } from "../../../src/typescript/model/stand-ins.ts";

const READS_METHOD = /\??\.shape\??\.method\??(\._def\??)?\.value$/;
const COMPARES = /^(toBe|to(Strict)?Equal|toContain|to\w*CalledWith|equal|strictEqual|get|has|includes|indexOf)$/;

/** A test's stand-in for `setRequestHandler` is now given the name of a method, where it was given a schema. */
export function compareByMethod(upgrade: Upgrade): void {
  const { writer } = upgrade;
  const trees = testTrees(upgrade);
  if (!trees.some(({ text }) => /set(Request|Notification)Handler/.test(text))) return;
  for (const tree of trees) {
    const mocked = mockedSchemas(tree);
    const named = descendants(tree, (node): node is ts.Expression => ts.isIdentifier(node) || isAccess(node));
    for (const node of [...named, ...descendants(tree, ts.isStringLiteralLike)]) {
      const method = ts.isStringLiteralLike(node) ? mocked.get(node.text) : methodNamedBy(upgrade, node);
      if (method && isOnlyCompared(upgrade, node)) writer.replace(node, literal(method));
    }
    for (const access of descendants(tree, ts.isPropertyAccessExpression)) {
      const [tail] = READS_METHOD.exec(access.getText()) ?? [];
      const schema = tail && descendants(access, ts.isExpression).find(({ end }) => end === access.end - tail.length);
      if (schema && !methodNamedBy(upgrade, schema)) writer.replace(access, schema);
    }
  }
}

/** Only for the imported name itself: a parameter that is passed a schema is passed its method from now on. */
function methodNamedBy({ program }: Upgrade, node: ts.Expression): string | undefined {
  const name = isAccess(node)
    ? memberName(node)
    : bindingOf(node)?.references.includes(node as ts.Identifier) && node.getText();
  const method = METHOD_OF_SCHEMA.get(name || "");
  return method && program.externalsOf(node).some(({ module }) => v1Subpath(module)) ? method : undefined;
}

/** The strings that a mock of the types puts in the place of schemas. */
function mockedSchemas(tree: ts.SourceFile): Map<string, string> {
  const members = loadsIn(tree)
    .flatMap((specifier) => (v1Subpath(specifier.text) === "types" && mockOf(specifier)) || [])
    .flatMap((mock) => descendants(mock, ts.isPropertyAssignment));
  return new Map(
    members.flatMap((member) => {
      const method = METHOD_OF_SCHEMA.get(memberName(member) ?? "");
      return method && ts.isStringLiteralLike(member.initializer) ? [[member.initializer.text, method] as const] : [];
    }),
  );
}

function isOnlyCompared(upgrade: Upgrade, use: ts.Expression): boolean {
  const node = outermost(use);
  const { parent } = node;
  if (ts.isBinaryExpression(parent)) return /^[=!]==?$/.test(parent.operatorToken.getText());
  if (ts.isElementAccessExpression(parent)) return parent.argumentExpression === node;
  if (!ts.isCallExpression(parent)) return ts.isCaseClause(parent);
  if (COMPARES.test(methodCall(parent)?.name ?? "")) return true;
  // A function of the test that looks a handler up.
  const callees = upgrade.program.functionsOf(unwrap(parent.expression));
  const index = parent.arguments.indexOf(node);
  const usesOf = ({ parameters }: (typeof callees)[number]): readonly ts.Expression[] =>
    (parameters[index] && bindingOf(parameters[index].name)?.references) ?? [];
  const isCompared = (inner: ts.Expression): boolean =>
    !(ts.isCallExpression(inner.parent) && upgrade.program.calleesOf(inner.parent).length > 0) &&
    isOnlyCompared(upgrade, inner);
  return callees.length > 0 && callees.every((callee) => usesOf(callee).length > 0 && usesOf(callee).every(isCompared));
}
