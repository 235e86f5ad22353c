import { Refused } from "../../core/refusal.ts";
import { APPS_EXTENSION } from "../../spec/npm-sdks.ts";
import { SERVER_MEMBERS } from "../../spec/npm-surface.ts";
import { effectOf } from "../model/effects/library-calls.ts";
import type { Entry } from "../model/entries.ts";
import type { Program } from "../program/program.ts";
import { isWritten } from "../program/scopes.ts";
import { HELPER_MODULE, isSdkModule } from "../program/sdk-roles.ts";
import { type CallNode, fileOf, memberName, outermost, spanOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { SdkValue } from "../program/values.ts";
import type { Analysis } from "../model/analysis.ts";

/** A copy is given these hooks. The others act on the template, whose registrations are recorded behind them. */
const REPLACEABLE =
  /^(on(error|close|initialized)|fallback(Request|Notification)Handler|register(Tool|Prompt|Resource)|set(Request|Notification)Handler|tool|prompt|resource|close)$/;
const DEFINES_MEMBERS =
  /^(Object\.(assign|definePropert(y|ies)|setPrototypeOf)|Reflect\.(set\w*|(define|delete)Property))$/;
const LOST = "This changes one server, and a new server would not have the change.";

export function isTemplate(program: Program, site: ts.Node): boolean {
  return program.sdkValuesOf(site, "server", "protocol").some(({ className }) => className?.endsWith("Template"));
}

/** The SDK's class as it is named where a server is constructed, or where its subclass is declared. */
export function sdkClassOf(program: Program, site: ts.Node): ts.Expression | undefined {
  let name = ts.isNewExpression(site) ? site.expression : undefined;
  for (let depth = 0; name && !program.sdkExportOf(name) && depth < 16; depth += 1) {
    const type = program.valuesOf(name).find((value) => value.kind === "class");
    const bases = type?.kind === "class" ? type.node.heritageClauses : undefined;
    name = bases?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types[0]?.expression;
  }
  return name;
}

/** Another package's server may be of the old SDK. */
export function checkBuiltHere({ servers, node }: Entry): void {
  if (servers.length === 0) {
    throw new Refused(
      "server-built-elsewhere",
      spanOf(node),
      "This package does not construct the server that it connects here.",
    );
  }
}

/** Throws unless everything that is done to an entry point's servers can be repeated on copies of them. */
export function checkCopiable({ program, isTest }: Analysis, entry: Entry): void {
  checkBuiltHere(entry);
  const { servers } = entry;
  const refuse = (place: ts.Node, detail: string | undefined): void => {
    if (detail && !isTest(fileOf(place))) throw new Refused("tangled-server", spanOf(place), detail);
  };
  for (const access of program.accesses) {
    const { parent } = outermost(access);
    const isChanged = isWritten(access) || ts.isDeleteExpression(parent);
    if (isChanged && isLost(program, servers, access.expression, memberName(access))) refuse(parent, LOST);
  }
  for (const call of [...program.calls, ...program.constructions]) refuse(call, problemOfCall(program, servers, call));
  for (const member of servers.flatMap((site) => overridesAt(program, site)))
    refuse(member, "A new server would not have this override.");
}

/** Whether no copy would have a change to a member of what a node holds. Undefined names any member. */
function isLost(program: Program, servers: readonly ts.Node[], owner: ts.Node, name: string | undefined): boolean {
  const isOurs = ({ site }: SdkValue): boolean => site !== undefined && servers.includes(site);
  return program.valuesOf(owner).some((value) => {
    if (value.kind !== "sdk") return false;
    if (value.role === "registration")
      return program.registrations.some((one) => one.call === value.site && one.servers.some(isOurs));
    const members = isOurs(value) ? SERVER_MEMBERS.get(value.role) : undefined;
    if (!members) return false;
    // A member that the SDK does not have is the project's own, and its code finds that on the template.
    if (value.path !== "") return members.has(value.path.replace(/\W.*/, ""));
    return name === undefined || (members.has(name) && !REPLACEABLE.test(name));
  });
}

function problemOfCall(program: Program, servers: readonly ts.Node[], call: CallNode): string | undefined {
  const [target, ...rest] = call.arguments ?? [];
  const externals = program.externalsOf(call.expression);
  const builtIn = externals.find(({ module }) => module === "global")?.path ?? "";
  const names = builtIn === "Proxy" ? [undefined] : DEFINES_MEMBERS.test(builtIn) ? namesIn(program, rest) : [];
  if (target && names.some((name) => isLost(program, servers, target, name))) return LOST;

  const isOurs = ({ site }: SdkValue): boolean => site !== undefined && servers.includes(site);
  const isPrivate = ({ role, path }: SdkValue): boolean =>
    path.startsWith("_") && !!SERVER_MEMBERS.get(role)?.has(path.replace(/\W.*/, ""));
  if (program.sdkMembersOf(call.expression, "server", "protocol").filter(isOurs).some(isPrivate))
    return "This reaches into the private parts of one server.";

  // The apps extension only registers tools and resources, which a template records.
  const isKnown = (module: string): boolean =>
    ["global", "async_hooks", HELPER_MODULE].includes(module) ||
    isSdkModule(module) ||
    module.startsWith(APPS_EXTENSION.name);
  const library = externals.find(({ module }) => !isKnown(module));
  const isPassed = (argument: ts.Node): boolean => program.sdkValuesOf(argument, "server", "protocol").some(isOurs);
  if (!library || !call.arguments?.some(isPassed)) return undefined;
  // A tracer counts as a log too, but wraps what it is given.
  const isPrinted = effectOf(library) === "log" && /(^|\.)(debug|info|warn|error|log)$/.test(library.path);
  return isPrinted ? undefined : `What ${library.module} does to this server would not be done to a new one.`;
}

/** The members that `Object.assign(target, ...rest)` and its kin may change. Undefined stands for any. */
function namesIn(program: Program, rest: readonly ts.Expression[]): (string | undefined)[] {
  const key = rest[0] && program.constantOf(rest[0]);
  if (typeof key === "string") return [key];
  return rest.flatMap((source) => {
    const literal = program.resolve(source);
    return ts.isObjectLiteralExpression(literal) ? literal.properties.map(memberName) : undefined;
  });
}

/** An own `connect` has run by the time that it asks for a copy, and an own `close` runs on the template. */
function overridesAt(program: Program, site: ts.Node): ts.ClassElement[] {
  const [role = ""] = program.sdkValuesOf(site, "server", "protocol").map((value) => value.role);
  const classes = new Set(program.valuesOf(site).flatMap((value) => (value.kind === "instance" ? value.node : [])));
  for (const { heritageClauses } of classes) {
    const base = heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types[0]?.expression;
    for (const value of base ? program.valuesOf(base) : []) if (value.kind === "class") classes.add(value.node);
  }
  return [...classes]
    .flatMap(({ members }) => members)
    .filter((member) => {
      const name = memberName(member) ?? "";
      return SERVER_MEMBERS.get(role)?.has(name) && !/^(connect|close|on\w+|fallback\w+)$/.test(name);
    });
}

/** The calls of the helper file's adapters on some servers, which must be made on their copies instead. */
export function adapterCalls(
  program: Program,
  servers: readonly ts.Node[],
  adapters: readonly string[],
): ts.CallExpression[] {
  return program.sdkCalls.filter(({ expression, arguments: [target] }) => {
    if (!target || !adapters.includes(program.helperOf(expression) ?? "")) return false;
    return program
      .sdkValuesOf(outermost(target), "server", "protocol")
      .some(({ site }) => site && servers.includes(site));
  });
}
