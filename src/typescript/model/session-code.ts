import { RESUMPTION_HEADER } from "../../spec/revision.ts";
import { isWorthFollowing } from "./effects/call-kinds.ts";
import { type Write, writesIn } from "./effects/writes.ts";
import { remembered } from "../program/remembered.ts";
import { reachOf } from "../program/reach.ts";
import { type Entry, mayBe } from "./entries.ts";
import type { Program } from "../program/program.ts";
import { hasRole } from "../program/sdk-roles.ts";
import {
  contains,
  descendants,
  fileOf,
  type FunctionNode,
  isAccess,
  isFunctionNode,
  memberName,
  methodCall,
  parametersOf,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Value } from "../program/values.ts";
import type { Analysis } from "./analysis.ts";

/** What tells the kind of a JSON-RPC message, or of a batch. */
const OF_ANY_MESSAGE =
  /^(body|method|jsonrpc|id|0|length|some|isArray|safeParse|success|prototype|hasOwnProperty|call)$/;

/** Whether a node is written in one of some functions, directly or in a callback. */
export function isInside(node: ts.Node, functions: ReadonlySet<FunctionNode>): boolean {
  return ts.findAncestor(node.parent, (outer) => isFunctionNode(outer) && functions.has(outer)) !== undefined;
}

/** What runs behind the server, as opposed to before it. */
export function handlerFunctions(program: Program): Set<FunctionNode> {
  return reachOf(
    program,
    program.registrations.flatMap(({ functions }) => functions),
    { isFollowed: (call) => isWorthFollowing(program, call) },
  );
}

/** `req.headers["mcp-session-id"]`, in any spelling. The header of a response that this server received is none. */
export function isHeaderRead(program: Program, node: ts.Node): boolean {
  if (!program.sessionIdSites.has(node)) return false;
  const holder = ts.isBindingElement(node) ? node.name : node;
  const key = ts.isElementAccessExpression(node)
    ? node.argumentExpression
    : ts.isCallExpression(node)
      ? node.arguments.at(-1)
      : holder;
  if (!key || !program.sdkValuesOf(holder, "session-id").some(({ site }) => site === node)) return false;
  if (ts.isBindingElement(node)) return memberName(node) !== "sessionId";
  if (key === holder || program.sdkValuesOf(key, "session-header").length === 0) return false;
  const source = ts.isCallExpression(node)
    ? methodCall(node)?.receiver
    : (node as ts.ElementAccessExpression).expression;
  // A list of allowed or exposed headers may end in the name, too.
  if (
    ts.isCallExpression(node) &&
    (source
      ? node.arguments.length > 1 || !/^(get\w*|header|has)$/.test(methodCall(node)?.name ?? "")
      : program.calleesOf(node).length === 0)
  )
    return false;
  return (
    !source || !program.externalsOf(source).some(({ path }) => /fetch\(\)|^(post|get|request)?\(\)\.headers/.test(path))
  );
}

export function headerReads({ program, isTest }: Analysis): ts.Node[] {
  const patterns = program.trees
    .filter(({ text }) => /session/i.test(text))
    .flatMap((tree) => descendants(tree, ts.isBindingElement));
  return [...program.accesses, ...program.calls, ...patterns].filter(
    (node) => isHeaderRead(program, node) && !isTest(fileOf(node)),
  );
}

/** `res.setHeader("Mcp-Session-Id", id)`. */
export function headerSends({ program, isTest }: Analysis): ts.CallExpression[] {
  return program.calls.filter((call) => {
    const [name, value] = call.arguments;
    const isSetter = /^(setHeader|header|set|append)$/.test(methodCall(call)?.name ?? "");
    return isSetter && name && value && program.sdkValuesOf(name, "session-header").length > 0 && !isTest(fileOf(call));
  });
}

/** The name, in lower case, by which `headers[name]` or `request.get(name)` would read a header. */
export function headerNameAt(program: Program, node: ts.Node): string | undefined {
  const isGetter = ts.isCallExpression(node) && node.arguments.length === 1;
  const key = ts.isElementAccessExpression(node) ? node.argumentExpression : isGetter ? node.arguments[0] : undefined;
  return key && program.constantOf(key)?.toString().toLowerCase();
}

export function resumptionReads(program: Program, { perRequest }: Entry): ts.Node[] {
  return [...perRequest].flatMap((owner) =>
    descendants(owner, ts.isExpression).filter((node) => headerNameAt(program, node) === RESUMPTION_HEADER),
  );
}

/** Whether an expression is true of an `initialize` request: the SDK's test, a comparison, or a function of either. */
export function isInitializeTest(program: Program, node: ts.Node, depth = 0): boolean {
  if (ts.isBinaryExpression(node)) return /^===?$/.test(node.operatorToken.getText()) && comparesMethod(program, node);
  if (!ts.isCallExpression(node) || node.arguments.length === 0 || depth > 2) return false;
  const predicate = methodCall(node)?.name === "some" ? node.arguments[0] : node.expression;
  if (!predicate) return false;
  if (program.sdkExportOf(predicate)?.path === "isInitializeRequest") return true;
  const isPredicate = (callee: FunctionNode): boolean =>
    parametersOf(callee).length === 1 &&
    descendants(callee.body, ts.isAwaitExpression).length === 0 &&
    !descendants(callee.body, isAccess).some((access) =>
      /^(handleRequest|connect|headers?|status)$/.test(memberName(access) ?? ""),
    ) &&
    descendants(callee.body, ts.isExpression).some((inner) => isInitializeTest(program, inner, depth + 1)) &&
    descendants(callee.body, ts.isExpression).every((inner) => onlyTellsKind(program, callee, inner, depth));
  const callees = program.functionsOf(predicate);
  return callees.length > 0 && callees.every(isPredicate);
}

/** A function that asks more, as `isInitializeRequest(body) && isKnown(body.key)` does, is no such test. */
function onlyTellsKind(program: Program, predicate: FunctionNode, node: ts.Expression, depth: number): boolean {
  if (isAccess(node)) return OF_ANY_MESSAGE.test(memberName(node) ?? "0") || program.constantOf(node) !== undefined;
  if (!ts.isCallExpression(node)) return !isNegatedInitializeTest(program, node) || returnsFalseUnder(node);
  const callees = program.calleesOf(node).filter((callee) => !contains(predicate, callee));
  const isBuiltIn = callees.length === 0 && (methodCall(node) || unwrap(node.expression).getText() === "Boolean");
  const isShapeTest = callees.length > 0 && callees.every((callee) => descendants(callee, isAccess).length < 2);
  return Boolean(isBuiltIn) || isShapeTest || isInitializeTest(program, node, depth + 1);
}

function returnsFalseUnder(test: ts.Node): boolean {
  const branch = ts.findAncestor(test, ts.isIfStatement)?.thenStatement;
  return branch !== undefined && /^\{?\s*return false\b/.test(branch.getText());
}

/** `body.method !== "initialize"`. */
export function isNegatedInitializeTest(program: Program, node: ts.Node): node is ts.BinaryExpression {
  return ts.isBinaryExpression(node) && /^!==?$/.test(node.operatorToken.getText()) && comparesMethod(program, node);
}

function comparesMethod(program: Program, { left, right }: ts.BinaryExpression): boolean {
  const isMethod = (side: ts.Expression): boolean => {
    const node = program.resolve(side);
    return (ts.isIdentifier(node) ? node.text : isAccess(node) && memberName(node)) === "method";
  };
  return [
    [left, right],
    [right, left],
  ].some(([one, other]) => one && other && program.constantOf(one) === "initialize" && isMethod(other));
}

/** The outermost initialize tests in some functions, but not the insides of a function that is such a test. */
export function initializeTests(program: Program, functions: Iterable<ts.Node>): ts.Expression[] {
  if (!program.trees.some(({ text }) => /["'`]initialize["'`]|isInitializeRequest/i.test(text))) return [];
  const isTest = (node: ts.Node): node is ts.Expression =>
    isInitializeTest(program, node) || isNegatedInitializeTest(program, node);
  const all = new Set(
    [...functions]
      .filter((owner) => /nit/.test(owner.getSourceFile().text))
      .flatMap((owner) => descendants(owner, isTest)),
  );
  const predicates = new Set([...all].flatMap((test) => (ts.isCallExpression(test) ? program.calleesOf(test) : [])));
  return [...all].filter((test) => !isInside(test, predicates));
}

/** Whether an expression holds the id of one of an entry point's sessions, and not a handler's `ctx.sessionId`. */
export function holdsSessionId(program: Program, entry: Entry, node: ts.Node): boolean {
  return program.sdkValuesOf(node, "session-id").some(({ site }) => {
    if (!site || site === entry.node) return site !== undefined;
    if (isHeaderRead(program, site)) return entry.transport === "http";
    return mayBe(program, isAccess(site) ? site.expression : site.parent, entry.node);
  });
}

/** Those of the routes' hooks and callbacks too. */
export const writesOfRoutes = remembered((program, entry: Entry): Write[] => {
  const functions = [...entry.perRequest].flatMap((owner) => descendants(owner, isFunctionNode));
  return [...reachOf(program, functions)].flatMap((owner) => writesIn(program, owner));
});

/** The maps in which an entry point files its transports, or anything else, under the session. */
export const sessionStores = remembered((program, entry: Entry): ReadonlySet<Value> => {
  const holdsTransport = (value: Value): boolean => hasRole(value, "transport") && value.site === entry.node;
  const stores = writesOfRoutes(program, entry)
    .filter(({ node, isKeyed, stored }) => {
      const left = ts.isBinaryExpression(node) ? unwrap(node.left) : node;
      const key = ts.isCallExpression(left)
        ? left.arguments[0]
        : ts.isElementAccessExpression(left)
          ? left.argumentExpression
          : undefined;
      if (!isKeyed || !stored || !key) return false;
      const values = program.valuesOf(stored);
      return (
        holdsSessionId(program, entry, key) ||
        values.some(
          (value) => holdsTransport(value) || (value.kind === "object" && program.valuesIn(value).some(holdsTransport)),
        )
      );
    })
    .flatMap(({ target }) => program.valuesOf(target));
  return new Set(stores.filter((value) => value.kind === "object" && ts.isExpression(value.node)));
});

/** The variable, field or property that a store is created for. */
export function declarationOfStore(store: Value): ts.Node | undefined {
  if (store.kind !== "object") return undefined;
  const holder = ts.findAncestor(store.node.parent, (node) => !ts.isExpression(node) || ts.isBinaryExpression(node));
  const isDeclaration =
    holder &&
    (ts.isVariableDeclaration(holder) ||
      ts.isPropertyDeclaration(holder) ||
      ts.isPropertyAssignment(holder) ||
      ts.isBinaryExpression(holder));
  return isDeclaration ? holder : store.node;
}

/** The literal behind an array, or behind `new Set([...])`. */
export function listOf(program: Program, holder: ts.Node): ts.ArrayLiteralExpression | undefined {
  const node = program.resolve(holder);
  const items = ts.isNewExpression(node) && node.arguments?.[0] ? program.resolve(node.arguments[0]) : node;
  return ts.isArrayLiteralExpression(items) ? items : undefined;
}
