import { Client, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { messageOf } from "../../core/failure.ts";
import { REVISION } from "../../spec/revision.ts";
import { CLIENT_INFO, type Era } from "../wire/exchange.ts";
import { type JsonObject, mapStrings } from "../wire/json.ts";
import { type ListName, LISTS } from "../wire/lists.ts";
import { redacted } from "../wire/redaction.ts";
import type { Server } from "../wire/server.ts";
import { abortable, type NamedCall, type Target, withDeadline } from "../wire/target.ts";

export interface AnsweredCall extends NamedCall {
  /** An error result and a JSON-RPC error are both failures: the SDKs move errors between the two. */
  readonly failed: boolean;
  readonly content: unknown;
  readonly structuredContent?: unknown;
}

/** What the official client sees of a server. A list is missing if the server does not give it. */
export interface Observation extends Partial<Record<ListName, readonly JsonObject[]>> {
  readonly instructions?: string;
  readonly calls: readonly AnsweredCall[];
}

export type Sighting =
  | { readonly observation: Observation; readonly failure?: undefined }
  | { readonly observation?: undefined; readonly failure: string };

const TIMESTAMP = /\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?/g;
const DAY_MS = 24 * 60 * 60 * 1000;

/** Two starts in a row show the same date, so observing twice cannot tell that it moves. */
function withoutClock(observation: Observation): Observation {
  const isRecent = (stamp: string): boolean => Math.abs(Date.parse(stamp) - Date.now()) < 2 * DAY_MS;
  return mapStrings(observation, (text) => text.replaceAll(TIMESTAMP, (stamp) => (isRecent(stamp) ? "[now]" : stamp)));
}

function newClient(era: Era, { timeoutMs }: Target): Client {
  const client = new Client(CLIENT_INFO, {
    capabilities: { elicitation: { form: {} } },
    versionNegotiation: { mode: era === "modern" ? { pin: REVISION } : "legacy", probe: { timeoutMs: 2 * timeoutMs } },
  });
  // Declining lets a tool's question make its round trip, and agrees to nothing on the user's behalf.
  client.setRequestHandler("elicitation/create", () => ({ action: "decline" }));
  return client;
}

async function converse(client: Client, server: Server, target: Target): Promise<Observation> {
  // Our own deadline comes first, because its message is the clearer.
  const options = { timeout: 2 * target.timeoutMs };
  const limited = <Result>(request: () => Promise<Result>): Promise<Result> =>
    withDeadline(target, (signal) => abortable(request(), signal));
  const list: Record<ListName, () => Promise<JsonObject[]>> = {
    tools: async () => (await client.listTools(undefined, options)).tools,
    prompts: async () => (await client.listPrompts(undefined, options)).prompts,
    resources: async () => (await client.listResources(undefined, options)).resources,
    resourceTemplates: async () => (await client.listResourceTemplates(undefined, options)).resourceTemplates,
  };

  const lists: Partial<Record<ListName, JsonObject[]>> = {};
  for (const { name, capability } of LISTS) {
    if (!client.getServerCapabilities()?.[capability]) continue;
    // Many working servers declare prompts or resources and have no handler for them.
    lists[name] = await limited(list[name]).catch((error: unknown) =>
      name === "tools" ? Promise.reject(error) : undefined,
    );
  }

  const calls: AnsweredCall[] = [];
  for (const call of target.calls) {
    try {
      const { isError, content, structuredContent } = await limited(() => client.callTool({ ...call }, options));
      calls.push({ ...call, failed: isError === true, content, structuredContent });
    } catch (error) {
      calls.push({ ...call, failed: true, content: [{ type: "text", text: server.trouble() ?? messageOf(error) }] });
    }
  }
  return { instructions: client.getInstructions(), ...lists, calls };
}

async function hangUp(transport: Transport, target: Target): Promise<void> {
  // A server that is not ours to stop should not be left with our session.
  if (transport instanceof StreamableHTTPClientTransport && target.command.length === 0) {
    await withDeadline(target, (signal) => abortable(transport.terminateSession(), signal)).catch(() => {});
  }
  await transport.close();
}

/** Connects the official client, lists everything and makes the named calls. */
export async function observe(server: Server, era: Era, target: Target): Promise<Sighting> {
  let failure: string | undefined;
  for (const newTransport of server.transportsFor(era)) {
    const client = newClient(era, target);
    const transport = newTransport();
    let isConnected = false;
    try {
      const options = { timeout: 2 * target.timeoutMs };
      await withDeadline(target, (signal) => abortable(client.connect(transport, options), signal));
      isConnected = true;
      return { observation: withoutClock(redacted(await converse(client, server, target), target)) };
    } catch (error) {
      failure ??= server.trouble() ?? messageOf(error);
      if (isConnected) break;
    } finally {
      await hangUp(transport, target);
      target.signal.throwIfAborted();
    }
  }
  return { failure: failure ?? "there is no way to connect" };
}
