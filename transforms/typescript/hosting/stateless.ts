import { Plumbing } from "../../../src/typescript/proofs/plumbing.ts";
import { tangled } from "../../../src/typescript/proofs/transport-checks.ts";
import { methodCalledOn } from "../../../src/typescript/proofs/factory-plan.ts";
import { bearsDeferring } from "../../../src/typescript/proofs/later-writes.ts";
import { type Entry, mayBe, receiverOf } from "../../../src/typescript/model/entries.ts";
import { bindingOf } from "../../../src/typescript/program/scopes.ts";
import {
  contains,
  descendants,
  enclosingFunction,
  enclosingStatement,
  fileOf,
  isAccess,
  isAssignment,
  memberName,
  outermost,
  unwrap,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import type { StepContext } from "../step.ts";
import { type Code, code } from "../../../src/typescript/writer/code.ts";
import { factoryFrom, meansTheSameAt } from "./factory.ts";
import { creationOf, handlerCode, isWebTransport, nodeHandlerCode, placeForHandler } from "./handler.ts";
import { closeListenerAround, statementOfCall } from "./statements.ts";

/** Puts `createMcpHandler` in the place of a transport that is only made, connected, given requests and closed. */
export function replaceTransport(context: StepContext, entry: Entry): void {
  const { program, writer } = context;
  const [connect, ...others] = entry.connects;
  const connecting = connect && statementOfCall(connect);
  if (!connect || !connecting || others.length > 0)
    throw tangled(entry.node, "This transport is not connected by one plain statement.");
  const stranger = entry.handles.find(
    (handle) =>
      fileOf(handle) !== fileOf(connect) ||
      (!entry.sharesTransport && !contains(enclosingFunction(connect) ?? connect, handle)),
  );
  if (stranger) throw tangled(stranger, "This transport is given its requests far from where it is connected.");

  const { removed, closes } = usesOfTransport(context, entry, connect);
  const creation = creationOf(context, connect);
  const serverCloses = creation?.uses.flatMap((use) => methodCalledOn(use, "close") ?? []) ?? [];
  const isOnlyConnected = creation && creation.uses.length === serverCloses.length && !entry.sharesTransport;
  const place = isOnlyConnected ? placeForHandler(context, entry, connect, creation.call) : undefined;
  const isWeb = isWebTransport(context, entry);
  const toNode = (handler: Code): Code => nodeHandlerCode(context, entry, connect, handler);

  let serve: Code;
  if (creation && place) {
    const handler = handlerCode(context, entry, place, factoryFrom(program, creation.call), true);
    const name = writer.freshName(place, isWeb ? "mcpHandler" : "serveMcp");
    writer.insertBefore(place, code`const ${name} = ${isWeb ? handler : toNode(handler)};\n`);
    serve = isWeb ? `${name}.fetch` : name;
    removed.push(
      connecting,
      ...creation.statements,
      ...closingStatements(context, entry, [...closes, ...serverCloses]),
    );
  } else {
    const name = writer.freshName(connect, "handler", "mcpHandler");
    // Routes that are registered between the transport and its `connect` must see the handler.
    const declaring =
      entry.sharesTransport && !contains(connecting.parent, entry.handles[0] ?? connect)
        ? enclosingStatement(entry.node)
        : connecting;
    if (!declaring || !meansTheSameAt(receiverOf(connect), declaring))
      throw tangled(connect, "The server is not in scope where the transport is made.");
    writer.replace(
      declaring,
      code`const ${name} = ${handlerCode(context, entry, declaring, factoryAt(context, entry, connect), true)};`,
    );
    serve = isWeb ? `${name}.fetch` : toNode(name);
    if (declaring !== connecting) removed.splice(removed.indexOf(declaring), 1, connecting);
    if (entry.sharesTransport) for (const close of closes) writer.replace(receiverOf(close), name);
    else removed.push(...closingStatements(context, entry, closes));
  }
  for (const statement of new Set(removed)) writer.removeStatement(statement);
  for (const handle of entry.handles) writer.replace(handle.expression, serve);
}

/** A factory that gives the server which a `connect` would have used. */
export function factoryAt({ program, writer }: StepContext, entry: Entry, connect: ts.CallExpression): Code {
  const receiver = unwrap(receiverOf(connect));
  const isPlainCall = ts.isCallExpression(receiver) && receiver.arguments.every(ts.isIdentifier);
  if (entry.sharesTransport || (isPlainCall && bearsDeferring(program, entry, receiver)))
    return factoryFrom(program, receiver);
  const declaration = bindingOf(receiver)?.declaration;
  const mayBeUnset =
    declaration && ts.isVariableDeclaration(declaration) && /undefined|null/.test(declaration.type?.getText() ?? "");
  const statement = enclosingStatement(connect);
  if ((declaration && !mayBeUnset) || !statement) return code`() => ${receiver}`;
  // It is built now, as it was, and a later request cannot swap it.
  const name = writer.freshName(connect, "server", "requestServer");
  writer.insertBefore(statement, code`const ${name} = ${receiver};`);
  return `() => ${name}`;
}

/** The statements that only make the transport, pass it between local variables or give it idle callbacks. */
function usesOfTransport(
  context: StepContext,
  entry: Entry,
  connect: ts.CallExpression,
): { removed: ts.Node[]; closes: ts.CallExpression[] } {
  const { program } = context;
  const plumbing = new Plumbing(program, entry);
  const holders = program.trees
    .flatMap((tree) => descendants(tree, ts.isExpression))
    .filter(
      (node) => (node === entry.node || ts.isIdentifier(node) || isAccess(node)) && mayBe(program, node, entry.node),
    );
  const removed: ts.Node[] = [];
  const closes: ts.CallExpression[] = [];
  for (const holder of holders) {
    const { parent } = outermost(holder);
    const statement = enclosingStatement(holder);
    const close = methodCalledOn(holder, "close");
    const isOnlyOurs = program.sdkValuesOf(holder, "transport").every(({ site }) => !site || site === entry.node);
    if (isAccess(holder) || !isOnlyOurs || !statement) throw tangled(holder, "The transport is kept here.");
    if (parent === connect || methodCalledOn(holder, "handleRequest")) continue;
    if (close) closes.push(close);
    else if (
      ts.isVariableDeclaration(parent) &&
      ts.isVariableStatement(statement) &&
      !statement.modifiers &&
      statement.declarationList.declarations.length === 1
    )
      removed.push(statement);
    else if (isAssignment(parent) && parent.parent === statement && ts.isIdentifier(parent.left))
      removed.push(statement);
    else if (isAccess(parent) && /^on(close|error)$/.test(memberName(parent) ?? "") && plumbing.covers(statement))
      removed.push(statement);
    else if (!removed.some((other) => contains(other, holder)))
      throw tangled(holder, "The transport is used here in a way that a handler has no match for.");
  }
  return { removed, closes: closes.filter((close) => !removed.some((statement) => contains(statement, close))) };
}

/** The handler closes what it builds. A listener that did nothing else goes as a whole. */
function closingStatements({ program }: StepContext, entry: Entry, closes: readonly ts.CallExpression[]): ts.Node[] {
  const plumbing = new Plumbing(program, entry);
  return closes.map((close) => {
    const listener = closeListenerAround(close);
    const statement = listener && plumbing.covers(listener.statement) ? listener.statement : statementOfCall(close);
    if (!statement) throw tangled(close, "This closes the transport as part of something else.");
    return statement;
  });
}
