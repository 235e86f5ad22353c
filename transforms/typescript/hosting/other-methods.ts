import { Refused } from "../../../src/core/refusal.ts";
import type { RequestPath } from "../../../src/typescript/model/request-path.ts";
import type { Entry } from "../../../src/typescript/model/entries.ts";
import { functionsLeadingTo, isCall } from "../../../src/typescript/program/call-graph.ts";
import { bindingOf } from "../../../src/typescript/program/scopes.ts";
import {
  contains,
  descendants,
  enclosingFunction,
  type FunctionNode,
  isFunctionNode,
  ownDescendants,
  parametersOf,
  spanOf,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { StepContext } from "../step.ts";
import { withComments } from "../../../src/typescript/writer/layout.ts";
import { isWebTransport } from "./handler.ts";

type Branch = ts.Block | ts.CaseOrDefaultClause;

/** GET and DELETE only ever looked a session up. Gives the statements that it replaces. */
export function answerOtherMethods(context: StepContext, entry: Entry, way: RequestPath): ts.Node[] {
  const { program, writer, model } = context;
  const live = [
    ...entry.handles,
    ...model.entries.flatMap(({ isModern, handles }) => (isModern ? handles : [])),
  ].filter((handle) => !way.isDead(handle));
  const leading = functionsLeadingTo(program, live);
  const leadsOn = (node: ts.Node): boolean =>
    live.some((handle) => contains(node, handle)) ||
    descendants(node, isCall).some(
      (call) => !way.isDead(call) && program.calleesOf(call).some((callee) => leading.has(callee)),
    );

  const deadEnds = new Map<Branch, ts.CallExpression>();
  const withoutPost = ({ statements }: Branch): readonly ts.Statement[] => {
    const index = statements.findLastIndex(leadsOn);
    const last = statements[index];
    const takesEveryPost =
      last &&
      ts.isIfStatement(last) &&
      /===? *["']POST["']/.test(last.expression.getText()) &&
      way.exits(last.thenStatement);
    return !last || takesEveryPost ? statements.slice(index + 1) : [];
  };
  for (const handle of entry.handles.filter((call) => way.isDead(call))) {
    const sites = new Set<ts.Node>([handle]);
    for (const site of sites) {
      const block = ts.findAncestor(
        site,
        (node) => isFunctionNode(node) || ((ts.isBlock(node) || ts.isCaseOrDefaultClause(node)) && !way.isDead(node)),
      );
      if (block && isFunctionNode(block)) for (const caller of program.callersOf(block)) sites.add(caller);
      else if (block && !fallsThrough(block, way, leadsOn)) {
        const isDeadEnd = withoutPost(block as Branch).some((statement) => contains(statement, site));
        if (isDeadEnd) deadEnds.set(block as Branch, handle);
      }
    }
  }

  return [...deadEnds].flatMap(([block, handle]) => {
    const isDecided = (node: ts.Node): boolean =>
      ownDescendants(node, ts.isExpression).some((part) => way.valueOf(part) !== undefined);
    const statements = withoutPost(block);
    const ending = statements
      .slice(statements.findIndex(isDecided))
      .filter((statement) => !ts.isBreakStatement(statement));
    const [first, owner] = [ending[0], enclosingFunction(block)];
    if (!first || !owner) return [];
    const response = (
      enclosingFunction(handle) === owner ? handle.arguments[1] : parametersOf(owner)[1]?.name
    )?.getText();
    const isWeb = isWebTransport(context, entry);
    if (!isWeb && !response)
      throw new Refused("session-bookkeeping", spanOf(handle), "The response to answer with 405 could not be found.");
    const leaves = block !== owner.body && way.exits(block) ? "\nreturn;" : "";
    const answer = isWeb
      ? 'return new Response(null, { status: 405, headers: { Allow: "POST" } });'
      : `${response}.writeHead(405, { Allow: "POST" }).end();${leaves}`;
    writer.replace(withComments(first, ending.at(-1)), answer);
    markUnusedParameters(context, owner, ending, response?.split(".")[0]);
    return ending;
  });
}

/** Whether a request that leaves a block may still come to be served further down. */
function fallsThrough(block: ts.Node, way: RequestPath, leadsOn: (node: ts.Node) => boolean): boolean {
  if (way.exits(block) || ts.isCaseOrDefaultClause(block)) return false;
  for (let node = block; !isFunctionNode(node) && node.parent; node = node.parent) {
    if (ts.isBlock(node.parent) && node.parent.statements.some((later) => later.pos >= node.end && leadsOn(later)))
      return true;
  }
  return false;
}

function markUnusedParameters(
  { writer }: StepContext,
  owner: FunctionNode,
  removed: readonly ts.Node[],
  stillUsed: string | undefined,
): void {
  for (const { name } of parametersOf(owner)) {
    const uses = bindingOf(name)?.references ?? [];
    const isOrphaned = uses.length > 0 && uses.every((use) => removed.some((node) => contains(node, use)));
    if (isOrphaned && name.getText() !== stillUsed) writer.replace(name, `_${name.getText()}`);
  }
}
