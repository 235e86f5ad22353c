import { posix } from "node:path";
import { parse } from "jsonc-parser";
import type { Snapshot } from "../../core/snapshot.ts";

export const SOURCE_PATH = /\.[cm]?[jt]sx?$/;
const EXTENSIONS = [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];
const MAX_EXTENDS = 8;

interface Settings {
  readonly name?: unknown;
  readonly main?: unknown;
  readonly exports?: unknown;
  readonly imports?: unknown;
  readonly extends?: unknown;
  readonly compilerOptions?: { readonly baseUrl?: unknown; readonly paths?: unknown };
}

/** Resolves relative specifiers, tsconfig paths, "#imports" and the names of the snapshot's own packages. */
export function moduleResolver(snapshot: Snapshot): (specifier: string, from: string) => string | undefined {
  const modules = new Modules(snapshot);
  const resolved = new Map<string, string | undefined>();
  return (specifier, from) => {
    const folder = posix.dirname(from);
    const key = `${folder}\0${specifier}`;
    if (!resolved.has(key)) resolved.set(key, modules.lookUp(specifier, folder));
    return resolved.get(key);
  };
}

class Modules {
  readonly #snapshot: Snapshot;
  readonly #settings = new Map<string, Settings | undefined>();
  /** The manifest of each package, by its name. */
  #workspace: ReadonlyMap<unknown, string> | undefined;

  constructor(snapshot: Snapshot) {
    this.#snapshot = snapshot;
  }

  #read(path: string): Settings | undefined {
    if (!this.#settings.has(path))
      this.#settings.set(path, (parse(this.#snapshot.read(path) ?? "") as Settings | null) ?? undefined);
    return this.#settings.get(path);
  }

  #nearest(folder: string, name: string): string | undefined {
    const path = posix.join(folder, name);
    return this.#snapshot.has(path) ? path : folder === "." ? undefined : this.#nearest(posix.dirname(folder), name);
  }

  #sourceAt(path: string): string | undefined {
    const stem = path.replace(SOURCE_PATH, "");
    const candidates = [
      path,
      ...[stem, posix.join(path, "index")].flatMap((base) => EXTENSIONS.map((end) => base + end)),
    ];
    return candidates.find((candidate) => SOURCE_PATH.test(candidate) && this.#snapshot.has(candidate));
  }

  /** A manifest names build output, which stands for the source of the same name. */
  #builtFrom(folder: string, target: string): string | undefined {
    return (
      this.#sourceAt(posix.join(folder, target)) ??
      this.#sourceAt(posix.join(folder, posix.normalize(target).replace(/^[^/]+\/((src|esm|cjs)\/)?/, "src/")))
    );
  }

  #throughPaths(specifier: string, config: string | undefined, depth = 0): string | undefined {
    if (!config || depth > MAX_EXTENDS) return undefined;
    const { compilerOptions: { baseUrl, paths } = {}, extends: parent } = {
      compilerOptions: undefined,
      ...this.#read(config),
    };
    const base = posix.join(posix.dirname(config), typeof baseUrl === "string" ? baseUrl : ".");
    const targets = [...mapped(paths, specifier), ...(typeof baseUrl === "string" ? [specifier] : [])];
    const parentPath =
      typeof parent === "string" ? posix.join(posix.dirname(config), parent).replace(/(\.json)?$/, ".json") : undefined;
    return (
      firstOf(targets, (target) => this.#sourceAt(posix.join(base, target))) ??
      this.#throughPaths(specifier, parentPath, depth + 1)
    );
  }

  #throughWorkspace(specifier: string): string | undefined {
    this.#workspace ??= new Map(
      this.#snapshot.paths
        .filter((path) => /(^|\/)package\.json$/.test(path))
        .map((path) => [this.#read(path)?.name, path]),
    );
    const [, name, subpath = ""] = /^((?:@[^/]+\/)?[^/]+)(.*)$/.exec(specifier) ?? [];
    // In the SDK's own repository, its examples still use it as a package.
    const manifest = name?.startsWith("@modelcontextprotocol/") ? undefined : this.#workspace.get(name);
    if (!name || !manifest) return undefined;
    const { exports, main } = this.#read(manifest) ?? {};
    const targets = [
      ...mapped(exports, `.${subpath}`),
      ...(subpath ? [`.${subpath}`] : [...leaves(exports), ...leaves(main), "index", "src"]),
    ];
    return firstOf(targets, (target) => this.#builtFrom(posix.dirname(manifest), target));
  }

  lookUp(specifier: string, folder: string): string | undefined {
    if (specifier.startsWith(".")) return this.#sourceAt(posix.join(folder, specifier));
    const manifest = specifier.startsWith("#") ? this.#nearest(folder, "package.json") : undefined;
    const imported =
      manifest &&
      firstOf(mapped(this.#read(manifest)?.imports, specifier), (target) =>
        this.#builtFrom(posix.dirname(manifest), target),
      );
    return (
      imported ??
      this.#throughPaths(specifier, this.#nearest(folder, "tsconfig.json") ?? this.#nearest(folder, "jsconfig.json")) ??
      this.#throughWorkspace(specifier)
    );
  }
}

function firstOf(targets: readonly string[], find: (target: string) => string | undefined): string | undefined {
  return targets.map(find).find((found) => found !== undefined);
}

/** The targets that a table of patterns, such as `{ "@/*": ["src/*"] }`, gives a specifier. */
function mapped(table: unknown, specifier: string): string[] {
  return Object.entries(table ?? {}).flatMap(([pattern, targets]) => {
    const [prefix = "", suffix] = pattern.split("*");
    if (suffix === undefined) return pattern === specifier ? leaves(targets) : [];
    if (!specifier.startsWith(prefix) || !specifier.endsWith(suffix)) return [];
    const middle = specifier.slice(prefix.length, specifier.length - suffix.length);
    return leaves(targets).map((target) => target.replace("*", () => middle));
  });
}

function leaves(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value ? Object.values(value).flatMap(leaves) : [];
}
