import { Refused } from "../../../src/core/refusal.ts";
import { type Entry, optionsOf } from "../../../src/typescript/model/entries.ts";
import { optionMember } from "../../../src/typescript/model/options.ts";
import { spanOf, unwrap } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { StepContext } from "../step.ts";

const REJECT = 'legacy: "reject"';

/** Has a modern entry point turn 2025 clients away. */
export function rejectLegacy({ program, writer }: StepContext, { node }: Entry): void {
  if (!ts.isCallExpression(node)) return;
  const given = optionsOf(program, node);
  const literal = given && unwrap(given);
  const existing = optionMember(program, given, "legacy");
  if (existing) writer.replace(existing, REJECT);
  else if (!literal) writer.appendItems(node, node.arguments, `{ ${REJECT} }`);
  else if (ts.isObjectLiteralExpression(literal)) writer.appendItems(literal, literal.properties, REJECT);
  else writer.wrap(literal, "{ ...", `, ${REJECT} }`);
}

/** A diverted transport stops serving anyone itself. */
export function removeLegacyServer({ program, writer }: StepContext, { diversion, node }: Entry): void {
  const member = optionMember(program, diversion?.arguments[1], "legacyServer");
  if (!diversion)
    throw new Refused(
      "session-bookkeeping",
      spanOf(node),
      "This transport is made outside the code that only 2025 clients reach.",
    );
  if (member && ts.isObjectLiteralExpression(member.parent)) writer.removeItem(member.parent.properties, member);
}
