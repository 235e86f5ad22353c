import { ERROR_CODES } from "../../src/spec/revision.ts";
import { argumentFor } from "../../src/no-sdk/code/calls.ts";
import {
  alternativesOf,
  ancestorsOf,
  child,
  childrenAs,
  contains,
  type Node,
  ownerOf,
  parameterOf,
  positionalArguments,
  textOf,
  unwrap,
} from "../../src/no-sdk/code/tree.ts";
import { draftSpellings, missingResourceCodes } from "../../src/no-sdk/server/conformance.ts";
import { isSerialisation } from "../../src/no-sdk/model/effects.ts";
import { FEATURE_METHODS } from "../../src/no-sdk/model/methods.ts";
import { findReplies, type Reply } from "../../src/no-sdk/server/replies.ts";
import { World } from "../../src/no-sdk/model/world.ts";
import { clientCode } from "./client.ts";
import { serverInfoArgument } from "./identity.ts";
import { type Rewrite, untraced } from "./rewrite.ts";

const RESULT_KEYS: ReadonlySet<unknown> = new Set(["resources", "contents", "prompts", "messages"]);

/** Sends each result through the helper that adds `resultType` and the cache fields for a modern client. */
export function completeResults(rewrite: Rewrite): void {
  const { server, editor } = rewrite;
  const replies = findReplies(server);
  for (const { method, label } of server.branches) {
    const live = server.modern.get(method);
    const isAnswered = replies.some(({ result }) => live?.has(result));
    // A server with no resources or prompts may have a branch that only says so.
    const buildsResult =
      method.startsWith("tools/") ||
      [...(live ?? [])].some(({ kind, name }) => kind === "entry" && RESULT_KEYS.has(name));
    if (FEATURE_METHODS.has(method) && buildsResult && !isAnswered)
      throw untraced(label, `The response to \`${method}\` is not built in sight of this branch.`);
  }
  const calls =
    replies.length > 1 || !rewrite.messageAtHand(replies[0]?.result ?? (server.roots[0] as Node))
      ? callsThatReturnAll(rewrite, replies)
      : [];
  for (const call of calls)
    editor.wrap(
      call,
      `${rewrite.helper("completeResponse", call)}(${rewrite.messageAt(call)}, `,
      `${serverInfoArgument(rewrite, call)})`,
    );
  if (calls.length > 0) return;

  for (const result of new Set(replies.flatMap(({ result }) => placesFor(rewrite, result)))) {
    const isModel = server.flow.valuesOf(result).some(({ origin, isOutside }) => !isOutside && origin.kind === "class");
    if (isModel && rewrite.dialect.isIndented)
      throw untraced(result, "This result is an object of a class, which has no place for the new fields.");
    const isShorthand = result.parent?.kind === "entry" && result.parent.start === result.start;
    editor.wrap(
      result,
      `${isShorthand ? "result: " : ""}${rewrite.helper("completeResult", result)}(${rewrite.messageAt(result)}, `,
      `${serverInfoArgument(rewrite, result)})`,
    );
  }
}

/** For each entry point, one call that returns every response, such as `handle(message)`. Empty unless all have one. */
function callsThatReturnAll(rewrite: Rewrite, replies: readonly Reply[]): Node[] {
  const { server } = rewrite;
  const { flow, live } = server;
  const wanted = replies.flatMap(({ responses }) => responses);
  if (wanted.some(({ origin }) => origin.kind !== "object")) return [];
  const branches = server.branches
    .filter(({ method }) => FEATURE_METHODS.has(method))
    .flatMap(({ subjects }) => subjects);
  const unknown = new World(server, {});
  const returnsAll = (fn: Node): boolean => {
    const inside = unknown.reach([fn]);
    const sendsItself = [...inside].some(
      (node) =>
        isSerialisation(node) && flow.valuesOf(positionalArguments(node)[0]).some((value) => wanted.includes(value)),
    );
    return (
      !sendsItself &&
      branches.every((subject) => inside.has(subject) || !live.has(subject)) &&
      replies.every(({ result }) => inside.has(result))
    );
  };
  const dispatchers = new Set(branches.map(ownerOf));
  for (const fn of dispatchers) {
    const links = flow.calls.to(fn);
    for (const { call } of links) if (ownerOf(call).kind === "function") dispatchers.add(ownerOf(call));
    if (links.length === 0 || !returnsAll(fn)) continue;
    const isAsync = /^[^({]*\basync\b/.test(textOf(fn).replace(/^(\s*@.*\n)+/, ""));
    const calls = links.map(
      ({ call }) => ancestorsOf(call).findLast((node) => node.operator === "await" && unwrap(node) === call) ?? call,
    );
    const fits = links.every(({ call, isDirect }, index) => {
      const values = flow.valuesOf(call);
      const isPlain =
        wanted.every((value) => values.includes(value)) && values.every(({ origin }) => origin.kind === "object");
      return (
        isDirect &&
        isPlain &&
        (!isAsync || calls[index] !== call) &&
        !contains(fn, call) &&
        rewrite.messageAtHand(call) !== undefined
      );
    });
    if (fits) return calls.filter((call) => live.has(call));
  }
  return [];
}

/** The result itself, or the arguments behind it if it is only a parameter of something like `reply(id, result)`. */
function placesFor(rewrite: Rewrite, result: Node, seen: readonly Node[] = []): Node[] {
  const { flow, live, roots } = rewrite.server;
  const parameter = parameterOf(alternativesOf(result)[0] ?? result);
  const fn = parameter?.parent;
  const links = fn ? flow.calls.to(fn) : [];
  if (
    !parameter ||
    !fn ||
    seen.includes(fn) ||
    links.length === 0 ||
    links.some(({ isDirect }) => !isDirect) ||
    rewrite.messageAtHand(result)
  )
    return [result];
  const reached = new World(rewrite.server, {}).reach(roots);
  return links.flatMap((link) => {
    const argument = argumentFor(link, parameter);
    if (!argument || argument.kind === "literal") return [];
    const isInUse =
      ownerOf(link.call).name === undefined ||
      flow.nodes.some(
        ({ name, role }) =>
          name === ownerOf(link.call).name && role !== "target" && role !== "member" && role !== "statement",
      );
    if (!reached.has(link.call) && isInUse)
      throw untraced(link.call, "This sends a result apart from the request that asked for it.");
    return live.has(link.call) ? placesFor(rewrite, argument, [...seen, fn]) : [];
  });
}

/** -32002 becomes -32602 for modern clients, and the release candidate's spellings become the final ones. */
export function respell(rewrite: Rewrite): void {
  const { server, editor, dialect } = rewrite;
  for (const code of missingResourceCodes(server)) {
    const choice = dialect.conditional(rewrite.isModern(code), String(ERROR_CODES.invalidParams), textOf(code));
    const isShorthand = code.parent?.kind === "entry" && code.parent.start === code.start;
    editor.replace(
      code,
      isShorthand
        ? `${code.name}: ${choice}`
        : code.role === "argument" || code.role === "value"
          ? choice
          : `(${choice})`,
    );
  }
  for (const { node, means } of draftSpellings(server)) {
    if (typeof means === "number") editor.replace(node, String(means));
    else if (means === "serverInfo") editor.wrap(node, `${rewrite.helper("discoverResult", node)}(`, ")");
    else if (means !== "protocolVersion") editor.replace(node, clientCode(rewrite, means, node));
    else {
      const key = editor.string("io.modelcontextprotocol/protocolVersion", node);
      const spelt = child(node, "key") ?? childrenAs(node, "argument")[0];
      const object = child(node, "object");
      if (spelt) editor.replace(spelt, key);
      else if (object)
        editor.replace(
          { ...node, start: object.end },
          `${textOf(node).endsWith("?.protocolVersion") ? "?." : ""}[${key}]`,
        );
    }
  }
}
