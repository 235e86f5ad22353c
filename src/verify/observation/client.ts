import {
  Client,
  type ClientCapabilities,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { messageOf } from "../../core/failure.ts";
import { REVISION } from "../../spec/revision.ts";
import { CLIENT_INFO, type Era, type HeaderValues } from "../wire/exchange.ts";
import { isRecord, type JsonObject } from "../wire/json.ts";
import { type ListName, LISTS } from "../wire/lists.ts";
import type { Server } from "../wire/server.ts";
import { abortable, type Target, withDeadline } from "../wire/target.ts";

/** A message of the server's that is no answer. */
export interface Heard {
  readonly method: string;
  readonly isRequest: boolean;
}

/** A list is missing if the server does not give it. */
export type Lists = Partial<Record<ListName, readonly JsonObject[]>>;

/** The official client, connected. */
export interface Connection {
  readonly client: Client;
  readonly heard: Heard[];
  /** Runs one request within the limit. */
  readonly limited: <Result>(
    request: (options: RequestOptions) => Promise<Result>,
    timeoutMs?: number,
  ) => Promise<Result>;
  list(name: ListName): Promise<readonly JsonObject[]>;
  close(): Promise<void>;
}

interface RequestOptions {
  readonly timeout: number;
  readonly cacheMode: "refresh";
}

export interface Persona {
  readonly capabilities: ClientCapabilities;
  /** Sets the handlers for those capabilities. */
  prepare(client: Client): void;
  readonly credentials?: HeaderValues;
}

async function connectBy(transport: Transport, era: Era, target: Target, persona: Persona): Promise<Connection> {
  // Our own deadline comes first, because its message is the clearer.
  const options = { timeout: 2 * target.timeoutMs, cacheMode: "refresh" } as const;
  const client = new Client(CLIENT_INFO, {
    capabilities: persona.capabilities,
    versionNegotiation: {
      mode: era === "modern" ? { pin: REVISION } : "legacy",
      probe: { timeoutMs: options.timeout },
    },
  });
  persona.prepare(client);

  const heard: Heard[] = [];
  // The client drops a tool's fields that the protocol does not define, and other clients read them.
  const toolsAsSent = new Map<unknown, JsonObject>();
  transport.onmessage = (message) => {
    if ("method" in message) heard.push({ method: message.method, isRequest: "id" in message });
    const tools = "result" in message && Array.isArray(message.result.tools) ? message.result.tools : [];
    for (const tool of tools.filter(isRecord)) toolsAsSent.set(tool.name, tool);
  };

  const limited: Connection["limited"] = (request, timeoutMs = target.timeoutMs) =>
    withDeadline({ ...target, timeoutMs }, (signal) => abortable(request(options), signal));
  const lists: Record<ListName, () => Promise<JsonObject[]>> = {
    tools: async () =>
      (await client.listTools(undefined, options)).tools.map((tool) => toolsAsSent.get(tool.name) ?? tool),
    prompts: async () => (await client.listPrompts(undefined, options)).prompts,
    resources: async () => (await client.listResources(undefined, options)).resources,
    resourceTemplates: async () => (await client.listResourceTemplates(undefined, options)).resourceTemplates,
  };

  async function close(): Promise<void> {
    // A server that is not ours to stop should not be left with our session.
    if (transport instanceof StreamableHTTPClientTransport && target.command.length === 0) {
      await limited(() => transport.terminateSession()).catch(() => {});
    }
    await transport.close();
  }
  await limited(() => client.connect(transport, options)).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  return { client, heard, limited, list: (name) => limited(lists[name]), close };
}

export function isRateLimit(error: unknown): boolean {
  return error instanceof SdkHttpError ? error.status === 429 : error instanceof Error && isRateLimit(error.cause);
}

/** Tries each of the server's transports, and throws why the first failed. */
export async function connect(server: Server, era: Era, target: Target, persona: Persona): Promise<Connection> {
  let failure: Error | undefined;
  for (const newTransport of server.transportsFor(era, persona.credentials)) {
    try {
      return await connectBy(newTransport(), era, target, persona);
    } catch (cause) {
      target.signal.throwIfAborted();
      failure ??= new Error(server.trouble() ?? messageOf(cause), { cause });
    }
  }
  throw failure;
}

export async function listAll(connection: Connection): Promise<Lists> {
  const lists: Lists = {};
  for (const { name, capability } of LISTS) {
    if (!connection.client.getServerCapabilities()?.[capability]) continue;
    // Many working servers declare prompts or resources and have no handler for them.
    lists[name] = await connection
      .list(name)
      .catch((error: unknown) => (name === "tools" ? Promise.reject(error) : undefined));
  }
  return lists;
}
