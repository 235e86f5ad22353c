import { Refused } from "../../../src/core/refusal.ts";
import { Plumbing } from "../../../src/typescript/proofs/plumbing.ts";
import { declarationOfStore } from "../../../src/typescript/model/session-code.ts";
import { sseRoutes } from "../../../src/typescript/proofs/sse-routes.ts";
import type { Entry } from "../../../src/typescript/model/entries.ts";
import { contains, descendants, enclosingStatement, isAccess, spanOf } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { StepContext } from "../step.ts";

/** For `--legacy drop`, once a modern route stands beside them. */
export function removeSseRoutes(context: StepContext, entry: Entry): void {
  const { program, model, writer } = context;
  const { stream, messages } = sseRoutes(program, entry);
  const modern = model.entries.find(
    ({ isModern, node }) => isModern && messages.statements.some((one) => contains(one, node)),
  );
  if (modern)
    throw new Refused(
      "sse-route",
      spanOf(modern.node),
      "The route for messages serves 2026-07-28 too, so it cannot go.",
    );
  const plumbing = new Plumbing(program, entry);
  const removed: ts.Node[] = [stream.statement, messages.statement];
  for (const { statement } of [stream, messages]) {
    if (ts.isIfStatement(statement) && statement.elseStatement) writer.replace(statement, statement.elseStatement);
    else writer.removeStatement(statement);
  }
  const declarations = [...plumbing.stores].flatMap((store) => declarationOfStore(store) ?? []);
  const uses = program.trees
    .flatMap((tree) => descendants(tree, ts.isExpression))
    .filter((node) => (ts.isIdentifier(node) || isAccess(node)) && plumbing.isStore(node));
  for (const use of uses.filter((node) => ![...removed, ...declarations].some((outer) => contains(outer, node)))) {
    const statement = enclosingStatement(use);
    if (!statement || !plumbing.covers(statement))
      throw new Refused("session-bookkeeping", spanOf(use), "This uses the sessions for more than serving them.");
    writer.removeStatement(statement);
  }
}
