import type { Edit } from "../../core/edits.ts";
import { scopesOf } from "../program/scopes.ts";
import { ts } from "../program/ts.ts";
import { indentAt, lineStart, nextLineStart, startsLine, withComments } from "./layout.ts";
import { moduleLoadedBy, type ModuleSystem, requiredModule } from "./module-system.ts";
import { quoted, type Style } from "./style.ts";

export interface WantedImport {
  readonly module: string;
  /** An export's name, "default", or "*" for the whole module. */
  readonly name: string;
  readonly local: string;
  readonly isType: boolean;
}

type NameList = ts.NamedImports | ts.ObjectBindingPattern;

/** The local name under which a file already has an export, if it means that everywhere in the file. */
export function existingImport(source: ts.SourceFile, wanted: Omit<WantedImport, "local">): string | undefined {
  const { bindings } = scopesOf(source);
  const found = bindings.find(({ declaration, scope }) => {
    const statement = ts.findAncestor(declaration, (node): node is ts.Statement => node.parent === source);
    if (scope !== source || !statement || moduleLoadedBy(statement) !== wanted.module) return false;
    if (!wanted.isType && ts.isTypeOnlyImportDeclaration(declaration)) return false;
    return exportBoundBy(declaration) === wanted.name;
  });
  return found && bindings.every((other) => other === found || other.name !== found.name) ? found.name : undefined;
}

function exportBoundBy(declaration: ts.Node): string | undefined {
  if (ts.isImportSpecifier(declaration)) return (declaration.propertyName ?? declaration.name).text;
  if (ts.isImportClause(declaration)) return "default";
  if (ts.isNamespaceImport(declaration)) return "*";
  if (ts.isVariableDeclaration(declaration) && requiredModule(declaration.initializer)) return "*";
  if (!ts.isBindingElement(declaration) || !isRequired(declaration.parent)) return undefined;
  return (declaration.propertyName ?? declaration.name).getText();
}

function isRequired({ parent }: ts.BindingPattern): boolean {
  return ts.isVariableDeclaration(parent) && requiredModule(parent.initializer) !== undefined;
}

export interface ImportTarget {
  readonly source: ts.SourceFile;
  readonly system: ModuleSystem;
  readonly style: Style;
}

/** Extends the imports that a file has, and adds a statement for each other module. */
export function addImports(target: ImportTarget, wanted: readonly WantedImport[]): Edit[] {
  return [...new Set(wanted.map(({ module }) => module))].flatMap((module) => {
    const ofModule = wanted.filter((entry) => entry.module === module);
    const named = ofModule.filter(({ name }) => name !== "*" && name !== "default");
    const groups = ofModule.filter((entry) => !named.includes(entry)).map((entry) => [entry]);
    const list = named.length > 0 ? extendableList(target.source, module, named) : undefined;
    // One step may take a type from the helper file and a later one a function, which should share a statement.
    const types =
      !list && named.length > 0 && module.includes("mcp-compat")
        ? extendableList(target.source, module, [])
        : undefined;
    if (named.length > 0 && !list && !types) groups.push(named);
    const added = groups.map((group) => newStatement(target, module, group));
    if (types) return [...added, withValues(types, named, target)];
    return list ? [...added, extend(list, named, target.system)] : added;
  });
}

function lastImport({ statements }: ts.SourceFile): ts.Statement | undefined {
  return statements.findLast((statement) => moduleLoadedBy(statement) !== undefined);
}

/** Whether a file has a blank line below its imports. */
export function hasImportsApart(source: ts.SourceFile): boolean {
  const last = lastImport(source);
  return last !== undefined && source.text.startsWith("\n\n", withComments(last).end);
}

/** Puts a blank line below the first imports that a file gets. */
export function setApart(source: ts.SourceFile, added: readonly Edit[]): Edit[] {
  const [first] = added;
  const needsGap = first && !lastImport(source) && source.text[first.start] !== "\n";
  return needsGap ? [...added, { ...first, text: "\n" }] : [...added];
}

function extendableList(source: ts.SourceFile, module: string, named: readonly WantedImport[]): NameList | undefined {
  const onlyTypes = named.every(({ isType }) => isType);
  const lists = source.statements.flatMap((statement): NameList[] => {
    if (moduleLoadedBy(statement) !== module) return [];
    if (ts.isImportDeclaration(statement)) {
      const list = statement.importClause?.namedBindings;
      return list && ts.isNamedImports(list) && (onlyTypes || !isTypeList(list)) ? [list] : [];
    }
    const list = ts.isVariableStatement(statement) ? statement.declarationList.declarations[0]?.name : undefined;
    const fits =
      list && ts.isObjectBindingPattern(list) && isRequired(list) && statement.end <= firstUse(source, named);
    return fits && !named.some(({ isType }) => isType) && !list.elements.at(-1)?.dotDotDotToken ? [list] : [];
  });
  const filled = lists.filter(({ elements }) => elements.length > 0);
  return filled.find(isTypeList) ?? filled[0];
}

function isTypeList(list: NameList): boolean {
  return ts.isNamedImports(list) && ts.isTypeOnlyImportDeclaration(list.parent);
}

function firstUse(source: ts.SourceFile, wanted: readonly WantedImport[]): number {
  return scopesOf(source).unresolved.find(({ text }) => wanted.some(({ local }) => local === text))?.pos ?? source.end;
}

/** `import type { A }` becomes `import { type A, b }`. */
function withValues(types: NameList, named: readonly WantedImport[], { source, system, style }: ImportTarget): Edit {
  const old = types.elements.map((element) => `type ${element.getText()}`);
  const names = [...old, ...named.map((entry) => specifier(entry, system, true))].join(", ");
  const text = style.padsBraces ? `{ ${names} }` : `{${names}}`;
  return { file: source.fileName, start: types.parent.getStart(), end: types.end, text };
}

function extend(list: NameList, named: readonly WantedImport[], system: ModuleSystem): Edit {
  const { text, fileName: file } = list.getSourceFile();
  const last = list.elements.at(-1) ?? list;
  const start = last.getStart();
  const separator = startsLine(text, start) ? `,\n${indentAt(text, start)}` : ", ";
  const form = ts.isNamedImports(list) ? system : "commonjs";
  const added = named.map((entry) => separator + specifier(entry, form, !isTypeList(list))).join("");
  return { file, start: last.end, end: last.end, text: added };
}

function specifier({ name, local, isType }: WantedImport, system: ModuleSystem, marksTypes: boolean): string {
  const renamed = name === local ? name : `${name}${system === "commonjs" ? ":" : " as"} ${local}`;
  return isType && marksTypes ? `type ${renamed}` : renamed;
}

export function importStatement(group: readonly WantedImport[], system: ModuleSystem, style: Style): string {
  const [{ module, name, local }] = group as [WantedImport];
  const onlyTypes = group.every(({ isType }) => isType);
  const sorted = group.toSorted((a, b) => Number(a.isType) - Number(b.isType) || a.name.localeCompare(b.name, "en"));
  const pad = style.padsBraces ? " " : "";
  const list = `{${pad}${sorted.map((entry) => specifier(entry, system, !onlyTypes)).join(", ")}${pad}}`;
  const isWhole = name === "*" || name === "default";
  const end = style.semicolons ? ";" : "";
  if (system === "commonjs") return `const ${isWhole ? local : list} = require(${quoted(module, style)})${end}`;
  const bound = name === "*" ? `* as ${local}` : isWhole ? local : list;
  return `import ${onlyTypes ? "type " : ""}${bound} from ${quoted(module, style)}${end}`;
}

function newStatement({ source, system, style }: ImportTarget, module: string, group: readonly WantedImport[]): Edit {
  const { text, fileName: file } = source;
  const statement = importStatement(group, system, style);
  const insert = (at: number, added: string): Edit => ({ file, start: at, end: at, text: added });
  const limit = system === "commonjs" ? firstUse(source, group) : source.end;
  const loads = (node: ts.Statement): boolean =>
    system === "commonjs" ? moduleLoadedBy(node) !== undefined : ts.isImportDeclaration(node);
  const candidates = source.statements.filter((node) => node.end <= limit && loads(node));
  const scope = module.startsWith(".") ? "." : module.split("/")[0];
  const neighbour =
    candidates.findLast((node) => moduleLoadedBy(node)?.split("/")[0]?.replace("..", ".") === scope) ??
    candidates.findLast((node) => scope === "." || !moduleLoadedBy(node)?.startsWith(".")) ??
    candidates.at(-1) ??
    source.statements.findLast((_, index) => source.statements.slice(0, index + 1).every(isDirective));
  if (neighbour) {
    const { end } = withComments(neighbour);
    const next = nextLineStart(text, end);
    return next !== undefined && text[next - 1] === "\n"
      ? insert(next, `${statement}\n`)
      : insert(end, `\n${statement}`);
  }
  const [first] = source.statements;
  const start = first ? lineStart(text, withComments(first).start) : 0;
  return insert(start, `${statement}\n`);
}

function isDirective(statement: ts.Statement): boolean {
  return ts.isExpressionStatement(statement) && ts.isStringLiteral(statement.expression);
}
