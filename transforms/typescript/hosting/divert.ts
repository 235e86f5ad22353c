import { Refused } from "../../../src/core/refusal.ts";
import { type Entry, receiverOf } from "../../../src/typescript/model/entries.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { spanOf } from "../../../src/typescript/program/syntax.ts";
import { bearsDeferring } from "../../../src/typescript/proofs/later-writes.ts";
import { checkSessionless, proveRoutes } from "../../../src/typescript/proofs/session-guards.ts";
import { checkUnpatched, tangled } from "../../../src/typescript/proofs/transport-checks.ts";
import { code, joined } from "../../../src/typescript/writer/code.ts";
import type { StepContext } from "../step.ts";
import { admitModernRequests, eraTestAt } from "./admit-modern.ts";
import { widenAllowLists } from "./allow-lists.ts";
import { factoryFrom } from "./factory.ts";
import {
  bodyLimitOf,
  distantHostChecks,
  handlerCode,
  httpSharersOf,
  isWebTransport,
  jsonOptionOf,
  NODE_MODULE,
  SERVER_MODULE,
} from "./handler.ts";
import { factoryAt } from "./stateless.ts";
import { replaceConnect } from "./statements.ts";

/**
 * For any route. A modern request goes the way of a handshake, through all its checks and scopes, and is passed to a
 * handler by the transport that is made for it.
 */
export function divertAtTransport(context: StepContext, entry: Entry, keepsTransport: boolean): void {
  const { program, model, writer } = context;
  if (entry.connects.length === 0)
    throw new Refused(
      "no-entry-point",
      spanOf(entry.node),
      "Nothing in this package connects a server to this transport.",
    );
  const isWeb = isWebTransport(context, entry);
  for (const connect of entry.connects) {
    const [transport] = connect.arguments;
    const others = model.entries.filter((other) => other.transport !== "http" && other.connects.includes(connect));
    if (!transport || (others.length > 0 && !ts.isIdentifier(transport)))
      throw tangled(connect, "This also connects transports of other kinds.");
    for (const sharer of httpSharersOf(context, connect).filter((one) => one !== entry))
      switchAlong(context, sharer, entry, keepsTransport);
    // The other transports keep the `connect`, so a server that is built in it must not be built above it too.
    const isBuiltInPlace = others.length > 0 && ts.isCallExpression(receiverOf(connect));
    if (isBuiltInPlace && !bearsDeferring(program, entry, receiverOf(connect)))
      throw tangled(connect, "This server is built from something that each request changes.");
    const factory = isBuiltInPlace ? factoryFrom(program, receiverOf(connect)) : factoryAt(context, entry, connect);
    const checks = distantHostChecks(context, entry, connect);
    const settings = [
      code`handler: ${handlerCode(context, entry, connect, factory, !keepsTransport, checks)}`,
      ...(keepsTransport ? [code`legacyServer: ${factory}`] : []),
      ...(entry.sharesTransport ? [] : ["perRequest: true"]),
      ...(isWeb ? [] : bodyLimitOf(context, entry)),
    ];
    const divert = writer.helper(connect, isWeb ? "divertFetchRequests" : "divertRequests");
    const call = code`${divert}(${transport}, {\n  ${joined(settings, ",\n  ")},\n})`;
    if (others.length === 0) replaceConnect(writer, connect, call);
    else
      writer.replace(
        connect,
        code`(${transport} instanceof ${classAt(context, entry, connect)} ? ${call} : ${connect})`,
      );
  }
  if (!keepsTransport || !entry.hasSessions) return;
  repeatGuards(context, entry);
  if (!entry.sharesTransport) admitModernRequests(context, entry);
}

/** A `connect` diverts every HTTP transport that it is given, so each needs its own proofs. */
function switchAlong(context: StepContext, sharer: Entry, entry: Entry, keepsTransport: boolean): void {
  const jsonOf = (one: Entry): string | undefined => jsonOptionOf(context, one)?.getText();
  const isAlike =
    sharer.sharesTransport === entry.sharesTransport &&
    isWebTransport(context, sharer) === isWebTransport(context, entry) &&
    (keepsTransport || jsonOf(sharer) === jsonOf(entry));
  if (sharer.hasSessions || !isAlike)
    throw tangled(sharer.node, "One `connect` takes this transport and another, which cannot be switched on alike.");
  for (const step of [checkUnpatched, widenAllowLists, checkSessionless]) step(context, sharer);
}

function classAt(context: StepContext, entry: Entry, at: ts.Node): string {
  return isWebTransport(context, entry)
    ? context.writer.importName(at, SERVER_MODULE, "WebStandardStreamableHTTPServerTransport")
    : context.writer.importName(at, NODE_MODULE, "NodeStreamableHTTPServerTransport");
}

function repeatGuards(context: StepContext, entry: Entry): void {
  const { statements, place } = proveRoutes(context, entry);
  if (!place) return;
  const isModern = eraTestAt(context, entry, place);
  if (!isModern) throw tangled(place, "The request is not in scope where the route looks for a session.");
  context.writer.insertBefore(place, code`if (${isModern}) {\n  ${joined(statements, "\n  ")}\n}`);
}
