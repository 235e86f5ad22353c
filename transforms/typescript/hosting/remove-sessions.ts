import { Refused } from "../../../src/core/refusal.ts";
import { Plumbing } from "../../../src/typescript/proofs/plumbing.ts";
import { skippedEffect } from "../../../src/typescript/proofs/folded-calls.ts";
import {
  declarationOfStore,
  holdsSessionId,
  isInside,
  resumptionReads,
  sessionStores,
} from "../../../src/typescript/model/session-code.ts";
import { middlewareOf, passesAsHandshake } from "../../../src/typescript/proofs/middleware.ts";
import { modernPath, proveRoutes } from "../../../src/typescript/proofs/session-guards.ts";
import { RequestPath } from "../../../src/typescript/model/request-path.ts";
import type { Entry } from "../../../src/typescript/model/entries.ts";
import { isCall } from "../../../src/typescript/program/call-graph.ts";
import { declaredNames } from "../../../src/typescript/program/flow/modules.ts";
import { bindingOf } from "../../../src/typescript/program/scopes.ts";
import {
  type CallNode,
  contains,
  descendants,
  enclosingFunction,
  enclosingStatement,
  type FunctionNode,
  isAccess,
  isAssignment,
  isExport,
  isFunctionNode,
  memberName,
  parametersOf,
  spanOf,
  unwrap,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { StepContext } from "../step.ts";
import { servesLegacyBeside } from "../../../src/typescript/model/status.ts";
import { joined } from "../../../src/typescript/writer/code.ts";
import { Folder } from "./fold.ts";
import { answerOtherMethods } from "./other-methods.ts";

const SESSION_OPTION = /^(sessionIdGenerator|onsessioninitialized|onsessionclosed|eventStore|retryInterval)$/;

function stillNeeded(node: ts.Node, detail: string): Refused {
  return new Refused("session-bookkeeping", spanOf(node), detail);
}

/** Leaves only the way that a new client takes through a route, and deletes the maps, ids and hooks of its sessions. */
export function removeSessions(context: StepContext, entry: Entry): void {
  const { program, options } = context;
  const path = modernPath(program, entry, options.legacy === "drop");
  // Beside a modern entry point, this code is no longer on any modern request's path.
  const {
    statements: guards = [],
    place,
    waived,
  } = servesLegacyBeside(context, entry) ? {} : proveRoutes(context, entry);
  if (guards[0] && options.legacy !== "drop")
    throw stillNeeded(guards[0], "Without sessions, the handshake of 2025 clients would have to pass this check too.");
  if (waived && options.legacy !== "drop") throw stillNeeded(waived, "2025 clients still need this.");
  if (place) context.writer.insertBefore(place, joined(guards, "\n"));
  const plumbing = new Plumbing(program, entry);
  const gone = [
    ...answerOtherMethods(context, entry, path),
    ...(path.isDead(entry.node) ? [] : removeOptions(context, entry, plumbing)),
  ];
  gone.push(...removePlumbing(context, entry, path, plumbing, gone));

  // Middleware that lets a handshake skip a check must go on telling it from other requests.
  const open = new RequestPath(program, { isInitialize: undefined, isModern: options.legacy === "drop" });
  const middleware = [...middlewareOf(context)];
  if (passesAsHandshake(context, entry)) foldAll(context, [...entry.perRequest, ...middleware], path, plumbing, gone);
  else {
    foldAll(context, [...entry.perRequest], path, plumbing, gone);
    foldAll(context, middleware, open, plumbing, gone);
  }
}

function foldAll(
  context: StepContext,
  owners: readonly FunctionNode[],
  path: RequestPath,
  plumbing: Plumbing,
  gone: readonly ts.Node[],
): void {
  const { program, writer } = context;
  const folder = new Folder(program, writer, path, plumbing, gone);
  const functions = owners.filter((owner) => !gone.some((node) => contains(node, owner)));
  const effect = functions.map((owner) => skippedEffect(program, path, plumbing, owner)).find(Boolean);
  if (effect) throw stillNeeded(effect, "This is done while a session is looked up.");
  for (const owner of functions.toSorted((a, b) => b.end - b.pos - (a.end - a.pos))) {
    const callers = program.callersOf(owner);
    const live = callers.filter((call) => !path.isDead(call) && !path.isFoldedAway(call));
    const isOrphan = path.isDead(owner) || (callers.length > 0 && live.length === 0);
    if (isOrphan && ts.isMethodDeclaration(owner) && ts.isClassLike(owner.parent)) writer.removeStatement(owner);
    else folder.fold(owner);
    if (live.length > 0) removeIdParameters(context, path, owner, live);
  }
}

/** The parameters through which a function was given the session, or its id. */
function removeIdParameters(
  { writer }: StepContext,
  path: RequestPath,
  owner: FunctionNode,
  calls: readonly CallNode[],
): void {
  parametersOf(owner).forEach((parameter, index) => {
    if (parameter.initializer || !calls.every((call) => path.isMissing(call.arguments?.[index]))) return;
    writer.removeItem(owner.parameters, parameter);
    for (const { arguments: passed } of calls) if (passed?.[index]) writer.removeItem(passed, passed[index]);
  });
}

function removeOptions({ writer }: StepContext, { node }: Entry, plumbing: Plumbing): ts.Node[] {
  const given = ts.isNewExpression(node) ? node.arguments?.[0] : undefined;
  const literal = given && unwrap(given);
  if (!literal || !ts.isObjectLiteralExpression(literal))
    throw stillNeeded(given ?? node, "The transport's options are put together elsewhere.");
  const members = literal.properties.filter((member) => SESSION_OPTION.test(memberName(member) ?? ""));
  for (const member of members) {
    const isHook = memberName(member)?.startsWith("onsession");
    const callback = ts.isPropertyAssignment(member)
      ? member.initializer
      : ts.isShorthandPropertyAssignment(member)
        ? member.name
        : member;
    if (isHook && !plumbing.coversCallback(callback))
      throw stillNeeded(member, "This hook does more than keep track of the session.");
    if (memberName(member) === "sessionIdGenerator") writer.replace(member, "sessionIdGenerator: undefined");
    else writer.removeItem(literal.properties, member);
  }
  return members;
}

/** Removes each statement that still uses a session's id or map. Gives those statements. */
function removePlumbing(
  context: StepContext,
  entry: Entry,
  path: RequestPath,
  plumbing: Plumbing,
  gone: readonly ts.Node[],
): ts.Node[] {
  const { program, model, writer } = context;
  // A map in which an SSE route files its streams too stays, with all its uses outside this route.
  const sharers = model.entries.filter(
    (other) =>
      other.transport === "sse" && [...sessionStores(program, other)].some((store) => plumbing.stores.has(store)),
  );
  const stores = sharers.length > 0 ? [] : [...plumbing.stores];
  const declarations = stores.flatMap((store) => declarationOfStore(store) ?? []);
  const isOurs = (node: ts.Node): boolean =>
    sharers.length === 0 ||
    (isInside(node, entry.perRequest) && !sharers.some(({ perRequest }) => isInside(node, perRequest)));
  const isMention = (node: ts.Node): node is ts.Expression =>
    (ts.isIdentifier(node) || isAccess(node)) &&
    (plumbing.isStore(node) || (holdsSessionId(program, entry, node) && !path.isMissing(node))) &&
    isOurs(node);
  const mentions = new Set<ts.Node>([
    ...program.trees.flatMap((tree) => descendants(tree, isMention)),
    ...resumptionReads(program, entry),
  ]);
  const removed = new Set<ts.Node>();
  const isSettled = (node: ts.Node): boolean => {
    const isFoldedAway = ts.findAncestor(node, (outer) =>
      ts.isExpression(outer) && !isFunctionNode(outer) ? path.valueOf(outer) !== undefined : "quit",
    );
    return (
      path.isDead(node) ||
      !!isFoldedAway ||
      [...gone, ...declarations, ...removed].some((outer) => contains(outer, node))
    );
  };

  for (const mention of mentions) {
    if (isSettled(mention)) continue;
    const statement = removableAround(plumbing, mention);
    removed.add(statement);
    for (const use of declaredNames(statement).flatMap((name) => bindingOf(name)?.references ?? [])) mentions.add(use);
  }
  for (const statement of removed) writer.removeStatement(statement);
  for (const declaration of declarations) removeStore(context, declaration);
  return [...removed];
}

function removableAround(plumbing: Plumbing, mention: ts.Node): ts.Statement {
  const owner = enclosingFunction(mention);
  // A listener, a timer or a hook goes as a whole.
  const isCallback = owner && ts.isExpression(owner) && (isCall(owner.parent) || isAssignment(owner.parent));
  const around = isCallback && plumbing.coversCallback(owner) ? enclosingStatement(owner) : undefined;
  const statement = around && plumbing.covers(around) ? around : enclosingStatement(mention);
  if (
    !statement ||
    ts.isFunctionDeclaration(statement) ||
    isExport(statement) ||
    !plumbing.covers(statement) ||
    (owner && contains(statement, owner) && statement !== around)
  ) {
    throw stillNeeded(mention, "This uses the sessions for more than serving them.");
  }
  return statement;
}

function removeStore({ writer, program }: StepContext, declaration: ts.Node): void {
  if (ts.isPropertyAssignment(declaration)) return writer.removeItem(declaration.parent.properties, declaration);
  if (ts.isPropertyDeclaration(declaration)) return writer.removeStatement(declaration);
  const statement = enclosingStatement(declaration);
  if (
    statement &&
    ts.isVariableStatement(statement) &&
    !statement.modifiers &&
    statement.declarationList.declarations.length === 1
  )
    return writer.removeStatement(statement);
  const target = ts.isBinaryExpression(declaration) && declaration.parent === statement ? declaration.left : undefined;
  const [owner] = target && isAccess(target) ? program.valuesOf(target.expression) : [];
  if (!statement || !target || owner?.kind !== "instance")
    throw stillNeeded(declaration, "This map of sessions may be used from outside.");
  writer.removeStatement(statement);
  for (const field of owner.node.members.filter((member) => memberName(member) === memberName(target)))
    writer.removeStatement(field);
}
