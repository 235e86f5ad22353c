import type { Program } from "../program/program.ts";
import { bindingOf } from "../program/scopes.ts";
import { descendants, type FunctionNode, methodCall, ownDescendants } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { Write } from "./effects/writes.ts";

const NEW_ID = /(^|\.)(randomUUID|randomBytes|v4|v7|nanoid|ulid)$/;
const NEW_FOLDER = /(^|\.)mkdtemp(Sync)?$/;

/**
 * `const id = randomUUID()` as a key, or a temporary folder, made once for each session's server. The state is kept
 * elsewhere, but the next request's server would not find it. Each is given as a write to its variable.
 */
export function usesOfOwnIds(
  program: Program,
  serving: ReadonlySet<FunctionNode>,
  isHome: (home: ts.Node) => boolean,
): Write[] {
  const isMaker = ({ expression }: ts.CallExpression): boolean =>
    program.externalsOf(expression).some(({ path }) => NEW_ID.test(path) || NEW_FOLDER.test(path));
  if (!program.calls.some((call) => isMaker(call) && isHome(call))) return [];
  const isMadeBy = (name: ts.Node, maker: RegExp): boolean => {
    const declaration = bindingOf(name)?.declaration;
    const value = declaration && ts.isVariableDeclaration(declaration) ? declaration.initializer : undefined;
    const makes = ({ expression }: ts.CallExpression): boolean =>
      program.externalsOf(expression).some(({ path }) => maker.test(path));
    return (
      !!value && ownDescendants(value, ts.isCallExpression).some(makes) && !ts.isFunctionLike(value) && isHome(value)
    );
  };
  const keyOf = (node: ts.Node): ts.Expression | undefined => {
    if (ts.isElementAccessExpression(node)) return node.argumentExpression;
    return ts.isCallExpression(node) && /^(get|has)$/.test(methodCall(node)?.name ?? "")
      ? node.arguments[0]
      : undefined;
  };
  return [...serving]
    .flatMap((owner) => ownDescendants(owner, ts.isExpression))
    .flatMap((node): ts.Expression[] => {
      if (ts.isIdentifier(node)) return isMadeBy(node, NEW_FOLDER) ? [node] : [];
      const key = keyOf(node);
      return key ? descendants(key, ts.isIdentifier).filter((name) => isMadeBy(name, NEW_ID)) : [];
    })
    .map((target) => ({ node: target, target, object: undefined, stored: undefined, isKeyed: false }));
}
