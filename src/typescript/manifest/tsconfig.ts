import { posix } from "node:path";
import type { Snapshot } from "../../core/snapshot.ts";
import { type JsonFile, readJson, valueAt } from "./package-json.ts";

/** What a rewrite needs to know of the nearest tsconfig. Names are in lower case. */
export interface CompilerOptions {
  /** The nearest file first, then those that it extends. */
  readonly chain: readonly JsonFile[];
  readonly module: string | undefined;
  readonly moduleResolution: string | undefined;
  /** A prefix of the paths that it builds. */
  readonly sourceRoot: string;
  readonly importsTs: boolean;
  readonly checksJs: boolean;
  /** `skipLibCheck` */
  readonly skipsLibraries: boolean;
  /** Whether it has ES2022 and default imports of CommonJS, as declarations from other packages may need. */
  readonly isRecent: boolean;
  /** `exactOptionalPropertyTypes` */
  readonly hasExactOptionals: boolean;
}

export function compilerOptionsFor(path: string, snapshot: Snapshot): CompilerOptions | undefined {
  const folder = posix.dirname(path);
  const [nearest] = ["tsconfig.json", "jsconfig.json"].flatMap(
    (name) => readJson(snapshot, posix.join(folder, name)) ?? [],
  );
  if (!nearest) return folder === "." ? undefined : compilerOptionsFor(folder, snapshot);
  const chain = withBases(nearest, snapshot, new Set());
  const option = (name: string): unknown =>
    chain.map((config) => valueAt(config, ["compilerOptions", name])).find((value) => value !== undefined);
  const named = (name: string): string | undefined => {
    const value = option(name);
    return typeof value === "string" ? value.toLowerCase() : undefined;
  };
  const root = valueAt(nearest, ["compilerOptions", "rootDir"]) ?? valueAt(nearest, ["include", 0]);
  const sourceRoot = posix.join(folder, typeof root === "string" ? root.replace(/\*.*/, "") : "");
  return {
    chain,
    module: named("module"),
    moduleResolution: named("moduleResolution"),
    sourceRoot: sourceRoot.replace(/^\.\/?$/, ""),
    importsTs: option("allowImportingTsExtensions") === true || option("rewriteRelativeImportExtensions") === true,
    checksJs: option("checkJs") === true,
    // The published bases turn it on.
    skipsLibraries:
      (option("skipLibCheck") ?? chain.some(({ data }) => /"[@\w]/.test(JSON.stringify(data.extends ?? 0)))) === true,
    isRecent:
      /es(202[2-9]|next)(,|$)/i.test([option("lib") ?? option("target")].flat().join()) &&
      (option("esModuleInterop") ?? /^(node|preserve)/.test(named("module") ?? "")) === true,
    // Packages are not read, and this is the one well-known base that turns it on.
    hasExactOptionals:
      (option("exactOptionalPropertyTypes") ??
        chain.some(({ data }) => String(data.extends).includes("@tsconfig/strictest"))) === true,
  };
}

function withBases(config: JsonFile, snapshot: Snapshot, seen: Set<string>): JsonFile[] {
  seen.add(config.file);
  const bases = [config.data.extends]
    .flat()
    .toReversed()
    .flatMap((base) => {
      if (typeof base !== "string" || !base.startsWith(".")) return [];
      const path = posix.join(posix.dirname(config.file), base.endsWith(".json") ? base : `${base}.json`);
      const parent = seen.has(path) ? undefined : readJson(snapshot, path);
      return parent ? withBases(parent, snapshot, seen) : [];
    });
  return [config, ...bases];
}
