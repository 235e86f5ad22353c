import { type CallEffect, effectIn } from "../../../spec/effects/effect.ts";
import { ADDS_REQUEST_LOG, NPM_CALLS, STARTS_SPAN } from "../../../spec/effects/npm.ts";
import type { Program } from "../../program/program.ts";
import { bindingOf } from "../../program/scopes.ts";
import { HELPER_MODULE, isSdkModule } from "../../program/sdk-roles.ts";
import {
  type CallNode,
  enclosingFunction,
  type FunctionNode,
  isAccess,
  isFunctionNode,
  memberName,
  methodCall,
  outermost,
  unwrap,
} from "../../program/syntax.ts";
import { ts } from "../../program/ts.ts";
import { extendPath, type ExternalValue } from "../../program/values.ts";
import { callTaking, isWithin } from "../../program/reach.ts";
import { perProgram } from "../../program/remembered.ts";
import { isPartOfRequest } from "../caller.ts";
import { LOG_MESSAGE, messageAt, QUESTIONS } from "../messages.ts";

const SDK_READ =
  /(^|\.)(get\w+|isConnected|throwIfAborted|requestState|ping|_oninitialize)$|^(requestInfo|http|authInfo|signal)\./;

const PROMISE_METHOD = /^(then|catch|finally|bind)$/;
/** With an argument, these send a reply. */
const READS_BODY = /^(json|text|arrayBuffer|blob|clone)$/;
const VALUE_METHODS: ReadonlySet<string> = new Set(
  [String, Array, Number, RegExp, Date, Map, Set, Object].flatMap(({ prototype }) =>
    Object.getOwnPropertyNames(prototype),
  ),
);

/** A call that no table knows is an "action", whatever it is called. */
export function kindOfLibraryCall(program: Program, call: CallNode): CallEffect {
  // Of a long chain, the library and the last step are still known.
  const externals = program
    .externalsOf(call.expression)
    .map((value) => (value.path === "*" ? { ...value, path: `*.${methodCall(call)?.name}` } : value));
  const members = program.sdkMembersOf(call.expression, "server", "protocol", "context", "registration", "transport");
  if (members.length > 0 && ts.isCallExpression(call)) {
    const method = messageAt(program, call)?.method ?? "";
    if (method === LOG_MESSAGE || method === "notifications/progress") return "log";
    if (QUESTIONS.has(method) || members.every(({ path }) => SDK_READ.test(path))) return "read";
    if (members.some(({ path }) => !path.includes("()"))) return "action";
  }
  if (externals.some(isLog) || choosesLevel(program, call) || isOnGivenLog(program, call)) return "log";
  if (externals.some(isFetch)) return "fetch";
  if (externals.some((value) => effectOf(value) === "action")) {
    return isBoundedTimer(call) ? "pure" : "action";
  }
  if (ts.isNewExpression(call) || call.expression.kind === ts.SyntaxKind.SuperKeyword) return "pure";
  if ((externals.length > 0 && externals.every(isPure)) || isSettler(call.expression)) return "pure";
  const isRead = externals.length > 0 && externals.every((value) => isPure(value) || effectOf(value) === "read");
  if (isRead || isSelect(program, call)) return "read";
  return isMethodOfValue(program, call) ? "pure" : "action";
}

/** A method that texts, lists or promises have. On what a library gave, only the way of calling it can tell. */
export function isMethodOfValue(program: Program, call: CallNode): boolean {
  const name = methodCall(call)?.name ?? "";
  const isOfPromise = PROMISE_METHOD.test(name) || (READS_BODY.test(name) && !call.arguments?.length);
  if (!isOfPromise && !VALUE_METHODS.has(name)) return false;
  const foreign = program.externalsOf(call.expression).filter((value) => !isPure(value));
  // What is imported is the library itself, and no value that it has returned.
  if (foreign.some(({ path }) => !/\(\)|\*/.test(path))) return false;
  if (isOfPromise) return true;
  // `await page.fill(...)` and `redis.set(...)` are not the methods of an array or a map.
  const isForValue =
    !ts.isExpressionStatement(outermost(call).parent) && !/^(set\w*|add|delete|clear|push|exec)$/.test(name);
  return !isAwaited(call) && (foreign.length === 0 || isForValue);
}

/** `rows.map(...)` on what an unknown library gave. That it is a list is a guess, on which no code may be left out. */
export function isPureByGuess(program: Program, call: CallNode): boolean {
  const isUnknown = (value: ExternalValue): boolean => effectOf(value) === undefined;
  return program.externalsOf(call.expression).some(isUnknown) && kindOfLibraryCall(program, call) === "pure";
}

/** A call of the project's code that may as well be one of a library, as in `(custom ?? library.check)(key)`. */
export function mayRunLibrary(program: Program, call: CallNode): boolean {
  const isUnknown = (value: ExternalValue): boolean => !isPure(value) && !isLog(value);
  return program.functionsOf(call.expression).length > 0 && program.externalsOf(call.expression).some(isUnknown);
}

/** A call on the span that a tracer gives its callback, or on the `log` that a library puts on each request. */
function isOnGivenLog(program: Program, call: CallNode): boolean {
  const { receiver } = methodCall(call) ?? {};
  if (!receiver || program.valuesOf(receiver).length > 0) return false;
  const node = unwrap(receiver);
  if (isAccess(node))
    return (
      memberName(node) === "log" &&
      addsRequestLog(program) &&
      isPartOfRequest(program, { node }) &&
      !program.assignments.some(({ left }) => memberName(left) === "log")
    );
  const declaration = bindingOf(node)?.declaration;
  const callback = declaration && ts.isParameter(declaration) ? enclosingFunction(declaration) : undefined;
  const taker = callback && callTaking(callback);
  return (
    taker !== undefined &&
    program.externalsOf(taker.expression).some(({ module, path }) => STARTS_SPAN.test(`${module}:${path}`))
  );
}

const addsRequestLog = perProgram((program) =>
  program.calls.some(({ expression }) =>
    program.externalsOf(expression).some(({ module }) => ADDS_REQUEST_LOG.test(module)),
  ),
);

/** `logger[level](line)`, on the console or a known logger. */
export function choosesLevel(program: Program, { expression }: CallNode): boolean {
  const callee = unwrap(expression);
  const loggers = ts.isElementAccessExpression(callee) ? program.externalsOf(callee.expression) : [];
  return loggers.length > 0 && loggers.every((logger) => isLog({ ...logger, path: extendPath(logger.path, "info") }));
}

/** A tag such as `sql` or `$` runs what it is given. */
export function isActingTemplate(program: Program, node: ts.Node): boolean {
  if (!ts.isTaggedTemplateExpression(node)) return false;
  const tags = program.valuesOf(node.tag);
  const makesText = tags.length > 0 && tags.every((tag) => tag.kind === "external" && isPure(tag));
  return !makesText && !onlySelects(node.template.getText().slice(1));
}

export function effectOf({ module, path }: ExternalValue): CallEffect | undefined {
  // An earlier step may have wrapped a context, a schema or an error.
  if (module === HELPER_MODULE) return path.startsWith("changeBus.") ? undefined : "pure";
  return isSdkModule(module) ? "pure" : effectIn(NPM_CALLS, `${module}:${path}`);
}

const isLog = (value: ExternalValue): boolean => effectOf(value) === "log";
const isFetch = (value: ExternalValue): boolean => effectOf(value) === "fetch";
const isPure = (value: ExternalValue): boolean => effectOf(value) === "pure";

export function isAwaited(expression: ts.Expression): boolean {
  const { parent } = outermost(expression);
  return ts.isAwaitExpression(parent) || ts.isYieldExpression(parent);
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
