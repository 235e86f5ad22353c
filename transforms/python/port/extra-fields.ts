import { FRAMEWORKS } from "../../../src/python/frameworks/frameworks.ts";
import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import { argumentsOf, entriesOf } from "../../../src/python/program/syntax.ts";
import { isHelperCode } from "../../../src/python/writer/helper-section.ts";
import type { StepContext } from "../step.ts";
import { isDefined, protocolTypeOf } from "./fields.ts";
import { noteAt } from "./note-at.ts";
import { constructorCalls } from "./servers.ts";

/** The helper code's classes that hold such fields, by the protocol's type. */
const EXTENDED: Readonly<Record<string, string>> = { Tool: "ExtendedTool", ToolAnnotations: "ExtendedAnnotations" };

/** A call of a protocol type, or a dictionary that stands for one, with the fields that the type lacks. */
interface Extension {
  readonly type: string;
  readonly holder: Node;
  readonly extras: readonly (readonly [string, Node])[];
}

function extensionsIn(program: Program, call: Node): Extension[] {
  const type = protocolTypeOf(program, call);
  const { keywords } = argumentsOf(call);
  const given = keywords.get("annotations")?.field("value");
  const isTool =
    type === "Tool" ||
    (given && program.is(call.field("function"), /^(fast)?mcp\..*(\.tool|\.add_tool|Tool\.from_function)$/));
  const keys = isTool ? program.literalsOf(given, "dictionary").flatMap((one) => [...entriesOf(one)]) : [];
  const found: Extension[] = [
    ...(given ? [{ type: "ToolAnnotations", holder: given, extras: keys }] : []),
    ...(type && program.calleesOf(call).length === 0 ? [{ type, holder: call, extras: [...keywords] }] : []),
  ];
  return found
    .map((one) => ({ ...one, extras: one.extras.filter(([name]) => !isDefined(one.type, name)) }))
    .filter(({ extras }) => extras.length > 0);
}

export function extensionsOf({ program, sdks }: StepContext): Extension[] {
  const calls = sdks.mcp.needsPort ? program.nodes("call").filter((node) => !isHelperCode(node)) : [];
  return calls.flatMap((call) => extensionsIn(program, call));
}

/** Only the helper code's classes send the fields, so each server must come to be made from one. */
function canSend({ program, model, sdks }: StepContext): boolean {
  const made = FRAMEWORKS.flatMap(({ kind, sdk }) => (sdks[sdk].needsPort ? constructorCalls(program, kind) : []));
  const isOwn = ({ call }: { call: Node }): boolean => made.includes(call) || program.calleesOf(call).length > 0;
  return model.servers.length > 0 && model.servers.every(isOwn);
}

/** mcp 1 sent fields that the protocol does not define, and mcp 2 drops them. Those of tools are sent all the same. */
export function keepExtraFields(context: StepContext): void {
  const { program, model, writer, doubted } = context;
  const onContent: Node[] = [];
  for (const { type, holder, extras } of extensionsOf(context)) {
    const name = EXTENDED[type];
    const callee = protocolTypeOf(program, holder) === type ? holder.field("function") : undefined;
    const isCertain = callee !== undefined || program.resolve(holder).type === "dictionary";
    if (name && isCertain && !model.isTest(holder.file) && canSend(context)) {
      const extended = writer.helper(holder, { part: "extra_fields", name });
      if (callee) writer.replace(callee, extended);
      else writer.wrap(holder, `${extended}.model_validate(`, ")");
      writer.enable("extra-fields");
    } else if (type.endsWith("Content")) onContent.push(...extras.map(([, at]) => at));
    else
      for (const [field, at] of extras)
        doubted(
          at,
          `mcp 2 drops \`${field}\`, which the protocol does not define. Move it into \`_meta\`, or remove it.`,
        );
  }
  noteAt(context, onContent, "mcp 2 drops this field, which the protocol does not define on content.");
}
