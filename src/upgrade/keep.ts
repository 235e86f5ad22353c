import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, isAbsolute, join } from "node:path";
import { isWithin } from "../disk/paths.ts";
import { recordingText } from "../verify/recording-file.ts";
import type { Observation } from "./observe.ts";
import type { Recorded } from "./servers.ts";
import { commandText, type Session } from "./session.ts";

function verifyCommand({ start, isConfined }: Recorded, file: string, callsTools: boolean): string[] {
  const { command, url, legacyPath, headers = {} } = start;
  const variables = Object.entries({ ...(isConfined && start.placeholders), ...start.env });
  return [
    ..."mcp-migrate verify --against".split(" "),
    file,
    ...(isConfined && callsTools ? ["--exercise"] : []),
    ...variables.flatMap(([name, value]) => ["--env", `${name}=${value}`]),
    ...(url ? ["--url", url] : []),
    ...(legacyPath ? ["--legacy-path", legacyPath] : []),
    ...Object.entries(headers).flatMap(([name, value]) => ["--header", `${name}: ${value}`]),
    "--",
    ...command,
  ];
}

/** Saves what the old servers did, which nothing could record again, and says how to test repairs against it. */
export function keepRecordings({ settings, temporary }: Session, observations: readonly Observation[]): string[] {
  const folder = mkdtempSync(join(tmpdir(), "mcp-migrate-"));
  const all = observations.flatMap(({ unit, servers }) =>
    servers.flatMap(({ recorded }) => (typeof recorded === "string" ? [] : [{ unit, recorded }])),
  );
  return all.map(({ unit, recorded }, index) => {
    const file = join(folder, `recording-${index + 1}.json`);
    writeFileSync(file, recordingText(recorded.recording));
    // A program that was built in the temporary folder goes with it.
    const words = verifyCommand(recorded, file, settings.exercise !== false).map((word) =>
      isAbsolute(word) && isWithin(temporary, word) ? basename(word) : word,
    );
    const command = commandText({ command: words }, temporary);
    const where = unit.shown === "." ? "" : ` in \`${unit.shown}\``;
    return `Test your repairs${where}, with the project's programs on your PATH and your own --env, --header and --call: \`${command}\``;
  });
}
