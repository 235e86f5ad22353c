import type { Finding, RuleId } from "../../core/finding.ts";
import { doubt, type ReasonId } from "../../core/refusal.ts";
import { type Analysis, finding } from "../model/analysis.ts";
import type { Entries } from "../model/entries.ts";
import { argumentsOf, bare, callOf, type Node, quoted, valueGivenTo } from "../program/syntax.ts";
import { effectsOfHandshakeTest } from "../proofs/handshake-branch.ts";
import { effectsOfHook } from "../proofs/only-logs.ts";
import { HANDSHAKE, SUBSCRIPTION, testsFor } from "./message-tests.ts";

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
  const notified = analysis.calls(/^mcp-go\/server\.MCPServer\.AddNotificationHandler$/).flatMap((call) => {
    const [method, hook] = argumentsOf(call);
    const name = analysis.program.constantOf(method);
    return hook && (name === undefined || HANDSHAKE.method.test(name) || name.startsWith("notifications/roots"))
      ? [judged(analysis, HANDSHAKE, call, effectsOfHook(analysis, hook))]
      : [];
  });
  const branches = [HANDSHAKE, SUBSCRIPTION].flatMap((message) =>
    testsFor(analysis, message).map((test) => judged(analysis, message, test, effectsOfHandshakeTest(analysis, test))),
  );
  return [...hooks, ...notified, ...branches];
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
