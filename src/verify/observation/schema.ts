import { isRecord, type JsonObject } from "../wire/json.ts";

type Schema = Record<string, unknown>;

const SUBSCHEMA = ["items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else"];
const SUBSCHEMA_LISTS = ["anyOf", "allOf", "prefixItems"];
const SUBSCHEMA_MAPS = ["properties", "patternProperties"];
/** They name or organise a schema, and neither constrain a value nor explain it. */
const BOOKKEEPING = ["$schema", "$id", "$comment", "$defs", "definitions", "title"];

/** How fastmcp 2 describes the object that it puts around a plain result. */
const FASTMCP_WRAPPER = "Generic wrapper for non-object return types.";

/** Definitions that refer to each other would otherwise expand without practical end. */
const MAX_EXPANDED = 10_000;

const text = (value: unknown): string => JSON.stringify(value);
const isEmpty = (value: unknown): boolean =>
  value === true || (value instanceof Object && Object.keys(value).length === 0);
const sortedEntries = (object: JsonObject): [string, unknown][] =>
  Object.entries(object).sort(([a], [b]) => (a < b ? -1 : 1));

function asSet(values: readonly unknown[]): unknown[] {
  return sortedEntries(Object.fromEntries(values.map((value) => [text(value), value]))).map(([, value]) => value);
}

function resolvePointer(root: unknown, reference: string): unknown {
  const steps = reference.split("/").slice(1);
  return steps.reduce<unknown>((node, step) => {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
    return typeof node === "object" && node !== null ? Reflect.get(node, key) : undefined;
  }, root);
}

/** Gives each older or alternative keyword its one spelling. */
function respelled(source: JsonObject): Schema {
  const { const: constant, oneOf, nullable, additionalItems, ...schema }: Schema = source;
  for (const key of BOOKKEEPING) delete schema[key];
  if ("const" in source) schema.enum = [constant];
  if (oneOf) schema.anyOf ??= oneOf;
  if (schema.type !== undefined) schema.type = asSet([schema.type, nullable === true ? "null" : []].flat());
  if (Array.isArray(schema.items)) Object.assign(schema, { prefixItems: schema.items, items: additionalItems });
  return schema;
}

/** Drops what one generator writes and another leaves implied. */
function withoutImplied(schema: Schema): Schema {
  const isImplied: Record<string, (value: unknown) => boolean> = {
    // Zod 3 writes false for an object that accepts unknown keys and strips them.
    additionalProperties: (value) => value === false || isEmpty(value),
    propertyNames: (value) => text(value) === text({ type: ["string"] }),
    minimum: (value) => value === Number.MIN_SAFE_INTEGER,
    maximum: (value) => value === Number.MAX_SAFE_INTEGER,
    // Zod 4 spells each format out as a pattern too.
    pattern: () => "format" in schema,
    type: () => "enum" in schema,
    minItems: (value) => value === 0 || "prefixItems" in schema,
    maxItems: () => "prefixItems" in schema,
    items: (value) => isEmpty(value) || (value === false && "prefixItems" in schema),
    properties: isEmpty,
    required: isEmpty,
    description: (value) => !value || value === FASTMCP_WRAPPER,
    "x-fastmcp-wrap-result": () => true,
  };
  const kept = sortedEntries(schema).filter(
    ([key, value]) => value !== undefined && !(Object.hasOwn(isImplied, key) && isImplied[key]?.(value)),
  );
  const isSet = (key: string): boolean => key === "enum" || key === "required" || key === "anyOf";
  return Object.fromEntries(
    kept.map(([key, value]) => [key, isSet(key) && Array.isArray(value) ? asSet(value) : value]),
  );
}

/** The one schema that says the same as the alternatives, if there is one. */
function union(alternatives: readonly JsonObject[]): Schema | undefined {
  if (alternatives.length === 1) return alternatives[0];
  const valuesOf = (each: JsonObject): unknown => (text(each.type) === '["null"]' ? [null] : each.enum);
  const kind = alternatives.every(valuesOf) ? "enum" : "type";
  const members = alternatives.flatMap((each) => (kind === "enum" ? valuesOf(each) : each.type));
  const others = alternatives.flatMap(({ type: _type, enum: _enum, ...rest }) => Object.entries(rest));
  const hasRepeats = (values: unknown[]): boolean => new Set(values).size < values.length;
  if (members.includes(undefined) || hasRepeats(members) || hasRepeats(others.map(([key]) => key))) return undefined;
  return { ...Object.fromEntries(others), [kind]: asSet(members) };
}

function withoutWrappers(schema: Schema): Schema {
  const { allOf, ...outsideAll } = schema;
  if (Array.isArray(allOf) && allOf.length === 1) return withoutWrappers({ ...allOf[0], ...outsideAll });
  const { anyOf, ...outside } = schema;
  if (!Array.isArray(anyOf) || !anyOf.every(isRecord)) return schema;
  const alternatives = anyOf
    .flatMap((each): JsonObject[] =>
      Array.isArray(each.anyOf) && Object.keys(each).length === 1 ? each.anyOf : [each],
    )
    .filter((each) => text(each) !== '{"not":{}}'); // How zod 3 writes `undefined`.
  return { ...(union(alternatives) ?? { anyOf: alternatives }), ...outside };
}

/** One spelling for JSON Schemas that mean the same, whichever version of zod or pydantic wrote them. */
export function canonicalSchema(root: unknown): unknown {
  let expanded = 0;

  function canonical(node: unknown, around: readonly unknown[]): unknown {
    if (!isRecord(node)) return node;
    if (around.includes(node) || ++expanded > MAX_EXPANDED) return { $ref: "recursive" };
    const inner = (child: unknown): unknown => canonical(child, [...around, node]);

    const schema = respelled(node);
    const { $ref } = schema;
    const referent = typeof $ref === "string" && $ref.startsWith("#") ? resolvePointer(root, $ref) : undefined;
    if (referent) delete schema.$ref;
    for (const [key, value] of sortedEntries(schema)) {
      if (SUBSCHEMA.includes(key)) schema[key] = inner(value);
      else if (SUBSCHEMA_LISTS.includes(key) && Array.isArray(value)) schema[key] = value.map(inner);
      else if (SUBSCHEMA_MAPS.includes(key) && isRecord(value)) {
        schema[key] = Object.fromEntries(sortedEntries(value).map(([name, each]) => [name, inner(each)]));
      }
    }
    return withoutImplied(withoutWrappers(Object.assign({}, inner(referent), schema)));
  }

  return canonical(root, []);
}
