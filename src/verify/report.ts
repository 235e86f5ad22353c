import { REVISION } from "../spec/revision.ts";
import { specification } from "../rules/rule.ts";
import { type CheckName, CHECKS, type Verdict, type Verdicts } from "./checks/check.ts";
import type { Coverage } from "./exercise/exercise.ts";
import type { Era } from "./wire/exchange.ts";
import { clipped, mapStrings } from "./wire/json.ts";
import { redacted } from "./wire/redaction.ts";
import type { Target } from "./wire/target.ts";
import type { ToolCost } from "./tool-cost.ts";

const VERSION = 1;
const MAX_TEXT = 600;

export interface ReportedCheck extends Verdict {
  readonly name: CheckName;
  readonly specification: string;
}

export interface VerifyReport {
  readonly version: typeof VERSION;
  readonly revision: string;
  readonly command: "verify";
  readonly passed: boolean;
  readonly transport: "stdio" | "http";
  readonly instances: number;
  /** Whether the official client works in each era. */
  readonly serves: Readonly<Record<Era, boolean>>;
  readonly checks: readonly ReportedCheck[];
  readonly toolCost?: ToolCost;
  /** With `exercise`. */
  readonly exercise?: Coverage;
  /** The end of the server's stderr, if a check failed. */
  readonly stderr?: string;
}

type Facts = Pick<VerifyReport, "instances" | "serves" | "toolCost" | "exercise" | "stderr">;

export function reportOf(target: Target, verdicts: Verdicts, { stderr, ...facts }: Facts): VerifyReport {
  const checks = (Object.keys(CHECKS) as CheckName[]).flatMap((name) => {
    if (!verdicts[name]) return [];
    const { result, ...told } = verdicts[name];
    const safe = mapStrings(redacted(told, target), (text) => clipped(text, MAX_TEXT));
    return [{ name, result, ...safe, specification: specification(CHECKS[name]) }];
  });
  const passed = checks.every(({ result }) => result !== "fail");
  return {
    version: VERSION,
    revision: REVISION,
    command: "verify",
    passed,
    transport: target.urls.length > 0 ? "http" : "stdio",
    ...facts,
    checks,
    stderr: passed || !stderr ? undefined : redacted(stderr, target),
  };
}
