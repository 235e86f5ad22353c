import { STANDALONE } from "../../../src/python/model/sdk-facts.ts";
import { argumentOf, argumentsOf, parametersOf, stringOf } from "../../../src/python/program/syntax.ts";
import { SINCE } from "../../../src/spec/pypi-sdks.ts";
import type { StepContext } from "../step.ts";
import { mentionsInDeployment } from "./deployment-files.ts";
import { noteAt } from "./note-at.ts";
import { registered } from "./registrations.ts";

/** `get_http_headers()` leaves out more with each version, the caller's token among it. */
function keepHeaders({ program, model, sdks, writer, doubted }: StepContext): void {
  const { ranBefore, mayPredate } = sdks.fastmcp;
  const calls = model
    .nodes("call")
    .filter((call) => program.is(call.field("function"), /^fastmcp\..*\.get_http_headers$/));
  const spelled = new Set(calls.length > 0 ? model.nodes("string").map((text) => stringOf(text)?.toLowerCase()) : []);
  const lost = Object.entries(SINCE.fastmcpHidesHeader)
    .filter(([header, version]) => ranBefore(version) || (mayPredate(version) && spelled.has(header)))
    .map(([header]) => header);
  for (const call of lost.length > 0 ? calls : []) {
    if (program.constantOf(argumentOf(call, "include_all", 0)) === true) continue;
    const given = argumentOf(call, "include", 1);
    const quoted = lost.map((header) => writer.string(call, header));
    const missing = quoted.filter((header) => !given?.text.toLowerCase().includes(header.slice(1, -1)));
    if (!given) writer.addItems(call, `include={${quoted.join(", ")}}`);
    else if (given.type === "set") writer.addItems(given, ...missing);
    else if (spelled.has("cookie")) doubted(given, "fastmcp 4 leaves out `cookie` too, unless it is included here.");
  }
  if (!model.mayServeHttp || !ranBefore(SINCE.fastmcpHidesHeader.authorization)) return;
  const forwarding = model.servers.filter(({ call }) =>
    program.is(call.field("function"), /\.from_(openapi|fastapi)$/),
  );
  for (const { call } of forwarding)
    doubted(call, "This version passes each caller's `Authorization` on to the API, and fastmcp 4 does not.");
}

/** fastmcp 4 would not find a resource whose parameter looks like an absolute path, or holds `..`. */
function keepTemplateParameters(context: StepContext): void {
  const { model, writer } = context;
  const { handlers } = registered(context, STANDALONE, "resource");
  const open = handlers.filter(({ fn }) =>
    parametersOf(fn).some(({ annotation }) => !/^(int|float|bool|Context\b.*)$/.test(annotation?.text ?? "")),
  );
  const servers = open.length > 0 ? model.servers.filter(({ call }) => argumentsOf(call).splats.length === 0) : [];
  for (const { call } of servers) writer.setDefault(call, "resource_security", "None");
  noteAt(
    context,
    open.map(({ registration }) => registration),
    "`resource_security=None` lets these parameters be any text, as before. Remove it to refuse `..` and absolute paths.",
  );
}

function refuseAuthFromEnvironment(context: StepContext): void {
  const { model, sdks, note, doubted } = context;
  if (!sdks.fastmcp.mayPredate("3") || !model.mayServeHttp) return;
  note("fastmcp 4 does not read FASTMCP_SERVER_AUTH. If a deployment sets it, pass `auth=` in the code first.");
  const detail = "fastmcp 4 does not set up authentication from the environment, so the server would be open.";
  for (const place of mentionsInDeployment(context, /FASTMCP_SERVER_AUTH/)) doubted(place, detail);
}

/** What fastmcp 4 lets a handler see of a request. */
export function portRequests(context: StepContext): void {
  keepHeaders(context);
  keepTemplateParameters(context);
  refuseAuthFromEnvironment(context);
}
