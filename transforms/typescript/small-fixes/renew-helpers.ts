import { helperFilesOf, knownFaults } from "../../../src/typescript/detect/helpers.ts";
import { checkCopiable, isTemplate } from "../../../src/typescript/proofs/templates.ts";
import { isRenewable } from "../../../src/typescript/writer/helper-editions.ts";
import type { Step } from "../step.ts";

/** Writes anew each helper file that has a known fault, unless someone has edited it. */
export const renewHelpers: Step = (context) => {
  const { program, model, writer, note } = context;
  for (const helper of helperFilesOf(context).filter((one) => knownFaults(one).length > 0 && isRenewable(one))) {
    // Today's copies do not start without a patch that the old ones lost.
    for (const entry of model.entries)
      if (entry.servers.some((site) => isTemplate(program, site))) checkCopiable(context, entry);
    writer.renewHelper(helper);
    note(`${helper.fileName} had a known fault and was not edited, so it is written anew.`);
  }
};
