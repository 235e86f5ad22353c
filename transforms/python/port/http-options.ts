import { HIGH_LEVEL_SERVER } from "../../../src/python/frameworks/high-level.ts";
import type { Entry } from "../../../src/python/model/entries.ts";
import { membersOf } from "../../../src/python/model/model.ts";
import { HIGH_LEVEL } from "../../../src/python/model/sdk-facts.ts";
import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import { isTarget } from "../../../src/python/program/scopes.ts";
import { accessOf, argumentsOf, nameOf } from "../../../src/python/program/syntax.ts";
import { names } from "../../../src/spec/pypi-names.ts";
import { SINCE } from "../../../src/spec/pypi-sdks.ts";
import type { StepContext } from "../step.ts";
import { gainsEndpoint } from "./sse.ts";

const { httpOptions } = HIGH_LEVEL_SERVER;
const FOR_SSE = names("sse_path message_path");
const FOR_BOTH = names("host port transport_security max_request_body_size");
const STEADY_CALLS = /^(builtins\.(int|str|bool)|os\.(getenv|environ\.get)|mcp\..*\.TransportSecuritySettings)$/;
/** Files that may start the server from outside, as `mcp run` and `uvicorn --factory` do. */
const STARTERS = /(^|\/)((Docker|Container|Proc|Make)file[^/]*|[^/]*\.(ya?ml|toml|sh|json))$/;

function takes({ call, transport }: Entry, option: string): boolean {
  if (option === "port" && nameOf(call.field("function") ?? call)?.endsWith("_app")) return false;
  return FOR_BOTH.has(option) || FOR_SSE.has(option) === (transport === "sse");
}

/** Whether an expression gives the same value at another place. */
function isMovable(program: Program, value: Node, to: Node): boolean {
  const { names: scopes } = program.moduleOf(to).scopes;
  const keepsMeaning = (name: Node): boolean => {
    const binding = program.bindingOf(name);
    const isHidden = [...scopes].some(
      ([scope, own]) => scope.contains(to) && own.has(name.text) && own.get(name.text) !== binding,
    );
    if (name.role === "attribute") return !program.attributesNamed(name.text).some(isTarget);
    return (
      !binding || (name.file === to.file && binding.scope.contains(to) && binding.definitions.length === 1 && !isHidden)
    );
  };
  const isLater = (node: Node): boolean =>
    node.file !== value.file || node.start > value.start || !!node.ancestor("function_definition");
  const changesEnvironment = (): boolean =>
    program
      .nodes("call")
      .some(
        (call) =>
          isLater(call) &&
          program.is(call.field("function"), /load_dotenv$|^os\.(putenv|environ\.(update|setdefault))$/),
      ) ||
    program
      .nodes("subscript")
      .some((item) => isTarget(item) && isLater(item) && program.is(item.field("value"), "os.environ"));
  return (
    value.descendants("call").every((call) => program.is(call.field("function"), STEADY_CALLS)) &&
    value.descendants("identifier").every(keepsMeaning) &&
    !value.text.includes("\n") &&
    !(/environ|getenv/.test(value.text) && changesEnvironment())
  );
}

/** Whether all is known of how the server is started, so that options can be handed over right there. */
function hasPlainStarts({ program, model, root }: StepContext, constructors: readonly Node[]): boolean {
  const { snapshot } = program;
  const isStartedOutside = snapshot.paths.some(
    (path) =>
      path.startsWith(root) &&
      STARTERS.test(path) &&
      /\bmcp["', ]+(run|dev)\b|(sse|http)_app\b/.test(snapshot.read(path) ?? ""),
  );
  const isSpiedOn = program.modules.some(
    ({ file, text }) =>
      model.isTest(file) && /assert_(called|any|has)|call_args/.test(text) && /\brun\b|FastMCP|_app\b/.test(text),
  );
  const starts = ["run", "run_sse_async", "run_streamable_http_async", "sse_app", "streamable_http_app"];
  const isEntry = (member: Node): boolean => model.entries.some(({ call }) => call.field("function") === member);
  const isLost = (member: Node): boolean => nameOf(member) !== "run" && !isEntry(member) && !model.isTest(member.file);
  return (
    constructors.length === 1 &&
    model.servers.length === 1 &&
    model.entries.every(
      ({ call, transport }) => transport !== "unknown" && program.is(call.field("function"), /^mcp\.MCPServer\(\)\./),
    ) &&
    membersOf(program, HIGH_LEVEL, starts).every(
      (member) => isEntry(member) || (nameOf(member) === "run" && model.isTest(member.file)),
    ) &&
    !starts.some((name) => program.attributesNamed(name).some(isLost)) &&
    !isStartedOutside &&
    !isSpiedOn
  );
}

/** The options that are read or set through `settings`; undefined if the whole object is handed on. */
function usedSettings({ program, model }: StepContext): string[] | undefined {
  const known = membersOf(program, HIGH_LEVEL, ["settings"]);
  const unknown = program
    .attributesNamed("settings")
    .filter((member) => program.valuesOf(member.field("object")).length === 0 && !model.isTest(member.file));
  if (known.some((member) => !accessOf(member))) return undefined;
  return [...known, ...unknown]
    .flatMap((member) => nameOf(accessOf(member) ?? member) ?? [])
    .filter((name) => httpOptions.has(name));
}

/**
 * mcp 2 takes the host, the port and their like where a server is started. They are moved there if that means the
 * same, Host check included. Otherwise the helper's class keeps them in `settings`. Returns whether it does.
 */
export function portHttpOptions(context: StepContext, constructors: readonly Node[]): boolean {
  const { program, model, sdks, writer } = context;
  const given = constructors.flatMap((call) =>
    [...argumentsOf(call).keywords].filter(([name]) => httpOptions.has(name)),
  );
  const settings = usedSettings(context);
  const isOpen =
    !settings ||
    constructors.some((call) => argumentsOf(call).splats.length > 0 || argumentsOf(call).positional.length > 6);
  const readsEnvironment = model.mayServeHttp && sdks.mcp.predates(SINCE.mcpIgnoresEnvironment);
  const lacksCheck = model.mayServeHttp && sdks.mcp.predates(SINCE.mcpChecksHost);
  const remote = model.entries.filter(({ transport }) => transport !== "stdio");
  const canMove = ([name, argument]: [string, Node]): boolean => {
    const [value, takers] = [argument.field("value") ?? argument, remote.filter((entry) => takes(entry, name))];
    const isLiteral = value.descendants("identifier").length === 0;
    return takers.length > 0 ? takers.every(({ call }) => isMovable(program, value, call)) : isLiteral;
  };
  const needsSettings = isOpen || settings.length > 0 || lacksCheck || gainsEndpoint(context);

  if (!needsSettings && (given.length === 0 || (hasPlainStarts(context, constructors) && given.every(canMove)))) {
    for (const [name, argument] of given) {
      writer.removeItem(argument);
      for (const entry of remote) if (takes(entry, name)) writer.addItems(entry.call, argument.text);
    }
    return false;
  }
  writer.enable("http", ...given.map(([name]) => name), ...(settings ?? []));
  if (isOpen || readsEnvironment) writer.enable("every-option");
  if (readsEnvironment) writer.enable("environment");
  if (!sdks.mcp.predates(SINCE.mcpChecksHost)) writer.enable("host-check");
  if (gainsEndpoint(context)) writer.enable("sse-only");
  return true;
}
