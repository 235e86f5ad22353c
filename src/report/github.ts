import type { Outcome } from "../engine/outcome.ts";
import type { ReportedFinding } from "../engine/report.ts";
import { printable } from "./printable.ts";
import { repositoryPath } from "./repository-path.ts";
import { fileAndLine, fullMessage, summaryLine, UNUSED_BASELINE, unusedBaselineLines } from "./wording.ts";

const COMMANDS = { error: "error", warning: "warning", note: "notice" } as const;

const escapeMessage = (text: string): string => printable(text).replaceAll(/[%\n]/g, encodeURIComponent);
const escapeProperty = (text: string): string => escapeMessage(text).replaceAll(/[:,]/g, encodeURIComponent);

/**
 * GitHub shows ten annotations of each level for a step, and leaves the rest to the log. So blocking lines come
 * first, and each rule has its turn before any has a second.
 */
function mostTellingFirst(findings: readonly ReportedFinding[]): ReportedFinding[] {
  const turns = new Map<string, number>();
  const ranked = findings.map((finding) => {
    const { rule, refusal } = finding;
    const rank = !refusal ? 1 : fileAndLine(refusal) === fileAndLine(finding) ? 0 : 2;
    const turn = turns.get(`${rank} ${rule}`) ?? 0;
    turns.set(`${rank} ${rule}`, turn + 1);
    return { finding, rank, turn };
  });
  return ranked.sort((a, b) => a.turn - b.turn || a.rank - b.rank).map(({ finding }) => finding);
}

/** Workflow commands, which GitHub Actions shows as annotations. */
export function githubReport(outcome: Outcome): string {
  const { report } = outcome;
  const annotations = mostTellingFirst(report.findings).map((finding) => {
    const { line, endLine, column, endColumn, rule, severity } = finding;
    // GitHub takes columns only for an annotation on one line.
    const columns = line === endLine ? { col: column, endColumn } : {};
    const properties = Object.entries({
      file: repositoryPath(outcome, finding),
      line,
      endLine,
      ...columns,
      title: `mcp-migrate ${rule}`,
    })
      .map(([key, value]) => `${key}=${escapeProperty(String(value))}`)
      .join(",");
    return `::${COMMANDS[severity]} ${properties}::${escapeMessage(fullMessage(finding))}`;
  });
  const unused = unusedBaselineLines(report);
  const notice = `::notice title=mcp-migrate baseline::${escapeMessage([UNUSED_BASELINE, ...unused].join("\n"))}`;
  return `${[...annotations, ...(unused.length > 0 ? [notice] : []), summaryLine(report)].join("\n")}\n`;
}
