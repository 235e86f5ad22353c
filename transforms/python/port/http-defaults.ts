import { membersOf } from "../../../src/python/model/model.ts";
import { HIGH_LEVEL } from "../../../src/python/model/sdk-facts.ts";
import type { Node } from "../../../src/python/program/node.ts";
import { isTarget } from "../../../src/python/program/scopes.ts";
import { accessOf, argumentOf, argumentsOf, nameOf } from "../../../src/python/program/syntax.ts";
import { SINCE } from "../../../src/spec/pypi-sdks.ts";
import type { StepContext } from "../step.ts";
import { mentionsInDeployment } from "./deployment-files.ts";
import { noteAt } from "./note-at.ts";

// Where only the lockfile is old, a locked install and a fresh one differ today, and the rewrite can keep only one.

const LOOPBACK = /^(127\.0\.0\.1|localhost|::1)$/;
const MAKES_APP = /^mcp\.MCPServer\(\)\.(sse_app|streamable_http_app)$/;
const HTTP_VARIABLE = /FASTMCP_(HOST|PORT|\w+_PATH|JSON_RESPONSE|STATELESS_HTTP)\b/;

/** Whether the server takes its HTTP options from FASTMCP_PORT and its like. Reports the lines that no longer do. */
export function keepsEnvironment(context: StepContext, constructors: readonly Node[]): boolean {
  const { program, model, sdks } = context;
  if (!model.mayServeHttp || !sdks.mcp.ranBefore(SINCE.mcpIgnoresEnvironment)) return false;
  const isKept =
    sdks.mcp.predates(SINCE.mcpIgnoresEnvironment) ||
    mentionsInDeployment(context, HTTP_VARIABLE).length > 0 ||
    program.modules.some(({ text }) => HTTP_VARIABLE.test(text));
  const text = "FASTMCP_HOST, FASTMCP_PORT and their like are no longer read. The lockfile's mcp reads them.";
  if (!isKept) noteAt(context, constructors, text);
  return isKept;
}

/**
 * Whether the server goes on without a Host check. mcp guesses that from the constructor's host, so it would turn away
 * every remote caller of a server that listens elsewhere. Reports the lines at which the lockfile's version differs.
 */
export function keepsAnyHost(context: StepContext, constructors: readonly Node[]): boolean {
  const { model, sdks } = context;
  if (!model.mayServeHttp || !sdks.mcp.ranBefore(SINCE.mcpChecksHost)) return false;
  if (sdks.mcp.predates(SINCE.mcpChecksHost)) return true;
  const guessed = constructors.filter(
    (call) => !argumentOf(call, "transport_security") && isLocal(context, call) !== false,
  );
  const isKept = guessed.some((call) => isLocal(context, call)) && mayListenElsewhere(context);
  const text = isKept
    ? `Any Host is served, as on the lockfile's mcp. From ${SINCE.mcpChecksHost} on only localhost would be.`
    : "On localhost, a request for another Host now gets 421, also through a proxy. The lockfile's mcp serves it.";
  noteAt(context, guessed, `${text} \`transport_security\` names the hosts to allow.`);
  return isKept;
}

/** Whether the `host` of a call is localhost, which is the default. Undefined if it is set at run time. */
function isLocal({ program }: StepContext, call: Node): boolean | undefined {
  const given = argumentOf(call, "host");
  if (!given) return argumentsOf(call).splats.length === 0 || undefined;
  const host = program.constantOf(given);
  return typeof host === "string" ? LOOPBACK.test(host) : undefined;
}

/** The host is set after the constructor, or the app is handed to a web server that is not known to stay local. */
function mayListenElsewhere(context: StepContext): boolean {
  const { program, model } = context;
  const setsHost = membersOf(program, HIGH_LEVEL, ["settings"])
    .flatMap((member) => accessOf(member) ?? [])
    .some((setting) => nameOf(setting) === "host" && isTarget(setting) && !model.isTest(setting.file));
  const givesApp = model.entries.some(({ call }) => program.is(call.field("function"), MAKES_APP));
  const listeners = model.nodes("call").filter((call) => program.is(call.field("function"), /^uvicorn\.(run|Config)$/));
  return setsHost || (givesApp && (listeners.length === 0 || !listeners.every((call) => isLocal(context, call))));
}
