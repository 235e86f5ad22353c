import { posix } from "node:path";
import type { Step } from "./ecosystems/ecosystem.ts";
import type { PlannedServer, Unit } from "./plan.ts";
import type { PlannedPackage, ShownEntry, ShownStart } from "./report.ts";
import { commandText, stepText } from "./session.ts";
import type { Start } from "./starts/start.ts";

const TRANSPORTS = { stdio: "stdio ", http: "HTTP ", sse: "HTTP+SSE ", custom: "", unknown: "" };

export function shownEntry(unit: Unit, { file, transport }: PlannedServer): ShownEntry {
  return { file: posix.join(unit.shown, file), transport };
}

export function entryTitle({ file, transport }: ShownEntry): string {
  return `The ${TRANSPORTS[transport]}entry point in \`${file}\``;
}

export function shownStart({ command, env, url, source, placeholders }: Start, temporary: string): ShownStart {
  const assignments = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return {
    command: commandText({ command: [...assignments, ...command] }, temporary),
    url,
    source,
    placeholders: Object.keys(placeholders),
  };
}

export function shownPlan(units: readonly Unit[], temporary: string): PlannedPackage[] {
  return units.map((unit) => {
    const text = (step: Step): string => stepText(step, unit, temporary);
    const { manager, prepare = [], install, build, checks, formatter } = unit.toolchains.before;
    return {
      package: unit.shown,
      manager,
      install: [...prepare, ...install].filter(({ isQuiet }) => !isQuiet).map(text),
      build: build.map(text),
      checks: Object.fromEntries(checks.map((check) => [check.name, text(check)])),
      formatter: formatter && commandText({ command: formatter.write }, temporary),
      entryPoints: unit.servers.map((server) => ({
        ...shownEntry(unit, server),
        starts: server.starts.map((start) => shownStart(start, temporary)),
      })),
    };
  });
}
