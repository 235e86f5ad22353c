import { Refused } from "../../../src/core/refusal.ts";
import type { RequestPath } from "../../../src/typescript/model/request-path.ts";
import { handshakePath, sessionPath } from "../../../src/typescript/model/request-kinds.ts";
import { isOnlyForPost } from "../../../src/typescript/model/route.ts";
import { SessionValues } from "../../../src/typescript/model/session-values.ts";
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

/** The statements with which a block answers the other methods, and a call that shows how it names the response. */
interface Ending {
  readonly block: ts.Node;
  readonly ending: ts.Statement[];
  readonly handle: ts.CallExpression;
}

/** GET and DELETE only ever looked a session up. Gives the statements that it replaces. */
export function answerOtherMethods(context: StepContext, entry: Entry, path: RequestPath): ts.Node[] {
  const { program, model } = context;
  const live = [
    ...entry.handles,
    ...model.entries.flatMap(({ isModern, handles }) => (isModern ? handles : [])),
  ].filter((handle) => !path.isDead(handle));
  const leading = functionsLeadingTo(program, live);
  const leadsOn = (node: ts.Node): boolean =>
    live.some((handle) => contains(node, handle)) ||
    descendants(node, isCall).some(
      (call) => !path.isDead(call) && program.calleesOf(call).some((callee) => leading.has(callee)),
    );

  const deadEnds = new Map<Branch, ts.CallExpression>();
  const withoutPost = ({ statements }: Branch): readonly ts.Statement[] => {
    const index = statements.findLastIndex(leadsOn);
    const last = statements[index];
    const takesEveryPost =
      last &&
      ts.isIfStatement(last) &&
      /===? *["']POST["']/.test(last.expression.getText()) &&
      path.exits(last.thenStatement);
    return !last || takesEveryPost ? statements.slice(index + 1) : [];
  };
  for (const handle of entry.handles.filter((call) => path.isDead(call))) {
    const sites = new Set<ts.Node>([handle]);
    for (const site of sites) {
      const block = ts.findAncestor(
        site,
        (node) => isFunctionNode(node) || ((ts.isBlock(node) || ts.isCaseOrDefaultClause(node)) && !path.isDead(node)),
      );
      if (block && isFunctionNode(block)) for (const caller of program.callersOf(block)) sites.add(caller);
      else if (block && !fallsThrough(block, path, leadsOn)) {
        const isDeadEnd = withoutPost(block as Branch).some((statement) => contains(statement, site));
        if (isDeadEnd) deadEnds.set(block as Branch, handle);
      }
    }
  }

  const isDecided = (node: ts.Node): boolean =>
    ownDescendants(node, ts.isExpression).some((part) => path.valueOf(part) !== undefined);
  const endings = [...deadEnds].map(([block, handle]): Ending => {
    const statements = withoutPost(block);
    const ending = statements.slice(statements.findIndex(isDecided)).filter((one) => !ts.isBreakStatement(one));
    return { block, ending, handle };
  });
  const isNew = ({ block }: Ending): boolean =>
    !endings.some((other) => contains(other.block, block) && other.ending.some((one) => contains(one, block)));
  return [...endings, ...errorsForGet(context, entry, path).filter(isNew)].flatMap((ending) =>
    answerNotAllowed(context, entry, path, ending),
  );
}

function answerNotAllowed(
  context: StepContext,
  entry: Entry,
  path: RequestPath,
  { block, ending, handle }: Ending,
): readonly ts.Node[] {
  const [first, owner] = [ending[0], enclosingFunction(block)];
  if (!first || !owner) return [];
  const response = (
    enclosingFunction(handle) === owner ? handle.arguments[1] : parametersOf(owner)[1]?.name
  )?.getText();
  const isWeb = isWebTransport(context, entry);
  if (!isWeb && !response)
    throw new Refused("session-bookkeeping", spanOf(handle), "The response to answer with 405 could not be found.");
  const leaves = block !== owner.body && path.exits(block) ? "\nreturn;" : "";
  const answer = isWeb
    ? 'return new Response(null, { status: 405, headers: { Allow: "POST" } });'
    : `${response}.writeHead(405, { Allow: "POST" }).end();${leaves}`;
  const isBare = first === block;
  context.writer.replace(
    withComments(first, ending.at(-1)),
    isBare ? `{\n  ${answer.replace("\n", "\n  ")}\n}` : answer,
  );
  markUnusedParameters(context, owner, ending, response?.split(".")[0]);
  return ending;
}

/** The branches that tell a GET that it has no session. Now none has, and a 2025 client takes only 405 for no error. */
function errorsForGet({ program }: StepContext, entry: Entry, path: RequestPath): Ending[] {
  const sessions = new SessionValues(program, entry);
  const [post, get] = [handshakePath(program, sessions), handshakePath(program, sessions, "GET")];
  const inSession = sessionPath(program, sessions, { hasId: true, verb: "GET" });
  return entry.handles
    .flatMap((handle) => {
      const route = enclosingFunction(handle);
      const isCutOff = route && !inSession.isDead(handle) && !isOnlyForPost(program, route);
      const choices =
        isCutOff && entry.handles.every((one) => get.isDead(one)) ? ownDescendants(route, ts.isIfStatement) : [];
      return choices
        .flatMap(({ thenStatement, elseStatement }) => [thenStatement, elseStatement ?? []].flat())
        .filter((block) => !ts.isIfStatement(block) && !path.isDead(block) && path.exits(block))
        .filter((block) => !get.isDead(block) && post.isDead(block) && inSession.isDead(block))
        .map((block) => ({ block, ending: ts.isBlock(block) ? [...block.statements] : [block], handle }));
    })
    .filter(({ block }, index, all) => all.findIndex((other) => other.block === block) === index);
}

/** Whether a request that leaves a block may still come to be served further down. */
function fallsThrough(block: ts.Node, path: RequestPath, leadsOn: (node: ts.Node) => boolean): boolean {
  if (path.exits(block) || ts.isCaseOrDefaultClause(block)) return false;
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
