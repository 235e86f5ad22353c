import { callTaking } from "../../../src/python/model/uses.ts";
import type { Node } from "../../../src/python/program/node.ts";
import type { Program } from "../../../src/python/program/program.ts";
import { isTarget } from "../../../src/python/program/scopes.ts";
import { argumentsOf, assignedTo, nameOf } from "../../../src/python/program/syntax.ts";
import { isHelperCode } from "../../../src/python/writer/helper-section.ts";
import { PROTOCOL_FIELDS } from "../../../src/spec/pypi-names.ts";
import type { StepContext } from "../step.ts";
import { snakeCase } from "./types.ts";

const URI_HOLDERS =
  /^mcp\.types\.(Resource|ResourceLink|(Text|Blob)?ResourceContents|(ReadResource|Subscribe|Unsubscribe)RequestParams|ResourceUpdatedNotificationParams)(\(\))?$/;
const RESOURCE_CLASSES = /^mcp\.server\.fastmcp\.resources\.(\w+\.)?\w*Resource$/;
const RESOURCE_INSTANCES = /^mcp\.server\.fastmcp\.resources\.(\w+\.)?\w*Resource\(\)$/;

export function isDefined(type: string, name: string): boolean {
  const fields = [...(PROTOCOL_FIELDS.get(type) ?? [name])];
  return fields.some((field) => [field, snakeCase(field), field.replace(/^_/, "")].includes(name));
}

/** The protocol's type that a call makes. */
export function protocolTypeOf(program: Program, call: Node): string | undefined {
  return program
    .pathsOf(call.field("function"))
    .map((path) => /^mcp\.(?:types|server\.fastmcp)\.(\w+)$/.exec(path)?.[1])
    .find((name) => PROTOCOL_FIELDS.has(name ?? ""));
}

/** Keywords of the protocol's types turn snake_case: the old spelling still runs, but fails a type check. */
export function portFields({ program, sdks, writer }: StepContext): void {
  if (!sdks.mcp.needsPort) return;
  for (const call of program.nodes("call").filter((node) => !isHelperCode(node))) {
    const type = protocolTypeOf(program, call);
    if (!type || program.calleesOf(call).length > 0) continue;
    for (const [name, argument] of argumentsOf(call).keywords)
      if (isDefined(type, name)) writer.replace(argument.field("name") ?? argument, snakeCase(name));
  }
}

/** The old SDKs spelled a URI as a URL parser does, and the new ones take it as it is written. */
export function isNormalUri(uri: unknown): boolean {
  return typeof uri === "string" && (uri.includes("{") || (URL.canParse(uri) && new URL(uri).href === uri));
}

/** Whether text does as well as a URL object at this place. */
function takesText({ program }: StepContext, read: Node): boolean {
  const callee = callTaking(read)?.field("function");
  const isOnToSdk = read.parent?.type === "keyword_argument" && program.is(callee, URI_HOLDERS);
  return (
    read.parent?.type === "interpolation" ||
    isOnToSdk ||
    program.is(callee, /^(builtins\.(str|print)|logging\..*|mcp\.ClientSession\(\)\.\w+|mcp\.ServerSession\(\)\.\w+)$/)
  );
}

/** The `uri` of a resource was a URL object, and is text now. Code that makes one gives text, and code that reads one gets the object. */
export function portUris(context: StepContext): void {
  const { program, sdks, writer, unported } = context;
  if (!sdks.mcp.needsPort) return;
  const asText = (uri: Node | undefined): void => {
    if (!uri || program.resolve(uri).type.endsWith("string") || program.is(uri.field("function"), "builtins.str"))
      return;
    const [inner] = program.is(uri.field("function"), /^(pydantic(\.networks)?|mcp\.types)\.AnyUrl$/)
      ? argumentsOf(uri).positional
      : [];
    if (inner && isNormalUri(program.constantOf(inner)) && !inner.text.includes("{")) writer.replace(uri, inner.text);
    else if (nameOf(uri) !== "uri" || !program.is(uri.field("object"), URI_HOLDERS)) writer.wrap(uri, "str(", ")");
  };
  for (const call of program.nodes("call").filter((node) => !isHelperCode(node))) {
    const [callee, { keywords }] = [call.field("function"), argumentsOf(call)];
    const isResource = program.is(callee, RESOURCE_CLASSES);
    const binary = isResource ? keywords.get("is_binary") : undefined;
    if (binary) unported(binary, "`is_binary` is gone. Pass `encoding=None` for bytes.");
    if (isResource || program.is(callee, URI_HOLDERS)) asText(keywords.get("uri")?.field("value"));
  }
  for (const member of program.attributesNamed("uri").filter((node) => !isHelperCode(node))) {
    const object = member.field("object");
    const isSdks = program.is(object, URI_HOLDERS) || program.is(object, RESOURCE_INSTANCES);
    if (isTarget(member)) asText(isSdks ? assignedTo(member) : undefined);
    else if (isSdks && !takesText(context, member))
      writer.wrap(member, `${writer.import(member, "pydantic", "AnyUrl")}(`, ")");
    else if (!isSdks && program.valuesOf(object).length === 0) compareAsText(context, member);
  }
}

/** `item.uri == uri`, where the item cannot be followed and the other side is a URL object. */
function compareAsText({ program, model, writer }: StepContext, member: Node): void {
  const sides =
    member.parent?.type === "comparison_operator" && /[=!]=/.test(member.parent.text) ? member.parent.children : [];
  const isUrl = (side: Node): boolean =>
    program.is(side, /\.AnyUrl\(\)$/) ||
    program
      .definitionsOf(side)
      .some((name) =>
        model.handlers.some(({ role, fn }) => role.endsWith("_resource") && fn.field("parameters")?.contains(name)),
      );
  if (sides.length === 2 && sides.some(isUrl)) for (const side of sides) writer.wrap(side, "str(", ")");
}
