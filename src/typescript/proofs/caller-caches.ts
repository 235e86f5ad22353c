import { type Proof, proved } from "../../analysis/proof.ts";
import { tellsOfCaller } from "../model/caller.ts";
import { isMade, type Write, writesIn } from "../model/effects/writes.ts";
import { type Entry, receiverOf } from "../model/entries.ts";
import { meaningOf } from "../model/meaning.ts";
import { lookupShapeOf, SessionValues } from "../model/session-values.ts";
import type { Survey } from "../model/survey.ts";
import { callsIn, functionsRunBy, isCall } from "../program/call-graph.ts";
import type { Program } from "../program/program.ts";
import { dependsOn, isWithin } from "../program/reach.ts";
import { bindingOf, scopesOf, writesOf } from "../program/scopes.ts";
import {
  contains,
  descendants,
  enclosingFunction,
  fileOf,
  isAccess,
  isFunctionNode,
  methodCall,
  outermost,
  ownDescendants,
  unwrap,
} from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import { Harmless } from "./harmless.ts";
import { isChance, isClock } from "../model/effects/volatile.ts";
import { choiceAt, targetOf } from "./plumbing.ts";

/** A map by session that holds nothing but one value of the caller's request, which handlers only read. */
export type CallerCache = Proof<
  "the request has all that the cache holds",
  {
    readonly connect: ts.CallExpression;
    /** These two mean the same at `connect`. */
    readonly cache: ts.Expression;
    readonly value: ts.Expression;
    /** The value is only stored if it is truthy. */
    readonly isOptional: boolean;
  }
>;

export function proveCallerCache(survey: Survey, entry: Entry, store: ts.Expression): CallerCache | undefined {
  const { program } = survey;
  const sessions = new SessionValues(program, entry);
  const [connect, ...others] = entry.connects;
  const route = connect && enclosingFunction(connect);
  if (!connect || !route || others.length > 0 || entry.serverLifetime !== "session") return undefined;
  if (!sessions.isStore(store) || sessions.isDirectory(store) || !isPlainMap(program, store)) return undefined;
  if (program.sdkValuesOf(receiverOf(connect), "server", "protocol").length === 0) return undefined;

  if (!isOnlyLookedUp(survey, store)) return undefined;
  const filings = writesToContents(survey, store).filter(
    ({ node, stored }) => stored && !(isCall(node) && methodCall(node)?.name === "delete"),
  );
  const first = filings.find(({ target, stored }) => [target, stored].every((part) => isReadyAt(part, connect)));
  const value = first?.stored;
  if (!first || !value || !isOfRequestAlone(program, sessions, value)) return undefined;

  const isValue = (node: ts.Node | undefined): boolean =>
    !!node && meaningOf(program, node) === meaningOf(program, value);
  const conditions = filings.flatMap(({ node }) => conditionsOf(node, route));
  const isSame = ({ node, target, stored, isKeyed }: Write): boolean =>
    isKeyed && contains(route, node) && sessions.isStore(target) && isValue(stored);
  const isPlain = (test: ts.Node): boolean => isValue(test) || sessions.isAny(test) || !!sessions.lookupAt(test);
  if (!filings.every(isSame) || !conditions.every(isPlain)) return undefined;
  return proved({ connect, cache: first.target, value, isOptional: conditions.some(isValue) });
}

/** Whether handlers neither change a map nor go through its entries. */
export function isOnlyLookedUp(survey: Survey, store: ts.Expression): boolean {
  const { program, handlers } = survey;
  const serving = new Set(handlers.flatMap(({ reach }) => [...reach]));
  const maps = program.valuesOf(store).filter(isMade);
  const isMention = (node: ts.Node): node is ts.Expression =>
    (isAccess(node) || !!bindingOf(node)) && program.valuesOf(node).some((value) => maps.includes(value));
  const isLookedUp = (mention: ts.Expression): boolean => {
    const { parent } = outermost(mention);
    return [parent, parent.parent].some((outer) => lookupShapeOf(program, outer)?.store === outermost(mention));
  };
  return (
    !writesToContents(survey, store).some(({ node }) => isWithin(node, serving)) &&
    [...serving].every((owner) => ownDescendants(owner, isMention).every(isLookedUp))
  );
}

function isPlainMap(program: Program, store: ts.Expression): boolean {
  const made = program.resolve(store);
  if (ts.isObjectLiteralExpression(made)) return made.properties.length === 0;
  return ts.isNewExpression(made) && made.expression.getText() === "Map" && !bindingOf(made.expression);
}

/** The changes to a map, and to the objects in it. */
function writesToContents({ program, isTest }: Survey, store: ts.Expression): Write[] {
  const held = new Set(program.valuesOf(store).filter(isMade));
  // The loop also meets the values that are added while it runs.
  for (const value of held) for (const inner of program.valuesIn(value).filter(isMade)) held.add(inner);
  return program.trees
    .filter((tree) => !isTest(fileOf(tree)))
    .flatMap((tree) => descendants(tree, isFunctionNode))
    .flatMap((owner) => writesIn(program, owner))
    .filter(({ object }) => object && program.valuesOf(object).some((value) => held.has(value)));
}

/** Whether code can be written again at a later place, where its names have the values that they had. */
function isReadyAt(code: ts.Node | undefined, place: ts.Node): boolean {
  if (code?.getSourceFile() !== place.getSourceFile()) return false;
  const scopes = scopesOf(place.getSourceFile());
  const isThis = (node: ts.Node): node is ts.Node => node.kind === ts.SyntaxKind.ThisKeyword;
  const isSettled = (name: ts.Identifier): boolean => {
    const binding = bindingOf(name);
    if (!binding) return true;
    const isEarlier = binding.declaration.end <= place.pos || ts.isSourceFile(binding.scope);
    return isEarlier && scopes.lookUp(name.text, place) === binding && writesOf(binding).length === 0;
  };
  return descendants(code, isThis).length === 0 && descendants(code, ts.isIdentifier).every(isSettled);
}

/** It comes from the request's headers or its principal, not from the handshake's body, the session or the clock. */
function isOfRequestAlone(program: Program, sessions: SessionValues, value: ts.Expression): boolean {
  const harmless = new Harmless(program, sessions);
  const isOfSession = (part: ts.Node): boolean =>
    sessions.isAny(part) || (ts.isPropertyAccessExpression(part) && part.name.text === "body");
  const isRepeatable = (call: ts.CallExpression | ts.NewExpression): boolean =>
    program.externalsOf(call.expression).length === 0 && harmless.isSafeCall(call, undefined);
  const isNewEachTime = (part: ts.Node): boolean => {
    const helpers = isCall(part) ? [...functionsRunBy(program, program.calleesOf(part))] : [];
    return (
      isClock(program, part) ||
      !!targetOf(part) ||
      [part, ...helpers.flatMap(callsIn)].some((one) => isChance(program, one))
    );
  };
  return (
    tellsOfCaller(program, value, isFunctionNode) &&
    !dependsOn(value, (part) => isOfSession(part) || isNewEachTime(part)) &&
    descendants(value, isCall).every(isRepeatable)
  );
}

/** All that must be truthy for a write of a route to run. What cannot be put so is given whole. */
function conditionsOf(write: ts.Node, route: ts.Node): ts.Node[] {
  const operandsOf = (test: ts.Expression): ts.Node[] => {
    const node = unwrap(test);
    const isAnd = ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.AmpersandAmpersandToken;
    return isAnd ? [...operandsOf(node.left), ...operandsOf(node.right)] : [node];
  };
  const conditions: ts.Node[] = [];
  for (let node = write; node.parent && node !== route; node = node.parent) {
    const { parent } = node;
    // A hook stands in the branch that starts a session, which each modern request takes.
    if (isFunctionNode(parent) && parent !== route)
      return [
        ...conditions,
        ...ownDescendants(parent.body, ts.isReturnStatement).filter(({ end }) => end <= write.pos),
      ];
    if (ts.isIfStatement(parent) && node === parent.thenStatement) conditions.push(...operandsOf(parent.expression));
    else if (choiceAt(parent)?.branches.includes(node)) conditions.push(parent);
  }
  return conditions;
}
