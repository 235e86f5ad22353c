import { printableJson } from "../report/printable.ts";
import { readRecording, recordingText } from "../verify/recording-file.ts";
import { verify } from "../verify/verify.ts";
import { withInterrupt } from "./interrupt.ts";
import { saveOutput } from "./project-command.ts";
import { colourFor, withProgress } from "./terminal.ts";
import type { VerifyFlags } from "./verify-flags.ts";
import { targetFrom } from "./verify-target.ts";
import { verifyText } from "./verify-text.ts";

export async function runVerify(command: readonly string[], flags: VerifyFlags): Promise<number> {
  const { save, output, maxToolTokens } = flags;
  const target = targetFrom(command, flags);
  const against = flags.against === undefined ? undefined : readRecording(flags.against, target.cwd);
  const { report, recording } = await withInterrupt((signal) =>
    withProgress((onProgress) =>
      verify({ ...target, signal, onProgress }, { against, maxToolTokens, records: save !== undefined }),
    ),
  );

  const text =
    flags.format === "json"
      ? printableJson(report)
      : verifyText(report, colourFor(output ? undefined : process.stdout));
  if (output) saveOutput(output, text);
  else process.stdout.write(text);

  if (save !== undefined) {
    // With --against on the same file, saving a failed run would replace the only record of how it was.
    const keepsOld = !recording || report.checks.some(({ name, result }) => name === "unchanged" && result === "fail");
    if (!keepsOld) saveOutput(save, recordingText(recording));
    const cause = recording ? "the server differs from --against" : "no client works";
    process.stderr.write(keepsOld ? `Nothing was saved, as ${cause}.\n` : `Saved the recording in ${save}.\n`);
  }
  return report.passed ? 0 : 1;
}
