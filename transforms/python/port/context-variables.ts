import { HIGH_LEVEL } from "../../../src/python/model/sdk-facts.ts";
import { takesRequest } from "../../../src/python/model/uses.ts";
import type { Node } from "../../../src/python/program/node.ts";
import { argumentOf, functionOf, nameOf, stringOf } from "../../../src/python/program/syntax.ts";
import { lifespansOf } from "../../../src/python/proofs/lifespan.ts";
import type { StepContext } from "../step.ts";

const OPENS_STREAMS = /^mcp\.stdio_server$|SseServerTransport\(\)\.connect_sse$/;
/** What a request that opens an HTTP+SSE stream has, and the messages that follow it lack. */
const OF_OPENING = /^(query_params|query_string|path_params|GET|\/sse\/?)$/;

/** mcp 1 ran handlers with the context variables of `server.run`. mcp 2 takes those of whoever delivered the message. */
export function keepContextVariables(context: StepContext): void {
  const { program, model, sdks, writer, doubted } = context;
  const setters = model
    .nodes("call")
    .filter((call) => program.is(call.field("function"), "contextvars.ContextVar().set"));
  if (!sdks.mcp.needsPort || setters.length === 0) return;
  const settersIn = (functions: Iterable<Node>): Node[] => {
    const reached = program.reachableFrom(functions);
    return setters.filter((call) => reached.has(functionOf(call) ?? call));
  };
  const middleware = model
    .nodes("function_definition")
    .filter((fn) => takesRequest(fn) && model.handlersOf(fn.field("body") ?? fn).length === 0);
  const inLifespans = settersIn(model.servers.flatMap((server) => lifespansOf(context, server)));

  for (const run of runsByHand(context)) {
    const own = setters.filter((call) => functionOf(call) === functionOf(run));
    const around = [...own, ...settersIn([...middleware, functionOf(run) ?? run]), ...inLifespans];
    const stream = argumentOf(run, "read_stream", 0);
    if (around.length === 0) continue;
    if (stream) writer.wrap(stream, `${writer.helper(run, { part: "streams", name: "InOwnContext" })}(`, ")");
    else doubted(run, "Pass the two streams one by one, so that handlers can keep their context variables.");
  }

  const bySdk = model.entries.filter(({ call }) => !program.is(call.field("function"), /Transport$|stdio_server$/));
  if (bySdk.some(({ call }) => program.is(call.field("function")?.field("object"), HIGH_LEVEL)))
    for (const call of inLifespans) doubted(call, "In mcp 2 handlers do not see a context variable of the lifespan.");
  if (!bySdk.some(({ transport }) => transport === "sse" || transport === "unknown")) return;
  const readsOpening = (fn: Node): boolean =>
    [...program.reachableFrom([fn])]
      .flatMap((reached) => reached.descendants("attribute", "string"))
      .some((node) => OF_OPENING.test(stringOf(node) ?? nameOf(node) ?? ""));
  for (const call of settersIn(middleware.filter(readsOpening)))
    doubted(call, "Over HTTP+SSE, handlers now see what is set for their message, and not for the stream's GET.");
}

/** Each `server.run(read, write, ...)` on streams that the project opens itself. */
function runsByHand({ program, model }: StepContext): Node[] {
  const opensStreams = (statement: Node): boolean =>
    statement.children[0]?.descendants("call").some((call) => program.is(call.field("function"), OPENS_STREAMS)) ??
    false;
  const inside = model
    .nodes("with_statement")
    .filter(opensStreams)
    .flatMap((statement) => statement.field("body")?.descendants("call") ?? []);
  return inside.filter((call) => call.parent?.type === "await" && nameOf(call.field("function") ?? call) === "run");
}
