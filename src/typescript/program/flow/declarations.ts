import { bindingOf } from "../scopes.ts";
import {
  enclosingFunction,
  fileOf,
  type FunctionNode,
  isAccess,
  isAssignment,
  isFunctionNode,
  memberName,
  parametersOf,
  perNode,
  unwrap,
} from "../syntax.ts";
import { ts } from "../ts.ts";
import type { Cell } from "./cells.ts";
import { followClass } from "./classes.ts";
import { follow, isModuleExports } from "./expressions.ts";
import type { Flow } from "./flow.ts";
import { followExports, followImport, replaceExports } from "./modules.ts";
import { declaredType, followTypeDeclaration, valuesOfType } from "./types.ts";

/** States how values move through a statement, or through any other piece of syntax. */
export function followStatement(flow: Flow, node: ts.Node): void {
  if (ts.isImportDeclaration(node) || ts.isImportEqualsDeclaration(node)) followImport(flow, node);
  else if (ts.isVariableDeclaration(node)) followVariable(flow, node);
  else if (ts.isFunctionDeclaration(node)) {
    if (isFunctionNode(node)) followFunction(flow, node);
  } else if (ts.isClassDeclaration(node)) followClass(flow, node);
  else if (ts.isEnumDeclaration(node)) followEnum(flow, node);
  else if (ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node)) followTypeDeclaration(flow, node);
  else if (ts.isReturnStatement(node)) followReturn(flow, node);
  else if (ts.isExpression(node)) follow(flow, node);
  else if (isStructure(node)) followParts(flow, node);
}

export function followFile(flow: Flow, tree: ts.SourceFile): void {
  for (const statement of tree.statements) {
    followStatement(flow, statement);
    followExports(flow, statement);
  }
}

export function followParts(flow: Flow, node: ts.Node): void {
  for (const part of partsOf(node)) followStatement(flow, part);
}

const FOLLOWED: ReadonlySet<ts.SyntaxKind> = new Set([
  ts.SyntaxKind.ImportDeclaration,
  ts.SyntaxKind.ImportEqualsDeclaration,
  ts.SyntaxKind.VariableDeclaration,
  ts.SyntaxKind.FunctionDeclaration,
  ts.SyntaxKind.ClassDeclaration,
  ts.SyntaxKind.EnumDeclaration,
  ts.SyntaxKind.InterfaceDeclaration,
  ts.SyntaxKind.TypeAliasDeclaration,
  ts.SyntaxKind.ReturnStatement,
]);

const isStructure = (node: ts.Node): boolean => !ts.isTypeNode(node) && !ts.isExportDeclaration(node);

/** What lies under the blocks, branches and loops, which mean nothing to the flow. Each step follows a file again. */
const partsOf = perNode((root: ts.Node): ts.Node[] => {
  const parts: ts.Node[] = [];
  const add = (node: ts.Node): void => {
    if (FOLLOWED.has(node.kind) || ts.isExpression(node)) parts.push(node);
    else if (isStructure(node)) ts.forEachChild(node, add);
  };
  ts.forEachChild(root, add);
  return parts;
});

function followVariable(flow: Flow, node: ts.VariableDeclaration): void {
  const loop = node.parent.parent;
  if (ts.isForOfStatement(loop)) declare(flow, node.name, flow.elementsOf(follow(flow, loop.expression)));
  if (node.initializer) declare(flow, node.name, follow(flow, node.initializer));
  const type = declaredType(node);
  if (type) declare(flow, node.name, valuesOfType(flow, type));
}

function followReturn(flow: Flow, node: ts.ReturnStatement): void {
  const value = node.expression && follow(flow, node.expression);
  const owner = enclosingFunction(node);
  if (owner) value?.flowTo(flow.signatureOf(owner).returned);
}

function followEnum(flow: Flow, node: ts.EnumDeclaration): void {
  declare(flow, node.name, flow.cell({ kind: "object", node }));
  const fields = flow.fieldsOf({ kind: "object", node });
  for (const member of node.members) {
    if (member.initializer)
      fields.define(memberName(member) ?? "[]", member.initializer, follow(flow, member.initializer));
  }
}

export function followFunction(flow: Flow, node: FunctionNode): Cell {
  const self = flow.cell({ kind: "function", node, bound: 0 });
  const { passed, returned } = flow.signatureOf(node);
  if (node.name && ts.isIdentifier(node.name)) declare(flow, node.name, self);
  parametersOf(node).forEach((parameter, index) => {
    const value = flow.cell(
      parameter.dotDotDotToken ? { kind: "object", node: parameter } : { kind: "argument", node, index },
    );
    if (parameter.dotDotDotToken) {
      const rest = flow.fieldsOf({ kind: "object", node: parameter });
      passed.slice(index).forEach((cell, position) => cell.flowTo(rest.named(String(position))));
    } else passed[index]?.flowTo(value);
    if (parameter.initializer) follow(flow, parameter.initializer).flowTo(value);
    valuesOfType(flow, declaredType(parameter)).flowTo(value);
    declare(flow, parameter.name, value);
  });
  if (ts.isBlock(node.body)) followParts(flow, node.body);
  else follow(flow, node.body).flowTo(returned);
  valuesOfType(flow, node.type).flowTo(returned);
  return self;
}

export function declare(flow: Flow, name: ts.BindingName, value: Cell): void {
  if (ts.isIdentifier(name)) {
    const binding = bindingOf(name);
    if (binding) value.flowTo(flow.place(binding));
    return;
  }
  flow.expressions.set(name, value);
  name.elements.forEach((element: ts.ArrayBindingElement, index) => {
    if (ts.isOmittedExpression(element)) return;
    if (element.initializer) declare(flow, element.name, follow(flow, element.initializer));
    if (element.dotDotDotToken) declare(flow, element.name, value);
    else if (ts.isArrayBindingPattern(name)) declare(flow, element.name, itemAt(flow, value, index));
    else declare(flow, element.name, destructured(flow, value, element));
  });
}

function destructured(flow: Flow, owners: Cell, element: ts.BindingElement): Cell {
  const name = memberName(element);
  const found = name === undefined ? flow.elementsOf(owners) : flow.read(owners, name, element);
  const key = element.propertyName;
  if (!key || ts.isMemberName(key)) return found;
  const result = flow.union([found]);
  const spelt = ts.isComputedPropertyName(key) ? key.expression : key;
  follow(flow, spelt);
  flow.readSessionHeader(spelt, element, result);
  return result;
}

function itemAt(flow: Flow, lists: Cell, index: number): Cell {
  return flow.derive(lists, (list, result) => {
    const isArray = list.kind === "object" && (ts.isArrayLiteralExpression(list.node) || ts.isParameter(list.node));
    if (isArray) flow.union([flow.fieldsOf(list).named(String(index)), flow.fieldsOf(list).elements]).flowTo(result);
    // A loop over a Map or over entries yields the values, not pairs.
    else if (index === 1 && list.kind !== "argument") result.add(list);
  });
}

export function assign(flow: Flow, target: ts.Expression, value: Cell, source: ts.Node): void {
  if (ts.isIdentifier(target)) declare(flow, target, value);
  else if (isModuleExports(target)) replaceExports(flow, fileOf(target), value, source);
  else if (isAccess(target)) {
    if (ts.isElementAccessExpression(target)) follow(flow, target.argumentExpression);
    follow(flow, target.expression).each((owner) => {
      // An interface stands for objects that have nothing to do with each other.
      if (owner.kind === "object" && isTypeShape(owner.node)) return;
      flow.membersOf(owner)?.define(memberName(target) ?? "[]", source, value);
    });
    follow(flow, target);
  } else if (isAssignment(target)) assign(flow, unwrap(target.left), value, source);
  else if (ts.isArrayLiteralExpression(target)) {
    target.elements.forEach((element, index) => assign(flow, element, itemAt(flow, value, index), element));
  } else if (ts.isObjectLiteralExpression(target)) {
    for (const member of target.properties) {
      const found = flow.read(value, memberName(member) ?? "[]", member);
      if (ts.isShorthandPropertyAssignment(member)) assign(flow, member.name, found, member);
      else if (ts.isPropertyAssignment(member)) assign(flow, member.initializer, found, member);
    }
  }
}

/** Whether an object value comes from a type, not from code that makes an object. */
export function isTypeShape(node: ts.Node): boolean {
  return ts.isInterfaceDeclaration(node) || ts.isTypeNode(node);
}
