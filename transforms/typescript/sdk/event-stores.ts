import { v1Subpath } from "../../../src/typescript/model/sdk-exports.ts";
import { loadsOf } from "../../../src/typescript/model/sdk-loads.ts";
import { bindingOf } from "../../../src/typescript/program/scopes.ts";
import { memberName, outermost } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { Step, StepContext } from "../step.ts";

const EXAMPLE = "examples/shared/inMemoryEventStore";

/** Version 2 ships no examples. Their event store serves only resumption, so it goes with the option that takes it. */
export const dropExampleEventStores: Step = (context) => {
  const { program, writer, note } = context;
  if (loadsOf(program, (module) => v1Subpath(module) === EXAMPLE).length === 0) return;
  for (const store of program.constructions) {
    if (v1Subpath(program.sdkExportOf(store.expression)?.module ?? "") !== EXAMPLE) continue;
    const { parent } = outermost(store);
    const statement = parent.parent.parent;
    const isAlone =
      ts.isVariableDeclaration(parent) &&
      ts.isVariableStatement(statement) &&
      !statement.modifiers &&
      statement.declarationList.declarations.length === 1;
    const uses = isAlone ? (bindingOf(parent.name)?.references ?? []) : [store];
    const options = uses.flatMap((use) => optionTaking(context, use) ?? []);
    if (options.length < uses.length) continue;
    for (const option of options) writer.removeItem((option.parent as ts.ObjectLiteralExpression).properties, option);
    if (isAlone) writer.removeStatement(statement);
    note("The event store from the old SDK's examples is gone, so 2025 clients can no longer resume a broken stream.");
  }
};

/** The `eventStore` member, in the options of a transport, that an expression is the value of. */
function optionTaking({ program }: StepContext, use: ts.Expression): ts.Node | undefined {
  const { parent: member } = outermost(use);
  if (!ts.isObjectLiteralElementLike(member) || memberName(member) !== "eventStore") return undefined;
  const takesIt = ({ arguments: given }: ts.NewExpression): boolean =>
    !!given?.[0] && program.resolve(given[0]) === member.parent;
  const transports = program.constructions.filter((made) => program.sdkValuesOf(made, "transport").length > 0);
  return transports.some(takesIt) ? member : undefined;
}
