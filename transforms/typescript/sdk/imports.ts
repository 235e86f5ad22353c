import { Refused } from "../../../src/core/refusal.ts";
import { SERVER_PACKAGE } from "../../../src/spec/npm-sdks.ts";
import { bindingOf } from "../../../src/typescript/program/scopes.ts";
import { HELPER_MODULE } from "../../../src/typescript/program/sdk-roles.ts";
import { fileOf, memberName, spanOf } from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { CORE_PACKAGE, type Home, successorOf, v1Subpath } from "../../../src/typescript/model/sdk-exports.ts";
import { loadsOf, mockOf } from "../../../src/typescript/model/sdk-loads.ts";
import { type Code, joined, literal } from "../../../src/typescript/writer/code.ts";
import { helperPart } from "../../../src/typescript/writer/helper-parts.ts";
import type { Upgrade } from "./upgrade.ts";

type Element = ts.ImportSpecifier | ts.BindingElement;

/** A module whose every name has the same home, so that `export *` of it can simply move. */
const MOVES_WHOLE = /^server(\/(mcp|stdio|sse|express|auth\/.*))?$/;

/** Points every load of version 1, and every name that is taken from one, at version 2. */
export function moveImports(upgrade: Upgrade): void {
  const { program, writer } = upgrade;
  const hosted = new Set<string>();
  for (const specifier of loadsOf(program, (module) => v1Subpath(module) !== undefined)) {
    const { parent, text: module } = specifier;
    const list = ts.isImportDeclaration(parent) ? parent.importClause?.namedBindings : undefined;
    if (list && ts.isNamedImports(list)) moveNamedImports(upgrade, list, specifier, hosted);
    else if (ts.isExportDeclaration(parent) && parent.exportClause && ts.isNamedExports(parent.exportClause)) {
      moveReExports(upgrade, parent.exportClause, module);
    } else if (ts.isImportTypeNode(parent.parent) && parent.parent.qualifier) {
      moveImportType(upgrade, parent.parent, specifier);
    } else if (!upgrade.stays(specifier, module) && !mockOf(specifier)) {
      const successor = successorOf(module);
      if (!successor) throw removed(specifier, module);
      if (exportsAll(specifier) && !MOVES_WHOLE.test(v1Subpath(module) ?? "")) {
        throw new Refused("untraced-sdk-use", spanOf(parent), `Version 2 splits and renames what ${module} exports.`);
      }
      writer.replaceString(specifier, successor);
    }
  }
  moveMembers(upgrade);
}

export function usesTasks(at: ts.Node): Refused {
  return new Refused("legacy-tasks", spanOf(at), "Version 2 of the SDK has no place for the tasks of 2025.");
}

function removed(at: ts.Node, what: string): Refused {
  if (/task/i.test(what)) return usesTasks(at);
  return new Refused("removed-api", spanOf(at), `Version 2 of the SDK has nothing in place of ${what}.`);
}

function exportsAll({ parent }: ts.Node): boolean {
  const call = parent.parent;
  return (
    ts.isExportDeclaration(parent) ||
    (ts.isCallExpression(call) && /__(exportStar|reExport)$/.test(call.expression.getText()))
  );
}

/** A statement keeps the names of one module. The others join that module's first statement, or get a new one. */
function moveNamedImports(
  upgrade: Upgrade,
  list: ts.NamedImports,
  specifier: ts.StringLiteralLike,
  hosted: Set<string>,
): void {
  const { writer } = upgrade;
  const homes = homesOf(upgrade, list.elements, specifier.text);
  const keyOf = (module: string): string => `${fileOf(list)} ${module} ${ts.isTypeOnlyImportDeclaration(list.parent)}`;
  const modules = [...homes.values()].map(({ module }) => module).filter((module) => module !== HELPER_MODULE);
  const host =
    modules.find((module) => module === specifier.text) ?? modules.find((module) => !hosted.has(keyOf(module)));
  if (host === undefined) writer.removeStatement(specifier.parent);
  else {
    hosted.add(keyOf(host));
    if (host !== specifier.text) writer.replaceString(specifier, host);
  }
  moveElements(upgrade, list.elements, homes, host);
}

/** Leaves out what was never used, if it is gone or would bring in a package of its own. */
function homesOf(upgrade: Upgrade, elements: readonly Element[], module: string): Map<Element, Home> {
  const homes = new Map<Element, Home>();
  for (const element of elements) {
    const name = exportedName(element);
    const home = upgrade.homeFor(element, module, name);
    const isUsed = bindingOf(element.name)?.references.length !== 0;
    if (home && (isUsed || home.module !== CORE_PACKAGE)) homes.set(element, home);
    else if (isUsed) throw removed(element, `\`${name}\``);
  }
  return homes;
}

function exportedName(element: Element | ts.ExportSpecifier): string {
  return ts.isBindingElement(element) ? (memberName(element) ?? "") : (element.propertyName ?? element.name).text;
}

function moveElements(
  upgrade: Upgrade,
  list: ts.NodeArray<Element>,
  homes: ReadonlyMap<Element, Home>,
  host: string | undefined,
): void {
  const { writer } = upgrade;
  for (const element of list) {
    const home = homes.get(element);
    const isHosted = home !== undefined && home.module === host;
    if (host !== undefined && !isHosted) writer.removeItem(list, element);
    if (!home) continue;
    if (!ts.isIdentifier(element.name)) {
      if (isHosted && home.name === exportedName(element)) continue;
      throw new Refused("untraced-sdk-use", spanOf(element), "This takes an export apart as it is loaded.");
    }
    const local = localName(upgrade, element, element.name, home);
    const isType =
      ts.isTypeOnlyImportDeclaration(element) || (home.module === HELPER_MODULE && helperPart(home.name).isType);
    if (!isHosted || isTopLevel(element)) writer.importAs(element, { ...home, local, isType });
    if (!isHosted || home.name === exportedName(element)) continue;
    const alias = local === home.name ? "" : `${ts.isImportSpecifier(element) ? " as" : ":"} ${local}`;
    writer.replace(
      { ...spanOf(element.propertyName ?? element.name), source: element.getSourceFile(), end: element.name.end },
      home.name + alias,
    );
  }
}

function isTopLevel({ name }: Element): boolean {
  const scope = bindingOf(name)?.scope;
  return scope !== undefined && ts.isSourceFile(scope);
}

/** A renamed export takes its new name throughout the file, unless the old one is also a key or an export. */
function localName({ writer }: Upgrade, element: Element, name: ts.Identifier, home: Home): string {
  const references = bindingOf(name)?.references ?? [];
  const isKey = ({ parent }: ts.Node): boolean =>
    ts.isShorthandPropertyAssignment(parent) || ts.isExportSpecifier(parent);
  if (element.propertyName || home.name === name.text || references.some(isKey)) return name.text;
  // `new McpError(ErrorCode.InvalidParams)` stays as it is, in every place that throws.
  if (name.text === "ErrorCode" || home.module === HELPER_MODULE || !writer.isFree(element, home.name))
    return name.text;
  for (const reference of references) writer.replace(reference, home.name);
  return home.name;
}

function moveReExports(upgrade: Upgrade, list: ts.NamedExports, module: string): void {
  const { writer } = upgrade;
  const byModule = new Map<string, string[]>();
  for (const element of list.elements) {
    const home = upgrade.homeFor(element, module, exportedName(element));
    if (!home) throw removed(element, `\`${exportedName(element)}\``);
    const isHelper = home.module === HELPER_MODULE;
    const source = isHelper ? writer.helper(list, home.name) : home.name;
    const marksType = element.isTypeOnly || (isHelper && helperPart(home.name).isType && !list.parent.isTypeOnly);
    const entry = `${marksType ? "type " : ""}${source}${source === element.name.text ? "" : ` as ${element.name.getText()}`}`;
    byModule.set(home.module, [...(byModule.get(home.module) ?? []), entry]);
  }
  if (byModule.size === 1 && byModule.has(module)) return;
  const statements = [...byModule].map(([home, entries]): Code => {
    const from = home === HELPER_MODULE ? "" : ` from ${literal(home)}`;
    return `export ${list.parent.isTypeOnly ? "type " : ""}{ ${entries.join(", ")} }${from};`;
  });
  writer.replace(list.parent, joined(statements, "\n"));
}

/** `import("sdk/types.js").Tool` */
function moveImportType(upgrade: Upgrade, type: ts.ImportTypeNode, specifier: ts.StringLiteralLike): void {
  const { writer } = upgrade;
  let name = type.qualifier as ts.EntityName;
  while (ts.isQualifiedName(name)) name = name.left;
  const home = upgrade.homeFor(type, specifier.text, name.text);
  if (!home) throw removed(type, `\`${name.text}\``);
  const whole = { source: type.getSourceFile(), start: specifier.getStart() - "import(".length, end: name.end };
  if (home.module === HELPER_MODULE) writer.replace(whole, writer.helper(type, home.name));
  else if (home.module !== specifier.text) writer.replace(whole, `import(${literal(home.module)}).${home.name}`);
}

/** Names that are read off a whole module: `sdk.McpError`, `const { McpError } = require(...)`, `ns.Tool`. */
function moveMembers(upgrade: Upgrade): void {
  const { program, writer } = upgrade;
  const moduleAt = (node: ts.Node): string | undefined =>
    program.externalsOf(node).find(({ module, path }) => path === "" && v1Subpath(module) !== undefined)?.module;
  const hostOf = (at: ts.Node, module: string): string | undefined =>
    upgrade.stays(at, module) ? module : successorOf(module);

  const moveMember = (whole: ts.Node, owner: ts.Node, member: ts.Node, name: string | undefined): void => {
    const module = moduleAt(owner);
    if (module === undefined || name === "default" || name === "then" || name === "catch") return;
    if (name === undefined)
      throw new Refused("untraced-sdk-use", spanOf(whole), "This picks an export of the SDK at run time.");
    const home = upgrade.homeFor(whole, module, name);
    if (!home) throw removed(whole, `\`${name}\``);
    if (home.module === HELPER_MODULE) writer.replace(whole, writer.helper(whole, home.name));
    else if (home.module !== hostOf(whole, module))
      writer.replace(whole, writer.importName(whole, home.module, home.name));
    else if (home.name !== name) writer.replace(member, ts.isIdentifier(member) ? home.name : literal(home.name));
  };

  for (const access of program.accesses) {
    moveMember(
      access,
      access.expression,
      ts.isPropertyAccessExpression(access) ? access.name : access.argumentExpression,
      memberName(access),
    );
  }
  for (const tree of new Set(
    loadsOf(program, (module) => v1Subpath(module) !== undefined).map((load) => load.getSourceFile()),
  )) {
    const visit = (node: ts.Node): void => {
      if (ts.isQualifiedName(node)) moveMember(node, node.left, node.right, node.right.text);
      const module = ts.isObjectBindingPattern(node) ? moduleAt(node) : undefined;
      if (module !== undefined)
        movePattern(upgrade, node as ts.ObjectBindingPattern, module, hostOf(node, module) ?? SERVER_PACKAGE);
      ts.forEachChild(node, visit);
    };
    visit(tree);
  }
}

function movePattern(upgrade: Upgrade, pattern: ts.ObjectBindingPattern, module: string, host: string): void {
  const rest = pattern.elements.find(({ dotDotDotToken }) => dotDotDotToken);
  if (rest)
    throw new Refused("untraced-sdk-use", spanOf(rest), "This collects exports of the SDK without naming them.");
  const homes = homesOf(upgrade, pattern.elements, module);
  const { parent: declaration } = pattern;
  const statement = declaration.parent.parent;
  const isEmptied = ![...homes.values()].some((home) => home.module === host);
  const isAlone = ts.isVariableStatement(statement) && statement.declarationList.declarations.length === 1;
  if (isEmptied && isAlone) upgrade.writer.removeStatement(statement);
  moveElements(upgrade, pattern.elements, homes, isEmptied && isAlone ? undefined : host);
}
