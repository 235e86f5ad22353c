import { kindOfCall } from "../model/effects/call-kinds.ts";
import { usesOf } from "../model/effects/mentions.ts";
import { homesOf, type Write, writesIn } from "../model/effects/writes.ts";
import type { Entry } from "../model/entries.ts";
import { modernOracle } from "../model/request-kinds.ts";
import { RequestPath } from "../model/request-path.ts";
import { SessionValues } from "../model/session-values.ts";
import type { SetUp } from "../model/set-up.ts";
import { callsIn } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { isWithin } from "../program/reach.ts";
import { type CallNode, descendants, type FunctionNode, methodCall } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { isOnlyCounted } from "./skippable.ts";

const STOPS_LISTENING = /^(off|remove\w*Listener)$/;

/** What the end of a session ends or changes for all callers, other than by undoing its own set-up. */
export function endsOfShared(
  program: Program,
  entry: Entry,
  setUp: SetUp,
  closing: ReadonlySet<FunctionNode>,
): ts.Node[] {
  const sessions = new SessionValues(program, entry);
  const isOwn = (home: ts.Node): boolean =>
    [entry.perRequest, setUp.functions, closing].some((one) => isWithin(home, one));
  const isShared = (write: Write): boolean => {
    const homes = homesOf(program, write);
    return homes.length > 0 && !homes.some(isOwn) && !sessions.isAny(write.target);
  };
  const changesShared = (write: Write): boolean =>
    isShared(write) && usesOf(program, write, setUp.functions).length === 0 && !isOnlyCounted({ program }, write.node);
  const actsOnShared = (call: CallNode): boolean => {
    const { receiver, name = "" } = methodCall(call) ?? {};
    if (!receiver || STOPS_LISTENING.test(name) || kindOfCall(program, call) !== "action") return false;
    return isShared({ node: call, target: receiver, object: receiver, stored: undefined, isKeyed: false });
  };
  const ends = [...closing].flatMap((owner) => [
    ...writesIn(program, owner)
      .filter(changesShared)
      .map(({ node }) => node),
    ...callsIn(owner).filter(actsOnShared),
  ]);

  const modern = new RequestPath(program, {
    isInitialize: true,
    isModern: true,
    oracle: modernOracle(program, sessions),
  });
  const namesSession = (node: ts.Node): boolean =>
    descendants(node, ts.isExpression).some((part) => program.sdkValuesOf(part, "session-id").length > 0);
  return ends.filter((node) => !modern.isDead(node) && !namesSession(node));
}
