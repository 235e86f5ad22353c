import { join, posix } from "node:path";
import { Failure } from "../core/failure.ts";
import type { PackagePlan } from "../core/plan.ts";
import type { Snapshot } from "../core/snapshot.ts";
import { isTestFile } from "../core/test-files.ts";
import { isUnder, relativePath } from "../disk/paths.ts";
import type { Migration } from "../engine/migration.ts";
import { shownPath } from "../engine/project.ts";
import type { Ecosystem, Step, Toolchain, ToolchainRequest } from "./ecosystems/ecosystem.ts";
import { type Folder, folderIn } from "./ecosystems/folder.ts";
import { ECOSYSTEMS } from "./ecosystems/index.ts";
import { wordsOf } from "./ecosystems/words.ts";
import type { GivenServer, Settings } from "./settings.ts";
import { byTransport, type Candidates, candidatesFor, type Clues, type Entry } from "./starts/candidates.ts";
import { mentionsIn } from "./starts/mentions.ts";
import { placeholdersFor } from "./starts/placeholders.ts";
import { GIVEN, type Start } from "./starts/start.ts";

export type Stage = ToolchainRequest["stage"];

export interface PlannedServer extends Entry, Candidates {
  readonly given: GivenServer;
}

/** One package that the rewrite touches. */
export interface Unit {
  readonly folder: Folder;
  /** Its folder as the user would type it. */
  readonly shown: string;
  readonly ecosystem: Ecosystem;
  readonly toolchains: Readonly<Record<Stage, Toolchain>>;
  readonly scratch: Readonly<Record<Stage, string>>;
  readonly servers: readonly PlannedServer[];
  /** All of its source, as one text. */
  readonly code: string;
  /** Relative to its folder. */
  readonly changed: readonly { readonly file: string; readonly isNew: boolean }[];
}

/** A server whose entry point the analysis did not find. Nothing switched it on, so it need only go on working. */
const UNSEEN: Entry = { file: ".", transport: "unknown", verdict: "blocked" };

/** The temporary folders that all packages share. */
export const sharedFolders = (temporary: string): Pick<ToolchainRequest, "cache" | "tools"> => ({
  cache: join(temporary, "cache"),
  tools: join(temporary, "tools"),
});

function withSettings(found: Toolchain, cwd: string, handles: RegExp, settings: Settings): Toolchain {
  const { install, build, checks = {}, formatter, trustsInstall, confine } = settings;
  const steps = (command: string): Step[] => (command ? [{ command, cwd }] : []);
  const downloads = trustsInstall || !confine;
  return {
    ...found,
    ...(install !== undefined && { install: steps(install).map((step) => ({ ...step, downloads })) }),
    ...(build !== undefined && { build: steps(build) }),
    ...(formatter !== undefined && { formatter: formatter ? { handles, write: wordsOf(formatter) } : undefined }),
    checks: [
      ...found.checks.filter(({ name }) => !Object.hasOwn(checks, name)),
      ...Object.entries(checks).flatMap(([name, command]) => steps(command).map((step) => ({ ...step, name }))),
    ],
  };
}

/** Two calls in one file start the same way. */
function distinct(entries: readonly Entry[]): Entry[] {
  return [...new Map(entries.map((entry) => [`${entry.transport} ${entry.file}`, entry])).values()];
}

function isMeantFor(given: GivenServer, { file, transport }: Entry, folder: Folder): boolean {
  const isHttp = transport === "http" || transport === "sse";
  if (given.entry !== undefined && relativePath(folder.path, given.entry) !== file) return false;
  if (transport === "custom" || transport === "unknown") return true;
  if (given.url || given.legacyPath || given.headers) return isHttp;
  return !given.command || !isHttp;
}

function serverOf(entry: Entry, clues: Clues, code: string, given: GivenServer = {}): PlannedServer {
  const { command, url, legacyPath } = given;
  const found = candidatesFor(entry, clues);
  const named: Start | undefined = command && {
    command,
    env: {},
    placeholders: placeholdersFor(clues.mentions, code),
    source: GIVEN,
  };
  const starts = (named ? [named] : found.starts)
    .filter((start) => named || !url || start.url)
    .map((start) => ({ ...start, url: url ?? start.url, legacyPath: legacyPath ?? start.legacyPath }));
  return { ...entry, starts, paths: url ? [] : found.paths, given };
}

interface Planning {
  readonly migration: Migration;
  readonly settings: Settings;
  readonly temporary: string;
  /** The given servers that no entry point has taken yet. */
  readonly unclaimed: Set<GivenServer>;
}

function serversOf(clues: Clues, code: string, folder: Folder, { settings, unclaimed }: Planning): PlannedServer[] {
  return clues.entries.map((entry) => {
    // A command starts one server. Settings without one hold for all that they fit.
    const fits = (each: GivenServer): boolean =>
      (unclaimed.has(each) || !each.command) && isMeantFor(each, entry, folder);
    const layers = [settings.servers, settings.flagged ? [settings.flagged] : []].flatMap(
      (all) => all.find(fits) ?? [],
    );
    for (const layer of layers) unclaimed.delete(layer);
    const given = Object.fromEntries(layers.flatMap(Object.entries).filter(([, value]) => value !== undefined));
    return serverOf(entry, clues, code, given);
  });
}

function unitOf(plan: PackagePlan, root: string, index: number, planning: Planning): Unit[] {
  const { migration, settings, temporary } = planning;
  const { project } = migration;
  const roots = (plan.members ?? []).map((member) => member.root);
  const isOwn = ({ file }: { file: string }): boolean =>
    (roots.filter((each) => isUnder(each, file)).toSorted((a, b) => b.length - a.length)[0] ?? plan.root) === root;
  const changes = plan.result.changes().filter(isOwn);
  const entries = plan.entryPoints
    .filter(isOwn)
    .map(({ file, transport, verdict }) => ({ file: posix.relative(root, file), transport, verdict }));
  const ecosystem = ECOSYSTEMS.find(({ language }) => language === plan.language);
  if (!ecosystem || changes.length + entries.length === 0) return [];

  const folder = folderIn(project.snapshot, project.root, root);
  const scratch = { before: join(temporary, `before-${index}`), after: join(temporary, `after-${index}`) };
  const toolchain = (stage: Stage, snapshot: Snapshot): Toolchain => {
    const found = ecosystem.toolchain({
      folder: folderIn(snapshot, project.root, root),
      stage,
      entryFiles: [...new Set(entries.map(({ file }) => file))],
      isSdkUnbounded: plan.findings.some(({ rule }) => rule === "unbounded-sdk"),
      manager: settings.manager,
      isConfined: settings.confine ?? false,
      isInstallGiven: settings.install !== undefined,
      scratch: scratch[stage],
      ...sharedFolders(temporary),
    });
    return withSettings(found, folder.path, ecosystem.sourceFiles, settings);
  };
  const toolchains = { before: toolchain("before", project.snapshot), after: toolchain("after", plan.result) };
  const files = folder.files().filter((file) => ecosystem.sourceFiles.test(file) && !isTestFile(file, ""));
  const sources = new Map(files.map((file) => [file, folder.read(file) ?? ""]));
  const code = [...sources.values()].join("\n");
  const clues = { entries, sources, launchers: toolchains.before.launchers, mentions: mentionsIn(folder) };
  const changed = changes.map(({ file, before }) => ({
    file: posix.relative(root, file),
    isNew: before === undefined,
  }));
  const served = distinct(entries.flatMap((entry) => byTransport(entry, clues)));
  const isToldOfServer = [...planning.unclaimed].some(({ command }) => command);
  const seesNone = migration.packages.every(({ entryPoints }) => entryPoints.length === 0);
  const servers = serversOf(
    { ...clues, entries: seesNone && isToldOfServer ? [UNSEEN] : served },
    code,
    folder,
    planning,
  );
  return [{ folder, shown: shownPath(project, root), ecosystem, toolchains, scratch, servers, code, changed }];
}

/** Works out how each package that the rewrite touches is set up, checked and started. It runs nothing. */
export function planUpgrade(migration: Migration, settings: Settings, temporary: string): Unit[] {
  const managers = ECOSYSTEMS.flatMap((ecosystem) => ecosystem.managers);
  if (settings.manager !== undefined && !managers.includes(settings.manager))
    throw new Failure(
      `${JSON.stringify(settings.manager)} is not a known package manager. Use one of: ${managers.join(", ")}.`,
    );

  const planning = {
    migration,
    settings,
    temporary,
    unclaimed: new Set([...settings.servers, ...(settings.flagged ? [settings.flagged] : [])]),
  };
  const units = migration.packages
    .filter((plan) => plan.result.changes().length > 0)
    .flatMap((plan) =>
      [...new Set([plan, ...(plan.members ?? [])].map(({ root }) => root))].map((root) => ({ plan, root })),
    )
    .flatMap(({ plan, root }, index) => unitOf(plan, root, index, planning));

  const [stray] = planning.unclaimed;
  if (stray && units.some(({ servers }) => servers.length > 0)) {
    const kind = stray.url || stray.legacyPath || stray.headers ? "HTTP " : stray.command ? "stdio " : "";
    const hint = kind === "stdio " ? " For an HTTP server, pass --url too." : "";
    throw new Failure(
      `You describe a server, but no ${kind}entry point${stray.entry ? ` in ${stray.entry}` : ""} is left for it.${hint}`,
    );
  }
  return units;
}
