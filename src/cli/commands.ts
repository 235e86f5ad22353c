import { type Command, Option } from "commander";
import type { ApplyFlags } from "./apply.ts";
import { addExtraReport, addRule, withProjectFlags } from "./flags.ts";
import type { ScanFlags } from "./scan.ts";
import { upgradeCommand, type UpgradeFlags } from "./upgrade-flags.ts";
import { type ApplyVerifyFlags, verifyCommand, type VerifyFlags, withVerifyFlags } from "./verify-flags.ts";

// Each action imports its command when it runs, so that --help and --version load nothing else.

export function addUpgrade(program: Command): void {
  upgradeCommand(program).action(async (words: string[], flags: UpgradeFlags) => {
    process.exitCode = await (await import("./upgrade.ts")).runUpgrade(words, flags);
  });
}

export function addScan(program: Command): void {
  withProjectFlags(program.command("scan"))
    .description("report what breaks, and whether apply can fix it")
    .option("--update-baseline", "record today's findings in the baseline, and exit 0")
    .addOption(
      new Option("--rule <id>", "report only this rule; repeatable").argParser(addRule).conflicts("updateBaseline"),
    )
    .option("--also <format=file>", "write the report in another format too; repeatable", addExtraReport)
    .action(async (paths: string[], flags: ScanFlags) => {
      process.exitCode = await (await import("./scan.ts")).runScan(paths, flags);
    });
}

export function addApply(program: Command): void {
  withVerifyFlags(withProjectFlags(program.command("apply")))
    .description("rewrite sources and manifests, then list what is left")
    .option("--dry-run", "print a patch and write nothing")
    .option("--force", "write outside git, and over uncommitted changes")
    .addOption(
      new Option("--sdk-only", "move to the new SDK, and switch nothing on").conflicts([
        "verify",
        "legacy",
        "state",
        "cacheTtl",
      ]),
    )
    .addOption(
      new Option("--recover", "put files back after an apply that was killed, and do nothing else").conflicts([
        "dryRun",
        "verify",
      ]),
    )
    .action(async (paths: string[], flags: ApplyFlags & ApplyVerifyFlags) => {
      const run = flags.verify
        ? (await import("./verify-apply.ts")).runApplyVerify
        : (await import("./apply.ts")).runApply;
      process.exitCode = await run(paths, flags);
    });
}

export function addVerify(program: Command): void {
  verifyCommand(program).action(async (command: string[], flags: VerifyFlags) => {
    process.exitCode = await (await import("./verify.ts")).runVerify(command, flags);
  });
}

export function addExplain(program: Command): void {
  program
    .command("explain")
    .description("list the rules, or show one with a before and an after")
    .argument("[rule]", "a rule's id, such as session-store")
    .action(async (rule: string | undefined) => (await import("./explain.ts")).runExplain(rule));
}
