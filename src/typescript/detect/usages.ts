import { USAGE_DETECTORS } from "./index.ts";
import type { Entry } from "../model/entries.ts";
import type { Analysis, Usage } from "../model/analysis.ts";

const found = new WeakMap<Analysis["program"], Usage[]>();

export function usagesOf(analysis: Analysis): Usage[] {
  const usages = found.get(analysis.program) ?? USAGE_DETECTORS.flatMap((detect) => detect(analysis));
  found.set(analysis.program, usages);
  return usages;
}

export function usagesBehind(analysis: Analysis, { servers }: Entry): Usage[] {
  return usagesOf(analysis).filter(
    (usage) =>
      usage.servers.length === 0 || servers.length === 0 || usage.servers.some((site) => servers.includes(site)),
  );
}

export function usagesBlocking(analysis: Analysis, entry: Entry): Usage[] {
  const transport = entry.transport === "http" || entry.transport === "sse" ? "http" : "stdio";
  return usagesBehind(analysis, entry).filter(({ blocks }) => blocks.includes(transport));
}
