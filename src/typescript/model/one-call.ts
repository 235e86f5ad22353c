import { bindingOf, writesOf } from "../program/scopes.ts";
import { enclosingFunction, isAccess, isAssignment, memberName, outermost, unwrap } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

const { AmpersandAmpersandToken, EqualsEqualsEqualsToken, ExclamationEqualsEqualsToken, InKeyword } = ts.SyntaxKind;

/**
 * `serveStdio` calls its factory again only when a 2025 message follows `server/discover`. So it calls it once if it
 * turns such messages away, or if discovery never reaches it. This asks nothing of a `Program`, so it can judge the
 * helper file too.
 */
export function callsFactoryOnce(call: ts.CallExpression): boolean {
  const legacy = writtenOption(call, "legacy");
  const rejects = legacy !== undefined && ts.isStringLiteralLike(legacy) && legacy.text === "reject";
  return rejects || wiresWithoutDiscovery(call) !== undefined;
}

/**
 * Defined if the call's transport is a local object that is handed every message but `server/discover`. It lists the
 * transports whose `onmessage` hands them over.
 */
export function wiresWithoutDiscovery(call: ts.CallExpression): ts.Expression[] | undefined {
  const transport = writtenOption(call, "transport");
  const branch = transport && bindingOf(transport);
  if (!branch || writesOf(branch).length > 0 || !isInertObject(initialValueOf(branch.declaration))) return undefined;
  const wires: ts.Expression[] = [];
  for (const use of branch.references) {
    if (use === transport || isCopiedEarly(use, call)) continue;
    const choice = outermost(use).parent;
    const { parent: access } = outermost(ts.isConditionalExpression(choice) ? choice : use);
    if (!isAccess(access) || memberName(access) === undefined) return undefined;
    if (memberName(access) !== "onmessage") continue;
    const { parent: delivery } = outermost(access);
    const message = ts.isCallExpression(delivery) ? delivery.arguments[0] : undefined;
    if (!message || !isNeverDiscovery(use, unwrap(message))) return undefined;
    const owner = enclosingFunction(use)?.parent;
    if (owner && isAssignment(owner) && isAccess(owner.left)) wires.push(owner.left.expression);
  }
  return wires;
}

/** An option that the call spells out, and that no later spread can replace. */
function writtenOption(call: ts.CallExpression, name: string): ts.Expression | undefined {
  const options = call.arguments[1] && unwrap(call.arguments[1]);
  if (!options || !ts.isObjectLiteralExpression(options)) return undefined;
  const member = options.properties.findLast((one) => ts.isSpreadAssignment(one) || memberName(one) === name);
  if (member && ts.isPropertyAssignment(member)) return unwrap(member.initializer);
  return member && ts.isShorthandPropertyAssignment(member) ? member.name : undefined;
}

/** Also the element that `const [a, b] = [x, y]` gives a name. */
function initialValueOf(declaration: ts.Node): ts.Expression | undefined {
  if (ts.isVariableDeclaration(declaration)) return declaration.initializer;
  if (!ts.isBindingElement(declaration) || !ts.isArrayBindingPattern(declaration.parent)) return undefined;
  const list = initialValueOf(declaration.parent.parent);
  const index = declaration.parent.elements.indexOf(declaration);
  return list && ts.isArrayLiteralExpression(list) ? list.elements[index] : undefined;
}

/** A new object literal that cannot reach itself, so that it gets messages only through its variable. */
function isInertObject(value: ts.Expression | undefined): boolean {
  const node = value && unwrap(value);
  if (node && ts.isObjectLiteralExpression(node))
    return node.properties.every((member) => !ts.isSpreadAssignment(member) && !/\bthis\b/.test(member.getText()));
  const maker = node && ts.isCallExpression(node) ? bindingOf(node.expression)?.declaration : undefined;
  const made = maker && ts.isVariableDeclaration(maker) ? maker.initializer : maker;
  const body = made && (ts.isArrowFunction(made) || ts.isFunctionDeclaration(made)) ? made.body : undefined;
  if (!body || !ts.isBlock(body)) return body !== undefined && ts.isObjectLiteralExpression(unwrap(body));
  const [only] = body.statements;
  const result = only && ts.isReturnStatement(only) ? only.expression : undefined;
  return !!result && ts.isObjectLiteralExpression(unwrap(result)) && isInertObject(result);
}

/** `{ ...branch }`, before the SDK has given the branch its `onmessage`. */
function isCopiedEarly(use: ts.Node, call: ts.CallExpression): boolean {
  return ts.isSpreadAssignment(use.parent) && use.end < call.pos && enclosingFunction(use) === enclosingFunction(call);
}

/** Whether a test of the message's method stands between it and a place. */
function isNeverDiscovery(place: ts.Node, message: ts.Expression): boolean {
  const variable = bindingOf(message);
  if (!variable || writesOf(variable).length > 0) return false;
  const isMessage = (node: ts.Expression): boolean => bindingOf(unwrap(node)) === variable;
  /** What a test gives for `server/discover`, if that is certain. */
  const outcomeOf = (test: ts.Expression): boolean | undefined => {
    const node = unwrap(test);
    if (!ts.isBinaryExpression(node)) return undefined;
    const { left, right, operatorToken } = node;
    if (operatorToken.kind === AmpersandAmpersandToken) return outcomeOf(left) && outcomeOf(right);
    if (operatorToken.kind === InKeyword) return (isText(left, "method") && isMessage(right)) || undefined;
    const method = unwrap(isText(left, "server/discover") ? right : left);
    const compares = [left, right].some((side) => isText(side, "server/discover"));
    if (!compares || !isAccess(method) || memberName(method) !== "method" || !isMessage(method.expression))
      return undefined;
    if (operatorToken.kind === EqualsEqualsEqualsToken) return true;
    return operatorToken.kind === ExclamationEqualsEqualsToken ? false : undefined;
  };
  const isSkipped = (node: ts.Node): boolean => {
    const { parent } = node;
    if (ts.isConditionalExpression(parent))
      return node !== parent.condition && outcomeOf(parent.condition) === (node === parent.whenFalse);
    if (ts.isIfStatement(parent))
      return node !== parent.expression && outcomeOf(parent.expression) === (node === parent.elseStatement);
    const earlier = ts.isBlock(parent) ? parent.statements.filter(({ end }) => end <= node.pos) : [];
    return earlier.some((one) => ts.isIfStatement(one) && outcomeOf(one.expression) && returns(one.thenStatement));
  };
  return ts.findAncestor(place, (node) => (ts.isSourceFile(node) ? "quit" : isSkipped(node))) !== undefined;
}

function isText(node: ts.Node, text: string): boolean {
  return ts.isStringLiteralLike(node) && node.text === text;
}

function returns(statement: ts.Statement | undefined): boolean {
  return (
    !!statement && (ts.isBlock(statement) ? returns(statement.statements.at(-1)) : ts.isReturnStatement(statement))
  );
}
