import type { Program } from "../program/program.ts";
import { bindingOf } from "../program/scopes.ts";
import { contains, enclosingFunction, isAccess, memberName, returnedExpressions, unwrap } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { dependsOn, rootDeclaration } from "../program/reach.ts";

const { SyntaxKind } = ts;

/** Whether the code itself keeps modern clients from a node, as in `envelope?.[KEY] ?? server.getClientVersion()`. */
export function isKeptFromModern(program: Program, start: ts.Node): boolean {
  for (let node = start; node.parent; node = node.parent) {
    const { parent } = node;
    if (ts.isIfStatement(parent) && node !== parent.expression) {
      if (eraWhenTrue(program, parent.expression) === (node === parent.thenStatement ? "legacy" : "modern"))
        return true;
    } else if (ts.isConditionalExpression(parent) && node !== parent.condition) {
      if (eraWhenTrue(program, parent.condition) === (node === parent.whenTrue ? "legacy" : "modern")) return true;
    } else if (
      ts.isBinaryExpression(parent) &&
      node === parent.right &&
      /^(\?\?|\|\||&&)$/.test(parent.operatorToken.getText())
    ) {
      const isAnd = parent.operatorToken.kind === SyntaxKind.AmpersandAmpersandToken;
      if (eraWhenTrue(program, parent.left) === (isAnd ? "legacy" : "modern")) return true;
    } else if (
      ts.isBlock(parent) &&
      parent.statements.some((earlier) => earlier.end <= node.pos && returnsForModern(program, earlier))
    ) {
      return true;
    }
  }
  return false;
}

function returnsForModern(program: Program, statement: ts.Statement): boolean {
  if (!ts.isIfStatement(statement)) return false;
  const { thenStatement: branch } = statement;
  const last = ts.isBlock(branch) ? branch.statements.at(-1) : branch;
  return last !== undefined && ts.isReturnStatement(last) && eraWhenTrue(program, statement.expression) === "modern";
}

type Era = "modern" | "legacy";

function eraWhenTrue(program: Program, condition: ts.Expression, depth = 0): Era | undefined {
  const node = program.resolve(unwrap(condition));
  if (depth > 8) return undefined;
  const inner = (part: ts.Expression): Era | undefined => eraWhenTrue(program, part, depth + 1);
  const opposite = (era: Era | undefined): Era | undefined => era && (era === "modern" ? "legacy" : "modern");
  if (ts.isPrefixUnaryExpression(node) && node.operator === SyntaxKind.ExclamationToken)
    return opposite(inner(node.operand));
  if (ts.isBinaryExpression(node) && /^[!=]==?$/.test(node.operatorToken.getText())) {
    const compared = program.constantOf(node.right);
    const named =
      (compared === "modern" || compared === "legacy") && isFactoryEra(program, node.left) ? compared : undefined;
    const era = named ?? (/^(undefined|null)$/.test(node.right.getText()) ? opposite(inner(node.left)) : undefined);
    return node.operatorToken.getText().startsWith("!") ? opposite(era) : era;
  }
  if (ts.isCallExpression(node)) {
    const [only, ...others] = program.calleesOf(node).flatMap(returnedExpressions);
    if (program.helperOf(node.expression) === "servesModernClient") return "modern";
    return only && others.length === 0 ? inner(only) : undefined;
  }
  const readsEnvelope = (part: ts.Node): boolean =>
    program.sdkMembersOf(part, "context").some(({ path }) => path.startsWith("mcpReq.envelope"));
  return !ts.isBinaryExpression(node) && dependsOn(node, readsEnvelope) ? "modern" : undefined;
}

/** The `era` that `serveStdio` and `createMcpHandler` pass to their factory. */
function isFactoryEra(program: Program, expression: ts.Expression): boolean {
  const node = unwrap(expression);
  const declaration = bindingOf(isAccess(node) ? node.expression : node)?.declaration;
  const factory = declaration && ts.isParameter(rootDeclaration(declaration)) && enclosingFunction(declaration);
  if (!factory || memberName(isAccess(node) ? node : declaration) !== "era") return false;
  return program.constructions.some(
    (site) => contains(factory, site) && program.sdkValuesOf(site, "server", "protocol").length > 0,
  );
}
