import { lostNoticesOf } from "../../../src/python/detect/notices.ts";
import { DECORATORS } from "../../../src/python/frameworks/low-level.ts";
import { membersOf } from "../../../src/python/model/model.ts";
import { INNER, LOW_LEVEL } from "../../../src/python/model/sdk-facts.ts";
import { callTaking } from "../../../src/python/model/uses.ts";
import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import {
  argumentOf,
  argumentsOf,
  callOf,
  parametersOf,
  stringOf,
  statementOf,
} from "../../../src/python/program/syntax.ts";
import type { Value } from "../../../src/python/program/values.ts";
import { indentOf } from "../../../src/python/writer/text.ts";
import { SINCE } from "../../../src/spec/pypi-sdks.ts";
import type { StepContext } from "../step.ts";
import { extensionsOf } from "./extra-fields.ts";
import { returnedBy, returnsOnly } from "./origins.ts";
import { servePlainTools } from "./plain-tools.ts";
import { registered } from "./registrations.ts";
import { constructorCalls } from "./servers.ts";

const isList = ({ type }: Node): boolean => type === "list" || type === "list_comprehension";

/** It does so in plain sight, or it says so and the flow of values knows of nothing else. */
function returnsList(program: Program, fn: Node): boolean {
  const mayBeList = (value: Value): boolean =>
    value.kind === "literal"
      ? isList(value.node)
      : value.kind === "external" && /^builtins\.list\(\)$|\(\)\*$/.test(value.path);
  const isDeclared = /^(typing\.)?([lL]ist|Sequence)\[[^[\]]*\]$/.test(fn.field("return_type")?.text ?? "");
  const agrees = (result: Node | undefined): boolean => !!result && program.valuesOf(result).every(mayBeList);
  return returnsOnly(program, fn, isList) || (isDeclared && returnedBy(fn).every(agrees));
}

/** `server.version = ...` before each `server.run(read, write, InitializationOptions(...))`. Returns whether it could. */
function assignIdentity({ program, writer }: StepContext, options: readonly Node[]): boolean {
  const plans = options.map((call) => {
    const run = callTaking(call);
    const server = run?.field("function")?.field("object");
    const [name, version] = [argumentOf(call, "server_name"), argumentOf(call, "server_version")];
    const isPlain =
      run && server && /^[\w.]+$/.test(server.text) && program.is(run.field("function"), `${LOW_LEVEL}.run`);
    const hasInstructions = argumentOf(call, "instructions") !== undefined || argumentsOf(call).splats.length > 0;
    const [made] = program.externalsOf(server).flatMap(({ site }) => site ?? []);
    const isNamedAlike = made && name && argumentOf(made, "name", 0)?.text === name.text && name.type === "string";
    const isBare = made && argumentOf(made, "instructions", 2) === undefined;
    return isPlain && version && isNamedAlike && isBare && !hasInstructions ? { run, server, version } : undefined;
  });
  if (plans.includes(undefined)) return false;
  for (const { run, server, version } of plans.flatMap((plan) => plan ?? [])) {
    const margin = indentOf(statementOf(run));
    writer.wrap(statementOf(run), `${server.text}.version = ${version.text}\n${margin}`);
    writer.replace(version, `${server.text}.version`);
  }
  return true;
}

/**
 * A 2026-07-28 client is told what the server holds, and never sees the options that `run` is given.
 * Returns whether the server itself now says the same.
 */
function moveIdentity({ program, model, writer }: StepContext, options: readonly Node[]): boolean {
  const [server, ...others] = model.servers;
  if (!server || others.length > 0 || argumentsOf(server.call).splats.length > 0) return false;
  const isDirect = program.is(server.call.field("function"), "mcp.Server");
  const [name, version, instructions] = ["server_name", "server_version", "instructions"].map((keyword) => {
    const values = options.map((call) => argumentOf(call, keyword));
    return new Set(values.map((value) => value?.text)).size === 1 ? values[0] : null;
  });
  const own = (keyword: string, position: number): Node | undefined => argumentOf(server.call, keyword, position);
  const isSame = (a: Node | undefined | null, b: Node | undefined): boolean =>
    a !== null &&
    (a && b ? program.constantOf(a) !== undefined && program.constantOf(a) === program.constantOf(b) : a === b);
  if (!isDirect || !isSame(name, own("name", 0)) || !isSame(instructions, own("instructions", 2))) return false;
  if (isSame(version, own("version", 1))) return true;
  if (version?.type !== "string" || typeof program.constantOf(version) !== "string" || own("version", 1)) return false;
  writer.addItems(server.call, `version=${version.text}`);
  return true;
}

/** `mcp.server.Server`, whose decorators the helper's class brings back. */
export function portLowLevelServers(context: StepContext): void {
  const { program, model, sdks, writer } = context;
  const isUnchecked = sdks.mcp.predates(SINCE.mcpUsesSchemas);
  for (const call of isUnchecked ? model.calls([LOW_LEVEL, INNER], "call_tool") : [])
    writer.setDefault(call, "validate_input", "False");
  if (constructorCalls(program, LOW_LEVEL).length === 0) return;

  const mentions = (pattern: RegExp): boolean => program.modules.some(({ text }) => pattern.test(text));
  const tools = registered(context, LOW_LEVEL, "call_tool");
  const lists = ["list_tools", "list_prompts", "list_resources"].map((name) => registered(context, LOW_LEVEL, name));
  const options = model
    .nodes("call")
    .filter((call) => program.is(call.field("function"), /^mcp\..*\.InitializationOptions$/));
  const editsOptions = ["server_name", "server_version", "instructions"].some((name) =>
    program.attributesNamed(name).some((member) => program.is(member, /create_initialization_options/)),
  );
  const needs = Object.entries({
    set_handler: model.handlers.some(({ role }) => role === "set_handler"),
    "url-questions": mentions(/UrlElicitationRequiredError/),
    "any-results":
      !tools.isComplete || mentions(/outputSchema/) || !tools.handlers.every(({ fn }) => returnsList(program, fn)),
    pages:
      mentions(/List(Tools|Prompts|Resources)Result/) ||
      model.nodes("call").some((call) => program.is(call.field("function"), /^mcp\.ClientSession\(\)\.list_/)) ||
      lists.some(({ handlers, isComplete }) => !isComplete || handlers.some(({ fn }) => parametersOf(fn).length > 0)),
    options:
      editsOptions || (options.length > 0 && !moveIdentity(context, options) && !assignIdentity(context, options)),
  }).flatMap(([feature, isNeeded]) => (isNeeded ? [feature] : []));
  const hasExtras = extensionsOf(context).some(({ type }) => type.startsWith("Tool"));
  const isPlain = needs.length === 0 && !isUnchecked && !hasExtras && lostNoticesOf(context).length === 0;
  if (isPlain && servePlainTools(context)) return;
  writer.enable(...needs);
  keepDecorators(context);
}

/** Each decorator that is used: on the server, on an object that may be the server, or through `getattr`. */
function keepDecorators({ program, writer }: StepContext): void {
  const isOnUnknownObject = (member: Node): boolean => program.valuesOf(member.field("object")).length === 0;
  const isProbeFor = (call: Node, name: string): boolean => {
    const [object, label] = argumentsOf(call).positional;
    return stringOf(label) === name && program.is(object, LOW_LEVEL);
  };
  const isUsed = (name: string): boolean =>
    membersOf(program, LOW_LEVEL, [name]).length > 0 ||
    program
      .attributesNamed(name)
      .some((member) => isOnUnknownObject(member) && callOf(member)?.parent?.type === "decorator") ||
    program.nodes("call").some((call) => isProbeFor(call, name));
  const decorators = [...DECORATORS].filter(isUsed);
  writer.enable(...decorators, ...(decorators.length > 0 ? ["decorators"] : []));
  if (decorators.includes("subscribe_resource")) writer.enable("listen");
}
