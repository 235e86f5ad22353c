import { Refused } from "../../core/refusal.ts";
import { APPS_EXTENSION } from "../../spec/npm-sdks.ts";
import { kindOfCall } from "../model/effects/call-kinds.ts";
import type { Entry } from "../model/entries.ts";
import type { Program } from "../program/program.ts";
import { isSdkModule } from "../program/sdk-roles.ts";
import { fileOf, memberName, methodCall, outermost, spanOf } from "../program/syntax.ts";
import { ts } from "../program/ts.ts";
import type { SdkValue } from "../program/values.ts";
import type { Analysis } from "../model/analysis.ts";

const COPIED_HOOK = /^(onerror|onclose|oninitialized|fallbackRequestHandler|fallbackNotificationHandler)$/;
const RECORDED_METHOD = /^(register(Tool|Prompt|Resource)|setRequestHandler|setNotificationHandler)$/;
const SDK_METHOD =
  /^(register\w+|\w+Handler|use|notification|request|send\w+|get(Client\w+|Capabilities)|elicitInput|createMessage|listRoots|ping|connect|_\w+)$/;
const ONLY_LOW_LEVEL = /^(notification|request)$/;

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
  const isOurs = ({ site }: SdkValue): boolean => site !== undefined && servers.includes(site);
  const pathsOf = (member: ts.Node): string[] =>
    program
      .sdkMembersOf(member, "server", "protocol")
      .filter(isOurs)
      .filter(({ role, path }) => role === "protocol" || !ONLY_LOW_LEVEL.test(path))
      .map(({ path }) => path);
  const refuse = (place: ts.Node, detail: string): void => {
    if (!isTest(fileOf(place))) throw new Refused("tangled-server", spanOf(place), detail);
  };

  for (const assignment of program.assignments) {
    const patched = pathsOf(assignment.left).find(
      (path) => !COPIED_HOOK.test(path) && !RECORDED_METHOD.test(path) && SDK_METHOD.test(path.split(".")[0] ?? ""),
    );
    if (patched)
      refuse(assignment, `This replaces the server's \`${patched}\`, and a new server would not have the change.`);
  }
  for (const call of program.calls) {
    if (pathsOf(call.expression).some((path) => /^_\w+(\.(set|delete|clear|get))?$/.test(path))) {
      refuse(call, "This reaches into the private parts of one server.");
    }
    const passed = call.arguments.some((argument) => program.sdkValuesOf(argument, "server", "protocol").some(isOurs));
    const [library] = program
      .externalsOf(call.expression)
      // The apps extension only registers tools and resources, which a template records.
      .filter(({ module }) => module !== "global" && !isSdkModule(module) && !module.startsWith(APPS_EXTENSION.name));
    if (
      passed &&
      library &&
      !program.helperOf(call.expression) &&
      !methodCall(call)?.name.match(/^(set|run)$/) &&
      !/^(log|pure)$/.test(kindOfCall(program, call))
    ) {
      refuse(call, `What ${library.module} does to this server would not be done to a new one.`);
    }
  }
  for (const member of servers.flatMap((site) => overridesAt(program, site))) {
    refuse(member, "A new server would not have this override.");
  }
}

function overridesAt(program: Program, site: ts.Node): ts.ClassElement[] {
  const classes = program.valuesOf(site).flatMap((value) => (value.kind === "instance" ? value.node : []));
  return classes
    .flatMap(({ members }) => members)
    .filter((member) => {
      const name = memberName(member) ?? "";
      const inherited = program.accesses.some(
        ({ expression, parent }) =>
          expression.kind === ts.SyntaxKind.SuperKeyword && member.pos <= parent.pos && parent.end <= member.end,
      );
      return name !== "connect" && SDK_METHOD.test(name) && inherited;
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
