import type { ChalkInstance } from "chalk";
import { oneLine, printable } from "../report/printable.ts";
import { counted } from "../report/wording.ts";
import type { Exchange, HeaderValues } from "../verify/wire/exchange.ts";
import { clipped } from "../verify/wire/json.ts";
import type { ReportedCheck, VerifyReport } from "../verify/report.ts";
import type { ToolCost } from "../verify/tool-cost.ts";

const COLOURS = { pass: "green", warn: "yellow", fail: "red", skip: "dim" } as const;
const MAX_DETAILS = 15;
const MAX_LINE = 400;

function exchangeLines({ request, response, failure }: Exchange): string[] {
  const side = (mark: string, first: string | undefined, headers: HeaderValues = {}, body?: unknown): string[] =>
    [first, ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`), body ? JSON.stringify(body) : ""]
      .filter(Boolean)
      .map((line) => clipped(`${mark} ${line}`, MAX_LINE));
  const status = response?.status === undefined ? undefined : `HTTP ${response.status}`;
  return [
    ...side(">", request.line, request.headers, request.body),
    ...side("<", failure ? `nothing: ${failure}` : status, response?.headers, response?.body),
  ];
}

function checkLines(check: ReportedCheck, width: number, colour: ChalkInstance): string[] {
  const { name, result, message, details = [], exchange, specification } = check;
  const omitted = details.length - MAX_DETAILS;
  const told = [
    ...details.slice(0, MAX_DETAILS),
    ...(omitted > 0 ? [`and ${omitted} more, which --format json lists`] : []),
  ];
  const evidence = result === "fail" ? [...(exchange ? exchangeLines(exchange) : []), specification] : [];
  return [
    `${colour[COLOURS[result]](result)}  ${colour.bold(name.padEnd(width))}  ${oneLine(message)}`,
    ...told.map((line) => `      ${oneLine(line)}`),
    ...evidence.map((line) => `      ${colour.dim(oneLine(line))}`),
  ];
}

function costLines({ tokenizer, tools, tokens, heaviest, ttlMs }: ToolCost): string[] {
  const width = String(heaviest[0]?.tokens).length;
  const caching =
    ttlMs === 0
      ? ["Its ttlMs is 0, so clients cannot cache it."]
      : ttlMs === undefined
        ? []
        : [`Clients may cache it for ${ttlMs} ms.`];
  return [
    `tools/list costs ${counted(tokens, "token")} for ${counted(tools, "tool")}, counted with ${tokenizer}.`,
    ...heaviest.map((tool) => `  ${String(tool.tokens).padStart(width)}  ${oneLine(tool.name)}`),
    ...caching,
  ];
}

function summary({ checks, passed, serves, revision, transport, instances }: VerifyReport): string {
  const count = (wanted: ReportedCheck["result"]): number => checks.filter(({ result }) => result === wanted).length;
  const eras = [serves.modern && revision, serves.legacy && "2025"].filter(Boolean);
  const served = eras.length === 0 ? "no client" : `${eras.join(" and ")} clients${eras.length === 1 ? " only" : ""}`;
  const where = transport === "http" ? `HTTP (${counted(instances, "instance")})` : "stdio";
  const tally = `${count("pass")} passed, ${count("fail")} failed, ${counted(count("warn"), "warning")}`;
  return `${passed ? "Verified" : "Not verified"}: the server serves ${served} over ${where}. Checks: ${tally}.`;
}

export function verifyText(report: VerifyReport, colour: ChalkInstance): string {
  const { checks, toolCost, stderr } = report;
  const width = Math.max(...checks.map(({ name }) => name.length));
  const blocks = [
    checks.flatMap((check) => checkLines(check, width, colour)),
    stderr ? ["The end of the server's stderr:", printable(stderr).replaceAll(/^/gm, "  ")] : [],
    toolCost ? costLines(toolCost) : [],
    [colour.bold(summary(report))],
  ];
  return `${blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}
