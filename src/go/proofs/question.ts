import { type Proof, proved } from "../../analysis/proof.ts";
import { type Refusal, refuse } from "../../core/refusal.ts";
import type { Analysis } from "../model/analysis.ts";
import {
  argumentsOf,
  functionAround,
  type Node,
  operatorOf,
  parametersOf,
  quoted,
  sidesOf,
  statementAround,
} from "../program/syntax.ts";
import { effectsIn } from "./only-logs.ts";

export const QUESTION =
  /^(mcp-go\/server\.(MCPServer|ClientSession)|\?)\.(Request(Elicitation|URLElicitation|Sampling|Roots)|ListRoots)$|^(go-sdk\/mcp\.ServerSession|\?)\.(Elicit|CreateMessage(WithTools)?|ListRoots)$/;

const PORTED = /^(mcp-go\/server\.MCPServer\.RequestElicitation|go-sdk\/mcp\.ServerSession\.Elicit)$/;

const WRAPPED = /^(mcp-go\/server\.ToolHandlerFunc|go-sdk\/mcp\.MethodHandler)$/;

/** A tool can return this question, and run again from the top with the answer. */
export type Askable = Proof<
  "askable",
  { readonly call: Node; readonly statement: Node; readonly handler: Node; readonly request: Node }
>;

export function proveAskable(analysis: Analysis, question: Node): Askable | Refusal {
  const { types, flow } = analysis;
  const no = (at: Node, detail: string): Refusal => refuse("unsafe-question", at, detail);
  const [call, statement, handler] = [question.parent, statementAround(question), functionAround(question)];
  if (!call || !statement || !handler || !PORTED.test(types.nameOf(question)))
    return no(question, "Only a form that a tool shows is ported.");

  const { name: request, type } = parametersOf(handler)[1] ?? {};
  const isTool =
    types.nameOf(type).endsWith(".CallToolRequest") &&
    types.nameOf(parametersOf(handler, "result")[0]?.type).endsWith(".CallToolResult");
  if (!request || !isTool) return no(question, "It is not asked in a tool's handler itself.");
  const [caller] = flow.callsTo(handler);
  if (caller) return no(caller, "This calls the handler, and would take its question for its result.");
  const { targets, values } = sidesOf(statement);
  if (statement.type !== "short_var_declaration" || targets.length !== 2 || values[0] !== call)
    return no(question, "It is not asked in a statement such as `answer, err := ...`.");
  const loop = question.ancestor("for_statement");
  const other = analysis.uses(QUESTION).find((each) => each !== question && handler.contains(each));
  if (other || (loop && handler.contains(loop))) return no(other ?? question, "The tool may ask more than once.");

  const earlier = handler
    .descendants()
    .filter((node) => node.end <= statement.start && node.parent?.contains(statement));
  const isOwn = (node: Node): boolean =>
    node.type === "identifier" && analysis.program.declarationsOf(node).some((name) => handler.contains(name));
  const [effect] = effectsIn(analysis, [...earlier, ...question.children, ...argumentsOf(call)], isOwn);
  const twice = effect ?? writeOfMiddleware(analysis);
  return twice ? no(twice, `${quoted(twice)} would run twice.`) : proved({ call, statement, handler, request });
}

/** Middleware sees both rounds of a call. Its checks may run again, but what it counts would be counted twice. */
function writeOfMiddleware(analysis: Analysis): Node | undefined {
  const { types } = analysis;
  const middleware = analysis
    .nodes(/^func(_literal|tion_declaration)$|^method_declaration$/)
    .filter((owner) => WRAPPED.test(types.nameOf(parametersOf(owner)[0]?.type)));
  return effectsIn(
    analysis,
    middleware.flatMap((owner) => owner.field("body")?.descendants("func_literal") ?? []),
  ).find((effect) => isCount(effect) || /^sync\/atomic\..*Add\w*$/.test(types.nameOf(effect.field("function"))));
}

const isCount = (node: Node): boolean =>
  /^(inc|dec)_statement$/.test(node.type) || (node.type === "assignment_statement" && operatorOf(node) !== "=");
