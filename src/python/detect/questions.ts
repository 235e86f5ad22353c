import type { Finding } from "../../core/finding.ts";
import { type Refusal, refuse } from "../../core/refusal.ts";
import { type Analysis, finding } from "../model/analysis.ts";
import { CONTEXT, SESSION, STANDALONE_CONTEXT } from "../model/sdk-facts.ts";
import { finalUsesOf, isBehindEraCheck } from "../model/uses.ts";
import type { Node } from "../program/node.ts";
import { accessOf, argumentsOf, classOf, decoratorsOf, functionOf, nameOf } from "../program/syntax.ts";
import { Effects } from "../proofs/repeatable.ts";

/** A request that the server sends to the client in the middle of its work. */
export interface Question {
  readonly call: Node;
  readonly feature: "elicitation" | "sampling" | "roots";
  /** A method of fastmcp's context, which does not go through to 2026-07-28 clients. */
  readonly isStandalone: boolean;
  /** Nothing calls the function that asks it. */
  readonly isUnused: boolean;
  readonly refusal: Refusal | undefined;
}

const CAN_ASK =
  /^(tool|prompt|resource|(on_)?(call_tool|get_prompt|read_resource)|tools\/call|prompts\/get|resources\/read)$/;
const PLAIN_SAMPLING = new Set(["messages", "system_prompt", "temperature", "max_tokens"]);

export function questionsOf(analysis: Analysis): Question[] {
  const { program, model } = analysis;
  const standalone = model.calls(STANDALONE_CONTEXT, "elicit", "sample", "sample_step", "list_roots");
  const calls = new Set([
    ...standalone,
    ...model.calls(CONTEXT, "elicit", "elicit_url"),
    ...model.calls(SESSION, "elicit", "elicit_form", "elicit_url", "create_message", "list_roots", "send_request"),
    ...model.callsOf(/^mcp_compat\.(elicit|sample)$|^mcp\.server\.elicitation\.elicit_\w+$/),
  ]);
  const effects = new Effects(program, calls);
  return [...calls]
    .filter((call) => !isBehindEraCheck(program, call))
    .map((call) => {
      const method = nameOf(call.field("function") ?? call) ?? "";
      const isStandalone = standalone.includes(call);
      const isUnused = isNeverRun(analysis, functionOf(call), new Set());
      return {
        call,
        feature: /^(sample|create_message)/.test(method)
          ? "sampling"
          : method === "list_roots"
            ? "roots"
            : "elicitation",
        isStandalone,
        isUnused,
        refusal:
          formObstacle(analysis, call, method, isStandalone) ??
          (isUnused ? undefined : replayObstacle(analysis, effects, call, new Set())),
      };
    });
}

function formObstacle(
  { program, model }: Analysis,
  call: Node,
  method: string,
  isStandalone: boolean,
): Refusal | undefined {
  const blocked = (detail: string): Refusal => refuse("unsafe-question", call, detail);
  const { keywords, positional, splats } = argumentsOf(call);
  if (/^(elicit_url|send_request|sample_step)$/.test(method)) return blocked(`\`${method}\` has no mechanical port.`);
  if (model.servers.length === 0) return blocked("The server is made in another package.");
  const ownRounds = model.servers.some((server) => argumentsOf(server.call).keywords.has("request_state_security"));
  if (ownRounds) return blocked("The server already carries its own state between rounds.");
  if (!isStandalone) return undefined;
  if (
    method === "elicit" &&
    (positional.length + keywords.size < 2 ||
      program.constantOf(positional[1] ?? keywords.get("response_type")?.field("value")) === null)
  ) {
    return blocked("fastmcp 4 needs a response type. Ask for a `bool`.");
  }
  if (method !== "sample") return undefined;
  const isPlain =
    splats.length === 0 && positional.length <= 1 && [...keywords.keys()].every((name) => PLAIN_SAMPLING.has(name));
  const readsText = finalUsesOf(program, call).every((use) => nameOf(accessOf(use) ?? call) === "text");
  return isPlain && readsText
    ? undefined
    : blocked("fastmcp 4 has no `ctx.sample`, and only a plain prompt whose `.text` is read is ported.");
}

/** Follows a question up through its callers to the handlers, all of which would run again. */
function replayObstacle(analysis: Analysis, effects: Effects, call: Node, seen: Set<Node>): Refusal | undefined {
  const { program, model } = analysis;
  const fn = functionOf(call);
  const blocked = (at: Node, detail: string): Refusal => refuse("unsafe-question", at, detail);
  if (!fn || call.parent?.type !== "await")
    return blocked(call, "This is not awaited where it is called, so it may run beside other work.");
  const effect = effects.around(call, fn);
  if (effect?.type === "except_clause")
    return blocked(effect, "This clause would catch the question itself. Catch `Exception` instead.");
  if (effect) return blocked(effect, "This may have an effect, and would run again when the answer comes.");
  if (seen.has(fn)) return undefined;
  seen.add(fn);

  const handlers = model.handlers.filter((handler) => handler.fn === fn);
  const callers = program.callersOf(fn).filter(({ file }) => !model.isTest(file));
  const foreign = decoratorsOf(fn).find((decorator) => {
    return !handlers.some(({ registration }) => registration === decorator) && !program.is(decorator, /^builtins\./);
  });
  if (foreign) return blocked(foreign, "This decorator would run again when the answer comes.");
  if (handlers.some(({ role }) => !CAN_ASK.test(role)) || handlers.length + callers.length === 0) {
    return blocked(call, "This is not asked from a tool, prompt or resource handler that could be followed.");
  }
  return callers.map((caller) => replayObstacle(analysis, effects, caller, seen)).find(Boolean);
}

/** Only a nested function is sure to have no caller that we cannot see. */
function isNeverRun(analysis: Analysis, fn: Node | undefined, seen: Set<Node>): boolean {
  const name = fn?.field("name");
  if (!fn || !name || !functionOf(fn) || classOf(fn) || decoratorsOf(fn).length > 0 || seen.has(fn)) return false;
  seen.add(fn);
  const references = analysis.program.bindingOf(name)?.references ?? [];
  return references.every((reference) => isNeverRun(analysis, functionOf(reference), seen));
}

export function detectQuestions(analysis: Analysis): Finding[] {
  const isServed = analysis.model.isWrappedIn("with_input_rounds");
  return questionsOf(analysis).flatMap(({ call, feature, isStandalone, isUnused, refusal }) => {
    const message = `A 2026-07-28 client cannot be sent this ${feature} request, so the call raises an error.`;
    const deprecated = finding("deprecated-feature", "warning", call, `The ${feature} feature is deprecated.`);
    const others = feature === "elicitation" ? [] : [deprecated];
    if (isUnused && !isStandalone) return [finding("server-request", "note", call, `${message} Nothing runs it.`)];
    return isServed && !isStandalone && !refusal
      ? others
      : [finding("server-request", "error", call, message, refusal), ...others];
  });
}
