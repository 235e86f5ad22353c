import type { MigrationOptions } from "../../src/core/plan.ts";
import type { Snapshot } from "../../src/core/snapshot.ts";

/** The helper code's constant, as it is written in either language and with either quote. */
const DEFAULT_CACHING = /(LIST_CACHING = \{ ?["']?ttlMs["']?: )0(, ["']?cacheScope["']?: ["'])private/;

/** Puts the user's cache options into the helper code. A constant that the user has changed stays. */
export function withCaching(
  snapshot: Snapshot,
  file: string,
  { cacheTtlMs = 0, cacheScope }: MigrationOptions,
): Snapshot {
  const match = DEFAULT_CACHING.exec(snapshot.read(file) ?? "");
  if (!match) return snapshot;
  const [whole, beforeTtl, beforeScope] = match;
  return snapshot.edited([
    {
      file,
      start: match.index,
      end: match.index + whole.length,
      text: `${beforeTtl}${cacheTtlMs}${beforeScope}${cacheScope}`,
    },
  ]);
}
