import { realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { Failure } from "../core/failure.ts";
import { DEFAULT_OPTIONS, type MigrationOptions } from "../core/plan.ts";
import type { Snapshot } from "../core/snapshot.ts";
import { withoutBuildOutput } from "../disk/build-output.ts";
import { type DiskSource, diskSource } from "../disk/disk-source.ts";
import { journalFolders, requireNoJournal } from "../disk/journal.ts";
import { listFiles, type SkippedFolder } from "../disk/listing.ts";
import { isUnder, isWithin, relativePath } from "../disk/paths.ts";
import { findProjectRoot, type ProjectRoot } from "../disk/project-root.ts";
import { type Config, findConfig, readConfig, SETTINGS } from "./config.ts";
import { ignoreRules, snapshotWithout } from "./ignored.ts";
import { Waivers } from "../core/waivers.ts";
import type { FailOn, Options } from "./options.ts";

/** The files and the settings of one run. */
export interface Project extends ProjectRoot {
  readonly cwd: string;
  readonly config: Config;
  readonly source: DiskSource;
  readonly snapshot: Snapshot;
  readonly skipped: readonly SkippedFolder[];
  /** Files that the configuration ignores. */
  readonly ignored: ReadonlySet<string>;
  readonly isWanted: (path: string) => boolean;
  readonly options: MigrationOptions;
  readonly rules: NonNullable<Config["rules"]>;
  /** The rules that the report is limited to, if it is. */
  readonly onlyRules?: Options["rules"];
  readonly failOn: FailOn;
  /** An absolute path. */
  readonly baseline: string | undefined;
}

export function openProject(given: Options): Project {
  checkOptions(given);
  const cwd = realpathSync(given.cwd ?? ".");
  const place = findProjectRoot(cwd, given.paths ?? []);
  const { root, targets } = place;
  const config = configOf(given, place, cwd);

  const { files, skipped } = listFiles(place);
  journalFolders(root, files).forEach(requireNoJournal);
  const source = diskSource(root, files);
  const isIgnored = ignoreRules(config, root);
  const sources = withoutBuildOutput(source);
  const ignored = new Set(sources.filter(isIgnored));
  const named = new Set(targets);
  const baseline = given.baseline ?? config.baseline;
  return {
    ...place,
    cwd,
    config,
    source,
    snapshot: snapshotWithout(source, sources, ignored),
    skipped: skipped.filter(({ folder }) => !isIgnored(`${folder}/`)),
    ignored,
    isWanted: (path) => !ignored.has(path) && (named.has(path) || targets.some((target) => isUnder(target, path))),
    options: {
      legacy: given.legacy ?? config.legacy ?? DEFAULT_OPTIONS.legacy,
      state: given.state ?? config.state ?? DEFAULT_OPTIONS.state,
      cacheTtlMs: given.cacheTtlMs ?? config.cacheTtlMs,
      cacheScope: given.cacheScope ?? config.cacheScope ?? DEFAULT_OPTIONS.cacheScope,
      sdkOnly: given.sdkOnly,
      waivers: new Waivers(),
    },
    rules: config.rules ?? {},
    onlyRules: given.rules,
    failOn: given.failOn ?? config.failOn ?? "error",
    baseline: baseline ? resolve(cwd, baseline) : undefined,
  };
}

/** The path of a snapshot's file as the user would type it. */
export function shownPath({ cwd, root }: Project, file: string): string {
  return relativePath(cwd, join(root, file)) || ".";
}

/** These values end up in generated code, and a caller in JavaScript has no compiler to check them. */
function checkOptions({ legacy, state, cacheTtlMs, cacheScope, failOn }: Options): void {
  for (const [key, value] of Object.entries({ legacy, state, cacheTtlMs, cacheScope, failOn })) {
    const problem = value === undefined ? undefined : SETTINGS[key]?.(value);
    if (problem) throw new Failure(`The option "${key}" ${problem}`);
  }
}

function configOf({ config }: Options, { root, start, repository }: ProjectRoot, cwd: string): Config {
  if (config === false) return { folder: root };
  const edge = repository ?? (isWithin(cwd, root) ? cwd : root);
  const path = config === undefined ? findConfig(start, edge) : resolve(cwd, config);
  return path ? readConfig(path, cwd) : { folder: root };
}
