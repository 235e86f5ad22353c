import { callsIn, isCall } from "./call-graph.ts";
import type { Program } from "./program.ts";
import { bindingOf, writesOf } from "./scopes.ts";
import {
  type CallNode,
  descendants,
  enclosingFunction,
  type FunctionNode,
  isAccess,
  isAssignment,
  isFunctionNode,
  memberName,
  methodCall,
  outermost,
  ownDescendants,
  perNode,
  unwrap,
  walk,
} from "./syntax.ts";
import { ts } from "./ts.ts";
import type { Value } from "./values.ts";
import { perProgram, remembered } from "./remembered.ts";

/** The project's functions that a call may run, now or later: its callees, and the callbacks that it is given. */
export const functionsStartedBy = remembered((program, call: CallNode): FunctionNode[] => {
  const isRegistration = program.sdkMembersOf(call.expression, "server", "protocol").length > 0;
  const callbacks = isRegistration ? [] : (call.arguments ?? []).flatMap((argument) => program.functionsOf(argument));
  return [...program.calleesOf(call), ...callbacks];
});

const callsOfOwnCodeIn = remembered((program, node: FunctionNode): CallNode[] =>
  callsIn(node).filter((call) => functionsStartedBy(program, call).length > 0),
);

/** The parameter that a call calls, as in `function attempt(action) { return action(); }`. */
export function calledParameter(call: CallNode): ts.ParameterDeclaration | undefined {
  const declaration = bindingOf(unwrap(call.expression))?.declaration;
  return declaration && ts.isParameter(declaration) ? declaration : undefined;
}

/**
 * Some functions and all that they may run, now or later, through the calls that are followed. A callback counts
 * where it is passed, not where it is called, or one `attempt(action)` would lead from everywhere to everywhere.
 * `wrappers` are functions that made the roots, and whose callbacks are among the roots.
 */
export function reachOf(
  program: Program,
  roots: Iterable<FunctionNode>,
  {
    isFollowed = () => true,
    wrappers = [],
  }: { isFollowed?: (call: CallNode) => boolean; wrappers?: readonly FunctionNode[] } = {},
): Set<FunctionNode> {
  const reached = new Set(roots);
  const entered = new Set<ts.Node | undefined>(wrappers);
  // The loop also meets the functions that are added while it runs.
  for (const node of reached) {
    for (const call of callsOfOwnCodeIn(program, node)) {
      if (!isFollowed(call)) continue;
      const isCountedAlready = entered.has(calledParameter(call)?.parent);
      const callees = program.calleesOf(call);
      for (const next of functionsStartedBy(program, call)) {
        if (isCountedAlready && callees.includes(next)) continue;
        if (callees.includes(next) && !calledParameter(call)) entered.add(next);
        reached.add(next);
      }
    }
  }
  return reached;
}

const accessorsIn = perNode((tree: ts.SourceFile) => descendants(tree, ts.isAccessor));

const accessorNamesOf = perProgram((program) => new Set(program.trees.flatMap(accessorsIn).map(memberName)));

/** The accessors that some functions use, and the listeners of the emitters that they emit on. */
export function runWithoutCall(program: Program, functions: ReadonlySet<FunctionNode>): FunctionNode[] {
  const accesses =
    accessorNamesOf(program).size > 0 ? [...functions].flatMap((one) => ownDescendants(one, isAccess)) : [];
  return [...accesses, ...[...functions].flatMap(callsIn)].flatMap((node) => runWithoutCallAt(program, node));
}

export function runWithoutCallAt(program: Program, node: ts.Node): FunctionNode[] {
  if (isAccess(node) && accessorNamesOf(program).has(memberName(node)))
    return program.sourcesOf(node).filter(isFunctionNode).filter(ts.isAccessor);
  const emittersOf = (call: CallNode, method: RegExp): Value[] => {
    const { receiver, name = "" } = methodCall(call) ?? {};
    return receiver && method.test(name) ? program.valuesOf(receiver).filter(({ kind }) => kind !== "external") : [];
  };
  const emitters = isCall(node) ? emittersOf(node, /^emit$/) : [];
  return (emitters.length > 0 ? program.calls : [])
    .filter((call) => emittersOf(call, /^(on|once|addListener)$/).some((emitter) => emitters.includes(emitter)))
    .flatMap((call) => functionsStartedBy(program, call));
}

/** The project's functions that run when a node is read, or is made into text by a template or a library. */
export function runToRead(program: Program, node: ts.Node): FunctionNode[] {
  const getters = isAccess(node) ? program.sourcesOf(node).filter(ts.isGetAccessor) : [];
  const isGiven = isCall(node) && program.calleesOf(node).length === 0;
  const printed = ts.isTemplateSpan(node) ? [node.expression] : isGiven ? (node.arguments ?? []) : [];
  const conversions = printed
    .flatMap((one) => program.valuesOf(one))
    .flatMap((value) => ["toJSON", "toString"].flatMap((name) => program.valuesIn(value, name)))
    .flatMap((value) => (value.kind === "function" ? value.node : []));
  return [...getters, ...conversions].filter(isFunctionNode);
}

/** The call that a function expression is written into as an argument. */
export function callTaking(node: FunctionNode): CallNode | undefined {
  if (!ts.isExpression(node)) return undefined;
  const argument = outermost(node);
  return isCall(argument.parent) && argument.parent.arguments?.includes(argument) ? argument.parent : undefined;
}

/** Whether some part of an expression, or of what the local variables in it were given, passes a test. */
export function dependsOn(root: ts.Node, test: (part: ts.Node) => boolean, seen = new Set<ts.Node>()): boolean {
  let isFound = false;
  walk(root, (part) => {
    isFound ||=
      test(part) ||
      localSourcesOf(part).some((source) => !seen.has(source) && dependsOn(source, test, seen.add(source)));
    return !isFound;
  });
  return isFound;
}

export function localSourcesOf(node: ts.Node): ts.Expression[] {
  const binding = bindingOf(node);
  if (!binding || ts.isSourceFile(binding.scope)) return [];
  const declaration = rootDeclaration(binding.declaration);
  if (!ts.isVariableDeclaration(declaration)) return [];
  const assigned = writesOf(binding).map((name) => outermost(name).parent);
  const sources = [declaration.initializer ?? [], assigned.filter(isAssignment).map(({ right }) => right)].flat();
  return sources.filter((source) => !isFunctionNode(unwrap(source)));
}

/** The variable or parameter that a destructured name is part of. */
export function rootDeclaration(declaration: ts.Node): ts.Node {
  return ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration;
}

export function isWithin(node: ts.Node, functions: ReadonlySet<FunctionNode>): boolean {
  const owner = enclosingFunction(node);
  return owner !== undefined && functions.has(owner);
}
