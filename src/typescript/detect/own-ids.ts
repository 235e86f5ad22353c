import type { Program } from "../program/program.ts";
import { bindingOf } from "../program/scopes.ts";
import { descendants, type FunctionNode, isAccess, methodCall, ownDescendants, unwrap } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { isChance, isClock, isIncrement } from "../model/effects/volatile.ts";
import { homesOf, type Write } from "../model/effects/writes.ts";
import { lookupsIn } from "./lookups.ts";

const NEW_FOLDER = /(^|\.)mkdtemp(Sync)?$/;

/**
 * `const id = randomUUID()` as a key, or a temporary folder, made once for each session's server. The state is kept
 * elsewhere, but the next request's server would not find it. Each is given as a write to its variable or field.
 */
export function usesOfOwnIds(
  program: Program,
  serving: ReadonlySet<FunctionNode>,
  isHome: (home: ts.Node) => boolean,
): Write[] {
  const calls = (maker: RegExp, node: ts.Node): boolean =>
    ts.isCallExpression(node) && program.externalsOf(node.expression).some(({ path }) => maker.test(path));
  const isFolder = (value: ts.Expression): boolean =>
    ownDescendants(value, ts.isCallExpression).some((call) => calls(NEW_FOLDER, call));
  const isId = (value: ts.Expression): boolean =>
    (ts.isObjectLiteralExpression(value) && value.properties.length === 0) ||
    ownDescendants(value, ts.isExpression).some(
      (part) => isChance(program, part) || isClock(program, part) || isIncrement(part),
    );
  const holding = (target: ts.Expression, isMade: (value: ts.Expression) => boolean): Write | [] => {
    const declaration = bindingOf(target)?.declaration;
    const initial = declaration && ts.isVariableDeclaration(declaration) ? (declaration.initializer ?? []) : [];
    const values = (isAccess(target) ? program.sourcesOf(target) : [initial].flat()).filter(ts.isExpression);
    const object = isAccess(target) ? target.expression : undefined;
    const write = { node: target, target, object, stored: undefined, isKeyed: false };
    const isOwn = values.length > 0 && values.every((value) => !ts.isFunctionLike(value) && isMade(unwrap(value)));
    return isOwn && homesOf(program, write).some(isHome) ? write : [];
  };

  const isName = (node: ts.Node): node is ts.Expression => ts.isIdentifier(node) || isAccess(node);
  const keys = [...serving].flatMap(lookupsIn).flatMap((lookup) => {
    if (ts.isElementAccessExpression(lookup)) return lookup.argumentExpression;
    return /^(get|has)$/.test(methodCall(lookup)?.name ?? "") ? (lookup.arguments[0] ?? []) : [];
  });
  const makesFolders = program.trees.some(({ text }) => text.includes("mkdtemp"));
  return [
    ...keys.flatMap((key) => descendants(key, isName)).flatMap((name) => holding(name, isId)),
    ...[...(makesFolders ? serving : [])]
      .flatMap((owner) => ownDescendants(owner, isName))
      .flatMap((name) => holding(name, isFolder)),
  ];
}
