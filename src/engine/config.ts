import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { JSONPath } from "jsonc-parser";
import { RULE_IDS, type RuleId, type Severity } from "../core/finding.ts";
import { ancestors, isWithin } from "../disk/paths.ts";
import { isRecord, type JsonFile, readJsonFile } from "./json-file.ts";
import { CHOICES, type Options } from "./options.ts";
import { suggest } from "./spelling.ts";
import { type Check, SERVER_SETTINGS, VERIFY_SETTINGS, type VerifySettings } from "./verify-settings.ts";

export const CONFIG_FILE = "mcp-migrate.json";
export const RULE_LEVELS = ["error", "warning", "note", "off"] as const;
const VERSION = 1;

export interface Config extends Pick<Options, keyof typeof CHOICES | "cacheTtlMs"> {
  /** Where its paths start from. */
  readonly folder: string;
  /** Patterns as in .gitignore. */
  readonly ignore?: readonly string[];
  readonly rules?: Readonly<Partial<Record<RuleId, Severity | "off">>>;
  readonly baseline?: string;
  readonly verify?: VerifySettings;
}

const isText = (value: unknown): value is string => typeof value === "string" && value !== "";

function oneOf(choices: readonly string[]): Check {
  return (value) => {
    if (choices.some((choice) => choice === value)) return undefined;
    return `cannot be ${JSON.stringify(value)}. ${suggest(isText(value) ? value : JSON.stringify(value), choices)}`;
  };
}

export const SETTINGS: Readonly<Record<string, Check>> = {
  $schema: (value) => (isText(value) ? undefined : "must be a path or a URL."),
  version: (value) =>
    value === VERSION ? undefined : `is ${JSON.stringify(value)}, and this mcp-migrate reads version ${VERSION}.`,
  ignore: (value) => (Array.isArray(value) && value.every(isText) ? undefined : 'must be a list such as ["vendor/"].'),
  rules: (value) => (isRecord(value) ? undefined : 'must be an object such as { "origin-check": "error" }.'),
  baseline: (value) => (isText(value) ? undefined : "must be the path of a file."),
  failOn: oneOf(CHOICES.failOn),
  legacy: oneOf(CHOICES.legacy),
  state: oneOf(CHOICES.state),
  cacheTtlMs: (value) =>
    Number.isSafeInteger(value) && Number(value) >= 0 ? undefined : "must be a whole number of milliseconds, from 0.",
  cacheScope: oneOf(CHOICES.cacheScope),
  verify: (value) => (isRecord(value) ? undefined : 'must be an object such as { "build": "make" }.'),
};

const RULE_CHECKS = Object.fromEntries(RULE_IDS.map((rule) => [rule, oneOf(RULE_LEVELS)]));

/** The nearest configuration file from `start` up to `edge`. */
export function findConfig(start: string, edge: string): string | undefined {
  return ancestors(start)
    .filter((folder) => isWithin(edge, folder))
    .map((folder) => join(folder, CONFIG_FILE))
    .find((path) => existsSync(path));
}

export function readConfig(path: string, cwd: string): Config {
  const file = readJsonFile(path, cwd);
  const { value } = file;
  if (!isRecord(value)) throw file.failure([], "The configuration must be a JSON object.");
  // A later version may have other keys, and its number says more than they do.
  checkEntries(file, [], { version: VERSION, ...value }, SETTINGS, "setting");
  if (isRecord(value.rules)) checkEntries(file, ["rules"], value.rules, RULE_CHECKS, "rule");
  if (isRecord(value.verify)) {
    checkEntries(file, ["verify"], value.verify, VERIFY_SETTINGS, "setting");
    for (const [index, server] of (Array.isArray(value.verify.servers) ? value.verify.servers : []).entries())
      checkEntries(file, ["verify", "servers", index], server, SERVER_SETTINGS, "setting");
  }

  const folder = dirname(path);
  return { ...value, folder, baseline: isText(value.baseline) ? resolve(folder, value.baseline) : undefined };
}

function checkEntries(
  file: JsonFile,
  at: JSONPath,
  entries: Record<string, unknown>,
  checks: Readonly<Record<string, Check>>,
  noun: string,
): void {
  for (const [key, value] of Object.entries(entries)) {
    const check = Object.hasOwn(checks, key) ? checks[key] : undefined;
    const problem = check ? check(value) : `is not a ${noun}. ${suggest(key, Object.keys(checks))}`;
    if (problem) throw file.failure([...at, key], `${JSON.stringify(key)} ${problem}`);
  }
}
