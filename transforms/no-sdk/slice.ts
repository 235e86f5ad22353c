import {
  child,
  childrenAs,
  contains,
  headOf,
  isStatement,
  isTarget,
  type Node,
  nodesIn,
  outermost,
  ownerOf,
  statementsOf,
  unwrap,
  type Variable,
} from "../../src/no-sdk/code/tree.ts";
import { baseOf, isLog, isMutation, isReplying, quote } from "../../src/no-sdk/model/effects.ts";
import type { Server } from "../../src/no-sdk/server/server.ts";
import { Refused } from "../../src/core/refusal.ts";
import type { Editor } from "./editor.ts";

/**
 * Cuts a piece of the handshake down to what builds and sends its answer. Returns the variables that are still read.
 * `region` is a function's body, a case or an arm.
 */
export function sliceAnswer(server: Server, editor: Editor, region: Node): Set<Variable> {
  const all = nodesIn(region);
  const replaced = dropSessionValues(server, editor, all);
  const isGone = (node: Node): boolean => editor.isRemoved(node) || replaced.some((one) => contains(one, node));

  const statements = all.filter(
    (node) => isStatement(node) && node.kind !== "block" && ownerOf(node) === ownerOf(region.children[0] ?? region),
  );
  const isCompound = (statement: Node): boolean =>
    statements.some((other) => other !== statement && contains(statement, other));
  const inCatch = (statement: Node): boolean =>
    all.some((node) => node.operator === "catch" && contains(node, statement));
  const simple = statements.filter((statement) => !isCompound(statement) && !isPlumbing(server, statement));
  const kept = new Set(
    simple.filter((statement) => nodesIn(statement).some((node) => server.answering.has(node) && !isGone(node))),
  );
  const holdsKept = (node: Node): boolean => [...kept].some((one) => contains(node, one));
  // An `if` with the answer in one arm only was a check of the handshake.
  const checks = statements.filter(
    (one) =>
      one.kind === "if" &&
      armsOf(one).filter((arm) => nodesIn(arm).some((node) => server.answerPath.includes(node))).length === 1,
  );
  const isSettled = (node: Node): boolean => checks.some((check) => contains(child(check, "test") ?? check, node));
  const needed = new Set<Variable>();
  const survivors = (): Node[] =>
    all.filter(
      (node) => !isGone(node) && !isSettled(node) && statements.every((one) => !contains(one, node) || holdsKept(one)),
    );
  for (let size = -1; size < kept.size;) {
    size = kept.size;
    for (const { variable, role } of survivors()) if (variable && role !== "target") needed.add(variable);
    for (const statement of simple) {
      const holder = statement.role === "statement" ? statement.parent : undefined;
      const isInKeptBlock =
        holder !== undefined &&
        (holder === region || holdsKept(holder) || (inCatch(statement) && holdsKept(holder.parent?.parent ?? holder)));
      const isWeak = inCatch(statement) || goesWithItsBlock(server, region, statement);
      if ((isWeak && isInKeptBlock) || [...needed].some((variable) => defines(statement, variable)))
        kept.add(statement);
    }
  }

  checkSameForAll(server, survivors());
  for (const entry of survivors().filter(({ kind, parent }) => kind === "entry" && parent?.kind === "pattern")) {
    const variable = child(entry, "target")?.variable;
    if (variable && !needed.has(variable)) editor.remove(entry);
  }
  for (const statement of statements) if (!holdsKept(statement)) editor.remove(statement);
  for (const check of checks) editor.replaceByArm(check, armsOf(check).find(holdsKept));
  const isEmptied = (arm: Node): boolean =>
    arm.role === "else" && arm.kind === "block" && !holdsKept(arm) && statementsOf(arm).length > 0;
  for (const arm of statements
    .filter((one) => !checks.includes(one))
    .flatMap(armsOf)
    .filter(isEmptied))
    editor.remove(arm);
  return needed;
}

function armsOf(statement: Node): Node[] {
  return [...childrenAs(statement, "consequence"), ...childrenAs(statement, "else")];
}

function isPlumbing({ flow, tests }: Server, statement: Node): boolean {
  const { ids } = tests;
  const value = child(statement, "value");
  const node = value && unwrap(value);
  const target = child(node, "target");
  if (!node || statement.kind !== "statement") return false;
  const isSession =
    ids.sends.includes(target ?? node) ||
    ids.storeAt(target ?? node) !== undefined ||
    (target !== undefined && ids.isId(target));
  return (
    isSession ||
    isLog(node, flow) ||
    tests.slots.some(({ write }) => write === node) ||
    (child(node, "target")?.name === "protocolVersion" && target?.kind === "member")
  );
}

function defines(statement: Node, variable: Variable): boolean {
  return nodesIn(statement).some(
    (node) =>
      (node.role === "target" ||
        (node.role === "callee" && isMutation(node.parent ?? node)) ||
        node.parent?.role === "target") &&
      baseOf(node)?.variable === variable,
  );
}

/** A jump, a reply, or a write that is read elsewhere. It stays if anything beside it does. */
function goesWithItsBlock(server: Server, region: Node, statement: Node): boolean {
  const { flow, tests } = server;
  const value = child(statement, "value");
  const callee = value && isReplying(unwrap(value), flow);
  const setsReply = flow
    .valuesOf(child(child(value, "target"), "object"))
    .some(({ origin }) => origin.kind === "parameter");
  const isReadOutside = nodesIn(statement).some(
    ({ role, variable }) =>
      role === "target" &&
      variable?.reads.some((read) => !contains(region, read) && server.live.has(read) && !tests.isRecord(read)),
  );
  return ["return", "break", "continue"].includes(statement.kind) || Boolean(callee) || setsReply || isReadOutside;
}

function checkSameForAll(server: Server, survivors: readonly Node[]): void {
  const { flow } = server;
  const ofClient = survivors.find(
    (node) =>
      node.role !== "target" &&
      flow.valuesOf(node).some((value) => server.pathInParams(value)?.length) &&
      flow.accessOf(node),
  );
  if (ofClient)
    throw new Refused(
      "per-connection-list",
      headOf(ofClient),
      `The answer to \`initialize\` depends on ${quote(ofClient)}.`,
    );
}

/** Takes the version and the session id out of what is sent. Returns the expressions that became nothing. */
function dropSessionValues({ flow, tests }: Server, editor: Editor, all: readonly Node[]): Node[] {
  const { ids } = tests;
  const isOptional = (argument: Node): boolean => {
    const call = argument.parent;
    const index = childrenAs(call, "argument").indexOf(argument);
    const isLast = index === childrenAs(call, "argument").length - 1 && index > 0;
    const takesDefault = (parameter: Node | undefined): boolean =>
      parameter !== undefined &&
      (child(parameter, "default") !== undefined ||
        /^\w+\?/.test(parameter.source.text.slice(parameter.start, parameter.end)));
    return (
      call !== undefined &&
      isLast &&
      flow.calls.from(call).every(({ callee }) => takesDefault(childrenAs(callee, "parameter")[index]))
    );
  };
  const removeItem = (item: Node): void => {
    editor.remove(item);
    const object = item.parent;
    if (object?.kind !== "object" || !object.children.every((one) => editor.isRemoved(one))) return;
    if (object.parent?.name === "headers" && object.parent.kind === "entry") removeItem(object.parent);
    else if (object.role === "argument" && isOptional(object)) editor.remove(object);
  };
  const replaced: Node[] = [];
  for (const node of all) {
    if (editor.isRemoved(node) || replaced.some((one) => contains(one, node))) continue;
    const isItem = node.kind === "entry" && node.parent?.kind !== "pattern";
    if (
      isItem &&
      (flow.modules.keyOf(node) === "protocolVersion" ||
        ids.sends.includes(node) ||
        (ids.isId(child(node, "value")) && node.role === "item"))
    )
      removeItem(node);
    else if (node.kind === "call" && ids.sends.includes(node) && outermost(node).parent?.kind === "member") {
      // `res.set("Mcp-Session-Id", id).json(...)`
      const receiver = child(child(node, "callee"), "object");
      const span = { ...node, start: receiver?.end ?? node.start };
      editor.replace(span, "");
      replaced.push(span);
    } else if (
      ids.isId(node) &&
      !isTarget(node) &&
      ["argument", "item", "value"].includes(node.role) &&
      node.parent?.kind !== "assign"
    ) {
      if (node.role === "argument" && isOptional(node)) editor.remove(node);
      else editor.replace(node, editor.dialect.nothing);
      replaced.push(node);
    }
  }
  return replaced;
}
