import type { Variables } from "../ecosystems/ecosystem.ts";
import type { Mention } from "./mentions.ts";

export const SECRET = /(^|_)(\w*KEY|TOKEN|SECRET|PASSWORD|PASS|PWD|PAT|CREDENTIALS?)$/i;
/** These choose how a server listens, which is decided for each entry point. */
export const LISTENING = {
  transport: /TRANSPORT(_TYPE|_MODE)?$|^((MCP|SERVER|RUN)_)*MODE$/,
  port: /^(\w*MCP_)?((HTTP|SERVER|SSE|APP|WEB|BIND|LISTEN)_)*PORT$/,
  address: /^(\w*MCP_(?=ADDR)|(\w*MCP_)?((HTTP|SSE|BIND|LISTEN)_)+)ADDR(ESS)?$/,
  host: /^(\w*MCP_)?((HTTP|SERVER|SSE|APP|WEB|BIND|LISTEN)_)*HOST$/,
};
/** These steer the system or a runtime, and an example's value would be wrong on this machine. */
const NOT_THE_SERVERS =
  /^(PATH|HOME|USER|PWD|SHELL|LANG|TZ|CI|DEBUG|VIRTUAL_ENV|(LD|DYLD|LC|NODE|NPM|UV|PIP|POETRY|SSL|XDG)_\w+|PYTHON\w*|GO[A-Z]+|\w*_PROXY)$/i;

/** A blank for the reader to fill in, as in `<token>` or `${TOKEN}`. */
const BLANK = /^$|[<>{}[\]$]|\.\.\./;
const SOMEONES_PATH = /^(~|[A-Z]:[\\/]|\/?(path|absolute|your|full|users|home|app)[\\/])|path[\\/]to/i;
const NUMBER = /(^|_)(PORT|TIMEOUT|LIMIT|SIZE|COUNT|RETRIES|SECONDS|MS)$/i;
const PATH = /(^|_)(DIR|DIRECTORY|FOLDER|ROOT|PATH|FILE)$/i;
const DATABASES = {
  MONGO: "mongodb",
  REDIS: "redis",
  MYSQL: "mysql",
  NEO4J: "bolt",
  "POSTGRES|PG|DATABASE|DB": "postgresql",
};

function madeUpUrl(name: string): string {
  const [, scheme] = Object.entries(DATABASES).find(([key]) => new RegExp(`(^|_)(${key})`, "i").test(name)) ?? [];
  return scheme ? `${scheme}://user:placeholder@placeholder.example/0` : "https://placeholder.example";
}

/** By the end of a name: whether an example will do, and what to use if not. Hosts under .example never resolve. */
const KINDS: readonly (readonly [RegExp, (example: string) => boolean, (name: string) => string])[] = [
  [/(URL|URI|ENDPOINT|DSN|_BASE|CONNECTION_STRING)$/i, (example) => URL.canParse(example), madeUpUrl],
  [/(HOST|HOSTNAME|DOMAIN|SERVER)$/i, (example) => !/\s/.test(example), () => "placeholder.example"],
  [/E?MAIL(_ADDRESS)?$/i, (example) => example.includes("@"), () => "placeholder@placeholder.example"],
  [NUMBER, (example) => /^[\d.]+$/.test(example), () => "5000"],
  [PATH, () => true, () => "."],
];

/** A value for a variable or a flag: the project's example if that is usable, and otherwise one of the right kind. */
export function placeholderFor(name: string, example = ""): string {
  const words = name.replaceAll(/\W+|(?<=[a-z])(?=[A-Z])/g, "_").replaceAll(/^_|_$/g, "");
  const [, fits, madeUp] = KINDS.find(([ending]) => ending.test(words)) ?? [];
  if (SOMEONES_PATH.test(example)) return ".";
  if (!BLANK.test(example) && (fits?.(example) ?? true)) return example;
  // Each is different, so that a request shows whose credential it carries.
  return madeUp?.(words) ?? `placeholder-${words.toLowerCase().replaceAll("_", "-")}-`.padEnd(40, "0");
}

/** Fills the blanks of documented arguments. */
export function filledIn(args: readonly string[]): string[] {
  return args.map((word, index) => {
    const [, flag = "", value = word] = /^(--[\w-]+=)(.*)$/s.exec(word) ?? [];
    if (value.startsWith("-")) return word;
    const name = flag || (/^--[\w-]+$/.exec(args[index - 1] ?? "")?.[0] ?? value);
    return flag + placeholderFor(name, value);
  });
}

export function isServersOwn(name: string): boolean {
  return /^[A-Za-z_]\w*$/.test(name) && ![NOT_THE_SERVERS, ...Object.values(LISTENING)].some((kind) => kind.test(name));
}

const READ = /(?:\benv(?:iron)?(?:\.get\(|\.|\[)|[gG]et_?[eE]nv\w*\(|LookupEnv\()\s*["'`]?([A-Z][A-Z\d_]+)\b/g;

/** The variables that source code reads by name. */
export function variablesReadBy(code: string): string[] {
  return [...new Set([...code.matchAll(READ)].flatMap(([, name]) => name ?? []))];
}

/** Values for the variables that the project documents, and for the credentials that its code reads. */
export function placeholdersFor(mentions: readonly Mention[], code: string): Variables {
  const documented = mentions.flatMap(({ env }) => Object.entries(env));
  const credentials = variablesReadBy(code).filter((name) => SECRET.test(name));
  const exampleOf = (name: string): string | undefined => documented.find(([key, value]) => key === name && value)?.[1];
  // A made-up path leads nowhere, so it is given only to a server that turns out to need one.
  const isUseful = (name: string): boolean => !PATH.test(name) || placeholderFor(name, exampleOf(name)) !== ".";
  const names = [...documented.map(([name]) => name), ...credentials].filter(isServersOwn).filter(isUseful);
  return Object.fromEntries(names.map((name) => [name, placeholderFor(name, exampleOf(name))]));
}
