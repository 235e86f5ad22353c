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

const toggleFor = (words: string): RegExp =>
  new RegExp(`^(MCP_)?((USE|ENABLE|IS)_(${words})|(${words})_(MODE|ENABLED))(_MCP)?$`, "i");

const quotes = (code: string, word: string): boolean => new RegExp(`["'\`]${word}["'\`]`).test(code);

/** A flag may be spelled out, or be a name that typer or yargs turns into one. */
function takesFlag(code: string, name: string): boolean {
  return new RegExp(`["'\`, ]--${name}["'\`= ]|\\b${name}:.*typer\\.Option|\\.option\\(\\s*["']${name}["']`).test(code);
}

function flagWith(code: string, name: string, value: string): string[] {
  return new RegExp(`["'\`]--${name}=`).test(code) ? [`--${name}=${value}`] : [`--${name}`, value];
}

function setTo(variables: readonly string[], kind: RegExp, value: string): Variables {
  return Object.fromEntries(variables.filter((name) => kind.test(name)).map((name) => [name, value]));
}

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
  if (chooser) return { args: flagWith(code, chooser, value), env };
  if (own) return { args: [`--${own}`], env };
  const isPositional =
    quoted && Object.keys(env).length === 0 && /\bargv\b|\.command\(|add_parser\(|os\.Args/.test(code);
  return { args: isPositional ? [value] : [], env };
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
  const isInCommand = command.includes(PORT_PLACEHOLDER);
  const args = !isInCommand && takesFlag(code, "port") ? flagWith(code, "port", PORT_PLACEHOLDER) : [];
  const env = setTo(variables, LISTENING.port, PORT_PLACEHOLDER);
  const isFree = isInCommand || args.length + Object.keys(env).length > 0;
  const fixed =
    /(?:\bport\w*["']?(?:: *\w+)? *[=:] *|\blisten\w*\(["']?:?)(\d{4,5})\b/i.exec(code)?.[1] ??
    (/^(from|import) (fast)?mcp\b/m.test(code) ? DEFAULT_PORT : PORT_PLACEHOLDER);
  const url = loopbackUrl(isFree ? PORT_PLACEHOLDER : fixed, endpointPaths(startUp, mentions)[0] ?? "/");
  const legacyPath = /(?<=["'`])(\/[\w-]+)*\/sse\/?(?=["'`])/.exec(code)?.[0] ?? "/sse";
  return { args, env, url, ...(transport === "sse" && { legacyPath }) };
}
