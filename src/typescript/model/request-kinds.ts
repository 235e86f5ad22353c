import { OLD_VERSION, REVISION, VERSION_HEADER } from "../../spec/revision.ts";
import { isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { dependsOn } from "../program/reach.ts";
import { bindingOf, writesOf } from "../program/scopes.ts";
import {
  type CallNode,
  descendants,
  enclosingFunction,
  isAccess,
  isAssignment,
  isFunctionNode,
  memberName,
  methodCall,
  returnedExpressions,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { tellsOfCaller } from "./caller.ts";
import { kindOfCall } from "./effects/call-kinds.ts";
import { meaningOf } from "./meaning.ts";
import { type Known, type Oracle, RequestPath } from "./request-path.ts";
import { headerNameAt, isHeaderRead, listOf } from "./session-code.ts";
import { lookupShapeOf, type SessionValues } from "./session-values.ts";

// What is known of the requests that a route may get. Only proofs use these paths: no code is folded by them.

const VERB = /^(GET|POST|DELETE|OPTIONS|HEAD|PUT|PATCH)$/;
export const CALL = "tools/call";
const LENGTH_OF_ID = 36;
const TESTS_AND_LOOKUPS: ReadonlySet<ts.SyntaxKind> = new Set([
  ts.SyntaxKind.BinaryExpression,
  ts.SyntaxKind.CallExpression,
  ts.SyntaxKind.CaseClause,
  ts.SyntaxKind.ElementAccessExpression,
]);

const isOnlyOf2025 = (method: string): boolean => /^(initialize|notifications\/initialized)$/.test(method);

/** A 2026-07-28 request, with any method unless one is given. */
export function modernOracle(program: Program, sessions: SessionValues, method?: string): Oracle {
  const equals = (subject: ts.Expression, text: string): boolean | undefined => {
    if (isVersion(program, subject)) return text === REVISION;
    if (method && isOfMethod(program, subject, text)) return text === method;
    return isOnlyOf2025(text) ? false : hasVerb(program, subject, text, "POST");
  };
  const valueOf = (node: ts.Expression): Known => {
    const lookup = sessions.lookupAt(node);
    if (lookup && sessions.isDirectory(lookup.store) && !isMinted(program, sessions, lookup.key))
      return lookup.isTest ? false : "absent";
    if (sessions.isIdOfTransport(node)) return "absent";
    if (headerNameAt(program, node) === VERSION_HEADER) return "present";
    if (isReadOfKey(sessions, node) || (method && findsRuleOfHandshake(program, node))) return "absent";
    return searchesForHandshake(program, node) ? false : undefined;
  };
  return withTests(program, { valueOf, equals });
}

/** The `initialize` of a 2025 client, or with another verb whatever takes its path once the sessions are gone. */
export function handshakePath(program: Program, sessions: SessionValues, verb = "POST"): RequestPath {
  const valueOf = (node: ts.Expression): Known => {
    const lookup = sessions.lookupAt(node);
    const isMiss = lookup && sessions.isDirectory(lookup.store) && !isMinted(program, sessions, lookup.key);
    if (isReadOfKey(sessions, node)) return "absent";
    if (isMiss) return !lookup.isTest && "absent";
    if (findsRuleOfHandshake(program, node)) return "present";
    return headerNameAt(program, node) === VERSION_HEADER ? "absent" : searchesForHandshake(program, node) || undefined;
  };
  const equals = (subject: ts.Expression, text: string): boolean | undefined =>
    isOnlyOf2025(text) || isOfMethod(program, subject, text)
      ? text === "initialize"
      : hasVerb(program, subject, text, verb);
  return new RequestPath(program, {
    isInitialize: true,
    isModern: false,
    oracle: withTests(program, { valueOf, equals }),
  });
}

interface LaterRequest {
  /** Whether it comes in a session, which its client owns and which has not expired. */
  readonly hasId: boolean;
  readonly verb?: string;
  /** By default, one that modern clients send too. */
  readonly method?: "notifications/initialized";
}

/** A request of a 2025 client after its handshake. */
export function sessionPath(program: Program, sessions: SessionValues, request: LaterRequest): RequestPath {
  const { hasId, verb = "POST", method } = request;
  const valueOf = (node: ts.Expression, path: RequestPath): Known => {
    if (headerNameAt(program, node) === VERSION_HEADER) return "present";
    // It has agreed on a version that the server accepts.
    if (
      ts.isCallExpression(node) &&
      /^(includes|has)$/.test(methodCall(node)?.name ?? "") &&
      isVersion(program, node.arguments[0])
    )
      return true;
    if (searchesForHandshake(program, node)) return method === undefined ? false : undefined;
    if (!hasId) return undefined;
    const isPresent = (part: ts.Expression): boolean => path.valueOf(part) === "present";
    const lookup = sessions.lookupAt(node);
    if (lookup && sessions.findsEverySession(lookup)) return lookup.isTest || "present";
    if (isHeaderRead(program, node) || sessions.isIdOfTransport(node) || sessions.isKey(node)) return "present";
    if (isAccess(node)) {
      const isPart = program.sdkValuesOf(node, "transport", "server", "protocol", "session-id").length > 0;
      const isFirstOfIds = memberName(node) === "0" && sessions.isId(node.expression);
      return (isPart || isFirstOfIds) && isPresent(node.expression) ? "present" : undefined;
    }
    if (ts.isIdentifier(node))
      return isDestructuredSession(program, sessions, node) || isOnlyTransport(sessions, node) ? "present" : undefined;
    if (ts.isCallExpression(node)) return callInSession(program, sessions, node, isPresent);
    return ts.isBinaryExpression(node) ? testInSession(program, sessions, node, path) : undefined;
  };
  const equals = (subject: ts.Expression, text: string, path: RequestPath): boolean | undefined => {
    const node = unwrap(subject);
    if (isOnlyOf2025(text)) return text === method;
    if (isVersion(program, subject)) return OLD_VERSION.test(text);
    if (
      ts.isTypeOfExpression(node) &&
      path.valueOf(node.expression) === "present" &&
      sessions.isIdOrKey(node.expression)
    )
      return text === "string";
    return text === "" && path.valueOf(node) === "present" ? false : hasVerb(program, subject, text, verb);
  };
  return new RequestPath(program, {
    isInitialize: false,
    isModern: false,
    oracle: withTests(program, { valueOf, equals }),
  });
}

/** Adds what follows from `equals`: comparisons and searches in a list. Plain `true` and `false` count too. */
function withTests(program: Program, { valueOf, equals }: Oracle): Oracle {
  const testOf = (node: ts.Expression, path: RequestPath): boolean | undefined => {
    const compare = (subject: ts.Expression, other: ts.Node): boolean | undefined => {
      const text = program.constantOf(other);
      return typeof text === "string" ? equals(subject, text, path) : undefined;
    };
    if (node.kind === ts.SyntaxKind.TrueKeyword || node.kind === ts.SyntaxKind.FalseKeyword)
      return node.kind === ts.SyntaxKind.TrueKeyword;
    if (ts.isBinaryExpression(node) && /^[!=]==?$/.test(node.operatorToken.getText())) {
      const isEqual = compare(node.left, node.right) ?? compare(node.right, node.left);
      return isEqual === undefined ? undefined : isEqual === node.operatorToken.getText().startsWith("=");
    }
    const [ofEach, ...others] = ts.isCallExpression(node) ? testOfEachMessage(node) : [];
    if (ofEach && others.length === 0) return path.truthOf(ofEach);
    const method = ts.isCallExpression(node) ? methodCall(node) : undefined;
    const subject = method && /^(includes|has)$/.test(method.name) && (node as ts.CallExpression).arguments[0];
    const answers = subject ? listOf(program, method.receiver)?.elements.map((item) => compare(subject, item)) : [];
    if (!answers?.length) return undefined;
    return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
  };
  return { equals, valueOf: (node, path) => valueOf(node, path) ?? testOf(node, path) };
}

/** What the callback of `[body].flat().every(...)` gives. A request has one message, so that is the answer. */
export function testOfEachMessage(call: CallNode): ts.Expression[] {
  const [callback] = /^(some|every)$/.test(methodCall(call)?.name ?? "") ? (call.arguments ?? []) : [];
  const readsMethod = (part: ts.Node): part is ts.Node => isAccess(part) && memberName(part) === "method";
  return callback && isFunctionNode(callback) && descendants(callback, readsMethod).length > 0
    ? returnedExpressions(callback)
    : [];
}

/** Whether a request's HTTP method is some text. Undefined if the comparison is about something else. */
function hasVerb(program: Program, subject: ts.Expression, text: string, verb: string): boolean | undefined {
  const isMethod = (part: ts.Node): boolean => memberName(bindingOf(part)?.declaration ?? part) === "method";
  const isOfMessage = (part: ts.Node): boolean => isAccess(part) && memberName(part) === "body";
  const isVerb = VERB.test(text) && dependsOn(program.resolve(subject), isMethod) && !dependsOn(subject, isOfMessage);
  return isVerb ? text === verb : undefined;
}

/** Whether a node may be part of a test for the handshake, or for another method that only 2025 clients send. */
export function namesHandshake(program: Program, node: ts.Node): boolean {
  if (!TESTS_AND_LOOKUPS.has(node.kind)) return false;
  const isSearch = ts.isCallExpression(node) && /^(includes|has)$/.test(methodCall(node)?.name ?? "");
  const list = isSearch ? listOf(program, methodCall(node)?.receiver ?? node) : undefined;
  const compared = ts.isCaseClause(node)
    ? [node.expression]
    : ts.isBinaryExpression(node)
      ? [node.left, node.right]
      : [];
  const texts = [...(list?.elements ?? compared)].map((part) => String(program.constantOf(part)));
  return texts.some(isOnlyOf2025) || searchesForHandshake(program, node) || findsRuleOfHandshake(program, node);
}

/** `RULES[body.method]`, in a table that asks something of `initialize` and not the same of a call. */
function findsRuleOfHandshake(program: Program, node: ts.Node): boolean {
  const lookup = lookupShapeOf(program, node);
  if (!lookup || !isOfMethod(program, lookup.key, CALL)) return false;
  const table = program.resolve(lookup.store);
  const ruleFor = (method: string): ts.Node | undefined => {
    const pairs = ts.isNewExpression(table) ? descendants(table, ts.isArrayLiteralExpression) : [];
    const pair = pairs.find(({ elements: [key] }) => key && program.constantOf(key) === method);
    const member = ts.isObjectLiteralExpression(table) && table.properties.find((one) => memberName(one) === method);
    return member ? (ts.isPropertyAssignment(member) ? member.initializer : member) : pair?.elements[1];
  };
  const [rule, ruleForCall] = [ruleFor("initialize"), ruleFor(CALL)];
  const asksNothing = !rule || /^(\[\]|null|undefined|false|""|''|\(\) => true)$/.test(rule.getText());
  return !asksNothing && (!ruleForCall || meaningOf(program, rule) !== meaningOf(program, ruleForCall));
}

/** `method.startsWith("init")` or `/initialize/.test(text)`. */
function searchesForHandshake(program: Program, node: ts.Node): boolean {
  const { receiver, name = "" } = (ts.isCallExpression(node) && methodCall(node)) || {};
  const [sought] = receiver ? (node as ts.CallExpression).arguments : [];
  if (!receiver || !sought || !/^(includes|startsWith|endsWith|test|match)$/.test(name)) return false;
  const pattern = program.resolve(name === "test" ? receiver : sought);
  const text = program.constantOf(pattern);
  if (typeof text === "string") return text.includes("init") && '"method":"initialize"'.includes(text);
  const [, source = "", flags] =
    (ts.isRegularExpressionLiteral(pattern) && /^\/(.*)\/(\w*)$/s.exec(pattern.text)) || [];
  const finds = (method: string): boolean =>
    [method, `"method":"${method}"`].some((one) => new RegExp(source, flags).test(one));
  return /init/i.test(source) && finds("initialize") && !finds(CALL);
}

/** Whether a comparison with some text is about the method of a JSON-RPC message. */
function isOfMethod(program: Program, subject: ts.Expression, text: string): boolean {
  const read = program.resolve(subject);
  return /^(ping|\w+\/[\w/]+)$/.test(text) && memberName(bindingOf(read)?.declaration ?? read) === "method";
}

/** An id that the route made for this very request, under which it may have filed its transport already. */
function isMinted(program: Program, sessions: SessionValues, key: ts.Expression): boolean {
  const sites = program.sdkValuesOf(key, "session-id").flatMap(({ site }) => site ?? []);
  return sessions.isId(key) && sites.every((site) => ts.isNewExpression(site) || sessions.isIdOfTransport(site));
}

/** A variable outside the routes, which holds the transport of the one client that may be connected. */
function isOnlyTransport(sessions: SessionValues, name: ts.Identifier): boolean {
  const declaration = bindingOf(name)?.declaration;
  return sessions.isTransport(name) && !!declaration && sessions.outlivesRequests(declaration);
}

/** A variable's own value says more, since it may be given a transport or a new id later. */
function isReadOfKey(sessions: SessionValues, node: ts.Expression): boolean {
  const declaration = bindingOf(node)?.declaration;
  return (!declaration || ts.isBindingElement(declaration)) && sessions.isKey(node);
}

function isVersion(program: Program, node: ts.Node | undefined): boolean {
  return node !== undefined && headerNameAt(program, program.resolve(node)) === VERSION_HEADER;
}

function isDestructuredSession(program: Program, sessions: SessionValues, name: ts.Identifier): boolean {
  const binding = bindingOf(name);
  if (!binding || !ts.isBindingElement(binding.declaration) || writesOf(binding).length > 0) return false;
  const isFromRecord = sessions.isRecord(binding.declaration.parent) && sessions.isTransport(name);
  return isFromRecord || isHeaderRead(program, binding.declaration);
}

function callInSession(
  program: Program,
  sessions: SessionValues,
  call: ts.CallExpression,
  isPresent: (part: ts.Expression) => boolean,
): Known {
  const [first, second, ...others] = call.arguments;
  const { receiver, name = unwrap(call.expression).getText() } = methodCall(call) ?? {};
  const isId = (part: ts.Expression | undefined): boolean => !!part && sessions.isIdOrKey(part) && isPresent(part);
  if (isId(receiver) && /^(trim|toString|toLowerCase)$/.test(name)) return "present";
  const transports = receiver && name === "handleRequest" ? program.sdkValuesOf(receiver, "transport") : [];
  // A transport of the Fetch API always gives a response.
  if (transports.length > 0 && transports.every(({ className }) => className?.startsWith("WebStandard")))
    return "present";
  if (!first || others.length > 0) return undefined;
  // `timingSafeEqual(session.key, key)`: the session was opened with the very value that it is compared with.
  if (second) return isOwnerTest(program, sessions, first, second) || undefined;
  if (!isId(first) || kindOfCall(program, call) !== "pure") return undefined;
  // Any other test of the id alone is one of its form.
  return name === "String"
    ? "present"
    : /^(test|validate|Boolean|isArray)$/.test(name)
      ? name !== "isArray"
      : undefined;
}

function testInSession(program: Program, sessions: SessionValues, test: ts.BinaryExpression, path: RequestPath): Known {
  const { left, right } = test;
  const operator = test.operatorToken.getText();
  if (operator === "instanceof" && sessions.isTransport(left) && path.valueOf(left) === "present") {
    const named = program.sdkExportOf(right)?.path;
    if (named !== undefined) return named !== "SSEServerTransport";
    return right.getText() === "Response" && givesOnlyTransports(program, sessions, left, path) ? false : undefined;
  }
  // The session exists, so a setting that sessions depend on is switched on.
  if (operator === "&&" && isSetting(program, left)) return path.truthOf(right) ? path.valueOf(right) : undefined;
  if (/^[!=]==?$/.test(operator) && isOwnerTest(program, sessions, left, right)) return operator.startsWith("=");
  if (!/^([<>]=?|[!=]==?)$/.test(operator)) return undefined;

  const [subject, limit] = [unwrap(left), program.constantOf(right)];
  const isLength = isAccess(subject) && memberName(subject) === "length" && sessions.isId(subject.expression);
  const order = isLength && typeof limit === "number" ? LENGTH_OF_ID - limit : ageOrder(program, sessions, test);
  if (order === undefined) return undefined;
  if (/^[!=]/.test(operator)) return isLength ? (order === 0) === operator.startsWith("=") : undefined;
  return order === 0 ? operator.endsWith("=") : order > 0 === operator.startsWith(">");
}

/** For a helper that gives the session's transport, or else the answer for a session that is unknown. */
function givesOnlyTransports(program: Program, sessions: SessionValues, node: ts.Node, path: RequestPath): boolean {
  const made = program.resolve(node);
  const call = ts.isAwaitExpression(made) ? made.expression : made;
  const results = isCall(call) ? program.calleesOf(call).flatMap(returnedExpressions) : [];
  const isLookedUp = (result: ts.Expression): boolean =>
    sessions.isTransport(result) && sessions.isField(program.resolve(result));
  return results.length > 0 && results.every((result) => path.isDead(result) || isLookedUp(result));
}

/** In a young session, the side of a comparison that reads the clock is the lesser. Negative if that is the left. */
function ageOrder(program: Program, sessions: SessionValues, test: ts.BinaryExpression): number | undefined {
  const isClock = (part: ts.Node): boolean =>
    isCall(part) &&
    !part.arguments?.length &&
    program.externalsOf(part.expression).some(({ path }) => /^(Date|Date\.now|performance\.now)$/.test(path));
  const [isLeft, isRight] = [dependsOn(test.left, isClock), dependsOn(test.right, isClock)];
  const isOfSession = dependsOn(test, (part) => sessions.isRecord(part) || sessions.isStore(part));
  // When a token expires, or a limit that differs by caller, says nothing of the session's age.
  const isExempt = (part: ts.Node): boolean => isFunctionNode(part) || sessions.isAny(part) || sessions.isField(part);
  const isBackdated = (part: ts.Node): boolean =>
    isAccess(part) &&
    program.sourcesOf(part).some((source) => dependsOn(source, isClock)) &&
    program.sourcesOf(part).some((source) => isAssignment(source.parent) && program.constantOf(source) !== undefined);
  const isOfCaller = (part: ts.Node): boolean => sessions.holdsCallerValue(part) || isBackdated(part);
  const isOfAge = isOfSession && !tellsOfCaller(program, test, isExempt) && !dependsOn(test, isOfCaller);
  return isOfAge && isLeft !== isRight ? (isLeft ? -1 : 1) : undefined;
}

function isOwnerTest(program: Program, sessions: SessionValues, one: ts.Expression, other: ts.Expression): boolean {
  const isStored = (side: ts.Expression): boolean => dependsOn(side, (part) => sessions.isRecord(part));
  return isStored(one) !== isStored(other) && meaningOf(program, one) === meaningOf(program, other);
}

/** A value that no request and no call changes. */
function isSetting(program: Program, node: ts.Expression): boolean {
  const varies = (part: ts.Node): boolean => {
    const binding = bindingOf(part);
    const isAssigned = ({ left }: ts.BinaryExpression): boolean =>
      isAccess(left) &&
      memberName(left) === memberName(part) &&
      enclosingFunction(left)?.kind !== ts.SyntaxKind.Constructor;
    return (
      isCall(part) || (binding ? writesOf(binding).length > 0 : isAccess(part) && program.assignments.some(isAssigned))
    );
  };
  return !dependsOn(node, varies) && !tellsOfCaller(program, node, () => false);
}
