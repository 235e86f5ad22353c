import { generateSync, type JsonSchema } from "json-schema-faker";
import { canonicalSchema } from "../observation/schema.ts";
import { SANDBOX_HOME } from "../sandbox/sandbox.ts";
import { isRecord, type JsonObject } from "../wire/json.ts";

export interface Choice {
  /** From 1. The same seed gives the same arguments, and another gives others. */
  readonly seed: number;
  readonly withOptional: boolean;
}

/** By a string's format, or else by the last word of its name. The addresses are reserved for examples. */
const TEXTS: readonly (readonly [RegExp, (seed: number) => string])[] = [
  [/^(url|uri|iri|link|endpoint|website)s?$/, (seed) => `https://example.test/page${seed}`],
  [/^(host|hostname|domain)s?$/, (seed) => `host${seed}.example.test`],
  [/^(email|mail)s?$/, (seed) => `user${seed}@example.test`],
  [/^(ip|ipv4)$/, (seed) => `192.0.2.${seed}`],
  [/^date$/, (seed) => `2024-01-0${seed}`],
  [/^(date-time|datetime|timestamp)$/, (seed) => `2024-01-0${seed}T03:04:05Z`],
  [/^uuid$/, (seed) => `00000000-0000-4000-8000-00000000000${seed}`],
  [/^(timezone|zone|tz)$/, () => "UTC"],
  [/^(path|file)s?$/, (seed) => `${SANDBOX_HOME}/sample${seed}`],
  [/^(dir|directory|folder)$/, () => SANDBOX_HOME],
  [/^ids?$/, (seed) => `10${seed}`],
];

function textFor(
  { format, pattern, minLength = 0, maxLength = Infinity }: JsonObject,
  name: string,
  seed: number,
): string | undefined {
  const word =
    typeof format === "string" ? format : (name.split(/[^a-zA-Z]|(?<=[a-z])(?=[A-Z])/).at(-1) ?? "").toLowerCase();
  const text = TEXTS.find(([words]) => words.test(word))?.[1](seed) ?? (format ? undefined : `sample${seed}`);
  return text && !pattern && text.length >= Number(minLength) && text.length <= Number(maxLength) ? text : undefined;
}

const MILLISECONDS = /[mM]illis|(\b|_)ms\b|[a-z]Ms\b/;

/** A number is often a count or a wait, so a small one keeps the call short. */
function numberFor(schema: JsonObject, name: string, seed: number): number | undefined {
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum = -Infinity, exclusiveMaximum = Infinity } = schema;
  // A deadline of a millisecond would race with the stand-in, and the answers would differ by chance.
  const isDeadline = /timeout|deadline/i.test(name) && MILLISECONDS.test(`${name} ${String(schema.description)}`);
  const value = Math.min(Math.max(isDeadline ? seed * 1000 : seed, Number(minimum)), Number(maximum));
  return !schema.multipleOf && value > Number(exclusiveMinimum) && value < Number(exclusiveMaximum) ? value : undefined;
}

const typeOf = ({ type, properties }: JsonObject): unknown =>
  [type].flat().find((each) => each !== "null") ?? (properties ? "object" : "string");

/** Narrows a canonical schema to values that a tool is likely to take. The generator meets what is left of it. */
function plausible(node: unknown, name: string, choice: Choice): JsonObject {
  const { seed, withOptional } = choice;
  const { anyOf, allOf, enum: values, examples, $ref, ...schema }: JsonObject = isRecord(node) ? node : {};
  const pick = (options: readonly unknown[]): unknown => options[(seed - 1) % options.length];
  const fixed = (value: unknown): JsonObject => (value === undefined ? { ...schema, type } : { const: value });
  const type = typeOf(schema);

  if ($ref) return fixed({}); // Only a recursion is left as a reference.
  if (Array.isArray(values)) return { const: pick(values.filter((value) => value !== null)) ?? null };
  if (Array.isArray(examples) && examples.length > 0) return fixed(pick(examples));
  if (Array.isArray(allOf))
    return { allOf: [...allOf, ...(schema.properties ? [schema] : [])].map((each) => plausible(each, name, choice)) };
  if (Array.isArray(anyOf)) {
    const chosen = pick(anyOf.filter((each) => JSON.stringify(each.type) !== '["null"]'));
    return plausible(Object.assign({}, schema, chosen), name, choice);
  }
  if (type === "object") {
    const isWanted = ([key]: [string, unknown]): boolean => withOptional || [schema.required].flat().includes(key);
    const wanted = Object.entries(schema.properties ?? {}).filter(isWanted);
    const properties = Object.fromEntries(wanted.map(([key, each]) => [key, plausible(each, key, choice)]));
    return { type, properties, required: Object.keys(properties), additionalProperties: false };
  }
  if (type === "array") {
    const { prefixItems, minItems = Object(schema.items).$ref ? 0 : 1, uniqueItems } = schema;
    const parts: unknown[] = Array.isArray(prefixItems)
      ? prefixItems
      : Array(Math.min(Number(minItems), 100)).fill(schema.items);
    const items = parts.map((part, index) =>
      plausible(part, name, { ...choice, seed: uniqueItems ? seed + index : seed }),
    );
    return { type, prefixItems: items, minItems: items.length, maxItems: items.length };
  }
  if (type === "boolean") return fixed(seed % 2 === 1);
  return fixed(type === "number" || type === "integer" ? numberFor(schema, name, seed) : textFor(schema, name, seed));
}

/** Arguments that fit the schema, or none if it cannot be met. */
export function madeUp(schema: unknown, choice: Choice): JsonObject {
  try {
    const narrowed = plausible(canonicalSchema(schema), "", choice) as JsonSchema;
    const value = generateSync(narrowed, { seed: choice.seed, maxDepth: 20 });
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
}

/** Arguments that break the schema: a required one is missing, or else one has another type. */
export function madeUpInvalid(schema: unknown): JsonObject | undefined {
  const { required, properties = {} }: JsonObject = Object(canonicalSchema(schema));
  if (required) return {};
  const [name, typed] =
    Object.entries(Object(properties)).find(([, each]) => isRecord(each) && (each.type ?? each.enum)) ?? [];
  return name === undefined ? undefined : { [name]: typeOf(Object(typed)) === "object" ? 7 : { wrong: "type" } };
}
