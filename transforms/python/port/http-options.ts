import { HIGH_LEVEL_SERVER } from "../../../src/python/frameworks/high-level.ts";
import type { Entry } from "../../../src/python/model/entries.ts";
import { membersOf } from "../../../src/python/model/model.ts";
import { HIGH_LEVEL } from "../../../src/python/model/sdk-facts.ts";
import { isLogging } from "../../../src/python/model/uses.ts";
import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import { isTarget } from "../../../src/python/program/scopes.ts";
import { accessOf, argumentOf, argumentsOf, nameOf, statementOf } from "../../../src/python/program/syntax.ts";
import { lintSettingsOf } from "../../../src/python/writer/conventions.ts";
import { ownsLines, withoutLines } from "../../../src/python/writer/text.ts";
import { names } from "../../../src/spec/pypi-names.ts";
import { SINCE } from "../../../src/spec/pypi-sdks.ts";
import type { StepContext } from "../step.ts";
import { keepsAnyHost, keepsEnvironment } from "./http-defaults.ts";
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
    model.entries.every(({ call }) => program.is(call.field("function"), /^mcp\.MCPServer\(\)\./)) &&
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

/** `run(transport=choice)` takes what both HTTP transports do. A type checker allows that only if it cannot tell the choice. */
function takesAnyway({ program }: StepContext, { call, transport }: Entry, options: readonly string[]): boolean {
  if (transport !== "unknown") return true;
  const choice = argumentOf(call, "transport", 0);
  const isChecked = lintSettingsOf(program, call.file).some((text) => /mypy|pyright/.test(text));
  const isUntyped = !isChecked || program.is(choice?.field("object"), /^argparse\./);
  const isPlain = choice !== undefined && argumentsOf(call).splats.length === 0;
  return isPlain && isUntyped && options.every((option) => FOR_BOTH.has(option));
}

interface Assigned {
  readonly statement: Node;
  readonly option: string;
  readonly value: Node;
}

/** The statements such as `mcp.settings.port = args.port` that come right before a start, bar logs. */
function assignedBefore({ program }: StepContext, entry: Entry): Assigned[] {
  const start = statementOf(entry.call);
  const earlier = start.parent?.children.filter((statement) => statement.start < start.start) ?? [];
  const found: Assigned[] = [];
  for (const statement of nameOf(entry.call.field("function") ?? start)?.startsWith("run")
    ? earlier.toReversed()
    : []) {
    const [first] = statement.type === "expression_statement" ? statement.children : [];
    if (first?.type === "call" && isLogging(program, first)) continue;
    const [target, value] = [first?.field("left"), first?.type === "assignment" ? first.field("right") : undefined];
    const option = target && program.is(target.field("object"), `${HIGH_LEVEL}.settings`) ? nameOf(target) : undefined;
    if (!option || !value || !/^[\w.()"' ]+$/.test(value.text) || !ownsLines(statement)) break;
    if (/^(host|port)$/.test(option)) found.unshift({ statement, option, value });
  }
  return found;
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
  const readsEnvironment = keepsEnvironment(context, constructors);
  const lacksCheck = keepsAnyHost(context, constructors);
  const remote = model.entries.filter(({ transport }) => transport !== "stdio");
  const canMove = ([name, argument]: [string, Node]): boolean => {
    const [value, takers] = [argument.field("value") ?? argument, remote.filter((entry) => takes(entry, name))];
    const isLiteral = value.descendants("identifier").length === 0;
    return takers.length > 0 ? takers.every(({ call }) => isMovable(program, value, call)) : isLiteral;
  };
  const assigned = new Map(remote.map((entry) => [entry, assignedBefore(context, entry)]));
  const isEachAssigned =
    [...assigned.values()].flat().length === settings?.length &&
    [...assigned.values()].every(
      (own) => own.length > 0 && new Set(own.map(({ option }) => option)).size === own.length,
    ) &&
    given.every(([name]) => !/^(host|port|transport_security)$/.test(name));
  const moved = [...given.map(([name]) => name), ...(settings ?? [])];
  const isOverridden = context.model.nodes("function_definition").some((fn) => nameOf(fn) === "streamable_http_app");
  const keepsDefaults = readsEnvironment || lacksCheck;
  const needsSettings =
    isOpen || isOverridden || (settings.length > 0 && !isEachAssigned) || keepsDefaults || gainsEndpoint(context);
  const canMoveAll = (): boolean =>
    hasPlainStarts(context, constructors) &&
    given.every(canMove) &&
    remote.every((entry) => takesAnyway(context, entry, moved));
  if (!needsSettings && (moved.length === 0 || canMoveAll())) {
    for (const [name, argument] of given) {
      writer.removeItem(argument);
      for (const entry of remote) if (takes(entry, name)) writer.addItems(entry.call, argument.text);
    }
    for (const [{ call }, own] of assigned) passAssigned(context, call, own);
    return false;
  }
  writer.enable("http", ...given.map(([name]) => name), ...(settings ?? []));
  if (isOpen || readsEnvironment) writer.enable("every-option");
  if (readsEnvironment) writer.enable("environment");
  if (!lacksCheck && !sdks.mcp.predates(SINCE.mcpChecksHost)) writer.enable("host-check");
  if (gainsEndpoint(context)) writer.enable("sse-only");
  return true;
}

/** In mcp 1 another `settings.host` left the check for localhost on, and in mcp 2 another `host` turns it off. */
function passAssigned({ writer, note }: StepContext, call: Node, assigned: readonly Assigned[]): void {
  for (const { statement, option, value } of assigned) {
    writer.edit(withoutLines(statement));
    writer.addItems(call, `${option}=${value.text}`);
  }
  if (!assigned.some(({ option }) => option === "host")) return;
  writer.addItems(call, `transport_security=${writer.helper(call, { part: "hosts", name: "LOCALHOST_ONLY" })}`);
  note(
    "As before, only requests to localhost are served, whatever the host. Change LOCALHOST_ONLY to allow other names.",
  );
}
