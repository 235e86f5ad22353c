import { REQUEST_CONTEXT } from "../../../src/python/model/sdk-facts.ts";
import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import { isTarget } from "../../../src/python/program/scopes.ts";
import { argumentOf, argumentsOf, callOf, stringOf, wrapped } from "../../../src/python/program/syntax.ts";
import { isHelperCode } from "../../../src/python/writer/helper-section.ts";
import { names } from "../../../src/spec/pypi-names.ts";
import type { StepContext } from "../step.ts";

/** Fields that turned snake_case, and that hardly any other library has. */
const SDK_FIELDS = names(`
  inputSchema outputSchema structuredContent isError clientInfo readOnlyHint destructiveHint idempotentHint openWorldHint
  uriTemplate resourceTemplates requestedSchema listChanged progressToken modelPreferences`);
/** Those that other libraries may have too. */
const COMMON_FIELDS = names("mimeType nextCursor protocolVersion serverInfo");
const OTHER_FIELDS = names(`
  costPriority elicitationId hasMore includeContext intelligencePriority maxTokens requestId speedPriority stopReason
  stopSequences systemPrompt toolChoice toolUseId websiteUrl`);

export function snakeCase(name: string): string {
  return name.replaceAll(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function isSdkValue(program: Program, node: Node | undefined): boolean {
  return program
    .pathsOf(node)
    .some(
      (path) =>
        /^(fast)?mcp(_compat)?\..*\(\)/.test(path) && !/\.(lifespan_context|data|arguments|request)\b/.test(path),
    );
}

/** Whether the field of this object is the SDK's; undefined where that cannot be told. */
function isSdkField({ program, model }: StepContext, object: Node | undefined, name: string): boolean | undefined {
  if (isSdkValue(program, object)) return true;
  const known = program.valuesOf(object).filter((value) => {
    return value.kind === "external"
      ? !/^(builtins|unittest|pytest\w*|asyncio)\b/.test(value.path)
      : value.kind !== "literal";
  });
  if (known.length > 0 || OTHER_FIELDS.has(name)) return false;
  const isProjects = program.nodes("class_definition").some((owner) => {
    const declares = program.moduleOf(owner).scopes.names.get(owner)?.has(name);
    return (
      declares ||
      program
        .attributesNamed(name)
        .some((member) => isTarget(member) && owner.contains(member) && member.children[0]?.text === "self")
    );
  });
  if (object && model.isTest(object.file)) return !isProjects;
  return isProjects || COMMON_FIELDS.has(name) ? undefined : true;
}

export function portTypes(context: StepContext): void {
  const { program } = context;
  if (!context.sdks.mcp.needsPort) return;
  for (const member of program.nodes("attribute")) if (!isHelperCode(member)) portMember(context, member);
  for (const call of program.nodes("call")) if (!isHelperCode(call)) portCall(context, call);
}

function portField(context: StepContext, object: Node | undefined, name: string, at: Node): void {
  const { writer, unported } = context;
  const isSdks = isSdkField(context, object, name);
  if (isSdks) writer.replace(at, at.text.replace(name, snakeCase(name)));
  if (isSdks === undefined)
    unported(at, `If this is an SDK object, \`${name}\` is now \`${snakeCase(name)}\`. Annotate its type.`);
}

const isRenamed = (name: string): boolean =>
  [SDK_FIELDS, COMMON_FIELDS, OTHER_FIELDS].some((fields) => fields.has(name));
const metaKey = (name: string): string => (name === "progressToken" ? "progress_token" : name);

function portMember(context: StepContext, member: Node): void {
  const { program, model, writer, unported } = context;
  const [object, label] = member.children;
  if (!object || !label) return;
  const name = label.text;
  const call = callOf(member);
  if (program.is(object, `${REQUEST_CONTEXT}.meta`)) {
    if (call || isTarget(member) || name.startsWith("model_"))
      unported(member, "The request's `meta` is a dictionary in mcp 2.");
    else writer.replace(label, `get(${writer.string(label, metaKey(name))})`);
  } else if (isRenamed(name) && !call) portField(context, object, name, label);
  else if (
    call &&
    /^(model_dump(_json)?|dict|json)$/.test(name) &&
    program.is(object, /^mcp\.(types\.|\w+\(\)\.(list|call|get)_)/)
  )
    writer.setDefault(call, "by_alias", "True");
  else if (call && name === "model_copy" && isSdkValue(program, object)) {
    const keys = argumentOf(call, "update")?.children.flatMap((pair) => pair.field("key") ?? []) ?? [];
    for (const key of keys) if (isRenamed(stringOf(key) ?? "")) portField(context, object, stringOf(key) ?? "", key);
  } else if (name === "root" && program.is(object, /^mcp\.Server\(\)\.request_handlers/))
    writer.replace({ ...member.span, start: wrapped(object).end }, "");
  else if (name === "root" && program.is(object, /^mcp\./))
    unported(member, "mcp 2 has no `root` around its messages.");
  else if (
    name === "fn" &&
    (call || isTarget(member)) &&
    program.is(object, /^mcp\.MCPServer\(\)\._tool_manager/) &&
    model.handlers.some(({ fn }) => !fn.text.startsWith("async"))
  ) {
    unported(member, "The `fn` of a `def` tool becomes a coroutine function. Call the tool's own function.");
  }
}

function portCall(context: StepContext, call: Node): void {
  const { program, writer, unported } = context;
  const callee = call.field("function");
  const { positional, keywords } = argumentsOf(call);
  if (program.is(callee, /^builtins\.(get|has|set)attr$/) && positional[1]) {
    const name = stringOf(positional[1]) ?? "";
    if (positional[0] && program.is(positional[0], `${REQUEST_CONTEXT}.meta`)) {
      if (!program.is(callee, "builtins.getattr") || !name)
        unported(call, "The request's `meta` is a dictionary in mcp 2.");
      else
        writer.replace(
          { ...call.span, end: positional[1].end },
          `(${positional[0].text} or {}).get(${writer.string(call, metaKey(name))}`,
        );
    } else if (isRenamed(name)) portField(context, positional[0], name, positional[1]);
  }
  const timeout = program.is(callee, "mcp.ClientSession") ? keywords.get("read_timeout_seconds") : undefined;
  if (timeout) unported(timeout, "`read_timeout_seconds` is a number in mcp 2.");
  const httpx = program.is(callee, /^mcp\.client\.(sse|streamable_http)\.\w+_client$/)
    ? ["auth", "httpx_client_factory", "http_client"].flatMap((name) => keywords.get(name) ?? [])
    : [];
  for (const argument of httpx) unported(argument, "The clients of mcp 2 take objects of httpx2, not of httpx.");
}

/** `Context[Session, State, Request]` lost its first parameter, and `Server[State, Request]` its last. */
export function portTypeArguments({ program, writer }: StepContext): void {
  for (const generic of program.nodes("generic_type", "subscript").filter((node) => !isHelperCode(node))) {
    const [head, ...rest] = generic.children;
    const [first, second] = generic.type === "subscript" ? rest : (rest[0]?.children ?? []);
    if (!first || !second) continue;
    if (program.is(head, /^mcp\.(Request)?Context$/)) writer.replace({ ...first.span, end: second.start }, "");
    if (program.is(head, "mcp.Server")) writer.replace({ ...second.span, start: first.end }, "");
  }
}
