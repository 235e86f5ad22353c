import { lostNoticesOf } from "../../../src/python/detect/notices.ts";
import { INNER_DECORATORS } from "../../../src/python/frameworks/high-level.ts";
import { tableEntryOf } from "../../../src/python/model/handler-table.ts";
import { membersOf } from "../../../src/python/model/model.ts";
import { HIGH_LEVEL, INNER, LOW_LEVEL } from "../../../src/python/model/sdk-facts.ts";
import type { Node } from "../../../src/python/program/node.ts";
import { argumentOf, callOf, nameOf } from "../../../src/python/program/syntax.ts";
import type { StepContext } from "../step.ts";
import { registered } from "./registrations.ts";
import { constructorCalls } from "./servers.ts";

/** By decorator, the kind of the outer server's own handlers whose requests it takes over. */
const TAKES_OVER: Readonly<Record<string, string>> = {
  call_tool: "tool",
  get_prompt: "prompt",
  read_resource: "resource",
};

/** What stands in the way of a handler for the requests that this decorator serves. */
function obstacleAt(context: StepContext, name: string): string | undefined {
  const { program, model } = context;
  if (constructorCalls(program, HIGH_LEVEL).length === 0) return "The server is made in another package.";
  if (constructorCalls(program, LOW_LEVEL).length > 0 || lostNoticesOf(context).length > 0)
    return `\`${name}\` is not brought back beside a low-level server or a change notice.`;
  const role = TAKES_OVER[name];
  const own = role ? registered(context, HIGH_LEVEL, role) : undefined;
  const isGivenTools = role === "tool" && model.servers.some(({ call }) => argumentOf(call, "tools"));
  if (own && (own.handlers.length > 0 || !own.isComplete || isGivenTools))
    return `This stands before the server's own ${role}s, which mcp 2 would call without their request's context.`;
  return undefined;
}

function decoratorObstacle(context: StepContext, member: Node, name: string): string | undefined {
  if (!callOf(member)) return `\`${name}\` is brought back only as a decorator.`;
  if (name === "call_tool" && context.model.calls(INNER, "list_tools").length === 0)
    return "The schemas that this checks against are known only through `list_tools` on the same object.";
  return obstacleAt(context, name);
}

/** `@mcp._mcp_server.list_tools()`: the low-level server inside a `FastMCP` gets the helper code's decorators. */
export function portInnerHandlers(context: StepContext): void {
  const { program, model, writer, unported } = context;
  for (const member of membersOf(program, INNER, [...INNER_DECORATORS])) {
    const name = nameOf(member) ?? "";
    const obstacle = decoratorObstacle(context, member, name);
    if (obstacle) unported(member, obstacle);
    else writer.enable(name, "decorators", "inner-decorators", "any-results", "pages");
  }
  for (const member of membersOf(program, INNER, ["request_handlers"])) {
    const entry = tableEntryOf(program, member);
    const obstacle = entry && obstacleAt(context, entry.decorator);
    if (obstacle) unported(member, obstacle);
    else if (entry) writer.enable("inner-decorators");
  }
  const asksByUrl = program.modules.some(({ text }) => text.includes("UrlElicitationRequiredError"));
  if (asksByUrl && model.calls(INNER, "call_tool").length > 0) writer.enable("url-questions");
}
