import { mustLeaveVersion1 } from "../../../src/typescript/detect/legacy-sdk.ts";
import { upgradesFramework } from "../../../src/typescript/frameworks/frameworks.ts";
import { fileOf } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { v1Subpath } from "../../../src/typescript/model/sdk-exports.ts";
import { loadsOf } from "../../../src/typescript/model/sdk-loads.ts";
import { portDirectCalls } from "./test-contexts.ts";
import { compareByMethod } from "./test-methods.ts";
import type { Step } from "../step.ts";
import { refuseBlockers } from "./blockers.ts";
import { declareCapabilities } from "./capabilities.ts";
import { moveContext } from "./context.ts";
import { moveErrors } from "./errors.ts";
import { replaceFrameworkTransports } from "./framework-transports.ts";
import { annotateReplacements, assertVaryingHandlers } from "./handler-types.ts";
import { moveImports } from "./imports.ts";
import { moveJsDocTypes } from "./jsdoc.ts";
import { moveMocks } from "./mocks.ts";
import { moveRegistrations } from "./registrations.ts";
import { moveRequestHandlers } from "./request-handlers.ts";
import { moveRouteHandlers } from "./route-handlers.ts";
import { adapterFor, isAllZod4 } from "./adapter.ts";
import { convertUpdates, moveOptionalOutsideCompletable } from "./schemas.ts";
import { keepShortMethods, moveMentions } from "./short-methods.ts";
import { assertOpenContent, markOptionalArguments } from "./stricter-types.ts";
import { moveTypes } from "./types.ts";
import { planUpgrade, type Upgrade } from "./upgrade.ts";

/** Moves a package's servers from version 1 of the SDK to version 2. They serve the same clients as before. */
export const upgradeSdk: Step = (context) => {
  if (!mustLeaveVersion1(context) && !upgradesFramework(context)) return;
  const upgrade = planUpgrade(context);
  const adapter = adapterFor(upgrade);
  refuseBlockers(upgrade, adapter);
  // Imports come first: the later parts use the names that they settle, and replace some of what they renamed.
  moveImports(upgrade);
  moveMocks(upgrade);
  compareByMethod(upgrade);
  moveJsDocTypes(upgrade);
  moveErrors(upgrade);
  moveTypes(upgrade, adapter);
  assertOpenContent(upgrade);
  markOptionalArguments(upgrade, adapter);
  assertVaryingHandlers(upgrade);
  annotateReplacements(upgrade);
  moveContext(upgrade);
  portDirectCalls(upgrade);
  moveRegistrations(upgrade, adapter);
  moveMentions(upgrade);
  keepShortMethods(upgrade, adapter);
  convertUpdates(upgrade, adapter);
  if (isAllZod4(adapter)) moveOptionalOutsideCompletable(upgrade);
  moveRequestHandlers(upgrade);
  moveRouteHandlers(upgrade);
  replaceFrameworkTransports(upgrade);
  declareCapabilities(upgrade);
  noteDifferences(upgrade);
};

function noteDifferences({ program, indirectUse, isTest, note }: Upgrade): void {
  if (program.registrations.some(({ kind }) => kind === "tool")) {
    note(
      "Version 2 of the SDK words its own errors differently, and answers a call to an unknown tool with error -32602 instead of a failed result.",
    );
  }
  if (loadsOf(program, (module) => v1Subpath(module) === "server/express").length > 0) {
    note(
      "On localhost, `createMcpExpressApp` now refuses browser pages from other origins. List those that you serve in its `allowedOrigins`.",
    );
  }
  for (const { fileName, statements } of program.trees.filter((tree) => !ts.isExternalModule(tree))) {
    if (statements.some((one) => ts.isModuleDeclaration(one) && v1Subpath(one.name.text) !== undefined))
      note(
        `${fileName} stands in for the types of version 1. From now on, the code is checked against version 2's own.`,
      );
  }
  if (indirectUse && isTest(fileOf(indirectUse))) {
    note(
      `\`tool()\` and its kin stay, through \`withShortMethods\`, since ${fileOf(indirectUse)} stands in for them. Once the tests expect \`registerTool\`, that can go.`,
    );
  }
}
