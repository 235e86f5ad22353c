import { lostNoticesOf } from "../../../src/python/detect/notices.ts";
import { REMOVED_METHODS, STANDALONE_SERVER } from "../../../src/python/frameworks/standalone.ts";
import { isStateless } from "../../../src/python/frameworks/stateless.ts";
import { allowsBelow } from "../../../src/python/manifest/ranges.ts";
import type { Analysis } from "../../../src/python/model/analysis.ts";
import { type Handler, membersOf } from "../../../src/python/model/model.ts";
import { STANDALONE, STANDALONE_CONTEXT } from "../../../src/python/model/sdk-facts.ts";
import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import {
  accessOf,
  argumentOf,
  argumentsOf,
  callOf,
  functionOf,
  isAsync,
  nameOf,
  ownNodes,
  wrapped,
} from "../../../src/python/program/syntax.ts";
import { names } from "../../../src/spec/pypi-names.ts";
import { SINCE } from "../../../src/spec/pypi-sdks.ts";
import type { StepContext } from "../step.ts";
import { noteAt } from "./note-at.ts";
import { isDescribedAnew } from "./docstrings.ts";
import { portHiddenArguments, portProxy, portTasks } from "./fastmcp-calls.ts";
import { portRequests } from "./fastmcp-requests.ts";
import { portToolResults, returnsText } from "./fastmcp-results.ts";
import { isNormalUri } from "./fields.ts";
import { constructorCalls } from "./servers.ts";
import { gainsEndpoint } from "./sse.ts";

const { httpOptions, keptOptions } = STANDALONE_SERVER;
/** Options that only early versions took, and that no client saw. */
const IDLE_OPTIONS = names("dependencies description");
const THREAD_BOUND =
  /^(sqlite3\.connect|duckdb\.connect|threading\.local|asyncio\.(get_(event|running)_loop|create_task|ensure_future)|signal\.signal|win32com|pythoncom|playwright\.sync_api|xlwings|tkinter)\b/;

function isThreadBound(program: Program, fn: Node): boolean {
  const calls = [...program.reachableFrom([fn])].flatMap((reached) => ownNodes(reached, "call"));
  return calls.some((call) =>
    program.externalsOf(call.field("function")).some(({ path, site }) => {
      const isMadeForTheCall = path.includes("connect") && calls.includes(site ?? call);
      return THREAD_BOUND.test(path) && !isMadeForTheCall;
    }),
  );
}

/** fastmcp guesses the Host check from the address only where it listens itself. */
function runsHttp({ model }: Analysis): boolean {
  return model.entries.some(
    ({ call, transport }) => transport !== "stdio" && !call.field("function")?.text.endsWith("http_app"),
  );
}

function checksHost(analysis: Analysis): boolean {
  return runsHttp(analysis) && !analysis.sdks.fastmcp.predates(SINCE.fastmcpChecksHost);
}

function needsPython311({ manifests }: Analysis): boolean {
  return manifests.some(({ python }) => python && !allowsBelow(python.specifier, "3.11"));
}

/** What of an earlier fastmcp's behaviour the server relies on. With none of it, fastmcp's own class will do. */
function standaloneFeatures(analysis: Analysis): string[] {
  const { program, model, sdks } = analysis;
  const { predates, mayPredate, ranBefore } = sdks.fastmcp;
  const handlers = (role: string): Handler[] =>
    model.handlers.filter((handler) => handler.server === STANDALONE && handler.role === role);
  const isUnknown = (role: string): boolean => {
    return model
      .members(STANDALONE, role)
      .some((member) => !handlers(role).some(({ registration }) => registration.contains(member)));
  };
  const staysOnLoop = ({ fn }: Handler): boolean => {
    return (
      !isAsync(fn) &&
      (predates(SINCE.fastmcpUsesThreads) || (mayPredate(SINCE.fastmcpUsesThreads) && isThreadBound(program, fn)))
    );
  };
  const hasLongDocs = (role: string): boolean =>
    isUnknown(role) ||
    handlers(role).some(
      (handler) => !argumentOf(handler.registration, "description") && isDescribedAnew(analysis, handler.fn),
    );
  const converts = (role: string): boolean =>
    handlers(role).some((handler) => staysOnLoop(handler) || (mayPredate("3") && !returnsText(program, handler.fn)));
  const options = constructorCalls(program, STANDALONE).flatMap((call) => argumentsOf(call).all);

  const wanted: Record<string, boolean> = {
    "standalone-http":
      membersOf(program, STANDALONE, ["settings"]).length > 0 ||
      options.some(
        (option) =>
          httpOptions.has(option.field("name")?.text ?? "") || (option.type === "dictionary_splat" && ranBefore("3")),
      ),
    "standalone-prompts": converts("prompt") || hasLongDocs("prompt"),
    "standalone-resources": converts("resource"),
    "standalone-uris": model.calls(STANDALONE, "resource").some((call) => {
      const uri = program.constantOf(argumentOf(call, "uri", 0));
      return uri !== undefined && !isNormalUri(uri);
    }),
    "any-host": runsHttp(analysis) && predates(SINCE.fastmcpChecksHost),
    "local-host": checksHost(analysis) && !needsPython311(analysis),
    "standalone-no-streams":
      model.entries.some((entry) => entry.transport !== "stdio" && isStateless(analysis, entry) !== false) &&
      lostNoticesOf(analysis).length === 0,
    "sse-only": gainsEndpoint(analysis),
    enabled: model.calls(STANDALONE, "tool").some((call) => argumentOf(call, "enabled")),
    "added-tools":
      options.some((option) => nameOf(option) === "tools") ||
      model.calls(STANDALONE, "add_tool").some((call) => addsToolDescribedAnew(analysis, call)),
    docstrings: hasLongDocs("tool") || hasLongDocs("prompt"),
    threads: handlers("tool").some(staysOnLoop) || (isUnknown("tool") && predates(SINCE.fastmcpUsesThreads)),
    ...Object.fromEntries(
      [...REMOVED_METHODS].map((name) => [name, membersOf(program, STANDALONE, [name]).length > 0]),
    ),
  };
  return Object.keys(wanted).filter((feature) => wanted[feature]);
}

function addsToolDescribedAnew(analysis: Analysis, call: Node): boolean {
  const { program } = analysis;
  const given = argumentOf(call, "tool", 0);
  const made = given && program.resolve(given);
  const isMadeHere = made && program.is(made.field("function"), /Tool\.from_function$/);
  if (isMadeHere && argumentOf(made, "description")) return false;
  const definitions = program.functionsOf(isMadeHere ? argumentOf(made, "fn", 0) : given);
  return definitions.length === 0 || definitions.some((fn) => isDescribedAnew(analysis, fn));
}

function noteThreads(context: StepContext): void {
  const { model, sdks } = context;
  if (!sdks.fastmcp.ranBefore(SINCE.fastmcpUsesThreads)) return;
  const tools = model.handlers.filter(
    ({ server, role, fn }) => server === STANDALONE && role === "tool" && !isAsync(fn),
  );
  noteAt(
    context,
    tools.map(({ registration }) => registration),
    "`def` tools now run side by side in worker threads. The lockfile's fastmcp runs one at a time.",
  );
}

export function portStandalone(context: StepContext): void {
  const { program, sdks, writer } = context;
  if (!sdks.fastmcp.needsPort || !sdks.fastmcp.imported) return;
  const features = standaloneFeatures(context);
  writer.enable(...features);
  if (!features.includes("threads")) noteThreads(context);
  if (checksHost(context) && needsPython311(context)) context.floors.fastmcp = SINCE.fastmcp4ChecksHost;
  if (!sdks.fastmcp.ranBefore(SINCE.fastmcpParsesDocstrings)) writer.enable("summaries");
  for (const call of constructorCalls(program, STANDALONE)) portOptions(context, call);
  for (const call of program.nodes("call")) {
    const path = program.pathsOf(call.field("function")).find((found) => found.startsWith("fastmcp."));
    if (path) portCall(context, call, path);
  }
  portToolResults(context);
  portRequests(context);
  portTasks(context);
  portHiddenArguments(context);
  if (!sdks.fastmcp.mayPredate("3")) return;
  portRequestState(context);
  portComponents(context);
}

function portOptions({ writer, unported }: StepContext, call: Node): void {
  const { keywords } = argumentsOf(call);
  const duplicates = [...keywords]
    .filter(([keyword]) => keyword.startsWith("on_duplicate_"))
    .map(([, argument]) => argument);
  const agree = new Set(duplicates.map((argument) => argument.field("value")?.text)).size === 1;
  for (const [keyword, argument] of keywords) {
    if (IDLE_OPTIONS.has(keyword) || (agree && duplicates.slice(1).includes(argument))) writer.removeItem(argument);
    else if (agree && argument === duplicates[0]) writer.replace(argument.field("name") ?? argument, "on_duplicate");
    else if (!keptOptions?.has(keyword) && !httpOptions.has(keyword))
      unported(argument, `fastmcp 4 has no option \`${keyword}\`.`);
  }
}

function portCall(context: StepContext, call: Node, path: string): void {
  const { program, sdks, writer, unported } = context;
  const { keywords, positional, all } = argumentsOf(call);
  const { predates } = sdks.fastmcp;
  if (path.endsWith(".as_proxy")) portProxy(context, call);
  if (path === `${STANDALONE}.import_server` && typeof program.constantOf(positional[0]) === "string")
    unported(call, "Pass the server first, and then the prefix.");
  if (path === `${STANDALONE}.mount`) {
    const [first, second] = positional;
    const prefix = keywords.get("prefix")?.field("name");
    if (prefix) writer.replace(prefix, "namespace");
    if (first && second && typeof program.constantOf(first) === "string")
      writer.replace({ ...first.span, end: second.end }, `${second.text}, ${first.text}`);
  }
  const fn = /(Tool|Prompt)\.from_function$/.test(path) ? argumentOf(call, "fn", 0) : undefined;
  const definitions = program.functionsOf(fn);
  const isAnew = path.includes("Prompt") && definitions.some((definition) => isDescribedAnew(context, definition));
  if (fn && /^[\w.]+$/.test(fn.text) && isAnew && !keywords.has("description")) {
    writer.addItems(
      call,
      `description=${writer.helper(call, { part: "standalone", name: "description_of" })}(${fn.text})`,
    );
  }
  if (path.includes("Tool") && predates(SINCE.fastmcpUsesThreads) && !definitions.every(isAsync))
    writer.setDefault(call, "run_in_thread", "False");
  if (/\.auth\..*(Provider|JWTVerifier)$/.test(path) && all.length === 0 && !path.includes("InMemory"))
    unported(call, "fastmcp 4 does not read a provider's settings from the environment.");
  if (path === `${STANDALONE_CONTEXT}.read_resource` && predates("3")) writer.wrap(wrapped(call), "(", ").contents");
  if (/^fastmcp\.Context\(\)\.send_\w+_list_changed$/.test(path))
    writer.wrap(call.field("function")?.field("object") ?? call, "", ".session");
}

/** In fastmcp 2 these are plain calls, and the state lasts for one request. */
function portRequestState({ program, model, writer, doubted }: StepContext): void {
  const isSetHere = model.calls(STANDALONE_CONTEXT, "set_state").length > 0;
  for (const member of membersOf(program, STANDALONE_CONTEXT, ["get_state", "set_state"])) {
    const [call, name = ""] = [callOf(member), nameOf(member)];
    if (!call || wrapped(call) !== call) continue;
    if (name === "get_state" && !isSetHere)
      doubted(
        call,
        "Code outside the package sets this state. In fastmcp 4 it must say `await ctx.set_state(key, value, serializable=False)`, or the state is lost.",
      );
    const fn = functionOf(call);
    if (!fn || !isAsync(fn)) {
      writer.callHelper(call, { part: "standalone", name });
      continue;
    }
    const needsBrackets = call.role === "object" || (call.role === "value" && call.parent?.type === "subscript");
    writer.wrap(call, needsBrackets ? "(await " : "await ", needsBrackets ? ")" : "");
    if (name === "set_state") writer.setDefault(call, "serializable", "False");
  }
}

/** In fastmcp 2 a decorator gave the component, with the function as its `fn`. Now it gives the function. */
function portComponents({ program, model, writer, unported }: StepContext): void {
  const decorated = model.handlers.filter(
    ({ server, registration }) => server === STANDALONE && registration.parent?.type === "decorator",
  );
  for (const name of ["fn", "name", "description", "parameters", "tags", "enable", "disable", "run", "key"]) {
    for (const member of program.attributesNamed(name)) {
      const object = member.field("object");
      if (!object || !program.functionsOf(object).some((fn) => decorated.some((handler) => handler.fn === fn)))
        continue;
      if (name === "fn") writer.replace({ ...member.span, start: object.end }, "");
      else unported(accessOf(object) ?? member, "In fastmcp 4 the decorator returns the plain function.");
    }
  }
}
