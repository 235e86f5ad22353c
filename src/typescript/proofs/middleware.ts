import { isRefusal } from "../../analysis/proof.ts";
import { type Refusal, refuse } from "../../core/refusal.ts";
import { VERSION_HEADER } from "../../spec/revision.ts";
import type { Analysis } from "../model/analysis.ts";
import type { Entry } from "../model/entries.ts";
import { namesHandshake } from "../model/request-kinds.ts";
import { RequestPath } from "../model/request-path.ts";
import { Handovers, neverSeesPost } from "../model/route.ts";
import { handlerFunctions, headerNameAt, headerReads, initializeTests, isInside } from "../model/session-code.ts";
import { SessionValues } from "../model/session-values.ts";
import { functionsLeadingTo, isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { calledParameter } from "../program/reach.ts";
import { descendants, enclosingFunction, type FunctionNode, ownDescendants, spanOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { Comparison } from "./comparison.ts";
import { firstOf } from "./plumbing.ts";
import { proveSkippedCode } from "./skipped-code.ts";

/** The functions outside every route that look at the session header or for the handshake, and can see a POST. */
export function middlewareOf(analysis: Analysis): Set<FunctionNode> {
  const { program, isTest } = analysis;
  const trees = program.trees.filter(({ fileName }) => !isTest(fileName));
  return outsideRoutes(analysis, [...headerReads(analysis), ...initializeTests(program, trees)]);
}

/** Those, and the functions that may tell a handshake or a session in any other way. */
function suspectsOf(analysis: Analysis, entry: Entry): Set<FunctionNode> {
  const { program, isTest } = analysis;
  const sessions = new SessionValues(program, entry);
  const handovers = new Handovers(program, []);
  const leading = handovers.functionsAbove();
  const isKeyBeforeHandover = (node: ts.Node): boolean => {
    const owner = leading.size > 0 ? enclosingFunction(node) : undefined;
    return !!owner && leading.has(owner) && sessions.isKey(node);
  };
  const isClue = (node: ts.Node): node is ts.Node =>
    namesHandshake(program, node) ||
    isKeyBeforeHandover(node) ||
    headerNameAt(program, node) === VERSION_HEADER ||
    (ts.isExpression(node) && isTested(node) && program.sdkValuesOf(node, "session-header").length > 0);
  const trees = program.trees.filter(({ fileName, text }) => !isTest(fileName) && /init|mcp-|session/i.test(text));
  return new Set([
    ...middlewareOf(analysis),
    ...outsideRoutes(
      analysis,
      trees.flatMap((tree) => descendants(tree, isClue)),
    ),
  ]);
}

/** `"mcp-session-id" in req.headers`. */
function isTested({ parent }: ts.Node): boolean {
  return ts.isBinaryExpression(parent) || ts.isCallExpression(parent);
}

function outsideRoutes({ program, model }: Analysis, places: readonly ts.Node[]): Set<FunctionNode> {
  const known = new Set([
    ...model.entries.filter(({ isModern }) => !isModern).flatMap(({ perRequest }) => [...perRequest]),
    ...handlerFunctions(program),
  ]);
  const leading = functionsLeadingTo(
    program,
    places.filter((node) => !isInside(node, known)),
  );
  return new Set([...leading].filter((owner) => !known.has(owner) && !neverSeesPost(program, owner)));
}

/** The decided `if` that answers or throws, and never goes on to `next()`. */
export function refusalOfSessionless(program: Program, path: RequestPath, owner: FunctionNode): ts.Node | undefined {
  const handovers = new Handovers(program, []);
  const isErrorStatus = (node: ts.Node): node is ts.Node =>
    ts.isThrowStatement(node) || (ts.isNumericLiteral(node) && /^[45]\d\d$/.test(node.text));
  return ownDescendants(owner, ts.isIfStatement).find(({ expression, thenStatement, elseStatement }) => {
    const truth = path.isDead(expression) || isForOtherMethods(expression) ? undefined : path.truthOf(expression);
    const taken = truth === undefined ? undefined : truth ? thenStatement : elseStatement;
    return (
      taken && ownDescendants(taken, isErrorStatus).some((one) => !path.isDead(one)) && !handovers.areIn(taken, path)
    );
  })?.expression;
}

/** Under `method === "GET"` or `case "DELETE"`, which no modern request takes. */
function isForOtherMethods(node: ts.Node): boolean {
  const isOther = (test: ts.Node): boolean =>
    /===? *["'](GET|DELETE)["']|^["'](GET|DELETE)["']$/.test(test.getText()) && !/POST/.test(test.getText());
  const isBranch = (inner: ts.Node): boolean | "quit" => {
    const { parent } = inner;
    if (ts.isFunctionLike(inner) || !parent) return "quit";
    return (
      (ts.isIfStatement(parent) && inner === parent.thenStatement && isOther(parent.expression)) ||
      (ts.isCaseClause(inner) && isOther(inner.expression))
    );
  };
  return ts.findAncestor(node, isBranch) !== undefined;
}

/** Why the middleware would turn a modern request away or skip something for it, as a handshake or as any other. */
export function middlewareObstacle(analysis: Analysis, entry: Entry, isInitialize: boolean): Refusal | undefined {
  const { program } = analysis;
  const suspects = suspectsOf(analysis, entry);
  if (suspects.size === 0) return undefined;
  const comparison = new Comparison(analysis, entry, suspects, isInitialize);
  const proof = proveSkippedCode(comparison);
  if (isRefusal(proof)) return proof;
  const [guard] = proof.statements;
  const skipped = guard ?? firstOf(suspects, (owner) => leapIn(comparison, owner));
  if (skipped) return refuse("session-guard", spanOf(skipped), "No 2026-07-28 request would meet this check.");
  const path = new RequestPath(program, { isInitialize, isModern: true });
  const refusal = firstOf(middlewareOf(analysis), (owner) => refusalOfSessionless(program, path, owner));
  return refusal && refuse("own-sessions", spanOf(refusal), "This turns away every request that has no session id.");
}

/** `if (!id) return next("route")` leaps over the middleware that follows. */
export function leapIn({ program, modern, legacy }: Comparison, owner: FunctionNode): ts.Node | undefined {
  return ownDescendants(owner, isCall).find((call) => {
    const isLeap = calledParameter(call) && /^router?$/.test(String(program.constantOf(call.arguments?.[0] ?? call)));
    return isLeap && !modern.isDead(call) && [...legacy.values()].some((path) => path.isDead(call));
  });
}

/** Whether the middleware must take a modern request for a handshake. */
export function passesAsHandshake(analysis: Analysis, entry: Entry): boolean {
  return entry.hasSessions && !entry.sharesTransport && middlewareObstacle(analysis, entry, false) !== undefined;
}
