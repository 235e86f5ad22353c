import { ERROR_CODES, RETIRED_CODES, REVISION } from "./revision.ts";

/** The codes that the revision has assigned, each with what it means and the words of an error that means it. */
const ASSIGNED: ReadonlyMap<number, readonly [meaning: string, words: RegExp]> = new Map([
  [ERROR_CODES.headerMismatch, ["a mismatch of headers", /header/i]],
  [ERROR_CODES.missingCapability, ["a missing capability", /capabilit/i]],
  [ERROR_CODES.unsupportedVersion, ["an unsupported version", /version/i]],
]);

/** What is wrong with a server's own error of this code. `text` is the code that makes the error. */
export function reservedCodeFault(
  code: unknown,
  text: string,
): { severity: "error" | "warning"; message: string } | undefined {
  if (typeof code !== "number" || code > -32020 || code < -32099 || code === RETIRED_CODES.urlElicitationRequired)
    return undefined;
  const [meaning, words] = ASSIGNED.get(code) ?? [];
  if (words?.test(text)) return undefined;
  const advice = "Give this error a code outside -32768 to -32000.";
  return meaning
    ? { severity: "error", message: `${REVISION} clients read ${code} as ${meaning}. ${advice}` }
    : { severity: "warning", message: `${REVISION} reserves -32020 to -32099 for itself. ${advice}` };
}
