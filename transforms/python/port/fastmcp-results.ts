import type { Handler } from "../../../src/python/model/model.ts";
import { STANDALONE } from "../../../src/python/model/sdk-facts.ts";
import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import { argumentOf, argumentsOf, bodyOf, callOf, nameOf, ownNodes } from "../../../src/python/program/syntax.ts";
import { SINCE } from "../../../src/spec/pypi-sdks.ts";
import type { StepContext } from "../step.ts";
import { noteAt } from "./note-at.ts";
import { returnsOnly } from "./origins.ts";
import { optionsCallOf, registered } from "./registrations.ts";
import { excuseMismatches, mayGainSchemas } from "./results.ts";

const OPEN_LIST = /^(\w+\.)?([lL]ist|[tT]uple|Sequence)(\[(\w+\.)?Any(, *\.\.\.)?\])?$/;
const NON_FINITE = /^(math|numpy)\.(nan|inf)$/;
const NUMERIC_LIBRARIES = /^(numpy|pandas|polars|scipy|yfinance|xarray|sklearn|torch)\b/;

/** Whether a function gives only text, of which the SDK changes nothing. */
export function returnsText(program: Program, fn: Node): boolean {
  const isText = (value: Node): boolean =>
    value.type.endsWith("string") || program.is(value.field("function"), /^(json\.dumps|builtins\.str)$/);
  return /^(str|bytes)$/.test(fn.field("return_type")?.text ?? "") || returnsOnly(program, fn, isText);
}

/** The project's classes that a tool's result may hold: those that its code or annotations name, and their fields'. */
function classesIn(program: Program, roots: readonly Node[]): Set<Node> {
  const found = new Set<Node>();
  const pending = new Set(roots);
  for (const root of pending) {
    for (const value of root.descendants("identifier", "attribute").flatMap((name) => program.valuesOf(name))) {
      if (value.kind !== "class") continue;
      found.add(value.node);
      pending.add(value.node);
    }
  }
  return found;
}

/** Where a model says that a field has another name on the wire. */
function aliasesOf(model: Node): Node[] {
  const settings = model.descendants("keyword_argument", "assignment", "pair");
  return settings.filter(({ children: [key] }) =>
    /^["']?((serialization_)?alias|alias_generator)["']?$/.test(key?.text ?? ""),
  );
}

function setSerialization({ program, writer }: StepContext, model: Node): boolean {
  const config = model
    .descendants("assignment")
    .find((it) => it.field("left")?.text === "model_config")
    ?.field("right");
  if (config?.type === "call" && program.is(config.field("function"), /ConfigDict$/))
    writer.setDefault(config, "serialize_by_alias", "True");
  else if (config?.type === "dictionary")
    writer.addItems(config, `${writer.string(config, "serialize_by_alias")}: True`);
  else {
    const [first] = bodyOf(model);
    const isModel = program
      .ancestryOf(model)
      .some((base) => base.kind === "external" && /^pydantic\..*Model$/.test(base.path));
    if (config || !first || !isModel || /^\s+class Config\b/m.test(model.text)) return false;
    writer.insertBefore(
      first,
      `model_config = ${writer.import(model, "pydantic", "ConfigDict")}(serialize_by_alias=True)`,
    );
  }
  return true;
}

/** Earlier versions wrote a model's fields by their aliases. fastmcp 4 does so only if the model asks for it. */
function keepAliases(context: StepContext, tools: readonly Node[], reached: readonly Node[]): void {
  const { program, unported } = context;
  const bodies = reached.flatMap((fn) => fn.field("body") ?? []);
  const classes = classesIn(program, [...tools.flatMap((fn) => fn.field("return_type") ?? []), ...bodies]);
  const isOpen = (model: Node): boolean => aliasesOf(model).length > 0 && !model.text.includes("serialize_by_alias");
  // The setting would change what these give too.
  const dumps = ["model_dump", "model_dump_json"]
    .flatMap((name) => program.attributesNamed(name).flatMap((member) => callOf(member) ?? []))
    .filter((call) => !argumentOf(call, "by_alias") && argumentsOf(call).splats.length === 0);
  const models = [...classes].filter(isOpen);
  for (const model of models) {
    if (setSerialization(context, model)) continue;
    const detail = "fastmcp 4 would send this field by its name, not its alias. Set `serialize_by_alias` on the model.";
    unported(aliasesOf(model)[0] ?? model, detail);
  }
  const isOthers = (call: Node): boolean => {
    const values = program.valuesOf(call.field("function")?.field("object"));
    return values.length > 0 && values.every(({ kind }) => kind === "external");
  };
  for (const call of models.length > 0 ? dumps.filter((dump) => !isOthers(dump)) : [])
    context.writer.addItems(call, "by_alias=False");
}

function noteNonFinite(context: StepContext, reached: readonly Node[]): void {
  const { program } = context;
  const makesOne = (node: Node): boolean => {
    if (node.type !== "call") return program.is(node, NON_FINITE);
    const text = String(program.constantOf(argumentsOf(node).positional[0]));
    const callee = node.field("function");
    return (
      program.is(callee, NUMERIC_LIBRARIES) || (program.is(callee, "builtins.float") && /^[+-]?(nan|inf)/i.test(text))
    );
  };
  const places = reached.flatMap((fn) => ownNodes(fn, "call", "attribute").find(makesOne) ?? []);
  noteAt(context, places, "fastmcp 4 fails a call whose result holds NaN or Infinity. Return None in their place.");
}

/** fastmcp 4 gives no structured content for a list whose items may be anything, unless it has a schema. */
function keepOpenLists(context: StepContext, handlers: readonly Handler[], functions: readonly Node[]): void {
  const { writer } = context;
  const lost: Node[] = [];
  for (const fn of functions.filter((it) => OPEN_LIST.test(it.field("return_type")?.text ?? ""))) {
    const own = handlers.filter((handler) => handler.fn === fn);
    if (own.length === 0) lost.push(fn);
    for (const handler of own) {
      const call = optionsCallOf(handler);
      const isShared = handlers.some((other) => other.fn !== fn && other.registration === handler.registration);
      const schema = (): string => writer.helper(handler.registration, { part: "standalone", name: "LIST_OUTPUT" });
      if (isShared || (call && nameOf(call.field("function") ?? call) === "add_tool")) lost.push(fn);
      else if (!call) writer.wrap(handler.registration, "", `(output_schema=${schema()})`);
      else if (!argumentOf(call, "output_schema")) writer.addItems(call, `output_schema=${schema()}`);
    }
  }
  noteAt(context, lost, "If this is a tool, it no longer gives structured content. Name the type of the list's items.");
}

/** How fastmcp 4 writes what tools return. */
export function portToolResults(context: StepContext): void {
  const { program, model, sdks, writer } = context;
  const { handlers, isComplete } = registered(context, STANDALONE, "tool");
  const functions = isComplete ? handlers.map(({ fn }) => fn) : model.nodes("function_definition");
  const tools = functions.filter((fn) => !returnsText(program, fn));
  const reached = [...program.reachableFrom(tools)];
  keepAliases(context, tools, reached);
  noteNonFinite(context, reached);
  if (sdks.fastmcp.predates(SINCE.fastmcpUsesSchemas)) {
    const isGivenTools = model.servers.some(({ call }) => argumentOf(call, "tools"));
    if (mayGainSchemas({ handlers, isComplete })) writer.enable("no-output-schemas");
    if (isGivenTools || model.members(STANDALONE, "add_tool").length > 0) writer.enable("no-added-schemas");
    return;
  }
  const checked = sdks.fastmcp.ranBefore(SINCE.fastmcpUsesSchemas) ? excuseMismatches(context, handlers) : handlers;
  const excused = new Set(handlers.filter((handler) => !checked.includes(handler)).map(({ fn }) => fn));
  keepOpenLists(
    context,
    checked,
    tools.filter((fn) => !excused.has(fn)),
  );
}
