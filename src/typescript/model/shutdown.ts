import { functionsRunBy, isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { dependsOn, reachOf } from "../program/reach.ts";
import { type CallNode, descendants, enclosingStatement, fileOf, methodCall, nodesOfKind } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Analysis } from "./analysis.ts";
import { isAwaited } from "./effects/library-calls.ts";
import type { Entry } from "./entries.ts";
import { isInside } from "./session-code.ts";
import { SessionValues } from "./session-values.ts";

/** The statements that close all of an entry point's transports at shutdown, where the process then waits for its calls. */
export function endingsOfCalls({ program, isTest }: Analysis, entry: Entry): ts.Statement[] {
  const calls = program.calls.filter((call) => !isTest(fileOf(call)));
  const isCallOf = (call: CallNode, path: string): boolean =>
    program.externalsOf(call.expression).some((value) => value.path === path);
  if (calls.some((call) => isCallOf(call, "process.exit")) && !calls.some((call) => waitsForListener(program, call)))
    return [];

  const sessions = new SessionValues(program, entry);
  const timers = calls.filter((call) => isCallOf(call, "setInterval"));
  const sweeping = reachOf(
    program,
    timers.flatMap(({ arguments: [tick] }) => (tick ? program.functionsOf(tick) : [])),
  );
  const isClose = (call: CallNode): boolean =>
    program.sdkMembersOf(call.expression, "transport", "server", "protocol").some(({ path }) => path === "close");
  const closesIn = (code: ts.Node): boolean =>
    [code, ...functionsRunBy(program, [code])].some((part) => descendants(part, isCall).some(isClose));
  const isOverAll = (node: ts.Node): boolean => {
    const isLoop = ts.isForOfStatement(node) || ts.isForInStatement(node);
    const { receiver, name = "" } = (isCall(node) && methodCall(node)) || {};
    if (name === "close") return entry.sharesTransport && !!receiver && sessions.isTransport(receiver);
    const items = isLoop ? node.expression : /^(forEach|map)$/.test(name) ? receiver : undefined;
    return !!items && dependsOn(items, (part) => sessions.isStore(part)) && closesIn(node);
  };
  const { CallExpression, ForInStatement, ForOfStatement, NewExpression } = ts.SyntaxKind;
  const endings = program.trees
    .filter(({ fileName }) => !isTest(fileName))
    .flatMap((tree) =>
      nodesOfKind(tree, ForOfStatement, ForInStatement, CallExpression, NewExpression).filter(isOverAll),
    )
    .filter((node) => !isInside(node, entry.perRequest) && !isInside(node, sweeping));
  return [...new Set(endings.flatMap((node) => enclosingStatement(node) ?? []))];
}

/** `listener.close(callback)` or `await app.close()`, which last as long as a call is open. */
function waitsForListener(program: Program, call: ts.CallExpression): boolean {
  const { receiver, name } = methodCall(call) ?? {};
  if (!receiver || name !== "close" || (call.arguments.length === 0 && !isAwaited(call))) return false;
  const isListener = ({ module, path }: { module: string; path: string }): boolean =>
    /^(https?|http2|fastify|@hono\/node-server)$/.test(module) || /\blisten\(\)$/.test(path);
  const values = program.valuesOf(receiver);
  return values.length === 0 || program.externalsOf(receiver).some(isListener);
}
