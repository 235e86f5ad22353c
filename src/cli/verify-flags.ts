import { type Command, InvalidArgumentError, Option } from "commander";
import { CHOICES, type Options } from "../engine/options.ts";
import { MAX_SECONDS } from "../engine/verify-settings.ts";
import { wholeNumber } from "./flags.ts";

/** The flags that `verify` and `apply --verify` share. */
export interface ServerFlags extends Pick<Options, "legacy"> {
  readonly url?: readonly string[];
  readonly legacyPath?: string;
  readonly header?: readonly string[];
  readonly call?: readonly string[];
  readonly exercise?: boolean;
  readonly env?: readonly string[];
  readonly timeout?: number;
  readonly maxToolTokens?: number;
}

export interface VerifyFlags extends ServerFlags {
  readonly save?: string;
  readonly against?: string;
  readonly format: "text" | "json";
  readonly output?: string;
}

export interface ApplyVerifyFlags extends ServerFlags {
  readonly verify?: boolean;
  readonly setup?: string;
  readonly setupTimeout?: number;
}

export const DEFAULT_TIMEOUT_S = 30;
export const DEFAULT_SETUP_TIMEOUT_S = 900;

export function seconds(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) > 0 && Number(text) <= MAX_SECONDS) return Number(text);
  throw new InvalidArgumentError(`It must be a number of seconds, above 0 and at most ${MAX_SECONDS}.`);
}

export const collect = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

/** Their values are checked later: commander would print a bad one, and it may hold a token. */
export function serverOptions(): Option[] {
  return [
    new Option("--url <url>", "an HTTP endpoint; {port} stands for a free port; repeat for each instance").argParser(
      collect,
    ),
    new Option("--legacy-path <path>", "where 2025 clients connect, if elsewhere, such as /sse"),
    new Option("--header <header>", 'send "Name: value" with every request; repeatable').argParser(collect),
    new Option("--call <call>", 'call a tool, several times: NAME or NAME={"json":"arguments"}; repeatable').argParser(
      collect,
    ),
    new Option("--exercise", "call every tool with made-up arguments, in a sandbox with no network"),
    new Option("--env <variable>", "give the server a variable: NAME=VALUE; repeatable").argParser(collect),
    new Option("--timeout <seconds>", `the limit on each wait; ${DEFAULT_TIMEOUT_S} by default`).argParser(seconds),
    new Option("--max-tool-tokens <n>", "fail if tools/list costs more tokens").argParser(wholeNumber),
  ];
}

export function verifyCommand(program: Command): Command {
  const verify = program
    .command("verify")
    .description("start a server or take its URL, and test it on the wire")
    .usage("[options] [-- command...]")
    .argument("[command...]", "starts the server");
  for (const option of serverOptions()) verify.addOption(option);
  return verify
    .addOption(new Option("--legacy <mode>", "with drop, 2025 clients must be turned away").choices(CHOICES.legacy))
    .option("--save <file>", "record what the server offers and answers")
    .option("--against <file>", "fail if anything in a recording is lost or changed")
    .addOption(new Option("-f, --format <format>", "the report's format").choices(["text", "json"]).default("text"))
    .option("-o, --output <file>", "write the report to a file");
}

export function withVerifyFlags(apply: Command): Command {
  const dependent = [
    new Option("--setup <command>", "a shell command that installs and builds after the rewrite"),
    new Option("--setup-timeout <seconds>", `its limit; ${DEFAULT_SETUP_TIMEOUT_S} by default`).argParser(seconds),
    ...serverOptions(),
  ];
  const help = "test the server that the words after -- start, and undo the rewrite if it fails";
  apply.optionsGroup("Verification:").addOption(new Option("--verify", help).conflicts(["dryRun", "recover"]));
  for (const option of dependent) apply.addOption(option);
  return apply.optionsGroup("Options:").hook("preAction", () => {
    const flags = apply.opts();
    const stray = dependent.find((option) => flags[option.attributeName()] !== undefined);
    if (stray && !flags.verify) apply.error(`error: option '${stray.long}' needs --verify`);
  });
}
