import { posix } from "node:path";
import semver from "semver";
import type { Snapshot } from "../../../src/core/snapshot.ts";
import { frameworkNamed, FRAMEWORKS } from "../../../src/spec/npm-frameworks.ts";
import {
  APPS_EXTENSION,
  FLOORS,
  INSTALLED_BY_V1,
  NEEDS_EXPRESS,
  SDK_V1,
  SERVER_PACKAGE,
} from "../../../src/spec/npm-sdks.ts";
import { frameworkRefusals } from "../../../src/typescript/frameworks/frameworks.ts";
import { isSourcePath, specifiersIn } from "../../../src/typescript/program/select-files.ts";
import { loadsIn, packageOf } from "../../../src/typescript/model/sdk-loads.ts";
import type { Analysis } from "../../../src/typescript/model/analysis.ts";
import {
  dependencyOf,
  foldersFrom,
  SECTIONS,
  zodFloorOf,
  zodMajorOf,
} from "../../../src/typescript/manifest/dependencies.ts";
import { type JsonFile, readJson } from "../../../src/typescript/manifest/package-json.ts";
import { rootFinder } from "../../../src/typescript/manifest/package-roots.ts";

/** A package that the rewritten code loads. */
export interface Need {
  /** The oldest version that will do. */
  readonly floor: string;
  /** Whether a declared range that allows an older one must be raised. */
  readonly isStrict: boolean;
  readonly onlyInTests: boolean;
  /** The dependency that takes no other version. */
  readonly pinnedBy?: string;
}

/** The modules that a package's sources load, each with whether only tests do. */
export function modulesLoadedIn({ snapshot, program, isTest }: Analysis, root: string): Map<string, boolean> {
  const trees = new Map(program.trees.map((tree) => [tree.fileName, tree]));
  const rootOf = rootFinder(snapshot);
  const modules = new Map<string, boolean>();
  for (const path of snapshot.paths) {
    if (!path.startsWith(root) || !isSourcePath(path) || rootOf(path) !== root) continue;
    const tree = trees.get(path);
    const text = snapshot.read(path) ?? "";
    const inJsDoc = [
      ...(tree ? text.matchAll(/(?:\{[^{}\n]*import\(|@import .* from )["'](@modelcontextprotocol\/[^"']+)/g) : []),
    ];
    const loaded = tree
      ? [...loadsIn(tree).map((load) => load.text), ...inJsDoc.map(([, module = ""]) => module)]
      : specifiersIn(text);
    for (const module of loaded) modules.set(module, (modules.get(module) ?? true) && isTest(path));
  }
  return modules;
}

/** What the SDK's packages, and whatever version 1 used to install unasked, must be declared as. */
export function needsOf(start: Analysis, root: string, modules: ReadonlyMap<string, boolean>): Map<string, Need> {
  const before = start.snapshot;
  const movesFrameworks = frameworkRefusals(start).length === 0;
  const needs = new Map<string, Need>();
  const add = (name: string, floor: string | undefined, onlyInTests: boolean, isStrict = true): void => {
    const inTests = onlyInTests && (needs.get(name)?.onlyInTests ?? true);
    if (floor) needs.set(name, { floor, isStrict, onlyInTests: inTests });
  };
  const hadV1 = [SDK_V1, ...FRAMEWORKS.flatMap(({ name, route, worker }) => (route || worker ? name : []))].some(
    (name) => dependencyOf(before, root, name),
  );
  const zodMajor = zodMajorOf(before, root);
  const formerFloor = (name: string): string | undefined =>
    semver.minVersion(INSTALLED_BY_V1.get(name) ?? "*")?.version;
  for (const [module, onlyInTests] of modules) {
    const name = packageOf(module);
    add(name, FLOORS.get(name), onlyInTests);
    if (FLOORS.has(name) && name !== "@modelcontextprotocol/client")
      add(SERVER_PACKAGE, FLOORS.get(SERVER_PACKAGE), onlyInTests);
    const route = frameworkNamed(name)?.route;
    if (route && movesFrameworks) {
      add(name, route.floor, onlyInTests);
      add(SERVER_PACKAGE, FLOORS.get(SERVER_PACKAGE), onlyInTests);
    }
    if (NEEDS_EXPRESS.has(module)) add("express", formerFloor("express"), onlyInTests, false);
    if (!hadV1) continue;
    if (INSTALLED_BY_V1.has(name)) add(name, formerFloor(name), onlyInTests, false);
    if (name === "zod") add(name, zodFloorOf(zodMajor), onlyInTests, zodMajor === 4 || modules.has("zod/v3"));
    // The converter has read zod 4's `zod/v3` only since this release.
    if (name === "zod-to-json-schema" && modules.has("zod/v3") && zodMajor === 4)
      add(name, formerFloor(name), onlyInTests);
    if (name === APPS_EXTENSION.name && modules.has(`${name}/server`)) {
      add(name, APPS_EXTENSION.floor, onlyInTests);
      for (const peer of ["@modelcontextprotocol/core", "@modelcontextprotocol/client"])
        add(peer, FLOORS.get(peer), onlyInTests);
    }
  }
  return needs;
}

/** The frameworks that a package loaded before the rewrite, and loads no longer. */
export function replacedFrameworks(before: Analysis, root: string, modules: ReadonlyMap<string, boolean>): string[] {
  const packagesOf = (loaded: Iterable<string>): string[] => [...loaded].map(packageOf).filter(frameworkNamed);
  const [declared, kept] = [
    FRAMEWORKS.some(({ name }) => dependencyOf(before.snapshot, root, name)),
    packagesOf(modules.keys()),
  ];
  const { snapshot } = before;
  const isExtended = (name: string): boolean =>
    snapshot.paths.some((path) => /tsconfig[^/]*\.json$/.test(path) && snapshot.read(path)?.includes(`"${name}/`));
  const loaded = declared ? packagesOf(modulesLoadedIn(before, root).keys()) : [];
  return loaded.filter((name) => !kept.includes(name) && !isExtended(name));
}

/** A dependency that has version 1 as a peer, by the lockfile, or else by being an MCP package of unknown make. */
export function dependentOnV1(snapshot: Snapshot, manifest: JsonFile, moved: ReadonlySet<string>): string | undefined {
  const names = SECTIONS.flatMap((section) => Object.keys(manifest.data[section] ?? {})).filter(
    (name) => name !== SDK_V1 && !moved.has(name),
  );
  const [lock] = foldersFrom(posix.dirname(manifest.file)).flatMap(
    (folder) => readJson(snapshot, posix.join(folder, "package-lock.json")) ?? [],
  );
  const locked = lock?.data.packages as Record<string, { peerDependencies?: object } | undefined> | undefined;
  return names.find((name) => {
    const entry = locked?.[`node_modules/${name}`];
    if (entry) return SDK_V1 in (entry.peerDependencies ?? {});
    const isLocal = SECTIONS.some((section) =>
      /^(workspace|link|file):/.test(String((manifest.data[section] as Record<string, unknown> | undefined)?.[name])),
    );
    const isTool =
      FLOORS.has(name) ||
      /^@modelcontextprotocol\/(inspector|conformance)|^@anthropic-ai\/mcpb$|^mcp-migrate$/.test(name);
    return !isLocal && !isTool && (/mcp|modelcontextprotocol/.test(name) || frameworkNamed(name) !== undefined);
  });
}
