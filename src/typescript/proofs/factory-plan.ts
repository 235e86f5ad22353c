import { type Entry, receiverOf } from "../model/entries.ts";
import { isBuiltWithin } from "../model/freshness.ts";
import { functionsRunBy, isCall } from "../program/call-graph.ts";
import { declaredNames } from "../program/flow/modules.ts";
import type { Program } from "../program/program.ts";
import { type Binding, bindingOf, writesOf } from "../program/scopes.ts";
import {
  contains,
  descendants,
  isAccess,
  isExport,
  isFunctionNode,
  memberName,
  outermost,
  ownDescendants,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { laterWrite } from "./later-writes.ts";
import { obstacleToRepeating, type Repetition } from "./repeatable.ts";

/** How a server that is built once can be built by a function, with nothing but its own set-up moved there. */
export interface FactoryPlan {
  /** Builds the server: a `new`, or a call of an existing factory. */
  readonly creation: ts.Expression;
  /** The variable that holds it, unless it is connected where it is built. */
  readonly variable?: Binding;
  /** The variable's declaration, then the statements that set the server up. */
  readonly statements: readonly ts.Statement[];
  /** The variable's other uses, as the receiver of `connect` and of `close`. */
  readonly connects: readonly ts.CallExpression[];
  readonly closes: readonly ts.CallExpression[];
}

export function planFactory(
  program: Program,
  entry: Entry,
  connect: ts.CallExpression,
  repetition: Repetition,
): FactoryPlan | undefined {
  // A server that ends with its probe or its request must not take the process, or shared state, with it.
  if (closeHooksOf(program, entry).length > 0) return undefined;
  const receiver = unwrap(receiverOf(connect));
  const variable = bindingOf(receiver);
  const plan = variable
    ? planForVariable(program, variable)
    : { creation: receiver, statements: [], connects: [connect], closes: [] };
  if (!plan || !buildsServer(program, plan.creation)) return undefined;
  const pieces = plan.statements.length > 0 ? plan.statements : [plan.creation];
  // Another `connect` of this server may stand in a route.
  const mostOften = plan.connects.length > 1 ? "per-request" : repetition;
  const isMovable =
    !obstacleToRepeating(program, pieces, mostOften) &&
    pieces.every((piece) => readsOnlySettledValues(piece, pieces)) &&
    ((!variable && repetition === "per-request") || !laterWrite(program, pieces));
  return isMovable ? plan : undefined;
}

/** A check in the set-up stopped the start. In a factory it would only fail the first request. */
export function mayStopTheStart(program: Program, { creation, statements }: FactoryPlan): boolean {
  const run = functionsRunBy(program, [creation, ...statements.filter((one) => !ts.isFunctionDeclaration(one))]);
  return [...run].some((owner) => ownDescendants(owner, ts.isThrowStatement).length > 0);
}

export function closeHooksOf(program: Program, { servers }: Entry): ts.BinaryExpression[] {
  return program.assignments.filter(({ left }) =>
    program
      .sdkMembersOf(left, "protocol")
      .some(({ path, site }) => path === "onclose" && site && servers.includes(site)),
  );
}

export function withoutAwait(expression: ts.Expression): ts.Expression {
  const node = unwrap(expression);
  return ts.isAwaitExpression(node) ? unwrap(node.expression) : node;
}

/** Whether each evaluation gives a new server, and nothing else that someone might keep. */
export function buildsServer(program: Program, expression: ts.Expression): boolean {
  const node = withoutAwait(expression);
  if (ts.isNewExpression(node)) return true;
  if (!ts.isCallExpression(node)) return false;
  if (program.helperOf(node.expression)) return !!node.arguments[0] && buildsServer(program, node.arguments[0]);
  return isBuiltWithin(program, node, functionsRunBy(program, program.calleesOf(node)));
}

/** The call of one of a value's methods, where the value is used for nothing else. */
export function methodCalledOn(use: ts.Expression, name: string): ts.CallExpression | undefined {
  const { parent: callee } = outermost(use);
  const isCalled =
    isAccess(callee) &&
    memberName(callee) === name &&
    ts.isCallExpression(callee.parent) &&
    callee.parent.expression === callee;
  return isCalled ? (callee.parent as ts.CallExpression) : undefined;
}

function planForVariable(program: Program, variable: Binding): FactoryPlan | undefined {
  const { declaration, references } = variable;
  if (!ts.isVariableDeclaration(declaration) || !declaration.initializer || writesOf(variable).length > 0)
    return undefined;
  const first = declaration.parent.parent;
  if (!ts.isVariableStatement(first) || first.declarationList.declarations.length > 1) return undefined;
  const block = first.parent;
  if (!ts.isBlock(block) && !ts.isSourceFile(block)) return undefined;

  const connects = references.flatMap((use) => methodCalledOn(use, "connect") ?? []);
  const closes = references.flatMap((use) => methodCalledOn(use, "close") ?? []);
  const holderOf = (use: ts.Node): ts.Statement | undefined =>
    block.statements.find((statement) => contains(statement, use));
  const setUpUses = references.filter((use) => !methodCalledOn(use, "connect") && !methodCalledOn(use, "close"));
  const moved = new Set([first, ...setUpUses.map(holderOf)]);
  for (const statement of moved) {
    if (!statement || !isMovable(program, statement, statement === first)) return undefined;
    const declared = statement === first ? [] : declaredNames(statement);
    for (const use of declared.flatMap((name) => bindingOf(name)?.references ?? [])) moved.add(holderOf(use));
  }

  const statements = block.statements.filter((statement) => moved.has(statement));
  const lastRun = statements.findLast((statement) => !ts.isFunctionDeclaration(statement)) ?? first;
  const isTangled = [...connects, ...closes].some((call) => moved.has(holderOf(call)));
  const connectsEarly = connects.some(
    (call) => call.pos < lastRun.end && !ts.isFunctionDeclaration(holderOf(call) ?? call),
  );
  return isTangled || connectsEarly
    ? undefined
    : { creation: declaration.initializer, variable, statements, connects, closes };
}

function isMovable(program: Program, statement: ts.Statement, isDeclaration: boolean): boolean {
  if (isExport(statement)) return false;
  if (isDeclaration || ts.isFunctionDeclaration(statement)) return true;
  const isJump = (node: ts.Node): node is ts.Node => ts.isReturnStatement(node) || ts.isYieldExpression(node);
  if (ts.isClassDeclaration(statement) || ownDescendants(statement, isJump).length > 0) return false;
  // Any other value that is made from the server may be state, or a client.
  const belongsToServer = ({ initializer }: ts.VariableDeclaration): boolean =>
    !!initializer &&
    (isFunctionNode(unwrap(initializer)) || program.sdkValuesOf(initializer, "registration", "protocol").length > 0);
  return !ts.isVariableStatement(statement) || statement.declarationList.declarations.every(belongsToServer);
}

/** A factory runs later. By then a variable may have changed, and TypeScript forgets what a check proved of it. */
export function readsOnlySettledValues(piece: ts.Node, pieces: readonly ts.Node[]): boolean {
  const uses = isFunctionNode(piece) ? [] : ownDescendants(piece, ts.isIdentifier);
  return uses.every((use) => {
    const binding = bindingOf(use);
    if (!binding || pieces.some((other) => contains(other, binding.declaration))) return true;
    return (
      writesOf(binding).length === 0 &&
      !(isAccess(use.parent) && !isCall(use.parent.parent) && isChecked(binding, piece, use.parent))
    );
  });
}

/** Whether an `if` or an assertion before some code looks at a variable, or at the given member of it. */
export function isChecked(binding: Binding, before: ts.Node, member?: ts.Node): boolean {
  if (!/\.[cm]?tsx?$/.test(before.getSourceFile().fileName)) return false;
  const isCheck = (node: ts.Node): boolean | "quit" => {
    if (!ts.isStatement(node.parent)) return false;
    return (
      (ts.isIfStatement(node.parent) && ts.isExpression(node)) ||
      (isCall(node) && /assert|invariant/i.test(node.expression.getText())) ||
      "quit"
    );
  };
  return binding.references.some(
    (use) =>
      use.end <= before.pos &&
      ts.findAncestor(use, isCheck) !== undefined &&
      (!member || use.parent.getText() === member.getText()),
  );
}

/** Whether the code needs what only an arrow function keeps: `this`, and what checks proved of constants. */
export function needsArrow(statements: readonly ts.Statement[]): boolean {
  const [first] = statements;
  const isThis = (node: ts.Node): node is ts.Node => node.kind === ts.SyntaxKind.ThisKeyword;
  return statements.some(
    (statement) =>
      descendants(statement, isThis).length > 0 ||
      descendants(statement, ts.isIdentifier).some((use) => {
        const binding = bindingOf(use);
        return (
          binding &&
          first &&
          !statements.some((own) => contains(own, binding.declaration)) &&
          isChecked(binding, statement)
        );
      }),
  );
}
