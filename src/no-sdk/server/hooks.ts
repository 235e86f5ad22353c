import { type Refusal, refuse } from "../../core/refusal.ts";
import {
  atomsOf,
  calledName,
  child,
  contains,
  headOf,
  isStatement,
  type Node,
  nodesIn,
  ownerOf,
  ownNodes,
  positionalArguments,
  soleValueOf,
  statementsOf,
  unwrap,
} from "../code/tree.ts";
import type { Dispatch } from "./dispatch.ts";
import { isInLog, isLog, isPure, isReplying, quote } from "./effects.ts";
import { partsOf } from "./handshake.ts";
import type { SessionTests } from "./session-tests.ts";
import { alwaysLeaves, World } from "./world.ts";

const TIMERS = new Set(["setTimeout", "clearTimeout", "unref"]);
const CREDENTIAL = /^(http_)?(authorization|cookies?|x-[\w-]*(key|token|secret)|api[-_]?key)$/i;
const WELL_FORMED = /^(clientInfo(\.(name|version))?|capabilities|)$/;

/**
 * What the handshake does besides answering and remembering the client: checks and set-up that a modern client
 * would bypass. `bypassed` is all that runs for the handshake and not for a modern request, `only` the part of it
 * that no other 2025 request runs either, and `answering` the nodes that build the answer.
 */
export function findHooks(
  { bypassed, only }: { readonly bypassed: ReadonlySet<Node>; readonly only: ReadonlySet<Node> },
  answering: ReadonlySet<Node>,
  dispatch: Dispatch,
  tests: SessionTests,
): Refusal[] {
  const { flow } = dispatch;
  const refusals: Refusal[] = [];
  const rejections: Node[] = [];
  const holdsAnswer = (node: Node): boolean => nodesIn(node).some((one) => answering.has(one));
  const pathsOf = (node: Node): string[] =>
    flow.valuesOf(node).flatMap((value) => dispatch.pathInParams(value)?.join(".") ?? []);

  /** Version, shape and capacity: what a modern request is checked for elsewhere, or has no need of. */
  const isRoutine = (atom: Node): boolean => {
    const held = soleValueOf(atom.variable);
    const inside = nodesIn(atom);
    if (
      tests.isAllSession(atom) ||
      inside.some((node) => tests.slotAt(node) || dispatch.isId(node) || dispatch.isMethod(node))
    )
      return true;
    if (
      inside.some(
        (node) => pathsOf(node).includes("protocolVersion") || flow.modules.constantOf(node) === "protocolVersion",
      )
    )
      return true;
    if (
      inside.some((node) =>
        flow.valuesOf(node).some((value) => tests.ids.stores.some((store) => store.value === value)),
      )
    )
      return true;
    if (held && pathsOf(atom).length === 0) return atomsOf(held).every(isRoutine);
    const access = flow.accessOf(atom);
    if (access?.kind === "test") return dispatch.isParams(access.object) && WELL_FORMED.test(access.name ?? "?");
    const [left, right] = atom.children;
    const comparesShape = atom.kind === "compare" && (left?.operator === "typeof" || right?.value === null);
    const isShapeCall = /^is(instance|Array|Object|Record|PlainObject)$/.test(calledName(atom));
    const subject = comparesShape
      ? left?.operator === "typeof"
        ? left.children[0]
        : left
      : isShapeCall
        ? positionalArguments(atom)[0]
        : atom;
    const paths = subject ? pathsOf(subject) : [];
    return paths.length > 0 && paths.every((path) => WELL_FORMED.test(path));
  };

  for (const node of only) {
    if (rejections.some((arm) => contains(arm, node))) continue;
    const test = child(node, "test");
    if (test && (node.kind !== "conditional" || holdsAnswer(node))) {
      const arms = [child(node, "consequence"), child(node, "else")].filter((arm) => arm !== undefined);
      const rejecting = arms.filter((arm) => !holdsAnswer(arm) && (holdsAnswer(node) || rejects(arm, answering)));
      rejections.push(...rejecting);
      const check =
        rejecting.length > 0 || node.operator === "assert" ? atomsOf(test).find((atom) => !isRoutine(atom)) : undefined;
      if (check) refusals.push(refuse("handshake-check", headOf(node), `Only \`initialize\` checks ${quote(check)}.`));
    } else if (
      node.operator === "catch" ||
      (node.role !== "statement" &&
        isStatement(node) &&
        !only.has(node.parent ?? node) &&
        isRejectionOfSession(node, tests))
    ) {
      rejections.push(node);
    } else if (node.kind === "call" ? !isHarmless(node) : setsSeveral(node)) {
      refusals.push(refuse("handshake-hook", headOf(node), `${quote(node)} runs only at the handshake.`));
    }
  }
  for (const node of flow.nodes) {
    const isChecked = (atom: Node): boolean => bypassed.has(atom) && !isRoutine(atom);
    const test = node.kind === "if" ? child(node, "test") : undefined;
    const check = test ? atomsOf(test).find(isChecked) : only.has(node) && isCredential(node) ? node : undefined;
    if (
      !check ||
      rejections.some((arm) => contains(arm, node)) ||
      refusals.some((one) => one.reason === "handshake-check" && contains(one, check))
    )
      continue;
    if (!test || turnsAway(node) || opensSession(node))
      refusals.unshift(refuse("handshake-check", headOf(node), `Only the handshake checks ${quote(check)}.`));
  }
  return refusals;

  function isCredential(node: Node): boolean {
    const isRead = node.role !== "target" && (node.kind === "name" || flow.accessOf(node)?.kind === "read");
    return isRead && flow.valuesOf(node).some(({ key = "" }) => CREDENTIAL.test(key)) && !isInLog(node, flow);
  }

  /** `if (!ok) return fail()`, or `if (ok) return next(); fail()`. */
  function turnsAway(statement: Node): boolean {
    const arms = statement.children.filter((arm) => arm.role !== "test" && bypassed.has(arm) && !holdsAnswer(arm));
    const later = statementsOf(statement.parent).filter((one) => one.start >= statement.end && bypassed.has(one));
    const fails = (node: Node): boolean => node.kind !== "if" && !holdsAnswer(node) && givesError(node);
    const ends = arms.some(alwaysLeaves);
    return arms.some((arm) => fails(arm) && (ends || statement.children.length > 2)) || (ends && later.some(fails));
  }

  /** Whether it decides if a session is stored, or a flag is set that later requests read. */
  function opensSession(statement: Node): boolean {
    const read = tests.slots.filter(({ isRead }) => flow.nodes.some((node) => isRead(node) && !bypassed.has(node)));
    const writes = [...tests.ids.stores.flatMap((store) => store.writes), ...read.map(({ write }) => write)];
    const [first, second] = (["consequence", "else"] as const).map((role) => child(statement, role));
    const reached = new World(dispatch, {}).reach([first, second].filter((arm) => arm !== undefined));
    const isSkipped = (write: Node): boolean =>
      alwaysLeaves(first) && write.start >= statement.end && contains(statement.parent ?? statement, write);
    return writes.some((write) => reached.has(write) || isSkipped(write));
  }

  function isHarmless(call: Node): boolean {
    const links = flow.calls.from(call);
    if (tests.ids.isId(call) && flow.accessOf(call)) return true;
    if (
      tests.ids.storeAt(call) ||
      tests.ids.sends.includes(call) ||
      tests.ids.reads.includes(call) ||
      tests.callsKeeper(call)
    )
      return true;
    if (isLog(call, flow) || isInLog(call, flow) || isPure(call, flow) || TIMERS.has(calledName(call))) return true;
    const isSending = childrenOfCall(call).some((argument) => answering.has(unwrap(argument)) || holdsAnswer(argument));
    if (links.length === 0) return isSending || (isReplying(call) && !changesState(call));
    // A function that only the handshake calls is looked at line by line.
    const sendsOnly = (fn: Node): boolean =>
      ownNodes(fn).every(
        (node) =>
          node.kind !== "throw" &&
          (node.kind !== "call" || isReplying(node) || isPure(node, flow) || isLog(node, flow)),
      );
    return isSending || links.every(({ callee }) => only.has(child(callee, "body") ?? callee) || sendsOnly(callee));
  }

  function changesState(call: Node): boolean {
    const holders = flow.valuesOf(child(child(call, "callee"), "object"));
    return holders.some(({ origin, isOutside }) => !isOutside && !only.has(origin) && origin.kind !== "class");
  }
}

/** `self.client, self.roots = parse(params)` or `({ client } = params)`, whose parts are not followed as single writes are. */
function setsSeveral(node: Node): boolean {
  const outlives = ({ kind, variable }: Node): boolean =>
    kind === "member" || (variable !== undefined && !contains(ownerOf(node), variable.scope));
  return partsOf(node).some(
    ({ target }) => ["array", "object"].includes(target.kind) && nodesIn(target).some(outlives),
  );
}

function childrenOfCall(call: Node): readonly Node[] {
  return call.children.filter(({ role }) => role === "argument");
}

/** An arm that throws, or that leaves a function which would have gone on to answer. */
function rejects(arm: Node, answering: ReadonlySet<Node>): boolean {
  if (!alwaysLeaves(arm)) return false;
  const later = ownNodes(arm.parent?.parent ?? arm).filter(({ start }) => start >= arm.end);
  return givesError(arm) || later.some((node) => answering.has(node));
}

function givesError(code: Node): boolean {
  return nodesIn(code).some(
    ({ kind, name = "", value, children }) =>
      kind === "throw" ||
      (name === "error" && !/log|console/i.test(children[0]?.name ?? "")) ||
      /^abort$|unauthori[sz]ed|forbidden/i.test(name) ||
      (typeof value === "number" && (value < 0 || (value >= 400 && value < 600))),
  );
}

/** The arm of a guard that all methods pass through, such as `if (id && !sessions.has(id))`. */
function isRejectionOfSession(arm: Node, tests: SessionTests): boolean {
  const test = child(arm.parent, "test");
  return (
    alwaysLeaves(arm) &&
    test !== undefined &&
    tests.valid.truth(test) === (arm.role === "else") &&
    atomsOf(test).some((atom) => tests.isAllSession(atom)) &&
    !nodesIn(arm).some((node) => tests.ids.sends.includes(node))
  );
}
