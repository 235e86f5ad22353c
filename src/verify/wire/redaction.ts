import { mapStrings } from "./json.ts";
import type { Target } from "./target.ts";

/** Shorter values are hidden only as whole words: "1" would otherwise take a digit out of every number. */
const DISTINCTIVE_LENGTH = 8;

function secretsOf({ headers }: Target): string[] {
  // A server may echo the token of "Bearer token" or of "name=token" alone.
  const parts = Object.values(headers).flatMap((value) => [
    value,
    value.replace(/^\S+ +/, ""),
    ...value.split(/; */).map((pair) => pair.replace(/^[^=]+=(?=[^=])/, "")),
  ]);
  const spellings = parts.flatMap((part) => [part, JSON.stringify(part).slice(1, -1), encodeURIComponent(part)]);
  return [...new Set(spellings)].filter(Boolean).sort((a, b) => b.length - a.length);
}

/** Hides the values of the user's headers in anything that came from the server. */
export function redacted<Value>(value: Value, target: Target): Value {
  const patterns = secretsOf(target).map((secret) => {
    const literal = secret.replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&");
    return secret.length >= DISTINCTIVE_LENGTH ? literal : `(?<![\\w[])${literal}(?!\\w)`;
  });
  if (patterns.length === 0) return value;
  const anySecret = new RegExp(patterns.join("|"), "g");
  return mapStrings(value, (text) => text.replaceAll(anySecret, "[hidden]"));
}
