import { descendants, isAssignment, outermost, perNode } from "./syntax.ts";
import { ts } from "./ts.ts";

/** A declared name. A type and a value of one name in one scope are one binding. */
export interface Binding {
  readonly name: string;
  readonly scope: ts.Node;
  /** The variable, parameter, binding element, function, class, import specifier and so on. */
  readonly declaration: ts.NamedDeclaration;
  /** Every use in its file, reads and writes, without the declared name itself. */
  readonly references: readonly ts.Identifier[];
}

export interface FileScopes {
  readonly bindings: readonly Binding[];
  /** Uses of names that the file does not declare, globals among them. */
  readonly unresolved: readonly ts.Identifier[];
  /** What a name means at a place. */
  lookUp(name: string, at: ts.Node): Binding | undefined;
}

interface OpenBinding extends Binding {
  readonly references: ts.Identifier[];
}

export const scopesOf = perNode(bind);

/** Filled as files are bound, to spare most lookups the climb to their scope. */
const bindingsByUse = new WeakMap<ts.Node, Binding>();
const writesByBinding = new WeakMap<Binding, readonly ts.Identifier[]>();

/** The binding that an identifier uses or declares. Undefined for a global, and for a property's name. */
export function bindingOf(node: ts.Node): Binding | undefined {
  if (!ts.isIdentifier(node)) return undefined;
  const known = bindingsByUse.get(node);
  if (known || !(isReference(node) || isDeclaredName(node))) return known;
  // A function's name belongs to the scope around it, whatever its parameters are called.
  const from = ts.isFunctionDeclaration(node.parent) && node.parent.name === node ? node.parent.parent : node;
  const binding = scopesOf(node.getSourceFile()).lookUp(node.text, from);
  if (binding) bindingsByUse.set(node, binding);
  return binding;
}

/** The assignments and updates that give a binding a new value after its declaration. */
export function writesOf(binding: Binding): readonly ts.Identifier[] {
  const found = writesByBinding.get(binding) ?? binding.references.filter(isWritten);
  writesByBinding.set(binding, found);
  return found;
}

/** Whether an expression is assigned to, updated, or a target of destructuring. */
export function isWritten(expression: ts.Expression): boolean {
  const node = outermost(expression);
  const { parent } = node;
  if (isAssignment(parent)) return parent.left === node;
  if (ts.isPrefixUnaryExpression(parent) || ts.isPostfixUnaryExpression(parent)) {
    return parent.operator === ts.SyntaxKind.PlusPlusToken || parent.operator === ts.SyntaxKind.MinusMinusToken;
  }
  if (ts.isForOfStatement(parent) || ts.isForInStatement(parent)) return parent.initializer === node;
  if (ts.isArrayLiteralExpression(parent) || ts.isSpreadElement(parent)) return isWritten(parent);
  return ts.isObjectLiteralExpression(parent.parent) && isWritten(parent.parent);
}

function bind(tree: ts.SourceFile): FileScopes {
  const tables = new Map<ts.Node, Map<string, OpenBinding>>();
  const bindings: OpenBinding[] = [];
  const uses: ts.Identifier[] = [];

  const declare = (name: string, declaration: ts.NamedDeclaration): void => {
    const scope = scopeOf(declaration);
    const table = tables.get(scope) ?? new Map<string, OpenBinding>();
    tables.set(scope, table);
    const known = table.get(name);
    if (known && !isOnlyType(known.declaration)) return;
    const binding = { name, scope, declaration, references: [] };
    table.set(name, binding);
    if (known) bindings[bindings.indexOf(known)] = binding;
    else bindings.push(binding);
  };
  const lookUp = (name: string, at: ts.Node): OpenBinding | undefined => {
    for (let scope: ts.Node | undefined = at; scope; scope = scope.parent) {
      const binding = tables.get(scope)?.get(name);
      if (binding) return binding;
    }
    return undefined;
  };

  for (const name of descendants(tree, ts.isIdentifier)) {
    if (isDeclaredName(name)) declare(name.text, name.parent as ts.NamedDeclaration);
    else if (isReference(name)) uses.push(name);
  }
  const unresolved: ts.Identifier[] = [];
  for (const use of uses) {
    const binding = lookUp(use.text, use);
    (binding?.references ?? unresolved).push(use);
    if (binding) bindingsByUse.set(use, binding);
  }
  return { bindings, unresolved, lookUp };
}

/** An interface, an alias or an overload's signature gives way to the value of the same name. */
function isOnlyType(node: ts.Node): boolean {
  return (
    ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node) || (ts.isFunctionDeclaration(node) && !node.body)
  );
}

const { SyntaxKind } = ts;
const DECLARATIONS: ReadonlySet<ts.SyntaxKind> = new Set([
  SyntaxKind.VariableDeclaration,
  SyntaxKind.Parameter,
  SyntaxKind.BindingElement,
  SyntaxKind.FunctionDeclaration,
  SyntaxKind.FunctionExpression,
  SyntaxKind.ClassDeclaration,
  SyntaxKind.ClassExpression,
  SyntaxKind.EnumDeclaration,
  SyntaxKind.ModuleDeclaration,
  SyntaxKind.InterfaceDeclaration,
  SyntaxKind.TypeAliasDeclaration,
  SyntaxKind.TypeParameter,
  SyntaxKind.ImportClause,
  SyntaxKind.ImportSpecifier,
  SyntaxKind.NamespaceImport,
  SyntaxKind.ImportEqualsDeclaration,
]);
const BLOCK_SCOPES: ReadonlySet<ts.SyntaxKind> = new Set([
  SyntaxKind.Block,
  SyntaxKind.CaseBlock,
  SyntaxKind.CatchClause,
  SyntaxKind.ForStatement,
  SyntaxKind.ForInStatement,
  SyntaxKind.ForOfStatement,
]);

function isDeclaredName(node: ts.Identifier): boolean {
  return DECLARATIONS.has(node.parent.kind) && (node.parent as ts.NamedDeclaration).name === node;
}

function isReference(node: ts.Identifier): boolean {
  const { parent } = node;
  if (ts.isShorthandPropertyAssignment(parent)) return true;
  if (ts.isExportSpecifier(parent)) {
    return !parent.parent.parent.moduleSpecifier && (parent.propertyName ?? parent.name) === node;
  }
  if (ts.isQualifiedName(parent)) return parent.left === node && !ts.isImportTypeNode(parent.parent);
  if (ts.isImportTypeNode(parent)) return false;
  const slots = parent as { name?: ts.Node; propertyName?: ts.Node; label?: ts.Node };
  return slots.name !== node && slots.propertyName !== node && slots.label !== node;
}

function scopeOf(declaration: ts.NamedDeclaration): ts.Node {
  if (ts.isFunctionExpression(declaration) || ts.isClassExpression(declaration)) return declaration;
  const root = ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
  if (ts.isParameter(root)) return root.parent;
  if (ts.isTypeParameterDeclaration(root)) {
    return ts.isInferTypeNode(root.parent) ? (ts.findAncestor(root, ts.isConditionalTypeNode) ?? root) : root.parent;
  }
  const isHoisted =
    ts.isVariableDeclaration(root) &&
    ts.isVariableDeclarationList(root.parent) &&
    !(root.parent.flags & ts.NodeFlags.BlockScoped);
  let scope = root.parent;
  const endsHoisting = (node: ts.Node): boolean =>
    ts.isSourceFile(node) || ts.isModuleBlock(node) || ts.isFunctionLike(node);
  while (!endsHoisting(scope) && (isHoisted || !BLOCK_SCOPES.has(scope.kind))) scope = scope.parent;
  return scope;
}
