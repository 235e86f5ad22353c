import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { structureIn } from "../observation/differences.ts";
import { withoutClock } from "../observation/observe.ts";
import type { Received } from "../stand-in/stand-in.ts";
import { clipped, mapStrings } from "../wire/json.ts";
import { LABEL, namesSecret, redactor } from "../wire/redaction.ts";
import { projectFolder } from "../wire/start.ts";
import { PORT_PLACEHOLDER, type Target } from "../wire/target.ts";

/** A request that the server sent to another host. */
export interface Sent {
  /** The step during which it arrived. -1 is before the first. */
  readonly step: number;
  /** The method and the URL, less its query. */
  readonly route: string;
  /** The values of its query, credentials and body, by a path such as `body.user.name`. */
  readonly fields: Readonly<Record<string, string>>;
}

/** Makes a text fit to be kept and compared: no secret, and nothing that tells only of the moment or the place. */
export type Steady = (text: string) => string;

const MAX_FIELDS = 200;
const MAX_FIELD_CHARACTERS = 400;

/** Enough to tell two secrets apart, and too little to guess one by. */
const digest = (text: string): string => `[#${createHash("sha256").update(text).digest("hex").slice(0, 4)}]`;

/** Two starts in a row often agree on these by chance. */
const PASSING: readonly (readonly [RegExp, string])[] = [
  [/(\n\s+at .*)+|Traceback \(most recent call last\):(\n\s.*)+/g, "[stack]"],
  [/(?<![\w:])\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?(?![\d:])/gi, "[time]"],
  [/\b\d+(\.\d+)? ?(ms|µs|s|secs?|(milli)?seconds?)\b/g, "[duration]"],
  [/(errors\.pydantic\.dev\/)[\d.]+/g, "$1[version]"],
  [/[\w/.-]*mcp-migrate-bytecode-\w+/g, "[bytecode]"],
];

export function steadier(target: Target, url: URL | undefined): Steady {
  const redact = redactor(target);
  const project = projectFolder(target);
  const mayBeKey = (word: string): boolean => /\d/.test(word) && /[a-z]/i.test(word);
  const steady: Steady = (text) => {
    const structure = structureIn(text);
    if (structure !== text) return JSON.stringify(mapStrings(structure, steady));
    const placeless = withoutClock(redact(text)).replaceAll(project, "[project]");
    const portless = url?.port ? placeless.replaceAll(`:${url.port}`, `:${PORT_PLACEHOLDER}`) : placeless;
    const timeless = PASSING.reduce((rest, [pattern, label]) => rest.replaceAll(pattern, label), portless);
    return timeless.replaceAll(/\[[^[\]]*env \w+\]|[\w-]{24,}/g, (word) =>
      mayBeKey(word) && !LABEL.test(word) ? digest(word) : word,
    );
  };
  return steady;
}

/** A tool may list the project's files or their changes, and a migration changes those. */
export function projectTest({ cwd }: Target): (text: string) => boolean {
  const names = readdirSync(cwd, { withFileTypes: true })
    .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
    .filter((name) => /.[./]/.test(name));
  return (text) => names.filter((name) => text.includes(name)).length >= 2;
}

/** A credential that was not passed in may be written in the source. */
function credential(value: string, steady: Steady): string {
  const decoded = value.replace(/(?<=^Basic )\S+/, (pair) => Buffer.from(pair, "base64").toString());
  const words = new RegExp(`(${LABEL.source}|^(?:Bearer|Basic|Token) |undefined|null|None)|[^\\s[]+`, "gi");
  return steady(decoded).replaceAll(words, (word, harmless) => harmless ?? digest(word));
}

function leavesOf(value: unknown, path: string): [string, string][] {
  const members = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (members.length > 0) return members.flatMap(([key, each]) => leavesOf(each, `${path}.${key}`));
  return [[path, typeof value === "string" ? value : JSON.stringify(value)]];
}

function pairsOf(query: string, path: string): [string, string][] {
  const pairs = new URLSearchParams(query);
  return [...new Set(pairs.keys())].map((name) => [`${path}.${name}`, pairs.getAll(name).join()]);
}

function bodyFields({ headers, body }: Received): [string, string][] {
  const type = headers["content-type"] ?? "";
  if (body.length === 0) return [];
  if (headers["content-encoding"]) return [["body", "[compressed]"]];
  if (type.includes("x-www-form-urlencoded")) return pairsOf(body.toString(), "body");
  const boundary = /boundary="?([^";]+)/.exec(type)?.[1];
  return leavesOf(structureIn(boundary ? body.toString().replaceAll(boundary, "") : body.toString()), "body");
}

export function sentFrom(received: Received, step: number, steady: Steady): Sent {
  const [, address = "", query = ""] = /^([^?]*)\??(.*)$/s.exec(received.url) ?? [];
  // Other headers name the versions of libraries, or pass on those of the protocol.
  const headers = Object.entries(received.headers)
    .filter(
      ([name, value]) =>
        namesSecret(name) ||
        (name.startsWith("x-") && !name.startsWith("x-stainless") && LABEL.test(steady(String(value)))),
    )
    .map(([name, value]): [string, string] => [`header.${name}`, String(value)]);
  const fields = [...headers, ...pairsOf(query, "query"), ...bodyFields(received)]
    .slice(0, MAX_FIELDS)
    .map(([path, value]) => {
      const text = namesSecret(path) ? credential(value, steady) : steady(value);
      return [
        steady(path),
        text.length > MAX_FIELD_CHARACTERS ? clipped(text, MAX_FIELD_CHARACTERS) + digest(text) : text,
      ];
    });
  return { step, route: `${received.method} ${steady(address)}`, fields: Object.fromEntries(fields) };
}
