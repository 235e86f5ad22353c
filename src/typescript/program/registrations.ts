import type { Program } from "./program.ts";
import { REGISTERING_METHODS, type RegisteredKind } from "./sdk-roles.ts";
import { type FunctionNode, memberName, parametersOf } from "./syntax.ts";
import { ts } from "./ts.ts";
import type { SdkValue } from "./values.ts";

/** A call that gives a server a handler. */
export interface Registration {
  readonly call: ts.CallExpression;
  /** "request" and "notification" are the low-level server's. */
  readonly kind: RegisteredKind | "request" | "notification";
  /** The SDK's method, such as "tool" or "setRequestHandler". */
  readonly method: string;
  /** The servers that it may be called on. */
  readonly servers: readonly SdkValue[];
  /** The last argument. */
  readonly handler: ts.Expression;
  readonly functions: readonly FunctionNode[];
  /** Which of the handler's parameters is the context. */
  readonly contextIndex: number | undefined;
}

const LOW_LEVEL_METHODS: ReadonlyMap<string, Registration["kind"]> = new Map([
  ["setRequestHandler", "request"],
  ["setNotificationHandler", "notification"],
]);

export function registrationAt(program: Program, call: ts.CallExpression): Registration | undefined {
  const kindOf = ({ role, path }: SdkValue): Registration["kind"] | undefined =>
    (role === "server" ? REGISTERING_METHODS : LOW_LEVEL_METHODS).get(path);
  const servers = program.sdkMembersOf(call.expression, "server", "protocol").filter(kindOf);
  const [first] = servers;
  const kind = first && kindOf(first);
  const handler = call.arguments.at(-1);
  if (!first || !kind || !handler) return undefined;
  const partial = { call, kind, method: first.path, servers, handler, functions: program.functionsOf(handler) };
  return { ...partial, contextIndex: contextIndexOf(program, partial) };
}

/** A tool or prompt with no schema gets no arguments, so its context comes first. */
function contextIndexOf(program: Program, registration: Omit<Registration, "contextIndex">): number | undefined {
  const { call, kind, method, functions } = registration;
  const between = call.arguments.slice(1, -1);
  if (kind === "notification") return undefined;
  if (kind === "request") return 1;
  if (kind === "resource") return between[0] && program.sdkValuesOf(between[0], "template").length > 0 ? 2 : 1;
  if (functions.some((handler) => parametersOf(handler).length > 1)) return 1;
  const takesArguments = method.startsWith("register")
    ? between.some((config) => mayHoldSchema(program.resolve(config)))
    : between.some((argument) => mayBeShape(program, argument));
  return takesArguments || call.arguments.some(ts.isSpreadElement) ? 1 : 0;
}

function mayHoldSchema(config: ts.Node): boolean {
  if (!ts.isObjectLiteralExpression(config)) return true;
  return config.properties.some((member) => /^(inputSchema|argsSchema|)$/.test(memberName(member) ?? ""));
}

/** Neither a description nor annotations. An empty object is a shape. */
function mayBeShape(program: Program, argument: ts.Expression): boolean {
  const node = program.resolve(argument);
  if (ts.isTemplateExpression(node) || program.constantOf(node) !== undefined) return false;
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.PlusToken) return false;
  return !holdsOnlyData(program, argument);
}

/** An object, or each of several, with members of which none can be a schema: annotations, or a JSON Schema. */
export function holdsOnlyData(program: Program, expression: ts.Node): boolean {
  const isData = (member: ts.ObjectLiteralElementLike): boolean => {
    const value = ts.isPropertyAssignment(member) ? program.resolve(member.initializer) : member;
    const isPlain = ts.isObjectLiteralExpression(value) && !value.properties.some((one) => memberName(one) === "parse");
    return isPlain || ts.isArrayLiteralExpression(value) || program.constantOf(value) !== undefined;
  };
  const values = program.valuesOf(expression);
  const literals = values.flatMap((one) =>
    one.kind === "object" && ts.isObjectLiteralExpression(one.node) ? one.node : [],
  );
  return (
    literals.length > 0 &&
    !values.some(({ kind }) => kind === "external") &&
    literals.every(({ properties }) => properties.length > 0 && properties.every(isData))
  );
}
