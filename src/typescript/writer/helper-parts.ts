import { readdirSync, readFileSync } from "node:fs";
import { parseSource } from "../program/parse.ts";
import { bindingOf, scopesOf } from "../program/scopes.ts";
import { descendants } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { WantedImport } from "./imports.ts";
import { moduleLoadedBy } from "./module-system.ts";
import { isOnlyType } from "./strip-types.ts";

// The build copies these files next to their compiled form, so the path holds in dist too.
const PARTS = new URL("../../../transforms/typescript/helpers/", import.meta.url);

/** One top-level name of a helper part. Names are unique across the parts. */
export interface HelperPart {
  readonly name: string;
  /** More than one for an overloaded function, or one that a `declare module` follows. */
  readonly statements: readonly ts.Statement[];
  readonly isType: boolean;
}

interface PartFile {
  readonly text: string;
  readonly parts: () => HelperPart[];
}

let partFiles: readonly PartFile[] | undefined;
const partsByName = new Map<string, HelperPart | undefined>();

/** A rewrite needs few of the parts, so only the files that spell a name are parsed. */
function partsNear(spelling: RegExp): HelperPart[] {
  partFiles ??= readdirSync(PARTS)
    .filter((file) => file.endsWith(".ts") && !file.endsWith(".d.ts"))
    .toSorted()
    .map((file) => {
      const text = readFileSync(new URL(file, PARTS), "utf8").replaceAll("\r\n", "\n");
      let parts: HelperPart[] | undefined;
      return { text, parts: () => (parts ??= partsIn(file, text)) };
    });
  return partFiles.flatMap(({ text, parts }) => (spelling.test(text) ? parts() : []));
}

export function helperParts(): HelperPart[] {
  return partsNear(/^/);
}

function partsIn(file: string, text: string): HelperPart[] {
  const parsed = parseSource(file, text);
  if ("failure" in parsed) throw new Error(`The helper part ${file} cannot be read: ${parsed.failure.cause}`);
  const { statements } = parsed.tree;
  return [...new Set(statements.flatMap((statement) => declaredName(statement) ?? []))].map((name) => {
    const own = statements.filter(
      (statement, index) =>
        declaredName(ts.isModuleDeclaration(statement) ? (statements[index - 1] ?? statement) : statement) === name,
    );
    return { name, statements: own, isType: own.every(isOnlyType) };
  });
}

export function declaredName(statement: ts.Statement): string | undefined {
  const declaration = ts.isVariableStatement(statement) ? statement.declarationList.declarations[0] : statement;
  if (!declaration || moduleLoadedBy(statement) !== undefined) return undefined;
  const name = ts.getNameOfDeclaration(declaration as ts.Declaration);
  return name && ts.isIdentifier(name) ? name.text : undefined;
}

export function findHelperPart(name: string): HelperPart | undefined {
  const spelling = new RegExp(`^(?!import)\\w[\\w *]* ${name}\\b`, "m");
  if (!partsByName.has(name))
    partsByName.set(
      name,
      partsNear(spelling).find((found) => found.name === name),
    );
  return partsByName.get(name);
}

export function helperPart(name: string): HelperPart {
  const part = findHelperPart(name);
  if (!part) throw new Error(`No helper part declares ${name}`);
  return part;
}

/** Some parts with all that they use, each after what it needs, and without those that a file already has. */
export function partsWithNeeds(
  names: readonly string[],
  { present, withTypes }: { readonly present: ReadonlySet<string>; readonly withTypes: boolean },
): { parts: HelperPart[]; imports: WantedImport[] } {
  const ordered: HelperPart[] = [];
  const imports = new Map<string, WantedImport>();
  const seen = new Set(present);
  const addPart = (part: HelperPart): void => {
    if (seen.has(part.name) || (part.isType && !withTypes)) return;
    seen.add(part.name);
    for (const use of part.statements.flatMap((statement) => descendants(statement, ts.isIdentifier))) {
      const binding = bindingOf(use);
      const isType = ts.findAncestor(use, (node) => ts.isTypeNode(node) && !ts.isHeritageClause(node.parent));
      if (!binding || !ts.isSourceFile(binding.scope) || seen.has(binding.name) || (isType && !withTypes)) continue;
      const imported = packageImport(binding.declaration, binding.name);
      if (!imported) addPart(helperPart(binding.name));
      else imports.set(binding.name, { ...imported, isType: !!isType && imports.get(binding.name)?.isType !== false });
    }
    ordered.push(part);
  };
  for (const name of names) addPart(helperPart(name));
  return { parts: ordered, imports: [...imports.values()] };
}

function packageImport(declaration: ts.Node, local: string): WantedImport | undefined {
  const statement = ts.findAncestor(declaration, ts.isImportDeclaration);
  const module = statement && moduleLoadedBy(statement);
  if (module === undefined || module.startsWith(".")) return undefined;
  const whole = ts.isNamespaceImport(declaration) ? "*" : "default";
  const name = ts.isImportSpecifier(declaration) ? (declaration.propertyName ?? declaration.name).text : whole;
  return { module, name, local, isType: ts.isTypeOnlyImportDeclaration(declaration) };
}

export function topLevelNames(source: ts.SourceFile): Set<string> {
  return new Set(scopesOf(source).bindings.flatMap(({ name, scope }) => (scope === source ? [name] : [])));
}
