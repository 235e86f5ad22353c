import { builtinModules } from "node:module";
import { effectIn } from "../../spec/effects/effect.ts";
import { NPM_OBJECTS, CHANGES_FILES } from "../../spec/effects/npm.ts";
import type { Analysis } from "../model/analysis.ts";
import { isPartOfRequest, tellsOfCaller } from "../model/caller.ts";
import { kindOfCall } from "../model/effects/call-kinds.ts";
import { effectOf, isAwaited } from "../model/effects/library-calls.ts";
import { onlyReads } from "../model/effects/http-method.ts";
import { handlerUseOf } from "../model/effects/passed-on.ts";
import { isChance, isClock } from "../model/effects/volatile.ts";
import { homesOf } from "../model/effects/writes.ts";
import type { Entry } from "../model/entries.ts";
import { meaningOf } from "../model/meaning.ts";
import { SessionValues } from "../model/session-values.ts";
import { handlerFunctions } from "../model/session-code.ts";
import { closingOf, listenersForEnd, type SetUp } from "../model/set-up.ts";
import { needsSwitch, servesLegacyBeside } from "../model/status.ts";
import { callsIn, functionsLeadingTo, functionsRunBy } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { isWithin, reachOf } from "../program/reach.ts";
import {
  type CallNode,
  fileOf,
  isAccess,
  isFunctionNode,
  memberName,
  methodCall,
  outermost,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { ExternalValue } from "../program/values.ts";
import { carriedByRoute } from "./carried-state.ts";
import { unrepeatableWrites } from "./repeated-writes.ts";
import { endsOfShared } from "./session-end.ts";
import { sessionSetUpOf } from "./session-set-up.ts";
import { snapshotsIn } from "./snapshots.ts";

/** Something that is made or done once for each session, and that is not known to bear being repeated for each request. */
export interface PerSession {
  readonly node: ts.Node;
  readonly kind: "pool" | "state" | "unknown" | "change" | "end" | "tally" | "id" | "time" | "snapshot";
}

// Where the table does not know a library, these names accuse. Their absence acquits nothing.
const OPENS =
  /^(connect|launch\w*|spawn|fork|listen|open|create(Pool|Connection|Session)|new(Context|Page)|subscribe)$/;
const HOLDS_STATE = /limit|throttl|mutex|semaphore|lock$|queue|pool|breaker|bucket$|jar$|connection$/i;
const SIGNS_IN = /log[-_]?in|sign[-_]?in|oauth2?\/token|(create|start|open)_?session/i;
const KEEPS_RUNNING = /^(setInterval|process\.(on|once)|watch|watchFile)$/;
/** Awaited, these still ask nobody else. */
const WORKS_ALONE = /^(jose|jsonwebtoken|bcrypt(js)?|argon2|raw-body|co-body)$/;

export function madePerSession(analysis: Analysis, entry: Entry): PerSession[] {
  const { program } = analysis;
  const isChanging = entry.hasSessions && !entry.sharesTransport && needsSwitch(analysis, entry);
  if (!isChanging || servesLegacyBeside(analysis, entry)) return [];
  const routes = functionsLeadingTo(program, [entry.node]);
  const builders = [...functionsLeadingTo(program, entry.servers)].filter(
    (one) => entry.perRequest.has(one) && !routes.has(one),
  );
  const factory = functionsRunBy(program, builders);
  const sessions = new SessionValues(program, entry);
  const setUp = sessionSetUpOf(analysis, entry);
  const closing = new Set([
    ...closingOf(program, [entry.node, ...entry.servers]),
    ...reachOf(program, listenersForEnd(program, setUp)),
  ]);
  const cleanUp = [...closing].flatMap(callsIn);
  const objects = setUp.calls.flatMap((call) => {
    const receiver = methodCall(call)?.receiver;
    const isOfRoute = receiver && (sessions.isAny(receiver) || isPartOfRequest(program, { node: receiver }));
    if (isOfRoute || entry.connects.some((one) => one === call) || entry.handles.some((one) => one === call)) return [];
    const isLeftRunning = keepsRunning(program, call, entry) && !cleanUp.some((one) => stops(program, one, call));
    const kind = isLeftRunning ? "state" : kindOf(program, call, isWithin(call, factory));
    return kind ? { node: call, kind } : [];
  });
  const changes = unrepeatableWrites(program, entry, setUp, closing);
  return [
    ...objects,
    ...changes.map(({ node }) => ({ node, kind: "change" as const })),
    ...endsOfShared(program, entry, setUp, closing).map((node) => ({ node, kind: "end" as const })),
    ...snapshotsIn(program, setUp).map((node) => ({ node, kind: "snapshot" as const })),
    ...carriedByRoute(analysis, entry).map(({ node }) => ({ node, kind: "tally" as const })),
    ...ownValuesOf(program, setUp, sessions),
  ].filter(({ node }) => !analysis.isTest(fileOf(node)));
}

/** The random ids, serial numbers and times that handlers get from the set-up. Each request would have its own. */
function ownValuesOf(program: Program, { calls, writes }: SetUp, sessions: SessionValues): PerSession[] {
  const numbers = writes.flatMap(({ node }) =>
    ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node) ? node : [],
  );
  const isUsed = (made: ts.Expression): boolean =>
    !sessions.isId(made) && handlerUseOf(program, made, handlerFunctions(program)) !== undefined;
  const times = calls.filter((call) => isClock(program, call));
  return [
    ...[...calls.filter((call) => isChance(program, call)), ...numbers]
      .filter(isUsed)
      .map((node) => ({ node, kind: "id" as const })),
    ...times.filter(isUsed).map((node) => ({ node, kind: "time" as const })),
  ];
}

/** A timer, a watcher, or a listener on an emitter that outlives the session. */
function keepsRunning(program: Program, call: CallNode, { perRequest }: Entry): boolean {
  if (program.externalsOf(call.expression).some(({ path }) => KEEPS_RUNNING.test(path))) return true;
  const { receiver, name = "" } = methodCall(call) ?? {};
  if (!receiver || !/^(on|addListener|addEventListener)$/.test(name)) return false;
  const homes = homesOf(program, { node: call, target: receiver, object: receiver, stored: undefined, isKeyed: false });
  return homes.length > 0 && !homes.some((home) => isWithin(home, perRequest));
}

/** Whether a call ends the timer, watcher or listener that another has started. */
function stops(program: Program, stop: CallNode, start: CallNode): boolean {
  const started = program.externalsOf(start).map(({ path }) => path);
  const isStarted = (node: ts.Node | undefined): boolean =>
    !!node && program.externalsOf(node).some(({ path }) => started.includes(path));
  const [stopping, starting] = [methodCall(stop), methodCall(start)];
  const isSame = (one: ts.Node | undefined, other: ts.Node | undefined): boolean =>
    !!one && !!other && meaningOf(program, one) === meaningOf(program, other);
  if (program.externalsOf(stop.expression).some(({ path }) => /^clear(Interval|Timeout)$/.test(path)))
    return isStarted(stop.arguments?.[0]);
  if (stopping?.name === "close") return isStarted(stopping.receiver);
  const removes = /^(off|remove\w*Listeners?|unwatchFile)$/.test(stopping?.name ?? "");
  return removes && isSame(stopping?.receiver, starting?.receiver) && isSame(stop.arguments?.[0], start.arguments?.[0]);
}

function kindOf(program: Program, call: CallNode, isInFactory: boolean): PerSession["kind"] | undefined {
  const externals = program.externalsOf(call.expression);
  const name = methodCall(call)?.name ?? externals[0]?.path ?? "";
  const effect = kindOfCall(program, call);
  const makers = externals.filter(({ path }) => !path.includes("()"));
  const known = makers.map(({ module, path }) => effectIn(NPM_OBJECTS, `${module}:${path}`));
  if (known.includes("state")) return "state";
  if (known.includes("pool")) return "pool";
  if (makers.some(({ module, path }) => CHANGES_FILES.test(`${module}:${path}`))) return "change";
  if (program.sdkValuesOf(methodCall(call)?.receiver ?? call, "client").length > 0)
    return name === "connect" ? "state" : undefined;
  if (program.sdkMembersOf(call.expression, "server", "protocol", "transport", "registration").length > 0)
    return undefined;
  if (externals.length > 0 && externals.every((value) => /^(pure|log)$/.test(effectOf(value) ?? ""))) return undefined;
  if (OPENS.test(name)) return "state";

  const isLocal = ({ module }: { module: string }): boolean =>
    module === "global" || builtinModules.includes(module) || WORKS_ALONE.test(module);
  const isSent =
    !externals.some(isLocal) && !ts.isNewExpression(call) && /^(action|read)$/.test(effect) && isWaitedFor(call);
  if (effect === "fetch" || (isSent && call.expression.kind !== ts.SyntaxKind.ImportKeyword))
    return kindOfRemoteCall(program, call, isInFactory);
  // `seats.take()` of an unknown library may give each request what it gave each session once.
  const isOnForeign = !!methodCall(call) && effect === "action" && externals.length > 0 && !externals.some(isLocal);
  const isListed = ({ module, path }: ExternalValue): boolean => !!effectIn(NPM_OBJECTS, `${module}:${path}`);
  if (isOnForeign && !externals.some(isListed) && handlerUseOf(program, call, handlerFunctions(program)))
    return "unknown";
  const unknown = makers.filter((maker, index) => !known[index] && !isLocal(maker));
  const isKept = !ts.isExpressionStatement(outermost(call).parent);
  const isObject = ts.isNewExpression(call) || unknown.some((maker) => isCalledLater(program, maker));
  if (unknown.length === 0 || !isKept || !isObject) return undefined;
  return unknown.some(({ module, path }) => HOLDS_STATE.test(module) || HOLDS_STATE.test(path)) ? "state" : "unknown";
}

/** What a library's function gives is only data, unless it is called or has a method that no text or list has. */
function isCalledLater(program: Program, maker: ExternalValue): boolean {
  const isOfResult = ({ module, path }: ExternalValue): boolean =>
    module === maker.module && path.startsWith(`${maker.path}()`);
  return program.calls.some(
    (call) => program.externalsOf(call.expression).some(isOfResult) && kindOfCall(program, call) !== "pure",
  );
}

function isWaitedFor(call: CallNode): boolean {
  const { parent } = outermost(call);
  return isAwaited(call) || (isAccess(parent) && memberName(parent) === "then");
}

/** One that checks the caller must be repeated for each request. A login, or a download for all callers, must not. */
function kindOfRemoteCall(program: Program, call: CallNode, isInFactory: boolean): PerSession["kind"] {
  const [target] = call.arguments ?? [];
  const words = [
    call.expression,
    ...(target ? [program.resolve(target)] : []),
    ts.findAncestor(call, isFunctionNode)?.name,
  ];
  if (words.some((word) => word && SIGNS_IN.test(word.getText()))) return "state";
  const isFetch =
    program.externalsOf(call.expression).some(({ module }) => /^(axios|got|ky)$/.test(module)) ||
    kindOfCall(program, call) === "fetch";
  if (!isFetch) return "unknown";
  const isRead =
    methodCall(call)?.name === "get" ||
    (!/^(post|put|patch)$/.test(methodCall(call)?.name ?? "") && onlyReads(program, call, undefined));
  return tellsOfCaller(program, call, isFunctionNode) && (isRead || !isInFactory) ? "unknown" : "state";
}
