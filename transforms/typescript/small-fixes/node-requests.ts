import { compilerOptionsFor } from "../../../src/typescript/manifest/tsconfig.ts";
import { isTypeScriptPath } from "../../../src/typescript/program/parse.ts";
import { fileOf } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { Step } from "../step.ts";

const TAKES_NODE_REQUEST = /^(toNodeHandler\(\)|toWebRequest)$/;

/** Under `exactOptionalPropertyTypes`, Node's `method?: string | undefined` does not fit the SDK's `method?: string`. */
export const assertNodeRequests: Step = ({ program, snapshot, writer }) => {
  for (const call of program.calls) {
    const [request] = call.arguments;
    const { module = "", path = "" } = program.sdkExportOf(call.expression) ?? {};
    if (!request || !TAKES_NODE_REQUEST.test(path) || !ts.isLeftHandSideExpression(request)) continue;
    if (isTypeScriptPath(fileOf(call)) && compilerOptionsFor(fileOf(call), snapshot)?.hasExactOptionals)
      writer.wrap(request, "", ` as ${writer.importType(call, module, "NodeIncomingMessageLike")}`);
  }
};
