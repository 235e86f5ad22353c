import { posix } from "node:path";
import { applyEdits, type Edit } from "../../core/edits.ts";
import { stamped } from "../../core/helper-stamp.ts";
import { Refused } from "../../core/refusal.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { isTestFile } from "../../core/test-files.ts";
import { foldersFrom } from "../manifest/dependencies.ts";
import { compilerOptionsFor } from "../manifest/tsconfig.ts";
import { isTypeScriptPath } from "../program/parse.ts";
import { isSourcePath } from "../program/select-files.ts";
import { descendants, spanOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Range } from "./code.ts";
import { editionOf, exportsOf, isRenewable, startOfHelper } from "./helper-editions.ts";
import { type HelperPart, partsWithNeeds, topLevelNames } from "./helper-parts.ts";
import { addImports, importStatement, setApart } from "./imports.ts";
import { withComments } from "./layout.ts";
import { moduleLoadedBy, type ModuleSystem, moduleSystemOf, packageRootOf } from "./module-system.ts";
import { isOnlyType, withoutTypes } from "./strip-types.ts";
import { indentedAs, restyle, type Style, styleOf } from "./style.ts";

const BASE_NAME = "mcp-compat";
const LONGEST_IMPORT = 120;

export type Parse = (path: string, text: string) => ts.SourceFile;

export function isHelperFile(path: string): boolean {
  return path.includes(BASE_NAME) && posix.parse(path).name === BASE_NAME && /\.[cm]?[jt]s$/.test(path);
}

/**
 * The helper file of each file that needs one. A package has one, unless it mixes module systems. A new one goes
 * at the top of the source folder that uses it, where the build is sure to see it.
 */
export function helperPaths(
  users: readonly ts.SourceFile[],
  snapshot: Snapshot,
  parse: Parse,
): Map<ts.SourceFile, string> {
  const kindOf = (source: ts.SourceFile): string =>
    `${moduleSystemOf(source, snapshot)} ${packageRootOf(source.fileName, snapshot)}`;
  const isTest = ({ fileName }: ts.SourceFile): boolean => isTestFile(fileName, packageRootOf(fileName, snapshot));
  const depth = (source: ts.SourceFile): number => source.fileName.split("/").length + (isTest(source) ? 1000 : 0);
  const existing = snapshot.paths.filter(isHelperFile).flatMap((path) => {
    const text = snapshot.read(path);
    return text !== undefined && editionOf(text) !== undefined ? [parse(path, text)] : [];
  });
  const paths = new Map(existing.map((source) => [kindOf(source), source.fileName]));
  // A script outside the compiler's root must not pull the helper out of it.
  const isBuilt = ({ fileName }: ts.SourceFile): boolean =>
    fileName.startsWith(compilerOptionsFor(fileName, snapshot)?.sourceRoot ?? "");
  for (const user of users.toSorted((a, b) => Number(isBuilt(b)) - Number(isBuilt(a)) || depth(a) - depth(b))) {
    if (paths.has(kindOf(user))) continue;
    const { ext } = posix.parse(user.fileName);
    const dir = sourceFolderOf(user.fileName, snapshot);
    const path = posix.join(dir, BASE_NAME + (/^\.[cm]?[jt]sx?$/.test(ext) ? ext.replace(/x$/, "") : ".js"));
    if (snapshot.has(path)) {
      throw new Refused(
        "failed-check",
        { file: path, start: 0, end: 0 },
        "The rewrite needs a helper file of this name.",
      );
    }
    paths.set(kindOf(user), path);
  }
  return new Map(users.map((user) => [user, paths.get(kindOf(user)) ?? ""]));
}

/** The topmost folder above a file that still holds an entry file of its kind, short of the package's own folder. */
function sourceFolderOf(path: string, snapshot: Snapshot): string {
  const { dir, ext } = posix.parse(path);
  const root = packageRootOf(path, snapshot);
  const built = compilerOptionsFor(path, snapshot)?.sourceRoot ?? "";
  const isTop = (folder: string): boolean =>
    folder.length > root.length &&
    `${folder}/`.startsWith(built) &&
    ["index", "main", "server"].some((name) => snapshot.has(`${folder}/${name}${ext}`));
  return foldersFrom(dir).findLast(isTop) ?? dir;
}

/** How one file names another in an import: with the extension that its other imports have. */
export function relativeSpecifier(from: ts.SourceFile, path: string, snapshot: Snapshot): string {
  const relative = posix.relative(posix.dirname(from.fileName), path);
  const specifier = relative.startsWith(".") ? relative : `./${relative}`;
  const system = moduleSystemOf(from, snapshot);
  const siblings = from.statements
    .flatMap((statement) => moduleLoadedBy(statement) ?? [])
    .filter((module) => /^\.\.?\//.test(module) && !/\.json$|\.d\.[cm]?ts$/.test(module));
  const omitsExtension = siblings.length > 0 && siblings.every((module) => !/\.[cm]?[jt]sx?$/.test(module));
  if (omitsExtension && /\.[jt]s$/.test(path)) return specifier.slice(0, -".js".length);
  if (system !== "typescript") return specifier;
  const options = compilerOptionsFor(from.fileName, snapshot);
  if (siblings.some(isTypeScriptPath) || (siblings.length === 0 && (!options || options.importsTs))) return specifier;
  if (siblings.length === 0 && options?.module === "commonjs" && path.endsWith(".ts")) return specifier.slice(0, -3);
  return specifier.replace(/ts$/, "js");
}

/**
 * Gives the helper file some exports. One that nobody has edited is written anew, with only what the project uses. An
 * edited one gains what it lacks. `user` sets its language and style.
 */
export function withHelperFile(
  snapshot: Snapshot,
  path: string,
  user: ts.SourceFile,
  names: readonly string[],
  parse: Parse,
): Snapshot {
  const before = snapshot.read(path);
  const current = before === undefined ? undefined : parse(path, before);
  const missing = names.filter((name) => !current || !exportsOf(current).includes(name));
  if (missing.length === 0) return snapshot;
  if (!current || isRenewable(current)) return withHelperRenewed(snapshot, path, user, names, parse);

  const system = moduleSystemOf(user, snapshot);
  const style = styleOf(user);
  const present = topLevelNames(current);
  const types = descendants(current, ts.isImportSpecifier).filter(ts.isTypeOnlyImportDeclaration);
  for (const { name } of types) present.delete(name.text);
  const { parts, imports: wanted } = partsWithNeeds(missing, { present, withTypes: system === "typescript" });
  const imports = wanted.filter(({ local }) => !types.some(({ name }) => name.text === local));
  const values = types.filter(({ name }) => wanted.some(({ local, isType }) => local === name.text && !isType));
  const hidden = missing.filter((name) => present.has(name));
  const added = [
    ...parts.map((part) => textOf(part, system, missing.includes(part.name))),
    ...hidden.map((name) => (system === "commonjs" ? `exports.${name} = ${name};` : `export { ${name} };`)),
  ];
  const text = added.map((code) => `\n${inStyle(code, path, style, parse)}\n`).join("");
  const appended = snapshot.edited([...asValues(values), { file: path, start: current.end, end: current.end, text }]);
  const grown = parse(path, appended.read(path) ?? "");
  return appended.edited(setApart(grown, addImports({ source: grown, system, style }, imports)));
}

/** Makes some names that are imported as types into values. */
function asValues(specifiers: readonly ts.ImportSpecifier[]): Edit[] {
  return [...new Set(specifiers.map(({ parent }) => parent))].map((list) => {
    const isType = (one: ts.ImportSpecifier): boolean =>
      ts.isTypeOnlyImportDeclaration(one) && !specifiers.includes(one);
    const names = list.elements.map((one) => (isType(one) ? "type " : "") + one.getText().replace(/^type /, ""));
    return { ...spanOf(list.parent), text: `{ ${names.join(", ")} }` };
  });
}

/** Writes today's code for some names, and for the exports that the project uses already. */
export function withHelperRenewed(
  snapshot: Snapshot,
  path: string,
  user: ts.SourceFile,
  added: readonly string[],
  parse: Parse,
): Snapshot {
  const system = moduleSystemOf(user, snapshot);
  const style = styleOf(user);
  const before = snapshot.read(path);
  const names = [...(before === undefined ? [] : usedExportsOf(parse(path, before), snapshot)), ...added];
  const { parts, imports } = partsWithNeeds(names, { present: new Set(), withTypes: system === "typescript" });
  if (parts.length === 0) return snapshot;
  const body = parts.map((part) => textOf(part, system, names.includes(part.name))).join("\n\n");
  const modules = [...new Set(imports.map(({ module }) => module))].toSorted(
    (a, b) => Number(b.startsWith("node:")) - Number(a.startsWith("node:")) || a.localeCompare(b, "en"),
  );
  const loads = modules.flatMap((one) =>
    [true, false].flatMap((isWhole) => {
      const group = imports.filter(({ module, name }) => module === one && (name === "*") === isWhole);
      return group.length > 0 ? `${inLines(importStatement(group, system, style), style)}\n` : [];
    }),
  );
  const text = stamped(`${loads.join("")}\n${inStyle(body, path, style, parse)}\n`, "//");
  if (before !== undefined)
    return snapshot.edited([{ file: path, start: startOfHelper(before), end: before.length, text }]);
  const checksJs = system !== "typescript" && compilerOptionsFor(path, snapshot)?.checksJs;
  return snapshot.edited([], [{ file: path, text: checksJs ? `// @ts-nocheck\n${text}` : text }]);
}

/** A long list of names gets a line for each, also where no formatter would see to it. */
function inLines(statement: string, { indent }: Style): string {
  if (statement.length <= LONGEST_IMPORT) return statement;
  const lineFor = (name: string): string => `${indent}${name},\n`;
  return statement.replace(/\{ ?(.*?) ?\}/, (_, names: string) => `{\n${names.split(", ").map(lineFor).join("")}}`);
}

function usedExportsOf(helper: ts.SourceFile, snapshot: Snapshot): string[] {
  const users = snapshot.paths
    .filter((path) => isSourcePath(path) && !isHelperFile(path))
    .map((path) => snapshot.read(path) ?? "")
    .filter((text) => text.includes(BASE_NAME));
  const passesAllOn = new RegExp(`(export \\*|exports =|__exportStar).*${BASE_NAME}`);
  return exportsOf(helper).filter((name) =>
    users.some((text) => passesAllOn.test(text) || new RegExp(`\\b${name}\\b`).test(text)),
  );
}

/** A part as code of the given kind, with two spaces, double quotes and semicolons. */
export function textOf({ name, statements, isType }: HelperPart, system: ModuleSystem, isExported: boolean): string {
  const [first] = statements as [ts.Statement];
  const slice = ({ source, start, end }: Range): string => source.text.slice(start, end);
  // The comment of an overloaded function stands above its first signature.
  const comment = isOnlyType(first) ? slice({ ...withComments(first), end: first.getStart() }) : "";
  const plain = (): string[] => statements.filter((statement) => !isOnlyType(statement)).map(withoutTypes);
  const text =
    system === "typescript"
      ? statements.map((one) => slice(withComments(one))).join("\n")
      : comment + plain().join("\n");
  // The project's declarations may have to name a type that it never imports.
  if ((isExported || isType) && system !== "commonjs") return text;
  const local = text.replaceAll(/^export /gm, "");
  return isExported ? `${local}\nexports.${name} = ${name};` : local;
}

function inStyle(text: string, path: string, style: Style, parse: Parse): string {
  const indented =
    text
      .split("\n")
      .map((line) => indentedAs(line, style))
      .join("\n") + "\n";
  return applyEdits(
    indented,
    restyle(parse(path, indented), style, () => true),
  ).trimEnd();
}
