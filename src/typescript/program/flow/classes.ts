import { bindingOf } from "../scopes.ts";
import { sdkInstance } from "../sdk-roles.ts";
import { type CallNode, hasModifier, isFunctionNode, memberName } from "../syntax.ts";
import { ts } from "../ts.ts";
import type { Value } from "../values.ts";
import type { Cell } from "./cells.ts";
import { declare, followFunction, followStatement } from "./declarations.ts";
import { follow } from "./expressions.ts";
import type { Flow } from "./flow.ts";
import { declaredType, valuesOfType } from "./types.ts";

export function followClass(flow: Flow, node: ts.ClassLikeDeclaration): Cell {
  const self = flow.cell({ kind: "class", node });
  if (node.name) declare(flow, node.name, self);
  flow.put(flow.place(node), { kind: "instance", node });
  for (const member of node.members) followMember(flow, node, member);

  const ownMethods = new Set(node.members.filter(isFunctionNode).map(memberName));
  basesOf(flow, node).each((base) => {
    flow.put(flow.place(node), sdkInstance(base, undefined));
    if (base.kind !== "class") return;
    flow.place(node).flowTo(flow.place(base.node));
    for (const kind of ["class", "instance"] as const) {
      flow.fieldsOf({ kind, node }).copy(flow.fieldsOf({ kind, node: base.node }), (name) => ownMethods.has(name));
    }
  });
  return self;
}

function followMember(flow: Flow, owner: ts.ClassLikeDeclaration, member: ts.ClassElement): void {
  const fields = flow.fieldsOf({ kind: isStatic(member) ? "class" : "instance", node: owner });
  const name = memberName(member) ?? "[]";
  if (ts.isClassStaticBlockDeclaration(member)) followStatement(flow, member.body);
  else if (ts.isPropertyDeclaration(member)) {
    if (member.initializer) fields.define(name, member.initializer, follow(flow, member.initializer));
    valuesOfType(flow, declaredType(member)).flowTo(fields.named(name));
  } else if (isFunctionNode(member)) {
    const method = followFunction(flow, member);
    if (ts.isMethodDeclaration(member)) fields.define(name, member, method);
    else if (ts.isGetAccessor(member)) fields.define(name, member, flow.signatureOf(member).returned);
    for (const parameter of member.parameters) {
      const binding = ts.isParameterPropertyDeclaration(parameter, member) && bindingOf(parameter.name);
      if (binding) fields.define(binding.name, parameter.name, flow.place(binding));
    }
  }
}

function isStatic(member: ts.Node): boolean {
  return ts.isClassStaticBlockDeclaration(member) || hasModifier(member, ts.SyntaxKind.StaticKeyword);
}

function basesOf(flow: Flow, node: ts.ClassLikeDeclaration): Cell {
  const base = node.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types[0];
  return base ? follow(flow, base.expression) : flow.nothing;
}

/** The method, field or function whose `this` a node sees. */
export function thisContainer(node: ts.Node): ts.Node | undefined {
  return ts.findAncestor(
    node.parent,
    (outer) => ts.isClassElement(outer) || (isFunctionNode(outer) && !ts.isArrowFunction(outer)),
  );
}

export function thisOf(flow: Flow, node: ts.Node): Cell {
  const container = thisContainer(node);
  if (!container) return flow.nothing;
  const { parent } = container;
  if (ts.isClassLike(parent))
    return isStatic(container) ? flow.cell({ kind: "class", node: parent }) : flow.place(parent);
  const literal = ts.isPropertyAssignment(parent) ? parent.parent : parent;
  if (ts.isObjectLiteralExpression(literal)) return flow.cell({ kind: "object", node: literal });
  // Compiled code runs an async body as `__awaiter(this, void 0, void 0, function* () { ... })`.
  const isLowered = ts.isCallExpression(parent) && parent.arguments[0]?.kind === ts.SyntaxKind.ThisKeyword;
  return isLowered ? thisOf(flow, parent) : flow.nothing;
}

/** What `super.x` reads from. */
export function inheritedMembers(flow: Flow, node: ts.Node): Cell {
  const owner = ts.findAncestor(node, ts.isClassLike);
  return flow.derive(owner ? basesOf(flow, owner) : flow.nothing, (base, result) => {
    flow.put(result, base.kind === "class" ? { kind: "instance", node: base.node } : sdkInstance(base, undefined));
    if (owner && sdkInstance(base, undefined)) flow.place(owner).each((one) => one.kind === "sdk" && result.add(one));
  });
}

export function followSuperCall(flow: Flow, call: ts.CallExpression, passed: readonly Cell[]): void {
  const owner = ts.findAncestor(call, ts.isClassLike);
  if (owner) eachAncestor(flow, owner, (base, isReached) => isReached && runConstructor(flow, base, passed, call));
}

/** `new C(...)` for one of the project's classes. A subclass of the SDK's server is one of the SDK's servers too. */
export function instantiate(
  flow: Flow,
  node: ts.ClassLikeDeclaration,
  passed: readonly Cell[],
  call: CallNode,
  result: Cell,
): void {
  flow.put(result, { kind: "instance", node });
  runConstructor(flow, { kind: "class", node }, passed, call);
  eachAncestor(flow, node, (base, isReached) => {
    if (isReached && !constructorOf(node)) runConstructor(flow, base, passed, call);
    for (const cell of [result, flow.place(node)]) flow.put(cell, sdkInstance(base, call));
  });
}

export function constructorOf(node: ts.ClassLikeDeclaration): ts.ConstructorDeclaration | undefined {
  return node.members.filter(ts.isConstructorDeclaration).find(({ body }) => body);
}

function runConstructor(flow: Flow, value: Value, passed: readonly Cell[], call: CallNode): void {
  const node = value.kind === "class" ? constructorOf(value.node) : undefined;
  if (node && isFunctionNode(node)) flow.invoke({ kind: "function", node, bound: 0 }, passed, flow.cell(), call);
}

/** Visits every base class. `isReached` says that no class in between has a constructor of its own. */
function eachAncestor(
  flow: Flow,
  start: ts.ClassLikeDeclaration,
  visit: (base: Value, isReached: boolean) => unknown,
): void {
  const seen = new Set<Value>();
  const climb = (node: ts.ClassLikeDeclaration, isReached: boolean): void =>
    basesOf(flow, node).each((base) => {
      if (seen.has(base)) return;
      seen.add(base);
      visit(base, isReached);
      if (base.kind === "class") climb(base.node, isReached && !constructorOf(base.node));
    });
  climb(start, true);
}
