import {
  type FactoryPlan,
  mayStopTheStart,
  needsArrow,
  withoutAwait,
} from "../../../src/typescript/proofs/factory-plan.ts";
import { receiverOf } from "../../../src/typescript/model/entries.ts";
import type { Program } from "../../../src/typescript/program/program.ts";
import { bindingOf, scopesOf } from "../../../src/typescript/program/scopes.ts";
import { descendants, ownDescendants, parametersOf } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { StepContext } from "../step.ts";
import { type Code, code, joined } from "../../../src/typescript/writer/code.ts";
import { spansLines, withComments } from "../../../src/typescript/writer/layout.ts";

/** Moves a server's set-up into a function, which each `connect` then calls. */
export function extractFactory(context: StepContext, plan: FactoryPlan): void {
  const { program, writer } = context;
  const { creation, variable, statements, connects } = plan;
  const [declaration] = statements;
  if (!variable || !declaration) return;

  const isAsync = statements.some(
    (statement) => !ts.isFunctionDeclaration(statement) && ownDescendants(statement, ts.isAwaitExpression).length > 0,
  );
  const connectEach = (call: Code): void => {
    for (const connect of connects) {
      if (!isAsync) writer.replace(receiverOf(connect), call);
      else if (ts.isAwaitExpression(connect.parent)) writer.replace(receiverOf(connect), code`(await ${call})`);
      else writer.replace(connect, code`${call}.then((${variable.name}) => ${connect})`);
    }
  };
  const checkAtStart = (call: Code): Code => code`${isAsync ? "await " : ""}${call}; // Fails at the start, if at all.`;
  const mayStop = mayStopTheStart(program, plan);

  const call = withoutAwait(creation);
  const isBareCall = statements.length === 1 && ts.isCallExpression(call) && !spansLines(call);
  const isPlain = isBareCall && ownDescendants(call, ts.isAwaitExpression).length === 0;
  if (isPlain && connects.every((connect) => meansTheSameAt(call, connect))) {
    if (mayStop) writer.replace(declaration, checkAtStart(call.getText()));
    else writer.removeStatement(declaration);
    return connectEach(call);
  }

  const name = writer.freshName(declaration, "buildServer", "buildMcpServer");
  const runs = adjacentRuns(statements);
  const body = joined(
    runs.map(([first, last]) => withComments(first, last)),
    "\n\n  ",
  );
  const gap = statements.length > 2 || statements.some(spansLines) ? "\n\n" : "\n";
  const block = code`{\n  ${body}${gap}  return ${variable.name};\n}`;
  const async = isAsync ? "async " : "";
  const type = returnTypeOf(context, plan, isAsync);
  const factory = needsArrow(statements)
    ? code`const ${name} = ${async}()${type} => ${block};`
    : code`${async}function ${name}()${type} ${block}`;
  runs.forEach(([first, last], index) => {
    if (index < runs.length - 1) writer.removeStatement(first, last);
    else writer.replace(withComments(first, last), mayStop ? [factory, "\n", checkAtStart(`${name}()`)] : factory);
  });
  connectEach(`${name}()`);
}

/** Many linters want one. A variable's own annotation, or the class that is constructed, tells it. */
function returnTypeOf({ program, writer }: StepContext, { creation, variable }: FactoryPlan, isAsync: boolean): Code {
  const declared = variable && ts.isVariableDeclaration(variable.declaration) ? variable.declaration.type : undefined;
  const made = withoutAwait(creation);
  const helped =
    ts.isCallExpression(made) && program.helperOf(made.expression)
      ? made.arguments.find(ts.isNewExpression)
      : undefined;
  const callee = ts.isCallExpression(made) && ts.isIdentifier(made.expression) ? made.expression : undefined;
  const returned = callee && code`ReturnType<typeof ${callee}>`;
  const constructed = ts.isNewExpression(made) ? made.expression : helped?.expression;
  const type = declared ?? constructed ?? (returned && made !== creation ? code`Awaited<${returned}>` : returned);
  return writer.typed(creation, () => (type ? (isAsync ? code`: Promise<${type}>` : code`: ${type}`) : ""));
}

/** `createServer` for `createServer()`, and `() => createServer(config)` for the rest. */
export function factoryFrom(program: Program, creation: ts.Expression): Code {
  const node = withoutAwait(creation);
  if (ts.isCallExpression(node) && ts.isIdentifier(node.expression) && node.arguments.length === 0) {
    // The SDK passes its factory an argument.
    const callees = program.calleesOf(node);
    if (callees.length > 0 && callees.every((callee) => parametersOf(callee).length === 0)) return node.expression;
  }
  return code`${ownDescendants(node, ts.isAwaitExpression).length > 0 ? "async " : ""}() => ${node}`;
}

/** Whether every name in an expression has the same meaning at another place. */
export function meansTheSameAt(expression: ts.Node, place: ts.Node): boolean {
  const scopes = scopesOf(place.getSourceFile());
  // Code before a function or a loop does not see its parameters or its counter.
  const around = ts.isStatement(place) && !ts.isBlock(place) ? place.parent : place;
  const containerOf = (node: ts.Node): ts.Node | undefined =>
    ts.findAncestor(node.parent, (outer) => ts.isFunctionLike(outer) && !ts.isArrowFunction(outer));
  const isName = (node: ts.Node): node is ts.Node => ts.isIdentifier(node) || node.kind === ts.SyntaxKind.ThisKeyword;
  return descendants(expression, isName).every((node) => {
    if (!ts.isIdentifier(node)) return containerOf(node) === containerOf(place);
    const binding = bindingOf(node);
    const isInner =
      binding !== undefined && binding.declaration.pos >= expression.pos && binding.declaration.end <= expression.end;
    return !binding || isInner || scopes.lookUp(node.text, around) === binding;
  });
}

function adjacentRuns(statements: readonly ts.Statement[]): [ts.Statement, ts.Statement][] {
  const runs: [ts.Statement, ts.Statement][] = [];
  for (const statement of statements) {
    const run = runs.at(-1);
    if (run?.[1].end === statement.pos) run[1] = statement;
    else runs.push([statement, statement]);
  }
  return runs;
}
