import { bindingOf } from "../scopes.ts";
import { HELPER_MODULE } from "../sdk-roles.ts";
import {
  descendants,
  enclosingFunction,
  fileOf,
  hasModifier,
  isFunctionNode,
  loweredBodyOf,
  memberName,
  unwrap,
} from "../syntax.ts";
import { ts } from "../ts.ts";
import type { Cell } from "./cells.ts";
import { declare } from "./declarations.ts";
import { follow, variable } from "./expressions.ts";
import type { Flow } from "./flow.ts";

/** The member that holds what was assigned to `module.exports`. */
export const WHOLE_EXPORT = "export=";

export function moduleCell(flow: Flow, specifier: ts.StringLiteralLike): Cell {
  const file = flow.resolveModule(specifier.text, fileOf(specifier));
  if (file === HELPER_MODULE) return flow.cell({ kind: "external", module: HELPER_MODULE, path: "" });
  if (!file) return flow.cell({ kind: "external", module: specifier.text.replace(/^node:/, ""), path: "" });
  const module = flow.cell({ kind: "module", file });
  flow.fieldsOf({ kind: "module", file }).named(WHOLE_EXPORT).flowTo(module);
  flow.expressions.set(specifier, module);
  return module;
}

/** The specifier of `require("x")` or `import("x")`, with `require` made by `createRequire` too. */
export function loadedSpecifier(node: ts.Node): ts.StringLiteralLike | undefined {
  if (!ts.isCallExpression(node)) return undefined;
  const specifier = node.arguments[0];
  return specifier && ts.isStringLiteralLike(specifier) && isLoader(node.expression) ? specifier : undefined;
}

export function isLoader(callee: ts.Expression): boolean {
  if (callee.kind === ts.SyntaxKind.ImportKeyword) return true;
  if (ts.isIdentifier(callee) && /^(__)?require$/.test(callee.text)) return true;
  const declaration = bindingOf(callee)?.declaration;
  const made = declaration && ts.isVariableDeclaration(declaration) ? declaration.initializer : callee;
  return made !== undefined && ts.isCallExpression(made) && /\bcreateRequire\)?$/.test(made.expression.getText());
}

export function followImport(flow: Flow, node: ts.ImportDeclaration | ts.ImportEqualsDeclaration): void {
  if (ts.isImportEqualsDeclaration(node)) {
    const specifier = ts.isExternalModuleReference(node.moduleReference) && node.moduleReference.expression;
    if (specifier && ts.isStringLiteral(specifier)) declare(flow, node.name, moduleCell(flow, specifier));
    return;
  }
  if (!node.importClause || !ts.isStringLiteral(node.moduleSpecifier)) return;
  const module = moduleCell(flow, node.moduleSpecifier);
  const { name, namedBindings } = node.importClause;
  if (name) declare(flow, name, flow.read(module, "default", name));
  if (namedBindings && ts.isNamespaceImport(namedBindings)) declare(flow, namedBindings.name, module);
  else {
    for (const element of namedBindings?.elements ?? []) {
      declare(flow, element.name, flow.read(module, (element.propertyName ?? element.name).text, element));
    }
  }
}

/** What a top-level statement exports. */
export function followExports(flow: Flow, node: ts.Node): void {
  const file = fileOf(node);
  const exports = flow.fieldsOf({ kind: "module", file });
  if (ts.isExportDeclaration(node)) followExportList(flow, node);
  else if (ts.isExportAssignment(node)) {
    if (node.isExportEquals) replaceExports(flow, file, follow(flow, node.expression), node.expression);
    else exports.define("default", node.expression, follow(flow, node.expression));
  } else if (hasModifier(node, ts.SyntaxKind.DefaultKeyword)) {
    const source = (node as ts.NamedDeclaration).name ?? node;
    if (isFunctionNode(node)) exports.define("default", source, flow.cell({ kind: "function", node, bound: 0 }));
    else if (ts.isClassDeclaration(node)) exports.define("default", source, flow.cell({ kind: "class", node }));
  } else if (hasModifier(node, ts.SyntaxKind.ExportKeyword) && !(ts.isFunctionDeclaration(node) && !node.body)) {
    for (const name of declaredNames(node)) {
      const isMergedType = !ts.isVariableStatement(node) && bindingOf(name)?.declaration !== node;
      if (!isMergedType) exports.define(name.text, name, variable(flow, name));
    }
  }
}

/** The names that a statement declares in the scope around it. */
export function declaredNames(statement: ts.Node): ts.Identifier[] {
  if (!ts.isVariableStatement(statement)) {
    const { name } = statement as ts.NamedDeclaration;
    return name && ts.isIdentifier(name) ? [name] : [];
  }
  return statement.declarationList.declarations.flatMap(({ name }) =>
    descendants(name, ts.isIdentifier).filter((identifier) => bindingOf(identifier)?.declaration.name === identifier),
  );
}

function followExportList(flow: Flow, node: ts.ExportDeclaration): void {
  const exports = flow.fieldsOf({ kind: "module", file: fileOf(node) });
  const { exportClause, moduleSpecifier } = node;
  const module = moduleSpecifier && ts.isStringLiteral(moduleSpecifier) ? moduleCell(flow, moduleSpecifier) : undefined;
  if (!exportClause) return reExport(flow, fileOf(node), module ?? flow.nothing);
  if (ts.isNamespaceExport(exportClause))
    return exports.define(exportClause.name.text, exportClause, module ?? flow.nothing);
  for (const element of exportClause.elements) {
    const local = element.propertyName ?? element.name;
    if (module) exports.define(element.name.text, element, flow.read(module, local.text, element));
    else if (ts.isIdentifier(local)) exports.define(element.name.text, local, variable(flow, local));
  }
}

function reExport(flow: Flow, file: string, modules: Cell): void {
  const exports = flow.fieldsOf({ kind: "module", file });
  modules.each((module) => {
    // Another package's names are unknown, so the file stands for that package as well.
    if (module.kind === "external") exports.named(WHOLE_EXPORT).add(module);
    else if (flow.membersOf(module)) exports.copy(flow.fieldsOf(module), (name) => name === "default");
  });
}

export function replaceExports(flow: Flow, file: string, value: Cell, source: ts.Node): void {
  const exports = flow.fieldsOf({ kind: "module", file });
  exports.define(WHOLE_EXPORT, source, value);
  value.escapeTo(exports.named("default"));
}

/** The calls that compilers emit around modules. Undefined for any other call. */
export function followInterop(flow: Flow, call: ts.CallExpression, passed: readonly Cell[]): Cell | undefined {
  const callee = unwrap(call.expression);
  const name = ts.isIdentifier(callee) ? callee.text : memberName(callee);
  if (!name?.startsWith("_")) return undefined;
  const [first = flow.nothing, second = flow.nothing] = passed;
  if (/^(__importStar|__importDefault|__toESM|__toCommonJS|_interop\w+)$/.test(name)) {
    const wrapper = { kind: "object", node: call } as const;
    if (name !== "__importDefault") return first;
    first.flowTo(flow.fieldsOf(wrapper).named("default"));
    flow.read(first, "default", call).flowTo(flow.fieldsOf(wrapper).named("default"));
    return flow.cell(wrapper);
  }
  if (name === "__awaiter" || name === "__async") {
    const outer = enclosingFunction(call);
    return flow.callBack(passed.at(-1), outer && loweredBodyOf(outer) ? flow.signatureOf(outer).passed : [], call);
  }
  if (name === "__commonJS") return inlinedModule(flow, call, first);
  if (name === "__exportStar") reExport(flow, fileOf(call), first);
  else if (name === "__export") defineGetters(flow, first, call.arguments[1], second);
  else return undefined;
  return flow.nothing;
}

/** A bundler's `__commonJS(body)` or `__commonJS({ "path": body })`. Followed as written, it would mix all exports. */
function inlinedModule(flow: Flow, call: ts.CallExpression, given: Cell): Cell {
  const module = { kind: "object", node: call } as const;
  const exports = flow.fieldsOf(module).named("exports");
  flow.put(exports, { kind: "object", node: call.expression });
  const bodies = flow.union([given, flow.elementsOf(given)]);
  flow.callBack(bodies, [exports, flow.cell(module)]);
  bodies.each((body) => body.kind === "function" && exports.flowTo(flow.signatureOf(body.node).returned));
  return bodies;
}

/** esbuild's `__export(target, { name: () => name })`. */
function defineGetters(flow: Flow, targets: Cell, getters: ts.Expression | undefined, cell: Cell): void {
  for (const member of getters && ts.isObjectLiteralExpression(getters) ? getters.properties : []) {
    const name = memberName(member);
    if (!name || !ts.isPropertyAssignment(member) || !ts.isArrowFunction(member.initializer)) continue;
    const { body } = member.initializer;
    const value = flow.callBack(flow.read(cell, name, member), []);
    targets.each((target) => flow.membersOf(target)?.define(name, body, value));
  }
}
