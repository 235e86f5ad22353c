import { type Command, InvalidArgumentError, Option } from "commander";
import { RULE_IDS, type RuleId } from "../core/finding.ts";
import { suggest } from "../engine/spelling.ts";
import { CHOICES, type Options } from "../engine/options.ts";
import { type Format, FORMATS } from "../report/formats.ts";

/** The flags that `scan` and `apply` share. */
export interface ProjectFlags extends Pick<
  Options,
  keyof typeof CHOICES | "config" | "baseline" | "rules" | "sdkOnly"
> {
  readonly cacheTtl?: number;
  readonly format: Format;
  readonly output?: string;
  readonly verbose?: boolean;
}

export function wholeNumber(text: string): number {
  if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
  throw new InvalidArgumentError("It must be a whole number.");
}

export function addRule(text: string, earlier: readonly RuleId[] = []): RuleId[] {
  const rule = RULE_IDS.find((id) => id === text);
  if (!rule) throw new InvalidArgumentError(`It is not a rule. ${suggest(text, RULE_IDS)}`);
  return [...earlier, rule];
}

export type ExtraReport = Required<Pick<ProjectFlags, "format" | "output">>;

export function addExtraReport(text: string, earlier: readonly ExtraReport[] = []): ExtraReport[] {
  const [, format = "", output] = /^(\w+)=(.+)$/s.exec(text) ?? [];
  if (output && Object.hasOwn(FORMATS, format)) return [...earlier, { format: format as Format, output }];
  throw new InvalidArgumentError(`It must be FORMAT=FILE, with one of ${Object.keys(FORMATS).join(", ")}.`);
}

export function withProjectFlags(command: Command): Command {
  const choice = (flags: string, help: string, choices: readonly string[]): Option =>
    new Option(flags, help).choices(choices);
  return command
    .argument("[paths...]", 'files or folders (default: ".")')
    .optionsGroup("Migration:")
    .addOption(choice("--legacy <mode>", "what becomes of 2025 clients; auto by default", CHOICES.legacy))
    .addOption(choice("--state <mode>", "handles turns session state into a tool argument", CHOICES.state))
    .option("--cache-ttl <ms>", "how long clients may cache lists", wholeNumber)
    .addOption(choice("--cache-scope <scope>", "who may share cached lists; private by default", CHOICES.cacheScope))
    .optionsGroup("Report:")
    .addOption(choice("-f, --format <format>", "the report's format", Object.keys(FORMATS)).default("text"))
    .option("-o, --output <file>", "write the report to a file")
    .option("--verbose", "also list the findings that only wait for a blocker")
    .addOption(choice("--fail-on <severity>", "the lowest severity that exits 1; error by default", CHOICES.failOn))
    .option("--baseline <file>", "fail only on findings that this file does not list")
    .option("--no-baseline", "do not use the configured baseline")
    .option("--config <file>", "the configuration file (default: the nearest mcp-migrate.json)")
    .option("--no-config", "read no configuration file")
    .optionsGroup("Options:");
}
