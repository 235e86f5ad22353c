import type { Finding, RuleId } from "../../core/finding.ts";
import { doubt, type ReasonId } from "../../core/refusal.ts";
import { type Analysis, finding } from "../model/analysis.ts";
import type { Entries } from "../model/entries.ts";
import {
  argumentsOf,
  bare,
  callAround,
  callOf,
  FUNCTIONS,
  type Node,
  parametersOf,
  quoted,
  valueGivenTo,
} from "../program/syntax.ts";
import { effectsOfHandshakeTest } from "../proofs/handshake-branch.ts";
import { effectsOfHook } from "../proofs/only-logs.ts";
import { comparedWith } from "../proofs/uses.ts";

interface HookKind {
  readonly name: RegExp;
  readonly rule: RuleId;
  readonly reason: ReasonId;
  readonly runsOnStdio?: boolean;
}

const HOOKS: readonly HookKind[] = [
  {
    name: /^(mcp-go\/server\.Hooks|\?)\.(Add|On)(Before|After)Initialize$|^go-sdk\/mcp\.ServerOptions\.(Initialized|RootsListChanged)Handler$/,
    rule: "initialize-handler",
    reason: "handshake-hook",
  },
  {
    name: /^(mcp-go\/server\.Hooks|\?)\.(Add)?On(Unr|R)egisterSession$/,
    rule: "initialize-handler",
    reason: "handshake-hook",
    runsOnStdio: true,
  },
  {
    name: /^mcp-go\/server\.Hooks\.(Add|On)(Before|After)(Uns|S)ubscribe$/,
    rule: "removed-method",
    reason: "subscription-handler",
  },
];

const HANDSHAKE = /^(initialize|notifications\/initialized)$/;
const HANDSHAKE_NAME = /^mcp-go\/mcp\.Method(Notification)?Initialized?$/;
const HANDSHAKE_TYPE = /^(mcp-go|go-sdk)\/mcp\.Initialized?(Request|Params|Result)$/;
const CARRIES_METHOD = /^(mcp-go\/mcp\.(MCPMethod|JSONRPC\w+)|go-sdk\/(mcp\.Request|jsonrpc\.\w+)|net\/http\.Request)$/;

/** Code that only the handshake, or another message of 2025, sets off. */
export function hookFindings(analysis: Analysis, entries: Entries): Finding[] {
  const hooks = HOOKS.flatMap((kind) =>
    analysis
      .uses(kind.name)
      .filter(({ file }) => !kind.runsOnStdio || entries.mayServeHttp(file))
      .flatMap((use) =>
        hooksGivenTo(analysis, use, kind).map((hook) => judged(analysis, kind, use, effectsOfHook(analysis, hook))),
      ),
  );
  const handshake = { rule: "initialize-handler", reason: "handshake-hook" } as const;
  const notified = analysis.calls(/^mcp-go\/server\.MCPServer\.AddNotificationHandler$/).flatMap((call) => {
    const [method, hook] = argumentsOf(call);
    const name = analysis.program.constantOf(method);
    return hook && (name === undefined || HANDSHAKE.test(name) || name.startsWith("notifications/roots"))
      ? [judged(analysis, handshake, call, effectsOfHook(analysis, hook))]
      : [];
  });
  return [
    ...hooks,
    ...notified,
    ...handshakeTests(analysis).map((test) =>
      judged(analysis, handshake, test, effectsOfHandshakeTest(analysis, test)),
    ),
  ];
}

function judged(
  analysis: Analysis,
  { rule, reason }: Pick<HookKind, "rule" | "reason">,
  at: Node,
  effects: readonly Node[],
): Finding {
  const message = "This does not run for 2026-07-28 clients.";
  const refusal = effects
    .map((effect) => doubt(reason, effect, `They would miss ${quoted(effect)}.`))
    .find((one) => !analysis.isAccepted(one));
  if (refusal) return { ...finding(rule, "error", at, message), refusal };
  return finding(rule, "note", at, effects.length > 0 ? message : `${message} It only logs.`);
}

/** Hooks that are copied from another list of the same kind are judged where they were put into that. */
function hooksGivenTo({ types }: Analysis, use: Node, { name }: HookKind): Node[] {
  const items = (value: Node): Node[] => {
    if (value.type === "variadic_argument") return value.children.flatMap(items);
    if (types.nameOf(value.field("function")) === "builtin.append") return argumentsOf(value).flatMap(items);
    if (value.type === "nil" || (value.type === "selector_expression" && name.test(types.nameOf(value)))) return [];
    return value.type === "composite_literal" ? (value.field("body")?.children.map(bare) ?? []) : [value];
  };
  const [call, value] = [callOf(use), valueGivenTo(use)];
  if (call) return argumentsOf(call);
  return value ? items(value) : /\.Add\w+$/.test(use.text) ? [use] : [];
}

/** The places where a server asks whether a message is the handshake. */
function handshakeTests(analysis: Analysis): Node[] {
  const { program, types, flow } = analysis;
  const seesMessages = (owner: Node): boolean =>
    parametersOf(owner).some(({ type }) => CARRIES_METHOD.test(types.nameOf(type)));
  const inputs = analysis
    .nodes(/^func(_literal|tion_declaration)$|^method_declaration$/)
    .filter(seesMessages)
    .flatMap((owner) => parametersOf(owner).flatMap(({ name }) => name ?? []));
  const isInMiddleware = (node: Node | undefined): boolean => {
    const owner = node?.ancestor(...FUNCTIONS);
    return owner !== undefined && (seesMessages(owner) || isInMiddleware(owner));
  };
  const isTest = (name: Node): boolean => {
    const others = comparedWith(name);
    if (others.length > 0)
      return (
        isInMiddleware(name) ||
        others.some((other) => flow.among(inputs, other).length > 0 || /method$/i.test(other.text))
      );
    const call = callAround(name);
    if (call) return isInMiddleware(name) && /^(strings|bytes|slices)\./.test(types.nameOf(call.field("function")));
    if (name.parent?.type === "type_conversion_expression") return isInMiddleware(name);
    // A list of methods, such as those that need no token. `Method: "initialize"` is a client's.
    const isListed = name.parent?.type === "literal_element" && name.parent.role !== "value";
    return (
      isListed && [...program.importsOf(name.file).values()].some((path) => /mcp-go|go-sdk|^net\/http$/.test(path))
    );
  };
  const names = analysis.nodes(/string_literal$|^identifier$|^selector_expression$/).filter((node) => {
    if (node.role === "name") return false;
    const text = program.constantOf(node) ?? "";
    return (
      HANDSHAKE.test(text) ||
      /^(\\?"method\\?": ?)?\\?"initialize\\?"$/.test(text) ||
      HANDSHAKE_NAME.test(types.nameOf(node))
    );
  });
  const converted = (name: Node): Node => {
    const call = callAround(name);
    return call && /^(builtin\.string|mcp-go\/mcp\.MCPMethod)$/.test(types.nameOf(call.field("function")))
      ? call
      : name;
  };
  const assertions = analysis.uses(HANDSHAKE_TYPE).flatMap((type) => {
    const whole = type.parent?.type === "pointer_type" ? type.parent : type;
    return whole.role === "type" && /^type_(case|assertion_expression)$/.test(whole.parent?.type ?? "") ? [whole] : [];
  });
  return [...names.map(converted).filter(isTest), ...assertions];
}
