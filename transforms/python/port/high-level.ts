import { lostNoticesOf } from "../../../src/python/detect/notices.ts";
import { HIGH_LEVEL_SERVER } from "../../../src/python/frameworks/high-level.ts";
import { isStateless } from "../../../src/python/frameworks/stateless.ts";
import { HIGH_LEVEL } from "../../../src/python/model/sdk-facts.ts";
import type { Node } from "../../../src/python/program/node.ts";
import { argumentOf, argumentsOf, headOf, isAsync, parametersOf } from "../../../src/python/program/syntax.ts";
import type { StepContext } from "../step.ts";
import { isNormalUri } from "./fields.ts";
import { portHttpOptions } from "./http-options.ts";
import { noteAt } from "./note-at.ts";
import { mayRaise } from "./raising.ts";
import { optionsCallOf, registered } from "./registrations.ts";
import { keepResults } from "./results.ts";
import { constructorCalls, mayRaiseProtocolError } from "./servers.ts";
import { keepOnEventLoop } from "./threads.ts";

const { httpOptions, keptOptions } = HIGH_LEVEL_SERVER;

function portConstructor({ writer, unported }: StepContext, call: Node): void {
  const { keywords, positional, splats } = argumentsOf(call);
  // Clients may know a server with no name by the old default.
  if (positional.length + splats.length === 0) writer.setDefault(call, "name", writer.string(call, "FastMCP"));
  for (const [keyword, argument] of keywords) {
    if (httpOptions.has(keyword) || keptOptions?.has(keyword)) continue;
    // mcp 1 either ignored an option that it did not know, or failed on it.
    if (keyword !== "mount_path" && argument.descendants("call").length === 0) writer.removeItem(argument);
    else unported(argument, `MCPServer has no option \`${keyword}\`.`);
  }
}

function portHandlers(context: StepContext, role: "tool" | "resource" | "prompt", constructors: readonly Node[]): void {
  const { program, writer } = context;
  const found = registered(context, HIGH_LEVEL, role);
  const { handlers, isComplete } = found;
  const isBuilt = ({ registration }: { registration: Node }): boolean =>
    program.is(registration.field("function"), /\.from_function$/);
  const hasOthers = !isComplete || (role === "tool" && constructors.some((call) => argumentOf(call, "tools")));
  if (hasOthers || handlers.some(({ fn }) => mayRaise(program, fn))) writer.enable(`${role}-errors`);
  if (role === "tool" && mayRaiseProtocolError(context)) writer.enable("protocol-errors");
  if (role === "tool") keepResults(context, found);

  const own = handlers.filter((handler) => !isBuilt(handler));
  const members = role === "tool" ? ["tool", "add_tool"] : [role];
  const mayHideDefs = !isComplete && members.some((name) => program.attributesNamed(name).length > 0);
  if (mayHideDefs || !keepOnEventLoop(context, own)) writer.enable(`def-${role}s`);
  const built = handlers.filter((handler) => isBuilt(handler) && !isAsync(handler.fn));
  if (!keepOnEventLoop(context, built))
    noteAt(
      context,
      built.map(({ registration }) => registration),
      "A `def` handler that is registered through `from_function` now runs in a worker thread.",
    );
}

function portResourceUris({ program, model, writer, unported }: StepContext): void {
  const calls = model.calls(HIGH_LEVEL, "resource", "add_resource");
  const uriOf = (call: Node | undefined): unknown => call && program.constantOf(argumentOf(call, "uri", 0));
  if (!calls.every((call) => isNormalUri(uriOf(call)))) writer.enable("normal-uris");
  for (const handler of model.handlers.filter(({ server, role }) => server === HIGH_LEVEL && role === "resource")) {
    const uri = uriOf(optionsCallOf(handler));
    const parameters = parametersOf(handler.fn);
    if (typeof uri === "string" && !uri.includes("{")) {
      if (parameters.length > 0 && handler.registration.parent?.type === "decorator")
        unported(headOf(handler.fn), "In mcp 2 a resource with a fixed URI cannot take a context.");
    } else if (parameters.some(({ annotation }) => !/^(int|float|bool|Context\b.*)$/.test(annotation?.text ?? "")))
      writer.enable("templates");
  }
  const isTemplate = (member: Node): boolean => /^\([^)]*\{/.test(member.parent?.field("arguments")?.text ?? "");
  const isFollowed = (member: Node): boolean =>
    model.handlers.some(({ registration }) => registration.contains(member));
  if (
    model
      .nodes("attribute")
      .some((member) => member.text.endsWith(".resource") && isTemplate(member) && !isFollowed(member))
  )
    writer.enable("templates");
}

/** The `FastMCP` of mcp 1. */
export function portHighLevelServers(context: StepContext): void {
  const { program, model, writer } = context;
  const constructors = constructorCalls(program, HIGH_LEVEL);
  if (constructors.length === 0) return;
  for (const call of constructors) portConstructor(context, call);
  const hasSettings = portHttpOptions(context, constructors);
  for (const role of ["tool", "resource", "prompt"] as const) portHandlers(context, role, constructors);
  portResourceUris(context);

  // mcp 2 would hold a stream open for each client that listens, though nothing is ever sent on it.
  const mayBeStateless = model.entries.some(
    (entry) => entry.transport !== "stdio" && isStateless(context, entry) !== false,
  );
  if (!mayBeStateless || lostNoticesOf(context).length > 0) return;
  if (hasSettings) writer.enable("no-streams");
  else for (const { call } of model.servers) writer.setDefault(call, "subscriptions", "False");
}
