import type { Entry } from "../../../src/typescript/model/entries.ts";
import { endingsOfCalls } from "../../../src/typescript/model/shutdown.ts";
import type { StepContext } from "../step.ts";

/** Closing the transports ended the open calls, so that the listener could close. Now a handler holds calls too. */
export function keepShutdownEffect(context: StepContext, entry: Entry): void {
  const { program, writer } = context;
  for (const statement of endingsOfCalls(context, entry)) {
    const isDone = program.sdkCalls.some(
      (call) => call.parent.parent === statement.parent && program.helperOf(call.expression) === "endOpenCalls",
    );
    if (!isDone) writer.insertBefore(statement, `${writer.helper(statement, "endOpenCalls")}();`);
  }
}
