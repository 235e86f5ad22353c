import { Command, CommanderError } from "commander";
import { Failure, messageOf } from "../core/failure.ts";
import { VERSION } from "../engine/version.ts";
import { printable } from "../report/printable.ts";
import { REVISION } from "../spec/revision.ts";
import { addApply, addExplain, addScan, addUpgrade, addVerify } from "./commands.ts";

const COULD_NOT_RUN = 2;

export async function main(argv: readonly string[]): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) stream.on("error", onOutputError);
  // Node would exit 1, which means "findings".
  process.on("uncaughtException", (error) => {
    fail(error);
    process.exit();
  });

  const program = new Command("mcp-migrate")
    .description(`Moves an MCP server to the stateless revision ${REVISION}, and proves that the result works.`)
    .version(VERSION)
    .addHelpText("after", "\nExit codes: 0 nothing fails, 1 a finding or a check fails, 2 the job could not be done.")
    .exitOverride();
  for (const add of [addUpgrade, addScan, addApply, addVerify, addExplain]) add(program);

  try {
    await program.parseAsync(argv);
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : COULD_NOT_RUN;
    else fail(error);
  }
}

/** A reader that has seen enough, as in `scan | head`, changes neither the verdict nor the work. */
function onOutputError(error: NodeJS.ErrnoException): void {
  if (error.code !== "EPIPE" && error.code !== "ERR_STREAM_DESTROYED")
    throw new Failure(`Cannot print: ${error.message}`);
}

function fail(error: unknown): void {
  process.exitCode = COULD_NOT_RUN;
  process.stderr.write(printable(error instanceof Failure ? `error: ${error.message}\n` : bugReport(error)));
}

function bugReport(error: unknown): string {
  const origin = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  const stack = origin instanceof Error ? origin.stack : "";
  return `internal error: ${messageOf(error)}\nThis is a bug in mcp-migrate ${VERSION}. Please report it, with this trace:\n${stack}\n`;
}
