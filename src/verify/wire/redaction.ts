import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseDotenv } from "dotenv";
import { mapStrings } from "./json.ts";
import type { Target } from "./target.ts";

type Variables = readonly (readonly [name: string, value: string | undefined])[];
type Secret = readonly [text: string, label: string];

/** Shorter values are hidden only as whole words: "1" would otherwise take a digit out of every number. */
const DISTINCTIVE_LENGTH = 8;

/** What stands for a secret. It tells whose the secret was. */
export const LABEL = /\[(?:hidden|(?:part of )?env [^\]]+)\]/;

const SECRET_NAME =
  /(key|token|secret|pass(word|wd|phrase)?|pwd|credentials?|auth(orization)?|cookie|signature|_pat|dsn)$/i;

export const namesSecret = (name: string): boolean => SECRET_NAME.test(name) && !/^(OLD)?PWD$/.test(name);

/** A server may echo the token of "Bearer token" or of "name=token" alone. */
function partsOf(value: string): string[] {
  return [value.replace(/^\S+ +/, ""), ...value.split(/; */).map((pair) => pair.replace(/^[^=]+=(?=[^=])/, ""))];
}

/** The server reads these by itself, in the sandbox too. */
function dotenvVariables(folder: string): Variables {
  const isReal = (name: string): boolean => /^\.env(\.|$)/.test(name) && !/example|sample|template/.test(name);
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => isReal(entry.name) && (entry.isFile() || entry.isSymbolicLink()))
    .flatMap(({ name }) => {
      try {
        return Object.entries(parseDotenv(readFileSync(join(folder, name))));
      } catch {
        return []; // The server cannot read it either.
      }
    });
}

/** A variable that was passed in is hidden whatever its name, unless it is as short as a switch. */
function secretsIn(variables: Variables, werePassed: boolean): Secret[] {
  return variables.flatMap(([name, value = ""]): Secret[] => {
    const [isLong, isNamed] = [value.length >= DISTINCTIVE_LENGTH, namesSecret(name)];
    const isSecret = werePassed
      ? isLong || (isNamed && !/^(.{0,2}|true|false|none|off)$/i.test(value))
      : isLong && isNamed;
    const password = /:\/\/[^/:@]*:([^/@]+)@/.exec(value)?.slice(1) ?? [];
    const parts = [...password, ...(isSecret && isNamed ? partsOf(value) : [])];
    return [
      ...(isSecret ? [[value, `[env ${name}]`] as const] : []),
      ...parts.map((part) => [part, `[part of env ${name}]`] as const),
    ];
  });
}

function labelsOf({ headers, exercise, env, cwd }: Target): Map<string, string> {
  const byName = (variables: NodeJS.ProcessEnv = {}): Variables =>
    Object.entries(variables).sort(([a], [b]) => (a < b ? -1 : 1));
  const secrets: Secret[] = [
    ...Object.values(headers)
      .flatMap((value) => [value, ...partsOf(value)])
      .map((part) => [part, "[hidden]"] as const),
    ...secretsIn(byName(exercise?.env), true),
    ...secretsIn([...dotenvVariables(cwd), ...(exercise ? [] : byName(env))], false),
  ];
  const spelled = secrets.flatMap(([text, label]) =>
    [text, JSON.stringify(text).slice(1, -1), encodeURIComponent(text)].map((spelling) => [spelling, label] as const),
  );
  // Of two with one value, the first names it.
  return new Map(spelled.filter(([text]) => text).reverse());
}

/** Hides the values of the user's headers and variables in a text. */
export function redactor(target: Target): (text: string) => string {
  const labels = labelsOf(target);
  const patterns = [...labels.keys()]
    .sort((a, b) => b.length - a.length)
    .map((secret) => {
      const literal = secret.replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&");
      return secret.length >= DISTINCTIVE_LENGTH ? literal : `(?<!\\w)${literal}(?!\\w)`;
    });
  const anySecret = new RegExp([LABEL.source, ...patterns].join("|"), "g");
  return (text) => text.replaceAll(anySecret, (found) => labels.get(found) ?? found);
}

/** The same for anything that came from the server. */
export function redacted<Value>(value: Value, target: Target): Value {
  return mapStrings(value, redactor(target));
}

/** Puts the variables back into what is sent to the confined server. */
export function restored<Value>(value: Value, { exercise }: Target): Value {
  return mapStrings(value, (text) =>
    text.replaceAll(/\[env ([^\]]+)\]/g, (label, name: string) => exercise?.env[name] ?? label),
  );
}
