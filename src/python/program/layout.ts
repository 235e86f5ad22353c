import { posix } from "node:path";

/** A module or package of the project. `path` has no extension; a namespace package has no file. */
export interface ModulePath {
  readonly path: string;
  readonly file: string | undefined;
}

/** The SDKs' names. A folder of the project called so hides them only where it is itself installed. */
const SDK_NAMES = new Set(["mcp", "fastmcp"]);

export function folderOf(path: string): string {
  return path.includes("/") ? posix.dirname(path) : "";
}

export function inFolder(folder: string, name: string): string {
  return folder ? `${folder}/${name}` : name;
}

/** The folder, then each one above it, ending with "". */
export function foldersUp(folder: string): string[] {
  return folder ? [folder, ...foldersUp(folderOf(folder))] : [""];
}

/** Finds the file that an import means, from the paths alone. */
export class Layout {
  readonly #files: ReadonlySet<string>;
  readonly #folders = new Set<string>();
  /** The name of every module and folder, to turn most libraries and imported members away at once. */
  readonly #names: ReadonlySet<string>;
  /** For each top-level name, the folders that could be on `sys.path` to offer it. */
  readonly #homes = new Map<string, string[]>();

  readonly #resolved = new Map<string, ModulePath | undefined>();
  readonly #base: Layout | undefined;

  constructor(files: readonly string[], base?: Layout) {
    this.#base = base;
    this.#files = new Set(files);
    this.#names = new Set(files.flatMap((file) => file.replace(/\.py$/, "").split("/")));
    for (const file of files) for (const folder of foldersUp(folderOf(file))) this.#folders.add(folder);
    for (const file of files) {
      const path = file.replace(/(\/__init__)?\.py$/, "");
      const name = posix.basename(path);
      if (this.isPackage(folderOf(path))) continue;
      const homes = this.#homes.get(name) ?? [];
      this.#homes.set(name, homes);
      homes.push(folderOf(path));
    }
  }

  /** The layout with a few more files. */
  with(files: readonly string[]): Layout {
    return files.length > 0 ? new Layout(files, this) : this;
  }

  isPackage(folder: string): boolean {
    return this.#files.has(inFolder(folder, "__init__.py")) || (this.#base?.isPackage(folder) ?? false);
  }

  at(path: string): ModulePath | undefined {
    const file = [inFolder(path, "__init__.py"), `${path}.py`].find((candidate) => this.#files.has(candidate));
    if (file !== undefined) return { path, file };
    return this.#base?.at(path) ?? (this.#folders.has(path) ? { path, file } : undefined);
  }

  /** Undefined for a module from outside the project. `name` is dotted, with leading dots if it is relative. */
  resolve(name: string, importer: string): ModulePath | undefined {
    if (name.split(".").some((part) => part && !this.#hasName(part))) return undefined;
    const key = `${name} ${importer}`;
    if (!this.#resolved.has(key)) this.#resolved.set(key, this.#search(name, importer));
    return this.#resolved.get(key);
  }

  #hasName(name: string): boolean {
    return this.#names.has(name) || (this.#base !== undefined && this.#base.#hasName(name));
  }

  #search(name: string, importer: string): ModulePath | undefined {
    const dots = /^\.*/.exec(name)?.[0].length ?? 0;
    const parts = name.slice(dots).split(".").filter(Boolean);
    const above = foldersUp(folderOf(importer));
    const under = (folder: string): ModulePath | undefined => this.at([folder, ...parts].filter(Boolean).join("/"));
    if (dots > 0) return under(above[dots - 1] ?? "");

    const [top = ""] = parts;
    const outside = above.filter((folder) => !this.isPackage(folder));
    const near = outside.flatMap((folder) => [folder, inFolder(folder, "src")]);
    if (SDK_NAMES.has(top)) {
      const home = near.find((folder) => this.isPackage(inFolder(folder, top)));
      const found = home === undefined ? undefined : under(home);
      return found?.file === importer ? undefined : found;
    }
    if (!top) return undefined;
    // A script inside a package sees its siblings, and a test may see any folder that its runner adds.
    const homes = this.#homes.get(top) ?? (this.#base && this.#base.#homes.get(top)) ?? [];
    const far = [...above, ...(homes.length === 1 ? homes : [])];
    const found = [...near, ...far].map(under).filter((module) => module && module.file !== importer);
    return found.find((module) => module?.file !== undefined) ?? near.map(under).find(Boolean);
  }
}
