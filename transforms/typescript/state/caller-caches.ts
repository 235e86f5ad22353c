import { featuresOf } from "../../../src/typescript/detect/features.ts";
import { receiverOf } from "../../../src/typescript/model/entries.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { type Code, code } from "../../../src/typescript/writer/code.ts";
import type { StepContext } from "../step.ts";

const NOTE =
  "What each session cached of its caller is read from each 2026-07-28 request, so those clients must send it every time.";

/** Gives each request without a session its own entry in the maps that cache a token or a principal by session. */
export function cacheCallersPerRequest(context: StepContext): void {
  const { writer, note } = context;
  const caches = featuresOf(context).flatMap(({ remedy }) => remedy?.caches ?? []);
  for (const { connect, cache, value, isOptional } of new Map(caches.map((one) => [one.cache, one])).values()) {
    const operand = ts.isBinaryExpression(value) || ts.isConditionalExpression(value) ? code`(${value})` : value;
    const given: Code = isOptional ? code`${operand} || undefined` : value;
    writer.wrap(receiverOf(connect), `${writer.helper(connect, "cachePerRequest")}(`, code`, ${cache}, ${given})`);
    note(NOTE);
  }
}
