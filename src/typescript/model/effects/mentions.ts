import type { Program } from "../../program/program.ts";
import { isWithin } from "../../program/reach.ts";
import { remembered } from "../../program/remembered.ts";
import { type Binding, bindingOf } from "../../program/scopes.ts";
import { type FunctionNode, isAccess, memberName, ownDescendants, unwrap } from "../../program/syntax.ts";
import { ts } from "../../program/ts.ts";
import type { Value } from "../../program/values.ts";
import { holderOf, isMade, type Write } from "./writes.ts";

/** A variable or member as some code names it. */
interface Mention {
  readonly node: ts.Expression;
  readonly definition: Binding | undefined;
  readonly objects: readonly Value[];
  /** For a member: its name, and the objects that it may be of. */
  readonly name: string | undefined;
  readonly owners: readonly Value[];
}

function mentionAt(program: Program, node: ts.Expression): Mention {
  const madeAt = (part: ts.Node): Value[] => program.valuesOf(part).filter(isMade);
  const member = isAccess(node)
    ? { name: memberName(node), owners: madeAt(node.expression) }
    : { name: undefined, owners: [] };
  return { node, definition: program.definitionOf(node), objects: madeAt(node), ...member };
}

const mentionsIn = remembered((program, owner: FunctionNode): Mention[] => {
  const isMention = (node: ts.Node): node is ts.Expression =>
    isAccess(node) || (bindingOf(node)?.declaration.name ?? node) !== node;
  return ownDescendants(owner, isMention).map((node) => mentionAt(program, node));
});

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
  const overlap = (some: readonly Value[], others: readonly Value[]): boolean =>
    some.some((value) => others.includes(value));
  const isUse = ({ definition, objects, name, owners }: Mention): boolean => {
    // A helper's parameter holds what any caller passes. Where this one passes it, that is the use.
    if (definition && ts.isParameter(definition.declaration) && isWithin(definition.declaration, owning)) return false;
    if (definition && definition === holder) return true;
    if (object === target && overlap(changed.objects, objects)) return true;
    return (
      name !== undefined && name === changed.name && (changed.owners.length === 0 || overlap(changed.owners, owners))
    );
  };
  return [...owning].flatMap((owner) => mentionsIn(program, owner).filter(isUse)).map(({ node }) => node);
}
