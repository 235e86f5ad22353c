import { lineEnd, indentOf } from "../../src/go/writer/layout.ts";
import {
  argumentsOf,
  assignmentTo,
  bare,
  callOf,
  memberName,
  type Node,
  parametersOf,
  quoted,
  selectorOn,
  valueGivenTo,
} from "../../src/go/program/syntax.ts";
import { GO_SDKS, UNPORTED_GO_APIS } from "../../src/spec/go-sdks.ts";
import { portComparisons } from "./comparisons.ts";
import { POINTER, SLOG } from "./mcp-go-helpers.ts";
import { MCP_GO, type Step, type StepContext } from "./step.ts";

/** Rewrites one use of a name. False if there is no sure way. */
type Port = (context: StepContext, use: Node) => boolean | void;

const mcpAt = ({ writer }: StepContext, at: Node): string => writer.qualifier(at, `${MCP_GO}/mcp`);

/** For a field whose type has changed: what it is given can be converted, and what reads it cannot be told. */
function converted(converter: (context: StepContext, value: Node) => string): Port {
  return (context, use) => {
    const value = valueGivenTo(use);
    if (value && value.type !== "nil") context.writer.wrap(value, converter(context, value));
    return value !== undefined;
  };
}

const toolArguments: Port = ({ writer }, use) => {
  if (use.type === "identifier" || assignmentTo(use)) return true;
  const params = use.field("operand");
  const request = params?.field("operand");
  if (!request || memberName(params) !== "Params" || use.parent?.text.startsWith("&")) return false;
  return writer.replace({ ...use.span, start: request.end }, ".GetArguments()");
};

const afterToolHook: Port = (context, use) => {
  const { writer, analysis } = context;
  const given = callOf(use) ? argumentsOf(callOf(use) ?? use)[0] : valueGivenTo(use);
  const hooks = analysis.flow.functionsAt(given);
  for (const hook of hooks.length > 0 ? hooks : (given?.descendants("func_literal").slice(0, 1) ?? [])) {
    const [{ name, type } = {}, body] = [parametersOf(hook)[3], hook.field("body")];
    if (!type || !body || writer.hasReplaced(type)) continue;
    writer.replace(type, "any");
    const isUsed =
      name && body.descendants("identifier").some((each) => analysis.program.declarationsOf(each)[0] === name);
    if (!isUsed) continue;
    if (!body.text.includes("\n")) return false;
    const [outcome, ok] = [writer.freeName(hook, "outcome"), writer.freeName(hook, "isToolResult")];
    const lines = [`${name.text}, ${ok} := ${outcome}.(${type.text})`, `if !${ok} {`, "\treturn", "}"];
    writer.replace(name, outcome);
    writer.insert(
      body.file,
      lineEnd(body.source, body.start),
      lines.map((line) => `\n${indentOf(hook)}\t${line}`).join(""),
    );
  }
  return hooks.length > 0 || !callOf(use) || given?.type === "func_literal";
};

const renamed =
  (name: string): Port =>
  ({ writer }, use) =>
    writer.replace(use.field("field") ?? use, name);

/** What versions below `until` spell in another way. */
const PORTS: readonly { readonly name: RegExp; readonly until: string; readonly port: Port }[] = [
  { name: /^mcp-go\/mcp\.CallToolRequest\.Params\.Arguments$/, until: "0.29.0", port: toolArguments },
  { name: /^mcp-go\/server\.Hooks\.(Add|On)AfterCallTool$/, until: "0.44.0", port: afterToolHook },
  {
    name: /^mcp-go\/mcp\.ToolAnnotation\.\w+Hint$|^mcp-go\/.*\.Annotations\.\w+Hint$/,
    until: "0.27.0",
    port: converted((context, value) => `${mcpAt(context, value)}.ToBoolPtr`),
  },
  {
    name: /^mcp-go\/mcp\.(.*\.)?Annotations\.Priority$/,
    until: "0.44.0",
    port: converted(({ writer }, value) => writer.helper(value, POINTER)),
  },
  {
    name: /^mcp-go\/mcp\.(\w*Result|.*\.Result)\.Meta$/,
    until: "0.37.0",
    port: converted((context, value) => `${mcpAt(context, value)}.NewMetaFromMap`),
  },
  {
    name: /^mcp-go\/mcp\.With(Template)?Annotations$/,
    until: "0.44.0",
    port: ({ writer }, use) => {
      const last = argumentsOf(callOf(use) ?? use)[1];
      return last !== undefined && writer.append(last, ['""']);
    },
  },
  {
    name: /^mcp-go\/server\.WithLogger$/,
    until: "0.55.0",
    port: (context, use) => {
      const [logger] = argumentsOf(callOf(use) ?? use);
      if (!logger) return false;
      context.writer.wrap(logger, context.writer.helper(use, SLOG));
      return renamed("WithStreamableHTTPLogger")(context, use);
    },
  },
  {
    name: /^mcp-go\/server\.NewTest(StreamableHTTP)?Server$/,
    until: "1.0.0-0",
    port: ({ writer }, use) =>
      writer.replace(use.field("operand") ?? use, writer.qualifier(use, `${MCP_GO}/server/servertest`)),
  },
  {
    name: /^mcp-go\/server\.NewSSEServer$/,
    until: "0.13.0",
    port: ({ writer }, use) => {
      const address = argumentsOf(callOf(use) ?? use)[1];
      return address !== undefined && writer.wrap(address, `${use.field("operand")?.text}.WithBaseURL`);
    },
  },
  // It now names a revision that has no handshake to send it in.
  { name: /^mcp-go\/mcp\.LATEST_PROTOCOL_VERSION$/, until: "1.0.0-0", port: renamed("LATEST_LEGACY_PROTOCOL_VERSION") },
];

/** The names of structs that used to be written out. Their fields have stayed. */
const NAMED_STRUCTS: readonly (readonly [RegExp, string])[] = [
  [/\.(CallTool|GetPrompt|ReadResource|Initialize|Subscribe|Unsubscribe|SetLevel)Request\.Params$/, "$1Params"],
  [/Capabilities\.(Sampling|Elicitation)$/, "$1Capability"],
  [/\.CompleteResult\.(Completion)$/, "$1"],
  [/\.Complete\w+(\.Params)?\.Argument$/, "CompleteArgument"],
  [/\.JSONRPCError\.Error$/, "JSONRPCErrorDetails"],
  [/\.Params\.(Meta)$/, "$1"],
];
const STILL_WRITTEN_OUT = /Capabilities\.(Logging|Prompts|Resources|Tools|Roots|Completions)$/;

function nameStructs(context: StepContext, use: Node): void {
  const { analysis, writer, unported } = context;
  const value = valueGivenTo(use);
  const type = value && bare(value).type === "composite_literal" ? bare(value).field("type") : undefined;
  const name = analysis.types.nameOf(use);
  if (type?.type !== "struct_type" || STILL_WRITTEN_OUT.test(name)) return;
  const [pattern, replacement] = NAMED_STRUCTS.find(([each]) => each.test(name)) ?? [];
  if (pattern && replacement)
    writer.replace(type, `${mcpAt(context, use)}.${pattern.exec(name)?.[0].replace(pattern, replacement)}`);
  else if (/\.(Params|Annotations)$/.test(name))
    unported(use, `The struct that ${quoted(use)} is given now has a name and other fields.`);
}

/** Carries the code, and its tests, from the API of its version to the target's. */
export const portApi: Step = (context) => {
  const { analysis, unported } = context;
  const all = [...analysis.sources, ...analysis.tests];
  const changed = (use: Node): void => unported(use, `${quoted(use)} has changed in a way that has no sure port.`);
  for (const { name, port } of PORTS.filter((each) => analysis.isBefore("mcp-go", each.until))) {
    for (const use of analysis.uses(name, all)) if (port(context, use) === false) changed(use);
  }
  if (analysis.isBefore("mcp-go", "0.44.0")) {
    const isAfterToolHook = (type: Node): boolean =>
      parametersOf(type)
        .slice(2)
        .map((each) => analysis.types.nameOf(each.type))
        .join() === "mcp-go/mcp.CallToolRequest,mcp-go/mcp.CallToolResult";
    analysis
      .nodes(/^function_type$/, all)
      .filter(isAfterToolHook)
      .forEach(changed);
  }
  if (analysis.isBefore("mcp-go", "0.29.0")) {
    const untyped = analysis.uses(/^\?\.Params$/, all).flatMap((params) => selectorOn(params) ?? []);
    untyped.filter((use) => memberName(use) === "Arguments").forEach(changed);
  }
  if (analysis.isBefore("go-sdk", "0.8.0")) {
    // These became `any`. A read no longer builds, and a nil pointer is no longer nil.
    const isLiteral = (value: Node | undefined): boolean =>
      value !== undefined && bare(value).type === "composite_literal";
    const schemas = analysis.uses(/^(go-sdk\/.*|\?)\.(Input|Output|Requested)Schema$/, all);
    schemas.filter((use) => !isLiteral(valueGivenTo(use))).forEach(changed);
  }
  if (analysis.isBefore("mcp-go", "1.0.0-0"))
    for (const use of analysis.uses(/^mcp-go\/mcp\./, all)) nameStructs(context, use);
  portComparisons(context, all);
  for (const { id } of GO_SDKS) {
    const changes = UNPORTED_GO_APIS.filter(
      ({ from, until }) => analysis.isBefore(id, until) && !(from && analysis.isBefore(id, from)),
    );
    const uses = changes.flatMap(({ name }) => analysis.uses(name, all));
    uses.filter((use) => analysis.types.nameOf(use).startsWith(id)).forEach(changed);
  }
};
