import type { Fields } from "./flow/cells.ts";
import type { Flow } from "./flow/flow.ts";
import { WHOLE_EXPORT } from "./flow/modules.ts";
import { type Binding, bindingOf, writesOf } from "./scopes.ts";
import { isAccess, isAssignment, memberName, outermost, unwrap } from "./syntax.ts";
import { ts } from "./ts.ts";
import type { Value } from "./values.ts";

export type Constant = string | number | boolean;

const MAX_STEPS = 32;

/** The member of some object or module that a node reads: by access, import, re-export or destructuring. */
function memberRead(flow: Flow, node: ts.Node): { owners: readonly Value[]; name: string | undefined } | undefined {
  const valuesAt = (holder: ts.Node | undefined): readonly Value[] =>
    (holder && flow.expressions.get(holder)?.values) ?? [];
  if (isAccess(node)) return { owners: valuesAt(node.expression), name: memberName(node) };
  if (ts.isExportSpecifier(node)) {
    return { owners: valuesAt(node.parent.parent.moduleSpecifier), name: (node.propertyName ?? node.name).text };
  }
  const declaration = bindingOf(node)?.declaration;
  if (!declaration) return undefined;
  if (ts.isImportClause(declaration)) return { owners: valuesAt(declaration.parent.moduleSpecifier), name: "default" };
  if (ts.isImportSpecifier(declaration)) {
    const name = (declaration.propertyName ?? declaration.name).text;
    return { owners: valuesAt(declaration.parent.parent.parent.moduleSpecifier), name };
  }
  if (!ts.isBindingElement(declaration) || !ts.isObjectBindingPattern(declaration.parent)) return undefined;
  if (declaration.dotDotDotToken || declaration.initializer) return undefined;
  return { owners: valuesAt(declaration.parent), name: memberName(declaration) };
}

function sourcesIn(fields: Fields, name: string, seen = new Set<Fields>()): readonly ts.Node[] {
  if (seen.has(fields)) return [];
  seen.add(fields);
  // Compiled code first sets every export to `void 0`.
  const own = fields.sources.get(name)?.filter((source) => !isPlaceholder(source));
  return own ?? fields.parents.flatMap((parent) => sourcesIn(parent, name, seen));
}

function isPlaceholder(source: ts.Node): boolean {
  return ts.isVoidExpression(source) || (isAssignment(source) && isPlaceholder(source.right));
}

/** All the code that may give a value to the member which a node reads. */
export function memberSources(flow: Flow, node: ts.Node): ts.Node[] {
  const { owners, name } = memberRead(flow, node) ?? {};
  if (!owners?.length) return [];
  const found = owners.flatMap((owner) => {
    const fields = flow.membersOf(owner);
    if (!fields || name === undefined) return [];
    const sources = sourcesIn(fields, name);
    return sources.length === 0 && name === "default" ? sourcesIn(fields, WHOLE_EXPORT) : sources;
  });
  return [...new Set(found)];
}

/** The one expression that a variable ever holds. */
export function soleValueOf(binding: Binding): ts.Expression | undefined {
  if (!ts.isVariableDeclaration(binding.declaration)) return undefined;
  const { initializer } = binding.declaration;
  const [write, ...others] = writesOf(binding).map((name) => outermost(name).parent);
  if (!write) return initializer;
  const isPlain = isAssignment(write) && write.operatorToken.kind === ts.SyntaxKind.EqualsToken;
  return !initializer && others.length === 0 && isPlain ? write.right : undefined;
}

/** Follows imports, variables and members that have one value, as far as they go. */
export function resolve(flow: Flow, start: ts.Node): ts.Node {
  let node = start;
  for (let step = 0; step < MAX_STEPS; step += 1) {
    if (ts.isExpression(node)) node = unwrap(node);
    const binding = bindingOf(node);
    const sources = memberSources(flow, node);
    const next = sources.length === 1 ? sources[0] : binding && soleValueOf(binding);
    if (!next || next === node) {
      const isDefinition = binding && (ts.isFunctionLike(binding.declaration) || ts.isClassLike(binding.declaration));
      return isDefinition ? binding.declaration : node;
    }
    node = next;
  }
  return node;
}

/** The variable, function or class that a name means, in whichever file it is declared. */
export function definitionOf(flow: Flow, start: ts.Node): Binding | undefined {
  let node = start;
  for (let step = 0; step < MAX_STEPS; step += 1) {
    const isImported = memberRead(flow, node)?.owners.some(({ kind }) => kind === "module");
    const [source, ...others] = isImported ? memberSources(flow, node) : [];
    if (!source || others.length > 0) break;
    node = ts.isExpression(source) ? unwrap(source) : source;
  }
  return bindingOf(node) ?? bindingOf(start);
}

export function constantOf(flow: Flow, start: ts.Node, depth = 0): Constant | undefined {
  if (depth > MAX_STEPS) return undefined;
  const node = resolve(flow, start);
  const inner = (part: ts.Node): Constant | undefined => constantOf(flow, part, depth + 1);
  const joined = (parts: readonly (Constant | undefined)[]): string | undefined =>
    parts.includes(undefined) ? undefined : parts.join("");
  if (ts.isStringLiteralLike(node)) return node.text;
  if (ts.isNumericLiteral(node)) return Number(node.text);
  if (node.kind === ts.SyntaxKind.TrueKeyword) return true;
  if (node.kind === ts.SyntaxKind.FalseKeyword) return false;
  if (ts.isPrefixUnaryExpression(node) && node.operator === ts.SyntaxKind.MinusToken) {
    const operand = inner(node.operand);
    return typeof operand === "number" ? -operand : undefined;
  }
  if (ts.isTemplateExpression(node)) {
    return joined([
      node.head.text,
      ...node.templateSpans.flatMap((span) => [inner(span.expression), span.literal.text]),
    ]);
  }
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.PlusToken) {
    const [left, right] = [inner(node.left), inner(node.right)];
    return typeof left === "number" && typeof right === "number" ? left + right : joined([left, right]);
  }
  if (ts.isCallExpression(node) && isAccess(node.expression) && memberName(node.expression) === "toLowerCase") {
    return inner(node.expression.expression)?.toString().toLowerCase();
  }
  return undefined;
}
