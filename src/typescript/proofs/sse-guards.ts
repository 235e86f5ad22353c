import { kindOfCall } from "../model/effects/call-kinds.ts";
import { isOnlyLogged } from "../model/effects/uses.ts";
import { rootDeclaration } from "../program/reach.ts";
import { type Entry, mayBe } from "../model/entries.ts";
import { functionsRunBy, isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { bindingOf } from "../program/scopes.ts";
import {
  type CallNode,
  contains,
  descendants,
  enclosingFunction,
  isAccess,
  memberName,
  methodCall,
  ownDescendants,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Analysis } from "../model/analysis.ts";
import { Plumbing } from "./plumbing.ts";
import { deniesAccess } from "./skipped-checks.ts";
import { refuseRoute, type SseRoute, type SseRoutes } from "./sse-routes.ts";

const NAMES_STREAM = /session[-_]?id|connection[-_]?id/i;
/** What a request says of its connection, its target and its payload, as opposed to its sender. */
const NOT_THE_CALLER =
  /^(on|once|off|aborted|destroyed|closed|method|body|pathname|path|setTimeout|setKeepAlive|setNoDelay)$/;

/** Throws if the old routes meet a check, or set the server up, anywhere but in the statements that are copied. */
export function checkNothingLeftBehind(analysis: Analysis, entry: Entry, routes: SseRoutes): void {
  const { program } = analysis;
  const { stream, messages, checks } = routes;
  const plumbing = new Plumbing(program, entry);
  const copied = new Set(checks.map((check) => check.getText()));
  for (const route of [stream, messages]) {
    const body = route.callback?.body ?? (route.statement as ts.IfStatement).thenStatement;
    const isLeft = (node: ts.Node): boolean =>
      !entry.connects.some((connect) => contains(connect, node)) &&
      !ts.findAncestor(node, (outer) =>
        outer === body ? "quit" : ts.isStatement(outer) && copied.has(outer.getText()),
      );
    for (const node of ownDescendants(body, ts.isExpression).filter(isLeft)) {
      const mayDecide = isCall(node) && mayCheck(program, plumbing, entry, node);
      const tested = isCondition(node) ? [node] : (mayDecide && node.arguments) || [];
      const guard = tested.find((part) => tellsOfCaller(part, route) && !isOnlyLogged(program, part));
      if (guard)
        refuseRoute(
          guard,
          "This looks at the caller in code that also needs the stream, so a new route cannot repeat it.",
        );
      if (isCall(node) && setsServerUp(program, plumbing, node))
        refuseRoute(
          node,
          "This sets the server up in code that also needs the stream, so a new route cannot repeat it.",
        );
    }
  }
  const guard = guardOfGet(analysis, routes);
  if (guard) refuseRoute(guard, "Only the GET that opens a stream meets this check, and 2026-07-28 clients send POST.");
}

function isCondition(node: ts.Expression): boolean {
  const { parent } = node;
  if (ts.isIfStatement(parent) || ts.isSwitchStatement(parent)) return parent.expression === node;
  if (ts.isConditionalExpression(parent)) return parent.condition === node;
  return (
    ts.isBinaryExpression(parent) &&
    parent.left === node &&
    ts.isExpressionStatement(parent.parent) &&
    /^(&&|\|\|)$/.test(parent.operatorToken.getText())
  );
}

/** A call that could throw or answer because of what it is given. One that only reads the body is none. */
function mayCheck(program: Program, plumbing: Plumbing, entry: Entry, call: CallNode): boolean {
  const receiver = methodCall(call)?.receiver;
  if (call === entry.node || (receiver && (mayBe(program, receiver, entry.node) || plumbing.isStore(receiver))))
    return false;
  const kind = kindOfCall(program, call);
  const isResultUsed = !ts.isExpressionStatement(ts.isAwaitExpression(call.parent) ? call.parent.parent : call.parent);
  const readsBody = isResultUsed && /body|json/i.test(call.expression.getText());
  return !readsBody && (kind === "action" || (kind === "own" && !plumbing.covers(call)));
}

/** Whether an expression depends on the request, other than on the id of its stream. */
function tellsOfCaller(root: ts.Node, route: SseRoute, seen = new Set<ts.Node>()): boolean {
  const request = (route.callback ?? enclosingFunction(route.statement))?.parameters[0];
  return descendants(root, ts.isIdentifier).some((name) => {
    const binding = bindingOf(name);
    if (!binding || ts.isSourceFile(binding.scope) || isExempt(name)) return false;
    const declaration = rootDeclaration(binding.declaration);
    if (declaration === request) return true;
    const source = ts.isVariableDeclaration(declaration) ? declaration.initializer : undefined;
    return source !== undefined && !seen.has(source) && tellsOfCaller(source, route, seen.add(source));
  });
}

/** Follows `req.query.sessionId` or `req.get("x-session-id")` outwards from its first name. */
function isExempt(name: ts.Identifier): boolean {
  if (NAMES_STREAM.test(name.text) || name.text === "body") return true;
  for (let node: ts.Node = name; (isAccess(node.parent) || isCall(node.parent)) && node.parent.expression === node;) {
    node = node.parent;
    const step = isCall(node) ? (node.arguments?.[0]?.getText() ?? "") : (memberName(node) ?? "");
    if (
      isCall(node)
        ? /^["']/.test(step) && NAMES_STREAM.test(step)
        : NAMES_STREAM.test(step) || NOT_THE_CALLER.test(step)
    )
      return true;
  }
  return false;
}

function setsServerUp(program: Program, plumbing: Plumbing, call: CallNode): boolean {
  if (plumbing.covers(call)) return false;
  const runs = [call, ...functionsRunBy(program, [call])];
  return program.registrations.some((registration) => runs.some((code) => contains(code, registration.call)));
}

/** A check outside the routes that depends on the method being GET, or a route for GET that comes before the stream's. */
function guardOfGet({ program, isTest }: Analysis, { stream, messages }: SseRoutes): ts.Node | undefined {
  const pathsIn = (node: ts.Node): string[] =>
    descendants(node, ts.isStringLiteralLike).flatMap(({ text }) => (/^[/*]/.test(text) ? text : []));
  const coversStream = (path: string): boolean =>
    path === stream.path || (path.includes("*") && (stream.path ?? "/").startsWith(path.replace(/\/?\{?\*.*/, "")));
  const isGuard = ({ expression, thenStatement, parent }: ts.IfStatement): boolean => {
    const operator = /\bmethod\s*([!=])==?\s*["']GET["']/.exec(expression.getText())?.[1];
    const paths = pathsIn(expression);
    if (!operator || (paths.length > 0 && !paths.some(coversStream))) return false;
    return deniesAccess(program, operator === "=" ? thenStatement : parent);
  };
  const isOutside = (node: ts.Node): boolean =>
    [stream, messages].every(({ statement }) => !contains(statement, node) && !contains(node, statement));
  const trees = program.trees.filter(({ fileName, text }) => !isTest(fileName) && text.includes("GET"));
  const earlierRoute = descendants(stream.statement.getSourceFile(), ts.isCallExpression).find((call) => {
    const [path, callback] = call.arguments;
    const isRoute = path && callback && methodCall(call)?.name === "get" && call.end <= stream.statement.pos;
    return isRoute && coversStream(String(program.constantOf(path)));
  });
  return (
    trees.flatMap((tree) => descendants(tree, ts.isIfStatement)).find((check) => isOutside(check) && isGuard(check))
      ?.expression ?? earlierRoute
  );
}
