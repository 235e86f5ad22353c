import type { Finding } from "../../core/finding.ts";
import { refuse } from "../../core/refusal.ts";
import type { Usage, UsageDetector } from "../model/analysis.ts";
import { headerReads } from "../model/session-code.ts";
import { fileOf, methodCall, spanOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { routeHandlersOf } from "./route-handlers.ts";

/** A framework's route has no sessions, but the code around it may keep its own by the session header. */
export const detectOwnSessions: UsageDetector = (analysis) => {
  const { program, isTest } = analysis;
  const reads = routeHandlersOf(analysis).length > 0 ? headerReads(analysis) : [];
  const readBehind = (key: ts.Node | undefined): ts.Node | undefined =>
    key && reads.find((read) => program.sdkValuesOf(key, "session-id").some(({ site }) => site === read));
  const candidates = reads.length > 0 ? [...program.calls, ...program.assignments] : [];
  return candidates.flatMap((write): Usage[] => {
    const [store, key] = storeAndKeyOf(write);
    const read = isTest(fileOf(write)) ? undefined : readBehind(key);
    if (!store || !read) return [];
    const refusal = refuse("session-state", spanOf(write), "This route keeps sessions of its own.");
    const usage = (rule: Finding["rule"], at: ts.Node, message: string): Usage => ({
      finding: { ...spanOf(at), rule, severity: "error", message, refusal },
      servers: [],
      blocks: ["http"],
      needsSession: true,
    });
    return [
      usage("session-id", read, "2026-07-28 clients send no `Mcp-Session-Id`, so this is undefined for all of them."),
      usage("session-store", program.definitionOf(store)?.declaration ?? store, "This is keyed by the session id."),
    ];
  });
};

function storeAndKeyOf(write: ts.CallExpression | ts.BinaryExpression): [ts.Node?, ts.Node?] {
  if (ts.isBinaryExpression(write))
    return ts.isElementAccessExpression(write.left) ? [write.left.expression, write.left.argumentExpression] : [];
  const { receiver, name } = methodCall(write) ?? {};
  const [key] = write.arguments;
  return receiver && key && /^(set|add|put|hset|setex)$/.test(name ?? "") ? [receiver, key] : [];
}
