import { posix } from "node:path";
import { isMereModule } from "../manifest/setup-py.ts";
import { isTestFile } from "../../core/test-files.ts";
import { folderOf, foldersUp, inFolder } from "../program/layout.ts";
import type { Module } from "../program/module.ts";
import type { Program } from "../program/program.ts";
import { HELPER_MODULE, helperSectionOf } from "./helper-section.ts";

type Sources = Pick<Program, "snapshot" | "layout" | "modules">;

/** Where a module finds the helper code. */
export interface HelperHome {
  /** The helper file, or the module itself. */
  readonly file: string;
  /** What the module imports from; undefined if the code is in the module. */
  readonly from: string | undefined;
}

/**
 * A new file is safe only where it is shipped with its user and can be imported however that is started.
 * A module that is shipped by name, as in `py-modules` or `COPY server.py`, gets the code itself.
 */
export function helperHomes(program: Sources, root: string, users: readonly Module[]): Map<Module, HelperHome> {
  const helperFiles = program.modules.filter(({ file, root: top }) => isHelperFile(file) && helperSectionOf(top));
  const hosts = users.filter((module) => !isTestFile(module.file, root) && canHaveSibling(program, module));
  const homes = new Map<Module, HelperHome>(users.map((module) => [module, { file: module.file, from: undefined }]));
  const isHomeless = (module: Module): boolean =>
    homes.get(module)?.from === undefined && !helperSectionOf(module.root);

  function settleIn(folder: string | undefined, isOwn: (module: Module) => boolean): void {
    if (folder === undefined) return;
    const file = inFolder(folder, `${HELPER_MODULE}.py`);
    if (program.snapshot.has(file) && !helperFiles.some((known) => known.file === file)) return;
    for (const module of users.filter(isOwn).filter(isHomeless)) {
      const isHost = hosts.includes(module);
      const isFree = isHost || isTestFile(module.file, root);
      // A module that is shipped by name may be shipped without the helper file beside it.
      const isElsewhere = !foldersUp(folderOf(module.file)).includes(folder);
      const from =
        (isFree || isElsewhere ? reachingSpecifier(program, module, folder) : undefined) ??
        (isFree ? firstSpecifier(program, module, folder, isHost) : undefined);
      if (from !== undefined) homes.set(module, { file, from });
    }
  }

  // The members of a workspace are shipped apart, so each has its own file, and its tests use that one.
  const projectOf = ({ file }: Module): string | undefined =>
    foldersUp(folderOf(file)).find((folder) => program.snapshot.has(inFolder(folder, "pyproject.toml")));
  for (const project of new Set(users.map(projectOf))) {
    const own = (module: Module): boolean => projectOf(module) === project;
    const existing = helperFiles.find(own);
    settleIn(existing ? folderOf(existing.file) : sharedFolder(program, hosts.filter(own)), own);
  }
  // A module that has the code inside itself lends it to those that import it anyway.
  const lends = ({ file }: Module): boolean => [...homes.values()].some((home) => home.file === file && home.from);
  for (const module of users.filter(isHomeless)) {
    for (const { from, name } of module.imports.filter(({ statement }) => statement.parent === module.root)) {
      const file = program.layout.resolve(from ?? name, module.file)?.file;
      const lender = users.find((other) => other.file === file);
      const isMutual = lender?.imports.some(
        (it) => program.layout.resolve(it.from ?? it.name, lender.file)?.file === module.file,
      );
      if (lender && isHomeless(lender) && !isMutual && !lends(module))
        homes.set(module, { file: lender.file, from: from ?? name });
    }
  }
  return homes;
}

function isHelperFile(file: string): boolean {
  return posix.basename(file) === `${HELPER_MODULE}.py`;
}

function sharedFolder({ layout }: Sources, hosts: readonly Module[]): string | undefined {
  const [first] = hosts.toSorted((a, b) => foldersUp(a.file).length - foldersUp(b.file).length);
  if (!first) return undefined;
  const holdsAll = (folder: string): boolean => hosts.every(({ file }) => foldersUp(folderOf(file)).includes(folder));
  return (
    foldersUp(folderOf(first.file)).find((folder) => layout.isPackage(folder) && holdsAll(folder)) ??
    folderOf(first.file)
  );
}

function canHaveSibling({ snapshot, layout, modules }: Sources, { file, imports }: Module): boolean {
  if (/^# \/\/\/ script$/m.test(snapshot.read(file) ?? "")) return false;
  const folder = folderOf(file);
  const texts = (...names: string[]): string[] => {
    return foldersUp(folder).flatMap((above) => names.flatMap((name) => snapshot.read(inFolder(above, name)) ?? []));
  };
  const name = posix.basename(file);
  const copies = texts("Dockerfile", "Containerfile").flatMap((text) => text.match(/^\s*(COPY|ADD)\s.*/gim) ?? []);
  if (copies.some((line) => line.split(/[\s/",[\]]+/).includes(name))) return false;

  const build = texts("pyproject.toml", "setup.py", "setup.cfg");
  const listsFile = build.some((text) => new RegExp(`(^|["'/])${name.replaceAll(/\W/g, "\\$&")}["']`).test(text));
  const hasOwnManifest = ["pyproject.toml", "setup.py"]
    .map((manifest) => inFolder(folder, manifest))
    .some((file) => snapshot.has(file) && !isMereModule(snapshot, file));
  // A folder with no __init__.py is a package too, if its modules reach each other by dotted names.
  const isNamespace = imports.some(
    ({ from }) => from?.includes(".") && layout.resolve(from, file)?.path.startsWith(`${folder}/`),
  );
  if ((layout.isPackage(folder) || isNamespace) && !hasOwnManifest) return !listsFile;
  // A module that needs a neighbour, or is needed by one, is shipped with its folder, unless modules are listed.
  const importsOf = (module: Module): (string | undefined)[] =>
    module.imports.map((entry) => layout.resolve(entry.from ?? entry.name, module.file)?.file);
  const neighbours = modules.filter((it) => folderOf(it.file) === folder && !isTestFile(it.file, ""));
  const hasNeighbour = neighbours.some((importer) =>
    neighbours.some(
      (other) =>
        other !== importer && [importer.file, other.file].includes(file) && importsOf(importer).includes(other.file),
    ),
  );
  // Most build tools ship the one module that is called as the project is.
  const names = build.flatMap((text) => [...text.matchAll(/\bname *= *["']([\w.-]+)/g)].map(([, it = ""]) => it));
  const listsModules =
    names.some((it) => `${it.replaceAll(/[-.]/g, "_")}.py`.toLowerCase() === name.toLowerCase()) ||
    build.some((text) => /py[-_]modules|\.py["']/.test(text));
  return build.length === 0 || (hasNeighbour && !listsModules);
}

function relativeSpecifier({ file }: Module, folder: string): string | undefined {
  const depth = foldersUp(folderOf(file)).indexOf(folder);
  return depth < 0 ? undefined : `${".".repeat(depth + 1)}${HELPER_MODULE}`;
}

/** The surest way to the helper file is the one by which the module already reaches its folder. */
function reachingSpecifier({ layout }: Sources, module: Module, folder: string): string | undefined {
  const relative = relativeSpecifier(module, folder);
  for (const { from, name } of module.imports) {
    const dotted = from ?? name;
    const found = layout.resolve(dotted, module.file);
    if (!found) continue;
    if (dotted.startsWith(".")) {
      if (relative) return relative;
      continue;
    }
    const parts = dotted.split(".");
    const depth = foldersUp(found.path).indexOf(folder);
    if (depth >= 0 && depth <= parts.length && (found.file || depth === 0)) {
      return [...parts.slice(0, parts.length - depth), HELPER_MODULE].join(".");
    }
  }
  return undefined;
}

function firstSpecifier({ layout }: Sources, module: Module, folder: string, isHost: boolean): string | undefined {
  const own = foldersUp(folderOf(module.file));
  const relative = relativeSpecifier(module, folder);
  const top = foldersUp(folder).find((above) => !layout.isPackage(above));
  if (top === folder) return own[0] === folder ? HELPER_MODULE : undefined;
  // With no import to go by, a module that starts a server may be run as a script.
  const mayBeScript = !/__(init|main)__\.py$/.test(module.file) && /__main__|^\S.*(\.run|FastMCP)\(/m.test(module.text);
  if (isHost && own[0] === folder && (mayBeScript || module.file.endsWith("__main__.py"))) return `?.${HELPER_MODULE}`;
  if (isHost || top === undefined) return relative;
  return [...posix.relative(top, folder).split("/"), HELPER_MODULE].join(".");
}
