export { isRecord } from "../../engine/json-file.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A copy with every string value replaced. */
export function mapStrings<Value>(value: Value, replace: (text: string) => string): Value {
  return JSON.parse(JSON.stringify([value], (_key, each) => (typeof each === "string" ? replace(each) : each)))[0];
}

export function clipped(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
