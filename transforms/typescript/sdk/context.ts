import { SERVER_PACKAGE } from "../../../src/spec/npm-sdks.ts";
import { isTypeScriptPath } from "../../../src/typescript/program/parse.ts";
import { bindingOf, isWritten } from "../../../src/typescript/program/scopes.ts";
import {
  fileOf,
  type FunctionNode,
  isAccess,
  isFunctionNode,
  memberName,
  outermost,
  parametersOf,
  unwrap,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { type Code, code, joined, literal } from "../../../src/typescript/writer/code.ts";
import {
  contextBindings,
  contextPatterns,
  fieldRead,
  isOnlyTested,
  isTranslatable,
  MOVED_FIELDS,
  takesAnyArguments,
} from "./context-tracing.ts";
import { hasVaryingResult } from "./handler-types.ts";
import type { Upgrade } from "./upgrade.ts";

/** A function that the SDK calls, and which of its arguments is the context. */
interface Receiver {
  readonly handler: ts.Node;
  readonly index: number;
}

const LEADING_PARAMETERS = [[], ["input"], ["uri", "variables"]];

/** Gives each use of `extra` its place in version 2's context, or where that cannot be done, the old fields. */
export function moveContext(upgrade: Upgrade): void {
  const { program, registrations, rewritesContext } = upgrade;
  if (rewritesContext) {
    for (const use of contextBindings(program).flatMap(({ references }) => references)) respell(upgrade, use);
    for (const pattern of contextPatterns(program)) regroup(upgrade, pattern);
  } else {
    completeMadeUpContexts(upgrade);
  }
  const registered = registrations.flatMap(({ handler, contextIndex: index }) =>
    index === undefined ? [] : { handler, index },
  );
  for (const receiver of [...(rewritesContext ? [] : registered), ...otherReceivers(upgrade)]) adapt(upgrade, receiver);
}

/** The `list` of a resource template, and the fallback handler. */
function otherReceivers({ program, rewritesContext }: Upgrade): Receiver[] {
  const lists = program.constructions.flatMap((site): Receiver[] => {
    const callbacks = program.sdkValuesOf(site, "template").length > 0 && site.arguments?.[1];
    const settings = callbacks ? program.resolve(callbacks) : undefined;
    const list =
      settings &&
      ts.isObjectLiteralExpression(settings) &&
      settings.properties.find((member) => memberName(member) === "list");
    const handler = list && ts.isPropertyAssignment(list) ? list.initializer : list;
    const reads =
      handler &&
      [handler, ...program.functionsOf(handler)].some((fn) => isFunctionNode(fn) && fn.parameters.length > 0);
    return handler && reads && !ts.isShorthandPropertyAssignment(handler) ? [{ handler, index: 0 }] : [];
  });
  const fallbacks = program.assignments
    .filter(({ left }) => program.sdkMembersOf(left, "protocol").some(({ path }) => path === "fallbackRequestHandler"))
    .map(({ right }) => ({ handler: right, index: 1 }));
  return rewritesContext ? lists : [...lists, ...fallbacks];
}

function respell(upgrade: Upgrade, use: ts.Expression): void {
  const { writer } = upgrade;
  const access = fieldRead(use);
  const [group, name] = (access && MOVED_FIELDS.get(access.name.text)) ?? [];
  if (!access || !group) return;
  if (name === "req") return respellRequestInfo(upgrade, access);
  const asserts = ts.isNonNullExpression(access.parent);
  writer.replace(access.name, `${group}${group === "mcpReq" ? "." : asserts ? "!." : "?."}${name}`);
}

/** `extra.requestInfo?.headers[name]` reads a plain object, where version 2 has `Headers`. */
function respellRequestInfo({ writer }: Upgrade, access: ts.PropertyAccessExpression): void {
  const headers = outermost(access).parent;
  const header =
    ts.isPropertyAccessExpression(headers) && headers.name.text === "headers" ? outermost(headers).parent : undefined;
  const isCalled = header && ts.isCallExpression(header.parent) && header.parent.expression === header;
  if (
    !header ||
    !isAccess(header) ||
    header.expression !== outermost(headers as ts.Expression) ||
    isCalled ||
    isWritten(header)
  ) {
    const read = code`${writer.helper(access, "requestInfoOf")}(${access.expression})`;
    return writer.replace(access, access.questionDotToken ? code`(${access.expression} && ${read})` : read);
  }
  const name = ts.isElementAccessExpression(header) ? header.argumentExpression : literal(header.name.text);
  const read = code`${access.expression}${access.questionDotToken ? "?" : ""}.http?.req?.headers.get(${name})`;
  const { parent } = header;
  const operator = ts.isBinaryExpression(parent) && parent.left === header ? parent.operatorToken.getText() : "";
  const nullWillDo =
    ["??", "||"].includes(operator) ||
    (isAccess(parent) && parent.expression === header && parent.questionDotToken !== undefined);
  const standsAlone =
    ts.isVariableDeclaration(parent) ||
    ts.isPropertyAssignment(parent) ||
    ts.isReturnStatement(parent) ||
    ts.isTemplateSpan(parent) ||
    ts.isParenthesizedExpression(parent);
  writer.replace(header, nullWillDo ? read : standsAlone ? code`${read} ?? undefined` : code`(${read} ?? undefined)`);
}

/** `{ signal, authInfo }` becomes `{ mcpReq: { signal }, http: { authInfo } = {} }`. */
function regroup({ writer }: Upgrade, pattern: ts.ObjectBindingPattern): void {
  const groupOf = (element: ts.BindingElement): string | undefined => MOVED_FIELDS.get(memberName(element) ?? "")?.[0];
  if (!pattern.elements.some(groupOf)) return;
  const groups = ["mcpReq", "http"].flatMap((group): Code[] => {
    const members = pattern.elements
      .filter((element) => groupOf(element) === group)
      .map((element): Code => {
        const [, name = ""] = MOVED_FIELDS.get(memberName(element) ?? "") ?? [];
        if (name === memberName(element)) return element;
        return [`${name}: `, element.name, element.initializer ? [" = ", element.initializer] : ""];
      });
    return members.length > 0 ? [code`${group}: { ${joined(members, ", ")} }${group === "http" ? " = {}" : ""}`] : [];
  });
  writer.replace(
    pattern,
    code`{ ${joined([...pattern.elements.filter((element) => !groupOf(element)), ...groups], ", ")} }`,
  );
}

/** What a handler reads by itself gets its new spelling. What it hands on carries the old fields. */
function adapt(upgrade: Upgrade, { handler, index }: Receiver): void {
  const { program, writer } = upgrade;
  const fn = ts.isExpression(handler) ? unwrap(handler) : handler;
  if (!isFunctionNode(fn) || takesAnyArguments(fn, index)) {
    const known = program.resolve(fn);
    if (isFunctionNode(known) && !takesAnyArguments(known, index) && parametersOf(known).length <= index) return;
    if (index === 1) {
      const end = hasVaryingResult(upgrade, handler) ? ") as never" : ")";
      return writer.wrap(handler, `${writer.helper(handler, "passingExtra")}(`, end);
    }
    const [ctx, ...leading] = ["ctx", ...(LEADING_PARAMETERS[index] ?? [])].map((name) =>
      handler.getText().includes(name) ? `${name}Argument` : name,
    );
    const passed = [...leading, `${writer.helper(handler, "withExtra")}(${ctx})`].join(", ");
    const [open, close] = isFunctionNode(fn) ? ["(", ")"] : ["", ""];
    // A server that is typed as `any` gives its callbacks no types.
    const typed = (name = "", type = "URL"): Code => [
      name,
      writer.typed(handler, () => `: ${type === "URL" ? type : writer.importType(handler, SERVER_PACKAGE, type)}`),
    ];
    const parameters = [
      ...leading.map((name, at) => typed(name, ["URL", "Variables"][at])),
      typed(ctx, "ServerContext"),
    ];
    return writer.wrap(handler, code`(${joined(parameters, ", ")}) => ${open}`, `${close}(${passed})`);
  }
  const parameter = parametersOf(fn)[index];
  if (!parameter) return;
  const { name, type } = parameter;
  if (type && type.kind !== ts.SyntaxKind.AnyKeyword)
    writer.replace(type, writer.importType(type, SERVER_PACKAGE, "ServerContext"));
  if (!ts.isIdentifier(name)) {
    return ts.isObjectBindingPattern(name) && isTranslatable(name)
      ? regroup(upgrade, name)
      : destructureInBody(upgrade, fn, name);
  }
  const uses = bindingOf(name)?.references ?? [];
  const changesField = uses.some((use) => isAccess(use.parent) && !fieldRead(use));
  for (const use of uses.filter((reference) => !isOnlyTested(reference) && !ts.isTypeQueryNode(reference.parent))) {
    if (fieldRead(use) && !changesField) respell(upgrade, use);
    else
      writer.wrap(
        use,
        `${ts.isShorthandPropertyAssignment(use.parent) ? `${use.text}: ` : ""}${writer.helper(use, "withExtra")}(`,
        ")",
      );
  }
}

function destructureInBody({ writer }: Upgrade, fn: FunctionNode, pattern: ts.BindingPattern): void {
  const ctx = writer.freshName(fn, "ctx", "context");
  const statement = code`const ${pattern} = ${writer.helper(fn, "withExtra")}(${ctx});`;
  const { body } = fn;
  writer.replace(pattern, ctx);
  if (!ts.isBlock(body)) writer.wrap(body, code`{\n  ${statement}\n  return `, ";\n}");
  else if (body.statements[0]) writer.insertBefore(body.statements[0], statement);
}

/** A test's stand-in for `extra` has only the old fields, which the type checker no longer finds enough. */
function completeMadeUpContexts({ program, writer }: Upgrade): void {
  const values = contextBindings(program).flatMap(({ declaration }) => program.valuesOf(declaration.name as ts.Node));
  for (const value of new Set(values)) {
    const made = value.kind === "object" && ts.isObjectLiteralExpression(value.node) ? value.node : undefined;
    const isComplete = ["signal", "sendRequest"].every((field) =>
      made?.properties.some((member) => memberName(member) === field),
    );
    if (!made?.properties[0] || !isComplete || !isTypeScriptPath(fileOf(made)) || ts.isAssertionExpression(made.parent))
      continue;
    writer.prependItem(made.properties[0], `...({} as ${writer.importType(made, SERVER_PACKAGE, "ServerContext")})`);
  }
}
