import { TABLE_REQUESTS, tableEntryOf } from "../../../src/python/model/handler-table.ts";
import { INNER, LOW_LEVEL } from "../../../src/python/model/sdk-facts.ts";
import { chainsOf, sdkImportsOf } from "../../../src/python/model/spelling.ts";
import type { Node } from "../../../src/python/program/node.ts";
import { argumentOf, argumentsOf, callOf, nameOf } from "../../../src/python/program/syntax.ts";
import type { StepContext } from "../step.ts";
import { constructorCalls } from "./servers.ts";

const SERVER_RESULT = /^mcp\.(types\.)?ServerResult$/;

/** `server.request_handlers[Type] = fn` becomes `server.set_handler(Type, fn)`. */
export function portHandlerTable(context: StepContext): void {
  const { program, writer, unported } = context;
  const entries = program.attributesNamed("request_handlers").flatMap((member) => tableEntryOf(program, member) ?? []);
  for (const { member, key, value } of entries) {
    if (!program.is(member.field("object"), INNER) && constructorCalls(program, LOW_LEVEL).length === 0)
      unported(member, "The server is made in another package.");
    const start = member.field("attribute")?.start ?? member.end;
    writer.replace({ ...member.span, start, end: key.start }, "set_handler(");
    writer.replace({ ...member.span, start: key.end, end: value.start }, ", ");
    writer.wrap(value, "", ")");
    writer.enable("set_handler", "decorators");
  }
  if (entries.length === 0) return;
  const requests = new RegExp(String.raw`^mcp\.types\.(${[...TABLE_REQUESTS.keys()].join("|")})\(\)\.params$`);
  for (const member of program.attributesNamed("meta")) {
    const object = member.field("object");
    const isUnknown = program.valuesOf(object).length === 0 && !context.model.isTest(member.file);
    if (program.is(object, requests) || (isUnknown && nameOf(object ?? member) === "params"))
      unported(member, "The request's `meta` is a dictionary in mcp 2.");
  }
}

/** `ServerResult` wrapped a result, and is now only the union of their types. */
export function portServerResults({ program, sdks, writer, unported }: StepContext): void {
  if (!sdks.mcp.needsPort) return;
  const steps = sdkImportsOf(program).flatMap((found) => chainsOf(program, found).flat());
  const uses = new Set<Node>(steps.filter(({ path }) => SERVER_RESULT.test(path)).map(({ node }) => node));
  for (const use of [...uses].filter((node) => !node.ancestor("type"))) {
    const call = callOf(use);
    const result = call && argumentsOf(call).all.length === 1 ? argumentOf(call, "root", 0) : undefined;
    if (!call || !result || !/^(call|identifier|await)$/.test(result.type) || call.role === "object")
      unported(use, "`ServerResult` is no class in mcp 2. Use the result itself.");
    else if (call.text.slice(0, result.start - call.start).includes("\n")) writer.replace(use, "");
    else {
      writer.replace({ ...call.span, end: result.start }, "");
      writer.replace({ ...call.span, start: result.end }, "");
    }
  }
}
