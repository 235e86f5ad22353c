import type { Entry } from "../../../src/typescript/model/entries.ts";
import { optionOf } from "../../../src/typescript/model/options.ts";
import { initializeTests } from "../../../src/typescript/model/session-code.ts";
import { enclosingFunction, enclosingStatement, methodCall } from "../../../src/typescript/program/syntax.ts";
import type { ts } from "../../../src/typescript/program/ts.ts";
import { proveEraBranch } from "../../../src/typescript/proofs/era-branch.ts";
import { modernPath } from "../../../src/typescript/proofs/session-guards.ts";
import { tangled } from "../../../src/typescript/proofs/transport-checks.ts";
import { type Code, code, joined } from "../../../src/typescript/writer/code.ts";
import type { StepContext } from "../step.ts";
import { isDeclaredBefore } from "./admit-modern.ts";
import { factoryFrom, meansTheSameAt } from "./factory.ts";
import {
  creationOf,
  handlerCode,
  isWebTransport,
  NODE_MODULE,
  nodeHandlerCode,
  placeForHandler,
  SERVER_MODULE,
} from "./handler.ts";
import { statementOfCall } from "./statements.ts";

/** Sends modern requests to a handler just before the route turns to its transport, where only plumbing follows. */
export function branchOnEra(context: StepContext, entry: Entry): void {
  const { program, writer } = context;
  const path = modernPath(program, entry);
  const [handle, ...otherHandles] = entry.handles.filter((call) => !path.isDead(call));
  const [connect, ...otherConnects] = entry.connects;
  const creation = connect && creationOf(context, connect);
  const place = creation && placeForHandler(context, entry, connect, creation.call);
  const isInRoute = (node: ts.Node): boolean => !!handle && enclosingFunction(node) === enclosingFunction(handle);
  const isOneOfEach = handle && connect && otherHandles.length + otherConnects.length === 0;
  if (!isOneOfEach || !creation || !place || ![connect, entry.node].every(isInRoute))
    throw tangled(entry.node, "The session is started, connected and served in different places.");

  const replaced = [statementOfCall(connect), enclosingStatement(entry.node), ...creation.statements];
  const isWeb = isWebTransport(context, entry);
  const { start, guards } = proveEraBranch(context, entry, { handle, replaced, serverUses: creation.uses, isWeb });
  if (!handle.arguments.every((given) => meansTheSameAt(given, start) && isDeclaredBefore(context, given, start)))
    throw tangled(start, "The request is not ready where the route turns to its transport.");

  const handler = handlerCode(context, entry, place, factoryFrom(program, creation.call), false);
  const name = writer.freshName(place, isWeb ? "modernHandler" : "serveModern");
  writer.insertBefore(
    place,
    code`const ${name} = ${isWeb ? handler : nodeHandlerCode(context, entry, place, handler)};\n`,
  );
  const passed = joined([...handle.arguments], ", ");
  const serving = isWeb ? [code`return ${name}.fetch(${passed});`] : [code`await ${name}(${passed});`, "return;"];
  const body = joined([...guards, ...serving], "\n  ");
  writer.insertBefore(start, code`if (${eraTest(context, entry, handle, start)}) {\n  ${body}\n}\n`);
}

/** The SDK's own test, unless that would drain a stream which nothing has read yet. */
function eraTest(context: StepContext, entry: Entry, handle: ts.CallExpression, at: ts.Node): Code {
  const { program, writer } = context;
  const [request = handle, second, body] = handle.arguments;
  const isWeb = isWebTransport(context, entry);
  const parsed = isWeb ? optionOf(program, second, "parsedBody") : body;
  const tail: Code = parsed ? [", ", parsed] : "";
  const askSdk = (given: Code): Code =>
    code`!(await ${writer.importName(at, SERVER_MODULE, "isLegacyRequest")}(${given}${tail}))`;
  if (isWeb) return askSdk(request);
  return body && isParsed(context, entry, handle)
    ? askSdk(code`await ${writer.importName(at, NODE_MODULE, "toWebRequest")}(${request}${tail})`)
    : code`${writer.helper(at, "isModernHttpRequest")}(${request}${tail})`;
}

/** The route could not tell a handshake otherwise, or its file has a parser of JSON run for every request. */
function isParsed({ program }: StepContext, entry: Entry, handle: ts.CallExpression): boolean {
  const isParser = (node: ts.Node): boolean =>
    program.externalsOf(node).some(({ module, path }) => /^(express|body-parser)$/.test(module) && path === "json()");
  const parsesAll = (call: ts.CallExpression): boolean =>
    call.getSourceFile() === handle.getSourceFile() &&
    call.end <= handle.pos &&
    methodCall(call)?.name === "use" &&
    call.arguments.length === 1 &&
    call.arguments.every(isParser);
  return initializeTests(program, entry.perRequest).length > 0 || program.calls.some(parsesAll);
}
