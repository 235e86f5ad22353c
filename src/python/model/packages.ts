import { posix } from "node:path";
import ignore from "ignore";
import type { Snapshot } from "../../core/snapshot.ts";
import { isTestFile } from "../../core/test-files.ts";
import { isSdk } from "../../spec/pypi-sdks.ts";
import { isCompiled, readDockerfile, readEnvironment, readRequirementsText, readSetupCfg } from "../manifest/lines.ts";
import { type Manifest, normalised } from "../manifest/requirement.ts";
import { isMereModule, readSetupPy } from "../manifest/setup-py.ts";
import { readScriptHeader, readToml } from "../manifest/toml.ts";
import { folderOf, foldersUp } from "../program/layout.ts";
import { importedFiles, mayUseSdk, type Workspace } from "./workspace.ts";

/** The Python files that share an environment, and so move to a new SDK together. */
export interface Package {
  readonly root: string;
  readonly files: readonly string[];
  /** Every file that may pin the SDK, scripts with a header included. */
  readonly manifests: readonly string[];
  /** The projects that were joined into it, its own included. */
  readonly members?: readonly { readonly root: string; readonly name?: string }[];
}

const MANIFEST =
  /(^|\/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|[^/]*requirements[^/]*\.(txt|in)|requirements\/[^/]+\.(txt|in))$/;
const OTHER_PINS = /(^|\/)([^/]*constraints[^/]*\.txt|environment\.ya?ml|(Docker|Container)file[^/]*)$/;

export function readManifest(workspace: Workspace, snapshot: Snapshot, file: string): Manifest {
  const text = snapshot.read(file);
  const empty = { file, requirements: [] };
  if (text === undefined) return { ...empty, fault: snapshot.unreadable(file)?.cause ?? "it could not be read" };
  const name = posix.basename(file);
  const setup = name === "setup.py" ? workspace.module(snapshot, file) : undefined;
  if (setup) return readSetupPy(setup);
  if (name.endsWith(".py")) return readScriptHeader(file, text) ?? empty;
  if (name === "pyproject.toml" || name === "Pipfile") return readToml(file, text);
  if (name === "setup.cfg") return readSetupCfg(file, text);
  if (/\.ya?ml$/.test(name)) return readEnvironment(file, text);
  if (/\.(txt|in)$/.test(name)) return isCompiled(text) ? empty : readRequirementsText(file, text);
  return readDockerfile(file, text);
}

interface Group {
  readonly root: string;
  readonly files: string[];
  readonly manifests: string[];
  readonly members?: Package["members"];
}

export function findPackages(workspace: Workspace, snapshot: Snapshot, isOwn: (path: string) => boolean): Package[] {
  const groups = new Map<string, Group>([["", { root: "", files: [], manifests: [] }]]);
  const isManifest = (path: string): boolean => MANIFEST.test(path) && !isMereModule(snapshot, path);
  for (const path of snapshot.paths) {
    const root = folderOf(path).replace(/(^|\/)requirements$/, "");
    // A list of requirements among the tests or inside an import package is one more list of the project around it.
    const isList = /\.(txt|in)$/.test(path);
    const isInner = isList && (workspace.layout.isPackage(root) || /(^|\/)(tests?|docs?)$/.test(root));
    if (isManifest(path) && !isInner) groups.set(root, groups.get(root) ?? { root, files: [], manifests: [] });
  }
  for (const path of snapshot.paths) {
    const [isSource, pins] = [path.endsWith(".py") && isOwn(path), isManifest(path) || OTHER_PINS.test(path)];
    const group =
      isSource || pins ? groups.get(foldersUp(folderOf(path)).find((folder) => groups.has(folder)) ?? "") : undefined;
    if (isSource) group?.files.push(path);
    if (pins) group?.manifests.push(path);
  }
  return joinGroups(workspace, snapshot, groups).flatMap((group) => splitScripts(workspace, snapshot, group));
}

/** Joins the packages that cannot have different versions of the SDK. */
function joinGroups(workspace: Workspace, snapshot: Snapshot, groups: ReadonlyMap<string, Group>): Group[] {
  const facts = new Map(
    [...groups.values()].map((group) => {
      const usesSdk = group.files.some((file) => mayUseSdk(snapshot.read(file) ?? ""));
      const relevant = group.manifests.filter((file) => usesSdk || /mcp|workspace/i.test(snapshot.read(file) ?? ""));
      const manifests = relevant.map((file) => readManifest(workspace, snapshot, file));
      const needs = manifests.flatMap(({ requirements }) => requirements.map(({ name }) => name));
      return [group, { manifests, needs, usesSdk, declaresSdk: needs.some(isSdk) }];
    }),
  );
  const leaders = new Map<Group, Group>();
  const leaderOf = (group: Group): Group => (leaders.has(group) ? leaderOf(leaders.get(group) ?? group) : group);
  function join(a: Group, b: Group): void {
    const [leader, other] = [leaderOf(a), leaderOf(b)].toSorted((x, y) => x.root.length - y.root.length);
    if (leader && other && leader !== other) leaders.set(other, leader);
  }
  const involved = [...facts].filter(([, { usesSdk, declaresSdk }]) => usesSdk || declaresSdk);
  const byName = new Map(
    involved.flatMap(([group, { manifests }]) => manifests.map(({ name }) => [normalised(name ?? ""), group])),
  );

  for (const [group, { needs, usesSdk, declaresSdk }] of involved) {
    for (const name of needs) if (!isSdk(name)) join(group, byName.get(name) ?? group);
    for (const above of foldersUp(group.root)
      .slice(1)
      .flatMap((folder) => groups.get(folder) ?? [])) {
      const outer = facts.get(above);
      const patterns = outer?.manifests
        .flatMap(({ members }) => members ?? [])
        .map((member) => `/${posix.normalize(member)}`);
      const isMember = ignore()
        .add(patterns ?? [])
        .ignores(posix.relative(above.root, group.root));
      const lendsSdk = outer?.declaresSdk && usesSdk && !declaresSdk && !needs.some((name) => byName.has(name));
      if (isMember || lendsSdk) join(group, above);
    }
  }
  for (const group of leaders.keys()) {
    leaderOf(group).files.push(...group.files);
    leaderOf(group).manifests.push(...group.manifests);
  }
  const member = (group: Group) => ({
    root: group.root,
    name: facts.get(group)?.manifests.find(({ name }) => name)?.name,
  });
  return [...groups.values()]
    .filter((group) => !leaders.has(group))
    .map((group) => {
      const joined = [...leaders.keys()].filter((other) => leaderOf(other) === group);
      return joined.length > 0 ? { ...group, members: [group, ...joined].map(member) } : group;
    });
}

/** A script with a PEP 723 header has its own environment. It stands alone unless it shares code with the rest. */
function splitScripts(
  { layout }: Workspace,
  snapshot: Snapshot,
  { root, files, manifests, members }: Group,
): Package[] {
  const scripts = files.filter((file) => /^# \/\/\/ script$/m.test(snapshot.read(file) ?? ""));
  const links = scripts.length > 0 ? files.map((file) => importedFiles(snapshot.read(file) ?? "", file, layout)) : [];
  const linked = new Set(links.flatMap((targets, index) => (targets.length > 0 ? [files[index], ...targets] : [])));
  const servesPackage =
    scripts.length === 1 &&
    manifests.length > 0 &&
    !files.some((file) => {
      return !scripts.includes(file) && !isTestFile(file, root) && mayUseSdk(snapshot.read(file) ?? "");
    });
  const alone = new Set(servesPackage ? [] : scripts.filter((file) => !linked.has(file)));
  return [
    {
      root,
      members,
      files: files.filter((file) => !alone.has(file)),
      manifests: [...manifests, ...scripts.filter((file) => !alone.has(file))],
    },
    ...[...alone].map((file) => ({ root: folderOf(file), files: [file], manifests: [file] })),
  ];
}
