import { DISCOVER, ERROR_CODES } from "../../src/spec/revision.ts";
import {
  ancestorsOf,
  calledName,
  child,
  childrenAs,
  contains,
  enclosing,
  isStatement,
  type Node,
  nodesIn,
  outermost,
  ownerOf,
  ownNodes,
  parameterOf,
  positionalArguments,
  resultsOf,
  statementOf,
  textOf,
  unwrap,
} from "../../src/no-sdk/code/tree.ts";
import { argumentFor } from "../../src/no-sdk/code/calls.ts";
import type { Host } from "../../src/no-sdk/language.ts";
import { isLog, isSerialisation } from "../../src/no-sdk/model/effects.ts";
import type { Entry } from "../../src/no-sdk/server/entries.ts";
import { isLegacyMethod } from "../../src/no-sdk/model/methods.ts";
import { responseValues } from "../../src/no-sdk/server/replies.ts";
import { World } from "../../src/no-sdk/model/world.ts";
import { LINE_WIDTH, lineStartOf, startWithComments } from "./layout.ts";
import { type Rewrite, untraced } from "./rewrite.ts";

/**
 * Makes an entry point check a modern request before it is dispatched. The gate only ever refuses, so whatever
 * guards the server has still stand before each request that is served.
 */
export function addGate(rewrite: Rewrite, entry: Entry): void {
  const { editor, dialect, options } = rewrite;
  const { place, message, host } = gatePlace(rewrite, entry);
  const owner = ownerOf(place);
  const rejection = rewrite.freshName(owner, "rejection", "mcpRejection");
  const check = rewrite.helper(`check${options.legacy === "drop" ? "Modern" : ""}${host ? "Http" : ""}Request`, place);
  const args = host ? [message, host.headers ?? "", ...methodList(rewrite, place)] : [message];
  const returnsValues = resultsOf(owner).length > 0;
  const isSetApart = place.source.text.slice(0, startWithComments(place, dialect.isIndented)).endsWith("\n\n");
  const lines = host
    ? dialect.reject(host, rejection, (name) => rewrite.helper(name, place), returnsValues)
    : sendAndLeave(rewrite, place, rejection);
  editor.insertBefore(
    place,
    [
      dialect.declare(rejection, `${check}(${args.join(", ")})`),
      dialect.ifStatement(rejection, lines),
      ...(isSetApart ? [""] : []),
    ].join("\n"),
  );
}

/** The statement before which the message is known and nothing has been done about it yet. */
export function gateStatement({ server }: Rewrite, { origin, uses }: Entry): Node | undefined {
  const sessionUses = server.uses
    .map(({ node }) => node)
    .filter((node) => contains(ownerOf(origin), node) && node.start >= origin.end);
  const all = [...uses, ...sessionUses].toSorted((a, b) => a.start - b.start);
  const [first] = all;
  const home =
    origin.kind === "parameter"
      ? child(origin.parent, "body")
      : ancestorsOf(origin).find(
          (node) => ["block", "module", "case"].includes(node.kind) && all.every((use) => contains(node, use)),
        );
  if (!first || !home) return undefined;
  const shared = ancestorsOf(first).filter((node) => contains(home, node) && node !== home && isStatement(node));
  // Inside a `try`, or under the test of the route, but not inside a loop over a batch or in one of several branches.
  const outermostFirst = shared.toReversed();
  return outermostFirst.find((statement, index) => {
    const inner = outermostFirst.slice(index + 1).find(({ kind }) => kind !== "block");
    const isShell = statement.operator === "try" || statement.operator === "with" || statement.kind === "block";
    const hasLeadIn =
      inner !== undefined &&
      (inner.parent?.children[0] !== inner || statement.kind === "block" || contains(statement, origin));
    return !(isShell && inner && hasLeadIn && all.every((use) => contains(inner.parent ?? inner, use)));
  });
}

function gatePlace(rewrite: Rewrite, entry: Entry): { place: Node; message: string; host: Host | undefined } {
  const { origin, host, transport } = entry;
  const place = gateStatement(rewrite, entry);
  const message = place && rewrite.messageAtHand(place, true);
  const canAnswer =
    transport === "http"
      ? host !== undefined && isOwnReply(rewrite, ownerOf(origin), host)
      : place !== undefined && canLeave(rewrite, place);
  if (place && message !== undefined && canAnswer)
    return { place, message, host: transport === "http" ? host : undefined };

  // The function is handed text and returns text, so its caller has to answer.
  const text = positionalArguments(origin)
    .flatMap((argument) => nodesIn(argument))
    .map(parameterOf)
    .find(Boolean);
  const callers = rewrite.server.flow.calls.to(ownerOf(origin));
  const [link] = callers;
  const given = text && link && callers.length === 1 ? argumentFor(link, text) : undefined;
  const outerHost = link && transport === "http" ? rewrite.reader.hostAt(link.call, rewrite.server.flow) : undefined;
  const outer = link && statementOf(link.call);
  if (
    given?.kind === "name" &&
    outer &&
    ownerOf(outer) === ownerOf(given) &&
    (transport === "http" ? outerHost?.headers : canLeave(rewrite, outer))
  ) {
    return { place: outer, message: `${rewrite.helper("parseRequest", outer)}(${given.name})`, host: outerHost };
  }
  throw untraced(
    origin,
    "There is no place between here and the dispatch from which an invalid request could be answered.",
  );
}

/** Whether a function's return ends the HTTP request. */
export function isOwnReply(rewrite: Rewrite, fn: Node, host: Host): boolean {
  return rewrite.server.flow.calls.to(fn).every(({ call }) => {
    const { parent, role } = outermost(call);
    const isReturned = parent?.kind === "return" || role === "body";
    const isChained = parent?.kind === "member" && /^(catch|finally)$/.test(parent.name ?? "");
    return isReturned
      ? ownerOf(call) === fn || isOwnReply(rewrite, ownerOf(call), host)
      : host.response !== undefined && (parent?.kind === "statement" || isChained);
  });
}

function loopAround(place: Node): Node | undefined {
  const around = enclosing(place, "loop", "function");
  return around?.kind === "loop" ? around : undefined;
}

function returnsResponses({ server }: Rewrite, fn: Node): boolean {
  const responses = responseValues(server);
  const values = resultsOf(fn).flatMap((result) => server.flow.valuesOf(result));
  return values.some((value) => responses.has(value) && !value.isOutside && value.origin.kind === "object");
}

function canLeave(rewrite: Rewrite, place: Node): boolean {
  const fn = ownerOf(place);
  if (loopAround(place) || returnsResponses(rewrite, fn) || resultsOf(fn).map(unwrap).some(isSerialisation))
    return true;
  const isUnused = (call: Node): boolean => {
    const { parent, role } = outermost(call);
    return (
      parent?.kind === "statement" ||
      parent?.kind === "member" ||
      role === "body" ||
      (role === "argument" && !resultsOf(fn).length)
    );
  };
  return fn.kind === "function" && rewrite.server.flow.calls.to(fn).every(({ call }) => isUnused(call));
}

function sendAndLeave(rewrite: Rewrite, place: Node, rejection: string): string[] {
  if (!loopAround(place) && returnsResponses(rewrite, ownerOf(place))) return [`return ${rejection};`];
  const text = loopAround(place) ? undefined : resultsOf(ownerOf(place)).map(unwrap).find(isSerialisation);
  if (text) return [`return ${textOf(child(text, "callee") ?? text)}(${rejection});`];
  return [...sendLikeTheServer(rewrite, place, rejection), loopAround(place) ? "continue;" : "return;"];
}

/** The calls that send a whole response, and whose other names mean the same at a place. */
function sendersVisibleAt(rewrite: Rewrite, place: Node): { call: Node; response: Node; isOwn: boolean }[] {
  const { server } = rewrite;
  const { flow } = server;
  const isResponse = (node: Node): boolean =>
    flow
      .valuesOf(node)
      .some((value) => !value.isOutside && value.keys.includes("id") && responseValues(server).has(value));
  const writesItsArgument = (call: Node, seen: readonly Node[] = []): boolean =>
    flow.calls.from(call).some(({ callee }) => {
      const isGiven = (node: Node): boolean => nodesIn(node).some((one) => parameterOf(one)?.parent === callee);
      return (
        !seen.includes(callee) &&
        childrenAs(callee, "parameter").length > 0 &&
        ownNodes(callee).some(
          (inner) =>
            inner.kind === "call" &&
            positionalArguments(inner).some(isGiven) &&
            (isSerialisation(inner) || writesItsArgument(inner, [...seen, callee])),
        )
      );
    });
  return [...server.live].flatMap((call) => {
    const isAlone =
      call.kind === "call" &&
      (["statement", "return"].includes(outermost(call).parent?.kind ?? "") || outermost(call).role === "body");
    if (!isAlone || isLog(call, flow) || isSerialisation(call) || rewrite.reader.hostAt(call, flow)) return [];
    const isOwn = flow.calls.from(call).length > 0;
    const carrier = isOwn
      ? writesItsArgument(call)
        ? call
        : undefined
      : /^(write|log|print|send|send_text)$/.test(calledName(call))
        ? nodesIn(call).find(isSerialisation)
        : undefined;
    const response = carrier && positionalArguments(carrier).find(isResponse);
    const rest = nodesIn(call, (node) => node !== response).filter(
      (node) => node !== response && (node.kind === "name" || node.kind === "self"),
    );
    return response && rest.every((node) => rewrite.isVisible(node, place)) ? [{ call, response, isOwn }] : [];
  });
}

/** Copies a statement with which the server sends a whole response, so that its stream, framing and lock are used. */
function sendLikeTheServer(rewrite: Rewrite, place: Node, rejection: string): string[] {
  const { server, editor, dialect } = rewrite;
  const { flow } = server;
  const candidates = sendersVisibleAt(rewrite, place);
  const chosen = candidates.find(({ isOwn }) => isOwn) ?? candidates[0];
  if (!chosen) {
    const { line, needs } = dialect.printJson(rejection, editor.styleAt(place).quote);
    const isPlainStdio =
      flow.nodes.some(({ name }) => name === "stdin") &&
      !flow.nodes.some(({ name, role }) => name === "stdout" && role === "target");
    if (!isPlainStdio) throw untraced(place, "No statement in reach of this place sends a response.");
    return [...(needs && !place.source.variables.some(({ name }) => name === needs) ? [`import ${needs}`] : []), line];
  }
  const { call, response } = chosen;
  const { text } = call.source;
  const isAwaited =
    outermost(call).operator === "await" &&
    /^async\b|\basync (def|function|\()/.test(textOf(ownerOf(place)).slice(0, 200));
  const sent =
    `${isAwaited ? "await " : ""}${text.slice(call.start, response.start)}${rejection}${text.slice(response.end, call.end)};`.replaceAll(
      /\n\s*/g,
      " ",
    );
  const statement = statementOf(call);
  const next = statement.parent?.children[statement.parent.children.indexOf(statement) + 1];
  const flush = child(next, "value");
  return flush && /^(flush|drain)$/.test(calledName(unwrap(flush))) ? [sent, `${textOf(flush)};`] : [sent];
}

/** Declares the methods that the server answers, if it answers all others with "method not found". */
function methodList(rewrite: Rewrite, place: Node): string[] {
  const { server, editor, dialect } = rewrite;
  const { flow, branches } = server;
  const fallback = new World(server, { method: "other/method", isModern: true, isPost: true }).reach(server.roots);
  const isOpen = [...fallback].some(
    (node) =>
      /^startsWith$/i.test(calledName(node)) &&
      !String(positionalArguments(node)[0]?.value).startsWith("notifications"),
  );
  const isTableOpen = branches.some(
    ({ site, handlers }) => handlers.length > 0 && site.parent?.children.some(({ kind }) => kind === "spread"),
  );
  const registersAtRunTime = branches.some(({ site }) =>
    flow.calls
      .from(site)
      .some(({ callee }) => flow.calls.to(callee).some(({ args }) => flow.modules.constantOf(args[0]) === undefined)),
  );
  const refusesOthers =
    [...fallback].some((node) => flow.modules.constantOf(node) === ERROR_CODES.methodNotFound) ||
    branches.some(({ handlers }) => handlers.length > 0);
  if (isOpen || isTableOpen || registersAtRunTime || !refusesOthers) return [];

  const name = "MCP_METHODS";
  const [module] = place.source.nodes;
  if (place.source.variables.some((variable) => variable.name === name)) return [];
  if (rewrite.declared.has(`${place.file} ${name}`)) return [name];
  rewrite.declared.add(`${place.file} ${name}`);
  const methods = new Set([
    DISCOVER,
    ...branches
      .map(({ method }) => method)
      .filter((method) => !isLegacyMethod(method) && !method.startsWith("notifications/")),
  ]);
  const items = [...methods].map((method) => editor.string(method, place));
  const list =
    items.join(", ").length + name.length < LINE_WIDTH - 20
      ? `[${items.join(", ")}]`
      : `[\n${items.map((item) => `\t${item},\n`).join("")}]`;
  const top = ancestorsOf(place).find(({ parent }) => parent === module) ?? place;
  const follows = place.source.text.slice(0, lineStartOf(top)).endsWith("\n\n\n") ? "\n\n" : "\n";
  editor.insertBefore(
    top,
    `${dialect.comment} A 2026-07-28 request for any other method is answered with 404.\n${dialect.declare(name, list)}${follows}`,
  );
  return [name];
}
