import { posix } from "node:path";
import { applyEdits } from "../../core/edits.ts";
import { Refused } from "../../core/refusal.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { isTestFile } from "../../core/test-files.ts";
import { foldersFrom } from "../manifest/dependencies.ts";
import { compilerOptionsFor } from "../manifest/tsconfig.ts";
import { isTypeScriptPath } from "../program/parse.ts";
import { hasModifier } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { type HelperPart, partsWithNeeds, topLevelNames } from "./helper-parts.ts";
import { addImports, setApart } from "./imports.ts";
import { withComments } from "./layout.ts";
import { moduleLoadedBy, type ModuleSystem, moduleSystemOf, packageRootOf } from "./module-system.ts";
import { isOnlyType, withoutTypes } from "./strip-types.ts";
import { indentedAs, restyle, type Style, styleOf } from "./style.ts";

const BASE_NAME = "mcp-compat";
const HEADER = "// What this server needs to serve MCP clients of 2025 and of 2026-07-28 alike.\n";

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
    return text?.includes(HEADER) ? [parse(path, text)] : [];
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

/** Creates the helper file, or adds what it lacks. `user` sets its language and style. */
export function withHelperFile(
  snapshot: Snapshot,
  path: string,
  user: ts.SourceFile,
  names: readonly string[],
  parse: Parse,
): Snapshot {
  const system = moduleSystemOf(user, snapshot);
  const before = snapshot.read(path);
  const style = styleOf(user);
  const checksJs = system !== "typescript" && compilerOptionsFor(path, snapshot)?.checksJs;
  const current = parse(path, before ?? (checksJs ? `// @ts-nocheck\n${HEADER}` : HEADER));
  const { parts, imports } = partsWithNeeds(names, {
    present: topLevelNames(current),
    withTypes: system === "typescript",
  });
  if (parts.length === 0) return snapshot;

  const body = parts.map((part) => `\n${inStyle(textOf(part, system), path, style, parse)}\n`).join("");
  const grown = parse(path, current.text + body);
  const importEdits = setApart(grown, addImports({ source: grown, system, style }, imports));
  if (before === undefined) return snapshot.edited([], [{ file: path, text: applyEdits(grown.text, importEdits) }]);
  const appended = { file: path, start: before.length, end: before.length, text: body };
  return snapshot.edited([appended]).edited(importEdits);
}

export function textOf({ name, statements }: HelperPart, system: ModuleSystem): string {
  const typed = statements.map((statement) => {
    const { source, start, end } = withComments(statement);
    return source.text.slice(start, end);
  });
  if (system === "typescript") return typed.join("\n");
  const [first] = statements as [ts.Statement];
  const comment = isOnlyType(first)
    ? first.getSourceFile().text.slice(withComments(first).start, first.getStart())
    : "";
  const plain =
    comment +
    statements
      .filter((statement) => !isOnlyType(statement))
      .map(withoutTypes)
      .join("\n");
  if (system === "esm" || !hasModifier(first, ts.SyntaxKind.ExportKeyword)) return plain;
  return `${plain.replace(/^export /m, "")}\nexports.${name} = ${name};`;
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
