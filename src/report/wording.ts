import type { Place, Report, ReportedEntryPoint, ReportedFinding, ReportedPackage } from "../engine/report.ts";

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function fileAndLine({ file, line }: Place): string {
  return `${file}:${line}`;
}

const TRANSPORTS = { stdio: "stdio", http: "HTTP", sse: "HTTP+SSE", custom: "custom transport", unknown: "server" };

export function transportName({ transport }: ReportedEntryPoint): string {
  return TRANSPORTS[transport];
}

/** A server that works for 2025 clients is "not ready", never "broken". */
export function verdictWords(verdict: ReportedPackage["verdict"], { command }: Report): string {
  const done = command === "apply";
  return {
    ready: "ready",
    migrates: done ? "migrated" : "not ready; apply migrates it",
    partial: done ? "migrated in part" : "not ready; apply migrates part of it",
    blocked: "not ready; blocked",
    unknown: "no entry point was analysed; test it with verify",
  }[verdict];
}

export function entryVerdictWords({ verdict, refusals }: ReportedEntryPoint, report: Report): string {
  const titles = [...new Set(refusals.map(({ title }) => title))];
  return verdictWords(verdict, report) + (verdict === "blocked" && titles.length > 0 ? ` by ${titles.join("; ")}` : "");
}

/** A finding in plain sentences, for formats that have one field for it. */
export function fullMessage({ message, fixable, refusal }: ReportedFinding): string {
  if (fixable) return `${message}\nmcp-migrate apply fixes this.`;
  if (!refusal) return message;
  return `${message}\nBlocked by ${refusal.title} at ${fileAndLine(refusal)}: ${refusal.detail}\n${refusal.advice}`;
}

export function summaryLine(report: Report): string {
  const { command, summary, findings, packages, baselined, suppressed } = report;
  const levels = [
    [summary.errors, "error"],
    [summary.warnings, "warning"],
    [summary.notes, "note"],
  ] as const;
  const found = levels
    .filter(([count]) => count > 0)
    .map(([count, noun]) => counted(count, noun))
    .join(", ");
  const sentences: string[] = [];

  if (command !== "scan") {
    const files = counted(report.changes.length, "file");
    const fixed = counted(summary.fixed, "finding");
    if (report.changes.length === 0) sentences.push("No file was changed.");
    else sentences.push(command === "apply" ? `Fixed ${fixed} in ${files}.` : `Would fix ${fixed} in ${files}.`);
    if (found) sentences.push(`Left: ${found}.`);
  } else if (found) {
    const share =
      summary.fixable === findings.length ? (findings.length === 1 ? "it" : "all of them") : summary.fixable || "none";
    sentences.push(`Found ${found}; apply fixes ${share}.`);
  } else if (packages.length > 0 || baselined.length + suppressed.length > 0) {
    sentences.push(baselined.length > 0 ? "No new findings." : "No findings.");
  }
  if (packages.length + findings.length + baselined.length + suppressed.length === 0)
    sentences.push("No MCP server was found.");
  if (baselined.length > 0) sentences.push(`The baseline allows ${counted(baselined.length, "finding")}.`);
  if (suppressed.length > 0) sentences.push(`Comments suppress ${counted(suppressed.length, "finding")}.`);
  return sentences.join(" ");
}

export function outdatedTestsHeading({ command, outdatedTests }: Report): string {
  return `${counted(outdatedTests.length, "test")} to update by hand${command === "apply" ? "" : " after apply"}`;
}

export function unusedBaselineLines({ unusedBaseline }: Report): string[] {
  return unusedBaseline.map(({ file, rule, count }) => `${file}: ${counted(count, `${rule} finding`)} fewer`);
}

export const UNUSED_BASELINE = "The baseline allows more than is needed. Tighten it with scan --update-baseline.";

export const ACCEPTED = "Refusals that a comment accepts";
