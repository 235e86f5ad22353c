import { isOnlyLogged } from "../../../src/typescript/model/effects/uses.ts";
import type { Entry } from "../../../src/typescript/model/entries.ts";
import { isWritten } from "../../../src/typescript/program/scopes.ts";
import { isAccess, outermost } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { unmetNeedsOf } from "../../../src/typescript/proofs/missing-values.ts";
import type { StepContext } from "../step.ts";

/** Turns `clientInfo.name` and `id.slice(0, 8)` into optional chains, where a modern request only logs them. */
export function readOptionallyInLogs(context: StepContext, entry: Entry): void {
  const { program, writer } = context;
  for (const node of unmetNeedsOf(context, entry).filter(ts.isPropertyAccessExpression)) {
    const chain = chainOf(node);
    if (!isWritten(chain) && isOnlyLogged(program, chain)) writer.insertAt(node, node.name.pos - 1, "?");
  }
}

function chainOf(node: ts.Expression): ts.Expression {
  const { parent } = outermost(node);
  const goesOn = (isAccess(parent) || ts.isCallExpression(parent)) && parent.expression === outermost(node);
  return goesOn ? chainOf(parent) : node;
}
