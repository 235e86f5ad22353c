import type { Refusal } from "../../core/refusal.ts";
import { optionMember } from "../model/options.ts";
import { callsIn, isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { type CallNode, descendants, ownDescendants, returnedExpressions, unwrap } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { isSettler } from "../model/effects/library-calls.ts";
import { type Effect, effectsOf, runOf } from "../model/effects/effects.ts";
import { obstacleToReplay } from "../proofs/replay.ts";
import { usesOf } from "../model/effects/mentions.ts";
import { homesOf } from "../model/effects/writes.ts";
import { isKeptFromModern } from "../model/era-guards.ts";
import { type Adapter, EVERYWHERE, type Feature, refusalAt } from "./feature.ts";
import { CHANGE_NOTICES, type Message, QUESTIONS, ROOTS_CHANGED } from "../model/messages.ts";
import { isWithin, reachOf } from "../program/reach.ts";
import { CALLS, type Handler, HOOKS, routesOf, type Survey } from "../model/survey.ts";

const NEVER_RUNS: Readonly<Record<string, string>> = {
  initialize: "2026-07-28 clients send no `initialize`, so this handler never runs for them.",
  [ROOTS_CHANGED]: "2026-07-28 clients do not announce a change of roots, so this handler never runs for them.",
};

/** What runs at the handshake, or when roots change. Its body decides whether that matters. */
export function findHooks(survey: Survey): Feature[] {
  const hooks = survey.handlers.filter(
    ({ method, node }) => HOOKS.has(method) && !isKeptFromModern(survey.program, node),
  );
  return hooks.map((hook) => {
    const { node, method = "", servers } = hook;
    const message = NEVER_RUNS[method] ?? "2026-07-28 clients send no handshake, so this hook never runs for them.";
    const rule = method === ROOTS_CHANGED ? "removed-method" : "initialize-handler";
    return { rule, node, servers, message, needsSession: true, breaks: EVERYWHERE, ...judge(survey, hook) };
  });
}

function judge(survey: Survey, hook: Handler): Partial<Feature> {
  const { program } = survey;
  const run = runOf(program, hook.reach, "counted");
  const effects = effectsOf(
    run,
    hook.functions.map(({ body }) => body),
  );
  const questions = survey.messages.filter(({ call, method }) => QUESTIONS.has(method) && isWithin(call, hook.reach));
  const refusal = obstacleOf(survey, hook, effects, questions);
  if (refusal) return { refusal };
  // A modern client lists afresh, and needs no word that a list has changed.
  const isNotice = ({ node }: Effect): boolean =>
    survey.messages.some(({ call, method }) => call === node && CHANGE_NOTICES.has(method));
  if (effects.every(isNotice) && questions.length === 0 && !rejectsClients(hook) && !settlesPromise(hook)) {
    return { breaks: [], otherwise: "note", isLegacyOnly: true, needsSession: false };
  }

  const concernsRoots = questions.length > 0 || hook.method === ROOTS_CHANGED;
  const adapter: Adapter = hook.method === "initialize" ? "runInitializeOnFirstRequest" : "runHookOnFirstRequest";
  const adapters: Adapter[] = concernsRoots ? ["askInRounds", "refreshRootsOnCalls"] : [adapter];
  const overHttp = httpObstacleOf(survey, hook, effects, concernsRoots);
  return {
    remedy: { adapters, awaits: lastCallsOf(hook, questions, program) },
    refusal: overHttp,
    refusedOn: ["http"],
  };
}

const refuse = (node: ts.Node, detail: string): Refusal => refusalAt("handshake-hook", node, detail);

/** Why the hook cannot run before a request instead, on any transport. */
function obstacleOf(
  survey: Survey,
  hook: Handler,
  effects: readonly Effect[],
  questions: readonly Message[],
): Refusal | undefined {
  const { program } = survey;
  const [firstWork] = [...effects.map(({ node }) => node), ...questions.map(({ call }) => call)];
  if (hook.functions.length === 0)
    return isUnset(hook) || settlesPromise(hook)
      ? undefined
      : refuse(hook.node, "The hook's code is not in this package.");
  if (hook.method === "initialize") {
    const instructions = hook.functions
      .flatMap(returnedExpressions)
      .flatMap((result) => optionMember(program, result, "instructions") ?? []);
    if (instructions[0])
      return refuse(
        instructions[0],
        "Modern clients get only the instructions that the server's constructor is given.",
      );
    const delegation = [...hook.reach]
      .flatMap(callsIn)
      .find((call) => program.sdkMembersOf(call.expression, "protocol").some(({ path }) => path.startsWith("_")));
    if (delegation && (firstWork || rejectsClients(hook)))
      return refuse(delegation, "The handler does its own work around the SDK's private handshake.");
  }
  if (!firstWork) return undefined;
  const endless = [...hook.reach].flatMap(({ body }) => descendants(body, isEndlessWait))[0];
  if (endless) return refuse(endless, "The hook may never finish, and the first request would wait for it.");
  if (questions.length === 0 && hook.method !== ROOTS_CHANGED) return undefined;

  return obstacleToWaiting(survey, hook, firstWork, questions) ?? listOfRoots(survey, effects);
}

/** Why the hook cannot wait for the roots of a modern client. */
function obstacleToWaiting(
  survey: Survey,
  hook: Handler,
  firstWork: ts.Node,
  questions: readonly Message[],
): Refusal | undefined {
  const { program } = survey;
  if (hook.method === ROOTS_CHANGED && !hook.registration)
    return refuse(hook.node, "Pass this to `setNotificationHandler`, which `apply` can run for modern clients.");
  const other = questions.find(({ method }) => method !== "roots/list" || hook.method === "initialize");
  if (other) return refuse(other.call, "Modern clients can be asked only in answer to a call.");
  if (hook.method === "notifications/initialized")
    return refuse(firstWork, "Assign this function to `oninitialized`, which `apply` can let wait for roots.");
  const rival = survey.handlers.find(
    ({ method, node, servers }) =>
      method === "oninitialized" &&
      method === hook.method &&
      node !== hook.node &&
      servers.some((site) => hook.servers.includes(site)),
  );
  if (rival && !isUnset(rival))
    return refuse(rival.node, "The server has a second hook, and only one can wait for roots. Join the two.");
  const replayed = runOf(program, hook.reach);
  const awaited = new Set(lastCallsOf(hook, questions, program));
  const obstacle = questions.flatMap(({ call }) => obstacleToReplay(replayed, hook.functions, call, awaited) ?? [])[0];
  return obstacle && refuse(obstacle.node, obstacle.detail);
}

/** Roots arrive with the first call, so nothing that a client may list before then can depend on them. */
function listOfRoots(survey: Survey, effects: readonly Effect[]): Refusal | undefined {
  const { program } = survey;
  const lookups = survey.handlers.filter(({ method }) => /\/(list|complete)$/.test(method ?? "") && !CALLS.has(method));
  const early = effects.flatMap(({ node, write }) => {
    if (write)
      return usesOf(
        program,
        write,
        lookups.flatMap(({ reach }) => [...reach]),
      );
    return ts.isCallExpression(node) && program.sdkMembersOf(node.expression, "server", "registration").length > 0
      ? node
      : [];
  });
  return early[0] && refuse(early[0], "A list depends on the client's roots, and a list request cannot ask for them.");
}

/** Over HTTP the hook would run for every request, while other callers are being served. */
function httpObstacleOf(
  survey: Survey,
  hook: Handler,
  effects: readonly Effect[],
  concernsRoots: boolean,
): Refusal | undefined {
  const routes = routesOf(survey, hook.servers);
  const isPerServer = (home: ts.Node): boolean =>
    routes.every(({ perRequest, serverLifetime }) => serverLifetime !== "process" && isWithin(home, perRequest));
  for (const { node, write } of effects) {
    if (write && homesOf(survey.program, write).every(isPerServer)) continue;
    if (write && concernsRoots)
      return refusalAt("handshake-hook", node, "All callers share this, so one client's roots would apply to another.");
    const isAssignment = ts.isBinaryExpression(node) && /^(\?\?|\|\|)?=$/.test(node.operatorToken.getText());
    if (!write || !isAssignment)
      return refusalAt("handshake-hook", node, "Over HTTP this would be done again for every request.");
  }
  return undefined;
}

/** An `initialize` handler that throws is a guard. */
function rejectsClients({ method, reach }: Handler): boolean {
  const isRejection = (node: ts.Node): node is ts.ThrowStatement =>
    ts.isThrowStatement(node) && !ts.findAncestor(node, ts.isCatchClause);
  return method === "initialize" && [...reach].some(({ body }) => descendants(body, isRejection).length > 0);
}

/** `new Promise((resolve) => (server.oninitialized = resolve))` */
function settlesPromise({ node }: Handler): boolean {
  return ts.isBinaryExpression(node) && isSettler(unwrap(node.right));
}

function isUnset({ node }: Handler): boolean {
  return ts.isBinaryExpression(node) && /^(undefined|null)$/.test(node.right.getText());
}

function isEndlessWait(node: ts.Node): node is ts.IterationStatement {
  const isEndless =
    (ts.isWhileStatement(node) && node.expression.kind === ts.SyntaxKind.TrueKeyword) ||
    (ts.isForStatement(node) && !node.condition);
  const exits = (part: ts.Node): part is ts.Statement => ts.isBreakStatement(part) || ts.isReturnStatement(part);
  return isEndless && descendants(node, exits).length === 0;
}

/** `oninitialized = () => { loadRoots(); }`: a call that leads to a question, is left to run, and could be awaited instead. */
function lastCallsOf({ functions }: Handler, questions: readonly Message[], program: Program): ts.Expression[] {
  const leadsToQuestion = (call: CallNode): boolean => {
    const reach = reachOf(program, program.calleesOf(call));
    return questions.some((question) => question.call === call || isWithin(question.call, reach));
  };
  const lastOf = (statement: ts.Statement | undefined): ts.Expression[] => {
    if (!statement) return [];
    if (ts.isBlock(statement)) return lastOf(statement.statements.at(-1));
    if (ts.isIfStatement(statement)) return [...lastOf(statement.thenStatement), ...lastOf(statement.elseStatement)];
    return ts.isExpressionStatement(statement) ? [statement.expression] : [];
  };
  return functions
    .filter((hook) => !hook.type && !hook.asteriskToken && !ts.isMethodDeclaration(hook))
    .flatMap(({ body }) => (ts.isBlock(body) ? lastOf(body) : ts.isVoidExpression(body) ? [body] : []))
    .filter(
      (last) =>
        (ts.isVoidExpression(last) || ts.isCallExpression(last)) && ownDescendants(last, isCall).some(leadsToQuestion),
    );
}
