import { getStaticTOMLValue, parseTOML } from "toml-eslint-parser";
import { normalised } from "../../python/manifest/requirement.ts";
import { entriesAt, type Folder, parsed, textAt, textsAt, valueAt } from "./folder.ts";

export interface PythonPackage {
  readonly folder: Folder;
  /** The content of pyproject.toml. */
  readonly project: unknown;
  readonly name: string | undefined;
  /** PEP 508 entries. */
  readonly dependencies: readonly string[];
  readonly devDependencies: readonly string[];
  /** The extras and the groups that hold the tools for development. */
  readonly extras: readonly string[];
  readonly groups: readonly string[];
  /** The names of its lists of requirements, the main one first. */
  readonly lists: readonly string[];
  /** Whether the package itself can be built and installed. */
  readonly isBuildable: boolean;
}

const FOR_DEVELOPMENT = /^(dev|develop(ment)?|tests?|testing|lint(ing)?|typing)$/;
const LIST = /^(requirements([-_./](base|dev|tests?))?|(dev|test)[-_]requirements)\.txt$/;

export const parseToml = (text: string): unknown => getStaticTOMLValue(parseTOML(text, { tomlVersion: "latest" }));

export const nameOfRequirement = (entry: string): string => normalised(/^[\w.-]+/.exec(entry.trim())?.[0] ?? "");

function setupRequirements(folder: Folder): string[] {
  const [, list = ""] =
    /install_requires\s*=\s*\[((?:"[^"]*"|'[^']*'|[^\]"'])*)/.exec(folder.read("setup.py") ?? "") ?? [];
  const [, block = ""] = /^install_requires\s*=(.*(?:\n[ \t].*)*)/m.exec(folder.read("setup.cfg") ?? "") ?? [];
  return [...[...list.matchAll(/(["'])(.+?)\1/g)].map((match) => match[2] ?? ""), ...block.split("\n")];
}

/** The PEP 723 header of a script. */
function headerOf(folder: Folder, script: string): unknown {
  return parsed(folder, script, (text) => {
    const [, header = ""] = /^# \/\/\/ script\n((?:#(?: .*)?\n)+?)# \/\/\/$/m.exec(text) ?? [];
    return parseToml(header.replaceAll(/^# ?/gm, ""));
  });
}

export function pythonPackage(folder: Folder, scripts: readonly string[] = []): PythonPackage {
  const project = parsed(folder, "pyproject.toml", parseToml);
  const name = textAt(project, "project", "name") ?? textAt(project, "tool", "poetry", "name");
  const chosen = (...keys: string[]): [string, unknown][] =>
    entriesAt(project, ...keys).filter(([key]) => FOR_DEVELOPMENT.test(key));
  const [extras, groups] = [chosen("project", "optional-dependencies"), chosen("dependency-groups")];
  // These become arguments of an installer, so none may look like a flag.
  const usable = (entries: readonly string[]): string[] =>
    entries
      .map((entry) => entry.trim())
      .filter((entry) => /^\w/.test(entry) && nameOfRequirement(entry) !== normalised(name ?? ""));
  return {
    folder,
    project,
    name,
    dependencies: usable([
      ...textsAt(project, "project", "dependencies"),
      ...setupRequirements(folder),
      ...scripts.flatMap((script) => textsAt(headerOf(folder, script), "dependencies")),
    ]),
    devDependencies: usable([
      ...[...extras, ...groups].flatMap(([, list]) => textsAt(list)),
      ...textsAt(project, "tool", "uv", "dev-dependencies"),
    ]),
    extras: extras.map(([key]) => key),
    groups: groups.map(([key]) => key),
    lists: folder
      .files()
      .filter((file) => LIST.test(file))
      .toSorted((a, b) => a.length - b.length),
    isBuildable:
      folder.has("setup.py") ||
      [["build-system"], ["project", "scripts"]].some((keys) => valueAt(project, ...keys) !== undefined),
  };
}

function poetryFloor(requirement: unknown): string {
  const constraint = textAt(requirement) ?? textAt(requirement, "version") ?? "";
  const [, floor] = /^[\^~>= ]*(\d+(?:\.\d+)*)/.exec(constraint) ?? [];
  return floor ? `>=${floor}` : "";
}

/** Every requirement that the package declares, with those of Poetry cut down to their floor. */
export function declaredRequirements({
  folder,
  project,
  dependencies,
  devDependencies,
  lists,
}: PythonPackage): string[] {
  const poetry = valueAt(project, "tool", "poetry");
  const tables = [
    ...["dependencies", "dev-dependencies"].map((key) => valueAt(poetry, key)),
    ...entriesAt(poetry, "group").map(([, group]) => valueAt(group, "dependencies")),
  ];
  return [
    ...dependencies,
    ...devDependencies,
    ...lists.flatMap((list) => (folder.read(list) ?? "").split("\n")),
    ...tables.flatMap((table) => entriesAt(table).map(([name, value]) => name + poetryFloor(value))),
  ];
}
