import { type CallEffect, effectIn } from "../../../spec/effects/effect.ts";
import { NPM_CALLS } from "../../../spec/effects/npm.ts";
import type { Program } from "../../program/program.ts";
import { bindingOf } from "../../program/scopes.ts";
import { HELPER_MODULE, isSdkModule } from "../../program/sdk-roles.ts";
import {
  type CallNode,
  enclosingFunction,
  type FunctionNode,
  isAccess,
  isFunctionNode,
  methodCall,
  outermost,
  unwrap,
} from "../../program/syntax.ts";
import { ts } from "../../program/ts.ts";
import { extendPath, type ExternalValue } from "../../program/values.ts";
import { callTaking, isWithin } from "../../program/reach.ts";
import { LOG_MESSAGE, messageAt, QUESTIONS } from "../messages.ts";

/** What a call does. "own" runs the project's code, and an "action" is foreign code that is not known to be harmless. */
export type CallKind = "own" | "log" | "pure" | "read" | "fetch" | "action";

const SDK_READ =
  /(^|\.)(get\w+|isConnected|throwIfAborted|requestState|ping|_oninitialize)$|^(requestInfo|http|authInfo|signal)\./;

// With no types to go by, a method of an unknown object is judged by the conventions of its name.
const LOG_METHOD =
  /^(log|trace|debug|verbose|info|notice|warn|warning|error|fatal|setAttributes?|addEvent|recordException)$/;
const READ_METHOD =
  /^(get|list|find|read|fetch|search|lookup|describe|retrieve|count|head|has|is|exists|stat|lstat|realpath|readdir|readlink|access|parse|safeParse|validate|format|to|stringify|serialize|encode|decode|escape|render|convert|normalize|compare|acquireToken)([A-Z_]|$)/;
const TEXT_TAG =
  /^(String\.raw|chalk\b.*|dedent|outdent|stripIndents?|oneLine|html|css|md|markdown|xml|gql|graphql|t)$/;
const QUERY_STEP = /^(collection|doc|table|select|from|where|orderBy|limit|skip|eq|single|lean)$/;
const ALSO_WRITES = /(And|Or)[A-Z]|Next|Lock/;
const PROMISE_METHOD = /^(then|catch|finally|json|text|arrayBuffer|blob|clone|bind)$/;
const VALUE_METHODS: ReadonlySet<string> = new Set(
  [String, Array, Number, RegExp, Map, Set, Object].flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype)),
);

export function kindOfCall(program: Program, call: CallNode): CallKind {
  const callees = program.calleesOf(call);
  if (callees.length === 0) return kindOfForeignCall(program, call);
  // A logger of the project's own may well append to a file or a buffer.
  if (LOG_METHOD.test(methodCall(call)?.name ?? "")) return "log";
  return program.externalsOf(call.expression).some(isFetch) ? "fetch" : "own";
}

function kindOfForeignCall(program: Program, call: CallNode): CallKind {
  const externals = program.externalsOf(call.expression);
  const name = methodCall(call)?.name ?? externals[0]?.path.split(".").at(-1) ?? "";
  const members = program.sdkMembersOf(call.expression, "server", "protocol", "context", "registration", "transport");
  if (members.length > 0 && ts.isCallExpression(call)) {
    const method = messageAt(program, call)?.method ?? "";
    if (method === LOG_MESSAGE || method === "notifications/progress") return "log";
    if (QUESTIONS.has(method) || members.every(({ path }) => SDK_READ.test(path))) return "read";
    if (members.some(({ path }) => !path.includes("()"))) return "action";
  }
  if (externals.some(isLog) || choosesLevel(program, call)) return "log";
  if (externals.some(isFetch)) return "fetch";
  if (externals.some((value) => effectOf(value) === "action")) {
    return isBoundedTimer(call) ? "pure" : "action";
  }
  if (ts.isNewExpression(call) || call.expression.kind === ts.SyntaxKind.SuperKeyword) return "pure";
  if ((externals.length > 0 && externals.every(isPure)) || settlesOwnPromise(call)) return "pure";
  if (LOG_METHOD.test(name)) return "log";
  // `await page.fill(...)` and `await redis.set(...)` are not the methods of an array or a map.
  const isLocal =
    !isAwaited(call) &&
    (name === "get" || !/^(set|add|delete|clear|push|exec)$/.test(name) || isPlainData(program, call));
  if (PROMISE_METHOD.test(name) || (VALUE_METHODS.has(name) && isLocal)) return "pure";
  if (QUERY_STEP.test(name) && isInChain(call)) return "read";
  return (READ_METHOD.test(name) && !ALSO_WRITES.test(name)) || isSelect(program, call) ? "read" : "action";
}

/** `logger[level](line)`, on the console or a known logger. */
function choosesLevel(program: Program, { expression }: CallNode): boolean {
  const callee = unwrap(expression);
  const loggers = ts.isElementAccessExpression(callee) ? program.externalsOf(callee.expression) : [];
  return loggers.length > 0 && loggers.every((logger) => isLog({ ...logger, path: extendPath(logger.path, "info") }));
}

/** A tag such as `sql` or `$` runs what it is given. */
export function isActingTemplate(node: ts.Node): boolean {
  if (!ts.isTaggedTemplateExpression(node)) return false;
  return !TEXT_TAG.test(node.tag.getText()) && !onlySelects(node.template.getText().slice(1));
}

/** A step of `db.collection("a").find()`. If the chain writes, another of its steps says so. */
function isInChain(call: CallNode): boolean {
  const receiver = methodCall(call)?.receiver;
  return isAccess(outermost(call).parent) || (receiver !== undefined && ts.isCallExpression(receiver));
}

export function effectOf({ module, path }: ExternalValue): CallEffect | undefined {
  // An earlier step may have wrapped a context, a schema or an error.
  if (module === HELPER_MODULE) return path.startsWith("changeBus.") ? undefined : "pure";
  return isSdkModule(module) ? "pure" : effectIn(NPM_CALLS, `${module}:${path}`);
}

const isLog = (value: ExternalValue): boolean => effectOf(value) === "log";
const isFetch = (value: ExternalValue): boolean => effectOf(value) === "fetch";
const isPure = (value: ExternalValue): boolean => effectOf(value) === "pure";

/** Whether what a call does inside may matter. Whatever the project's logger does, it is a log. */
export function isWorthFollowing(program: Program, call: CallNode): boolean {
  return program.calleesOf(call).length === 0 || kindOfCall(program, call) !== "log";
}

export function isAwaited(expression: ts.Expression): boolean {
  const { parent } = outermost(expression);
  return ts.isAwaitExpression(parent) || ts.isYieldExpression(parent);
}

/** A receiver that no package made. */
function isPlainData(program: Program, call: CallNode): boolean {
  return program.externalsOf(call.expression).every(isPure);
}

/** A sleep, or a deadline that only aborts or rejects. */
function isBoundedTimer(call: CallNode): boolean {
  const callback = call.arguments?.[0] && unwrap(call.arguments[0]);
  if (!callback || !call.expression.getText().endsWith("setTimeout")) return false;
  if (!isFunctionNode(callback)) return isSettler(callback);
  const [only, ...others] = ts.isBlock(callback.body) ? callback.body.statements : [callback.body];
  const action = only && ts.isExpressionStatement(only) ? only.expression : only;
  if (!action || others.length > 0 || !ts.isCallExpression(action)) return false;
  return methodCall(action)?.name === "abort" || isSettler(action.expression);
}

function settlesOwnPromise(call: CallNode): boolean {
  return isSettler(call.expression) || methodCall(call)?.name === "abort";
}

/** `resolveReady()` or `clearTimeout(deadline)`, on something that was made outside some functions and waits for this. */
export function signalsOutside(program: Program, call: CallNode, functions: ReadonlySet<FunctionNode>): boolean {
  const isOutside = (node: ts.Expression | undefined): boolean => {
    const declaration = node && bindingOf(unwrap(node))?.declaration;
    return node !== undefined && !(declaration && isWithin(declaration, functions));
  };
  if (isSettler(call.expression)) return isOutside(call.expression);
  if (methodCall(call)?.name === "abort") return isOutside(methodCall(call)?.receiver);
  const clearsTimer = program.externalsOf(call.expression).some(({ path }) => /^clear(Timeout|Interval)$/.test(path));
  return clearsTimer && isOutside(call.arguments?.[0]);
}

/** The `resolve` or `reject` of `new Promise`. */
export function isSettler(node: ts.Node): boolean {
  const declaration = bindingOf(node)?.declaration;
  const executor = declaration && ts.isParameter(declaration) ? enclosingFunction(declaration) : undefined;
  const promise = executor && callTaking(executor);
  return promise !== undefined && ts.isNewExpression(promise) && promise.expression.getText() === "Promise";
}

/** `db.query("SELECT ...")`, and `db.prepare("SELECT ...").all()`. */
function isSelect(program: Program, call: CallNode): boolean {
  const receiver = methodCall(call)?.receiver;
  if (receiver && ts.isCallExpression(receiver) && isSelect(program, receiver)) return true;
  const query = call.arguments?.[0] && program.resolve(call.arguments[0]);
  const text = query && ts.isTemplateExpression(query) ? query.head.text : query && program.constantOf(query);
  return typeof text === "string" && onlySelects(text);
}

function onlySelects(query: string): boolean {
  return /^\s*select\s/i.test(query) && !/\b(into|for update)\b|;\s*[^\s`]/i.test(query);
}
