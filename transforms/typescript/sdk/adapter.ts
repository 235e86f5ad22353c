import { zodMajorOf } from "../../../src/typescript/manifest/dependencies.ts";
import { owningRoot } from "../../../src/typescript/manifest/package-roots.ts";
import { optionOf } from "../../../src/typescript/model/options.ts";
import { v1Subpath } from "../../../src/typescript/model/sdk-exports.ts";
import { loadsOf } from "../../../src/typescript/model/sdk-loads.ts";
import { functionsRunBy } from "../../../src/typescript/program/call-graph.ts";
import type { Program } from "../../../src/typescript/program/program.ts";
import { holdsOnlyData, type Registration } from "../../../src/typescript/program/registrations.ts";
import {
  descendants,
  fileOf,
  hasModifier,
  isAccess,
  memberName,
  unwrap,
} from "../../../src/typescript/program/syntax.ts";
import { ts } from "../../../src/typescript/program/ts.ts";
import { type Upgrade, v1ExportOf } from "./upgrade.ts";

/**
 * The helper that schemas must go through. Undefined where all are of zod 4.2 or later, which the SDK reads itself.
 * `zod3Object` is the smallest, and takes only an object of fields; `zod3Schema` stands in for it on a whole object schema.
 */
export type Adapter = "zod3Object" | "fromZod3" | "fromZod4" | "fromZod" | undefined;

const OBJECT_SCHEMA = /^(z\.)?(object|strictObject|looseObject)\(\)/;
const LEAVES_OBJECTS = /\.(transform|pipe|optional|null\w+|array|or|and|default|catch|readonly)\(\)/;
const PLAIN_OBJECT = /^(z\.)?object\(\)(\.(strict|passthrough|describe|extend|merge|partial|pick|omit)\(\))*$/;
const NOT_IN_JSON = /\b(date|bigint|map|set|custom|instanceof|undefined|void|nan|symbol|function)$/;

export function isZodModule(module: string): boolean {
  return /^zod($|\/)/.test(module);
}

export function isAllZod4(adapter: Adapter): boolean {
  return adapter === undefined || adapter === "fromZod4";
}

export function zodPathsOf(program: Program, node: ts.Node): string[] {
  return program.externalsOf(node).flatMap(({ module, path }) => (isZodModule(module) ? path : []));
}

export function adapterFor(upgrade: Upgrade): Adapter {
  const { program, snapshot, registrations } = upgrade;
  const needs = loadsOf(program, isZodModule).map((load) => {
    const installed = zodMajorOf(snapshot, owningRoot(fileOf(load), snapshot));
    // The zod 4 inside 3.25 is too old for the SDK, and zod's mini build has no JSON Schema of its own.
    if (installed === "either" || load.text.includes("mini")) return "fromZod";
    if (load.text.startsWith("zod/v4")) return installed === 4 ? undefined : "fromZod";
    return installed === 3 || load.text === "zod/v3" ? "fromZod3" : undefined;
  });
  // With no zod in sight, the schemas come from another package, in a version that only it knows.
  if (needs.length === 0 || new Set(needs).size > 1) return "fromZod";
  const needsCare =
    hasAsyncCheck(program) ||
    wrapsValidation(program) ||
    typesSchemasBySdk(program) ||
    registrations.some((registration) => losesArguments(upgrade, registration, needs[0]));
  if (needs[0] === "fromZod3") return needsCare || !takesOnlyFields(upgrade) ? "fromZod3" : "zod3Object";
  // A 2025 client checks results by draft 7, where version 2's `prefixItems` with `items: false` allows no item at all.
  const differs = needsCare || usesInOutput(program, /tuple$/) || hasOtherThanObjects(upgrade);
  return needs[0] ?? (differs ? "fromZod4" : undefined);
}

/** The expressions that may be a registration's schemas. */
function schemasOf(program: Program, { call, kind, method }: Registration): ts.Node[] {
  if (kind !== "tool" && kind !== "prompt") return [];
  const middle = call.arguments.slice(1, -1);
  if (method === kind) return middle;
  return ["inputSchema", "outputSchema", "argsSchema"].flatMap((key) => optionOf(program, middle[0], key) ?? []);
}

/** One call of zod that is sure to give a plain object schema. */
export function isObjectSchema(program: Program, node: ts.Node): boolean {
  const made = program.resolve(node);
  const paths = ts.isCallExpression(made) && program.calleesOf(made).length === 0 ? zodPathsOf(program, made) : [];
  return paths.length > 0 && paths.every((path) => PLAIN_OBJECT.test(path));
}

function takesOnlyFields(upgrade: Upgrade): boolean {
  const { program, registrations, indirectUse } = upgrade;
  const isFields = (node: ts.Node): boolean => {
    const known = program.resolve(node);
    return ts.isObjectLiteralExpression(known) || (isAccess(known) && memberName(known) === "shape");
  };
  const endsInShape = (path: string): boolean => path.endsWith("shape");
  const isPlain = (registration: Registration): boolean => {
    const { call, kind, method } = registration;
    if (kind !== "tool" && kind !== "prompt") return true;
    const schemas = schemasOf(program, registration);
    // `tool()` takes nothing but fields, though some give it a whole schema.
    if (method === kind) return schemas.every((node) => isFields(node) || zodPathsOf(program, node).every(endsInShape));
    const settings = call.arguments[1] && unwrap(call.arguments[1]);
    const isInSight = settings && ts.isObjectLiteralExpression(settings) && settings.properties.every(memberName);
    return !!isInSight && schemas.every((node) => isFields(node) || isObjectSchema(program, node));
  };
  const needsWhole = ({ expression }: ts.CallExpression): boolean =>
    v1ExportOf(upgrade, expression)?.path === "completable" ||
    program.sdkMembersOf(expression, "registration").some(({ path }) => path === "update");
  return (
    !indirectUse &&
    !usesInOutput(program, /pipe$/) &&
    !program.sdkCalls.some(needsWhole) &&
    registrations.every(isPlain)
  );
}

/** Version 2 fails the whole list of tools for one schema that is no object, and spells out a union. */
function hasOtherThanObjects({ program, registrations }: Upgrade): boolean {
  return registrations
    .flatMap((registration) => schemasOf(program, registration))
    .flatMap((schema) => zodPathsOf(program, schema))
    .some((path) => path.endsWith("()") && (!OBJECT_SCHEMA.test(path) || LEAVES_OBJECTS.test(path)));
}

/**
 * Version 2 lists a prompt's arguments from its JSON Schema. In zod 3 a field that is used twice has no description
 * there, and in zod 4 a type that JSON lacks fails the whole list.
 */
export function losesArguments({ program }: Upgrade, registration: Registration, adapter: Adapter): boolean {
  const shapes = registration.kind === "prompt" ? schemasOf(program, registration) : [];
  return shapes.some((shape) => {
    const literal = program.resolve(shape);
    const members = ts.isObjectLiteralExpression(literal) && !holdsOnlyData(program, literal) ? literal.properties : [];
    const fields = members.map((one) =>
      program.resolve(ts.isPropertyAssignment(one) ? one.initializer : (one.name ?? one)),
    );
    const isNotInJson = ({ expression }: ts.CallExpression): boolean =>
      zodPathsOf(program, expression).some((path) => NOT_IN_JSON.test(path));
    return (
      (!isAllZod4(adapter) && new Set(fields).size < fields.length) ||
      (adapter !== "fromZod3" && fields.some((field) => descendants(field, ts.isCallExpression).some(isNotInJson)))
    );
  });
}

/** zod's own Standard Schema tries without waiting first, so it would run such a check twice. */
function hasAsyncCheck(program: Program): boolean {
  const checks = program.calls
    .filter((call) => call.arguments.length > 0 && zodPathsOf(program, call.expression).length > 0)
    .flatMap((call) => call.arguments.flatMap((argument) => program.functionsOf(argument)));
  return [...functionsRunBy(program, checks)].some((check) => hasModifier(check, ts.SyntaxKind.AsyncKeyword));
}

/** Code around these private methods is given a tool, and may parse with its schema. */
function wrapsValidation(program: Program): boolean {
  return program.accesses.some(
    (access) =>
      /^(validateTool(Input|Output)|executeToolHandler)$/.test(memberName(access) ?? "") &&
      program.sdkValuesOf(access.expression, "server").length > 0,
  );
}

function usesInOutput(program: Program, method: RegExp): boolean {
  const isUse = (call: ts.CallExpression): boolean =>
    zodPathsOf(program, call.expression).some((path) => method.test(path));
  return program.trees.some(({ text }) => text.includes("outputSchema")) && program.calls.some(isUse);
}

/** Neither zod nor version 2 takes what is typed as "a schema of either zod". */
function typesSchemasBySdk(program: Program): boolean {
  return loadsOf(program, (module) => v1Subpath(module) === "server/zod-compat").length > 0;
}
