import { doubt, type Refusal } from "../../core/refusal.ts";
import { WRITING_METHODS } from "../../spec/effects/data.ts";
import { effectIn } from "../../spec/effects/effect.ts";
import { PYPI_CALLER, PYPI_OBJECTS } from "../../spec/effects/pypi.ts";
import type { Analysis } from "../model/analysis.ts";
import type { Server } from "../model/model.ts";
import { STANDALONE } from "../model/sdk-facts.ts";
import { callTaking, containerKeyedBy, finalUsesOf, isLogging } from "../model/uses.ts";
import type { Node } from "../program/node.ts";
import type { Program } from "../program/program.ts";
import { isTarget } from "../program/scopes.ts";
import {
  accessOf,
  argumentOf,
  argumentsOf,
  assignedTo,
  callOf,
  functionOf,
  nameOf,
  ownNodes,
  statementOf,
  stringOf,
} from "../program/syntax.ts";
import { LifespanState } from "./lifespan-state.ts";
import { type SharedWrite, sharedWrites } from "./shared-writes.ts";

/** From this version on, fastmcp ran a lifespan once for the server. */
const FASTMCP_SHARES_LIFESPAN = "2.13";
const CHANGES_ARGUMENT = /^(builtins\.(setattr|delattr|next)|heapq\.heap\w+|bisect\.insort\w*|random\.shuffle)$/;
/** Of a library's object nothing is known, so these names accuse. */
const TAKES_IDENTITY =
  /^(log_?in|sign_?in|authenticate|authorize|impersonate|(use|select|switch)(_\w+)?|set_\w*(token|key|auth|user|credential|cookie|header)\w*)$/;
const SHARED = "Each HTTP session had its own lifespan, and on the new SDK all callers share one.";

/**
 * Why the sessions cannot share one run of the lifespan. They can if it knows no caller, and requests leave nothing
 * in its objects but what any of them would have made on first use.
 */
export function lifespanObstacles(analysis: Analysis): Refusal[] {
  const { program, model, sdks } = analysis;
  const isPerSession = ({ kind }: { kind: string }): boolean =>
    kind === STANDALONE
      ? sdks.fastmcp.needsPort && sdks.fastmcp.ranBefore(FASTMCP_SHARES_LIFESPAN)
      : sdks.mcp.needsPort;
  const servers = model.servers.filter(isPerSession);
  if (servers.length === 0 || !model.mayServeHttp) return [];
  const given = servers.flatMap((server) => lifespanOptions(analysis, server));
  const lifespans = servers.flatMap((server) => lifespansOf(analysis, server));
  const unknown = given.filter(
    (option) => functionsIn(program, option).length === 0 && program.constantOf(option) !== null,
  );
  const state = new LifespanState(analysis, lifespans);
  const changes = [...state.expressions].flatMap((holder) => changeOf(program, state, holder) ?? []);
  const stores = changes.filter((change) => change.type !== "call");
  const kept = changes.filter((change) => !isMadeOnFirstUse(analysis, state, change, stores));
  const doubts = (nodes: readonly Node[], detail: string): Refusal[] =>
    nodes.map((node) => doubt("session-state", node, `${detail} ${SHARED}`));
  return [
    ...doubts(unknown, "This lifespan could not be followed."),
    ...doubts(ownCalls(program, state, lifespans), "This ran for one caller."),
    ...doubts([...kept, ...closureWrites(program, state)], "This is kept for later requests."),
    ...doubts(identities(program, state), "This tells one session from another."),
    ...doubts(resets(analysis, state), "This starts each session afresh, and requests change it."),
    ...doubts(lifespans.flatMap(transactionsIn), "This would commit only when the process ends."),
  ];
}

export function lifespansOf(analysis: Analysis, server: Server): Node[] {
  return lifespanOptions(analysis, server).flatMap((option) => functionsIn(analysis.program, option));
}

/** What may be given as a server's lifespan: in the call, through `super().__init__`, or among `**options`. */
function lifespanOptions({ program, model }: Analysis, { kind, call }: Server): Node[] {
  const calls = [call, ...model.callsOf(`${kind}.__init__`)];
  const isOpen = calls.some((it) => argumentsOf(it).splats.length > 0);
  const dicts = isOpen ? model.nodes("call").filter((it) => program.is(it.field("function"), "builtins.dict")) : [];
  return [
    ...[...calls, ...dicts].flatMap((it) => argumentOf(it, "lifespan") ?? []),
    ...(isOpen ? model.nodes("string").flatMap(valueUnder) : []),
  ];
}

/** The `x` of `{"lifespan": x}` and of `options["lifespan"] = x`. */
function valueUnder(key: Node): Node[] {
  const { parent, role } = key;
  if (!parent || stringOf(key) !== "lifespan") return [];
  const value = role === "key" ? parent.field("value") : role === "subscript" ? assignedTo(parent) : undefined;
  return value ? [value] : [];
}

/** The project's functions that an expression is or is made of, as `partial(lifespan, config)` is. */
function functionsIn(program: Program, expression: Node): Node[] {
  const direct = program.functionsOf(expression);
  const sources = [expression, ...program.definitionsOf(expression).flatMap((name) => assignedTo(name) ?? [])];
  const parts = sources
    .flatMap((source) => source.descendants("identifier", "attribute"))
    .filter(({ role }) => role !== "attribute" && role !== "name");
  const named = parts.flatMap((part) => (direct.length > 0 && callOf(part) ? [] : program.functionsOf(part)));
  const methods = parts
    .flatMap((part) => program.valuesOf(part))
    .flatMap((value) => (value.kind === "class" ? value.node.descendants("function_definition") : []))
    .filter((fn) => /^__(init|call|aenter|aexit)__$/.test(nameOf(fn) ?? ""));
  return [...new Set([...direct, ...named, ...methods])];
}

/** What the lifespan writes outside itself and requests write too. Clients that came one by one never shared it. */
function resets({ program, model }: Analysis, state: LifespanState): Node[] {
  const isFill = ({ at, onFirstUse }: SharedWrite): boolean =>
    onFirstUse !== undefined && state.callerDataIn(assignedTo(at) ?? at).size === 0;
  const served = program.reachableFrom(model.handlers.map(({ fn }) => fn));
  const changes = sharedWrites(program, new Set([...served].filter((fn) => !state.setUp.has(fn))));
  const changed = new Set(
    changes.filter((write) => !isFill(write) && !state.isReadIn(write.at)).flatMap(({ definitions }) => definitions),
  );
  return sharedWrites(program, state.setUp)
    .filter(({ definitions }) => definitions.some((name) => changed.has(name)))
    .map(({ at }) => at);
}

/** The lifespan's object as a key, or its address. */
function identities(program: Program, state: LifespanState): Node[] {
  return [...state.expressions].filter((holder) => {
    const isKey = containerKeyedBy(holder) !== undefined && program.is(holder, /\.lifespan_context$/);
    const taker = callTaking(holder)?.field("function");
    return (isKey || program.is(taker, /^builtins\.(id|hash)$/)) && state.isPerSession(holder);
  });
}

/** A `commit` after the `yield`, or a transaction around it. */
function transactionsIn(lifespan: Node): Node[] {
  const [handOver] = ownNodes(lifespan, "yield");
  if (!handOver) return [];
  return ownNodes(lifespan, "call").filter((call) => {
    const name = nameOf(call.field("function") ?? call) ?? "";
    const holdsOpen = call.ancestor("with_item")?.ancestor("with_statement")?.contains(handOver);
    return holdsOpen ? /^(begin|transaction|atomic)$/.test(name) : name === "commit" && call.start > handOver.start;
  });
}

/** What a lifespan learns of its caller, or makes for that caller alone. */
function ownCalls(program: Program, state: LifespanState, lifespans: readonly Node[]): Node[] {
  const wasShared = madeOnceFor(program, lifespans);
  const isKept = (call: Node): boolean =>
    finalUsesOf(program, call).some((use) => !isLogging(program, callTaking(use) ?? use));
  const isOwn = (call: Node): boolean => {
    const fn = functionOf(call);
    const makesState =
      (!fn || lifespans.includes(fn) || nameOf(fn) === "__init__" || isStored(call)) && !wasShared(call);
    const factory = argumentOf(call, "default_factory");
    return [...program.pathsOf(call.field("function")), ...program.pathsOf(factory)].some(
      (path) =>
        PYPI_CALLER.test(path) ||
        (makesState && (effectIn(PYPI_OBJECTS, path) === "own" || /^(uuid|secrets|random)\./.test(path))) ||
        (path.endsWith(".connect") && program.constantOf(argumentsOf(call).positional[0]) === ":memory:"),
    );
  };
  const calls = [...state.setUp].flatMap((fn) => ownNodes(fn, "call"));
  return [...calls, ...state.fields].filter((call) => isOwn(call) && isKept(call));
}

/** Tells what only `if engine is None: engine = Engine()` makes, for a global. Open sessions all had the same one. */
function madeOnceFor(program: Program, lifespans: readonly Node[]): (call: Node) => boolean {
  const fills = sharedWrites(program, new Set(lifespans)).flatMap(({ at, onFirstUse }) =>
    onFirstUse && at.type === "identifier" ? (assignedTo(at) ?? []) : [],
  );
  const isInFill = (call: Node): boolean => fills.some((fill) => fill.contains(call));
  const calls = lifespans.flatMap((fn) => ownNodes(fn, "call"));
  const reachedBy = (some: readonly Node[]): Set<Node> =>
    program.reachableFrom(some.flatMap((call) => program.calleesOf(call)));
  const [once, each] = [reachedBy(calls.filter(isInFill)), reachedBy(calls.filter((call) => !isInFill(call)))];
  return (call) => isInFill(call) || (once.has(functionOf(call) ?? call) && !each.has(functionOf(call) ?? call));
}

function isStored(call: Node): boolean {
  const statement = statementOf(call);
  return statement.type === "return_statement" || statement.children[0]?.field("left")?.type === "attribute";
}

/** The store into an object of the lifespan, or the call that changes it. */
function changeOf(program: Program, state: LifespanState, holder: Node): Node | undefined {
  const part =
    accessOf(holder) ?? (holder.role === "value" && holder.parent?.type === "subscript" ? holder.parent : undefined);
  const taker = callTaking(holder);
  const call = part && callOf(part);
  const isStore = part && (isTarget(part) || part.parent?.type === "delete_statement");
  const change = isStore
    ? part
    : call && changesObject(program, state, call)
      ? call
      : taker && argumentsOf(taker).positional[0] === holder && program.is(taker.field("function"), CHANGES_ARGUMENT)
        ? taker
        : undefined;
  return change && state.isPerSession(holder) ? change : undefined;
}

function changesObject(program: Program, state: LifespanState, call: Node): boolean {
  const method = call.field("function");
  const name = (method && nameOf(method)) ?? "";
  if (program.calleesOf(call).length > 0) return false;
  const paths = program.pathsOf(method?.field("object")).filter((path) => !path.includes("lifespan_context"));
  const kinds = paths.map((path) => effectIn(PYPI_OBJECTS, path.replace(/\(\)$/, "")));
  const isData =
    paths.length === 0 || kinds.includes("data") || paths.some((path) => /\.(headers|cookies|params)$/.test(path));
  if (isData) return WRITING_METHODS.has(name) || /^(put_nowait|get_nowait|move_to_end|subtract|rotate)$/.test(name);
  // An HTTP client keeps the cookie that a login gives it.
  const logsIn =
    kinds.includes("http-client") &&
    call.descendants("string_content").some(({ text }) => /log[-_]?in|sign[-_]?in/i.test(text));
  return (logsIn || TAKES_IDENTITY.test(name)) && state.callerDataIn(call.field("arguments") ?? call).size > 0;
}

/** The variables of a lifespan that the functions which it hands out assign to. */
function closureWrites(program: Program, state: LifespanState): Node[] {
  const statements = [...state.setUp].flatMap((fn) => ownNodes(fn, "nonlocal_statement"));
  const changed = [...state.setUp]
    .flatMap((fn) => ownNodes(fn, "attribute", "subscript"))
    .filter((member) => {
      const [object] = member.children;
      const scope = object?.type === "identifier" ? program.bindingOf(object)?.scope : undefined;
      const isWrite =
        isTarget(member) ||
        (callOf(member) && WRITING_METHODS.has(nameOf(member) ?? "") && program.literalsOf(object).length > 0);
      return isWrite && scope !== undefined && scope !== functionOf(member) && state.setUp.has(scope);
    });
  const isHandedOut = (node: Node): boolean =>
    program.callersOf(functionOf(node) ?? node).some((call) => !state.setUp.has(functionOf(call) ?? call));
  return [...statements, ...changed].filter(isHandedOut);
}

function fieldOf(target: Node): string | undefined {
  return target.type === "attribute" ? nameOf(target) : stringOf(target.field("subscript"));
}

/** `if state.db is None: state.db = connect()`, with the flags beside it and the reset that undoes it. */
function isMadeOnFirstUse(analysis: Analysis, state: LifespanState, store: Node, stores: readonly Node[]): boolean {
  const { program } = analysis;
  const isFill = (target: Node): boolean => {
    const value = assignedTo(target);
    if (!value || program.constantOf(value) !== undefined) return false;
    const field = fieldOf(target);
    if (field === undefined) return isMemo(program, state, target, value);
    const grows = value.descendants("attribute", "subscript").some((read) => fieldOf(read) === field && !callOf(read));
    return !grows && state.callerDataIn(value).size === 0 && isOnDemand(analysis, state, target, new Set());
  };
  const constant = program.constantOf(assignedTo(store));
  if (constant === undefined) return store.type !== "call" && isFill(store);
  const isBeside = (other: Node): boolean => statementOf(other).parent === statementOf(store).parent;
  const isUndone = (other: Node): boolean => !constant && fieldOf(other) === fieldOf(store);
  const fills = stores.filter(isFill);
  const flags = stores.filter((flag) => fills.some((fill) => statementOf(fill).parent === statementOf(flag).parent));
  return fieldOf(store) !== undefined && (fills.some(isBeside) || flags.some(isUndone));
}

/** Whether code runs when the state lacks something, and for no reason that a caller gives. */
function isOnDemand(analysis: Analysis, state: LifespanState, node: Node, seen: Set<Node>): boolean {
  const { program, model } = analysis;
  const fn = functionOf(node);
  if (!fn || seen.has(fn)) return false;
  const conditions = conditionsOf(node, fn);
  const isOfCaller = (condition: Node): boolean => state.callerDataIn(condition).size > 0;
  if (conditions.some((condition) => condition.parent?.contains(node) && isOfCaller(condition))) return false;
  const isRetry = fn.contains(node.ancestor("except_clause") ?? fn.parent ?? fn);
  if (isRetry || conditions.some((condition) => state.isReadIn(condition) && !isOfCaller(condition)))
    return !conditions.some(isOfCaller) || isReadOnlyAfter(program, state, node, fn);
  const callers = program.callersOf(fn).filter((call) => !model.isTest(call.file) && model.handlersOf(call).length > 0);
  return callers.length > 0 && callers.every((call) => isOnDemand(analysis, state, call, new Set(seen).add(fn)));
}

/** The tests of the branches around a node, and of the early exits before it. */
function conditionsOf(node: Node, fn: Node): Node[] {
  const leaves = (branch: Node): boolean =>
    /^(return|raise)_statement$/.test(branch.field("consequence")?.children.at(-1)?.type ?? "");
  return ownNodes(fn, "if_statement", "elif_clause", "while_statement")
    .filter((branch) => branch.contains(node) || (branch.end <= node.start && leaves(branch)))
    .flatMap((branch) => branch.fields("condition"));
}

/** No request can tell whether another has filled a field, since whatever reads it would fill it too. */
function isReadOnlyAfter(program: Program, state: LifespanState, target: Node, fn: Node): boolean {
  const reads = [...state.expressions].filter(
    (node) => /^(attribute|subscript)$/.test(node.type) && fieldOf(node) === fieldOf(target),
  );
  return reads.every((read) => program.reachableFrom([functionOf(read) ?? fn]).has(fn));
}

/** `if key not in cache: cache[key] = look_up(key)`, where nothing else looks into the cache. */
function isMemo(program: Program, state: LifespanState, target: Node, value: Node): boolean {
  const [table, key] = target.children;
  const fn = functionOf(target);
  if (!table || !key || !fn || program.resolve(value).type !== "call") return false;
  const ofKey = state.callerDataIn(key);
  const isTable = (node: Node): boolean =>
    /^(attribute|subscript)$/.test(node.type) && fieldOf(node) === fieldOf(program.resolve(table));
  const uses = [...state.expressions].filter(isTable);
  const isKeyed = (use: Node): boolean =>
    functionOf(use) === fn &&
    (use.parent?.text.includes(key.text) || use.parent?.parent?.text.includes(key.text) || use.role === "right") ===
      true;
  return (
    uses.length > 0 &&
    uses.every(isKeyed) &&
    [...state.callerDataIn(value)].every((source) => ofKey.has(source)) &&
    conditionsOf(target, fn).some((condition) => state.isReadIn(condition))
  );
}
