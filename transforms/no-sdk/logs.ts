import { Refused } from "../../src/core/refusal.ts";
import {
  ancestorsOf,
  child,
  headOf,
  type Node,
  nodesIn,
  outermost,
  statementOf,
  textOf,
} from "../../src/no-sdk/code/tree.ts";
import { isInLog } from "../../src/no-sdk/model/effects.ts";
import { unaskedLogs } from "../../src/no-sdk/server/conformance.ts";
import type { Rewrite } from "./rewrite.ts";

/** A modern client gets a log only if its request asks for logs of that level. */
export function guardLogs(rewrite: Rewrite): void {
  const { server, editor, dialect } = rewrite;
  for (const method of unaskedLogs(server)) {
    const level = child(
      nodesIn(statementOf(method)).find(({ kind, name }) => kind === "entry" && name === "level"),
      "value",
    );
    for (const send of sendsOf(rewrite, method)) {
      const isPlain = level && nodesIn(level).every(({ kind }) => kind !== "call") && rewrite.isVisible(level, send);
      const test = isPlain
        ? `${rewrite.helper("wantsLog", send)}(${rewrite.metaAt(send)}, ${textOf(level)})`
        : `${dialect.not}${rewrite.isModern(send)}`;
      if (send.kind === "statement") editor.guard(send, test);
      else editor.wrap(send, `${test} ${dialect.and} `);
    }
  }
}

/** The statements, or the bodies of arrows, that do nothing but send the message which has this method. */
function sendsOf({ server }: Rewrite, method: Node): Node[] {
  const sendAround = (node: Node): Node | undefined => {
    const statement = statementOf(node);
    const calls = ancestorsOf(node).filter(({ kind, start }) => kind === "call" && start >= statement.start);
    const whole = calls.map(outermost).find(({ role, parent }) => role === "body" || parent?.kind === "statement");
    return whole?.role === "body" ? whole : whole?.parent;
  };
  const held = child(child(statementOf(method), "value"), "target")?.variable?.reads;
  const sends = (sendAround(method) || !held ? [method] : held.filter((read) => !isInLog(read, server.flow))).map(
    sendAround,
  );
  if (sends.every((send) => send !== undefined)) return [...new Set(sends)];
  throw new Refused("hand-written-push", headOf(method), "This log is not sent by a statement that could be left out.");
}
