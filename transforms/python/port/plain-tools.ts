import { DECORATORS } from "../../../src/python/frameworks/low-level.ts";
import { type Handler, membersOf } from "../../../src/python/model/model.ts";
import { LOW_LEVEL } from "../../../src/python/model/sdk-facts.ts";
import { isLogging } from "../../../src/python/model/uses.ts";
import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import {
  argumentOf,
  argumentsOf,
  decoratorsOf,
  entriesOf,
  nameOf,
  ownNodes,
  statementOf,
} from "../../../src/python/program/syntax.ts";
import { indentOf, lineEnd, withoutLines } from "../../../src/python/writer/text.ts";
import type { StepContext } from "../step.ts";

/** Whether the list of tools only describes them, so that it can be made again for each call. */
function isFixedList(program: Program, fn: Node): boolean {
  const describes = (call: Node): boolean =>
    program.is(call.field("function"), /^mcp\.types\.|^builtins\.(len|list|str|sorted)$/) ||
    program.functionsOf(call.field("function")).length > 0 ||
    /^(model_json_schema|append|extend|join|keys|values)$/.test(nameOf(call.field("function") ?? call) ?? "") ||
    isLogging(program, call);
  return [...program.reachableFrom([fn])].every((reached) => ownNodes(reached, "call").every(describes));
}

/** mcp 2 fails the whole list for a schema that does not say that it is an object's. */
function hasWholeSchemas({ program, model }: StepContext): boolean {
  const tools = model.nodes("call").filter((call) => program.is(call.field("function"), "mcp.types.Tool"));
  return tools.every((tool) => {
    const schema = program.resolve(argumentOf(tool, "inputSchema") ?? tool);
    return entriesOf(schema).has("type") || nameOf(schema.field("function") ?? schema) === "model_json_schema";
  });
}

function plainHandler({ model }: StepContext, role: string): Handler | undefined {
  const [only, ...others] = model.handlers.filter((handler) => handler.role === role);
  const isPlain = only && decoratorsOf(only.fn).length === 1 && argumentsOf(only.registration).all.length === 0;
  return isPlain && others.length === 0 && only.registration.parent?.type === "decorator" ? only : undefined;
}

/**
 * A server that has only a fixed list of tools needs no subclass. Its two decorators become one call of
 * `serve_tools`, after the later of the two functions. Returns whether that was done.
 */
export function servePlainTools(context: StepContext): boolean {
  const { program, model, writer } = context;
  const [list, call] = [plainHandler(context, "list_tools"), plainHandler(context, "call_tool")];
  if (!list || !call) return false;
  const [first, second] = [list, call].map(({ fn }) => statementOf(fn)).toSorted((a, b) => a.start - b.start);
  const [server, other] = [list, call].map(({ registration }) => registration.field("function")?.field("object")?.text);
  const isAlone = (name: string): boolean =>
    program.attributesNamed(name).every((member) => {
      const mayBeSdks =
        program.valuesOf(member.field("object")).length === 0 && member.parent?.parent?.type === "decorator";
      return !mayBeSdks || model.isTest(member.file);
    });
  const stoodIn = [...DECORATORS, "request_context", "request_handlers"];
  const isPlain =
    second?.parent?.type !== undefined &&
    first?.parent === second.parent &&
    second.parent.parent?.type !== "class_definition" &&
    server === other &&
    nameOf(list.fn) !== nameOf(call.fn) &&
    membersOf(program, LOW_LEVEL, stoodIn).length === 2 &&
    stoodIn.every(isAlone) &&
    !program.modules.some(({ text }) => /request_(ctx|context|handlers)/.test(text)) &&
    isFixedList(program, list.fn) &&
    hasWholeSchemas(context);
  if (!isPlain) return false;

  for (const { registration } of [list, call]) writer.edit(withoutLines(registration.parent ?? registration));
  const serve = writer.helper(second, { part: "tools", name: "serve_tools" });
  const [end, indent] = [lineEnd(second.source, second.end), indentOf(second)];
  const text = `${indent ? "\n\n" : "\n\n\n"}${indent}${serve}(${server}, ${nameOf(list.fn)}, ${nameOf(call.fn)})`;
  writer.replace({ file: second.file, start: end, end }, text);
  return true;
}
