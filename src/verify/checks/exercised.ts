import { counted } from "../../report/wording.ts";
import type { Aspect, Coverage, Replayed } from "../exercise/exercise.ts";
import { pass, skip, type Verdict, type Verdicts, warn } from "./check.ts";
import { acrossEras, judge } from "./comparisons.ts";

function checkCoverage({ tools, called, reached, leftOut }: Coverage): Verdict {
  const message = `${called} of ${counted(tools, "tool")} called in the sandbox, and ${reached} took the made-up arguments.`;
  return reached === tools && leftOut.length === 0 ? pass(message) : { ...warn(message), details: leftOut };
}

/** `other` names what the replays were compared with. */
export function checkExercise(coverage: Coverage, replays: readonly Replayed[], other: string): Verdicts {
  const check = (aspect: Aspect, what: string): Verdict => {
    if (replays.length === 0) return skip("Only one era is served, so there is nothing to compare. Pass --against.");
    const changes = acrossEras(replays.map((each) => [each.era, each[aspect]]));
    return judge(changes, ["changed"], `${what} differ from ${other}.`, `${what} are the same as ${other}.`);
  };
  return {
    exercise: checkCoverage(coverage),
    "exercised-answers": check("answers", "The answers to made-up calls"),
    "outgoing-requests": check("requests", "The requests to other hosts"),
    connections: check("connections", "The connections to other hosts"),
  };
}
