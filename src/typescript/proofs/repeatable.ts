import { kindOfCall } from "../model/effects/call-kinds.ts";
import { isActingTemplate, isAwaited } from "../model/effects/library-calls.ts";
import { homesOf, writesIn, writesTo } from "../model/effects/writes.ts";
import { isWithin, reachOf } from "../program/reach.ts";
import { isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { isSdkModule } from "../program/sdk-roles.ts";
import {
  type CallNode,
  type FunctionNode,
  isAccess,
  isAssignment,
  isFunctionNode,
  ownDescendants,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

/** How often set-up that ran once would run in a factory. On stdio that is later, and twice for a client that probes. */
export type Repetition = "per-request" | "twice";

const SET_UP_METHOD =
  /^(register\w+|set\w+Handler|remove\w+Handler|use|enable|disable|update|_\w+\.(get|set|has|delete)|\w+\.bind)$/;

/** The first thing in some code, or in what it calls, that must not be moved into a factory. */
export function obstacleToRepeating(
  program: Program,
  pieces: readonly ts.Node[],
  repetition: Repetition,
): ts.Node | undefined {
  const run = new Set<ts.Node>(pieces);
  for (const piece of run) {
    for (const node of ownDescendants(piece, isNoteworthy)) {
      if (isFunctionNode(piece) && pieces.includes(piece)) break;
      if (isCall(node) ? !isRepeatableCall(program, node, repetition) : isObstacle(program, node, piece)) return node;
      if (isCall(node) && kindOfCall(program, node) !== "log")
        for (const callee of program.calleesOf(node)) run.add(callee);
    }
  }
  const functions = new Set(
    [...run].filter((node): node is FunctionNode => isFunctionNode(node) && !pieces.includes(node)),
  );
  const outward = [...functions]
    .flatMap((owner) => writesIn(program, owner))
    .find(
      (write) =>
        !isOnServer(program, write.object) && homesOf(program, write).some((home) => !isWithin(home, functions)),
    );
  return outward?.node ?? (repetition === "per-request" ? keptState(program, functions) : undefined);
}

function isNoteworthy(node: ts.Node): node is ts.Node {
  return (
    isCall(node) ||
    isAssignment(node) ||
    ts.isThrowStatement(node) ||
    ts.isPostfixUnaryExpression(node) ||
    ts.isDeleteExpression(node) ||
    ts.isTaggedTemplateExpression(node)
  );
}

function isObstacle(program: Program, node: ts.Node, piece: ts.Node): boolean {
  if (ts.isTaggedTemplateExpression(node)) return isActingTemplate(program, node);
  // A function that may throw is still called once at the start.
  if (ts.isThrowStatement(node)) return !isFunctionNode(piece);
  const isOwnHook = isAssignment(node) && isAccess(node.left) && isOnServer(program, node.left.expression);
  return !isFunctionNode(piece) && !isOwnHook;
}

function isOnServer(program: Program, object: ts.Expression | undefined): boolean {
  return object !== undefined && program.sdkValuesOf(object, "server", "protocol").length > 0;
}

function isRepeatableCall(program: Program, call: CallNode, repetition: Repetition): boolean {
  const members = program.sdkMembersOf(call.expression, "server", "protocol", "registration");
  if (members.length > 0 && program.calleesOf(call).length === 0)
    return members.every(({ path }) => SET_UP_METHOD.test(path));
  if (program.helperOf(call.expression)) return true;
  const kind = kindOfCall(program, call);
  const isForeignClient =
    ts.isNewExpression(call) &&
    program.externalsOf(call.expression).some(({ module }) => module !== "global" && !isSdkModule(module));
  if (isForeignClient || (kind === "read" && isAwaited(call))) return false;
  if (kind === "read") return repetition !== "per-request";
  return kind === "own" || kind === "pure" || kind === "log";
}

/** What the set-up creates and its handlers change lasts as long as the server does. */
function keptState(program: Program, setUp: ReadonlySet<FunctionNode>): ts.Node | undefined {
  const handlers = program.registrations
    .filter(({ call }) => isWithin(call, setUp))
    .flatMap(({ functions }) => functions);
  const serving = reachOf(program, handlers);
  return writesTo(program, serving, (home) => isWithin(home, setUp) && !isWithin(home, serving))[0]?.node;
}
