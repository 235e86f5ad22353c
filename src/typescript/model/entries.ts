import { functionsLeadingTo, functionsRunBy } from "../program/call-graph.ts";
import { latestValueOf } from "../program/latest-value.ts";
import type { Program } from "../program/program.ts";
import { callTaking } from "../program/reach.ts";
import { bindingOf } from "../program/scopes.ts";
import { hasRole } from "../program/sdk-roles.ts";
import {
  type AccessNode,
  contains,
  isAccess,
  isFunctionNode,
  memberName,
  enclosingFunction,
  fileOf,
  type FunctionNode,
  methodCall,
  returnedExpressions,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Value } from "../program/values.ts";
import { isBuiltWithin } from "./freshness.ts";
import { callsFactoryOnce, wiresWithoutDiscovery } from "./one-call.ts";
import { mayHoldOption, optionOf } from "./options.ts";

/** A way for clients to reach a server. */
export interface Entry {
  readonly transport: "stdio" | "http" | "sse" | "custom";
  /** Whether it is `serveStdio` or `createMcpHandler`, and so serves 2026-07-28. */
  readonly isModern: boolean;
  /** That call, the `new` of the transport, or the argument of `connect` where its origin is unknown. */
  readonly node: ts.Expression;
  /** The `server.connect(transport)` calls. */
  readonly connects: readonly ts.CallExpression[];
  /** The `transport.handleRequest(...)` calls, or those that hand a request to a modern handler. */
  readonly handles: readonly ts.CallExpression[];
  /** The call of the helper file that passes this transport's requests on to a modern handler. */
  readonly diversion?: ts.CallExpression | undefined;
  /** The sites of its servers. Empty where they are built outside the package. */
  readonly servers: readonly ts.Node[];
  /** Whether 2025 clients may be given a session id over HTTP. */
  readonly hasSessions: boolean;
  /** The functions that run anew for each HTTP request, or for each call of a factory. */
  readonly perRequest: ReadonlySet<FunctionNode>;
  /** Whether one transport, made at start-up, serves every HTTP request. */
  readonly sharesTransport: boolean;
  /** How long one server lives today. A 2025 stdio server lives for the "process". */
  readonly serverLifetime: "process" | "session" | "request";
}

/** The package's code without its tests. */
interface Source {
  readonly program: Program;
  readonly calls: readonly ts.CallExpression[];
  readonly isTest: (path: string) => boolean;
}

const TRANSPORT_OF_CLASS: ReadonlyMap<unknown, Entry["transport"]> = new Map([
  ["StdioServerTransport", "stdio"],
  ["SSEServerTransport", "sse"],
]);
const MODERN_ENTRIES: ReadonlyMap<unknown, Entry["transport"]> = new Map([
  ["serveStdio", "stdio"],
  ["connectEitherEra", "stdio"],
  ["connectStandingBy", "stdio"],
  // Only helper files without a stamp have this one.
  ["serveStdioCopies", "stdio"],
  ["createMcpHandler", "http"],
  ["workerRoute", "http"],
]);

export function findEntries(program: Program, isTest: (path: string) => boolean): Entry[] {
  const calls = program.calls.filter((call) => !isTest(fileOf(call)));
  const source = { program, calls, isTest };
  const modern = program.sdkCalls.flatMap((call) => (isTest(fileOf(call)) ? [] : (modernEntry(source, call) ?? [])));
  const connects = calls.filter((call) => isConnect(program, call));
  const owned = modern.flatMap(({ node }) => transportsOf(program, node as ts.CallExpression));
  const transports = program.constructions.filter(
    (node) =>
      !isTest(fileOf(node)) &&
      program.sdkValuesOf(node, "transport").some(({ site }) => site === node) &&
      !owned.some((option) => mayTake(program, option, node)),
  );
  const legacy = transports.map((node) => transportEntry(source, node, connects));
  const custom = connects
    .filter((call) => isCustom(program, call) && !(modern.length > 0 && isNeverGiven(source, call.arguments[0])))
    .map((call) => customEntry(source, call));
  return [...modern, ...legacy, ...custom];
}

/** Whether a call is the helper file's `connect(server, transport, options)` for both eras. */
export function connectsEitherEra(program: Program, call: ts.CallExpression): boolean {
  return /^connect(EitherEra|StandingBy)$/.test(program.helperOf(call.expression) ?? "");
}

/** Whether a node is the helper file's `workerRoute(factory, options)`. */
export function isWorkerRoute(program: Program, node: ts.Node): boolean {
  return ts.isCallExpression(node) && program.helperOf(node.expression) === "workerRoute";
}

/** The options of a modern entry point. */
export function optionsOf(program: Program, call: ts.CallExpression): ts.Expression | undefined {
  return call.arguments[connectsEitherEra(program, call) ? 2 : 1];
}

/** The transports that a modern entry point serves, itself or through a branch of them. */
function transportsOf(program: Program, call: ts.CallExpression): (ts.Node | undefined)[] {
  const options = optionsOf(program, call);
  if (options !== call.arguments[1]) return [call.arguments[1]];
  return [optionOf(program, options, "transport"), ...(wiresWithoutDiscovery(call) ?? [])];
}

/** Whether an expression may hold what a `new`, or a call of the SDK, made. */
export function mayBe(program: Program, expression: ts.Node | undefined, site: ts.Node): boolean {
  const isMadeThere = (value: Value): boolean =>
    value.kind === "sdk" && value.path === "" && value.site === site && value.role !== "session-id";
  return !!expression && program.valuesOf(expression).some(isMadeThere);
}

/** Whether an argument may be the transport that a `new` made, in spite of any `instanceof` that leads to the call. */
export function mayTake(program: Program, given: ts.Node | undefined, site: ts.Node): boolean {
  if (!given || !mayBe(program, ts.isExpression(given) ? latestValueOf(given) : given, site)) return false;
  const className = program.sdkValuesOf(site, "transport")[0]?.className;
  const isRuledOut = (branch: ts.Node): boolean => {
    const choice = branch.parent;
    const isTernary = choice && ts.isConditionalExpression(choice);
    const test = isTernary ? choice.condition : choice && ts.isIfStatement(choice) ? choice.expression : undefined;
    if (!test || test === branch || !ts.isBinaryExpression(test) || test.operatorToken.getText() !== "instanceof")
      return false;
    const tested =
      bindingOf(test.left) && bindingOf(test.left) === bindingOf(given) && program.sdkExportOf(test.right)?.path;
    const isThen = branch === (isTernary ? choice.whenTrue : (choice as ts.IfStatement).thenStatement);
    return !!tested && isThen !== (tested === className);
  };
  return !ts.findAncestor(given, isRuledOut);
}

export function receiverOf(call: ts.CallExpression): ts.Expression {
  return methodCall(call)?.receiver ?? call.expression;
}

function isConnect(program: Program, call: ts.CallExpression): boolean {
  const method = methodCall(call);
  const [transport] = call.arguments;
  // A `connect` of the project's own only passes the transport on.
  if (method?.name !== "connect" || !transport || program.calleesOf(call).length > 0) return false;
  // The server may come from another package.
  return (
    program.sdkValuesOf(method.receiver, "server", "protocol").length > 0 ||
    program.sdkValuesOf(transport, "transport").length > 0
  );
}

function serverSites({ isTest }: Source, values: readonly Value[]): ts.Node[] {
  const sites = values.flatMap((value) => (hasRole(value, "server", "protocol") && value.site) || []);
  return [...new Set(sites)].filter((site) => !isTest(fileOf(site)));
}

function isDiversion(program: Program, call: ts.CallExpression): boolean {
  return /^divert(Fetch)?Requests$/.test(program.helperOf(call.expression) ?? "");
}

function modernEntry(source: Source, call: ts.CallExpression): Entry | undefined {
  const { program, calls } = source;
  const helper = program.helperOf(call.expression);
  const transport = MODERN_ENTRIES.get(helper ?? program.sdkExportOf(call.expression)?.path);
  const [first] = call.arguments;
  if (!transport || !first) return undefined;
  const factories = program.functionsOf(first);
  const handles = transport === "http" ? calls.filter((other) => handsRequestTo(program, other, call)) : [];
  // A handler that is made and used in one go serves one request, so whatever that request built is fresh.
  const isForOneRequest =
    handles.some((handle) => functionOutsideScopes(program, handle) === functionOutsideScopes(program, call)) ||
    calls.some(
      (other) =>
        contains(other, call) && isDiversion(program, other) && optionOf(program, other.arguments[1], "perRequest"),
    );
  const perRequest = functionsRunBy(program, [
    ...factories,
    ...(isForOneRequest ? functionsLeadingTo(program, [call]) : []),
  ]);
  const servers = serverSites(
    source,
    helper && transport === "stdio"
      ? program.valuesOf(first)
      : factories.flatMap((factory) => program.returnedBy(factory)),
  );
  const isFresh = factories.flatMap(returnedExpressions).every((result) => isBuiltWithin(program, result, perRequest));
  const isShared = !isFresh && servers.length > 0 && !(transport === "stdio" && callsFactoryOnce(call));
  const serverLifetime = isShared ? "process" : transport === "http" ? "request" : "session";
  const rest = { connects: [], hasSessions: false, sharesTransport: false };
  return { transport, isModern: true, node: call, handles, servers, perRequest, serverLifetime, ...rest };
}

/** The function that a node stands in, where the callback of `storage.run(values, callback)` counts as none. */
function functionOutsideScopes(program: Program, node: ts.Node): FunctionNode | undefined {
  const owner = enclosingFunction(node);
  const taker = owner && callTaking(owner);
  const isScope = taker && program.externalsOf(taker.expression).some(({ module }) => module === "async_hooks");
  return isScope ? functionOutsideScopes(program, taker) : owner;
}

/** `handler.fetch(request)`, or `toNodeHandler(handler)(req, res)`. */
function handsRequestTo(program: Program, call: ts.CallExpression, handler: ts.CallExpression): boolean {
  if (isWorkerRoute(program, handler)) {
    const callee = program.resolve(call.expression);
    return isAccess(callee) && callee.expression === handler;
  }
  if (methodCall(call)?.name === "fetch" && mayBe(program, receiverOf(call), handler)) return true;
  if (program.sdkExportOf(call.expression)?.path !== "toNodeHandler()") return false;
  const adapter = program.resolve(call.expression);
  return ts.isCallExpression(adapter) && mayBe(program, adapter.arguments[0], handler);
}

function transportEntry(source: Source, node: ts.NewExpression, allConnects: readonly ts.CallExpression[]): Entry {
  const { program, calls } = source;
  const transport = TRANSPORT_OF_CLASS.get(program.sdkValuesOf(node, "transport")[0]?.className) ?? "http";
  const connects = allConnects.filter(({ arguments: [given] }) => mayTake(program, given, node));
  const diversion = calls.find(
    (call) => connects.length === 0 && isDiversion(program, call) && mayTake(program, call.arguments[0], node),
  );
  const handles = calls.filter(
    (call) =>
      transport === "http" && methodCall(call)?.name === "handleRequest" && mayBe(program, receiverOf(call), node),
  );
  const routes = transport === "stdio" ? [] : functionsLeadingTo(program, transport === "sse" ? [node] : handles);
  const perRequest = functionsRunBy(program, routes);
  const hasSessions = transport === "sse" || (transport === "http" && mintsSessions(program, node));
  const isFresh = connects.length > 0 && connects.every((call) => isBuiltWithin(program, receiverOf(call), perRequest));
  return {
    transport,
    isModern: false,
    node,
    connects,
    handles,
    diversion,
    servers: serverSites(
      source,
      connects.flatMap((call) => program.valuesOf(receiverOf(call))),
    ),
    hasSessions,
    perRequest,
    sharesTransport: transport === "http" && handles.length > 0 && isShared(program, node, handles, perRequest),
    serverLifetime: !isFresh ? "process" : hasSessions ? "session" : "request",
  };
}

/** Made at start-up, or on the first request and then kept in a variable of its own. */
function isShared(
  program: Program,
  node: ts.NewExpression,
  handles: readonly ts.CallExpression[],
  perRequest: ReadonlySet<FunctionNode>,
): boolean {
  if (!isBuiltWithin(program, node, perRequest)) return true;
  return handles.every((handle) => {
    const receiver = unwrap(receiverOf(handle));
    const declaration = program.definitionOf(receiver)?.declaration;
    const owner = declaration && enclosingFunction(declaration);
    return declaration
      ? !owner || !perRequest.has(owner)
      : ts.isPropertyAccessExpression(receiver) &&
          receiver.expression.kind === ts.SyntaxKind.ThisKeyword &&
          !isBuiltWithin(program, receiver, perRequest);
  });
}

function mintsSessions(program: Program, node: ts.NewExpression): boolean {
  const [options] = node.arguments ?? [];
  if (!options) return false;
  const generator = optionOf(program, options, "sessionIdGenerator");
  if (generator)
    return !(ts.isIdentifier(generator) && generator.text === "undefined") && !ts.isVoidExpression(generator);
  const literal = program.resolve(options);
  return (
    !ts.isObjectLiteralExpression(literal) ||
    literal.properties.some(
      (member) => ts.isSpreadAssignment(member) && mayHoldOption(program, member.expression, /^sessionIdGenerator$/),
    )
  );
}

/** A transport of the project's own or of another package. A pair in memory reaches no outside client. */
function isCustom(program: Program, call: ts.CallExpression): boolean {
  const [transport] = call.arguments;
  if (!transport) return false;
  const values = program.valuesOf(transport);
  const origin = program.definitionOf(transport)?.declaration;
  const pair = origin && ts.isBindingElement(origin) ? origin.parent : transport;
  const isInMemory = program.externalsOf(pair).some(({ path }) => path.startsWith("InMemoryTransport"));
  return !isInMemory && !values.some((value) => hasRole(value, "transport") && value.site);
}

/** Whether a transport is a parameter that no code of the package fills. Beside a modern entry point, that is none. */
function isNeverGiven(source: Source, transport: ts.Node | undefined, seen = new Set<ts.Node>()): boolean {
  const { program, calls } = source;
  const parameter = transport && bindingOf(transport)?.declaration;
  const owner = parameter && ts.isParameter(parameter) ? parameter.parent : undefined;
  if (!owner || !ts.isMethodDeclaration(owner) || !isFunctionNode(owner)) return false;
  if (seen.has(owner)) return true;
  seen.add(owner);
  const index = owner.parameters.findIndex((one) => one === parameter);
  const mayRun = (access: AccessNode): boolean =>
    memberName(access) === memberName(owner) &&
    !source.isTest(fileOf(access)) &&
    (program.functionsOf(access).includes(owner) || program.valuesOf(access.expression).length === 0);
  return program.accesses.filter(mayRun).every((access) => {
    const call = calls.find(({ expression }) => expression === access);
    return call !== undefined && (call.arguments.length <= index || isNeverGiven(source, call.arguments[index], seen));
  });
}

function customEntry(source: Source, call: ts.CallExpression): Entry {
  const { program } = source;
  const perRequest = functionsRunBy(program, functionsLeadingTo(program, [call]));
  return {
    transport: "custom",
    isModern: false,
    node: call.arguments[0] ?? call,
    connects: [call],
    handles: [],
    servers: serverSites(source, program.valuesOf(receiverOf(call))),
    hasSessions: false,
    perRequest,
    sharesTransport: false,
    serverLifetime: isBuiltWithin(program, receiverOf(call), perRequest) ? "session" : "process",
  };
}
