import { fateOf, isGone, isJudgedWhole } from "../../../src/python/frameworks/frameworks.ts";
import { INNER_DECORATORS } from "../../../src/python/frameworks/high-level.ts";
import { tableEntryOf } from "../../../src/python/model/handler-table.ts";
import { isMemberOf } from "../../../src/python/model/model.ts";
import { CONTEXT, HIGH_LEVEL, LOW_LEVEL, SESSION, STANDALONE } from "../../../src/python/model/sdk-facts.ts";
import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import { isTarget } from "../../../src/python/program/scopes.ts";
import { accessOf, argumentsOf, callOf, nameOf, stringOf, wrapped } from "../../../src/python/program/syntax.ts";
import type { Value } from "../../../src/python/program/values.ts";
import { isHelperCode } from "../../../src/python/writer/helper-section.ts";
import { MEMBERS, shortName } from "../../../src/spec/pypi-names.ts";
import type { StepContext } from "../step.ts";

const RENAMED_KEYWORDS: Readonly<Record<string, string>> = { message: "data", requestedSchema: "requested_schema" };
const RENAMED_MEMBERS: Readonly<Record<string, string>> = {
  [`${HIGH_LEVEL}._mcp_server`]: "_lowlevel_server",
  [`${CONTEXT}.fastmcp`]: "mcp_server",
  [`${SESSION}._client_params`]: "client_params",
};

const SDK_PATH = /^(fast)?mcp\./;
const UNKNOWN_SERVER = "If this is the SDK's server, `_mcp_server` is gone. Annotate its type.";

function isPorted({ sdks }: StepContext, owner: string): boolean {
  return SDK_PATH.test(owner) && sdks[owner.startsWith("fast") ? "fastmcp" : "mcp"].needsPort;
}

/** Switches on the part of the helper code that stands in for a member. */
function provide({ writer }: StepContext, owner: string, name: string): void {
  if (owner === HIGH_LEVEL && name === "get_context") writer.enable("context");
  if (owner === LOW_LEVEL && name === "request_context") writer.enable("low-level-context");
}

/** `getattr(server, "name", None)` and `hasattr` would not fail after the upgrade, but quietly find nothing. */
export function portReflection(context: StepContext): void {
  const { program, writer, unported } = context;
  for (const call of program.nodes("call")) {
    const [object, label] = argumentsOf(call).positional;
    const name = stringOf(label);
    if (!label || !name || !program.is(call.field("function"), /^builtins\.(get|has)attr$/) || isHelperCode(call))
      continue;
    for (const owner of program.pathsOf(object).filter((path) => isPorted(context, path))) {
      const renamed = RENAMED_MEMBERS[`${owner}.${name}`];
      if (renamed) writer.replace(label, label.text.replace(name, renamed));
      else if (fateOf(owner, name) === "survives") provide(context, owner, name);
      else if (isGone(owner, name)) unported(label, `\`${name}\` is not known to survive the upgrade.`);
    }
  }
}

/** Where a server arrives by a way that cannot be followed, these members still tell what it is. */
export function portUnresolvedMembers(context: StepContext): void {
  const { program, model, writer, unported } = context;
  const kinds = new Set(model.servers.map(({ kind }) => kind));
  const isServerCode = (member: Node): boolean => !isHelperCode(member) && !model.isTest(member.file);
  const unresolved = (name: string): Node[] =>
    program
      .attributesNamed(name)
      .filter((member) => isServerCode(member) && program.valuesOf(member.field("object")).length === 0);
  const readsVariable = program.modules.some(({ text }) => /\brequest_ctx\b/.test(text));
  if (readsVariable || unresolved("get_context").length > 0) writer.enable("context");
  if (readsVariable || unresolved("request_context").length > 0) writer.enable("low-level-context");
  if (!kinds.has(HIGH_LEVEL)) return;
  if (kinds.has(STANDALONE) || program.attributesNamed("_mcp_server").some(isTarget)) return;
  for (const member of unresolved("_mcp_server")) {
    const inner = nameOf(accessOf(member) ?? member) ?? "";
    if (fateOf(`${HIGH_LEVEL}._mcp_server`, inner) === "survives" && !INNER_DECORATORS.has(inner))
      writer.replace(member.field("attribute") ?? member, "_lowlevel_server");
    else unported(member, UNKNOWN_SERVER);
  }
  // A library such as importlib may hand back the project's server, or an object with a `_mcp_server` of its own.
  const isFromLibrary = (value: Value): boolean => value.kind === "external" && !SDK_PATH.test(value.path);
  for (const member of program.attributesNamed("_mcp_server").filter(isServerCode)) {
    const values = program.valuesOf(member.field("object"));
    if (values.length > 0 && values.every(isFromLibrary)) context.doubted(member, UNKNOWN_SERVER);
  }
}

export function portMembers(context: StepContext): void {
  const { program, unported } = context;
  const found = program.nodes("attribute").flatMap((member) => {
    const owners = [
      ...new Set([
        ...program.pathsOf(member.field("object")),
        ...program.pathsOf(member).map((path) => path.replace(/\.\w+$/, "")),
      ]),
    ];
    const known = owners.filter((owner) => isPorted(context, owner));
    return isHelperCode(member)
      ? []
      : known.filter((owner) => isMemberOf(program, member, [owner])).map((owner) => ({ member, owner }));
  });
  const assigned = new Set(
    found.filter(({ member }) => isTarget(member)).map(({ member, owner }) => `${owner}.${nameOf(member)}`),
  );

  for (const { member, owner } of found) {
    const name = nameOf(member) ?? "";
    const isTestLookup =
      owner === LOW_LEVEL &&
      name === "request_handlers" &&
      context.model.isTest(member.file) &&
      !isTarget(member.parent ?? member);
    const fate = isJudgedWhole(owner) ? fateOf(owner, name) : isGone(owner, name) ? "lost" : "absent";
    const isOwn =
      program.definitionsOf(member).length > 0 || (assigned.has(`${owner}.${name}`) && owner.endsWith("()"));
    // A private member that no measured version has may be another version's.
    const isDoubtful = fate === "absent" && isJudgedWhole(owner) && name.startsWith("_") && !isProbed(program, member);
    const isSdks = isGone(owner, name) || (fate === "lost" && MEMBERS.get(shortName(owner))?.has(name));
    if (name === "request_handlers" && tableEntryOf(program, member)) continue;
    if (isTestLookup) context.writer.enable(name);
    else if (fate === "survives") portMember(context, member, owner, name);
    else if (isSdks || ((fate === "lost" || isDoubtful) && !isOwn && !name.startsWith("__")))
      (isGone(owner, name) ? unported : context.doubted)(member, `\`${name}\` is not known to survive the upgrade.`);
  }
}

/** Whether a member is only used where `hasattr` has found it. */
function isProbed(program: Program, member: Node): boolean {
  const isProbe = (call: Node): boolean => {
    const [object, label] = argumentsOf(call).positional;
    const isSame = object?.text === member.field("object")?.text && stringOf(label) === nameOf(member);
    return isSame && call.parent?.type !== "not_operator" && program.is(call.field("function"), "builtins.hasattr");
  };
  for (let branch: Node | undefined = member; branch; branch = branch.ancestor("if_statement", "elif_clause"))
    if (branch.field("condition")?.descendants("call").some(isProbe)) return true;
  return false;
}

/** The clause around a node that catches a `ValueError`, if none catches more. */
function catchesValueError(node: Node): Node | undefined {
  const attempt = node.ancestor("try_statement");
  const clauses = attempt?.field("body")?.contains(node) ? attempt.children : [];
  const caught = clauses.flatMap((clause) => (clause.type === "except_clause" ? clause.children.slice(0, 1) : []));
  const naming = caught.find(({ text }) => /\bValueError\b/.test(text));
  return naming && !/Exception|ResourceError/.test(naming.text) ? naming : undefined;
}

function portMember(context: StepContext, member: Node, owner: string, name: string): void {
  const { program, model, writer, unported } = context;
  const rename = (to: string): void => writer.replace(member.field("attribute") ?? member, to);
  const call = callOf(member);
  const { keywords, positional } = argumentsOf(call ?? member);
  const refuseKeywords = (...gone: string[]): void => {
    for (const [keyword, argument] of keywords)
      if (gone.includes(keyword)) unported(argument, `\`${keyword}\` is gone, or takes another type, in mcp 2.`);
  };

  provide(context, owner, name);
  const isReplaced =
    name === "call_tool" ? !call : isTarget(member) && /^(list_\w+|read_resource|get_prompt)$/.test(name);
  if (owner === HIGH_LEVEL && isReplaced && !model.isTest(member.file))
    unported(member, `mcp 2 calls a replaced \`${name}\` for each request, and in another way than this code expects.`);
  const catcher = [HIGH_LEVEL, CONTEXT].includes(owner) && name === "read_resource" && catchesValueError(member);
  if (catcher)
    context.doubted(catcher, "In mcp 2 a missing resource raises `ResourceError`, which is no `ValueError`.");
  if (owner === "mcp.ClientSession()") refuseKeywords("read_timeout_seconds");
  if (owner === "mcp.ClientSession()" && name.endsWith("_resource") && positional[0]?.type === "call")
    writer.wrap(positional[0], "str(", ")");
  if (owner.startsWith("mcp.") && name === "run") refuseKeywords("stateless", "mount_path");
  if (owner === HIGH_LEVEL && call && /^(sse_app|run_sse_async)$/.test(name) && positional.length + keywords.size > 0) {
    unported(call, "`mount_path` is gone. Mount the app under that path instead.");
  }
  if (
    (owner === CONTEXT && /^(log|debug|info|warning|error)$/.test(name)) ||
    (owner === SESSION && name.startsWith("elicit"))
  ) {
    for (const [keyword, argument] of keywords) {
      const to = owner === SESSION && keyword === "message" ? undefined : RENAMED_KEYWORDS[keyword];
      if (to) writer.replace(argument.field("name") ?? argument, to);
    }
  }

  switch (`${owner}.${name}`) {
    case `${HIGH_LEVEL}._mcp_server`:
      return rename("_lowlevel_server");
    case `${CONTEXT}.fastmcp`:
      return rename("mcp_server");
    case `${CONTEXT}.client_id`:
      writer.wrap(member, "(");
      return rename(`request_context.meta or {}).get(${writer.string(member, "client_id")})`);
    case `${SESSION}._client_params`:
      return model.isTest(member.file) ? rename("client_params") : undefined;
    case `${HIGH_LEVEL}.call_tool`: {
      const result = call && wrapped(call);
      const isSuper = program.valuesOf(member.field("object")).some(({ kind }) => kind === "super");
      const outer = result?.parent?.parent;
      const awaited =
        result === call && outer && program.is(outer.field("function"), /^asyncio\.run$|\.run_until_complete$/)
          ? outer
          : result;
      if (!awaited || isSuper || awaited.parent?.type === "expression_statement") return;
      if (awaited === call) return unported(member, "`call_tool` returns a `CallToolResult` in mcp 2.");
      return writer.wrap(awaited, `${writer.helper(member, { part: "mcpserver", name: "tool_output" })}(`, ")");
    }
  }
}
