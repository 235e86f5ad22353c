import { ADAPTERS, type Adapter, type Feature, adapterCall } from "../../../src/typescript/detect/feature.ts";
import { constructsSdkClass, isSdkClass } from "../../../src/typescript/model/survey.ts";
import { isTemplate } from "../../../src/typescript/proofs/templates.ts";
import { isAssignment, outermost } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { StepContext } from "../step.ts";
import { type Code, code, joined } from "../../../src/typescript/writer/code.ts";

/** The call that passes the options to the SDK: `new McpServer(...)`, or the `super(...)` of a subclass. */
export function sdkConstructorCall(
  { program }: StepContext,
  site: ts.Node,
): ts.NewExpression | ts.CallExpression | undefined {
  if (constructsSdkClass(program, site)) return site;
  const isBuiltAt = (node: ts.Node): boolean => {
    const owner = ts.findAncestor(node, ts.isClassLike);
    const base = owner?.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types[0];
    const isOwn =
      ts.isNewExpression(site) &&
      program.valuesOf(site).some((value) => value.kind === "instance" && value.node === owner);
    return isOwn && base !== undefined && isSdkClass(program, base.expression);
  };
  return program.calls.find((call) => call.expression.kind === ts.SyntaxKind.SuperKeyword && isBuiltAt(call));
}

/** The servers that some features are behind. Several `new` of one subclass count once, as they share its constructor. */
export function distinctServers(context: StepContext, features: readonly Feature[]): ts.Node[] {
  const sites = features.flatMap(({ servers }) => servers);
  return [...new Map(sites.map((site) => [sdkConstructorCall(context, site) ?? site, site])).values()];
}

/** Calls adapters on a server as soon as it exists, before anything is registered on it. */
export function installAdapters(
  context: StepContext,
  site: ts.Node,
  wanted: ReadonlySet<Adapter>,
  options: Code = "",
): void {
  const { program, writer } = context;
  // A subclass may register its handlers in its constructor.
  let anchor: ts.Node = sdkConstructorCall(context, site) ?? site;
  const missingAfter = new Map<ts.Node, Adapter[]>();
  for (const adapter of ADAPTERS) {
    const present = adapterCall(context, site, adapter);
    if (present) anchor = ts.findAncestor(present, (node) => isOnEachCopy(program, node)) ?? present;
    else if (wanted.has(adapter)) missingAfter.set(anchor, [...(missingAfter.get(anchor) ?? []), adapter]);
  }
  for (const [call, missing] of missingAfter) {
    // What stands before and after the server. A template serves nobody itself, so its copies are adapted.
    const halves = missing.map((adapter): [Code, Code] => {
      const name = writer.helper(call, adapter);
      return isTemplate(program, site)
        ? [`${writer.helper(call, "onEachCopy")}(`, options ? code`, (copy) => ${name}(copy${options}))` : `, ${name})`]
        : [`${name}(`, code`${options})`];
    });
    const named = ts.isExpression(call) ? namingStatement(call) : undefined;
    if (named) {
      const calls = halves.map(([opening, closing]) => code`${opening}${named.name}${closing};`);
      writer.insertAfter(named.statement, joined(calls, "\n"));
    } else {
      // Each returns its argument, and the innermost runs first.
      const openings = halves.map(([opening]) => opening).toReversed();
      const closings = halves.map(([, closing]) => closing);
      writer.wrap(call, openings, closings);
    }
  }
}

function isOnEachCopy(program: StepContext["program"], node: ts.Node): boolean {
  return ts.isCallExpression(node) && program.helperOf(node.expression) === "onEachCopy";
}

/** The statement of `const server = new McpServer()`, `this.server = ...`, `super(...)` or `adapter(server)`. */
function namingStatement(site: ts.Expression): { statement: ts.Statement; name: string } | undefined {
  const { parent } = outermost(site);
  if (ts.isCallExpression(site) && ts.isExpressionStatement(parent)) {
    const name = site.expression.kind === ts.SyntaxKind.SuperKeyword ? "this" : site.arguments[0]?.getText();
    return name === undefined ? undefined : { statement: parent, name };
  }
  if (
    isAssignment(parent) &&
    parent.operatorToken.kind === ts.SyntaxKind.EqualsToken &&
    ts.isExpressionStatement(parent.parent)
  ) {
    const name = parent.left.getText();
    return /^[\w$#.]+$/.test(name) ? { statement: parent.parent, name } : undefined;
  }
  if (!ts.isVariableDeclaration(parent) || !ts.isIdentifier(parent.name)) return undefined;
  const statement = parent.parent.parent;
  const isAlone = ts.isVariableStatement(statement) && statement.declarationList.declarations.length === 1;
  return isAlone ? { statement, name: parent.name.text } : undefined;
}
