import { soleValueOf } from "../program/definitions.ts";
import type { Program } from "../program/program.ts";
import { localSourcesOf, rootDeclaration } from "../program/reach.ts";
import { bindingOf } from "../program/scopes.ts";
import { isAccess, isFunctionNode, memberName, methodCall, parametersOf, unwrap, walk } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { argumentFor, type Frame } from "../program/frames.ts";

/** An expression, as it is reached by some calls. */
export interface Reached {
  readonly node: ts.Expression;
  readonly frame?: Frame | undefined;
}

/** What every request and response has, in Node and in the frameworks. */
const ALWAYS_THERE =
  /^(headers|body|query|params|socket|connection|raw|req|res|request|url|originalUrl|path|method|log)$/;

/** What a parameter is given. Empty where a library calls its function, as a framework does a route. */
function argumentsOf(
  program: Program,
  parameter: ts.ParameterDeclaration,
  frame: Frame | undefined,
): Reached[] | "none" {
  const here = argumentFor(parameter, frame);
  if (here) return here.given ? [{ node: here.given, frame: here.at }] : "none";
  const owner = parameter.parent;
  if (!isFunctionNode(owner)) return [];
  const position = parametersOf(owner).indexOf(parameter);
  const callers = program.callersOf(owner);
  const given = callers.flatMap((call): Reached[] => {
    // The callback of `items.map(callback)` is given the items.
    const node = call.arguments?.some((one) => one === owner) ? call.expression : call.arguments?.[position];
    return node ? [{ node }] : [];
  });
  return callers.length > 0 && given.length === 0 ? "none" : given;
}

/** `storage.getStore()`, which gives what middleware knows of the caller, or nothing. */
export function readsScope(program: Program, node: ts.Node): boolean {
  const isRead = ts.isCallExpression(node) && methodCall(node)?.name === "getStore";
  return isRead && program.externalsOf(node.expression).some(({ module }) => module === "async_hooks");
}

/** Whether a value depends on the request, other than through the parts that are exempt. */
export function tellsOfCaller(
  program: Program,
  root: ts.Node,
  isExempt: (part: ts.Node) => boolean,
  frame?: Frame,
  seen = new Set<ts.Node>(),
): boolean {
  const tells = ({ node, frame: at }: Reached): boolean =>
    !seen.has(node) && tellsOfCaller(program, node, isExempt, at, seen.add(node));
  let isFound = false;
  walk(root, (part) => {
    if (isFound || isExempt(part)) return false;
    const binding = bindingOf(part);
    const declaration = binding && rootDeclaration(binding.declaration);
    if (readsScope(program, part)) isFound = true;
    else if (declaration && ts.isParameter(declaration)) {
      const given = argumentsOf(program, declaration, frame);
      isFound = given !== "none" && (given.length === 0 || given.some(tells));
    } else if (declaration && ts.isVariableDeclaration(declaration) && ts.isForOfStatement(declaration.parent.parent))
      isFound = tells({ node: declaration.parent.parent.expression, frame });
    else isFound = localSourcesOf(part).some((node) => tells({ node, frame }));
    return !isFound;
  });
  return isFound;
}

/** Whether an expression is what a framework gave to a route, or a part of that which is always there. */
export function isPartOfRequest(program: Program, { node: start, frame }: Reached, depth = 0): boolean {
  const node = unwrap(start);
  const isPart = (other: Reached): boolean => depth < 16 && isPartOfRequest(program, other, depth + 1);
  if (isAccess(node)) return ALWAYS_THERE.test(memberName(node) ?? "") && isPart({ node: node.expression, frame });
  const binding = bindingOf(node);
  if (!binding) return false;
  const declaration = rootDeclaration(binding.declaration);
  if (declaration !== binding.declaration && !ALWAYS_THERE.test(memberName(binding.declaration) ?? "")) return false;
  if (ts.isParameter(declaration)) {
    const given = argumentsOf(program, declaration, frame);
    return given !== "none" && given.every(isPart);
  }
  const value = soleValueOf(binding) ?? (ts.isVariableDeclaration(declaration) ? declaration.initializer : undefined);
  return value !== undefined && isPart({ node: value, frame });
}
