import type { Finding } from "../../core/finding.ts";
import { doubt, type Refusal, refuse } from "../../core/refusal.ts";
import { SESSION_HEADER } from "../../spec/revision.ts";
import { type Analysis, finding } from "../model/analysis.ts";
import { CONTEXT, REQUEST_CONTEXT, SESSION, STANDALONE_CONTEXT } from "../model/sdk-facts.ts";
import {
  callTaking,
  containerKeyedBy,
  failureWithout,
  finalUsesOf,
  HTTP_CLIENTS,
  isBehindEraCheck,
  isLogging,
} from "../model/uses.ts";
import type { Node } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import { isTarget } from "../program/scopes.ts";
import {
  accessOf,
  argumentOf,
  argumentsOf,
  classOf,
  decoratorsOf,
  functionOf,
  nameOf,
  operatorOf,
  ownNodes,
  stringOf,
} from "../program/syntax.ts";
import { fallbackWrites } from "../proofs/fallback.ts";
import { lifespanObstacles } from "../proofs/lifespan.ts";

const PER_REQUEST = "The new SDK makes a session object for each request.";

/** An expression that tells one session from another, and what it is used for. */
export interface SessionKey {
  readonly source: Node;
  /** The expressions that put it into a store, or look it up in one. */
  readonly stores: readonly { readonly key: Node; readonly container: Node }[];
  readonly isOnlyLogged: boolean;
  /** A string would do in its place. */
  readonly isOnlyKey: boolean;
}

/** The reads of an HTTP header of the request, by subscript or `get`. */
export function headerReads({ program, model }: Analysis, header: string, constant: RegExp): Node[] {
  const names = (node: Node): boolean =>
    node.type === "string"
      ? stringOf(node)?.toLowerCase() === header
      : node.role !== "attribute" && node.text.endsWith("_HEADER") && program.is(node, constant);
  const mayName = new RegExp(`${header}|_HEADER`, "i");
  const modules = program.modules.filter(({ text }) => mayName.test(text));
  return model
    .nodesIn(modules, "string", "identifier")
    .filter(names)
    .flatMap((name) => {
      return finalUsesOf(program, name).flatMap((key) => {
        const headers = containerKeyedBy(key);
        const read =
          key.role === "subscript" || key.parent?.type === "comparison_operator" ? key.parent : callTaking(key);
        // `name == b"mcp-session-id"`, in a loop over ASGI's pairs.
        const isSought =
          key.parent?.type === "comparison_operator" && operatorOf(key.parent) === "==" && /^b/i.test(name.text);
        const isOwn = (headers || isSought) && read && !program.is(headers, HTTP_CLIENTS) && !model.isTest(read.file);
        return isOwn && !isBehindEraCheck(program, read) ? [read] : [];
      });
    });
}

function isInLog(program: Program, node: Node): boolean {
  return finalUsesOf(program, node).every((use) => {
    const call = callTaking(use);
    return call !== undefined && isLogging(program, call);
  });
}

function isShared(program: Program, container: Node): boolean {
  const made = program.literalsOf(container);
  const isLocal = container.type === "identifier" && program.bindingOf(container)?.scope === functionOf(container);
  return !isLocal || made.length === 0 || made.some((literal) => functionOf(literal) !== functionOf(container));
}

function keyFrom(program: Program, source: Node, isObject: boolean): SessionKey {
  const uses = finalUsesOf(program, source);
  const stores = uses.flatMap((key) => {
    const container = containerKeyedBy(key);
    return container && isShared(program, container) ? [{ key, container }] : [];
  });
  const isLogged = (use: Node): boolean => {
    const branch =
      use.role === "condition" && !use.parent?.field("alternative") ? use.parent?.field("consequence") : undefined;
    if (branch)
      return branch.children.every(
        ({ children: [first] }) => first && (isLogging(program, first) || first.field("left")?.type === "identifier"),
      );
    const call =
      callTaking(use) ?? (use.parent?.type === "pair" && use.parent.parent ? callTaking(use.parent.parent) : undefined);
    return call !== undefined && isLogging(program, call);
  };
  const isRead = (use: Node): boolean =>
    use.role === "subscript" || !/^(add|append)$/.test(nameOf(callTaking(use)?.field("function") ?? use) ?? "");
  const isWeak = stores.some(({ container }) => program.is(container, /^weakref\./));
  return {
    source,
    stores,
    isOnlyLogged: uses.every(isLogged),
    isOnlyKey:
      !isWeak &&
      (!isObject || uses.every((use) => isLogged(use) || (stores.some(({ key }) => key === use) && isRead(use)))),
  };
}

/** A decorator finds the context among `*args` and `**kwargs`, where no value is followed. */
function membersInWrappers({ program, model }: Analysis, name: string): Node[] {
  const unknown = program.attributesNamed(name).filter((member) => program.valuesOf(member).length === 0);
  const decorators = (unknown.length > 0 ? model.handlers : [])
    .flatMap(({ fn }) => decoratorsOf(fn))
    .flatMap((decorator) => program.functionsOf(decorator.field("function") ?? decorator));
  const wrappers = decorators.flatMap((fn) => fn.descendants("function_definition"));
  const helpers = wrappers.flatMap((fn) => ownNodes(fn, "call")).flatMap((call) => program.calleesOf(call));
  const own = new Set([...wrappers, ...helpers.filter((fn) => model.handlers.every((it) => it.fn !== fn))]);
  return unknown.filter((member) => own.has(functionOf(member) ?? member));
}

export function sessionKeysOf(analysis: Analysis): SessionKey[] {
  const { program, model } = analysis;
  const ids = [
    ...model.members(STANDALONE_CONTEXT, "session_id"),
    ...(analysis.sdks.fastmcp.imported ? membersInWrappers(analysis, "session_id") : []),
    ...model
      .nodes("call")
      .filter(
        (call) =>
          nameOf(call.field("function") ?? call) === "getattr" && program.is(call, `${STANDALONE_CONTEXT}.session_id`),
      ),
    ...headerReads(analysis, SESSION_HEADER, /^mcp\..*\.MCP_SESSION_ID_HEADER$/),
  ];
  const objects = [
    ...model.members([CONTEXT, STANDALONE_CONTEXT, REQUEST_CONTEXT], "session"),
    ...membersInWrappers(analysis, "session"),
  ];
  const identities = objects.flatMap((node) => {
    const call = callTaking(node);
    return call && program.is(call.field("function"), /^builtins\.(id|hash)$/) ? [call] : [];
  });
  const kept = objects
    .filter((node) => !identities.some((call) => call.contains(node)))
    .map((node) => keyFrom(program, node, true));
  return [
    ...[...ids, ...identities].map((node) => keyFrom(program, node, false)),
    ...kept.filter(({ stores }) => stores.length > 0),
  ].filter(({ source }) => !isBehindEraCheck(program, source));
}

/** The calls that keep fastmcp's state from one request for another. Middleware that prepares a request does not. */
export function sessionStateCalls(analysis: Analysis): Node[] {
  const { program, model, sdks } = analysis;
  if (sdks.fastmcp.needsPort && sdks.fastmcp.predates("3")) return []; // There it lasts for one request.
  const calls = model.calls(STANDALONE_CONTEXT, "set_state", "get_state", "delete_state");
  const keyOf = (call: Node): unknown => program.constantOf(argumentOf(call, "key", 0));
  const isPreparing = (call: Node): boolean => {
    const fn = functionOf(call);
    return fn !== undefined && classOf(fn) !== undefined && /^on_(?!initialize)/.test(nameOf(fn) ?? "");
  };
  const fallbacks = fallbackWrites(analysis);
  const lasting = calls.filter((call) => {
    const isWrite = nameOf(call.field("function") ?? call) === "set_state";
    return (
      isWrite &&
      program.constantOf(argumentOf(call, "serializable")) !== false &&
      !isPreparing(call) &&
      !fallbacks.includes(call)
    );
  });
  return calls.filter((call) => lasting.some((write) => keyOf(write) === undefined || keyOf(write) === keyOf(call)));
}

/** Attributes of the project's own on the session object, and sessions that outlive their request or are compared. */
function sessionAttachments({ program, model }: Analysis): Node[] {
  const attached = model
    .nodes("attribute")
    .filter((node) => (isTarget(node) || nameOf(node) === "__dict__") && program.is(node.field("object"), SESSION));
  const keepsArgument = (call: Node): boolean =>
    program.is(call.field("function"), /^builtins\.(setattr|vars)$/) ||
    program.calleesOf(call).some((fn) => decoratorsOf(fn).some((one) => program.is(one, /^functools\.(lru_)?cache/)));
  const set = model
    .nodes("call")
    .filter(
      (call) => keepsArgument(call) && program.is(argumentsOf(call).positional[0], SESSION) && !isInLog(program, call),
    );
  const saved = model.nodes("assignment").filter((assignment) => {
    const [target, value] = [assignment.field("left"), assignment.field("right")];
    if (!target || accessOf(target)) return false;
    const container = target.type === "subscript" ? target.field("value") : undefined;
    const isGlobal = target.type === "identifier" && program.bindingOf(target)?.scope.type === "module";
    return (container || isGlobal) && program.is(value, SESSION) && (!container || isShared(program, container));
  });
  const compared = model
    .nodes("comparison_operator")
    .filter((test) => /^(is( not)?|[=!]=)$/.test(operatorOf(test)))
    .filter(({ children }) => children.every(({ type }) => type !== "none"))
    .filter(({ children }) => children.some((side) => program.is(side, SESSION)));
  return [...attached, ...set, ...saved, ...compared.filter((test) => !isBehindEraCheck(program, test))];
}

/** Why `--state handles` cannot stand in for the session here; undefined if it can. */
export function handleObstacle(
  { program, model, options }: Analysis,
  source: Node,
  isOnlyKey = true,
): Refusal | undefined {
  const handlers = model.handlersOf(source);
  const blocked = (detail: string): Refusal => refuse("session-state", source, detail);
  if (!isOnlyKey || source.type === "comparison_operator" || isTarget(source)) {
    return blocked("The session itself is kept or passed on here, so a handle cannot stand in for it.");
  }
  const fn = functionOf(source);
  const outside =
    fn && program.callersOf(fn).some((call) => !model.isTest(call.file) && model.handlersOf(call).length === 0);
  if (
    outside ||
    handlers.length === 0 ||
    !handlers.every(({ role }) => /^(tool|(on_)?call_tool|tools\/call)$/.test(role))
  ) {
    return blocked("This is used outside a tool, where a client cannot pass a handle.");
  }
  if (options.state === "handles") return undefined;
  return { ...blocked("A 2026-07-28 request has no session to look this up by."), flag: "--state handles" };
}

/** fastmcp's `session_id`, and the identity of a session object, are there for every request. */
function readsHeader(source: Node): boolean {
  return source.type === "subscript" || nameOf(source.field("function") ?? source) === "get";
}

export function detectSessions(analysis: Analysis): Finding[] {
  const { program, model } = analysis;
  const lost = "2026-07-28 requests have no session, so this state is lost between them, or goes to the wrong caller.";
  const keys = sessionKeysOf(analysis).flatMap(({ source, stores, isOnlyLogged, isOnlyKey }) => {
    const failure = isOnlyLogged && readsHeader(source) && !isTarget(source) && failureWithout(program, source);
    if (failure) {
      const refusal = refuse(
        "session-state",
        failure,
        'This raises without a session id. Read it with `.get(name, "")`.',
      );
      return [finding("session-id", "error", source, "2026-07-28 requests have no such header.", refusal)];
    }
    if (isOnlyLogged && !isTarget(source)) {
      return [
        finding(
          "session-id",
          "note",
          source,
          "This session id is only logged. For 2026-07-28 clients it tells nothing.",
        ),
      ];
    }
    const refusal = handleObstacle(analysis, source, isOnlyKey);
    const declared = stores.flatMap(({ container }) => program.definitionsOf(container).slice(0, 1));
    const lookups = stores.map(({ key }) => callTaking(key) ?? key.parent ?? key);
    const message = "2026-07-28 requests have no session: this is missing for them, or new on each call.";
    return [
      finding("session-id", "error", source, message, refusal),
      ...[...declared, ...lookups].map((node) => finding("session-store", "error", node, lost, refusal)),
    ];
  });
  const stateCalls = model.isWrappedIn("with_state_handles") ? [] : sessionStateCalls(analysis);
  return [
    ...keys,
    ...stateCalls.flatMap((call) => {
      // It may be a mere cache, which only its maintainer can tell.
      const obstacle = handleObstacle(analysis, call);
      const refusal = obstacle && { ...obstacle, isDoubt: true as const };
      const isAccepted = refusal && analysis.options.waivers?.waives(program.snapshot, refusal);
      return isAccepted ? [] : finding("session-store", "error", call, lost, refusal);
    }),
    ...sessionAttachments(analysis).flatMap((node) => {
      // An attribute now lasts for one request, which will do for a mere cache.
      const refusal = (isTarget(node) ? doubt : refuse)("session-state", node, PER_REQUEST);
      const isAccepted = isTarget(node) && analysis.options.waivers?.waives(program.snapshot, refusal);
      return isAccepted ? [] : finding("session-store", "error", node, lost, refusal);
    }),
    ...lifespanObstacles(analysis)
      .filter((refusal) => !analysis.options.waivers?.waives(program.snapshot, refusal))
      .map((refusal) => finding("session-store", "error", refusal, lost, refusal)),
  ];
}
