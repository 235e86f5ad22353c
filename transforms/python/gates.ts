import { closedGates } from "../../src/python/detect/gates.ts";
import type { Node } from "../../src/python/program/node.ts";
import { operatorOf } from "../../src/python/program/syntax.ts";
import type { StepContext } from "./step.ts";

/** Lets `server/discover` through wherever `initialize` is, and the revision wherever the older ones are. */
export function openGates(context: StepContext): void {
  const { writer } = context;
  const lists = new Set<Node>();
  for (const { test, beside, missing } of closedGates(context)) {
    const holder = beside?.parent;
    if (!beside || !holder || lists.has(holder)) continue;
    const added = writer.string(beside, missing);
    if (beside.ancestor("case_pattern")) writer.wrap(beside, "", ` | ${added}`);
    else if (holder === test) {
      const subject = test.children.find((side) => side !== beside)?.text;
      writer.replace(
        test,
        `${subject} ${/^(==|is)$/.test(operatorOf(test)) ? "in" : "not in"} (${beside.text}, ${added})`,
      );
    } else if (/^(list|tuple|set)$/.test(holder.type)) writer.addItems(holder, added);
    lists.add(holder);
  }
}
