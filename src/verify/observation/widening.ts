import { isDeepStrictEqual } from "node:util";
import { isRecord, type JsonObject } from "../wire/json.ts";

type Test = (before: unknown, after: unknown) => boolean;

const isSubset: Test = (some, all) =>
  Array.isArray(some) && Array.isArray(all) && some.every((one) => all.some((other) => isDeepStrictEqual(one, other)));
const isLower: Test = (before, after) => Number(after) <= Number(before);
const isHigher: Test = (before, after) => Number(after) >= Number(before);
const never: Test = () => false;

/** The keywords that limit a value, each with how it lets more through. So does leaving it out. */
const LOOSENS: Readonly<Record<string, Test>> = {
  type: (before, after) => isSubset(before, [after, isSubset(["number"], after) ? "integer" : []].flat()),
  enum: isSubset,
  required: (before, after) => isSubset(after, before),
  ...Object.fromEntries(
    ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"].map((key) => [key, isLower]),
  ),
  ...Object.fromEntries(
    ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"].map((key) => [key, isHigher]),
  ),
  ...Object.fromEntries(["pattern", "format", "multipleOf", "uniqueItems"].map((key) => [key, never])),
};

/** `after`, with each limit that only lets more through put back as it was. Both are canonical schemas. */
export function narrowedBack(before: unknown, after: unknown): unknown {
  if (!isRecord(before) || !isRecord(after)) return after;
  const { anyOf, ...outside } = after;
  const alternatives: unknown[] = Array.isArray(anyOf) ? anyOf : [];
  const keeps = (old: unknown, around: JsonObject): boolean =>
    alternatives.some((each) => isDeepStrictEqual(narrowedBack(old, Object.assign({}, each, around)), old));
  if (keeps(before, outside)) return before;

  const narrowed: Record<string, unknown> = { ...after };
  for (const [key, old] of Object.entries(before)) {
    const now = after[key];
    if (Object.hasOwn(LOOSENS, key)) {
      if (now === undefined || LOOSENS[key]?.(old, now)) narrowed[key] = old;
    } else if (key === "anyOf") {
      if (Array.isArray(old) && old.every((each) => keeps(each, {}))) narrowed[key] = old;
    } else if (key === "properties" && isRecord(old) && isRecord(now)) {
      narrowed[key] = Object.fromEntries(
        Object.entries(now).map(([name, each]) => [name, narrowedBack(old[name], each)]),
      );
    } else if ((key === "items" || key === "additionalProperties") && now !== undefined) {
      narrowed[key] = narrowedBack(old, now);
    }
  }
  return narrowed;
}
