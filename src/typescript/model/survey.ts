import { groupBy } from "../../core/group-by.ts";
import type { Entry } from "./entries.ts";
import { optionMember, optionOf } from "./options.ts";
import type { Program } from "../program/program.ts";
import type { Registration } from "../program/registrations.ts";
import {
  descendants,
  enclosingFunction,
  fileOf,
  type FunctionNode,
  isFunctionNode,
  memberName,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { SdkValue } from "../program/values.ts";
import type { Analysis } from "./analysis.ts";
import { type Message, messageAt, methodOf, ROOTS_CHANGED } from "./messages.ts";
import { reachOf } from "../program/reach.ts";
import { remembered } from "../program/remembered.ts";

/** Code that the SDK calls: a handler, a hook, or a resource template's callback. */
export interface Handler {
  /** The registering call or the assignment. */
  readonly node: ts.Node;
  /** The method that it serves, or "oninitialized". Undefined for a method of the project's own. */
  readonly method: string | undefined;
  readonly registration: Registration | undefined;
  readonly servers: readonly ts.Node[];
  readonly functions: readonly FunctionNode[];
  readonly reach: ReadonlySet<FunctionNode>;
}

/** What the detectors of this folder share. */
export interface Survey extends Analysis {
  readonly handlers: readonly Handler[];
  readonly messages: readonly Message[];
}

export const HOOKS: ReadonlySet<string | undefined> = new Set([
  "oninitialized",
  "initialize",
  "notifications/initialized",
  ROOTS_CHANGED,
]);

/** Only these may answer with a question. */
export const CALLS: ReadonlySet<string | undefined> = new Set(["tools/call", "prompts/get", "resources/read"]);

const METHOD_OF_PROPERTY: ReadonlyMap<string, string> = new Map([
  ["oninitialized", "oninitialized"],
  ["fallbackRequestHandler", "tools/call"],
]);

const MAX_WRAPPERS = 16;

export function surveyOf(analysis: Analysis): Survey {
  const { program, isTest } = analysis;
  const handler = (
    node: ts.Node,
    method: string | undefined,
    owners: readonly SdkValue[],
    functions: readonly FunctionNode[],
    registration?: Registration,
  ): Handler => ({
    node,
    method,
    registration,
    servers: serversOf(analysis, owners),
    functions,
    reach: withoutTests(analysis, reachOfHandler(program, functions, registration?.handler)),
  });
  const isProduct = (node: ts.Node): boolean => !isTest(fileOf(node));

  const registered = program.registrations
    .filter(({ call }) => isProduct(call))
    .map((found) =>
      handler(found.call, methodOf(program, found), found.servers, functionsOf(program, found.handler), found),
    );
  const assigned = program.assignments.filter(isProduct).flatMap((node) => {
    const owners = program.sdkMembersOf(node.left, "protocol");
    const functions = owners.length > 0 ? functionsOf(program, node.right) : [];
    const [method] = owners.flatMap(({ path }) => methodOfProperty(program, path, functions) ?? []);
    return method ? handler(node, method, owners, functions) : [];
  });
  const merged = program.calls
    .filter(
      (call) => isProduct(call) && program.externalsOf(call.expression).some(({ path }) => path === "Object.assign"),
    )
    .flatMap(({ arguments: [target, given] }) => {
      const owners = target ? program.sdkValuesOf(target, "protocol") : [];
      const member = owners.length > 0 ? optionMember(program, given, "oninitialized") : undefined;
      if (!member) return [];
      const value = optionOf(program, given, "oninitialized");
      const functions = isFunctionNode(member) ? [member] : value ? program.functionsOf(value) : [];
      return handler(member, "oninitialized", owners, functions);
    });
  const fields = analysis.model.servers
    .filter(({ site, isLowLevel }) => isLowLevel && isProduct(site))
    .flatMap(({ site }) =>
      program.valuesOf(site).flatMap((value) => {
        const member =
          value.kind === "instance" && value.node.members.find((own) => memberName(own) === "oninitialized");
        const functions = member ? descendants(member, isFunctionNode).slice(0, 1) : [];
        return member ? handler(member, "oninitialized", program.sdkValuesOf(site, "protocol"), functions) : [];
      }),
    );
  const lookups = [...program.constructions, ...program.sdkCalls].filter(isProduct).flatMap((node) => {
    const given = node.arguments?.[1];
    if (!given || !/^(ResourceTemplate|completable)$/.test(program.sdkExportOf(node.expression)?.path ?? "")) return [];
    const named = descendants(given, ts.isIdentifier).flatMap((name) => program.functionsOf(name));
    return handler(node, "completion/complete", [], [...descendants(given, isFunctionNode), ...named]);
  });
  const messages = program.sdkCalls.filter(isProduct).flatMap((call) => messageAt(program, call) ?? []);
  return { ...analysis, handlers: [...registered, ...assigned, ...merged, ...fields, ...lookups], messages };
}

/** What a function serves when it is assigned to a property of the low-level server. */
function methodOfProperty(program: Program, name: string, functions: readonly FunctionNode[]): string | undefined {
  if (name !== "fallbackNotificationHandler") return METHOD_OF_PROPERTY.get(name);
  const tested = functions.flatMap((owner) => descendants(owner, ts.isBinaryExpression));
  return tested.some(({ right }) => program.constantOf(right) === ROOTS_CHANGED) ? ROOTS_CHANGED : undefined;
}

/** A handler that a library wraps, as in `traced(handler)`, is still the handler. */
function functionsOf(program: Program, expression: ts.Expression): FunctionNode[] {
  const functions = program.functionsOf(expression);
  const wrapping = program.resolve(expression);
  if (functions.length > 0 || !ts.isCallExpression(wrapping)) return functions;
  return wrapping.arguments.flatMap((argument) => program.functionsOf(argument));
}

/** `guarded(handler)` returns one function for every handler, so the argument says which this is. */
function reachOfHandler(
  program: Program,
  functions: readonly FunctionNode[],
  expression: ts.Expression | undefined,
): Set<FunctionNode> {
  const roots = [...functions];
  const wrappers: FunctionNode[] = [];
  const unwrapCall = (given: ts.Expression): void => {
    const call = program.resolve(given);
    if (!ts.isCallExpression(call) || program.functionsOf(call).length === 0 || wrappers.length > MAX_WRAPPERS) return;
    wrappers.push(...program.calleesOf(call));
    roots.push(...call.arguments.flatMap((argument) => program.functionsOf(argument)));
    call.arguments.forEach(unwrapCall);
  };
  if (expression) unwrapCall(expression);
  return reachOf(program, roots, { wrappers });
}

/** A test may pass its mocks to the code that handlers run. They are never there when a client is served. */
export function withoutTests({ isTest }: Analysis, functions: ReadonlySet<FunctionNode>): Set<FunctionNode> {
  return new Set([...functions].filter((owner) => !isTest(fileOf(owner))));
}

/** The constructions behind some servers or contexts. Where only a type tells, it may be any of the package's. */
export function serversOf({ program, model, isTest }: Analysis, owners: readonly SdkValue[]): ts.Node[] {
  const all: ts.Node[] = model.servers.map(({ site }) => site).filter((site) => !isTest(fileOf(site)));
  const sites = owners.flatMap(({ role, site }) =>
    role === "server" || role === "protocol"
      ? [site]
      : (program.registrations.find(({ call }) => call === site)?.servers.map((server) => server.site) ?? []),
  );
  const known = all.filter((site) => sites.includes(site));
  return known.length > 0 ? known : all;
}

/** Whether a node is the `new` of an SDK server class itself, or of the template that stands for one. */
export function constructsSdkClass(program: Program, site: ts.Node): site is ts.NewExpression {
  return ts.isNewExpression(site) && isSdkClass(program, site.expression);
}

export function isSdkClass(program: Program, name: ts.Expression): boolean {
  return program.sdkExportOf(name) !== undefined || program.helperOf(name) !== undefined;
}

export function entriesOf({ model }: Analysis, servers: readonly ts.Node[]): Entry[] {
  return model.entries.filter(
    (entry) =>
      entry.servers.length === 0 || servers.length === 0 || entry.servers.some((site) => servers.includes(site)),
  );
}

/** The HTTP entry points that build some servers. A transport that diverts its requests leaves that to its handler. */
export function routesOf(analysis: Analysis, servers: readonly ts.Node[]): Entry[] {
  return entriesOf(analysis, servers).filter(
    (entry) => isHttp(entry) && !(entry.diversion && entry.connects.length === 0),
  );
}

export function isHttp({ transport }: Entry): boolean {
  return transport === "http" || transport === "sse";
}

const handlersByFunction = remembered((_, handlers: readonly Handler[]) =>
  groupBy(
    handlers.flatMap((handler) => [...handler.reach].map((owner) => ({ owner, handler }))),
    ({ owner }) => owner,
  ),
);

export function handlersAt({ program, handlers }: Survey, node: ts.Node): Handler[] {
  const owner = enclosingFunction(node);
  const found = owner && handlersByFunction(program, handlers).get(owner);
  return found?.map(({ handler }) => handler) ?? [];
}
