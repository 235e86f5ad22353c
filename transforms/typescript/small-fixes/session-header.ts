import { SESSION_HEADER } from "../../../src/spec/revision.ts";
import { headerReads, headerSends } from "../../../src/typescript/model/session-code.ts";
import { needsSwitch } from "../../../src/typescript/model/status.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { sessionListsOf } from "../../../src/typescript/detect/cors-lists.ts";
import type { Step, StepContext } from "../step.ts";
import { rangeOf } from "../../../src/typescript/writer/code.ts";

const AMONG_OTHERS = new RegExp(`,\\s*${SESSION_HEADER}(?![\\w-])|(?<![\\w-])${SESSION_HEADER}\\s*,\\s*`, "i");

/** Under `--legacy drop`, takes `Mcp-Session-Id` out of the CORS lists once nothing uses it. */
export const unlistSessionHeader: Step = (context) => {
  const { model, options } = context;
  const overHttp = model.entries.filter(({ transport }) => transport !== "stdio");
  if (options.legacy !== "drop" || overHttp.length === 0) return;
  const isInUse =
    overHttp.some((entry) => needsSwitch(context, entry)) ||
    headerReads(context).length > 0 ||
    headerSends(context).length > 0;
  if (isInUse) return;

  const lists = new Set<ts.Node>();
  for (const { use, literal, isExposed } of sessionListsOf(context)) {
    const [only, ...others] = ts.isArrayLiteralExpression(literal) ? literal.elements : [literal];
    const isAlone = only !== undefined && others.length === 0 && isSessionHeader(context, only);
    // With no list of allowed headers, a CORS library allows them all. So only one of exposed headers may go.
    if (!(isAlone && isExposed && removeSetting(context, use))) lists.add(literal);
  }
  for (const list of lists) unlist(context, list);
};

function isSessionHeader({ program }: StepContext, node: ts.Node): boolean {
  return String(program.constantOf(node)).toLowerCase() === SESSION_HEADER;
}

/** Removes the option or the statement that is given a list, and says whether it could. */
function removeSetting(context: StepContext, { parent }: ts.Node): boolean {
  const { writer } = context;
  const isOneCall = ts.isCallExpression(parent) && !/\(/.test(parent.expression.getText());
  if (ts.isObjectLiteralExpression(parent.parent)) writer.removeItem(parent.parent.properties, parent);
  else if ((isOneCall || ts.isBinaryExpression(parent)) && ts.isExpressionStatement(parent.parent))
    writer.removeStatement(parent.parent);
  else return false;
  return true;
}

function unlist(context: StepContext, list: ts.Node): void {
  const { writer } = context;
  if (ts.isArrayLiteralExpression(list)) {
    for (const element of list.elements)
      if (isSessionHeader(context, element)) writer.removeItem(list.elements, element);
    return;
  }
  const { source, start } = rangeOf(list);
  const found = AMONG_OTHERS.exec(list.getText());
  if (found) writer.remove({ source, start: start + found.index, end: start + found.index + found[0].length });
}
