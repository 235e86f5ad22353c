import type { Snapshot } from "../../core/snapshot.ts";
import { isTestFile } from "../../core/test-files.ts";
import { rootFinder } from "./package-roots.ts";
import type { ResolveModule } from "../program/flow/flow.ts";
import { isSourcePath, selectFiles, type Selection, specifiersIn, textOrGlimpse } from "../program/select-files.ts";

/** One package, or several that pass the SDK's servers to each other and so must move together. */
export interface PackageGroup extends Selection {
  /** The folder of each package.json; "" for the snapshot's root. */
  readonly roots: readonly string[];
  readonly sources: readonly string[];
}

const SERVER_SDK = /["'`]@modelcontextprotocol\/(sdk\/server|server)/;

export function packageGroups(snapshot: Snapshot, resolveModule: ResolveModule): PackageGroup[] {
  const rootOf = rootFinder(snapshot);
  const sourcesByRoot = new Map<string, string[]>();
  for (const path of snapshot.paths.filter(isSourcePath)) {
    const sources = sourcesByRoot.get(rootOf(path)) ?? [];
    if (sources.push(path) === 1) sourcesByRoot.set(rootOf(path), sources);
  }

  const groups = new Map([...sourcesByRoot.keys()].map((root) => [root, new Set([root])]));
  for (const [user, provider] of groups.size > 1 ? serverImports(snapshot, resolveModule) : []) {
    const merged = new Set([...(groups.get(rootOf(user)) ?? []), ...(groups.get(rootOf(provider)) ?? [])]);
    for (const root of merged) groups.set(root, merged);
  }
  return [...new Set(groups.values())].map((members) => {
    const roots = [...members];
    const sources = roots.flatMap((root) => sourcesByRoot.get(root) ?? []);
    return {
      roots,
      sources,
      ...selectFiles(snapshot, sources, resolveModule, (path) => isTestFile(path, rootOf(path))),
    };
  });
}

/** The imports that lead to a file which uses the SDK's server side, as pairs of importer and imported file. */
function serverImports(snapshot: Snapshot, resolveModule: ResolveModule): [string, string][] {
  const sources = snapshot.paths.filter(isSourcePath);
  const reaching = new Set(sources.filter((path) => SERVER_SDK.test(textOrGlimpse(snapshot, path))));
  if (reaching.size === 0) return [];
  const importers = new Map<string, string[]>();
  for (const path of sources) {
    for (const target of specifiersIn(textOrGlimpse(snapshot, path)).flatMap(
      (name) => resolveModule(name, path) ?? [],
    )) {
      const known = importers.get(target) ?? [];
      if (known.push(path) === 1) importers.set(target, known);
    }
  }
  const imports: [string, string][] = [];
  for (const provider of reaching) {
    for (const user of importers.get(provider) ?? []) {
      imports.push([user, provider]);
      reaching.add(user);
    }
  }
  return imports;
}
