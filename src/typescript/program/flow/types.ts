import { hasDocTypes } from "../parse.ts";
import { bindingOf, scopesOf } from "../scopes.ts";
import { HELPER_MODULE, isSdkExport, sdkInstance, sdkValue } from "../sdk-roles.ts";
import { memberName, treeOf } from "../syntax.ts";
import { ts } from "../ts.ts";
import type { Cell } from "./cells.ts";
import { follow } from "./expressions.ts";
import type { Flow } from "./flow.ts";
import { moduleCell } from "./modules.ts";

/** Their values are those of their first type argument. */
const TRANSPARENT_TYPES = /^(Promise|Awaited|Readonly|Partial|Required|NonNullable|Pick|Omit)$/;

/** From an annotation, or in JavaScript from JSDoc. */
export function declaredType(
  node: ts.VariableDeclaration | ts.ParameterDeclaration | ts.PropertyDeclaration,
): ts.TypeNode | undefined {
  return node.type ?? (hasDocTypes(treeOf(node)) ? ts.getJSDocType(node) : undefined);
}

/** What a type alone says of a value. That is all there is to know where the caller is in another package. */
export function valuesOfType(flow: Flow, type: ts.TypeNode | undefined): Cell {
  if (!type) return flow.nothing;
  if (ts.isUnionTypeNode(type) || ts.isIntersectionTypeNode(type)) {
    return flow.union(type.types.map((member) => valuesOfType(flow, member)));
  }
  if (ts.isParenthesizedTypeNode(type)) return valuesOfType(flow, type.type);
  if (ts.isTypeLiteralNode(type)) return shapeOf(flow, type);
  if (ts.isImportTypeNode(type) && type.qualifier && ts.isLiteralTypeNode(type.argument)) {
    const { literal } = type.argument;
    const module = ts.isStringLiteral(literal) ? moduleCell(flow, literal) : flow.nothing;
    return instancesOf(flow, flow.read(module, type.qualifier.getText(), type));
  }
  if (!ts.isTypeReferenceNode(type)) return flow.nothing;
  const { typeName, typeArguments } = type;
  if (ts.isIdentifier(typeName) && TRANSPARENT_TYPES.test(typeName.text) && !bindingOf(typeName)) {
    return valuesOfType(flow, typeArguments?.[0]);
  }
  return instancesOf(flow, meaningOf(flow, typeName));
}

function meaningOf(flow: Flow, name: ts.EntityName): Cell {
  if (ts.isQualifiedName(name)) return flow.read(meaningOf(flow, name.left), name.right.text, name);
  const binding = scopesOf(name.getSourceFile()).lookUp(name.text, name);
  return binding ? flow.place(binding) : flow.nothing;
}

function instancesOf(flow: Flow, meanings: Cell): Cell {
  return flow.derive(meanings, (meaning, result) => {
    if (meaning.kind === "class") flow.put(result, { kind: "instance", node: meaning.node });
    else if (meaning.kind === "object" && ts.isTypeAliasDeclaration(meaning.node))
      flow.place(meaning.node).flowTo(result);
    else if (meaning.kind === "object" && ts.isInterfaceDeclaration(meaning.node)) result.add(meaning);
    else if (isSdkExport(meaning) && meaning.path === "BaseContext") flow.put(result, sdkValue("context", undefined));
    else if (meaning.kind === "external" && meaning.module === HELPER_MODULE && meaning.path === "RequestHandlerExtra")
      flow.put(result, sdkValue("context", undefined));
    else flow.put(result, sdkInstance(meaning, undefined));
  });
}

function shapeOf(flow: Flow, node: ts.InterfaceDeclaration | ts.TypeLiteralNode): Cell {
  const fields = flow.fieldsOf({ kind: "object", node });
  for (const member of node.members) {
    const name = memberName(member);
    if (name && ts.isPropertySignature(member)) valuesOfType(flow, member.type).flowTo(fields.named(name));
  }
  return flow.cell({ kind: "object", node });
}

export function followTypeDeclaration(flow: Flow, node: ts.InterfaceDeclaration | ts.TypeAliasDeclaration): void {
  // Where a value has the same name, as in `type Args = z.infer<typeof Args>`, the name means the value.
  const binding = bindingOf(node.name);
  if (binding?.declaration !== node) return;
  flow.put(flow.place(binding), { kind: "object", node });
  if (ts.isTypeAliasDeclaration(node)) return valuesOfType(flow, node.type).flowTo(flow.place(node));
  shapeOf(flow, node);
  for (const base of node.heritageClauses?.flatMap(({ types }) => types) ?? []) {
    follow(flow, base.expression).each((value) => {
      if (value.kind === "object") flow.fieldsOf({ kind: "object", node }).copy(flow.fieldsOf(value));
    });
  }
}
