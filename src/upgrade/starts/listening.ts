import { PORT_PLACEHOLDER } from "../../verify/index.ts";
import type { Variables } from "../ecosystems/ecosystem.ts";
import type { Mention } from "./mentions.ts";
import { LISTENING } from "./placeholders.ts";
import { loopbackUrl, type Start } from "./start.ts";

export type Transport = "stdio" | "http" | "sse";

export interface Switch {
  readonly args: readonly string[];
  readonly env: Variables;
}

/** The text of the files that start a server, and the names of all variables that its package knows. */
export interface StartUp {
  readonly code: string;
  readonly variables: readonly string[];
}

const SPELLINGS: Readonly<Record<Transport, readonly string[]>> = {
  stdio: ["stdio"],
  sse: ["sse"],
  http: ["streamable-http", "streamable_http", "streamableHttp", "httpStream", "http", "streamable"],
};
/** Where the Python SDK listens unless it is told otherwise. */
const DEFAULT_PORT = "8000";

const ADDRESS = `127.0.0.1:${PORT_PLACEHOLDER}`;
const ADDRESS_FLAGS = ["", "listen-", "http-", "sse-"].flatMap((start) => [`${start}addr`, `${start}address`]);

const toggleFor = (words: string): RegExp =>
  new RegExp(`^(MCP_)?((USE|ENABLE|IS)_(${words})|(${words})_(MODE|ENABLED))(_MCP)?$`, "i");

const quotes = (code: string, word: string): boolean => new RegExp(`["'\`]${word}["'\`]`).test(code);

/** As Go's flag, pflag and urfave/cli declare one. `type` is a pattern. */
function takesGoFlag(code: string, name: string, type = "[A-Z]\\w*"): boolean {
  const declared = `(?:[fF]lag(?:s|s\\(\\)|Set)?|\\bfs)\\.${type}(?:Var)?P?\\(\\s*(?:&[\\w.]+,\\s*)?`;
  return new RegExp(`(?:${declared}|\\.${type}Flag\\{\\s*Name:\\s*)"${name}",`).test(code);
}

/** A flag may be spelled out, or be a name that a library turns into one. */
function takesFlag(code: string, name: string): boolean {
  return (
    takesGoFlag(code, name) ||
    new RegExp(`["'\`, ]--${name}["'\`= ]|\\b${name}:.*typer\\.Option|\\.option\\(\\s*["']${name}["']`).test(code)
  );
}

function flagWith(code: string, name: string, value: string): string[] {
  return new RegExp(`["'\`]--${name}=`).test(code) ? [`--${name}=${value}`] : [`--${name}`, value];
}

/** The subcommand of cobra or urfave/cli that has one of these names. */
function subcommand(code: string, names: readonly string[]): string[] {
  return names
    .filter((name) => new RegExp(`(\\bUse:|\\{\\s*Name:(?=.*\\n(?:.*\\n){0,3}\\s*Action:))\\s*"${name}[" ]`).test(code))
    .slice(0, 1);
}

function setTo(variables: readonly string[], kind: RegExp, value: string): Variables {
  return Object.fromEntries(variables.filter((name) => kind.test(name)).map((name) => [name, value]));
}

/** The subcommand that a program may need in order to serve at all. */
export const servingVerb = (code: string): string[] => subcommand(code, ["serve", "server", "start", "run", "mcp"]);

/** What makes a program that has several transports use this one. */
export function transportSwitch(transport: Transport, { code, variables }: StartUp): Switch {
  const spellings = SPELLINGS[transport];
  const quoted = spellings.find((word) => quotes(code, word));
  const value = quoted ?? transport;
  const chooser = ["transport", "transport-type", "mode"].find((name) => takesFlag(code, name));
  const own = spellings.find((name) => takesFlag(code, name));
  const env = {
    ...setTo(variables, LISTENING.transport, value),
    ...setTo(variables, toggleFor("HTTP|REMOTE|SSE|STDIO"), "false"),
    ...setTo(variables, toggleFor(transport === "stdio" ? transport : `${transport}|REMOTE`), "true"),
  };
  const named = subcommand(code, [...spellings, ...spellings.map((name) => `${name}-server`)]);
  if (named.length > 0) return { args: named, env };
  const verb = servingVerb(code);
  if (chooser) return { args: [...verb, ...flagWith(code, chooser, value)], env };
  if (own && takesGoFlag(code, own, "String")) return { args: [...verb, `--${own}`, ADDRESS], env };
  if (own) return { args: [...verb, `--${own}`], env };
  const isPositional =
    quoted && Object.keys(env).length === 0 && /\bargv\b|\.command\(|add_parser\(|os\.Args/.test(code);
  return { args: isPositional ? [value] : verb, env };
}

/** Whether code that chooses its transport as it runs names this one. */
export function offers(code: string, transport: Transport): boolean {
  return SPELLINGS[transport].some((word) => quotes(code, word));
}

export function transportOf({ words = [], args = [], env, url }: Mention): Transport {
  const chosen = Object.entries(env).flatMap(([name, value]) => (LISTENING.transport.test(name) ? [value] : []));
  const said = [...words, ...args, ...chosen].map((word) => word.replace(/^--(\w+=)?/, ""));
  if (said.includes("sse") || url?.endsWith("/sse")) return "sse";
  return url || SPELLINGS.http.some((word) => said.includes(word)) ? "http" : "stdio";
}

/** The paths at which the server may answer, the likeliest first. */
export function endpointPaths({ code }: StartUp, mentions: readonly Mention[]): string[] {
  const inCode = code.match(/(?<=["'`])(\/[\w-]+)*\/mcp(\/[\w-]+)?\/?(?=["'`])/g) ?? [];
  const documented = mentions.flatMap(({ url }) => /\/\/[^/]+(\/[\w/-]*)$/.exec(url ?? "")?.[1] ?? []);
  const paths = [...inCode.toSorted((a, b) => a.length - b.length), "/mcp", ...documented, "/mcp/", "/"];
  return [...new Set(paths)].filter((path) => !/\/(sse|messages?|health)\/?$/.test(path));
}

/** How to give an HTTP server its port, and where it then answers. */
export function address(
  transport: Transport,
  startUp: StartUp,
  mentions: readonly Mention[],
  command: readonly string[],
): Switch & Pick<Start, "url" | "legacyPath"> {
  const { code, variables } = startUp;
  const isInCommand = command.some((word) => word.includes(PORT_PLACEHOLDER));
  const whole = [...ADDRESS_FLAGS, "listen"].find((name) => takesGoFlag(code, name, "String"));
  const flag = takesFlag(code, "port")
    ? flagWith(code, "port", PORT_PLACEHOLDER)
    : whole
      ? [`--${whole}`, ADDRESS]
      : [];
  const args = isInCommand ? [] : flag;
  const env = {
    ...setTo(variables, LISTENING.port, PORT_PLACEHOLDER),
    ...setTo(variables, LISTENING.address, ADDRESS),
  };
  const isFree = isInCommand || args.length + Object.keys(env).length > 0;
  const fixed =
    /(?:\bport\w*["']?(?:: *\w+)? *[=:] *|\blisten\w*\(["']?:?)(\d{4,5})\b/i.exec(code)?.[1] ??
    (/^(from|import) (fast)?mcp\b/m.test(code) ? DEFAULT_PORT : PORT_PLACEHOLDER);
  const url = loopbackUrl(isFree ? PORT_PLACEHOLDER : fixed, endpointPaths(startUp, mentions)[0] ?? "/");
  const legacyPath = /(?<=["'`])(\/[\w-]+)*\/sse\/?(?=["'`])/.exec(code)?.[0] ?? "/sse";
  return { args, env, url, ...(transport === "sse" && { legacyPath }) };
}
