import { soleValueOf } from "../../program/definitions.ts";
import { isTypeShape } from "../../program/flow/declarations.ts";
import type { Program } from "../../program/program.ts";
import { type Binding, bindingOf, isWritten } from "../../program/scopes.ts";
import {
  type AccessNode,
  enclosingFunction,
  type FunctionNode,
  isAccess,
  isAssignment,
  methodCall,
  outermost,
  ownDescendants,
  perNode,
  unwrap,
} from "../../program/syntax.ts";
import { ts } from "../../program/ts.ts";
import type { Value } from "../../program/values.ts";
import { remembered } from "../../program/remembered.ts";

/** A change to a variable or to an object in memory. */
export interface Write {
  /** The assignment, update, `delete` or call. */
  readonly node: ts.Node;
  /** What is changed, as it is read elsewhere: `count`, `this.token`, or the `items` of `items.push()` and `items[key] =`. */
  readonly target: ts.Expression;
  /** The object that is changed. Undefined if a variable is. */
  readonly object: ts.Expression | undefined;
  readonly stored: ts.Expression | undefined;
  readonly isKeyed: boolean;
}

type PossibleWrite = ts.CallExpression | ts.Identifier | AccessNode;

const MAX_CALL_DEPTH = 3;
const MUTATOR = /^(push|pop|shift|unshift|splice|add|set|delete|clear|reverse|next)$/;
/** Of dates, headers, query strings, typed arrays and controllers. */
const BUILT_IN_MUTATOR = /^(append|set[A-Z]\w*|fill|abort)$/;
const CHANGES_FIRST_ARGUMENT = /^(Object\.(assign|defineProperty)|Reflect\.(set|deleteProperty))$/;

export const writesIn = remembered((program, owner: FunctionNode): Write[] =>
  possibleWritesIn(owner).flatMap((node) => writeAt(program, node) ?? []),
);

/** The writes that a function makes whenever it ends without an error, itself or through the project's functions. */
export function sureWritesOf(program: Program, owner: FunctionNode, depth = 0): Write[] {
  const statements: readonly ts.Statement[] = ts.isBlock(owner.body) ? owner.body.statements : [];
  const end = ownDescendants(owner.body, ts.isReturnStatement)[0]?.pos ?? owner.end;
  const steps = ts.isBlock(owner.body)
    ? statements.filter(ts.isExpressionStatement).flatMap((one) => (one.end <= end ? unwrap(one.expression) : []))
    : [unwrap(owner.body)];
  const callees = steps
    .filter(ts.isCallExpression)
    .filter((call) => !ts.isOptionalChain(call) && program.functionsOf(call.expression).length === 1)
    .flatMap((call) => program.functionsOf(call.expression));
  return [
    ...writesIn(program, owner).filter(({ node }) => steps.some((step) => step === node)),
    ...(depth < MAX_CALL_DEPTH ? callees.flatMap((callee) => sureWritesOf(program, callee, depth + 1)) : []),
  ];
}

const possibleWritesIn = perNode((owner: FunctionNode) =>
  ownDescendants(owner, (node): node is PossibleWrite => {
    if (ts.isCallExpression(node)) return true;
    const isPlace = ts.isIdentifier(node) || isAccess(node);
    return isPlace && (ts.isDeleteExpression(outermost(node).parent) || isWritten(node));
  }),
);

function writeAt(program: Program, node: PossibleWrite): Write | undefined {
  if (ts.isCallExpression(node)) {
    const method = methodCall(node);
    const [first] = node.arguments;
    const globals = program.externalsOf(node.expression).filter(({ module }) => module === "global");
    if (first && globals.some(({ path }) => CHANGES_FIRST_ARGUMENT.test(path))) {
      return { node, target: first, object: first, stored: node.arguments.at(-1), isKeyed: false };
    }
    if (!method || program.calleesOf(node).length > 0) return undefined;
    const isBuiltIn = BUILT_IN_MUTATOR.test(method.name) && globals.some(({ path }) => path.includes("()."));
    if (!MUTATOR.test(method.name) && !isBuiltIn) return undefined;
    const { receiver, name } = method;
    return { node, target: receiver, object: receiver, stored: node.arguments.at(-1), isKeyed: name === "set" };
  }
  const { parent } = outermost(node);
  const stored = isAssignment(parent) ? parent.right : undefined;
  if (ts.isIdentifier(node))
    return bindingOf(node) && { node: parent, target: node, object: undefined, stored, isKeyed: false };
  const isKeyed = ts.isElementAccessExpression(node);
  return { node: parent, target: isKeyed ? node.expression : node, object: node.expression, stored, isKeyed };
}

/** The variable that an expression such as `state.items.get(key)` starts from, through local aliases. */
export function holderOf(program: Program, expression: ts.Expression): Binding | undefined {
  const seen = new Set<Binding>();
  let holder: Binding | undefined;
  for (let node: ts.Expression | undefined = expression; node;) {
    node = unwrap(node);
    const method: ReturnType<typeof methodCall> = ts.isCallExpression(node) ? methodCall(node) : undefined;
    const binding = program.definitionOf(node);
    if (binding && !seen.has(binding)) {
      seen.add((holder = binding));
      node = soleValueOf(binding);
    } else if (isAccess(node)) node = node.expression;
    else node = method && /^(get|find|at)$/.test(method.name) ? method.receiver : undefined;
  }
  return holder;
}

/**
 * The declarations and allocations that decide how long the changed state lives: as long as the call that runs them.
 * Those of a class's fields are the places where it is constructed.
 */
export function homesOf(program: Program, write: Write): ts.Node[] {
  if (!write.object) return [program.definitionOf(write.target)?.declaration ?? []].flat();
  const object = unwrap(write.object);
  // An object under construction has no past to change.
  if (object.kind === ts.SyntaxKind.ThisKeyword && enclosingFunction(object)?.kind === ts.SyntaxKind.Constructor)
    return [];
  // An iterator's position is its own, and not that of the list that it walks.
  const isStep = ts.isCallExpression(write.node) && methodCall(write.node)?.name === "next";
  const allocations = (isStep && !isAccess(object) ? [] : program.valuesOf(object)).flatMap((value) =>
    allocationsOf(program, value),
  );
  if (allocations.length > 0) return allocations.flatMap((allocation) => ownersOf(program, allocation, new Set()));
  const holder = holderOf(program, object);
  if (holder) return [holder.declaration];
  let root = object;
  while (isAccess(root)) root = unwrap(root.expression);
  if (ts.isIdentifier(root)) return [root.getSourceFile()];
  return root === object ? [] : homesOf(program, { ...write, object: root });
}

function allocationsOf(program: Program, value: Value): ts.Node[] {
  if (value.kind === "instance") return constructionsOf(program, value.node);
  return value.kind === "class" || (value.kind === "object" && !isTypeShape(value.node)) ? [value.node] : [];
}

const constructionsByProgram = new WeakMap<Program, Map<ts.Node, ts.Node[]>>();

/** The `new` expressions and the calls of a container that make an instance of a class, or of one of its subclasses. */
function constructionsOf(program: Program, type: ts.Node): ts.Node[] {
  const known = constructionsByProgram.get(program);
  if (known) return known.get(type) ?? [];
  const classesAt = (node: ts.Node | undefined): ts.ClassLikeDeclaration[] =>
    node ? program.valuesOf(node).flatMap((value) => (value.kind === "class" ? value.node : [])) : [];
  const byClass = new Map<ts.Node, ts.Node[]>();
  const written = program.constructions.map((node) => [node, classesAt(node.expression)] as const);
  for (const [construction, classes] of [...written, ...program.injected]) {
    const types = new Set(classes);
    for (const made of types) {
      byClass.set(made, [...(byClass.get(made) ?? []), construction]);
      const base = made.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types[0];
      for (const parent of classesAt(base?.expression)) types.add(parent);
    }
  }
  constructionsByProgram.set(program, byClass);
  return byClass.get(type) ?? [];
}

function ownersOf(program: Program, allocation: ts.Node, seen: Set<ts.Node>): ts.Node[] {
  if (seen.has(allocation)) return [];
  seen.add(allocation);
  // `shared ??= new Store()` lives as long as `shared`.
  const { parent } = ts.isExpression(allocation) ? outermost(allocation) : allocation;
  const keeper = isAssignment(parent) ? holderOf(program, parent.left) : undefined;
  if (keeper && ts.isSourceFile(keeper.scope)) return [keeper.declaration];

  const member = ts.findAncestor(
    allocation.parent,
    (node) => ts.isFunctionLike(node) || ts.isPropertyDeclaration(node),
  );
  if (!member || !(ts.isPropertyDeclaration(member) || ts.isConstructorDeclaration(member))) return [allocation];
  if (ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Static) return [member.parent];
  return constructionsOf(program, member.parent).flatMap((owner) => ownersOf(program, owner, seen));
}

/** The writes of some functions to state whose home passes a test, or to what such writes have stored there. */
export function writesTo(
  program: Program,
  functions: Iterable<FunctionNode>,
  isHome: (home: ts.Node) => boolean,
): Write[] {
  const writes = [...functions].flatMap((owner) => writesIn(program, owner));
  const direct = new Set(writes.filter((write) => homesOf(program, write).some(isHome)));
  const kept = new Set([...direct].flatMap(({ stored }) => (stored ? program.valuesOf(stored).filter(isMade) : [])));
  const changesKept = (write: Write): boolean =>
    write.object !== undefined &&
    program.valuesOf(write.object).some((value) => kept.has(value)) &&
    homesOf(program, write).length > 0 &&
    !fillsNewObject(write.object);
  return writes.filter((write) => direct.has(write) || changesKept(write));
}

/** `const options = {}; options.limit = 5`, which may come before the object is stored. */
function fillsNewObject(object: ts.Expression): boolean {
  const binding = bindingOf(unwrap(object));
  const value = binding && soleValueOf(binding);
  const made = value && unwrap(value);
  const isNew =
    made && (ts.isObjectLiteralExpression(made) || ts.isArrayLiteralExpression(made) || ts.isNewExpression(made));
  return Boolean(isNew) && enclosingFunction(object) === (made && enclosingFunction(made));
}

/** An object or an instance, which can be changed. */
export function isMade({ kind }: Value): boolean {
  return kind === "object" || kind === "instance";
}
