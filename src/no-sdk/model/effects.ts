import { CHECKING_METHODS, READING_METHODS, WRITING_METHODS } from "../../spec/effects/data.ts";
import { effectIn } from "../../spec/effects/effect.ts";
import { ADDS_REQUEST_LOG } from "../../spec/effects/npm.ts";
import type { Flow } from "../code/flow.ts";
import { libraryNameOf, libraryNamesOf, rootValueOf } from "../code/library.ts";
import {
  ancestorsOf,
  calledName,
  child,
  contains,
  entriesOf,
  type Node,
  nodesIn,
  outermost,
  ownNodes,
  positionalArguments,
  receiverOf,
  textOf,
  unwrap,
} from "../code/tree.ts";
import type { Value } from "../code/values.ts";

/** What a call does that runs none of the project's functions. One that has none of these may do anything. */
export type Effect =
  | "pure"
  | "log"
  /** Sets a header of the reply. */
  | "header"
  | "reply"
  /** Passes the request to whatever serves it next. */
  | "hand-on"
  | "timer"
  /** Changes a list, a map or an object. */
  | "write";

const CLOCKS = /^(now|utcnow|time|monotonic|perf_counter|Date|getTime|toISOString|isoformat|timestamp)$/;
/** The methods of the response objects that servers are handed. */
const SETS_HEADER = /^(setHeader|send_header|header|set|append|type|vary|set_cookie)$/;
const SENDS =
  /^(writeHead|end|status|sendStatus|json|send|code|write|flush|drain|send_response|end_headers|send_error|body|text)$/;

export function effectOf(call: Node, flow: Flow): Effect | undefined {
  const callees = flow.valuesOf(child(call, "callee"));
  if (callees.some(({ origin, isOutside }) => !isOutside && origin.kind === "class")) return "pure";
  const named = libraryNamesOf(child(call, "callee"), flow).map((name) => effectOfNamed(name, call, flow));
  if (named.length > 0 && named.every((effect) => effect && effect === named[0])) return named[0];
  if (handsOn(call, callees, flow)) return "hand-on";
  const [name, receiver] = [calledName(call), receiverOf(call)];
  if (!receiver) return undefined;
  if (isResponse(receiver, flow)) {
    if (SETS_HEADER.test(name)) return "header";
    if (SENDS.test(name)) return "reply";
    if (name === "log_message" || (receiver.name === "log" && addsRequestLog(flow))) return "log";
  }
  if (!flow.valuesOf(receiver).every((value) => isData(value, flow)) || outermost(call).operator === "await")
    return undefined;
  if (WRITING_METHODS.has(name)) return "write";
  return READING_METHODS.has(name) || CHECKING_METHODS.has(name) ? "pure" : undefined;
}

function addsRequestLog({ modules }: Flow): boolean {
  const isLoaded = (node: Node): boolean => {
    const module =
      calledName(node) === "require" ? positionalArguments(node)[0]?.value : node.kind === "specifier" && node.value;
    return typeof module === "string" && ADDS_REQUEST_LOG.test(module);
  };
  return modules.sources.some(({ nodes }) => nodes.some(isLoaded));
}

function effectOfNamed(name: string, call: Node, flow: Flow): Effect | undefined {
  const { calls, replies, prints, appends, timers } = flow.modules.libraries;
  if (replies.test(name) || (name === "json.dump" && positionalArguments(call)[1]?.name === "stdout")) return "reply";
  if (appends.test(name)) return "log";
  if (timers.test(name)) return "timer";
  if (/^(assign|setattr)$/.test(calledName(call))) return "write";
  if (prints.test(name) && printsMessage(call, flow)) return "reply";
  const effect = effectIn(calls, name);
  return effect === "pure" || effect === "log" ? effect : undefined;
}

/** On stdio, `console.log(JSON.stringify(response))` is how a reply is sent. */
function printsMessage(call: Node, flow: Flow): boolean {
  const [text, other] = positionalArguments(call);
  const file = entriesOf(call).find(({ name }) => name === "file");
  const isJson = (node: Node): boolean =>
    isSerialisation(node) || flow.valuesOf(node).some(({ origin }) => isSerialisation(origin));
  return text !== undefined && !other && child(file, "value")?.name !== "stderr" && nodesIn(text).some(isJson);
}

function isHanded(value: Value): boolean {
  return value.isOutside && ["parameter", "member"].includes(rootValueOf(value).origin.kind);
}

/** `next()`, `call_next(request)`, `self.app(scope, receive, send)`: what it was handed is given what it was handed. */
function handsOn(call: Node, callees: readonly Value[], flow: Flow): boolean {
  const given = positionalArguments(call);
  const isWhole = (value: Value): boolean => isHanded(value) && !value.parent;
  const isPassed = (argument: Node | undefined): boolean => flow.valuesOf(argument).some(isWhole);
  const isAsgi = given.length === 3 && isPassed(given[0]) && isPassed(given[2]);
  const isInherited = textOf(call).startsWith("super()") && given.some(isPassed);
  return isAsgi || isInherited || (callees.length > 0 && callees.every(isWhole) && given.every(isPassed));
}

/** What the server was handed to answer through, or a reply that it builds. */
export function isResponse(expression: Node, flow: Flow): boolean {
  const node = unwrap(expression);
  const { replies } = flow.modules.libraries;
  const isBuilt = (value: Value): boolean => replies.test(libraryNameOf(value, flow)?.replace(/\(\).*/, "") ?? "");
  const holder = node.kind === "call" ? receiverOf(node) : undefined;
  return (
    node.kind === "self" ||
    (holder !== undefined && isResponse(holder, flow)) ||
    flow.valuesOf(node).some((value) => isHanded(value) || isBuilt(value))
  );
}

/** A library's object is data only if a call that the table knows made it. */
function isData(value: Value, flow: Flow): boolean {
  const name = libraryNameOf(value, flow);
  if (name === undefined) return true;
  const { calls, caller } = flow.modules.libraries;
  const maker = name.includes("()") ? name.slice(0, name.lastIndexOf("()")) : `${name}.get`;
  return caller.test(name) || effectIn(calls, maker) === "pure" || /stream\/consumers:|^sys\.stdin\b/.test(name);
}

/** A call that only writes to a log, directly or through the project's own wrapper. */
export function isLog(call: Node, flow: Flow, seen: ReadonlySet<Node> = new Set()): boolean {
  if (call.kind !== "call") return false;
  const callees = flow.calls.from(call).map(({ callee }) => callee);
  if (callees.length === 0) return effectOf(call, flow) === "log";
  const inner = new Set([...seen, ...callees]);
  const fresh = callees.filter((fn) => !seen.has(fn));
  return (
    fresh.flatMap(ownNodes).some((node) => isLog(node, flow, inner)) &&
    fresh.every((fn) => ownNodes(fn).every((node) => !hasEffect(node, fn, flow, inner)))
  );
}

export function isInLog(node: Node, flow: Flow): boolean {
  return ancestorsOf(node).some((above) => isLog(above, flow));
}

export function isSerialisation(node: Node): boolean {
  return /^(stringify|dumps?)$/.test(calledName(node));
}

export function readsClock(node: Node): boolean {
  return nodesIn(node).some((one) => CLOCKS.test(calledName(one)));
}

/** A call of a library or of the response that sends a part of the reply. */
export function isReplying(call: Node, flow: Flow): boolean {
  const effect = call.kind === "call" && flow.calls.from(call).length === 0 ? effectOf(call, flow) : undefined;
  return effect === "reply" || effect === "header" || effect === "hand-on";
}

/** By its name alone, so it may accuse and never acquit. */
export function isMutation(call: Node): boolean {
  return WRITING_METHODS.has(calledName(call)) || calledName(call) === "assign";
}

/** A call that may be left out, or made again, with no effect on anything else. */
export function isPure(call: Node, flow: Flow, seen: ReadonlySet<Node> = new Set()): boolean {
  const links = flow.calls.from(call);
  if (links.length === 0) return effectOf(call, flow) === "pure";
  const inner = new Set([...seen, ...links.map(({ callee }) => callee)]);
  return links.every(
    ({ callee }) => seen.has(callee) || ownNodes(callee).every((node) => !hasEffect(node, callee, flow, inner)),
  );
}

/** Whether a write to `target` is seen outside the run of `fn` that makes it. */
export function escapes(target: Node | undefined, fn: Node): boolean {
  const base = baseOf(target);
  if (base?.kind === "self") return fn.name !== "constructor";
  if (base && ["pattern", "array", "object"].includes(base.kind))
    return nodesIn(base).some((part) => ["name", "member"].includes(part.kind) && escapes(part, fn));
  const isLocal = base?.variable !== undefined && contains(fn, base.variable.scope);
  return !isLocal || (base !== target && base.variable.definitions[0]?.parent?.kind === "parameter");
}

function hasEffect(node: Node, fn: Node, flow: Flow, seen: ReadonlySet<Node>): boolean {
  if (node.kind === "throw" || node.operator === "assert") return true;
  if (node.kind === "assign") return escapes(child(node, "target"), fn);
  if (node.kind !== "call") return node.kind === "delete";
  if (flow.calls.from(node).length > 0) return !isPure(node, flow, seen);
  const effect = effectOf(node, flow);
  return effect === "write" ? escapes(child(node, "callee"), fn) : effect !== "pure" && effect !== "log";
}

/** `a` in `a.b[c].d`. */
export function baseOf(node: Node | undefined): Node | undefined {
  const object = node && child(unwrap(node), "object");
  return object ? baseOf(object) : node && unwrap(node);
}

/** How a finding or refusal names a piece of the user's code. */
export function quote(node: Node): string {
  const text = textOf(node).replaceAll(/\s+/g, " ");
  return `\`${text.length > 60 ? `${text.slice(0, 57)}...` : text}\``;
}
