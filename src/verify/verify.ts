import { Failure } from "../core/failure.ts";
import { fail, pass, skip, type Verdict, type Verdicts } from "./checks/check.ts";
import { checkSameAnswers, checkSameOffer, checkUnchanged, type EraView } from "./checks/comparisons.ts";
import { type Examination, examine } from "./examine.ts";
import { lookAt, type Recording, withSecondStart } from "./observation/recording.ts";
import { reportOf, type VerifyReport } from "./report.ts";
import type { Target } from "./wire/target.ts";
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

function compareEras(reference: Recording | undefined, { modern, instances }: Examination): Verdicts {
  if (!reference || !modern) return {};
  return {
    ...(reference.era === "legacy" && { "same-offer": checkSameOffer(reference, modern) }),
    "same-answers":
      modern.calls.length > 0
        ? checkSameAnswers(reference, modern, instances)
        : skip("No tool was called. Name calls that are safe to repeat with --call."),
  };
}

function compareWithRecording(against: Recording, reference: Recording | undefined, found: Examination): Verdict {
  const views: EraView[] = [];
  if (reference?.era === "legacy") views.push({ ...reference, observation: reference.observations[0] });
  if (found.modern) views.push({ era: "modern", observation: found.modern, refuses: found.refuses ?? against.refuses });
  return views.length > 0 ? checkUnchanged(against, views) : skip("No client works, so there is nothing to compare.");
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
  const found = await withServer(target, 2, (server) => examine(server, target, first));

  let reference = first.recording;
  const needsReference = records || target.calls.length > 0;
  if (!reference && found.modern && needsReference) reference = (await lookAt(target, ["modern"])).recording;
  // Only a second start tells a difference between the eras from a value that is never the same.
  const erasDiffer = Object.values(compareEras(reference, found)).some(({ details }) => details);
  if (reference && (records || erasDiffer)) reference = await withSecondStart(reference, target);

  const { tools } = found.modern ?? reference?.observations[0] ?? {};
  const cost = tools && toolCost(tools, found.ttlMs);
  const verdicts: Verdicts = {
    ...found.verdicts,
    ...compareEras(reference, found),
    unchanged: against && compareWithRecording(against, reference, found),
    "tool-tokens": maxToolTokens === undefined ? undefined : checkToolTokens(cost, maxToolTokens),
  };
  const report = reportOf(target, verdicts, {
    instances: found.instances,
    serves: { modern: found.modern !== undefined, legacy: first.recording !== undefined },
    toolCost: cost,
    stderr: found.stderr || (first.recording ? "" : first.stderr),
  });
  return { report, recording: records ? reference : undefined };
}
