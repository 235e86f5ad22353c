import type { Span } from "../../core/edits.ts";
import { ts } from "./ts.ts";

/** Anything with parameters and a body. */
export type FunctionNode = ts.FunctionLikeDeclaration & { readonly body: ts.ConciseBody };
export type CallNode = ts.CallExpression | ts.NewExpression;
export type AccessNode = ts.PropertyAccessExpression | ts.ElementAccessExpression;

const { ElementAccessExpression, Identifier, PropertyAccessExpression } = ts.SyntaxKind;

const WRAPPERS: ReadonlySet<ts.SyntaxKind> = new Set([
  ts.SyntaxKind.ParenthesizedExpression,
  ts.SyntaxKind.TypeAssertionExpression,
  ts.SyntaxKind.AsExpression,
  ts.SyntaxKind.NonNullExpression,
  ts.SyntaxKind.SatisfiesExpression,
]);

const FUNCTIONS: ReadonlySet<ts.SyntaxKind> = new Set([
  ts.SyntaxKind.FunctionDeclaration,
  ts.SyntaxKind.FunctionExpression,
  ts.SyntaxKind.ArrowFunction,
  ts.SyntaxKind.MethodDeclaration,
  ts.SyntaxKind.Constructor,
  ts.SyntaxKind.GetAccessor,
  ts.SyntaxKind.SetAccessor,
]);

/** Half the work of `getSourceFile`. */
export function treeOf(node: ts.Node): ts.SourceFile {
  let top = node;
  for (let above: ts.Node | undefined = node.parent; above; above = above.parent) top = above;
  return top as ts.SourceFile;
}

export function spanOf(node: ts.Node): Span {
  const tree = treeOf(node);
  return { file: tree.fileName, start: node.getStart(tree), end: node.end };
}

export function fileOf(node: ts.Node): string {
  return treeOf(node).fileName;
}

export function isFunctionNode(node: ts.Node): node is FunctionNode {
  return FUNCTIONS.has(node.kind) && (node as FunctionNode).body !== undefined;
}

export function isAccess(node: ts.Node): node is AccessNode {
  const { kind } = node;
  return kind === PropertyAccessExpression || kind === ElementAccessExpression;
}

export function isAssignment(node: ts.Node): node is ts.AssignmentExpression<ts.AssignmentOperatorToken> {
  if (!ts.isBinaryExpression(node)) return false;
  const { kind } = node.operatorToken;
  return kind >= ts.SyntaxKind.FirstAssignment && kind <= ts.SyntaxKind.LastAssignment;
}

/** The expression inside parentheses, casts, `!`, and the `(0, x)` of compiled code. */
export function unwrap(expression: ts.Expression): ts.Expression {
  let node = expression;
  for (let inner = wrappedBy(node); inner; inner = wrappedBy(node)) node = inner;
  return node;
}

function wrappedBy(node: ts.Node): ts.Expression | undefined {
  const { kind } = node;
  if (kind === Identifier || kind === PropertyAccessExpression) return undefined;
  if (WRAPPERS.has(kind)) return (node as ts.ParenthesizedExpression).expression;
  return isIndirection(node) ? node.right : undefined;
}

function isIndirection(node: ts.Node): node is ts.BinaryExpression {
  return (
    ts.isBinaryExpression(node) &&
    node.operatorToken.kind === ts.SyntaxKind.CommaToken &&
    ts.isNumericLiteral(node.left)
  );
}

/** The opposite of `unwrap`: the outermost expression that only wraps this one. */
export function outermost(expression: ts.Expression): ts.Expression {
  let node = expression;
  while (wrappedBy(node.parent) === node) node = node.parent as ts.Expression;
  return node;
}

/** The name of `a.name`, `a["name"]`, `{ name: ... }` or a class member, where it is spelt out. */
export function memberName(node: ts.Node): string | undefined {
  if (ts.isPropertyAccessExpression(node)) return node.name.text;
  if (ts.isElementAccessExpression(node)) return literalName(node.argumentExpression);
  if (ts.isPropertyAssignment(node)) return nameText(node.name);
  if (ts.isBindingElement(node) && node.propertyName) return nameText(node.propertyName);
  const name = ts.getNameOfDeclaration(node as ts.Declaration);
  return name && nameText(name);
}

function nameText(name: ts.Node): string | undefined {
  if (ts.isComputedPropertyName(name)) return literalName(name.expression);
  return ts.isMemberName(name) ? name.text : literalName(name);
}

function literalName(node: ts.Node): string | undefined {
  return ts.isStringLiteralLike(node) || ts.isNumericLiteral(node) ? node.text : undefined;
}

/** `receiver.name(...)`, taken apart. */
export function methodCall(call: CallNode): { receiver: ts.Expression; name: string } | undefined {
  const callee = unwrap(call.expression);
  if (!isAccess(callee)) return undefined;
  const name = memberName(callee);
  return name === undefined ? undefined : { receiver: callee.expression, name };
}

/** Visits a node and everything in it, in source order. Returning false skips what is inside. */
export function walk(root: ts.Node, visit: (node: ts.Node) => boolean | void): void {
  const step = (node: ts.Node): void => {
    if (visit(node) !== false) ts.forEachChild(node, step);
  };
  step(root);
}

// A file outlives the steps that leave it alone, and many detectors search each file and function.
const allNodes = new WeakMap<ts.Node, ts.Node[]>();
const ownNodes = new WeakMap<ts.Node, ts.Node[]>();

function listed(lists: WeakMap<ts.Node, ts.Node[]>, root: ts.Node): readonly ts.Node[] {
  const known = lists.get(root);
  if (known) return known;
  const nodes: ts.Node[] = [];
  const entersFunctions = lists === allNodes;
  const add = (node: ts.Node): void => {
    nodes.push(node);
    if (entersFunctions || node === root || !isFunctionNode(node)) ts.forEachChild(node, add);
  };
  add(root);
  if (ts.isSourceFile(root) || isFunctionNode(root) || isFunctionNode(root.parent)) lists.set(root, nodes);
  return nodes;
}

/** A node and everything in it, in source order. */
export function nodesIn(root: ts.Node): readonly ts.Node[] {
  return listed(allNodes, root);
}

/** Tests of syntax alone, whose results last as long as the tree. */
const SYNTAX_TESTS = new Set<unknown>([...Object.values(ts), isFunctionNode, isAccess, isAssignment]);
/** In characters. */
const WORTH_REMEMBERING = 300;
const resultsByTree = new WeakMap<ts.Node, Map<unknown, ts.Node[]>>();

export function descendants<Found extends ts.Node>(root: ts.Node, test: (node: ts.Node) => node is Found): Found[] {
  const search = (): Found[] => passing(nodesIn(root), test);
  if (root.end - root.pos < WORTH_REMEMBERING || !SYNTAX_TESTS.has(test)) return search();
  const results = resultsByTree.get(root) ?? new Map<unknown, ts.Node[]>();
  const found = results.get(test) ?? search();
  resultsByTree.set(root, results.set(test, found));
  return found.slice() as Found[];
}

/** Like `descendants`, but without the bodies of nested functions, which do not run when `root` does. */
export function ownDescendants<Found extends ts.Node>(root: ts.Node, test: (node: ts.Node) => node is Found): Found[] {
  return passing(listed(ownNodes, root), test);
}

/** `filter` would hand the compiler's tests an index, which some take for an option. */
function passing<Found extends ts.Node>(nodes: readonly ts.Node[], test: (node: ts.Node) => node is Found): Found[] {
  const found: Found[] = [];
  for (let index = 0; index < nodes.length; index += 1) {
    const node = nodes[index] as ts.Node;
    if (test(node)) found.push(node);
  }
  return found;
}

const kindsIn = perNode((root: ts.Node) => Uint16Array.from(nodesIn(root).map(({ kind }) => kind)));

/** The nodes of some kinds, in source order. It spares a costly test the rest of a file. */
export function nodesOfKind(root: ts.Node, ...wanted: readonly ts.SyntaxKind[]): ts.Node[] {
  const kinds = kindsIn(root);
  const places: number[] = [];
  for (const kind of wanted)
    for (let at = kinds.indexOf(kind); at >= 0; at = kinds.indexOf(kind, at + 1)) places.push(at);
  const nodes = nodesIn(root);
  return Array.from(Uint32Array.from(places).sort(), (at) => nodes[at] as ts.Node);
}

/** Remembers what follows from a node's syntax alone. */
export function perNode<Key extends ts.Node, Answer extends object>(
  compute: (node: Key) => Answer,
): (node: Key) => Answer {
  const answers = new WeakMap<Key, Answer>();
  return (node) => {
    const known = answers.get(node);
    if (known) return known;
    const answer = compute(node);
    answers.set(node, answer);
    return answer;
  };
}

export function contains(outer: ts.Node, inner: ts.Node): boolean {
  return outer.pos <= inner.pos && inner.end <= outer.end && treeOf(outer) === treeOf(inner);
}

export function enclosingFunction(node: ts.Node): FunctionNode | undefined {
  let owner: ts.Node | undefined = node.parent;
  while (owner && !isFunctionNode(owner)) owner = owner.parent;
  return owner;
}

/** The statement that holds a node and stands in a list of statements, or is the bare branch of another. */
export function enclosingStatement(node: ts.Node): ts.Statement | undefined {
  return ts.findAncestor(
    node,
    (ancestor): ancestor is ts.Statement => ts.isStatement(ancestor) && !ts.isBlock(ancestor),
  );
}

/** What a function returns, without `return;`. */
export function returnedExpressions({ body }: FunctionNode): ts.Expression[] {
  if (!ts.isBlock(body)) return [body];
  return ownDescendants(body, ts.isReturnStatement).flatMap(({ expression }) => expression ?? []);
}

export function hasModifier(node: ts.Node, kind: ts.SyntaxKind): boolean {
  return ts.canHaveModifiers(node) && (ts.getModifiers(node)?.some((modifier) => modifier.kind === kind) ?? false);
}

/** Without TypeScript's `this` parameter, which takes no argument. */
export function parametersOf({ parameters }: FunctionNode): readonly ts.ParameterDeclaration[] {
  const first = parameters[0];
  return first && ts.isIdentifier(first.name) && first.name.text === "this" ? parameters.slice(1) : parameters;
}

/** Compiled code keeps an async function's parameters on the generator: `__awaiter(this, arguments, void 0, function* (a = 1) {})`. */
export function loweredBodyOf(node: FunctionNode): FunctionNode | undefined {
  const last = ts.isBlock(node.body) ? node.body.statements.at(-1) : undefined;
  const call = last && ts.isReturnStatement(last) ? last.expression : node.body;
  const generator = call && ts.isCallExpression(call) && call.arguments.length > 2 ? call.arguments.at(-1) : undefined;
  return generator && isFunctionNode(generator) && generator.asteriskToken ? generator : undefined;
}

/** The function whose callers give a function its arguments: itself, unless it is such a generator. */
export function argumentTakerOf(node: FunctionNode): FunctionNode {
  const outer = enclosingFunction(node);
  return outer && loweredBodyOf(outer) === node ? outer : node;
}

export function isExport(statement: ts.Statement): boolean {
  return (
    hasModifier(statement, ts.SyntaxKind.ExportKeyword) ||
    ts.isExportDeclaration(statement) ||
    ts.isExportAssignment(statement)
  );
}
