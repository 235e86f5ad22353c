import { Refused } from "../../../src/core/refusal.ts";
import { holdsOnlyData, type Registration } from "../../../src/typescript/program/registrations.ts";
import { bindingOf } from "../../../src/typescript/program/scopes.ts";
import {
  isAccess,
  memberName,
  methodCall,
  parametersOf,
  spanOf,
  unwrap,
  perNode,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { between, type Code, code, joined, literal, type Range, rangeOf } from "../../../src/typescript/writer/code.ts";
import { indentAt, lineStart, spansLines, startsLine } from "../../../src/typescript/writer/layout.ts";
import { type Adapter, isZodModule, losesArguments } from "./adapter.ts";
import { convertSchema, convertSettings } from "./schemas.ts";
import type { Upgrade } from "./upgrade.ts";

/** What an argument between the name and the callback of `tool()` or `prompt()` is. */
type Role = "description" | "schema" | "annotations";

const NEW_METHODS = { tool: "registerTool", prompt: "registerPrompt", resource: "registerResource" } as const;
const MAX_LINE = 100;
const LONGEST_USUAL_LINE = 120;
/** About what a key and a converter add to an argument. */
const KEY_WIDTH = 20;

/** Turns `tool()`, `prompt()` and `resource()` into the `register` methods, and converts every schema. */
export function moveRegistrations(upgrade: Upgrade, adapter: Adapter): void {
  const { writer } = upgrade;
  for (const registration of upgrade.registrations) {
    const { call, kind, method, handler } = registration;
    if (kind === "request" || kind === "notification") continue;
    // They name shapes, and in version 2 would have to name schemas. Inference does as well.
    if (call.typeArguments)
      writer.remove({ ...rangeOf(call), start: call.expression.end, end: call.arguments.pos - 1 });
    const [, ...middle] = call.arguments.slice(0, -1);
    if (method !== kind) {
      if (kind !== "resource" && middle[0])
        convertSettings(upgrade, adapter, middle[0], losesArguments(upgrade, registration, adapter));
      continue;
    }
    const callee = unwrap(call.expression);
    if (!isAccess(callee) || memberName(callee) !== kind || call.arguments.some(ts.isSpreadElement)) {
      throw new Refused(
        "untraced-sdk-use",
        spanOf(call),
        `Which overload of \`${kind}()\` this calls is decided at run time.`,
      );
    }
    if (ts.isPropertyAccessExpression(callee)) writer.replace(callee.name, NEW_METHODS[kind]);
    else writer.replace(callee.argumentExpression, literal(NEW_METHODS[kind]));
    if (middle.length === (kind === "resource" ? 1 : 0)) writer.prependItem(handler, "{}");
    else if (kind !== "resource") gatherSettings(upgrade, adapter, registration, middle);
  }
}

function gatherSettings(
  upgrade: Upgrade,
  adapter: Adapter,
  registration: Registration,
  middle: readonly ts.Expression[],
): void {
  const { writer } = upgrade;
  const { call, kind } = registration;
  const roles = rolesOf(upgrade, registration, middle);
  const [first] = middle as [ts.Expression];
  const whole = between(first, middle.at(-1) ?? first);
  if (!roles) {
    if (kind === "prompt")
      throw new Refused("untraced-sdk-use", spanOf(first), "This may be a description or a prompt's arguments.");
    const settings = `${writer.helper(call, "toolSettings")}(`;
    if (!adapter) return writer.wrap(whole, settings, ")");
    return writer.wrap(
      whole,
      `${writer.helper(call, "withSchemas")}(${settings}`,
      `), ${writer.helper(call, adapter)})`,
    );
  }
  const keys = {
    description: "description",
    schema: kind === "tool" ? "inputSchema" : "argsSchema",
    annotations: "annotations",
  };
  const parts = middle.flatMap((argument, index): { member: Code; remark: Code }[] => {
    const role = roles[index] ?? "annotations";
    if (kind === "tool" && role === "schema" && middle.length > 1 && takesNothing(registration, argument)) return [];
    const converted = role === "schema" ? convertSchema(upgrade, adapter, argument, true) : argument;
    const isListedByHand = role === "schema" && losesArguments(upgrade, registration, adapter);
    const value = isListedByHand ? [writer.helper(call, "listingArguments"), "(", converted, ")"] : converted;
    const member = value === argument && argument.getText() === keys[role] ? argument : [`${keys[role]}: `, value];
    const above = index > 0 ? commentsAbove(argument) : "";
    return [{ member: [above, member], remark: remarkBefore(middle[index + 1]) }];
  });
  const members = parts.map(({ member }) => member);
  const { text } = whole.source;
  const hasComments = middle.slice(1).some((one) => /\/[/*]/.test(text.slice(one.pos, one.getStart())));
  const width = indentAt(text, whole.start).length + whole.end - whole.start + KEY_WIDTH * middle.length;
  // Arguments that follow each other on the call's line stay there, and their own lines keep their indentation.
  const isHugged = !middle.some((argument) => startsLine(text, argument.getStart()));
  const fits = isHugged
    ? spansLines(whole) || !outgrowsLine(whole, middle.length)
    : !spansLines(whole) && width <= MAX_LINE;
  if (!hasComments && fits) return writer.replace(whole, code`{ ${joined(members, ", ")} }`);
  const lastComma = commasOf(whole.source).last;
  const lines = parts.map(({ member, remark }, index) => [
    "\n  ",
    member,
    index < parts.length - 1 ? "," : lastComma,
    remark,
  ]);
  writer.replace(whole, code`{${lines}\n}`);
}

/** Whether a line of a usual length would become longer than that with the settings' keys. */
function outgrowsLine({ source: { text }, start }: Range, keys: number): boolean {
  const { length } = text.slice(lineStart(text, start)).split("\n", 1)[0] ?? "";
  return length <= LONGEST_USUAL_LINE && length + KEY_WIDTH * keys + "register".length > LONGEST_USUAL_LINE;
}

/** An empty shape says nothing, unless the callback counts on it for the order of its parameters. */
function takesNothing({ handler }: Registration, shape: ts.Expression): boolean {
  const isEmpty = ts.isObjectLiteralExpression(shape) && shape.properties.length === 0;
  return isEmpty && ts.isArrowFunction(handler) && handler.parameters.length === 0;
}

function commentsAbove(argument: ts.Node): Code {
  const source = argument.getSourceFile();
  return (ts.getLeadingCommentRanges(source.text, argument.pos) ?? []).map(
    ({ pos: start, end, hasTrailingNewLine }) => [{ source, start, end }, hasTrailingNewLine ? "\n  " : " "],
  );
}

/** The comments after the comma before an argument, which are about the one before it. */
function remarkBefore(argument: ts.Node | undefined): Code {
  const source = argument?.getSourceFile();
  const comments = argument && source ? ts.getTrailingCommentRanges(source.text, argument.pos) : undefined;
  return source && comments ? comments.map(({ pos: start, end }) => [" ", { source, start, end }]) : "";
}

/** Undefined where only the values at run time can tell. */
function rolesOf(
  upgrade: Upgrade,
  { kind, functions }: Registration,
  middle: readonly ts.Expression[],
): Role[] | undefined {
  const order: Role[] = kind === "tool" ? ["description", "schema", "annotations"] : ["description", "schema"];
  const evident = middle.map((argument) => evidentRole(upgrade, argument));
  // Only a handler that is given arguments takes two parameters.
  const needsSchema = functions.some(
    (handler) => parametersOf(handler).length > 1 || namesArguments(parametersOf(handler)[0]),
  );
  const fitting = subsequences(order, middle.length).filter((roles) =>
    roles.every((role, index) => (evident[index] ?? role) === role),
  );
  const likely = needsSchema && fitting.length > 1 ? fitting.filter((roles) => roles.includes("schema")) : fitting;
  return likely.length === 1 ? likely[0] : undefined;
}

function subsequences<Item>(items: readonly Item[], length: number): Item[][] {
  if (length === 0) return [[]];
  return items.flatMap((item, index) =>
    subsequences(items.slice(index + 1), length - 1).map((rest) => [item, ...rest]),
  );
}

function namesArguments(parameter: ts.ParameterDeclaration | undefined): boolean {
  const elements = parameter && ts.isObjectBindingPattern(parameter.name) ? parameter.name.elements : [];
  return elements.some(
    (element) =>
      !/^(signal|sessionId|authInfo|_meta|request(Id|Info)|send\w+|close\w+)$/.test(memberName(element) ?? "signal"),
  );
}

function evidentRole(upgrade: Upgrade, argument: ts.Node): Role | undefined {
  const { program } = upgrade;
  const node = program.resolve(argument);
  if (isEvidentlyText(node)) return "description";
  if (ts.isConditionalExpression(node))
    return evidentRole(upgrade, node.whenTrue) ?? evidentRole(upgrade, node.whenFalse);
  if (isAccess(node) && memberName(node) === "shape") return "schema";
  const holdsZod = (part: ts.Node): boolean => program.externalsOf(part).some(({ module }) => isZodModule(module));
  const objects = program.valuesOf(argument).filter((value) => value.kind === "object");
  const hasZodField = objects.some((object) =>
    program.valuesIn(object).some((field) => field.kind === "external" && isZodModule(field.module)),
  );
  if (holdsZod(argument) || hasZodField) return "schema";
  if (holdsOnlyData(program, argument)) return "annotations";
  if (!ts.isObjectLiteralExpression(node)) return undefined;
  const fields = node.properties.filter(ts.isPropertyAssignment);
  if (node.properties.length === 0) return "schema";
  if (fields.some((field) => memberName(field)?.endsWith("Hint"))) return "annotations";
  return node.properties.some((member) => !/^(title|)$/.test(memberName(member) ?? "")) ? "schema" : undefined;
}

export function isEvidentlyText(expression: ts.Node): boolean {
  const node = ts.isExpression(expression) ? unwrap(expression) : expression;
  if (ts.isStringLiteralLike(node) || ts.isTemplateExpression(node)) return true;
  if (ts.isConditionalExpression(node)) return isEvidentlyText(node.whenTrue) && isEvidentlyText(node.whenFalse);
  if (ts.isBinaryExpression(node))
    return node.operatorToken.kind === ts.SyntaxKind.PlusToken && [node.left, node.right].some(isEvidentlyText);
  if (ts.isCallExpression(node)) {
    return (
      /^(String|JSON\.stringify)$/.test(node.expression.getText()) ||
      (!ts.isOptionalChain(node) && /^(join|toString|toFixed|trim)$/.test(methodCall(node)?.name ?? ""))
    );
  }
  const declaration = bindingOf(node)?.declaration as { type?: ts.TypeNode; questionToken?: ts.Node } | undefined;
  return declaration?.type?.kind === ts.SyntaxKind.StringKeyword && !declaration.questionToken;
}

const commasOf = perNode(({ text }: ts.SourceFile) => ({ last: /,\n\s*[}\])]/.test(text) ? "," : "" }));
