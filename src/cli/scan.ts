import { outcomeOf } from "../engine/outcome.ts";
import { updateBaseline } from "../engine/update-baseline.ts";
import { oneLine } from "../report/printable.ts";
import { counted } from "../report/wording.ts";
import type { ExtraReport, ProjectFlags } from "./flags.ts";
import { planFromFlags, printReport } from "./project-command.ts";

export interface ScanFlags extends ProjectFlags {
  readonly updateBaseline?: boolean;
  readonly rule?: ProjectFlags["rules"];
  readonly also?: readonly ExtraReport[];
}

export async function runScan(paths: readonly string[], given: ScanFlags): Promise<number> {
  // Whoever asks for a rule wants to see its findings, also those that wait for a blocker.
  const flags = given.rule ? { ...given, rules: given.rule, verbose: true } : given;
  const migration = await planFromFlags(paths, flags, true);
  if (flags.updateBaseline) {
    const { file, count } = await updateBaseline(migration);
    process.stderr.write(`Recorded ${counted(count, "finding")} in ${oneLine(file)}.\n`);
  }
  const outcome = outcomeOf(migration, "scan");
  for (const extra of flags.also ?? []) await printReport(outcome, paths, { ...flags, ...extra });
  return printReport(outcome, paths, flags);
}
