import type { RuleId } from "../../core/finding.ts";
import type { ReasonId } from "../../core/refusal.ts";
import type { Analysis } from "../model/analysis.ts";
import { callAround, FUNCTIONS, type Node, parametersOf } from "../program/syntax.ts";
import { isOwnConstant } from "../proofs/own-constant.ts";
import { comparedWith } from "../proofs/uses.ts";

/** A message that only 2025 clients send, and the ways in which code names it. */
export interface OldMessage {
  readonly rule: RuleId;
  readonly reason: ReasonId;
  readonly method: RegExp;
  readonly constant: RegExp;
  readonly type: RegExp;
}

export const HANDSHAKE: OldMessage = {
  rule: "initialize-handler",
  reason: "handshake-hook",
  method: /^(initialize|notifications\/initialized)$/,
  constant: /^mcp-go\/mcp\.Method(Notification)?Initialized?$/,
  type: /^(mcp-go|go-sdk)\/mcp\.Initialized?(Request|Params|Result)$/,
};

export const SUBSCRIPTION: OldMessage = {
  rule: "removed-method",
  reason: "subscription-handler",
  method: /^resources\/subscribe$/,
  constant: /^mcp-go\/mcp\.MethodResourcesSubscribe$/,
  type: /^(mcp-go|go-sdk)\/mcp\.Subscribe(Request|Params)$/,
};

const CARRIES_METHOD = /^(mcp-go\/mcp\.(MCPMethod|JSONRPC\w+)|go-sdk\/(mcp\.Request|jsonrpc\.\w+)|net\/http\.Request)$/;
/** A piece of JSON, as in a search of the body. */
const QUOTED_METHOD = /^(?:\\?"method\\?": ?)?\\?"([\w/]+)\\?"$/;

/** The places where a server asks whether a message is this one. */
export function testsFor(analysis: Analysis, message: OldMessage): Node[] {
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
    // As where a client of a language server looks at what it is about to send.
    if (others.length > 0 && [name, ...others].every((side) => isOwnConstant(analysis, side))) return false;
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
    return message.method.test(QUOTED_METHOD.exec(text)?.[1] ?? text) || message.constant.test(types.nameOf(node));
  });
  const variables = names
    .flatMap((name) => flow.holdersOf(name))
    .filter((holder) => /^(identifier|selector_expression)$/.test(holder.type))
    // Beside a constant it is the constant that names the message.
    .filter((holder) => comparedWith(holder).some((other) => program.constantOf(other) === undefined));
  const converted = (name: Node): Node => {
    const call = callAround(name);
    return call && /^(builtin\.string|mcp-go\/mcp\.MCPMethod)$/.test(types.nameOf(call.field("function")))
      ? call
      : name;
  };
  const assertions = analysis.uses(message.type).flatMap((type) => {
    const whole = type.parent?.type === "pointer_type" ? type.parent : type;
    return whole.role === "type" && /^type_(case|assertion_expression)$/.test(whole.parent?.type ?? "") ? [whole] : [];
  });
  return [...[...new Set([...names, ...variables])].map(converted).filter(isTest), ...assertions];
}
