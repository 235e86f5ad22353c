import { mayHaveV1Before } from "../../../src/typescript/manifest/dependencies.ts";
import { tangled } from "../../../src/typescript/proofs/transport-checks.ts";
import { buildsServer, readsOnlySettledValues, withoutAwait } from "../../../src/typescript/proofs/factory-plan.ts";
import { bearsDeferring } from "../../../src/typescript/proofs/later-writes.ts";
import { type Entry, receiverOf } from "../../../src/typescript/model/entries.ts";
import { mayHoldOption, optionOf } from "../../../src/typescript/model/options.ts";
import { soleValueOf } from "../../../src/typescript/program/definitions.ts";
import { bindingOf, writesOf } from "../../../src/typescript/program/scopes.ts";
import {
  contains,
  descendants,
  enclosingFunction,
  memberName,
  outermost,
  unwrap,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { Analysis } from "../../../src/typescript/model/analysis.ts";
import type { StepContext } from "../step.ts";
import { type Code, code } from "../../../src/typescript/writer/code.ts";
import { isHelperFile } from "../../../src/typescript/writer/helper-file.ts";
import { isInList } from "../../../src/typescript/writer/layout.ts";
import { meansTheSameAt } from "./factory.ts";
import { objectOf } from "./statements.ts";

export const SERVER_MODULE = "@modelcontextprotocol/server";
export const NODE_MODULE = "@modelcontextprotocol/node";

const HOST_OPTION = /^(enableDnsRebindingProtection|allowedHosts|allowedOrigins)$/;
const KNOWN_TO_LIMIT_BODIES = "1.32.3";
const BODY_LIMIT =
  "The new SDK reads request bodies of up to 4 MiB, where SDK 1.26 had no limit. `maxRequestBodySize` raises it, on `createMcpHandler` and on `toNodeHandler`.";
const SHARED_OPTION = /^(keepAliveMs|maxRequestBodySize)$/;

export function isWebTransport({ program }: Analysis, { node }: Entry): boolean {
  return program.sdkValuesOf(node, "transport").some(({ className }) => className?.startsWith("WebStandard"));
}

/** The value of `enableJsonResponse`, unless it is sure to be off. */
export function jsonOptionOf({ program }: Analysis, { node, transport }: Entry): ts.Node | undefined {
  const options = transport === "http" && ts.isNewExpression(node) ? node.arguments?.[0] : undefined;
  const option = optionOf(program, options, "enableJsonResponse");
  return option && program.constantOf(option) !== false ? option : undefined;
}

/** Whether a Fetch route cleans up once it has its response, which was complete by then and must not become a stream. */
function needsWholeAnswers(context: Analysis, entry: Entry): boolean {
  const isLast = (handle: ts.CallExpression): boolean => {
    const { parent } = outermost(ts.isAwaitExpression(handle.parent) ? handle.parent : handle);
    const hasFinally = (node: ts.Node): boolean | "quit" =>
      ts.isFunctionLike(node) ? "quit" : ts.isTryStatement(node) && node.finallyBlock !== undefined;
    return (ts.isReturnStatement(parent) || ts.isArrowFunction(parent)) && !ts.findAncestor(handle, hasFinally);
  };
  return isWebTransport(context, entry) && !!jsonOptionOf(context, entry) && !entry.handles.every(isLast);
}

/** The Node adapter has a limit of its own, beside the handler's. */
export function bodyLimitOf(context: StepContext, entry: Entry): ts.Node[] {
  const limit = carriedOptions(context, entry, /^maxRequestBodySize$/);
  const readsBody = entry.handles.some(({ arguments: passed }) => passed.length < 3);
  const mayBeOld = context.roots.some((root) => mayHaveV1Before(context.snapshot, root, KNOWN_TO_LIMIT_BODIES));
  if (limit.length === 0 && readsBody && mayBeOld) context.note(BODY_LIMIT);
  return limit;
}

export function nodeHandlerCode(context: StepContext, entry: Entry, at: ts.Node, handler: Code): Code {
  const limit = bodyLimitOf(context, entry);
  const options = limit.length > 0 ? code`, ${objectOf(limit)}` : "";
  return code`${context.writer.importName(at, NODE_MODULE, "toNodeHandler")}(${handler}${options})`;
}

/** The options of the old transport that go on working: members of its literal, or the whole of anything else. */
export function carriedOptions(
  { program }: StepContext,
  { node, transport }: Entry,
  names: RegExp = HOST_OPTION,
): ts.Node[] {
  const given = ts.isNewExpression(node) ? node.arguments?.[transport === "sse" ? 2 : 0] : undefined;
  if (!given) return [];
  const literal = unwrap(given);
  if (!ts.isObjectLiteralExpression(literal))
    return names === HOST_OPTION && mayHoldOption(program, literal, names) ? [literal] : [];
  return literal.properties.filter((member) =>
    ts.isSpreadAssignment(member)
      ? names === HOST_OPTION && mayHoldOption(program, member.expression, names)
      : names.test(memberName(member) ?? ""),
  );
}

export function httpSharersOf({ model }: Analysis, connect: ts.CallExpression): Entry[] {
  return model.entries.filter(({ transport, connects }) => transport === "http" && connects.includes(connect));
}

function hostChecksCode(checks: readonly ts.Node[]): Code | undefined {
  const [only] = checks;
  return only && (ts.isExpression(only) ? only : objectOf(checks));
}

/** The checks of whichever transport a `connect` is given, where they cannot simply be written there again. */
export function distantHostChecks(context: StepContext, entry: Entry, connect: ts.CallExpression): Code | undefined {
  const { writer } = context;
  const [transport] = connect.arguments;
  const sharers = httpSharersOf(context, connect);
  const checked = sharers.filter((one) => carriedOptions(context, one).length > 0);
  const isNear = sharers.length === 1 && carriedOptions(context, entry).every((one) => meansTheSameAt(one, connect));
  if (checked.length === 0 || isNear) return undefined;
  if (!transport || !ts.isIdentifier(transport) || checked.some(({ connects }) => connects.length > 1))
    throw tangled(connect, "The Host and Origin checks of this transport cannot be brought here.");
  for (const one of checked) {
    const checks = hostChecksCode(carriedOptions(context, one)) ?? "";
    writer.wrap(one.node, code`${writer.helper(one.node, "notingHostChecks")}(${checks}, `, ")");
  }
  return code`${writer.helper(connect, "hostChecksOf")}(${transport})`;
}

/** `createMcpHandler(...)`, behind the Host and Origin checks that the old transport made. */
export function handlerCode(
  context: StepContext,
  entry: Entry,
  at: ts.Node,
  factory: Code,
  servesLegacy: boolean,
  distantChecks?: Code,
): Code {
  const { writer, program, snapshot, options } = context;
  const uses = (helper: string): boolean =>
    program.calls.some((call) =>
      [call.expression, ...call.arguments].some((part) => program.helperOf(part) === helper),
    );
  const hasBus = uses("publishChanges") && snapshot.paths.some(isHelperFile);
  const isForBoth = servesLegacy && options.legacy !== "drop";
  const checks = distantChecks ? [] : carriedOptions(context, entry);
  const sharers = distantChecks ? [] : entry.connects.flatMap((connect) => httpSharersOf(context, connect));
  const checked = sharers.find((one) => one !== entry && carriedOptions(context, one).length > 0);
  if (checked) throw tangled(checked.node, "This transport has Host checks of its own, and shares its `connect`.");
  const json = isForBoth ? jsonOptionOf(context, entry) : undefined;
  const jsonSetting = json && (program.constantOf(json) === true ? "true" : json);
  const foreign = [...checks, ...carriedOptions(context, entry, SHARED_OPTION), jsonSetting].find(
    (option) => typeof option === "object" && !meansTheSameAt(option, at),
  );
  if (typeof foreign === "object")
    throw tangled(foreign, "This option of the transport is not in scope where the server is connected.");

  const settings = [
    ...(isForBoth ? [] : ['legacy: "reject"']),
    ...(needsWholeAnswers(context, entry) ? ['responseMode: "json"'] : []),
    // With nothing to publish, a stream would only hold a connection, or a serverless invocation, open.
    ...(hasBus ? [`bus: ${writer.helper(at, "changeBus")}`] : entry.hasSessions ? [] : ["maxSubscriptions: 0"]),
    ...carriedOptions(context, entry, SHARED_OPTION),
    "onerror: console.error",
  ];
  const hostChecks = distantChecks ?? hostChecksCode(checks);
  const wrappers: [name: string, isNeeded: boolean, setting?: Code | undefined][] = [
    ["answeringInJson", !!jsonSetting, jsonSetting],
    ["withEndableCalls", uses("endOpenCalls")],
    ["checkingHosts", !!hostChecks, hostChecks],
  ];
  return wrappers.reduce<Code>(
    (inner, [name, isNeeded, setting]) =>
      isNeeded ? code`${writer.helper(at, name)}(${inner}${setting ? [", ", setting] : ""})` : inner,
    code`${writer.importName(at, SERVER_MODULE, "createMcpHandler")}(${factory}, ${objectOf(settings)})`,
  );
}

/** The call that builds a `connect`'s server, where that is all there is to it, and the statement that holds it. */
export function creationOf(
  { program }: StepContext,
  connect: ts.CallExpression,
): { call: ts.Expression; uses: readonly ts.Identifier[]; statements: ts.Node[] } | undefined {
  const receiver = unwrap(receiverOf(connect));
  const variable = bindingOf(receiver);
  const call = withoutAwait((variable && soleValueOf(variable)) ?? receiver);
  if (
    !ts.isCallExpression(call) ||
    !(/^(copyOf|onlyCopyOf)$/.test(program.helperOf(call.expression) ?? "") || buildsServer(program, call))
  )
    return undefined;
  if (!variable) return { call, uses: [], statements: [] };
  const writes = writesOf(variable);
  const statements = [variable.declaration, ...writes].map((node) => ts.findAncestor(node, ts.isStatement));
  const isSimple = (statement: ts.Statement | undefined): statement is ts.Statement =>
    !!statement &&
    (ts.isExpressionStatement(statement) ||
      (ts.isVariableStatement(statement) &&
        !statement.modifiers &&
        statement.declarationList.declarations.length === 1));
  const uses = variable.references.filter((use) => use !== receiver && !writes.includes(use));
  return statements.every(isSimple) ? { call, uses, statements } : undefined;
}

/**
 * The outermost statement around a route before which its handler can be made, once for all requests.
 * Undefined if the factory or the options depend on the request.
 */
export function placeForHandler(
  context: StepContext,
  entry: Entry,
  route: ts.Node,
  creation: ts.Node,
): ts.Statement | undefined {
  const json = jsonOptionOf(context, entry);
  const eager = [
    ...carriedOptions(context, entry),
    ...carriedOptions(context, entry, SHARED_OPTION),
    ...(json && context.program.constantOf(json) === undefined ? [json] : []),
  ];
  const callee = ts.isCallExpression(creation) ? [creation.expression] : [];
  const isReadyAt = (place: ts.Statement, node: ts.Node): boolean =>
    descendants(node, ts.isIdentifier).every((use) => {
      const declaration = bindingOf(use)?.declaration;
      return (
        !declaration ||
        declaration.end <= place.pos ||
        ts.isFunctionDeclaration(declaration) ||
        (contains(declaration.parent, place) && ts.isParameter(declaration))
      );
    });
  // The environment or a configuration object may be filled later.
  const isConstant = (node: ts.Node): boolean =>
    descendants(node, (part): part is ts.Node => ts.isCallExpression(part) || ts.isPropertyAccessExpression(part))
      .length === 0 && readsOnlySettledValues(node, []);
  if (!eager.every(isConstant) || !readsOnlySettledValues(creation, [])) return undefined;
  if (!bearsDeferring(context.program, entry, creation)) return undefined;

  const around: ts.Statement[] = [];
  for (let node: ts.Node | undefined = enclosingFunction(route); node; node = node.parent) {
    if (ts.isStatement(node) && !ts.isBlock(node) && isInList(node)) around.unshift(node);
  }
  return around.find(
    (place) =>
      [creation, ...eager].every((node) => meansTheSameAt(node, place)) &&
      [...callee, ...eager].every((node) => isReadyAt(place, node)),
  );
}
