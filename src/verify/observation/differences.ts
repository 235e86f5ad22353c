import { isRecord, parseJson } from "../wire/json.ts";

export interface Difference {
  readonly path: readonly string[];
  /** Undefined for something that is new. */
  readonly before: unknown;
  /** Undefined for something that is lost. */
  readonly after: unknown;
}

const kindOf = (value: unknown): string => (Array.isArray(value) ? "array" : value === null ? "null" : typeof value);
const memberOf = (value: object, key: string): unknown =>
  Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;

/** Tools answer with JSON inside text, and there too only some values move. */
export function structureIn(value: unknown): unknown {
  const parsed = typeof value === "string" && /^\s*[[{]/.test(value) ? parseJson(value) : undefined;
  return parsed ?? value;
}

/** If two starts differ only in words with digits, such as times and ids, the other words must stay. */
function fitsPattern(first: string, second: string, now: string): boolean {
  const [a = [], b = [], c = []] = [first, second, now].map((text) => text.split(/\s+/));
  const mayMove = a.map((word, index) => /\d/.test(word + b[index]));
  const isLikeFirst = (words: string[]): boolean =>
    words.length === a.length && words.every((word, index) => mayMove[index] || word === a[index]);
  return !isLikeFirst(b) || isLikeFirst(c);
}

/** How `now` differs from what two earlier starts agree on. Where they disagree, only its shape counts. */
export function differences(first: unknown, second: unknown, now: unknown, path: readonly string[] = []): Difference[] {
  if (first === now || second === now) return [];
  const [a, b, c] = [first, second, now].map(structureIn);
  if (kindOf(a) !== kindOf(b)) return [];
  const changed = [{ path, before: first, after: now }];
  if (kindOf(a) !== kindOf(c)) return changed;

  const within = (x: object, y: object, z: object, keys: readonly string[]): Difference[] =>
    keys.flatMap((key) => differences(memberOf(x, key), memberOf(y, key), memberOf(z, key), [...path, key]));
  if (Array.isArray(a) && Array.isArray(b) && Array.isArray(c)) {
    if (a.length !== b.length) return [];
    return c.length === a.length ? within(a, b, c, Object.keys(a)) : changed;
  }
  if (isRecord(a) && isRecord(b) && isRecord(c)) {
    const keysStay = Object.keys(a).sort().join() === Object.keys(b).sort().join();
    return within(a, b, c, Object.keys(keysStay ? { ...a, ...c } : a));
  }
  if (a === b) return changed;
  return typeof a !== "string" || fitsPattern(a, String(b), String(c)) ? [] : changed;
}
