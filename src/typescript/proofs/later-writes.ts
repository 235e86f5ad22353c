import { tellsOfCaller } from "../model/caller.ts";
import type { Entry } from "../model/entries.ts";
import { homesOf, isMade, type Write, writesIn } from "../model/effects/writes.ts";
import { functionsRunBy, isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { isWithin } from "../program/reach.ts";
import { remembered } from "../program/remembered.ts";
import {
  contains,
  descendants,
  enclosingFunction,
  type FunctionNode,
  isAccess,
  isFunctionNode,
  memberName,
  ownDescendants,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";

const MAX_CALLS = 6;

const writesOfFile = remembered((program, tree: ts.SourceFile): Write[] =>
  [tree, ...descendants(tree, isFunctionNode)].flatMap((owner) => writesIn(program, owner as FunctionNode)),
);

/** A factory runs later than the set-up that it takes over. This is a change that it would see, and the set-up did not. */
export function laterWrite(program: Program, setUp: readonly ts.Node[]): ts.Node | undefined {
  const isLater = ({ node }: Write): boolean => !setUp.every((piece) => runsBefore(program, node, piece));
  return writesSeenBy(program, setUp).find(isLater)?.node;
}

/**
 * Whether a route's call of a factory may be left to a handler, which makes it a little later. After
 * `process.env.TOKEN = token` it may not, as the next caller's token could be there by then.
 */
export function bearsDeferring(program: Program, { perRequest }: Entry, creation: ts.Node): boolean {
  const isOfRequest = ({ node, stored }: Write): boolean =>
    isWithin(node, perRequest) || (!!stored && tellsOfCaller(program, stored, isFunctionNode));
  return !writesSeenBy(program, [creation]).some(isOfRequest);
}

/** The changes that other code makes to what some set-up reads. */
function writesSeenBy(program: Program, setUp: readonly ts.Node[]): Write[] {
  const run = [...new Set([...setUp.filter((piece) => !isFunctionNode(piece)), ...functionsRunBy(program, setUp)])];
  const reads = run.flatMap((owner) => ownDescendants(owner, isRead));
  const variables = new Set(reads.flatMap((read) => program.definitionOf(read) ?? []));
  const membersRead = new Map<unknown, Set<string | undefined>>();
  for (const read of reads.filter((one) => !isPassedOn(program, one))) {
    // A call of a method may look at any member, and so may whatever is handed the object.
    const isOneMember = isAccess(read.parent) && read.parent.expression === read && !isCallee(read.parent);
    const name = isOneMember ? memberName(read.parent) : undefined;
    for (const object of objectsAt(program, read))
      membersRead.set(object, (membersRead.get(object) ?? new Set()).add(name));
  }
  const isSeen = (write: Write): boolean => {
    const { target, object } = write;
    const variable = object ? undefined : program.definitionOf(target);
    if (!object) return variable !== undefined && variables.has(variable);
    if (homesOf(program, write).length === 0) return false;
    const name = target === object ? undefined : memberName(unwrap(target));
    return objectsAt(program, object).some((one) => {
      const names = membersRead.get(one);
      return names !== undefined && (name === undefined || names.has(name) || names.has(undefined));
    });
  };
  return program.trees
    .flatMap((tree) => writesOfFile(program, tree))
    .filter((write) => isSeen(write) && !run.some((owner) => ownsNode(owner, write.node)));
}

function isRead(node: ts.Node): node is ts.Node {
  if (ts.isObjectBindingPattern(node) || ts.isArrayBindingPattern(node)) return true;
  return isAccess(node) || (ts.isIdentifier(node) && !(isAccess(node.parent) && node.parent.expression !== node));
}

/** What the project's own function does with an argument is among the reads. */
function isPassedOn(program: Program, { parent }: ts.Node): boolean {
  return isCall(parent) && !isAccess(parent.expression) && program.calleesOf(parent).length > 0;
}

function isCallee(node: ts.Node): boolean {
  return ts.isCallExpression(node.parent) && node.parent.expression === node;
}

/** The project's objects, and by its name each of a library or the runtime, such as `process.env`. */
function objectsAt(program: Program, node: ts.Node): unknown[] {
  const values = program.valuesOf(node);
  if (values.some(({ kind }) => kind === "sdk")) return [];
  return values.flatMap((value): unknown[] => {
    if (value.kind === "external") return [`${value.module}:${value.path}`];
    return isMade(value) ? [value] : [];
  });
}

function ownsNode(owner: ts.Node, node: ts.Node): boolean {
  return (
    contains(owner, node) && enclosingFunction(node) === (isFunctionNode(owner) ? owner : enclosingFunction(owner))
  );
}

/** Whether each run of a node is over before a place is reached. */
function runsBefore(program: Program, node: ts.Node, place: ts.Node, depth = 0): boolean {
  const [owner, home] = [enclosingFunction(node), enclosingFunction(place)];
  const isOneFile = node.getSourceFile() === place.getSourceFile();
  if (owner === home) return isOneFile ? node.end <= place.pos : isLoadedBy(program, node, place);
  if (depth === MAX_CALLS) return false;

  const isAsync = !!owner && ownDescendants(owner, ts.isAwaitExpression).length > 0;
  const isOver = (call: ts.Node): boolean =>
    (!isAsync || ts.isAwaitExpression(call.parent)) && runsBefore(program, call, place, depth + 1);
  const runs = owner ? program.callersOf(owner) : [];
  if (runs.length > 0 && runs.every(isOver)) return true;
  if (!home) return false;
  const starts = program.callersOf(home);
  if (starts.length > 0) return starts.every((call) => runsBefore(program, node, call, depth + 1));
  // A callback runs after it is written down, and an export after its module has.
  return ts.isExpression(home) ? runsBefore(program, node, home, depth + 1) : !owner && isOneFile;
}

/** A module has run before one that imports something of it. */
function isLoadedBy(program: Program, node: ts.Node, place: ts.Node): boolean {
  const imports = place.getSourceFile().statements.filter(ts.isImportDeclaration);
  return imports
    .flatMap((statement) => descendants(statement, ts.isIdentifier))
    .some((name) => program.definitionOf(name)?.declaration.getSourceFile() === node.getSourceFile());
}
