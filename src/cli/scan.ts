import { outcomeOf } from "../engine/outcome.ts";
import { updateBaseline } from "../engine/update-baseline.ts";
import { oneLine } from "../report/printable.ts";
import { counted } from "../report/wording.ts";
import type { ProjectFlags } from "./flags.ts";
import { planFromFlags, printReport } from "./project-command.ts";

export interface ScanFlags extends ProjectFlags {
  readonly updateBaseline?: boolean;
}

export async function runScan(paths: readonly string[], flags: ScanFlags): Promise<number> {
  const migration = await planFromFlags(paths, flags, true);
  if (flags.updateBaseline) {
    const { file, count } = await updateBaseline(migration);
    process.stderr.write(`Recorded ${counted(count, "finding")} in ${oneLine(file)}.\n`);
  }
  return printReport(outcomeOf(migration, "scan"), paths, flags);
}
