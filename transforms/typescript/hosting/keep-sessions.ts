import { Refused } from "../../../src/core/refusal.ts";
import { dependsOn } from "../../../src/typescript/program/reach.ts";
import { Plumbing } from "../../../src/typescript/proofs/plumbing.ts";
import { tangled } from "../../../src/typescript/proofs/transport-checks.ts";
import { skippedEffect } from "../../../src/typescript/proofs/folded-calls.ts";
import { initializeTests } from "../../../src/typescript/model/session-code.ts";
import { modernWay } from "../../../src/typescript/proofs/session-guards.ts";
import type { RequestPath } from "../../../src/typescript/model/request-path.ts";
import type { Entry } from "../../../src/typescript/model/entries.ts";
import { latestValueOf } from "../../../src/typescript/program/latest-value.ts";
import { optionOf } from "../../../src/typescript/model/options.ts";
import {
  contains,
  enclosingFunction,
  enclosingStatement,
  hasModifier,
  isAccess,
  memberName,
  outermost,
  spanOf,
  unwrap,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { StepContext } from "../step.ts";
import { type Code, code, joined } from "../../../src/typescript/writer/code.ts";
import { admitModernRequests, isDeclaredBefore } from "./admit-modern.ts";
import { factoryFrom, meansTheSameAt } from "./factory.ts";
import { creationOf, handlerCode, isWebTransport, NODE_MODULE, placeForHandler, SERVER_MODULE } from "./handler.ts";
import { factoryAt } from "./stateless.ts";
import { replaceConnect, statementOfCall } from "./statements.ts";

/** Sends modern requests to a handler just before the route looks for a session, where only session code follows. */
export function branchOnEra(context: StepContext, entry: Entry): void {
  const { program, writer } = context;
  const way = modernWay(program, entry);
  const [handle, ...otherHandles] = entry.handles.filter((call) => !way.isDead(call));
  const [connect, ...otherConnects] = entry.connects;
  const route = handle && enclosingFunction(handle);
  const creation = connect && creationOf(context, connect);
  const place = creation && placeForHandler(context, entry, connect, creation.call);
  if (
    !handle ||
    !route ||
    !connect ||
    !creation ||
    !place ||
    otherHandles.length + otherConnects.length > 0 ||
    !ts.isBlock(route.body) ||
    !contains(route, connect) ||
    !contains(route, entry.node)
  ) {
    throw tangled(entry.node, "The session is started, connected and served in different places.");
  }

  const plumbing = new Plumbing(program, entry);
  const own = new Set<ts.Node | undefined>([
    statementOfCall(connect),
    enclosingStatement(entry.node),
    ...creation.statements,
  ]);
  const isPlumbing = (statement: ts.Node): boolean => {
    if (
      own.has(statement) ||
      way.isDead(statement) ||
      (statement === enclosingStatement(handle) && endsRoute(handle, isWebTransport(context, entry)))
    )
      return true;
    if (ts.isBlock(statement)) return statement.statements.every(isPlumbing);
    if (ts.isTryStatement(statement)) return isPlumbing(statement.tryBlock) && !statement.finallyBlock;
    if (ts.isIfStatement(statement) && way.truthOf(statement.expression) !== undefined)
      return [statement.thenStatement, statement.elseStatement ?? []].flat().every(isPlumbing);
    return (
      isLookup(statement, way) ||
      limitsSessions(statement, plumbing) ||
      (ts.isReturnStatement(statement) && !statement.expression && statement.pos > handle.pos) ||
      plumbing.covers(statement)
    );
  };
  const start = firstSessionStatement(route.body, way, entry.node);
  const rest =
    start && ts.isBlock(start.parent) ? start.parent.statements.filter((statement) => statement.pos >= start.pos) : [];
  const isWeb = isWebTransport(context, entry);
  const [request, second, body] = handle.arguments;
  const isUsedOnlyThere = creation.uses.every(
    (use) => way.isDead(use) || rest.some((statement) => contains(statement, use)),
  );
  if (
    !start ||
    !request ||
    !isUsedOnlyThere ||
    !rest.some((statement) => contains(statement, handle)) ||
    !rest.every(isPlumbing) ||
    rest.some((statement) => skippedEffect(program, way, plumbing, statement)) ||
    !hasModifier(route, ts.SyntaxKind.AsyncKeyword) ||
    !handle.arguments.every((argument) => meansTheSameAt(argument, start) && isDeclaredBefore(context, argument, start))
  ) {
    throw tangled(start ?? handle, "More than session code stands between the lookup of a session and the transport.");
  }

  const handler = handlerCode(context, entry, place, factoryFrom(program, creation.call), false);
  const name = writer.freshName(place, isWeb ? "modernHandler" : "serveModern");
  writer.insertBefore(
    place,
    code`const ${name} = ${isWeb ? handler : code`${writer.importName(place, NODE_MODULE, "toNodeHandler")}(${handler})`};\n`,
  );
  const parsed = isWeb ? optionOf(program, second, "parsedBody") : body;
  const tail: Code = parsed ? [", ", parsed] : "";
  const askSdk = (given: Code): Code =>
    code`!(await ${writer.importName(start, SERVER_MODULE, "isLegacyRequest")}(${given}${tail}))`;
  // Without a parsed body, the SDK's test would drain Node's stream.
  const isParsed = body !== undefined && initializeTests(program, [route]).length > 0;
  const test = isWeb
    ? askSdk(request)
    : isParsed
      ? askSdk(code`await ${writer.importName(start, NODE_MODULE, "toWebRequest")}(${request}${tail})`)
      : code`${writer.helper(start, "isModernHttpRequest")}(${request}${tail})`;
  const passed = joined([...handle.arguments], ", ");
  writer.insertBefore(
    start,
    code`if (${test}) {\n  ${isWeb ? code`return ${name}.fetch(${passed});` : code`await ${name}(${passed});\n  return;`}\n}\n`,
  );
}

/** `if (transports.size >= MAX) ...`, which is moot for a request that takes no room in the map. */
function limitsSessions(statement: ts.Node, plumbing: Plumbing): boolean {
  const test = ts.isIfStatement(statement) && !statement.elseStatement && unwrap(statement.expression);
  return (
    !!test &&
    ts.isBinaryExpression(test) &&
    /^>=?$/.test(test.operatorToken.getText()) &&
    isAccess(test.left) &&
    /^(size|length)$/.test(memberName(test.left) ?? "") &&
    dependsOn(test.left, (part) => plumbing.isStore(part))
  );
}

function endsRoute(handle: ts.CallExpression, isWeb: boolean): boolean {
  const { parent } = outermost(ts.isAwaitExpression(handle.parent) ? handle.parent : handle);
  return isWeb ? ts.isReturnStatement(parent) : ts.isExpressionStatement(parent) || ts.isReturnStatement(parent);
}

/** The first statement on the way to a transport that branches on the session. */
function firstSessionStatement(block: ts.Block, way: RequestPath, transport: ts.Node): ts.Statement | undefined {
  for (const statement of block.statements) {
    const isBranch = ts.isIfStatement(statement) && way.truthOf(statement.expression) !== undefined;
    if (isBranch) return precededByLookup(block, statement, way);
    if (!contains(statement, transport)) continue;
    const inner = ts.forEachChild(statement, (child) =>
      ts.isBlock(child) && contains(child, transport) ? child : undefined,
    );
    return inner && firstSessionStatement(inner, way, transport);
  }
  return undefined;
}

function isLookup(statement: ts.Node, way: RequestPath): boolean {
  return (
    ts.isVariableStatement(statement) &&
    statement.declarationList.declarations.every(({ initializer }) => !initializer || way.isMissing(initializer))
  );
}

/** The variables just above a branch that hold its id and its transport belong with it. */
function precededByLookup({ statements }: ts.Block, branch: ts.Statement, way: RequestPath): ts.Statement {
  const above = statements.slice(0, statements.indexOf(branch));
  return above[above.findLastIndex((statement) => !isLookup(statement, way)) + 1] ?? branch;
}

/**
 * For any other route. A modern request goes the way of a handshake, through all its checks and scopes, and is passed
 * to a handler by the transport that is made for it.
 */
export function divertAtTransport(context: StepContext, entry: Entry, keepsSessions: boolean): void {
  const { writer } = context;
  if (entry.connects.length === 0)
    throw new Refused(
      "no-entry-point",
      spanOf(entry.node),
      "Nothing in this package connects a server to this transport.",
    );
  for (const connect of entry.connects) {
    const [transport] = connect.arguments;
    if (
      !transport ||
      context.program
        .sdkValuesOf(latestValueOf(transport), "transport")
        .some(({ site, className }) => (site ? site !== entry.node && !/HTTP/.test(className ?? "") : false))
    ) {
      throw tangled(connect, "This also connects transports of other kinds.");
    }
    const factory = factoryAt(context, entry, connect);
    const settings = [
      code`handler: ${handlerCode(context, entry, connect, factory, !keepsSessions)}`,
      ...(keepsSessions ? [code`legacyServer: ${factory}`] : []),
      ...(entry.sharesTransport ? [] : ["perRequest: true"]),
    ];
    const divert = writer.helper(connect, isWebTransport(context, entry) ? "divertFetchRequests" : "divertRequests");
    replaceConnect(writer, connect, code`${divert}(${transport}, {\n  ${joined(settings, ",\n  ")},\n})`);
  }
  if (keepsSessions && entry.hasSessions && !entry.sharesTransport) admitModernRequests(context, entry);
}
