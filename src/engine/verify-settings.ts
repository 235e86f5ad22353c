import { isRecord } from "./json-file.ts";

type Texts = Readonly<Record<string, string>>;

export interface ServerSettings {
  readonly entry?: string;
  readonly command?: readonly string[];
  readonly url?: string;
  readonly legacyPath?: string;
  readonly headers?: Texts;
  readonly env?: Texts;
  /** As `--call` takes them. */
  readonly calls?: readonly string[];
}

/** The `verify` section of the configuration. Its commands are lines for the shell, and an empty one is left out. */
export interface VerifySettings {
  readonly manager?: string;
  readonly install?: string;
  readonly build?: string;
  readonly checks?: Texts;
  readonly formatter?: string;
  readonly env?: Texts;
  readonly servers?: readonly ServerSettings[];
  readonly exercise?: boolean;
  readonly timeout?: number;
  readonly setupTimeout?: number;
  readonly checkTimeout?: number;
}

/** Returns what is wrong with a value, as the rest of a sentence that starts with its key. */
export type Check = (value: unknown) => string | undefined;

export const MAX_SECONDS = 86_400;

const isString = (value: unknown): boolean => typeof value === "string";
const must =
  (what: string, fits: (value: unknown) => boolean): Check =>
  (value) =>
    fits(value) ? undefined : `must be ${what}.`;
const table = (example: string): Check =>
  must(`an object of strings, such as ${example}`, (value) => isRecord(value) && Object.values(value).every(isString));
const list = (example: string): Check =>
  must(`a list such as ${example}`, (value) => Array.isArray(value) && value.length > 0 && value.every(isString));
const line = must('a command for the shell, or "" for none', isString);
const seconds = must(
  `a number of seconds, above 0 and at most ${MAX_SECONDS}`,
  (value) => typeof value === "number" && value > 0 && value <= MAX_SECONDS,
);
const env = table('{ "API_KEY": "test" }');

export const SERVER_SETTINGS: Readonly<Record<keyof ServerSettings, Check>> = {
  entry: must("the path of a file", isString),
  command: list('["node", "dist/index.js"]'),
  url: must("a URL", isString),
  legacyPath: must('a path, such as "/sse"', isString),
  headers: table('{ "Authorization": "Bearer test" }'),
  env,
  calls: list('["ping"]'),
};

export const VERIFY_SETTINGS: Readonly<Record<keyof VerifySettings, Check>> = {
  manager: must("the name of a package manager", isString),
  install: line,
  build: line,
  checks: table('{ "tests": "make test" }'),
  formatter: line,
  env,
  servers: must("a list of objects", (value) => Array.isArray(value) && value.every(isRecord)),
  exercise: must("true or false", (value) => typeof value === "boolean"),
  timeout: seconds,
  setupTimeout: seconds,
  checkTimeout: seconds,
};
