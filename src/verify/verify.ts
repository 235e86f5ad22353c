import { Failure } from "../core/failure.ts";
import { fail, pass, skip, type Verdict, type Verdicts } from "./checks/check.ts";
import { checkSameAnswers, checkSameOffer, checkUnchanged, type EraView } from "./checks/comparisons.ts";
import { type Examination, examine } from "./examine.ts";
import { checkExercise } from "./checks/exercised.ts";
import { checkUnasked } from "./checks/features.ts";
import { coverageOf, type Replayed, replayIn, workingCalls } from "./exercise/exercise.ts";
import { type Script, writeScript } from "./exercise/script.ts";
import { type Look, lookAt, withSecondStart } from "./observation/look.ts";
import { completed, type Recording } from "./recording.ts";
import { redacted } from "./wire/redaction.ts";
import { reportOf, type VerifyReport } from "./report.ts";
import { callsTools, type Target } from "./wire/target.ts";
import { type ToolCost, toolCost } from "./tool-cost.ts";
import { withServer } from "./wire/with-server.ts";

export interface VerifyOptions {
  readonly against?: Recording;
  /** Also returns a recording, for a later `against`. */
  readonly records?: boolean;
  readonly maxToolTokens?: number;
}

export interface Verification {
  readonly report: VerifyReport;
  /** Undefined unless it was asked for and some client works. */
  readonly recording?: Recording;
}

function compareEras(reference: Look | undefined, { modern, instances }: Examination, target: Target): Verdicts {
  if (!reference || !modern) return {};
  return {
    ...(reference.era === "legacy" && { "same-offer": checkSameOffer(reference, modern) }),
    "same-answers":
      modern.calls.length > 0
        ? checkSameAnswers(reference, modern, instances)
        : callsTools(target)
          ? undefined
          : skip("No tool was called. Pass --exercise, or name calls that are safe to repeat with --call."),
  };
}

function compareWithRecording(
  against: Recording,
  reference: Look | undefined,
  found: Examination,
  target: Target,
): Verdict {
  const views: EraView[] = [];
  if (reference?.era === "legacy") views.push({ ...reference, observation: reference.observations[0] });
  if (found.modern) views.push({ era: "modern", observation: found.modern, refusals: found.refusals ?? {} });
  if (views.length === 0) return skip("No client works, so there is nothing to compare.");
  const cause = callsTools(target) ? "the recording was made without --exercise" : "pass --exercise";
  const notes =
    callsTools(target) === (against.exercise !== undefined) ? [] : [`made-up calls were not compared: ${cause}`];
  // It may have been made where a variable that is hidden now was not.
  const before = { ...against, observations: redacted(against.observations, target) };
  return checkUnchanged(before, views, reference?.endpoint, notes);
}

/** A recording's script is replayed in every era. One that was written just now has had its own. */
function replays(
  script: Script | undefined,
  isRecorded: boolean,
  serves: VerifyReport["serves"],
  target: Target,
): Promise<Replayed[]> {
  const eras = (["legacy", "modern"] as const).filter((era) => serves[era] && (isRecorded || era !== script?.era));
  return script ? replayIn(eras, script, target) : Promise.resolve([]);
}

function checkToolTokens(cost: ToolCost | undefined, limit: number): Verdict {
  const tokens = cost?.tokens ?? 0;
  if (tokens > limit) return fail(`tools/list costs ${tokens} tokens, and the limit is ${limit}.`);
  return pass(`tools/list costs ${tokens} of the ${limit} tokens allowed.`);
}

/** Tests a server on the wire. Throws a Failure if it cannot be started or reached. */
export async function verify(
  target: Target,
  { against, records, maxToolTokens }: VerifyOptions = {},
): Promise<Verification> {
  if (against && (against.transport === "http") !== target.urls.length > 0) {
    throw new Failure(
      `The recording was made over ${against.transport}, so verify the server over ${against.transport} too.`,
    );
  }
  const first = await lookAt(target, ["legacy"]);
  const recorded = callsTools(target) ? against?.exercise : undefined;
  const fresh =
    callsTools(target) && !recorded ? await writeScript(target, first.look ? "legacy" : "modern") : undefined;
  const script = recorded ?? fresh;
  const hasPast = first.look !== undefined || against?.era === "legacy";
  const background = { ...first, hasPast, madeUp: script ? workingCalls(script, target) : [] };
  const found = await withServer(target, 2, (server) => examine(server, target, background));
  const serves = { modern: found.modern !== undefined, legacy: first.look !== undefined };

  let reference = first.look;
  const needsReference = records || target.calls.length > 0 || against?.endpoint;
  if (!reference && found.modern && needsReference) reference = (await lookAt(target, ["modern"])).look;
  // Only a second start tells a difference between the eras from a value that is never the same.
  const erasDiffer = Object.values(compareEras(reference, found, target)).some((verdict) => verdict?.details);
  if (reference && erasDiffer) reference = await withSecondStart(reference, target);
  const recording = records && reference ? await completed(reference, target, fresh) : undefined;
  const replayed = await replays(recorded ?? recording?.exercise ?? fresh, recorded !== undefined, serves, target);

  const { tools } = found.modern ?? reference?.observations[0] ?? {};
  const cost = tools && toolCost(tools, found.ttlMs);
  const exercise = script && coverageOf(script);
  const modernRuns = [
    ...replayed.filter(({ era }) => era === "modern"),
    ...(fresh?.era === "modern" ? fresh.runs : []),
  ];
  const { heard, discovered = {} } = found;
  const verdicts: Verdicts = {
    ...found.verdicts,
    ...compareEras(reference, found, target),
    ...(exercise && checkExercise(exercise, replayed, recorded ? "those recorded" : "those for 2025 clients")),
    unasked: heard && checkUnasked([...heard, ...modernRuns.flatMap((run) => run.heard)], { discovered, hasPast }),
    unchanged: against && compareWithRecording(against, reference, found, target),
    "tool-tokens": maxToolTokens === undefined ? undefined : checkToolTokens(cost, maxToolTokens),
  };
  const stderr = found.stderr || (first.look ? "" : first.stderr);
  return {
    report: reportOf(target, verdicts, { instances: found.instances, serves, toolCost: cost, exercise, stderr }),
    recording,
  };
}
