import { ts } from "../../../src/typescript/program/ts.ts";
import { corsListsOf } from "../../../src/typescript/detect/cors-lists.ts";
import type { Step } from "../step.ts";
import { literal } from "../../../src/typescript/writer/code.ts";

/** Adds the routing headers to each CORS list, in the case and with the separator that the list has. */
export const allowRoutingHeaders: Step = (context) => {
  const { writer } = context;
  const lists = new Map(corsListsOf(context).map((list) => [list.literal, list]));
  for (const [list, { names, missing }] of lists) {
    const added = names.every((name) => name === name.toLowerCase())
      ? missing.map((name) => name.toLowerCase())
      : missing;
    if (ts.isArrayLiteralExpression(list)) {
      writer.appendItems(list, list.elements, ...added.map(literal));
      continue;
    }
    const separator = /,\S/.test(list.getText()) ? "," : ", ";
    writer.insertAt(
      list,
      list.end - 1,
      added.map((name) => separator + name),
    );
  }
};
