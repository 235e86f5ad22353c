import { Failure } from "../../core/failure.ts";
import { redacted } from "./redaction.ts";
import type { Target } from "./target.ts";

/** The server could not be started or reached, so nothing was tested. */
export class Unreachable extends Failure {}

/** The same for a confined server, which may well start outside. */
export class NotStartedInSandbox extends Unreachable {}

const CONFINED =
  "It ran in the sandbox, with no network, no files but the project's, and only the variables that --env passes.";

export function unreachable(target: Target, message: string, stderr = ""): Unreachable {
  const tail = stderr && `\nThe end of its stderr:\n${stderr.replaceAll(/^/gm, "  ")}`;
  if (target.exercise) return new NotStartedInSandbox(redacted(`${message}\n${CONFINED}${tail}`, target));
  return new Unreachable(redacted(message + tail, target));
}
