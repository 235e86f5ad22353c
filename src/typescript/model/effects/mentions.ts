import type { Program } from "../../program/program.ts";
import { isWithin } from "../../program/reach.ts";
import { remembered } from "../../program/remembered.ts";
import { type Binding, bindingOf } from "../../program/scopes.ts";
import { type FunctionNode, isAccess, memberName, ownDescendants, perNode, unwrap } from "../../program/syntax.ts";
import { ts } from "../../program/ts.ts";
import type { Value } from "../../program/values.ts";
import { holderOf, isMade, type Write } from "./writes.ts";

/** A variable or member as some code names it. */
interface Mention {
  readonly node: ts.Expression;
  readonly definition: Binding | undefined;
  /** For a member. */
  readonly name: string | undefined;
}

function mentionAt(program: Program, node: ts.Expression): Mention {
  return { node, definition: program.definitionOf(node), name: isAccess(node) ? memberName(node) : undefined };
}

const isMention = (node: ts.Node): node is ts.Expression =>
  isAccess(node) || (bindingOf(node)?.declaration.name ?? node) !== node;

const namingIn = perNode((owner: FunctionNode) => ownDescendants(owner, isMention));
const mentionsIn = remembered((program, owner: FunctionNode): Mention[] =>
  namingIn(owner).map((node) => mentionAt(program, node)),
);

/** The expressions in some functions that stand for what a write changes, under any name. */
export function usesOf(
  program: Program,
  { target, object }: Write,
  functions: Iterable<FunctionNode>,
): ts.Expression[] {
  const changed = mentionAt(program, unwrap(target));
  // What `shelves.get(name)` gives has no name but that of its holder.
  const holder = ts.isCallExpression(changed.node) ? holderOf(program, changed.node) : changed.definition;
  const owning = new Set(functions);
  const madeAt = (node: ts.Node): Value[] => program.valuesOf(node).filter(isMade);
  const ownersOf = (node: ts.Node): Value[] => (isAccess(node) ? madeAt(node.expression) : []);
  const objects = object === target ? madeAt(changed.node) : [];
  const owners = ownersOf(changed.node);
  const isUse = ({ node, definition, name }: Mention): boolean => {
    // A helper's parameter holds what any caller passes. Where this one passes it, that is the use.
    if (definition && ts.isParameter(definition.declaration) && isWithin(definition.declaration, owning)) return false;
    if (definition && definition === holder) return true;
    if (objects.length > 0 && program.valuesOf(node).some((value) => objects.includes(value))) return true;
    if (name === undefined || name !== changed.name) return false;
    return owners.length === 0 || ownersOf(node).some((value) => owners.includes(value));
  };
  return [...owning].flatMap((owner) => mentionsIn(program, owner).filter(isUse)).map(({ node }) => node);
}
