import {
  Client,
  type CreateMessageRequest,
  type ElicitRequest,
  type ElicitResult,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { transformSync } from "esbuild";
import { onTestFinished } from "vitest";
import { REVISION } from "../../src/spec/revision.ts";
import { type Child, type Launch, startChild, untilListening } from "../../src/verify/process/child.ts";
import {
  type Era,
  initializeRequest,
  legacyRequest,
  modernRequest,
  withHeaders,
} from "../../src/verify/wire/exchange.ts";
import { sendOverHttp } from "../../src/verify/wire/http.ts";
import { pipeTransport } from "../../src/verify/wire/pipe.ts";
import { type Files, temporaryFolder } from "./files.ts";
import { LOOPBACK_ENV } from "./loopback/environment.ts";
import { linkPackages } from "./node-packages.ts";
import { ownPort } from "./ports.ts";
import { environmentFor, type PythonEnvironment, pythonOf } from "./python-environments.ts";

export type { Era };
export const ERAS = ["legacy", "modern"] as const;

export interface ServeOptions {
  /** A program such as `node`, `tsx` or `python`, then its arguments. `{port}` is filled in, here and in `env`. */
  readonly command: readonly string[];
  /** The endpoint of an HTTP server, such as "/mcp". Without it the server speaks stdio. */
  readonly path?: string;
  readonly env?: Readonly<Record<string, string>>;
  /** How many HTTP instances a modern client takes turns on; 2 by default. */
  readonly instances?: number;
  /** Overrides the environment that the project's requirements select. */
  readonly python?: PythonEnvironment;
}

/** A client declares the capability for each kind of answer that it is given, and no other. */
export interface ClientOptions {
  readonly name?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly elicitation?: ElicitResult | ((params: ElicitRequest["params"]) => ElicitResult);
  readonly sampling?: string | ((params: CreateMessageRequest["params"]) => string);
  readonly roots?: readonly string[];
  /** Connects to this path over the deprecated HTTP+SSE transport. */
  readonly ssePath?: string;
}

export interface PostOptions {
  readonly params?: Record<string, unknown>;
  /** In lower case. They replace the usual ones, Host too. */
  readonly headers?: Readonly<Record<string, string>>;
}

export interface Served {
  readonly root: string;
  /** One for each HTTP instance. */
  readonly urls: readonly string[];
  /** Starts the project once more, for a test that writes its own lines to stdin. */
  start(): Child;
  /** On stdio each client gets its own process. Over HTTP a 2025 client stays on the first instance. */
  connect(era: Era, options?: ClientOptions): Promise<Client>;
  /** One bare request to the first HTTP instance. A modern one has `_meta` and the routing headers, but no `clientInfo`. */
  post(era: Era, method: string, options?: PostOptions): Promise<{ status?: number; headers?: any; body?: any }>;
  /** The end of what each process has written to stderr. */
  stderr(): string;
}

const PATIENCE_MS = 90_000;

/** Each TypeScript file as JavaScript, beside it. That starts in half the time that the tsx loader takes. */
function compiled(files: Files): Files {
  const isModule = /"type":\s*"module"/.test(files["package.json"] ?? "");
  const sources = Object.entries(files).filter(([path]) => /(?<!\.d)\.[cm]?ts$/.test(path));
  return Object.fromEntries(
    sources.map(([path, text]) => {
      const format = path.endsWith(".mts") || (isModule && path.endsWith(".ts")) ? "esm" : "cjs";
      const settings = { loader: "ts", format, target: "node20", tsconfigRaw: files["tsconfig.json"] } as const;
      const { code } = transformSync(text, settings);
      return [
        path.replace(/ts$/, "js"),
        code.replaceAll(/((?:from |import\(?|require\() ?"\.[^"]*\.[cm]?)ts"/g, '$1js"'),
      ];
    }),
  );
}

/** Writes a project to a temporary folder with its packages, and says how to start it. */
export function install(files: Files, { command, env = {}, python }: ServeOptions): Launch {
  const [program = "", ...args] = command;
  const cwd = temporaryFolder(program === "tsx" ? { ...files, ...compiled(files) } : files);
  linkPackages(cwd, files);
  const started =
    program === "python"
      ? [pythonOf(python ?? environmentFor(files)), ...args]
      : program === "tsx"
        ? [process.execPath, ...args.map((arg) => arg.replace(/(\.[cm]?)ts$/, "$1js"))]
        : [...command];
  return { cwd, command: started, env: { PATH: process.env.PATH, ...LOOPBACK_ENV, ...env } };
}

function newClient(era: Era, { name = "test-client", elicitation, sampling, roots }: ClientOptions): Client {
  const capabilities = {
    ...(elicitation && { elicitation: { form: {} } }),
    ...(sampling !== undefined && { sampling: {} }),
    ...(roots && { roots: {} }),
  };
  const mode = era === "modern" ? { pin: REVISION } : "legacy";
  const versionNegotiation = { mode, probe: { timeoutMs: PATIENCE_MS } } as const;
  const client = new Client({ name, version: "1.0.0" }, { capabilities, versionNegotiation });
  if (elicitation) {
    client.setRequestHandler("elicitation/create", ({ params }) =>
      typeof elicitation === "function" ? elicitation(params) : elicitation,
    );
  }
  if (sampling !== undefined) {
    client.setRequestHandler("sampling/createMessage", ({ params }) => {
      const text = typeof sampling === "function" ? sampling(params) : sampling;
      return { role: "assistant", model: "test-model", content: { type: "text", text } };
    });
  }
  if (roots) client.setRequestHandler("roots/list", () => ({ roots: roots.map((uri) => ({ uri })) }));
  return client;
}

/** Runs a project until the current test ends. */
export async function serve(files: Files, options: ServeOptions): Promise<Served> {
  const launch = install(files, options);
  const children: Child[] = [];
  const clients: Client[] = [];
  const stderr = (): string => children.map((child) => child.stderrTail()).join("\n");
  onTestFinished(async () => {
    await Promise.all(clients.map((client) => client.close()));
    await Promise.all(children.map((child) => child.stop()));
  });

  function start(port = 0): Child {
    const fill = (text = ""): string => text.replaceAll("{port}", String(port));
    const env = Object.entries({ PORT: "{port}", ...launch.env }).map(([name, value]) => [name, fill(value)]);
    const child = startChild({ ...launch, command: launch.command.map(fill), env: Object.fromEntries(env) });
    children.push(child);
    return child;
  }

  async function listen(): Promise<string> {
    const port = await ownPort();
    const url = new URL(`http://127.0.0.1:${port}${options.path}`);
    const child = start(port);
    child.stdout.resume();
    if (await untilListening(child, url, AbortSignal.timeout(PATIENCE_MS))) return url.href;
    throw new Error(`The server ${child.exit()?.how ?? "does not listen"}:\n${child.stderrTail()}`);
  }

  const urls =
    options.path === undefined ? [] : await Promise.all(Array.from({ length: options.instances ?? 2 }, listen));

  function transportFor(era: Era, { headers, ssePath }: ClientOptions): Transport {
    const [first] = urls;
    if (!first) return pipeTransport(start());
    if (ssePath) return new SSEClientTransport(new URL(ssePath, first), { requestInit: { headers } });
    let turn = 0;
    return new StreamableHTTPClientTransport(new URL(first), {
      requestInit: { headers },
      fetch: (_url, init) => fetch(era === "modern" ? urls[turn++ % urls.length]! : first, init),
    });
  }

  async function connect(era: Era, clientOptions: ClientOptions = {}): Promise<Client> {
    const client = newClient(era, clientOptions);
    clients.push(client);
    await client.connect(transportFor(era, clientOptions), { timeout: PATIENCE_MS }).catch((cause) => {
      throw new Error(`A ${era} client cannot connect: ${cause.message}\n${stderr()}`, { cause });
    });
    return client;
  }

  async function post(era: Era, method: string, { params, headers = {} }: PostOptions = {}) {
    const legacy = method === "initialize" ? initializeRequest() : legacyRequest(method, params);
    const probe = withHeaders(era === "modern" ? modernRequest(method, params, { clientInfo: null }) : legacy, headers);
    const { response, failure } = await sendOverHttp(new URL(urls[0]!), probe, {}, AbortSignal.timeout(PATIENCE_MS));
    if (!response) throw new Error(`${method} gets no answer: ${failure}\n${stderr()}`);
    return response;
  }

  return { root: launch.cwd, urls, start, connect, post, stderr };
}

/** The text of a tool's answer. A failure, in the result or of the request, starts with "error: ". */
export async function call(client: Client, name: string, args: Record<string, unknown> = {}): Promise<string> {
  try {
    const { content, isError } = await client.callTool({ name, arguments: args });
    const text = content.map((block) => (block.type === "text" ? block.text : JSON.stringify(block))).join("\n");
    return isError ? `error: ${text}` : text;
  } catch (error) {
    return `error: ${(error as Error).message}`;
  }
}
