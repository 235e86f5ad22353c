import { callsIn, isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { calledParameter, dependsOn, isWithin, reachOf, runWithoutCallAt } from "../program/reach.ts";
import { bindingOf, writesOf } from "../program/scopes.ts";
import {
  type CallNode,
  contains,
  enclosingFunction,
  type FunctionNode,
  isAccess,
  isAssignment,
  isFunctionNode,
  memberName,
  methodCall,
  ownDescendants,
  unwrap,
  walk,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { ExternalValue } from "../program/values.ts";
import { isPartOfRequest } from "./caller.ts";
import { isWorthFollowing } from "./effects/call-kinds.ts";
import { homesOf, type Write, writesIn } from "./effects/writes.ts";
import { type Entry, mayBe } from "./entries.ts";
import { optionOf } from "./options.ts";
import { SessionValues } from "./session-values.ts";

/** What some code of a route does each time it runs, itself or through the project's functions. */
export interface SetUp {
  /** The calls into libraries. */
  readonly calls: readonly CallNode[];
  readonly writes: readonly Write[];
  /** The functions that it stands in and that it runs. */
  readonly functions: ReadonlySet<FunctionNode>;
}

export function setUpOf(program: Program, pieces: readonly ts.Node[], entry: Entry): SetUp {
  const calls: CallNode[] = [];
  const met = new Set<ts.Node>();
  const run = new Set(pieces);
  const sessions = new SessionValues(program, entry);
  const isCountedWhereGiven = (call: CallNode): boolean =>
    callsPlainParameter(program, call) && !pieces.some((piece) => contains(piece, call));
  for (const piece of run) {
    walk(piece, (node) => {
      if (isFunctionNode(node) || node === entry.node) return false;
      met.add(node);
      for (const { body } of runWithoutCallAt(program, node)) run.add(body);
      if (!isCall(node) || !isWorthFollowing(program, node) || runsOnce(program, node, entry, sessions)) return true;
      const callees = program.calleesOf(node);
      const classes = ts.isNewExpression(node)
        ? program.valuesOf(node).flatMap((value) => (value.kind === "instance" ? value.node : []))
        : [...(program.injected.get(node) ?? [])];
      const fields = classes.flatMap(fieldsOf);
      const started = isCountedWhereGiven(node) ? [] : callees;
      const callbacks = started.flatMap((callee) => callbacksRun(program, node, callee));
      const unnamed = callees.length > 0 ? [] : givenToLanguage(program, node);
      const bodies = [...started, ...callbacks, ...unnamed].flatMap(({ parameters, body }) => [...parameters, body]);
      for (const next of [...bodies, ...fields]) run.add(next);
      if (callees.length === 0 && classes.length === 0) calls.push(node);
      return true;
    });
  }
  const functions = new Set([...run].flatMap((piece) => enclosingFunction(piece) ?? []));
  const writes = [...functions].flatMap((owner) => writesIn(program, owner)).filter(({ node }) => met.has(node));
  return { calls, writes, functions };
}

/** The callback of a timer that runs once, or of `new Promise`. */
function givenToLanguage(program: Program, call: CallNode): FunctionNode[] {
  const runsIt = ({ module, path }: ExternalValue): boolean =>
    module === "global" && /^(setTimeout|setImmediate|queueMicrotask|process\.nextTick|Promise)$/.test(path);
  const [callback] = call.arguments ?? [];
  return callback && program.externalsOf(call.expression).some(runsIt) ? program.functionsOf(callback) : [];
}

/** What a set-up leaves to the end of its response, which for a stream is that of the session. */
export function listenersForEnd(program: Program, { calls }: SetUp): FunctionNode[] {
  return calls.flatMap((call) => {
    const { receiver, name = "" } = methodCall(call) ?? {};
    const [event, listener] = call.arguments ?? [];
    const isEnd = /^(on|once)$/.test(name) && !!event && /^(close|finish)$/.test(String(program.constantOf(event)));
    return isEnd && receiver && listener && isPartOfRequest(program, { node: receiver })
      ? program.functionsOf(listener)
      : [];
  });
}

/** The `action()` of `function attempt(action)`, which must not lead to all that anyone ever attempts. */
function callsPlainParameter(program: Program, call: CallNode): boolean {
  const parameter = calledParameter(call);
  const owner = enclosingFunction(call);
  const isPlain = (caller: CallNode): boolean =>
    !calledParameter(caller) &&
    program.functionsOf(caller.expression).includes(owner as FunctionNode) &&
    program.valuesOf(caller.expression).every((value) => value.kind !== "function" || value.bound === 0) &&
    !caller.arguments?.some(ts.isSpreadElement);
  if (!parameter || parameter.parent !== owner || parameter.initializer) return false;
  const binding = bindingOf(parameter.name);
  return !!binding && writesOf(binding).length === 0 && program.callersOf(owner).every(isPlain);
}

/** The functions that a call hands to a callee which calls them. */
function callbacksRun(program: Program, call: CallNode, callee: FunctionNode): FunctionNode[] {
  const given = (call.arguments ?? []).flatMap((argument) => program.functionsOf(argument));
  const called = given.length > 0 ? callsIn(callee).filter(calledParameter) : [];
  return given.filter((one) => called.some((inner) => program.calleesOf(inner).includes(one)));
}

/** What runs when some transports or servers close: at the end of a session, and then at the end of a request. */
export function closingOf(program: Program, owners: readonly ts.Node[]): Set<FunctionNode> {
  const isOwner = (node: ts.Expression | undefined): boolean =>
    !!node && owners.some((one) => mayBe(program, node, one));
  const assigned = program.assignments.flatMap(({ left, right }) =>
    isAccess(left) && /^(on)?close$/.test(memberName(left) ?? "") && isOwner(left.expression) ? right : [],
  );
  const merged = program.calls.flatMap(({ arguments: [target, members] }) =>
    members && isOwner(target) ? (optionOf(program, members, "onclose") ?? []) : [],
  );
  const hooks = [...assigned, ...merged];
  return reachOf(
    program,
    hooks.flatMap((hook) =>
      isFunctionNode(hook) ? hook : [...program.functionsOf(program.resolve(hook)), ...program.functionsOf(hook)],
    ),
  );
}

function fieldsOf({ members }: ts.ClassLikeDeclaration): ts.Expression[] {
  const isOfInstance = (member: ts.Declaration): boolean =>
    !(ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Static);
  return members.filter(ts.isPropertyDeclaration).flatMap((field) => (isOfInstance(field) && field.initializer) || []);
}

/** `shared ??= open()`, or a call under a test of something lasting that is then set to its result, or to `true`. */
function runsOnce(program: Program, call: CallNode, { perRequest }: Entry, sessions: SessionValues): boolean {
  const owner = enclosingFunction(call);
  const receiver = methodCall(call)?.receiver;
  const isKept = ({ stored, target }: Write): boolean =>
    !!stored &&
    (program.constantOf(stored) === true ||
      dependsOn(stored, (part) => part === call) ||
      [stored, target].some((kept) => kept.getText() === receiver?.getText()));
  const writes = (owner ? writesIn(program, owner) : []).filter(isKept).filter((write) => {
    const homes = homesOf(program, write);
    return !sessions.isStore(write.target) && homes.length > 0 && homes.every((home) => !isWithin(home, perRequest));
  });
  if (!owner || writes.length === 0) return false;
  const isDefaulting = ({ node }: { node: ts.Node }): boolean =>
    isAssignment(node) && /^(\?\?|\|\|)=$/.test(node.operatorToken.getText()) && contains(node.right, call);
  const isWritten = (part: ts.Node): boolean =>
    writes.some(({ target }) => {
      const [written, binding] = [unwrap(target), program.definitionOf(part)];
      if (binding) return binding === program.definitionOf(written);
      return isAccess(part) && isAccess(written) && memberName(part) === memberName(written);
    });
  const isGate = (node: ts.Node): node is ts.Node => {
    if (ts.isBinaryExpression(node) && /^(\?\?|\|\|)$/.test(node.operatorToken.getText()))
      return contains(node.right, call) && dependsOn(node.left, isWritten);
    if (!ts.isIfStatement(node) || !dependsOn(node.expression, isWritten)) return false;
    const leaves = node.end <= call.pos && ownDescendants(node.thenStatement, ts.isReturnStatement).length > 0;
    return leaves || (contains(node, call) && node.expression.end <= call.pos);
  };
  return writes.some(isDefaulting) || ownDescendants(owner, isGate).length > 0;
}
