import type { Framework } from "../../../src/python/frameworks/framework.ts";
import { FRAMEWORKS, isGone } from "../../../src/python/frameworks/frameworks.ts";
import { kindOfClass, type ServerKind } from "../../../src/python/model/model.ts";
import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import { argumentsOf, classOf, headOf, nameOf, parametersOf } from "../../../src/python/program/syntax.ts";
import { isHelperCode } from "../../../src/python/writer/helper-section.ts";
import { PYPI_SDKS } from "../../../src/spec/pypi-sdks.ts";
import type { StepContext } from "../step.ts";
import { forwardOptions } from "./overrides.ts";

/** The calls that reach the SDK's own `__init__`, in tests too. */
export function constructorCalls(program: Program, kind: ServerKind): Node[] {
  return program.nodes("call").filter((call) => {
    const callee = call.field("function");
    const isDirect = kindOfClass(program, callee) === kind && program.calleesOf(call).length === 0;
    return (isDirect || program.is(callee, `${kind}.__init__`)) && !isHelperCode(call);
  });
}

/** Arguments after the name have other places now, and would land in the wrong parameter without an error. */
function nameArguments({ writer, unported }: StepContext, call: Node, order: readonly string[]): void {
  const { positional, splats } = argumentsOf(call);
  const spread = splats.find(({ type }) => type === "list_splat");
  const forwards = spread && splats.length === 2 && positional.length === 0;
  if (spread && !forwards) unported(spread, "The order of these arguments changed, and they cannot be named here.");
  for (const [index, argument] of positional.slice(1).entries()) {
    if (order[index]) writer.wrap(argument, `${order[index]}=`);
    else unported(argument, "This argument's position is not known.");
  }
}

function portOverrides(context: StepContext, framework: Framework): void {
  const { program, unported } = context;
  const { kind, sdk, newlyCalled } = framework;
  const taken = newlyCalled && context.sdks[sdk].ranBefore(newlyCalled.since) ? newlyCalled.names : undefined;
  const methods = program
    .nodes("function_definition")
    .filter((fn) => kindOfClass(program, classOf(fn)?.field("name")) === kind && !isHelperCode(fn));
  for (const method of methods) {
    const name = nameOf(method) ?? "";
    const isChanged = framework.changedOverrides.has(name) || isGone(kind, name) || taken?.has(name);
    if (isChanged && !forwardOptions(context, framework, method))
      unported(
        headOf(method),
        `${sdk} ${PYPI_SDKS[sdk].serves} does not call an override of \`${name}\` as this version does.`,
      );
    const takesAny = name === "__init__" && parametersOf(method).some((parameter) => parameter.kind === "*");
    const callers = takesAny && framework.positional ? program.callersOf(method) : [];
    const spread = callers.find((call) => argumentsOf(call).positional.length > 1);
    if (spread) unported(spread, "The order of these arguments changed. Pass all but the name by keyword.");
  }
}

/** No 2026-07-28 request passes through a transport or a handshake, nor through the inside of the session manager. */
const BYPASSED =
  /^mcp\..*(StreamableHTTPServerTransport(\(\))?\.(?!__)|(SessionManager|ServerSession)(\(\))?\._(?!_))\w+$/;

/** Overrides and patches that would still run for 2025 clients, and for no others. */
function refuseBypassed({ program, model, doubted }: StepContext): void {
  const overrides = model.nodes("function_definition").filter((fn) => {
    const owner = classOf(fn);
    const bases = owner && program.callersOf(fn).length === 0 ? program.ancestryOf(owner) : [];
    return bases.some((base) => base.kind === "external" && BYPASSED.test(`${base.path}.${nameOf(fn)}`));
  });
  const patches = model.nodes("assignment").filter((assignment) => {
    const target = assignment.field("left");
    const owners = program.pathsOf(target?.field("object"));
    const isBypassed = target && owners.some((owner) => BYPASSED.test(`${owner}.${nameOf(target)}`));
    return isBypassed && program.functionsOf(assignment.field("right")).length > 0;
  });
  for (const at of [...overrides.map(headOf), ...patches])
    doubted(at, "This replaces a part of the SDK that 2026-07-28 requests do not pass through. Use middleware.");
}

/** What is the same for every framework: the order of a constructor's arguments, and the methods of subclasses. */
export function portServers(context: StepContext): void {
  const { model, unported } = context;
  refuseBypassed(context);
  for (const name of model.handlers.length === 0 ? model.unmadeClasses : [])
    unported(
      name,
      "Only other packages make this server, so its options and handlers cannot be seen. Port it by hand.",
    );
  for (const framework of FRAMEWORKS.filter(({ sdk }) => context.sdks[sdk].needsPort)) {
    const { kind, positional } = framework;
    if (positional)
      for (const call of constructorCalls(context.program, kind)) nameArguments(context, call, positional);
    portOverrides(context, framework);
  }
}

/** Whether a handler may fail with the SDK's own error: one that it raises, or that a question or a client gets. */
export function mayRaiseProtocolError({ program, model }: StepContext): boolean {
  const raises =
    /(Mcp|MCP|UrlElicitationRequired)Error\b|\bClientSession\b|\.(elicit\w*|create_message|list_roots|send_request|send_ping)\(/;
  return program.modules.some(({ file, text }) => !model.isTest(file) && raises.test(text));
}
