import { ERROR_CODES, RETIRED_CODES } from "../../../src/spec/revision.ts";
import { throwsRetiredCode, wrongCodesOf } from "../../../src/typescript/detect/thrown-codes.ts";
import type { Step } from "../step.ts";

/** Changes a code where it is thrown. A constant that held it may also serve to recognise other servers' errors. */
export const correctErrorCodes: Step = (context) => {
  for (const { code, to } of wrongCodesOf(context)) context.writer.replace(code, String(to));
  if (throwsRetiredCode(context)) {
    const { resourceNotFound } = RETIRED_CODES;
    context.note(
      `Error ${resourceNotFound} is now sent as ${ERROR_CODES.invalidParams}, to 2025 clients too: the SDK allows nothing else.`,
    );
  }
};
