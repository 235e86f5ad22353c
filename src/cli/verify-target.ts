import { validateHeaderName, validateHeaderValue } from "node:http";
import { Failure, messageOf } from "../core/failure.ts";
import { isRecord } from "../verify/wire/json.ts";
import { requireConfinable } from "../verify/wire/start.ts";
import { type NamedCall, PORT_PLACEHOLDER, type Target } from "../verify/wire/target.ts";
import { DEFAULT_TIMEOUT_S, type ServerFlags } from "./verify-flags.ts";

/** The message never quotes the text, which may be a token. */
function parseHeader(text: string, index: number): [string, string] {
  const [, name = "", value = ""] = /^\s*([^:\s]+)\s*:\s*(.*?)\s*$/s.exec(text) ?? [];
  try {
    validateHeaderName(name);
    validateHeaderValue(name, value);
  } catch {
    throw new Failure(`--header number ${index + 1} must read "Name: value", on one line and in Latin-1 characters.`);
  }
  return [name.toLowerCase(), value];
}

function parseVariable(text: string, index: number): [string, string] {
  const [, name, value = ""] = /^([^\s=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new Failure(`--env number ${index + 1} must read NAME=VALUE.`);
  return [name, value];
}

function parseCall(text: string): NamedCall {
  const [, name, json = "{}"] = /^([^=]+)(?:=(.*))?$/s.exec(text) ?? [];
  if (!name) throw new Failure('--call must read NAME or NAME={"json":"arguments"}.');
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    throw new Failure(
      `The arguments of --call ${name} are not JSON: ${messageOf(error)}. Did the shell take the quotes?`,
    );
  }
  if (!isRecord(value)) throw new Failure(`The arguments of --call ${name} must be a JSON object.`);
  return { name, arguments: value };
}

function checkUrl(text: string, hasCommand: boolean): void {
  const filled = text.replaceAll(PORT_PLACEHOLDER, "1");
  const url = URL.canParse(filled) ? new URL(filled) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Failure("--url must be a URL that starts with http:// or https://.");
  if (url.username || url.password) throw new Failure("--url cannot hold credentials. Pass them with --header.");
  if (filled !== text && !hasCommand) throw new Failure(`${PORT_PLACEHOLDER} in --url needs a command after --.`);
}

function checkCombination(command: readonly string[], { url: urls = [], header, legacyPath }: ServerFlags): void {
  if (command.length === 0 && urls.length === 0) {
    throw new Failure("Say how to reach the server: put its command after --, or pass --url.");
  }
  if (command[0] === "") throw new Failure("The command after -- is empty.");
  if (command.length > 0 && urls.length > 1) {
    throw new Failure(`With a command, pass one --url. ${PORT_PLACEHOLDER} in it starts two instances.`);
  }
  const hasPort = (words: readonly string[]): boolean => words.some((word) => word.includes(PORT_PLACEHOLDER));
  if (urls.length === 0 && (header || legacyPath || hasPort(command))) {
    throw new Failure(
      `${header ? "--header" : legacyPath ? "--legacy-path" : PORT_PLACEHOLDER} is for HTTP, and needs --url.`,
    );
  }
  // Anything else could name another host.
  if (legacyPath !== undefined && !/^\/(?![/\\])\S*$/.test(legacyPath)) {
    throw new Failure("--legacy-path must be a path, such as /sse.");
  }
}

export function targetFrom(command: readonly string[], flags: ServerFlags): Omit<Target, "signal"> {
  checkCombination(command, flags);
  const { url: urls = [], header = [], call = [], timeout = DEFAULT_TIMEOUT_S, legacy = "auto", legacyPath } = flags;
  for (const url of urls) checkUrl(url, command.length > 0);
  const env = Object.fromEntries((flags.env ?? []).map(parseVariable));
  if (flags.exercise) requireConfinable({ command, urls, cwd: process.cwd() });
  return {
    command,
    urls,
    legacyPath,
    headers: Object.fromEntries(header.map(parseHeader)),
    calls: call.map(parseCall),
    legacy,
    cwd: process.cwd(),
    env: { ...process.env, ...env },
    exercise: flags.exercise ? { env } : undefined,
    timeoutMs: Math.ceil(timeout * 1000),
  };
}
